"""The one table of results: the cases of runs without their text, as columns.

Every figure is counted from it. A column is read from the store when it is first asked for, a few
thousand cases at a time. A number that is missing is NaN.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from evaltui.measure import estimate
from evaltui.measure.estimate import ALONE, Estimate, Floats, Ints, Mask
from evaltui.measure.kpi_settings import group_column
from evaltui.model import Verdict
from evaltui.store import columns
from evaltui.stored import Run, View
from evaltui.workspace import Workspace

VERDICTS: tuple[Verdict, ...] = ("fail", "unchecked", "pass")
FAIL, UNCHECKED, PASS = range(3)
COLUMNS = ("verdict", "weight", "severity", "scores", "cost", "latency_ms")  # that most pages read

# The named columns of the cases with some keys.
Reader = Callable[[Sequence[int], Sequence[str]], dict[str, list[Any]]]

_PART = 10_000
_POINTS = np.array([0.0, np.nan, 1.0])  # for each of the verdicts
_NUMBERS = frozenset(
    {"verdict", "severity", "weight", "repeat", "time", "cost", "latency_ms", "length_ratio"}
    | {"findings", "errors", "thumbs_up", "steps"}
)


class Coded(NamedTuple):
    """A column of any values, each held once. None is always the first."""

    codes: Ints  # for each case, the place of its value
    values: list[Any]

    def numbers(self, convert: Callable[[Any], float | None]) -> Floats:
        """`convert` is called once for each distinct value."""
        return np.array([convert(value) for value in self.values], float)[self.codes]

    def having(self, wanted: Callable[[Any], object]) -> Mask:
        return np.array([bool(wanted(value)) for value in self.values])[self.codes]

    def groups(self) -> Ints:
        """As `repeats` or `clusters` of an estimate: a case with no value is on its own."""
        return np.where(self.having(lambda value: value in (None, "")), ALONE, self.codes)


class Table:
    def __init__(self, key: Ints, read: Reader) -> None:
        self.key = key  # finds the case in the store; ascending
        self.read = read
        self.people_count = False  # whether their verdict overrides the automatic one
        self.people = np.full(len(key), UNCHECKED, np.int8)  # their verdict
        self.people_scores: dict[str, Floats] = {}  # the mean over reviewers, by criterion
        self.cluster_by: str | None = None  # the column that ties cases, such as a conversation's
        self._numbers: dict[str, Floats] = {}
        self._coded: dict[str, Coded] = {}
        self._scores: dict[str, Floats] | None = None

    def __len__(self) -> int:
        return len(self.key)

    def all(self) -> "Results":
        return Results(self, np.arange(len(self), dtype=np.int32))

    def where(self, wanted: Mask) -> "Results":
        return Results(self, np.flatnonzero(wanted).astype(np.int32))

    def of_run(self, run: Run) -> "Results":
        start, stop = np.searchsorted(self.key, [run.rows.start, run.rows.stop])
        return Results(self, np.arange(start, stop, dtype=np.int32))

    def among(self, keys: Any) -> Mask:
        return np.isin(self.key, keys)

    def number(self, name: str) -> Floats:
        """One of `_NUMBERS`, `pass_rate` or `scores.NAME`. Do not write to it."""
        if name == "pass_rate":
            return self.passed
        if name.startswith("scores."):
            return self.scores.get(name.removeprefix("scores."), np.broadcast_to(np.nan, len(self)))
        self.fetch(name)
        return self._numbers[name]

    def coded(self, name: str) -> Coded:
        """Any other column of the store, such as `model`, or `meta.FIELD`."""
        self.fetch(name)
        return self._coded[name]

    @property
    def scores(self) -> dict[str, Floats]:
        self.fetch("scores")
        assert self._scores is not None
        return self._scores

    @cached_property
    def automatic(self) -> Ints:
        """The checks' verdicts, as places in `VERDICTS`."""
        self.fetch("verdict")
        return np.nan_to_num(self._numbers.pop("verdict"), nan=UNCHECKED).astype(np.int8)

    @property
    def verdict(self) -> Ints:
        """The ones that count."""
        return self.all().verdicts() if self.people_count else self.automatic

    @cached_property
    def passed(self) -> Floats:
        """1 or 0, and missing where a case is unchecked."""
        return _POINTS[self.verdict]

    @cached_property
    def weights(self) -> Floats | None:
        """None where no case stands for more than itself."""
        weights = np.nan_to_num(self.number("weight"), nan=1.0)
        return None if (weights == 1).all() else weights

    @cached_property
    def repeats(self) -> Ints | None:
        """A number that the repeats of a case share. None where there is none."""
        ids, questions = np.zeros((2, len(self)), np.int64)
        numbered = np.zeros(len(self), bool)
        for at, part in self.parts(["named", "question_hash", "repeat"]):
            ids[at] = [hash(name) if name else ALONE for name in part["named"]]
            questions[at], numbered[at] = part["question_hash"], part["repeat"]
        named = np.sort(ids[ids != ALONE])
        if not (named[1:] == named[:-1]).any():
            return None
        # Where a file does not number them, answers are repeats if id and question are the same.
        by_id_alone = (ids == ALONE) | np.isin(ids, ids[numbered])
        hashes = np.where(by_id_alone, ids, ids ^ questions)
        # Hashes differ between processes, and with their order so would the last digit of a sum.
        _, firsts, case = np.unique(hashes, return_index=True, return_inverse=True)
        return np.where(ids == ALONE, ALONE, firsts[case])

    @cached_property
    def clusters(self) -> Ints | None:
        if self.cluster_by is None or len(self.coded(self.cluster_by).values) == 1:
            return None
        return self.coded(self.cluster_by).groups()

    def parts(self, names: Sequence[str]) -> Iterator[tuple[Ints, dict[str, list[Any]]]]:
        """Columns as the store has them, with the positions of their cases. Nothing is kept."""
        for part in self.all().parts(["key", *names]):
            yield np.searchsorted(self.key, part["key"]), part

    def fetch(self, *names: str) -> None:
        """Read several columns in one pass, which is quicker than asking for each in turn."""
        wanted = {_stored_as(name) for name in names} - self._numbers.keys() - self._coded.keys()
        if self._scores is not None:
            wanted.discard("scores")
        if "automatic" in vars(self):
            wanted.discard("verdict")
        if not wanted:
            return
        numbers = {name: np.full(len(self), np.nan) for name in wanted & _NUMBERS}
        coders = {name: _Coder(len(self)) for name in wanted - _NUMBERS - {"scores"}}
        scores: dict[str, Floats] = {}
        for at, part in self.parts(sorted({name.partition(".")[0] for name in wanted})):
            for name, column in numbers.items():
                column[at] = np.array(part[name], float)
            for name, coder in coders.items():
                source, _, field = name.partition(".")
                coder.add(at, [meta.get(field) for meta in part[source]] if field else part[name])
            for name in sorted(set[str]().union(*part.get("scores", ()))):
                if name not in scores:
                    scores[name] = np.full(len(self), np.nan)
                scores[name][at] = np.array([each.get(name) for each in part["scores"]], float)
        self._numbers |= {name: _compact(column) for name, column in numbers.items()}
        self._coded |= {name: Coded(coder.codes, coder.values) for name, coder in coders.items()}
        if "scores" in wanted:
            self._scores = scores

    def correct(self, name: str, at: Sequence[int], values: Sequence[float | None]) -> None:
        """Put other numbers in place of those that the store has for some cases."""
        column = self.number(name).copy()
        column[list(at)] = np.array(values, float)
        if name.startswith("scores."):
            self.scores[name.removeprefix("scores.")] = column
        else:
            self._numbers[name] = column


