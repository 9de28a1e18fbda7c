"""An indicator's values as people read them."""

from evaltui.measure.indicators import Indicator
from evaltui.render import amounts

_SPELL = {
    "share": amounts.percent,
    "money": amounts.money,
    "ms": amounts.duration,
    "number": amounts.number,
}


def show(indicator: Indicator, value: float | None) -> str:
    return _SPELL[indicator.unit](value)


def show_change(indicator: Indicator, change: float) -> str:
    """Of a share, in percentage points."""
    if indicator.unit == "share":
        return amounts.points(change)
    return ("−" if change < 0 else "+" if change else "") + show(indicator, abs(change))
