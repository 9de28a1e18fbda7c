"""Numbers that follow from others by a step that the answer does not write out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, combinations, islice, pairwise, permutations, product

from evaltui.checks.lazy import cached_property
from evaltui.checks.numbers.attachment import Attachments
from evaltui.checks.numbers.derived import (
    ARITHMETIC,
    MOST_OPERANDS,
    is_compound_rate,
    is_conversion,
    is_derived,
    is_multiple,
)
from evaltui.checks.numbers.known import (
    MOST_CANDIDATES,
    KnownNumber,
    true_range,
    units_agree,
)
from evaltui.checks.numbers.mentions import FEW, REACH, Mention, words_of
from evaltui.checks.numbers.tables import Tables
from evaltui.checks.subject import leaves
from evaltui.text.numbers import Number, is_year
from evaltui.text.shown import input_text
from evaltui.text.stems import vocabulary
from evaltui.text.units import QUANTITY

_SIDE_BY_SIDE = 80  # characters
_SUMMARY = re.compile(r"\b(?:total|sum|combined|altogether|in all|average|mean)", re.IGNORECASE)
_LIST_ITEM = re.compile(r"^[ *]*(?:\d\d?[.)]|[-*•]) ", re.MULTILINE)
_ASSUMED = re.compile(
    r"\b(?:suppos(?:e|ing)\b|hypothetical|let['’]s (?:say|assume)|for (?:example|instance), if"
    r"|(?:ly|often) considered|rule of thumb)",
    re.IGNORECASE,
)
_SMALL_TABLE = 40  # figures, among which a calculation seldom fits by chance
_EACH = re.compile(
    r"\b(?:per|each|twice|half|double|a (?:day|week|month|year)"
    r"|(?:dai|week|month|year|annual)ly)\b"
)
_CODE = re.compile(r"\b[A-Z][A-Z-]*\d[\w-]*")
_COMPOUND = re.compile(r"CAGR|[Cc]ompound")
_TOTAL = re.compile(rf"{_SUMMARY.pattern}|\b(?:differen|remain|additional)", re.IGNORECASE)
_RELATIVE_DAY = re.compile(
    r"\b(?:tomorrow|yesterday|(?:next|following|previous|last) (?:\w*day|week)"
    r"|(?:days?|weeks?) (?:after|before|later|earlier|from))\b",
    re.IGNORECASE,
)
_ITEM_BREAK = re.compile(r"[,;] (?:and |or )?| and ")
_RATE = re.compile(r"(?<=\d) ?([a-zµμ]{1,4}/(?:100 ?)?[a-zµμ]{1,2}|mpg)\b", re.IGNORECASE)
_OUT_OF = re.compile(r"(?: [a-z]+){0,2} (?:out )?of (?:the |all )?|/")
_AGE = re.compile(r"\bage(?:d| of)? \Z")
_RECENT = 5000  # characters at the end of a conversation


def _is_count(number: Number) -> bool:
    return number.spelled and 2 <= number.value <= FEW and not number.unit


class Implied:
    def __init__(
        self,
        tables: Tables,
        attachments: Attachments,
        asserted: Sequence[Mention],
        support: Sequence[list[KnownNumber]],
        accepted: Sequence[bool],
    ) -> None:
        """`accepted` tells, as the check goes on, which numbers others may follow from."""
        self.known = tables.known
        self.subject = self.known.subject
        self.output = self.subject.output
        self.tables = tables
        self.attachments = attachments
        self.asserted = asserted
        self.support = support
        self.accepted = accepted

    def is_worked_out(self, index: int) -> bool:
        """Whether it follows from other numbers by a step that is not written out."""
        mention = self.asserted[index]
        number = mention.number
        if not number.unit and number.kind == "amount" and number.value in self._counts:
            return True
        if self._counts_what_follows(mention):
            return True
        operands = self.operands(index)
        if is_conversion(number, operands):
            return True
        before = [other.value for other in operands if other.end <= number.start][-2:]
        if number.value >= 100 and len(before) == 2 and before[0] * before[1] == number.value:
            return True  # a line of a bill: "mango, 5, 500, 2500"
        cued = bool(ARITHMETIC.search(self.output, *mention.around))
        if is_derived(mention, operands, cued, scales=self.tables.scales_for(number)):
            return True
        if _EACH.search(self.output, *mention.around) and is_multiple(number, operands):
            return True
        if mention.digits >= 3 and number.unit not in ("", "%"):  # a tax or a discount
            rates = self.known.by_what_they_count.get("%", [])[:MOST_OPERANDS]
            pairs = product(operands[-2:], (known.number for known in rates))
            if any(is_derived(mention, pair, cued=False) for pair in pairs):
                return True
        if self._is_a_share_of_a_source(mention) or self._is_a_part_of_a_whole(mention):
            return True
        if QUANTITY.get(number.unit) == "money" and self._sums_items_by_code(number):
            return True
        if self._follows_from_rows(index, cued or self._asks_for_a_calculation):
            return True
        few = sum(map(len, self.tables.columns)) <= _SMALL_TABLE
        if (few or mention.digits > 3) and self._follows_from_a_column(mention):
            return True
        return cued and self._follows_from_sources(mention, operands)

    def operands(self, index: int) -> list[Number]:
        """The answer's numbers that this one may come from: more, the more digits it has."""
        mention = self.asserted[index]
        most = 2 * MOST_OPERANDS if mention.digits > 3 else MOST_OPERANDS
        start, end = mention.number.start - REACH, mention.sentence[1]
        if mention.digits >= 3 and not mention.hedge:
            start, end = 0, end + REACH
        found = [
            other
            for at in range(max(index - 2 * most, 0), min(index + most // 2 + 1, len(self.support)))
            if at != index and start <= (other := self.asserted[at].number).start < end
            if self.support[at] or self.accepted[at] or _is_count(other)
        ]
        if mention.number.unit != "year" and not is_year(mention.number):
            found = [other for other in found if not is_year(other) and other.kind != "date"]
        return found[-most:]

    def sums_rows(self, mention: Mention) -> bool:
        """The total or mean of one column over the rows named: "Ann and Bo have 11 orders"."""
        rows = self.tables.rows_named(words_of(self.output, mention))
        columns: dict[str, list[float]] = defaultdict(list)
        for known, column in chain(*rows) if 1 < len(rows) <= MOST_OPERANDS else ():
            columns[column].append(known.number.value)
        low, high = true_range(mention)
        return any(
            low <= abs(sum(values)) / count * scale <= high
            for values in columns.values()
            if len(values) == len(rows)
            for count in (1, len(values))[: 1 + (mention.number.step < 1)]
            for scale in {1, *self.tables.scales_for(mention.number)}
        )

    def may_be_right(self, mention: Mention, has_steps: bool) -> bool:
        """Whether the answer may have come by it in a way that cannot be followed."""
        number, around = mention.number, mention.around
        if _ASSUMED.search(self.output, *around):
            return True
        if number.kind == "date":
            timed = any(
                m.number.kind == "time" and m.sentence == mention.sentence for m in self.asserted
            )
            eve = self.known.between(number.value - 1, number.value - 1)
            if timed and any(known.number.kind == "date" for known in eve):
                return True  # an arrival after midnight, or another time zone
            told = input_text(self.subject.case)[-_RECENT:]
            brief = self.subject.joined_sources if len(self.known.all) <= MOST_OPERANDS else ""
            return bool(_RELATIVE_DAY.search(f"{told} {brief[:_RECENT]}"))
        if self._may_be_an_age(mention) or self._may_be_converted(number):
            return True
        if QUANTITY.get(number.unit) == "money" and round(number.value, 2) in self._runs:
            return True
        # Who solves a word problem takes small steps in the head.
        posed = all(source.field == "input" for source in self.subject.sources)
        if posed and has_steps and mention.digits <= 2:
            return True
        if self._follows_from_a_column(mention) or self._answers_from_unknown_rows(mention):
            return True
        if number.kind != "amount" or not _TOTAL.search(self.output, *around):
            return False
        # Two of the sources' amounts make it, though nothing says that these two are meant.
        amounts = {
            round(abs(known.number.value), 2)
            for known in self.known.all
            if known.number.kind == "amount"
            and (known.leaf or known.number.unit == number.unit)
            and units_agree(known.number.unit, number.unit)
        }
        return any(round(abs(number.value - part), 2) in amounts for part in amounts)

    def _is_a_share_of_a_source(self, mention: Mention) -> bool:
        """A 10% deposit on a price, where the sources have few numbers besides those two."""
        number = mention.number
        if QUANTITY.get(number.unit) != "money" or len(self.known.all) > MOST_OPERANDS:
            return False
        given = [known.number for known in self.known.all]
        pairs = [(a, b) for a, b in product(given, given) if (a.unit, b.unit) == ("%", number.unit)]
        return any(is_derived(mention, pair, cued=False) for pair in pairs)

    def _is_a_part_of_a_whole(self, mention: Mention) -> bool:
        """The 34% of a source's "408 of 1,200"."""
        low, high = true_range(mention)
        known = self.known.all[:MOST_CANDIDATES] if mention.number.unit == "%" else []
        return any(
            low <= 100 * part.number.value / whole.number.value <= high
            for part, whole in pairwise(known)
            if whole.number.value > 0 and part.source is whole.source
            if _OUT_OF.fullmatch(part.source.text, part.number.end, whole.number.start)
        )

    def _counts_what_follows(self, mention: Mention) -> bool:
        """As in "3 things: a passport, a photo and a fee"."""
        number = mention.number
        _, colon, items = self.output[number.end : mention.around[1]].partition(": ")
        return bool(colon and not number.unit) and len(_ITEM_BREAK.split(items)) == number.value

    def _may_be_converted(self, number: Number) -> bool:
        """A rate in units that the sources never use, where they give one in others."""
        if not (ours := _RATE.match(self.output, number.end)):
            return False
        theirs = _RATE.findall(self.subject.lower_sources)
        return bool(theirs) and ours[1].lower() not in theirs

    def _may_be_an_age(self, mention: Mention) -> bool:
        """The time between two of the few years that the sources give."""
        number = mention.number
        if number.unit != "year" and not _AGE.search(self.output, mention.around[0], number.start):
            return False
        years = {known.number.value for known in self.known.all if is_year(known.number)}
        spans = (late - early for early, late in combinations(sorted(years), 2))
        return len(years) <= 4 and any(0 <= span - number.value <= 1 for span in spans)

    def _follows_from_rows(self, index: int, cued: bool) -> bool:
        """A change along a row that the sentence or the question names, or a share between two."""
        mention = self.asserted[index]
        if not cued and mention.digits < 3 and mention.number.unit != "%":
            return False
        words = words_of(self.output, mention)
        rows = self.tables.rows_named(words) or self.tables.rows_named(words | self._asked)
        if mention.digits >= 3:
            rows += [row for row in self.tables.rows_named(self._asked) if row not in rows]
        for at in range(max(index - 2, 0), index):  # the rows that the sentence has just quoted
            if self.asserted[at].sentence == mention.sentence and len(self.support[at]) == 1:
                rows += [r for r in self.tables.rows_holding(self.support[at]) if r not in rows]
        rows = [row for row in rows[: mention.digits + 1] if len(row) <= 2 * MOST_OPERANDS]
        lines = [[known.number for known, _ in row] for row in rows]
        columns: dict[str, list[Number]] = defaultdict(list)
        for known, column in chain(*rows):
            columns[column].append(known.number)
        if mention.number.unit == "%" and _COMPOUND.search(self.output, *mention.around):
            return any(is_compound_rate(mention, line) for line in lines)
        if cued and mention.digits > 3 and not mention.hedge:  # then any row may be meant
            others = (row for row in self.tables.rows.values() if len(row) <= MOST_OPERANDS)
            lines += [[known.number for known, _ in row] for row in islice(others, _SMALL_TABLE)]
        scales = self.tables.scales_for(mention.number)
        return any(
            is_derived(mention, line, cued=True, shown=False, scales=scales)
            for line in (*lines, *columns.values())
        )

    def _follows_from_sources(self, mention: Mention, operands: list[Number]) -> bool:
        """An answer may give a total without its parts, where the sources hold few that fit."""
        number = mention.number
        few = len(self.known.all) <= MOST_OPERANDS
        parts = [
            known.number for known in (self.known.all if few else self.attachments.alike(number))
        ]
        low, high = true_range(mention)
        if _SUMMARY.search(self.output, *mention.around) and any(
            low <= total * scale <= high
            for total in self._totals
            for scale in {1, *self.tables.scales_for(number)}
        ):
            return True
        if number.value >= 100 and _SUMMARY.search(self.output, *mention.around):
            pairs = pairwise(known.number for known in self.known.all[:MOST_CANDIDATES])
            if any(
                a.value + b.value == number.value
                for a, b in pairs
                if b.start - a.end < _SIDE_BY_SIDE
            ):
                return True
        counts = [other for other in operands if _is_count(other)]
        return any(
            len(pool) <= MOST_OPERANDS and is_derived(mention, pool, cued=True, shown=False)
            for pool in (parts, self.attachments.neighbours(number) + counts)
        )

    def _sums_items_by_code(self, number: Number) -> bool:
        """One field of two list items whose codes stand just before: "F134 and F45: $580"."""
        codes = set(_CODE.findall(self.output, max(number.start - REACH // 2, 0), number.start))
        named = {
            (id(source), leaf.item)
            for source in (self.subject.sources if len(codes) > 1 else ())
            for leaf in leaves(source.text)
            if leaf.item is not None and leaf.value.strip("\"'") in codes
        }
        fields: dict[str, set[float]] = defaultdict(set)
        for known in self.known.all if named else ():
            if known.leaf and (id(known.source), known.leaf.item) in named:
                fields[known.key].add(known.number.value)
        return any(round(number.value - a, 2) in own for own in fields.values() for a in own)

    def _answers_from_unknown_rows(self, mention: Mention) -> bool:
        """A bare result was asked for, and the words do not tell which figures it takes."""
        if len(self.asserted) > 3 or not self._asks_for_a_calculation or not self.tables.columns:
            return False
        words = words_of(self.output, mention) | self._asked
        quoted = any(
            self.support[at] for at, m in enumerate(self.asserted) if not is_year(m.number)
        )
        return not quoted and not self.tables.names_a_row(words)

    def _follows_from_a_column(self, mention: Mention) -> bool:
        """A figure that the table lacks, such as a margin, from two rows that it has."""
        number = mention.number
        if mention.digits < 3 or mention.hedge or number.kind != "amount" or is_year(number):
            return False
        low, high = true_range(mention)
        words = words_of(self.output, mention) | self._asked
        scales = {1, *self.tables.scales_for(number)}
        columns = [column for column in self.tables.columns if len(column) <= _SMALL_TABLE]
        if (
            number.unit != "%"
            and sum(len(column) ** 2 for column in columns) > 10**mention.digits / 2
        ):
            return False  # some pair or other would fit
        for column in columns[: 2 * MOST_OPERANDS]:
            for (a, label), (b, _) in permutations(column, 2):
                if number.unit != "%":
                    results = [whole * scale for whole in (a + b, a - b) for scale in scales]
                else:
                    results = [100 * a / b] if b and label & words else []
                for result in results:
                    if low <= result <= high:
                        return True
        return False

    @cached_property
    def _question(self) -> str:
        return input_text(self.subject.case)[-REACH:]

    @cached_property
    def _asked(self) -> set[str]:
        return vocabulary(self._question)

    @cached_property
    def _asks_for_a_calculation(self) -> bool:
        return bool(ARITHMETIC.search(self._question))

    @cached_property
    def _runs(self) -> set[float]:
        """The sums of one field over neighbouring records, as over the legs of a journey."""
        fields: dict[str, list[float]] = defaultdict(list)
        for known in self.known.all:
            if known.leaf and known.leaf.item is not None:
                fields[known.key].append(known.number.value)
        return {
            round(total, 2)
            for values in fields.values()
            for length in (2, 3, 4)
            for first in range(len(values) - length + 1)
            if (total := sum(values[first : first + length])) >= 100
        }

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
