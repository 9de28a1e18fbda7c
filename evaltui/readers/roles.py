"""What a column's name says about its role, in any case or spelling."""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from evaltui.readers.languages import LINKING, SPELLINGS


class Hint(NamedTuple):
    role: str
    rank: int = 0  # lower is surer
    qualifier: str = ""  # what else the name says, such as the model in `gpt4_answer`


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Names are singular and run together. Earlier groups, split by `|`, are surer.
_NAMES = {
    "id": "id | caseid testid testcaseid sampleid exampleid questionid qid queryid taskid itemid"
    " instanceid promptid evalid customid uid uuid | requestid traceid | testname casename",
    "input": "input | question userinput userquestion userquery usermessage userprompt query"
    " | prompt instruction problem inputtext questiontext"
    " prompttext querytext utterance message conversation chat dialogue dialog"
    " | q request task attack user human src sourcetext sourcesentence turn transcript"
    " | text sentence",
    "system": "systemprompt systemmessage systeminstruction | system",
    "choices": "choice option answerchoice answeroption",
    "history": "history chathistory conversationhistory previousmessage previousturn",
    "output": "output response prediction completion generation pred predict predicted generated"
    " actual actualresult actualvalue reply ypred"
    " | answer answertext | hypothesis hyp mt candidate assistant bot ai result"
    " searchresult got a raw",
    "reference": "reference | expected groundtruth gold golden target ideal truth gt ref ytrue tgt"
    " expectation goldstandard standardanswer answerkey referencesolution"
    " | label true solution highlight bestanswer",
    "context": "context | retrievedcontext retrievalcontext | passage"
    " chunk evidence document doc sourcedocument sourcedoc sourcenode knowledge retrieved retrieval"
    " ctx snippet article | source",
    "passed": "passed | pass passfail ispass ispassed correct iscorrect verdict success testresult"
    " evalresult accurate isaccurate ok answerok tasksuccess"
    " | outcome status judgement judgment resolved solved",
    "failed": "failed fail isfailed isfailure incorrect isincorrect iswrong",
    "error": "error | errormessage errormsg exception crash err llmerror errorllm apierror"
    " generationerror requesterror callerror",
    "model": "model | modelname modelid llm llmname llmmodel engine generator targetmodel",
    "prompt_version": "promptversion",
    "tags": "tag",
    "timestamp": "timestamp | createdat created datetime ts tstamp startedat starttime | date time",
    "latency_ms": "latencyms | durationms responsetimems elapsedms timems | latency duration"
    " responsetime elapsed elapsedtime second",
    "cost": "cost | costusd totalcost totalcostusd usd",
    "input_tokens": "inputtoken | prompttoken tokenin",
    "output_tokens": "outputtoken | completiontoken tokenout generatedtoken",
    "max_tokens": "maxtoken | maxnewtoken maxcompletiontoken maxoutputtoken",
    "finish_reason": "finishreason | stopreason donereason",
    "feedback": "feedback | userfeedback thumb thumbup userthumb vote",
    "comment": "comment | usercomment feedbackcomment feedbacktext",
    "reasoning": "reasoning | reasoningcontent thinking chainofthought thought think"
    " modelreasoning modelthinking reasoningtrace thinkingcontent thinkingtrace thoughtprocess"
    " thinkingprocess reasoningprocess thinkingtext reasoningtext",
    "steps": "step | toolcall",
    "keywords": "expectedanswerkeyword answerkeyword"
    " | mustinclude expectedkeyword requiredkeyword mustcontain shouldcontain",
}
_RIGHT = word_set(
    "expected gold golden reference ref target true truth correct ideal groundtruth ground gt human"
    " desired canonical right accepted acceptable sme expert oracle official real"
)
_MADE = word_set(
    "generated predicted pred model actual llm ai bot assistant chatbot system candidate agent rag"
    " gen machine final our my submitted"
)
_FOUND = word_set("detected selected chosen got observed returned used matched found extracted")
ANSWERS = word_set("answer response output completion reply prediction generation pred")
_PASSAGES = word_set("context passage chunk document doc source snippet evidence excerpt")
_RETRIEVED = word_set(
    "retrieved retrieval relevant supporting top rag source input text content used"
)
_NO_PASSAGES = word_set("preview cited section heading hint")
_ASKERS = word_set("user customer client patient")
_QUESTIONS = word_set("question query prompt input")
METRICS = word_set(
    "score grade rating accuracy acc f precision recall bleu rouge rougel rougelsum meteor chrf"
    " bertscore comet bleurt similarity faithfulness relevance relevancy correctness coherence"
    " fluency helpfulness groundedness toxicity hallucination bias harmfulness completeness"
    " conciseness consistency quality em match perplexity ndcg mrr wer cer reward factuality"
    " safety clarity metric star overlap utilization"
)
# A name with one of these describes an answer; it does not hold one.
_ABOUT = word_set(
    "token length len count num number n id idx index type format time ms sec second s latency"
    " duration cost status start end word char path file url hash version name language lang"
    " confidence prob probability logprob reason reasoning explanation rationale comment note"
    " error is has ok valid pass passed key keyword tool schema template option choice embedding"
    " at date header size feedback title category source eval evaluation judge grader verdict"
    " config param setting temperature usage metadata meta judgment judgement critique"
    " incorrect wrong distractor ts timestamp provider backend attempt kind contain include"
)
# These name a score only over numbers: `tone` may as well be "formal".
CRITERIA = word_set(
    "tone style grammar empathy readability truthfulness usefulness creativity naturalness adequacy"
    " politeness harmlessness honesty specificity depth overall average point"
)
JUDGES = word_set("judge grader evaluation eval grading review annotation judgment judgement")
REASONS = word_set("reason reasoning explanation rationale justification")
REMARKS = REASONS | word_set(
    "note comment remark feedback critique analysis why detail issue failure criteria rubric"
    " error stdout stderr traceback strength weakness"
)
GIVEN = word_set("expected gold golden reference ref correct true ground gt")
EXTRACTED = word_set("extracted parsed")  # from an answer
EARLIER = word_set("draft initial first original")  # than the final answer
OF_THE_DATA = word_set("original orig dataset given")
_GRADING = METRICS | JUDGES | word_set("verdict judgment judgement status outcome result")
_UNSCORED = word_set("n num number count has confidence expected min max threshold passing chunk")
_DRAFTS = word_set("raw full extracted parsed normalized normalised clean cleaned")
_SETUPS = word_set(
    "baseline base finetuned tuned ft sft dpo lora rag vanilla naive new old revised updated"
    " previous before after with without control treatment zero few shot chosen rejected openai"
    " anthropic no cot adapter left right"
)
_UNITS = word_set("s sec second ms millisecond")
_MODEL = re.compile(
    r"(chat)?gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|phi\W?\d|o[134]\b"
    r"|kimi|glm|nemotron|sonnet|haiku|opus|model[\W_]*([a-d]|\d)$"
    r"|[a-z][\w.-]*[-:]\d+(\.\d)?[bm](\b|_)"  # any name with a count of parameters
)
_EXACT = {
    name: Hint(role, rank)
    for role, groups in _NAMES.items()
    for rank, group in enumerate(groups.split("|"))
    for name in group.split()
}
_SIDES = _RIGHT | _MADE | _FOUND | ANSWERS
_KNOWN = _RIGHT | _MADE | ANSWERS | _PASSAGES | _RETRIEVED - {"used"}  # not `ref` and `used`
_KNOWN |= word_set("summary text label score solution")
_MOST_NAMES = 20_000  # a sheet may have 16,384 columns
_NOISE = re.compile(r"['’]s\b|\(s\)(?<=[a-z]{3}...)|(?i:\((y/n|yes/no|t/f|true/false|0/1|1/0)\))")
_HASH = re.compile(r"[\da-f-]{12,}")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")