class Results:
    """Some cases of a table, by their positions. Every figure keeps those that it counted."""

    def __init__(self, table: Table, at: Ints | Sequence[int]) -> None:
        self.table = table
        self.at: Ints = np.asarray(at, np.int32)

    def __len__(self) -> int:
        return len(self.at)

    def __add__(self, other: "Results") -> "Results":
        return Results(self.table, np.concatenate([self.at, other.at]))

    def __getitem__(self, which: Mask | Ints | slice) -> "Results":
        """By a flag for each of these cases, or by their places among them."""
        return Results(self.table, self.at[which])

    def where(self, wanted: Mask) -> "Results":
        """By a flag for each case of the table."""
        return self[wanted[self.at]]

    def having(self, column: Floats) -> "Results":
        there = ~np.isnan(column[self.at])
        return self if there.all() else self[there]

    def grouped(self, codes: Ints) -> dict[int, "Results"]:
        """By a whole number for each case of the table. Each group keeps its order."""
        own = codes[self.at]
        order = np.argsort(own, kind="stable")
        found, starts = np.unique(own[order], return_index=True)
        groups = np.split(self.at[order], starts[1:])
        return {int(code): Results(self.table, at) for code, at in zip(found, groups, strict=False)}

    def mask(self) -> Mask:
        """For each case of the table, whether it is among these."""
        among = np.zeros(len(self.table), bool)
        among[self.at] = True
        return among

    def keys(self) -> list[int]:
        keys: list[int] = self.table.key[self.at].tolist()
        return keys

    def verdicts(self) -> Ints:
        automatic, people = self.table.automatic[self.at], self.table.people[self.at]
        return np.where(self.table.people_count & (people != UNCHECKED), people, automatic)

    def parts(self, names: Sequence[str]) -> Iterator[dict[str, list[Any]]]:
        """Columns of these cases as the store has them, a part at a time. Nothing is kept."""
        for start in range(0, len(self), _PART):
            keys = self.table.key[self.at[start : start + _PART]]
            in_a_row = (np.diff(keys) == 1).all()
            rows = range(int(keys[0]), int(keys[-1]) + 1) if in_a_row else keys.tolist()
            yield self.table.read(rows, names)

    def stored(self, name: str) -> list[Any]:
        return [value for part in self.parts([name]) for value in part[name]]

    def ids(self, limit: int | None = None) -> list[str]:
        return self[:limit].stored("id")

    def mean(self, column: Floats, scale: tuple[float, float] | None = None) -> Estimate:
        """Of a column of the table. A rate is the mean of ones and zeros."""
        return estimate.mean(column[self.at], *self._design(), scale=scale)

    def quantile(self, column: Floats, share: float) -> Estimate:
        return estimate.quantile(column[self.at], share, *self._design())

    def percentiles(self, column: Floats, *shares: float) -> list[float]:
        weights, repeats, _ = self._design()
        return estimate.percentiles(column[self.at], shares, weights, repeats)

    def total(self, column: Floats) -> float:
        """Over the whole log, if this is a sample. Every repeat counts."""
        weights = self.table.weights
        return float(np.nansum(column[self.at] * (1 if weights is None else weights[self.at])))

    def _design(self) -> tuple[Floats | None, Ints | None, Ints | None]:
        weights, repeats, clusters = self.table.weights, self.table.repeats, self.table.clusters
        return (
            None if weights is None else weights[self.at],
            None if repeats is None else repeats[self.at],
            None if clusters is None else clusters[self.at],
        )


