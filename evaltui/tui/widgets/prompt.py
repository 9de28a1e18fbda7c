"""A question at the foot of a screen, answered in Textual's `Input` or `TextArea`."""

from collections.abc import Callable, Mapping, Sequence

from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Static

from evaltui.render.layout import Line
from evaltui.text.safe import one_line
from evaltui.tui.widgets.fields import LineField, WrappedField

_NEW_LINE = ("ctrl+j", "shift+enter", "alt+enter")


class Prompt(Horizontal):
    """Open it with `BaseScreen.ask`, which hands it the keys.

    `accept` gets the text on Enter. If it raises an `EvaltuiError`, the prompt stays open and
    shows that. `complete` offers whole words for the word being typed. `keys` come before
    all others, and leave it open.
    """

    def __init__(
        self,
        label: str,
        accept: Callable[[str], object],
        text: str = "",
        hint: str = "",
        changed: Callable[[str], object] = lambda _: None,
        cancel: Callable[[str], object] = lambda _: None,
        complete: Callable[[str], Sequence[str]] = lambda _: (),
        multiline: bool = False,
        keys: Mapping[str, Callable[[], object]] | None = None,
    ) -> None:
        self.multiline = multiline or "\n" in text
        self.field = WrappedField(text) if self.multiline else LineField(text)
        super().__init__(Static(one_line(label), markup=False), self.field)
        self.accept, self.changed, self.cancel, self._complete = accept, changed, cancel, complete
        self.hint = f"{hint} Ctrl+J starts a new line." if self.multiline else hint
        self.keys = keys or {}
        self.status: Line = []  # stands before the hint
        self.problem = ""
        self._given, self._untouched = text, self.field.text
        self._cycle: list[str] = []  # the completions that Tab goes round, the present one first
        self._cycle_start = 0

    @property
    def text(self) -> str:
        # A text area makes line endings alike, which must not count as an edit.
        return self._given if self.field.text == self._untouched else self.field.text

    def paste(self, text: str) -> None:
        self.field.enter_text(
            "\n".join(text.splitlines()) if self.multiline else " ".join(text.split())
        )

    async def press(self, key: str) -> None:
        if key == "tab" and isinstance(self.field, LineField):
            self._next_completion(self.field)
            return
        self._cycle = []
        if key in _NEW_LINE and self.multiline:
            self.field.enter_text("\n")
        elif key == "space" or len(key) == 1:
            self.field.enter_text(" " if key == "space" else key)
        else:
            bindings = Binding.make_bindings(self.field.BINDINGS)
            if action := next((each.action for each in bindings if each.key == key), None):
                await self.field.run_action(action)

    def advice(self) -> Line:
        """For the line above the prompt."""
        if isinstance(self.field, LineField) and (options := self._completions(self.field)):
            return [(" tab ", "key"), ("  ".join(options[:30]), "dim")]
        if self.problem:
            return [(f" {self.problem}", "warn")]
        return [*self.status, (f" {self.hint}", "dim")]

    def _completions(self, field: LineField) -> list[str]:
        word = field.value[field.word_start : field.cursor_position]
        return self._cycle or [option for option in self._complete(word) if option != word]

    def _next_completion(self, field: LineField) -> None:
        if self._cycle:
            self._cycle = self._cycle[1:] + self._cycle[:1]
        else:
            self._cycle, self._cycle_start = self._completions(field), field.word_start
        if self._cycle:
            field.replace(self._cycle[0], self._cycle_start, field.cursor_position)
        if len(self._cycle) == 1:
            self._cycle = []
