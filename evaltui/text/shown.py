"""A case's fields as the text that people see. Findings count their offsets in this text."""

import json
import re
from typing import Any

import msgspec

from evaltui.model import Case, Field, Message, Span, ToolCall
from evaltui.records.values import to_text, without_media

_TITLE_KEYS = ("title", "name", "text", "content", "id")
_THOUGHT_OPENS = re.compile(r"\s*<(?:think|thinking|reasoning|thought)>")
_THOUGHT_CLOSES = re.compile(r"</(?:think|thinking|reasoning|thought)>\s*")


def input_text(case: Case) -> str:
    if isinstance(case.input, str):
        return without_media(case.input)
    return "\n\n".join(f"{turn.role}: {message_text(turn)}" for turn in case.input)


def input_turns(case: Case) -> list[tuple[Message, int, int]]:
    """Each turn of a conversation, with where its own text lies in `input_text`."""
    turns, start = [], 0
    for turn in case.turns:
        start += len(turn.role) + len(": ")
        end = start + len(message_text(turn))
        turns.append((turn, start, end))
        start = end + len("\n\n")
    return turns


def question(case: Case) -> str:
    """What was asked: the input or, in a conversation, the user's last turn."""
    if isinstance(case.input, str):
        return without_media(case.input)
    asked = (without_media(turn.content) for turn in reversed(case.input) if turn.role == "user")
    return next(asked, None) or input_text(case)


def message_text(message: Message) -> str:
    return "\n".join(filter(None, [said_text(message), *map(call_text, message.tool_calls)]))


def said_text(message: Message) -> str:
    return without_media(message.content)


def call_text(call: ToolCall) -> str:
    return without_media(f"{call.name}({_indented(call.arguments or {})})")


def messages(case: Case) -> list[Message]:
    """The whole case in order: its input, steps and output, and what came afterwards."""
    asked = case.input
    if isinstance(asked, str):
        asked = [Message("user", asked)] if asked else []
    answer = [Message("assistant", output_text(case))] if has_own_answer(case) else []
    return [*asked, *case.steps, *answer, *case.afterwards]


def asked_count(case: Case) -> int:
    """How many of `messages` are the input."""
    return int(bool(case.input)) if isinstance(case.input, str) else len(case.input)


def has_own_answer(case: Case) -> bool:
    """False where a run ends on a call or its result: its output is what it said with the call."""
    if case.output in (None, ""):
        return False
    last = next((step for step in reversed(case.steps) if step.role == "assistant"), None)
    return not (last and last.tool_calls and last.content == case.output)


def output_text(case: Case) -> str:
    """The answer. Where the model only called tools, those calls are its answer."""
    output = case.output
    if output and isinstance(output, str):
        return without_media(_thought_and_answer(output)[1] if "</" in output else output)
    if output in (None, ""):
        return message_text(case.steps[-1]) if case.steps and case.steps[-1].tool_calls else ""
    if output and isinstance(output, list):
        return without_media("\n".join(f"{n}. {_result(x)}" for n, x in enumerate(output, 1)))
    return without_media(_indented(output))


def reasoning_text(case: Case) -> str:
    """What the model thought before it answered: given apart, or in tags ahead of the answer."""
    tagged = _thought_and_answer(case.output)[0] if isinstance(case.output, str) else ""
    return case.reasoning or tagged


def _thought_and_answer(output: str) -> tuple[str, str]:
    opened, closed = _THOUGHT_OPENS.match(output), _THOUGHT_CLOSES.search(output)
    if closed is None:
        return "", output
    # Some chat templates put the opening tag into the prompt.
    unopened = closed[0].startswith("</think>\n") and "<think>" not in output
    if not (opened or unopened):
        return "", output
    return output[opened.end() if opened else 0 : closed.start()].strip(), output[closed.end() :]


def _result(item: Any) -> str:
    """One item of a list: its title, then its other fields, one to a line."""
    title = _title_key(item)
    if title is None:
        return to_text(item)
    others = (f"   {key}: {to_text(value)}" for key, value in item.items() if key != title)
    return "\n".join([to_text(item[title]), *others])


def _title_key(item: Any) -> str | None:
    return next((k for k in _TITLE_KEYS if item.get(k)), None) if isinstance(item, dict) else None


def result_items(case: Case) -> list[str]:
    """The titles of a result list's items; empty where the output is no list."""
    if not isinstance(case.output, list):
        return []
    return [to_text(item[key] if (key := _title_key(item)) else item) for item in case.output]


def reference_text(case: Case) -> str:
    return "\n".join(case.reference)


def field_text(case: Case, field: Field, index: int = 0) -> str:
    if field == "context":
        return case.context[index].text
    if field == "steps":
        return message_text(case.steps[index])
    if field == "transcript":
        return message_text(messages(case)[index])
    if field == "reference_calls":
        return call_text((case.reference_calls or [])[index])
    return {"input": input_text, "output": output_text, "reference": reference_text}[field](case)


def span_text(case: Case, span: Span) -> str:
    return field_text(case, span.field, span.index)[span.start : span.end]


def _indented(value: Any) -> str:
    if isinstance(value, str):
        return value
    try:  # the same text far sooner, which a run of many calls needs
        return msgspec.json.format(to_text(value), indent=2)
    except (msgspec.DecodeError, UnicodeError):  # NaN, or half a surrogate pair
        return json.dumps(value, ensure_ascii=False, indent=2)
