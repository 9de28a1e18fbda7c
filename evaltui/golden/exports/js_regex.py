"""A Python regular expression as JavaScript, whose classes, anchors and flags all differ."""

import json
import re

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"
_IN_CLASS = {r"\w": _WORD, r"\d": r"\p{Nd}", r"\D": r"\P{Nd}"}
_IN_CLASS |= {r"\s": r"\p{White_Space}", r"\S": r"\P{White_Space}"}
_EDGE = f"(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}])"
_OUTSIDE = {r"\W": f"[^{_WORD}]", r"\b": f"(?:{_EDGE})", r"\B": f"(?!{_EDGE})"}
_OUTSIDE |= {r"\A": "^", r"\Z": "$", r"\z": "$", "|": "|", ")": ")"}
_OUTSIDE |= {escape: f"[{inside}]" for escape, inside in _IN_CLASS.items()}
_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[pP]\{\w+\}|[0-9]+|.)"
_SAME = re.compile(r"\\(?:[nrtfv]|x..|u....|[pP]\{[LMNPSZ][a-z]?\})")
_TOKEN = re.compile(
    rf"(?P<set>\[\^?\]?(?:{_ESCAPE}|[^\]\\])*\])"
    r"|(?P<repeat>(?:[*+?]|\{[0-9]+,?[0-9]*\}|\{,[0-9]+\})[?+]?)"
    r"|(?P<group>\((?:\?(?:[:=!]|<[=!]|P?<\w+>)|(?![?*])))"
    rf"|{_ESCAPE}|.",
    re.DOTALL,
)


class Untranslatable(Exception):
    """JavaScript has no such thing, or might read it otherwise."""


def translate(pattern: str) -> str:
    """An expression for a RegExp that matches the same texts."""
    leading = re.match(r"(?:\(\?[imsu]+\))*", pattern)
    flags = leading[0] if leading else ""
    outside = _OUTSIDE | {
        ".": "[^]" if "s" in flags else r"[^\n]",
        "^": r"(?<![^\n])" if "m" in flags else "^",
        "$": r"(?![^\n])" if "m" in flags else r"(?=\n?$)",
    }
    if re.search(r"\{[^}]*[deis]\s*<|\{[deis]\}", pattern):  # fuzzy matching
        raise Untranslatable
    parts = []
    for token in _TOKEN.finditer(pattern, len(flags)):
        text = token[0]
        if token["set"]:
            parts.append(_set(text))
        elif token["repeat"] and not text[1:].endswith("+"):
            parts.append(text.replace("{,", "{0,"))
        elif token["group"]:
            parts.append("(" if text.endswith(">") else text)
        elif token["repeat"] or text in "([":
            raise Untranslatable
        else:
            parts.append(outside.get(text) or _character(text))
    return f"new RegExp({json.dumps(''.join(parts))}, '{'iu' if 'i' in flags else 'u'}')"


def _set(text: str) -> str:
    if "[:" in text[1:]:
        raise Untranslatable
    opening = "[^" if text.startswith("[^") else "["
    items = re.findall(rf"{_ESCAPE}|.", text[len(opening) : -1], re.DOTALL)
    parts = []
    for left, item, right in zip(["", *items], items, [*items[1:], ""], strict=False):
        ends = [end for end in (left, right) if end and end not in _IN_CLASS and end[1:2] != "p"]
        is_range = item == "-" and len(ends) == 2
        parts.append("-" if is_range else _IN_CLASS.get(item) or _character(item))
    return f"{opening}{''.join(parts)}]"


def _character(text: str) -> str:
    if _SAME.fullmatch(text) or (len(text) == 1 and text.isalnum()):
        return text
    if text[-1].isalnum() or len(text) > 2:  # such as a back reference
        raise Untranslatable
    return rf"\u{{{ord(text[-1]):x}}}"
