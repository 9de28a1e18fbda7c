"""The fact that a reference states, and whether a text has it."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from msgspec.structs import replace
from rapidfuzz import process
from rapidfuzz.distance import OSA

from evaltui.checks.numbers.mentions import FEW, rounded_off
from evaltui.checks.numbers.tables import NEGATIVE
from evaltui.checks.short_answers import abbreviates, most_typos, same_value
from evaltui.text.final_answer import Place, numbers_in
from evaltui.text.numbers import Number, is_year
from evaltui.text.sentences import sentence_spans
from evaltui.text.short_answer import yes_or_no
from evaltui.text.stems import FUNCTION_WORDS, stem
from evaltui.text.tokens import WORD, count_words, folded, is_short, unaccented
from evaltui.text.units import QUANTITY, SPELLINGS, conversions

_MOST_WORDS = 30  # a longer reference says many things, and a right answer need not say them all
_MOST_TERMS = 8
_MOST_READ = 20_000  # characters of one text
_MOST_REFERENCES = 200
_SCALES = (1e3, 1e6, 1e9)
_EXPLANATION = re.compile(r"(?<=\w{3})\. |, (?:who|which|because)\b| [-–—] ")
_NO_NAMES = frozenset({"none", "nothing", "nobody", "true", "false", "unknown"})
_ASKS_WHEN = ("when", "year", "years", "date")
_ASKS_HOW_MANY = ("many", "number", "times", "often", "old")
_ASKS_WHO = ("who", "whom", "whose", "which", "where", "name", "list")
_HEDGES = frozenset({"nearly", "approximately", "roughly", "circa"})
_LEGAL_FORMS = frozenset({"inc", "ltd", "llc", "corp", "plc", "gmbh"})
_NEAR = 60  # characters between the words of one name
_SIGN_REACH = 25  # and from a number to a word that makes it negative
ANY_WORD = re.compile(WORD)
_LABEL = re.compile(r"[^\d\n:：]{1,40}[:：] ?(?=[$€£¥]?\d)")  # "Total due: $40"
_NUMBERED = re.compile(r"\s*1[.)]\s.{1,300}?\s2[.)]\s", re.DOTALL)
_UNIT = re.compile(r" [a-z]+")
_ASIDE = re.compile(r" \([^()]*\)")
NAME = re.compile(
    r"\b[^\W\d_a-zß-ÿа-я\u0530-\uffff][\w'’-]*"
    r"(?:(?:(?<=\b\w)\. ?|[ \xa0](?:(?:of|the|de|da|van|von) ){0,2})[A-ZÀ-ÞА-Я][\w'’-]*)*"
)


class Term(NamedTuple):
    """A word or a number of a text."""

    start: int
    end: int
    word: str = ""  # without case and accents
    number: Number | None = None
    is_name: bool = False
    slack: float = 0.0  # what may have been rounded off its number


class KeyFact(NamedTuple):
    """What one accepted answer adds to the question."""

    text: str
    place: Place  # in the shown reference
    terms: list[Term]
    kind: Literal["number", "name", "words"]
    asked: bool  # the question holds all of it, as one that offers a choice does
    left_out: int = 0  # other words that its sentence adds, which may be the real point
    is_phrase: bool = True  # and no part of a sentence
    is_all: bool = True  # the reference has no other word, not even one of the question


class Match(NamedTuple):
    share: float  # of the fact's terms that the text has
    places: list[Place]
    fact: KeyFact


class Terms:
    """A text, read for looking facts up in it."""

    def __init__(self, text: str) -> None:
        self.text = text[:_MOST_READ]
        self.is_whole = len(text) <= _MOST_READ

    @cached_property
    def numbers(self) -> list[Number]:
        return numbers_in(self.text)

    @cached_property
    def words(self) -> dict[str, list[Place]]:
        places: dict[str, list[Place]] = {}
        for word in ANY_WORD.finditer(self.text):
            plain = plain_word(word[0])
            places.setdefault(plain, []).append(word.span())
            if not plain.isalpha() and (letters := plain.rstrip("0123456789")):  # "FY2021"
                places.setdefault(letters, []).append(word.span())
        return places

    def places(self, term: Term, loosely: bool = True) -> list[Place]:
        """Where it has this value or this word, loosely also in another form or spelling."""
        if wanted := term.number:
            return [(n.start, n.end) for n in self.numbers if self._gives(n, wanted, term.slack)]
        word = term.word
        if word in self.words or not loosely:
            return self.words.get(word, [])
        forms = [word + "s", word + "es", word.removesuffix("s"), word.removesuffix("es")]
        forms += [word.removesuffix("ing")] if len(word) > 7 else []
        if not term.is_name and (root := stem(word)):
            forms += [other for other in self.words if other[0] == word[0] and stem(other) == root]
        if typos := most_typos(word, term.is_name):
            near = process.extract(word, list(self.words), scorer=OSA.distance, score_cutoff=typos)
            forms += [other for other, _, _ in near if other[0] == word[0]]
        return next((self.words[form] for form in forms if form in self.words), [])

    def _gives(self, number: Number, wanted: Number, slack: float) -> bool:
        near = max(number.start - _SIGN_REACH, 0), number.end + _SIGN_REACH
        is_change = (
            QUANTITY.get(number.unit) in ("share", "money") and wanted.value < 0 < number.value
        )
        if is_change and NEGATIVE.search(self.text, *near):
            number = replace(number, value=-number.value)  # "a 3% decrease"
        if could_be(number, wanted):
            return True
        # Either may be the other, rounded. But "11%" does not give the "11.4%" that was wanted.
        slack = slack if number.step < 2 * slack else 0.0
        if number.step >= 1 and number.value >= 1000:
            slack = max(slack, min(rounded_off(self.text, number), number.value / 100))
        is_alike = same_sort(number, wanted) and wanted.unit in ("", number.unit)
        return is_alike and abs(number.value - wanted.value) <= slack


@lru_cache(maxsize=1 << 14)
def plain_word(word: str) -> str:
    return unaccented(folded(word))


def key_facts(references: Sequence[str], question: Terms) -> list[KeyFact]:
    """One for each accepted answer that is short enough to state a single fact."""
    facts, offset = [], 0
    for reference in references[:_MOST_REFERENCES]:
        said = _bare_answer(reference, question) or reference
        if label := _LABEL.match(said):
            said = " " * label.end() + said[label.end() :]
        fits = len(said) < 20 * _MOST_WORDS and count_words(said) <= _MOST_WORDS
        in_lines = said.strip().count("\n") > 1 and not is_short(said)
        is_list = in_lines or _NUMBERED.match(reference)
        if fits and not is_list and (fact := _key_fact(said, offset, question)):
            facts.append(fact._replace(is_all=fact.is_all and len(said) == len(reference)))
        offset += len(reference) + 1
    return facts


def _bare_answer(reference: str, question: Terms) -> str:
    """The "Paris" of "Paris. It has been the capital since…". Not a heading, nor a sentence that
    only leads up to the answer, as one does that opens on the question's own subject.
    """
    head, *rest = _EXPLANATION.split(reference[:100], maxsplit=1)
    if not rest or not is_short(head) or yes_or_no(head) is not None or "\n" in reference.strip():
        return ""
    terms = list(_terms(head))
    is_sentence = len(terms) > 2 and question.places(terms[0], loosely=False)
    return "" if is_sentence else head


def _key_fact(reference: str, offset: int, question: Terms) -> KeyFact | None:
    # "Mercury (planet)" is Mercury.
    said = _ASIDE.sub(lambda aside: " " * len(aside[0]), reference)
    said = said if is_short(said) else reference
    stated = list(_terms(said))
    terms = [term for term in stated if not question.places(term, loosely=False)]
    asked, left_out = not terms, 0
    # "7 times 8 equals 56" is a sentence, though a short one.
    is_phrase = is_short(said) and not (len(stated) - len(terms) > 2 and terms)
    if is_phrase:
        # "Frank Vincent Zappa" is the Frank Zappa of the question.
        asked = asked or (
            len(stated) > 2 and not {stated[0].start, stated[-1].start} & {t.start for t in terms}
        )
        terms = stated if asked else terms
    elif specifics := [term for term in terms if _is_specific(term, question)]:
        # A sentence can be put in other words, but for its names and numbers.
        terms, left_out = specifics, len(terms) - len(specifics)
        amounts = [t for t in terms if t.number and t.number.unit and not t.number.spelled]
        if left_out > _MOST_TERMS:  # it says so much else that only an amount can be its point
            terms = amounts
        elif amounts and question.words.keys().isdisjoint(_ASKS_WHO):
            terms = [term for term in terms if term.number]  # its names only set the scene
    else:
        terms = [term for term in terms if not term.number] or terms
    if not 0 < len(terms) <= _MOST_TERMS:
        return None
    start, end = terms[0].start, terms[-1].end
    if is_phrase:
        start, end = len(said) - len(said.lstrip()), len(said.rstrip(" .。\n"))
    kind: Literal["number", "name", "words"] = "words"
    if any(term.number for term in terms):
        kind = "number"
    elif all(term.is_name for term in terms):
        kind = "name"
    if last := terms[-1].number:
        end = max(end, with_unit(said, last))
    place = offset + start, offset + end
    is_all = len(terms) == len(stated)
    return KeyFact(reference[start:end], place, terms, kind, asked, left_out, is_phrase, is_all)


def with_unit(text: str, number: Number) -> int:
    """Where a number ends, counting a unit in words."""
    word = _UNIT.match(text, number.end)
    return word.end() if word and SPELLINGS.get(word[0][1:]) == number.unit else number.end


def _is_specific(term: Term, question: Terms) -> bool:
    """A year or a small count only sets the scene, unless the question asks for one."""
    number = term.number
    if number is None:
        return term.is_name
    if is_year(number):
        return not question.words.keys().isdisjoint(_ASKS_WHEN)
    if number.spelled and number.value <= FEW and not number.unit:
        return number.value >= 2 and not question.words.keys().isdisjoint(_ASKS_HOW_MANY)
    return not (number.spelled and number.value < 2)


def _terms(text: str) -> Iterator[Term]:
    """Its numbers and content words, in order."""
    numbers = numbers_in(text)
    cited = [n for n in numbers if text.endswith(("[", "[^", "【"), 0, n.start) and n.start > 2]
    said = [number for number in numbers if number not in cited]
    terms = [Term(n.start, n.end, number=n, slack=rounded_off(text, n)) for n in said]
    openings = set() if is_short(text) else {start for start, _ in sentence_spans(text)}
    for word in ANY_WORD.finditer(text):
        if any(n.start <= word.start() and word.end() <= n.end for n in numbers):
            continue
        # Any word has a capital at the start of a sentence. A name there is followed by another
        # or is what the sentence identifies.
        goes_on = re.match(r" (?:[A-Z]|(?:is|was) the )", text[word.end() : word.end() + 9])
        is_name = word[0][0].isupper() and (word.start() not in openings or bool(goes_on))
        plain = plain_word(word[0])
        is_name = (
            is_name
            and (plain not in FUNCTION_WORDS or word[0].isupper())
            and plain not in _NO_NAMES
        )
        terms.append(Term(*word.span(), plain, is_name=is_name))
    content = [
        t for t in terms if t.number or (t.word not in FUNCTION_WORDS and is_required(t.word))
    ]
    yield from sorted(content or terms, key=lambda term: term.start)


def is_required(word: str) -> bool:
    """An initial, a hedge or a company's legal form is left out as often as not."""
    is_optional = word in _HEDGES or word in _LEGAL_FORMS
    return (len(word) > 1 or not word.isascii()) and not is_optional


