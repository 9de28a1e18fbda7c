"""Columns that stand side by side: several systems' answers, and grades of several parts."""

import json

import pytest

from evaltui.errors import EvaltuiError
from tests.readers.reading import lines, load
from tests.readers.test_open_questions import (
    FLAGS,
    OTHERS,
    QUESTIONS,
    SAID,
    SENTENCES,
    asked,
    read,
    rows,
)

NONE = [False] * 3


def test_answers_that_are_named_and_graded_alike_are_runs(tmp_path):
    answers = {"rag_translation": SENTENCES, "plain_translation": OTHERS}
    grades = {"rag_correct": FLAGS, "plain_correct": NONE, "only_plain_correct": NONE}
    runs = read(tmp_path, question=QUESTIONS, **answers, **grades).runs
    assert {name: [case.passed for case in cases] for name, cases in runs.items()} == {
        "rag": FLAGS,
        "plain": NONE,
    }


def test_a_text_that_is_named_like_the_answer_is_asked_about(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, generated_title=SENTENCES, rules_title=OTHERS)
    assert error.ambiguity.candidates == ["generated_title", "rules_title"]


def test_a_ranked_list_beside_the_best_answer_is_no_second_system(tmp_path):
    ranked = [[tool, "drill", "file"] for tool in SAID]
    error = asked(tmp_path, gold=SAID[::-1], top1_pred=SAID, top3_preds=ranked)
    assert error.ambiguity.guess["output"] == ["top1_pred"]


def test_a_flag_on_a_part_does_not_overrule_the_verdict(tmp_path):
    result = read(tmp_path, response=SENTENCES, judge_correct=FLAGS, source_correct=NONE)
    assert [case.passed for case in result.cases] == FLAGS
    assert result.cases[0].scores["source_correct"].value == 0


@pytest.mark.parametrize("part", ["citation_correct", "exact_match"])
def test_a_metric_beside_the_verdicts_passes_no_case_that_has_none(cli, write, part):
    columns = {"response": SENTENCES, "judge_correct": [True, None, False], part: [True] * 3}
    cli("import", write("run.jsonl", rows(id=[1, 2, 3], question=QUESTIONS, **columns)))
    found = {row["id"]: row["verdict"] for row in cli("cases", "--json").rows}
    assert found == {"1": "pass", "2": "unchecked", "3": "fail"}


def test_an_object_of_grades_is_no_answer(tmp_path):
    grades = [{"refused": None, "coverage": share} for share in (0.6, 1, 0.2)]
    assert not asked(tmp_path, question=QUESTIONS, generation=grades).ambiguity.guess["output"]


def test_who_should_answer_is_no_reference(tmp_path):
    result = read(tmp_path, question=QUESTIONS, response=SENTENCES, expected_agent=SAID)
    assert not any(case.reference for case in result.cases)


def test_a_description_after_the_answer_may_be_its_input(tmp_path):
    error = asked(tmp_path, response=SENTENCES, description=OTHERS)
    assert error.ambiguity.guess["input"] == ["description"]


def test_the_raw_form_of_a_prediction_is_not_its_reference(tmp_path):
    result = read(tmp_path, text=SENTENCES, prediction=SAID, raw_output=SAID)
    assert [(case.output, case.reference) for case in result.cases] == [(s, []) for s in SAID]


def test_the_texts_of_a_questions_options_are_no_answer(tmp_path):
    row = {"question": QUESTIONS[0], "choices": {"label": ["A", "B", "C"], "text": SAID}}
    assert load(tmp_path, lines(row | {"answer": "A", "prediction": "B"})).case.output == "B"


@pytest.mark.parametrize("words", [("正确", "错误"), ("合格", "不合格"), ("верно", "неверно")])
def test_verdicts_in_other_scripts(tmp_path, words):
    result = read(tmp_path, response=SENTENCES[:2], verdict=words)
    assert [case.passed for case in result.cases] == [True, False]


@pytest.mark.parametrize("unanswered", [{"answer": None}, {}])
def test_a_record_like_the_cases_is_kept_without_an_answer(tmp_path, unanswered):
    answers = [{"answer": said, "topic": "tools"} for said in SENTENCES]
    found = rows(id=[1, 2, 3], query=QUESTIONS, finished=FLAGS, answer=answers)
    last = {"id": 4, "query": "Which tool cuts glass?", "finished": False, "why": "Out of turns"}
    result = load(tmp_path, lines(*found, last | unanswered))
    assert ([case.output for case in result.cases], result.problems) == ([*SENTENCES, ""], [])


