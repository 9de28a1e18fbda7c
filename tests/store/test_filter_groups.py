"""OR and parentheses in filters."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evaltui.ingest import selecting
from evaltui.store import terms
from evaltui.store.filters import searched_words
from evaltui.store.terms import FilterError
from evaltui.stored import View

ROWS = [
    {"id": "1", "output": "Honey cake :) 1) mix", "passed": False, "scores": {"judge": 0.2}},
    {"id": "2", "output": "Lentil soup or stew (60 days).", "passed": True, "tags": ["hot"]},
    {"id": "3", "output": "Error: payment in foo(bar), f(a, b), go() :(", "passed": False},
]


@pytest.fixture
def find(ws, load):
    run = load([row | {"input": "?"} for row in ROWS])
    load([{"id": "9", "input": "?", "output": "Lentil honey, in another run."}], name="other")

    def ids(query):
        found = selecting.whole_cases(ws, View((run.id,), query))
        return "".join(sorted(stored.case.id for stored in found))

    return ids


def test_alternatives_and_groups(find):
    expected = {
        "honey OR lentil": "12",
        "honey or lentil": "",
        "soup or stew": "2",
        "is:fail honey OR lentil": "12",
        "is:fail (honey OR lentil)": "1",
        "is:fail AND ( honey OR lentil )": "1",
        "-(honey OR lentil)": "3",
        "-(judge<0.5 OR tag:hot)": "3",
        "-(-(is:fail) OR -honey)": "1",
        '("Error: payment" OR (tag:hot is:pass))': "23",
        '"Error: payment"': "3",
        '("(60" OR "cake :)")': "12",
        '"OR"': "23",
    }
    assert {query: find(query) for query in expected} == expected


def test_brackets_in_text_are_text(find):
    expected = {
        "foo(bar)": "3",
        "foo(": "3",
        "()": "3",
        "f(a, b)": "3",
        "f(a, b) OR honey": "13",
        "(60 days).": "2",
        "1)": "1",
        ":)": "1",
        ":) OR lentil": "12",
        "(:( OR :))": "13",
        "(lentil OR foo(bar))": "23",
    }
    assert {query: find(query) for query in expected} == expected


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("(honey OR lentil", "never closed"),
        ("honey OR lentil)", "never opened"),
        ("(honey))", "never opened"),
        ("honey OR", "each side"),
        ("(OR honey)", "each side"),
        ("( )", "nothing between"),
        ("tag:(hot OR cold)", "tag:a OR tag:b"),
        ("(" * 50 + "a" + ")" * 50, "deep"),
        (" OR ".join(["a"] * 2000), "at most 300"),
    ],
    ids=lambda text: text[:20],
)
def test_a_malformed_filter_is_refused(find, query, hint):
    with pytest.raises(FilterError, match=hint):
        find(query)


def test_the_stated_limits_work(find):
    assert find(" OR ".join(["honey"] * terms.MOST_TERMS)) == "1"
    deep = "soup OR cake -(" * terms.MOST_LEVELS + "is:disputed OR x" + ")" * terms.MOST_LEVELS
    assert find(deep) == "12"


def test_a_filter_makes_sense_at_every_key(find):
    typed = 'is:fail -(lentil OR ("error: pay" foo(bar)))'
    for end in range(len("is:fail"), len(typed) + 1):
        find(terms.completed(typed[:end]))
    assert terms.completed("is:fail (honey OR ") == "is:fail (honey)"
    assert terms.completed('(a OR "b OR') == '(a OR "b OR")'
    assert terms.completed("a OR -(") == "a"


def test_only_wanted_words_are_marked():
    assert searched_words("a OR (output:b -c) -(d OR -e) tag:f") == ["a", "b", "e"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.lists(st.sampled_from([*'()-" :\\', " OR ", " AND ", "honey", "tag:"])).map("".join))
def test_any_mix_gives_cases_or_a_hint(find, query):
    try:
        assert set(find(query) + find(terms.completed(query))) <= set("123")
    except FilterError as error:
        assert str(error).endswith(".")
