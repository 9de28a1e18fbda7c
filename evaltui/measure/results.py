"""The cases of runs without their text: all that a report or a comparison counts.

They are held as columns of plain numbers, since a million objects would not fit in memory.
A number that is missing is NaN.
"""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, MutableSequence, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, compress, repeat
from operator import eq
from typing import Any, NamedTuple, TypeVar

from evaltui.model import Verdict

T = TypeVar("T")
H = TypeVar("H", bound=Hashable)
VERDICTS: tuple[Verdict, ...] = ("fail", "unchecked", "pass")
FAIL, UNCHECKED, PASS = range(3)


_floats: Callable[[], Any] = partial(array, "d")
_integers = partial(array, "q")


@dataclass(eq=False)
class Table:
    ids: Callable[[Sequence[int]], list[str]]  # looks up those of some keys
    key: Sequence[int] = field(default_factory=_integers)  # finds the case in the store; ascending
    verdict: MutableSequence[int] = field(
        default_factory=partial(array, "b")
    )  # its place in VERDICTS
    severity: MutableSequence[float] = field(default_factory=lambda: array("f"))
    cost: MutableSequence[float] = field(default_factory=_floats)
    latency_ms: MutableSequence[float] = field(default_factory=_floats)
    scores: dict[str, MutableSequence[float]] = field(default_factory=dict)
    # These three are empty where no case is sampled or repeated.
    weight: MutableSequence[float] = field(default_factory=_floats)
    repeat: MutableSequence[int] = field(default_factory=_integers)
    unit: MutableSequence[int] = field(default_factory=_integers)  # shared by repeats; else 0
    # These four are for reports only.
    length_ratio: MutableSequence[float] = field(default_factory=_floats)  # output ÷ reference
    checks: list[str] = field(default_factory=list)  # joined by +
    label: list[str | None] = field(default_factory=list)
    reference_label: list[str | None] = field(default_factory=list)
    people: dict[int, Verdict] = field(default_factory=dict)  # by position, where they gave one
    people_scores: dict[str, dict[int, float]] = field(default_factory=dict)  # by criterion


class Result(NamedTuple):
    """One case."""

    table: Table
    at: int

    @property
    def key(self) -> int:
        return self.table.key[self.at]

    @property
    def verdict(self) -> Verdict:
        return VERDICTS[self.table.verdict[self.at]]

    @property
    def severity(self) -> float:
        return self.table.severity[self.at]


class Results:
    """Some cases of a table, by their positions. With none given, all of them."""

    def __init__(self, table: Table, at: Iterable[int] | None = None) -> None:
        self.table = table
        self.at: Sequence[int] = range(len(table.key)) if at is None else array("i", at)

    def __len__(self) -> int:
        return len(self.at)

    def __iter__(self) -> Iterator[Result]:
        return map(Result, repeat(self.table), self.at)

    def __add__(self, other: "Results") -> "Results":
        return Results(self.table, chain(self.at, other.at))

    def of(self, column: Sequence[T]) -> Iterable[T]:
        """Their values in a column of the table."""
        return column if isinstance(self.at, range) else map(column.__getitem__, self.at)

    def numbers(self, column: Sequence[float]) -> Sequence[float]:
        return column if isinstance(self.at, range) else array("d", self.of(column))

    def where(self, flags: Iterable[object]) -> "Results":
        return Results(self.table, compress(self.at, flags))

    def grouped(self, values: Iterable[H]) -> dict[H, "Results"]:
        """`values` holds one for each of these cases."""
        groups: dict[H, array[int]] = defaultdict(partial(array, "i"))
        for at, value in zip(self.at, values, strict=True):
            groups[value].append(at)
        return {value: Results(self.table, at) for value, at in groups.items()}

    def marked(self) -> bytearray:
        """For each case of the table, whether it is among these."""
        marks = bytearray(len(self.table.key))
        for at in self.at:
            marks[at] = 1
        return marks

    def weight(self) -> float:
        return math.fsum(self.of(self.table.weight)) if self.table.weight else len(self)

    def keys(self) -> list[int]:
        return list(self.of(self.table.key))

    def ids(self, limit: int | None = None) -> list[str]:
        return self.table.ids(Results(self.table, self.at[:limit]).keys())


def joined(table: Table, parts: Iterable[Results]) -> Results:
    """In the table's order, each case once."""
    parts = list(parts)
    if len(parts) == 1:
        return parts[0]
    at = sorted(chain.from_iterable(part.at for part in parts))
    return Results(table, compress(at, map(int.__ne__, at, chain([-1], at))))


def present(values: Sequence[float]) -> bytes | None:
    """Whether each value is there, or None if all are."""
    return bytes(map(eq, values, values)) if math.isnan(sum(values)) else None
