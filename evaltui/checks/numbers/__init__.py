"""Numbers in an answer that its sources do not support."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from evaltui.checks.numbers import wording
from evaltui.checks.numbers.attachment import Attachments
from evaltui.checks.numbers.data import Records, wrong_times
from evaltui.checks.numbers.derived import (
    ARITHMETIC,
    MOST_OPERANDS,
    is_derived,
    is_factor,
    solves_equation,
)
from evaltui.checks.numbers.known import (
    MOST_CANDIDATES,
    KnownNumber,
    KnownNumbers,
    true_range,
    what_it_counts,
)
from evaltui.checks.numbers.mentions import Mention, mentions
from evaltui.checks.subject import MOST_FINDINGS, Subject, leaves
from evaltui.model import Finding
from evaltui.text.numbers import Number

_FEW = 12  # up to here, a number in words is as often a turn of speech or a count as a figure
_OPERAND_REACH = 300  # characters back to a number that an answer may still be working with
_SHORT = 80  # characters of a text so short that its numbers need no words to tie them together
_MOST_NUMBERS = 10_000  # of one answer
_MOST_STRAYS = 5
_SUMMARY = re.compile(r"\b(?:total|sum|combined|altogether|in all|average|mean)", re.IGNORECASE)
_LIST_ITEM = re.compile(r"^[ *]*(?:\d\d?[.)]|[-*•]) ", re.MULTILINE)
_JOINER = re.compile(r" ?[-–—/] ?| to |, |\) ")


def find(subject: Subject) -> list[Finding]:
    if not (subject.sources or subject.case.reference):
        return []
    asserted = list(islice(mentions(subject), _MOST_NUMBERS))
    if not asserted:
        return []
    check = _NumberCheck(subject, asserted)
    found = check.against_sources() if subject.sources else check.against_reference()
    return sorted(islice(found, MOST_FINDINGS), key=lambda finding: finding.start)


def _is_count(number: Number) -> bool:
    return number.spelled and 2 <= number.value <= _FEW and not number.unit


class _NumberCheck:
    def __init__(self, subject: Subject, asserted: list[Mention]) -> None:
        self.subject = subject
        self.output = subject.output
        self.asserted = asserted
        self.known = KnownNumbers(subject)
        self.attachments = Attachments(self.known)
        self.records = Records(subject, self.known.all)
        self.support = [self.known.support(mention) for mention in asserted]
        self._worked_out: set[float] = set()
        self.holds = [bool(support) for support in self.support]

    def against_sources(self) -> Iterator[Finding]:
        hours = list(islice(wrong_times(self.subject, self.asserted), MOST_FINDINGS))
        yield from hours
        last, strays = -1, 0
        for index, mention in enumerate(self.asserted):
            number, support = mention.number, self.support[index]
            if index <= last or any(f.start <= number.start < f.end for f in hours):
                continue
            if finding := self.records.wrong_number(mention, support):
                yield finding
            elif support:
                if rival := self.attachments.rival(mention, support):
                    yield wording.misplaced(self.output, number, rival)
                elif strays < _MOST_STRAYS and (hint := self.records.stray(mention, support)):
                    strays += 1
                    yield hint
            elif is_factor(self.output, number):
                continue
            elif self._is_worked_out(index):
                self.holds[index] = True
                self._worked_out.add(number.value)
            elif number.spelled and number.value <= _FEW and number.kind != "time":
                if other := self._other_count(number):
                    yield wording.absent(self.output, number, number, other)
            else:
                last = self._end_of_group(index)
                end = self.asserted[last].number
                if not self.known.has_otherwise(self.output[number.start : end.end], number):
                    yield wording.absent(self.output, number, end, self._nearest(number))

    def against_reference(self) -> Iterator[Finding]:
        """A reference is not all that is true, so it accuses only a number given in its place."""
        confirmed = {id(known) for support in self.support for known in support}
        stated = [known for known in self.known.all if known.source.field == "reference"]
        missing = {id(known): known for known in stated if id(known) not in confirmed}
        open_ = [m.number for m, holds in zip(self.asserted, self.holds, strict=True) if not holds]
        open_ = [number for number in open_ if not (number.spelled and number.value < 2)]
        if not missing or not open_:
            return
        references = self.subject.case.reference
        if len(references) > 1 and len(missing) < len(stated):
            return  # any one of several accepted answers is enough
        only = stated[0].number
        if len(stated) == 1 and not references[0].strip(" .\n")[only.end - only.start :]:
            # The reference is a bare number, and an answer ends on its result.
            if open_[-1].kind == only.kind:
                yield wording.against_reference(self.output, open_[-1], stated[0])
            return
        best: dict[int, tuple[int, Number]] = {}
        for number in open_[:MOST_CANDIDATES]:
            alike = [known for known in self.attachments.alike(number) if id(known) in missing]
            known, shared = self.attachments.nearest(number, alike)
            enough = (len(self.output) > 2 * _SHORT) + (len(references[0]) > _SHORT)
            if known and shared >= enough and shared > best.get(id(known), (-1,))[0]:
                best[id(known)] = shared, number
        for key, (_, number) in best.items():
            yield wording.against_reference(self.output, number, missing[key])

    def _is_worked_out(self, index: int) -> bool:
        mention = self.asserted[index]
        number, (start, end) = mention.number, mention.sentence
        if number.value in self._worked_out or solves_equation(self.output, mention):
            return True
        if not number.unit and number.kind == "amount" and number.value in self._counts:
            return True
        operands = [
            other.number
            for at in range(max(index - 2 * MOST_OPERANDS, 0), index + MOST_OPERANDS // 2 + 1)
            if at < len(self.holds) and (self.holds[at] or _is_count(self.asserted[at].number))
            if at != index
            if number.start - _OPERAND_REACH < (other := self.asserted[at]).number.start < end
        ]
        around = max(start, number.start - _OPERAND_REACH), min(end, number.end + _OPERAND_REACH)
        cued = bool(ARITHMETIC.search(self.output, *around))
        if is_derived(mention, operands, cued):
            return True
        return cued and self._follows_from_sources(mention, operands, around)

    def _follows_from_sources(
        self, mention: Mention, operands: list[Number], around: tuple[int, int]
    ) -> bool:
        """An answer may give a total without its parts, where the sources hold few that fit."""
        number = mention.number
        few = len(self.known.all) <= MOST_OPERANDS
        parts = [
            known.number for known in (self.known.all if few else self.attachments.alike(number))
        ]
        low, high = true_range(mention)
        if _SUMMARY.search(self.output, *around) and any(
            low <= total <= high for total in self._totals
        ):
            return True
        counts = [other for other in operands if _is_count(other)]
        return any(
            len(pool) <= MOST_OPERANDS and is_derived(mention, pool, cued=True, shown=False)
            for pool in (parts, self.attachments.neighbours(number) + counts)
        )

    def _other_count(self, number: Number) -> KnownNumber | None:
        """What the sources give instead, for the same thing in the same words."""
        if number.kind != "amount" or (number.value < 2 and not number.unit):
            return None
        alike = [
            k
            for k in self.attachments.alike(number)
            if abs(k.number.value) not in self.subject.values
        ]
        known, shared = self.attachments.nearest(number, alike)
        return known if shared >= (2 if number.unit else 3) else None

    def _end_of_group(self, index: int) -> int:
        """The last of the unsupported numbers that make one range, date or telephone number."""
        for following in range(index + 1, min(index + 4, len(self.asserted))):
            gap = self.asserted[index].number.end, self.asserted[following].number.start
            if self.holds[following] or not _JOINER.fullmatch(self.output, *gap):
                break
            if self.output[gap[0]] == "," and self.asserted[index].number.kind != "date":
                break
            index = following
        return index

    def _nearest(self, number: Number) -> KnownNumber | None:
        if alike := self.attachments.alike(number):
            return self.attachments.nearest(number, alike)[0]
        # Data often leaves the unit out. Then only a number of about the same size can be meant.
        pool = [
            k
            for k in self.known.of_size(number)
            if k.accuses and not what_it_counts(k.source.text, k.number)
        ]
        known, shared = self.attachments.nearest(number, pool)
        return (
            known
            if shared or (known and abs(known.number.value / number.value - 1) < 0.2)
            else None
        )

    @cached_property
    def _counts(self) -> set[int]:
        """How many items the sources list, or the answer itself."""
        found = {len(self.subject.sources), len(_LIST_ITEM.findall(self.output))}
        for source in self.subject.sources:
            records = {(leaf.parent, leaf.holder) for leaf in leaves(source.text)}
            found.update(Counter(parent for parent, _ in records).values())
        return found - {0, 1}

    @cached_property
    def _totals(self) -> list[float]:
        """The sum and the mean of each column."""
        columns: dict[str, list[float]] = defaultdict(list)
        for known in self.known.all:
            if known.leaf:
                columns[known.key].append(known.number.value)
        first = islice(columns.values(), MOST_CANDIDATES)
        return [sum(values) / count for values in first for count in (1, len(values))]
