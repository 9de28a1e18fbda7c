"""The passages of a source that share the most with a sentence.

It compares words, so it tells a reader where to look, and never whether the sentence is true.
There is no index to build: the first sentence of a long source is as quick as the next.
"""

import math
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from evaltui.model import Span
from evaltui.text.sentences import sentence_spans
from evaltui.text.sources import SourceText
from evaltui.text.stems import WORD_PART, stem

_TOKEN = re.compile(rf"\d+(?:,\d{{3}}(?!\d))*(?:\.\d+)?|{WORD_PART.pattern}")
_COUNTS = "two three four five six seven eight nine ten eleven twelve"
_SPELLED = {word: str(number) for number, word in enumerate(_COUNTS.split(), 2)}
_MOST_WORDS = 80  # of a sentence
_MOST_PLACES = 1500  # where its words occur, the rarest first
_STRETCH = 200  # characters. Stretches are ranked roughly, and the best few are read word by word
_STRETCHES_READ = 8
_LONGEST = 420  # characters in a passage
_COST = 0.008  # of each character, so that a passage does not reach far for a common word
_IN_A_ROW = 1.0  # for two words that follow each other in the sentence too
_MOST_PASSAGES = 3
_FURTHER_SHARE = 0.15  # of the first passage's score, that another has to add
_CLOSE_SHARE = 0.25  # of the sentence's words


class Word(NamedTuple):
    term: str  # the same for all forms of it
    start: int
    end: int


class Support(NamedTuple):
    passages: list[Span]  # the best first; each further one has words that those before it lack
    lit: list[Span]  # the sentence's words in them
    shared: set[str]  # their terms
    absent: set[str]  # the terms that are nowhere in the source
    is_close: bool


class _Candidate(NamedTuple):
    source: SourceText
    found: list[tuple[Word, bool]]  # each with whether it follows the word that it should


def words(text: str, start: int, end: int) -> list[Word]:
    """Numbers and content words."""
    found = _TOKEN.finditer(text, start, end)
    return [Word(term, *match.span()) for match in found if (term := _term(match[0]))]


def _term(token: str) -> str:
    if not token[0].isdigit():
        return _SPELLED.get(token.lower()) or stem(token)
    whole, _, fraction = token.replace(",", "").partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")


def _plain(text: str) -> str:
    """Lower case, with no accents and only spaces between words. Offsets stay as they are."""
    for character in set(text):
        if not character.isalnum():
            text = text.replace(character, " ")
        elif "\x7f" < character < "\u0900":
            text = text.replace(character, unicodedata.normalize("NFD", character)[0])
    return text.lower()