def best_match(facts: Sequence[KeyFact], text: Terms) -> Match:
    """The accepted answer of which the text has most, and of those the one that it gives first."""
    # Words of the question turn up in any answer, so they count only if nothing else is accepted.
    matches = [_match(fact, text) for fact in [f for f in facts if not f.asked] or facts]
    return max(
        matches, key=lambda m: (m.share, -m.places[0][0] if m.places else 0, len(m.fact.terms))
    )


def _match(fact: KeyFact, text: Terms) -> Match:
    found = [places for term in fact.terms if (places := text.places(term))]
    if len(found) < len(fact.terms) and (joined := _written_together(fact, text)):
        return Match(1.0, [joined], fact)
    if not found and fact.kind == "name" and (initials := _as_initials(fact, text)):
        return Match(1.0, [initials], fact)
    if not found:
        return Match(0.0, [], fact)
    anchor = min(found, key=len)[0][0]
    places = sorted({min(some, key=lambda place: abs(place[0] - anchor)) for some in found})
    share = len(found) / len(fact.terms)
    if fact.kind == "name" and is_short(fact.text) and "," not in fact.text:
        scattered = places[-1][0] - places[0][1] > _NEAR * (len(places) - 1) > 0
        share *= 0.75 if scattered else 1
        has_both_ends = text.places(fact.terms[0]) and text.places(fact.terms[-1])
        if has_both_ends and len(places) == 2 and places[1][0] - places[0][1] == 1:
            share = 1.0  # without its middle names
    return Match(share, _joined(places), fact)


