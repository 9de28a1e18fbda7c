"""Loops that need no sentence ends to be found: exact cycles, and cycles that drift or count."""

import re
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from evaltui.checks.subject import Subject
from evaltui.text.shown import question

_PROBE = 24  # characters that have to recur before a cycle is looked for
_LONGEST_CYCLE = 2000
_FEWEST_TIMES = 3
_SHORTEST = 60  # characters of repeats in prose
_SHORTEST_LAYOUT = 400  # in tables, code and rules, which repeat by nature, and only at the end
_TAIL = 4000  # a drifting loop goes on to the end, so only the end is read word by word
_TOKEN = r"\d+|[^\W\d\u3040-\u9fff]+|[\u3040-\u9fff]"  # slow to compile, and seldom needed
_GRAM = 4
_SLOTS = 8  # numbers in one turn of a counting loop
_STALE = 0.85  # the share of a drifting loop's word runs that came before


class Loop(Struct):
    first: int  # where the first use starts
    start: int  # where it ends, and the repeats start
    end: int
    times: int
    exact: bool = True


def exact(subject: Subject) -> Iterator[Loop]:
    """Stretches that are one piece of text over and over."""
    text = subject.output
    position, floor, last = 0, 0, len(text) - 2 * _PROBE
    reach = min(len(text) // 2 + _PROBE, _LONGEST_CYCLE)  # a cycle has to fit in twice
    while position < last:
        again = text.find(text[position : position + _PROBE], position + 1, position + reach)
        if again < 0 or (length := _common(text, position, again)) < (period := again - position):
            position += _PROBE
            continue
        first, end = position, again + length
        position = max(end - _PROBE, position + _PROBE)
        while first > floor and text[first - 1] == text[first - 1 + period]:
            first -= 1
        first = _at_boundary(text, first, period)
        end = first + len(text[first:end].rstrip())
        times = round((end - first) / period) - 1
        if times >= _FEWEST_TIMES and end - first - period >= _shortest(
            subject, first, period, end
        ):
            yield Loop(first, first + period, end, times)
            position = floor = end


def _shortest(subject: Subject, first: int, period: int, end: int) -> int:
    unit = subject.output[first : first + period]
    if not subject.in_code(first) and "|" not in unit and _is_wordy(unit):
        return _SHORTEST
    return _SHORTEST_LAYOUT if len(subject.output) - end < _PROBE else _LONGEST_CYCLE


def _common(text: str, a: int, b: int) -> int:
    """For how many characters the text reads the same from two places."""
    length, step = 0, 4096
    while step:
        part = text[b + length : b + length + step]
        if len(part) == step and text.startswith(part, a + length):
            length += step
        else:
            step //= 2
    return length


def _at_boundary(text: str, first: int, period: int) -> int:
    """Turn a cycle so that it starts with a sentence or, failing that, a word."""
    for boundary in (r"(?:\A\s*|[.!?]\s+|\n\s*|。)(?=\S)", r"(?:\A|\s)(?=\S)"):
        for match in re.compile(boundary).finditer(text, max(first - 2, 0), first + period + 1):
            if first <= match.end() < first + period:
                return match.end()
    return first


def _is_wordy(unit: str) -> bool:
    return sum(map(str.isalpha, unit)) * 2 > len(unit)


def drifting(subject: Subject) -> Loop | None:
    """An ending that brings next to nothing new, apart from numbers that count up."""
    text = subject.output
    # A table, a block of code or a piece of JSON that closes properly has not run away.
    if len(text) < _SHORTEST_LAYOUT or text.rstrip().endswith(("|", "```", "}", "]")):
        return None
    tokens = list(re.compile(_TOKEN).finditer(text, max(len(text) - _TAIL, 0)))
    words = _uncounted([token[0].casefold() for token in tokens])
    grams = list(zip(*(words[shift:] for shift in range(_GRAM)), strict=False))
    seen: dict[tuple[str, ...], int] = {}
    stale = [seen.setdefault(gram, index) != index for index, gram in enumerate(grams)]
    # The stretch up to the end in which stale runs most outweigh new ones.
    balance = best = 0.0
    begin = len(grams)
    for index in reversed(range(len(grams))):
        balance += stale[index] - _STALE
        if balance > best:
            best, begin = balance, index
    if begin == len(grams) or len(text) - tokens[begin].start() < _SHORTEST_LAYOUT:
        return None
    times = max(Counter(grams[begin:]).values())
    # "Count to 200" asks for a list that ends on 200.
    last = tokens[-1][0]
    asked = (
        last.isdecimal() and len(last) > 1 and last in re.findall(_TOKEN, question(subject.case))
    )
    if times < _FEWEST_TIMES or asked:
        return None
    return Loop(
        tokens[seen[grams[begin]]].start(), tokens[begin].start(), len(text.rstrip()), times, False
    )


def _uncounted(words: list[str]) -> list[str]:
    """Make equal the numbers that merely count up, so that a table of figures stays new."""
    places = [index for index, word in enumerate(words) if word.isdecimal()]
    recent: dict[int, int] = {}
    for order, index in enumerate(places):
        value = int(words[index][:9])  # so a number that only grows longer is the same
        if order - max(recent.get(value - 1, -99), recent.get(value, -99)) <= _SLOTS:
            words[index] = "#"
        recent[value] = order
    return words
