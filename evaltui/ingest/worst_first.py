"""The order in which to check a large run while someone waits for the head of its list."""

from collections.abc import Iterator
from functools import lru_cache

from evaltui import records
from evaltui.checks.rules import Rules
from evaltui.checks.severity import FAILED, foreseen
from evaltui.store import cases
from evaltui.store.db import Db

_PART = 20_000  # cases that are looked through at a time, so that checking starts at once
_MOST_LOW = 500  # of each part; more would only hold up the failures of the next


def worst_first(db: Db, rows: range, rules: Rules) -> Iterator[int]:
    """Every row once: those that the file calls failed or low, and then the others in order."""

    @lru_cache(maxsize=4096)
    def severity(grades: bytes) -> float:
        return foreseen(records.decode(grades), rules)

    early: set[int] = set()
    for start in range(0, len(rows), _PART):
        part = rows[start : start + _PART]
        found = [severity(records.grades_only(body)) for body in cases.every_body(db, [part])]
        worst = sorted(filter(found.__getitem__, range(len(found))), key=lambda at: -found[at])
        for at in worst[: sum(each >= FAILED for each in found) + _MOST_LOW]:
            early.add(part[at])
            yield part[at]
    yield from (row for row in rows if row not in early)
