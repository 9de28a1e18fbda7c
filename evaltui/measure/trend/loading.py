"""Load runs, or the days of a log, as a trend."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from functools import partial
from itertools import chain, pairwise, repeat, starmap
from operator import le
from typing import Any

from msgspec.structs import replace

from evaltui.checks.scales import COMPUTED
from evaltui.config import FILE_NAME, Section
from evaltui.errors import EvaltuiError
from evaltui.measure import indicators, kpis
from evaltui.measure.compare import pairs
from evaltui.measure.indicators import Columns, Indicator, is_empty, take, weights_of
from evaltui.measure.kpis import Kpi
from evaltui.measure.moments import design_effect
from evaltui.measure.trend import periods, regressions, trend
from evaltui.measure.trend.periods import Change, Period, Step
from evaltui.measure.trend.trend import Series, Trend
from evaltui.packed import Packed
from evaltui.store import cases, columns
from evaltui.stored import Run
from evaltui.text.timestamps import DAY, day_comes_first, to_epoch
from evaltui.workspace import Workspace

_FIRST = [Indicator("pass_rate", "Pass rate", "pass_rate", True, "share")]
_LAST = [
    Indicator("findings", "Findings", "findings", False, "share"),
    Indicator("errors", "Errors", "errors", False, "share"),
    Indicator("thumbs_up", "Thumbs up", "thumbs_up", True, "share"),
    Indicator("cost", "Cost per case", "cost", False, "money"),
    Indicator("latency_ms", "Mean latency", "latency_ms", False, "ms"),
]
_VERSIONS = {"model": "model", "prompt": "prompt_version", "data": "meta.data_version"}
# The checks' own scores say least, and come last.
_OVERLAPS = {f"scores.{name}" for name in COMPUTED}
_MOST_SCORES = 40

Owners = dict[Indicator, list[Run]]  # each measure, and the runs that it has a meaning for


class TrendSection(Section):
    timezone: str = "UTC"
    day_first: bool | None = None
    topics: bool = True
    split: str | None = None  # the field that an A/B test starts on


def settings(ws: Workspace) -> TrendSection:
    return ws.config.section("trend", TrendSection)


def is_log(ws: Workspace, run: Run) -> bool:
    """Whether its cases came over a day or more, and not in one sitting."""
    if span := columns.time_span(ws.db, run):
        return span >= DAY
    # Dates such as 03/04/2026 are stored as no time, but two of them are still two days.
    ends = cases.load(ws.db, [*run.rows[:1], *run.rows[-1:]])
    times = [time for end in ends if (time := to_epoch(end.case.timestamp, day_first=True))]
    return bool(times) and max(times) - min(times) >= DAY


def measures(ws: Workspace, runs: Sequence[Run]) -> Owners:
    """The usual measures. A score whose direction, scale or judge changed makes two."""
    kinds: dict[str, dict[tuple[Any, ...], list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        versions = columns.judge_versions(ws.db, run)
        for name, scale in run.scales.items():
            kinds[name][scale.higher_is_better, versions.get(name), scale.high > 1].append(run)
    found = {indicator: list(runs) for indicator in _FIRST}
    for name, variants in list(kinds.items())[:_MOST_SCORES]:
        for number, ((higher, *_), owners) in enumerate(variants.items()):
            scale, since = owners[-1].scales[name], f" (from {owners[0].name})" * bool(number)
            measure, span = f"scores.{name}", scale.high - scale.low
            own = Indicator(
                measure + since, name + since, measure, higher, low=scale.low, span=span
            )
            found[own] = owners
    found |= {indicator: list(runs) for indicator in _LAST}
    return dict(sorted(found.items(), key=lambda item: item[0].measure in _OVERLAPS))


def over_runs(ws: Workspace, runs: Sequence[Run], people: bool = False) -> Trend:
    """One point for each checked run, in the order in which they were made."""
    runs = _in_order(ws, runs)
    if not runs:
        raise EvaltuiError("There are no runs here yet. Start with: evaltui import FILE")
    owners, targets = _watched(ws, runs)
    found = _load(ws, runs, owners, {"question_hash"}, people)
    rows = _rows_of(runs, found)
    for per in {indicator.per for indicator in owners} - {None}:
        # Conversation 1 of one run is not conversation 1 of the next.
        names = found[str(per)]
        found[str(per)] = Packed(
            None if name in (None, "") else (n, name)
            for n, some in enumerate(rows)
            for name in take(names, some)
        )
    points = [Period(run.name, run.name, some) for run, some in zip(runs, rows, strict=True)]
    series = list(_series(owners, targets, found, points, found["repeats"]))
    groups = _families(runs, found)
    changes: list[Change] = []
    for family in groups:
        changes += _changes(found, points, family)
        trend.watch([s for s in series if s.indicator != _FIRST[0]], family, shortest_baseline=1)
        if series and series[0].indicator == _FIRST[0]:
            series[0].shifts += regressions.paired_falls(
                family,
                rows,
                series[0].figures,
                found["pass_rate"],
                found["question_hash"],
                lambda some: list(pairs.keys_of(ws, take(found["key"], some))),
            )
    links = {new: old for family in groups for old, new in pairwise(family)}
    notes = ["Only runs on the same questions are joined and compared."] * (len(groups) > 1)
    changes.sort(key=lambda change: change.period)
    return Trend(_title(runs), "run", points, found["key"], series, changes, "", links, notes)


def akin(ws: Workspace, run: Run) -> list[Run]:
    """The runs on the same questions as this one, and itself."""
    runs = _in_order(ws, ws.runs())
    found = columns.load(ws.db, runs, ["question_hash"])
    families = ([runs[n] for n in family] for family in _families(runs, found))
    return next((family for family in families if run.id in {r.id for r in family}), [run])


def over_time(
    ws: Workspace,
    runs: Sequence[Run],
    step: Step | None = None,
    zone: str | None = None,
    people: bool = False,
) -> Trend:
    """The cases of `runs` together, by their timestamps."""
    options = settings(ws)
    zone = zone or options.timezone
    owners, targets = _watched(ws, runs)
    group = kpis.group_column(targets.values())
    found = _load(ws, runs, owners, {"time"}, people)
    title = _title(runs)
    notes = _read_missing_times(ws, found, options.day_first)
    if found["time"].count(None) or not all(starmap(le, pairwise(found["time"]))):
        _sort_by_time(found)
    if not found["time"]:
        raise EvaltuiError(f"{title} cannot be drawn over time. {' '.join(notes)}".strip())
    times = found["time"] = array("d", found["time"])
    step = step or periods.fitting_step(times)
    points = periods.cut(times, step, _zone(zone))
    series = list(_series(owners, targets, found, points, found[group or "repeats"]))
    trend.watch(series, range(len(points)))
    keys, weights = found["key"], weights_of(found)
    if options.topics:
        series += trend.rising_topics(
            points,
            weights,
            lambda some: columns.column(ws.db, "title", [keys[row] for row in some]),
            partial(_redacted, ws),
        )
    if weights:
        notes.append(f"Estimated from a sample: {len(keys):,} of about {sum(weights):,.0f} cases.")
    changes = sorted(_changes(found, points, range(len(points))), key=lambda change: change.period)
    links = {n: n - 1 for n in range(1, len(points))}
    return Trend(title, step, points, keys, series, changes, zone, links, notes)


def _sort_by_time(found: dict[str, Sequence[Any]]) -> None:
    """Cases with no time are dropped."""
    times = array("d", (time or 0 for time in found["time"]))
    order = array("q", sorted((n for n, time in enumerate(times) if time), key=times.__getitem__))
    for name, column in found.items():
        if name == "key":
            found[name] = array("q", take(column, order))
        elif is_empty(column):
            found[name] = Packed(repeat(None, len(order)))
        else:
            found[name] = Packed(take(column, order))


def _redacted(ws: Workspace, text: str) -> str:
    from evaltui.redact.redactor import Redactor

    return Redactor.from_config(ws.config).text(text)


def _title(runs: Sequence[Run]) -> str:
    return runs[0].name if len(runs) == 1 else f"{len(runs):,} runs"


def _families(runs: Sequence[Run], found: Columns) -> list[list[int]]:
    if len(runs) == 1:
        return [[0]]
    asked = [set(take(found["question_hash"], some)) for some in _rows_of(runs, found)]
    return regressions.families([r.stem for r in runs], [r.info.label for r in runs], asked)


def _in_order(ws: Workspace, runs: Sequence[Run]) -> list[Run]:
    return pairs.oldest_first(ws, [run for run in runs if run.ranked])


def _watched(ws: Workspace, runs: Sequence[Run]) -> tuple[Owners, dict[Indicator, Kpi]]:
    """A KPI that only sets a target for one of the usual measures shares its chart."""
    owners, targets = measures(ws, runs), {}
    for kpi in kpis.applying(ws.config, runs):
        own = kpi.indicator
        same = (
            usual
            for usual in owners
            if usual not in targets
            and replace(
                own,
                name=usual.name,
                title=usual.title,
                low=usual.low,
                span=usual.span,
                combine="mean",
            )
            == usual
            and not own.per
        )
        indicator = next(same, None) or replace(own, name=f"kpis.{own.name}")
        owners.setdefault(indicator, [run for run in runs if kpi.applies_to(run)])
        targets[indicator] = kpi
    return owners, targets


def _load(
    ws: Workspace, runs: Sequence[Run], owners: Owners, extra: set[str], people: bool
) -> dict[str, Sequence[Any]]:
    needs = {name for indicator in owners for name in indicator.needs}
    found = columns.load(ws.db, runs, {*needs, *extra, *_VERSIONS.values(), "repeats"}, people)
    sizes = [len(some) for some in _rows_of(runs, found)]

    def each_case(of_runs: Iterable[Any]) -> Iterator[Any]:
        return chain.from_iterable(map(repeat, of_runs, sizes))

    versions = [
        (info.model, info.prompt_version or _prompt_name(info.prompt), info.data_version)
        for info in (run.info for run in runs)
    ]
    for name, whole in zip(_VERSIONS.values(), zip(*versions, strict=True), strict=False):
        if any(whole):
            both = zip(found[name], each_case(whole), strict=True)
            found[name] = Packed((own or usual) if usual else own for own, usual in both)
    for indicator, its_runs in owners.items():
        if len(its_runs) < len(runs):
            ids = {run.id for run in its_runs}
            found[f"runs of {indicator.name}"] = Packed(each_case(run.id in ids for run in runs))
    return found


def _prompt_name(prompt: str | None) -> str | None:
    from hashlib import sha256

    return prompt and "#" + sha256(prompt.encode(errors="replace")).hexdigest()[:6]


def _rows_of(runs: Sequence[Run], found: Columns) -> list[range]:
    """Where each run's cases lie in the columns."""
    keys, ends = found["key"], [0]
    for run in runs:
        later = range(ends[-1], len(keys))
        ends.append(ends[-1] + bisect_right(later, False, key=lambda n: keys[n] not in run.rows))
    return [range(start, stop) for start, stop in pairwise(ends)]


