"""DeepEval's test runs: single answers and whole conversations."""

import re
from collections.abc import Iterator
from typing import Any

from evaltui.model import Case, Message, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.runs import Found, Runs, each, fingerprint, identify, keep_tool_verdict
from evaltui.records import to_number, to_text
from evaltui.records.messages import fill_run, to_reference_calls
from evaltui.records.values import (
    first_of,
    text_or_none,
    to_count,
    to_milliseconds,
    to_passages,
    to_texts,
)

_UNNAMED = re.compile(r"(conversational_)?test_case_\w+")
_KEPT = ("scenario", "userDescription", "comments")


def read(source: Source, runs: Runs) -> Iterator[Found]:
    root = "testRunData." if "testRunData" in source.first else ""
    info = shapes.described_run(source.value(f"{root}hyperparameters"))
    directions: dict[str, bool] = {}
    tests = source.items(f"{root}testCases.item", f"{root}conversationalTestCases.item")
    cases = each(source, tests, lambda test: _case(test[1], runs.authored, directions))
    # Under pytest, every case of one test function has that function's name.
    return identify((info, case, fingerprint(case.input)) for case in cases)


def _case(test: Record, authored: Authored, directions: dict[str, bool]) -> Case:
    name = to_text(test.get("name") or "")
    case = Case(
        id=name,
        auto_id=bool(_UNNAMED.fullmatch(name)),
        reference=to_texts(first_of(test, "expectedOutput", "expectedOutcome")),
        tags=to_texts(test.get("tags")),
        cost=to_number(test.get("tokenCost")),
        latency_ms=to_milliseconds(test.get("completionTime"), 1000),
        input_tokens=to_count(test.get("inputTokenCount")),
        output_tokens=to_count(test.get("outputTokenCount")),
    )
    turns = first_of(test, "turns", "testCases", "messages") or []
    if turns:
        said = [message for turn in turns for message in _turn(turn)]
        fill_run(case, said)
    else:
        case.input, case.steps = to_text(test["input"]), _tool_steps(test)
        case.output = test.get("actualOutput")
    if (expected := test.get("expectedTools")) is not None:
        case.reference_calls = to_reference_calls(expected)
    for part in (*turns, test):
        case.context += to_passages(part.get("retrievalContext")) + to_passages(part.get("context"))
    case.context = list({passage.text: passage for passage in case.context}.values())
    case.meta = authored.sources(case, first_of(test, "metadata", "additionalMetadata"), "metadata")
    case.meta |= {key: test[key] for key in _KEPT if test.get(key)}

    for part in (*turns, test):
        for metric in first_of(part, "metricsData", "metricsMetadata") or ():
            title = to_text(first_of(metric, "name", "metric"))
            case.scores[title] = _score(title, metric, directions)
    if expectations := test.get("expectationsData"):
        case.scores["Expectations"] = _expectations(expectations)
    for found in test.get("classifications") or ():
        case.scores[to_text(found["name"])] = _judged(found, label=text_or_none(found.get("label")))
    # A case starts as a success, so with nothing measured that says nothing.
    if test.get("success") is False or (test.get("success") and case.scores):
        case.passed = bool(test["success"])
    return keep_tool_verdict(case)


def _turn(turn: Record) -> list[Message]:
    if "role" not in turn:  # before version 3, a turn was a test case of its own
        answer = Message("assistant", to_text(turn.get("actualOutput") or ""))
        return [Message("user", to_text(turn["input"])), *_tool_steps(turn), answer]
    return [*_tool_steps(turn), Message(to_text(turn["role"]), to_text(turn.get("content") or ""))]


def _tool_steps(part: Record) -> list[Message]:
    steps = []
    for call in part.get("toolsCalled") or ():
        call = call if isinstance(call, dict) else {"name": call}
        arguments = first_of(call, "inputParameters", "input_parameters")
        steps += shapes.tool_steps(to_text(call["name"]), arguments, call.get("output"))
    return steps


def _judged(result: Record, **fields: Any) -> Score:
    if result.get("error"):
        return Score(error=to_text(result["error"]))
    passed = result["success"] if isinstance(result.get("success"), bool) else None
    return Score(passed=passed, explanation=text_or_none(result.get("reason")), **fields)


def _expectations(result: Record) -> Score:
    """One score for all of a case's conditions, which its explanation lists."""
    score = _judged(result, value=to_number(result.get("score")), higher_is_better=True)
    score.low, score.high = 0.0, 1.0
    verdicts = result.get("verdicts") or ()
    lines = [
        f"{each['status']}: {each['kind']} {each['condition']}. {each.get('reason') or ''}".strip()
        for each in verdicts
    ]
    score.explanation = "\n".join(filter(None, [score.explanation, *lines])) or None
    statuses = {each["status"] for each in verdicts}
    if "unable_to_evaluate" in statuses and "fail" not in statuses:
        return Score(error=score.explanation)
    return score


def _score(name: str, metric: Record, directions: dict[str, bool]) -> Score:
    value, threshold = to_number(metric.get("score")), to_number(metric.get("threshold"))
    score = _judged(metric, value=value)
    if score.value is None:
        return score
    # The same metric has opposite directions in different versions, and the file names no version.
    if threshold is not None and score.value != threshold and score.passed is not None:
        directions[name] = (score.value > threshold) == score.passed
    score.higher_is_better = directions.get(name)
    if 0 <= score.value <= 1 and (threshold or 0) <= 1:
        score.low, score.high = 0.0, 1.0
    return score
