import json
from itertools import permutations

import pytest

from evaltui.errors import EvaltuiError
from evaltui.golden import promote
from evaltui.review import opinions, reviewing
from evaltui.review.events import ReviewMode, case_refs
from evaltui.review.open_assignment import OpenAssignment
from evaltui.stored import View
from evaltui.workspace import Workspace
from tests.team import answers, give

MODE = ReviewMode()


def ids(cli, query):
    return [case["id"] for case in cli("cases", "--json", "--filter", query).rows]


@pytest.fixture
def run(project, ws, load):
    """Two pass the first case, and one fails it."""
    run = load(answers(3))
    for name, score in (("ada", 5), ("bo", 4), ("cy", 1)):
        give(Workspace(project, reviewer=name), run.rows[:1], score, "random")
    return run


def test_a_ruling_is_the_verdict_everywhere_until_it_is_undone(ws, run, cli):
    assert ids(cli, "is:disputed") == ids(cli, "is:pass") == ["q0"]
    before = cli("reviews", "agreement", "--json").rows[0]
    reviewing.rule(ws, case_refs(ws, run.rows[:1]), "fail", "The number is wrong", MODE)
    (case,) = cli("cases", "--json", "--filter", "is:fail is:ruled -is:disputed").rows
    assert case["verdict"] == "fail"
    assert case["ruling"] == {"reviewer": "ada", "verdict": "fail", "reason": "The number is wrong"}
    (answer,) = opinions.answers(ws, opinions.ratings_in(ws, View((run.id,)))).values()
    assert not answer.team.passed
    assert cli("reviews", "agreement", "--json").rows[0]["verdicts"] == before["verdicts"]
    reviewing.undo(ws)
    assert ids(cli, "is:disputed") == ids(cli, "is:pass") == ["q0"]


def test_a_ruling_needs_a_reason_but_no_reviews(ws, run, cli):
    refs = case_refs(ws, run.rows[1:2])
    with pytest.raises(EvaltuiError, match="reason"):
        reviewing.rule(ws, refs, "fail", " ", MODE)
    reviewing.rule(ws, refs, "fail", "Rude", MODE)
    assert ids(cli, "is:fail") == ["q1"]
    assert cli("report", "--json").code == 0
    reviewing.rule(ws, refs, None, "", MODE)
    assert ids(cli, "is:fail") == []


def test_cannot_tell_is_an_answer_that_is_no_verdict(ws, run, cli):
    reviewing.cannot_tell(ws, case_refs(ws, run.rows[:2]), MODE)
    assert sorted(ids(cli, "is:unsure is:reviewed")) == ["q0", "q1"]
    assert ids(cli, "is:fail") == ["q0"]  # the other two are tied
    assert ids(cli, "is:unreviewed") == ["q2"]
    give(ws, run.rows[1:2], 5)
    assert ids(cli, "is:unsure") == ["q0"]


def test_they_merge_in_any_order_and_redacted(project, ws, run, cli, monkeypatch):
    bo, refs = Workspace(project, reviewer="bo"), case_refs(ws, run.rows)
    reviewing.rule(ws, refs[:1], "pass", "Fine", MODE)
    reviewing.rule(bo, refs[:1], "fail", "Says kim@acme.io", MODE)
    reviewing.cannot_tell(bo, refs[1:2], MODE)
    reviewing.correct(ws, refs[2], "Ask kim@acme.io", MODE)
    for name in ("ada", "bo"):
        cli("reviews", "export", "--by", name, "--out", f"{name}.jsonl")
    for order in permutations(["ada.jsonl", "bo.jsonl"]):
        monkeypatch.setenv("EVALTUI_DB", str(project / f"{order[0]}.db"))
        assert cli("import", "run.jsonl").code == cli("reviews", "import", *order).code == 0
        found = {case["id"]: case for case in cli("cases", "--json").rows}
        assert found["q0"]["verdict"] == "fail" and found["q1"]["unsure"] == ["bo"]
        assert found["q0"]["ruling"]["reason"] == "Says person1@example.com"
        assert found["q2"]["corrections"][0]["text"] == "Ask person1@example.com"


