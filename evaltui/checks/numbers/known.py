"""The numbers of a case's sources, with the words around each, and what they support."""

import re
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, repeat

from msgspec import Struct
from msgspec.structs import replace

from evaltui.checks.lazy import cached_property
from evaltui.checks.numbers.mentions import Mention
from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import Subject, leaves, words_in
from evaltui.model import Span
from evaltui.text import languages
from evaltui.text.fields import Leaf
from evaltui.text.numbers import Number, find_numbers, is_year
from evaltui.text.numbers.implicit import is_implied
from evaltui.text.numbers.number import Kind
from evaltui.text.sources import SourceText
from evaltui.text.stems import stem
from evaltui.text.units import QUANTITY, conversions, unit_of_key

# No number is compared with more than this many others, which keeps the time linear.
MOST_CANDIDATES = 200
_NEXT_WORD = re.compile(r"\+?[ -]?([^\W\d_]+)")
_CENTURY = re.compile(r"[ -][Cc]entur")
_UNIT_ONLY = re.compile(r"(?: ?[^\d\s]{1,8})?")
_CUT_FIGURE = re.compile(r"(?<!\d)\d++(?: ?, \d{3}(?!\d))*(?: ?\. \d+|·\d+)?")
_GROUPING = re.compile(r"[-() ]+")
_PERIOD = re.compile(
    r"(?:(?: (?!and|or)[a-z]+){0,3}?(?: ?/ ?| per | each )|(?: [a-z]+s)? an? )"
    r"(second|minute|hour|day|week|mo|month|yr|year)\b"
    r"|(?: [a-z]+s)? (hour|dai|week|month|year|annual)ly\b"
)
_PERIODS = {"mo": "month", "yr": "year", "dai": "day", "annual": "year"}
_EPOCH = re.compile(r"1[2-9]\d{8}(?=\Z|\d{3}\Z|\.)")  # seconds or milliseconds, 2008 to 2033
_BELOW_ZERO = re.compile(r"[-−–]\d|minus|negative|below|under")
_SEARCHED = 200_000  # characters in which a number may be given in other words
_HOMONYMS = ({"pound", "£"}, {"meter", "minute"})
_ABOUT = 0.1  # how far "about" reaches, as a share
_BOUND = 0.25  # and how far "over" and "under" do


class KnownNumber(Struct, gc=False):
    number: Number
    source: SourceText
    accuses: bool  # False for the numbers of a short input and of the reference
    leaf: Leaf | None = None  # the field whose value it is

    @property
    def key(self) -> str:
        return self.leaf.key if self.leaf else ""

    @property
    def span(self) -> Span:
        return self.source.span(self.number.start, self.number.end)


def what_it_counts(text: str, number: Number) -> str:
    """What a number counts: its unit, its kind, or else the word after it."""
    if number.kind != "amount":
        return number.kind
    if number.unit:
        return number.unit
    if is_year(number):
        return "year of"
    word = _NEXT_WORD.match(text, number.end)
    return stem(word[1]) if word else ""


def period(text: str, number: Number) -> str:
    """The "month" of "$15 a month"."""
    match = _PERIOD.match(text, number.end)
    word = match[1] or match[2] if match else ""
    return _PERIODS.get(word, word)


@cached_by_source
def source_numbers(text: str) -> tuple[list[Number], list[Leaf | None]]:
    """The numbers of a source, and for each the field that holds nothing else."""
    words = words_in(text).of_numbers
    if not leaves(text):
        return (found := find_numbers(text, words=words)), [None] * len(found)
    fields = {leaf.value_start: leaf for leaf in leaves(text)}
    # Between two fields, the comma of "5,310" groups no digits.
    commas = [leaf.end for leaf in fields.values() if text[leaf.end + 1 : leaf.end + 2].isdigit()]
    parts = [text[a + 1 : b] for a, b in pairwise([-1, *commas, len(text)])]
    numbers: list[Number] = []
    held: list[Leaf | None] = []
    for number in find_numbers("|".join(parts), words=words):
        numbers.append(number)
        leaf = fields.get(number.start) or fields.get(number.start - 1)
        if (
            leaf
            and number.kind == "amount"
            and (number.end == leaf.end or _UNIT_ONLY.fullmatch(text, number.end, leaf.end))
        ):
            number.unit = number.unit or unit_of_key(leaf.key)
            held.append(leaf)
            if number.value > 1e9 and (epoch := _EPOCH.match(leaf.value)):
                numbers += _moment(int(epoch[0]), number)
                held += [None] * (len(numbers) - len(held))
        else:
            held.append(None)
    return numbers, held


