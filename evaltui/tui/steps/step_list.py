"""The steps of a run, one to a line. Only the lines in view are ever made."""

import re
from collections.abc import Mapping
from itertools import islice

from evaltui.checks.tools import Tools, is_error
from evaltui.model import Span, ToolCall
from evaltui.records.values import to_text
from evaltui.render import layout
from evaltui.render.layout import Line, Piece
from evaltui.render.rows import Row
from evaltui.text.safe import one_line
from evaltui.text.transcript import Step, Transcript, leaves
from evaltui.tui.widgets.pane import Block, Pane

KIND_STYLES = {
    "system": "dim",
    "user": "accent",
    "agent": "second",
    "call": "gold",
    "result": "dim",
}
_LINE_CHARS = 300
_MOST_VALUES = 12
_JSON_MARKS = re.compile(r'["{}\[\]]')
_NO_TEXT = Block("")


class StepList(Pane):
    def __init__(self, run: Transcript, tools: Tools, blind: bool) -> None:
        super().__init__("steps", f"Steps · {len(run.steps):,}", [])
        self.run, self.tools, self.blind = run, tools, blind
        self.at = 1  # the chosen step's number
        self.signs: Mapping[int, Piece] = {}  # by number, for the steps with findings
        self._rows = [(_NO_TEXT, Row(number, number)) for number in range(1, len(run.steps) + 1)]
        self._follows = True

    def rows(self, width: int) -> list[tuple[Block, Row]]:
        self._width = width
        return self._rows

    def choose(self, number: int) -> None:
        self.at, self._follows = number, True

    def scroll(self, by: int) -> None:
        self._follows = False
        super().scroll(by)

    def fit(self, width: int, height: int) -> None:
        """What led up to a step says more than what followed, so most of the room lies above."""
        room = max(1, height - 2)
        if self._follows:
            ahead = room // 4
            self.top = min(max(self.top, self.at + ahead - room), self.at - 1 - ahead)
        super().fit(width, height)

    def character_at(self, x: int, y: int) -> Span | None:
        return None

    def step_at(self, y: int) -> Step | None:
        """The one on a line, counted from the frame's top."""
        return self.run.step(self._in_view[y - 1][1].start) if 0 < y <= len(self._in_view) else None

    def _line(self, block: Block, row: Row, width: int) -> Line:
        step = self.run.step(row.start)
        digits, is_chosen = len(str(len(self._rows))), step.number == self.at
        line = [
            ("▌" if is_chosen else " ", "accent"),
            (f"{step.number:>{digits}} ", "bold" if is_chosen else "dim"),
            (f"{step.kind:<7}", KIND_STYLES[step.kind]),
            *self._summary(step),
        ]
        sign = self.signs.get(step.number)
        if not sign and self.search and self.search.search(step.text):
            sign = "•", "gold bold"
        line = layout.spread(line, [layout.SPACE, sign] if sign else [], width)
        return [(text, f"cursor {style}") for text, style in line] if is_chosen else line

    def _summary(self, step: Step) -> Line:
        if step.kind == "call" and step.call:
            changes = self.tools.changes_things(step.call.name)
            return call_line(step.call, "gold bold" if changes else "text")
        text = one_line(step.text[:_LINE_CHARS].replace("**", ""))
        if step.kind == "result":
            failed = not self.blind and is_error(self.run, step)
            plain = _JSON_MARKS.sub("", text) if text.startswith(("{", "[")) else text
            return [(plain.strip() or text or "(empty)", "warn" if failed else "dim")]
        return [(text or "(empty)", "dim" if step.kind == "system" or not text else "")]


def call_line(call: ToolCall, style: str) -> Line:
    """Its name, and the values of its arguments."""
    values = islice(leaves(call.arguments or {}), _MOST_VALUES)
    given = " ".join(to_text(value)[:_LINE_CHARS] for _, value in values)
    return [(one_line(call.name, 80), style), (f" {one_line(given, _LINE_CHARS)}", "dim")]
