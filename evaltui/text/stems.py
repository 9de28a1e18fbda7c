"""The words that carry a text's content, reduced so that forms of one word are equal."""

import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from evaltui.text.tokens import UNSPACED

T = TypeVar("T")

# Splits camelCase, and takes scripts without spaces a character at a time.
WORD_PART = re.compile(
    rf"[A-Z]{{2,}}(?![a-z]{{2}})|[^\W\d_{UNSPACED}][^\W\d_A-Z{UNSPACED}]*|[{UNSPACED}]"
)
_ASCII = bytes(range(128))
# It ends with the first letter of a new part, as in "camelCase", "HTMLParser" and "TVs".
_HUMP = re.compile(rb"A(?:(?<=aA)|(?<=AA)(?:(?=aa)|a))")
_CASES = bytes(65 if 65 <= c <= 90 else 97 if 97 <= c <= 122 or c > 127 else 32 for c in range(256))
_LETTERS = bytes(32 if _CASES[c] == 32 else c for c in range(256))
NEGATION = re.compile(
    r"\b(?:no|not|nor|neither|never|none|cannot|without|lack\w*|unavailable|absen\w+)\b|n['’]t\b",
    re.IGNORECASE,
)
_FUNCTION_WORDS = """
a about above according across additionally after again against all almost along already also
although always am among an and another any anyone anything are aren around as at be because been
before being below besides between beyond both but by can cannot could couldn d despite did didn do
does doesn doing don done down due during each either else especially etc even ever every few
finally for from further furthermore had hadn has hasn have haven having he hence her here hers
herself him himself his how however i if in including indeed instead into is isn it its itself just
lastly least less ll m many may me meanwhile might more moreover most much must my namely neither
never nevertheless next no nonetheless nor not now of off often on once one ones only onto or other
others otherwise our ours out over overall own per please quite rather re regarding respectively s
same several shall she should shouldn since so some someone something still such t than that the
their theirs them themselves then there therefore these they this those though through throughout
thus to too toward towards under unless unlike until up upon us various ve very via was wasn we well
were weren what when where whereas whether which while who whom whose why will with within without
would wouldn yes yet you your yours yourself
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_ENDING = re.compile(r"(?<=...)(?:i?(?:ed|es)|ings?|(?<![su])s|ly|ions?|ers?|est|ment|al|[ey])\Z")
_STEM_LENGTH = 6
_MOST_CACHED = 1 << 16


class _WordCache(dict[str, T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function

    def __missing__(self, word: str) -> T:
        if len(self) >= _MOST_CACHED:
            self.clear()
        result = self[word] = self._function(word)
        return result


def cached_by_word(function: Callable[[str], T]) -> Callable[[str], T]:
    """For what is asked of every word of every source, where `lru_cache` takes twice as long."""
    return _WordCache(function).__getitem__


@cached_by_word
def stem(word: str) -> str:
    """The start that a word shares with its other forms; empty for a function word."""
    word = word.casefold()
    if word in FUNCTION_WORDS or (len(word) == 1 and word.isascii()):
        return ""
    if not word.isascii():
        parts = unicodedata.normalize("NFKD", word)
        word = "".join(part for part in parts if not "\u0300" <= part <= "\u036f")
    word = _ENDING.sub("", _ENDING.sub("", word[:40]))
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:_STEM_LENGTH]


def word_parts(text: str) -> list[str]:
    return _spaced(text).split()


def lower_word_parts(text: str) -> list[str]:
    return _spaced(text).lower().split()


def word_starts(text: str, start: int, parts: list[str]) -> list[int]:
    """Where each of the `word_parts` of the text from `start` on stands."""
    starts = []
    for part in parts:
        starts.append(start := text.index(part, start))
        start += len(part)
    return starts


def beyond_ascii(text: str) -> set[str]:
    """The other characters that it has. Most text has a few at most, and allows a quicker way."""
    if text.isascii():
        return set()
    return set(text.encode(errors="replace").translate(None, _ASCII).decode())


def _spaced(text: str) -> str:
    """Its word parts between spaces. Most text can be split without a pattern, which is quicker."""
    plain = text.encode(errors="replace")  # a lone surrogate becomes a question mark
    if not text.isascii():
        others = beyond_ascii(text)
        marks = [other for other in others if not other.isalpha()]
        if len(marks) > 20 or any(other >= "\u0e00" and other.isalpha() for other in others):
            return " ".join(WORD_PART.findall(text))
        for mark in marks:
            plain = plain.replace(mark.encode(), b" ")
    cases = plain.translate(_CASES)
    if first := _HUMP.search(cases):
        humps = _HUMP.finditer(cases, first.start())
        edges = [0, *(hump.end() - 1 for hump in humps), len(plain)]
        plain = b" ".join([plain[start:end] for start, end in pairwise(edges)])
    return plain.translate(_LETTERS).decode()


def stems(text: str) -> list[str]:
    """The content words of `text`, in order."""
    return list(filter(None, map(stem, word_parts(text))))


def vocabulary(text: str) -> set[str]:
    """The same words as a set, which is quicker."""
    return set(map(stem, lower_word_parts(text))) - {""}
