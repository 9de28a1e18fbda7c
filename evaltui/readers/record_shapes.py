"""Read each record of a home-made file by the plan for its set of keys."""

import re
from functools import partial

from evaltui.errors import BadRecord
from evaltui.model import Case
from evaltui.readers import asking, mapping, planning, record_types
from evaltui.readers.candidates import Candidates
from evaltui.readers.cells import parsed
from evaltui.readers.columns import Column, gather, signature
from evaltui.readers.convert import NO_RESULT, Converter
from evaltui.readers.options import Ambiguity, Mapping, NoOutput, ReadOptions, Undecided
from evaltui.readers.paths import dig, flatten, hidden_paths
from evaltui.readers.plan import ROLES, ColumnPlan, resolve
from evaltui.readers.roles import role_of
from evaltui.readers.source import ODD_RECORD, Record, Source
from evaltui.records import from_record
from evaltui.records.fields import OWN_KEYS

SAMPLE = 200
_FEW = 5
_CONFIRMING = {"output", "input"}
_MOST_SHAPES = 2000
_COMMA_DECIMAL = re.compile(r"-?(0,\d+|[\d.]+,(\d{1,2}|\d{4,}))( ?[%€])?")
_POINT_DECIMAL = re.compile(r"-?(0\.\d+|[\d,]+\.(\d{1,2}|\d{4,}))%?")


