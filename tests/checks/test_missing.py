"""Doubt is never green: what was asked for and is not there keeps a case from passing."""

import pytest

from evaltui.checks.run_notes import missing_note
from evaltui.checks.subject import Subject
from evaltui.model import NOT_ASKED
from tests.checks.test_verdict import check

GOOD = {"output": "Within 60 days.", "expect": {"must_include": ["60 days"]}}
BROKEN = {"correct": {"error": "the judge gave no grade"}}


def causes(assessment):
    return assessment.verdict, [each.cause for each in assessment.missing]


def test_a_failed_grade_outweighs_every_pass_but_no_failure():
    found = check(**GOOD, passed=True, scores=BROKEN | {"correct.tone": {"error": "x"}})
    assert causes(found) == ("unchecked", ["the correct grade failed"])
    assert found.reason == "the correct grade failed"
    assert found.missing[0].detail == "the judge gave no grade"
    assert check(**GOOD, passed=False, scores=BROKEN).verdict == "fail"


def test_a_grade_that_nobody_waits_for_is_not_missing():
    assert check({"scores": {"correct": {"pass": False}}}, **GOOD, scores=BROKEN).verdict == "pass"
    assert check(**GOOD, scores={"correct": {"error": NOT_ASKED}}).verdict == "pass"
    later = {"correct@1": {"error": "x"}, "correct": {"value": 5, "passed": True}}
    assert check(**GOOD, scores=later).verdict == "pass"


@pytest.mark.parametrize("score", [None, "n/a", {"label": "high"}, float("nan")])
def test_a_bar_needs_a_number(score):
    found = check(bars=["a>=0.5", "b>=0.5"], output="x", scores={"a": 1, "b": score})
    assert causes(found) == ("unchecked", ["no b score for its bar"])


def test_facts_need_their_judge():
    expect = GOOD["expect"] | {"facts": [{"question": "When?", "answer": "60 days"}]}
    case = GOOD | {"expect": expect}
    assert causes(check(**case)) == ("unchecked", ["no judge has read its facts"])
    assert check(**case, scores={"facts": {"value": 1, "passed": True}}).verdict == "pass"


def test_a_check_that_raises_leaves_the_case_unchecked(monkeypatch):
    def broken(self):
        raise IndexError("the text of the case")

    monkeypatch.setattr(Subject, "sentences", property(broken))
    found = check(**GOOD, context=["Boots may be returned within 60 days of delivery."])
    assert found.verdict == "unchecked" and "check broke" in found.reason
    assert {each.detail for each in found.missing} == {"IndexError"}


def test_the_note_counts_each_cause():
    note = missing_note({"a": 1, "b": 5, "c": 2, "d": 1, "e": 1})
    assert "10 cases are unchecked and cannot pass: b (5), c (2), a (1), other causes (2)." in note


def test_every_summary_names_the_cause(cli, write):
    rows = [{"id": "a", "input": "A?", **GOOD, "scores": {"tone": 0.9}}]
    path = write("r.jsonl", [*rows, {"id": "b", "input": "B?", **GOOD}])
    said = "1 case is unchecked and cannot pass: no tone score for its bar."
    assert said in cli("import", path, "--pass", "tone>=0.5").out
    assert any(said in note for note in cli("report", "--json").json["notes"])
    (case,) = cli("cases", "--filter", "is:incomplete", "--json").rows
    assert (case["id"], case["missing"]) == ("b", [{"cause": "no tone score for its bar"}])


def test_a_bar_binds_a_run_that_has_its_score_or_is_named_with_it(cli, write):
    def verdicts(name, rows, *flags):
        cli("import", write(f"{name}.jsonl", rows), *flags)
        return [case["verdict"] for case in cli("cases", name, "--json").rows]

    plain = [{"input": "Q?", **GOOD}]
    assert verdicts("named", plain, "--pass", "rouge_l>=0.5") == ["unchecked"]
    assert verdicts("scored", [plain[0] | {"scores": {"a": 1}}], "--pass", "a>=1") == ["pass"]
    assert verdicts("remembered", plain) == ["pass"]


async def test_the_app_counts_them_and_says_why(open_app, load):
    async with open_app(load([{"input": "Q?", **GOOD, "scores": BROKEN}])) as user:
        assert "1 cannot pass (the correct grade failed)" in user.lines[0]
        assert "the judge gave no grade" in user.text


def test_two_bars_on_one_score_both_hold(cli, write):
    rows = [{"id": str(n), "input": f"{n}?", "output": "A", "scores": {"n": n}} for n in (1, 3, 5)]
    for name, flags in (("first", ["--pass", "n>=2", "--pass", "n<=4"]), ("later", [])):
        cli("import", write(f"{name}.jsonl", rows), *flags)
        assert [case["id"] for case in cli("cases", "--filter", "is:pass", "--json").rows] == ["3"]


def test_a_remembered_bar_does_not_undercut_the_settings(cli, write, project):
    (project / "evaltui.toml").write_text("[scores.tone]\npass = 0.8\n")
    rows = [{"input": "Q?", "output": "A", "scores": {"tone": 0.5}}]
    assert cli("import", write("a.jsonl", rows), "--pass", "tone>=0.1", "--json").json["passed"]
    assert cli("import", write("b.jsonl", rows), "--json").json["failed"]


@pytest.mark.parametrize(("low", "high"), [(0.7, 0.8), (70, 80), (3, 4)])
def test_a_bar_in_percent_follows_the_scale(low, high):
    for value, verdict in ((low, "fail"), (high, "pass")):
        case = {"output": "A", "scores": {"a": value}}
        assert check(bars=["a>=80%"], **case).verdict == verdict
        assert check({"scores": {"a": {"pass": "80%"}}}, **case).verdict == verdict


def test_the_gate_reads_bars_alike(cli, write):
    cli("import", write("r.jsonl", [{"input": "Q?", **GOOD, "scores": {"a": 60}}]))
    assert cli("gate", "r", "--pass", "a>=50%").code == 0
    assert cli("gate", "r", "--pass", "a>=70", "--pass", "a<=90").code == 1
    assert cli("gate", "r", "--score", "a>=80%").code == 1
    assert cli("gate", "r", "--pass", "rouge_l>=0.5").code == 1
