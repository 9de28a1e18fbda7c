"""The blind audit: one random order for each run, which every reviewer works through."""

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice

from evaltui.review import random_order
from evaltui.review.events import run_uid
from evaltui.store import listing, people, state
from evaltui.stored import Run, View, run_of
from evaltui.workspace import Workspace

TITLE = "Blind audit"


def order(ws: Workspace, found: Sequence[Run]) -> Iterator[int]:
    """All cases, at random. Any start of it is a random sample of each run, in proportion."""

    def keyed(run: Run) -> Iterator[tuple[float, int]]:
        seed = f"{run_uid(ws, run)} {run.info.label}"
        for place, row in enumerate(_order_of(ws, run)):
            # Taking turns in a fixed order would tell which run a case is from.
            yield (place + random_order.random_number(seed, place) / 2**64) / run.cases, row

    return (row for _, row in heapq.merge(*map(keyed, found)))


def _order_of(ws: Workspace, run: Run) -> Iterator[int]:
    start = run.rows.start
    return (start + position for position in random_order.shuffled(run_uid(ws, run), run.cases))


def view(ws: Workspace, found: Sequence[Run], size: int) -> View:
    return blind_view(list(islice(order(ws, found), size)), TITLE)


def blind_view(rows: Sequence[int], title: str) -> View:
    ids = tuple(sorted(set(map(run_of, rows))))
    return View(
        ids, rows=tuple(rows), keep_order=True, title=title, fold=False, blind=True, drawn="random"
    )


def start(ws: Workspace, found: Sequence[Run], size: int) -> View:
    """Remembers the size, for `resume`."""
    state.put(ws.db, _key(ws, found), size)
    return view(ws, found, size)


def size_chosen(ws: Workspace, found: Sequence[Run]) -> int:
    return state.get(ws.db, _key(ws, found), int) or 0


def resume(ws: Workspace, found: Sequence[Run]) -> View | None:
    """This reviewer's audit, if one is under way."""
    begun = view(ws, found, size_chosen(ws, found))
    left = listing.first_unreviewed(ws.db, begun.rows or (), ws.reviewer)
    return None if left is None else begun


def _key(ws: Workspace, found: Sequence[Run]) -> str:
    return " ".join(["audit", ws.reviewer, *sorted(run_uid(ws, run) for run in found)])


def sample(ws: Workspace, run: Run, reviewed: Mapping[int, str]) -> tuple[Collection[int], int]:
    """Which of a run's reviewed cases (row → digest) are a random sample, and how many it skips."""
    if len(reviewed) == run.cases:
        return reviewed.keys(), 0
    digests = people.drawn_at_random(ws.db, run_uid(ws, run))
    drawn = {row for row, digest in reviewed.items() if digest in digests}
    reached = random_order.reached(_order_of(ws, run), drawn, reviewed) if drawn else []
    rows = {row for row in reached if row in reviewed}
    # One review covers every copy of its answer, but was one draw.
    covered = {reviewed[row] for row in rows}
    others = {reviewed[row]: row for row in sorted(drawn) if reviewed[row] not in covered}
    return rows.union(others.values()), len(reached) - len(rows)
