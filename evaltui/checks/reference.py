"""An answer against its reference: exact match, a normalised match, ROUGE-L and BLEU."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from rapidfuzz.distance import Indel

from evaltui.checks.short_answers import is_short, label_of, same_answer
from evaltui.checks.structure import NOT_JSON, parse_json, same_json
from evaltui.checks.subject import Subject, marked
from evaltui.model import Case, Finding, Score, Span
from evaltui.records import to_text
from evaltui.text import shown
from evaltui.text.safe import one_line
from evaltui.text.tokens import count_words, words

# Aligning two texts takes time in proportion to the product of their lengths.
_MOST_ALIGNED_WORDS = 10_000


def find(subject: Subject) -> Iterator[Finding]:
    """Adds the scores of overlap. A short answer is also right or wrong."""
    case, output = subject.case, subject.output
    if not case.reference:
        return
    subject.add_score("exact_match", Score(float(is_exact(case, output))))
    subject.add_score("rouge_l", Score(rouge_l(output, case.reference)))
    if subject.rules.bleu:
        subject.add_score("bleu", Score(bleu(output, case.reference)))
    right = short_match(case, output)
    if right is None:
        return
    subject.add_score("match", Score(float(right)))
    if right:
        subject.is_right = True
    elif not subject.tool_passed:
        given, wanted = output.strip(), case.reference[0]
        start = output.index(given)
        message = f'The answer is "{given}", but the reference is "{wanted.strip()}".'
        label = one_line(f'"{given}", not "{wanted.strip()}"', 80)
        yield marked(message, label, (start, start + len(given)), Span("reference", 0, len(wanted)))


def is_exact(case: Case, output: str) -> bool:
    """Equal to an accepted answer, but for space around it. JSON is compared as data."""
    output = output.strip()
    for reference in case.reference:
        if output == reference.strip():
            return True
    if isinstance(case.output, str) and not output.startswith(("{", "[")):
        return False
    value = parse_json(case.output)
    return value is not NOT_JSON and any(same_json(value, parse_json(r)) for r in case.reference)


def short_match(case: Case, output: str) -> bool | None:
    """Whether a short answer is right. None where a side is long, or where it is not plain."""
    if not is_short(output) or not case.reference:
        return None
    if is_exact(case, output):
        return True
    if isinstance(case.output, dict):
        output = to_text(case.output)  # on one line, or it would read as a list
    outcomes = {
        same_answer(output, reference, shown.question(case)) if is_short(reference) else None
        for reference in case.reference
    }
    if output.startswith(("{", "[")) and isinstance(parse_json(output), dict | list):
        # Words alone do not show which key or place a value belongs to.
        outcomes.discard(True)
        outcomes = outcomes or {None}
    return True if True in outcomes else None if None in outcomes else False


def labels(case: Case, output: str) -> tuple[str | None, str | None]:
    """The label given and the label wanted. A right answer takes its reference's spelling."""
    wanted = label_of(case.reference[0]) if case.reference else None
    if wanted is None or case.error:
        return None, wanted
    given = label_of(output)
    if given is not None and given in map(label_of, case.reference):
        return given, given
    return (wanted if short_match(case, output) else given), wanted


def rouge_l(output: str, references: Sequence[str]) -> float:
    """F1 of the longest common run of words, in order, against the closest reference."""
    said = words(output)[:_MOST_ALIGNED_WORDS]
    best = 0.0
    for reference in references:
        wanted = words(reference)[:_MOST_ALIGNED_WORDS]
        if said or wanted:
            best = max(best, Indel.normalized_similarity(said, wanted))
        elif output.strip() == reference.strip():
            return 1.0
    return best


def bleu(output: str, references: Sequence[str]) -> float:
    """sacreBLEU's sentence score, from 0 to 1."""
    unspaced = count_words(references[0]) > 2 * len(references[0].split())
    scorer = _bleu_scorer("char" if unspaced else "13a")
    return min(float(scorer.sentence_score(output, list(references)).score) / 100, 1.0)


@cache
def _bleu_scorer(tokenizer: str) -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(tokenize=tokenizer, effective_order=True)
