"""The one way to write a file that a user names: whole, and never over someone else's.

Each kind of file is known by its own content, so that a fresh clone needs no record of it.
"""

import csv
import hashlib
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from evaltui.errors import EvaltuiError
from evaltui.files import replacing
from evaltui.text.safe import csv_cell

_SEAL = re.compile(rb"<!-- evaltui (\w+) -->\s*\Z")


class FileKind(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # the usual one first
    is_ours: Callable[[IO[bytes]], bool]


def check(path: Path, kind: FileKind) -> None:
    """Raise what `writing` would, so that a bad name is refused before any work is done."""
    if _is_stream(path):
        return
    if str(path) == "-" or path.is_dir():
        raise EvaltuiError(f"Give the name of a file, which {path} is not.")
    if path.suffix.lower() not in kind.suffixes:
        raise EvaltuiError(f"{path.name} is no name for {kind.name}. End it in {kind.suffixes[0]}.")
    folder = path.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EvaltuiError(f"Cannot write {path}: its folder is missing or read-only.")
    if not path.exists():
        return
    if not os.access(path, os.W_OK):
        raise EvaltuiError(f"Cannot write {path}: it is read-only.")
    with path.open("rb") as file:
        if path.stat().st_size and not kind.is_ours(file):
            raise EvaltuiError(
                f"Will not overwrite {path}: it is not {kind.name} as evaltui wrote it. "
                "Name another file, or remove this one."
            )


@contextmanager
def writing(path: Path, kind: FileKind) -> Iterator[IO[bytes]]:
    """If anything goes wrong, the file stays as it was."""
    check(path, kind)
    try:
        with path.open("ab") if _is_stream(path) else replacing(path) as file:
            yield file
    except OSError as error:
        raise EvaltuiError(f"Cannot write {path}: {error.strerror or error}.") from None


def write(path: Path, kind: FileKind, data: bytes) -> None:
    with writing(path, kind) as file:
        file.write(data)


def _is_stream(path: Path) -> bool:
    """What is added to and not replaced: a pipe, a device, or the summary of a step in CI."""
    if str(path) == os.environ.get("GITHUB_STEP_SUMMARY"):
        return True
    is_special = path.exists() and not (path.is_file() or path.is_dir())
    return is_special or str(path).startswith(("/dev/std", "/dev/fd/"))


def starts_with(pattern: bytes) -> Callable[[IO[bytes]], bool]:
    return lambda file: bool(re.match(pattern, file.read(4096)))


def every_line_has(pattern: bytes) -> Callable[[IO[bytes]], bool]:
    return lambda file: all(re.search(pattern, line) for line in file if line.strip())


def sealed(page: str) -> bytes:
    """HTML or Markdown, with a last comment that shows whether anyone has edited it since."""
    data = page.encode()
    return data + b"\n<!-- evaltui %s -->\n" % _checksum(data)


def is_sealed(file: IO[bytes]) -> bool:
    data = file.read()
    seal = _SEAL.search(data)
    return bool(seal and seal[1] == _checksum(data[: seal.start()]))


def _checksum(data: bytes) -> bytes:
    """Without white space, which git and its hooks change."""
    return hashlib.sha256(b"".join(data.split())).hexdigest()[:8].encode()


def csv_kind(name: str, first_columns: Sequence[str]) -> FileKind:
    """A spreadsheet drops the heading's quotes, so a table that someone saved is theirs."""
    return FileKind(name, (".csv",), starts_with(re.escape(_heading(first_columns).encode())))


def _heading(columns: Sequence[object]) -> str:
    """The first name is bare, for readers that take the byte order mark as a part of it."""
    quoted = ('"' + str(column).replace('"', '""') + '"' for column in columns[1:])
    return ",".join([f"\ufeff{columns[0]}", *quoted])


def write_csv(file: IO[bytes], rows: Iterable[Sequence[object]], for_excel: bool) -> None:
    """The first row is the heading. Without a byte order mark, Excel assumes a local code page."""
    text = io.TextIOWrapper(file, "utf-8", newline="")
    guarded = ([csv_cell(c) if isinstance(c, str) else c for c in row] for row in rows)
    try:
        if for_excel:
            text.write(f"{_heading(next(guarded))}\r\n")
        csv.writer(text).writerows(guarded)
    finally:
        text.detach()


MARKDOWN = FileKind("a Markdown page", (".md", ".markdown", ".txt", ""), is_sealed)
HTML = FileKind("an HTML page", (".html", ".htm"), is_sealed)