def test_totals_beside_a_list_of_questions_are_no_case(tmp_path):
    report = {"short_answers": {"by": "rules", "share": 0.8}, "per_question": rows(q=QUESTIONS)}
    with pytest.raises(EvaltuiError, match="columns are: q"):
        load(tmp_path, json.dumps(report))


def test_a_field_with_its_own_right_value_is_not_passed_over(tmp_path):
    columns = {"expected_tool_id": SAID, "predicted_tool_id": SAID, "predicted_extra": SAID[::-1]}
    guess = asked(tmp_path, question=QUESTIONS, **columns).ambiguity.guess
    assert (guess["output"], guess["reference"]) == (["predicted_tool_id"], ["expected_tool_id"])


def test_what_follows_the_right_answer_is_no_part_of_the_input(tmp_path):
    columns = {"question": QUESTIONS, "shop": SAID[::-1], "gold": SENTENCES, "route": SAID}
    case = read(tmp_path, **columns, response=OTHERS).cases[0]
    assert list(case.variables) == ["question", "shop"]


def test_phrases_that_a_reply_has_to_contain_are_not_its_reference(tmp_path):
    wanted = [{"reply_contains": [tool]} for tool in SAID]
    result = read(tmp_path, question=QUESTIONS, expected=wanted, reply=SENTENCES)
    assert not any(case.reference for case in result.cases)


def test_the_reasoning_under_a_metric_is_the_judges(tmp_path):
    graded = [{"label": "grounded", "reasoning": why} for why in OTHERS]
    case = read(tmp_path, question=QUESTIONS, response=SENTENCES, faithfulness=graded).cases[0]
    [score] = case.scores.values()
    assert (case.reasoning, score.label, score.explanation) == (None, "grounded", OTHERS[0])


def test_the_replies_of_a_conversation_are_no_repeats(tmp_path):
    said = [QUESTIONS[0], SENTENCES[0], QUESTIONS[1], SENTENCES[1]]
    turns = rows(role=["user", "assistant"] * 2, content=said)
    case = load(tmp_path, lines({"transcript": turns, "replies": SENTENCES[:2]})).case
    assert (case.output, len(case.input)) == (SENTENCES[1], 3)


@pytest.mark.parametrize(
    ("found", "passages"), [("木工工具的安全使用管理办法", 0), ("锯木头时，请使用手锯", 1)]
)
def test_a_chinese_title_is_no_passage(tmp_path, found, passages):
    case = load(tmp_path, lines({"q": QUESTIONS[0], "answer": "手锯", "docs": [found]})).case
    assert len(case.context) == passages


@pytest.mark.parametrize(
    "parts",
    [
        {"source_match": FLAGS, "grounded": FLAGS},
        {"refusal_correct": [True, None, None], "tool_correct": [None, True, False]},
        {"status_match": FLAGS, "expected_status": ["answered", "refused", "answered"]},
    ],
)
def test_no_flag_on_a_part_passes_a_case(cli, write, parts):
    said = cli("import", write("run.jsonl", rows(question=QUESTIONS, response=SENTENCES, **parts)))
    assert "3 cases, no verdicts" in said.out + said.err


def test_flags_on_parts_are_scores_beside_a_verdict(tmp_path):
    flags = {"passed": FLAGS, "retrieval_hit": NONE, "tool_ok": FLAGS, "cached": FLAGS}
    scores = read(tmp_path, question=QUESTIONS, response=SENTENCES, **flags).cases[0].scores
    assert {name: score.value for name, score in scores.items()} == {
        "retrieval_hit": 0,
        "tool_ok": 1,
    }


def test_a_text_after_the_grades_is_not_taken_for_the_input_unasked(tmp_path):
    error = asked(tmp_path, score=[0.2, 0.9, 0.4], handover=OTHERS, response=SENTENCES)
    assert "'handover' may be the input" in str(error)


@pytest.mark.parametrize(
    "columns",
    [
        {"gold_rows": [3, 8, 12], "generated_rows": [3, 8, 7]},
        {"expected_tools": [[t] for t in SAID], "tools_used": [[t] for t in SAID]},
        {"expected_route": SAID, "actual_route": SAID, "written": OTHERS},
    ],
)
def test_a_fact_about_the_answer_is_not_taken_for_it_unasked(tmp_path, columns):
    assert "--map" in str(asked(tmp_path, question=QUESTIONS, **columns))


