"""Conversations in the shapes that the common APIs and libraries give them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evaltui.model import Case, Message, ToolCall
from evaltui.records.values import loads, media_mark, text_or_none, to_text

_ROLES = {
    "human": "user",
    "customer": "user",
    "ai": "assistant",
    "gpt": "assistant",
    "bot": "assistant",
    "agent": "assistant",
    "model": "assistant",
    "developer": "system",
    "function": "tool",
    "observation": "tool",
}
_SPEAKERS = {"system", "user", "assistant", "tool", *_ROLES}
_CALLS = ("tool_use", "tool_call", "function_call", "function")
_RESULTS = ("tool_result", "tool_call_response", "function_call_output")
_ARGUMENTS = ("kwargs", "parameters", "input_parameters", "inputParameters", "tool_input")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
_MEDIA = ("image", "audio", "video", "file", "document")
_ABOUT_MEDIA = {"type", "modality", "detail", "format", "cache_control", "filename"}
_ABOUT_MEDIA |= {"media_type", "mime_type", "mimeType", "mediaType", "source_type"}


def to_messages(items: list[Any]) -> list[Message]:
    """Read chat messages in any usual shape. Raises TypeError on anything else."""
    return [message for item in items for message in _messages(item)]


def to_history(items: list[Any]) -> list[Message]:
    """Earlier turns, which may also be pairs of a question and its answer."""
    with suppress(TypeError):
        return to_messages(items)
    pairs = [list(item.values()) if isinstance(item, dict) else item for item in items]
    if not all(type(pair) is list and list(map(type, pair)) == [str, str] for pair in pairs):
        raise TypeError("not chat messages")
    return [turn for pair in pairs for turn in map(Message, ("user", "assistant"), pair)]


def _messages(item: Any) -> list[Message]:
    if isinstance(item, list) and len(item) == 2 and str(item[0]) in _SPEAKERS:
        item = {"role": item[0], "content": item[1]}
    if not isinstance(item, dict):
        raise TypeError("not chat messages")
    role = item.get("role")
    if not isinstance(role, str):
        return _without_role(item)
    role = role.lower()
    content = next((item[key] for key in ("content", "parts", "value", "text") if key in item), "")
    calls = item.get("tool_calls") or ([item["function_call"]] if item.get("function_call") else [])
    message = Message(
        _ROLES.get(role, role),
        tool_calls=[to_tool_call(call) for call in calls],
        tool_call_id=text_or_none(item.get("tool_call_id")),
        name=text_or_none(item.get("name")),
        is_error=_ROLES.get(role, role) == "tool" and _marks_error(item),
    )
    if not isinstance(content, list):
        message.content = content_text(content or item.get("refusal") or content)
        return [message]
    results = [_result(part) for part in content if _kind(part) in _RESULTS]
    message.tool_calls += [to_tool_call(part) for part in content if _kind(part) in _CALLS]
    said = [part for part in content if _kind(part) not in _CALLS + _RESULTS]
    message.content = content_text(said)
    return results if results and not message.content else [*results, message]


def _without_role(item: dict[str, Any]) -> list[Message]:
    kind = _kind(item)
    if kind in _CALLS:
        return [Message("assistant", tool_calls=[to_tool_call(item)])]
    if kind in _RESULTS:
        return [_result(item)]
    if kind in _THOUGHTS:
        return []
    for key in ("from", "type", "speaker", "author", "sender"):
        if (role := str(item.get(key)).lower()) in _SPEAKERS:
            inner = item["data"] if isinstance(item.get("data"), dict) else item
            return _messages(inner | {"role": role})
    raise TypeError("not chat messages")


def _kind(part: Any) -> str:
    return str(part.get("type", "")) if isinstance(part, dict) else ""


def _result(part: dict[str, Any]) -> Message:
    said = next((part[k] for k in ("content", "output", "response", "result") if k in part), "")
    call = part.get("tool_use_id") or part.get("call_id") or part.get("id")
    text, failed = content_text(said), _marks_error(part)
    name = text_or_none(part.get("name"))
    return Message("tool", text, tool_call_id=text_or_none(call), name=name, is_error=failed)


def _marks_error(result: dict[str, Any]) -> bool:
    flagged = any(result.get(key) for key in ("is_error", "isError", "error"))
    return flagged or result.get("status") == "error"


def content_text(content: Any) -> str:
    """A message's content as text, with a placeholder for each image or file."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(content_text, content)))
    if isinstance(content, dict):
        kind = _kind(content)
        if kind in _THOUGHTS or content.get("thought") is True:
            return ""
        if kind in ("text", "input_text", "output_text", "refusal") or content.keys() == {"text"}:
            said = (content[key] for key in ("text", "content", "refusal") if content.get(key))
            return to_text(next(said, ""))
        for medium in _MEDIA:
            if medium in kind.split("_") or content.get("modality") == medium:
                return f"[{medium}]{_mark(content)}"
        if kind == "blob" or content.keys() & {"inline_data", "inlineData"}:
            return f"[file]{_mark(content)}"
    return "" if content is None else to_text(content)


