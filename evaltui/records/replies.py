"""Models' replies, as the common APIs and libraries write them."""

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

from msgspec import Struct

from evaltui.model import Message
from evaltui.records.messages import to_messages
from evaltui.records.values import first_of, text_or_none, to_count, to_text

_BLOCK_KEYS = {"type", "text", "thinking", "signature", "citations", "annotations"}
_ROLES = {"system", "user", "assistant", "tool"}
_ANSWERERS = ("assistant", "model", "ai", "AIMessageChunk")
_FINISH = {
    spelling: usual
    for usual, spellings in {
        "length": "max_tokens max_output_tokens model_length model_context_window_exceeded",
        "stop": "end_turn stop_sequence completed complete eos",
        "tool_calls": "tool_call tool-calls tool_use function_call",
        "content_filter": "safety content-filter recitation",
        None: "unknown none",
    }.items()
    for spelling in spellings.split()
}
_BROKE_OFF = re.compile("error|fail|abort|cancel|interrupt|time_?out|insufficient|malformed", re.I)
_IN = ("prompt_tokens", "input_tokens", "prompt", "input", "promptTokens", "promptTokenCount")
_OUT = (
    *("completion_tokens", "output_tokens", "completion", "output"),
    *("completionTokens", "candidatesTokenCount"),
)
_TOTAL = ("total_tokens", "total", "totalTokens", "totalTokenCount")
_CACHED_APART = (
    *("input_tokens_cache_read", "input_tokens_cache_write"),  # Inspect
    *("input_cached_tokens", "input_cache_read", "input_cache_creation"),  # Langfuse
    *("cache_read_input_tokens", "cache_creation_input_tokens"),  # Anthropic
)
_THOUGHT_APART = ("output_reasoning_tokens", "output_reasoning", "thoughtsTokenCount")


class LoggedReply(Struct):
    turns: list[Message]
    reasoning: str | None = None
    finish: str | None = None
    model: str | None = None
    usage: Any = None


def tokens(usage: Any) -> tuple[int | None, int | None]:
    """All that went in and came out, with cached tokens and thinking where those stand apart."""
    used, made = to_count(first_of(usage, *_IN)), to_count(first_of(usage, *_OUT))
    if not isinstance(usage, dict):
        return used, made
    total = to_count(first_of(usage, *_TOTAL))
    if used is not None and made is not None and total == used + made:
        return used, made
    if used is not None:
        used += sum(to_count(usage.get(name)) or 0 for name in _CACHED_APART)
    if made is not None:
        made += sum(to_count(usage.get(name)) or 0 for name in _THOUGHT_APART)
        if used is not None and total:
            made = max(made, total - used)
    return used, made


def finish_reason(value: Any) -> str | None:
    word = str(value or "none").lower().rpartition(".")[2]
    return _FINISH.get(word, word)


def broke_off(finish_reason: str | None) -> str | None:
    """The error, where a finish reason says that the answer ended through a fault."""
    failed = finish_reason and _BROKE_OFF.search(finish_reason)
    return f"the answer broke off: its finish reason is {finish_reason}" if failed else None


def reasoning_in(message: Any) -> str | None:
    """What a model thought on the way to one message."""
    for key in ("reasoning_content", "reasoning", "thinking"):
        if isinstance(thought := first_of(message, key), str) and thought:
            return thought
    if isinstance(thought := first_of(message, "reasoning"), dict):  # as LangChain keeps a summary
        return reasoning_in({"content": [{"type": "reasoning"} | thought]})
    parts = first_of(message, "content", "parts")
    texts = []
    for part in parts if isinstance(parts, list) else ():
        if first_of(part, "type") in ("thinking", "reasoning") or first_of(part, "thought"):
            whole = first_of(part, "thinking", "reasoning", "text", "content")
            thought = part.get("summary") or ("" if part.get("redacted") else whole)
            pieces = thought if isinstance(thought, list) else [thought]
            texts += [first_of(piece, "text") or piece for piece in pieces]
    return joined_thoughts(texts)


