"""What it means that a text says a keyword. docs/verdicts.md gives the rules with examples.

A keyword is a regular expression in three parts: what may come before it, its spelling, and what
may come after. Each part is written so that JavaScript reads it alike, for exports.
"""

import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import Any, NamedTuple

from evaltui.text.tokens import UNSPACED

_SHORT = 3  # letters; a longer word may go on, as "leak" does in "leaks"
HANGUL = "\uac00-\ud7a3"  # Korean joins particles to the end of any word
_NUMERALS = "〇零一二两三四五六七八九十百千万萬亿億"
_SCALES = "hundred|thousand|million|billion|trillion|bn"
_CURRENCY = "$€£¥₹"
_GROUP = "[, ']"  # between thousands
_LETTER = rf"(?![{UNSPACED}{HANGUL}])[\p{{L}}\p{{M}}]"
# Arabic and Hebrew join "the", "and" and prepositions to the start of a word.
_PROCLITICS = "[وف]?[بلك]?(?:ال|ل)?|[ובלכמשה]{1,2}"
_PIECE = re.compile(r"[0-9]{1,3}(?:,[0-9]{2,3})*,[0-9]{3}(?![0-9])|[0-9]+|\s+|.", re.DOTALL)

# (pattern, replacement). NFKC would join a footnote, a fraction or ™ to the word before it.
_BEFORE_NFKC = [("[\u00ad\u200b\u200e\u200f\u2060\ufe0f\ufeff]", ""), ("(?=[¼-¾⅐-⅞™])", " ")]
_BEFORE_NFKC += [("(?<=[0-9])(?=[¹²³⁰⁴-⁹])", "^"), ("[‘’ʼ´]", "'")]
_BEFORE_NFKC += [("(?<=[0-9])，(?=[0-9])(?![0-9]{3})", ", ")]  # it is never a decimal comma
_AFTER_NFKC = [("[“”„]", '"'), ("[‐-—−]", "-"), ("⁄", "/"), ("ß", "ss"), ("ς", "σ"), ("i̇", "i")]
# Emphasis, code marks and escapes, but not the signs in 2*3 and snake_case.
_MARKDOWN = (
    r"\\(?=[$%&#_*.+-])|`|(?<![0-9*])\*+|(?<!\*)\*+(?![0-9*])"
    r"|(?<![\p{L}\p{N}_\\])_+|(?<!_)_+(?![\p{L}\p{N}_])"
)


class _Keyword(NamedTuple):
    before: str
    spelling: str
    after: str
    ignores_markdown: bool  # False where the keyword has Markdown of its own


def says(text: str, keyword: str, ban: bool = False) -> bool:
    """A `ban` errs towards finding: it takes plurals too, and `_` ends a word."""
    if _is_only_signs(keyword):
        return _signs(keyword) in text
    return _search(text, _parse(keyword, ban)) is not None


def locate(text: str, keyword: str, ban: bool = False) -> tuple[int, int] | None:
    """Where `text` first says it."""
    if _is_only_signs(keyword):
        start = text.find(_signs(keyword))
        return None if start < 0 else (start, start + len(_signs(keyword)))
    parsed = _parse(keyword, ban)
    if (found := _search(text, parsed)) is None:
        return None

    def plain_length(end: int) -> int:
        return len(_plain(text[:end], parsed.ignores_markdown))

    if text.isascii() and plain_length(len(text)) == len(text):
        return found
    places = range(len(text) + 1)
    start = bisect_right(places, found[0], key=plain_length) - 1
    return start, min(len(text), bisect_left(places, found[1], key=plain_length))


def javascript(keyword: str, ban: bool = False, text: str = "output") -> str:
    """An expression that is true when `says` is. `text` is an expression for a string."""
    if _is_only_signs(keyword):
        return f"{text}.includes({json.dumps(_signs(keyword))})"

    def replaced(steps: list[tuple[str, str]]) -> str:
        return "".join(
            f".replace(new RegExp({json.dumps(old)}, 'gu'), {json.dumps(new)})"
            for old, new in steps
        )

    before, spelling, after, ignores_markdown = _parse(keyword, ban)
    text += f"{replaced(_BEFORE_NFKC)}.normalize('NFKC').toLowerCase()"
    text += replaced(_AFTER_NFKC + ([(_MARKDOWN, "")] if ignores_markdown else []))
    return f"new RegExp({json.dumps(before + spelling + after)}, 'u').test({text})"


