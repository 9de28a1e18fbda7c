"""Drift over runs. Only runs on the same questions are compared, and their verdicts in pairs."""

from collections.abc import Iterator, Sequence

import numpy as np

from evaltui.measure.estimate import Estimate
from evaltui.measure.pairs import match
from evaltui.measure.regression import regression
from evaltui.measure.table import Results, Table
from evaltui.measure.trend.drift import Shift
from evaltui.stored import Run

_PROBES = 40  # questions of the smaller run that are looked for in the larger
_LOOK_BACK = 7  # runs; a slow slide shows against an older one
_CHANCE = 0.05  # of any false alarm, up to 25 runs; from there on it is 0.2% a run
_MOST_TESTS = 25


def families(runs: Sequence[Run], table: Table) -> list[list[int]]:
    """Runs of one configuration label that have one name, or half their questions in common."""
    if len(runs) == 1:
        return [[0]]
    questions = [np.setdiff1d(table.of_run(run).stored("question_hash"), [0]) for run in runs]

    def related(old: int, new: int) -> bool:
        if runs[old].info.label != runs[new].info.label:
            return False
        smaller, larger = sorted((questions[old], questions[new]), key=len)
        probes = smaller[:_PROBES]
        shared = np.count_nonzero(np.isin(probes, larger))
        return runs[old].stem == runs[new].stem or bool(2 * shared >= max(1, len(probes)))

    found: list[list[int]] = []
    for run in range(len(runs)):
        latest_first = sorted(found, key=lambda family: -family[-1])
        if family := next((f for f in latest_first if related(f[-1], run)), None):
            family.append(run)
        else:
            found.append([run])
    return found


def paired_falls(family: dict[int, Results], rates: Sequence[Estimate]) -> Iterator[Shift]:
    """Runs that broke more cases than they fixed, beyond chance. New cases play no part."""
    runs = [run for run in family if rates[run].cases]
    if len(runs) < 2:
        return
    chance = _CHANCE / min(_MOST_TESTS, len(runs) - 1)
    passed = family[runs[0]].table.passed
    last_fall = 0
    for n, new in enumerate(runs[1:], start=1):
        for old in dict.fromkeys([runs[n - 1], runs[max(last_fall, n - _LOOK_BACK)]]):
            if regression(match(family[old], family[new]), passed, passed, chance).fell:
                yield Shift(new, new, new, rates[old].value or 0.0, rates[new].value or 0.0)
                last_fall = n
                break
