"""Save standard input and other pipes to files, since readers look ahead and may read twice."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from evaltui.errors import EvaltuiError


@contextmanager
def spooled(given: Sequence[str]) -> Iterator[list[Path]]:
    paths = [Path(name) for name in given]
    pipes = [n for n, path in enumerate(paths) if given[n] == "-" or path.is_fifo()]
    if not pipes:
        yield paths
        return
    import shutil
    import tempfile

    if "-" in given and sys.stdin.isatty():
        raise EvaltuiError("`-` reads standard input, and nothing is piped to it.")
    with tempfile.TemporaryDirectory(prefix="evaltui-") as folder:
        for n in pipes:
            stream = sys.stdin.buffer if given[n] == "-" else paths[n].open("rb")
            paths[n] = Path(folder, str(n), "stdin" if given[n] == "-" else paths[n].name)
            paths[n].parent.mkdir()  # two pipes may share a name
            with paths[n].open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        yield paths


@contextmanager
def spooled_rows(rows: Iterable[Mapping[str, Any]]) -> Iterator[Path]:
    """Rows from Python, so that they are read just as the same rows in a file would be."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="evaltui-") as folder:
        path = Path(folder, "cases.jsonl")
        with path.open("wb") as file:
            for number, row in enumerate(rows, 1):
                try:
                    file.write(msgspec.json.encode(row) + b"\n")
                except (TypeError, ValueError) as error:
                    raise EvaltuiError(f"Row {number} cannot be saved as JSON: {error}.") from None
        yield path
