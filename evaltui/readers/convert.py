"""Turn one record of a home-made file into a case, by a plan."""

import copy
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import dropwhile, takewhile
from typing import Any

import msgspec

from evaltui.errors import BadRecord
from evaltui.model import Case, Message, Score
from evaltui.readers.cells import SUMMARY_ROW, is_id_of_totals, parsed, structured
from evaltui.readers.column_values import UNFINISHED
from evaltui.readers.columns import heading
from evaltui.readers.paths import ancestors, split, unwrap
from evaltui.readers.plan import UNMAPPED_KEYS, ColumnPlan
from evaltui.readers.roles import words
from evaltui.readers.source import Record
from evaltui.records import from_record, to_number, to_text, to_verdict
from evaltui.records.fields import LOOSE_EXPECTATIONS
from evaltui.records.messages import fill_run, to_history
from evaltui.records.replies import is_reply, reasoning_in, turns_of
from evaltui.records.values import first_of, to_milliseconds

NO_RESULT = "it has no output and no error"
_NUMBERS = ("cost", "input_tokens", "output_tokens", "max_tokens")
_SPECIAL = ("input", "score", "expect", "system", "history", "choices", "failed", "keywords")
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
        output = roles.get("output", [""])[0]
        if words(output)[-1:] == ("result",):
            readers["output"] = _results_in
        elif output.endswith(".turns"):
            readers["output"] = _last
        elif plan.wrapped or plan.unwraps:
            readers["output"] = _alone if plan.wrapped else unwrap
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
        self._needed = [name for name, column in self._scores if column in plan.needed]
        self._rare = roles.keys() & set(_SPECIAL[2:]) or plan.call_status
        ours = UNMAPPED_KEYS.difference(*plan.unused.values())
        self._own = [column for column in plan.rest if column in ours]
        self._meta = [column for column in plan.rest if column not in self._own]
        self._auto_id = any({"trace", "request"} & set(words(c)) for c in roles.get("id", []))

    def keeping(self, columns: list[str]) -> "Converter":
        """The same, for a record with more keys, none of which plays a role."""
        whole = {*self.plan.rest, *self.plan.columns}
        other = copy.copy(self)
        other._meta = self._meta + [c for c in columns if whole.isdisjoint(ancestors(c))]
        return other

    def cases(self, flat: Record) -> list[Case]:
        """One case, or one for each answer where the model was sampled several times."""
        case = self.case(flat)
        answers = _texts_in(case.output) if self.plan.repeats else None
        if not (answers and isinstance(answers, list) and all(type(a) is str for a in answers)):
            return [case]
        return [
            msgspec.structs.replace(case, output=answer, repeat=number * (len(answers) > 1))
            for number, answer in enumerate(answers, 1)
        ]

    def case(self, flat: Record) -> Case:
        record = self._record(flat)
        if self._need_output and "output" not in record:
            _take_exchange(record, record.get("input"))
        elif type(record.get("output")) is list:
            _take_exchange(record, record["output"])
        case = from_record(record)
        if self._need_output and "output" not in record and not (case.error or case.steps):
            raise BadRecord(NO_RESULT)
        if self._cells and not (case.error or (case.output != "" and case.input)):
            _refuse_filler(case, flat, bool(self._input))
        if self._rare:
            self._add_turns(case, flat)
        if self.plan.reasons:
            self._explain(case, flat)
        if self.plan.criteria and case.passed:
            self._hold_undecided(case)
        if winner := self.plan.winner:
            preferred = _preference(flat.get(winner), self.plan.mark, self.plan.label)
            case.scores["preferred"] = Score(preferred, higher_is_better=True, low=0.0, high=1.0)
        if self._auto_id:
            case.auto_id = True
        return case

    def _hold_undecided(self, case: Case) -> None:
        """All criteria have to pass, and a `partial` has not. One on a part may not apply."""
        needed = self._needed
        if needed and not any(name in case.scores and case.scores[name].passed for name in needed):
            missing = case.scores.setdefault(needed[0], Score())
            missing.error = missing.error or "it was not graded"
            case.passed = None
        for name, column in self._scores:
            score = case.scores.get(name)
            if score and column in self.plan.criteria and score.passed is None and score.label:
                score.error = f"{score.label!r} is neither a pass nor a fail"
                case.passed = None

    def _explain(self, case: Case, flat: Record) -> None:
        names = {column: name for name, column in self._scores}
        for graded, columns in self.plan.reasons.items():
            name = names.get(graded) or _score_name(graded, self.plan)
            if not (said := "\n\n".join(to_text(flat[c]) for c in columns if flat.get(c))):
                continue
            if graded not in names and case.passed is not None:  # only a score holds an explanation
                case.scores[name] = Score(float(case.passed), case.passed)
            if name in case.scores:
                case.scores[name].explanation = said
            else:
                case.meta[columns[0]] = said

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
            if type(value) is not str:
                value = _question_in(value)
            elif value.startswith("[{") and turns_of(structured(value)):
                value = structured(value)
            record["input"] = value
            if self.plan.variables:
                named = [*self._input, *self.plan.variables]
                record["variables"] = {
                    split(c)[1]: flat[c] for c in named if flat.get(c) is not None
                }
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
            if column in self.plan.metric_lists:
                listed = (item for item in _listed(parsed(value)) if type(item) is dict)
                scores |= {to_text(first_of(item, "metric", "name")): item for item in listed}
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
                failed = to_verdict(flat.get(column))
                if failed or (failed is not None and not self.plan.only_fails):
                    record.setdefault("passed", not failed)
        with suppress(ValueError):
            if to_verdict(flat.get(self.plan.call_status)) is False:
                record.setdefault("passed", False)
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


