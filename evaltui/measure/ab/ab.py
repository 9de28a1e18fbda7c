"""An A/B test: two groups of one run's traffic, compared on the team's KPIs."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from evaltui.checks.bars import name_words
from evaltui.errors import EvaltuiError
from evaltui.measure import indicators, kpis
from evaltui.measure.ab import difference
from evaltui.measure.ab.difference import Contrast
from evaltui.measure.indicators import Figure, Readings, numbered, take
from evaltui.measure.kpis import Kpi
from evaltui.measure.trend import loading
from evaltui.measure.units import show, show_change
from evaltui.records import to_text
from evaltui.render.document import Cell, Document, Section, Tone
from evaltui.store import columns
from evaltui.stored import Run
from evaltui.workspace import Workspace

_OWN_FIELDS = {"model": "model", "prompt": "prompt_version", "prompt_version": "prompt_version"}
_SPLIT_NAMES = ("variant", "arm", "experiment", "treatment", "ab", "bucket", "group", "cohort")
_CONTROL_NAMES = ("control", "baseline", "base", "a", "old", "off", "false", "0", "current")
_MOST_GROUPS = 12
_TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "mixed": "warn", "unclear": "warn"}


class Group(NamedTuple):
    name: str
    rows: Sequence[int]


class AbTest(NamedTuple):
    run: Run
    field: str
    a: Group
    b: Group
    others: list[str]  # the field's other values
    contrasts: list[Contrast]
    kpis: dict[str, Kpi]
    keys: Sequence[int]
    warnings: list[str]


def fields(ws: Workspace, run: Run) -> list[str]:
    """What the run could be split by, the likeliest first."""
    found = columns.meta_fields(ws.db, run, _MOST_GROUPS)
    measured = {kpi.indicator.measure for kpi in kpis.configured(ws.config)}
    found = [field for field in found if f"meta.{field}" not in measured]
    own = columns.load(ws.db, [run], ["model", "prompt_version"])
    found += [name for name in ("prompt", "model") if len(set(own[_OWN_FIELDS[name]])) > 1]
    return sorted(found, key=lambda field: not is_split(ws, field))


def is_split(ws: Workspace, field: str) -> bool:
    """Whether the settings, or else its own name, say that a field marks an experiment."""
    if chosen := loading.settings(ws).split:
        return field == chosen.removeprefix("meta.")
    return any(word in _SPLIT_NAMES for word in name_words(field))


def usual_field(ws: Workspace, run: Run) -> str:
    if chosen := loading.settings(ws).split:
        return chosen
    found = fields(ws, run)
    if found and (len(found) == 1 or is_split(ws, found[0])):
        return found[0]
    raise EvaltuiError(f"Say which field splits {run.name}, with --by. {_choices(found)}")


def compare_groups(
    ws: Workspace,
    run: Run,
    field: str,
    names: Sequence[str | None] = (None, None),
    unit: str | None = None,
) -> AbTest:
    """`unit` is the field that was randomised, such as a user's id, where that is not the case."""
    own = {kpi.indicator.name: kpi for kpi in kpis.applying(ws.config, [run])}
    measures = [kpi.indicator for kpi in own.values()] or list(loading.measures(ws, [run]))
    split = _OWN_FIELDS.get(field) or kpis.meta_column(field)
    together = kpis.meta_column(unit) if unit else kpis.group_column(own.values()) or "repeats"
    needs = {name for indicator in measures for name in indicator.needs}
    found = columns.load(ws.db, [run], {*needs, split, together, "time"})
    groups = _groups(found[split])
    if len(groups) < 2:
        has = f"only one value of {field}" if groups else f"no field {field}"
        raise EvaltuiError(f"{run.name} has {has}. {_choices(fields(ws, run))}")
    numbers = numbered(found[together])
    units = numbers if any(found[together]) else None
    if unit and not units:
        raise EvaltuiError(f"{run.name} has no field {unit}.")
    a, b = _pick(groups, names, field)
    every = [indicators.read(indicator, found) for indicator in measures]
    # With no KPIs, only the usual measures that this run has.
    every = [readings for readings in every if own or not readings.problem]
    warnings = [f"{r.indicator.title}: {r.problem}." for r in every if r.problem]
    warnings += _doubts(numbers, found["time"], a, b, together)
    others = [name for name in groups if name not in (a.name, b.name)]
    contrasts = difference.contrast_groups(every, a.rows, b.rows, units)
    return AbTest(run, field, a, b, others, contrasts, own, found["key"], warnings)


def document(test: AbTest) -> Document:
    a, b, verdict = test.a, test.b, difference.overall(test.contrasts)
    table = Section(
        "KPIs" if test.kpis else "Measures",
        ["", a.name, b.name, "change", "", "95% interval"],
        [_row(test, contrast) for contrast in test.contrasts],
        ["Intervals are unpaired. Verdicts allow for the number of measures."],
    )
    sections = [table]
    if test.kpis:
        rows = [_target_row(test, contrast) for contrast in test.contrasts]
        sections.append(Section("Targets", ["", "target", a.name, b.name, "owner"], rows))
    else:
        table.notes.append("Name your own measures under [kpis] in evaltui.toml.")
    total = len(a.rows) + len(b.rows)
    return Document(
        "A/B test",
        f"{test.run.name}, split by {test.field}",
        Cell(verdict, _TONES[verdict]),
        _sentence(test),
        [
            Cell(
                f"{group.name}: {len(group.rows):,} cases",
                "",
                len(group.rows) / total,
                partial(take, test.keys, group.rows),
                about=f"{test.field} {group.name}",
            )
            for group in (a, b)
        ],
        warnings=test.warnings,
        sections=sections,
        footer=f"Other groups: {', '.join(test.others[:_MOST_GROUPS])}." if test.others else "",
    )