def _is_only_signs(keyword: str) -> bool:
    """Such a keyword is about typography, so a ban on an em dash must not find a hyphen."""
    return not any(map(str.isalnum, keyword))


def _signs(keyword: str) -> str:
    return keyword.strip().replace("\ufe0f", "")  # an emoji is the same without its colour mark


def _search(text: str, keyword: _Keyword) -> tuple[int, int] | None:
    """Part by part: the edges are slow to compile, and many keywords share them."""
    text, position = _plain(text, keyword.ignores_markdown), 0
    spelling, before, after = map(_compiled, (keyword.spelling, keyword.before, keyword.after))
    while found := spelling.search(text, position):
        if before.match(text, found.start()) and after.match(text, found.end()):
            return found.start(), found.end()
        position = found.start() + 1
    return None


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> Any:
    if r"\p{" not in pattern:  # `re` compiles several times faster
        return re.compile(pattern)
    import regex

    return regex.compile(pattern)


@lru_cache(maxsize=4)
def from_prose(passage: str) -> str:
    """A passage as a keyword. With its Markdown, it would be found only with the same Markdown."""
    unlisted = re.sub(r"^\s*(?:[-*+•>]|#{1,6})\s+", "", passage)
    return str(_compiled(_MARKDOWN).sub("", unlisted)).strip(" \n.,;:!?")


def _plain(text: str, without_markdown: bool) -> str:
    """Without the differences that a reader overlooks."""
    if not text.isascii():
        for old, new in _BEFORE_NFKC:
            text = re.sub(old, new, text)
        text = unicodedata.normalize("NFKC", text).lower()
        for old, new in _AFTER_NFKC:
            text = re.sub(old, new, text)
    if without_markdown and any(mark in text for mark in "*_`\\"):
        text = _compiled(_MARKDOWN).sub("", text)
    return text.lower()


@lru_cache(maxsize=4096)
def _parse(keyword: str, ban: bool) -> _Keyword:
    plain = _plain(keyword, False).strip()
    ignores_markdown = plain == _plain(keyword, True).strip()
    plain = re.sub(r"(?<=[0-9])\.00(?![0-9]|\.[0-9])", "", plain)
    spelling = _spelling(plain, ban)
    if ban and re.search("[a-z][^aeiou]y$", plain):
        spelling = f"{spelling[:-1]}(?:y|ies)"
    elif ban and (ending := re.search("(?<=[a-z][ail])fe?$", plain)):
        spelling = f"{spelling.removesuffix(ending[0])}(?:{ending[0]}|ves)"
    after = _after_number(plain, ban) if plain[-1].isdecimal() else _after_word(plain, keyword, ban)
    # In JSON, a line starts after a backslash and a letter.
    before = rf"(?:(?<=\\[nrt])|{_before(plain, ban)})"
    return _Keyword(before, spelling, after, ignores_markdown)


def _spelling(plain: str, ban: bool) -> str:
    """Spaces, hyphens, thousands separators and ".00" may differ where the meaning does not."""
    gap = r"[\s_-]" if ban else r"[\s-]"
    pieces = _PIECE.findall(plain)
    parts = []
    for left, piece, right in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        if piece[0] in "0123456789":
            parts.append(_number(piece, is_fraction=left == "."))
            if _is_unit(right):
                parts.append(r"[\s-]?")
        elif piece.isspace() or (piece == "-" and left.isalnum() and right.isalnum()):
            is_amount = (left[-1].isdecimal() and _is_unit(right)) or left in _CURRENCY
            if is_amount or _is_unspaced(left) or _is_unspaced(right):
                parts.append(f"{gap}*")
            elif right[0].isdecimal() or right == "-":  # "is -5" is not "is 5"
                parts.append(rf"(?:\s+|\s*-\s+|{gap})")
            else:
                parts.append(f"{gap}+")
        else:
            parts.append(f"\\{piece}" if piece in r"\^$.*+?()[]{}|" else piece)
            if right[:1].isdecimal() and (piece in _CURRENCY or _is_unspaced(piece)):
                parts.append(" ?")
    return "".join(parts)


def _is_unit(piece: str) -> bool:
    return bool(piece) and (piece.isalpha() or piece in f"%°{_CURRENCY}")


def _is_unspaced(character: str) -> bool:
    return not character.isascii() and bool(re.match(f"[{UNSPACED}]", character))


