"""The notes board's rows, and the panes under them."""

from collections.abc import Collection

from evaltui.judge import wording
from evaltui.model import Case
from evaltui.render import layout
from evaltui.render.amounts import count
from evaltui.render.layout import Line, Piece
from evaltui.review.modes import Mode
from evaltui.review.notes import Note
from evaltui.text import shown
from evaltui.text.safe import one_line
from evaltui.tui.notes.board import Board, BoardRow
from evaltui.workspace import Workspace

Pane = tuple[Piece, list[Line]]
_WIDE = 110  # columns, from which there is room for bars and for two panes
_MOST_CHARS = 2000
_BAR = 12
EMPTY = (
    "No notes yet. On a case, n writes a note and m marks the sentence at fault. "
    "They gather here, where you can sort them into failure modes."
)


def row_line(
    board: Board, row: BoardRow, selected: Collection[Note], unfolded: Collection[str], width: int
) -> Line:
    if row.note:
        return _note_line(row.note, row.note in selected, width)
    if row.mode:
        return _mode_line(board, row.mode, row.mode.name in unfolded, width)
    size = (f"  {count(len(row.notes), 'note')}  ", "dim")
    if row.is_proposed:
        about = (one_line(row.group.description), "italic")
        return [("? ", "gold"), (row.group.name, "gold bold"), size, ("proposed  ", "gold"), about]
    name = (one_line(row.group.name) or "ungrouped", "second bold" if row.group.name else "dim")
    line = [("≈ " if row.group.name else "· ", "second"), name, size]
    return [*line, ("─" * max(0, width - layout.width_of(line) - 1), "faint")]


