"""Turn the lines of a followed log into cases, a few at a time."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from evaltui.errors import EvaltuiError
from evaltui.model import Case, Problem, RunInfo
from evaltui.readers import blocks, tools
from evaltui.readers.options import ReadOptions
from evaltui.readers.record_shapes import SAMPLE, Shapes
from evaltui.readers.source import Kind, Record, Source
from evaltui.readers.tail import Lines


class LineReader:
    """Tells the log's columns from its first records, and keeps to that."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._path = path
        self._options = options
        self._sample: list[Record] = []
        self._shapes: Shapes | None = None
        if path.stat().st_size:
            source = Source(path)
            _require_lines(source)
            self._sample = source.peek(source.records(), SAMPLE)

    def read(self, lines: Lines) -> Iterator[RunInfo | Case | Problem]:
        source = _Excerpt(self._path.with_name(lines.file), lines)
        if not self._shapes or len(self._sample) < SAMPLE:
            _require_lines(source)
            self._sample += source.peek(source.records(), SAMPLE)
            if self._sample:
                self._shapes = Shapes(source, self._options, self._sample)
        label = None
        for record in source.records():
            with source.guard:
                for plan, case in self._shapes.cases(record) if self._shapes else ():
                    if plan.label != label:
                        label = plan.label
                        yield RunInfo(label, "JSON Lines", plan.describe())
                    yield case
        yield from source.problems


class _Excerpt(Source):
    """Lines from the middle of a file, read as if they were one."""

    def __init__(self, path: Path, lines: Lines) -> None:
        self._lines = lines
        super().__init__(path)

    @property
    def where(self) -> str:
        return f"{self._lines.file}, line {self._lines.before + self.position}"

    def _recognise(self) -> Kind:
        self.head = self._lines.text[: blocks.BLOCK]
        return "lines"

    def line_batches(self) -> Iterator[list[bytes]]:
        yield BytesIO(b"".join(blocks.as_utf8(iter([self._lines.text])))).readlines()


def _require_lines(source: Source) -> None:
    name, instead = source.path.name, "Import it again when it has grown: that adds the new cases."
    if not isinstance(source, _Excerpt):
        with source.path.open("rb") as file:
            start = file.read(blocks.BLOCK).lstrip(b"\0")
        if b"\0" in start[:16]:
            raise EvaltuiError(f"--follow reads plain UTF-8, which {name} is not. {instead}")
        begun = b"\n" not in start and start.startswith(b"{")
        if begun and b"}\r{" in start:
            raise EvaltuiError(f"--follow needs line feeds, and {name} has none. {instead}")
        if source.kind != "lines" and not begun:
            raise EvaltuiError(f"--follow reads JSON Lines, which {name} is not. {instead}")
    if tool := tools.recognise(source):
        raise EvaltuiError(
            f"--follow reads logs with one case a line, and {name} is a {tool.name} file, "
            f"whose cases may span lines. {instead}"
        )
