"""Which words two texts do not share."""

import re
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel, LCSseq

from evaltui.text.tokens import WORD, words

Spans = list[tuple[int, int]]

# A number stays whole, so that 1,200 against 1,500 is one change.
_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)+|(?:{WORD})(?:['’]\w+)?|\S")
# Aligning takes time and memory in proportion to the product of the two lengths.
_WINDOW = 4_000
_CLOSE = 0.25  # with less of the longer text in common, a diff marks nearly everything


class WordDiff(NamedTuple):
    """Offsets in code points. Changed words that stand side by side share one span."""

    removed: Spans  # in the old text
    added: Spans  # in the new text


def closest(text: str, others: Sequence[str]) -> int | None:
    """Which of `others` is most like `text`, if any is close enough for a diff to help."""
    said = words(text)[:_WINDOW]
    alike = [LCSseq.normalized_similarity(said, words(other)[:_WINDOW]) for other in others]
    return alike.index(max(alike)) if max(alike, default=0) >= _CLOSE else None


def word_diff(old: str, new: str) -> WordDiff:
    """Spacing is no change. Letter case and punctuation are."""
    ours, theirs = _TOKEN.findall(old), _TOKEN.findall(new)
    old_starts, new_starts = (
        array("q", map(re.Match.start, _TOKEN.finditer(t))) for t in (old, new)
    )
    diff = WordDiff([], [])
    a = b = 0
    for next_a, next_b, size in [*_shared(ours, theirs), (len(ours), len(theirs), 0)]:
        if a < next_a:
            diff.removed.append((old_starts[a], old_starts[next_a - 1] + len(ours[next_a - 1])))
        if b < next_b:
            diff.added.append((new_starts[b], new_starts[next_b - 1] + len(theirs[next_b - 1])))
        a, b = next_a + size, next_b + size
    return diff


def _shared(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """The runs of tokens in both, as start, start and length, found a window at a time."""
    runs: list[tuple[int, int, int]] = []
    a = b = 0
    while a < len(old) and b < len(new):
        opcodes = Indel.opcodes(old[a : a + _WINDOW], new[b : b + _WINDOW])
        found = [(a + m.a, b + m.b, m.size) for m in opcodes.as_matching_blocks() if m.size]
        if a + _WINDOW >= len(old) and b + _WINDOW >= len(new):
            return runs + found
        # Near the window's far edge, a better match may lie just outside it.
        kept = [run for run in found if max(run[0] - a, run[1] - b) < _WINDOW // 2] or found
        runs += kept
        if kept:
            a, b = kept[-1][0] + kept[-1][2], kept[-1][1] + kept[-1][2]
        if sum(run[2] for run in kept) < _WINDOW // 40:  # unrelated: do not crawl through it
            a += _WINDOW // 2 if len(old) - a > _WINDOW else 0
            b += _WINDOW // 2 if len(new) - b > _WINDOW else 0
    return runs
