"""Markdown within one line: which characters are only syntax, and how the others look."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Stricter than CommonMark, since 2*3*4, x**2 and __init__ must not lose a character.
_INLINE = re.compile(
    r"(?<!`)(?P<ticks>`{1,2})(?P<code>[^`]{1,300})(?P=ticks)(?!`)"
    r"|(?<![A-Za-z0-9*\\)/])(?P<stars>\*{1,3})(?![\s*/.,)])(?P<starred>.{1,400}?)(?<![\s\\/(])"
    r"(?P=stars)(?![A-Za-z0-9*])"
    r"|(?<![\w\\/])(?P<bars>_|__(?=[^_]*\s))(?=[^\W_])(?P<barred>[^_]{1,400})(?<!\s)(?P=bars)(?!\w)"
)
_BY_LENGTH = {1: "italic", 2: "bold", 3: "bold italic"}
_OPENING = re.compile(
    r"(?P<heading> {0,3}#{1,6} +(?=\S))|(?P<quote>> )|( *)(?P<bullet>[-*+]) +(?=\S)"
)
RULE = re.compile(r" {0,3}([-*_])\1{2,} *")
MAY_HOLD = re.compile(r"[*`]|_(?<!\w_)|^(?: *[-+#]|> )", re.MULTILINE)


class Stretch(NamedTuple):
    start: int
    end: int
    style: str


def opening(text: str, start: int, end: int) -> tuple[str, int, str]:
    """What is drawn for a line's leading syntax, where its words start, and their style."""
    found = _OPENING.match(text, start, end)
    if found is None:
        return "", start, ""
    if found["heading"]:
        return "", found.end(), "bold underline" if found[0].count("#") < 3 else "bold"
    if found["quote"]:
        return "▎ ", found.end(), ""
    return f"{found[3]}• ", found.end(), ""


def stretches(text: str, start: int, end: int, style: str = "") -> Iterator[Stretch]:
    """All of the range but its marks of emphasis."""
    for found in _INLINE.finditer(text[start:end]) if end > start else ():
        base = end - len(found.string)
        yield Stretch(start, base + found.start(), style)
        inner = found.lastgroup or ""
        first, last = base + found.start(inner), base + found.end(inner)
        if inner == "code":
            yield Stretch(first, last, f"{style} code")
        else:
            look = _BY_LENGTH[found.start(inner) - found.start()]
            yield from stretches(text, first, last, f"{style} {look}")
        start = base + found.end()
    yield Stretch(start, end, style)
