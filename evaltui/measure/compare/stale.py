"""An answer is stale when its source or reference changed and it kept the old fact."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from evaltui.measure.compare.changes import retrieval_change
from evaltui.model import Case, Verdict
from evaltui.text import shown
from evaltui.text.numbers import Number, find_numbers
from evaltui.text.stems import WORD_PART, stem, vocabulary
from evaltui.text.units import QUANTITY, SPELLINGS, conversions

_SHORT = 5  # words
_LONGEST_PHRASE = 3  # words
_READ_LENGTH = 20_000
_NEXT_WORD = re.compile(r"[ -]?(\w+|%)")
# Capitalised words in a row. At the start of a sentence, one alone tells nothing.
_CAPITALISED = r"[A-ZÀ-Þ][a-zß-ÿ]\w*"
_NAME = re.compile(rf"\b{_CAPITALISED}(?: {_CAPITALISED}){{1,3}}|(?<=[\w,] ){_CAPITALISED}")
_YES_OR_NO = re.compile(r"\W*(yes|no)\s*(?:[^\w\s-]|$)", re.IGNORECASE)


class Stale(NamedTuple):
    old: str
    new: str
    where: str  # "reference" or "source"

    def __str__(self) -> str:
        return f'Stale: it still says "{self.old}", and the {self.where} now says "{self.new}".'


def find_stale(earlier: Case, case: Case, verdict: Verdict) -> Stale | None:
    answer = shown.output_text(case)[:_READ_LENGTH]
    reference = shown.reference_text(case)
    if earlier.reference and case.reference and earlier.reference != case.reference:
        before = shown.reference_text(earlier)
        still_true = [reference, shown.question(case)]
        kept = _kept(before, reference, answer, still_true, verdict)
        if kept := kept or _flipped(before, reference, answer):
            return Stale(*kept, "reference")
    for old, new in retrieval_change(earlier.context, case.context).edited:
        still_true = [reference, shown.question(case), *(p.text for p in case.context)]
        if kept := _kept(old.text, new.text, answer, still_true, verdict):
            return Stale(*kept, "source")
    return None


def _flipped(before: str, after: str, answer: str) -> tuple[str, str] | None:
    old, new, given = (_YES_OR_NO.match(text) for text in (before, after, answer))
    if old and new and given and given[1].lower() == old[1].lower() != new[1].lower():
        return old[1], new[1]
    return None


def _kept(
    before: str, after: str, answer: str, still_true: Sequence[str], verdict: Verdict
) -> tuple[str, str] | None:
    before, after = before[:_READ_LENGTH], after[:_READ_LENGTH]
    true = "\n".join(text[:_READ_LENGTH] for text in still_true)
    if kept := _kept_number(before, after, answer, true, verdict):
        return kept
    if verdict == "pass":
        return None
    return _kept_words(before, after, answer, true, verdict) or _kept_name(
        before, after, answer, true
    )


def _fact(number: Number) -> tuple[str, str, float]:
    return number.kind, number.unit, number.value


def _kept_number(
    before: str, after: str, answer: str, true: str, verdict: Verdict
) -> tuple[str, str] | None:
    old, new = find_numbers(before), find_numbers(after)
    gone = set(map(_fact, old)) - set(map(_fact, new))
    if not gone:
        return None
    came = set(map(_fact, new)) - set(map(_fact, old))
    # A citation such as [1] states nothing.
    given = [n for n in find_numbers(answer) if answer[n.start - 1 : n.start] != "["]
    facts = set(map(_fact, given))
    bare = {n.value for n in given if not n.unit} if len(answer.split()) <= _SHORT else set()
    said = [n for n in old if _fact(n) in gone and (_fact(n) in facts or n.value in bare)]
    excused = find_numbers(true) if said else []
    for number in (n for n in said if not any(_same(n, other) for other in excused)):
        alike = (n for n in new if _fact(n) in came and _sort(n) == _sort(number))
        successor = min(alike, key=lambda n: abs(n.start - number.start), default=None)
        if successor is not None and _fact(successor) not in facts:
            return _written(before, number), _written(after, successor)
        # Words took its place, as when a price becomes "free".
        fresh = vocabulary(after) - vocabulary(before)
        replaced = not came and fresh and fresh.isdisjoint(vocabulary(answer))
        if verdict == "fail" and replaced and len(after.split()) <= _SHORT:
            return _written(before, number), after.strip(" .")
    return None


def _sort(number: Number) -> tuple[str, str]:
    return number.kind, QUANTITY.get(number.unit, "")


def _same(one: Number, other: Number) -> bool:
    """Also in another unit, where 30 days are near enough to a month."""
    return _fact(one) == _fact(other) or any(
        unit == other.unit and math.isclose(value, other.value, rel_tol=0.02)
        for value, unit in conversions(one.value, one.unit)
    )


def _kept_name(before: str, after: str, answer: str, true: str) -> tuple[str, str] | None:
    """The one name that was dropped, however the sentence around it was rewritten."""

    def only_in(text: str, other: str) -> list[str]:
        known = vocabulary(other)
        names = dict.fromkeys(_NAME.findall(text))
        return [name for name in names if (own := vocabulary(name)) and own.isdisjoint(known)]

    gone, came, given = only_in(before, true), only_in(after, before), vocabulary(answer)
    if len(gone) == 1 and came and vocabulary(gone[0]) <= given:
        return (gone[0], came[0]) if given.isdisjoint(vocabulary(" ".join(came))) else None
    return None


def _written(text: str, number: Number) -> str:
    """With the unit that follows it, if any."""
    word = _NEXT_WORD.match(text, number.end)
    has_unit = word and number.unit and SPELLINGS.get(word[1].lower()) == number.unit
    return text[number.start : word.end() if word and has_unit else number.end]


def _kept_words(
    before: str, after: str, answer: str, true: str, verdict: Verdict
) -> tuple[str, str] | None:
    """A replaced name; or any replaced word if the answer failed, since most are only synonyms."""
    old, new = list(WORD_PART.finditer(before)), list(WORD_PART.finditer(after))
    keys = [[stem(word[0]) or word[0].lower() for word in side] for side in (old, new)]
    short = max(len(old), len(new)) <= _SHORT
    if not short and Indel.normalized_similarity(*keys) < 0.5:
        return None  # rewritten, so that no word stands for another
    given, excused = vocabulary(answer), vocabulary(true)
    for change in Levenshtein.opcodes(*keys):
        gone, came = (
            old[change.src_start : change.src_end],
            new[change.dest_start : change.dest_end],
        )
        if change.tag != "replace" or len(gone) > _LONGEST_PHRASE:
            continue
        was, now = before[gone[0].start() : gone[-1].end()], after[came[0].start() : came[-1].end()]
        opens_sentence = before[: gone[0].start()].rstrip()[-1:] in ".!?"
        named = was[0].isupper() and now[0].isupper() and (gone == old or not opens_sentence)
        if any(word[0].lower() in SPELLINGS for word in gone):
            continue  # an amount, which is judged with its number
        stale, fresh = vocabulary(was) - excused, vocabulary(now) - vocabulary(before)
        if (
            (named or verdict == "fail")
            and stale
            and fresh
            and stale <= given
            and not fresh & given
        ):
            return was, now
    return None
