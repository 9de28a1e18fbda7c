"""Turn a score into verdicts by a pass bar, with its effect in view before it is set."""

from collections import Counter
from typing import Any

from textual.app import ComposeResult

from evaltui.checks.bars import Bar, parse_bar
from evaltui.errors import EvaltuiError
from evaltui.ingest import choices
from evaltui.ingest.choices import Spread
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.text.safe import one_line
from evaltui.tui.base import BaseScreen
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.widgets.prompt import Prompt
from evaltui.tui.widgets.rows import Rows

_HEIGHTS = "·▁▂▃▄▅▆▇"
_NUDGES = {"left": -1, "h": -1, "right": 1, "l": 1}
_SIGNS = {">=": "≥", "<=": "≤", "==": "="}
_ABOUT = "A case that misses a bar fails. The bar also holds for later runs with the same score."


def offer_bars(screen: ReviewScreen) -> None:
    """A message and no dialog, so that reviewing can start at once."""
    ws, run_ids = screen.ws, screen.view.runs

    def offer(names: list[str]) -> None:
        if names and (key := screen.main.keymap.label("bars")):
            others = f" or {len(names) - 1} more" if len(names) > 1 else ""
            said = f"These scores give no verdict. {key} sets a pass bar on {names[0]}{others}."
            before = [*screen.message, ("\n", "")] if screen.message else []
            screen.message = [*before, (one_line(said), "accent")]
            screen.update_bars()

    if run_ids:
        screen.query_store("bars", lambda: choices.wanting_bars(ws, run_ids), offer)


def open_bars(screen: ReviewScreen) -> None:
    spreads = choices.spreads(screen.ws, screen.view.runs)
    if not spreads:
        raise EvaltuiError("This run has no scores to set a pass bar on.")
    screen.app.push_screen(BarsScreen(screen, spreads))


class BarsScreen(BaseScreen):
    def __init__(self, under: ReviewScreen, spreads: list[Spread]) -> None:
        super().__init__()
        self._under, self.spreads = under, spreads
        self.bars = [spread.proposal() for spread in spreads]
        self.rows = Rows(self._line, lambda index, _: self.rows.set(self.rows.count, index))
        self.rows.styles.margin = (1, 0, 0, 0)
        self.rows.set(len(spreads))

    def body(self) -> ComposeResult:
        yield self.rows

    def top_lines(self, width: int) -> list[Line]:
        rows = layout.flow([("Pass bars", "heading"), layout.DOT, (_ABOUT, "dim")], width - 2)
        return [[(" ", ""), *row] for row in rows]

    def hints(self) -> list[tuple[str, str]]:
        keys = [("enter", "set"), ("←/→", "adjust"), ("0-9", "type"), ("j/k", "score")]
        return [*keys, ("x", "remove"), ("esc", "back")]

    def press(self, key: str) -> bool:
        at = self.rows.cursor
        spread, bar = self.spreads[at], self.bars[at]
        if key == "enter":
            self._set(bar)
        elif key in _NUDGES:
            value = bar.value + _NUDGES[key] * spread.step
            value = max(spread.scale.low, min(value, spread.scale.high))
            self.bars[at] = Bar(bar.name, bar.sign, round(value, 6))
            self.rows.refresh()
        elif len(key) == 1 and key in "0123456789.-<>=":
            hint = "A number, or a sign and a number such as <0.2"
            self.ask(Prompt(f"{one_line(bar.name, 40)} passes at", self._typed, key, hint))
        elif key == "x":
            if not spread.scale.bar:
                raise EvaltuiError(f"{bar.name} has no bar.")
            self._change(f"Removed the bar on {bar.name}", choices.remove_bar, bar.name)
        else:
            return self.rows.press(key) or super().press(key)
        return True

    def _typed(self, text: str) -> None:
        bar = self.bars[self.rows.cursor]
        sign = "" if text.lstrip().startswith(("<", ">", "=")) else bar.sign
        try:
            typed = parse_bar(bar.name + sign + text.strip())
        except EvaltuiError:
            raise EvaltuiError("Type a number, such as 0.8 or 80%.") from None
        self._set(typed)

    def _set(self, bar: Bar) -> None:
        self._change(f"{bar.name} passes at {_shown(bar)}", choices.set_bar, str(bar))

    def _change(self, done: str, job: Any, argument: str) -> None:
        app, under = self.main, self._under

        def changed(_: None) -> None:
            app.reload()
            under.say(done)

        app.loading.submit(job, under.view.runs, argument, then=changed)
        self.dismiss()

    def _line(self, index: int, width: int) -> Line:
        spread, bar, scale = self.spreads[index], self.bars[index], self.spreads[index].scale
        live = index == self.rows.cursor or scale.bar is not None
        size = min(max(layout.cells(s.name) for s in self.spreads), width // 4)
        line = [(f" {layout.fit(spread.name, size)} ", "bold"), (f"{scale.low:>4g} ", "dim")]
        line += [*_histogram(spread, bar if live else None), (f" {scale.high:<4g} ", "dim")]
        if not live:
            return [*line, ("no bar", "faint")]
        missing = sum(not bar.holds(value) for value in spread.values)
        count = f"{missing:,} of {len(spread.values):,}"
        share = f"about {missing / len(spread.values):.0%}" if spread.sampled else count
        in_force = scale.bar == bar.condition
        effect = f"{share} {'fail' if in_force else 'would fail'}"
        return [*line, (f"{_shown(bar):<7} ", "good bold" if in_force else "key"), (effect, "")]


def _shown(bar: Bar) -> str:
    return f"{_SIGNS.get(bar.sign, bar.sign)} {bar.value:g}"


def _histogram(spread: Spread, bar: Bar | None, cells: int = 21) -> Line:
    """The values from lowest to highest, with those that miss the bar in red."""
    low, span = spread.scale.low, (spread.scale.high - spread.scale.low) or 1
    # Rounding towards the bad end keeps each cell on one side of any bar that the arrows reach.
    nudge = 1e-6 if spread.scale.higher_is_better else 1 - 1e-6
    places = (int((value - low) / span * (cells - 1) + nudge) for value in spread.values)
    counts = Counter(max(0, min(place, cells - 1)) for place in places)
    most = max(counts.values())
    line = []
    for cell in range(cells):
        height = -(-counts[cell] * (len(_HEIGHTS) - 1) // most)
        holds = bar is not None and bar.holds(low + span * cell / (cells - 1))
        line.append((_HEIGHTS[height], "dim" if bar is None else "good" if holds else "bad"))
    return line
