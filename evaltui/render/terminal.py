"""Lay a document out in character cells. Commands print these lines and the app draws them."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from rich.cells import cell_len, chop_cells, set_cell_size

from evaltui.render.document import Cell, Document, Example, Section, Tile
from evaltui.text.safe import one_line

_FRAME = 4  # a border and a space, on both sides
_GAP, _WIDEST_GAP = 2, 9
_BAR = 10
_WIDEST_TITLE = 24
_NARROWEST_BOX, _NARROWEST_NOTE = 36, 52
_CHART_HEIGHT, _TALLEST_CHART, _WIDEST_STEP = 3, 8, 14
_FILLS = "━╍═"  # so that the parts of a bar differ without colour


class Piece(NamedTuple):
    text: str
    style: str = ""  # a tone, or border, title, bar; with "bold" before it where that applies
    cell: Cell | None = None  # set where it opens cases
    about: str = ""


Line = list[Piece]


def lay_out(document: Document, width: int) -> list[Line]:
    """Everything but the title, which the caller places."""
    width = max(width, 24)
    lines = [*_lead(document, width), *_split(document.split, width)]
    for tiles in _tile_rows(document.tiles, width):
        sizes = _shared([_tile_width(tile) for tile in tiles], width)
        lines += _boxes([t.title for t in tiles], list(map(_tile, tiles, sizes)), sizes)
    for warning in document.warnings:
        for n, text in enumerate(wrap(warning, width - 4)):
            lines.append([Piece("   " if n else " ! ", "bold warn"), Piece(text, "warn")])
    for sections in _section_rows(document.sections, width):
        sizes = _shared([_section_width(section) for section in sections], width)
        tall = max(map(_height, sections))
        bodies = [_section(s, n - _FRAME, tall) for s, n in zip(sections, sizes, strict=True)]
        lines += _boxes([section.title for section in sections], bodies, sizes)
    for example in document.examples:
        lines += _example(example, width)
    return lines + [[Piece(" " + text, "dim")] for text in wrap(document.footer, width - 2)]


def wrap(text: str, width: int) -> list[str]:
    lines: list[str] = []
    for word in one_line(text, 2000).split():
        if lines and cell_len(lines[-1]) + 1 + cell_len(word) <= width:
            lines[-1] += " " + word
        else:
            lines += chop_cells(word, width)
    return lines


def length(line: Line) -> int:
    return sum(cell_len(piece.text) for piece in line)


def fit(text: str, width: int) -> str:
    text = one_line(text)
    return text if cell_len(text) <= width else set_cell_size(text, max(0, width - 1)) + "…"


def _lead(document: Document, width: int) -> Iterator[Line]:
    badge = document.verdict
    first = [Piece(" "), Piece(f" {badge.text.upper()} ", f"badge {badge.tone}")] if badge else []
    indent = length(first)
    for n, text in enumerate(wrap(document.lead, width - indent - 2)):
        yield [*([Piece(" " * indent)] if n else first), Piece(" " + text)]


def _split(parts: Sequence[Cell], width: int) -> Iterator[Line]:
    if not any(part.bar for part in parts):
        return
    # Every part that is not empty gets a cell, however small its share.
    spare = width - 2 - sum(bool(part.bar) for part in parts)
    ends = [0, *(round(end * spare) for end in accumulate(part.bar or 0 for part in parts))]
    fills = ["─" if part.tone == "dim" else _FILLS[n % len(_FILLS)] for n, part in enumerate(parts)]
    sizes = [
        end - start + bool(p.bar) for p, (start, end) in zip(parts, pairwise(ends), strict=True)
    ]
    yield [Piece(" "), *(Piece(f * n, p.tone) for p, f, n in zip(parts, fills, sizes, strict=True))]
    legend: Line = []
    for part, fill in zip(parts, fills, strict=True):
        key = [Piece(f" {fill * 2} ", part.tone), _piece(part, part.text, "", "bold"), Piece("  ")]
        if legend and length(legend + key) > width:
            yield legend
            legend = []
        legend += key
    yield legend


def _example(example: Example, width: int) -> list[Line]:
    """The first excerpt in full width, and the others two by two."""
    lines: list[Line] = [[], [Piece(" " + fit(example.id, width - 1), "bold")]]
    lines += [
        [Piece(f" {row}", "dim")] for said in example.findings for row in wrap(said, width - 1)
    ]
    first, rest = example.excerpts[:1], example.excerpts[1:]
    for row in [first, *(rest[n : n + 2] for n in range(0, len(rest), 2))]:
        sizes = _shared([0] * len(row), width)
        bodies = [
            [
                [Piece(text)]
                for paragraph in excerpt.bracketed().split("\n")
                for text in wrap(paragraph, size - _FRAME) or [""]
            ]
            for excerpt, size in zip(row, sizes, strict=True)
        ]
        lines += _boxes([excerpt.title for excerpt in row], bodies, sizes)
    return lines


def _tile_width(tile: Tile) -> int:
    return max(map(cell_len, (tile.title + " ", tile.cell.text, tile.note))) + _FRAME


def _tile_rows(tiles: Sequence[Tile], width: int) -> list[Sequence[Tile]]:
    """As few rows as fit, with about as many tiles in each."""
    for count in range(1, len(tiles) + 1):
        size = -(-len(tiles) // count)
        rows = [tiles[start : start + size] for start in range(0, len(tiles), size)]
        if size == 1 or all(sum(map(_tile_width, row)) <= width for row in rows):
            return rows
    return []


def _tile(tile: Tile, size: int) -> list[Line]:
    room = size - _FRAME
    value = _piece(tile.cell, fit(tile.cell.text, room), tile.title, f"bold {tile.cell.tone}")
    note = Cell("")
    if any(map(str.isdigit, tile.note)):
        note = (tile.behind_note or tile.cell).aside(tile.note)
    return [[value], [_piece(note, fit(tile.note, room), f"{tile.title} · {tile.note}", "dim")]]


def _section_rows(sections: Sequence[Section], width: int) -> Iterator[list[Section]]:
    """In order, but a later section moves up to fill a gap if it is no taller than that row."""
    waiting = [(section, _section_width(section)) for section in sections]
    while waiting:
        first, taken = waiting.pop(0)
        row = [first]
        skipped: list[tuple[Section, int]] = []
        for section, need in waiting:
            fits = taken + need <= width
            if fits and (not skipped or _height(section) <= max(map(_height, row)) + 1):
                row.append(section)
                taken += need
            else:
                skipped.append((section, need))
        waiting = skipped
        yield row


def _section_width(section: Section) -> int:
    columns = _column_widths(section)
    inner = sum(columns) + _GAP * (len(columns) - 1)
    if section.chart:
        inner = _chart_step(section) * len(section.rows)
    longest_note = max(map(cell_len, section.notes), default=0)
    inner = max(inner, cell_len(section.title) + 1, min(longest_note, _NARROWEST_NOTE))
    return max(inner + _FRAME, _NARROWEST_BOX)


def _height(section: Section) -> int:
    body = _CHART_HEIGHT + 2 if section.chart else len(section.rows) + bool(section.heading)
    return body + len(section.notes)


def _shared(needs: Sequence[int], width: int) -> list[int]:
    """Fill `width`, giving spare room to the narrowest, so that boxes line up where they can."""
    sizes = [min(need, width) for need in needs]
    for _ in range(width - sum(sizes)):
        sizes[sizes.index(min(sizes))] += 1
    return sizes


def _boxes(titles: Sequence[str], bodies: list[list[Line]], sizes: Sequence[int]) -> list[Line]:
    top: Line = []
    for title, size in zip(titles, sizes, strict=True):
        name = fit(title, size - _FRAME - 1)
        rule = "─" * (size - _FRAME - 1 - cell_len(name))
        top += [Piece("╭─ ", "border"), Piece(name, "title"), Piece(f" {rule}╮", "border")]
    lines = [top]
    for row in zip_longest(*bodies, fillvalue=[Piece("")]):
        line: Line = []
        for part, size in zip(row, sizes, strict=True):
            padding = " " * (size - _FRAME - length(part))
            line += [Piece("│ ", "border"), *part, Piece(padding + " │", "border")]
        lines.append(line)
    return [*lines, [Piece(f"╰{'─' * (size - 2)}╯", "border") for size in sizes]]


def _section(section: Section, width: int, height: int) -> list[Line]:
    """A chart grows towards `height`, that of its neighbours."""
    if not section.rows:
        lines = []
    elif section.chart and _chart_step(section) * len(section.rows) <= width:
        lines = _chart(section, width, min(_TALLEST_CHART, height - 2 - len(section.notes)))
    elif section.prose:
        lines = _prose(section, width)
    else:
        lines = _table(section, width)
    return lines + [[Piece(text, "dim")] for note in section.notes for text in wrap(note, width)]


def _column_widths(section: Section, bars: bool = True) -> list[int]:
    widths = []
    for n, column in enumerate(zip(*section.rows, strict=True)):
        text = max(
            cell_len(one_line(cell.text)) + (_BAR + 1) * (bars and cell.bar is not None)
            for cell in column
        )
        title = min(cell_len(one_line(section.heading[n])), _WIDEST_TITLE) if section.heading else 0
        widths.append(max(text, title))
    return widths


def _table(section: Section, width: int) -> list[Line]:
    """Where room is short the bars go, and then columns continue below, beside the rows' names."""
    options = {bars: _blocks(_column_widths(section, bars), width) for bars in (True, False)}
    bars = len(options[True]) <= len(options[False])
    lines: list[Line] = []
    for block in options[bars]:
        gap = min(_WIDEST_GAP, (width - sum(block.values())) // max(1, len(block) - 1))
        columns = [_column(section, n, size, gap if n else 0, bars) for n, size in block.items()]
        lines += [[]] * bool(lines)
        lines += [[piece for part in row for piece in part] for row in zip(*columns, strict=True)]
    return lines


def _blocks(widths: Sequence[int], width: int) -> list[dict[int, int]]:
    """The columns of each block, with their widths."""
    rest = sum(size + _GAP for size in widths[1:])
    # Names are cut to keep one block, but less so where there are several anyway.
    names = min(
        widths[0], max(width - rest, width // 3 if width - rest > width // 4 else width // 2)
    )
    blocks = [{0: names}]
    for n in range(1, len(widths)):
        size = min(widths[n], width - names - _GAP)
        if sum(taken + _GAP for taken in blocks[-1].values()) + size > width:
            blocks.append({0: names})
        blocks[-1][n] = size
    return blocks


def _column(section: Section, n: int, width: int, gap: int, bars: bool) -> Iterator[Line]:
    def aligned(line: Line) -> Line:
        padding = Piece(" " * (gap + width - length(line)))
        return [padding, *line] if n else [*line, padding]

    heading = section.heading[n] if section.heading else ""
    if section.heading:
        yield aligned([Piece(fit(heading, width), "dim")])
    barred = (row[n].text for row in section.rows if row[n].bar is not None)
    figures = max(map(cell_len, map(one_line, barred)), default=0)
    for row in section.rows:
        cell = row[n]
        about = " · ".join(filter(None, [section.title, row[0].text, heading if n else ""]))
        line = [_piece(cell, fit(cell.text, width), about, cell.tone)]
        if bars and cell.bar is not None and figures + _BAR < width:
            filled = min(_BAR, max(round(cell.bar * _BAR), cell.bar > 0))
            space = " " * (1 + figures - length(line))
            track = Piece("─" * (_BAR - filled) + space, "border")
            line = [Piece("━" * filled, cell.tone or "bar"), track, *line]
        yield aligned(line)


def _prose(section: Section, width: int) -> list[Line]:
    widths = _column_widths(section)
    while sum(widths) + _GAP * (len(widths) - 1) > width and max(widths) > 1:
        widths[widths.index(max(widths))] -= 1
    heading = [[Cell(text, "dim") for text in section.heading]] if section.heading else []
    lines = []
    for row in heading + section.rows:
        columns = [wrap(cell.text, size) for cell, size in zip(row, widths, strict=True)]
        for depth, texts in enumerate(zip_longest(*columns, fillvalue="")):
            line: Line = []
            for cell, text, size in zip(row, texts, widths, strict=True):
                about = f"{section.title} · {row[0].text}"
                piece = Piece(text, cell.tone) if depth else _piece(cell, text, about, cell.tone)
                line += [piece, Piece(" " * (size - cell_len(text))), Piece(" " * _GAP)]
            lines.append(line[:-1])
    return lines


def _chart_step(section: Section) -> int:
    return 1 + max((cell_len(cell.text) for row in section.rows for cell in row), default=0)


def _chart(section: Section, width: int, height: int) -> list[Line]:
    """Counts above the bars, and their names below."""
    bins = len(section.rows)
    width = min(width, max(_chart_step(section), _WIDEST_STEP) * bins)
    tallest = max(cell.bar or 0 for _, cell in section.rows) or 1
    lines: list[Line] = [[] for _ in range(height + 2)]
    step = width // bins
    for label, cell in section.rows:
        eighths = max(round((cell.bar or 0) / tallest * height * 8), bool(cell.bar))
        for level in range(height):
            block = " ▁▂▃▄▅▆▇█"[min(8, max(0, eighths - level * 8))]
            lines[height - level].append(Piece(block * (step - 1) + " ", cell.tone or "bar"))
        name = fit(label.text, step)
        count = _piece(cell, cell.text, f"{section.title} · {name}", "" if cell.bar else "dim")
        for line, piece in zip((lines[0], lines[-1]), (count, Piece(name, "dim")), strict=True):
            spare = step - cell_len(piece.text)
            before = (spare - 1) // 2
            line += [Piece(" " * before), piece, Piece(" " * (spare - before))]
    indent = Piece(" " * ((width - step * bins + 1) // 2))
    return [[indent, *line] for line in lines]


def _piece(cell: Cell, text: str, about: str, style: str) -> Piece:
    return Piece(text, style, cell if cell.cases or cell.pairs else None, cell.about or about)
