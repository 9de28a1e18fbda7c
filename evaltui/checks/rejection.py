"""An answer may name the reference's fact without giving it as its answer."""

import re
from collections.abc import Sequence

from evaltui.checks.subject import Subject
from evaltui.text import shown
from evaltui.text.final_answer import Place, has_operand, is_operand
from evaltui.text.stems import NEGATION

_REJECTS = re.compile(
    r"(?i)(?:\bnot|n['’]t|\bnor|(?<!other )(?<!less )(?<!more )than|instead of|unlike)"
    r" (?:the |in |\w+ or )?\W?\Z"
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:(?:although|though|while) (?:\w+ ){1,3}(?:think|thought|assum|believ|expect)\w*"
    r"|mistaken(?:ly)?|misconception|confused with)\b[^.,;\n]*\Z"
)
_BOUND = re.compile(r"(?i)\b(?:at least|at most|(?:more|less|fewer) than|up to) [$€£]?\Z")
_ABOVE = re.compile(r"(?i)\b(?:over|above|at least|more than) [$€£]?\d")
_BELOW = re.compile(r"(?i)\b(?:under|below|at most|(?:less|fewer) than) [$€£]?\d")
_NOT = re.compile(r"\b(?:not|never|cannot)\b|n['’]t\b")
_TAKEN_BACK = re.compile(
    r"\W? (?:is|was|are|were)(?: not|n['’]t)\b|, but (?:it is |it's )?(?:actually|in fact|really)"
)
_ANOTHER_PLACE = re.compile(r"\b(?:New|(?:North|South|East|West)(?:ern)?) \Z")
_OR_ANOTHER = re.compile(r" or \d+(?![\d.,%/])| or \d+\.?\Z")
_ONE_OF_TWO = re.compile(r"(?i:\beither (?:\S+ ){0,4}|\d or )\Z")
_ASKS_LIMIT = re.compile(r"(?i)\b(?:m(?:in|ax)(?:imum)?|limit|most|least|need|must|can|require)")


def may_reject(subject: Subject, places: Sequence[Place]) -> bool:
    """Whether it has the reference's words, but denies them, hedges or means another thing."""
    output, references = subject.output, subject.case.reference
    if all(_NOT.search(reference) for reference in references):
        return not NEGATION.search(output)
    start, end = places[0]
    before = output[max(0, start - 40) : start]
    doubts = (_REJECTS, _SUPPOSED, _ANOTHER_PLACE, _ONE_OF_TWO)
    if any(pattern.search(before) for pattern in doubts):
        return True
    for ours, theirs in ((_ABOVE, _BELOW), (_BELOW, _ABOVE)):
        is_opposed = all(theirs.search(r) and not ours.search(r) for r in references)
        if is_opposed and ours.search(output, max(0, start - 14), start + 2):
            return True
    if bound := _BOUND.search(before):  # unless the reference or the question sets that bound
        said = " ".join([*references, shown.question(subject.case)[-500:]])
        return bound[0].lower().strip("$€£ ") not in said.lower() and not _ASKS_LIMIT.search(said)
    is_figure = output[end - 1].isdigit() and output[start].isdigit()
    if is_figure and is_operand(output, places[0]) and not any(map(has_operand, references)):
        return True
    return bool(_TAKEN_BACK.match(output, end) or (is_figure and _OR_ANOTHER.match(output, end)))
