import json

from evaltui.ingest.importing import import_paths
from evaltui.ingest.request import ImportOptions
from evaltui.review import position
from evaltui.store import reviews
from evaltui.tui.app import ReviewApp
from tests.shop import SHOP, numbered, scores_given


def on_screen(user):
    return user.app.screen.case.case.id


async def test_the_worst_case_opens_with_its_number_and_evidence_marked(open_app, load):
    async with open_app(load(SHOP)) as user:
        assert "3 cases · 1 failing · 0 reviewed" in user.lines[0]
        titles = next(line for line in user.lines if "Output" in line)
        assert titles.index("Input") < titles.index("Output") < titles.index("Reference")
        assert any(text.startswith("90") for text in user.styled("reverse"))
        assert any(text.startswith("60") for text in user.styled("underline"))
        await user.press("end")
        assert "The checks found nothing" in user.text and "unchecked" in user.text


async def test_a_narrow_window_puts_the_question_on_top(open_app, load):
    async with open_app(load(SHOP), size=(80, 24)) as user:
        row = {
            name: next(n for n, t in enumerate(user.lines) if f" {name} " in t)
            for name in ("Input", "Output", "Reference")
        }
        assert row["Input"] < row["Output"] == row["Reference"]
        assert "? help" in user.lines[-1]


async def test_a_long_context_opens_at_its_evidence(open_app, load):
    context = ["Filler about socks.\n" * 200 + SHOP[1]["context"][0] + "\nMore filler." * 50]
    async with open_app(load([SHOP[1] | {"context": context}])) as user:
        assert "Unworn footwear" in user.text and "Boots?" in user.text
        assert "↑ 1" in user.text and "↓ " in user.text


async def test_one_key_scores_saves_and_goes_on(open_app, load, cli):
    async with open_app(load(SHOP)) as user:
        await user.press("2")
        assert scores_given(cli) == {"wrong": [2]}
        assert on_screen(user) == "meh" and "wrong scored 2" in user.lines[-1]
        await user.press("p", "a", "f")
        assert on_screen(user) == "fine"
        assert scores_given(cli) == {"wrong": [2], "meh": ["pass"], "fine": ["fail"]}
        await user.press("7")
        assert "from 1 to 5" in user.text


async def test_a_held_key_is_ignored_visibly(open_app, load, cli):
    async with open_app(load(SHOP)) as user:
        await user.press("2")
        await user.press("2", "2", gap=0.03)
        assert scores_given(cli) == {"wrong": [2]} and "held" in user.lines[-1]


async def test_rescoring_an_earlier_case_stays_on_it(open_app, load, cli):
    async with open_app(load(SHOP)) as user:
        await user.press("2", "3", "backspace", "backspace", "5")
        assert on_screen(user) == "wrong"
        assert scores_given(cli) == {"wrong": [5], "meh": [3]}
        assert "1 failing" in user.lines[0]


async def test_undo_after_a_restart_leaves_the_case_unreviewed_with_its_score(
    open_app, load, cli, ws
):
    async with open_app(load(SHOP)) as user:
        await user.press("5")
    app = ReviewApp(ws)
    app.home.begin_at(*position.resume(ws))
    async with open_app(app=app) as user:
        assert on_screen(user) == "meh"
        await user.press("u")
        assert on_screen(user) == "wrong" and "1 failing · 0 reviewed" in user.lines[0]
        await user.press("u")
        assert "nothing to undo" in user.text
    worst = cli("cases", "--json").rows[0]
    assert (worst["reviews"], worst["scores"]["score"], worst["verdict"]) == ([], 0.1, "fail")
    assert [event.kind for event in reviews.every(ws.db)] == ["verdict", "undo"]


async def test_one_key_promotes_and_stays(open_app, load, project):
    async with open_app(load(SHOP)) as user:
        await user.press("g")
        assert on_screen(user) == "wrong" and "★" in user.lines[1] and "1 golden" in user.lines[0]
        assert (
            json.loads((project / "golden.jsonl").read_text())["reference"] == SHOP[1]["reference"]
        )


async def test_dismissing_a_finding_lowers_severity_for_good(open_app, load, cli):
    rows = [SHOP[1] | {"passed": None, "score": None}]
    load(rows, "twin")
    async with open_app(load(rows)) as user:
        before = user.app.screen.case.assessment.severity
        await user.press("x")
        assert not any(text.startswith("90") for text in user.styled("reverse"))
    load(rows, "later")
    for case in cli("cases", "--all", "--json").rows:
        assert case["severity"] < before
        assert "unsupported_number" not in [finding["check"] for finding in case["findings"]]


async def test_identical_errors_fold_into_one_row(open_app, load, cli):
    errors = [
        {"id": f"e{n}", "input": f"Q{n}", "error": f"429 retry in {n}.5s (req_{n}a)"}
        for n in range(30)
    ]
    async with open_app(
        load([*errors, *SHOP, {"id": "other", "error": "500 retry in 1.5s (req_1a)"}])
    ) as user:
        assert len(user.app.screen.queue) == 5 and "×30" in user.text
        await user.press("/")
        await user.type("429")
        await user.press("enter", "enter")
        assert len(user.app.screen.queue) == 30
        await user.press("escape", "f")
        assert len(scores_given(cli)) == 30


