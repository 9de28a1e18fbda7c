"""A case as one run: its messages in order, and the numbered steps that they make."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from evaltui.model import Case, Field, Message, Span, ToolCall
from evaltui.text import shown

Path = tuple[str | int, ...]  # the keys and positions that lead to one argument's value
StepKind = Literal["system", "user", "agent", "call", "result"]
_KINDS: dict[str, StepKind] = {"system": "system", "assistant": "agent", "tool": "result"}
_MOST_OPEN = 200  # calls that wait for a result


class Argument(NamedTuple):
    """A value with nothing inside it, and where it lies in its call's text."""

    path: Path
    value: Any
    start: int
    end: int


class Step(Struct, gc=False):
    """Something said, one call, or one result."""

    number: int  # from 1
    kind: StepKind
    text: str
    message: int  # its place in the transcript's messages
    offset: int = 0  # where `text` starts in that message's text
    call: ToolCall | None = None  # of a call, and of the result that answers it
    partner: int = 0  # the number of a call's result, or of a result's call; 0 if there is none

    def span(self, start: int = 0, end: int | None = None) -> Span:
        """A part of its text, or all of it."""
        end = len(self.text) if end is None else end
        return Span("transcript", self.offset + start, self.offset + end, self.message)


class Transcript:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.messages = shown.messages(case)
        self.steps: list[Step] = []
        self._asked = shown.asked_count(case)
        for index in range(len(self.messages)):
            self._add(index)
        self.calls = [step for step in self.steps if step.kind == "call"]
        self._pair_results()
        # The steps that this case answers for. Those before them are history that it was given.
        self.own = [s for s in self.steps if case.whole_run or s.message >= self._asked]

    def step(self, number: int) -> Step:
        return self.steps[number - 1]

    def result(self, call: Step) -> Step | None:
        return self.step(call.partner) if call.partner else None

    @property
    def answer(self) -> Step | None:
        """The step that holds the case's output."""
        index = self._asked + len(self.case.steps)
        if not shown.has_own_answer(self.case):
            index -= 1
            while index >= self._asked and self.messages[index].role != "assistant":
                index -= 1
        found = (s for s in self.steps if s.message == index and index >= self._asked)
        return next(found, None)

    def place(self, field: Field | None, index: int, start: int) -> tuple[Step, int] | None:
        """The step in which a finding or a span starts, and how far into that step's text."""
        if field == "output":
            if (answer := self.answer) is None:
                return None
            index = answer.message
        elif field == "steps":
            index += self._asked
        elif field == "input":
            starts = [at for _, at, _ in shown.input_turns(self.case) if at <= start] or [0]
            index, start = len(starts) - 1, start - starts[-1]
        elif field != "transcript":
            return None
        found = [step for step in self.steps if step.message == index and step.offset <= start]
        return (found[-1], start - found[-1].offset) if found else None

    def _add(self, index: int) -> None:
        message, offset = self.messages[index], 0
        if message.content or not message.tool_calls:
            text, kind = shown.said_text(message), _KINDS.get(message.role, "user")
            self.steps.append(Step(len(self.steps) + 1, kind, text, index))
            offset = len(text) + 1
        for call in message.tool_calls:
            text = shown.call_text(call)
            self.steps.append(Step(len(self.steps) + 1, "call", text, index, offset, call))
            offset += len(text) + 1

    def _pair_results(self) -> None:
        """By id, else by name, else in order. Logs reuse ids, so only open calls count."""
        waiting: list[Step] = []
        for step in self.steps:
            if step.kind == "call":
                waiting = [*waiting[-_MOST_OPEN:], step]
            elif step.kind == "user":
                waiting = [call for call in waiting if call.call and call.call.id]
            elif step.kind == "result" and (call := self._answered(step, waiting)):
                waiting.remove(call)
                call.partner, step.partner, step.call = step.number, call.number, call.call

    def _answered(self, result: Step, waiting: list[Step]) -> Step | None:
        message = self.messages[result.message]
        calls = [(step, step.call) for step in waiting if step.call]
        by_id = [s for s, call in calls if call.id and call.id == message.tool_call_id]
        by_name = [s for s, call in calls if call.name == message.name]
        if by_id:
            return next(step for step in by_id if step.message == by_id[-1].message)
        # With fewer results than open calls, they answer the latest ones.
        ahead = self.steps[result.number - 1 : result.number - 1 + len(waiting)]
        count = len(list(takewhile(lambda step: step.kind == "result", ahead)))
        return next(iter((by_name or waiting)[-count:]), None)


def is_agent_run(case: Case) -> bool:
    """Whether it is read step by step: it calls tools, or should have."""
    if case.reference_calls is not None or (case.steps and any(s.tool_calls for s in case.steps)):
        return True
    return case.whole_run and any(turn.tool_calls for turn in case.input if type(turn) is Message)


def arguments(call: ToolCall) -> list[Argument]:
    """Each value that a call was given, placed in `shown.call_text`."""
    text, at = shown.call_text(call), len(call.name)
    if isinstance(call.arguments, str):
        return [Argument((), call.arguments, at + 1, len(text) - 1)]
    found = []
    for path, value in leaves(call.arguments or {}):
        if path and isinstance(path[-1], str):
            key = f"{json.dumps(path[-1], ensure_ascii=False)}: "
            at = max(at, text.find(key, at) + len(key))
        spelled = json.dumps(value, ensure_ascii=False)
        start = text.find(spelled, at)
        if start < 0:  # an image's data, which is not shown
            start, spelled = at, ""
        at = start + len(spelled)
        quote = isinstance(value, str) and len(spelled) > 2
        found.append(Argument(path, value, start + quote, at - quote))
    return found


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list) and (value or not path):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def path_text(path: Path) -> str:
    """Such as `flights[0].date`."""
    parts = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
    return "".join(parts).removeprefix(".") or "the argument"