def test_a_flag_is_no_reference_for_a_label(tmp_path):
    result = read(tmp_path, question=QUESTIONS, prediction=SAID, need_human=FLAGS)
    assert not any(case.reference for case in result.cases)


def test_labels_that_never_meet_are_asked_about(tmp_path):
    error = asked(tmp_path, label=["fraud", "legit"] * 2, pred=["yes", "no"] * 2)
    assert "share no label" in str(error)
    assert str(error).endswith("--map output=pred --map reference=")
    assert (
        len(read(tmp_path, label=["Fraud", "Legit"] * 2, pred=["legit", "fraud."] * 2).cases) == 4
    )


def test_a_yes_or_no_about_the_answer_is_no_answer(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, answer_accurate=["Yes", "No", "Yes"])
    assert not error.ambiguity.guess["output"]


def test_a_label_that_is_named_after_the_answer_is_asked_about(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, generation_mode=["mock", "live", "mock"])
    assert "may not be the model's answer" in str(error)


def test_an_ok_beside_timings_passes_no_answer(tmp_path):
    columns = {"ok": [True] * 3, "measured_latency_ms": [812, 640, 95]}
    result = read(tmp_path, question=QUESTIONS, response=SENTENCES, **columns)
    assert [case.passed for case in result.cases] == [None] * 3


def test_a_report_with_totals_called_answers_is_no_case(tmp_path):
    details = rows(question=QUESTIONS, keyword_score=[1, 0.5, 0])
    report = {"expected": 3, "answers": {"total": 3, "details": details}}
    with pytest.raises(EvaltuiError, match="columns are: question, keyword_score"):
        load(tmp_path, json.dumps(report))


def test_a_model_with_an_unknown_name_is_found_by_its_answers(tmp_path):
    letters = {
        "GPT-4o": ["A", "B", "B"],
        "Gemma 2": ["A", "C", "B"],
        "Zephyr Nano": ["C", "B", "A"],
    }
    error = asked(
        tmp_path, question=QUESTIONS, correct=["A", "B", "C"], models_correct=[2, 2, 0], **letters
    )
    guess = error.ambiguity.guess
    assert (guess["output"], guess["reference"]) == (list(letters), ["correct"])


def test_all_columns_with_the_right_answers_labels_are_suggested(tmp_path):
    right = ["Wood saw", "Claw hammer", "Flat head screwdriver"]
    other = ["Flat head screwdriver", "Flat head screwdriver", "Small wood chisel"]
    error = asked(tmp_path, question=QUESTIONS, expected=right, rules=right, lookup=other)
    assert error.ambiguity.guess["output"] == ["rules", "lookup"]


def test_an_output_that_equals_the_prediction_is_not_the_truth(tmp_path):
    result = read(tmp_path, question=QUESTIONS, label=SAID[::-1], output=SAID, pred=SAID)
    assert [case.reference for case in result.cases] == [[tool] for tool in SAID[::-1]]


def test_an_id_that_all_questions_share_is_passed_over(tmp_path):
    columns = {"question": QUESTIONS + OTHERS, "response": SENTENCES * 2}
    result = read(tmp_path, test_id=["T1"] * 6, question_id=list("abcdef"), **columns)
    assert [case.id for case in result.cases] == list("abcdef")


def test_counts_of_what_was_predicted_are_asked_about(tmp_path):
    error = asked(tmp_path, gold_fields=[9, 12, 7], predicted_fields=[9, 12, 7], f1=[1, 0.8, 0.9])
    assert "'predicted_fields' may not be the model's answer" in str(error)
    assert read(tmp_path, gold_class=[2, 3, 4], predicted_class=[2, 3, 3]).cases[2].output == 3


def test_a_review_with_no_grade_beside_it_may_be_the_answer(tmp_path):
    assert (
        "baseline_review"
        in asked(tmp_path, prompt=QUESTIONS, baseline_review=OTHERS).ambiguity.candidates
    )


def test_a_switch_that_is_on_and_off_for_the_same_questions_makes_runs(tmp_path):
    switch = ["off"] * 3 + ["on"] * 3
    result = read(tmp_path, question=QUESTIONS * 2, critic=switch, response=SENTENCES + OTHERS)
    assert list(result.runs) == ["critic=off", "critic=on"]


