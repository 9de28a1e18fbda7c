"""Set prose, JSON, code and Markdown tables in rows of a given width.

A row only points into its text. It may leave out syntax, but changes no character, so marks keep
their offsets.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal

from evaltui.render import emphasis, layout
from evaltui.render.emphasis import Stretch
from evaltui.render.json_lists import record_list
from evaltui.render.rows import Part, Row, flowed, wrapped
from evaltui.render.tables import markdown_table, record_rows

Kind = Literal["prose", "json", "code", "table", "line", "raw"]


_QUOTED = r""""(?:[^"\\]++|\\.)*+"?|(?<!\w)'(?:[^'\\]++|\\.)*+'?"""
_SHORT = r"\{(?=[^{}\[\]]{0,24}\})|\[(?=[^{}\[\]]{0,40}\])"
_JSON_LINE = re.compile(
    rf"""\s*+([}}\]]\s*,?|(?:{_QUOTED}|(?!\A)(?:{_SHORT})(?:{_QUOTED}|[^]}}])*+[]}}]?"""
    r"""|[^{}\[\],])*+[{\[,]?)"""
)
_BRACKET = re.compile(r"[]{}]|, ?")
_BRACKETS = re.compile(r"(?=\s*[]{}])(?:\s*[]}]\s*+,?)*+(?:\s*\{)?")
_JSON_START = re.compile(r"""\s*(?:\[\s*)*(?:\{\s*(["'])[^"'\n]*\1\s*:|\[\s*"[^"\n]*",)""")
_FENCED = r"^[ \t]*(?P<fence>```+|~~~+)[^`\n]*\n(?s:.*?)(?:^[ \t]*(?P=fence)[ \t\r]*$|\Z)"
_PIPED = r"[^|\n]*+\|.*+"
_TABLE = rf"^{_PIPED}\n(?={_PIPED})[ \t|:]*+-[-: \t|\r]*+$(?:\n{_PIPED})*"
_STRUCTURES = re.compile(f"(?P<code>{_FENCED})|(?P<table>{_TABLE})", re.MULTILINE)
_LINE = re.compile(r"^.*$", re.MULTILINE)
_LEAD = re.compile(r" *(?:(?:[-*•+]|\d{1,3}[.)]) +)?")
_MARKDOWN_SIGNS = ("*", "`", "_", "\n-", "\n+", "\n#", "\n>", "\n ")
_HAS_LEAD = re.compile(r"^(?: |[-*•+] |\d{1,3}[.)] )", re.MULTILINE)
_SYNTAX: dict[Kind, re.Pattern[str]] = {
    "prose": re.compile(
        r"(?P<second>\[(?:image|audio|video|file)(?:, [\d,]+ KB)?\](?: #[a-z]{10}\b)?"
        r"|^[\w.-]+(?=\(\{\}?\)?$))"
        r'|(?P<accent>(?<=  )"[^"\n]{1,80}"(?=: ))',
        re.MULTILINE,
    ),
    "json": re.compile(r"""(?P<accent>(?<!\\)(["'])[^"'\n\\]{1,80}\2(?=\s*:))"""),
}
_HAS_SYNTAX = re.compile(r"""[\[{]|["']:""")
_SYNTAX_REACH = 200
_TAB = 4
_BETWEEN_RECORDS = re.compile(r"\},\s*(?=\{)")
_RECORDS = re.compile(r'\[\s*\{\s*"')


def sections(text: str) -> Iterator[tuple[Kind, int, int]]:
    """The stretches of a text that are set in different ways."""
    listed = text.rstrip().endswith(("]", "}")) and _RECORDS.search(text)
    if _JSON_START.match(text) and (listed or "\n" not in text.strip()):
        yield "json", 0, len(text)
        return
    position = 0
    if "```" in text or "~~~" in text or "|" in text:
        for found in _STRUCTURES.finditer(text):
            if found.start() > position:
                yield "prose", position, found.start()
            yield "code" if found["code"] else "table", *found.span()
            position = found.end() + 1
    if position < len(text) or not position:
        yield "prose", position, len(text)


def syntax_styles(kind: Kind, text: str, start: int, end: int) -> list[tuple[int, int, str]]:
    """The styles that a row takes from its own syntax."""
    window = max(0, start - _SYNTAX_REACH * (kind != "json")), end + _SYNTAX_REACH
    if kind not in _SYNTAX or not _HAS_SYNTAX.search(text, *window):
        return []
    near = _SYNTAX[kind].finditer(text, *window)
    found = (m for m in near if m.start() < end and m.end() > start)
    return [(max(start, m.start()), min(end, m.end()), m.lastgroup or "") for m in found]


