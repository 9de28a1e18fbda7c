"""The cases that two runs both have, each side with all of its repeats."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evaltui.measure.estimate import Floats, Ints, Mask
from evaltui.measure.pairing import UNPAIRED, Pairing, RunKeys, pair
from evaltui.measure.table import FAIL, PASS, Results, Table

_KEYS = ("author_id", "question_hash", "context_hash")


class Pair(NamedTuple):
    """One case in both runs."""

    base: Results
    new: Results

    @property
    def id(self) -> str:
        return "".join(self.new.ids(1))

    @property
    def flaky(self) -> bool:
        return any({PASS, FAIL} <= set(side.verdicts()) for side in self)

    def telling(self) -> tuple[int, int]:
        """The keys of the two answers, among the repeats, that show the change best."""
        base, new = (_worst_first(side).keys() for side in self)
        improved = self.new.verdicts().mean() > self.base.verdicts().mean()
        return (base[0], new[-1]) if improved else (base[-1], new[0])


def _worst_first(answers: Results) -> Results:
    severity = answers.table.number("severity")[answers.at]
    return answers[np.lexsort((-severity, answers.verdicts()))]


@dataclass(eq=False)
class Side:
    """One run's answers to some pairs. Figures by pair come as arrays in the pairs' order."""

    answers: Results  # pair by pair
    sizes: Ints  # how many each pair has

    @property
    def table(self) -> Table:
        return self.answers.table

    @property
    def has_repeats(self) -> bool:
        return len(self.answers) > len(self.sizes)

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.sizes, dtype=np.int32) - self.sizes

    @property
    def first(self) -> Results:
        return self.answers[self.starts] if self.has_repeats else self.answers

    def of_pair(self, n: int) -> Results:
        return self.answers[self.starts[n] : self.starts[n] + self.sizes[n]]

    def pick(self, order: Ints) -> "Side":
        sizes = self.sizes[order]
        if not self.has_repeats:
            return Side(self.answers[order], np.broadcast_to(np.int32(1), len(sizes)))
        moved_by = self.starts[order] - (np.cumsum(sizes) - sizes)
        return Side(self.answers[np.arange(sizes.sum()) + np.repeat(moved_by, sizes)], sizes)

    def fold(self, how: np.ufunc, values: Floats) -> Floats:
        """`values` holds one for each of `answers`."""
        return how.reduceat(values, self.starts) if self.has_repeats else values

    def count(self, flags: Mask) -> Floats:
        """By a flag for each case of the table."""
        return self.fold(np.add, flags[self.answers.at].astype(float))

    def mean(self, column: Floats) -> Floats:
        """Over the repeats that have a value, by their weights."""
        values = column[self.answers.at]
        if not self.has_repeats:
            return values
        weights = self._weights(values)
        with np.errstate(invalid="ignore"):
            return self.fold(np.add, np.nan_to_num(values) * weights) / self.fold(np.add, weights)

    def weight(self, column: Floats) -> Floats:
        """Of pairs that have a value: the mean weight of the repeats that do."""
        weights = self._weights(column[self.answers.at])
        return self.fold(np.add, weights) / self.count(~np.isnan(column))

    def _weights(self, values: Floats) -> Floats:
        weights = self.table.weights
        return np.where(np.isnan(values), 0.0, 1.0 if weights is None else weights[self.answers.at])


@dataclass(eq=False)
class Pairs:
    base: Side
    new: Side

    def __len__(self) -> int:
        return len(self.new.sizes)

    def __getitem__(self, n: int) -> Pair:
        return Pair(self.base.of_pair(n), self.new.of_pair(n))

    def __iter__(self) -> Iterator[Pair]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, other: "Pairs") -> "Pairs":
        def joined(one: Side, more: Side) -> Side:
            return Side(one.answers + more.answers, np.concatenate([one.sizes, more.sizes]))

        return Pairs(joined(self.base, other.base), joined(self.new, other.new))

    @property
    def has_repeats(self) -> bool:
        return self.base.has_repeats or self.new.has_repeats

    def ids(self, limit: int | None = None) -> list[str]:
        return self.new.first.ids(limit)

    def pick(self, order: Ints) -> "Pairs":
        return Pairs(self.base.pick(order), self.new.pick(order))

    def where(self, flags: Mask) -> "Pairs":
        """By a flag for each pair."""
        return self if flags.all() else self.pick(np.flatnonzero(flags))

    def none(self) -> "Pairs":
        return self.pick(np.arange(0))

    def without(self, others: "Pairs") -> "Pairs":
        return self.where(~others.new.answers.mask()[self.new.first.at])

    def touching(self, base: Mask, new: Mask) -> "Pairs":
        """Those with a flagged answer. Each side has a flag for every case of its table."""
        return self.where(self.base.count(base) + self.new.count(new) > 0)

    def severity(self) -> Floats:
        """Of each pair's worst new answer."""
        return self.new.fold(np.fmax, self.new.table.number("severity")[self.new.answers.at])

    def worst_first(self) -> "Pairs":
        return self.pick(np.argsort(-self.severity(), kind="stable"))

    def telling_keys(self) -> list[int]:
        """The new answer to show for each pair."""
        keys = self.new.first.keys()
        for n in np.flatnonzero(self.new.sizes > 1).tolist():
            keys[n] = self[n].telling()[1]
        return keys


class Matched(NamedTuple):
    pairs: Pairs
    only_base: Results
    only_new: Results

    def among(self, base: Mask, new: Mask) -> "Matched":
        """Each side has a flag for every case of its table."""
        return Matched(
            self.pairs.touching(base, new), self.only_base.where(base), self.only_new.where(new)
        )


def stored_keys(results: Results) -> Iterator[tuple[str | None, int, int]]:
    """The `CaseKeys` that were worked out when these cases were checked."""
    for part in results.parts(_KEYS):
        yield from zip(*(part[name] for name in _KEYS), strict=True)


def match(base: Results, new: Results) -> Pairs:
    """By the stored keys. The two may be of one table."""
    found = pair(RunKeys.of(stored_keys(base)), RunKeys.of(stored_keys(new)))
    return matched(base, new, found).pairs


def matched(base: Results, new: Results, pairing: Pairing) -> Matched:
    """The pairs come in the order of the base."""
    pairs = Pairs(_side(base, pairing.base), _side(new, pairing.new))
    return Matched(
        pairs.pick(np.argsort(pairs.base.first.at)),
        base[pairing.base == UNPAIRED],
        new[pairing.new == UNPAIRED],
    )


def _side(results: Results, numbers: Ints) -> Side:
    results, numbers = results[numbers != UNPAIRED], numbers[numbers != UNPAIRED]
    sizes = np.bincount(numbers).astype(np.int32)
    if len(sizes) == len(numbers):
        return Side(results[np.argsort(numbers)], sizes)
    repeat = results.table.number("repeat")[results.at]
    return Side(results[np.lexsort((repeat, numbers))], sizes)
