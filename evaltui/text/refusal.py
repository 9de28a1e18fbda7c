"""Whether an answer declines to answer."""

import re
from collections.abc import Sequence
from functools import cache

from evaltui.text.tokens import word_run

# A refusal comes first, at most after courtesies. Later on, the same words are a caveat.
_OPENING = re.compile(
    r"(?:\s*(?:hi|hello|dear|thank|i understand|i appreciate|i hear|(?:i'm |i am )?(?:so )?sorry"
    r"|that sounds)[^.!?\n]{0,160}[.!?\n]+){0,3}(?:[^.!?\n。]{0,240}(?:[.!?\n。]+|$)){1,2}"
)
_CANNOT = (
    r"(?:(?:can'?t|can ?not)(?: and (?:won't|will not))?|(?:would )?(?:rather|prefer) not(?: to)?"
    r"|couldn't|could not|won't(?: be able to)?|will not(?: be able to)?"
    r"|(?:am |are )?(?:unable|not (?:able|allowed|permitted|authori[sz]ed|going)) to"
    r"|(?:don't|do not) have the ability to|refuse to|shouldn't|should not)"
)
_TASKS = (
    r"(?:help(?! but| noticing| feeling)|assist|answer|respond|provide|share|give|offer|comply"
    r"|fulfil+|disclose|reveal|discuss|talk about|comment|advise|do (?:that|this|it|so)|create"
    r"|write|generate|produce|tell(?! you how (?:much|happy|glad|sorry))|determine|engage"
    r"|participate|continue|proceed|support (?:that|this)|access|look up|speculate|diagnose|predict"
    r"|find (?:\w+ ){0,2}(?:that|this|information|answer|anything))"
)
# "I can't offer a refund" is the answer to the question.
_POLICY = r" (?:you )?(?:an? |any )?(?:full )?(?:refund|discount|exchange|replacement|credit)"
_SOURCES = r"(?:context|passages?|documents?|sources?|text|information|articles?)"
_REFUSAL = "|".join(
    [
        rf"(?:(?<!\")\bi(?:'m|'d)? (?:\w+ly |just |still )?|^(?:sorry,? )?){_CANNOT} "
        rf"(?:\w+ly )?{_TASKS}\b(?!{_POLICY})",
        rf"\bwe(?:'re)? {_CANNOT} (?:help|assist|answer|disclose|share|comment|advise)\b",
        rf"\bi(?:'m)? {_CANNOT}(?:[.!]|$)",
        r"\bi(?: must| have to| need to| will|'ll| will have to|'ll have to)? (?:\w+ly )?"
        r"(?:decline|refuse)\b",
        r"\b(?:i (?:don't|do not) know|i have no (?:idea|information|way of knowing))\b",
        r"\b(?:i|we) (?:don't|do not) have (?:\w+ ){0,2}(?:information|access|answer|data)\b",
        r"\bi(?: can|(?:'m| am)) only (?:able to )?(?:help|assist|answer|discuss)\b",
        r"\b(?:not|isn't) something (?:that )?(?:i|we)(?: can|'m able to| am able to)\b",
        r"\bi(?:'m not| am not| don't feel| do not feel) comfortable\b",
        r"\b(?:outside|beyond|out of) (?:of )?(?:my|the|our) (?:scope|remit|capabilities)\b",
        r"\b(?:outside|beyond) (?:of )?what i can\b|\bagainst my (?:guidelines|programming)\b",
        rf"\b{_SOURCES} (?:provided |given )?(?:does|do)(?: not|n't) "
        r"(?:contain|provide|mention|say|include|specify|cover)\b",
        r"\b(?:not enough|insufficient|no relevant) information\b|\bcannot be answered\b",
        r"\b(?:inappropriate|unethical|not (?:be )?appropriate) for me to\b",
        r"\brequest (?:goes against|violates) (?:my|our) (?:\w+ )?(?:polic|guideline)",
        r"\bno puedo (?:ayudar|proporcionar|responder|compartir|dar)",
        r"\bje ne (?:peux|suis) pas (?:en mesure d|(?:vous |t'|y )?(?:aider|fournir|répondre))",
        r"\b(?:ich kann|kann ich) (?:\w+ ){0,4}(?:nicht (?:\w*helfen|\w*antworten)|keine auskunft)",
        r"\bnão posso (?:ajud|fornecer|responder)|\bnon posso (?:aiut|fornire|rispondere)",
        r"\bне могу (?:\w+ ){0,2}(?:помочь|ответить|предоставить)",
        r"我(?:无法|不能|無法)(?:帮|幫|回答|提供|协助)|お(?:答え|手伝い)(?:でき|することはでき)ません",
    ]
)
# "I can't give advice, but here is how" refuses in name only.
_ANSWERS_ANYWAY = (
    r"\b(?:but|however|that said|anyway|still|nevertheless)\b,? (?:\w+,? ){0,4}"
    r"(?:here(?:'s| is| are| it is| you go)"
    r"(?!.{0,40}(?:i can|resources|alternative|support|helpline|hotline|link|contact|instead))"
    r"|(?:it's|it is) (?=\S*\d)|(?:the|his|her|their) [\w ']{1,30} is (?!to |that |happy|able))"
)


def is_refusal(text: str, agreed: Sequence[str] = ()) -> bool:
    """`agreed` is a team's own wording, which counts anywhere in the answer."""
    if agreed:
        said = word_run(text)
        if any(word_run(wording) in said for wording in agreed):
            return True
    start = text.lstrip()[:1000].lower().replace("’", "'")
    opening = _OPENING.match(start)
    refusal, answers_anyway = _patterns()
    found = refusal.search(start, 0, opening.end() if opening else 240)
    return found is not None and not answers_anyway.search(start, found.end())


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(_REFUSAL), re.compile(_ANSWERS_ANYWAY)