def test_the_values_beside_a_question_in_its_object_are_its_variables(tmp_path):
    row = {"input": {"shop": "Oslo", "question": QUESTIONS[0]}, "response": SENTENCES[0]}
    case = load(tmp_path, lines(row)).case
    assert (case.input, case.variables) == (QUESTIONS[0], row["input"])


def test_a_first_try_is_no_second_system(tmp_path):
    columns = {"first_sql": OTHERS, "final_sql": SENTENCES, "first_ok": NONE, "final_ok": FLAGS}
    result = read(tmp_path, question=QUESTIONS, **columns)
    assert [case.output for case in result.cases] == SENTENCES


def test_a_transcript_beside_an_error_rate_is_the_reference(tmp_path):
    case = read(tmp_path, transcript=OTHERS, prediction=SENTENCES, wer=[0.9, 0.8, 1]).cases[0]
    assert (case.input, case.reference) == ("", OTHERS[:1])


def test_a_passages_score_is_not_the_answers(tmp_path):
    found = [[{"content": passage, "score": 0.7}] for passage in OTHERS]
    assert not read(tmp_path, question=QUESTIONS, response=SENTENCES, docs=found).cases[0].scores


def test_a_missing_answer_of_one_system_loses_none_of_the_others(tmp_path):
    found = rows(question=QUESTIONS, base_answer=SENTENCES, tuned_answer=OTHERS)
    del found[1]["tuned_answer"]
    runs = load(tmp_path, lines(*found)).runs
    assert {name: [case.output for case in cases] for name, cases in runs.items()} == {
        "base": SENTENCES,
        "tuned": [OTHERS[0], "", OTHERS[2]],
    }


def test_a_field_that_a_record_lacks_loses_none_of_its_others(tmp_path):
    found = rows(text=OTHERS, gold_tone=SAID, pred_tone=SAID, gold_shop=SAID, pred_shop=SAID)
    found[0] = {key: value for key, value in found[0].items() if "shop" not in key}
    runs = load(tmp_path, lines(*found)).runs
    assert {name: len(cases) for name, cases in runs.items()} == {"tone": 3, "shop": 2}


def test_a_verdict_on_several_fields_is_given_to_each(tmp_path):
    fields = {"gold_tone": SAID, "pred_tone": SAID, "gold_shop": SAID, "pred_shop": SAID}
    runs = read(tmp_path, text=OTHERS, **fields, passed=FLAGS).runs
    assert [[case.passed for case in cases] for cases in runs.values()] == [FLAGS, FLAGS]


def test_flags_meet_ones_and_zeros(tmp_path):
    assert len(read(tmp_path, label=[1, 0] * 2, predicted=[True, False] * 2).cases) == 4


def test_records_under_numbered_keys_are_cases_and_no_systems(tmp_path):
    records = {f"g00{n}": {"finalTexts": [said], "samples": 1} for n, said in enumerate(SENTENCES)}
    report = json.dumps({"summary": {"passed": 3}, "records": records})
    assert [case.output for case in load(tmp_path, report).cases] == SENTENCES


def test_a_field_that_is_always_empty_is_no_answer(tmp_path):
    columns = {"expected_tone": SAID, "actual_tone": [None] * 3, "flagged": FLAGS}
    assert not asked(tmp_path, question=QUESTIONS, **columns).ambiguity.guess["output"]


def test_a_short_list_of_the_same_cases_is_no_run(tmp_path):
    cases = rows(question=QUESTIONS, response=SENTENCES)
    assert len(load(tmp_path, json.dumps({"echecs": cases[:1], "details": cases})).cases) == 3


def test_texts_that_are_named_alike_are_suggested_as_runs(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, plain_text=SENTENCES, search_text=OTHERS)
    assert error.ambiguity.guess["output"] == ["plain_text", "search_text"]


def test_an_example_does_not_stand_for_cases_with_unknown_names(tmp_path):
    example = {"query": QUESTIONS[0], "final_output": SENTENCES[0]}
    report = {"example": example, "details": rows(ticket=QUESTIONS, sent=OTHERS)}
    with pytest.raises(EvaltuiError, match="columns are: ticket, sent"):
        load(tmp_path, json.dumps(report))
