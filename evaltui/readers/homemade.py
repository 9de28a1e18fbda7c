"""Read our own case format, and any file whose columns can be told by their names."""

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from evaltui.errors import EvaltuiError
from evaltui.model import Case, RunInfo
from evaltui.readers import configurations, dialogues, layouts
from evaltui.readers.options import Ambiguity, ReadOptions
from evaltui.readers.plan import ColumnPlan
from evaltui.readers.record_shapes import SAMPLE, OwnConverter, Shapes
from evaltui.readers.source import Record, Source
from evaltui.readers.verbatim import Verbatim

Item = RunInfo | Case | bytes
_PAIRING_ROWS = 5000


def read(source: Source, options: ReadOptions) -> Iterator[Item]:
    for group in layouts.groups(source, options):
        sample = group.source.peek(group.records(), SAMPLE)
        if any(sample):
            shapes = Shapes(group.source, options, sample)
            shapes.require_most(sample)
            _split(group, shapes)
            runs = _Runs(group, shapes, sample[0])
            yield runs.switch(shapes.usual[0].plan, sample[0])
            if group.whole_lines and group.source.kind == "lines":
                yield from _lines(group.source, shapes, runs)
            else:
                yield from _cases(group.records(), group.source, shapes, runs)


def reading(source: Source, options: ReadOptions, label: str) -> Ambiguity:
    """Of the sheet or list that holds the run with this label."""
    groups = layouts.groups(source, options)
    holding = [group for group in groups if label.startswith(group.info.label)]
    group = max(holding or groups[:1], key=lambda group: len(group.info.label))
    if not any(sample := group.source.peek(group.records(), SAMPLE)):
        raise EvaltuiError(f"{source.path.name} has no usable case now.")
    shapes = Shapes(group.source, options, sample)
    _split(group, shapes)
    found = shapes.reading()
    found.guess["model"] = group.by or found.guess.get("model", [])
    return found


def _split(group: layouts.RecordGroup, shapes: Shapes) -> None:
    """The rows of one configuration often come before all of the next's, so look far ahead."""
    plan, chosen = shapes.usual[0].plan, "model" in shapes.chosen
    # The case format is one run, unless a person names the column that divides it.
    is_open = chosen or not (group.by or type(shapes.usual[0]) is OwnConverter)
    if is_open and len(shapes.usual) == 1:
        ahead = group.source.peek(group.records(), _PAIRING_ROWS) if plan.setups else []
        group.by = configurations.compared_by(plan, ahead, chosen)
    for names in plan.unused.values():
        names[:] = [name for name in names if name not in group.by]
    if group.by != plan.roles.get("model"):
        plan.split_by = group.by


class _Runs:
    """Says which configuration the next cases belong to, whenever that changes."""

    def __init__(self, group: layouts.RecordGroup, shapes: Shapes, first: Record) -> None:
        self._group = group
        self._usual = {converter.plan.label: converter.plan for converter in shapes.usual}
        self._infos: dict[tuple[str, str], RunInfo] = {}
        self.current = ("", "")
        usual = shapes.usual[0]
        linked = dialogues.link_in(first) and "history" not in usual.plan.roles
        self.histories = (
            dialogues.Histories(first) if linked and type(usual) is not OwnConverter else None
        )

    def key(self, plan: ColumnPlan, record: Record) -> tuple[str, str]:
        by = self._group.by
        return plan.label, configurations.label(record, by) if by else ""

    def _encoding(self) -> str:
        """An encoding other than Unicode is a guess, so it is said."""
        name = self._group.source.encoding
        return "" if name.lower().startswith(("ascii", "utf")) else f"text in {name}"

    def switch(self, plan: ColumnPlan, record: Record) -> RunInfo:
        self.current = self.key(plan, record)
        if self.current not in self._infos:
            plan = self._usual.get(plan.label, plan)
            said = [self._group.info.mapping, plan.describe(), self._encoding()]
            self._infos[self.current] = msgspec.structs.replace(
                self._group.info,
                label="-".join(filter(None, [self._group.info.label, *self.current])),
                mapping="; ".join(filter(None, said)),
            )
        return self._infos[self.current]


def _cases(
    records: Iterable[Record], source: Source, shapes: Shapes, runs: _Runs
) -> Iterator[Item]:
    for record in records:
        with source.guard:
            for plan, case in shapes.cases(record):
                if runs.key(plan, record) != runs.current:
                    yield runs.switch(plan, record)
                if runs.histories:
                    runs.histories.add(case, record, runs.current)
                yield case


def _lines(source: Source, shapes: Shapes, runs: _Runs) -> Iterator[Item]:
    verbatim = Verbatim()
    own = False
    for number, line in enumerate(chain.from_iterable(source.line_batches()), 1):
        if own and verbatim.holds(line):
            yield line.rstrip()
            continue
        source.position = number
        if (record := source.parse_line(line)) is None:
            continue
        items = list(_cases([record], source, shapes, runs))
        own = bool(items) and "output" in record and runs.current == ("", "")
        own = own and shapes.is_own(record)
        if own and verbatim.learn(record) and verbatim.holds(line):
            items[-1] = line.rstrip()
        yield from items
