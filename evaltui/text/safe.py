"""Make untrusted text harmless to a terminal or a spreadsheet."""

import re

_BIDI = "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_UNSAFE = re.compile(f"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029{_BIDI}\ud800-\udfff]")
_UNSAFE_IN_JSON = re.compile(f"[\x7f-\x9f\u2028\u2029{_BIDI}]")
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+@-])")  # with any guards, so that one more can be undone
_NEGATIVE = re.compile(r"-[0-9]+(?:\.[0-9]+)?")


def _symbol(match: re.Match[str]) -> str:
    code = ord(match[0])
    if code == 0x09 or (code == 0x0D and match.string.startswith("\n", match.end())):
        return " "
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def visible(text: str) -> str:
    """Show control codes and bidi marks as symbols, one for one, so that offsets still hold."""
    return _UNSAFE.sub(_symbol, text)


def one_line(text: str, limit: int = 200) -> str:
    """`text` on a single line, with any cut marked."""
    line = " ".join(text[: limit * 4].split())
    if len(line) > limit or len(text) > limit * 4:
        line = line[: limit - 1] + "…"
    return line if line.isprintable() else visible(line)


def safe_json(document: str) -> str:
    """Escape what JSON leaves raw but a terminal obeys. The data is unchanged."""
    if document.isascii() and "\x7f" not in document:
        return document
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", document)


def csv_cell(text: str) -> str:
    """Keep a spreadsheet from running `text` as a formula. A plain number is none."""
    return "'" + text if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text) else text


def from_csv_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
