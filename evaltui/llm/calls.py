"""One call to a model as plain data, the same whether it is made live or in a batch."""

import hashlib
import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import msgspec

from evaltui.model import Data, ToolCall
from evaltui.records import loads, to_text
from evaltui.text.safe import one_line
from evaltui.text.tokens import estimate_tokens

Route = Literal["/chat/completions", "/embeddings"]
CHAT: Route = "/chat/completions"
EMBEDDINGS: Route = "/embeddings"
TOO_LONG = "too long for the model"

_TOKENS_PER_MESSAGE = 4
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|too many tokens|(prompt|input) is too (long|large)", re.I
)


@dataclass(frozen=True)
class Request:
    route: Route
    body: dict[str, Any]

    def key(self, server: str) -> str:
        """Names what is asked of whom. Servers count: a local one answers to any model name."""
        return fingerprint(server, self.route, self.body)

    @cached_property
    def input_tokens(self) -> int:
        """An estimate."""
        if self.route == EMBEDDINGS:
            return sum(map(estimate_tokens, self.body["input"]))
        texts = [message["content"] or "" for message in self.body["messages"]]
        texts += [to_text(self.body[k]) for k in ("tools", "response_format") if k in self.body]
        return sum(estimate_tokens(text) + _TOKENS_PER_MESSAGE for text in texts)


class Reply(Data):
    text: str = ""
    tool_calls: list[ToolCall] = []
    reasoning: str | None = None
    refusal: str | None = None
    finish_reason: str | None = None
    cosines: list[float] = []  # of the first embedded text with each of the others
    error: str | None = None
    input_tokens: int | None = None
    cached_tokens: int = 0
    output_tokens: int | None = None
    latency_ms: float | None = None

    @property
    def raw(self) -> str | None:
        return self.text or self.refusal


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:32]


def read_response(route: Route, body: Any) -> Reply:
    """The parsed body of a 200 response, which servers and proxies fill with all sorts."""
    if isinstance(body, dict) and body.get("error"):
        return Reply(error=describe_error(None, body))
    try:
        reply = _chat(body) if route == CHAT else _embeddings(body)
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError):
        text = to_text(body)
        reply = Reply(text, error=f"malformed reply from the server: {one_line(text, 120)}")
    usage = _table(body, "usage")
    reply.input_tokens = _count(usage.get("prompt_tokens"))
    reply.output_tokens = _count(usage.get("completion_tokens"))
    reply.cached_tokens = _count(_table(usage, "prompt_tokens_details").get("cached_tokens")) or 0
    return reply


def describe_error(status: int | None, body: Any) -> str:
    error = body.get("error", body) if isinstance(body, dict) else body
    if isinstance(error, dict):
        error = error.get("message") or error.get("detail") or error.get("code") or error
    message = one_line(to_text(error or "no reason given"), 300)
    if status == 413 or _OVERFLOW.search(message):
        return f"{TOO_LONG}: {message}"
    return message if status is None else f"{status} {message}"


def _chat(body: Any) -> Reply:
    choice = body["choices"][0]
    message = choice["message"]
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    calls = [
        ToolCall(
            to_text(call["function"]["name"]),
            _arguments(call["function"].get("arguments")),
            _text(call.get("id")),
        )
        for call in message.get("tool_calls") or []
    ]
    return Reply(
        "" if content is None else to_text(content),
        calls,
        reasoning=_text(message.get("reasoning_content") or message.get("reasoning")),
        refusal=_text(message.get("refusal")),
        finish_reason=_text(choice.get("finish_reason")),
    )


def _arguments(value: Any) -> Any:
    """Broken arguments stay text, so that the reviewer sees what the model wrote."""
    try:
        return loads(value.encode()) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _embeddings(body: Any) -> Reply:
    rows = sorted(body["data"], key=lambda row: row.get("index", 0))
    first, *others = (row["embedding"] for row in rows)
    cosines = [
        math.fsum(a * b for a, b in zip(first, other, strict=True))
        / (math.hypot(*first) * math.hypot(*other))
        for other in others
    ]
    if not cosines or not all(map(math.isfinite, cosines)):
        raise ValueError("no usable vectors")
    return Reply(cosines=cosines)


def _table(parent: Any, key: str) -> dict[str, Any]:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**40 else None


def _text(value: Any) -> str | None:
    return to_text(value) if value else None
