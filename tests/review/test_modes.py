import itertools
import re

import pytest

from evaltui.errors import EvaltuiError
from evaltui.judge import from_mode, wording
from evaltui.measure.modes import over_runs
from evaltui.model import Span
from evaltui.review import audit, modes, notes, reviewing
from evaltui.review.events import ReviewMode, case_refs
from evaltui.review.notes import Group
from tests.mock_server import completion
from tests.review.test_exchange import lines_of, merge, state
from tests.team import teammate

CASES = [{"id": f"q{n}", "input": f"Q{n}?", "output": f"Answer {n}. More."} for n in range(40)]
SAID = ["invents a price", "price is invented", "rude tone", "the tone is rude", "too long"]


def noted(ws, run):
    for ref, text in zip(case_refs(ws, run.rows[:5]), SAID, strict=True):
        reviewing.note(ws, [ref], text, ReviewMode())
    return notes.every(ws)


def listed(ws):
    return {m.name: (m.description, [ref.case_id for ref in m.cases]) for m in modes.every(ws)}


def mode(ws, name):
    return next(each for each in modes.every(ws, notes.every(ws)) if each.name == name)


@pytest.fixture
def run(ws, load):
    run = load(CASES)
    found = noted(ws, run)
    modes.file_under(
        ws, [Group("price", found[:2], "Made up."), Group("tone", found[2:4], "Rude.")]
    )
    return run


def test_similar_notes_are_together(ws, run):
    groups = notes.similar(notes.every(ws))
    assert [[note.text for note in g.notes] for g in groups] == [SAID[:2], SAID[2:4], SAID[4:]]
    assert groups[0].name == "invents, price"


def test_a_bare_mark_joins_its_reviewers_note_on_the_case(ws, run):
    reviewing.mark(ws, case_refs(ws, run.rows[:1])[0], Span("output", 10, 15), ReviewMode())
    assert [(n.text, n.quote) for n in mode(ws, "price").notes] == [
        (SAID[0], "More."),
        (SAID[1], ""),
    ]


def test_a_rename_and_a_merge_move_the_tags_and_are_each_one_step_to_undo(ws, run, cli):
    before = listed(ws)
    modes.rename(ws, mode(ws, "price"), "wrong price")
    for name in ("wrong-price", "price"):
        assert len(cli("cases", "--filter", f"tag:{name}", "--json").rows) == 2
    modes.rename(ws, mode(ws, "tone"), "Wrong-Price")
    assert listed(ws) == {"wrong-price": ("Made up.", ["q0", "q1", "q2", "q3"])}
    modes.undo(ws)
    assert set(listed(ws)) == {"wrong-price", "tone"}
    modes.rename(ws, mode(ws, "wrong-price"), "price")
    assert listed(ws) == before


def test_two_notes_on_a_case_can_be_of_different_modes(ws, run):
    (ref,) = case_refs(ws, run.rows[:1])
    reviewing.mark(ws, ref, Span("output", 10, 15), ReviewMode(), "curt")
    (marked,) = [note for note in notes.every(ws) if note.quote == "More."]
    assert marked not in mode(ws, "price").notes
    for name in ("price", "tone"):
        modes.file_under(ws, [Group(name, [marked])])
    modes.take_out(ws, mode(ws, "price"), [marked])
    assert [note.text for note in mode(ws, "price").notes] == SAID[:2]
    assert [note.text for note in mode(ws, "tone").notes] == ["curt", *SAID[2:4]]


def test_teammates_changes_give_the_same_modes_in_any_order(ws, run, project, write):
    def copy(name, *files):
        other = teammate(project, name, write("run.jsonl", CASES))
        for lines in files:
            merge(other, lines, project)
        return other

    start = lines_of(ws)
    ada, bo = copy("ada", start), copy("bo", start)
    modes.rename(ada, mode(ada, "price"), "cost")
    modes.file_under(bo, [Group("price", notes.every(bo)[4:])])  # unaware of the new name
    modes.rename(bo, mode(bo, "tone"), "price")
    modes.rename(ada, mode(ada, "cost"), "oops")
    modes.undo(ada)
    files = [lines_of(ada)[len(start) :], lines_of(bo)[len(start) :][::-1], start]
    merged = [copy(f"c{n}", *order) for n, order in enumerate(itertools.permutations(files))]
    assert listed(merged[0]) == {"cost": ("Made up.", [f"q{n}" for n in range(5)])}
    assert all(state(each) == state(merged[0]) for each in merged)


