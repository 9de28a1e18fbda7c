"""Results and pairs without a store. A case's id is its position."""

import math

from evaltui.measure.pairs import Pair, Pairs
from evaltui.measure.results import Results, Table


def table(answers, **columns):
    """An answer is a verdict (p, f or u), or else its score `s`."""
    size = len(answers)
    scores = [a if isinstance(a, int | float) else math.nan for a in answers]
    given = {
        "key": range(size),
        "verdict": [{"f": 0, "p": 2}.get(answer, 1) for answer in answers],
        "severity": [0] * size,
        "cost": [math.nan] * size,
        "latency_ms": [math.nan] * size,
        "scores": {"s": scores},
    }
    if "weight" in columns or "unit" in columns:
        given |= {"weight": [1] * size, "unit": [0] * size}
    return Results(Table(lambda keys: list(map(str, keys)), **given | columns))


def paired(cases):
    """Each case is the base's answers and the new run's. Its id is its number."""
    sides = list(zip(*cases, strict=True))
    tables, places = [], []
    for side in sides:
        keys = [n for n, answers in enumerate(side) for _ in answers]
        tables.append(table([answer for answers in side for answer in answers], key=keys))
        places.append(list(tables[-1].grouped(keys).values()))
    repeats = {b.at[0]: Pair(a, b) for a, b in zip(*places, strict=True) if len(a) + len(b) > 2}
    firsts = (Results(side[0].table, [some.at[0] for some in side]) for side in places)
    return Pairs(*firsts, repeats)
