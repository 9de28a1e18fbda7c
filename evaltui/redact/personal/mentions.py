"""Whether a name that is an everyday word too is used as a name: "April called", not "3 April"."""

import re

from evaltui.redact.personal.lists import is_word
from evaltui.redact.personal.spelling import is_given
from evaltui.redact.personal.words import ALSO_WORDS, NOT_NAMES, TITLES, plain

_MONTHS = ("april", "may", "june", "august", "jan", "summer", "autumn")
_BEFORE_A_DATE = re.compile(
    r"(?i)(?:\d(?:st|nd|rd|th|\.)?|\b(?:in|of|since|until|till|last|next|this|every|early|late|mid"
    r"|during|before|after|through|(?:\w+uary|march|july|\w+ber) (?:and|or|to)))[ -]$"
)
_AFTER_A_DATE = re.compile(r"(?i)[,.]? \d| (?:and|or|to) (?:march|may|june|july|\w+ber)\b")
_OBJECT = re.compile(
    r" (?:I|you|we|it|they|he|she|the|this|that|these|my|your|our|me|an?|as|all|not|be|there)\b"
    r"|['’]t"
)
_LIMITED = re.compile(r"[.:]? (?:\d|(?:size|weight|speed|length|order|load|amount|tokens)\b)")
_WORD_BEFORE = re.compile(r"(?<!\w)(\w+) $")


def starts_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 8) : start].rstrip(" \t\"'“‘(*#>[¿¡-")
    return not before or not (before[-1].isalnum() or before[-1] in ",&/")


def is_mention(text: str, start: int, end: int) -> bool:
    word = text[start:end]
    simple = plain(word)
    if simple in NOT_NAMES:
        return False
    if simple not in ALSO_WORDS and simple not in _MONTHS and (is_given(word) or not is_word(word)):
        return word[0].isupper() or len(word) > 3 or is_given(word) or not word.isascii()
    if not word[0].isupper():
        return False
    before = max(0, start - 24)
    if simple in _MONTHS and (
        _BEFORE_A_DATE.search(text, before, start) or _AFTER_A_DATE.match(text, end)
    ):
        return False
    if starts_sentence(text, start):
        return not (_OBJECT.match(text, end) or _is_limit(text, simple, end))
    previous = _WORD_BEFORE.search(text, before, start)
    return not (previous and _names_a_thing(text, previous))


def _is_limit(text: str, word: str, end: int) -> bool:
    """As in "Max 5 items" and "Min order"."""
    return word in ("max", "min") and bool(_LIMITED.match(text, end))


def _names_a_thing(text: str, previous: re.Match[str]) -> bool:
    """Whether the word before makes it part of a thing's name: "iPhone 15 Pro Max", "the Bill"."""
    word = previous[1]
    if word.lower() in ("the", "a", "an"):
        return True
    if word.islower() or word.isdigit() or word == "I" or plain(word) in TITLES or is_given(word):
        return False
    greets = plain(word) in ("hi", "hello", "hey", "dear", "thanks")
    is_thing = not word.istitle() or (is_word(word) and not starts_sentence(text, previous.start()))
    return is_thing and not greets and not text.isupper()


def is_used_as_word(text: str, word: str) -> bool:
    if word not in text or word == text.strip(" ."):
        return False
    uses = re.finditer(rf"\b{re.escape(word)}\b", text)
    return any(not is_mention(text, *use.span()) for use in uses)
