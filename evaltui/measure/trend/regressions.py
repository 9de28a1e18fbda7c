"""Drift over runs. Only runs on the same questions are compared, and their verdicts in pairs."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from heapq import nsmallest

from evaltui.measure import stats
from evaltui.measure.indicators import Figure, take
from evaltui.measure.pairing import Keys, pair
from evaltui.measure.trend.drift import Shift

_PROBES = 40
_LOOK_BACK = 7  # runs; a slow slide shows against an older one
_CHANCE = 0.05  # of any false alarm, up to 25 runs; from there on it is 0.2% a run
_MOST_TESTS = 25


def families(
    names: Sequence[str], labels: Sequence[str], questions: Sequence[set[int]]
) -> list[list[int]]:
    """Runs of one configuration label that have one name, or half their questions in common."""
    found: list[list[int]] = []
    probes = [nsmallest(_PROBES, asked - {0}) for asked in questions]

    def akin(old: int, new: int) -> bool:
        small, large = sorted((old, new), key=lambda n: len(questions[n]))
        shared = len(questions[large].intersection(probes[small]))
        alike = names[old] == names[new] or 2 * shared >= max(1, len(probes[small]))
        return alike and labels[old] == labels[new]

    for run in range(len(names)):
        latest_first = sorted(found, key=lambda family: -family[-1])
        if family := next((f for f in latest_first if akin(f[-1], run)), None):
            family.append(run)
        else:
            found.append([run])
    return found


def paired_falls(
    family: Sequence[int],
    rows: Sequence[range],
    figures: Sequence[Figure],
    passes: Sequence[int | None],
    questions: Sequence[Hashable],
    keys: Callable[[range], Sequence[Keys]],
) -> Iterator[Shift]:
    """Runs that broke more cases than they fixed, beyond chance. New cases play no part."""
    runs = [run for run in family if figures[run].cases]
    chance = _CHANCE / min(_MOST_TESTS, max(1, len(runs) - 1))

    @lru_cache(maxsize=_LOOK_BACK + 2)
    def asked(run: int) -> dict[int | None, set[Hashable]]:
        """A run's questions, by their outcome."""
        found: dict[int | None, set[Hashable]] = {0: set(), 1: set(), None: set()}
        for question, passed in zip(
            take(questions, rows[run]), take(passes, rows[run]), strict=True
        ):
            found[passed].add(question)
        return found

    def fell(old: int, new: int) -> bool:
        # Matching the questions alone is quick, and rules out most pairs of runs.
        lost, won = len(asked(old)[1] & asked(new)[0]), len(asked(old)[0] & asked(new)[1])
        distinct = all(sum(map(len, asked(run).values())) == len(rows[run]) for run in (old, new))
        if distinct and (lost <= won or stats.sign_test(won, lost) > 10 * chance):
            return False
        before, after = take(passes, rows[old]), take(passes, rows[new])
        changes = [
            _rate(after, theirs) - _rate(before, ours)
            for ours, theirs in pair(keys(rows[old]), keys(rows[new])).pairs
        ]
        won, lost = sum(change > 0 for change in changes), sum(change < 0 for change in changes)
        return lost > won and stats.sign_test(won, lost) <= chance

    since = 0
    for n in range(1, len(runs)):
        for earlier in dict.fromkeys([n - 1, max(since, n - _LOOK_BACK)]):
            old, new = runs[earlier], runs[n]
            if fell(old, new):
                yield Shift(new, new, new, figures[old].moments.mean, figures[new].moments.mean)
                since = n
                break


def _rate(passes: Sequence[int | None], repeats: list[int]) -> float:
    """NaN where no repeat was checked, which is neither a gain nor a loss."""
    known = [passed for n in repeats if (passed := passes[n]) is not None]
    return sum(known) / len(known) if known else float("nan")
