"""Two groups of live traffic, compared without pairing: their cases are different ones."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from evaltui.measure import estimate, stats
from evaltui.measure.cells import TONES, found_later
from evaltui.measure.estimate import Estimate
from evaltui.measure.evidence import Call
from evaltui.measure.readings import Readings
from evaltui.measure.stats import ALPHA
from evaltui.measure.table import Results
from evaltui.render.amounts import between
from evaltui.render.document import Cell, Section


class Cohort(NamedTuple):
    name: str
    cases: Results


class CohortDifference(NamedTuple):
    """On one measure."""

    readings: Readings
    a: Estimate
    b: Estimate
    change: stats.Difference | None  # b minus a
    verdict: Call = "unclear"  # for b, allowing for the number of measures compared

    @property
    def leans(self) -> Call:
        """What its own interval says, were it the only measure."""
        if not self.change or self.change.low <= 0 <= self.change.high:
            return "unclear"
        rose = self.change.value > 0
        return "better" if rose == self.readings.indicator.higher_is_better else "worse"

    def as_json(self) -> dict[str, Any]:
        sides = {
            name: {"value": side.value, "interval": side.interval, "n": side.cases}
            for name, side in (("a", self.a), ("b", self.b))
        }
        return {
            "name": self.readings.indicator.name,
            **sides,
            "difference": self.change and self.change.value,
            "interval": self.change and [self.change.low, self.change.high],
            "p": self.change and self.change.p,
            "verdict": self.verdict,
        }


def differences(measures: Sequence[Readings], a: Results, b: Results) -> list[CohortDifference]:
    """Of two equal groups, at most one comparison in twenty has any verdict (Holm's method)."""
    found = []
    for readings in measures:
        first, second = readings.estimate(a), readings.estimate(b)
        found.append(CohortDifference(readings, first, second, estimate.difference(first, second)))
    tested = sorted((each.change.p, n) for n, each in enumerate(found) if each.change)
    for rank, (p, n) in enumerate(tested):
        if p * (len(tested) - rank) > ALPHA:
            break
        found[n] = found[n]._replace(verdict=found[n].leans)
    return found


def overall(found: Sequence[CohortDifference]) -> Call | Literal["mixed"]:
    verdicts = {each.verdict for each in found} - {"unclear"}
    if len(verdicts) == 2:
        return "mixed"
    return verdicts.pop() if verdicts else "unclear"


def section(title: str, found: Sequence[CohortDifference], a: Cohort, b: Cohort) -> Section:
    return Section(
        title,
        ["", a.name, b.name, "change", "", "95% interval"],
        [_row(each, a.cases, b.cases) for each in found],
        ["Intervals are unpaired. Verdicts allow for the number of measures."],
    )


def _row(found: CohortDifference, a: Results, b: Results) -> list[Cell]:
    readings, change = found.readings, found.change
    indicator = readings.indicator

    def value(side: Estimate, cases: Results) -> Cell:
        keys = (lambda: readings.behind(cases).keys()) if side.cases else None
        return Cell(indicator.show(side.value), cases=keys)

    moved, interval = Cell("–"), "too few cases"
    if change:
        amount = indicator.show_change(change.value) + " pts" * (indicator.unit == "share")
        moved = found_later(amount, lambda: readings.behind(a + b))
        interval = between((change.low, change.high), indicator.show_change)
    if found.verdict != "unclear":
        verdict = Cell(found.verdict, TONES[found.verdict])
    else:
        verdict = Cell("unclear" if found.leans == "unclear" else f"leans {found.leans}", "dim")
    sides = value(found.a, a), value(found.b, b)
    return [Cell(indicator.title), *sides, moved, verdict, moved.aside(interval)]
