"""The name, date or number that an answer gives in place of its reference's."""

import re

from evaltui.checks.reference_facts import (
    ANY_WORD,
    NAME,
    KeyFact,
    Term,
    Terms,
    is_required,
    plain_word,
    same_sort,
)
from evaltui.text.final_answer import POINTS_AT, Place
from evaltui.text.sentences import sentence_spans
from evaltui.text.stems import FUNCTION_WORDS

_IN_A_WORD = re.compile(r"[A-Za-z#_]")
_LIST_NUMBER = re.compile(r"(?m)^\d\d?[.)] \S")
_AFTER_SUBJECT = re.compile(r"\.?$| (?:is|was|wrote|\w+ed)\b")
# "Doc 3" and "Men's" point at something else, and are not given as the answer.
_LABELS = re.compile(r" #?\d{1,3}\b(?::| (?:is|says|has)\b)")
_POSSESSIVE = re.compile(r"\w+['’]s")


def stand_in(fact: KeyFact, answer: Terms, question: Terms) -> Place | None:
    """The name, date or number given in the fact's place, where only one can be that."""
    for start, end in sentence_spans(answer.text[:1000])[:2]:
        if fact.kind == "number":
            candidates = _other_numbers(fact, answer, question, start, end)
        else:
            candidates = (
                _other_names(fact, answer, question, start, end) if fact.kind == "name" else []
            )
        if candidates:
            return candidates[0] if len({answer.text[a:b] for a, b in candidates}) == 1 else None
    return None


def _other_numbers(
    fact: KeyFact, answer: Terms, question: Terms, start: int, end: int
) -> list[Place]:
    stated = [term for term in fact.terms if term.number]
    lacking = [term.number for term in stated if term.number and not answer.places(term)]
    known = {n.value for n in question.numbers} | {t.number.value for t in stated if t.number}
    return [
        (number.start, number.end)
        for number in answer.numbers
        if start <= number.start < end and number.value not in known
        if not (number.spelled and number.value < 2)
        if not answer.text.startswith("s", number.end)  # a decade
        if not _IN_A_WORD.search(answer.text, max(number.start - 1, 0), number.start)
        if not _LIST_NUMBER.match(answer.text, number.start)
        if not POINTS_AT.search(answer.text, max(number.start - 30, 0), number.start)
        if any(same_sort(number, wanted) for wanted in lacking)
    ]


def _other_names(
    fact: KeyFact, answer: Terms, question: Terms, start: int, end: int
) -> list[Place]:
    names = []
    for name in NAME.finditer(answer.text, start, end):
        if answer.text[name.start() - 1 : name.start()] == "(":
            continue
        if _LABELS.match(answer.text, name.end()) or _POSSESSIVE.fullmatch(name[0]):
            continue
        parts = [p for p in ANY_WORD.finditer(answer.text, *name.span()) if is_required(p[0])]
        parts = [part for part in parts if plain_word(part[0]) not in FUNCTION_WORDS]
        new = [part for part in parts if not question.places(Term(0, 0, plain_word(part[0])))]
        only_opens = len(parts) == 1 and not ANY_WORD.search(answer.text, start, name.start())
        if only_opens and not _AFTER_SUBJECT.match(answer.text, name.end(), end):
            continue
        if any(plain_word(part[0]) == term.word for part in parts for term in fact.terms):
            continue
        if new and 2 * len(new) >= len(parts):
            names.append((parts[0].start(), parts[-1].end()))
    return names
