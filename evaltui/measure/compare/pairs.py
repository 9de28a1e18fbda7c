"""Pair the cases of two runs, and load one pair to look at."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import compress, count, repeat
from operator import not_
from typing import NamedTuple

from evaltui.errors import EvaltuiError
from evaltui.ingest import selecting
from evaltui.measure import measuring
from evaltui.measure.pairing import Keys, keys_by, pair
from evaltui.measure.pairs import Pair, Pairs
from evaltui.measure.results import Results, Table
from evaltui.model import Scale
from evaltui.store import cases, columns
from evaltui.stored import Run
from evaltui.text.timestamps import to_epoch
from evaltui.workspace import Workspace

_KEYS = ("author_id", "question_hash", "context_hash")
_GUESSED_FROM = 100  # cases


class Side(NamedTuple):
    run: Run
    table: Table
    scales: dict[str, Scale]

    @property
    def name(self) -> str:
        return self.run.name


class Matched(NamedTuple):
    pairs: Pairs
    only_base: Results
    only_new: Results

    def among(self, base: Sequence[int], new: Sequence[int]) -> "Matched":
        """Each side has a flag for every case."""
        return Matched(
            self.pairs.touching(base, new),
            self.only_base.where(self.only_base.of(base)),
            self.only_new.where(self.only_new.of(new)),
        )


def matching(ws: Workspace, side: Side, query: str) -> bytes:
    """For each case, whether the filter keeps it."""
    view = selecting.view_of([side.run], query)
    selecting.prepare(ws, view)
    kept = set[int]().union(*columns.rows(ws.db, view, ws.reviewer))
    return bytes(map(kept.__contains__, side.table.key))


def load(
    ws: Workspace, runs: Sequence[Run], key: str | None = None, people: bool = False
) -> tuple[list[Side], list[Matched]]:
    """The runs, and how the first pairs with each of the others."""
    # Pairing comes first, so that its memory is free again for the tables.
    settled = [_evident(ws, runs[0], run) if not key else (array("i"),) * 2 for run in runs[1:]]
    sides = []
    for run in runs:
        table = measuring.load(ws, selecting.view_of([run]), whole=False, people=people).table
        sides.append(Side(run, table, measuring.scales_of([run], table)))
    both = zip(sides[1:], settled, strict=True)
    return sides, [_match(ws, sides[0], side, *found, key) for side, found in both]


def _evident(ws: Workspace, base: Run, new: Run) -> tuple["array[int]", "array[int]"]:
    """The positions of cases that have the same id and question in both runs, and share neither.

    `pair` would pair these, and treat the others no differently without them. Setting them aside
    spares most of its time and memory.
    """
    ours, theirs = _signatures(ws, base), _signatures(ws, new)
    places = dict(zip(theirs, count()))
    places.pop(0, None)
    partners = array("i", map(places.get, ours, repeat(-1)))
    found = bytes(map((-1).__lt__, partners))
    return array("i", compress(count(), found)), array("i", compress(partners, found))


def _signatures(ws: Workspace, run: Run) -> "array[int]":
    """For each case a hash of its id and question, or 0 if it shares either or has neither."""
    ids, questions, signatures = array("q"), array("q"), array("q")
    for part in columns.chunks(ws.db, run.rows, _KEYS[:2]):
        names, asked = part.values()
        ids.extend(hash(name) if name else 0 for name in names)
        questions.fromlist(asked)
        signatures.extend(hash(both) if any(both) else 0 for both in zip(names, asked, strict=True))
    for hashes in ids, questions:
        if len(set(filter(None, hashes))) < len(hashes) - hashes.count(0):
            shared = {value for value, n in Counter(hashes).items() if value and n > 1}
            for at in compress(count(), map(shared.__contains__, hashes)):
                signatures[at] = 0
    return signatures


def _match(
    ws: Workspace, base: Side, new: Side, ours: "array[int]", theirs: "array[int]", key: str | None
) -> Matched:
    firsts = array("i", ours), array("i", theirs)
    left = [
        Results(side.table).where(map(not_, Results(side.table, taken).marked()))
        for side, taken in zip((base, new), firsts, strict=True)
    ]
    rows = [some.keys() for some in left]
    keys = [list(keys_of(ws, some, key)) for some in rows]
    for side, found in zip((base, new), keys, strict=True):
        if key and not any(map(any, found)):
            raise EvaltuiError(f"No case of {side.name} has a value for --key {key}.")
    pairing, repeats = pair(*keys), {}
    if not key and pairing.only_base and pairing.only_new:
        from evaltui.golden.matching import pair_rest

        pairing = pair_rest(ws, (base.run, new.run), rows, pairing)
    for both in pairing.pairs:
        a, b = ([some.at[n] for n in places] for some, places in zip(left, both, strict=True))
        if len(a) + len(b) > 2:
            for side, positions in (base, a), (new, b):
                positions.sort(key=side.table.repeat.__getitem__ if side.table.repeat else None)
            repeats[b[0]] = Pair(Results(base.table, a), Results(new.table, b))
        firsts[0].append(a[0])
        firsts[1].append(b[0])
    pairs = Pairs(Results(base.table, firsts[0]), Results(new.table, firsts[1]), repeats)
    if ours and pairing.pairs:
        pairs = pairs.pick(sorted(range(len(pairs)), key=firsts[0].__getitem__))
    return Matched(
        pairs,
        Results(base.table, map(left[0].at.__getitem__, pairing.only_base)),
        Results(new.table, map(left[1].at.__getitem__, pairing.only_new)),
    )


def keys_of(ws: Workspace, rows: Sequence[int], field: str | None = None) -> Iterator[Keys]:
    if field:
        yield from (keys_by(stored.case, field) for stored in cases.load(ws.db, rows))
    else:
        for part in columns.chunks(ws.db, rows, _KEYS):
            yield from zip(*part.values(), strict=True)


def overlaps(ws: Workspace, run: Run, others: Sequence[Run]) -> dict[int, float]:
    """A quick guess at how much each other run has in common with this one, from their starts."""

    def start(of: Run) -> list[Keys]:
        return list(keys_of(ws, of.rows[:_GUESSED_FROM]))

    ours = start(run)
    return {
        other.id: sum(len(a) for a, _ in pair(ours, start(other)).pairs) / (len(ours) or 1)
        for other in others
    }


def oldest_first(ws: Workspace, runs: Sequence[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (_started(ws, run), run.id))


def _started(ws: Workspace, run: Run) -> float:
    """By its file if that says, and else by its import."""
    said = to_epoch(run.info.started) or columns.first_time(ws.db, run)
    return said or datetime.fromisoformat(run.created).timestamp()


def shared_scales(base: Side, new: Side) -> dict[str, tuple[Scale, Scale]]:
    return {name: (base.scales[name], s) for name, s in new.scales.items() if name in base.scales}
