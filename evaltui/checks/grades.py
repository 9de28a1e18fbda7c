"""Scores whose values are words, such as `adequate` or `Refusal`."""

from collections import Counter
from collections.abc import Iterable, Sequence

from evaltui.checks.bars import Bar, name_words
from evaltui.model import Score

_MOST_GRADES = 30  # with more, the words are comments
_GOOD = {
    "correct", "pass", "passed", "passing", "right", "accurate", "good", "great", "excellent",
    "exemplary", "outstanding", "perfect", "adequate", "acceptable", "satisfactory", "proficient",
}  # fmt: skip
_NEUTRAL = {"answer", "response", "very", "fully"}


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

    Otherwise every checked case would be a failure.
    """
    if not any(score.passed is False for score in scores):
        return ()
    undecided = {s.label for s in scores if s.label and s.passed is None}
    return plainly_good(grade for grade in grades_of(scores) if grade in undecided)


def proposed_bar(name: str, grades: Sequence[str]) -> Bar:
    return Bar(name, "==", 0, grades=plainly_good(grades) or tuple(grades[:1]))
