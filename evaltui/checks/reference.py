"""An answer against its reference: a verdict where that is plain, and else a place in the order."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from rapidfuzz.distance import Indel

from evaltui.checks import final_numbers, refusals
from evaltui.checks.final_numbers import may_be_rescaled
from evaltui.checks.reference_facts import (
    KeyFact,
    Terms,
    best_match,
    key_facts,
    lacking,
    with_unit,
)
from evaltui.checks.reference_rivals import stand_in
from evaltui.checks.rejection import may_reject
from evaltui.checks.short_answers import may_be_translation, same_answer
from evaltui.checks.structure import NOT_JSON, parse_json, same_json
from evaltui.checks.subject import Subject, marked
from evaltui.model import Case, Finding, Score, Span
from evaltui.records import to_text
from evaltui.text import shown
from evaltui.text.arithmetic import calculations
from evaltui.text.final_answer import (
    Place,
    announced_answer,
    chosen_option,
    final_number,
    numbers_in,
    without_latex,
)
from evaltui.text.keywords import says
from evaltui.text.numbers import Number
from evaltui.text.refusal import calls_for_refusal
from evaltui.text.safe import one_line
from evaltui.text.sentences import sentence_spans
from evaltui.text.short_answer import label_of, yes_or_no
from evaltui.text.tokens import count_words, is_short, words

# Aligning two texts takes time in proportion to the product of their lengths.
_MOST_ALIGNED_WORDS = 10_000
# The chance that an answer is wrong if it has none of a fact. Plain words have synonyms.
_ABSENT = {"number": 0.75, "name": 0.7, "words": 0.45}
_CONTRADICTED = 0.8
_REPLACED = 0.07  # more, where something else stands in its place
_LATE = 0.08  # a fact that comes only after the first sentence may be an aside
_LOW_OVERLAP = 0.25  # a right answer may share no word with a long reference
_FEW_WORDS = 15  # so short an answer overlaps little with a long reference, however right it is
_MOST_LABELS = 4  # an answer that is accepted in more wordings has others that nobody listed
_CODE = re.compile(r"\A\s*[{\[]|```|\n  +\S|[a-z_] ?[=<>]=? ?\S|\w\(\w*\)")
_TAG = re.compile(r"[^\W\d_]+(?:_[^\W\d_]+)+")  # "OUT_OF_SCOPE" names a kind of answer
_OPTION = re.compile(r"\W*([A-J])(?:[).:]|\W*$)")
_YES_OR_NO = re.compile(r"(?i)\W*(yes|no)\b(,? (?:but|if|unless|only|as long as)\b)?")
_OPEN = re.compile(
    r"(?i)(?:^|[.!?] |please |you |could )(?:invent|come up with|make up|brainstorm|suggest|propose"
    r"|recommend|create|compose|design|paraphrase|rephrase|rewrite|translate)\b"
)
_ASKS_FOR_NO_NAME = re.compile(
    r"(?i)(?:^|[.!?,] )(?:how|why|explain|describe)\b[^.!?]*[.?]?\s*\Z"
    r"|\A(?:is|are|was|were|do|does|did|can|should|will) (?!you\b)[^.!?]*\?\s*\Z"
)
_ASKS_FOR_A_NAME = re.compile(r"(?i)\b(?:who\w*|which|where|what|name|list)\b")
_CALCULATION = re.compile(
    r"(?i)\b(?:change|total|sum|average|percent\w*|ratio|difference|margin|growth|more|less"
    r"|increase|decrease|calculate|how many)\b"
)


def find(subject: Subject) -> Iterator[Finding]:
    """Adds the scores of overlap, and the verdict of a short answer or of a final number."""
    case, output = subject.case, subject.output
    if not case.reference:
        return
    exact = is_exact(case, output)
    subject.add_score("exact_match", Score(float(exact)))
    subject.add_score("rouge_l", Score(rouge_l(output, case.reference)))
    if subject.rules.bleu:
        subject.add_score("bleu", Score(bleu(output, case.reference)))
    if case.expect and case.expect.number is not None:
        subject.compared = True  # by that expectation, which may allow a margin
        _withdraw_number_marks(subject)
        return
    right = True if exact and output.strip() else short_match(case, output)
    place, wanted = _trimmed(output, (0, len(output))), (0, len(case.reference[0]))
    if right is None and (compared := _by_final_number(subject)):
        right, place, wanted = compared
    if right is None:
        return
    # The steps of two solutions may differ, and the result is marked here.
    _withdraw_number_marks(subject)
    subject.add_score("match", Score(float(right)))
    subject.compared = True
    if right:
        subject.is_right = True
        subject.agreed = [place] if is_short(output[slice(*place)]) else []
    elif subject.is_excused:
        return
    elif subject.refusal and subject.refusal.withholds and is_short(output):
        yield refusals.finding_for(subject.refusal, subject)
    else:
        yield _instead(subject, place, wanted)


def _by_final_number(subject: Subject) -> tuple[bool, Place, Place] | None:
    """Whether it is right, and where the answer and the reference have their numbers."""
    case, output = subject.case, subject.output
    accepted = final_numbers.accepted(case.reference)
    if not accepted or not isinstance(case.output, str) or subject.refusal:
        return None
    question = shown.question(case)
    final = final_number(output, question)
    if final is None:
        return None
    outcomes = {final_numbers.matches(final, wanted, output, question) for wanted in accepted}
    if True not in outcomes:
        in_words = len(accepted) < len(case.reference) and _facts(case)
        if None in outcomes or (in_words and best_match(in_words, Terms(output)).share == 1):
            return None
        if not final.announced and _gives_on_the_way(subject, accepted):
            return None
    given, wanted = final.number, accepted[0]
    # Without its unit, the 85 of "85 cents" would look far from 0.83.
    end = with_unit(output, given) if True not in outcomes else given.end
    return True in outcomes, (given.start, end), (wanted.start, wanted.end)


def _gives_on_the_way(subject: Subject, accepted: Sequence[Number]) -> bool:
    """Whether it has the right number too, and its last may be an aside and not a result."""
    if calculations(subject.output[-4000:]):
        return False
    asked = {abs(number.value) for number in numbers_in(shown.question(subject.case)[-4000:])}
    return any(abs(number.value) in subject.values - asked for number in accepted)


def _withdraw_number_marks(subject: Subject) -> None:
    """Those that rest on the reference alone, which has now been compared as a whole."""
    if not (subject.sources or subject.expects("grounded_numbers")):
        subject.findings = [f for f in subject.findings if not _cites_reference(f)]


def _cites_reference(finding: Finding) -> bool:
    return finding.evidence is not None and finding.evidence.field == "reference"


def _trimmed(text: str, place: Place) -> Place:
    said = text[slice(*place)]
    return place[0] + len(said) - len(said.lstrip()), place[0] + len(said.rstrip())


def _instead(subject: Subject, place: Place, wanted: Place, strength: float = 1.0) -> Finding:
    given = subject.output[slice(*place)]
    right = shown.reference_text(subject.case)[slice(*wanted)].strip()
    message = f'The answer is "{given}", but the reference is "{right}".'
    label = one_line(f'"{given}", not "{right}"', 80)
    return marked(message, label, place, Span("reference", *wanted), strength)


def _facts(case: Case) -> list[KeyFact]:
    if any(calls_for_refusal(r) or _CODE.search(r[:1000]) for r in case.reference):
        return []
    return key_facts(case.reference, Terms(shown.question(case)[-500:]))


def missing_fact(subject: Subject) -> Iterator[Finding]:
    """Where there is no verdict: whether the answer has what the reference says."""
    case, output = subject.case, subject.output
    if not case.reference or subject.compared or not output.strip():
        return
    if all(map(calls_for_refusal, case.reference)):
        # "N/A" may only mean that there is no reference.
        met = (r.lower().startswith("n/a") or says(output, r[:200]) for r in case.reference)
        if not (subject.refusal or subject.is_excused or any(met)):
            yield refusals.none_found()
    elif chosen := _chosen(case, output):
        right, place = chosen
        if right:
            subject.agreed = [place]
        elif not subject.is_excused:
            opening = _YES_OR_NO.match(case.reference[0])
            wanted = opening.span(1) if opening else (0, len(case.reference[0]))
            finding = _instead(subject, place, wanted, _CONTRADICTED)
            finding.quiet = bool(opening and opening[2])  # "Yes, if…" is half a no
            yield finding
    elif not _is_label(case.reference[0]) and (facts := _facts(case)):
        yield from _against_facts(subject, facts)
    else:
        overlap = subject.scores.get("rouge_l") or case.scores["rouge_l"]
        strength = _LOW_OVERLAP * (1 - min(overlap.value or 0, 1)) ** 2
        is_far = (overlap.value or 0) < 0.2 and count_words(output) > _FEW_WORDS
        label = "little overlap with the reference" if is_far else ""
        yield Finding(label=label, strength=strength, faint=True, quiet=True)


def _is_label(reference: str) -> bool:
    """A letter, a yes or a no occurs in any text, so finding it there shows nothing."""
    is_letter = _OPTION.fullmatch(reference) is not None
    return is_letter or (yes_or_no(reference) is not None and count_words(reference) == 1)


def _chosen(case: Case, output: str) -> tuple[bool, Place] | None:
    """Whether the option, the yes or no, or the label that a long answer settles on is right."""
    announced = announced_answer(output)
    if not announced and _OPTION.fullmatch(case.reference[0]):
        announced = chosen_option(output)
    start, end = announced or _trimmed(output, (0, len(output)))
    said, reference = output[start:end], case.reference[0]
    option, wanted_option = _OPTION.match(without_latex(said[:80])), _OPTION.match(reference)
    if option and wanted_option and _is_label(reference):
        at = output.index(option[1], start)
        accepted = {match[1] for r in case.reference if (match := _OPTION.match(r))}
        return option[1] in accepted, (at, at + 1)
    given, wanted = yes_or_no(said), yes_or_no(reference)
    opening = re.compile(r"\w+").search(output, start)
    # A yes that the reference goes on to qualify is not the whole of it.
    if opening and None not in (given, wanted) and (given != wanted or _is_label(reference)):
        return given == wanted, opening.span()
    if announced and is_short(said) and is_short(reference):
        outcomes = {same_answer(said, r) for r in case.reference if is_short(r)}
        if True in outcomes or (outcomes == {False} and not may_be_rescaled(said, case.reference)):
            return True in outcomes, (start, start + len(said.rstrip(".*")))
    return None


def _against_facts(subject: Subject, facts: Sequence[KeyFact]) -> Iterator[Finding]:
    answer = Terms(subject.output)
    share, places, fact = best_match(facts, answer)
    if share == 1 and may_reject(subject, places):
        yield Finding(strength=_ABSENT["words"], faint=True, quiet=True)
        return
    if share == 1:
        # An answer repeats the options that it rejects, so those are not shown as agreeing.
        subject.agreed = [] if fact.asked else places
        _withdraw_number_marks(subject)
        first_sentence_end = sentence_spans(answer.text)[0][1]
        late = places[0][0] >= first_sentence_end
        yield Finding(strength=_LATE * (late + fact.asked), faint=True, quiet=True)
        return
    if subject.is_excused or not answer.is_whole:
        return
    if subject.refusal and subject.refusal.withholds:
        return
    fact = fact if share >= 0.5 else facts[0]
    strength = _ABSENT[fact.kind] * (1 - share) ** 0.7 * (0.7 if fact.left_out > 1 else 1)
    if any(
        _cites_reference(f) and not f.quiet for f in subject.findings
    ):  # a number in its place is marked already
        yield Finding(strength=strength / 2, faint=True, quiet=True)
        return
    question = Terms(shown.question(subject.case)[-500:])
    unsure = fact.kind == "words" or fact.left_out > 1 or (share > 0 and fact.kind == "name")
    unsure = unsure or bool(_TAG.fullmatch(fact.text))
    # Two short answers come this far only if their comparison could not tell.
    unsure = unsure or _is_open(subject.case) or (is_short(subject.output) and fact.is_all)
    unsure = unsure or (fact.kind == "name" and bool(_ASKS_FOR_NO_NAME.search(question.text)))
    # Where the reference lists several things, no one name stands in place of them all.
    if not unsure and "\n" not in fact.text and (place := stand_in(fact, answer, question)):
        yield _instead(subject, place, fact.place, strength + _REPLACED)
        return
    lacks, parts = "has only part of" if share >= 0.5 else "lacks", [fact.text]
    if not fact.is_phrase and fact.kind != "words":  # its names and numbers may lie far apart
        lacks, parts = "lacks", lacking(fact, answer, shown.reference_text(subject.case)) or parts
    quoted = ", ".join(f'"{one_line(part)}"' for part in dict.fromkeys(parts))
    yield Finding(
        message=f"The answer {lacks} the reference's {quoted}.",
        label=one_line(f"{lacks} {quoted}", 80),
        evidence=Span("reference", *fact.place),
        strength=strength,
        quiet=unsure or share >= 0.5 or not fact.is_all,
        faint=_is_beside_the_point(fact, question.text),
    )


def _is_beside_the_point(fact: KeyFact, question: str) -> bool:
    """A sentence's plain words have many wordings, and it may give a name only in passing."""
    if fact.kind == "name":
        return fact.left_out > 2 and not _ASKS_FOR_A_NAME.search(question)
    return fact.kind == "words" and not fact.is_phrase


