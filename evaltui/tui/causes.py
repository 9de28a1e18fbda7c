"""Failures by cause."""

from textual.app import ComposeResult

from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.review import causes
from evaltui.review.causes import Cause, Causes
from evaltui.stored import View
from evaltui.text.safe import one_line
from evaltui.tui.actions.annotating import ask_tags
from evaltui.tui.base import BaseScreen, StatusBar
from evaltui.tui.review.screen import ReviewScreen, open_view
from evaltui.tui.widgets.rows import Rows

_TITLES = {"output": "similar outputs", "input": "similar inputs"}
_NONE = {
    "tag": "No case has a tag yet. Press t on a case, or on a group here.",
    "error": "No call failed.",
}


def open_causes(screen: ReviewScreen) -> None:
    screen.app.push_screen(CausesScreen(screen.view, screen.header.name))


class CausesScreen(BaseScreen):
    BINDINGS = [
        ("enter", "open", "open"),
        ("tab,l,right", "next_way(1)", "count by"),
        ("shift+tab,h,left", "next_way(-1)"),
        ("v", "open(True)", "open and select all"),
        ("t", "tag", "tag"),
        ("c", "back"),
    ]

    def __init__(self, view: View, name: str) -> None:
        super().__init__()
        self.view, self._of = view, name
        self.ways = ["check"]
        self.way = 0
        self.found: Causes | None = None
        self.tabs = StatusBar(self._tab_lines)
        self.tabs.under = ""
        self.rows = self.focus_target = Rows(self._line, self._moved)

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

    @property
    def group(self) -> Cause | None:
        return self.found.groups[self.rows.cursor] if self.found and self.found.groups else None

    def action_next_way(self, by: int) -> None:
        self.way = (self.way + by) % len(self.ways)
        self._count()

    def action_tag(self) -> None:
        if self.group:
            ask_tags(self, self.group.rows, self._tagged)

    def action_open(self, select: bool = False) -> None:
        if not (group := self.group):
            return
        if select:
            self.app.selected.clear()
            self.app.selected.update(group.rows)
        title = one_line(f"{self.ways[self.way].removeprefix('meta.')}: {group.name}", 50)
        open_view(self.app, View(self.view.runs, rows=group.rows, title=title, fold=False))

    def _tagged(self, said: str) -> None:
        self.say(f"Last: {said}")
        if self.ways[self.way] == "tag" or self.view.filter:
            self._count(self.rows.cursor)

    def _moved(self, index: int, twice: bool) -> None:
        self.rows.set(self.rows.count, index)
        if twice:
            self.action_open()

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