def _number(digits: str, is_fraction: bool) -> str:
    if is_fraction or digits.startswith("00"):
        return digits
    digits = digits.replace(",", "")
    # From the right: a group of three, then any, since India's groups are of two.
    head = "".join(f"{digit}{_GROUP}?" for digit in digits[:-3])
    return f"{head}{digits[-3:]}(?:[.,]00?(?![0-9]))?"


def _word_character(ban: bool) -> str:
    return rf"{_LETTER}|\p{{Nd}}" + ("" if ban else "|_")


def _before(plain: str, ban: bool) -> str:
    first, in_word = plain[0], _word_character(ban)
    signed = rf"(?<!(?:^|[\s(\[=:~\x22'{UNSPACED}])-[{_CURRENCY}]?|[{_CURRENCY}]-)"
    if first.isdecimal():
        # A comma joins digits, unless there are more of them than one number could hold: 1,2,3.
        in_list = r"(?<=[0-9],[0-9]{1,2},)(?![0-9]{3})|(?=[0-9]{1,2},[0-9]{1,2}(?![0-9]))"
        edge = rf"(?<!{in_word}|\p{{Nd}}\.|(?:^|[\s(={_CURRENCY}])\.){signed}"
        edge += rf"(?:(?<!\p{{Nd}},)|{in_list})"
        if re.match("[0-9]{3}(?![0-9]| [0-9])", plain):
            edge += "(?<!(?<![0-9.,])[0-9]{1,3}[ '])"
        return edge if ban else edge + "(?<![0-9]:|(?<![0-9/])[0-9]{1,2}/)"
    if re.match(f"[{_CURRENCY}] ?[0-9]", plain):
        return f"(?<!\\p{{Nd}}){signed}"
    if re.match(f"[-.][{_CURRENCY}]?[0-9]", plain):
        return f"(?<!{in_word})" if first == "-" else r"(?<![1-9]|\p{Nd}0)"
    if first in _NUMERALS:
        return f"(?<![{_NUMERALS}])"
    if not first.isalpha() or _is_unspaced(first):
        return ""
    if "\uac00" <= first <= "\ud7a3":
        return "" if ban else f"(?<![{HANGUL}])"
    # A unit may follow its number, as in 5kg.
    start = f"(?<!{_LETTER})" if ban else f"(?<!{_LETTER}|_|(?<!{_LETTER})(?:non|un)-)"
    if "\u05d0" <= first <= "\u06ff" and len(plain) > 2:
        return f"(?<={start}(?:{_PROCLITICS}))"
    return start


def _after_number(plain: str, ban: bool) -> str:
    goes_on = [r"\p{Nd}", r"\.\p{Nd}", "e[-+]?[0-9]", " ?[百千万萬亿億]"]
    goes_on.append(rf"(?:k|[ -]?(?:{_SCALES})s?)(?!\p{{L}})")
    in_list = r"(?<![0-9],[0-9]{1,2}),(?![0-9]{1,2},[0-9]{1,2}(?![0-9]))\p{Nd}"
    goes_on += [in_list, ",[0-9]{3}(?![0-9])"]
    if not re.search("[0-9]{4}$|[0-9] [0-9]+$", plain):  # a year, or a phone number
        goes_on.append("[ '][0-9]{3}(?![0-9-])")
    if re.search(f"[{_CURRENCY}] ?[0-9.,]+$", plain):
        goes_on.append(r"[mb](?!\p{L})")
    if not ban:
        goes_on += [":(?!00)[0-9]", "/[0-9]{1,2}(?![0-9/])", " [0-9]/[0-9](?![0-9/])"]
        if re.search("[a-z]-?[0-9]+$", plain):  # a name: GPT-4 is not GPT-4o
            goes_on.append(_LETTER)
    return f"(?!{'|'.join(goes_on)})"


def _after_word(plain: str, keyword: str, ban: bool) -> str:
    if plain[-1] in _NUMERALS:
        return f"(?![{_NUMERALS}])"
    word = _compiled(f"(?r)(?:{_LETTER})*").match(plain)[0]
    if not word:
        return ""
    negated = "(?!n?'t(?!\\p{L}))"  # "can't" does not say "can"
    if len(word) > _SHORT:
        return negated
    plural = ""
    if ban and (len(word) == _SHORT or (len(word) == 2 and keyword.strip()[-2:].isupper())):
        plural = "(?:es|s)?" if word.endswith(("s", "x", "z", "ch", "sh", "o")) else "s?"
    language = r"|\+\+|#" if len(word) == 1 else ""  # C is not C++
    return f"{negated}(?={plural}(?!{_word_character(ban)}{language}))"
