"""A few cases that the core's tests share."""

POLICY = ["Unworn footwear can come back within 60 days."]
SHOP = [
    {
        "id": "fine",
        "input": "Sandals?",
        "output": "Within 60 days.",
        "context": POLICY,
        "score": 0.9,
    },
    {
        "id": "wrong",
        "input": "Boots?",
        "output": "Sure, within 90 days.",
        "reference": "Only unworn ones, within 60 days of delivery.",
        "context": POLICY,
        "passed": False,
        "score": 0.1,
    },
    {"id": "meh", "input": "Clogs?", "output": "Ask a shop.", "context": POLICY, "score": 0.4},
]


def numbered(count, **extra):
    return [
        {"id": f"c{n}", "input": f"Question {n}?", "output": f"Answer {n}.", **extra}
        for n in range(count)
    ]


def scores_given(cli):
    rows = cli("cases", "--all", "--json").rows
    return {
        c["id"]: [r["score"] or r["verdict"] for r in c["reviews"]] for c in rows if c["reviews"]
    }
