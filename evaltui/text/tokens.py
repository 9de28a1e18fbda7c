"""Splitting and counting words and tokens, in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

# Thai, Lao, Myanmar, Khmer, kana and Chinese characters: no space marks where a word ends.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# Accents and the vowel signs of Indian scripts belong to their word, but are no `\w`.
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
WORD = f"[{UNSPACED}]|(?:[^\\W_{UNSPACED}]|[{_MARKS}])+"
TOKEN_ESTIMATE = "4 characters a token, or 1 in scripts without spaces"
_SHORT_WORDS, _SHORT_CHARACTERS = 5, 200

# Compiled on first use: such wide ranges take milliseconds, and most runs never need them.
_UNSPACED_RUN = f"[{UNSPACED}]+"
_ASCII_WORDS = bytes(
    ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 32 for code in range(256)
)
_PLAIN = str.maketrans(
    {"‘": "'", "’": "'", "“": '"', "”": '"', "‐": "-", "–": "-", "—": "-", "−": "-"}
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
)


def folded(text: str) -> str:
    """`text` without the differences that a reader overlooks: case, spacing and typography."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return " ".join(text.casefold().split())


def unaccented(text: str) -> str:
    """Latin letters without their accents. In other scripts a mark makes another letter."""
    if text.isascii():
        return text
    apart = unicodedata.normalize("NFD", text)
    return unicodedata.normalize("NFC", re.sub("(?<=[A-Za-z])[\u0300-\u036f]+", "", apart))


def words(text: str) -> list[str]:
    """Lower-case words without punctuation. In a script without spaces, each character is one."""
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return re.findall(WORD, unicodedata.normalize("NFKC", text).casefold())


def word_run(text: str) -> str:
    """Its words with a space around each, so that `in` finds only whole words in a row."""
    return f" {' '.join(words(text))} "


def occurrences(text: str, part: str) -> Iterator[int]:
    """Each place where `part` starts, also where two overlap."""
    at = -1
    while (at := text.find(part, at + 1)) >= 0:
        yield at


def any_of(choices: Iterable[str]) -> str:
    """A pattern for one of these words, longest first. Grouped by initial, it fails sooner."""
    groups = groupby(sorted(choices, key=lambda word: (word[0], -len(word))), itemgetter(0))
    rests = {first: "|".join(re.escape(word[1:]) for word in same) for first, same in groups}
    return "|".join(f"{re.escape(first)}(?:{rest})" for first, rest in rests.items())


def count_words(text: str) -> int:
    """Words as a person counts them. Without spaces, two characters count as one."""
    unspaced = 0
    if not text.isascii():
        unspaced = sum((len(run) + 1) // 2 for run in re.findall(_UNSPACED_RUN, text))
        text = re.sub(_UNSPACED_RUN, " ", text)
    return unspaced + sum(w.isalnum() or any(map(str.isalnum, w)) for w in text.split())


def is_short(text: str) -> bool:
    """Whether it is a short answer: one that a reference can decide without a judge."""
    if len(text) > _SHORT_CHARACTERS or len(text.split(None, 2 * _SHORT_WORDS)) > 2 * _SHORT_WORDS:
        return False
    return count_words(text) <= _SHORT_WORDS and bool(text.strip())


def estimate_tokens(text: str) -> int:
    """See `TOKEN_ESTIMATE`."""
    unspaced = 0 if text.isascii() else sum(map(len, re.findall(_UNSPACED_RUN, text)))
    return unspaced + (len(text) - unspaced + 3) // 4


def fewest_tokens(text: str) -> int:
    """What even a thrifty tokenizer needs, since each splits letters, digits and signs apart."""
    runs = [] if text.isascii() else re.findall(_UNSPACED_RUN, text)
    ideographs = len(re.findall("[\u3400-\u9fff]", text)) if runs else 0
    others = sum(map(len, runs)) - ideographs
    spaced = re.sub(_UNSPACED_RUN, " ", text) if runs else text
    pieces = len(re.findall(rf"(?:[^\W\d_]|[{_MARKS}'])+|\d{{1,3}}", spaced))
    # One sign may join the word after it, as in ".com".
    signs = len(re.findall(r"[!-/:-@\[-`{-~]+(?![^\W\d])", spaced))
    return pieces + signs + ideographs // 2 + others // 4


def lowered(text: str) -> str:
    """In lower case, with every offset kept: "İ" is the one letter that would grow."""
    return text.replace("İ", "i").replace("’", "'").lower()
