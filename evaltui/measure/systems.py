"""The runs that figures are about: which are shards of one, their scales, and their pairs."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from evaltui.checks.scales import COMPUTED
from evaltui.errors import EvaltuiError
from evaltui.golden import matching
from evaltui.measure import pairs
from evaltui.measure.estimate import Ints
from evaltui.measure.identity import keys_by
from evaltui.measure.pairing import UNPAIRED, Pairing, RunKeys, pair
from evaltui.measure.pairs import Matched
from evaltui.measure.table import Results, Table, load_runs
from evaltui.model import Case, Scale
from evaltui.store import cases, columns
from evaltui.store import golden as golden_marks
from evaltui.stored import Run
from evaltui.text.timestamps import to_epoch
from evaltui.workspace import Workspace

_SAMPLE = 200  # cases of a run
_GUESSED_FROM = 100  # cases
_MOST_SHARED = 0.05  # of a shard's cases: a few questions do come twice in one set


class System(NamedTuple):
    """One configuration's answers: a run, or the shards that it was written in."""

    runs: Sequence[Run]
    table: Table

    @property
    def name(self) -> str:
        return name_of(self.runs)

    @property
    def scales(self) -> dict[str, Scale]:
        """Of the scores that have a mean."""
        return {name: scale for name, scale in self.every_scale.items() if not scale.named}

    @property
    def named_grades(self) -> list[str]:
        return [name for name, scale in self.every_scale.items() if scale.named]

    @property
    def every_scale(self) -> dict[str, Scale]:
        """Of the scores that its results have, the file's own before the checks'."""
        present = self.table.scores
        known = {name: scale for run in self.runs for name, scale in run.scales.items()}
        names = [name for name in (*known, *sorted(present)) if name in present]
        return {name: known.get(name, Scale()) for name in names}


def load_system(ws: Workspace, runs: Sequence[Run], people: bool = False) -> System:
    return System(runs, load_runs(ws, runs, people))


def name_of(runs: Sequence[Run]) -> str:
    files = {run.name.partition("/")[0] for run in runs}
    return files.pop() if len(runs) > 1 and len(files) == 1 else ", ".join(r.name for r in runs)


def is_complete(runs: Sequence[Run]) -> bool:
    return all(run.state == "ready" for run in runs) and planned(runs) <= sum(r.cases for r in runs)


def planned(runs: Sequence[Run]) -> int:
    """How many cases there should be. A shard may state its own number, or the whole set's."""
    sizes = [run.info.planned_cases or 0 for run in runs]
    if len(set(sizes)) == 1 and sum(run.cases for run in runs) == sizes[0]:
        return sizes[0]
    return sum(max(size, run.cases) for size, run in zip(sizes, runs, strict=True))


def by_system(ws: Workspace, runs: Sequence[Run]) -> list[list[Run]]:
    """Put shards together: files of one configuration that answer different cases."""
    alike: dict[tuple[str | None, ...], list[Run]] = {}
    for run in runs:
        info = run.info
        alike.setdefault((info.label, info.model, info.prompt_version), []).append(run)
    found = []
    for some in alike.values():
        found += [some] if len(some) == 1 or _are_shards(ws, some) else [[run] for run in some]
    return sorted(found, key=lambda shards: runs.index(shards[0]))


def require_one(ws: Workspace, runs: Sequence[Run]) -> None:
    if len(by_system(ws, runs)) > 1:
        names = ", ".join(run.name for run in runs)
        raise EvaltuiError(f"That holds several runs, which are not shards. Name one of: {names}.")


def _are_shards(ws: Workspace, runs: Sequence[Run]) -> bool:
    table = load_runs(ws, runs)
    parts = [table.of_run(run) for run in runs]
    setups = [table.coded(name).codes for name in ("model", "prompt_version")]
    if len({tuple(tuple(np.unique(codes[p.at])) for codes in setups) for p in parts}) > 1:
        return False
    keys = [RunKeys.of(pairs.stored_keys(part)) for part in parts]
    if not all((each.id | each.with_context).any() for each in keys):
        return False  # nothing tells their cases apart
    for n in range(1, len(keys)):
        # Shards often number their cases from 1 each, so an id counts only where nothing is asked.
        earlier = np.concatenate([_asked(each) for each in keys[:n]])
        shared = np.count_nonzero(np.isin(_asked(keys[n]), earlier))
        if shared > _MOST_SHARED * min(len(earlier), len(parts[n])):
            return False
        if _reworded(keys[0], keys[n]):
            return False
    return True


