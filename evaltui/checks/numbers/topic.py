"""Whether a sentence reports on the sources, so that they ought to have its numbers."""

import re
from collections.abc import Sequence

from evaltui.checks.lazy import cached_property
from evaltui.checks.numbers.known import KnownNumber, KnownNumbers
from evaltui.checks.numbers.mentions import FEW, REACH, Mention, words_of
from evaltui.checks.numbers.tables import USUAL_SCALES
from evaltui.checks.subject import stems_in
from evaltui.text.general import GENERAL
from evaltui.text.numbers import NUMBER_WORDS, Number, is_year
from evaltui.text.shown import question
from evaltui.text.stems import stem, vocabulary
from evaltui.text.units import SPELLINGS

_SHARED = (
    1 / 3
)  # of a sentence's content words, at the least, come from the sources or the question
_ENOUGH = 4  # content words to tell an aside; "Total: 90" is none
_BRIEF = 1000  # characters
_NO_TOPIC = GENERAL | {stem(word) for word in (*SPELLINGS, *NUMBER_WORDS)}
_INITIALS = re.compile(r"\b[A-Z]{2,5} \Z")  # before the number of a standard or a model
# Advice, an example or common knowledge, which the writer gives as such.
_OWN_VOICE = re.compile(
    r"\b(?:typically|usually|generally|commonly|in general|for (?:example|instance)|such as|aim for"
    r"|try|consider|(?:I|we)(?: would|['’]d)? (?:recommend|suggest)"
    r"|zum Beispiel|par exemple|por ejemplo)\b|\be\.g\.|\bz\. ?B\.|例如|比如|例えば",
    re.IGNORECASE,
)


class Topic:
    def __init__(
        self, known: KnownNumbers, asserted: Sequence[Mention], support: Sequence[list[KnownNumber]]
    ) -> None:
        self._known = known
        self._subject = known.subject
        self._asserted = asserted
        self._support = support

    def reports(self, mention: Mention) -> bool:
        """It repeats a figure of the sources, or its words are theirs or the question's."""
        output = self._subject.output
        if self._is_a_brief or _OWN_VOICE.search(output, mention.around[0], mention.number.start):
            return False
        start = mention.number.start
        if not mention.number.unit and _INITIALS.search(output, max(start - 7, 0), start):
            return False
        if self._may_be_spelled(mention.number):
            return False
        words = words_of(output, mention) - _NO_TOPIC
        if len(words) < _ENOUGH or mention.sentence in self._quoting:
            return True
        shared = words & vocabulary(question(self._subject.case)[-REACH:])
        shared.update(*(words & stems_in(source.text) for source in self._subject.sources))
        return len(shared) >= _SHARED * len(words)

    def _may_be_spelled(self, number: Number) -> bool:
        """Few of another language's words for small numbers and scales are read."""
        scaled = (number.value / scale for scale in USUAL_SCALES)
        has_its_digits = any(any(self._known.between(value, value)) for value in scaled)
        return (number.value in range(101) or has_its_digits) and not self._subject.may_be_english

    @cached_property
    def _is_a_brief(self) -> bool:
        """A short input says what to do, unless it holds the figures that the answer works with."""
        typed = all(s.field == "input" and not s.from_tool for s in self._subject.sources)
        if not typed or len(self._subject.joined_sources) > _BRIEF:
            return False
        if not any(k.accuses and not k.number.spelled for k in self._known.all):
            return True
        figures = {
            mention.number.value: bool(support)
            for mention, support in zip(self._asserted, self._support, strict=True)
            if _is_figure(mention.number)
        }
        taken = sum(figures.values())
        return len(figures) - taken > max(taken, 1)

    @cached_property
    def _quoting(self) -> set[tuple[int, int]]:
        """The sentences with a figure of the sources, which tells in any language or wording."""
        return {
            mention.sentence
            for mention, support in zip(self._asserted, self._support, strict=True)
            if _is_figure(mention.number) and any(known.accuses for known in support)
        }


def _is_figure(number: Number) -> bool:
    """Not a year or a small count, which any two texts may share."""
    return not is_year(number) and (bool(number.unit) or not 0 <= number.value <= FEW)
