"""The numbers in a text, by value: `1,200`, `1.2k` and `twelve hundred` are the same."""

import re
from collections.abc import Collection
from itertools import pairwise
from operator import attrgetter

from evaltui.text import languages
from evaltui.text.numbers.around import QUALIFIERS, could_be_day
from evaltui.text.numbers.digits import in_digits
from evaltui.text.numbers.number import MONTHS, NUMBER_WORDS, Number, is_year
from evaltui.text.numbers.spelled import in_han, in_words
from evaltui.text.stems import beyond_ascii
from evaltui.text.units import QUANTITY, conversions

__all__ = ["MONTHS", "NUMBER_WORDS", "QUALIFIERS", "Number", "find_numbers", "is_year"]

_AND_A_PART = re.compile(r" ?[a-z]*,? (?:and )?")
_FEET_AND_INCHES = re.compile(r"""['’′] ?\d\d?(?:["”″]|'')| ?(?:ft|feet|foot)\.? \d\d? ?in\b""")
_RANGE = {f"{left}{dash}{right}" for dash in "-–—~" for left in ("", " ") for right in ("", " ")}
_RANGE |= {" to ", " and ", " or ", " until ", " till ", " through "}


def find_numbers(
    text: str, start: int = 0, end: int | None = None, words: Collection[str] | None = None
) -> list[Number]:
    """Every number in digits, English words or Chinese characters, in order. No two overlap.

    A caller that has split the text already can spare that by giving its `words`.
    """
    text = text[start:end]
    others = beyond_ascii(text)
    numbers = in_digits(text, others)
    spelled = in_words(text, words)
    if others and not others.isdisjoint(languages.HAN_DIGITS):
        spelled += in_han(text)
    if spelled:
        merged = sorted(numbers + spelled, key=attrgetter("start"))
        numbers, taken = [], 0
        for number in merged:
            if number.start >= taken:
                numbers.append(number)
                taken = number.end
    if not numbers:
        return numbers
    for first, second in pairwise(numbers):
        if (gap := second.start - first.end) >= 15:
            continue
        if text[first.end : second.start] in _RANGE:
            _join(first, second)
        elif second.value < 12 and gap < 7 and _FEET_AND_INCHES.match(text, first.end):
            first.unit, second.unit = "foot", "inch"
            _add_up(first, second)
        elif second.unit and _AND_A_PART.fullmatch(text, first.end, second.start):
            _add_up(first, second)
    for number in numbers if start else ():
        number.start += start
        number.end += start
    return numbers


def _add_up(first: Number, second: Number) -> None:
    """Each part of "2 hours and 15 minutes" may be read as the whole."""
    if (first.unit, second.unit) == ("hour", "meter"):  # "8h 30m"
        second.unit, second.others = "minute", ()
    for size, unit in conversions(1, first.unit):
        if unit == second.unit and second.value < size and QUANTITY[unit] != "temperature":
            first.others += (first.value + second.value / size,)
            second.others += (first.value * size + second.value,)


def _join(first: Number, second: Number) -> None:
    """In a range, what follows the second end also holds for the first: "2 to 3 million"."""
    if first.unit and second.unit and QUANTITY[first.unit] != QUANTITY[second.unit]:
        return  # "up 11% to $14 million"
    second.joined = True
    if first.kind == "date" and second.kind in ("amount", "ordinal") and could_be_day(second):
        second.kind, second.value = "date", first.value // 100 * 100 + second.value
    if first.kind not in ("amount", "ordinal"):
        return
    if second.kind == "date" and could_be_day(first):
        first.kind, first.value = "date", second.value // 100 * 100 + first.value
    elif second.kind == "time" and first.value in range(1, 13) and not first.unit:
        first.kind, first.value = "time", first.value % 12 * 60
        first.others = (first.value + 720,)
    elif second.kind == "amount":
        scale = next((s for s in (1e12, 1e9, 1e6, 1e3) if second.value >= s), 1)
        if second.step > 1 and first.step <= 1 and first.value * scale < second.value:
            first.others = (first.value,)
            first.value *= scale
            first.step *= scale
            first.scale = scale
        elif 1000 < first.value < 2100 and first.value % 100 < second.value < 100:  # "2019-21"
            second.others += (first.value // 100 * 100 + second.value,)
        first.unit, second.unit = first.unit or second.unit, second.unit or first.unit
