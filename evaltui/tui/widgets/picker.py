"""Choose one of a few things, or read a page of text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from textual.app import ComposeResult

from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.tui.base import BaseScreen
from evaltui.tui.widgets.rows import Rows


class Choice(NamedTuple):
    name: str
    about: str
    value: Any


class Picker(BaseScreen):
    def __init__(self, title: str, choices: Sequence[Choice], at: int = 0) -> None:
        super().__init__()
        self._title, self.choices = title, choices
        self.rows = Rows(self.choice_line, self._clicked)
        self.rows.styles.margin = (1, 0, 0, 0)
        self.rows.set(len(choices), at)

    def body(self) -> ComposeResult:
        yield self.rows

    def heading(self) -> Line:
        return [(self._title, "heading")]

    def hints(self) -> list[tuple[str, str]]:
        return [("enter", "choose"), ("j/k", "move"), ("esc", "back")]

    def choice_line(self, index: int, width: int) -> Line:
        size = min(max(layout.cells(choice.name) for choice in self.choices), width // 2)
        name, about, _ = self.choices[index]
        return [(f" {layout.fit(name, size)}   ", "bold"), (about, "dim")]

    def press(self, key: str) -> bool:
        if key == "enter" and self.choices:
            self.choose()
            return True
        return self.rows.press(key) or super().press(key)

    def choose(self) -> None:
        self.dismiss(self.choices[self.rows.cursor])

    def _clicked(self, index: int, twice: bool) -> None:
        self.rows.set(self.rows.count, index)
        if twice:
            with self.explaining():
                self.choose()


def pick(
    screen: BaseScreen,
    title: str,
    choices: Sequence[Choice],
    then: Callable[[Any], object],
    at: int = 0,
) -> None:
    """`then` gets the chosen value, and is not called after Esc."""

    def closed(choice: Choice | None) -> None:
        if choice:
            with screen.explaining():
                then(choice.value)

    screen.app.push_screen(Picker(title, choices, at), closed)


class TextPage(BaseScreen):
    """Lines to scroll through, built again for each width."""

    def __init__(self, title: str, build: Callable[[int], list[Line]], closes: str = "") -> None:
        super().__init__()
        self._title, self._build, self._closes = title, build, closes
        self.text: list[Line] = []
        self.rows = Rows(lambda index, _: self.text[index])

    def body(self) -> ComposeResult:
        yield self.rows

    def on_resize(self) -> None:
        self.text = [[], *self._build(self.size.width - 4)]
        self.rows.set(len(self.text))

    def heading(self) -> Line:
        return [(self._title, "heading")]

    def hints(self) -> list[tuple[str, str]]:
        return [("j/k", "scroll"), ("space", "page"), ("esc", "back")]

    def press(self, key: str) -> bool:
        return self.rows.press(key) or super().press("escape" if key == self._closes else key)
