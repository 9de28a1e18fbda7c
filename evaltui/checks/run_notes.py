"""Faults that show only across a whole run."""

from collections.abc import Mapping

from evaltui.checks.registry import (
    CUT_OFF,
    EMPTY,
    FAILED_CALL,
    IMPOSSIBLE_TARGET,
    REPEATS,
    UNFINISHED,
    Check,
)
from evaltui.model import RunInfo
from evaltui.text.tokens import TOKEN_ESTIMATE

_WORTH_A_NOTE = 0.1  # the share of a run from which a fault is no longer an accident
_MOST_CAUSES = 3


def missing_note(counts: Mapping[str, int]) -> str:
    """For the cases that lack something that was asked of them, counted by cause."""
    total = sum(counts.values())
    ranked = sorted(counts, key=lambda cause: -counts[cause])
    parts = [f"{cause} ({counts[cause]:,})" for cause in ranked[:_MOST_CAUSES]]
    if rest := sum(counts[cause] for cause in ranked[_MOST_CAUSES:]):
        parts.append(f"other causes ({rest:,})")
    cases = "1 case is" if total == 1 else f"{total:,} cases are"
    why = ranked[0] if len(ranked) == 1 else ", ".join(parts)
    return f"{cases} unchecked and cannot pass: {why}. The filter is:incomplete lists them."


def run_notes(info: RunInfo, cases: int, checks: Mapping[str, int]) -> list[str]:
    """What is wrong with a run as a whole, each with its remedy.

    `checks` counts the cases that have exactly one set of findings, whose names `+` joins.
    """
    sets = [(set(names.split("+")), count) for names, count in checks.items()]

    def having(*any_of: Check, also: Check | None = None) -> int:
        wanted = {check.name for check in any_of}
        return sum(n for names, n in sets if names & wanted and (not also or also.name in names))

    notes = []
    if info.planned_cases and cases < info.planned_cases:
        notes.append(
            f"Only {cases:,} of {info.planned_cases:,} cases were scored, so the totals do not "
            "describe the whole set. Remove any limit on samples, or finish the run."
        )
    if impossible := having(IMPOSSIBLE_TARGET):
        notes.append(
            f"{impossible:,} of {cases:,} cases could never pass: the token limit leaves no room "
            f"for the reference (estimated at {TOKEN_ESTIMATE}). Raise the limit."
        )
    errors, empty, cut = having(FAILED_CALL), having(EMPTY), having(CUT_OFF)
    loops = having(CUT_OFF, UNFINISHED, also=REPEATS)
    if loops >= 2 and 2 * loops > cases - errors:
        notes.append(
            f"{loops:,} of {cases:,} answers loop until they are cut off, which points to training "
            "data with no end token. End each training example with it, and check the chat "
            "template and stop tokens. A higher limit will not help."
        )
        cut -= having(CUT_OFF, also=REPEATS)
    enough = max(2, _WORTH_A_NOTE * cases)
    if errors >= enough:
        notes.append(
            f"{errors:,} of {cases:,} calls failed, which says nothing about the model. "
            "Fix the cause and run them again."
        )
    if cut >= enough and cut > having(CUT_OFF, also=IMPOSSIBLE_TARGET):
        notes.append(f"{cut:,} of {cases:,} answers were cut off. Raise the token limit.")
    if empty - having(EMPTY, also=CUT_OFF) >= enough:
        notes.append(
            f"{empty:,} of {cases:,} answers are empty. Check the stop sequences, and that the "
            "right field is read as the output."
        )
    return notes
