"""Results and pairs without a store. A case's id is its position."""

import numpy as np

from evaltui.measure.pairing import Pairing
from evaltui.measure.pairs import matched
from evaltui.measure.table import Table


def table(answers, **columns):
    """An answer is a verdict (p, f or u), or else its score `s`."""
    size = len(answers)
    stored = {
        "key": range(size),
        "id": [str(n) for n in range(size)],
        "verdict": [{"f": 0, "p": 2}.get(answer, 1) for answer in answers],
        "scores": [{"s": a} if isinstance(a, int | float) else {"s": None} for a in answers],
        "question_hash": [0] * size,
        "repeat": [0] * size,
        "severity": [0] * size,
        "weight": [1] * size,
    } | columns

    def read(rows, names):
        return {name: [stored[name][r] if name in stored else None for r in rows] for name in names}

    return Table(np.arange(size), read).all()


def paired(cases):
    """Each case is the base's answers and the new run's. Its id is its number."""
    sides, numbers = [], []
    for side in zip(*cases, strict=True):
        numbers.append(np.array([n for n, answers in enumerate(side) for _ in answers]))
        every = [answer for answers in side for answer in answers]
        sides.append(table(every, id=list(map(str, numbers[-1]))))
    return matched(*sides, Pairing(*numbers)).pairs
