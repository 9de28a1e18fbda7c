"""An A/B test: two groups of one run's traffic, compared on the team's KPIs."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from evaltui.checks.bars import name_words
from evaltui.errors import EvaltuiError
from evaltui.golden.entry import MARK
from evaltui.measure import kpi_settings, kpis, readings
from evaltui.measure.ab import difference
from evaltui.measure.ab.difference import Cohort
from evaltui.measure.cells import TONES, figure
from evaltui.measure.estimate import ALONE
from evaltui.measure.groups import redacted_names
from evaltui.measure.indicators import meta_column
from evaltui.measure.table import Results, Table, load_runs
from evaltui.measure.trend.loading import usual_measures
from evaltui.measure.trend.settings import trend_settings
from evaltui.records import to_text
from evaltui.redact.door import Door
from evaltui.render.document import Cell, Document, Section
from evaltui.store import columns
from evaltui.stored import Run
from evaltui.workspace import Workspace

_OWN_FIELDS = {"model": "model", "prompt": "prompt_version", "prompt_version": "prompt_version"}
_SPLIT_NAMES = ("variant", "arm", "experiment", "treatment", "ab", "bucket", "group", "cohort")
_CONTROL_NAMES = ("control", "baseline", "base", "a", "old", "off", "false", "0", "current")
_MOST_GROUPS = 12


class AbTest:
    """`unit` is the field that was randomised, such as a user's id, where that is not the case."""

    def __init__(
        self,
        ws: Workspace,
        run: Run,
        field: str,
        names: Sequence[str | None] = (None, None),
        unit: str | None = None,
    ) -> None:
        self.run, self.field = run, field
        self.kpis = kpi_settings.applying(ws.config, [run])  # one for each difference, or none
        indicators = [each.indicator for each in self.kpis or usual_measures(ws, [run])]
        table = load_runs(ws, [run])
        table.cluster_by = meta_column(unit) if unit else table.cluster_by
        table.fetch("time", _column(field), *(name for each in indicators for name in each.columns))
        groups = _groups(table, field)
        if len(groups) < 2:
            has = f"only one value of {field}" if groups else f"no field {field}"
            raise EvaltuiError(f"{run.name} has {has}. {_choices(fields(ws, run))}")
        if unit and table.clusters is None:
            raise EvaltuiError(f"{run.name} has no field {unit}.")
        self.a, self.b = a, b = _pick(groups, names, field)
        self.others = [name for name in groups if name not in (a.name, b.name)]

        in_order = table.all()[np.argsort(table.number("time"), kind="stable")]
        measures = [readings.read(indicator, in_order) for indicator in indicators]
        if not self.kpis:
            measures = [each for each in measures if not each.problem]  # those that this run has
        self.differences = difference.differences(measures, a.cases, b.cases)
        problems = [f"{each.indicator.title}: {each.problem}." for each in measures if each.problem]
        self.warnings = problems + _overlap(a.cases, b.cases) + _different_times(a.cases, b.cases)

    def redacted(self, door: Door) -> "AbTest":
        """A copy to hand on. The names of its groups are the only case text in it."""
        names = [self.a.name, self.b.name, *self.others[:_MOST_GROUPS]]
        clean = copy(self)
        a, b, *clean.others = redacted_names(names, self.field, door)
        clean.a, clean.b = Cohort(a, self.a.cases), Cohort(b, self.b.cases)
        return clean


def fields(ws: Workspace, run: Run) -> list[str]:
    """What the run could be split by, the likeliest first."""
    measured = {kpi.indicator.measure for kpi in kpi_settings.configured(ws.config)}
    few = (name for name, n in columns.meta_fields(ws.db, run).items() if 2 <= n <= _MOST_GROUPS)
    found = [field for field in few if f"meta.{field}" not in measured and field != MARK]
    table = load_runs(ws, [run])
    table.fetch("model", "prompt_version")
    found += [name for name in ("prompt", "model") if len(_groups(table, name)) > 1]
    return sorted(found, key=lambda field: not is_split(ws, field))


def is_split(ws: Workspace, field: str) -> bool:
    """Whether the settings, or else its own name, say that a field marks an experiment."""
    if chosen := trend_settings(ws.config).split:
        return field == chosen.removeprefix("meta.")
    return any(word in _SPLIT_NAMES for word in name_words(field))


def usual_field(ws: Workspace, run: Run) -> str:
    if chosen := trend_settings(ws.config).split:
        return chosen
    found = fields(ws, run)
    if found and (len(found) == 1 or is_split(ws, found[0])):
        return found[0]
    raise EvaltuiError(f"Say which field splits {run.name}, with --by. {_choices(found)}")


