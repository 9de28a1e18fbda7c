"""Finds where the model, the prompt or the data in use changed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evaltui.measure.table import Coded, Results, Table
from evaltui.stored import Run

COLUMNS = {"model": "model", "prompt": "prompt_version", "data": "meta.data_version"}
_ARRIVES, _STAYS = 0.05, 0.01  # the share of a period at which a version counts as in use


class SetupChange(NamedTuple):
    period: int
    kind: str  # model, prompt or data
    before: tuple[str, ...]
    after: tuple[str, ...]

    @property
    def brief(self) -> str:
        added = [name for name in self.after if name not in self.before]
        return f"{self.kind} {', '.join(added or self.after)}"

    def __str__(self) -> str:
        added = [name for name in self.after if name not in self.before]
        dropped = [name for name in self.before if name not in self.after]
        if added and dropped:
            return f"{self.kind} {', '.join(dropped)} → {', '.join(added)}"
        return f"{self.kind} {', '.join(added or dropped)} {'added' if added else 'dropped'}"


def setup_changes(
    table: Table, runs: Sequence[Run], sequences: Sequence[dict[int, Results]]
) -> list[SetupChange]:
    """Each sequence holds periods that follow one another, by their positions on the chart."""
    changes = []
    for kind in COLUMNS:
        versions = _versions(table, runs, kind)
        for periods in sequences:
            counts = {position: _counted(versions, cases) for position, cases in periods.items()}
            changes += find_changes(kind, counts)
    return sorted(changes, key=lambda change: change.period)


def find_changes(kind: str, counts: dict[int, Counter[str]]) -> list[SetupChange]:
    """From each period's cases by version. A steady split between two versions is no change."""
    changes: list[SetupChange] = []
    for (was, before), (now, after) in pairwise(_in_use(counts)):
        if before == after:
            continue
        last = changes[-1] if changes else None
        # A switch at noon leaves both versions in one period, and is still one change.
        switched = last and last.period == was and set(last.before) < set(before) > set(after)
        if last and switched and after != last.before:
            changes[-1] = last._replace(after=after)
        else:
            changes.append(SetupChange(now, kind, before, after))
    return changes


def _versions(table: Table, runs: Sequence[Run], kind: str) -> Coded:
    """A case that names no version has its run's."""
    own = table.coded(COLUMNS[kind])
    unnamed = own.having(lambda value: value in (None, ""))
    versions = Coded(own.codes.copy(), list(own.values))
    for run in runs:
        info = run.info
        digest = info.prompt and "#" + sha256(info.prompt.encode(errors="replace")).hexdigest()[:6]
        of_run = {
            "model": info.model,
            "prompt": info.prompt_version or digest,
            "data": info.data_version,
        }
        versions.codes[table.of_run(run).where(unnamed).at] = len(versions.values)
        versions.values.append(of_run[kind] or None)
    return versions


def _counted(versions: Coded, cases: Results) -> Counter[str]:
    counts = Counter[str]()
    for code, count in zip(*np.unique(versions.codes[cases.at], return_counts=True), strict=True):
        if (version := versions.values[code]) is not None:
            counts[str(version)] += int(count)
    return counts


def _in_use(periods: dict[int, Counter[str]]) -> Iterator[tuple[int, tuple[str, ...]]]:
    used: set[str] = set()
    shares: dict[str, float] = {}
    for position, counts in periods.items():
        if not (total := counts.total()):
            continue
        # A small period may miss a rare version by chance, which is not its end.
        missed = {name for name in used if (1 - shares[name]) ** total > 0.001 and not counts[name]}
        arrived = {name for name, count in counts.items() if count >= _ARRIVES * total} - used
        stayed = {name for name in used if counts[name] >= _STAYS * total}
        used = arrived | stayed | (set() if arrived else missed)
        shares = {name: (counts[name] / total + shares.get(name, 0)) / 2 for name in used}
        shares = {name: share / sum(shares.values()) for name, share in shares.items()}
        yield position, tuple(sorted(used))
