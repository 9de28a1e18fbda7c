"""An answer's final number against a numeric reference, or against `expect.number`."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from msgspec.structs import replace

from evaltui.checks.reference_facts import could_be, same_sort, scaled
from evaltui.checks.short_answers import same_value
from evaltui.checks.subject import Subject, marked
from evaltui.model import Finding, Missing, Near
from evaltui.text import shown
from evaltui.text.final_answer import Final, final_number, is_hedged, last_number, numbers_in
from evaltui.text.numbers import Number
from evaltui.text.numbers.number import SCALES
from evaltui.text.tokens import is_short
from evaltui.text.units import QUANTITY

# What may stand around a reference's only number: "$18", "18 eggs.", but not "Apollo 11".
_BEFORE = re.compile(r"[\s$€£*(\\]*")
_AFTER = re.compile(r"[$*)\\]*(?: [a-z]+)?[\s.]*")
_SCALE_ASKED = re.compile(r"\bin (?:\S+ )?(thousand|million|billion)s\b")
_ABBREVIATION = re.compile(r" [A-Za-z]{2,3}")


def accepted(references: Sequence[str]) -> list[Number]:
    """Of each reference that is a number or ends on one. Offsets count in the shown reference."""
    numbers, offset = [], 0
    for reference in references:
        if number := _number_of(reference):
            numbers.append(replace(number, start=offset + number.start, end=offset + number.end))
        offset += len(reference) + 1
    return numbers


def _number_of(reference: str) -> Number | None:
    if is_short(reference) and len(numbers := numbers_in(reference)) == 1:
        only = numbers[0]
        before, after = reference[: only.start], reference[only.end :]
        alone = _BEFORE.fullmatch(before) and _AFTER.fullmatch(after)
        if alone and only.kind == "amount" and not re.match(r"0\d", reference):
            return only
    if not any(sign in reference.lower() for sign in ("=", "####", "boxed", "a:", "answer")):
        return None
    final = final_number(reference)
    is_worked = re.search(r"\d ?[-+*/x×÷] ?\$?[\d.,]+ ?=", reference) and "return" not in reference
    return final.number if final and (final.announced or is_worked) else None


def matches(final: Final, wanted: Number, answer: str, question: str) -> bool | None:
    """None where it hangs on a unit, a scale, a rounding or a sign that words may carry."""
    given = final.number
    same = same_value(given, wanted)
    if same and given.step != wanted.step and "version" in question[-1000:].lower():
        return None  # 3.10 comes after 3.9
    if same is not False:
        return same
    if given.unit and wanted.unit and QUANTITY[given.unit] != QUANTITY[wanted.unit]:
        return None
    for word in _SCALE_ASKED.findall(question[-1000:].lower()):
        if same_value(scaled(given, SCALES[word]), wanted):
            return True
    if could_be(given, wanted):
        return None
    if final.announced or "=" in answer:
        return False
    return False if same_sort(given, wanted) and given.value != -wanted.value else None


def unmet_number(expected: float | Near, subject: Subject) -> Iterator[Finding]:
    given = last_number(subject.output, shown.question(subject.case))
    wanted = written(expected)
    if given is None:
        message = f"Failed expectation: the answer has no number, and has to come to {wanted}."
        yield Finding(message=message, label=f"no number, needs {wanted}")
    elif _meets(given, expected) and is_hedged(subject.output, given):
        subject.missing.append(Missing("its last number is not plainly its result"))
    elif _meets(given, expected):
        subject.agreed = [(given.start, given.end)]
    else:
        said = subject.output[given.start : given.end]
        message = f"Failed expectation: the answer comes to {said}, not {wanted}."
        yield marked(message, f"{said}, not {wanted}", (given.start, given.end))


def written(expected: float | Near) -> str:
    if isinstance(expected, Near):
        return f"{written(expected.value)} ± {written(expected.within)}"
    return f"{Decimal(repr(expected)).normalize():f}"


def _meets(given: Number, expected: float | Near) -> bool:
    """`expect.number`. A percentage is read both ways: 5.4% is 0.054, and 5.4."""
    readings = [given, scaled(given, 100)] if given.unit == "%" else [given]
    if isinstance(expected, Near):
        return any(abs(n.value - expected.value) <= expected.within * (1 + 1e-9) for n in readings)
    places = -int(Decimal(repr(expected)).normalize().as_tuple().exponent)
    step = 10.0**-places if places > 0 else 0.0  # a whole number is exact
    for reading in readings:
        coarser = max(step, 0.0 if given.step == 1 else reading.step)
        # One digit is too few to call a rounding: 0.5 is not 0.54.
        slack = coarser / 2 if abs(expected) >= 9.5 * coarser else 0.0
        if math.isclose(reading.value, expected, abs_tol=slack * (1 + 1e-9)):
            return True
    return False


def may_be_rescaled(output: str, references: Sequence[str]) -> bool:
    """Either side, copied from a table, may say "14.9" for $14.9 million, or round it."""
    return any(_is_rescaled(output, r) or _is_rescaled(r, output) for r in references)


def _is_rescaled(full: str, bare: str) -> bool:
    given, stated = numbers_in(full), numbers_in(bare)
    # An abbreviation that we do not know may be the scale, as in "7 Ma".
    abbreviated = len(given) == len(stated) == 1 and _ABBREVIATION.fullmatch(bare, stated[0].end)
    if abbreviated and given[0].scale > stated[0].scale and could_be(given[0], stated[0]):
        return True
    return len(given) == 1 and any(
        could_be(given[0], wanted)
        and (given[0].scale > wanted.scale or given[0].value > 100 * wanted.value > 10_000)
        for wanted in accepted([bare])
    )