async def test_a_selection_is_one_step_to_undo(open_app, load, cli):
    async with open_app(load(SHOP)) as user:
        await user.press("v", "v", "1")
        assert scores_given(cli) == {"wrong": [1], "meh": [1]} and "2 cases scored 1" in user.text
        await user.press("u")
        assert scores_given(cli) == {}


async def test_a_count_opens_its_cases_and_tags_them(open_app, load, cli):
    async with open_app(load(SHOP)) as user:
        await user.press("c")
        assert "unsupported_number" in user.text
        await user.press("t")
        await user.type("numbers")
        await user.press("enter", "enter")
        assert on_screen(user) == "wrong" and len(user.app.screen.queue) == 1
        await user.press("escape", "escape", "j", "t", "n", "tab", "enter")
        await user.press("j", ".")
    assert [c["id"] for c in cli("cases", "--json", "--filter", "tag:numbers").rows] == [
        "wrong",
        "meh",
        "fine",
    ]


async def test_a_half_typed_group_filters_and_completes(open_app, load):
    async with open_app(load(SHOP)) as user:
        await user.press("/")
        await user.type("(clogs OR ")
        assert "/(clogs) 1 found" in user.lines[0]
        await user.type("-(is:unr")
        await user.press("tab", "enter")
        assert user.app.screen.view.filter == "(clogs OR -(is:unreviewed))"


async def test_filtering_marks_matches_hints_and_can_be_cancelled(open_app, load):
    async with open_app(load(SHOP)) as user:
        await user.press("/")
        await user.type("shop")
        assert on_screen(user) == "meh" and "shop" in user.styled("reverse")
        await user.type(" is:fial")
        assert "Did you mean is:fail" in user.text
        await user.press("ctrl+w")
        await user.type("is:unr")
        await user.press("tab")
        assert "shop is:unreviewed" in user.lines[-1]
        await user.press("escape")
        assert on_screen(user) == "wrong" and len(user.app.screen.queue) == 3


async def test_a_new_run_arrives_reviewed_where_its_answers_are_the_same(open_app, load):
    async with open_app(load(SHOP, "v1")) as user:
        await user.press("1", "2", "5")
    changed = [SHOP[0], SHOP[1] | {"output": "Within 75 days."}, SHOP[2]]
    async with open_app(load(changed, "v2")) as user:
        assert "2 reviewed (2 carried over, 1 left)" in user.lines[0] and "↻" in user.text
        assert "Before, in v1: ✗ scored 1 “Sure, within 90 days.”" in user.text


async def test_the_case_on_screen_stays_while_others_overtake_it(open_app, load, monkeypatch):
    monkeypatch.setattr("evaltui.tui.review.queue.AT_ONCE", 2)
    async with open_app(load(numbered(300))) as user:
        load(numbered(300) + SHOP)
        user.app.reload()
        await user.settle()
        assert on_screen(user) == "c0" and "303 cases" in user.lines[0]
        await user.press("j")
        assert on_screen(user) == "wrong"


async def test_panes_zoom_diff_copy_and_details(open_app, load):
    async with open_app(
        load([SHOP[1] | {"mail": "x", "input": "Boots? I am jo@shop.org"}])
    ) as user:
        await user.press("d")
        assert any("delivery" in text for text in user.styled("underline"))
        await user.press("tab", "z", "y")
        assert "Output" not in user.text and user.app.clipboard == SHOP[1]["reference"]
        await user.press("escape", "Y")
        assert "Sure, within 90 days." in user.app.clipboard and "jo@" not in user.app.clipboard
        await user.press("2", "i")
        assert "ada: scored 2" in user.text and "mail" in user.text


async def test_the_references_fact_is_green_and_unlike_texts_get_no_diff(open_app, load):
    said = "Many people think of other cities first, but the capital is Canberra."
    async with open_app(
        load([{"input": "Capital?", "output": said, "reference": "Canberra"}])
    ) as user:
        assert user.styled("underline") == ["Canberra"]
        await user.press("d")
        assert "too unlike" in user.text


async def test_runs_are_switched_renamed_and_removed(open_app, load, ws):
    load(numbered(2), "old")
    async with open_app(load(SHOP)) as user:
        await user.press("r", "j", "n", "ctrl+u")
        await user.type("first")
        await user.press("enter", "enter")
        assert "first · 2 cases" in user.lines[0]
        await user.press("r", "x")
        await user.type("yes")
        await user.press("enter", "escape")
        assert [run.name for run in ws.runs()] == ["run"] and "run · 3 cases" in user.lines[0]


async def test_the_runs_of_one_import_open_together(open_app, ws, write):
    paths = [write("a.jsonl", SHOP), write("b.jsonl", numbered(2))]
    import_paths(ws, paths, ImportOptions())
    async with open_app(ws.runs()[0]) as user:
        await user.press("r", "a")
        assert "2 runs · 5 cases" in user.lines[0]
