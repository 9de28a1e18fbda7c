"""A file as readers see it: what kind it is, how it begins, and its records as a stream."""

import copy
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, TypeVar

import jiter

from evaltui.errors import BadRecord, EvaltuiError
from evaltui.model import Problem
from evaltui.readers import blocks, parquet, tables
from evaltui.readers.cells import parsed, typed_json
from evaltui.readers.documents import ASIDES, Walker
from evaltui.readers.limits import CUT_OFF, MAX_RECORD, too_deep
from evaltui.readers.roles import is_question_key, pick, role_of
from evaltui.records import TooDeep, loads

T = TypeVar("T")
Kind = Literal["lines", "json", "table", "parquet", "zip", "folder"]
Record = dict[str, Any]
SAMPLE = 50
ODD_RECORD = (BadRecord, LookupError, TypeError, ValueError, AttributeError, OverflowError)
_ARRAY = re.compile(rb'\s*\[\s*(?:[][{"]|null\b|$)')
_OBJECT = re.compile(rb'\s*\{\s*(?:["}]|$)')
_LEADING_ASIDES = re.compile(rb"\A(?:\s*+(?://|#|```).*\n)+(?=\s*[\[{])")
_RULER = re.compile(r"```|[ :]*--[- :]*")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_ZIP = b"PK\x03\x04"
_PACKED = (b"BZh9", b"\xfd7zX", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
_PADDING = " \t\r\n\xa0\u200b\ufeff"


class Source:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[Problem] = []  # found and not yet passed on
        self.guard = _Guard(self)
        self.sheet = ""
        self.encoding = "ascii"
        self.unit, self.position = "line", 0
        self._reported: set[tuple[str, str]] = set()
        self._prefix = ""
        self._sheets: dict[str, list[list[str]]] = {}
        self.head = b""
        self.kind: Kind = "folder" if path.is_dir() else self._recognise()

    def sibling(self, path: Path) -> "Source":
        other = Source(path)
        other.problems, other._prefix = self.problems, f"{path.name}, "
        return other

    def sheets(self) -> list["Source"]:
        """One source for each sheet of a workbook; of any other file, itself."""
        if len(self._sheets) < 2:
            return [self]
        parts = [copy.copy(self) for _ in self._sheets]
        for part, name in zip(parts, self._sheets, strict=True):
            part.sheet, part._prefix, part.guard = name, f"sheet {name}, ", _Guard(part)
            for cached in ("_top", "sample"):
                vars(part).pop(cached, None)
        return parts

    @property
    def where(self) -> str:
        return f"{self.unit} {self.position}"

    def counted(self, things: Iterable[T], unit: str) -> Iterator[T]:
        """`things`, with `where` kept up to date."""
        self.unit = unit
        for number, thing in enumerate(things, 1):
            self.position = number
            yield thing

    def peek(self, things: Iterable[T], most: int) -> list[T]:
        """The first few. What is wrong among them waits for the real pass, to come in order."""
        count, reported = len(self.problems), self._reported.copy()
        found = list(islice(things, most))
        if found:
            del self.problems[count:]
            self._reported = reported
        return found

    def skip(self, cause: str, where: str | None = None) -> None:
        problem = self._prefix + (where or self.where), cause
        if problem not in self._reported:
            self._reported.add(problem)
            self.problems.append(Problem(*problem))

    def _recognise(self) -> Kind:
        with self.path.open("rb") as file:
            magic = file.read(4)
        if magic == parquet.MAGIC:
            return "parquet"
        if magic in (_ZIP, _OLD_WORKBOOK):
            from evaltui.readers import workbooks

            if magic == _ZIP and not workbooks.is_workbook(self.path):
                return "zip"
            self._sheets = workbooks.sheets(self.path) or {"": []}
            self.sheet = next(iter(self._sheets))
            return "table"
        if magic.startswith(_PACKED):
            raise EvaltuiError(f"{self.path.name} is compressed, and not by gzip. Unpack it first.")
        return self._recognise_text()

    def _recognise_text(self) -> Kind:
        head = next(self._blocks(), b"")[: blocks.BLOCK]
        self.head = _LEADING_ASIDES.sub(b"", head)
        if b"\0" in self.head[:16] or self.head.count(b"\0") > 16 + len(self.head) // 100:
            raise EvaltuiError(f"{self.path.name} is not text, and not in any known format.")
        lines = [line for line in self.head.splitlines()[:SAMPLE] if line.strip()]
        if _ARRAY.match(self.head):
            return "json"
        if self.head.startswith(b'"{\\"'):  # each record was encoded twice
            return "lines"
        objects = sum(line.lstrip()[:1] + line.rstrip(b", \t")[-1:] == b"{}" for line in lines)
        if not _OBJECT.match(self.head):
            return "lines" if objects * 2 >= len(lines) else "table"
        if len(lines) == 1 and b'}{"' in head:  # records written with no line between them
            return "json"
        if len(lines) == 1 and len(head) == blocks.BLOCK:
            return "lines" if self._has_second_line() else "json"
        opens_document = lines[0].rstrip()[-1:] in b"[{," and not lines[0].rstrip().endswith(b"},")
        return "lines" if objects and not opens_document else "json"

    def _has_second_line(self) -> bool:
        stream = islice(self._blocks(), MAX_RECORD // blocks.BLOCK)
        for block in stream:
            if (end := block.find(b"\n")) >= 0:
                return bool(_OBJECT.match((block[end:] + next(stream, b"")).strip() or b"."))
        return False

    def _blocks(self) -> Iterator[bytes]:
        raw = blocks.unpacked(self.path, lambda cause: self.skip(cause, "the end"))
        return blocks.as_utf8(raw, partial(setattr, self, "encoding"))

    @property
    def first(self) -> Record:
        return self.sample[0] if self.sample else {}

    @cached_property
    def sample(self) -> list[Record]:
        """The leading records. A large document is cut where the head ends."""
        if self.kind in ("table", "parquet"):
            return self.peek(self.records(), SAMPLE)
        parts = [self.head] if self.kind == "json" else self.head.splitlines()[:SAMPLE]
        values = [_beginning(part) or typed_json(part.decode(errors="replace")) for part in parts]
        if self.kind == "json" and isinstance(values[0], list):
            values = values[0][:SAMPLE]
        elif self.kind == "json" and isinstance(values[0], str):
            values = self.peek(self.records(), SAMPLE)
        if len(values) == 1 and (self.kind == "lines" or _ARRAY.match(self.head)):
            values = self.peek(self.records(), 1)  # whole, since its telling keys may come last
        return [value for value in map(parsed, values) if isinstance(value, dict) and value]

    def line_batches(self) -> Iterator[list[bytes]]:
        return blocks.line_batches(self._blocks(), self.path.name)

    def parse_line(self, line: bytes) -> Record | None:
        """The record on the line at `position`. A line that holds none is reported."""
        try:
            value = loads(line)
        except TooDeep:
            raise too_deep(f"{self.path.name}, {self.where},") from None
        except ValueError as error:
            text = line.decode(errors="replace").strip().lstrip("\ufeff")
            if not text.strip("\x1a") or text.startswith(ASIDES):
                return None
            value = typed_json(text)
            if isinstance(value, str):
                cut = text.startswith("{") and not line.endswith((b"\n", b"\r"))
                cut = cut and _beginning(line) is not None
                cause = f"not valid JSON: {getattr(error, 'msg', error)}".removesuffix(" at")
                self.skip(CUT_OFF if cut else cause)
                return None
        if isinstance(value := parsed(value), dict):
            return value
        self.skip("not a JSON object")
        return None

    def records(self) -> Iterator[Record]:
        if self.kind == "lines":
            for line in self.counted(chain.from_iterable(self.line_batches()), "line"):
                if (record := self.parse_line(line)) is not None:
                    yield record
        elif self.kind == "json":
            yield from self.objects("item" if _ARRAY.match(self.head) else "")
        elif self.kind == "table":
            names = self.columns
            yield from (dict(zip(names, row, strict=False)) for row in self.rows())
        elif self.kind == "parquet":
            yield from self.counted(parquet.records(self.path), "row")
        else:
            or_cut_off = " that is cut off or" if self.kind == "zip" else ""
            raise EvaltuiError(f"{self.path.name} is a {self.kind}{or_cut_off} in no known format.")

    def objects(self, prefix: str) -> Iterator[Record]:
        """The objects under `prefix`. Under `*`, each takes its key as its id or question."""
        walker = self._walker()
        for _, value in self.counted(walker.items([prefix]), "item"):
            if not isinstance(value, dict):
                self.skip("not a JSON object")
            elif prefix.endswith("*"):
                asks = is_question_key(walker.key) and pick(value, "input") is None
                yield {"question" if asks else "id": walker.key} | value
            else:
                yield value

    def items(self, *prefixes: str) -> Iterator[tuple[str, Any]]:
        if self.kind == "lines":
            for record in self.records():
                for prefix in prefixes:
                    for value in _under(record, prefix.split(".") if prefix else []):
                        yield prefix, value
            return
        self.unit = "item"
        counts = dict.fromkeys(prefixes, 0)
        for prefix, value in self._walker().items(prefixes):
            self.position = counts[prefix] = counts[prefix] + 1
            yield prefix, value

    def value(self, prefix: str, default: Any = None) -> Any:
        return next((value for _, value in self.items(prefix)), default)

    def outline(self) -> Any:
        """The only document, with each collection cut short. None where there are several."""
        return self._walker().outline(SAMPLE)

    def _walker(self) -> Walker:
        return Walker(self._blocks(), self.path.name, self.skip)

    @property
    def header(self) -> list[str]:
        return self._top[1] if self.kind == "table" else []

    @property
    def columns(self) -> list[str]:
        """The header with a name of its own for every column."""
        names: dict[str, None] = {}
        for number, name in enumerate(self.header, 1):
            names[f"{name} ({number})" if name in names else name or f"column {number}"] = None
        return list(names)

    @cached_property
    def _dialect(self) -> tables.Dialect:
        return tables.find_dialect(self.head.decode(errors="replace"))

    @property
    def delimiter(self) -> str:
        return "" if self._sheets else str(self._dialect["delimiter"])

    @cached_property
    def _top(self) -> tuple[int, list[str]]:
        filled = (row for row in self._all_rows() if any(row[1]))
        top = self.peek(filled, tables.TOP_ROWS) or [(0, [])]
        (number, cells), *body = top[tables.find_header([cells for _, cells in top]) :]
        if body and all(len(row) == len(cells) + 1 and row[0].isdigit() for _, row in body):
            # R gives its row numbers no heading. An `id` over the numbers shows that it is not so.
            cells = cells if role_of(cells[0]) in ("id", None) else ["", *cells]
        if tables.is_data(cells):
            return number - 1, [""] * len(cells)
        return number, [cell.strip(_PADDING) for cell in cells]

    def _all_rows(self) -> Iterator[tables.Row]:
        if self._sheets:
            self.unit = "row"
            return enumerate(self._sheets[self.sheet], 1)
        return tables.delimited_rows(self.line_batches(), self._dialect, self.path.name, self.skip)

    def rows(self) -> Iterator[list[str]]:
        start, header = self._top
        width = len(header)
        markdown = self.delimiter == "|" and header[:1] == [""]
        for number, row in self._all_rows():
            self.position = number
            if number <= start or row == header or not any(map(str.strip, row)) or _is_ruler(row):
                continue
            if len(row) == width and not markdown:
                yield row
            elif width == 1 and self.delimiter:
                yield [self.delimiter.join(row)]
            elif any(map(str.strip, row[width:])):
                self.skip(
                    f"{len(row)} cells under {width} columns: "
                    f"put quotes around text that holds {self.delimiter!r}"
                )
            elif len(row) == 1 and width > 2:
                self.skip(f"one cell under {width} columns")
            else:
                row = (row + [""] * width)[:width]
                yield [cell.strip() for cell in row] if markdown else row


class _Guard:
    """Turns the failure to read one record into a problem, and lets the file go on."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, _: TracebackType | None) -> bool:
        if not isinstance(error, ODD_RECORD):
            return False
        if isinstance(error, KeyError):
            self._source.skip(f"it has no {error}")
        else:
            self._source.skip(str(error) if kind is BadRecord else f"unexpected content: {error}")
        return True


def _is_ruler(row: list[str]) -> bool:
    """The line under a Markdown table's header, or the fence around a table."""
    return row[0][:1] in "`-:" and bool(_RULER.fullmatch("".join(row)))


def _beginning(document: bytes) -> Any:
    try:
        return jiter.from_json(document, partial_mode="trailing-strings")
    except ValueError:
        pass
    try:
        # Half an emoji is the usual cause, and matters little to a first look.
        whole = re.sub(rb"\\u[dD][89a-fA-F]..", b"?", document).decode(errors="ignore")
        return jiter.from_json(whole.encode(), partial_mode="trailing-strings")
    except ValueError:
        return None


def _under(value: Any, path: list[str]) -> Iterator[Any]:
    if not path:
        yield value
    elif isinstance(value, list) and path[0] == "item":
        for item in value:
            yield from _under(item, path[1:])
    elif isinstance(value, dict) and path[0] in value:
        yield from _under(value[path[0]], path[1:])