def _asked(keys: RunKeys) -> Ints:
    return np.where(keys.question != 0, keys.question, keys.id)


def _reworded(one: RunKeys, other: RunKeys) -> bool:
    """Whether their authors' ids say that they are the same cases after all."""
    paired = np.count_nonzero(pair(one, other).new != UNPAIRED)
    return bool(paired > _MOST_SHARED * min(len(one.id), len(other.id)))


def match(ws: Workspace, base: System, new: System, key: str | None = None) -> Matched:
    """`key` names a field to pair by, in place of ids and questions."""
    ours, theirs = base.table.all(), new.table.all()
    found = pair(keys_of(ws, base, key), keys_of(ws, new, key))
    from_golden = {any(run.info.golden_version for run in side.runs) for side in (base, new)}
    if not key and len(from_golden) == 2 and all((side == UNPAIRED).any() for side in found):
        found = _with_promoted(ws, base, new, found)
    return pairs.matched(ours, theirs, found)


def keys_of(ws: Workspace, system: System, key: str | None) -> RunKeys:
    if not key:
        return RunKeys.of(pairs.stored_keys(system.table.all()))
    loaded = cases.load(ws.db, map(int, system.table.key))
    found = RunKeys.of(keys_by(stored.case, key) for stored in loaded)
    if not (found.id | found.with_context).any():
        raise EvaltuiError(f"No case of {system.name} has a value for --key {key}.")
    return found


def _with_promoted(ws: Workspace, base: System, new: System, found: Pairing) -> Pairing:
    """Also pair a golden case with the answer that it came from, whose details were replaced."""
    matching.sync(ws, [run.id for run in (*base.runs, *new.runs)])
    entries = []
    for system in (base, new):
        entry = np.zeros(len(system.table), np.int64)
        for run in system.runs:
            marks = golden_marks.marks(ws.db, run.span)
            marked = system.table.where(system.table.among(list(marks)))
            entry[marked.at] = [hash(marks[row]) for row in system.table.key[marked.at].tolist()]
        entries.append(entry)
    return found.extended(*entries)


def overlaps(ws: Workspace, run: Run, others: Sequence[Run]) -> dict[int, float]:
    """A quick guess at how much each other run has in common with this one, from their starts."""

    def start(of: Run) -> Results:
        return load_runs(ws, [of]).all()[:_GUESSED_FROM]

    ours = start(run)
    return {o.id: len(pairs.match(ours, start(o)).base.answers) / (len(ours) or 1) for o in others}


def oldest_first(ws: Workspace, runs: Sequence[Run]) -> list[Run]:
    return sorted(runs, key=lambda run: (_started(ws, run), run.id))


def _started(ws: Workspace, run: Run) -> float:
    """By its file if that says, and else by its import."""
    said = to_epoch(run.info.started) or columns.first_time(ws.db, run)
    return said or datetime.fromisoformat(run.created).timestamp()


def sample(ws: Workspace, runs: Sequence[Run]) -> list[Case]:
    """Cases from all over these runs, for what the table does not hold."""
    rows = (row for run in runs for row in run.rows[:: run.cases // _SAMPLE + 1])
    return [stored.case for stored in cases.load(ws.db, rows)]


def score_versions(sampled: Sequence[Case]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for case in sampled:
        for name, score in case.scores.items():
            if score.version:
                found.setdefault(name, set()).add(score.version)
    return found


def main_scores(names: Iterable[str]) -> list[str]:
    """For a crowded table: the checks' own scores appear only where there is no other."""
    every = list(dict.fromkeys(names))
    return [name for name in every if name not in COMPUTED] or every
