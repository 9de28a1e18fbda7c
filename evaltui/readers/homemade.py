"""Read our own case format, and any file whose columns can be told by their names."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from evaltui.errors import BadRecord
from evaltui.model import Case, RunInfo
from evaltui.readers import dialogues, layouts
from evaltui.readers.columns import flatten, gather, signature
from evaltui.readers.comparison import is_comparison
from evaltui.readers.convert import NO_RESULT, Converter
from evaltui.readers.mapping import Inference
from evaltui.readers.options import NoOutput, ReadOptions, Undecided
from evaltui.readers.plan import ColumnPlan, resolve
from evaltui.readers.roles import role_of
from evaltui.readers.source import Record, Source
from evaltui.readers.verbatim import Verbatim
from evaltui.records import from_record
from evaltui.records.fields import OWN_KEYS

Item = RunInfo | Case | bytes
SAMPLE = 200
_MOST_SHAPES = 2000
_PAIRING_ROWS = 5000
_COMMA_DECIMAL = re.compile(r"-?(0,\d+|[\d.]+,(\d{1,2}|\d{4,}))( ?[%€])?")
_POINT_DECIMAL = re.compile(r"-?(0\.\d+|[\d,]+\.(\d{1,2}|\d{4,}))%?")


class Shapes:
    """The converters for each set of keys in a file: its lines need not agree on names."""

    def __init__(self, source: Source, options: ReadOptions, sample: list[Record]) -> None:
        self._source = source
        self._need_output = options.need_output
        self._cells = source.kind == "table" and list not in map(type, sample[0].values())
        flats = [flatten(record) for record in sample]
        self._samples = gather(flats)
        self._seen = list(dict.fromkeys(map(tuple, flats)))
        remembered = options.remembered.get(signature(self._samples), {})
        self._chosen = resolve(options.mapping or remembered, self._samples, source.path.name)
        self._comma = self._cells and self._has_decimal_commas()
        self._known: dict[tuple[str, ...], list[Converter] | str] = {}
        self.usual = self._usual(flats)

    def _has_decimal_commas(self) -> bool:
        cells = [cell for values in self._samples.values() for cell in values if len(cell) < 25]
        if any(map(_POINT_DECIMAL.fullmatch, cells)):
            return False
        return self._source.delimiter == ";" or any(map(_COMMA_DECIMAL.fullmatch, cells))

    def _usual(self, flats: list[Record]) -> list[Converter]:
        """The file is in doubt where most of its records are."""
        found = [self._converters(flat) for flat in flats]
        clear = [converters for converters in found if not isinstance(converters, str)]
        ambiguous = [cause for cause in found if isinstance(cause, str) and cause != NO_RESULT]
        if clear and len(ambiguous) < len(clear):
            return max(clear, key=lambda one: (type(one[0]) is not _Own, len(one[0].plan.roles)))
        return self._infer(self._samples, None)

    def cases(self, record: Record) -> list[tuple[ColumnPlan, Case]]:
        """What a record holds for each configuration. Raises BadRecord."""
        flat = record if self._cells else flatten(record)
        return [
            (converter.plan, case)
            for converter in (self.usual if self._cells else self.converters(flat))
            for case in converter.cases(record if type(converter) is _Own else flat)
        ]

    def converters(self, flat: Record) -> list[Converter]:
        found = self._converters(flat)
        if isinstance(found, str):
            raise BadRecord(found)
        return found

    def _converters(self, flat: Record) -> list[Converter] | str:
        shape = tuple(flat)
        if (found := self._known.get(shape)) is None:
            # Where keys are data, every record has a new shape. Such keys need no inference.
            idle = [name for name in flat if self._is_idle(name)]
            if idle and len(idle) < len(flat):
                found = self._converters({k: v for k, v in flat.items() if not self._is_idle(k)})
                return found if isinstance(found, str) else [c.keeping(idle) for c in found]
            try:
                found = self._infer(self._columns(flat), flat)
            except NoOutput:
                found = NO_RESULT
            except Undecided as error:
                found = error.ambiguity.cause if error.ambiguity.candidates else NO_RESULT
            if len(self._known) > _MOST_SHAPES:
                self._known.clear()
            self._known[shape] = found
        return found

    def _is_idle(self, name: str) -> bool:
        seen = name in self._samples or name in OWN_KEYS
        return not seen and not any(map(role_of, name.split(".")))

    def _columns(self, flat: Record) -> dict[str, list[Any]]:
        """A record that lacks its `prediction` must not have its `answer` taken for one."""
        answers = {name for name in flat if role_of(name) == "output"}
        names = dict.fromkeys(flat)
        for shape in self._seen:
            if answers.intersection(shape):
                names |= dict.fromkeys(name for name in shape if _decides(name, flat))
        own = gather([flat])
        return {name: self._samples.get(name) or own.get(name, []) for name in names}

    def _infer(self, samples: dict[str, list[Any]], flat: Record | None) -> list[Converter]:
        result = "output" in samples or not self._need_output
        own = not self._cells and "input" in samples and result and "instruction" not in samples
        failed = flat is not None and any(role_of(name) == "error" for name in flat)
        answered = any(role_of(name) == "output" for name in samples)
        plans = Inference(
            samples,
            self._chosen,
            name=self._source.path.name,
            own=own and "output" not in self._chosen,
            need_output=self._need_output and (answered or not failed or self._cells),
        ).plans()
        converters = []
        for plan in plans:
            kind = _Own if not self._cells and _is_verbatim(plan) else Converter
            converters.append(kind(plan, self._cells, self._comma, self._need_output))
        return converters


def _decides(name: str, flat: Record) -> bool:
    parent = name.rpartition(".")[0]
    if parent:
        open_here = flat.get(parent) is None or isinstance(flat[parent], dict)
        return open_here and any(
            role_of(part) in ("output", "reference") for part in name.split(".")
        )
    return role_of(name) in ("output", "reference")


def _is_verbatim(plan: ColumnPlan) -> bool:
    own = all(columns == [role] for role, columns in plan.roles.items())
    renamed = plan.roles.keys() & {"system", "history", "choices", "keywords", "failed"}
    return own and "output" in plan.roles and not (renamed or plan.reasons)


class _Own(Converter):
    """A record in our own format is read exactly as the store will read it."""

    def case(self, flat: Record) -> Case:
        case = from_record(flat)
        if self._need_output and "output" not in flat and not (case.error or case.steps):
            raise BadRecord(NO_RESULT)
        return case


def read(source: Source, options: ReadOptions) -> Iterator[Item]:
    for group in layouts.groups(source, options):
        sample = group.source.peek(group.records(), SAMPLE)
        if any(sample):
            shapes = Shapes(group.source, options, sample)
            group.by = group.by or _compared_by(group, shapes)
            runs = _Runs(group, shapes, sample[0])
            yield runs.switch(shapes.usual[0].plan, sample[0])
            if group.whole_lines and group.source.kind == "lines":
                yield from _lines(group.source, shapes, runs)
            else:
                yield from _cases(group.records(), group.source, shapes, runs)


def _compared_by(group: layouts.RecordGroup, shapes: Shapes) -> str:
    """The model's column, where each model answers the same questions. A mixed log is one run."""
    usual = shapes.usual[0]
    models, asked = (usual.plan.roles.get(role) for role in ("model", "input"))
    if not (models and asked) or len(shapes.usual) > 1 or type(usual) is _Own:
        return ""
    keys = (
        (str(row.get(models[0]) or ""), hash(str([row.get(column) for column in asked])))
        for row in map(flatten, group.records())
    )
    rows = group.source.peek(keys, _PAIRING_ROWS)
    named = "." not in models[0] and all(model for model, _ in rows)
    return models[0] if named and is_comparison(rows) else ""


