"""The few words by which a list tells one case from another."""

from collections.abc import Sequence

from evaltui.model import Case
from evaltui.text import shown
from evaltui.text.safe import one_line
from evaltui.text.transcript import is_agent_run

TITLE_CHARS = 120
_TEMPLATE_CASES = 5
_TEMPLATE_CHARS = 25


def title(case: Case, opening: str) -> str:
    """How the question starts, past the `opening` that it shares with all the others."""
    asked = _task(case)
    if not opening or not asked.startswith(opening):
        return one_line(asked, TITLE_CHARS)
    rest = asked[len(opening) :].strip()
    if not rest:  # one instruction for all: what differs is the source, unless that is data
        source = case.context[0].text if case.context else "{"
        rest = shown.output_text(case) if source.startswith(("{", "[")) else source
    return "… " + one_line(rest, TITLE_CHARS)


def _task(case: Case) -> str:
    """An agent's run is known by its first request. Its last may be "Yes, go ahead"."""
    if case.whole_run and not isinstance(case.input, str) and is_agent_run(case):
        asked = (shown.said_text(turn) for turn in case.input if turn.role == "user")
        return next(asked, None) or shown.question(case)
    return shown.question(case)


def shared_opening(sample: Sequence[Case]) -> str:
    """A prompt's template, or the whole instruction where only the context varies."""
    asked = [_task(case) for case in sample if case.input]
    if len(asked) < _TEMPLATE_CASES:
        return ""
    shared = common_start(asked)
    if all(len(question) == len(shared) for question in asked):
        return shared
    shared = shared[: max(shared.rfind(" "), shared.rfind("\n")) + 1]
    return shared if len(shared) >= _TEMPLATE_CHARS else ""


def common_start(texts: Sequence[str]) -> str:
    """What the first and the last in sorted order share, all of them share."""
    first, last = min(texts, default=""), max(texts, default="")
    differing = (at for at, char in enumerate(first) if char != last[at])
    return first[: next(differing, len(first))]
