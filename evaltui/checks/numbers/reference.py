"""With no source, a reference accuses only a number that is given in place of its own."""

from collections.abc import Iterator, Sequence

from evaltui.checks.numbers import wording
from evaltui.checks.numbers.attachment import Attachments
from evaltui.checks.numbers.known import MOST_CANDIDATES, KnownNumber, KnownNumbers, period
from evaltui.checks.numbers.mentions import Mention
from evaltui.model import Finding
from evaltui.text.numbers import Number

_SHORT = 80  # characters of a text so short that its numbers need no words to tie them together
_MOST_FACTS = 6  # a reference with more numbers is one recipe or route among many that are right


def contradicted(
    known: KnownNumbers, asserted: Sequence[Mention], support: Sequence[list[KnownNumber]]
) -> Iterator[Finding]:
    output, references = known.subject.output, known.subject.case.reference
    confirmed = {id(found) for own in support for found in own}
    stated = [found for found in known.all if found.source.field == "reference"]
    missing = {id(found): found for found in stated if id(found) not in confirmed}
    open_ = [mention.number for mention, own in zip(asserted, support, strict=True) if not own]
    open_ = [number for number in open_ if not (number.spelled and number.value < 2)]
    if not missing or not open_:
        return
    if len(references) > 1 and len(missing) < len(stated):
        return  # any one of several accepted answers is enough
    only = stated[0].number
    if len(stated) == 1 and not references[0].strip(" .\n")[only.end - only.start :]:
        # The reference is a bare number, and an answer ends on its result.
        if open_[-1].kind == only.kind:
            yield wording.against_reference(output, open_[-1], stated[0])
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
    for key, (_, number) in best.items():
        finding = wording.against_reference(output, number, missing[key])
        yield wording.as_hint(finding) if len(stated) > _MOST_FACTS else finding


def _at_the_same_rate(output: str, number: Number, known: KnownNumber) -> bool:
    """Pay by the year does not contradict pay by the hour."""
    periods = {period(output, number), period(known.source.text, known.number)}
    small, large = sorted((abs(number.value), abs(known.number.value)))
    return len(periods - {""}) < 2 and (periods == {""} or large <= 100 * small)