def _note_line(note: Note, selected: bool, width: int) -> Line:
    line = [
        ("  ● " if selected else "    ", "accent"),
        (layout.fit(one_line(note.case.case_id), min(26, width // 6)) + "  ", "dim"),
        (one_line(note.text, _MOST_CHARS), "bold" if selected else ""),
    ]
    if note.quote:
        line.append((f"{'  ' * bool(note.text)}“{one_line(note.quote, width)}”", "dim italic"))
    return line


def _mode_line(board: Board, mode: Mode, unfolded: bool, width: int) -> Line:
    name_width = min(width // 4, max(layout.cells(each.name) for each in board.modes))
    rates = {m.name: here.rate_text() if (here := board.here(m)) else "" for m in board.modes}
    line = [
        ("▾ " if unfolded else "▸ ", "accent"),
        (layout.fit(one_line(mode.name), name_width), "heading"),
        (f" {len(mode.cases):>4,} ", "bold"),
    ]
    if width >= _WIDE:
        line += [*_bar(len(mode.cases) / len(board.modes[0].cases)), layout.SPACE]
    if rate_width := max(map(len, rates.values())):
        line.append((f" {rates[mode.name]:>{rate_width}} ", ""))
    if any(board.rubrics.values()):
        line.append((" judge " if board.rubrics[mode.name] else " " * 7, "second"))
    return [*line, (f" {one_line(mode.description, _MOST_CHARS)}", "dim")]


def _bar(share: float) -> Line:
    full = max(share > 0, round(_BAR * share))
    return [("━" * full, "bad"), ("─" * (_BAR - full), "faint")]


def detail(ws: Workspace, board: Board, row: BoardRow, width: int, height: int) -> list[Line]:
    """Two panes side by side, or in a narrow window the most of both in one."""
    is_wide = width >= _WIDE
    widths = [width * 9 // 20, width - width * 9 // 20] if is_wide else [width, width]
    left, right = (each - layout.FRAME for each in widths)
    if row.note:
        panes = _note_panes(ws, row.note, left, right, is_wide)
    elif row.mode:
        course = _course(board, row.mode, right, height - 2 if is_wide else 2)
        panes = [_mode_pane(ws, board, row.mode, left, is_wide), course]
    else:
        panes = [_group_pane(row, width - layout.FRAME)]
    if is_wide and len(panes) == 2:
        boxes = (layout.box(*pane, w, height) for pane, w in zip(panes, widths, strict=True))
        return layout.side_by_side(boxes)
    return layout.box(panes[0][0], [line for _, lines in panes for line in lines], width, height)


def _text(text: str, style: str, width: int) -> list[Line]:
    return layout.flow([(one_line(text, _MOST_CHARS), style)], width) if text else []


def _note_panes(ws: Workspace, note: Note, left: int, right: int, is_wide: bool) -> list[Pane]:
    said = _text(note.text, "bold", left)
    title = (one_line(f"{note.case.case_id} · {note.reviewer}"), "heading")
    if not (stored := ws.case(note.case.row)):
        return [(title, said)]
    asked = _text(shown.question(stored.case), "dim", left)
    said += [[]] * bool(said) + asked if is_wide else asked[:1]
    return [
        (title, said),
        (("Answer", "heading"), _answer(stored.case, note.quote, right, is_wide)),
    ]


def _answer(case: Case, quote: str, width: int, is_wide: bool) -> list[Line]:
    """From a little before the marked passage."""
    output = case.error or shown.output_text(case)
    if not quote:
        return _text(output, "", width)
    before, found, after = output.partition(quote)
    if not found:  # It lies in a step or a source.
        return _text(quote, "marked", width)
    lead = 2 * width if is_wide else width // 3
    before = f"…{before[-lead:].partition(' ')[2]}" if len(before) > lead else before
    parts = [(before, ""), (quote, "marked"), (after, "")]
    return layout.flow([(t[:_MOST_CHARS].replace("\n", " "), style) for t, style in parts], width)


def _mode_pane(ws: Workspace, board: Board, mode: Mode, width: int, is_wide: bool) -> Pane:
    gap: list[Line] = [[]] * is_wide
    lines = _text(mode.description, "bold", width) + gap
    if here := board.here(mode):
        lines += _text(here.basis(), "dim", width) + gap
    if rubric := board.rubrics[mode.name]:
        runs = f" runs its judge, {wording.shown_path(ws, rubric)}. "
        keys = [("J", "key"), (runs, "dim"), ("K", "key"), (" tests it against the tags.", "dim")]
    else:
        keys = [("J", "key"), (" drafts a judge from the description and a few cases.", "dim")]
    lines += layout.flow(keys, width)
    return (one_line(mode.name), "heading"), lines


def _course(board: Board, mode: Mode, width: int, most: int) -> Pane:
    said: dict[int, list[Line]] = {run.id: [] for run in board.runs}
    for here in board.course[mode.name]:
        line = _tally(len(here.rows), here.reviewed, "reviewed")
        if here.rate:
            line += [*_bar(here.rate.value or 0), (f" {here.rate_text()}", "")]
        said[here.run.id].append(line if here.rate else [*line, ("not audited", "dim")])
    for each in board.judged.get(mode.name, []):
        tone = {"trusted": "good", "not trusted": "bad"}.get(each.standing, "warn")
        line = _tally(each.found, each.graded, "judged") + _bar(each.found / each.graded)
        said.setdefault(each.run.id, []).append([*line, (f" judge {each.standing}", tone)])
    names = [(one_line(run.name), line) for run in board.runs for line in said[run.id]][-most:]
    name_width = min(width // 4, max((layout.cells(name) for name, _ in names), default=0))
    lines = [[(layout.fit(name, name_width), ""), *line] for name, line in names]
    return ("Over runs", "heading"), lines


def _tally(found: int, among: int, how: str) -> Line:
    return [(f" {found:>5,}", "bold"), (f" of {among:>5,} {how:<9}", "dim")]


def _group_pane(row: BoardRow, width: int) -> Pane:
    if row.is_proposed:
        advice = "The model's proposal: nothing is saved yet. a accepts it, t accepts it under a "
        advice += "name and description of yours, and x on a note leaves that note out."
        lines = _text(row.group.description, "bold", width) + _text(advice, "dim", width)
        return (row.group.name, "gold bold"), lines
    why = "These notes share words." if row.group.name else "These share few words with others."
    advice = f"{why} t makes them a failure mode, or adds them to one. To choose among notes, "
    advice += "select them with v first. p asks the judge's model to group them by meaning."
    return ("In no mode yet", "heading"), _text(advice, "dim", width)
