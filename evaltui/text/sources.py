"""What an answer can be held against, and what only excuses it."""

from msgspec import Struct

from evaltui.model import Case, Field, Span
from evaltui.text import shown
from evaltui.text.transcript import Transcript, is_agent_run

# An input this long may hold material of its own, such as a document to summarise.
SOURCE_WORDS = 40


class SourceText(Struct, gc=False):
    text: str
    field: Field
    index: int = 0
    offset: int = 0  # where `text` starts in the field's shown text
    from_tool: bool = False  # a tool's result among the turns of the input
    step: int = 0  # its number in an agent's run

    def span(self, start: int, end: int) -> Span:
        return Span(self.field, self.offset + start, self.offset + end, self.index)

    @property
    def name(self) -> str:
        if self.field == "context":
            return f"context {self.index + 1}"
        if self.step or self.field == "steps":
            return f"step {self.step or self.index + 1}"
        return f"the {self.field}"


def sources(case: Case) -> list[SourceText]:
    """The context, tool results, and an input of about 40 words or more."""
    found = _sources(case)
    if is_agent_run(case):
        numbers = {step.message: step.number for step in reversed(Transcript(case).steps)}
        turns = {start: n for n, (_, start, _) in enumerate(shown.input_turns(case))}
        for source in found:
            if source.field == "steps":
                source.step = numbers[shown.asked_count(case) + source.index]
            elif source.field == "input":
                source.step = numbers[turns.get(source.offset, 0)]
    return found


def _sources(case: Case) -> list[SourceText]:
    found = [SourceText(p.text, "context", n) for n, p in enumerate(case.context) if p.text.strip()]
    for index, step in enumerate(case.steps):
        if step.role == "tool" and step.content.strip():
            found.append(SourceText(step.content, "steps", index))
    if isinstance(case.input, str):
        if _is_long(case.input):
            found.append(SourceText(case.input, "input"))
        return found
    # What the model said earlier is no evidence for what it says now.
    turns = [(t, start) for t, start, _ in shown.input_turns(case) if t.role != "assistant"]
    long = _is_long(" ".join(turn.content for turn, _ in turns))
    return found + [
        SourceText(turn.content, "input", 0, start, turn.role == "tool")
        for turn, start in turns
        if turn.content.strip() and (long or turn.role == "tool")
    ]


def excuses(case: Case) -> list[SourceText]:
    """The input and the reference: an answer may repeat them, whether or not they are sources."""
    found = [SourceText(shown.reference_text(case), "reference")] if case.reference else []
    if not isinstance(case.input, str) or not _is_long(case.input):
        found.append(SourceText(shown.input_text(case), "input"))
    return found


def _is_long(text: str) -> bool:
    if len(text) < 2 * SOURCE_WORDS - 1:
        return False
    if len(text.split(None, SOURCE_WORDS)) >= SOURCE_WORDS:
        return True
    if text.isascii():
        return False
    # Scripts without spaces take about two characters a word.
    return sum("\u0e00" <= c <= "\u0eff" or c >= "\u3040" for c in text[:999]) >= 2 * SOURCE_WORDS
