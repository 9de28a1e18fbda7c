"""A number that the data holds, but in none of the list items that its sentence names."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from evaltui.checks.numbers.known import KnownNumber
from evaltui.checks.numbers.mentions import Mention
from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import Subject, leaves
from evaltui.text.schedule import DAYS, days_named
from evaltui.text.stems import WORD_PART, word_parts

_Item = tuple[int, int]  # a source, and where the item starts in it
_NAME_LENGTH = 60  # a longer string is prose
_REACH = 400  # characters of a sentence either side of the number


class Items:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def stray(self, mention: Mention, support: Sequence[KnownNumber]) -> str | None:
        """The name nearest before the number, if the number belongs only to other items."""
        number, output = mention.number, self._subject.output
        if number.spelled or not all(k.leaf and k.leaf.item is not None for k in support):
            return None
        start = max(mention.sentence[0], number.start - _REACH)
        end = min(mention.sentence[1], number.end + _REACH)
        names = [m for m in WORD_PART.finditer(output, start, end) if m[0] in self._by_name]
        if not names:
            return None
        days = [DAYS[day] for group in days_named(output, start, end) for day in group]
        named = [self._by_name.get(name, set()) for name in {*days, *(m[0] for m in names)}]
        holding = {(id(known.source), known.leaf.item) for known in support if known.leaf}
        if any(holding & items for items in named):
            return None
        return min(names, key=lambda match: abs(match.start() - number.start))[0]

    @cached_property
    def _by_name(self) -> dict[str, set[_Item]]:
        """The capitalised words that pick out some items, and occur nowhere else."""
        by_name: dict[str, set[_Item]] = defaultdict(set)
        common: set[str] = set()
        for source in self._subject.sources:
            for word, items in _items_by_word(source.text).items():
                if None in items:
                    common.add(word)
                by_name[word].update((id(source), item) for item in items if item is not None)
        half = len(set().union(*by_name.values())) / 2
        return {w: items for w, items in by_name.items() if len(items) <= half and w not in common}


@cached_by_source
def _items_by_word(text: str) -> dict[str, set[int | None]]:
    by_value: dict[str, set[int | None]] = defaultdict(set)
    for leaf in leaves(text):
        by_value[leaf.value].add(leaf.item)
    by_word: dict[str, set[int | None]] = defaultdict(set)
    for value, items in by_value.items():
        if len(value) <= _NAME_LENGTH and value != value.lower():
            for word in word_parts(value):
                if word.istitle() and len(word) > 2:
                    by_word[word] |= items
    return by_word