def as_json(test: AbTest) -> dict[str, Any]:
    def figure(found: Figure) -> dict[str, Any]:
        interval = found.interval and list(found.interval)
        return {"value": found.value, "interval": interval, "n": found.cases}

    return {
        "run": test.run.name,
        "field": test.field,
        "a": {"name": test.a.name, "cases": len(test.a.rows)},
        "b": {"name": test.b.name, "cases": len(test.b.rows)},
        "verdict": difference.overall(test.contrasts),
        "measures": [
            {
                "name": readings.indicator.name,
                "a": figure(a),
                "b": figure(b),
                "difference": change and change.value,
                "interval": change and [change.low, change.high],
                "p": change and change.p,
                "verdict": verdict,
            }
            for readings, a, b, change, verdict in test.contrasts
        ],
        "warnings": test.warnings,
    }


def _choices(found: Sequence[str]) -> str:
    return f"It can be split by: {', '.join(found)}." if found else "No field splits it in groups."


def _groups(column: Sequence[Any]) -> dict[str, Sequence[int]]:
    """Largest first. Values that differ only in letter case or padding are one group."""
    spellings: dict[str, str] = {}
    names = {}
    for value in dict.fromkeys(column):
        if value is not None and (text := to_text(value).strip()):
            names[value] = spellings.setdefault(text.casefold(), text)
    groups: dict[str, array[int]] = defaultdict(lambda: array("q"))
    for row, value in enumerate(column):
        if value in names:
            groups[names[value]].append(row)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _pick(groups: dict[str, Sequence[int]], names: Sequence[str | None], field: str) -> list[Group]:
    known = {name.casefold(): name for name in groups}
    listed = ", ".join(list(groups)[:_MOST_GROUPS])
    for name in filter(None, names):
        if name.casefold() not in known:
            raise EvaltuiError(f"No case has {field} {name}. Its values are: {listed}.")
    a, b = (name and known[name.casefold()] for name in names)
    if a and a == b:
        raise EvaltuiError(f"Name two different values of {field}: {listed}.")
    free = [name for name in groups if name not in (a, b)]
    if not a:
        controls = (known[name] for name in _CONTROL_NAMES if known.get(name) in free)
        # Without a telling name, the baseline is the one that was there first.
        a = next(controls, None) or min(free[: 1 if b else 2], key=lambda name: groups[name][0])
    b = b or next(name for name in free if name != a)
    return [Group(a, groups[a]), Group(b, groups[b])]


def _doubts(
    units: Sequence[Any], times: Sequence[Any], a: Group, b: Group, together: str
) -> list[str]:
    doubts = []
    if both := set(take(units, a.rows)).intersection(take(units, b.rows)) - {None, ""}:
        doubts.append(
            f"{len(both):,} values of {together.removeprefix('meta.')} have cases in both groups, "
            "which blurs the difference."
        )
    first, second = (sorted(filter(None, take(times, g.rows))) for g in (a, b))
    if min(len(first), len(second)) >= 20:
        # The middle halves of two groups that ran side by side overlap.
        starts, ends = zip(
            *((t[len(t) // 4], t[-len(t) // 4]) for t in (first, second)), strict=True
        )
        if max(starts) > min(ends):
            doubts.append(
                "The groups ran at different times, so anything else that changed between them "
                "shows as a difference too."
            )
    return doubts


def _sentence(test: AbTest) -> str:
    parts = []
    for verdict in ("better", "worse"):
        titles = [c.readings.indicator.title for c in test.contrasts if c.verdict == verdict]
        parts += [f"{verdict} on {'; '.join(titles)}"] if titles else []
    if not parts:
        return f"No difference between {test.a.name} and {test.b.name} is beyond noise."
    return f"Against {test.a.name}, {test.b.name} is {', but '.join(parts)}."


def _row(test: AbTest, contrast: Contrast) -> list[Cell]:
    readings, change = contrast.readings, contrast.difference
    indicator = readings.indicator
    points = " pts" * (indicator.unit == "share")
    settled = contrast.verdict != "unclear"
    leaning = "unclear" if contrast.leans == "unclear" else f"leans {contrast.leans}"
    ends = (
        change and f"{show_change(indicator, change.low)} to {show_change(indicator, change.high)}"
    )
    moved = Cell("–")
    if change:
        moved = Cell(
            show_change(indicator, change.value) + points,
            cases=lambda: take(test.keys, readings.rows_behind([*test.a.rows, *test.b.rows])),
        )
    return [
        Cell(indicator.title),
        _value(test, readings, test.a, contrast.a),
        _value(test, readings, test.b, contrast.b),
        moved,
        Cell(contrast.verdict, _TONES[contrast.verdict]) if settled else Cell(leaning, "dim"),
        moved.aside(ends or "too few cases"),
    ]


def _value(test: AbTest, readings: Readings, group: Group, figure: Figure) -> Cell:
    def cases() -> Sequence[int]:
        return take(test.keys, readings.rows_behind(group.rows))

    return Cell(show(readings.indicator, figure.value), cases=cases if figure.cases else None)


def _target_row(test: AbTest, contrast: Contrast) -> list[Cell]:
    kpi = test.kpis[contrast.readings.indicator.name]
    results = (kpis.KpiResult(kpi, contrast.readings, f, ()) for f in (contrast.a, contrast.b))
    return [
        Cell(kpi.indicator.title),
        Cell(kpi.target),
        *(Cell(result.status, kpis.TONES[result.status]) for result in results),
        Cell(kpi.owner or "–", "dim"),
    ]
