"""A pydantic-evals report: the cases that ran, then those whose task raised."""

import re
from collections.abc import Iterator

from evaltui.model import Case, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.records import to_number, to_text
from evaltui.records.replies import finish_reason
from evaltui.records.values import first_of, text_or_none, to_count, to_milliseconds, to_texts

_REPEAT = re.compile(r" \[(\d+)/\d+\]$")
_UNNAMED = re.compile(r"Case \d+")
_USAGE = {"input_tokens", "output_tokens", "cost", "finish_reason"}


def read(source: Source, runs: Runs) -> Iterator[Found]:
    info = shapes.described_run(source.value("experiment_metadata"))
    results = (result for _, result in source.items("cases.item", "failures.item"))
    return each(source, results, lambda result: (info, _case(result, runs.authored)))


def _case(result: Record, authored: Authored) -> Case:
    name, original = to_text(result["name"]), result.get("source_case_name")
    repeat = _REPEAT.search(name) if original else None
    facts = (result.get("metrics") or {}) | (result.get("attributes") or {})
    output, expected = result.get("output"), result.get("expected_output")
    if isinstance(output, list) and expected:
        expected = to_text(expected)  # the list is the expected value, not several answers
    case = Case(
        id=to_text(original or name),
        auto_id=bool(_UNNAMED.fullmatch(original or name)),
        repeat=int(repeat[1]) if repeat else 0,
        output=output,
        reference=to_texts(expected),
        error=text_or_none(result.get("error_message")),
        latency_ms=to_milliseconds(result.get("task_duration"), 1000),
        cost=to_number(facts.get("cost")),
        input_tokens=to_count(facts.get("input_tokens")),
        output_tokens=to_count(facts.get("output_tokens")),
        finish_reason=finish_reason(facts.get("finish_reason")),
    )
    authored.question(case, result.get("inputs"), "inputs")
    case.meta = authored.sources(case, result.get("metadata"), "metadata")
    rest = {key: value for key, value in facts.items() if key not in _USAGE}
    case.meta |= authored.sources(case, rest, "attributes")
    if isinstance(output, dict) and isinstance(expected, str):
        authored.answer(case, output, "output")

    for kind in ("assertions", "scores", "labels"):
        for title, found in (result.get(kind) or {}).items():
            value = found["value"]
            if kind == "assertions":
                score = shapes.yes_or_no(bool(value))
                case.passed = case.passed is not False and bool(value)
            else:
                score = Score(label=to_text(value)) if kind == "labels" else Score(to_number(value))
            score.explanation = text_or_none(found.get("reason"))
            case.scores[f"{title} {kind[:-1]}" if title in case.scores else title] = score
    for failure in result.get("evaluator_failures") or ():
        cause = to_text(first_of(failure, "error_message") or "the evaluator failed")
        case.scores.setdefault(to_text(failure["name"]), Score(error=cause))
    return case
