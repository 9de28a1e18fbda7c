"""Line charts and sparklines in character cells. No meaning in them rests on colour."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec import Struct
from rich.cells import cell_len

from evaltui.render.layout import Line, Piece, cut

_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))  # Braille, by column and row
_LEVELS = "▁▂▃▄▅▆▇█"
_AXIS_ROWS = 2
PAGE_WIDTH, PAGE_HEIGHT = 72, 12  # of a chart in a document


class Chart(Struct):
    values: Sequence[float | None]
    labels: Sequence[str]
    show: Callable[[float], str]
    share: bool = False  # the axis stops at 0 and 1
    drifted: Collection[int] = ()
    raised: Collection[int] = ()
    marks: Mapping[int, str] = {}  # what changed, written above its point
    links: Mapping[int, int] = {}  # a point → the earlier one that a line joins it to
    goal: float | None = None
    target: str = ""


class Axis(NamedTuple):
    top: float  # the value in the middle of the first row
    per_row: float
    labels: dict[int, str]  # by row


class Plot:
    """A chart at one size."""

    def __init__(self, chart: Chart, width: int, height: int) -> None:
        self.chart = chart
        self._rows = max(3, height - _AXIS_ROWS - bool(chart.marks))
        self._scale = value_axis(chart, self._rows)
        self.gutter = max([5, *map(len, self._scale.labels.values())]) + 2
        self._columns = max(8, width - self.gutter)

    def point_at(self, column: int) -> int:
        points = range(len(self.chart.values))
        return min(points, key=lambda n: abs(self._x(n) // 2 + self.gutter - column))

    def lines(self, cursor: int | None = None) -> list[Line]:
        grid = [[(" ", "")] * self._columns for _ in range(self._rows)]
        self._guides(grid, cursor)
        self._curve(grid)
        self._points(grid, cursor)
        self._name_target(grid)
        names = self._scale.labels
        lines = [[(" " * self.gutter, ""), *self._marks()]] if self.chart.marks else []
        for n, row in enumerate(grid):
            name = (names.get(n, "").rjust(self.gutter - 2) + " ", "dim")
            lines.append([name, ("┤" if n in names else "│", "faint"), *_joined(row)])
        corner = (" " * (self.gutter - 1) + "╰", "faint")
        return [*lines, [corner, *self._axis()], [(" " * self.gutter, ""), *self._labels(cursor)]]

    def _x(self, n: int) -> int:
        """In dots, of which a cell is two wide and four high."""
        count, width = len(self.chart.values), self._columns * 2
        margin = max(2.0, width / count / 2)
        return int(margin + (width - 1 - 2 * margin) * n / max(1, count - 1))

    def _y(self, value: float) -> int:
        rows_down = (self._scale.top - value) / self._scale.per_row
        # A row's value lies in its middle, where its label is.
        return max(0, min(round(1.5 + rows_down * 4), self._rows * 4 - 1))

    def _guides(self, grid: list[list[tuple[str, str]]], cursor: int | None) -> None:
        if self.chart.goal is not None:
            grid[self._y(self.chart.goal) // 4] = [("╌", "dim")] * self._columns
        uprights = dict.fromkeys(self.chart.marks, ("┊", "warn"))
        for n, upright in (uprights | ({} if cursor is None else {cursor: ("│", "dim")})).items():
            for cells in grid:
                if cells[self._x(n) // 2][0] in " ╌┊":
                    cells[self._x(n) // 2] = upright

    def _curve(self, grid: list[list[tuple[str, str]]]) -> None:
        dots: dict[tuple[int, int], int] = {}
        for n, before in self.chart.links.items():
            start, end = self.chart.values[before], self.chart.values[n]
            if start is None or end is None:
                continue
            x, y = self._x(before), self._y(start)
            across, down = self._x(n) - x, self._y(end) - y
            steps = max(abs(across), abs(down), 1)
            for step in range(steps + 1):
                at_x, at_y = x + round(across * step / steps), y + round(down * step / steps)
                cell = at_y // 4, at_x // 2
                dots[cell] = dots.get(cell, 0) | _DOTS[at_x % 2][at_y % 4]
                grid[cell[0]][cell[1]] = chr(0x2800 + dots[cell]), self._tone(n)

    def _points(self, grid: list[list[tuple[str, str]]], cursor: int | None) -> None:
        """Few points are all drawn. Of many, those that no line reaches."""
        values = self.chart.values
        lines = [(a, b) for a, b in self.chart.links.items() if None not in (values[a], values[b])]
        reached = {n for ends in lines for n in ends} if len(values) * 4 > self._columns else ()
        dot = "●" if len(values) * 7 <= self._columns else "•"
        for n, value in enumerate(values):
            if value is not None and n not in reached:
                grid[self._y(value) // 4][self._x(n) // 2] = dot, self._tone(n)
        if cursor is not None and (value := self.chart.values[cursor]) is not None:
            grid[self._y(value) // 4][self._x(cursor) // 2] = "◆", "bold gold"

    def _name_target(self, grid: list[list[tuple[str, str]]]) -> None:
        """On its line or next to it, wherever the curve leaves room."""
        if self.chart.goal is None:
            return
        label, own = f" target {self.chart.target} ", self._y(self.chart.goal) // 4
        for y, free in ((own, "╌"), (own + 1, " "), (own - 1, " ")):
            row = "".join(char for char, _ in grid[y]) if 0 <= y < len(grid) else ""
            if (start := row.find(free * (len(label) + 2))) >= 0:
                grid[y][start + 1 : start + 1 + len(label)] = [(char, "dim") for char in label]
                return

    def _tone(self, n: int) -> str:
        return "bad" if n in self.chart.drifted else "accent"

    def _axis(self) -> Line:
        cells = [("─", "faint")] * self._columns
        for n in self.chart.drifted:
            reach = n + 1 if n + 1 in self.chart.drifted else n
            for column in range(self._x(n) // 2, self._x(reach) // 2 + 1):
                cells[column] = "━", "bad"
        for n in self.chart.raised:
            cells[self._x(n) // 2] = "▲", "bold bad"
        return _joined(cells)

    def _labels(self, cursor: int | None) -> Line:
        labels = self.chart.labels
        count, longest = len(labels), min(18, max(map(cell_len, labels)))
        needed = math.ceil((longest + 2) * count / self._columns)
        stride = next((step for step in (1, 2, 3, 7, 14) if step >= needed), needed)
        wanted = [(n, cut(labels[n], longest), "dim") for n in range(0, count, stride)]
        if cursor is not None:
            wanted.insert(0, (cursor, cut(labels[cursor], 40), "bold gold"))
        return self._placed(
            [(self._x(n) // 2 - cell_len(text) // 2, text, style) for n, text, style in wanted]
        )

    def _marks(self) -> Line:
        """Each change is named to the right of its line, as far as there is room."""
        at = {self._x(n) // 2: text for n, text in sorted(self.chart.marks.items())}
        line: Line = []
        used = 0
        for column, stop in pairwise([*at, self._columns + 1]):
            text, room = at[column], stop - column - 3
            left = cell_len(text) > room and column - used - 2 > room
            room = column - used - 2 if left else room
            text = cut(text, room) if room >= 5 else ""
            shown = f"{text} ▾" if left else f"▾ {text}".rstrip()
            start = column - cell_len(shown) + 1 if left else column
            shown, start = (shown, start) if start >= used else ("▾", column)
            line += [(" " * (start - used), ""), (shown, "warn")]
            used = start + cell_len(shown)
        return line

    def _placed(self, wanted: list[tuple[int, str, str]]) -> Line:
        """Texts on one line. One that would touch an earlier one is left out."""
        kept: list[tuple[int, int, Piece]] = []
        for column, text, style in wanted:
            start = max(0, min(column, self._columns - cell_len(text)))
            stop = start + cell_len(text)
            if stop <= self._columns and all(stop < a or start > b for a, b, _ in kept):
                kept.append((start, stop, (text, style)))
        line: Line = []
        used = 0
        for start, stop, piece in sorted(kept):
            line += [(" " * (start - used), ""), piece]
            used = stop
        return line


def sparkline(chart: Chart, width: int, cursor: int | None = None) -> Line:
    """Where there are too many points, neighbours are averaged."""
    count, (low, high) = len(chart.values), _extent(chart)
    size = min(count * min(8, max(1, width // count)), width)
    cells = []
    for column in range(size):
        first = column * count // size
        points = range(first, max(first + 1, (column + 1) * count // size))
        known = [value for n in points if (value := chart.values[n]) is not None]
        tone = "bad" if any(n in chart.drifted for n in points) else "accent"
        if known:
            height = (sum(known) / len(known) - low) / (high - low)
            char = _LEVELS[max(0, min(6, int(height * 7)))]  # a gap stays between rows
        else:
            char, tone = "·", "faint"
        cells.append((char, "gold" if cursor in points else tone))
    return _joined(cells)


def _extent(chart: Chart) -> tuple[float, float]:
    """From the lowest to the highest of the points and the target."""
    known = [value for value in (*chart.values, chart.goal) if value is not None] or [0.0]
    low, high = min(known), max(known)
    # A flat line should look flat, and not fill the chart with its noise.
    least = 0.1 if chart.share else max(abs(low), abs(high)) / 5 or 1.0
    spare = max(0.0, least - (high - low)) / 2
    low, high = max(low - spare, 0.0) if low >= 0 else low - spare, high + spare
    return low, min(high, 1.0) if chart.share else high


def value_axis(chart: Chart, rows: int) -> Axis:
    """The finest scale that holds the points and has round steps between its labels.

    It is counted from the target, if there is one, so that the target has a row of its own.
    """
    low, high = _extent(chart)
    origin = chart.goal or 0.0
    power = 10.0 ** math.floor(math.log10((high - low) / rows))
    spacings = sorted(
        (power * factor / rows_apart, rows_apart)
        for factor in (1, 2, 5, 10, 20, 50, 100)
        for rows_apart in range(1 if rows < 7 else 2, min(4, (rows - 1) // 2) + 1)
    )
    for per_row, rows_apart in spacings:  # noqa: B007 (the first that fits is used below)
        highest = round((high - origin) / per_row)  # in rows above the origin
        spare = rows - 1 - (highest - round((low - origin) / per_row))
        if spare >= 0:
            break
    least = 0.0 if low >= 0 else -math.inf
    most = 1.0 if chart.share else math.inf
    for _ in range(spare):  # rows that are left over go where the values could still lie
        room_above = origin + (highest + 1) * per_row <= most + per_row / 2
        too_low = origin + (highest - rows + 1) * per_row < least - per_row / 2
        above = highest - (high - origin) / per_row
        highest += room_above and (too_low or above + 1 <= spare / 2)
    labels = {}
    for row in range(rows):
        value = origin + (highest - row) * per_row
        value = 0.0 if abs(value) < per_row * 1e-6 else float(f"{value:.12g}")
        if (highest - row) % rows_apart == 0 and least <= value <= most:
            labels[row] = chart.show(value)
    return Axis(origin + highest * per_row, per_row, labels)


def _joined(cells: Sequence[tuple[str, str]]) -> Line:
    runs = groupby(cells, key=lambda cell: cell[1])
    return [("".join(char for char, _ in same), style) for style, same in runs]
