"""A small app that logs each answer.

python examples/shop.py "Can I return boots?"
evaltui answers.jsonl --follow
"""

import sys
import time

import evaltui

POLICIES = {
    "return": "You can return anything within 60 days.",
    "shipping": "Shipping is free on orders over $50.",
}


def retrieve(question: str) -> list[str]:
    return [policy for word, policy in POLICIES.items() if word in question.lower()]


def answer(question: str) -> str:
    """Your app would call a model here."""
    return " ".join(retrieve(question)) or "Sorry, I don't have that information."


def main(questions: list[str]) -> None:
    with evaltui.Log("answers.jsonl") as log:
        for question in questions:
            started = time.perf_counter()
            reply = answer(question)
            elapsed = 1000 * (time.perf_counter() - started)
            log.add(input=question, output=reply, context=retrieve(question), latency_ms=elapsed)
            print(reply)


if __name__ == "__main__":
    main(sys.argv[1:])
