"""The `.evalset_result.json` of Google's Agent Development Kit."""

from collections.abc import Iterator
from typing import Any

from evaltui.errors import BadRecord
from evaltui.model import Case, Message, RunInfo, Score, ToolCall
from evaltui.readers.source import Record, Source
from evaltui.readers.tools.runs import Found, Runs, each, identify, keep_tool_verdict
from evaltui.records import to_number, to_text
from evaltui.records.messages import fill_run
from evaltui.records.replies import turns_of

_PASSED = {1: True, 2: False, "PASSED": True, "FAILED": False}


def read(source: Source, runs: Runs) -> Iterator[Found]:
    info = RunInfo()
    results = (each for file in source.records() for each in _get(file, "eval_case_results"))
    return identify((info, case, "") for case in each(source, results, _case))


def _get(record: Any, key: str) -> Any:
    """Its files spell keys in snake case, and its server in camel case."""
    first, *others = key.split("_")
    record = record or {}
    return record.get(key, record.get(first + "".join(map(str.title, others))))


def _case(result: Record) -> Case:
    invocations = _get(result, "eval_metric_result_per_invocation")
    if not invocations:
        raise BadRecord("it holds no invocation")
    turns = [turn for each in invocations for turn in _turns(_get(each, "actual_invocation"))]
    case = fill_run(Case(id=to_text(_get(result, "eval_id"))), turns)
    expected = [_get(each, "expected_invocation") for each in invocations]
    if all(_get(each, "intermediate_data") is not None for each in expected):
        calls = [call for each in expected for turn in _turns(each) for call in turn.tool_calls]
        case.reference_calls = [ToolCall(call.name, call.arguments) for call in calls]
    case.reference = [turn.content for turn in _said(_get(expected[-1], "final_response"), "model")]
    for metric in _get(result, "overall_eval_metric_results") or ():
        passed = _PASSED.get(_get(metric, "eval_status"))
        case.scores[_get(metric, "metric_name")] = Score(to_number(metric.get("score")), passed)
    case.passed = _PASSED.get(_get(result, "final_eval_status"))
    return keep_tool_verdict(case)


def _turns(invocation: Record) -> list[Message]:
    between = _get(invocation, "intermediate_data")
    parts = [{"function_call": call} for call in _get(between, "tool_uses") or ()]
    contents = [{"parts": parts}]
    contents += [
        {"parts": [{"function_response": r}]} for r in _get(between, "tool_responses") or ()
    ]
    contents += [event.get("content") for event in _get(between, "invocation_events") or ()]
    contents.append(_get(invocation, "final_response"))
    asked = _said(_get(invocation, "user_content"), "user")
    return asked + [turn for content in contents for turn in _said(content, "model")]


def _said(content: Record | None, role: str) -> list[Message]:
    parts = _get(content, "parts")
    return (turns_of([{"role": role, "parts": parts}]) or []) if parts else []
