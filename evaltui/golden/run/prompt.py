"""Turn a golden case into a request, and the model's reply into an answered case."""

import re
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from evaltui.errors import EvaltuiError
from evaltui.golden import tool_definitions
from evaltui.llm.calls import CHAT, Reply, Request, chat_messages, fingerprint
from evaltui.model import Case, Message
from evaltui.records import to_text
from evaltui.records.messages import as_turns
from evaltui.text.shown import question

_PLACEHOLDER = re.compile(r"\{\{\s*([^\W\d][\w.-]*)\s*\}\}")
_RESERVED = ("model", "messages", "stream", "stream_options", "n")


@dataclass(frozen=True)
class PromptTemplate:
    model: str
    system: str | None = None
    template: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name in _RESERVED:
            if name in self.settings:
                raise EvaltuiError(f"`{name}` cannot be set: evaltui fills it in for each call.")
        if self.template is not None and not _PLACEHOLDER.search(self.template):
            raise EvaltuiError(
                "The template has no placeholder, so every case would get the same prompt. "
                "Use {{input}}, {{context}} or a variable's name, in double braces."
            )

    @property
    def text(self) -> str | None:
        return "\n\n".join(filter(None, [self.system, self.template])) or None

    @property
    def version(self) -> str | None:
        if not (self.text or self.tools):
            return None
        return fingerprint(self.system, self.template, self.tools)[:8]

    @property
    def token_limit(self) -> int | None:
        limit = self.settings.get("max_tokens", self.settings.get("max_completion_tokens"))
        return limit if isinstance(limit, int) else None

    def request(self, case: Case) -> Request:
        body = {"model": self.model, "messages": chat_messages(self._turns(case)), **self.settings}
        tools = self.tools or tool_definitions.of_case(case)
        return Request(CHAT, body | {"tools": tools} if tools else body)

    def _turns(self, case: Case) -> list[Message]:
        turns = as_turns(case.input)
        if self.system is not None:
            # The new prompt is what is under test, so it replaces the one that the case kept.
            turns = [turn for turn in turns if not turn.is_system]
            turns.insert(0, Message("system", _fill(self.system, case)))
        asked = [n for n, turn in enumerate(turns) if turn.role == "user"]
        if not asked:
            turns.append(Message("user"))
        last = asked[-1] if asked else -1
        content = turns[last].content
        if self.template is not None:
            content = _fill(self.template, case)
        elif case.context and not _holds_context(turns, case):
            content = f"Context:\n{_context(case)}\n\n{content}"
        if asked or content:
            turns[last] = replace(turns[last], content=content)
        else:
            turns.pop()
        return turns


def answered(case: Case, reply: Reply) -> Case:
    calls = [Message("assistant", tool_calls=reply.tool_calls)] if reply.tool_calls else []
    return replace(
        case,
        output=None if reply.error else reply.raw or "",
        steps=calls,
        reasoning=reply.reasoning,
        error=reply.error,
        finish_reason=reply.finish_reason,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        latency_ms=reply.latency_ms,
    )


def read_tools(tools: Any, source: str) -> list[dict[str, Any]]:
    """Tool definitions as the API takes them, or as bare functions."""
    if isinstance(tools, dict):
        tools = tools.get("tools", [tools])
    if (definitions := tool_definitions.as_definitions(tools)) is None:
        raise EvaltuiError(f"{source} has to hold a JSON list of tools, each with a `name`.")
    return definitions


def _fill(template: str, case: Case) -> str:
    """One pass, so that braces in a case's own text stay text."""
    values = {"input": question(case), "context": _context(case)} | case.variables

    def value(match: re.Match[str]) -> str:
        if match[1] not in values:
            raise EvaltuiError(
                f"The prompt uses {match[0]}, which case {case.id} does not have. "
                f"It has: {', '.join(values)}."
            )
        return to_text(values[match[1]])

    return _PLACEHOLDER.sub(value, template)


def _context(case: Case) -> str:
    return "\n\n".join(f"[{p.id or n}] {p.text}" for n, p in enumerate(case.context, 1))


def _holds_context(turns: list[Message], case: Case) -> bool:
    return all(any(passage.text in turn.content for turn in turns) for passage in case.context)
