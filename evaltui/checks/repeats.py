"""Sentences said again, and answers that run in a loop."""

import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from rapidfuzz import fuzz, process

from evaltui.checks import loops
from evaltui.checks.subject import MOST_FINDINGS, Subject, marked
from evaltui.model import Finding, Span
from evaltui.text.safe import one_line
from evaltui.text.stems import NEGATION, vocabulary

_SHORTEST = 21  # characters of a sentence whose repeat is worth a mark
_NEAR = 90  # similarity out of 100
_MOST_REFRAINS = 12
_LOOK_BACK = 30  # sentences that a near repeat is compared with
_LONGEST_NEAR = 600
_FEWEST_ECHOES = 12  # a loop of 400 characters has far more
_MARKER = re.compile(r"(?:[-*•>#]+|\(?\d{1,6}[.)])\s+")
_LOWER = bytes(range(256)).lower()
_SHAPE = bytes(32 if code <= 32 else 120 for code in range(256))
_LONG_WORD = b"x" * 60
_CONCLUSION = re.compile(r"(?:So|Therefore|Thus|Hence|In (?:short|summary|conclusion)),? ")
_SOURCE_NAME = re.compile(
    r"(?i)\W*(?:(?:source|citation|reference)s?\W*:.{1,100}|.{1,60}\.(?:pdf|docx?|md|txt)\W*)"
)
_DIGITS = re.compile(r"\d+")
_CODE_LIKE = re.compile(
    r"\|.*\||\t.*\t|[;{}]\Z|[\w\]] ?[-+:]?= ?\S|\w\(.*\)\Z|</?\w+.*>|\A\"\w+\":"
)


class _Stretch(Struct):
    """Consecutive sentences that were all said before."""

    start: int
    end: int
    originals: list[tuple[int, int]]
    near: bool = False


def find(subject: Subject) -> list[Finding]:
    text = subject.output
    if len(text) <= 2 * _SHORTEST or not (echoes := _echoes(text)):
        return []
    found = [_loop_finding(text, loop) for loop in islice(loops.exact(subject), MOST_FINDINGS)]
    found += _repeated_stretches(subject, found)
    explained = any(f.end >= len(text.rstrip()) and f.times > 2 for f in found)
    if not explained and echoes >= _FEWEST_ECHOES and (drift := loops.drifting(subject)):
        covered = sum(max(min(f.end, drift.end) - max(f.start, drift.start), 0) for f in found)
        if covered < (drift.end - drift.start) * 0.8:
            found = [f for f in found if f.end <= drift.start or f.start >= drift.end]
            found.append(_loop_finding(text, drift))
    found.sort(key=lambda finding: finding.start - finding.end)
    return sorted(found[:MOST_FINDINGS], key=lambda finding: finding.start)


def _repeated_stretches(subject: Subject, loops_found: list[Finding]) -> list[Finding]:
    """The longest ones outside the loops, without refrains."""
    stretches = sorted(_stretches(subject, loops_found), key=lambda s: s.start - s.end)
    if not stretches:
        return []
    uses = Counter(original for stretch in stretches for original in stretch.originals)
    faults = (
        _stretch_finding(subject.output, stretch, uses[stretch.originals[0]])
        for stretch in stretches
        if uses[stretch.originals[0]] > _MOST_REFRAINS or not _is_refrain(subject, stretch)
        if uses[stretch.originals[0]] > 1 or not _sums_up(subject.output, stretch)
    )
    return list(islice(faults, MOST_FINDINGS))


def _echoes(text: str) -> int:
    """A cheap test: how often three words come again. It cannot clear figures or unspaced text."""
    plain = text.encode("utf-8", "replace").translate(_LOWER, b"0123456789.,!?")
    words = plain.split()
    figures = len(text) - len(plain) > 150
    if figures or len(text) > 12 * len(words) or _LONG_WORD in plain.translate(_SHAPE):
        return len(text)
    return len(words) - 2 - len(set(zip(words, words[1:], words[2:], strict=False)))