def load(ws: Workspace, view: View, people: bool = False) -> Table:
    """The view's checked cases. With `people`, their verdict counts where they gave one."""
    parts = columns.rows(ws.db, view, ws.reviewer if view.filter else "")
    keys = [np.arange(p.start, p.stop) if isinstance(p, range) else np.array(p) for p in parts]
    table = Table(np.concatenate([np.empty(0, np.int64), *keys]), partial(columns.read, ws.db))
    table.people_count, table.cluster_by = people, group_column(ws.config)
    for key, verdict, criterion, scale, score in columns.people(ws.db, view):
        at = np.searchsorted(table.key, key)
        if at == len(table) or table.key[at] != key:
            continue
        table.people[at] = VERDICTS.index(verdict or "unchecked")
        if score is not None:
            name = _criterion_name(ws, criterion or "", scale)
            if name not in table.people_scores:
                table.people_scores[name] = np.full(len(table), np.nan)
            table.people_scores[name][at] = score
    return table


def load_runs(ws: Workspace, runs: Sequence[Run], people: bool = False) -> Table:
    return load(ws, View(tuple(run.id for run in runs)), people)


def _criterion_name(ws: Workspace, name: str, scale: str | None) -> str:
    """Scores on a scale that has changed since are kept apart from today's."""
    if scale is None:
        return name
    if (key := ("scales", name)) not in ws.cache:
        rubrics = ws.config.rubrics().values()
        ws.cache[key] = {c.scale for rubric in rubrics for c in rubric.criteria if c.name == name}
    return name if scale in (ws.cache[key] or {scale}) else f"{name} (old scale, {scale})"


def _stored_as(name: str) -> str:
    if name == "pass_rate":
        return "verdict"
    return "scores" if name.startswith("scores.") else name


def _compact(column: Floats) -> Floats:
    """A column of one value throughout takes no memory."""
    if len(column) and (np.isnan(column).all() or (column == column[0]).all()):
        return np.broadcast_to(column[0], len(column))
    return column


class _Coder:
    def __init__(self, size: int) -> None:
        self.codes = np.zeros(size, np.int32)
        self.values: list[Any] = [None]
        self._known: dict[Any, int] = {None: 0}

    def add(self, at: Ints, values: Sequence[Any]) -> None:
        self.codes[at] = [self._code(value) for value in values]

    def _code(self, value: Any) -> int:
        name = (value,) if isinstance(value, bool) else value  # or False would be taken for 0
        code = self._known.setdefault(name, len(self.values))
        if code == len(self.values):
            self.values.append(value)
        return code
