"""What the last run answered to the same question."""

from collections.abc import Sequence
from typing import NamedTuple

from evaltui.measure.identity import CaseKeys, pair_keys
from evaltui.store import cases, results, reviews
from evaltui.stored import InForce, Run, StoredCase
from evaltui.workspace import Workspace

_RUNS_BACK = 5


class Earlier(NamedTuple):
    run: Run
    stored: StoredCase
    said: InForce


def runs_before(ws: Workspace, run_id: int) -> list[Run]:
    """Its own earlier versions, then other runs of the same model. The latest come first."""
    known = {run.id: run for run in ws.runs()}
    if not (run := known.get(run_id)):
        return []
    before = [other for other in known.values() if other.id < run_id and other.batch != run.batch]
    before = [
        other
        for other in before
        if other.stem == run.stem or _configuration(ws, other) == _configuration(ws, run)
    ]
    return sorted(before, key=lambda other: (other.stem != run.stem, -other.id))[:_RUNS_BACK]


def _configuration(ws: Workspace, run: Run) -> tuple[str, str | None]:
    return run.info.label, run.info.model or results.only_model(ws.db, run.span)


def earlier_answer(
    ws: Workspace, stored: StoredCase, before: list[Run] | None = None
) -> Earlier | None:
    """None where no earlier run asked this, or the last one that did gave the same answer."""
    keys = pair_keys(stored.case)
    for run in runs_before(ws, stored.run_id) if before is None else before:
        asked = results.asking(ws.db, run.span, keys.question) if keys.question else []
        if theirs := _same_case([found for _, found in asked], keys):
            answers = list(cases.load(ws.db, [asked[n][0] for n in theirs]))
            if any(a.case.output == stored.case.output for a in answers):
                return None
            return Earlier(run, answers[0], reviews.on_case(ws.db, answers[0]))
    return None


def _same_case(asked: Sequence[tuple[str | None, int, int]], keys: CaseKeys) -> Sequence[int]:
    """Which of these answers to its question are to this very case."""
    if len(set(asked)) <= 1:  # there is no choice, so the first case need not wait for numpy
        return range(len(asked))
    from evaltui.measure.pairing import UNPAIRED, RunKeys, pair

    numbers = pair(RunKeys.of(asked), RunKeys.of([keys])).base
    return [n for n, number in enumerate(numbers) if number != UNPAIRED]
