"""Cases that two runs both have, as positions in their tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from operator import not_
from typing import NamedTuple

from evaltui.measure.results import FAIL, PASS, Result, Results


class Pair(NamedTuple):
    """One case in both runs, each side with all of its repeats."""

    base: Results
    new: Results

    @property
    def id(self) -> str:
        return "".join(self.new.ids(1))

    @property
    def flaky(self) -> bool:
        return any({PASS, FAIL} <= set(side.of(side.table.verdict)) for side in self)

    def telling(self) -> tuple[Result, Result]:
        """Of the repeats, the two answers that show the change best."""
        base, new = (
            sorted(side, key=lambda r: (r.table.verdict[r.at], -r.severity)) for side in self
        )
        before, after = (sum(side.of(side.table.verdict)) / len(side) for side in self)
        return (base[0], new[-1]) if after > before else (base[-1], new[0])


@dataclass(eq=False)
class Pairs:
    """Nearly all pairs have one answer a side, so `base` and `new` hold the first of each."""

    base: Results
    new: Results
    repeats: Mapping[int, Pair]  # the others in full, by their first new answer

    def __len__(self) -> int:
        return len(self.new)

    def __getitem__(self, n: int) -> Pair:
        ours, theirs = self.base.at[n], self.new.at[n]
        return self.repeats.get(theirs) or Pair(
            Results(self.base.table, [ours]), Results(self.new.table, [theirs])
        )

    def __iter__(self) -> Iterator[Pair]:
        return map(self.__getitem__, range(len(self)))

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs(self.base + other.base, self.new + other.new, self.repeats)

    @cached_property
    def repeated(self) -> list[int]:
        """Which of these have repeats."""
        known = map(self.repeats.__contains__, self.new.at) if self.repeats else ()
        return list(compress(range(len(self)), known))

    def pick(self, order: Sequence[int]) -> "Pairs":
        base, new = (Results(s.table, map(s.at.__getitem__, order)) for s in (self.base, self.new))
        return Pairs(base, new, self.repeats)

    def where(self, flags: Iterable[object]) -> "Pairs":
        kept = bytes(map(bool, flags))
        return Pairs(self.base.where(kept), self.new.where(kept), self.repeats)

    def without(self, others: "Pairs") -> "Pairs":
        return self.where(map(not_, self.new.of(others.new.marked())))

    def touching(self, base: Sequence[int], new: Sequence[int]) -> "Pairs":
        """Those with a flagged answer. Each side has a flag for every case of its table."""
        flags = bytearray(map(max, self.base.of(base), self.new.of(new)))
        for n in self.repeated:
            flags[n] = any(self[n].base.of(base)) or any(self[n].new.of(new))
        return self.where(flags)

    def worst_first(self) -> "Pairs":
        severity = self.new.numbers(self.new.table.severity)
        return self.pick(sorted(range(len(self)), key=severity.__getitem__, reverse=True))

    def answers(self) -> tuple[Results, Results]:
        """Each side with all of its repeats."""
        later = [self[n] for n in self.repeated]
        base, new = (
            side + Results(side.table, (at for pair in later for at in pair[n].at[1:]))
            for n, side in enumerate((self.base, self.new))
        )
        return base, new
