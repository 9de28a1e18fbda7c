import pytest

from evaltui.measure.compare.changes import differences, retrieval_change
from evaltui.measure.compare.stale import find_stale
from evaltui.model import Case, Passage

WINDOW = "Returns are taken within {} days of delivery."
DESK = "Write to our desk in {} for a refund."
FEE = "Exchanges are {} for all members of the club."


@pytest.mark.parametrize(
    ("before", "after", "answer", "verdict", "expected"),
    [
        (WINDOW.format(90), WINDOW.format(60), "You have 90 days.", "unchecked", "90 days"),
        (WINDOW.format(90), "You get 60 days.", "It is ninety days, no more.", "pass", "90 days"),
        (WINDOW.format(90), WINDOW.format(60), "90", "fail", "90 days"),
        ("It costs $1,200.", "It costs $1,500.", "That is 1200 dollars.", "fail", "$1,200"),
        (DESK.format("Leeds"), DESK.format("York"), "Send it to Leeds.", "unchecked", "Leeds"),
        (FEE.format("free"), FEE.format("charged"), "They are free.", "fail", "free"),
        ("Yes, we ship there.", "No, not any more.", "Yes, of course.", "fail", "Yes"),
        (WINDOW.format(90), WINDOW.format(60), "You have 60 days.", "pass", None),
        (WINDOW.format(90), WINDOW.format(60), "It was 90 days, now 60 days.", "unchecked", None),
        (WINDOW.format(90), WINDOW.format(60), "You have 45 days, or pay $90.", "fail", None),
        (WINDOW.format(90), "You have ninety days.", "You have 90 days.", "unchecked", None),
        (FEE.format("free"), FEE.format("gratis"), "They are free.", "unchecked", None),
        (
            "The CEO is Ana Ruiz.",
            "Ken Ito leads it now.",
            "Ana Ruiz does.",
            "unchecked",
            "Ana Ruiz",
        ),
        ("The CEO is Ana Ruiz.", "Ken Ito leads it now.", "Ana Ruiz, then Ito.", "fail", None),
        ("Within 30 days.", "Within 2 months.", "You have 30 days.", "unchecked", "30 days"),
        ("Within 30 days.", "Within one month.", "You have 30 days.", "fail", None),
        ("Within 14 days.", "Within 2 weeks.", "You have 14 days.", "fail", None),
        ("Shipping costs $5.", "Shipping is free.", "It is $5.", "fail", "$5"),
        ("Call Support today.", "Contact Support today.", "Call Support.", "unchecked", None),
        ("Step 1 is next.", "Step 2 is next.", "See [1].", "fail", None),
    ],
)
def test_a_changed_reference(before, after, answer, verdict, expected):
    stale = find_stale(Case(reference=[before]), Case(reference=[after], output=answer), verdict)
    assert (stale and stale.old) == expected


def test_a_changed_source():
    def case(*texts):
        return Case(output="You have 90 days.", context=[Passage(text) for text in texts])

    earlier = case("We ship to Norway.", WINDOW.format(90))
    assert find_stale(earlier, case(WINDOW.format(60)), "fail") == ("90 days", "60 days", "source")
    assert not find_stale(earlier, case(WINDOW.format(60), "Members have 90 days."), "fail")
    assert not find_stale(earlier, case("Repairs take 60 days."), "fail")


def test_passages_lost_gained_and_edited():
    kept, lost, gained = Passage("We ship to Norway.", "a"), Passage("Boots.", "b"), Passage("Hats")
    old, new = (Passage(WINDOW.format(days), "c") for days in (90, 60))
    renamed = Passage("We ship  to Norway.", "z")
    assert retrieval_change([kept, lost, old], [new, gained, renamed]) == (
        [lost],
        [gained],
        [(old, new)],
    )


def test_settings_that_differ():
    base = {"model": "a", "sampling": {"temperature": 0, "seed": 1}}
    new = {"model": "a", "sampling": {"temperature": 0.7, "seed": 1}, "tools": ["search"]}
    assert differences(base, new) == {"sampling.temperature": (0, 0.7), "tools": (None, ["search"])}
