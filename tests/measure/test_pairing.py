from hypothesis import given, settings
from hypothesis import strategies as st

from evaltui.measure.identity import keys_by, pair_keys
from evaltui.measure.pairing import RunKeys, pair
from evaltui.model import Case, Message, Passage


def case(name="", question="", context=None, **more):
    return Case(name, input=question, context=[Passage(context)] if context else [], **more)


def pairs(base, new):
    found = pair(*(RunKeys.of(map(pair_keys, run)) for run in (base, new)))
    return sorted(
        tuple([at for at, n in enumerate(side) if n == number] for side in found)
        for number in set(found.base) - {-1}
    )


def test_an_authors_id_pairs_a_reworded_question_and_keeps_repeats_together():
    base = [case("a", "Boots?", "x"), case("b", "Hats?"), case("a", "Boots?", "y")]
    assert pairs(base, [case("b", "Caps?"), case("a", "Boots?")]) == [([0, 2], [1]), ([1], [0])]


def test_trace_ids_and_row_numbers_do_not_pair():
    base = [case("t1", "Boots?", auto_id=True), case("t2", "Hats?", auto_id=True)]
    new = [case("t1", "Hats?", auto_id=True), case("t2", "Socks?", auto_id=True)]
    assert pairs(base, new) == [([1], [0])]
    numbered = [case("1", "Boots?"), case("2", "Hats?")], [case("1", "Hats?"), case("2", "Boots?")]
    assert pairs(*numbered) == [([0], [1]), ([1], [0])]


def numbered(prefix, questions):
    return [case(f"{prefix}{n}", question) for n, question in enumerate(questions)]


def test_ids_that_count_positions_do_not_pair_different_questions():
    for prefix in ("", "case-", "Row "):
        assert pairs(numbered(prefix, "AB"), numbered(prefix, "AX")) == [([0], [0])]
    # Once one has moved, any prefix only counts.
    assert pairs(numbered("q", "ABC"), numbered("q", "XAY")) == [([0], [1])]


def test_an_id_whose_question_stands_under_another_does_not_pair():
    base = [case("boots", "A"), case("hats", "B"), case("socks", "C")]
    new = [case("boots", "X"), case("hats", "A"), case("socks", "C, reworded")]
    assert pairs(base, new) == [([0], [1]), ([2], [2])]


def test_numbers_that_an_author_gave_pair_reworded_prompts():
    assert len(pairs(numbered("sums/", "AB"), numbered("sums/", "XY"))) == 2
    assert pairs([case("4711", "Boots?")], [case("4711", "Any boots?")]) == [([0], [0])]
    same = [case("a", "Sum up.", "x"), case("b", "Sum up.", "y")]
    assert len(pairs(same, [case("a", "Summarise.", "x"), same[1]])) == 2


def test_context_counts_only_where_questions_repeat():
    base = [case("", "Boots?", "old"), case("", "Sum up.", "A"), case("", "Sum up.", "B")]
    new = [case("", "Sum up.", "B"), case("", " Boots?\n", "new"), case("", "Sum up.", "C")]
    assert pairs(base, new) == [([0], [1]), ([2], [0])]


def test_the_system_prompt_is_no_part_of_the_question():
    chat = [Message("system", "Be brief."), Message("user", "Boots?")]
    assert pairs([case("", chat)], [case("", "Boots?")]) == [([0], [0])]


def test_cases_with_nothing_to_go_by_stay_unpaired():
    assert pairs([Case()], [Case()]) == []


def test_a_key_of_ones_own():
    one = Case(meta={"doc": {"n": 7}}, variables={"topic": "boots"})
    assert [keys_by(one, key)[0] for key in ("meta.doc.n", "topic", "x")] == ["7", "boots", None]


RUN = st.lists(
    st.builds(case, *map(st.sampled_from, (["", "1", "2", "a"], ["", "p", "q"], [None, "x", "y"]))),
    max_size=6,
)


@settings(max_examples=200, deadline=None)
@given(RUN, RUN)
def test_order_and_sides_make_no_difference(base, new):
    expected = pairs(base, new)
    assert sorted((a, b) for b, a in pairs(new, base)) == expected
    flipped = [(sorted(len(base) - 1 - n for n in a), b) for a, b in pairs(base[::-1], new)]
    assert sorted(flipped) == expected
    assert all(a == b for a, b in pairs(base, base))
