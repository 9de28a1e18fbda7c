"""A list of any length with a cursor, which draws only the rows in view."""

from collections.abc import Callable

from textual import events
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from evaltui.render.layout import Line
from evaltui.tui.theme import palette_of
from evaltui.tui.widgets.canvas import strip

MOVES = {"j": 1, "down": 1, "k": -1, "up": -1}
PAGES = {"pagedown": 1, "space": 1, "pageup": -1, "b": -1}


class Rows(ScrollView, can_focus=False):
    DEFAULT_CSS = """
    Rows {
        height: 1fr;
        overflow-x: hidden;
        background: $background;
        scrollbar-size-vertical: 1;
        scrollbar-background: $background;
        scrollbar-color: $foreground 25%;
    }
    """
    ALLOW_SELECT = False

    def __init__(
        self, line: Callable[[int, int], Line], clicked: Callable[[int, bool], object] | None = None
    ) -> None:
        """`line` draws a row, given its index and width. With no `clicked`, there is no cursor."""
        super().__init__()
        self._line, self._clicked = line, clicked
        self.count = 0
        self.cursor = 0
        self._pointed_at: int | None = None

    def set(self, count: int, cursor: int = 0) -> None:
        if count != self.count:
            self.count = count
            self.virtual_size = Size(0, count)
        self.cursor = max(0, min(cursor, count - 1))
        self._follow()
        self.refresh()

    def press(self, key: str) -> bool:
        """The usual keys for moving."""
        page = max(1, self.size.height - 1)
        jumps = {"home": -self.count, "end": self.count}
        by = MOVES.get(key) or PAGES.get(key, 0) * page or jumps.get(key)
        if by and self._clicked:
            self.set(self.count, self.cursor + by)
        elif by:
            self.scroll_to(y=self.scroll_y + by, animate=False)
        return bool(by)

    def _follow(self) -> None:
        height, top = self.size.height, int(self.scroll_y)
        if height and self._clicked:
            # A clicked row stays under the pointer, or a second click would hit its neighbour.
            margin = 0 if self.cursor == self._pointed_at else min(2, (height - 1) // 2)
            goal = max(self.cursor + margin + 1 - height, min(top, self.cursor - margin))
            goal = max(0, min(goal, self.count - height))
            if goal != top:
                self.scroll_target_y = self.scroll_y = goal

    def on_resize(self) -> None:
        self._follow()

    def render_line(self, y: int) -> Strip:
        index, width = int(self.scroll_y) + y, self.scrollable_content_region.width
        palette = palette_of(self.app)
        if index >= self.count:
            return Strip.blank(width, palette[""])
        here = self._clicked is not None and index == self.cursor
        line = [("▌" if here else " ", "accent"), *self._line(index, width - 1)]
        return strip(line, width, palette, "cursor" if here else "")

    def on_click(self, event: events.Click) -> None:
        index = int(self.scroll_y) + event.y
        if self._clicked and index < self.count:
            self._pointed_at = index
            self._clicked(index, event.chain > 1)