def joined_thoughts(thoughts: Iterable[Any]) -> str | None:
    return "\n\n".join(dict.fromkeys(to_text(thought) for thought in thoughts if thought)) or None


def replies_of(value: Any) -> list[LoggedReply]:
    """Each alternative in a model's reply. Empty where `value` is an application's own data."""
    if isinstance(value, list):
        turns = turns_of(value)
        if not turns or turns[-1].role not in ("assistant", "tool"):
            return []
        last = replies_of(value[-1])
        reply = last[0] if last else LoggedReply([])
        reply.turns = turns
        since_asked = [*takewhile(lambda item: not _is_question(item), reversed(value))][::-1]
        earlier = (reasoning_in(item) for item in since_asked[:-1] if first_of(item, "role"))
        items = reasoning_in({"content": since_asked})
        reply.reasoning = joined_thoughts([*earlier, reply.reasoning or items])
        return [reply]
    if not isinstance(value, dict):
        return []
    replies = _alternatives(value)
    for reply in replies:
        model = first_of(value, "model", "modelVersion")
        reply.model = model if isinstance(model, str) else reply.model
        reply.usage = reply.usage or first_of(value, "usage", "usage_metadata", "usageMetadata")
    return replies


def _is_question(item: Any) -> bool:
    return first_of(item, "role", "type") in ("user", "human")


def _alternatives(value: dict[str, Any]) -> list[LoggedReply]:
    if value.get("role") in _ANSWERERS or value.get("type") in _ANSWERERS or "lc" in value:
        return [_message(value)]
    if value.get("object") == "response" and isinstance(value.get("output"), list):
        turns = turns_of(value["output"]) or []
        finish = first_of(value.get("incomplete_details"), "reason") or value.get("status")
        if finish == "completed" and turns and turns[-1].tool_calls:
            finish = "tool_calls"
        reasoning = reasoning_in({"content": value["output"]})
        return [LoggedReply(turns, reasoning, finish_reason(finish))]
    choices = first_of(value, "choices", "candidates", "generations")
    if not isinstance(choices, list) or not choices:
        return []
    choices = choices[0] if isinstance(choices[0], list) else choices
    marks = {"message", "finish_reason", "finishReason", "generation_info"}
    if not all(isinstance(choice, dict) and marks & choice.keys() for choice in choices):
        return []
    replies = []
    for choice in choices:
        message = first_of(choice, "message", "content")
        reply = _message(message if isinstance(message, dict) else {"content": choice.get("text")})
        finish = first_of(choice.get("generation_info") or choice, "finish_reason", "finishReason")
        reply.finish = finish_reason(finish) or reply.finish
        reply.usage = reply.usage or first_of(value.get("llm_output"), "token_usage", "usage")
        replies.append(reply)
    return replies


def _message(message: dict[str, Any]) -> LoggedReply:
    if isinstance(inner := first_of(message, "kwargs", "data"), dict):
        message = inner
    about = message.get("response_metadata") or message
    return LoggedReply(
        turns_of([message | {"role": "assistant"}]) or [],
        reasoning_in(message) or reasoning_in(message.get("additional_kwargs")),
        finish_reason(first_of(about, "finish_reason", "stop_reason", "done_reason")),
        text_or_none(first_of(about, "model_name", "model")),
        first_of(message, "usage_metadata", "usage"),
    )


def turns_of(value: Any) -> list[Message] | None:
    """The chat messages in a list; None if it is anything else."""
    if not isinstance(value, list) or not value:
        return None
    if len(value) == 1 and isinstance(value[0], list) and turns_of(value[0]):
        value = value[0]  # LangChain's batch of one
    try:
        turns = to_messages([_plain(item) for item in value])
    except TypeError:
        return None
    return turns if any(turn.role in _ROLES for turn in turns) else None


