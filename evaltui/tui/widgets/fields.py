"""Textual's text fields, made to show control codes as symbols. The text itself is unchanged."""

from rich.segment import Segment
from textual.geometry import Region, Size
from textual.reactive import reactive
from textual.strip import Strip
from textual.widget import Widget
from textual.widgets import Input, TextArea

from evaltui.render.layout import cells
from evaltui.text.safe import visible


class LineField(Input, can_focus=False):
    # Its size never depends on its text, so a key need not lay the screen out again.
    virtual_size = reactive(Size(0, 0), layout=False)

    def __init__(self, text: str) -> None:
        super().__init__(text, select_on_focus=False, compact=True)
        _show_cursor(self)

    @property
    def text(self) -> str:
        return self.value

    @property
    def word_start(self) -> int:
        return self.value.rfind(" ", 0, self.cursor_position) + 1

    def on_mount(self) -> None:
        self.action_end()

    def on_resize(self) -> None:
        cursor = Region(cells(self.value[: self.cursor_position]), 0, 1, 1)
        self.call_after_refresh(self.scroll_to_region, cursor, animate=False, force=True)

    def action_delete_left_word(self) -> None:
        """Back to a space, as in a shell, since a filter's term holds punctuation."""
        start = self.value[: self.cursor_position].rstrip().rfind(" ") + 1
        self.delete(start, self.cursor_position)

    def enter_text(self, text: str) -> None:
        self.replace(text, *self.selection)

    def render_line(self, y: int) -> Strip:
        return _harmless(super().render_line(y))


class WrappedField(TextArea, can_focus=False):
    def __init__(self, text: str) -> None:
        super().__init__(text, compact=True, highlight_cursor_line=False)
        _show_cursor(self)

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def on_resize(self) -> None:
        self.call_after_refresh(self.scroll_cursor_visible)

    def action_delete_to_start_of_line(self) -> None:
        """Ctrl+U clears all that is before the cursor, as in a field of one line."""
        self.delete((0, 0), self.cursor_location)

    def enter_text(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def render_line(self, y: int) -> Strip:
        return _harmless(super().render_line(y))


def _show_cursor(field: Input | TextArea) -> None:
    """A prompt hands its field the keys, so the focus need not move, which costs two paints."""
    field.cursor_blink = False
    field.set_reactive(Widget.has_focus, True)


def _harmless(strip: Strip) -> Strip:
    segments = [Segment(visible(text), style) for text, style, _ in strip]
    return Strip(segments).adjust_cell_length(strip.cell_length)
