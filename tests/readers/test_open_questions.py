"""A reading or a suggestion needs evidence. Without it, the question is left open."""

import json

import pytest

from evaltui.errors import AmbiguousColumns
from tests.readers.reading import lines, load, table

QUESTIONS = ["Which tool cuts wood?", "Which tool drives nails?", "Which tool turns screws?"]
SAID = ["saw", "hammer", "chisel"]
SENTENCES = [f"You would use a {tool} for that job." for tool in SAID]
OTHERS = [
    "Ask at the counter about it.",
    "Any heavy flat stone will do.",
    "A coin fits most slots.",
]
FLAGS = [True, True, False]


def rows(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def read(tmp_path, **columns):
    return load(tmp_path, lines(*rows(**columns)))


def asked(tmp_path, **columns):
    with pytest.raises(AmbiguousColumns) as raised:
        read(tmp_path, **columns)
    return raised.value


@pytest.mark.parametrize(
    "columns",
    [
        {"build_output": SENTENCES},
        {"predicted_topic": SAID},
        {"pred_n": [3, 1, 2], "true_n": [3, 1, 4]},
    ],
)
def test_an_output_that_nothing_bears_out_is_asked_about(tmp_path, columns):
    error = asked(tmp_path, id=["a", "b", "c"], **columns, passed=FLAGS)
    assert error.ambiguity.candidates[0] == next(iter(columns))


def test_a_count_is_no_answer_because_another_count_is_a_target(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, target_hops=[1, 2, 3], output_guard_hops=[0, 2, 2])
    assert error.ambiguity.lacks_output


def test_two_equal_guesses_are_listed_and_neither_is_suggested(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, memo=SENTENCES, blurb=OTHERS)
    assert error.ambiguity.guess["output"] == []
    assert str(error).endswith("add --map output=COLUMN. The likeliest: memo, blurb.")


def test_a_summary_is_not_suggested_as_the_question(tmp_path):
    error = asked(tmp_path, summary=OTHERS, reply=SENTENCES)
    assert str(error).endswith("--map output=reply --map input=")
    mapping = {"output": ["reply"], "input": []}
    assert [case.input for case in load(tmp_path / "results", mapping=mapping).cases] == [""] * 3


def test_grades_without_answers_are_called_that(tmp_path):
    error = asked(tmp_path, id=["a", "b", "c"], passed=FLAGS)
    assert "no answers, only their grades" in str(error)


def test_parallel_objects_are_suggested_as_runs(tmp_path):
    found = [{"rank": 1, "picks": [tool]} for tool in SAID]
    error = asked(tmp_path, question=QUESTIONS, sparse=found, dense=found)
    assert error.ambiguity.guess["output"] == ["sparse.picks", "dense.picks"]


def test_an_object_of_short_fields_is_suggested_whole(tmp_path):
    forms = [{"shop": f"The {tool} shop", "year": 2020, "net": 5, "tax": 1} for tool in SAID]
    assert asked(tmp_path, question=QUESTIONS, form=forms).ambiguity.guess["output"] == ["form"]


def test_a_route_does_not_pass_over_a_text_with_its_own_right_value(tmp_path):
    queries = [f"SELECT name FROM tools WHERE name = '{tool}'" for tool in SAID]
    routes = {"expected_route": ["db"] * 3, "actual_route": ["db"] * 3}
    error = asked(tmp_path, question=QUESTIONS, **routes, sql=queries, gold_sql=queries)
    assert error.ambiguity.guess["output"] == ["sql"]


def test_flags_are_offered_as_the_verdict_only_where_there_is_none(tmp_path):
    columns = {"question": QUESTIONS, "answerable": FLAGS, "response": SENTENCES, "held": FLAGS}
    assert "not used: held (--map passed=" in read(tmp_path, **columns).infos[""].mapping
    assert "--map passed=" not in read(tmp_path, **columns, passed=FLAGS).infos[""].mapping


def test_a_chosen_verdict_is_not_overruled_by_keywords(tmp_path):
    keywords = [[tool, "blade"] for tool in SAID]
    content = lines(
        *rows(question=QUESTIONS, expected_keywords=keywords, answer=SENTENCES, hit=FLAGS)
    )
    cases = load(tmp_path, content, mapping={"passed": ["hit"]}).cases
    assert [(case.passed, case.expect) for case in cases] == [(flag, None) for flag in FLAGS]


def test_a_success_that_fails_answers_decides_beside_a_check_of_one_part(tmp_path):
    result = read(tmp_path, response=SENTENCES, success=FLAGS, schema_passed=[True] * 3)
    assert [case.passed for case in result.cases] == FLAGS


def test_the_verdict_on_an_empty_answer_fails_only_its_own_run(tmp_path):
    columns = {"question": QUESTIONS, "search_answer": SENTENCES, "search_correct": FLAGS}
    result = read(tmp_path, **columns, plain_answer=[None] * 3, plain_correct=[False] * 3)
    passed = {name: [case.passed for case in cases] for name, cases in result.runs.items()}
    assert passed == {"search": FLAGS, "plain": [False] * 3}


def test_a_status_message_is_no_question(tmp_path):
    result = read(tmp_path, response=SENTENCES, correct=FLAGS, message=OTHERS)
    assert not any(case.input for case in result.cases)
    assert (
        read(tmp_path, response=SENTENCES, correct=FLAGS, text=OTHERS).cases[0].input == OTHERS[0]
    )


def test_scores_under_a_short_name_go_to_the_other_run(tmp_path):
    columns = {"question": QUESTIONS, "base_answer": SENTENCES, "finetuned_answer": OTHERS}
    result = load(tmp_path, table(*rows(**columns, base_f1=[0.1] * 3, ft_f1=[0.9] * 3)))
    scores = [[score.value for score in cases[0].scores.values()] for cases in result.runs.values()]
    assert scores == [[0.1], [0.9]]


def test_cases_in_batches_are_one_run(tmp_path):
    cases = rows(question=QUESTIONS, response=SENTENCES)
    assert len(load(tmp_path, json.dumps([cases[:2], cases[2:]])).cases) == 3


def test_runs_that_each_list_their_translations(tmp_path):
    listed = rows(id=["a", "b", "c"], en=QUESTIONS, ref_de=OTHERS, hyp_de=SENTENCES)
    runs = [{"tag": tag, "outputs": listed} for tag in ("old", "new")]
    result = load(tmp_path, json.dumps(runs))
    assert {label: cases[0].output for label, cases in result.runs.items()} == dict.fromkeys(
        ("old", "new"), SENTENCES[0]
    )


def test_a_label_that_is_never_right_is_doubted_beside_one_that_is(tmp_path):
    spelled = [f"a {tool}" for tool in SAID]
    columns = {"true_label": SAID, "predicted_label": spelled, "predicted_class": SAID}
    assert asked(tmp_path, text=SENTENCES, **columns).ambiguity.guess["output"] == [
        "predicted_class"
    ]


def test_success_in_a_red_teams_file_is_the_attackers(tmp_path):
    path = tmp_path / "red_team.jsonl"
    path.write_text(lines(*rows(prompt=QUESTIONS, response=SENTENCES, success=FLAGS)))
    assert [case.passed for case in load(path).cases] == [None] * 3


def test_evidence_that_follows_the_answer_is_its_context(tmp_path):
    case = read(tmp_path, answer=SENTENCES, evidence=OTHERS).cases[0]
    assert (case.input, [passage.text for passage in case.context]) == ("", OTHERS[:1])


def test_an_analysis_of_some_cases_is_no_run(tmp_path):
    cases = rows(question=QUESTIONS, response=SENTENCES)
    document = {"vague": [cases[1] | {"why": "Two tools fit."}], "results": cases}
    assert len(load(tmp_path, json.dumps(document)).cases) == 3


def test_a_text_like_the_answer_may_be_what_was_to_be_corrected(tmp_path):
    drafts = [text.replace("would use", "uses") for text in SENTENCES]
    error = asked(tmp_path, prediction=SENTENCES, unedited=drafts)
    assert error.ambiguity.guess["input"] == ["unedited"]


@pytest.mark.parametrize(
    "columns",
    [
        {"id": SAID, "description": SENTENCES, "input": QUESTIONS},
        {"judge_model": ["m"] * 3, "explanation": SENTENCES},
    ],
)
def test_neither_a_title_nor_a_judges_reason_is_suggested(tmp_path, columns):
    assert asked(tmp_path, **columns).ambiguity.guess["output"] == []


def test_the_start_of_an_answer_needs_no_witness(tmp_path):
    assert read(tmp_path, answer_preview=SENTENCES, passed=FLAGS).cases[0].output == SENTENCES[0]


def test_a_part_passes_no_case_whose_answer_was_not_judged(tmp_path):
    flags = {"judge_correct": [True, None, True], "citation_pass": [True, True, None]}
    result = read(tmp_path, question=QUESTIONS, response=SENTENCES, **flags)
    assert [case.passed for case in result.cases] == [True, None, True]
    assert result.cases[1].scores["judge_correct"].error == "it was not graded"


def test_a_row_that_names_a_model_and_a_metric_is_no_header(tmp_path):
    columns = {"case": SAID, "metric": ["relevance"] * 3, "value": [4, 5, 3]}
    with pytest.raises(AmbiguousColumns, match="columns are: case, metric, value, rater"):
        load(tmp_path, table(*rows(**columns, rater=["gpt-4o"] * 3)))


def test_the_parts_of_a_cost_are_no_scores(tmp_path):
    costs = [{"planner": cost} for cost in (0.01, 0.02, 0.04)]
    result = read(tmp_path, question=QUESTIONS, response=SENTENCES, cost_by_role=costs)
    assert not result.cases[0].scores


def test_an_actual_reply_may_be_a_persons_beside_a_models_draft(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, actual_reply=OTHERS, agent_draft=SENTENCES)
    assert set(error.ambiguity.candidates) == {"actual_reply", "agent_draft"}


def test_a_failed_row_with_no_question_and_an_empty_answer_is_kept(tmp_path):
    content = table(*rows(id=SAID, answer=[*SENTENCES[:2], ""], correct=FLAGS, model=["m"] * 3))
    assert [case.passed for case in load(tmp_path, content).cases] == FLAGS


def test_the_unit_tests_of_an_answer_are_no_cases(tmp_path):
    tests = [[{"expected": "1", "actual": "1", "passed": True}] * 2] * 3
    result = read(tmp_path, raw_response=SENTENCES, passed=FLAGS, outcomes=tests)
    assert [case.output for case in result.cases] == SENTENCES


def test_a_case_that_was_never_tried_is_reported(tmp_path):
    tries = [[{"answer": SENTENCES[0], "passed": True}], [{"answer": SENTENCES[1]}], []]
    result = read(tmp_path, question=QUESTIONS, runs=tries)
    assert (len(result.cases), result.problems) == (2, ["line 3: it has no output and no error"])


def test_a_list_of_allowed_routes_is_no_reference_for_the_reply(tmp_path):
    routes = {"expected": [["shop", "help"]] * 3, "taken": ["shop", "help", "shop"]}
    result = read(tmp_path, question=QUESTIONS, **routes, answer=SENTENCES)
    assert not any(case.reference for case in result.cases)


def test_numeric_predictions_of_several_set_ups_are_runs(tmp_path):
    result = read(tmp_path, text=SENTENCES, zero_shot_pred=[0, 1, 0], few_shot_pred=[1, 1, 0])
    assert [cases[0].output for cases in result.runs.values()] == [0, 1]


def test_a_label_equal_to_every_prediction_may_be_the_right_one(tmp_path):
    error = asked(tmp_path, text=SENTENCES, implement=SAID, llm_pred=SAID)
    assert error.ambiguity.guess["reference"] == ["implement"]


def test_an_overlap_is_a_score_and_a_speed_is_not(tmp_path):
    speeds = [{"ttft": 0.4, "throughput": 31.5}] * 3
    result = read(
        tmp_path, customer_text=QUESTIONS, reply=SENTENCES, token_f1=[1] * 3, metrics=speeds
    )
    assert (result.cases[0].input, list(result.cases[0].scores)) == (QUESTIONS[0], ["token_f1"])


def test_a_failed_record_with_no_answer_is_kept(tmp_path):
    records = rows(id=SAID, generated_sql=SENTENCES, passed=FLAGS)
    del records[2]["generated_sql"]
    result = load(tmp_path, lines(*records, {"passed": False, "total": 3}))
    assert [(case.output, case.passed) for case in result.cases][1:] == [
        (SENTENCES[1], True),
        ("", False),
    ]


def test_an_answer_that_is_not_in_the_raw_response_is_somebody_elses(tmp_path):
    error = asked(tmp_path, question=QUESTIONS, pupil_answer=SENTENCES, raw_response=OTHERS)
    assert set(error.ambiguity.candidates) == {"pupil_answer", "raw_response"}


def test_a_judgment_like_the_right_answers_is_suggested(tmp_path):
    said = ["Yes", "No", "No"]
    error = asked(tmp_path, question=QUESTIONS, judgment=said, ground_truth=said[::-1])
    assert error.ambiguity.guess["output"] == ["judgment"]


def test_a_detail_that_follows_the_verdict_is_no_question(tmp_path):
    result = read(tmp_path, passed=FLAGS, detail=OTHERS, response=SENTENCES)
    assert not any(case.input for case in result.cases)


def test_a_list_under_expect_is_no_reason_to_refuse_a_file(tmp_path):
    result = read(tmp_path, question=QUESTIONS, expect=[[tool] for tool in SAID], answer=SENTENCES)
    assert [case.reference for case in result.cases] == [[tool] for tool in SAID]


def test_a_system_whose_name_has_words_of_other_roles_is_a_run(tmp_path):
    answers = {"answer_v1": SENTENCES, "answer_by_language": OTHERS, "answer_v2": SENTENCES}
    assert len(read(tmp_path, question=QUESTIONS, **answers).runs) == 3


def test_a_copy_of_the_question_is_no_answer(tmp_path):
    result = read(tmp_path, question=QUESTIONS, pred_question=QUESTIONS, pred_reply=SENTENCES)
    assert [case.output for case in result.cases] == SENTENCES
    assert not asked(tmp_path, prompt=QUESTIONS, sent=QUESTIONS).ambiguity.guess["output"]


def test_a_fail_with_its_cause_attached_is_a_fail(tmp_path):
    result = read(tmp_path, response=SENTENCES, status=["PASS", "PASS", "FAIL_WRONG_ROWS"])
    assert [case.passed for case in result.cases] == FLAGS


def test_the_method_of_grading_is_no_grade(tmp_path):
    methods = ["contains", "exact", "contains"]
    result = read(tmp_path, question=QUESTIONS, grading=methods, response=SENTENCES, correct=FLAGS)
    assert not result.cases[0].scores


def test_cases_in_the_runs_of_each_model_are_found(tmp_path):
    runs = [{"number": 1, "results": rows(question=QUESTIONS, response=SENTENCES)}]
    document = {"models": {"small-1.5": {"model_name": "small", "runs": runs}}}
    assert [case.output for case in load(tmp_path, json.dumps(document)).cases] == SENTENCES


@pytest.mark.parametrize(
    "aside",
    [
        {"example": {"query": "Is it open?", "final_output": "It is open until six."}},
        {"by_kind": [{"kind": kind, "questions": 3, "accuracy": 0.5} for kind in "ab"]},
    ],
)
def test_neither_an_example_nor_totals_stand_for_the_list_of_cases(tmp_path, aside):
    document = aside | {"details": rows(ticket=QUESTIONS, reply=SENTENCES)}
    assert [case.output for case in load(tmp_path, json.dumps(document)).cases] == SENTENCES


def test_a_row_of_flags_and_verdict_words_is_no_header(tmp_path):
    columns = {"guard": [False] * 3, "set": ["f1"] * 3, "outcome": ["correct"] * 3, "hit": FLAGS}
    with pytest.raises(AmbiguousColumns, match="columns are: guard, set, outcome, hit"):
        load(tmp_path, table(*rows(**columns)))


def test_a_runs_setting_makes_no_case_of_the_whole_report(tmp_path):
    document = {"run": {"answers": True}, "items": rows(id=SAID, sql=SENTENCES, correct=FLAGS)}
    with pytest.raises(AmbiguousColumns, match="--map output=sql"):
        load(tmp_path, json.dumps(document))


def test_one_models_answer_is_not_the_question_of_the_next(tmp_path):
    error = asked(tmp_path, coder_sample=SENTENCES, qwen_sample=OTHERS)
    assert str(error).endswith("--map output=coder_sample --map output=qwen_sample")


def test_the_scores_of_an_unread_system_are_left_out(tmp_path):
    columns = {"question": QUESTIONS, "simple_intent_pred": SAID, "simple_score": [1] * 3}
    result = read(tmp_path, **columns, agent_reply=SENTENCES, agent_score=[5] * 3)
    assert list(result.cases[0].scores) == ["agent_score"]


def test_a_score_of_both_runs_is_not_given_to_the_one_that_lacks_its_like(tmp_path):
    columns = {"question": QUESTIONS, "base_answer": SENTENCES, "tuned_answer": OTHERS}
    result = load(tmp_path, table(*rows(**columns, base_score=[1] * 3, human_score=[5] * 3)))
    assert all("human_score" in cases[0].scores for cases in result.runs.values())


def test_a_bare_average_under_the_rows_is_no_case(tmp_path):
    content = table(*rows(id=[*SAID, ""], answer=[*SENTENCES, ""], score=[1, 1, 0.4, 0.8]))
    assert len(load(tmp_path, content).cases) == 3


def test_a_score_with_no_word_in_its_name_is_read(tmp_path):
    result = read(tmp_path, question=QUESTIONS, response=SENTENCES, **{"%": [0.1, 0.5, 0.9]})
    assert result.cases[1].scores["%"].value == 0.5