def _plain(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.category(letter).startswith("M"))


def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "us", "is", "bias")):
        return word
    if word.endswith("sses"):
        return word[:-2]
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})  # as typed where a key is ASCII
_ENGLISH = {
    _singular(spelling): word
    for word, spellings in SPELLINGS.items()
    for spelling in _plain(f"{spellings} {spellings.translate(_UMLAUTS)}").split()
}


@lru_cache(maxsize=_MOST_NAMES)
def words(name: str) -> tuple[str, ...]:
    """`goldAnswers`, `Gold answer` and `GOLDANSWER` all give `gold`, `answer`, in English."""
    plain = _plain(_NOISE.sub("", name)).replace("の", " ")
    found = [word.lower() for word in _WORD.findall(plain)]
    found[1:-1] = [word for word in found[1:-1] if word not in LINKING]
    return tuple(part for word in found for part in _parts(_singular(word)))


def _parts(word: str) -> tuple[str, ...]:
    """German and Chinese run two words together, and so do some programmers."""
    for cut in range(2, min(len(word), 12)) if word not in _ENGLISH else ():
        halves = word[:cut], word[cut:]
        if all(half in _KNOWN or half in _ENGLISH for half in halves):
            return tuple(_ENGLISH.get(half, half) for half in halves)
    return (_ENGLISH.get(word, word),)


