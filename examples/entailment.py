"""Mark the sentences of an answer that its sources do not support, with a model on this machine.

    pip install torch transformers
    evaltui review summaries.jsonl --checks examples/entailment.py

ENTAILMENT_MODEL names another model on the Hugging Face hub, or a folder that holds one.
"""

import os
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module

import evaltui

MODEL = os.environ.get("ENTAILMENT_MODEL", "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
EVIDENCE_CHARS = 650  # the model learned from short premises, and its time grows with their length
LEAST_WORDS = 4  # a shorter sentence is a heading or a courtesy
SUPPORTED = 0.5


# The first case may have to wait for the model's download.
@evaltui.check(version=MODEL, timeout=900)
def entailment(case: evaltui.Case) -> evaltui.Result | None:
    """Scores an answer by its least supported sentence."""
    source = [sentence for passage in case.context for sentence in sentences(passage)]
    claims = [claim for claim in sentences(case.output) if len(claim.split()) >= LEAST_WORDS]
    if not source or not claims:
        return None
    support = {claim: load_model()(evidence(claim, source), claim) for claim in claims}
    unsupported = [claim for claim in claims if support[claim] < SUPPORTED]
    return evaltui.Result(
        score=min(support.values()),
        explanation="The model finds no support for this in the sources." if unsupported else "",
        quotes=unsupported,
    )


def sentences(text: str) -> list[str]:
    # No break after an initial or a title, as in "J. Smith", "U.S. Navy" and "Dr. Lee".
    end = r"(?<!\b[A-Z]\.)(?<!\b[DMSJ][rst]\.)(?<!\bMrs\.)(?<=[.!?])"
    parts = re.split(rf"(?:{end}|(?<=[.!?][\"”]))\s+(?=[^a-z])|\n+", text)
    return [part.strip() for part in parts if part.strip()]


def words(text: str) -> set[str]:
    """Their first letters only, so that "arrested" meets "arrests"."""
    return {word[:5] for word in re.findall(r"\w{3,}|\d+", text.lower())}


def evidence(claim: str, source: list[str]) -> str:
    """The sentences of the source that best cover the claim's words, in their own order."""
    wanted = words(claim)
    shared = {at: wanted & words(sentence) for at, sentence in enumerate(source)}
    chosen: dict[int, str] = {}
    room = EVIDENCE_CHARS
    while shared and room > 0:
        best = max(shared, key=lambda at: (len(shared[at] & wanted), len(shared[at])))
        if not chosen or len(source[best]) <= room:
            chosen[best] = source[best]
        room -= len(source[best])
        wanted -= shared.pop(best)
    return " ".join(chosen[at] for at in sorted(chosen))


@cache
def load_model() -> Callable[[str, str], float]:
    """Gives the chance that a premise entails a claim. Only the process that checks loads it."""
    transformers = import_module("transformers")
    classify = transformers.pipeline("text-classification", MODEL, top_k=None, dtype="float32")

    def chance(premise: str, claim: str) -> float:
        labels = classify({"text": premise, "text_pair": claim}, truncation=True, max_length=512)
        [entailed] = [each for each in labels if each["label"].lower().startswith("entail")]
        return float(entailed["score"])

    return chance
