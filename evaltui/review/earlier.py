"""What the last run answered to the same question."""

from typing import NamedTuple

from evaltui.measure.pairing import pair, pair_keys
from evaltui.store import cases, results, reviews
from evaltui.stored import InForce, Run, StoredCase
from evaltui.workspace import Workspace

_RUNS_BACK = 5


class Earlier(NamedTuple):
    run: Run
    stored: StoredCase
    said: InForce


def runs_before(ws: Workspace, run_id: int) -> list[Run]:
    """Latest first, with the run's own earlier versions ahead of other runs."""
    known = {run.id: run for run in ws.runs()}
    if not (run := known.get(run_id)):
        return []
    before = [other for other in known.values() if other.id < run_id and other.batch != run.batch]
    return sorted(before, key=lambda other: (other.stem != run.stem, -other.id))[:_RUNS_BACK]


def earlier_answer(
    ws: Workspace, stored: StoredCase, before: list[Run] | None = None
) -> Earlier | None:
    """None where no earlier run asked this, or the last one that did gave the same answer."""
    keys = pair_keys(stored.case)
    for run in runs_before(ws, stored.run_id) if before is None else before:
        asked = results.asking(ws.db, run.span, keys[1]) if keys[1] else []
        for theirs, _ in pair([found for _, found in asked], [keys]).pairs:
            answers = list(cases.load(ws.db, [asked[n][0] for n in theirs]))
            if any(a.case.output == stored.case.output for a in answers):
                return None
            return Earlier(run, answers[0], reviews.in_force(ws.db, answers[0].digest))
    return None
