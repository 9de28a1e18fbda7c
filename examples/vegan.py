"""A check that only this team could write, with a highlight.

evaltui review recipes.jsonl --checks examples/vegan.py
"""

import re

import evaltui

ANIMAL = re.compile(
    r"\b(?<!vegan )(?<!peanut )(?<!coconut )(?<!oat )(?<!soy )"
    r"(honey|butter|milk|cream|cheese|eggs?|gelatine?|anchov(y|ies)|bacon)\b(?!-free)",
    re.IGNORECASE,
)


@evaltui.check
def vegan(case: evaltui.Case) -> evaltui.Result | None:
    if "vegan" not in case.input.lower():
        return None
    found = list(ANIMAL.finditer(case.output))
    names = ", ".join(dict.fromkeys(match[0].lower() for match in found))
    return evaltui.Result(
        passed=not found,
        explanation=f"uses {names}" if found else "",
        spans=[match.span() for match in found],
    )