@lru_cache(maxsize=_MOST_NAMES)
def hint(name: str) -> Hint | None:
    if _HASH.fullmatch(name):
        return None
    parts = words(name)
    if exact := _EXACT.get("".join(parts)):
        return exact
    if parts and parts[-1] in _UNITS:
        timed = _EXACT.get("".join(word for word in parts[:-1] if word != "in"))
        if timed and (timed.role == "latency_ms" or parts[0] == "time"):
            return Hint("latency_ms", 1)
    found = set(parts)
    if found & METRICS:
        # `format_score` is a score, and `score_format` is not.
        cut_off = parts[-2:-1] in (("at",), ("f",))  # `recall_at_5`, `token_f1`
        about = parts[-1] not in METRICS and not cut_off and found & (_ABOUT - JUDGES)
        return None if about or found & _UNSCORED else Hint("score")
    if re.search(r"\w[,;\t]\w", name):
        return None  # a whole header in one cell
    if len(parts) > (8 if is_model_name(name) else 5) or parts[-1:] == ("by",):
        return None
    if found & (_ABOUT - {"source", "category", "title", "choice", "option"}):
        return None
    return _compound(name, parts)


def _compound(name: str, parts: tuple[str, ...]) -> Hint | None:
    found = set(parts)
    rest = " ".join(word for word in parts if word not in _RIGHT | _MADE | ANSWERS | {"text"})
    head = next((word for word in parts[::-1] if word in ANSWERS | _PASSAGES), "")
    if head in ("snippet", "excerpt") and found & ANSWERS:
        return Hint("output", 2)
    if head in _PASSAGES and not (found & ANSWERS and found & {"with", "without", "no"}):
        others = {word for word in found - _PASSAGES - _RETRIEVED if not word.isdigit()}
        # What should have been found, or only the start of what was, is not what the model saw.
        rank = 5 if others & (_RIGHT | _NO_PASSAGES) else 4 if others else 2
        return Hint("context", rank, "".join(filter(str.isdigit, parts)))
    if parts[:1] == ("retrieved",) and not found & ANSWERS:
        others = {word for word in found - _RETRIEVED if not word.isdigit()}
        rank = 5 if "reference" in others else 4 if others else 2
        return Hint("context", rank, "".join(filter(str.isdigit, parts)))
    if found & _RIGHT:
        # `answer_correct` may be a verdict, but `respuesta correcta` is the right answer.
        if found & _QUESTIONS - {"query"} or parts[-1] == "right" or _is_said_true(parts):
            return None
        if parts[-1] in ("agent", "model", "system", "correct") and not found & ANSWERS:
            return Hint("reference", 2, parts[-1])  # who should answer, or how many were right
        return Hint("reference", 1 if found & ANSWERS or not rest or rest.isdigit() else 2, rest)
    if found & ANSWERS:
        if found & _DRAFTS:
            return Hint("output", 2)
        return None if found & _ABOUT or parts[-1] == "code" else Hint("output", 0, rest)
    if parts and parts[0] in ("generated", "predicted", "actual", "gen", "translated", "hyp"):
        return Hint("output", 0 if not rest or "question" not in found else 2, rest)
    if parts[-1:] == ("predicted",):
        return Hint("output", 0, rest)
    if is_model_name(name) or parts in (("chosen",), ("rejected",)):
        return Hint("output", 0, " ".join(parts))
    if found & _MADE and found & word_set(
        "summary translation text label message sql result outcome choice option class"
    ):
        return Hint("output", 0, rest)
    if parts and parts[0] in _MADE and parts[-1] in ("solution", "patch"):
        return Hint("output", 2, rest)
    is_sent = parts and parts[0] in _ASKERS and parts[-1] in ("text", "email", "request")
    if is_sent or (parts and parts[-1] in _QUESTIONS | {"message"}):
        return Hint("input", 3)
    return None