def _plain(item: Any) -> Any:
    """Rewrite the message shapes that are particular to one library."""
    if not isinstance(item, dict) or ("content" in item and "role" in item):
        return item
    if "lc" in item and isinstance(item.get("kwargs"), dict):
        kind = str((item.get("id") or [""])[-1]).lower().partition("message")[0]
        return {"role": kind} | item["kwargs"]
    if isinstance(item.get("parts"), list):
        return {"role": "user"} | item | {"parts": [_gemini_part(part) for part in item["parts"]]}
    kind = str(item.get("type"))
    if kind.endswith("_call") and "name" not in item:  # a tool that the Responses API runs itself
        arguments = first_of(item, "action", "queries", "code")
        return {"type": "function_call", "name": kind.removesuffix("_call"), "arguments": arguments}
    if kind in ("mcp_call", "custom_tool_call"):
        return item | {"type": "function_call"}
    if kind.endswith("_call_output"):
        return item | {"type": "function_call_output"}
    return {"type": "reasoning"} if kind in ("mcp_list_tools", "item_reference") else item


def _gemini_part(part: Any) -> Any:
    if not isinstance(part, dict) or "type" in part:
        return part
    if call := first_of(part, "functionCall", "function_call"):
        return {"type": "tool_call", **call}
    if result := first_of(part, "functionResponse", "function_response"):
        return {"type": "tool_result", **result}
    if isinstance(part.get("text"), str):
        return {"type": "thinking" if part.get("thought") else "text", "text": part["text"]}
    return part


def is_reply(output: Any) -> bool:
    if isinstance(output, list):
        return bool(output) and all(_is_call(i) or _is_turn(i) or _is_block(i) for i in output)
    if not isinstance(output, dict):
        return False
    wrapped = _choice(output) or output.get("tool_calls") or output.get("object") == "response"
    return bool(wrapped) or _is_turn(output) or _is_call(output)


def read_reply(output: Any) -> LoggedReply:
    """A reply that stands in the place of a case's output.

    Stored lines pass through here, so their digests depend on the turns that it finds. That is why
    it finds them itself, and `replies_of`, which may learn new shapes, does not.
    """
    usage = first_of(output, "usage")
    if usage and not isinstance(usage, dict):
        raise TypeError("an application's own data")
    message, choice = output, {}
    if isinstance(output, dict):
        if choice := _choice(output):
            message = choice.get("message") or choice.get("content")
            message = message or {"content": choice.get("text")}
        elif output.get("object") == "response":
            message = [item for item in output["output"] if item.get("type") != "reasoning"]
    items = message if isinstance(message, list) else [message]
    if all(_is_call(item) or _is_block(item) for item in items):
        calls = [item for item in items if _is_call(item)]
        items = [{"content": list(filter(_is_block, items)), "tool_calls": calls}]
    finish = choice.get("finish_reason") or choice.get("finishReason", "").lower()
    return LoggedReply(
        to_messages([item if _is_call(item) else {"role": "assistant"} | item for item in items]),
        reasoning_in(items[-1]) or reasoning_in({"content": first_of(output, "output")}),
        finish or first_of(output, "stop_reason"),
        first_of(output, "model"),
        usage,
    )


def _choice(reply: dict[str, Any]) -> dict[str, Any]:
    choices = reply.get("choices") or reply.get("candidates")
    first = choices[0] if isinstance(choices, list) and choices else None
    marked = isinstance(first, dict) and first.keys() & {"message", "finish_reason", "finishReason"}
    return first if isinstance(first, dict) and marked else {}


def _is_turn(item: Any) -> bool:
    answers = first_of(item, "role") in ("assistant", "tool")
    return answers and ("content" in item or "tool_calls" in item)


def _is_block(item: Any) -> bool:
    """A part of a message. A search result of type `text` has more keys."""
    kind = first_of(item, "type")
    return kind in ("text", "output_text", "thinking") and item.keys() <= _BLOCK_KEYS


def _is_call(item: Any) -> bool:
    function = first_of(item, "function")
    if isinstance(function, dict):
        return "name" in function and "arguments" in function
    return first_of(item, "type") in ("tool_use", "function_call") and "name" in item
