"""Sentences whose content the sources lack. The signal is weak, so these are quiet hints."""

import math
import re
from collections.abc import Sequence
from itertools import islice, pairwise
from operator import itemgetter, mul
from typing import Literal

from msgspec import Struct

from evaltui.checks.numbers.data import wrong_states
from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import MOST_FINDINGS, Subject, leaves, stems_in
from evaltui.model import Finding
from evaltui.text.general import GENERAL
from evaltui.text.languages import language
from evaltui.text.numbers import MONTHS, NUMBER_WORDS
from evaltui.text.numbers.number import ORDINAL_WORDS
from evaltui.text.safe import one_line
from evaltui.text.sentences import sentence_spans
from evaltui.text.stems import cached_by_word, lower_word_parts, stem, vocabulary, word_parts
from evaltui.text.units import SPELLINGS

# Log-odds that a sentence's text is marked by people. `benchmarks/fit_severity.py` fits them.
WEIGHTS = {
    "new words": 5.44,  # the share of its content words that no source has
    "new words, from data": -2.8,  # putting JSON into prose takes new words anyway
    "new specifics": 0.52,  # names and counts that no source has, on a log scale
    "new words nearby": 1.55,  # invention runs on into the next sentence
    "lateness": 0.54,  # answers drift from their sources as they go on
    "lead-in": -0.78,  # a line that ends in a colon asserts little
    "base": -4.35,
}
_NEW_WORDS, _NEARBY = map(list(WEIGHTS).index, ("new words", "new words nearby"))
SHOWN = 0.18  # the least strength that is worth a hint
# "The passages do not mention gold" has words that they lack, and says so itself.
_ADMITS_A_GAP = re.compile(
    r"(?:not|n['’]t) (?:\w+ly )?(?:provide|mention|specif|state|say|contain)\w*"
    r"(?: in the| any| (?:\w+ )?(?:information|details|instructions)| specific| how| wh|\.)"
    r"|no (?:\w+ )?(?:information|mention)"
)
_HEADING = re.compile(r"#+ .*|.*[:：][*_]*|\*\*[^*.]*\*\*")  # or a line that leads up to a list
_NEW_IN_ANOTHER_LANGUAGE = 6  # words
_COUNTS = frozenset(
    spelling
    for word, value in NUMBER_WORDS.items()
    if 2 <= value <= 12 and word not in ORDINAL_WORDS
    for spelling in (word, word.title(), word.upper())
)
_SHORTEST = 20  # characters; a shorter answer is a label or a name, not a claim
_OWN_WORK = 0.6  # the share of new words from which an answer may be in another language
_WHOLE_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_]+(?:[-'’][^\W_]+)*")
_MOST_QUOTED = 3
_MOST_PHRASES = 40
_SAME_THING = 0.6
_MOST_SENTENCES = 2000
_SEARCHED = 50_000  # characters of a source in which the nearest sentence is looked for

_vocabulary = cached_by_source(vocabulary)


class SentenceDoubt(Struct):
    start: int
    end: int
    content: int  # how many content words it has
    missing: list[str]  # those that no source has
    specifics: int  # how many of them are names or counts
    features: list[float]  # in the order of WEIGHTS


def find(subject: Subject) -> list[Finding]:
    if not subject.sources or len(subject.output) < _SHORTEST:
        return []
    readings = sorted(read(subject), key=_strength, reverse=True)
    says_something = any(reading.content for reading in readings)
    found = list(islice(wrong_states(subject), MOST_FINDINGS)) if says_something else []
    if _is_translated(subject, readings):
        return found
    for reading in readings[:MOST_FINDINGS]:
        found.append(finding := _faint(reading, "doubt"))
        if finding.strength < SHOWN:
            break
        if _is_worth_a_hint(reading, subject):
            _explain(finding, reading, subject)
    specifics = (_faint(r, "new_specific") for r in readings for _ in range(r.specifics))
    return found + list(islice(specifics, MOST_FINDINGS))


def _is_worth_a_hint(reading: SentenceDoubt, subject: Subject) -> bool:
    sentence = subject.output[reading.start : reading.end]
    if len(reading.missing) < 2 or _ADMITS_A_GAP.search(sentence) or _HEADING.fullmatch(sentence):
        return False
    refusal = subject.refusal
    if refusal and reading.start <= refusal.start < refusal.end <= reading.end:
        return False
    # Another language's function words count as new too.
    return subject.may_be_english or len(reading.missing) >= _NEW_IN_ANOTHER_LANGUAGE


def _is_translated(subject: Subject, readings: list[SentenceDoubt]) -> bool:
    """Many new words are to be expected of an answer in another language."""
    if sum(len(r.missing) for r in readings) <= _OWN_WORK * sum(r.content for r in readings):
        return False
    ours, theirs = (
        language(lower_word_parts(t[:2000])) for t in (subject.output, subject.joined_sources)
    )
    return ours not in ("", theirs or "English")


def _strength(reading: SentenceDoubt) -> float:
    return 1 / (1 + math.exp(-sum(map(mul, WEIGHTS.values(), reading.features))))


def _faint(reading: SentenceDoubt, counts_as: Literal["doubt", "new_specific"]) -> Finding:
    """It has the key of its sentence's hint, so one dismissal takes both out of the order."""
    return Finding(
        field="output",
        start=reading.start,
        end=reading.end,
        strength=round(_strength(reading), 4),
        quiet=True,
        faint=True,
        counts_as=counts_as,
    )


def read(subject: Subject) -> list[SentenceDoubt]:
    """How far each sentence in the model's own words departs from the sources."""
    output = subject.output
    excused = " ".join(excuse.text for excuse in subject.excuses)
    own = zip(subject.own_sentences[:_MOST_SENTENCES], subject.own_words, strict=False)
    statements = [
        (start, end, said, dict(zip(map(_content, said), said, strict=True)))
        for (start, end), said in own
        if output[end - 1] != "?"
    ]
    new = set().union(*map(itemgetter(-1), statements)) - {""}
    sources = subject.sources if new else []  # a bare result needs no reading of the sources
    known = [_vocabulary(excused), *(stems_in(source.text) for source in sources)]
    for stems in known:
        new = new - stems  # unlike `-=`, this goes through the answer's words and not the source's
    data = [found[-1].end - found[0].start for s in sources if new and (found := leaves(s.text))]
    from_data = 2 * sum(data) > len(subject.joined_sources)
    readings = []
    for start, end, said, content in statements:
        content.pop("", None)
        missing = [word for root, word in content.items() if root in new]
        share = len(missing) / (len(content) + 2)
        specifics = 0
        for word in missing:
            if specifics < 3 and word[0].isupper() and word != said[0]:
                specifics += _is_new_name(word, subject)
        if not _COUNTS.isdisjoint(said):
            specifics += _has_new_count(said, known, subject)
        features = [
            share,
            share * from_data,
            math.log1p(specifics),
            0.0,
            start / len(output),
            float(output.endswith((":", ":**"), start, end)),
            1.0,
        ]
        readings.append(SentenceDoubt(start, end, len(content), missing, specifics, features))
    for before, after in pairwise(readings):
        before.features[_NEARBY] += after.features[_NEW_WORDS] / 2
        after.features[_NEARBY] += before.features[_NEW_WORDS] / 2
    return readings


@cached_by_word
def _content(word: str) -> str:
    """Its stem, if its absence from the sources would say something.

    Numbers and their units have a check of their own, and two letters are mostly an ending.
    """
    word = word.lower()
    if (len(word) <= 2 and word.isascii()) or word in NUMBER_WORDS or word in SPELLINGS:
        return ""
    return "" if stem(word) in GENERAL else stem(word)


def _is_new_name(word: str, subject: Subject) -> bool:
    """Not a month, which data gives as a number, nor part of a source's word, as "Tek" is."""
    return word.lower() not in MONTHS and word.lower() not in subject.lower_sources


def _has_new_count(said: list[str], known: Sequence[set[str]], subject: Subject) -> bool:
    """A small number in words, which the sources have neither in words nor in digits."""
    for word in _COUNTS.intersection(said):
        value = NUMBER_WORDS[word.lower()]
        in_words = any(stem(word) in stems for stems in known)
        in_digits = rf"{value}(?<![\d.:-]{value})(?![\d:])"
        if not in_words and not re.search(in_digits, subject.lower_sources):
            return True
    return False


@cached_by_source
def _sentences(text: str) -> list[tuple[int, int, set[str]]]:
    spans = [(start, end) for start, end in sentence_spans(text[:_SEARCHED]) if end - start < 600]
    return [(start, end, set(map(stem, lower_word_parts(text[start:end])))) for start, end in spans]


def _explain(finding: Finding, reading: SentenceDoubt, subject: Subject) -> None:
    output = subject.output
    finding.parts = _new_phrases(output, reading)
    # Names say the most, and then the longest phrases.
    ranked = sorted(
        finding.parts,
        key=lambda part: (part[0] > reading.start and output[part[0]].isupper(), part[1] - part[0]),
        reverse=True,
    )
    quoted = list(dict.fromkeys(f'"{one_line(output[slice(*part)], 40)}"' for part in ranked))
    more = f" (and {len(quoted) - _MOST_QUOTED} more)" if len(quoted) > _MOST_QUOTED else ""
    *others, last = quoted[:_MOST_QUOTED]
    listed = f"{', '.join(others)} or {last}" if others else last
    finding.faint = False
    finding.message = f"This may be unsupported: no source has {listed}{more}."
    finding.label = f"no source has {quoted[0]}"
    said = vocabulary(output[reading.start : reading.end]) - GENERAL
    if len(said) - len(reading.missing) < 2:
        return
    sentences = (
        (source, *found) for source in subject.sources for found in _sentences(source.text)
    )
    nearest = max(islice(sentences, _MOST_SENTENCES), key=lambda s: len(said & s[-1]), default=None)
    # Evidence is about the same thing: it has most of the words that any source has.
    enough = max(_SAME_THING * (len(said) - len(reading.missing)), 2)
    if nearest and len(said & nearest[-1]) >= enough:
        source, start, end, _ = nearest
        finding.evidence = source.span(start, end)
        finding.message += f" The nearest sentence is in {source.name}."


def _new_phrases(output: str, reading: SentenceDoubt) -> list[tuple[int, int]]:
    """The whole words that no source has, with neighbours joined."""
    missing = set(map(_content, reading.missing))
    phrases: list[tuple[int, int]] = []
    for word in _WHOLE_WORD.finditer(output, reading.start, reading.end):
        plain = word[0].isalpha() and word[0].islower()
        if missing.isdisjoint(map(_content, [word[0]] if plain else word_parts(word[0]))):
            continue
        start = word.start()
        if phrases and output[phrases[-1][1] : start] in ("", " "):
            start = phrases.pop()[0]
        phrases.append((start, word.end()))
    return phrases[:_MOST_PHRASES] or [(reading.start, reading.end)]