def _mark(part: dict[str, Any]) -> str:
    """By the data, link or id alone, so that the same image is the same in every API's shape."""
    content = "\n".join(_payloads(part))
    return media_mark(content) if content else ""


def _payloads(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key in sorted(value.keys() - _ABOUT_MEDIA):
            yield from _payloads(value[key])
    elif value:
        yield to_text(value).rpartition("base64,")[2]


def to_tool_call(call: Any) -> ToolCall:
    if not isinstance(call, dict):
        raise TypeError("not a tool call")
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    name = inner.get("name") or inner.get("function") or inner.get("tool") or ""
    arguments = next((inner[key] for key in ("arguments", "args", "input") if key in inner), None)
    if isinstance(arguments, str) and arguments.startswith("{"):
        with suppress(ValueError):  # else what the model wrote, broken as it is
            arguments = loads(arguments.encode())
    return ToolCall(to_text(name), arguments, text_or_none(call.get("call_id") or call.get("id")))


def to_reference_calls(value: Any) -> list[ToolCall]:
    """Expected calls, each a name or a call in any usual shape."""
    if isinstance(value, str):
        is_json = value.startswith(("[", "{"))
        value = loads(value.encode()) if is_json else [name.strip() for name in value.split(",")]
        if not is_json and any(" " in name for name in value):
            raise TypeError("words, and no names of tools")
    calls = []
    for item in value if isinstance(value, list) else [value]:
        call = ToolCall(item) if isinstance(item, str) else to_tool_call(item)
        if isinstance(item, dict):
            call.name = call.name or to_text(item.get("tool_name") or "")
            given = (item[key] for key in _ARGUMENTS if item.get(key) is not None)
            call.arguments = next(given, None) if call.arguments is None else call.arguments
        if not call.name:
            raise TypeError("not a tool call")
        calls.append(ToolCall(call.name, call.arguments))
    return calls


def fill_run(case: Case, messages: list[Message]) -> Case:
    """Make a whole conversation the case. No message is left out."""
    case.input, case.steps, case.output = split_exchange(messages)
    roles = [message.role for message in messages]
    if "assistant" not in roles:
        return case
    end = len(roles) - roles[::-1].index("assistant")
    last = messages[end - 1]
    case.afterwards = [m for m in messages[end:] if not (last.tool_calls and m.role == "tool")]
    case.whole_run = roles.index("assistant") < (0 if type(case.input) is str else len(case.input))
    if case.steps and not (last.content or last.tool_calls):
        case.finish_reason = case.finish_reason or "stop"  # it did reply, and said nothing
    return case


def split_exchange(messages: list[Message]) -> tuple[str | list[Message], list[Message], str]:
    """What was asked, the tool calls and results since, and the final answer."""
    roles = [message.role for message in messages]
    end = len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0
    if not end:
        return simplest(messages), [], ""
    start = end
    while start and roles[start - 1] in ("assistant", "tool"):
        start -= 1
    steps = messages[start:end]
    if steps[-1].tool_calls:
        results = [message for message in messages[end:] if message.role == "tool"]
        return simplest(messages[:start]), steps + results, steps[-1].content
    return simplest(messages[:start]), steps[:-1], steps[-1].content


def as_turns(asked: str | list[Message]) -> list[Message]:
    """A new list, in which a plain text is the user's one turn."""
    return [Message("user", asked)] if isinstance(asked, str) else list(asked)


def simplest(messages: list[Message]) -> str | list[Message]:
    """A lone question as plain text, and any other conversation as it is."""
    if len(messages) == 1 and messages[0].role == "user":
        return messages[0].content
    return messages or ""
