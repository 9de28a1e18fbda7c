"""Which reviewed cases may testify for a judge: a random draw that it has learnt nothing from."""

import time
from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b
from typing import NamedTuple

from evaltui.judge import versions
from evaltui.review import audit
from evaltui.store import judging, terms
from evaltui.store.judging import Version
from evaltui.stored import Run, run_of
from evaltui.workspace import Workspace

_PRACTICE_ONE_IN = 3
# Settled before an answer was scored. Metadata is not among them, since it may hold the outcome.
_GIVEN_BEFOREHAND = ("run", "model", "prompt", "after", "before")


class Draw(NamedTuple):
    runs: list[Run]  # as they were when it was made
    rows: set[int]
    skipped: set[int]


def draw(
    ws: Workspace, found: Sequence[Run], reviewed: Mapping[int, str], blind: Collection[int]
) -> Draw:
    """Empty where a run lacks its part of it: one run's audit says nothing of another."""
    parts = []
    for run in found:
        own = {row: digest for row, digest in reviewed.items() if run_of(row) == run.id}
        parts.append(audit.sample(ws, run, own, {row for row in own if row in blind}))
    sizes = [(len(part.rows), part.run.cases) for part in parts]
    share = sum(n for n, _ in sizes) / max(1, sum(total for _, total in sizes))
    if not share or any(abs(n - share * total) > 2 + share * total / 4 for n, total in sizes):
        return Draw(list(found), set(), set())
    rows = {row for part in parts for row in part.rows}
    return Draw([p.run for p in parts], rows, {row for part in parts for row in part.skipped})


def may_select_by_outcome(query: str) -> bool:
    return any(term.key.casefold() not in _GIVEN_BEFOREHAND for term in terms.parse(query).terms())


def is_practice(digest: str) -> bool:
    """A third of all answers are there to learn from, and the rest are held back.

    Leaving out only the mistakes that someone read would make an unchanged judge look perfect.
    """
    return int.from_bytes(blake2b(digest.encode(), digest_size=8).digest()) % _PRACTICE_ONE_IN == 0


def mark_read(ws: Workspace, judge: str, digest: str) -> None:
    judging.mark_read(ws.db, judge, digest, time.time())


def learnt_from(ws: Workspace, version: Version) -> set[str]:
    """The answers that are its examples, or that someone had read before it was made."""
    told = versions.wording_of(version)
    examples = {example.digest for example in told.examples} if told else set()
    return examples | judging.read_before(ws.db, version.name, version.created)


def is_reworded(ws: Workspace, version: Version) -> bool:
    """Since an earlier version graded this run, whose mistakes anybody could look up."""
    earlier = [
        v for v in versions.of_judge(ws, version.run, version.name) if v.number < version.number
    ]
    return any(v.version.rpartition("@")[2] != version.version.rpartition("@")[2] for v in earlier)
