"""Cuts a log into hours, days or weeks, and finds where its set-up changed."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from typing import Literal, NamedTuple

from evaltui.errors import EvaltuiError
from evaltui.measure.indicators import take
from evaltui.text.timestamps import DAY

Step = Literal["hour", "day", "week"]
MOST_PERIODS = 2_000
_LONGEST_GAP = 14  # more empty periods in a row than this are drawn as this many
_ARRIVES, _STAYS = 0.05, 0.01  # the share of a period at which a version counts as in use


class Period(NamedTuple):
    name: str  # an ISO date or time, or a run's name
    label: str  # shorter, for an axis
    rows: range


class Change(NamedTuple):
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


def fitting_step(times: Sequence[float]) -> Step:
    span = times[-1] - times[0]
    if span < 2 * DAY and not _dates_only(times):
        return "hour"
    return "day" if len({time // DAY for time in times}) <= 180 else "week"


def cut(times: Sequence[float], step: Step, zone: tzinfo) -> list[Period]:
    """`times` are in order. A day runs from midnight to midnight in `zone`."""
    if _dates_only(times):
        zone = UTC  # a date with no time of day is that date everywhere
    periods: list[Period] = []
    row = empty = 0
    start = _floor(times[0], step, zone)
    while row < len(times):
        end = _next(start, step)
        stop = bisect_left(times, end.timestamp(), row)
        periods.append(_period(start, step, range(row, stop)))
        empty = 0 if stop > row else empty + 1
        start, row = (end if empty < _LONGEST_GAP else _floor(times[row], step, zone)), stop
        if len(periods) > MOST_PERIODS:
            raise EvaltuiError(
                f"That makes over {MOST_PERIODS:,} {step}s. Choose a longer step with --by."
            )
    return periods


def find_changes(kind: str, column: Sequence[str | None], rows: Sequence[range]) -> list[Change]:
    """Where the versions in use change. A steady split between two of them is no change."""
    changes: list[Change] = []
    for (was, before), (now, after) in pairwise(_in_use(column, rows)):
        if before == after:
            continue
        last = changes[-1] if changes else None
        # A switch at noon leaves both versions in one period, and is still one change.
        if last and last.period == was and set(last.before) < set(before) > set(after):
            changes.pop()
            if after != last.before:
                changes.append(last._replace(after=after))
            else:
                changes += [last, Change(now, kind, before, after)]
        else:
            changes.append(Change(now, kind, before, after))
    return changes


def _in_use(
    column: Sequence[str | None], periods: Sequence[range]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    used: set[str] = set()
    shares: dict[str, float] = {}
    for position, rows in enumerate(periods):
        counts = Counter(take(column, rows))
        del counts[None]
        if not (total := counts.total()):
            continue
        # A small period may miss a rare version by chance, which is not its end.
        missed = {name for name in used if (1 - shares[name]) ** total > 0.001 and not counts[name]}
        arrived = {name for name, count in counts.items() if count >= _ARRIVES * total} - used
        stayed = {name for name in used if counts[name] >= _STAYS * total}
        used = arrived | stayed | (set() if arrived else missed)
        shares = {name: (counts[name] / total + shares.get(name, 0)) / 2 for name in used}
        shares = {name: share / sum(shares.values()) for name, share in shares.items()}
        yield position, tuple(sorted(map(str, used)))


def _dates_only(times: Sequence[float]) -> bool:
    return all(time % DAY == 0 for time in times)


def _floor(time: float, step: Step, zone: tzinfo) -> datetime:
    moment = datetime.fromtimestamp(time, zone).replace(minute=0, second=0, microsecond=0)
    if step == "hour":
        return moment
    return moment.replace(hour=0, fold=0) - timedelta(moment.weekday() if step == "week" else 0)


def _next(start: datetime, step: Step) -> datetime:
    if step == "hour":  # by the clock, an hour repeats or is skipped twice a year
        return datetime.fromtimestamp(start.timestamp() + 3600, start.tzinfo)
    return start + timedelta(7 if step == "week" else 1)


def _period(start: datetime, step: Step, rows: range) -> Period:
    day = f"{start.day} {start:%b}"
    if step == "hour":
        return Period(start.isoformat(timespec="minutes"), f"{day} {start:%H:%M}", rows)
    return Period(start.date().isoformat(), day, rows)
