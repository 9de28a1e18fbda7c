"""Numbers that are written in English words or Chinese characters."""

import re
from collections.abc import Collection
from functools import lru_cache

from msgspec.structs import replace

from evaltui.text import languages
from evaltui.text.numbers.around import read_after
from evaltui.text.numbers.number import NUMBER_WORDS, ORDINAL_WORDS, SCALES, Number
from evaltui.text.tokens import any_of, occurrences

_NAMED_TIMES = {"noon": 720, "midday": 720, "midnight": 0}
_WORD = any_of([*NUMBER_WORDS, *SCALES])
_SPELLED = re.compile(
    rf"\b(?:(?:{_WORD})(?:(?:[ -]|(?<=[dn]) and )(?:{_WORD})\b){{0,24}}(?: and (?:a )?half)?"
    rf"|half(?: an?\b)?(?: (?:{'|'.join(SCALES)}))?|noon|midday|midnight)\b"
)
_HAN = rf"(?<![\d第]){languages.HAN_NUMBER}(?={languages.HAN_UNITS}|[元円])"
_LETTERS = re.compile(r"[a-z]+")
FIRST_WORDS = frozenset(
    spelling
    for word in (*NUMBER_WORDS, *SCALES, *_NAMED_TIMES, "half")
    for spelling in (word, word.title(), word.upper())
)
_WORDS_ONLY = bytes(c | 32 if bytes([c]).isalpha() else 32 for c in range(256))


def in_han(text: str) -> list[Number]:
    """Only before a unit, since these characters are part of many words."""
    numbers = []
    for match in re.finditer(_HAN, text):
        numbers.append(Number(languages.han_value(match[0]), *match.span(), spelled=True))
        read_after(text, numbers[-1])
    return numbers


def in_words(text: str, words: Collection[str] | None) -> list[Number]:
    if words is None:
        words = text.encode("ascii", "replace").translate(_WORDS_ONLY).decode().split()
    if not (present := FIRST_WORDS.intersection(words)):
        return []
    # Only ASCII is lowered, which is quick and keeps every offset.
    lower = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    starts = [at for word in present for at in occurrences(lower, word.lower())]
    numbers = []
    position = 0
    for start in sorted(starts):
        if start < position or not (match := _SPELLED.match(lower, start)):
            continue
        if match[0] in _NAMED_TIMES:
            number = Number(_NAMED_TIMES[match[0]], *match.span(), "time", spelled=True)
        else:
            number = replace(spelled := _spelled(match[0]), start=start, end=start + spelled.end)
            read_after(text, number)
        numbers.append(number)
        position = number.end
    return numbers


@lru_cache(maxsize=512)
def _spelled(words: str) -> Number:
    """The longest number that they start with. "Two three" is two numbers."""
    number = Number(0.0, 0, 0, spelled=True)
    total = group = 0.0
    room = 100.0  # what the next word has to stay below
    for match in _LETTERS.finditer(words):
        word = match[0]
        if word == "half":
            group += number.step / 2
            number.step /= 10
        elif word in SCALES:
            scale = number.step = room = SCALES[word]
            group = (group or (0 if total else 1)) * scale
            if scale >= 1000:
                total, group = total + group, 0
        elif word in NUMBER_WORDS:
            value = NUMBER_WORDS[word]
            if value >= room:
                break
            group += value
            number.step, room = 1, 10 if value >= 20 else 0
            if word in ORDINAL_WORDS:
                if word == "second" and match.start():  # "a thirty-second wait"
                    group -= value
                    break
                number.kind, number.end = "ordinal", match.end()
                break
        elif word == "and":
            continue
        number.end = match.end()
    number.value = total + group
    return number
