"""Follow the calculations that an answer writes out, and find the steps that are wrong."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from evaltui.checks.numbers.known import true_range
from evaltui.checks.numbers.mentions import Mention
from evaltui.checks.numbers.tables import USUAL_SCALES
from evaltui.checks.subject import Subject
from evaltui.text.arithmetic import Calculation, Value, calculations
from evaltui.text.numbers import Number, is_year
from evaltui.text.shown import input_text
from evaltui.text.units import QUANTITY, SPELLINGS, conversions

ScalesOf = Callable[[Sequence[Number], float], set[float]]

_NEARBY = 20  # calculations on either side of a number that may have given it
_MOST_WRONG = 50
_ALGEBRA = re.compile(r"(?<![\w.])(?:\d+[nxyz] ?[-+=]|[a-z] [-+*/] \d[^\n=]{0,40}=)")
_DISOWNED = re.compile(
    r"[\"”*]*(?:\?|,? (?:which |that )?(?:is|was) (?:wrong|incorrect|false|not))"
)
_QUOTES = re.compile(r"\b(?:wrote|said|have|put|got|calculated|claims?|states?|says)\b|[\"“]")
# Those of ordinary formulas: calendars, percentages, scales, circles, temperatures, statistics.
_FACTORS = {*range(1, 13), 24, 30, 52, 60, 100, 360, 365, 365.25, 3600, 1024, 1e3, 1e4, 1e6, 1e9}
_FACTORS |= {0.5, 0.25, 0.01, 3.14, 3.142, 3.1416, 3.14159, 9.8, 9.81, 1.8, 1.96}
_TERMS = {1, 100, 32, 273, 273.15}
_TIMES = r"[×÷*/^·]|\\times|\\cdot|\\div|\btimes|\bx|(?:multipl|divid)\w+(?: \w+){0,4} by"
_FACTOR_BEFORE = re.compile(rf"(?:{_TIMES}|\}}\{{)[ ({{]*\Z", re.IGNORECASE)
_FACTOR_AFTER = re.compile(r"(?: [a-z/]+){0,3} ?(?:[×÷]|\*(?!\*)|\\times|\\cdot|/ |x |times )")
_DEFINED_BEFORE = re.compile(
    r"\b(?:[Aa]n?|[Oo]ne|1|[Ee]ach) (\w+) (?:is|has|=|equals)(?: equal to)? \Z"
)
_DEFINED_AFTER = re.compile(r" ?\w* in (?:an?|one|1|each) (\w+)")
_TERM = re.compile(r"(?:\( ?|[-+−] )\d+(?:\.15)?%?(?: [-+−] | ?\)| =|\n|\Z)")


def is_constant(text: str, number: Number) -> bool:
    """An everyday constant in a formula, as in "… × 100", "(1 + rate)" or "2 years × 12 months"."""
    start, value = number.start, number.value
    leads = (at for at in (start - 1, start - 2) if at >= 0)
    if value in _TERMS and number.unit in ("", "%") and any(_TERM.match(text, at) for at in leads):
        return True
    before = text[max(start - 50, 0) : start]
    wholes = [unit for size, unit in conversions(value, number.unit) if 0.98 < size < 1.02]
    defined = _DEFINED_BEFORE.search(before) or _DEFINED_AFTER.match(text, number.end)
    if defined and SPELLINGS.get(defined[1]) in wholes:
        return True
    if not (
        _FACTOR_BEFORE.search(before.removesuffix("**")) or _FACTOR_AFTER.match(text, number.end)
    ):
        return False
    if not number.unit or (number.unit, value) in (("%", 100), ("day", 365), ("day", 360)):
        return value in _FACTORS or _converts_units(value)
    around = text[max(start - 60, 0) : number.end + 60].lower()
    return any(unit in around for unit in wholes)


def _converts_units(factor: float) -> bool:
    sizes = (
        size for unit in ("inch", "foot", "mile", "kg", "pound") for size, _ in conversions(1, unit)
    )
    return factor % 1 > 0 and any(math.isclose(factor, size, rel_tol=0.003) for size in sizes)


class Steps:
    """`scales_of` tells the scales that tables give to some operands, where that is known.

    It is not kept: that would make a cycle, and leave all that was read to the garbage collector.
    """

    def __init__(self, subject: Subject, asserted: Sequence[Mention], scales_of: ScalesOf) -> None:
        self._output = output = subject.output
        self._case = subject.case
        self._all = calculations(output)
        self.right: set[int] = set()  # where results start that hold, or that cannot be checked
        self.wrong: dict[int, float] = {}  # and the others, with their value
        self.doubtful: dict[int, float] = {}  # wrong, if it is the result at all
        self.operands = {number.start for step in self._all for number in step.operands}
        self._spoilt: list[Value] = []
        algebra = _ALGEBRA.search(output) if "=" in output else None
        self._algebra_from = algebra.start() if algebra else len(output)
        by_start = {mention.number.start: mention for mention in asserted} if self._all else {}
        for step in self._all:
            if step.result and (mention := by_start.get(step.result.start)):
                self._check(step, mention, partial(_scales, step, mention.number, scales_of))

    def _check(self, step: Calculation, result: Mention, scales: Callable[[], set[float]]) -> None:
        start = result.number.start
        if not step.values:
            self.right.update([start] * step.equated)
        elif _holds(step, result, scales):
            self.right.update([start] * _says_something(step))
        elif self._is_disowned(step, result) or any(
            self.repeats_a_fault(Mention(operand, result.sentence)) for operand in step.operands
        ):
            self.right.add(start)
        elif _is_surely_arithmetic(self._output, step, result.number):
            found = self.wrong if step.equated else self.doubtful
            found[start] = _right_value(step, result.number, scales())
            if step.equated:
                self.note_fault(result.number)

    def _is_disowned(self, step: Calculation, result: Mention) -> bool:
        """A tutor asks about a wrong step, calls it wrong, or quotes it from the pupil."""
        if _DISOWNED.match(self._output, result.number.end):
            return True
        said = self._output[step.operands[0].start : result.number.end]
        is_quoted = _QUOTES.search(self._output, result.around[0], step.operands[0].start)
        return bool(is_quoted) and said in input_text(self._case)

    def note_fault(self, number: Number) -> None:
        if len(self._spoilt) < _MOST_WRONG:
            amount = number.value / 100 if number.unit == "%" else number.value
            self._spoilt += [Value(amount, 0), Value(amount / number.scale, 0)]

    def repeats_a_fault(self, mention: Mention, scales: Iterable[float] = ()) -> bool:
        return _is_among(mention, self._spoilt, {mention.number.scale, *scales})

    def explains(self, mention: Mention, scales: set[float]) -> bool:
        """Whether some step gives this number, or it belongs to algebra, which is not followed."""
        number = mention.number
        if (
            mention.sentence[1] > self._algebra_from
            and "=" in self._output[slice(*mention.sentence)]
        ):
            return True
        at = bisect_left(self._all, number.start, key=lambda step: step.operands[0].start)
        return number.kind == "amount" and any(
            _is_among(mention, step.parts, scales | {number.scale})
            for step in self._all[max(at - _NEARBY, 0) : at + _NEARBY]
            if _says_something(step) and all(n.start != number.start for n in step.operands)
        )


def _holds(step: Calculation, result: Mention, scales: Callable[[], set[float]]) -> bool:
    number = result.number
    if _is_among(result, step.values, set()):  # most hold without a look for headings
        return True
    if _is_among(result, step.values, scales()):
        return True
    if number.step == 1 and any(0 < abs(abs(v.amount) - number.value) < 1 for v in step.values):
        return True  # buses are rounded up, and whole boxes down
    if any(math.isclose(v.amount, other) for v in step.values for other in number.others):
        return True
    converted = [c for v in (number.value, *number.others) for c, _ in conversions(v, number.unit)]
    return any(math.isclose(v.amount, c, rel_tol=0.005) for v in step.values for c in converted)


def _scales(step: Calculation, result: Number, scales_of: ScalesOf) -> set[float]:
    """What its digits may have to be multiplied by, to be the result as it is written."""
    written = {number.scale for number in step.operands} - {1}
    if written or any(number.value in USUAL_SCALES for number in step.operands):
        return written | {result.scale}
    is_far_larger = any(900 * abs(value.amount) < abs(result.value) for value in step.values)
    stated = scales_of(step.operands, result.scale) if is_far_larger or result.scale > 1 else set()
    return stated or (set(USUAL_SCALES) | {result.scale} if result.scale > 1 else set())


def _right_value(step: Calculation, result: Number, scales: set[float]) -> float:
    """In the scale that the answer uses, by the reading that comes nearest to it."""
    factors = scales or {1}
    if result.scale == 1:
        factors = {1, 100} if result.unit == "%" else {1}
    plainest = step.values[: 1 + any(n.scale > 1 or n.unit == "%" for n in step.operands)]
    values = [value.amount * factor for value in plainest for factor in sorted(factors)]
    return min(values, key=lambda v: abs(math.log((abs(v) or 1e-9) / (abs(result.value) or 1))))


def _is_among(mention: Mention, values: Iterable[Value], scales: set[float]) -> bool:
    number = mention.number
    low, high = true_range(mention)
    if number.step < number.scale:  # decimals are also cut off
        low, high = (
            min(low, abs(number.value) - number.step * 0.99),
            max(high, abs(number.value) + number.step * 0.99),
        )
    factors = {1.0, *scales}
    if number.unit in ("%", "bp", "") and number.scale == 1:
        factors |= {100, 1e4} if number.unit == "bp" else {100}
    return any(
        low - value.error * factor <= abs(value.amount) * factor <= high + value.error * factor
        for value in values
        for factor in factors
    )


def _says_something(step: Calculation) -> bool:
    """Not "(60 / 60) × 12", which only hands its last number back."""
    return not (step.values and step.values[0].amount == step.operands[-1].value > 1)


def _is_surely_arithmetic(text: str, step: Calculation, result: Number) -> bool:
    """Not a range ("90-100 = A"), a span of years, or a price list ("2 × 500 ml = $4")."""
    first, last = step.operands[0], step.operands[-1]
    if all(map(is_year, step.operands)) or result.kind != "amount":
        return False
    if text[first.end : last.start] in ("-", "–") and 0 <= first.value < last.value:
        return False
    if step.tokens[1:-1] == ["-"] and text[first.start].isdigit() and text[last.start] in "$€£":
        return False  # a dash: "5 - $49 each"
    measured = {QUANTITY[number.unit] for number in step.operands if number.unit} - {"share"}
    if "/" in step.tokens:  # dollars over dollars leave none
        at = step.tokens.index("/")
        above, below = (
            {token.unit for token in side if isinstance(token, Number)}
            for side in (step.tokens[:at], step.tokens[at:])
        )
        measured -= {QUANTITY[unit] for unit in above & below if unit}
    return not measured or result.unit in ("", "%") or QUANTITY[result.unit] in measured
