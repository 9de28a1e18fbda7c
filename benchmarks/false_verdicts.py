"""How often `compare` calls one of two equal systems better or worse.

python -m benchmarks.false_verdicts
"""

import random
from collections.abc import Callable

from benchmarks.timing import Figures, show
from evaltui.measure.compare.comparison import Comparison
from evaltui.model import Scale
from tests.measure.tables import paired

TRIALS = 2000
Answer = Callable[[random.Random, float], str | float]


def verdict(rng: random.Random, ease: float) -> str:
    return "p" if rng.random() < ease else "f"


def grade(rng: random.Random, ease: float) -> float:
    return 1 + sum(rng.random() < ease for _ in range(4))


def skewed(rng: random.Random, ease: float) -> float:
    return ease * rng.expovariate(1)


SETTINGS: dict[str, tuple[Answer, int, tuple[int, int]]] = {
    "Verdicts, 40 cases": (verdict, 40, (1, 1)),
    "Verdicts, 1,000 cases": (verdict, 1000, (1, 1)),
    "Verdicts, 100 cases, 1 repeat against 5": (verdict, 100, (1, 5)),
    "Scores from 1 to 5, 200 cases": (grade, 200, (1, 1)),
    "Skewed scores, 30 cases": (skewed, 30, (1, 1)),
    "Skewed scores, 100 cases, 3 repeats against 1": (skewed, 100, (3, 1)),
}


def called_different(
    rng: random.Random, answer: Answer, cases: int, repeats: tuple[int, int]
) -> bool:
    eases = [rng.betavariate(4, 1) for _ in range(cases)]
    pairs = paired([[answer(rng, ease) for _ in range(n)] for n in repeats] for ease in eases)
    return Comparison(pairs, {"s": (Scale(), Scale())}).verdict != "unclear"


def measure() -> Figures:
    for name, setting in SETTINGS.items():
        rng = random.Random(1)
        yield name, f"{sum(called_different(rng, *setting) for _ in range(TRIALS)) / TRIALS:.1%}"


if __name__ == "__main__":
    show(measure())
