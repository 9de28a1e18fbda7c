"""How often the interval of the true pass rate holds the truth, in a seeded simulation.

python -m benchmarks.calibration [TRIALS]
"""

import random
import sys
from collections import Counter
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from benchmarks.timing import show
from evaltui.judge.calibration.corrected_rate import Stratum, estimate

CASES = 2000
# The share of true passes that a judge passes, and of true fails that it fails.
JUDGES = {
    "fair": (0.9, 0.9),
    "lenient": (0.97, 0.5),
    "harsh": (0.6, 0.95),
    "coin": (0.5, 0.5),
}
RATES = (0.5, 0.7, 0.9)
AUDITS = (50, 100, 200)


class Outcome(NamedTuple):
    covered: float
    width: float
    bias: float
    judge_bias: float


def simulate(rate: float, judge: str, audit: int, trials: int, seed: int = 0) -> Outcome:
    """Each trial is a new run, and the truth is that run's own pass rate."""
    rng, (tpr, tnr) = random.Random(f"{seed} {rate} {judge} {audit}"), JUDGES[judge]
    kinds = (True, True), (True, False), (False, True), (False, False)  # people, judge
    shares = rate * tpr, rate * (1 - tpr), (1 - rate) * (1 - tnr), (1 - rate) * tnr
    outcomes = []
    for _ in range(trials):
        run = rng.choices(kinds, shares, k=CASES)
        whole, seen = Counter(run), Counter(run[:audit])
        strata = [
            Stratum(whole[True, j] + whole[False, j], seen[True, j] + seen[False, j], seen[True, j])
            for j in (True, False)
        ]
        truth = (whole[True, True] + whole[True, False]) / CASES
        found = estimate(strata)
        assert found
        held, judged = found.low <= truth <= found.high, strata[0].cases / CASES
        outcomes.append((held, found.high - found.low, found.value - truth, judged - truth))
    return Outcome(*map(fmean, zip(*outcomes, strict=True)))


def measure(trials: int = 4000) -> Iterator[tuple[str, str]]:
    for judge in JUDGES:
        for audit in AUDITS:
            found = [simulate(rate, judge, audit, trials) for rate in RATES]
            covered = ", ".join(f"{outcome.covered:.1%}" for outcome in found)
            off, alone = (max(abs(outcome[n]) for outcome in found) * 100 for n in (2, 3))
            yield (
                f"{judge} judge, audit of {audit}, true rates {', '.join(map(str, RATES))}",
                f"covered {covered}; width {fmean(o.width for o in found) * 100:.0f} points; "
                f"bias up to {off:.1f} points, against {alone:.0f} for the judge alone",
            )


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
