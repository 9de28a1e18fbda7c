"""Turn one record of a home-made file into a case, by a plan."""

import copy
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec

from evaltui.errors import BadRecord
from evaltui.model import Case, Message
from evaltui.readers.cells import parsed, structured
from evaltui.readers.columns import SEVERAL, UNFINISHED, heading, split
from evaltui.readers.plan import ColumnPlan
from evaltui.readers.roles import words
from evaltui.readers.source import Record
from evaltui.records import from_record, split_exchange, to_messages, to_number, to_text, to_verdict
from evaltui.records.fields import LOOSE_EXPECTATIONS, OWN_KEYS
from evaltui.records.messages import to_history
from evaltui.records.replies import is_reply
from evaltui.records.values import to_milliseconds

NO_RESULT = "it has no output and no error"
_NUMBERS = ("cost", "input_tokens", "output_tokens", "max_tokens")
_SPECIAL = ("input", "score", "expect", "system", "history", "choices", "failed", "keywords")
SUMMARY_ROW = re.compile(
    r"\s*(grand |sub|overall )?(totals?|average|avg|mean|median|sum|overall|accuracy|pass rate"
    r"|mittelwert|durchschnitt|summe|gesamt|moyenne|promedio)( scores?)?\W*",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(\.\d{3})+(?!\d)")
_FLAGS = {"true": 1.0, "false": 0.0}


class Converter:
    """`cells` says that every value is a table's text, in which empty means absent."""

    def __init__(
        self, plan: ColumnPlan, cells: bool, decimal_comma: bool, need_output: bool
    ) -> None:
        self.plan = plan
        self._cells = cells
        self._comma = decimal_comma
        self._need_output = need_output
        roles = plan.roles
        readers: dict[str, Callable[[Any], Any]] = {
            "reference": _texts_in,
            "context": _passages_in,
            "tags": _items,
            "steps": parsed,
            "latency_ms": self._latency,
        } | dict.fromkeys(_NUMBERS, self._number)
        if any(words(column)[-1:] == ("result",) for column in roles.get("output", [])):
            readers["output"] = _passages_in
        elif plan.wrapped:
            readers["output"] = _alone
        elif cells:
            readers["output"] = _reply_in
        self._plain = [
            (role, columns, readers.get(role))
            for role, columns in roles.items()
            if role not in _SPECIAL
        ]
        self._input = roles.get("input", [])
        self._scores = [(_score_name(c, plan), c) for c in roles.get("score", [])]
        if len(dict(self._scores)) < len(self._scores):
            self._scores = [(column, column) for _, column in self._scores]
        self._rare = roles.keys() & set(_SPECIAL[2:])
        self._own = [column for column in plan.rest if column in OWN_KEYS - roles.keys()]
        self._meta = [column for column in plan.rest if column not in self._own]
        self._sampled = any(column.lower() in SEVERAL for column in roles.get("output", []))
        self._auto_id = any({"trace", "request"} & set(words(c)) for c in roles.get("id", []))

    def keeping(self, columns: list[str]) -> "Converter":
        """The same, for a record with more keys, none of which plays a role."""
        whole = {*self.plan.rest, *(c for cs in self.plan.roles.values() for c in cs)}
        other = copy.copy(self)
        other._meta = self._meta + [
            c for c in columns if not any(map(whole.__contains__, _above(c)))
        ]
        return other

    def cases(self, flat: Record) -> list[Case]:
        """One case, or one for each answer where the model was sampled several times."""
        case = self.case(flat)
        answers = _texts_in(case.output) if self._sampled else None
        if not (answers and isinstance(answers, list) and all(type(a) is str for a in answers)):
            return [case]
        return [
            msgspec.structs.replace(case, output=answer, repeat=number * (len(answers) > 1))
            for number, answer in enumerate(answers, 1)
        ]

    def case(self, flat: Record) -> Case:
        record = self._record(flat)
        if self._need_output and "output" not in record:
            self._find_output(record)
        case = from_record(record)
        if self._need_output and "output" not in record and not (case.error or case.steps):
            raise BadRecord(NO_RESULT)
        if self._cells and not (case.error or (case.output != "" and case.input)):
            _refuse_filler(case, flat, bool(self._input))
        if self._rare:
            self._add_turns(case, flat)
        for name, column in self._scores if self.plan.reasons else ():
            if name in case.scores and (reason := flat.get(self.plan.reasons.get(column, ""))):
                case.scores[name].explanation = to_text(reason)
        if self._auto_id:
            case.auto_id = True
        return case

    def _plain_fields(self, flat: Record) -> Record:
        """The roles that are simply their columns' values."""
        record: Record = {}
        for role, columns, read in self._plain:
            if len(columns) > 1:
                values = [read(flat[c]) if read else flat[c] for c in columns if c in flat]
                record[role] = [v for item in values for v in _listed(item)]
            elif (value := flat.get(columns[0], "")) != "":
                record[role] = read(value) if read else value
            elif role == "output" and columns[0] in flat:
                record[role] = ""
        return record

    def _record(self, flat: Record) -> Record:
        record = self._plain_fields(flat)
        if self._input:
            self._add_input(record, flat)
        for column in self._own:
            if (value := flat.get(column, "")) != "":
                record[column] = _items(value) if column in LOOSE_EXPECTATIONS else parsed(value)
        if self._scores:
            self._add_scores(record, flat)
        if self._rare:
            self._add_rare(record, flat)
        if self._cells and "id" in record:
            record["id"] = str(record["id"]).strip()
        if self._meta:
            meta = {c: flat[c] for c in self._meta if c in flat and (flat[c] or not self._cells)}
            given = record.get("meta") or {}
            record["meta"] = meta | (given if isinstance(given, dict) else {"meta": given})
        if "passed" in record and str(record["passed"]).lower() in UNFINISHED:
            record["error"] = record.get("error") or record["passed"]
            del record["passed"]
        if isinstance(record.get("reference"), list) and len(self.plan.roles["reference"]) == 1:
            # Where the answer is itself a list, the reference is one answer and not several.
            spelled = flat[self.plan.roles["reference"][0]]
            if isinstance(spelled, str) and str(record.get("output")).startswith("["):
                record["reference"] = spelled
        return record

    def _add_input(self, record: Record, flat: Record) -> None:
        if len(self._input) == 1:
            value = flat.get(self._input[0])
            if isinstance(value, str) and value.startswith("[{") and "role" in value[:200]:
                value = structured(value)
            record["input"] = value
            return
        parts = {split(c)[1]: flat[c] for c in self._input if flat.get(c) not in (None, "")}
        record["variables"] = parts
        prose = words(self._input[0]) == ("instruction",) or self._input[1:] == ["input"]
        record["input"] = "\n\n".join(map(to_text, parts.values())) if prose else parts

    def _add_scores(self, record: Record, flat: Record) -> None:
        scores: Record = {}
        for name, column in self._scores:
            value = flat.get(column, scores)
            if value is scores:
                continue
            flag = _FLAGS.get(str(value).lower()) if type(value) in (str, bool) else None
            if column in self.plan.criteria:
                with suppress(ValueError):
                    value = {True: "pass", False: "fail", None: None}[to_verdict(value)]
            elif flag is not None:
                # True under `toxicity` is no pass. Under a bare `score` it is.
                value = ("fail", "pass")[int(flag)] if name.lower() in ("score", "grade") else flag
            elif isinstance(value, str) and value.count(",") == 1 and "." not in value:
                value = value.replace(",", ".") if value[:1] in "-0123456789" else value
            scores[name] = _alone(parsed(value))
        given = record.get("scores")
        record["scores"] = scores | given if isinstance(given, dict) else scores

    def _add_rare(self, record: Record, flat: Record) -> None:
        roles = self.plan.roles
        for column in roles.get("keywords", []):
            record["must_include"] = _items(flat.get(column))
        for column in roles.get("failed", []):
            with suppress(ValueError):
                if (failed := to_verdict(flat.get(column))) is not None:
                    record.setdefault("passed", not failed)
        named = {split(c)[1]: parsed(flat.get(c)) for c in roles.get("expect", [])}
        if expect := {name: value for name, value in named.items() if value not in (None, "")}:
            record["expect"] = expect

    def _add_turns(self, case: Case, flat: Record) -> None:
        if isinstance(case.input, str):
            case.input = "\n".join([case.input, *self._options(flat)])
        earlier: list[Message] = []
        for column in self.plan.roles.get("system", []):
            if flat.get(column):
                earlier.append(Message("system", to_text(flat[column])))
        for column in self.plan.roles.get("history", []):
            try:
                earlier += to_history(parsed(flat.get(column)) or [])
            except TypeError:
                case.meta[column] = flat[column]
        if earlier:
            asked = [Message("user", case.input)] if isinstance(case.input, str) else case.input
            case.input = earlier + asked

    def _options(self, flat: Record) -> list[str]:
        columns = self.plan.roles.get("choices", [])
        if len(columns) > 1:
            given = [column for column in columns if flat.get(column) not in (None, "")]
            return [f"{words(c)[-1].upper()}. {to_text(flat[c])}" for c in given]
        options = parsed(flat.get(columns[0])) if columns else None
        return [f"- {to_text(option)}" for option in options] if isinstance(options, list) else []

    def _find_output(self, record: Record) -> None:
        """A conversation's last turn is its answer."""
        with suppress(TypeError):
            if isinstance(turns := parsed(record.get("input")), list):
                asked, steps, answer = split_exchange(to_messages(turns))
                if answer or steps:
                    record |= msgspec.to_builtins({"input": asked, "steps": steps})
                    record["output"] = answer

    def _latency(self, value: Any) -> Any:
        with suppress(ValueError, OverflowError):
            return to_milliseconds(self._number(value), 1000 if self.plan.seconds else 1)
        return value

    def _number(self, value: Any) -> Any:
        if self._comma and isinstance(value, str):
            with suppress(ValueError):
                ungrouped = _THOUSANDS.sub(lambda found: found[0].replace(".", ""), value)
                return to_number(ungrouped.replace(",", "."))
        return value


def _above(column: str) -> list[str]:
    return [column[: dot.start()] for dot in re.finditer(r"\.", column)]


def _score_name(column: str, plan: ColumnPlan) -> str:
    """`metrics.f1` is `f1`, and `score_b` is `score` in the run of `output_b`."""
    parent, leaf = split(heading(column) if plan.label else column)
    name = split(parent)[1] if parent and leaf.lower() in ("score", "value") else leaf
    marks = set(words(plan.label))
    if marks and marks <= set(words(name)):
        return "_".join(word for word in words(name) if word not in marks) or "score"
    return "score" if name.lower() == "score" else name


def _refuse_filler(case: Case, flat: Record, asks: bool) -> None:
    first = next((cell for cell in flat.values() if cell.strip()), "")
    if SUMMARY_ROW.fullmatch(first) and (case.output == "" or (asks and case.scores)):
        raise BadRecord("a row of totals, not a case")
    if case.output == "" and not (case.input or case.reference or case.context):
        raise BadRecord("it has no input and no output")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _alone(value: Any) -> Any:
    return value[0] if type(value) is list and len(value) == 1 else value


def _reply_in(cell: Any) -> Any:
    """The message or chat completion that a cell spells. Any other answer stays text."""
    if type(cell) is str and cell.startswith("{") and "assistant" in cell:
        return reply if is_reply(reply := structured(cell)) else cell
    return cell


def _texts_in(value: Any, kinds: tuple[type, ...] = (str,)) -> Any:
    """The list of texts that a cell spells. Any other cell stays as it is."""
    if type(value) is not str or "[" not in value[:2]:
        return value
    items = structured(value)
    return items if type(items) is list and all(type(item) in kinds for item in items) else value


def _passages_in(value: Any) -> Any:
    return _texts_in(value, (str, dict))


def _items(value: Any) -> Any:
    """A list, also where a person typed its items with commas or semicolons between."""
    value = parsed(value)
    if not isinstance(value, str):
        return value
    mark = next((mark for mark in "\n;|" if mark in value), None)
    items = value.split(mark) if mark else re.split(r"(?<!\d),|,(?!\d)", value)
    return [item.strip() for item in items if item.strip()]