def _take_exchange(record: Record, conversation: Any) -> None:
    """A conversation's last reply is its answer, and what led to it is the input."""
    if turns := turns_of(conversation := parsed(conversation)):
        run = fill_run(Case(), turns)
        if type(said := first_of(conversation[-1], "content")) is dict and list(said) == ["answer"]:
            run.output = said["answer"]
        if run.input and (run.output or run.steps):
            ended = record.get("finish_reason") or run.finish_reason
            record |= {"steps": []} | msgspec.to_builtins(run) | {"finish_reason": ended}
            thought = next(filter(None, map(reasoning_in, _last_exchange(conversation))), None)
            record["reasoning"] = record.get("reasoning") or thought


def _last_exchange(messages: list[Any]) -> Iterator[Any]:
    """The last reply and the steps before it, latest first."""
    said = (
        (message, (turns_of([message]) or [Message("")])[-1].role) for message in messages[::-1]
    )
    answered = dropwhile(lambda pair: pair[1] != "assistant", said)
    return (message for message, _ in takewhile(lambda pair: pair[1] != "user", answered))


def _preference(value: Any, mark: str, label: str) -> float | None:
    """1 where a row's winner is this configuration, 0 where it is the other, a half for a tie."""
    with suppress(ValueError):
        if (number := to_number(value)) is None or (mark in ("1", "2") and 1 <= number <= 2):
            return number and 1 - abs(number - int(mark))
    said = set(words(str(value)))
    if said & {"tie", "draw", "both", "neither", "equal", "same", "0"}:
        return 0.5
    return float(str(value) == label or said >= set(words(mark)))


def _score_name(column: str, plan: ColumnPlan) -> str:
    """`metrics.f1` is `f1`, and `score_b` is `score` in the run of `output_b`."""
    parent, leaf = split(heading(column) if plan.label else column)
    name = split(parent)[1] if parent and leaf.lower() in ("score", "value") else leaf
    marks = set(words(plan.mark))
    if marks and marks <= set(words(name)):
        return "_".join(word for word in words(name) if word not in marks) or "score"
    return "score" if name.lower() == "score" else name


def _refuse_filler(case: Case, flat: Record, asks: bool) -> None:
    first = next((cell for cell in flat.values() if cell.strip()), "")
    is_named = SUMMARY_ROW.fullmatch(first) and (case.output == "" or (asks and case.scores))
    if is_named or (not case.input and is_id_of_totals(case.id)):
        raise BadRecord("a row of totals, not a case")
    if case.output != "" or case.input or case.reference or case.context:
        return
    # Where rows have no question, an id and a grade make a case. Averages have no id.
    is_graded = case.passed is not None or any(s.value is not None for s in case.scores.values())
    if asks or not (case.id and is_graded):
        raise BadRecord("it has no input and no output")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _alone(value: Any) -> Any:
    return unwrap(value[0]) if type(value) is list and len(value) == 1 else value


def _last(value: Any) -> Any:
    return unwrap(value[-1]) if type(value) is list and value else value


def _question_in(value: Any) -> Any:
    """Without its wrapper, or the list that it is alone in, unless that is a conversation."""
    inner = unwrap(value)
    if type(inner) is list and len(inner) == 1 and type(inner[0]) in (str, list):
        # A bare `["…"]` has always been read whole, and reviews depend on its digest.
        return inner if type(value) is list and type(value[0]) is str else inner[0]
    return inner


def _reply_in(cell: Any) -> Any:
    """The message or chat completion that a cell spells. Any other answer stays text."""
    if type(cell) is str and cell.startswith("{") and "assistant" in cell:
        return reply if is_reply(reply := structured(cell)) else cell
    return cell


def _texts_in(value: Any, kinds: tuple[type, ...] = (str,)) -> Any:
    """The list of texts that a cell spells. Any other cell stays as it is."""
    if type(value) is not str:
        return unwrap(value)
    if "[" not in value[:2]:
        return value
    items = structured(value)
    return items if type(items) is list and all(type(item) in kinds for item in items) else value


def _results_in(value: Any) -> Any:
    return _texts_in(value, (str, dict)) if type(value) is str else value


def _passages_in(value: Any) -> Any:
    passages = _results_in(value)
    if type(passages) is not list or dict not in map(type, passages):
        return passages
    return [{k: unwrap(v) for k, v in p.items()} if type(p) is dict else p for p in passages]


def _items(value: Any) -> Any:
    """A list, also where a person typed its items with commas or semicolons between."""
    value = parsed(value)
    if not isinstance(value, str):
        return value
    mark = next((mark for mark in "\n;|" if mark in value), None)
    items = value.split(mark) if mark else re.split(r"(?<!\d),|,(?!\d)", value)
    return [item.strip() for item in items if item.strip()]