_numbers_in = cached_by_source(find_numbers)


def _moment(epoch: int, number: Number) -> list[Number]:
    """What a timestamp says in UTC, with the days that it may be elsewhere."""
    now, *around = (time.gmtime(epoch + hours * 3600) for hours in (0, -12, 12))
    day, *others = (100.0 * t.tm_mon + t.tm_mday for t in (now, *around))
    return [
        replace(number, value=now.tm_year, unit=""),
        replace(number, value=day, kind="date", others=tuple(others)),
        replace(number, value=60 * now.tm_hour + now.tm_min, kind="time"),
    ]


class KnownNumbers:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._supported: dict[tuple[object, ...], list[KnownNumber]] = {}

    @cached_property
    def all(self) -> list[KnownNumber]:
        found: list[KnownNumber] = []
        for source in self.subject.sources:
            numbers, fields = source_numbers(source.text)
            found += map(KnownNumber, numbers, repeat(source), repeat(True), fields)
        for excuse in self.subject.excuses:
            found += [KnownNumber(number, excuse, False) for number in _numbers_in(excuse.text)]
        return found

    @cached_property
    def _by_value(self) -> dict[float, list[KnownNumber]]:
        by_value: dict[float, list[KnownNumber]] = defaultdict(list)
        for known in self.all:
            number = known.number
            # Signs are left out, since "fell by 5%" says -5%.
            by_value[abs(number.value)].append(known)
            if number.others or number.kind != "amount":
                for value in _also_under(number.kind, number.value, number.others):
                    by_value[value].append(known)
        return by_value

    @cached_property
    def _values(self) -> list[float]:
        return sorted(self._by_value)

    def support(self, mention: Mention) -> list[KnownNumber]:
        """The known numbers that are this one, as written, rounded or in another unit."""
        number = mention.number
        after = self.subject.output[number.end : number.end + 2] if number.value % 10 == 0 else ""
        form = (number.kind, number.step, number.unit, number.others, number.joined)
        key = (number.value, form, mention.hedge, is_year(number), after)
        if key not in self._supported:
            self._supported[key] = self._support(mention)
        support = self._supported[key]
        if per := period(self.subject.output, number):
            support = [k for k in support if period(k.source.text, k.number) in ("", per)]
            return support or list(self._at_another_rate(mention, per))
        return support

    def _at_another_rate(self, mention: Mention, per: str) -> Iterator[KnownNumber]:
        """$180 a year is $15 a month."""
        low, high = true_range(mention)
        for times, other in conversions(1, per):
            for known in self.between(low / times * 0.98, high / times * 1.02):
                if period(known.source.text, known.number) == other:
                    yield known

    def _support(self, mention: Mention) -> list[KnownNumber]:
        number = mention.number
        if number.kind in ("time", "date"):
            return self._same_moment(number)
        readings = (abs(number.value), *number.others)
        exact = [
            known
            for value in readings
            for known in self.between(value * (1 - 1e-9), value * (1 + 1e-9))
            if units_agree(number.unit, known.number.unit)
            and (known.number.kind not in ("time", "date") or _is_part(value, number, known.number))
        ]
        if number.unit in ("°c", "°f"):
            below = _is_below_zero(self.subject.output, number)
            return [k for k in (*exact, *self._close(mention)) if _same_side(number, below, k)]
        # Among many fields, one may be equal by chance where another was rounded.
        if exact and not (exact[0].leaf and mention.hedge):
            return exact
        return exact + list(self._close(mention))

    def has_otherwise(self, written: str, number: Number) -> bool:
        """Whether the sources group its digits in another way, or have words that are not read."""
        digits = _GROUPING.sub("", written)
        if len(digits) >= 7 and digits.isdigit():
            return digits in self._ungrouped
        if (figure := re.search(r"\d+(?:[.,]\d+)+", written)) and figure[0] in self._closed_up:
            return True
        if digits[-1] in "kK" and digits[:-1].isdigit() and digits.lower() in self._ungrouped:
            return True  # a name, as "401(k)" is
        is_interval = self.subject.output.endswith(("every ", "Every "), 0, number.start)
        return number.value in self._in_han or is_implied(
            number, self._text[:_SEARCHED], is_interval
        )

    @cached_property
    def _in_han(self) -> set[float]:
        runs = () if self._text.isascii() else re.findall(languages.HAN_NUMBER, self._text)
        return set(map(languages.han_value, runs))

    @cached_property
    def _text(self) -> str:
        return "\n".join(s.text for s in self.subject.sources + self.subject.excuses).lower()

    @cached_property
    def _closed_up(self) -> set[str]:
        """Figures that a tokenizer has cut, as "3 . 5" and "1, 200", or a journal sets as "3·5"."""
        return {cut.replace(" ", "").replace("·", ".") for cut in _CUT_FIGURE.findall(self._text)}

    @cached_property
    def _ungrouped(self) -> str:
        return _GROUPING.sub("", self._text)

    def of_size(self, number: Number) -> list[KnownNumber]:
        """Plain amounts from half of this one to twice it."""
        value = abs(number.value)
        near = self.between(value / 2, value * 2) if value and number.kind == "amount" else ()
        return [k for k in near if k.number.kind == "amount" and not k.number.spelled]

    def between(self, low: float, high: float) -> Iterator[KnownNumber]:
        first = bisect_left(self._values, low)
        last = min(bisect_right(self._values, high), first + MOST_CANDIDATES)
        for value in self._values[first:last]:
            yield from self._by_value[value][: MOST_CANDIDATES // (last - first)]

    def _same_moment(self, number: Number) -> list[KnownNumber]:
        same = [
            known
            for value in (number.value, *number.others)
            for known in self.between(value, value)
            if known.number.kind == number.kind
            and value in (known.number.value, *known.number.others)
        ]
        if same or (number.kind == "time" and number.value % 60 and not number.others):
            return same
        # A source may give a bare day or hour: "on the 24th", "open 9 to 5".
        return [
            known
            for value in _parts(number)[:2]
            for known in self.between(value, value)
            if known.number.kind in ("amount", "ordinal")
            and not known.number.unit
            and _is_bare(known, number)
        ]

    def _close(self, mention: Mention) -> Iterator[KnownNumber]:
        number = mention.number
        if number.kind == "ordinal" and _CENTURY.match(self.subject.output, number.end):
            yield from self.between(100 * number.value - 100, 100 * number.value)
        if number.kind != "amount" or (is_year(number) and not _is_decade(self.subject, number)):
            return
        value = abs(number.value)
        low, high = true_range(mention)
        if _is_decade(self.subject, number):
            low, high = value, value + 9.99
        for known in self.between(low, high):
            if known.number.kind == "amount" and units_agree(number.unit, known.number.unit):
                yield known
        if number.step == 1 and value >= 10:
            # People cut decimals off, and round the top of a range up.
            near = self.between(value - number.joined, value + 1)
            yield from (
                k for k in near if k.number.value % 1 and units_agree(number.unit, k.number.unit)
            )
        if QUANTITY.get(number.unit) == "money":  # data often counts in cents
            cents = self.between(value * 100 - 0.01, value * 100 + 0.01)
            yield from (k for k in cents if k.leaf and k.number.unit in ("", "cent"))
        if number.unit == "%":
            shares = self.between(low / 100, high / 100)
            yield from (k for k in shares if k.number.step < 1 and (k.leaf or not k.number.unit))
        elif not number.unit and value <= 1:
            yield from (k for k in self.between(low * 100, high * 100) if k.number.unit == "%")
        if (
            not number.unit and number.step in (0.1, 0.01) and value < 2
        ):  # 15% off is a factor of 0.85
            change = abs(1 - value) * 100
            yield from (
                k for k in self.between(change - 0.01, change + 0.01) if k.number.unit == "%"
            )
        if number.unit and self._units - {number.unit}:
            yield from self._converted(number, low, high)

    def _converted(self, number: Number, low: float, high: float) -> Iterator[KnownNumber]:
        # A converted amount is seldom exact: "5 km (3 miles)".
        value, sign = abs(number.value), -1 if number.value < 0 else 1
        slack = max(value * 0.02, number.step * 0.75 if value >= 10 else 0)
        ranges = [(sign * min(low, value - slack), sign * max(high, value + slack))]
        for whole in number.others:  # of "8h 30m"; that of its last part is exact to that part
            reach = number.step / 2 if whole > value else 1e-6
            ranges.append((whole - reach, whole + reach))
        for ends in ranges:
            for (a, unit), (b, _) in zip(*(conversions(e, number.unit) for e in ends), strict=True):
                found = self.between(*sorted((abs(a), abs(b)))) if unit in self._units else ()
                yield from (known for known in found if known.number.unit == unit)

    @cached_property
    def _units(self) -> set[str]:
        return {known.number.unit for known in self.all} - {""}

    @cached_property
    def by_what_they_count(self) -> dict[str, list[KnownNumber]]:
        """The numbers that can be evidence, by what they count."""
        groups: dict[str, list[KnownNumber]] = defaultdict(list)
        for known in self.all:
            if known.accuses or known.source.field == "reference":
                groups[what_it_counts(known.source.text, known.number)].append(known)
        return groups


def true_range(mention: Mention) -> tuple[float, float]:
    """The true values for which a person might write this."""
    number = mention.number
    value, slack = abs(number.value), number.step * 0.4999
    if number.step < 1 or value >= 10:
        slack = number.step * 0.5001
    # "8,000" and "8000 km" may be rounded, but a bare "8000" is as likely a port or a model.
    bare = not number.unit and number.end - number.start == len(f"{value:.0f}")
    if value >= 1000 and value % 100 == 0 and not bare:
        zeros = len(digits := f"{value:.0f}") - len(digits.rstrip("0"))
        slack = max(slack, min(10.0**zeros / 2, value * 0.03))
    if not mention.hedge:
        return value - slack, value + slack
    slack = max(slack, value * _ABOUT)
    if mention.hedge == "over":
        return value, value + max(value * _BOUND, number.step)
    if mention.hedge == "under":
        return value - max(value * _BOUND, number.step), value + number.step / 2
    return value - slack, value + slack


def _parts(number: Number) -> tuple[float, ...]:
    """The plain numbers that a time or a date is written with."""
    if number.kind == "date":
        return (number.value % 100,)
    if number.kind == "time":
        hour, minute = divmod(number.value, 60)
        return hour, hour % 12 or 12, minute
    return ()


@lru_cache(maxsize=4096)
def _also_under(kind: Kind, value: float, others: tuple[float, ...]) -> set[float]:
    """The other values under which a number is looked up."""
    return {*others, *_parts(Number(value, 0, 0, kind))} - {value}


def _is_part(value: float, number: Number, moment: Number) -> bool:
    """9:30 holds a 30, and may be 30 minutes, but it is no ground for "30 days"."""
    units = ("", "hour", "minute", "second") if moment.kind == "time" else ("",)
    return number.unit in units and value in _parts(moment)


def _is_bare(known: KnownNumber, moment: Number) -> bool:
    if moment.kind == "date":
        return known.number.kind == "ordinal" or not what_it_counts(known.source.text, known.number)
    around = known.source.text[max(known.number.start - 6, 0) : known.number.end + 4]
    return known.number.joined or bool(re.search(r"\b(?:at|by|until|till|to)\b|\d ?[-–]", around))


def _is_below_zero(text: str, number: Number) -> bool:
    return bool(_BELOW_ZERO.search(text, max(number.start - 10, 0), number.end + 14))


def _same_side(number: Number, below: bool, known: KnownNumber) -> bool:
    """For a temperature the sign matters, unless either text may give it in words."""
    if known.number.unit not in ("", number.unit) or abs(number.value) < 1:
        return True
    if number.value < 0:
        return _is_below_zero(known.source.text, known.number)
    return below or known.number.value >= 0


def _is_decade(subject: Subject, number: Number) -> bool:
    return number.value % 10 == 0 and subject.output.startswith(("s", "'s", "’s"), number.end)


def units_agree(unit: str, other: str) -> bool:
    """A missing unit agrees with any. "Pounds" may be money, and "m" minutes."""
    return unit == other or not unit or not other or {unit, other} in _HOMONYMS