class Shapes:
    """The converters for each set of keys in a file: its lines need not agree on names."""

    def __init__(self, source: Source, options: ReadOptions, sample: list[Record]) -> None:
        self._source = source
        self._need_output = options.need_output
        self._cells = source.kind == "table" and list not in map(type, sample[0].values())
        self._type_key, self._other_types = record_types.of(sample)
        sample = [record for record in sample if not self._is_other(record)]
        named = [field for fields in options.mapping.values() for field in fields if field]
        self._paths = _hidden(gather([flatten(record) for record in sample]))
        self._paths += [field for field in named if field not in sample[0]]
        flats = [flatten(record, self._paths) for record in sample]
        self._columns = gather(flats)
        self._seen = list(dict.fromkeys(map(tuple, flats)))
        remembered = options.remembered.get(signature(self._columns), {})
        self.chosen = resolve(options.mapping or remembered, self._columns, source.path.name)
        if options.mapping:
            asking.require_fit(self.chosen, self._columns, source.path.name)
        self._comma = self._cells and self._has_decimal_commas(sample)
        self._known: dict[tuple[str, ...], list[Converter] | str] = {}
        self._found = [self._converters(flat) for flat in flats]
        self.usual = self._usual()

    def _is_other(self, record: Record) -> bool:
        return bool(self._other_types) and str(record.get(self._type_key)) in self._other_types

    def _has_decimal_commas(self, rows: list[Record]) -> bool:
        cells = [cell for row in rows for cell in row.values() if len(cell) < 25]
        if any(map(_POINT_DECIMAL.fullmatch, cells)):
            return False
        return self._source.delimiter == ";" or any(map(_COMMA_DECIMAL.fullmatch, cells))

    def _usual(self) -> list[Converter]:
        """The file is in doubt where most of its records are."""
        clear = [converters for converters in self._found if not isinstance(converters, str)]
        doubted = [cause for cause in self._found if isinstance(cause, str) and cause != NO_RESULT]
        plans = [converters[0].plan.roles for converters in clear]
        errors = {self._columns[name] for roles in plans for name in roles.get("error", [])}
        failed = sum(len(column.values) for column in errors) >= len(self._found)
        chats = any(column.kind == "conversations" for column in self._columns.values())
        needed = (
            {"output", "steps", "input"} if chats or not self._need_output else {"output", "steps"}
        )
        if len(doubted) >= len(clear) or not (
            failed or any(needed & set(roles) for roles in plans)
        ):
            return self._infer(self._columns, None)
        asked = [converters for converters in clear if "input" in converters[0].plan.roles]
        return max(
            asked or clear,
            key=lambda c: (
                "output" in c[0].plan.roles,
                type(c[0]) is not OwnConverter,
                len(c[0].plan.roles),
            ),
        )

    def require_most(self, sample: list[Record]) -> None:
        """Ask before accepting a reading under which many records would be no cases."""
        records = [record for record in sample if not self._is_other(record)]
        lost = 0
        for record in records:
            try:
                self.cases(record)
            except ODD_RECORD as error:
                lost += str(error) == NO_RESULT
        output = [self._columns[name] for name in self.usual[0].plan.roles.get("output", [])]
        if lost >= _FEW and 2 * lost >= len(records) and not self.chosen.keys() & _CONFIRMING:
            fresh = partial(Candidates, self._columns, self.chosen, self._source.path.name, False)
            if not output:  # it is plainer to say that no column is named like one
                mapping.settle(fresh(), self._need_output)
            table = fresh()
            cause = (
                f"{lost} of its first {len(records)} records would be skipped: they have no output"
            )
            table.roles["output"] = table.doubt("output", output + table.spare_texts()[:5], cause)
            mapping.settle(table, self._need_output)

    def reading(self) -> Ambiguity:
        """The roles as they stand, for a person to change."""
        roles: Mapping = {}
        for plan in (converter.plan for converter in self.usual):
            for role, names in plan.roles.items():
                if role != "reference" or not plan.one_field:  # then each output has its own
                    roles[role] = list(dict.fromkeys(roles.get(role, []) + names))
        samples = asking.samples(self._columns)
        return Ambiguity(self._source.path.name, "", samples, [], roles, self.chosen)

    def cases(self, record: Record) -> list[tuple[ColumnPlan, Case]]:
        """What a record holds for each configuration. Raises BadRecord."""
        if self._is_other(record):
            raise BadRecord(f"its {self._type_key} is {record[self._type_key]!r}, which is no case")
        flat = record if self._cells and not self._paths else flatten(record, self._paths)
        converters = self.usual if self._cells else self._for(flat)
        if converters[1:] and not self._cells:
            converters = _answering(converters, flat)
        return [
            (converter.plan, case)
            for converter in converters
            for case in converter.cases(record if type(converter) is OwnConverter else flat)
        ]

    def is_own(self, record: Record) -> bool:
        return (
            not self._paths
            and not self._other_types
            and type(self._for(flatten(record))[0]) is OwnConverter
        )

    def _for(self, flat: Record) -> list[Converter]:
        found = self._converters(flat)
        named = [] if isinstance(found, str) else found[0].plan.roles.get("output", [])
        is_absent = found == NO_RESULT or any(name not in flat for name in named)
        if is_absent and self._is_unanswered(flat):
            flat |= dict.fromkeys(self.usual[0].plan.roles["output"], "")
            found = self._converters(flat)
        if isinstance(found, str):
            return self._as_usual(flat, found)
        ours, usual = found[0].plan.roles, self.usual[0].plan.roles
        # A line of settings or totals may have a key that is named like an output.
        if "input" in usual and "input" not in ours:
            known = [None, ["output"], *(other.plan.roles.get("output") for other in self.usual)]
            if ours.get("output") not in known:
                raise BadRecord(NO_RESULT)
        return found

    def _as_usual(self, flat: Record, doubt: str) -> list[Converter]:
        """What is in doubt in one record is settled by the others, if it has their answer's key."""
        plan = self.usual[0].plan
        if not any(name in flat for name in plan.roles.get("output", [])):
            raise BadRecord(doubt)
        known = {*plan.rest}.union(*(converter.plan.columns for converter in self.usual))
        more = [name for name in flat if name not in known]
        return [converter.keeping(more) for converter in self.usual]

    def _is_unanswered(self, flat: Record) -> bool:
        """Such a case is kept with an empty answer, or the run would look better than it is."""
        plan = self.usual[0].plan
        if len(self.usual) > 1 or "output" not in plan.roles:
            return False
        keys = plan.roles.get("input", []) + plan.roles.get("id", [])
        verdicts = Column("", [flat.get(name) for name in plan.roles.get("passed", [])])
        answered = (shape for shape in self._seen if plan.roles["output"][0] in shape)
        usual = {key for shape in answered for key in shape if "." not in key}
        # A figure or a flag that the answered ones have too shows that it was run.
        ran = any(type(flat.get(key)) in (bool, int, float) for key in usual.difference(keys))
        is_alike = ran and 2 * len(usual.intersection(flat)) > len(usual)
        return any(map(flat.get, keys)) and (is_alike or bool(verdicts.rows_with(False)))

    def _converters(self, flat: Record) -> list[Converter] | str:
        shape = tuple(flat)
        if (found := self._known.get(shape)) is None:
            # Where keys are data, every record has a new shape. Such keys need no inference.
            idle = [name for name in flat if self._is_idle(name)]
            if idle and len(idle) < len(flat):
                found = self._converters({k: v for k, v in flat.items() if not self._is_idle(k)})
                return found if isinstance(found, str) else [c.keeping(idle) for c in found]
            try:
                found = self._infer(self._columns_of(flat), flat)
            except NoOutput:
                found = NO_RESULT
            except Undecided as error:
                found = NO_RESULT if error.ambiguity.lacks_output else error.ambiguity.cause
            if len(self._known) > _MOST_SHAPES:
                self._known.clear()
            self._known[shape] = found
        return found

    def _is_idle(self, name: str) -> bool:
        seen = name in self._columns or name in OWN_KEYS
        return not seen and not any(map(role_of, name.split(".")))

    def _columns_of(self, flat: Record) -> dict[str, Column]:
        """A record that lacks its `prediction` must not have its `answer` taken for one."""
        answers = {name for name in flat if role_of(name) == "output"}
        names = dict.fromkeys(flat)
        for shape in self._seen:
            if answers.intersection(shape):
                names |= dict.fromkeys(name for name in shape if _decides(name, flat))
        known = {name: c for name in names if (c := self._columns.get(name)) and c.values}
        return {name: known.get(name) or Column(name, [flat.get(name)]) for name in names}

    def _infer(self, columns: dict[str, Column], flat: Record | None) -> list[Converter]:
        result = "output" in columns or not self._need_output
        own = not self._cells and "input" in columns and result and "instruction" not in columns
        own = own and "output" not in self.chosen
        table = Candidates(columns, self.chosen, self._source.path.name, own)
        failed = flat is not None and any(role_of(name) == "error" for name in flat)
        answered = any(role_of(name) == "output" for name in columns)
        needed = self._need_output and (answered or not failed or self._cells)
        mapping.settle(table, needed)
        converters = []
        for plan in planning.plans(table):
            kind = OwnConverter if not self._cells and _is_verbatim(plan) else Converter
            converters.append(kind(plan, self._cells, self._comma, self._need_output))
        return converters


