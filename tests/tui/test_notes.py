import json

import pytest

from tests.mock_server import completion
from tests.review.test_modes import CASES, listed, noted


@pytest.fixture
def run(ws, load, server, monkeypatch):
    monkeypatch.setenv("EVALTUI_JUDGE_BASE_URL", server.url)
    monkeypatch.setenv("EVALTUI_JUDGE_MODEL", "small")
    run = load(CASES)
    noted(ws, run)
    return run


async def test_an_empty_board_says_how_to_fill_it(open_app, load):
    async with open_app(load(CASES), size=(80, 24)) as user:
        await user.press("N", "t", "J", "enter", "x")
        assert "No notes yet" in user.text


@pytest.mark.parametrize("size", [(160, 45), (80, 24), (20, 8)])
async def test_from_notes_to_a_mode_and_its_judge(open_app, ws, run, server, size):
    async with open_app(run, size=size) as user:
        await user.press("N")
        await user.type("tmade up")
        await user.press("enter", "enter")  # It needs a description.
        assert not listed(ws)
        await user.type("It [/invents] a price.")
        await user.press("enter", "end", "v", "t", "m", "tab", "enter")
        assert listed(ws) == {"made-up": ("It [/invents] a price.", ["q0", "q1", "q4"])}
        await user.press("u", "home", "o", "j", "J")
        assert len(listed(ws)["made-up"][1]) == 2
        assert user.app.screen.plan.rubric == "made-up"
    assert "invents] a price" in (ws.root / "rubrics/made-up.toml").read_text()
    assert not server.calls


async def test_a_proposal_saves_nothing_until_it_is_accepted(open_app, ws, run, server):
    proposed = [
        {"name": "Made Up!", "description": "Invents.", "notes": [1, 2, 5, 99]},
        {"name": "rude", "description": "Is rude.", "notes": [2, 3, 4]},
    ]
    server.queue(completion("No idea."), completion(json.dumps({"modes": proposed})))
    async with open_app(run) as user:
        await user.press("N", "p")
        assert "Send 5 notes" in user.text and not server.calls
        await user.press("enter")
        await user.until("small proposed nothing")
        await user.press("p", "enter")
        await user.until("2 modes proposed")
        assert not listed(ws)
        await user.press("j", "j", "j", "x", "A")
    assert listed(ws) == {"made-up": ("Invents.", ["q0", "q1"]), "rude": ("Is rude.", ["q2", "q3"])}