def test_only_an_audit_gives_a_rate_and_unsorted_failures_make_it_a_floor(ws, run):
    def here():
        return over_runs(ws, [mode(ws, "late")], [run])["late"][0]

    drawn = case_refs(ws, audit.view(ws, [run], 20).rows)
    reviewing.note(ws, drawn[:4], "late", ReviewMode())
    late = [note for note in notes.every(ws) if note.text == "late"]
    modes.file_under(ws, [Group("late", late, "Late.")])
    assert here().rate is None
    for ref in drawn:
        reviewing.decide(
            ws, [ref], "fail" if ref in drawn[:4] else "pass", ReviewMode("random", True)
        )
    assert here().rate_text() == "20% (8% to 42%)"
    unsorted = next(ref for ref in drawn[4:] if ref.row not in run.rows[:4])
    reviewing.decide(ws, [unsorted], "fail", ReviewMode())
    assert here().rate_text() == "≥ 20% (8% to 47%)"


def test_the_report_lists_modes_with_examples(run, cli):
    first = cli("report", "--json").json["modes"][0]
    assert (first["name"], first["cases"], first["rate"]) == ("price", 2, None)
    assert "q0: invents a price" in cli("report").out
    assert cli("report", "--filter", "id:q39", "--json").json["modes"] == []


def test_nothing_personal_reaches_a_rubric_a_report_or_a_review_file(ws, load, cli, project):
    asked = "Hi, my name is Priya Raman, priya@raman-mail.org. Order {}?"
    load([{"input": asked.format(n), "output": f"Priya Raman, no {n}."} for n in range(4)])
    for ref in case_refs(ws, ws.runs()[0].rows):
        reviewing.mark(ws, ref, Span("output", 0, 15), ReviewMode(), "curt with Raman")
    modes.file_under(ws, [Group("curt", notes.every(ws), "Curt with Priya Raman about {{x}}.")])
    drafted = from_mode.draft(ws, mode(ws, "curt"))
    assert [example.passed for example in drafted.examples] == [False, False]
    cli("report", "--out", "report.md")
    cli("reviews", "export", "--out", "reviews.jsonl")
    for file in ("rubrics/curt.toml", "report.md", "reviews.jsonl"):
        text = (project / file).read_text()
        assert "Curt with" in text and "raman" not in text.lower()
    assert "0 calls" not in cli("judge", "--rubric", "curt", "--model", "m", "--dry-run").out


def test_a_draft_replaces_no_rubric_and_follows_a_rename(ws, run):
    from_mode.draft(ws, mode(ws, "price"))
    with pytest.raises(EvaltuiError, match="already there"):
        from_mode.draft(ws, mode(ws, "price"))
    modes.rename(ws, mode(ws, "price"), "cost")
    assert from_mode.rubric_of(ws, mode(ws, "cost")) == "price"
    modes.rename(ws, mode(ws, "tone"), "helpful")
    with pytest.raises(EvaltuiError, match="already a rubric"):
        from_mode.draft(ws, mode(ws, "helpful"))
    assert list(wording.questions(ws)) == ["price"]


def test_a_judges_findings_are_counted_and_calibrated_through_a_rename(ws, run, cli, server):
    def grade(call):
        found = re.search(r"<answer-\w+>\nAnswer [01]\.", call.prompt)
        return completion("FAIL" if found else "PASS")

    server.script = grade
    from_mode.draft(ws, mode(ws, "price"))
    cli("judge", "--rubric", "price", "--model", "m", "--base-url", server.url)
    modes.rename(ws, mode(ws, "price"), "cost")
    (judged,) = from_mode.judged(ws, "price")
    assert (judged.found, judged.graded) == (2, 40) and judged.standing != "trusted"
    assert cli("calibrate", "--score", "price", "--json").json["truth"] == "tag:cost"


def test_a_dissolved_modes_name_can_be_used_for_another(ws, run):
    modes.dissolve(ws, mode(ws, "price"))
    assert list(listed(ws)) == ["tone"]
    modes.file_under(ws, [Group("price", notes.every(ws)[4:], "Omits the price.")])
    assert listed(ws)["price"] == ("Omits the price.", ["q4"])