def document(test: AbTest) -> Document:
    a, b, verdict = test.a, test.b, difference.overall(test.differences)
    sections = [difference.section("KPIs" if test.kpis else "Measures", test.differences, a, b)]
    if test.kpis:
        sections.append(_targets(test))
    else:
        sections[0].notes.append("Name your own measures under [kpis] in evaltui.toml.")
    sizes = []
    for name, cases in (a, b):
        share = len(cases) / (len(a.cases) + len(b.cases))
        about = f"{test.field} {name}"
        sizes.append(figure(f"{name}: {len(cases):,} cases", cases, bar=share, about=about))
    return Document(
        "A/B test",
        f"{test.run.name}, split by {test.field}",
        verdict=Cell(verdict, TONES[verdict]),
        lead=_sentence(test),
        split=sizes,
        warnings=test.warnings,
        sections=sections,
        footer=f"Other groups: {', '.join(test.others[:_MOST_GROUPS])}." if test.others else "",
    )


def as_json(test: AbTest) -> dict[str, Any]:
    return {
        "run": test.run.name,
        "field": test.field,
        "a": {"name": test.a.name, "cases": len(test.a.cases)},
        "b": {"name": test.b.name, "cases": len(test.b.cases)},
        "verdict": difference.overall(test.differences),
        "measures": [each.as_json() for each in test.differences],
        "warnings": test.warnings,
    }


def _column(field: str) -> str:
    return _OWN_FIELDS.get(field) or meta_column(field)


def _choices(found: Sequence[str]) -> str:
    return f"It can be split by: {', '.join(found)}." if found else "No field splits it in groups."


def _groups(table: Table, field: str) -> dict[str, Results]:
    """Largest first. Values that differ only in letter case or padding are one group."""
    column = table.coded(_column(field))
    names = ["" if value is None else to_text(value).strip() for value in column.values]
    first_code: dict[str, int] = {}
    merged = [first_code.setdefault(name.casefold(), code) for code, name in enumerate(names)]
    groups = table.all().grouped(np.array(merged)[column.codes])
    largest_first = sorted(groups, key=lambda code: -len(groups[code]))
    return {names[code]: groups[code] for code in largest_first if names[code]}


def _pick(groups: dict[str, Results], names: Sequence[str | None], field: str) -> list[Cohort]:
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
        a = next(controls, None) or min(free[: 1 if b else 2], key=lambda name: groups[name].at[0])
    b = b or next(name for name in free if name != a)
    return [Cohort(a, groups[a]), Cohort(b, groups[b])]


def _overlap(a: Results, b: Results) -> list[str]:
    table = a.table
    units = table.repeats if table.clusters is None else table.clusters
    if units is None:
        return []
    both = np.count_nonzero(np.intersect1d(units[a.at], units[b.at]) != ALONE)
    what = "id" if table.clusters is None else str(table.cluster_by).removeprefix("meta.")
    warning = f"{both:,} values of {what} have cases in both groups, which blurs the difference."
    return [warning] if both else []


def _different_times(a: Results, b: Results) -> list[str]:
    """The middle halves of two groups that ran side by side overlap."""
    times = a.table.number("time")
    if min(len(a.having(times)), len(b.having(times))) < 20:
        return []
    a_start, a_end = a.percentiles(times, 0.25, 0.75)
    b_start, b_end = b.percentiles(times, 0.25, 0.75)
    if max(a_start, b_start) <= min(a_end, b_end):
        return []
    return [
        "The groups ran at different times, so anything else that changed between them "
        "shows as a difference too."
    ]


def _sentence(test: AbTest) -> str:
    parts = []
    for verdict in ("better", "worse"):
        titles = [d.readings.indicator.title for d in test.differences if d.verdict == verdict]
        parts += [f"{verdict} on {'; '.join(titles)}"] if titles else []
    if not parts:
        return f"No difference between {test.a.name} and {test.b.name} is beyond noise."
    return f"Against {test.a.name}, {test.b.name} is {', but '.join(parts)}."


def _targets(test: AbTest) -> Section:
    table = Section("Targets", ["", "target", test.a.name, test.b.name, "owner"])
    for kpi, found in zip(test.kpis, test.differences, strict=True):
        a = kpis.KpiResult(kpi, found.readings, test.a.cases, found.a).status_cell()
        b = kpis.KpiResult(kpi, found.readings, test.b.cases, found.b).status_cell()
        owner = Cell(kpi.owner or "–", "dim")
        table.rows.append([Cell(kpi.indicator.title), Cell(kpi.target), a, b, owner])
    table.notes = kpis.noise_note(table)
    return table
