"""What an entry says of itself."""

import pytest

from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules
from evaltui.golden.entry import Entry


@pytest.mark.parametrize(
    ("reference", "only_guards"), [("Paris", False), ("https://example.com/" + "a" * 200, True)]
)
def test_a_reference_is_short_for_an_entry_as_it_is_for_the_checks(reference, only_guards):
    entry = Entry({"input": "Where is it?", "reference": reference})
    case = entry.case()
    case.output = "Lyon"
    assert entry.only_guards == only_guards
    assert assess(case, Rules()).verdict == ("unchecked" if only_guards else "fail")


def test_an_empty_wrong_answer_was_not_a_long_one():
    entry = Entry({"input": "Where is it?", "reference": "Paris", "origin": {"known_bad": " "}})
    assert not entry.needs_short_answer
