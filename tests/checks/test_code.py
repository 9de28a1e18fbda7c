"""Code asserts nothing, with a fence or without."""

import pytest

from tests.checks.test_reference import check

SOURCES = ["The shop has 630 customers. Its table is orders, with the columns name and total."]


def marks(output):
    found = check(output, context=SOURCES).findings
    return [output[finding.start : finding.end] for finding in found]


@pytest.mark.parametrize(
    "code",
    [
        "SELECT name, total * 1.19\nFROM orders\nLIMIT 250",
        "select name from orders where total > 450",
        "WITH big AS (SELECT name FROM orders LIMIT 250) SELECT * FROM big",
        "import math\n\ndef gross(total):\n    return math.ceil(total * 1.19) + rates[4]",
        "    if not orders:\n        return 0.0\n\n    return round(sum(orders), 17)",
        "function wait() {\n  sleep(1500);\n}",
        "Like this:\n```\nlimit = 250\n```",
    ],
)
def test_code_gets_no_marks(code):
    assert marks(code) == []


def test_the_prose_after_code_is_checked():
    assert marks("SELECT name FROM orders LIMIT 250;\n\nThe shop has 730 customers.") == ["730"]


@pytest.mark.parametrize("opening", ["Select a plan from the menu.", "import duties are due."])
def test_prose_that_opens_like_code_is_checked(opening):
    assert "730" in marks(f"{opening} The shop has 730 customers.")


def test_a_guard_still_holds_code_with_no_fence_to_the_sources():
    guard = {"grounded_numbers": True}
    query = "SELECT name FROM orders WHERE total > 450"
    assert check(query, context=SOURCES, expect=guard).verdict == "fail"
