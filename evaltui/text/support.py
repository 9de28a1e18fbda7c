"""The passages of a source that share the most with a sentence.

It compares words, so it tells a reader where to look, and never whether the sentence is true.
There is no index to build: the first sentence of a long source is as quick as the next.
"""

import math
import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from evaltui.model import Span
from evaltui.text.sentences import sentence_spans
from evaltui.text.sources import SourceText
from evaltui.text.stems import WORD_PART, stem
from evaltui.text.tokens import occurrences

_TOKEN = re.compile(rf"\d+(?:,\d{{3}}(?!\d))*(?:\.\d+|(?:st|nd|rd|th)\b)?|{WORD_PART.pattern}")
_COUNTS = "two three four five six seven eight nine ten eleven twelve"
_SPELLED = {word: str(number) for number, word in enumerate(_COUNTS.split(), 2)}
_MOST_WORDS = 80  # of a sentence
_MOST_PLACES = 1500  # where its words occur, the rarest first
_STRETCH = 200  # characters. Stretches are ranked roughly, and the best few are read word by word
_STRETCHES_READ = 8
_LONGEST = 420  # characters in a passage
_COST = 0.008  # of each character, so that a passage does not reach far for a common word
_IN_A_ROW = 1.0  # for two words that follow each other in the sentence too
_MOST_PASSAGES = 4
_FURTHER_SHARE = 0.15  # of the first passage's score, that another has to add
_CLOSE_SHARE = 0.25  # of the sentence's words
_SPECIFIC = 1.6  # times the weight of an ordinary word, for a name or a number
_ONLY_DIGITS = bytes(c if 48 <= c <= 57 else 32 for c in range(256))
_Pairs = set[tuple[str, str]]  # of terms that follow each other in the sentence


class Word(NamedTuple):
    term: str  # the same for all forms of it
    start: int
    end: int


class Support(NamedTuple):
    passages: list[Span]  # the best first; each further one has words that those before it lack
    cores: list[Span]  # of each, the part that holds those words
    lit: list[Span]  # the sentence's words in them
    shared: set[str]  # their terms
    absent: set[str]  # the terms that are nowhere in the source
    is_close: bool


class _Candidate(NamedTuple):
    source: SourceText
    found: list[tuple[Word, bool]]  # each with whether it follows the word that it should


class _Run(NamedTuple):
    score: float
    source: SourceText
    start: int
    end: int


def words(text: str, start: int, end: int) -> list[Word]:
    """Numbers and content words."""
    found = _TOKEN.finditer(text, start, end)
    return [Word(term, *match.span()) for match in found if (term := _term(match[0]))]


def specifics(text: str, sentence: Sequence[Word]) -> list[Word]:
    """Its numbers, and what a capital letter shows to be names."""
    return [
        word
        for number, word in enumerate(sentence)
        if word.term[0].isdigit() or (number and text[word.start].isupper())
    ]


def _as_in(found: list[Word], terms: Container[str]) -> Iterator[Word]:
    """A figure counts as the whole number that it rounds to, where that is wanted."""
    for word in found:
        is_figure = "." in word.term and word.term not in terms and len(word.term) < 16
        yield word._replace(term=str(round(float(word.term)))) if is_figure else word


def _term(token: str) -> str:
    if not token[0].isdigit():
        return _SPELLED.get(token.lower()) or stem(token)
    whole, _, fraction = token.replace(",", "").rstrip("stndrh").partition(".")
    return f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")


def _plain(text: str) -> str:
    """Lower case, with no accents, and spaces for all but letters. Offsets stay as they are."""
    for character in set(text):
        if not character.isalnum() or "0" <= character <= "9":
            text = text.replace(character, " ")
        elif "\x7f" < character < "\u0900":
            text = text.replace(character, unicodedata.normalize("NFD", character)[0])
    return text.lower()


def _digits(text: str) -> str:
    return text.encode("ascii", "replace").translate(_ONLY_DIGITS).decode()


