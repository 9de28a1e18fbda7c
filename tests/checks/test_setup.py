import pytest

from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules
from evaltui.checks.run_notes import run_notes
from evaltui.model import Case, Passage, RunInfo

TARGET = Case(input="word " * 80, reference=["word " * 40])  # 100 and 50 tokens


def impossible_target(case, rules):
    return next((f for f in assess(case, rules).findings if f.check == "impossible_target"), None)


@pytest.mark.parametrize(
    ("error", "label"),
    [
        ("Error code: 429 - {'message': 'Rate limit reached for model'}", "429 rate limit"),
        ("Traceback:\n" + "  File x\n" * 90 + "APITimeoutError: Request timed out.", "timed out"),
        ("This model's maximum context length is 512 tokens", "prompt too long"),
        ("KeyError: 'choices'", "KeyError: 'choices'"),
    ],
)
def test_a_failed_call_is_named_by_its_kind(error, label):
    assert assess(Case(error=error), Rules()).reason == label


@pytest.mark.parametrize(
    ("limits", "impossible"),
    [
        ({}, False),
        ({"max_tokens": 50}, False),
        ({"max_tokens": 32}, True),
        ({"max_total_tokens": 150}, False),
        ({"max_total_tokens": 128, "max_tokens": 500}, True),
        ({"max_total_tokens": 64}, True),
    ],
)
def test_an_impossible_target(limits, impossible):
    finding = impossible_target(TARGET, Rules(**limits))
    assert bool(finding) == impossible
    if finding:
        assert "about 50 tokens" in finding.message
        assert "4 characters a token" in finding.message


def test_the_shortest_accepted_answer_and_the_counted_prompt_decide():
    assert not impossible_target(Case(reference=["word " * 40, "positive"]), Rules(max_tokens=1))
    counted = Case(input="word " * 80, reference=["word " * 40], input_tokens=20)
    assert not impossible_target(counted, Rules(max_total_tokens=80))
    with_context = Case(context=[Passage("word " * 80)], reference=["word " * 40])
    assert impossible_target(with_context, Rules(max_total_tokens=80))


def test_a_loop_that_stops_mid_sentence_is_a_hint_and_no_verdict():
    result = assess(Case(output="We are always happy to help you. " * 9 + "We are"), Rules())
    assert "unfinished" in {finding.check for finding in result.findings}
    assert result.verdict == "unchecked"


@pytest.mark.parametrize(
    ("planned", "checks", "starts"),
    [
        (12, {"": 10, "cut_off": 1, "error": 1}, []),
        (140, {"": 12}, ["Only 12 of 140"]),
        (None, {"cut_off+impossible_target": 5}, ["5 of 12 cases could never pass"]),
        (None, {"cut_off+repeated_sentence": 4, "repeated_sentence+unfinished": 3}, ["7 of 12"]),
        (None, {"repeated_sentence": 12}, []),
        (None, {"cut_off": 3, "error": 2}, ["2 of 12 calls failed", "3 of 12 answers were cut"]),
        (None, {"empty_output": 6}, ["6 of 12 answers are empty"]),
    ],
)
def test_a_fault_of_the_run_is_said_once(planned, checks, starts):
    notes = run_notes(RunInfo(planned_cases=planned), 12, checks)
    assert [note[: len(start)] for note, start in zip(notes, starts, strict=True)] == starts
