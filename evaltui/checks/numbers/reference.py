"""With no source, a reference accuses only a number that is given in place of its own."""

import math
import re
from collections.abc import Iterator, Sequence

from evaltui.checks.numbers import wording
from evaltui.checks.numbers.attachment import Attachments
from evaltui.checks.numbers.known import (
    MOST_CANDIDATES,
    KnownNumber,
    KnownNumbers,
    period,
    what_it_counts,
)
from evaltui.checks.numbers.mentions import Mention, rounded_off
from evaltui.model import Finding
from evaltui.text.numbers import Number, is_year
from evaltui.text.shown import input_text

_GROUPING = re.compile(r"(?<=\d)-(?=\d)|[.,]")
_WHEN = re.compile(r"\b(?:when|(?:what|which) year)\b", re.IGNORECASE)
_SHORT = 80  # characters of a text so short that its numbers need no words to tie them together
_MOST_FACTS = 6  # a reference with more numbers is one recipe or route among many that are right


def contradicted(
    known: KnownNumbers,
    asserted: Sequence[Mention],
    support: Sequence[list[KnownNumber]],
    operands: set[int],
) -> Iterator[Finding]:
    output, references = known.subject.output, known.subject.case.reference
    confirmed = {id(found) for own in support for found in own}
    stated = [found for found in known.all if found.source.field == "reference"]
    missing = {id(found): found for found in stated if id(found) not in confirmed}
    open_ = [mention.number for mention, own in zip(asserted, support, strict=True) if not own]
    open_ = [number for number in open_ if not (number.spelled and number.value < 2)]
    # The reference may be the one that is rounded, or that groups its digits in another way.
    ungrouped = _GROUPING.sub("", output)
    missing = {
        key: found
        for key, found in missing.items()
        if not any(_rounds_to(number, found) for number in open_[:MOST_CANDIDATES])
        and not (found.number.value >= 1e6 and f"{found.number.value:.0f}" in ungrouped.split())
    }
    if not missing or not open_:
        return
    if len(references) > 1 and len(missing) < len(stated):
        return  # any one of several accepted answers is enough
    only = stated[0].number
    if len(stated) == 1 and not references[0].strip(" .\n")[only.end - only.start :]:
        # The reference is a bare number, and an answer ends on its result.
        open_ = [number for number in open_ if is_year(only) or not is_year(number)]
        if not open_:
            return
        if open_[-1].kind == only.kind and (is_year(open_[-1]) or not _is_when(known, only)):
            finding = wording.against_reference(output, open_[-1], stated[0])
            yield finding if _is_the_result(known, open_) else wording.as_hint(finding)
        return
    attachments = Attachments(known)
    enough = (len(output) > 2 * _SHORT) + (len(references[0]) > _SHORT)
    best: dict[int, tuple[int, Number]] = {}
    for number in open_[:MOST_CANDIDATES]:
        alike = [k for k in attachments.alike(number) if id(k) in missing]
        alike = [k for k in alike if _at_the_same_rate(output, number, k)]
        nearest, shared = attachments.nearest(number, alike)
        if nearest and shared >= enough and shared > best.get(id(nearest), (-1,))[0]:
            best[id(nearest)] = shared, number
    for key, (shared, number) in best.items():
        finding = wording.against_reference(output, number, missing[key])
        sort = what_it_counts(output, number)
        rivals = [n for n in open_ if n.value != number.value and what_it_counts(output, n) == sort]
        is_plain = (
            len(stated) <= _MOST_FACTS
            and number.start not in operands
            and (not rivals or shared > 1)
            and all(abs(rival.start - number.start) > _SHORT // 2 for rival in rivals)
            and not any(_is_nearer(rival, number, missing[key].number) for rival in rivals)
            and (len(output) <= 2 * _SHORT or shared > 1)
            and attachments.same_topic(number, missing[key])
            and not _has_its_own_figures(number, asserted, open_)
        )
        yield finding if is_plain else wording.as_hint(finding)


def _is_the_result(known: KnownNumbers, numbers: Sequence[Number]) -> bool:
    """Whether the last is the only one of its sort, or ends the only sentence and is no pair."""
    last = numbers[-1]
    others = [n for n in numbers if is_year(n) == is_year(last) and n.value != last.value]
    if not others:
        return True
    return len(known.subject.sentences) == 1 and last.start - others[-1].end > len(", and ")


def _has_its_own_figures(number: Number, asserted: Sequence[Mention], open_: list[Number]) -> bool:
    """A sentence with several figures that the reference lacks is about something else."""
    start, end = next(mention.sentence for mention in asserted if mention.number is number)
    return sum(start <= other.start < end and not is_year(other) for other in open_) > 2


def _is_nearer(rival: Number, number: Number, stated: Number) -> bool:
    return abs(rival.value - stated.value) < abs(number.value - stated.value)


def _rounds_to(number: Number, known: KnownNumber) -> bool:
    stated = known.number
    if stated.scale > number.scale == 1 and math.isclose(number.value * stated.scale, stated.value):
        return True  # it leaves the scale to the question
    slack = rounded_off(known.source.text, stated)
    return number.step < 2 * slack and abs(abs(number.value) - abs(stated.value)) <= slack


def _is_when(known: KnownNumbers, stated: Number) -> bool:
    """Whether the reference is a year that was asked for, which an age does not contradict."""
    return is_year(stated) and bool(_WHEN.search(input_text(known.subject.case)))


def _at_the_same_rate(output: str, number: Number, known: KnownNumber) -> bool:
    """Pay by the year does not contradict pay by the hour."""
    periods = {period(output, number), period(known.source.text, known.number)}
    small, large = sorted((abs(number.value), abs(known.number.value)))
    return len(periods - {""}) < 2 and (periods == {""} or large <= 100 * small)
