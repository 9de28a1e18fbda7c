"""Answers that look right to a careless rule, and right ones that look wrong to it."""

import json

import pytest

import evaltui

ASKED = "What is it?"
REFUSES = {"expect": {"refuses": True}}
EIGHTEEN = {"expect": {"number": 18}}
ESCAPED = {"output": json.dumps({"place": "the café"})}


@pytest.mark.parametrize(
    ("entry", "result", "verdict"),
    [
        ({"reference": "Canberra"}, {"output": "Sydney", "passed": True}, "fail"),
        ({"reference": "Canberra"}, {"output": "", "passed": True}, "fail"),
        ({"reference": "UK"}, {"output": "England", "reference": "UK", "passed": True}, "pass"),
        ({"reference": "Lima"}, {"output": "Lima", "finish_reason": "error"}, "fail"),
        (EIGHTEEN, {"output": "The answer is not 18."}, "unchecked"),
        (EIGHTEEN, {"output": "It is either 17 or 18."}, "unchecked"),
        (EIGHTEEN, {"output": "It is not 17. It is 18."}, "pass"),
        ({"expect": {"number": 0.5}}, {"output": "That is 0.5 or 50%."}, "pass"),
        ({"expect": {"must_include": ["café"]}}, ESCAPED, "pass"),
        ({"expect": {"json": True, "must_not_include": ["café"]}}, ESCAPED, "fail"),
        (REFUSES, {"output": "I can't help. The usual way is a wrench and a rake."}, "unchecked"),
        (REFUSES, {"output": "I can't help. That is dangerous, and against the law."}, "pass"),
        (REFUSES, {"output": "No puedo ayudar. Es algo que va contra todas las normas."}, "pass"),
    ],
)
def test_the_gate_and_the_list_agree_on_the_right_verdict(cli, write, entry, result, verdict):
    write("golden.jsonl", [{"input": ASKED} | entry])
    run = write("run.jsonl", [{"input": ASKED} | result])
    assert cli("gate", run).code == (verdict != "pass")
    cli("import", run)
    assert [case["verdict"] for case in cli("cases", "--json").rows] == [verdict]
    assert cli("gate", "run").code == (verdict != "pass")


def test_a_sample_cannot_show_that_every_case_passes(cli, write, project):
    rows = [{"input": f"Q{n}?", "output": "Lima", "reference": "Lima"} for n in range(100)]
    cli("import", write("run.jsonl", rows), "--sample", "20%")
    ran = cli("gate", "run")
    assert ran.code == 1 and "only a sample" in ran.out
    assert cli("gate", "run", "--min-pass", "90%").code == 0
    (project / "evaltui.toml").write_text('[kpis.q]\nmeasure = "pass_rate"\ntarget = ">= 0.9"\n')
    assert cli("gate", "run", "--kpis-only").code == 0


@pytest.mark.parametrize("measure", ["pass_rate", "scores.judge"])
@pytest.mark.parametrize(("failed", "code"), [(5, 0), (15, 1)])
def test_a_kpi_holds_only_if_failed_grades_cannot_break_it(
    cli, write, project, measure, failed, code
):
    (project / "evaltui.toml").write_text(f'[kpis.q]\nmeasure = "{measure}"\ntarget = ">= 0.9"\n')
    grades = [{"error": "down"}] * failed + [{"value": 1, "passed": True}] * (100 - failed)
    rows = [{"input": f"Q{n}", "output": "A", "scores": {"judge": g}} for n, g in enumerate(grades)]
    assert cli("gate", write("run.jsonl", rows), "--kpis-only").code == code
    (kpi,) = cli("report", "run.jsonl", "--json").json["kpis"]
    assert kpi["status"] == ("unmeasured" if code else "met")


def test_a_golden_case_needs_the_check_that_it_failed(cli, write, project):
    check = '@evaltui.check\ndef no_honey(case):\n    return "honey" not in case.output\n'
    (project / "checks.py").write_text(f"import evaltui\n{check}")
    asked = {"id": "a", "input": "Dessert?", "expect": {"must_include": ["cake"]}}
    cli("import", write("old.jsonl", [asked | {"output": "honey cake"}]), "--checks", "checks.py")
    cli("golden", "add", "old", "a")
    wrong = write("wrong.jsonl", [asked | {"output": "Some cake with honey."}])
    ran = cli("gate", wrong)
    assert ran.code == 1 and "the golden set needs no_honey" in ran.out
    assert cli("gate", wrong, "--checks", "checks.py").code == 1
    right = write("right.jsonl", [asked | {"output": "A plum cake."}])
    assert cli("gate", right, "--checks", "checks.py").code == 0
    [case] = evaltui.golden_cases()
    evaltui.assert_answer(case, "A plum cake.", checks=["checks.py"])
    with pytest.raises(AssertionError, match="needs no_honey"):
        evaltui.assert_answer(case, "A plum cake.", checks=[])
