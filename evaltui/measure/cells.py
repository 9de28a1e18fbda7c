"""Numbers on a page that open the cases or the pairs behind them."""

from collections.abc import Callable, Sequence

from evaltui.measure.measures import Measure, PassRate
from evaltui.measure.pairs import Pair, Pairs
from evaltui.measure.table import Results
from evaltui.render import amounts
from evaltui.render.document import Cell, Tone

TONES: dict[str, Tone] = {"better": "good", "worse": "bad", "mixed": "warn", "unclear": "warn"}


def figure(
    text: str, behind: Results, tone: Tone = "", bar: float | None = None, about: str = ""
) -> Cell:
    """A number that opens its cases."""
    if not behind:
        return Cell(text, "dim", bar)
    return Cell(text, tone, bar, behind.keys, about=about)


def mean_of(found: Measure | None, spell: Callable[[float | None], str] = amounts.mean) -> Cell:
    return figure(spell(found.mean), found.results) if found else Cell(amounts.MISSING, "dim")


def rate_of(rate: PassRate) -> Cell:
    return figure(amounts.percent(rate.value), rate.passed + rate.failed, bar=rate.value)


def found_later(
    text: str, find: Callable[[], Results], bar: float | None = None, about: str = ""
) -> Cell:
    """A number whose cases are looked for only once it is opened."""
    return Cell(text, "", bar, lambda: find().keys(), about=about)


def tally(behind: Results, tone: Tone = "", of: int = 0, about: str = "") -> Cell:
    """How many they are, with a bar for their share `of` all."""
    return figure(f"{len(behind):,}", behind, tone, len(behind) / of if of else None, about)


def paired(
    text: str,
    behind: Pairs | Sequence[Pair],
    tone: Tone = "",
    bar: float | None = None,
    about: str = "",
) -> Cell:
    """A number that opens its pairs side by side."""
    if not behind:
        return Cell(text, "dim", bar)
    return Cell(text, tone, bar, pairs=lambda: behind, about=about)


def pair_count(behind: Pairs | Sequence[Pair], tone: Tone = "", about: str = "") -> Cell:
    return paired(f"{len(behind):,}", behind, tone, about=about)