def leaning(name: str) -> str | None:
    """The role that one word of a name points to, where the whole name says too little."""
    parts = words(name)
    if parts and (parts[0] in GIVEN or parts[-1] in ("reference", "truth", "gold")):
        return "reference"
    if not _GRADING.isdisjoint(parts[-1:]):
        return "score"
    made = ANSWERS.intersection(parts[-1:]) or (len(parts) > 1 and is_made_name(parts[0]))
    return "output" if made and not describes(name) and parts[-1] != "model" else None


def topic(name: str) -> str:
    """What a column is about, whoever gave it: `intent` in `gold_intent` and `detected_intent`."""
    return " ".join(word for word in words(name) if word not in _SIDES)


def is_right_name(name: str) -> bool:
    parts = words(name)
    return (
        not _RIGHT.isdisjoint(parts)
        and parts[-1] not in ("correct", "right")
        and not _is_said_true(parts)
    )


def _is_said_true(parts: tuple[str, ...]) -> bool:
    """`predicted_true` is the model's word, but `intent_true` is the right intent."""
    return parts[-1] == "true" and not (_MADE | ANSWERS | _ABOUT).isdisjoint(parts)


def is_made_name(name: str) -> bool:
    made = _MADE - {"final", "system", "actual"} | {"prediction", "generation", "completion"}
    return not made.isdisjoint(words(name))


def is_model_name(name: str) -> bool:
    return bool(_MODEL.match(name.strip().lower())) and not ANSWERS.intersection(words(name))


def as_written(name: str, qualifier: str) -> str:
    """The part of a name that holds its qualifier: `GPT-4o` in `GPT-4o Response`."""
    marks = set(qualifier.split())
    spans = [word.span() for word in _WORD.finditer(name) if marks & set(words(word[0]))]
    return name[spans[0][0] : spans[-1][1]] if spans else name


def is_setup_name(mark: str) -> bool:
    """Whether this tells one model or configuration from another, as `b`, `v2` and `tuned` do."""
    parts = words(mark)
    numbered = any(word.isdigit() or len(word) == 1 for word in parts)
    return numbered or names_a_setup(mark)


def names_a_setup(name: str) -> bool:
    """In words, as `tuned` and `gpt` do."""
    return bool(_MODEL.search(name.lower())) or not _SETUPS.isdisjoint(words(name))


def is_question_key(key: str) -> bool:
    """Whether a key is a whole sentence, and so the question or claim itself."""
    return key.endswith(("？", "。")) or (key.endswith(("?", ".")) and len(key.split()) > 2)


def is_exact(name: str) -> bool:
    return "".join(words(name)) in _EXACT


def describes(name: str) -> bool:
    """Whether a name says something about an answer, and so holds none."""
    return not _ABOUT.isdisjoint(words(name))


def role_of(name: str) -> str | None:
    found = hint(name)
    return found.role if found else None


def pick(values: Mapping[str, Any], role: str) -> str | None:
    """The key among an author's own that best fills `role`. There an `answer` is a reference."""
    return _pick(tuple(values), role)


@lru_cache(maxsize=1024)
def _pick(keys: tuple[str, ...], role: str) -> str | None:
    ranks = {key: found.rank for key in keys if (found := hint(key)) and found.role == role}
    if role == "reference":
        ranks |= {key: 2 for key in keys if hint(key) == Hint("output", 1)}
    return min(ranks, key=ranks.__getitem__, default=None)
