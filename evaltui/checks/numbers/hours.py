"""Opening hours and other weekly times that the sources give differently for some day."""

import re
from collections import defaultdict
from collections.abc import Iterator

from evaltui.checks.numbers.known import numbers_in
from evaltui.checks.numbers.wording import marked
from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import Subject
from evaltui.model import Finding
from evaltui.text.numbers import Number
from evaltui.text.safe import one_line
from evaltui.text.schedule import DAYS, Hours, days_named, time_ranges, weekly_hours
from evaltui.text.sources import SourceText

_MOST = 50  # ranges that one claim is compared with
_ROUGH_DAYS = re.compile("week(?:day|end)", re.I)
_LOOSE = re.compile(
    r"\b(?:var[yi]\w* (?:between|from)|most\w*|main\w*|some|typically|usually|generally)\b", re.I
)


def wrong_hours(
    subject: Subject, sentences: dict[tuple[int, int], list[Number]]
) -> Iterator[Finding]:
    output = subject.output
    stated: dict[int, list[tuple[Hours, SourceText]]] = defaultdict(list)
    undated: list[tuple[Number, Number]] = []
    for source in subject.sources + subject.excuses:
        weekly, others = _hours_in(source.text)
        undated += others
        for hours in weekly:
            for day in hours.days:
                stated[day].append((hours, source))
    if not stated:
        return
    for (start, end), numbers in sentences.items():
        claims = weekly_hours(output, numbers, (start, end))
        if not claims or _LOOSE.search(output, start, end):
            continue
        groups = set(days_named(output, start, end))
        for claim in claims:
            if any(_same(a, claim.opens) and _same(b, claim.closes) for a, b in undated[:_MOST]):
                continue  # the hours of something else, for which the sources name no days
            # "Every day from 9 to 5, but until 8 on Friday" says nothing wrong of Friday.
            days = claim.days.difference(*(g for g in groups if len(g) < len(claim.days)))
            if _ROUGH_DAYS.search(output, claim.start, claim.end):
                days = days.intersection(stated)  # "on weekdays" may mean those that it is open
            if finding := _contradiction(output, claim, days, stated):
                yield finding


@cached_by_source
def _hours_in(text: str) -> tuple[list[Hours], list[tuple[Number, Number]]]:
    """The ranges of times that have days beside them, and those that have none."""
    numbers = [number for number, _ in numbers_in(text)]
    weekly = weekly_hours(text, numbers, (0, len(text)))
    dated = {hours.opens.start for hours in weekly}
    return weekly, [ends for ends in time_ranges(numbers) if ends[0].start not in dated]


def _contradiction(
    output: str,
    claim: Hours,
    days: frozenset[int],
    stated: dict[int, list[tuple[Hours, SourceText]]],
) -> Finding | None:
    for day in sorted(days, key=lambda day: (day not in stated, day)):
        given = stated.get(day, [])[:_MOST]
        if any(_allows(hours, claim) for hours, _ in given):
            continue
        said = one_line(output[claim.opens.start : claim.closes.end])
        if given:
            hours, source = given[0]
            times = one_line(source.text[hours.opens.start : hours.closes.end])
            message = f'"{said}" is not so on {DAYS[day]}: {source.name} has "{times}".'
        else:
            hours, source = next(iter(stated.values()))[0]
            message = f'"{said}" is said of {DAYS[day]}, for which {source.name} lists no hours.'
        label, evidence = f"{said} wrong for {DAYS[day]}", source.span(hours.start, hours.end)
        return marked(message, label, claim.start, claim.end, evidence, 0.85)
    return None


def _allows(given: Hours, claim: Hours) -> bool:
    # A range that ends where it starts may mean always open, or closed.
    return given.opens.value == given.closes.value or (
        _same(given.opens, claim.opens) and _same(given.closes, claim.closes)
    )


def _same(a: Number, b: Number) -> bool:
    return not {a.value, *a.others}.isdisjoint((b.value, *b.others))