def _stretches(subject: Subject, loops_found: list[Finding]) -> Iterator[_Stretch]:
    text = subject.output
    first: dict[str, tuple[int, int]] = {}
    recent: deque[str] = deque(maxlen=_LOOK_BACK)
    stretch: _Stretch | None = None
    for start, end in subject.sentences_outside([(f.start, f.end) for f in loops_found]):
        marker = _MARKER.match(text, start, end)
        start = marker.end() if marker else start
        sentence = text[start:end]
        key = " ".join(sentence.casefold().split())
        long = len(key) >= _SHORTEST
        key = key.rstrip(".!?。")
        original = first.get(key)
        if original is None:
            like = _near(key, recent) if long and recent else None
            first[key] = original = first[like] if like else (start, end)
            if long and len(key) < _LONGEST_NEAR:
                recent.append(key)
        else:
            like = None
        repeats = original != (start, end) and (long or stretch is not None)
        if repeats and not subject.in_code(start) and not _is_layout(sentence):
            stretch = stretch or _Stretch(start, end, [])
            stretch.end, stretch.near = end, stretch.near or bool(like)
            stretch.originals.append(original)
        elif stretch:
            yield stretch
            stretch = None
    if stretch:
        yield stretch


def _near(key: str, recent: deque[str]) -> str | None:
    """An earlier sentence that says the same: alike, and this one brings nothing new."""
    match = process.extractOne(key, recent, scorer=fuzz.ratio, score_cutoff=_NEAR)
    if match is None:
        return None
    other = match[0]
    same = (
        _DIGITS.findall(key) == _DIGITS.findall(other)
        and len(NEGATION.findall(key)) == len(NEGATION.findall(other))
        and vocabulary(key) <= vocabulary(other)
        and _short_words(key) == _short_words(other)
    )
    return other if same else None


def _short_words(key: str) -> list[str]:
    """Words that carry no content as a rule, but set a sentence against its twin."""
    return re.findall(
        r"\b(?:[b-hj-z]|s?he|his|her|we|you|they|more|less|most|least|before|after|above|below|on|off)\b",
        key,
    )


def _is_layout(sentence: str) -> bool:
    """A table row, a line of code, a rule, a heading over a list, or the name of a source."""
    sample = sentence[:_LONGEST_NEAR]
    if _SOURCE_NAME.fullmatch(sample):
        return True
    letters = sum(map(str.isalpha, sample))
    return letters * 2 < len(sample) or sentence.endswith(":") or bool(_CODE_LIKE.search(sample))


def _is_refrain(subject: Subject, stretch: _Stretch) -> bool:
    """Whole short lines that come back after new ones, as in verse or in a form."""
    gap = stretch.start - max(end for _, end in stretch.originals)
    if gap < 4 or subject.output[stretch.start - 1] not in "\n ":
        return False
    return subject.in_lines and len(stretch.originals) == len(set(stretch.originals))


def _sums_up(text: str, stretch: _Stretch) -> bool:
    """An answer may give its result, then the working, and then "So, …" the result again."""
    (_, first_end), *others = stretch.originals
    is_apart = stretch.start - first_end > stretch.end - stretch.start
    return not others and is_apart and bool(_CONCLUSION.match(text, stretch.start))


def _stretch_finding(text: str, stretch: _Stretch, in_all: int) -> Finding:
    first, *others = dict.fromkeys(stretch.originals)
    what = f"{len(others) + 1} sentences" if others else "one sentence"
    how = "almost word for word" if stretch.near else "word for word"
    said = f"{'and what follows it ' if others else ''}comes back {how}"
    finding = _finding(text, first, (stretch.start, stretch.end), what, said, in_all)
    finding.times = stretch.originals.count(first)
    return finding


def _loop_finding(text: str, loop: loops.Loop) -> Finding:
    unit = text[loop.first : loop.start].rstrip()
    what, how = "loops", "with small changes"
    if loop.exact:
        sentences = len(re.findall(r"[.!?。](?:\s+|\Z)|\n+|。", unit + "\n" * ("\n" in unit)))
        what = {0: "one phrase", 1: "one sentence"}.get(sentences, f"{sentences} sentences")
        how = "word for word"
    first = loop.first, loop.first + len(unit)
    return _finding(text, first, (loop.start, loop.end), what, f"comes back {how}", loop.times)


def _finding(
    text: str, first: tuple[int, int], span: tuple[int, int], what: str, said: str, times: int
) -> Finding:
    more = "once more" if times == 1 else f"{times:,} more times"
    message = f'"{one_line(text[slice(*first)], 60)}" {said}, {more}.'
    label = f"{what} twice" if times == 1 else f"{what} {times + 1:,} times"
    # One sentence said twice may be meant. A long loop never is.
    strength = round(min(0.2 * times + (span[1] - span[0]) / 4000, 0.99), 2)
    finding = marked(message, label, span, Span("output", *first), strength)
    finding.times = times
    return finding