def lacking(fact: KeyFact, text: Terms, reference: str) -> list[str]:
    """The parts of a sentence's fact that the text lacks, in the shown reference's words."""
    offset = fact.place[0] - fact.terms[0].start
    absent = [(offset + t.start, offset + t.end) for t in fact.terms if not text.places(t)]
    return [reference[start:end] for start, end in _joined(absent)] if absent else []


def _joined(places: Sequence[Place]) -> list[Place]:
    """Words that stand side by side are one mark."""
    joined = [places[0]]
    for start, end in places[1:]:
        if start - joined[-1][1] <= len(" of "):
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _written_together(fact: KeyFact, text: Terms) -> Place | None:
    """Spaces and hyphens come and go: "Spider-Man" and "Spiderman", "U.S.A." and "USA"."""
    letters = [character for character in fact.text if character.isalnum()]
    if not 3 <= len(letters) <= 30 or any(term.number for term in fact.terms):
        return None
    whole = plain_word("".join(letters))
    if whole in text.words:
        return text.words[whole][0]
    if not any(whole[:n] in text.words for n in range(1, len(whole))):
        return None
    found = re.search(rf"\b{'[-. ]?'.join(letters)}\b", text.text, re.IGNORECASE)
    return found and found.span()


def _as_initials(fact: KeyFact, text: Terms) -> Place | None:
    """The "UK" of "United Kingdom", or the other way round."""
    for name in NAME.finditer(text.text) if fact.is_phrase else ():
        said = name[0].removeprefix("The ")
        short, long = sorted((said, fact.text), key=len)
        start = name.end() - len(said)
        # Two capitals may be anything, unless they have the article of a country or a body.
        is_sure = len(short) > 2 or text.text.endswith("he ", 0, start)
        # "UNICEF" is not the United Nations, though "USA" is the United States.
        fits = sum(map(str.isalpha, short)) <= len(long.split()) or short.replace(".", "") == "USA"
        if is_sure and fits and abbreviates(short, long):
            return start, name.end()
    return None


def could_be(given: Number, wanted: Number) -> bool:
    """Equal by some reading. A bare number leaves its unit and its scale to the question."""
    if given.unit and wanted.unit and QUANTITY[given.unit] != QUANTITY[wanted.unit]:
        return False
    if same_value(given, wanted) is not False:
        return True
    if wanted.unit or given.kind != "amount":
        return False
    if given.unit == "%":
        return same_value(scaled(given, 100), wanted) is not False
    if given.step > 1 or given.value >= 1e6:
        return any(same_value(scaled(given, scale), wanted) is not False for scale in _SCALES)
    converted = conversions(given.value, given.unit) if given.unit else []
    return any(math.isclose(amount, wanted.value) for amount, _ in converted)


def scaled(number: Number, scale: float) -> Number:
    """As a bare count of `scale`: 5.4% is 0.054 hundreds."""
    return replace(number, value=number.value / scale, step=number.step / scale, unit="", others=())


def same_sort(a: Number, b: Number) -> bool:
    """Whether one could be given for the other: two years, two dates, two lengths."""
    units_fit = not b.unit or QUANTITY.get(a.unit) == QUANTITY[b.unit]
    return a.kind == b.kind and is_year(a) == is_year(b) and units_fit
