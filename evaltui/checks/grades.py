"""Scores whose values are words, such as `adequate` or `Refusal`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from evaltui.checks.bars import Bar, is_among, name_words
from evaltui.model import Score

_MOST_GRADES = 30  # with more, the words are comments
_GOOD = {
    "correct", "pass", "passed", "passing", "right", "accurate", "good", "great", "excellent",
    "exemplary", "outstanding", "perfect", "adequate", "acceptable", "satisfactory", "proficient",
}  # fmt: skip
_PART = r"[^\s_-]+|-$"  # the sign of A- is part of the grade
_NEUTRAL = {"answer", "response", "very", "fully", "refusal", "abstention"}


def grades_of(scores: Sequence[Score]) -> tuple[str, ...]:
    """The commonest first. Empty unless each case that is scored has a grade."""
    if any(score.value is not None and not score.label for score in scores):
        return ()
    counts = Counter(score.label for score in scores if score.label)
    in_order = sorted(counts, key=lambda grade: (-counts[grade], grade))
    return tuple(in_order) if len(in_order) <= _MOST_GRADES else ()


def is_named(scores: Sequence[Score]) -> bool:
    """Whether some of its grades have no number, so that a mean would leave them out."""
    return any(score.label and score.value is None for score in scores) and bool(grades_of(scores))


def plainly_good(grades: Iterable[str]) -> tuple[str, ...]:
    """Those that say so without a qualifier: `Correct Answer`, but not `partly correct`."""
    telling = {grade: set(name_words(grade)) - _NEUTRAL for grade in grades}
    return tuple(grade for grade, words in telling.items() if words and words <= _GOOD)


def implied_passes(scores: Sequence[Score]) -> tuple[str, ...]:
    """Where a grade such as `failing` gives verdicts, the plainly good ones beside it do too.

    Otherwise only the failures would count as checked.
    """
    if all(score.passed is None for score in scores):
        return ()
    undecided = {s.label for s in scores if s.label and s.passed is None}
    return plainly_good(grade for grade in grades_of(scores) if grade in undecided)


def misspelt(grade: str, grades: Sequence[str]) -> str | None:
    """The one of `grades` that it is a slip for. A grade that no case has yet is no slip."""
    from rapidfuzz.distance import OSA

    def is_slip(word: str, other: str) -> bool:
        is_opposite = word == "a" + other or other == "a" + word  # typical, atypical
        is_word = len(other) > 3 and other.isalpha()  # unlike the B of `tier B`
        return is_word and not is_opposite and OSA.distance(word, other) == 1

    if is_among(grade, grades):
        return None
    typed = re.findall(_PART, grade.casefold())
    for known in grades:
        parts = re.findall(_PART, known.casefold())
        pairs = zip(typed, parts, strict=False)
        if len(typed) == len(parts) and all(a == b or is_slip(a, b) for a, b in pairs):
            return known
    return None


def proposed_bar(name: str, grades: Sequence[str]) -> Bar:
    return Bar(name, "==", 0, grades=plainly_good(grades) or tuple(grades[:1]))