class Searchable:
    """Some sources, ready to be searched for one sentence after another."""

    def __init__(self, sources: Sequence[SourceText]) -> None:
        self._sources = sources
        self._starts = list(accumulate((len(source.text) + 1 for source in sources), initial=0))
        self._text = _plain(f" {' '.join(source.text for source in sources)} ")

    def support(self, text: str, sentence: Sequence[Word]) -> Support:
        """`sentence` holds words of `text`."""
        sentence = sentence[:_MOST_WORDS]
        spellings: dict[str, set[str]] = defaultdict(set)
        for word in sentence:
            spellings[word.term] |= _spellings(text[word.start : word.end], word.term)
        counts = {term: sum(map(self._text.count, keys)) for term, keys in spellings.items()}
        stretches = len(self._text) / _STRETCH + 10
        weights = {term: math.log(1 + stretches / max(n, 1)) for term, n in counts.items()}
        places = self._places(spellings, counts)
        pairs = {(a.term, b.term) for a, b in pairwise(sentence)}

        specific = {
            w.term for w in sentence if w is not sentence[0] and not text[w.start].islower()
        }

        passages: list[Span] = []
        lit: list[Span] = []
        shared: set[str] = set()
        read: dict[int, list[_Candidate]] = {}
        needed = 0.0
        while len(passages) < _MOST_PASSAGES:
            wanted = {term: weight for term, weight in weights.items() if term not in shared}
            for at in _best_stretches(places, wanted, _STRETCHES_READ // (1 + bool(passages))):
                if at not in read:
                    read[at] = list(self._read(at, weights, pairs))
            runs = (_best_run(each, wanted) for some in read.values() for each in some)
            score, candidate, start, end = max(
                runs, key=lambda run: run[0], default=(0, None, 0, 0)
            )
            if candidate is None or score <= needed:
                break
            needed = needed or max(score * _FURTHER_SHARE, math.log(1 + stretches / 3))
            source = candidate.source
            start, end = _whole_sentences(source.text, start, end)
            inside = [word for word in words(source.text, start, end) if word.term in weights]
            new = {word.term for word in inside} - shared
            if passages and len(new) < 2 and not new & specific:
                break  # one ordinary word turns up anywhere
            passages.append(source.span(start, end))
            lit += [source.span(word.start, word.end) for word in inside]
            shared |= new
        absent = {term for term, count in counts.items() if not count} - shared
        is_close = bool(shared) and len(shared) >= max(
            _CLOSE_SHARE * len(weights), min(2, len(weights) - 1)
        )
        return Support(passages, lit, shared, absent, is_close)

    def _places(
        self, spellings: Mapping[str, set[str]], counts: Mapping[str, int]
    ) -> dict[str, set[int]]:
        """For each term, the stretches that hold it. Each stretch overlaps the next by half."""
        places: dict[str, set[int]] = {}
        left = _MOST_PLACES
        for term in sorted(counts, key=counts.__getitem__):
            if counts[term] and (counts[term] <= left or not places):
                found = (at for key in spellings[term] for at in _occurrences(self._text, key))
                halves = {at // _STRETCH for at in islice(found, left)}
                places[term] = halves | {half - 1 for half in halves if half}
                left -= counts[term]
        return places

    def _read(
        self, stretch: int, weights: Mapping[str, float], pairs: set[tuple[str, str]]
    ) -> Iterator[_Candidate]:
        start, end = stretch * _STRETCH - _STRETCH // 2, (stretch + 2) * _STRETCH + _STRETCH // 2
        start = max(0, self._text.rfind(" ", max(0, start - 40), max(0, start)), start - 40)
        end = max(end, self._text.find(" ", end, end + 40) - 1)
        for number in range(bisect_right(self._starts, start) - 1, len(self._sources)):
            source, offset = self._sources[number], self._starts[number]
            if offset >= end:
                break
            found, before = [], ""
            for word in words(source.text, max(0, start - offset), end - offset):
                if word.term in weights:
                    found.append((word, (before, word.term) in pairs))
                before = word.term
            yield _Candidate(source, found)


def _spellings(token: str, term: str) -> set[str]:
    """How the word may start in plain text."""
    if term[0].isdigit():
        grouped = f"{int(term):,}" if term.isascii() and term.isdigit() and len(term) < 20 else term
        return {f" {_plain(each)} " for each in (token, term, grouped)}
    unspaced = len(token) == 1 and token >= "\u0e00"
    return {token if unspaced else f" {_plain(token)[: len(term)]}"}


def _occurrences(text: str, key: str) -> Iterator[int]:
    at = -1
    while (at := text.find(key, at + 1)) >= 0:
        yield at


def _best_stretches(
    places: Mapping[str, set[int]], weights: Mapping[str, float], most: int
) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    for term, weight in weights.items():
        for stretch in places.get(term, ()):
            scores[stretch] += weight
    return nlargest(most, sorted(scores), key=scores.__getitem__)


def _best_run(
    candidate: _Candidate, weights: Mapping[str, float]
) -> tuple[float, _Candidate | None, int, int]:
    """The score, start and end of the run of words that holds the most in the least room."""
    found = [(word, follows) for word, follows in candidate.found if word.term in weights]
    best = 0.0, candidate, 0, 0
    for number, (first, _) in enumerate(found):
        seen, total = set(), 0.0
        for word, follows in found[number : number + 30]:
            if word.end - first.start > _LONGEST:
                break
            if word.term not in seen:
                seen.add(word.term)
                total += weights[word.term] + _IN_A_ROW * follows
                if (score := total - _COST * (word.end - first.start)) > best[0]:
                    best = score, candidate, first.start, word.end
    return best


def _whole_sentences(text: str, start: int, end: int) -> tuple[int, int]:
    """Out to the nearest ends of sentences, or in data to those of a record."""
    low, high = max(0, start - _STRETCH), min(len(text), end + _STRETCH)
    near = text[low:high]
    spans = [(low + a, low + b) for a, b in sentence_spans(near)]
    first = max((a for a, _ in spans if a <= start and (a > low or not low)), default=start)
    last = min((b for _, b in spans if b >= end and (b < high or high == len(text))), default=end)
    if (opens := text.rfind("{", low, start)) >= 0 and (closes := text.find("}", end, high)) >= 0:
        return opens, closes + 1
    return first, last
