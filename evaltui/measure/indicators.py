"""One number over many cases, from any score or field: what a chart draws and a KPI holds."""

from typing import Any, Literal

from msgspec import Struct

from evaltui.render import amounts

Combine = Literal["sum", "mean", "min", "max", "first", "last", "all", "any"]
Unit = Literal["share", "money", "ms", "number"]

SAMPLED_BY = "sampled_by"  # in the metadata of a case whose whole group was drawn: the field
_SPELL = {
    "share": amounts.percent,
    "money": amounts.money,
    "ms": amounts.duration,
    "number": amounts.number,
}


class Indicator(Struct, frozen=True):
    name: str
    title: str
    measure: str  # a column of the table, such as `pass_rate`, `scores.judge` or `meta.handoff`
    higher_is_better: bool = True
    unit: Unit = "number"
    quantile: float | None = None  # the mean, where there is none
    equals: tuple[Any, ...] = ()  # makes it the share of cases with one of these values
    missing: Any = None  # what an absent field stands for
    per: str | None = None  # the column whose cases count as one, such as a conversation's
    combine: Combine = "mean"
    scale: tuple[float, float] | None = None  # the ends of a score's

    @property
    def columns(self) -> list[str]:
        return [self.measure, self.per] if self.per else [self.measure]

    @property
    def is_plain_mean(self) -> bool:
        return not (self.quantile or self.equals or self.per) and self.missing is None

    def show(self, value: float | None) -> str:
        return _SPELL[self.unit](value)

    def show_change(self, change: float) -> str:
        """Of a share, in percentage points."""
        if self.unit == "share":
            return amounts.points(change)
        return ("−" if change < 0 else "+" if change else "") + self.show(abs(change))


PASS_RATE = Indicator("pass_rate", "Pass rate", "pass_rate", True, "share")
BUILT_IN = {
    indicator.name: indicator
    for indicator in (
        PASS_RATE,
        Indicator("findings", "Findings", "findings", False, "share"),
        Indicator("errors", "Errors", "errors", False, "share"),
        Indicator("thumbs_up", "Thumbs up", "thumbs_up", True, "share"),
        Indicator("cost", "Cost per case", "cost", False, "money"),
        Indicator("latency_ms", "Mean latency", "latency_ms", False, "ms"),
    )
}


def meta_column(field: str) -> str:
    return "meta." + field.strip().removeprefix("meta.")
