"""Choose one of a few things, or read a page of text."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical

from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.tui.base import BaseScreen
from evaltui.tui.widgets.menu import Menu
from evaltui.tui.widgets.rows import Rows


class MenuScreen(BaseScreen):
    """A form. Give it `option_line` and `action_choose`, and call `menu.show` once mounted."""

    BINDINGS = [("enter", "choose", "choose")]

    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.menu = self.focus_target = Menu(self.option_line)

    def option_line(self, index: int, width: int) -> Line:
        raise NotImplementedError

    def action_choose(self) -> None:
        raise NotImplementedError

    def body(self) -> ComposeResult:
        yield Vertical(self.menu, id="page")

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1 and "option" in event.style.meta and self.is_active and not self.prompt:
            with self.explaining():
                self.action_choose()


class Choice(NamedTuple):
    name: str
    about: str
    value: Any


class Picker(MenuScreen):
    def __init__(self, title: str, choices: Sequence[Choice], at: int = 0) -> None:
        super().__init__(title)
        self.choices, self._start_at = choices, at
        self._name_width = max((layout.cells(choice.name) for choice in choices), default=0)

    def on_mount(self) -> None:
        self.menu.show(len(self.choices), self._start_at)

    def option_line(self, index: int, width: int) -> Line:
        choice = self.choices[index]
        name = layout.fit(choice.name, min(self._name_width, width // 2))
        return [(f" {name}   ", "bold"), (choice.about, "dim")]

    def action_choose(self) -> None:
        if self.choices:
            self.dismiss(self.choices[self.menu.cursor])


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
    """Lines to scroll through, built again for each width. The key `closes` also goes back."""

    def __init__(self, title: str, build: Callable[[int], list[Line]], closes: str = "") -> None:
        super().__init__(title)
        self._build, self._closes = build, closes
        self.text: list[Line] = []
        self.rows = self.focus_target = Rows(lambda index, _: self.text[index])

    def body(self) -> ComposeResult:
        yield self.rows

    def on_resize(self) -> None:
        self.text = [[], *self._build(self.size.width - 4)]
        self.rows.set(len(self.text))

    def hints(self) -> list[tuple[str, str]]:
        return [("j/k", "scroll"), ("space", "page"), ("esc", "back")]

    def press(self, key: str) -> bool:
        if key == self._closes:
            self.action_back()
        return key == self._closes