def _answering(converters: list[Converter], flat: Record) -> list[Converter]:
    """A system that lacks its answer gave an empty one. A field that is absent does not apply."""
    names = [converter.plan.roles["output"][0] for converter in converters]
    if not any(name in flat for name in names):
        return converters
    if converters[0].plan.one_field:
        return [c for c, name in zip(converters, names, strict=True) if name in flat]
    flat |= {name: "" for name in names if name not in flat}
    return converters


def _hidden(columns: dict[str, Column]) -> list[str]:
    """Paths into lists and JSON text that fill a role for which no plain column will do."""
    if {"input", "output"} <= columns.keys():
        return []
    closed = [c for c in columns.values() if c.kind in ("lists of records", "objects")]
    closed = [c for c in closed if not c.hint or c.hint.role == "choices" or c.hint.rank > 1]
    filled = {c.hint.role for c in columns.values() if c.hint and c not in closed}
    found = []
    closed = [c for c in closed if role_of(c.name) != "context"]  # its score is the retriever's
    for column in closed:
        for path in hidden_paths(column.name, column.values[0]):
            inner = Column(path, [dig({column.name: value}, path) for value in column.values[:1]])
            if inner.hint and inner.hint.role in {"input", "output", "reference", "score"} - filled:
                alone = all(type(v) is not list or len(v) == 1 for v in map(parsed, column.values))
                found += [path] * alone
    return found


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
    renamed = plan.roles.keys() - OWN_KEYS or OWN_KEYS.intersection(ROLES, plan.rest)
    more = renamed or plan.reasons or plan.unwraps or plan.call_status or plan.variables
    return own and "output" in plan.roles and not more


class OwnConverter(Converter):
    """A record in our own format is read exactly as the store will read it."""

    def case(self, flat: Record) -> Case:
        case = from_record(flat)
        if self._need_output and "output" not in flat and not (case.error or case.steps):
            raise BadRecord(NO_RESULT)
        return case
