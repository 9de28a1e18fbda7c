"""Figures as people read them. A missing one is a dash, never a zero."""

import math
from collections.abc import Callable, Sequence

MISSING = "–"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def percent(share: float | None) -> str:
    """Only none is 0% and only all is 100%."""
    if share is None:
        return MISSING
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def points(change: float) -> str:
    """The difference between two shares, in percentage points."""
    digits = ".1g" if abs(change) < 0.001 else ".1f"
    return _signed(change, format(abs(change) * 100, digits))


def number(value: float | None) -> str:
    """To three digits, or all that stand before the point."""
    if value is None:
        return MISSING
    if not value or not 1e-7 <= abs(value) < 1e12:
        return f"{value + 0.0:.3g}"
    text = f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def mean(value: float | None) -> str:
    """With fixed decimals, so that a column of scores lines up."""
    if value is None or abs(value) >= 100 or 0 < abs(value) < 0.001:
        return number(value)
    return f"{value + 0.0:.{3 if abs(value) <= 1 else 2}f}"


def signed(value: float) -> str:
    return _signed(value, mean(abs(value)))


def money(dollars: float | None) -> str:
    if dollars is None:
        return MISSING
    return f"${dollars:,.2f}" if abs(dollars) >= 0.1 else f"${number(dollars)}"


def duration(ms: float | None) -> str:
    if ms is None:
        return MISSING
    return f"{number(ms)} ms" if ms < 999.5 else f"{number(ms / 1000)} s"


def times(ratio: float | None) -> str:
    if ratio is None:
        return MISSING
    return f"{ratio:,.2f}".rstrip("0").rstrip(".") + "×" if ratio >= 0.1 else f"{number(ratio)}×"


def between(interval: tuple[float, float] | None, spell: Callable[[float], str] = number) -> str:
    return MISSING if interval is None else f"{spell(interval[0])} to {spell(interval[1])}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def _signed(value: float, size: str) -> str:
    return "0" if not value else ("+" if value > 0 else "−") + size
