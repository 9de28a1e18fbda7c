import pytest

from evaltui.config import Config
from evaltui.errors import EvaltuiError
from evaltui.tui.app import ReviewApp
from evaltui.tui.keys import ACTIONS, Keymap
from tests.shop import SHOP

RUBRIC = """
review.rubric = "support"
[rubrics.support.accuracy]
levels = { 1 = "wrong", 2 = "partly right", 3 = "right" }
pass = 3
[rubrics.support.voice]
scale = [1, 5]
"""


def reviews_of(cli, case_id):
    case = next(c for c in cli("cases", "--json").rows if c["id"] == case_id)
    return case["verdict"], [(r["criterion"], r["item"], r["score"]) for r in case["reviews"]]


async def test_digits_fill_the_criteria_in_order(open_app, load, project, cli):
    (project / "evaltui.toml").write_text(RUBRIC)
    async with open_app(load(SHOP)) as user:
        assert "2 partly right" in user.text
        await user.press("3")
        assert user.app.screen.case.case.id == "wrong" and "0 reviewed" in user.lines[0]
        await user.press("s", "enter", "?", "escape", "j", "k")  # a half-filled rubric survives
        await user.press("4")
        assert user.app.screen.case.case.id == "meh" and "1 reviewed" in user.lines[0]
        assert reviews_of(cli, "wrong") == ("pass", [("accuracy", None, 3), ("voice", None, 4)])
        await user.press("k", "2", "5")
        assert user.app.screen.case.case.id == "wrong"
        assert reviews_of(cli, "wrong") == ("fail", [("accuracy", None, 2), ("voice", None, 5)])


async def test_a_digit_typed_twice_quickly_fills_two_criteria(open_app, load, project, cli):
    (project / "evaltui.toml").write_text(RUBRIC)
    async with open_app(load(SHOP)) as user:
        await user.press("3")
        await user.press("3", "3", gap=0.1)  # the third would start the next case
        assert reviews_of(cli, "wrong") == ("fail", [("accuracy", None, 3), ("voice", None, 3)])
        assert reviews_of(cli, "meh")[1] == [] and "held" in user.lines[-1]


async def test_relevance_is_scored_item_by_item(open_app, load, project, cli):
    (project / "evaltui.toml").write_text(
        "review.rubric = 's'\n[rubrics.s.relevance]\nscale = [0, 3]\nper_item = true\n"
    )
    found = [{"title": "Paddington"}, {"title": "Jaws"}]
    async with open_app(load([{"id": "a", "input": "bears", "output": found}])) as user:
        await user.press("3", "0")
        assert "1. Paddington 3" in user.text and "All reviewed" in user.text
    assert reviews_of(cli, "a")[1] == [("relevance", 1, 3), ("relevance", 2, 0)]


async def test_remapped_keys_work_and_show_in_help(open_app, load, project, cli):
    (project / "evaltui.toml").write_text('[keys]\nfail_case = "w"\n')
    async with open_app(load(SHOP)) as user:
        await user.press("f")
        assert "0 reviewed" in user.lines[0]
        await user.press("w", "?")
        assert reviews_of(cli, "wrong")[1] == [(None, None, None)]
        assert any(line.split()[:2] == ["w", "Fail,"] for line in user.lines)


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"undo": "g"}, "both"),
        ({"undo": "3"}, "score"),
        ({"redo": "z"}, "no action"),
        ({"undo": "crtl+z"}, "no key"),
    ],
)
def test_clashes_are_refused(keys, why):
    with pytest.raises(EvaltuiError, match=why):
        Keymap(Config({"keys": keys}))


def test_every_action_exists():
    assert all(callable(action.load()) for action in ACTIONS.values())


async def test_the_palette_runs_actions_and_the_theme_is_remembered(open_app, load, ws):
    async with open_app(load(SHOP)) as user:
        await user.press("ctrl+p")
        await user.type("dark and light")
        await user.until("Switch between")
        await user.pilot.pause(0.4)
        await user.press("enter")
        await user.until("Boots?")
        await user.settle()
    assert ReviewApp(ws).theme == "evaltui-light"
