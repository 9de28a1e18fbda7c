"""What a number is about, told by the words around it."""

import re
from collections.abc import Iterable, Sequence

from evaltui.checks.lazy import cached_property
from evaltui.checks.numbers.known import (
    MOST_CANDIDATES,
    KnownNumber,
    KnownNumbers,
    what_it_counts,
)
from evaltui.checks.numbers.mentions import Mention
from evaltui.text.general import GENERAL
from evaltui.text.numbers import Number, is_year
from evaltui.text.stems import stem, stems
from evaltui.text.units import QUANTITY, SPELLINGS

_UNIT_STEMS = frozenset(map(stem, SPELLINGS))
_WINDOW = 160  # characters either side of a number that can say what it is about
# Every branch starts with one fixed character, which lets a search skip all others.
_STOPS = "|".join(rf"[{mark}][\"”]?\s+(?=[^a-z\d])" for mark in ".!?") + r"|\n|。|\\n"
_PART_END = re.compile(rf"{_STOPS}|\{{|\}}")
_CLAUSE_END = re.compile(rf"{_STOPS}|\", \"|;|, and | (?:but|while|whereas) ")
_PHRASE_END = re.compile(rf"{_CLAUSE_END.pattern}|, | (?:and|with) ")
_RESTATES = 0.75  # the share of a clause's words that make it a restatement of another


def words_around(text: str, number: Number, stop: re.Pattern[str] = _CLAUSE_END) -> frozenset[str]:
    before = stop.split(text[max(number.start - _WINDOW, 0) : number.start])[-1]
    after = stop.split(text[number.end : number.end + _WINDOW], maxsplit=1)[0]
    return frozenset(stems(f"{before} {after}"))


class Attachments:
    def __init__(self, known: KnownNumbers) -> None:
        self._known = known
        self._output = known.subject.output
        self._labels: dict[int, frozenset[str]] = {}

    def alike(self, number: Number) -> list[KnownNumber]:
        """The numbers of the sources and the reference that count the same thing."""
        groups = self._known.by_what_they_count
        sort = what_it_counts(self._output, number)
        if sort in groups or not number.unit:
            return groups.get(sort, [])[:MOST_CANDIDATES] if sort else []
        units = [unit for unit in QUANTITY if QUANTITY[unit] == QUANTITY[number.unit]]
        return [known for unit in units for known in groups.get(unit, [])[:MOST_CANDIDATES]]

    def nearest(
        self, number: Number, pool: Iterable[KnownNumber]
    ) -> tuple[KnownNumber | None, int]:
        """The one most likely meant, and how many words around it the answer shares."""
        near = words_around(self._output, number)
        best = max(
            pool,
            key=lambda known: (
                len(near & self._words(known)),
                known.accuses,
                -abs(known.number.value - number.value),
            ),
            default=None,
        )
        return best, len(near & self._words(best)) if best else 0

    def evidence(self, number: Number) -> KnownNumber | None:
        """What the sources give in its place, if they speak of the same thing."""
        alike = self.alike(number)
        if not alike:
            # Data often leaves the unit out. Then its key has to be said right beside the number.
            said = self.phrase(number)
            fields = [k for k in self._known.of_size(number) if k.leaf and not k.number.unit]
            return self.nearest(number, [k for k in fields if self._words(k) & said])[0]
        known, _ = self.nearest(number, alike)
        assert known
        near = words_around(self._output, number) - _UNIT_STEMS - GENERAL
        shared = near & self._words(known)
        if near and len(shared) >= min(2, len(near)):
            return known
        # The only number of days in the sources is the one meant; the only price need not be.
        counted = number.kind == "amount" and QUANTITY.get(number.unit) not in ("money", "share")
        if is_year(number) or len({other.number.value for other in alike}) > 1:
            return None
        return known if counted or shared or not near else None

    def same_topic(self, number: Number, known: KnownNumber) -> bool:
        """Whether the shorter of their clauses has half of its words in the other."""
        ours = words_around(self._output, number) - _UNIT_STEMS - GENERAL
        theirs = self._words(known) - _UNIT_STEMS - GENERAL
        return 2 * len(ours & theirs) >= min(len(ours), len(theirs))

    def phrase(self, number: Number) -> frozenset[str]:
        """The words that stand right beside it."""
        return words_around(self._output, number, _PHRASE_END)

    def neighbours(self, number: Number) -> list[Number]:
        """The amounts in that part of the sources which is most like the number's sentence."""
        near = words_around(self._output, number, _PART_END)
        shared = [(len(near & words), amount) for amount, words in self._parts]
        most = max((count for count, _ in shared), default=0)
        return [amount for count, amount in shared if count == most > 0]

    @cached_property
    def _parts(self) -> list[tuple[Number, frozenset[str]]]:
        return [
            (known.number, words_around(known.source.text, known.number, _PART_END))
            for known in self._known.all[:MOST_CANDIDATES]
            if known.number.kind == "amount" and not is_year(known.number)
        ]

    def rival(self, mention: Mention, support: Sequence[KnownNumber]) -> KnownNumber | None:
        """A different number in the clause that the answer restates.

        Shared words alone are right one time in twenty. So this also asks that every place where
        the number does stand be about something else, and that the answer never give the other.
        """
        number = mention.number
        if number.kind != "amount" or number.joined or len(support) > 3:
            return None
        sort = what_it_counts(self._output, number)
        if not sort or any(
            not known.accuses or what_it_counts(known.source.text, known.number) != sort
            for known in support
        ):
            return None
        others = [
            known
            for known in self.alike(number)
            if known.accuses and not known.number.joined and known.number.value != number.value
        ]
        if not others:
            return None
        near = words_around(self._output, number)
        if any(self._words(known) <= near or near <= self._words(known) for known in support):
            return None
        alike = [
            known for known in others if len(near & self._words(known)) >= _RESTATES * len(near)
        ]
        others = [k for k in alike if abs(k.number.value) not in self._known.subject.values]
        rival, _ = self.nearest(number, others) if others else (None, 0)
        if rival is None:
            return None
        for known in support:
            own = self._words(known)
            if not near & own < near & self._words(rival):
                return None
            # "He got 48 months" may well be about the person of the sentence before.
            if _LEANS_BACK.search(_clause_before(known)):
                return None
            if known.source is rival.source and _side_by_side(known.number, rival):
                return None
        return rival

    def _words(self, known: KnownNumber) -> frozenset[str]:
        if id(known) not in self._labels:
            text, leaf = known.source.text, known.leaf
            words = frozenset(stems(leaf.key)) if leaf else words_around(text, known.number)
            self._labels[id(known)] = words
        return self._labels[id(known)]


_LEANS_BACK = re.compile(r"\b(?:he|she|it|they|his|her|its|their|this|these|also)\b", re.I)


def _clause_before(known: KnownNumber) -> str:
    start = known.number.start
    return _CLAUSE_END.split(known.source.text[max(start - _WINDOW, 0) : start])[-1]


def _side_by_side(number: Number, other: KnownNumber) -> bool:
    """Whether both lie in one clause, whose words then cannot tell them apart."""
    start, end = sorted((number.start, other.number.start))
    return end - start < _WINDOW and not _CLAUSE_END.search(other.source.text, start, end)
