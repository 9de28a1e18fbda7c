"""Numbers in an answer that its sources do not support."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from evaltui.checks.lazy import cached_property
from evaltui.checks.numbers import reference, wording
from evaltui.checks.numbers.attachment import Attachments
from evaltui.checks.numbers.data import Records, wrong_times
from evaltui.checks.numbers.derived import MOST_OPERANDS, stated_change
from evaltui.checks.numbers.implied import Implied
from evaltui.checks.numbers.known import MOST_CANDIDATES, KnownNumber, KnownNumbers
from evaltui.checks.numbers.mentions import FEW, REACH, Mention, mentions
from evaltui.checks.numbers.steps import Steps, is_constant
from evaltui.checks.numbers.tables import USUAL_SCALES, Tables
from evaltui.checks.numbers.topic import Topic
from evaltui.checks.subject import MOST_FINDINGS, Subject, leaves
from evaltui.model import Finding
from evaltui.text.numbers import Number, is_year
from evaltui.text.shown import question
from evaltui.text.tokens import occurrences
from evaltui.text.units import QUANTITY

_MOST_NUMBERS = 10_000  # of one answer
_MOST_HINTS = 5
_MOST_FOLLOWED = 500  # numbers of one answer that are not found plainly
_WITHIN = re.compile(r"(?<=\d)|(?<=\d\S)|(?<=\.)")
_GOES_ON = re.compile(r"\S?\d")
_COUNTRY_CODE = re.compile(r"\d\d?[ -]\(?\d{3}\)?[ -]\d{3}")  # of a number that the sources have
_JOINER = re.compile(r" ?[-–—/] ?| to |, |\) ")


def find(subject: Subject) -> list[Finding]:
    # Where retrieval returned nothing, the guard has most to catch.
    needs_sources = bool(subject.sources) or subject.expects("grounded_numbers")
    if not (needs_sources or subject.case.reference or "=" in subject.output):
        return []
    asserted = list(islice(mentions(subject), _MOST_NUMBERS))
    if not asserted:
        return []
    check = _NumberCheck(subject, asserted)
    found = check.against_sources() if needs_sources else check.without_sources()
    return sorted(islice(found, MOST_FINDINGS), key=lambda finding: finding.start)


def _is_idiom(number: Number) -> bool:
    """Only a named field can contradict a "one" or a "first"."""
    small = number.value < 2 and not number.unit and number.kind == "amount"
    return number.spelled and (small or (number.kind == "ordinal" and number.value <= FEW))


def _stands_in(text: str, digits: str) -> bool:
    """As a number of its own, and not as part of a longer one."""
    return any(
        not _WITHIN.match(text, at) and not _GOES_ON.match(text, at + len(digits))
        for at in islice(occurrences(text, digits), MOST_CANDIDATES)
    )


class _NumberCheck:
    """Reading the sources' numbers is most of the work, so it waits until one is needed."""

    def __init__(self, subject: Subject, asserted: list[Mention]) -> None:
        self.subject = subject
        self.output = subject.output
        self.asserted = asserted
        self.known = KnownNumbers(subject)
        self.tables = Tables(self.known)
        self.attachments = Attachments(self.known)
        self._accepted = [False] * len(asserted)  # later numbers may follow from these
        self._worked_out: set[float] = set()
        self._marked: set[float] = set()
        self._done = 0  # where the last group of numbers that were read as one ends
        self.steps = Steps(subject, asserted, self._scales_of)

    @cached_property
    def records(self) -> Records:
        return Records(self.subject, self.known.all)

    @cached_property
    def support(self) -> list[list[KnownNumber]]:
        return [self.known.support(m) or self.tables.support(m) for m in self.asserted]

    @cached_property
    def implied(self) -> Implied:
        return Implied(self.tables, self.attachments, self.asserted, self.support, self._accepted)

    def against_sources(self) -> Iterator[Finding]:
        hours = list(islice(wrong_times(self.subject, self.asserted), MOST_FINDINGS))
        yield from hours
        hints = followed = 0
        for index, mention in enumerate(self.asserted):
            number, finding = mention.number, None
            in_hours = hours and any(f.start <= number.start < f.end for f in hours)
            if number.start < self._done or in_hours:
                continue
            is_idiom = _is_idiom(number)
            if number.start in self.steps.wrong:
                finding = wording.wrong_step(self.output, number, self.steps.wrong[number.start])
            elif number.start in self.steps.right:
                self._worked_out.add(number.value)
            elif is_idiom and not any(leaves(source.text) for source in self.subject.sources):
                continue
            elif self._is_copied(number):
                pass
            elif self.support[index]:
                finding = self._misplaced(mention, self.support[index])
            elif is_idiom:
                finding = self.records.wrong_number(mention, [])
            elif (followed := followed + 1) <= _MOST_FOLLOWED:
                finding = self._absent(index)
            self._accepted[index] = not is_idiom  # a marked one too, since it is marked once
            if finding and finding.quiet:
                hints += 1
                yield from [finding] * (hints <= _MOST_HINTS)
            elif finding:
                self._marked.add(number.value)
                yield finding

    def _is_copied(self, number: Number) -> bool:
        """An operand from a source, or a year from the question: neither can be misplaced."""
        written = self.output[number.start : number.end].lstrip("-−$€£ ")
        if number.start in self.steps.operands and QUANTITY.get(number.unit, "money") == "money":
            return _stands_in(self.subject.lower_sources, written) or is_constant(
                self.output, number
            )
        return is_year(number) and _stands_in(question(self.subject.case)[-REACH:], written)

    def without_sources(self) -> Iterator[Finding]:
        """A wrong step needs no source, and explains any difference from the reference."""
        for number in (mention.number for mention in self.asserted):
            if number.start in self.steps.wrong:
                yield wording.wrong_step(self.output, number, self.steps.wrong[number.start])
        is_said = not all(_is_idiom(mention.number) for mention in self.asserted)
        if is_said and self.subject.case.reference and not self.steps.wrong:
            yield from reference.contradicted(
                self.known, self.asserted, self.support, self.steps.operands
            )

    def _misplaced(self, mention: Mention, support: list[KnownNumber]) -> Finding | None:
        """The sources have the number. Is it said of the right thing?"""
        if mention.number.start in self.steps.operands:
            return None
        if finding := self.records.wrong_number(mention, support):
            return None if self.implied.sums_rows(mention) else finding
        rival = self.attachments.rival(mention, support)
        if rival := rival or self.tables.in_the_year_named(mention, support):
            return wording.misplaced(self.output, mention.number, rival)
        if cell := self.tables.lost_sign(mention, support):
            return wording.lost_sign(self.output, mention.number, cell)
        return self.records.stray(mention, support)

    def _absent(self, index: int) -> Finding | None:
        """No source has the number. Does it follow from those that they have?"""
        mention = self.asserted[index]
        number = mention.number
        if is_constant(self.output, number) or self.implied.sums_rows(mention):
            return None
        if number.start in self.steps.operands and self._is_given(number):
            return None
        if finding := self.records.wrong_number(mention, []):
            return finding
        if self._follows(index):
            self._worked_out.add(number.value)
            return None
        if number.spelled and number.value <= FEW and number.kind != "time":
            other = self._other_count(number)
            return wording.absent(self.output, number, number, other) if other else None
        if scaled := self.tables.at_another_scale(mention):
            return wording.wrong_scale(self.output, number, *scaled)
        right = self.steps.doubtful.get(number.start)
        if right := right or stated_change(self.output, number, self.implied.operands(index)):
            self.steps.note_fault(number)
            return wording.wrong_step(self.output, number, right)
        end = self.asserted[self._end_of_group(index)].number
        self._done = end.end
        if end is number and _COUNTRY_CODE.match(self.output, number.start):
            return None
        if self.known.has_otherwise(self.output[number.start : end.end], number):
            return None
        evidence = self.tables.cell_named(mention, self.attachments.phrase(number))
        evidence = evidence or self.attachments.evidence(number)
        finding = wording.absent(self.output, number, end, evidence)
        if self.implied.may_be_right(mention, has_steps=bool(self.steps.operands)):
            return wording.as_hint(finding)
        return finding if evidence or self._needs_a_source(mention) else wording.as_hint(finding)

    def _needs_a_source(self, mention: Mention) -> bool:
        """With nothing in its place, a number is at fault only where it is given as theirs."""
        if self.subject.expects("grounded_numbers"):
            return True
        start, end = mention.sentence
        results, operands = self.steps.right, self.steps.operands
        is_shown = mention.number.start in operands or any(start <= at < end for at in results)
        if results and not is_shown:
            return False  # an answer that calculates does not show every step
        return self._topic.reports(mention)

    @cached_property
    def _topic(self) -> Topic:
        return Topic(self.known, self.asserted, self.support)

    def _follows(self, index: int) -> bool:
        mention = self.asserted[index]
        number = mention.number
        scales = self.tables.scales_for(number)
        if number.value in self._worked_out or self.steps.repeats_a_fault(mention, scales):
            return True
        if self.steps.explains(mention, scales):
            return True
        if number.start in self.steps.doubtful or number.value in self._marked:
            return False
        return self.implied.is_worked_out(index)

    def _is_given(self, operand: Number) -> bool:
        """A calculation may leave off a scale, as with the 5.2 of "$5.2 million"."""
        values = [abs(operand.value) * scale for scale in USUAL_SCALES]
        return operand.value in self._marked or any(
            known.number.scale > 1
            for value in values
            for known in self.known.between(value * 0.999999, value * 1.000001)
        )

    def _scales_of(self, operands: Sequence[Number], given: float) -> set[float]:
        """Those of the figures that a calculation takes its digits from."""
        if self.tables.scales <= {given}:  # no heading can be at odds with the result
            return self.tables.scales
        scales: set[float] = set()
        for value in (abs(operand.value) for operand in operands if abs(operand.value) > FEW):
            found = list(islice(self.known.between(value, value), MOST_OPERANDS))
            own = [self.tables.scales_of(known) for known in found if known.accuses]
            if not own or not all(own):
                return self.tables.scales | USUAL_SCALES if self.tables.scales else set()
            scales.update(*own)
        return scales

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
            if self.support[following] or not _JOINER.fullmatch(self.output, *gap):
                break
            if self.output[gap[0]] == "," and self.asserted[index].number.kind != "date":
                break
            index = following
        return index
