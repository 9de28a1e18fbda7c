"""Numbers in an answer that its sources do not support."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, pairwise

from evaltui.checks.numbers import wording
from evaltui.checks.numbers.attachment import Attachments
from evaltui.checks.numbers.data import Records, wrong_times
from evaltui.checks.numbers.derived import (
    ARITHMETIC,
    MOST_OPERANDS,
    is_conversion,
    is_derived,
    stated_change,
)
from evaltui.checks.numbers.known import (
    MOST_CANDIDATES,
    KnownNumber,
    KnownNumbers,
    is_year,
    true_range,
    units_agree,
)
from evaltui.checks.numbers.mentions import Mention, mentions
from evaltui.checks.numbers.steps import Steps, is_constant
from evaltui.checks.numbers.tables import USUAL_SCALES, Tables
from evaltui.checks.subject import MOST_FINDINGS, Subject, leaves
from evaltui.model import Finding
from evaltui.text.numbers import Number
from evaltui.text.shown import input_text
from evaltui.text.stems import stems, vocabulary

_FEW = 12  # up to here, a number in words is as often a turn of speech or a count as a figure
_OPERAND_REACH = 300  # characters back to a number that an answer may still be working with
_SHORT = 80  # characters of a text so short that its numbers need no words to tie them together
_MOST_NUMBERS = 10_000  # of one answer
_SUMMARY = re.compile(r"\b(?:total|sum|combined|altogether|in all|average|mean)", re.IGNORECASE)
_LIST_ITEM = re.compile(r"^[ *]*(?:\d\d?[.)]|[-*•]) ", re.MULTILINE)
_ASSUMED = re.compile(
    r"\b(?:suppos(?:e|ing)\b|hypothetical|let['’]s (?:say|assume)|for (?:example|instance), if"
    r"|(?:ly|often) considered|rule of thumb)",
    re.IGNORECASE,
)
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
        self.tables = Tables(self.known)
        self.support = [self.known.support(m) or self.tables.support(m) for m in asserted]
        self.steps = Steps(self.output, asserted, self._scales_of)
        self._worked_out: set[float] = set()
        self._done = 0  # where the last group of numbers that were read as one ends
        self._marked: set[float] = set()
        # Those that later numbers may follow from. A marked one does too: it is marked once.
        self.holds = [bool(support) for support in self.support]

    def against_sources(self) -> Iterator[Finding]:
        hours = list(islice(wrong_times(self.subject, self.asserted), MOST_FINDINGS))
        yield from hours
        for index, mention in enumerate(self.asserted):
            number = mention.number
            if number.start < self._done or any(f.start <= number.start < f.end for f in hours):
                continue
            if number.start in self.steps.wrong:
                yield wording.wrong_step(self.output, number, self.steps.wrong[number.start])
            elif number.start in self.steps.right:
                self._worked_out.add(number.value)
            elif finding := self._misplaced(index) if self.support[index] else self._absent(index):
                self._marked.add(number.value)
                yield finding
            self.holds[index] = True

    def without_sources(self) -> Iterator[Finding]:
        """A wrong step needs no source, and explains any difference from the reference."""
        for number in (mention.number for mention in self.asserted):
            if number.start in self.steps.wrong:
                yield wording.wrong_step(self.output, number, self.steps.wrong[number.start])
        if not self.steps.wrong:
            yield from self.against_reference()

    def _misplaced(self, index: int) -> Finding | None:
        """The sources have the number. Is it said of the right thing?"""
        mention, support = self.asserted[index], self.support[index]
        if mention.number.start in self.steps.operands:
            return None
        if finding := self.records.wrong_number(mention, support):
            return None if self._sums_rows(mention) else finding
        if rival := self.attachments.rival(mention, support):
            return wording.misplaced(self.output, mention.number, rival)
        if cell := self.tables.lost_sign(mention, support):
            return wording.lost_sign(self.output, mention.number, cell)
        return self.records.stray(mention, support)

    def _absent(self, index: int) -> Finding | None:
        mention = self.asserted[index]
        number = mention.number
        if is_constant(self.output, number) or self._sums_rows(mention):
            return None
        if number.start in self.steps.operands and self._is_given(number):
            return None
        if finding := self.records.wrong_number(mention, []):
            return finding
        if self.steps.repeats_a_fault(mention) or self.steps.explains(
            mention, self._scales(number)
        ):
            return None
        if number.start not in self.steps.doubtful and self._is_worked_out(index):
            self._worked_out.add(number.value)
            return None
        if number.spelled and number.value <= _FEW and number.kind != "time":
            other = self._other_count(number)
            return wording.absent(self.output, number, number, other) if other else None
        if scaled := self.tables.at_another_scale(mention):
            return wording.wrong_scale(self.output, number, *scaled)
        right = self.steps.doubtful.get(number.start)
        if right := right or stated_change(self.output, number, self._operands(index)):
            self.steps.note_fault(number)
            return wording.wrong_step(self.output, number, right)
        end = self.asserted[self._end_of_group(index)].number
        self._done = end.end
        if self.known.has_otherwise(self.output[number.start : end.end], number):
            return None
        if _ASSUMED.search(self.output, *self._around(mention)) or self._is_working(mention):
            return wording.assumed(self.output, number)
        return wording.absent(self.output, number, end, self._evidence(mention))

    def _is_working(self, mention: Mention) -> bool:
        """Who solves a word problem takes small steps in the head, which cannot be followed."""
        posed = all(source.field == "input" for source in self.subject.sources)
        return posed and bool(self.steps.operands) and mention.digits <= 2

    def _is_given(self, operand: Number) -> bool:
        """A calculation may leave off a scale, as with the 5.2 of "$5.2 million"."""
        values = [abs(operand.value) * scale for scale in USUAL_SCALES]
        return operand.value in self._marked or any(
            known.number.scale > 1
            for value in values
            for known in self.known.between(value * 0.999999, value * 1.000001)
        )

    def _scales_of(self, operands: Sequence[Number]) -> set[float]:
        """Those of the figures that a calculation takes its digits from."""
        scales: set[float] = set()
        for value in (abs(operand.value) for operand in operands if abs(operand.value) > _FEW):
            found = list(islice(self.known.between(value, value), MOST_OPERANDS))
            own = [self.tables.scales_of(known) for known in found if known.accuses]
            if not own or not all(own):
                return self.tables.scales | USUAL_SCALES if self.tables.scales else set()
            scales.update(*own)
        return scales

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
        """Whether it follows from other numbers by a step that is not written out."""
        mention = self.asserted[index]
        number = mention.number
        if number.value in self._worked_out or number.value in self._marked:
            return number.value in self._worked_out
        if not number.unit and number.kind == "amount" and number.value in self._counts:
            return True
        operands = self._operands(index)
        if is_conversion(number, operands):
            return True
        cued = bool(ARITHMETIC.search(self.output, *self._around(mention)))
        if is_derived(mention, operands, cued, scales=self._scales(number)):
            return True
        if self._follows_from_rows(mention, cued):
            return True
        return cued and self._follows_from_sources(mention, operands)

    def _operands(self, index: int) -> list[Number]:
        """The answer's numbers that this one may come from: more, the more digits it has."""
        mention = self.asserted[index]
        most = 2 * MOST_OPERANDS if mention.digits > 3 else MOST_OPERANDS
        start, end = mention.number.start - _OPERAND_REACH, mention.sentence[1]
        if mention.digits >= 3 and not mention.hedge:
            start, end = 0, end + _OPERAND_REACH
        found = [
            other
            for at in range(max(index - 2 * most, 0), min(index + most // 2 + 1, len(self.holds)))
            if at != index and start <= (other := self.asserted[at].number).start < end
            if self.holds[at] or _is_count(other)
        ]
        if mention.number.unit != "year" and not is_year(mention.number):
            found = [other for other in found if not is_year(other) and other.kind != "date"]
        return found[-most:]

    def _around(self, mention: Mention) -> tuple[int, int]:
        number, (start, end) = mention.number, mention.sentence
        return max(start, number.start - _OPERAND_REACH), min(end, number.end + _OPERAND_REACH)

    def _scales(self, number: Number) -> set[float]:
        """Those that a figure from a table may have been given to make this number."""
        return (self.tables.scales or {number.scale}) if abs(number.value) >= 1000 else set()

    def _words(self, mention: Mention) -> set[str]:
        return set(stems(self.output[slice(*self._around(mention))]))

    def _sums_rows(self, mention: Mention) -> bool:
        """The total or mean of one column over the rows named: "Ann and Bo have 11 orders"."""
        rows = self.tables.rows_named(self._words(mention))
        columns: dict[str, list[float]] = defaultdict(list)
        for known, column in chain(*rows) if 1 < len(rows) <= MOST_OPERANDS else ():
            columns[column].append(known.number.value)
        low, high = true_range(mention)
        return any(
            low <= abs(sum(values)) / count * scale <= high
            for values in columns.values()
            if len(values) == len(rows)
            for count in (1, len(values))[: 1 + (mention.number.step < 1)]
            for scale in {1, *self._scales(mention.number)}
        )

    def _follows_from_rows(self, mention: Mention, cued: bool) -> bool:
        """A change along a row that the sentence or the question names, or a share between two."""
        if not cued and mention.digits < 3 and mention.number.unit != "%":
            return False
        words = self._words(mention)
        rows = self.tables.rows_named(words) or self.tables.rows_named(words | self._asked)
        if mention.digits >= 3:
            rows += [row for row in self.tables.rows_named(self._asked) if row not in rows]
        rows = [row for row in rows[: mention.digits + 1] if len(row) <= 2 * MOST_OPERANDS]
        lines = [[known.number for known, _ in row] for row in rows]
        columns: dict[str, list[Number]] = defaultdict(list)
        for known, column in chain(*rows):
            columns[column].append(known.number)
        scales = self._scales(mention.number)
        return any(
            is_derived(mention, line, cued=True, shown=False, scales=scales)
            for line in (*lines, *columns.values())
        )

    @cached_property
    def _asked(self) -> set[str]:
        return vocabulary(input_text(self.subject.case)[-_OPERAND_REACH:])

    def _follows_from_sources(self, mention: Mention, operands: list[Number]) -> bool:
        """An answer may give a total without its parts, where the sources hold few that fit."""
        number = mention.number
        few = len(self.known.all) <= MOST_OPERANDS
        parts = [
            known.number for known in (self.known.all if few else self.attachments.alike(number))
        ]
        low, high = true_range(mention)
        if _SUMMARY.search(self.output, *self._around(mention)) and any(
            low <= total * scale <= high
            for total in self._totals
            for scale in {1, *self._scales(number)}
        ):
            return True
        if number.value >= 100 and _SUMMARY.search(self.output, *self._around(mention)):
            pairs = pairwise(known.number for known in self.known.all[:MOST_CANDIDATES])
            if any(a.value + b.value == number.value for a, b in pairs if b.start - a.end < _SHORT):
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

    def _evidence(self, mention: Mention) -> KnownNumber | None:
        """The cell of the one row that is named, or else what prose says in the same words."""
        number, sentence = mention.number, self.output[slice(*self._around(mention))]
        words = set(stems(sentence))
        rows = self.tables.rows_named(words) if number.kind == "amount" else []
        cells = [
            (
                known.key in sentence,
                -abs(abs(known.number.value) - number.value / number.scale),
                known,
            )
            for known, _ in (rows[0] if len(rows) == 1 and not is_year(number) else ())
            if words.issuperset(stems(known.key))
            if units_agree(number.unit, known.number.unit)
            if (number.unit == "%") == (known.number.unit == "%")
        ]
        if cells:
            return max(cells, key=lambda cell: cell[:2])[-1]
        return self.attachments.evidence(number)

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