class Searchable:
    """Some sources, ready to be searched for one sentence after another."""

    def __init__(self, sources: Sequence[SourceText]) -> None:
        self._sources = sources
        self._starts = list(accumulate((len(source.text) + 1 for source in sources), initial=0))
        whole = f" {' '.join(source.text for source in sources)} "
        self._letters, self._digits = _plain(whole), _digits(whole)

    def support(self, text: str, sentence: Sequence[Word]) -> Support:
        """`sentence` holds words of `text`."""
        sentence = sentence[:_MOST_WORDS]
        spellings: dict[str, set[str]] = defaultdict(set)
        for word in sentence:
            spellings[word.term] |= _spellings(text[word.start : word.end], word.term)
        counts = {t: sum(map(self._text_for(t).count, keys)) for t, keys in spellings.items()}
        specific = {word.term for word in specifics(text, sentence)}
        stretches = len(self._letters) / _STRETCH + 10
        weights = {
            term: math.log(1 + stretches / max(n, 1)) * (_SPECIFIC if term in specific else 1)
            for term, n in counts.items()
        }
        pairs = {(a.term, b.term) for a, b in pairwise(sentence)}

        passages: list[Span] = []
        cores: list[Span] = []
        lit: list[Span] = []
        shared: set[str] = set()
        runs = self._runs(self._places(spellings, counts), weights, pairs)
        for (_, source, *core), (start, end), inside in runs:
            new = {word.term for word in inside} - shared
            # One ordinary word turns up anywhere.
            if not passages or len(new) > 1 or new & specific:
                passages.append(source.span(start, end))
                cores.append(source.span(*core))
                lit += [source.span(word.start, word.end) for word in inside]
                shared |= new
            if len(passages) == _MOST_PASSAGES:
                break
        absent = {term for term, count in counts.items() if not count} - shared
        enough = max(_CLOSE_SHARE * len(weights), min(2, len(weights) - 1), 1)
        return Support(passages, cores, lit, shared, absent, len(shared) >= enough)

    def _text_for(self, term: str) -> str:
        return self._digits if "0" <= term[0] <= "9" else self._letters

    def _runs(
        self, places: Mapping[str, set[int]], weights: Mapping[str, float], pairs: _Pairs
    ) -> Iterator[tuple[_Run, tuple[int, int], list[Word]]]:
        """The best passage, then the best for the words that it lacks, and so on."""
        read: dict[int, list[_Candidate]] = {}
        wanted, needed = dict(weights), 0.0
        for turn in range(_MOST_PASSAGES + 1):
            for at in _best_stretches(places, wanted, _STRETCHES_READ // (1 + bool(turn))):
                if at not in read:
                    read[at] = list(self._read(at, weights, pairs))
            runs = [_best_run(each, wanted) for some in read.values() for each in some]
            if not runs or (best := max(runs, key=lambda run: run.score)).score <= needed:
                return
            needed = needed or best.score * _FURTHER_SHARE
            start, end = _whole_sentences(best.source.text, best.start, best.end)
            found = _as_in(words(best.source.text, start, end), weights)
            inside = [word for word in found if word.term in weights]
            yield best, (start, end), inside
            for word in inside:
                wanted.pop(word.term, None)

    def _places(
        self, spellings: Mapping[str, set[str]], counts: Mapping[str, int]
    ) -> dict[str, set[int]]:
        """For each term, the stretches that hold it. Each stretch overlaps the next by half."""
        places: dict[str, set[int]] = {}
        left = _MOST_PLACES
        for term in sorted(counts, key=counts.__getitem__):
            if counts[term] and (counts[term] <= left or not places):
                text = self._text_for(term)
                found = (at for key in sorted(spellings[term]) for at in occurrences(text, key))
                halves = {at // _STRETCH for at in islice(found, left)}
                places[term] = halves | {half - 1 for half in halves if half}
                left -= counts[term]
        return places

    def _read(
        self, stretch: int, weights: Mapping[str, float], pairs: _Pairs
    ) -> Iterator[_Candidate]:
        start, end = stretch * _STRETCH - _STRETCH // 2, (stretch + 2) * _STRETCH + _STRETCH // 2
        start = max(0, start)  # a word that is cut in two at either end matches nothing, as a rule
        for number in range(bisect_right(self._starts, start) - 1, len(self._sources)):
            source, offset = self._sources[number], self._starts[number]
            if offset >= end:
                break
            found, before = [], ""
            for word in _as_in(words(source.text, max(0, start - offset), end - offset), weights):
                if word.term in weights:
                    found.append((word, (before, word.term) in pairs))
                before = word.term
            yield _Candidate(source, found)


def _spellings(token: str, term: str) -> set[str]:
    """How the word may start in plain text."""
    if "0" <= term[0] <= "9":
        grouped = f"{int(term):,}" if term.isascii() and term.isdigit() and len(term) < 20 else term
        return {
            f" {digits} " for each in (token, term, grouped) if (digits := _digits(each).strip())
        }
    unspaced = len(token) == 1 and token >= "\u0e00"
    return {token if unspaced else f" {_plain(token)[: len(term)]}"}


def _best_stretches(
    places: Mapping[str, set[int]], weights: Mapping[str, float], most: int
) -> list[int]:
    scores: dict[int, float] = defaultdict(float)
    for term, weight in weights.items():
        for stretch in places.get(term, ()):
            scores[stretch] += weight
    return nlargest(most, sorted(scores), key=scores.__getitem__)


def _best_run(candidate: _Candidate, weights: Mapping[str, float]) -> _Run:
    """The run of words that holds the most in the least room."""
    found = [(word, follows) for word, follows in candidate.found if word.term in weights]
    best = _Run(0.0, candidate.source, 0, 0)
    for number, (first, _) in enumerate(found):
        seen, total = set(), 0.0
        for word, follows in found[number : number + 30]:
            if word.end - first.start > _LONGEST:
                break
            if word.term not in seen:
                seen.add(word.term)
                total += weights[word.term] + _IN_A_ROW * follows
                if (score := total - _COST * (word.end - first.start)) > best.score:
                    best = _Run(score, candidate.source, first.start, word.end)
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
