"""The numbers of tables, read with the scale and the unit that a heading gives them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from evaltui.checks.lazy import cached_property
from evaltui.checks.numbers.known import (
    KnownNumber,
    KnownNumbers,
    source_numbers,
    true_range,
    units_agree,
)
from evaltui.checks.numbers.mentions import Mention, words_of
from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import leaves
from evaltui.text import headings
from evaltui.text.general import GENERAL
from evaltui.text.numbers import Number, is_year
from evaltui.text.stems import stems
from evaltui.text.units import QUANTITY, conversions, unit_of_key

USUAL_SCALES = frozenset({1e3, 1e6, 1e9})
_SCALES = (1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e12)
_MOST_CELLS = 3000  # of one source, among which a row is looked for
_LONGEST_LABEL = 100
_HEADING_REACH = 2000  # characters back in which several headings may share a table
_PER_SHARE = re.compile(r"(?!.*\bshares\b).*(?:\bper (?:\w+ )?share|\bEPS\b)", re.IGNORECASE)
# "Net income (loss)" says what a figure is without brackets, and with them.
_EITHER_SIGN = re.compile(
    r"\b(income|profit|earnings|gain|surplus|increase)s? ?/? ?\((?:lo|de)", re.I
)
_YEAR = re.compile(r"(?<![\d,.$])(?:19|20)\d\d(?![\d%]|[,.]\d)")
_YEAR_COLUMN = re.compile(r"(?:FY ?)?(?:19|20)\d\d")
_FIGURE = re.compile(r"\d(?:[\d,.]*\d)?")
_COMPARES = re.compile(
    r"\b(?:from|than|compar|prior|previous|before|earlier|after|later|next|last|versus|vs|start"
    r"|begin|open|chang|increas|decreas)",
    re.IGNORECASE,
)
NEGATIVE = re.compile(r"\b(?:los[st]|deficit|decreas|declin|negative|minus|down|fell|drop)", re.I)

_stated_scales = cached_by_source(headings.stated_scales)


class NumberCell(Struct, gc=False):
    label: frozenset[str]  # the stems that name its row or record
    column: str  # its key, or else its place in the row


@cached_by_source
def _cells(text: str) -> dict[int, NumberCell]:
    """By where their numbers start."""
    names: dict[int, str] = {}
    for leaf in leaves(text):
        if len(leaf.value) <= _LONGEST_LABEL and leaf.value.lstrip("\"'*")[:1].isalpha():
            names.setdefault(leaf.holder, leaf.value)
    found: dict[int, NumberCell] = {}
    label, place = "", 0
    for number, field in islice(zip(*source_numbers(text), strict=True), _MOST_CELLS):
        if field:
            name = names.get(field.holder, field.parent)
            found[number.start] = NumberCell(frozenset(stems(name)), field.key)
        elif number.kind == "amount" and headings.is_cell(text, number):
            before, label = label, headings.row_label(text, number)
            place = place + 1 if label == before else 0
            found[number.start] = NumberCell(frozenset(stems(label)), f"#{place}")
    return found


def _is_said(cell: KnownNumber, phrase: frozenset[str]) -> bool:
    """Whether `phrase` names its column or, where that has no name in words, its row."""
    if column := stems(cell.key):
        return phrase.issuperset(column)
    return not phrase.isdisjoint(_cells(cell.source.text)[cell.number.start].label)


class Tables:
    def __init__(self, known: KnownNumbers) -> None:
        self.known = known
        self._subject = known.subject

    def support(self, mention: Mention) -> list[KnownNumber]:
        """The figures that are this number once their heading is read."""
        number = mention.number
        if number.kind != "amount" or number.unit == "%" or is_year(number):
            return []
        if number.spelled and number.value < 100:
            return []
        found = []
        for scale, known in self._with_its_digits(mention):
            if stated := self.scales_of(known):
                fits = scale in stated
            else:  # the heading may have been cut off
                fits = scale in USUAL_SCALES and _is_cell(known) and _may_be_rescaled(number)
            found += [known] * fits
        return found or list(self._in_the_unit_of_a_row(mention))

    def at_another_scale(self, mention: Mention) -> tuple[KnownNumber, float] | None:
        """A figure that has the number's digits, and the scale that it really has."""
        if mention.hedge or mention.number.scale == 1 or mention.number.kind != "amount":
            return None
        for scale, known in self._with_its_digits(mention):
            copied = (
                scale == mention.number.scale and known.number.step >= mention.number.step / scale
            )
            telling = (copied or mention.digits >= 3) and _is_cell(known)
            if telling and (stated := self.scales_of(known)):
                return known, min(stated)
        return None

    def lost_sign(self, mention: Mention, support: list[KnownNumber]) -> KnownNumber | None:
        """The bracketed figure of a row such as "Profit (loss)", given as a profit."""
        number, known = mention.number, support[0]
        if number.value < 0 or not all(map(_is_negative, support)):
            return None
        row = _EITHER_SIGN.search(headings.row_label(known.source.text, known.number))
        sentence = self._subject.output[slice(*mention.sentence)]
        if not row or NEGATIVE.search(sentence):
            return None
        before = self._subject.output[max(number.start - 30, 0) : number.start].lower()
        return known if re.search(rf"{row[1].lower()}s? (?:of|was|is) \**\Z", before) else None

    def in_the_year_named(self, mention: Mention, support: list[KnownNumber]) -> KnownNumber | None:
        """The same row's figure for the sentence's one year, where another year's was given."""
        if (
            mention.hedge
            or not support[0].leaf
            or not all(_YEAR_COLUMN.fullmatch(known.key) for known in support)
        ):
            return None
        sentence = self._subject.output[slice(*mention.around)]
        years = set(_YEAR.findall(sentence))
        if len(years) != 1 or _COMPARES.search(sentence):
            return None
        year, rows = years.pop(), self.rows_named(words_of(self._subject.output, mention))
        if len(rows) != 1 or any(known.key.endswith(year) for known in support):
            return None
        row = [known for known, _ in rows[0]]
        named = [k for k in row if k.key.endswith(year) and _YEAR_COLUMN.fullmatch(k.key)]
        if len(named) != 1 or support[0] not in row:
            return None
        # Beside the year's own figure, another is there to be compared with it.
        return named[0] if len(_FIGURE.findall(_YEAR.sub("", sentence))) == 1 else None

    def cell_named(self, mention: Mention, phrase: frozenset[str]) -> KnownNumber | None:
        """In the one row that the sentence names, the cell that the number is said of."""
        number, sentence = mention.number, self._subject.output[slice(*mention.around)]
        rows = self.rows_named(words_of(self._subject.output, mention))
        if len(rows) != 1 or number.kind != "amount" or is_year(number):
            return None
        cells = [
            known
            for known, _ in rows[0]
            if _is_said(known, phrase)
            and units_agree(number.unit, known.number.unit)
            and (number.unit == "%") == (known.number.unit == "%")
        ]
        cells = [known for known in cells if known.key and known.key in sentence] or cells
        digits = abs(number.value) / number.scale
        return min(cells, key=lambda known: abs(abs(known.number.value) - digits), default=None)

    def scales_for(self, number: Number) -> set[float]:
        """Those that a figure from a table may have been given to make this number."""
        return (self.scales or {number.scale}) if abs(number.value) >= 1000 else set()

    def scales_of(self, known: KnownNumber) -> set[float]:
        """Those that its column, its headings or a caption give it. None if that is unknown."""
        text, number = known.source.text, known.number
        if own := headings.scales_of_key(known.key):
            return own
        stated = _stated_scales(text)
        if not stated and not self._captions:
            return set()
        if number.step == 0.01 and _PER_SHARE.match(headings.row_label(text, number)):
            return {1.0}
        last = bisect_right(stated, number.start, key=lambda scale: scale.start)
        if not last:
            return {scale.scale for scale in stated[:9]} or self._captions
        # An empty line ahead of a heading starts a new table.
        start = stated[last - 1].start
        since = max(text.rfind("\n\n", 0, start), start - _HEADING_REACH)
        return {scale.scale for scale in stated[max(last - 50, 0) : last] if scale.start >= since}

    @cached_property
    def _captions(self) -> set[float]:
        """The scales of passages with no table of their own, which may head another's."""
        return {
            stated.scale
            for source in self._subject.sources
            if _stated_scales(source.text) and len(_cells(source.text)) < 2
            for stated in _stated_scales(source.text)
        }

    @cached_property
    def scales(self) -> set[float]:
        """All that the sources or the question state."""
        texts = self._subject.sources + self._subject.excuses
        return {stated.scale for source in texts for stated in _stated_scales(source.text)}

    @cached_property
    def rows(self) -> dict[frozenset[str], list[tuple[KnownNumber, str]]]:
        rows = defaultdict(list)
        for known in self.known.all:
            cell = known.accuses and _cells(known.source.text).get(known.number.start)
            if cell and not is_year(known.number):
                rows[cell.label].append((known, cell.column))
        return rows

    def rows_named(self, words: set[str]) -> list[list[tuple[KnownNumber, str]]]:
        """The rows that `words` name best, and all that they name in full; each with columns."""
        fits = {
            label: (len(label & words) / len(label), len(label & words))
            for label in self.rows
            if label and 2 * len(label & words) >= len(label)
        }
        ranked = sorted(fits, key=fits.__getitem__, reverse=True)
        return [self.rows[row] for row in ranked if fits[row][0] == fits[ranked[0]][0]]

    def names_a_row(self, words: set[str]) -> bool:
        """Whether they hold the whole label of one, which says more than "Total"."""
        return any(label <= words and label - GENERAL for label in self.rows)

    def rows_holding(self, cells: Sequence[KnownNumber]) -> list[list[tuple[KnownNumber, str]]]:
        found = (_cells(k.source.text).get(k.number.start) for k in cells if k.accuses)
        labels = dict.fromkeys(cell.label for cell in found if cell)
        return [self.rows[label] for label in labels if label in self.rows]

    @cached_property
    def columns(self) -> list[list[tuple[float, frozenset[str]]]]:
        """The figures of each, with the labels of their rows."""
        columns = defaultdict(list)
        for label, row in self.rows.items():
            for known, column in row:
                columns[id(known.source), column].append((abs(known.number.value), label))
        return list(columns.values())

    def _with_its_digits(self, mention: Mention) -> Iterator[tuple[float, KnownNumber]]:
        """Each plain figure that would be the number at some scale, with that scale."""
        low, high = true_range(mention)
        for scale in _SCALES if high >= 100 else ():
            for known in self.known.between(low / scale, high / scale):
                figure = known.number
                # "1.200" may be twelve hundred, but no table in thousands writes 1.2 as "1,200".
                readings = (abs(figure.value), max((abs(figure.value), *figure.others)))
                if (
                    figure.kind == "amount"
                    and figure.scale == 1
                    and not is_year(figure)
                    and any(low <= reading * scale <= high for reading in readings)
                    and (units_agree(mention.number.unit, figure.unit) or _is_m_heading(known))
                    and figure.unit != "%"
                ):
                    yield scale, known

    def _in_the_unit_of_a_row(self, mention: Mention) -> Iterator[KnownNumber]:
        """180 lb is the 81.6 of a row "Weight (kg)"."""
        number = mention.number
        for value, unit in conversions(abs(number.value), number.unit):
            for known in self.known.between(value * 0.98, value * 1.02):
                label = headings.row_label(known.source.text, known.number)
                if not known.number.unit and _is_cell(known) and unit_of_key(f"{label})") == unit:
                    yield known


def _is_cell(known: KnownNumber) -> bool:
    return bool(known.leaf) or headings.is_cell(known.source.text, known.number)


def _is_m_heading(known: KnownNumber) -> bool:
    """A column "Sales (m)" is in millions as likely as in metres."""
    return known.number.unit == "meter" and bool(headings.scales_of_key(known.key))


def _may_be_rescaled(number: Number) -> bool:
    return number.scale > 1 or (QUANTITY.get(number.unit) == "money" and number.value % 1e5 > 0)


def _is_negative(known: KnownNumber) -> bool:
    text, number = known.source.text, known.number
    return number.value < 0 or (text[number.start - 1] == "(" and text.startswith(")", number.end))
