from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from evaltui.render import layout
from evaltui.text.safe import csv_cell, visible

TEXT = st.text("ab 返👍é\n", max_size=80)


@settings(derandomize=True)
@given(TEXT, st.integers(2, 20))
def test_wrapping_fits_and_loses_only_white_space(text, width):
    rows = [text[start:end] for start, end in layout.row_spans(text, width)]
    assert all(cell_len(row) <= width and "\n" not in row for row in rows)
    assert "".join("".join(rows).split()) == "".join(text.split())


@settings(derandomize=True)
@given(st.lists(TEXT), st.integers(0, 40))
def test_a_clipped_line_has_its_width(texts, width):
    assert layout.width_of(layout.clip([(text, "") for text in texts], width)) == width


def test_only_later_rows_are_indented():
    rows = layout.flow([("one two ", "bold"), ("three four five", "")], 13, indent=4)
    assert ["".join(text for text, _ in row) for row in rows] == ["one two three", "    four five"]


@settings(derandomize=True)
@given(st.text())
def test_safe_text_keeps_its_offsets(text):
    assert len(visible(text)) == len(text)
    assert not set(visible(text)) & set("\x1b\x07\x9b\r\u202e\u2066")


def test_a_formula_stays_text():
    assert [csv_cell(text) for text in ("=1+1", " @x", "a=1")] == ["'=1+1", "' @x", "a=1"]
