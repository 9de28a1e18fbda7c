"""One test for each golden case: `pytest examples/test_shop.py`."""

from pathlib import Path

import pytest
from shop import answer, retrieve

import evaltui

# With no path, it is the project's own golden.jsonl.
GOLDEN = evaltui.golden_cases(Path(__file__).with_name("shop-golden.jsonl"))


@pytest.mark.parametrize("case", GOLDEN)
def test_golden(case: evaltui.Case) -> None:
    evaltui.assert_answer(case, {"output": answer(case.input), "context": retrieve(case.input)})
