"""Failures by cause."""

from textual.app import ComposeResult

from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.review import causes
from evaltui.review.causes import Cause, Causes
from evaltui.stored import View
from evaltui.text.safe import one_line
from evaltui.tui.base import Bar, BaseScreen
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.widgets.rows import Rows

_TITLES = {"output": "similar outputs", "input": "similar inputs"}
_TURNS = {"tab": 1, "l": 1, "right": 1, "shift+tab": -1, "h": -1, "left": -1}
_NONE = {
    "tag": "No case has a tag yet. Press t on a case, or on a group here.",
    "error": "No call failed.",
}


def open_causes(screen: ReviewScreen) -> None:
    screen.app.push_screen(CausesScreen(screen.view, screen.header.name))


class CausesScreen(BaseScreen):
    def __init__(self, view: View, name: str) -> None:
        super().__init__()
        self.view, self._of = view, name
        self.ways = ["check"]
        self.way = 0
        self.found: Causes | None = None
        self.tabs = Bar(self._tab_lines)
        self.tabs.under = ""
        self.rows = Rows(self._line, self._clicked)

    def body(self) -> ComposeResult:
        yield self.tabs
        yield self.rows

    def on_mount(self) -> None:
        self.ways = causes.groupings(self.ws, self.view)

    def on_screen_resume(self) -> None:
        self._count(self.rows.cursor)

    def on_resize(self) -> None:
        self.tabs.update()

    def _count(self, cursor: int = 0) -> None:
        ws, view, by = self.ws, self.view, self.ways[self.way]

        def counted(found: Causes | None) -> None:
            self.found = found
            self.rows.set(len(found.groups) if found else 0, cursor)
            self.tabs.update()

        counted(None)
        self.in_background("causes", lambda: causes.groups(ws, view, by), counted)

    def heading(self) -> Line:
        query = [(f"/{self.view.filter}", "accent")] if self.view.filter else []
        return layout.joined([[("Failures by cause", "heading")], [(self._of, "")], query])

    def hints(self) -> list[tuple[str, str]]:
        keys = [("enter", "open"), ("tab", "count by"), ("v", "open and select all"), ("t", "tag")]
        return [*keys, ("esc", "back")]

    def press(self, key: str) -> bool:
        if key in _TURNS:
            self.way = (self.way + _TURNS[key]) % len(self.ways)
            self._count()
        elif key in ("enter", "v", "t"):
            self._open(key)
        else:
            return self.rows.press(key) or super().press("escape" if key == "c" else key)
        return True

    def _open(self, key: str = "enter") -> None:
        if not self.found or not self.found.groups:
            return
        group = self.found.groups[self.rows.cursor]
        if key == "t":
            from evaltui.tui.actions.marking import ask_tags

            ask_tags(self, group.rows, self._tagged)
            return
        if key == "v":
            self.main.selected.clear()
            self.main.selected.update(group.rows)
        title = one_line(f"{self.ways[self.way].removeprefix('meta.')}: {group.name}", 50)
        self.main.open_view(View(self.view.runs, rows=group.rows, title=title, fold=False))

    def _tagged(self, said: str) -> None:
        self.say(f"Last: {said}")
        if self.ways[self.way] == "tag" or self.view.filter:
            self._count(self.rows.cursor)

    def _clicked(self, index: int, twice: bool) -> None:
        self.rows.set(self.rows.count, index)
        if twice:
            self._open()

    def _tab_lines(self, width: int) -> list[Line]:
        tabs = [
            (f" {_TITLES.get(way, way)} ", "heading reverse" if n == self.way else "dim")
            for n, way in enumerate(self.ways)
        ]
        first = 0
        while first < self.way and layout.width_of(tabs[first : self.way + 2]) > width - 4:
            first += 1
        if self.found is None:
            note = "Counting…"
        elif all(group.rest for group in self.found.groups):
            note = _NONE.get(self.ways[self.way], self.found.note)
        else:
            note = self.found.note
        columns = [(f" {'cases':>9} {'failing':>9}   ", "dim"), (note, "dim italic")]
        return [[], [(" ‹" if first else "  ", "dim"), *tabs[first:]], [], columns]

    def _line(self, index: int, width: int) -> Line:
        groups = self.found.groups if self.found else []
        if index >= len(groups):
            return []
        group, room = groups[index], min(30, width // 5)
        most = max((g.cases for g in groups if not g.rest), default=group.cases)
        return [
            (f"{group.cases:>9,}", "dim" if group.rest else "bold"),
            (f" {group.failing:>9,}   ", "bad" if group.failing else "dim"),
            *([(" " * room, "")] if group.rest else _bar(group, most, room)),
            (f"  {one_line(group.name)}", "dim" if group.rest else ""),
        ]


def _bar(group: Cause, most: int, room: int) -> Line:
    whole = max(1, round(room * group.cases / most))
    failing = min(whole, max(bool(group.failing), round(room * group.failing / most)))
    return [("━" * failing, "bad"), ("─" * (whole - failing), "dim"), (" " * (room - whole), "")]
