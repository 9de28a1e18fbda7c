"""The findings about numbers. Each strength is about the share of its kind that are real."""

import math
import re

from evaltui.checks.numbers.known import KnownNumber
from evaltui.checks.registry import CLAIMS
from evaltui.checks.subject import marked
from evaltui.model import Finding
from evaltui.text.fields import Leaf
from evaltui.text.headings import SCALE_NAMES, is_cell, row_label
from evaltui.text.numbers import QUALIFIERS, Number
from evaltui.text.safe import one_line
from evaltui.text.sources import SourceText
from evaltui.text.statements import DAYS, Hours
from evaltui.text.stems import stem

_NOUN = re.compile(rf"(?: (?:{QUALIFIERS}))?[ -]([^\W\d_A-Z]{{1,20}})\b")
# A year or a price needs no noun.
_COMPLETE = re.compile(r"(?:.* )?(?:1[5-9]|20)\d\d|.*[$€£][\d.,]+")
_DIGITS = re.compile(r"\.?\d(?:[\d.,{}]*\d)?")
_LEAD = re.compile(r"""(?:"\w{1,30}": "?|(?<![\w'’])(?:[^\W\d_]{1,20} ){1,2})\Z""")


def absent(output: str, first: Number, last: Number, nearest: KnownNumber | None) -> Finding:
    said = _with_noun(output, first.start, last.end)
    message = f'"{said}" is in no source.'
    if nearest:
        message += f" Nearest: {_quote(nearest)}."
    label = f"{one_line(output[first.start : last.end], 30)} not in the sources"
    return marked(message, label, (first.start, last.end), nearest.span if nearest else None, 0.85)


def as_hint(finding: Finding) -> Finding:
    """For a number that may well be right."""
    finding.check, finding.quiet, finding.strength = CLAIMS.name, True, 0.3
    return finding


def wrong_step(output: str, number: Number, right: float) -> Finding:
    said = _bare(output, number)
    places = max(round(-math.log10(number.step / number.scale)), 0)
    value = abs(right) / number.scale
    places = 2 if not places and abs(value - round(value)) > 0.005 and abs(value) < 1000 else places
    digits = f"{value:,.{places}f}" if abs(value) >= 0.1 or not value else f"{value:.3g}"
    should = _DIGITS.sub(digits, said.replace("(", "").replace(")", "").lstrip("-−"), count=1)
    should = "-" * (right < 0) + (digits if number.spelled else should)
    message = f'"{said}" does not follow: the numbers before it give {should}.'
    label = f"{said} should be {should}"
    return marked(message, label, (number.start, number.end), None, 0.9)


def wrong_scale(output: str, number: Number, cell: KnownNumber, scale: float) -> Finding:
    said, figure = _bare(output, number), _bare(cell.source.text, cell.number)
    stated = f"is in {SCALE_NAMES.get(scale, f'units of {scale:,.0f}')}"
    if scale == 1:
        stated = "gives it per share"
    message = (
        f'"{said}" has the wrong scale: the table with {figure}, in {cell.source.name}, {stated}.'
    )
    label = f"{said}, but the table {stated}"
    return marked(message, label, (number.start, number.end), cell.span, 0.85)


def lost_sign(output: str, number: Number, cell: KnownNumber) -> Finding:
    said = _bare(output, number)
    message = f'"{said}" is negative in {cell.source.name}.'
    return marked(message, f"{said} is negative", (number.start, number.end), cell.span, 0.85)


def misplaced(output: str, number: Number, rival: KnownNumber) -> Finding:
    said = _with_noun(output, number.start, number.end)
    message = f'"{said}" is said of something else in the sources. For this: {_quote(rival)}.'
    label = f"{_bare(output, number)} where the source has {_bare(rival.source.text, rival.number)}"
    return marked(message, label, (number.start, number.end), rival.span, 0.6)


def wrong_field(output: str, number: Number, field: KnownNumber, name: str) -> Finding:
    said = _with_noun(output, number.start, number.end)
    leaf = field.leaf
    assert leaf
    written = one_line(f"{leaf.key}: {leaf.value}".replace('"', ""), 60)
    whose = f" for {one_line(name, 40)}" if name else ""
    message = f'"{said}" is not so{whose}: {field.source.name} has "{written}".'
    label = f"{_bare(output, number)} where the source has {_bare(field.source.text, field.number)}"
    evidence = field.source.span(leaf.start, leaf.end)
    return marked(message, label, (number.start, number.end), evidence, 0.85)


def wrong_day(output: str, claim: Hours, day: int, hours: Hours, source: SourceText) -> Finding:
    said = one_line(output[claim.opens.start : claim.closes.end])
    times = one_line(source.text[hours.opens.start : hours.closes.end])
    has = f'has "{times}"' if day in hours.days else "lists no hours for it"
    message = f'"{said}" is not so on {DAYS[day]}: {source.name} {has}.'
    label, evidence = f"{said} wrong for {DAYS[day]}", source.span(hours.start, hours.end)
    return marked(message, label, (claim.start, claim.end), evidence, 0.85)


def wrong_state(
    output: str, start: int, end: int, verb: str, leaf: Leaf, source: SourceText
) -> Finding:
    said = one_line(output[start:end], 40)
    written = one_line(source.text[leaf.start : leaf.end], 60)
    message = f'The answer {verb} "{said}", but {source.name} has {written}.'
    empty = leaf.value in ("null", "None")
    label = f'"{said}" {"not in" if empty else "contradicts"} the data'
    evidence = source.span(leaf.start, leaf.end)
    return marked(message, label, (start, end), evidence, 0.7 if empty else 0.8, quiet=True)


def stray(output: str, number: Number, known: KnownNumber, name: str) -> Finding:
    """Right less than half of the time, so it is a hint and not a marked number."""
    said = _bare(output, number)
    message = f'"{said}" is in {known.source.name}, but in no item that has "{name}".'
    label = f"{said} may not go with {name}"
    finding = marked(message, label, (number.start, number.end), known.span, 0.45, quiet=True)
    finding.check = CLAIMS.name
    return finding


def against_reference(output: str, number: Number, stated: KnownNumber) -> Finding:
    said = _with_noun(output, number.start, number.end)
    theirs = _with_noun(stated.source.text, stated.number.start, stated.number.end)
    message = f'"{said}" differs from the reference, which has "{theirs}".'
    label = f"{_bare(output, number)}, reference has {_bare(stated.source.text, stated.number)}"
    return marked(message, label, (number.start, number.end), stated.span, 0.75)


def _bare(text: str, number: Number) -> str:
    return one_line(text[number.start : number.end], 40)


def _with_noun(text: str, start: int, end: int) -> str:
    noun = _NOUN.match(text, end)
    counted = (
        noun
        and not _COMPLETE.fullmatch(text, start, end)
        and (text[end - 1].isdigit() or text[end - 2 : end].islower())
        and stem(noun[1])
    )
    return one_line(text[start : noun.end() if noun and counted else end], 60)


def _quote(known: KnownNumber) -> str:
    text, number = known.source.text, known.number
    lead = _LEAD.search(text, max(number.start - 45, 0), number.start)
    words = _with_noun(text, lead.start() if lead else number.start, number.end).replace('"', "")
    if not lead and is_cell(text, number) and (label := row_label(text, number)):
        words = f"{one_line(label, 50)} … {words}"
    return f'"{words}", {known.source.name}'
