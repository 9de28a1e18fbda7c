"""Where a file says whether its cases passed."""

import json

import pytest

from evaltui.errors import EvaltuiError
from tests.readers.reading import lines, load, table
from tests.readers.test_open_questions import FLAGS, OTHERS, QUESTIONS, SENTENCES, read, rows


@pytest.mark.parametrize("keys", [("passed", "failed"), ("correct_examples", "incorrect_examples")])
def test_the_list_that_holds_a_case_gives_its_verdict(tmp_path, keys):
    cases = rows(question=QUESTIONS, actual=SENTENCES, expected=OTHERS)
    report = {"total": 3, keys[0]: cases[:2], keys[1]: cases[2:]}
    assert [case.passed for case in load(tmp_path, json.dumps(report)).cases] == FLAGS


@pytest.mark.parametrize(
    ("first", "last"), [("passed", "final_passed"), ("retrieval_pass", "overall_pass")]
)
def test_the_last_word_decides(tmp_path, first, last):
    verdicts = {first: [not flag for flag in FLAGS], last: FLAGS}
    cases = read(tmp_path, question=QUESTIONS, response=SENTENCES, **verdicts).cases
    assert [case.passed for case in cases] == FLAGS
    assert (cases[0].scores[first].value, cases[0].scores[first].passed) == (0, None)


def test_a_japanese_sheet(tmp_path):
    sheet = {"質問": QUESTIONS, "期待する回答": OTHERS, "実際の回答": SENTENCES, "判定": "○○×"}
    cases = read(tmp_path, **sheet).cases
    assert [case.passed for case in cases] == FLAGS
    assert (cases[0].output, cases[0].reference) == (SENTENCES[0], OTHERS[:1])


def test_pass_and_fail_are_not_suggested_as_answers(tmp_path):
    with pytest.raises(EvaltuiError, match="seems to hold no answers"):
        read(tmp_path, prompt=QUESTIONS, expected_behavior=OTHERS, result=["PASS", "PASS", "FAIL"])


def test_a_first_case_with_no_answer_does_not_make_cases_of_its_tests(tmp_path):
    tests = [[{"expected": 4, "actual": 4, "passed": True}] * 2] * 3
    found = rows(task_id=[1, 2, 3], raw_response=["", *SENTENCES[1:]], tests=tests)
    assert [case.output for case in load(tmp_path, lines(*found)).cases] == ["", *SENTENCES[1:]]


def test_a_record_that_lacks_its_question_is_read_as_the_others_are(tmp_path):
    found = rows(question=QUESTIONS, hint=OTHERS, topic=OTHERS[::-1], response=SENTENCES)
    del found[1]["question"]
    found[1]["retried"] = "twice"
    cases = load(tmp_path, lines(*found)).cases
    assert [case.output for case in cases] == SENTENCES
    assert (cases[1].input, cases[1].meta["retried"]) == ("", "twice")


def test_sorted_keys_do_not_hide_the_input(tmp_path):
    with pytest.raises(EvaltuiError, match="'ticket' may be the input"):
        read(tmp_path, id=[1, 2, 3], prediction=SENTENCES, seconds=[2, 3, 4], ticket=OTHERS)


@pytest.mark.parametrize(("marks", "passed"), [("OOX", FLAGS), (["x", "", "x"], [None] * 3)])
def test_a_cross_fails_only_beside_circles(tmp_path, marks, passed):
    sheet = {"질문": QUESTIONS, "모범답안": OTHERS, "생성답변": SENTENCES, "정답여부": marks}
    cases = read(tmp_path, **sheet).cases
    assert ([case.passed for case in cases], cases[0].reference) == (passed, OTHERS[:1])


@pytest.mark.parametrize(
    "grades", [{"generation": ["correct", "incorrect", "correct"]}, {"sql_generated": ["True"] * 3}]
)
def test_grades_under_an_answers_name_are_not_read_as_answers(tmp_path, grades):
    with pytest.raises(EvaltuiError, match="named like an output"):
        read(tmp_path, question=QUESTIONS, gold_sql=OTHERS, **grades)


def test_a_query_beside_a_predicted_one_is_the_reference(tmp_path):
    queries = [f"SELECT {column} FROM tools" for column in ("name", "price", "weight")]
    case = read(tmp_path, nl=QUESTIONS, query=queries, predicted_query=queries[::-1]).cases[0]
    assert (case.input, case.reference) == (QUESTIONS[0], queries[:1])


def test_each_models_row_of_totals_is_no_case(tmp_path):
    ids = ["T1", "T1", "summary", "summary", "SUMMARY"] * 2
    sheet = rows(
        model=["small"] * 5 + ["large"] * 5,
        test_id=ids,
        passed=[1] * 10,
        response=[*SENTENCES, OTHERS[0], "Success: 100%"] * 2,
    )
    result = load(tmp_path, table(*sheet))
    assert {name: len(cases) for name, cases in result.runs.items()} == {"small": 4, "large": 4}
    assert len(result.problems) == 2


def test_true_after_a_topic_names_its_right_value(tmp_path):
    labels = {"intent_true": ["buy", "ask", "buy"], "intent_pred": ["buy", "buy", "buy"]}
    case = read(tmp_path, query=QUESTIONS, **labels).cases[1]
    assert (case.output, case.reference) == ("buy", ["ask"])


def test_a_final_decision_in_words_overrules_a_first_check(tmp_path):
    verdicts = {"rules_pass": [False] * 3, "final_decision": ["PASS", "PASS", "FAIL"]}
    cases = read(tmp_path, question=QUESTIONS, response=SENTENCES, **verdicts).cases
    assert [case.passed for case in cases] == FLAGS


def test_a_forecast_with_no_right_value_is_asked_about(tmp_path):
    with pytest.raises(EvaltuiError, match="may not be the model's answer"):
        read(tmp_path, question=QUESTIONS, predicted_next_move=OTHERS)


def test_several_systems_labels_may_have_an_unnamed_reference(tmp_path):
    labels = {"tool": ["saw", "axe", "file"], "pred_a": ["saw", "axe", "awl"]}
    with pytest.raises(EvaltuiError, match="'tool' may be the right answers"):
        read(tmp_path, question=QUESTIONS, **labels, pred_b=["awl"] * 3)


@pytest.mark.parametrize(
    "more",
    [
        {"overall_pass": [True] * 3},
        {"expected_decision": ["FAIL"] * 3, "final_decision": ["FAIL", "FAIL", "PASS"]},
    ],
)
def test_neither_the_runs_verdict_nor_the_systems_decision_overrules_a_cases(tmp_path, more):
    cases = read(tmp_path, question=QUESTIONS, response=SENTENCES, passed=FLAGS, **more).cases
    assert [case.passed for case in cases] == FLAGS