@lru_cache(32)  # a pane is built again when one of its folds opens
def rows(kind: Kind, text: str, width: int) -> tuple[Row, ...]:
    return tuple(_SETTERS[kind](text, width))


def record_start(text: str, start: int, end: int) -> int:
    """Where to cut into long JSON, so that what follows can be set as JSON too."""
    between = _JSON_START.match(text) and _BETWEEN_RECORDS.search(text, start, end)
    return between.end() if between else start


def _plain(text: str, width: int) -> Iterator[Row]:
    return (Row(start, end) for start, end in layout.row_spans(text, width))


def _prose(text: str, width: int) -> Iterator[Row]:
    if not (_HAS_LEAD.search(text) or _may_be_markdown(text)):
        yield from _plain(text, width)
        return
    for line in _LINE.finditer(text.removesuffix("\n")):
        lead = _LEAD.match(line[0])
        hang = lead.end() + 2 * line[0].startswith('"', lead.end()) if lead and lead[0] else 0
        if not emphasis.MAY_HOLD.search(line[0]):
            yield from wrapped(text, *line.span(), width, 0, hang)
        elif emphasis.RULE.fullmatch(line[0]):
            yield Row(*line.span(), parts=(("─" * width, "faint"),))
        else:
            sign, start, style = emphasis.opening(text, *line.span())
            parts: list[Part] = [(sign, "dim")]
            parts += emphasis.stretches(text, start, line.end(), style)
            yield from flowed(text, parts, width, len(sign) or hang)


def _may_be_markdown(text: str) -> bool:
    return text.startswith(tuple("-+#> ")) or any(sign in text for sign in _MARKDOWN_SIGNS)


def _json(text: str, width: int) -> Iterator[Row]:
    depth = position = 0
    if listed := record_list(text, 0):  # from the middle of a list
        yield from record_rows(text, listed, width, 0)
        position = listed.end
    while position < len(text) and (found := _JSON_LINE.match(text, position)):
        position = max(found.end(), position + 1)
        if line := found[1].rstrip():
            depth = max(0, depth - (line[0] in "}]"))
            start = found.start(1)
            if line[0] in "}]" and (more := _BRACKETS.match(text, position)):
                # Brackets that follow each other share a row, or they would fill the pane.
                line, position = text[start : more.end()], more.end()
                depth = max(0, depth - more[0].count("}") - more[0].count("]"))
                each = _BRACKET.finditer(text, start, position)
                parts = [Stretch(*bracket.span(), "") for bracket in each]
                yield from flowed(text, [(" " * min(2 * depth, width // 2), ""), *parts], width, 0)
            else:
                yield from wrapped(text, start, start + len(line), width, 2 * depth, 2)
            depth += line[-1] in "{["
            if line[-1] == "[" and (listed := record_list(text, position)):
                yield from record_rows(text, listed, width, min(2 * depth, width // 4))
                position = listed.end


def _code(text: str, width: int) -> Iterator[Row]:
    lines, text = _LINE.finditer(text), text.replace("\t", " ")
    for line in lines:
        start, code = line.start(), line[0]
        if code.lstrip().startswith(("```", "~~~")):
            yield from (r._replace(style="dim") for r in wrapped(text, *line.span(), width, 0, 0))
        elif _JSON_START.match(code) and len(code) > width:
            yield from (_moved(row, start) for row in _json(text[start : line.end()], width))
        else:
            lead = code[: len(code) - len(code.lstrip(" \t"))]
            tabs = lead.count("\t") * (_TAB - 1)
            first, *others = wrapped(text, *line.span(), width, tabs, len(lead) + 2)
            yield first
            for row in others:
                mark = (" " * max(0, row.indent - 2) + "↪ ", "faint")
                yield Row(row.start, row.end, parts=(mark, Stretch(row.start, row.end, "")))


def _line(text: str, width: int) -> Iterator[Row]:
    yield Row(0, len(text))


def _moved(row: Row, by: int) -> Row:
    parts = tuple(
        Stretch(p.start + by, p.end + by, p.style) if isinstance(p, Stretch) else p
        for p in row.parts
    )
    return row._replace(start=row.start + by, end=row.end + by, parts=parts, head=())


_SETTERS: dict[Kind, Callable[[str, int], Iterator[Row]]] = {
    "prose": _prose,
    "json": _json,
    "code": _code,
    "table": markdown_table,
    "line": _line,
    "raw": _plain,
}
