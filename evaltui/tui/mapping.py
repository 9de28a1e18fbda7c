"""Let a person say which column is which: where a file leaves that in doubt, or on request."""

from collections.abc import Callable

from textual.binding import Binding

from evaltui.errors import AmbiguousColumns, EvaltuiError
from evaltui.ingest import choices
from evaltui.readers.options import Ambiguity, Mapping, Undecided
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.text.safe import one_line
from evaltui.tui.base import BaseApp
from evaltui.tui.screens import ListScreen
from evaltui.tui.widgets.menu import Menu

KEYS = {
    "i": "input",
    "o": "output",
    "r": "reference",
    "c": "context",
    "s": "score",
    "p": "passed",
    "f": "failed",
    "m": "model",
    "d": "id",
}
_ONE_COLUMN = ("id", "passed", "failed")
_BY_VALUES = ("score", "passed", "failed", "model")  # found anew where they are left as shown
_ROLE_WIDTH = 15


def ask_mapping(
    app: BaseApp, error: AmbiguousColumns, closed: Callable[[Mapping | None], None]
) -> None:
    assert isinstance(error, Undecided)
    app.push_screen(MappingScreen(error.ambiguity), closed)


class MappingScreen(ListScreen[str]):
    WIDGET = Menu
    BINDINGS = [
        ("enter", "choose", "open the file"),
        *((key, f"assign({role!r})") for key, role in KEYS.items()),
        ("x,backspace,delete", "assign(None)"),
        Binding("escape,q", "back", "cancel", key_display="esc"),
    ]

    def __init__(self, ambiguity: Ambiguity) -> None:
        super().__init__("Which column is which?")
        self.ambiguity = ambiguity
        self.roles = {
            column: role
            for role, columns in ambiguity.guess.items()
            for column in columns
            if role in KEYS.values()
        }
        self._as_read = dict(self.roles)
        self._name_width = max((layout.cells(one_line(c)) for c in ambiguity.samples), default=0)

    def on_mount(self) -> None:
        texts = [c for c, values in self.ambiguity.samples.items() if any(" " in v for v in values)]
        first = next(iter(self.ambiguity.candidates or texts), None)
        self.show(list(self.ambiguity.samples), lambda column: column == first)

    def clicked(self, index: int, twice: bool) -> None:
        super().clicked(index, False)  # a double click on one column must not accept them all

    def heading(self) -> Line:
        return [*super().heading(), layout.DOT, (self.ambiguity.file, "")]

    def action_assign(self, role: str | None) -> None:
        column = self.item
        if role in _ONE_COLUMN:
            self.roles = {name: held for name, held in self.roles.items() if held != role}
        self.roles.pop(column, None)
        if role:
            self.roles[column] = role
        self.move_to(self.rows.cursor + 1)

    def action_choose(self) -> None:
        if not self.ambiguity.cause and self.roles == self._as_read:
            self.dismiss()
            return
        mapping = {r: [c for c in self.items if self.roles.get(c) == r] for r in KEYS.values()}
        for role in _BY_VALUES:
            if set(mapping[role]) == set(self.ambiguity.guess.get(role, [])):
                del mapping[role]
        if not mapping["output"] and (self.ambiguity.cause or self.ambiguity.guess.get("output")):
            raise EvaltuiError("Press o on the column that holds the model's answers.")
        # A column that now has another role loses the one that it was given before.
        kept = {
            role: [name for name in names if self.roles.get(name, role) == role]
            for role, names in self.ambiguity.chosen.items()
        }
        choices.remember_mapping(self.ws, self.items, kept | mapping)
        self.dismiss(kept | mapping)

    def above_lines(self, width: int) -> list[Line]:
        cause = self.ambiguity.cause
        said = [
            (f"{cause[:1].upper()}{cause[1:]}. " * bool(cause), "warn"),
            ("Give each column its role by key. Each output or model is a run. ", ""),
            ("The choice is remembered for files with these columns.", "dim"),
        ]
        named = [*KEYS.items(), ("x", "none")]
        keys = [piece for key, role in named for piece in ((key, "key"), (f"\xa0{role}  ", ""))]
        titles = self._cells("role", "column", width)
        return [
            [],
            *layout.paragraph(said, width),
            [],
            *layout.paragraph(keys, width),
            [],
            [(f"  {''.join(titles)}first values", "dim")],
        ]

    def _cells(self, role: str, name: str, width: int) -> tuple[str, str]:
        size = max(len("column"), min(self._name_width, width // 3))
        return layout.fit(f" {role}", _ROLE_WIDTH), layout.fit(one_line(name), size) + "  "

    def line(self, column: str, width: int) -> Line:
        role = self.roles.get(column)
        asked = column in self.ambiguity.candidates
        minor = (
            r
            for r, names in self.ambiguity.guess.items()
            if column in names and r not in KEYS.values()
        )
        said = role or ("?" if asked else next(minor, "·"))
        label, name = self._cells(said, column, self.app.size.width)
        values = [[(one_line(value, 60), "dim")] for value in self.ambiguity.samples[column]]
        style = "good bold" if role else "warn bold" if asked else "dim"
        return [(label, style), (name, "bold"), *(layout.joined(values) or [("(empty)", "faint")])]

    def detail(self, column: str, width: int) -> list[Line]:
        lines: list[Line] = [[(f" {one_line(column)}", "heading")]]
        for number, value in enumerate(self.ambiguity.samples[column], 1):
            said = [(f"{number}  ", "faint"), (one_line(value, 3 * (width - 10)), "")]
            lines += layout.paragraph(said, width, 3)
        return lines
