"""The tools that a model is told of when it is asked for an agent's next move."""

from collections.abc import Iterable
from typing import Any

from evaltui.checks.structure import as_data
from evaltui.model import Case, ToolCall
from evaltui.text.transcript import Transcript

TOOLS = "tools"  # a key of an entry, and so of its case's metadata
Definition = dict[str, Any]
_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}


def as_definitions(tools: Any) -> list[Definition] | None:
    """As the chat API takes them, from its shape, a bare function's or Anthropic's."""
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        return None
    functions = [
        tool.get("function")
        or {"parameters" if k == "input_schema" else k: v for k, v in tool.items() if k != "type"}
        for tool in tools
    ]
    if not all(isinstance(function, dict) and function.get("name") for function in functions):
        return None
    return [{"type": "function", "function": function} for function in functions]


def of_case(case: Case) -> list[Definition]:
    return as_definitions(case.meta.get(TOOLS)) or []


def of_run(run: Transcript) -> list[Definition]:
    """Those of its file, or else what its calls and the expected ones show."""
    made = [step.call for step in run.calls if step.call]
    return of_case(run.case) or derived([*made, *(run.case.reference_calls or ())])


def derived(calls: Iterable[ToolCall]) -> list[Definition]:
    """In the order of their names, which does not give away the one that is expected."""
    seen: dict[str, list[Any]] = {}
    for call in calls:
        given = as_data(call.arguments)
        seen.setdefault(call.name, []).append(given if isinstance(given, dict) else {})
    return [
        {"type": "function", "function": {"name": name, "parameters": _schema(seen[name])}}
        for name in sorted(seen)
    ]


def _schema(values: list[Any]) -> Definition:
    """Names and types alone, since any value would be a hint or a personal detail."""
    values = [value for value in values if value is not None]
    if values and all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        properties = {name: _schema([value.get(name) for value in values]) for name in names}
        return {"type": "object", "properties": properties}
    if values and all(isinstance(value, list) for value in values):
        return {"type": "array", "items": _schema([item for value in values for item in value])}
    types = {_TYPES.get(type(value)) for value in values}
    return {"type": types.pop()} if len(types) == 1 and None not in types else {}