def test_a_correction_names_the_same_people_as_its_golden_case(ws, load, cli, project):
    case = {"input": "Mail al@acme.io or bea@acme.io?", "output": "No."}
    run = load([case | {"meta": {"owner": "cy@acme.io"}}])
    cli("assign", "--to", "lee", "--out", "lee.json")
    seen = json.loads((project / "lee.json").read_text())["cases"][0]["case"]["input"]
    reviewing.correct(ws, case_refs(ws, run.rows)[0], seen.split()[3].rstrip("?"), MODE)
    record = promote.promote(ws, run.rows)[0].entry.record
    assert record["input"].endswith(f"or {record['reference']}?") and "acme" not in str(record)


async def test_the_keys_settle_a_case_and_g_offers_the_correction(project, ws, load, open_app):
    run = load(answers(3, reference="Old."))
    give(ws, run.rows[1:2], 5)
    give(Workspace(project, reviewer="bo"), run.rows[1:2], 1)
    async with open_app(run) as user:
        await user.press("D", "!")
        assert "as bo said" in user.text
        await user.press("enter", "enter")
        assert "Say why" in user.text
        await user.press(*"Wrong", "enter")
        assert "ruled by you: “Wrong”" in user.text
        await user.press("E", "ctrl+u", *"Two.", "enter", "g")
        assert "Corrected by ada" in user.text
        await user.press("enter", "g", "down", "enter")
        assert json.loads(ws.golden_path.read_text())["reference"] == "Two."
        await user.press("escape", "home", "=")
        assert "can't tell" in user.text


def test_agreement_keeps_the_first_blind_scores(project, ws, run, cli):
    before = cli("reviews", "agreement", "--json").rows[0]
    give(Workspace(project, reviewer="cy"), run.rows[:1], 5)
    reviewing.cannot_tell(ws, case_refs(ws, run.rows[1:2]), ReviewMode("random", True))
    assert cli("reviews", "agreement", "--json").rows[0] == before | {"unsure": ["q1"]}


def test_cannot_tell_mends_a_slip_of_the_same_sitting(ws, run):
    refs, mode = case_refs(ws, run.rows[1:2]), ReviewMode("random", True, sitting=1)
    reviewing.decide(ws, refs, "pass", mode)
    reviewing.cannot_tell(ws, refs, mode)
    assert {r.row for r in opinions.first_ratings(ws, View((run.id,)))} == {run.rows[0]}


def test_an_assignment_brings_back_cannot_tell_and_a_correction(project, run, cli):
    cli("assign", "--to", "lee", "--out", "lee.json")
    (project / "scratch").mkdir()
    opened = OpenAssignment(project / "lee.json", project / "scratch")
    refs, mode = case_refs(opened.ws, opened.view.rows[:1]), ReviewMode("random", True, sitting=1)
    reviewing.cannot_tell(opened.ws, refs, mode)
    reviewing.correct(opened.ws, refs[0], "None.", mode)
    assert opened.done == 1
    opened.close()
    assert cli("reviews", "import", str(opened.returned)).code == 0
    assert len(ids(cli, "is:unsure is:corrected")) == 1


def test_a_correction_loses_a_name_and_keeps_a_place(ws, run, cli):
    typed = "Canberra is the capital, so tell Jennifer."
    reviewing.correct(ws, case_refs(ws, run.rows[1:2])[0], typed, MODE)
    wanted = "Canberra is the capital, so tell Person1."
    assert promote.promote(ws, run.rows[1:2])[0].entry.record["reference"] == wanted
    assert wanted in cli("reviews", "export").out
    assert wanted in cli("reviews", "export", "--format", "csv").out
