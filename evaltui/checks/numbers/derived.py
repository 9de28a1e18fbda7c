"""Whether an answer worked a number out from others that hold."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from evaltui.checks.numbers.known import is_year, true_range
from evaltui.checks.numbers.mentions import Mention
from evaltui.text.numbers import Number, find_numbers
from evaltui.text.units import conversions

# With many operands nearly any number can be made, so only the last few count.
MOST_OPERANDS = 6
ARITHMETIC = re.compile(
    r"[=×÷]|\b(?:total\w*|combined|altogether|together|in all|sum|differen\w+|more|less|fewer"
    r"|average|mean|remain\w*|left|sav\w+|increase\w*|decrease\w*|times|each|gap|margin"
    r"|comes? to|the (?:other|rest)"
    r"|rose|fell|grew|growth|drop\w*|higher|lower|later|earlier|longer|shorter|cheaper)\b",
    re.IGNORECASE,
)
_OPERATOR_BEFORE = re.compile(r"(?:[\d)%] ?[×÷*/x]|\\times|multiplied by|divided by) ?\Z")
_OPERATOR_AFTER = re.compile(r" ?[×÷] ?[\d($]| [*/] [\d($]")
_OPERATOR = re.compile(r"(?: [a-z]+){0,2} ?([-+−*×x/÷]) ?")
_CONSTANTS = (2, 3, 4, 7, 10, 12, 24, 52, 60, 100, 365, 1000)


def is_factor(text: str, number: Number) -> bool:
    """An everyday constant in a calculation, as in "3 × 60 = 180" or "2 years × 12 months"."""
    around = text[max(number.start - 60, 0) : number.end + 60].lower()
    wholes = [unit for value, unit in conversions(number.value, number.unit) if 0.99 < value < 1.01]
    return (
        number.value in _CONSTANTS
        and (not number.unit or number.unit == "%" or any(unit in around for unit in wholes))
        and bool(
            _OPERATOR_BEFORE.search(text, max(number.start - 15, 0), number.start)
            or _OPERATOR_AFTER.match(text, number.end)
        )
        and "=" in text[number.end : number.end + 40]
    )


def solves_equation(text: str, mention: Mention) -> bool:
    """Whether it is the right result of the sum written before it, as in "16 - 3 - 4 = 9"."""
    number = mention.number
    left, equals, gap = text[
        max(mention.sentence[0], number.start - 120) : number.start
    ].rpartition("=")
    if not equals or gap.strip(" $€£"):
        return False
    left = left.rpartition("=")[2]
    terms = find_numbers(left)
    total, product, count = 0.0, 1.0, 0
    # From right to left, for as long as operators join the numbers.
    for before, term in reversed(list(zip([None, *terms], terms, strict=False))):
        sign = _OPERATOR.fullmatch(left, before.end, term.start) if before else None
        value = term.value / 100 if term.unit == "%" and number.unit != "%" else term.value
        operator, count = sign[1] if sign else "+", count + 1
        if operator in "/÷":
            product /= value or math.nan
        else:
            product *= value
        if operator in "+-−":
            total, product = total + (product if operator == "+" else -product), 1.0
        if not sign:
            break
    low, high = true_range(mention)
    return count > 1 and low <= abs(total) <= high


def is_derived(
    mention: Mention, operands: Sequence[Number], cued: bool, shown: bool = True
) -> bool:
    """A sum, difference or share; with a `cued` sentence also a product, ratio or mean.

    Some ratio or other rounds to any small whole number, so that counts only for `shown` operands.
    """
    number = mention.number
    if number.kind != "amount":
        return False
    low, high = true_range(mention)
    exact = not mention.hedge and number.step >= 1
    telling = shown or number.unit == "%" or abs(number.value) >= 100
    for result, rounds in _results(number, operands[-MOST_OPERANDS:], cued):
        if abs(result - abs(number.value)) < 1e-6 or (
            ((rounds and telling) or not exact) and low <= result <= high
        ):
            return True
    return False


def _results(
    target: Number, operands: Sequence[Number], cued: bool
) -> Iterator[tuple[float, bool]]:
    """Each result, and whether people round one of its kind."""
    amounts = [number for number in operands if number.kind == "amount" and number.value]
    for a, b in combinations(amounts, 2):
        small, large = sorted((abs(a.value), abs(b.value)))
        if is_year(a) or is_year(b):
            if target.unit == "year" or is_year(target):
                yield from ((large - small, False), (large + small, False))
            continue
        alike = a.unit == b.unit or not a.unit or not b.unit
        if alike and (target.unit in ("", a.unit, b.unit) or a.unit == b.unit == ""):
            yield from (
                (abs(a.value + b.value), large > 999),
                (abs(a.value - b.value), large > 999),
            )
        if alike and target.unit == "%":
            gap = large - small
            for share in (small / large, large / small, gap / small, gap / large):
                yield 100 * share, True
            yield 100 * small / (small + large), True
            yield 100 * large / (small + large), True
        elif "%" in (a.unit, b.unit) and a.unit != b.unit:
            share, whole = (a.value, b.value) if a.unit == "%" else (b.value, a.value)
            for part in (share, 100 - share, 100 + share):
                yield whole * part / 100, True
        elif cued or not alike or a.unit != b.unit:
            yield from ((small * large, False), (large / small, cued), (small / large, cued))
    for number in amounts:
        for value, unit in conversions(number.value, number.unit):
            if unit == target.unit:
                yield from ((abs(value), True), (math.ceil(abs(value)), False))
    if target.unit == "%":
        yield from ((100 - number.value, False) for number in amounts if number.unit == "%")
    values = [number.value for number in amounts if number.unit in ("", target.unit)]
    for first in range(len(values) - 1 if cued else 0):
        yield sum(values[first:]), False
        yield sum(values[first:]) / len(values[first:]), True
    times = [number.value for number in operands if number.kind == "time"]
    if target.unit in ("hour", "minute"):
        for start, end in combinations(times, 2):
            yield (end - start) % 1440 / (60 if target.unit == "hour" else 1), False