def retrieval_miss(subject: Subject) -> Iterator[Finding]:
    """The name or number of the reference is in no passage: the fix lies in retrieval."""
    case = subject.case
    if not (case.reference and case.context) or _is_label(case.reference[0]):
        return
    if subject.is_right or subject.agreed:
        return
    facts = _facts(case)
    if (
        not facts
        or facts[0].kind == "words"
        or facts[0].left_out > 1
        or any(fact.asked for fact in facts)
    ):
        return
    worked_out = "=" in subject.output or _CALCULATION.search(shown.question(case)[-500:])
    if facts[0].kind == "number" and worked_out:
        return  # no passage need hold a result
    passages = [Terms(source.text) for source in subject.sources]
    if all(passage.is_whole and best_match(facts, passage).share < 0.5 for passage in passages):
        yield Finding(
            message=f'Retrieval missed it: no passage has the reference\'s "{facts[0].text}".',
            label="retrieval missed it",
            evidence=Span("reference", *facts[0].place),
            strength=0.1,
            quiet=True,
        )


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
    question = shown.question(case)
    outcomes = {
        same_answer(output, reference, question) if is_short(reference) else None
        for reference in case.reference
    }
    if output.startswith(("{", "[")) and isinstance(parse_json(output), dict | list):
        # Words alone do not show which key or place a value belongs to.
        outcomes.discard(True)
        outcomes = outcomes or {None}
    if len(case.reference) > _MOST_LABELS and not any(map(str.isdigit, output)):
        outcomes.add(None)
    if outcomes == {False}:
        is_free = _is_open(case) or may_be_translation(output, case.reference[0], question)
        if is_free or may_be_rescaled(output, case.reference):
            return None
    return True if True in outcomes else None if None in outcomes else False


def _is_open(case: Case) -> bool:
    """Whether it asks for words of the model's choosing, of which the reference is one example."""
    return bool(_OPEN.search(shown.question(case)[:500]))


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
