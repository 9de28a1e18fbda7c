import shlex
import sys

import pytest

import evaltui
from evaltui import EvaltuiError, assert_answer, golden_cases

DAYS = {"id": "g", "input": "How long?", "expect": {"must_include": ["60 days"]}}
GROUNDED = DAYS | {"context": "Within 60 days.", "expect": {"grounded_numbers": True}}


def agrees_with_the_gate(cli, answer):
    """The reason that both give, or None if both pass it."""
    [case] = golden_cases()
    cli("run", "--command", f"echo {shlex.quote(answer)}", "--fresh")
    gate = cli("gate")
    try:
        assert_answer(case, answer)
    except AssertionError as error:
        why = str(error).partition(": ")[2]
        assert gate.code == 1 and f"↳ {why}\n" in gate.out
        return why
    assert gate.code == 0
    return None


def test_it_says_what_the_gate_says(cli, write):
    write("golden.jsonl", [DAYS])
    assert agrees_with_the_gate(cli, "Within 60 days.") is None
    assert "60 days" in agrees_with_the_gate(cli, "Within 90 days.")
    assert agrees_with_the_gate(cli, "")


def test_an_unchecked_case_does_not_pass(cli, write):
    write("golden.jsonl", [GROUNDED])
    assert "nothing says what is right" in agrees_with_the_gate(cli, "Within 60 days.")


def test_a_redacted_entry_is_answered_as_the_gate_has_it(cli, write):
    private = "ngozi.okafor@fastmail.com"
    row = {"id": "m", "input": f"I am {private}. Where did it go?", "output": "No idea."}
    write("r.jsonl", [row | {"expect": {"must_include": [private]}}])
    assert cli("golden", "add", "r.jsonl", "m").code == 0
    [case] = golden_cases()
    stand_in = case.input.split()[2].rstrip(".")
    assert private not in case.input
    assert agrees_with_the_gate(cli, f"To {stand_in} today.") is None
    assert private not in agrees_with_the_gate(cli, f"To {private} today.")


def test_an_answer_may_bring_its_context_and_calls(write):
    expect = {"must_include": ["days"], "grounded_numbers": True, "tool_calls": ["search"]}
    write("golden.jsonl", [DAYS | {"expect": expect}])
    [case] = golden_cases()
    steps = [{"role": "assistant", "tool_calls": [{"name": "search"}]}]
    answer = {"output": "Within 45 days.", "context": ["You have 45 days."], "steps": steps}
    assert_answer(case, answer)
    with pytest.raises(AssertionError, match="45"):
        assert_answer(case, answer | {"context": ["You have 60 days."]})
    with pytest.raises(AssertionError, match="search"):
        assert_answer(case, answer | {"steps": []})


def test_users_checks_count_and_one_that_raises_never_passes(write):
    @evaltui.check
    def polite(case):
        return case.output.split()[3] == "please"

    write("golden.jsonl", [DAYS])
    [case] = golden_cases()
    assert_answer(case, "Within 60 days, please")
    with pytest.raises(AssertionError, match="g fails: polite failed"):
        assert_answer(case, "Within 60 days, mate")
    with pytest.raises(AssertionError, match="g is unchecked: the polite check raised IndexError"):
        assert_answer(case, "60 days")


def test_a_file_of_checks_loads_once_and_counts_only_while_it_is_named(project, write, monkeypatch):
    code = "import evaltui\nprint('.', file=open('ran', 'a'))\n"
    code += "@evaltui.check\ndef no(case): return False"
    (project / "checks.py").write_text(code)
    monkeypatch.setattr("sys.path", list(sys.path))
    write("golden.jsonl", [DAYS])
    [case] = golden_cases()
    monkeypatch.setenv("EVALTUI_CHECKS", "checks.py")
    for _ in range(2):
        with pytest.raises(AssertionError, match="no failed"):
            assert_answer(case, "60 days")
    assert (project / "ran").read_text() == ".\n"
    monkeypatch.delenv("EVALTUI_CHECKS")
    assert_answer(case, "60 days")


def test_no_golden_set_is_an_error_and_not_an_empty_suite(project):
    with pytest.raises(EvaltuiError, match="no golden cases"):
        golden_cases()