def _series(
    owners: Owners,
    targets: dict[Indicator, Kpi],
    found: Columns,
    points: Sequence[Period],
    units: Sequence[Any],
) -> Iterator[Series]:
    effects = [1.0] * len(points)
    if any(units):
        # Taken once, on the verdicts, for all measures.
        lead = found["pass_rate"] if any(found["pass_rate"]) else found["findings"]
        effects = [design_effect(take(lead, p.rows), None, take(units, p.rows)) for p in points]
        if "time" in found:  # the days of one log are alike in this
            effects = [sum(effects) / len(effects)] * len(effects)
    for indicator in owners:
        column = found[indicator.measure]
        if indicator.missing is None and is_empty(column):
            continue
        readings = indicators.read(indicator, found)
        if mask := found.get(f"runs of {indicator.name}"):
            both = zip(readings.values, mask, strict=True)
            readings = readings._replace(values=Packed(v if own else None for v, own in both))
        if indicator.name == "errors" and not any(readings.values):
            continue
        series = trend.series_of(readings, points, effects)
        if kpi := targets.get(indicator):
            series.goal, series.target = kpi.bar.value, kpi.target
        if any(figure.cases for figure in series.figures):
            yield series


def _changes(found: Columns, points: Sequence[Period], among: Sequence[int]) -> Iterator[Change]:
    rows = [points[n].rows for n in among]
    for kind, name in _VERSIONS.items():
        for change in periods.find_changes(kind, found[name], rows):
            yield change._replace(period=among[change.period])


