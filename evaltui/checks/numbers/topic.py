"""Whether a sentence reports on the sources, so that they ought to have its numbers."""

import re
from collections.abc import Sequence
from functools import cached_property

from evaltui.checks.numbers.known import KnownNumber, KnownNumbers, is_year
from evaltui.checks.numbers.mentions import FEW, REACH, Mention, words_of
from evaltui.checks.subject import stems_in
from evaltui.text.general import GENERAL
from evaltui.text.numbers import NUMBER_WORDS
from evaltui.text.shown import question
from evaltui.text.stems import stem, vocabulary
from evaltui.text.units import SPELLINGS

_SHARED = (
    1 / 3
)  # of a sentence's content words, at the least, come from the sources or the question
_ENOUGH = 4  # content words to tell an aside; "Total: 90" is none
_BRIEF = 600  # characters
_NO_TOPIC = GENERAL | {stem(word) for word in (*SPELLINGS, *NUMBER_WORDS)}
# Advice, an example or common knowledge, which the writer gives as such.
_OWN_VOICE = re.compile(
    r"\b(?:typically|usually|generally|commonly|in general|for (?:example|instance)|such as|aim for"
    r"|try|consider|(?:I|we)(?: would|['’]d)? (?:recommend|suggest))\b|\be\.g\.",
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
        words = words_of(output, mention) - _NO_TOPIC
        if len(words) < _ENOUGH or mention.sentence in self._quoting:
            return True
        shared = words & vocabulary(question(self._subject.case)[-REACH:])
        shared.update(*(words & stems_in(source.text) for source in self._subject.sources))
        return len(shared) >= _SHARED * len(words)

    @cached_property
    def _is_a_brief(self) -> bool:
        """A short input without figures says what to write, and leaves them to the writer."""
        sources = self._subject.sources
        return (
            all(source.field == "input" and not source.from_tool for source in sources)
            and len(self._subject.joined_sources) < _BRIEF
            and all(known.number.spelled for known in self._known.all if known.accuses)
        )

    @cached_property
    def _quoting(self) -> set[tuple[int, int]]:
        """The sentences with a figure of the sources, which tells in any language or wording."""
        return {
            mention.sentence
            for mention, support in zip(self._asserted, self._support, strict=True)
            if any(known.accuses for known in support) and not is_year(mention.number)
            if mention.number.unit or not 0 <= mention.number.value <= FEW
        }