class _Runs:
    """Says which configuration the next cases belong to, whenever that changes."""

    def __init__(self, group: layouts.RecordGroup, shapes: Shapes, first: Record) -> None:
        self._group = group
        self._usual = {converter.plan.label: converter.plan for converter in shapes.usual}
        self._infos: dict[tuple[str, str], RunInfo] = {}
        self.current = ("", "")
        usual = shapes.usual[0]
        linked = dialogues.link_in(first) and "history" not in usual.plan.roles
        self.histories = dialogues.Histories(first) if linked and type(usual) is not _Own else None

    def key(self, plan: ColumnPlan, record: Record) -> tuple[str, str]:
        return plan.label, str(record.get(self._group.by) or "") if self._group.by else ""

    def _encoding(self) -> str:
        """An encoding other than Unicode is a guess, so it is said."""
        name = self._group.source.encoding
        return "" if name.lower().startswith(("ascii", "utf")) else f"text in {name}"

    def switch(self, plan: ColumnPlan, record: Record) -> RunInfo:
        self.current = self.key(plan, record)
        if self.current not in self._infos:
            plan = self._usual.get(plan.label, plan)
            self._infos[self.current] = msgspec.structs.replace(
                self._group.info,
                label="-".join(filter(None, [self._group.info.label, *self.current])),
                mapping="; ".join(filter(None, [plan.describe(), self._encoding()])),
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
        own = own and isinstance(shapes.converters(flatten(record))[0], _Own)
        if own and verbatim.learn(record) and verbatim.holds(line):
            items[-1] = line.rstrip()
        yield from items