def _read_missing_times(
    ws: Workspace, found: dict[str, Sequence[Any]], day_first: bool | None
) -> list[str]:
    """Settle dates such as 03/04/2026 by the log's other dates, and say what stays unread."""
    times, keys = found["time"], found["key"]
    missing = array("q", (n for n, time in enumerate(times) if time is None))
    if not missing:
        return []

    def spellings(rows: Sequence[int]) -> Iterator[Any]:
        return (stored.case.timestamp for stored in cases.load(ws.db, (keys[n] for n in rows)))

    some = list(spellings(missing[:: len(missing) // 200 + 1]))
    if day_first is None:
        day_first = day_comes_first(list(spellings(range(0, len(keys), len(keys) // 1000 + 1))))
    if day_first is not None and any(to_epoch(value, day_first) for value in some):
        read = (to_epoch(value, day_first) for value in spellings(missing))
        times = found["time"] = Packed(next(read) if time is None else time for time in times)
    if not (left := times.count(None)):
        return []
    count = "No case has a" if left == len(times) else f"Left out: {left:,} with no"
    odd = next((v for v in some if v not in (None, "") and not to_epoch(v, day_first)), None)
    if odd is None:
        return [f"{count} timestamp."]
    if to_epoch(odd, day_first=True):
        advice = f"could be either of two dates; set day_first under [trend] in {FILE_NAME}"
    else:
        advice = "is not a known spelling of a date with its year"
    return [f'{count} usable timestamp. "{str(odd)[:40]}" {advice}.']


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    if name.upper() == "UTC":
        return UTC
    try:
        if name[:1] in "+-":
            return datetime.strptime(name, "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise EvaltuiError(
            f'There is no time zone "{name}". Name one such as Europe/Berlin, or write +05:30.'
        ) from None
