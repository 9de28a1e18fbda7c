"""One line of typing at the foot of a screen.

It takes keys straight from the app, in order. A focused widget would get them through a queue of
its own, and keys typed just as it opens or closes would land on the shortcuts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from evaltui.render.layout import Line, cells


@dataclass
class Prompt:
    label: str
    accept: Callable[[str], object]  # may raise EvaltuiError, which keeps the prompt open
    text: str = ""
    hint: str = ""
    changed: Callable[[str], object] | None = None
    cancel: Callable[[str], object] | None = None
    complete: Callable[[str], Sequence[str]] | None = None  # whole words for the word being typed
    problem: str = ""
    cursor: int = field(init=False)

    def __post_init__(self) -> None:
        self.cursor = len(self.text)
        self._cycle: list[str] = []
        self._cycle_start = 0

    def edit(self, key: str, character: str | None) -> None:
        before, after = self.text[: self.cursor], self.text[self.cursor :]
        if key == "tab":
            self._next_completion()
            return
        self._cycle = []
        if character:
            before += character
        elif key == "backspace":
            before = before[:-1]
        elif key in ("delete", "ctrl+d"):
            after = after[1:]
        elif key == "ctrl+w":
            before = before[: before.rstrip().rfind(" ") + 1]
        elif key == "ctrl+u":
            before = ""
        elif key == "ctrl+k":
            after = ""
        elif key == "left":
            before, after = before[:-1], before[-1:] + after
        elif key == "right":
            before, after = before + after[:1], after[1:]
        elif key in ("home", "ctrl+a"):
            before, after = "", before + after
        elif key in ("end", "ctrl+e"):
            before, after = before + after, ""
        self.text, self.cursor = before + after, len(before)

    def _word_start(self) -> int:
        return self.text.rfind(" ", 0, self.cursor) + 1

    def completions(self) -> Sequence[str]:
        if self._cycle or not self.complete:
            return self._cycle
        word = self.text[self._word_start() : self.cursor]
        return [option for option in self.complete(word) if option != word]

    def _next_completion(self) -> None:
        if self._cycle:
            self._cycle = self._cycle[1:] + self._cycle[:1]
        else:
            self._cycle, self._cycle_start = list(self.completions()), self._word_start()
        if self._cycle:
            before = self.text[: self._cycle_start] + self._cycle[0]
            self.text, self.cursor = before + self.text[self.cursor :], len(before)
        if len(self._cycle) == 1:
            self._cycle = []

    def lines(self, width: int) -> list[Line]:
        before, after = self.text[: self.cursor][-width:], self.text[self.cursor :]
        while before and cells(before) > width - cells(self.label) - 6:
            before = before[1:]
        entry = [(f" {self.label} ", "key"), (before, ""), (after[:1] or " ", "reverse")]
        options = self.completions()
        if options:
            advice = [(" tab ", "key"), ("  ".join(options[:30]), "dim")]
        else:
            advice = [(f" {self.problem}", "warn") if self.problem else (f" {self.hint}", "dim")]
        return [advice, [*entry, (after[1:], "")]]
