"""What a name looks like, wherever it stands."""

import re
import unicodedata

from evaltui.redact.personal.words import (
    ALSO_PLACES,
    ALSO_WORDS,
    GIVEN,
    NOT_NAMES,
    PARTICLES,
    TITLES,
)

Detail = tuple[str, int, int]  # a kind of stand-in, start, end
Spans = list[tuple[int, int]]  # the words of one name
STAND_IN = re.compile(r"(?:[Pp]erson|[Ss]urname)\d+")
ADJECTIVE = re.compile(r"..(?:ing|ed|ly|ish|ese|ian|ous|ful|able|ible|ive|tion|ment|ic|less)$")
_LETTERS = r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u0900-\u0dff]){0,30}+"
_TOKEN = re.compile(rf"{_LETTERS}(?:(?:-|['’](?!s\b)){_LETTERS}){{0,3}}+(?![\w@])")
_SURNAME_END = re.compile(r"[,.\r\n\"]|$| and | \(")
_NO_SURNAMES = ("here", "thanks", "please", "team", "support", "inc", "ltd", "llc", "gmbh", "corp")


def plain(word: str) -> str:
    word = word.lower().replace("’", "'")
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def is_given(word: str, *, alone: bool = False) -> bool:
    """Whether it is a known first name. With no surname, "to Austin" is more likely a place."""
    name = plain(word).partition("-")[0]
    return (name in GIVEN and not (alone and name in ALSO_PLACES)) or bool(STAND_IN.fullmatch(word))


def as_details(spans: Spans) -> list[Detail]:
    return [("surname" if n else "name", *span) for n, span in enumerate(spans)]


def name_words(text: str) -> Spans:
    """The words of a text that is known to be a name."""
    return [
        token.span()
        for token in _TOKEN.finditer(text)
        if len(token[0]) > 1
        and not any(plain(token[0]) in s for s in (TITLES, PARTICLES, NOT_NAMES))
    ]


def words_at(text: str, at: int, *, any_case: bool = False) -> Spans:
    """The words of the name that may start at `at`, without titles and particles."""
    spans: Spans = []
    for _ in range(7):
        token = STAND_IN.match(text, at) or _TOKEN.match(text, at)
        if not token or len(spans) == 4:
            break
        word, simple, at = token[0], plain(token[0]), token.end()
        initial = len(word) == 1 and word.isupper() and text.startswith(".", at)
        if initial or (not spans and simple in TITLES):
            at += text.startswith(".", at)
        elif not (spans and word in PARTICLES):
            # Any word can be a surname, where it closes a name: "I'm Ann Good, and…"
            closes = len(spans) == 1 and word.istitle() and _SURNAME_END.match(text, at)
            is_surname = closes and simple not in _NO_SURNAMES
            if len(word) == 1 or simple == "jr" or (simple in NOT_NAMES and not is_surname):
                break
            if word[0].islower():
                typed_so = not spans or (len(spans) == 1 and text[spans[0][0]].islower())
                if not (any_case and typed_so) or (ADJECTIVE.search(simple) and not is_given(word)):
                    break
            spans.append(token.span())
        if not text.startswith((" ", "\xa0"), at):
            break
        at += 1
    return spans


def ending_at(text: str, end: int) -> Spans:
    """The name that ends just before `end`, if there is one."""
    window = max(0, end - 60)
    for word in re.finditer(r"(?<![\w'’-])[^\W\d_a-z]", text[window:end]):
        spans = words_at(text, window + word.start())
        if spans and spans[-1][1] == end:
            given = [n for n, span in enumerate(spans) if is_given(text[slice(*span)])]
            return spans[given[0] :] if given else spans
    return []


def in_email(address: str) -> list[str]:
    """The names that an address such as jane.doe@… gives away."""
    words = [word for word in re.split(r"[\d._-]+", re.split("[@+]", address)[0]) if len(word) > 1]
    if any(word.lower() in NOT_NAMES for word in words):
        return []
    return words if len(words) == 2 or (len(words) == 1 and is_given(words[0])) else []


def is_mention(text: str, start: int, end: int) -> bool:
    """Whether a word that is somebody's name is used as one here, unlike "Will it" or "in May"."""
    word = text[start:end]
    if plain(word) in NOT_NAMES:
        return False
    if plain(word) not in ALSO_WORDS:
        return word[0].isupper() or len(word) > 3 or is_given(word) or not word.isascii()
    before, after = text[max(0, start - 12) : start], text[end : end + 12]
    if word.lower() in ("april", "may", "june", "august") and (
        re.search(r"(?i)(?:\d(?:st|nd|rd|th)?|\b(?:in|of|since|until|last|next|early)) $", before)
        or re.match(r",? \d", after)
    ):
        return False
    is_verb = re.match(r" (?:I|you|we|it|they|he|she|the|this|that|my|your|me|a)\b|['’]t", after)
    starts_sentence = not before.strip() or before.rstrip(" ")[-1] in ".!?\n"
    return word[0].isupper() and not (is_verb and starts_sentence)
