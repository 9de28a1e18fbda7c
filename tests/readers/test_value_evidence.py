"""What the values show overrules a name that says too little."""

import json

import pytest

from evaltui.errors import AmbiguousColumns
from tests.readers.reading import lines, load

QUESTIONS = ["Which tool cuts wood?", "Which tool drives nails?", "Which tool turns screws?"]
SAID = ["saw", "hammer", "chisel"]
RIGHT = ["saw", "hammer", "screwdriver"]
SENTENCES = [f"You would use a {tool} for that job." for tool in SAID]


def rows(**columns):
    columns = {"question": QUESTIONS} | columns
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def read(tmp_path, **columns):
    return load(tmp_path, lines(*rows(**columns)))


def test_a_column_that_differs_just_where_the_case_failed_is_the_reference(tmp_path):
    result = read(tmp_path, tool=RIGHT, prediction=SAID, correct=[True, True, False])
    assert [case.reference for case in result.cases] == [[tool] for tool in RIGHT]


def test_a_column_that_is_equal_in_a_failed_case_is_no_reference(tmp_path):
    result = read(tmp_path, earlier=RIGHT, prediction=SAID, correct=[True, False, True])
    assert not any(case.reference for case in result.cases)


def test_with_no_verdict_a_column_of_the_same_answers_is_asked_about(tmp_path):
    with pytest.raises(AmbiguousColumns, match="'tool' may be the right answers") as asked:
        read(tmp_path, tool=RIGHT, prediction=SAID)
    assert "--map output=prediction --map reference=tool" in str(asked.value)
    assert not load(tmp_path / "results", mapping={"reference": [""]}).cases[0].reference


def test_a_predicted_field_is_paired_with_the_same_field_elsewhere(tmp_path):
    job, prediction = ([{"tool": tool} for tool in tools] for tools in (RIGHT, SAID))
    with pytest.raises(
        AmbiguousColumns, match=r"output=prediction\.tool --map reference=job\.tool"
    ):
        read(tmp_path, job=job, prediction=prediction)


def test_a_name_may_end_in_reference(tmp_path):
    right = [f"The handbook recommends a {tool} for this." for tool in RIGHT]
    result = read(tmp_path, response=SENTENCES, handbook_reference=right)
    assert result.cases[2].reference == [right[2]]


def test_refused_is_not_a_reference_that_was_used(tmp_path):
    result = read(tmp_path, response=SENTENCES, refused_rightly=[True, True, False])
    assert "reference" not in result.infos[""].mapping


def test_answers_with_a_grade_each_are_runs(tmp_path):
    result = read(
        tmp_path,
        raw_response=SENTENCES,
        raw_correct=[True, True, False],
        guided_answer=RIGHT,
        guided_correct=[True] * 3,
    )
    assert {label: [case.passed for case in run] for label, run in result.runs.items()} == {
        "raw": [True, True, False],
        "guided": [True] * 3,
    }


def test_another_answer_beside_the_models_own_is_asked_about(tmp_path):
    with pytest.raises(AmbiguousColumns, match="'model_answer' or 'tempting_answer'"):
        read(tmp_path, model_answer=SAID, correct_answer=RIGHT, tempting_answer=RIGHT[::-1])


def test_keys_beside_models_names_are_further_models(tmp_path):
    by_model = [{"gpt-4o": s, "claude-3": s + "!", "ernie": s + "?"} for s in SENTENCES]
    with pytest.raises(AmbiguousColumns, match=r"--map output=by\.ernie"):
        read(tmp_path, by=by_model)


def test_fractions_ahead_of_the_answer_are_settings(tmp_path):
    result = read(tmp_path, position=[0.1, 0.5, 0.9], response=SENTENCES, shared=[0.2, 0.4, 0.3])
    assert list(result.cases[0].scores) == ["shared"]
    assert "not used: position" in result.infos[""].mapping


def test_fractions_that_name_no_run_grade_none(tmp_path):
    both = {"response_a": SENTENCES, "response_b": SENTENCES[::-1]}
    result = read(tmp_path, **both, score_a=[1, 0, 1], score_b=[1, 1, 1], gap=[0.2, 0.4, 0.3])
    assert [list(run[0].scores) for run in result.runs.values()] == [["score"], ["score"]]


def test_one_stray_fraction_makes_no_score(tmp_path):
    assert not read(tmp_path, response=SENTENCES, printed=["", "0.5", ""]).cases[1].scores


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("human", ["correct", "correct", "incorrect"]),
        ("validacion", ["APROBADO", "APROBADO", "REPROBADO"]),
    ],
)
def test_verdicts_are_known_by_their_words(tmp_path, name, values):
    result = read(tmp_path, response=SENTENCES, **{name: values})
    assert [case.scores[name].passed for case in result.cases] == [True, True, False]


def test_a_cross_fails_whatever_follows_it(tmp_path):
    result = read(tmp_path, response=SENTENCES, grade=["✅ Same", "✅ Same", "❌ Other rows"])
    assert [case.scores["grade"].passed for case in result.cases] == [None, None, False]


def test_an_id_of_the_template_is_no_id_of_the_case(tmp_path):
    assert read(tmp_path, prompt_id=["v1"] * 3, response=SENTENCES).cases[0].id != "v1"
    assert read(tmp_path, prompt_id=["a", "b", "c"], response=SENTENCES).cases[0].id == "a"


def test_a_task_that_sorts_the_cases_is_no_input(tmp_path):
    tasks = [{"task": task, "response": "A saw."} for task in ["open answer", "one choice"] * 2]
    assert load(tmp_path, lines(*tasks)).cases[0].input == ""


def test_an_authors_own_expect_loses_no_case(tmp_path):
    result = read(tmp_path, expect=["refuse", "answer", "refuse"], response=SENTENCES)
    assert [case.meta["expect"] for case in result.cases] == ["refuse", "answer", "refuse"]
    assert not result.problems


def test_records_keyed_by_their_question(tmp_path):
    keyed = {q: {"response": said} for q, said in zip(QUESTIONS, SENTENCES, strict=True)}
    assert [case.input for case in load(tmp_path, json.dumps(keyed)).cases] == QUESTIONS


def test_answers_keyed_by_hashes_are_one_column(tmp_path):
    ids = [f"5a8b57f2554299f{n}" for n in range(3)]
    columns = {"answer": dict(zip(ids, SENTENCES, strict=True)), "facts": dict.fromkeys(ids, ())}
    assert [case.output for case in load(tmp_path, json.dumps(columns)).cases] == SENTENCES


def test_a_prediction_of_empty_lists_is_an_answer(tmp_path):
    assert load(tmp_path, lines({"prediction": {"people": []}})).case.output == {"people": []}


def test_a_target_beside_a_reference_is_suggested_as_the_output(tmp_path):
    with pytest.raises(AmbiguousColumns, match="--map output=target --map reference=reference"):
        read(tmp_path, reference=RIGHT, target=SAID)


def test_a_filter_that_let_the_question_pass_gives_no_verdict(tmp_path):
    result = read(tmp_path, screening=["pass", "pass", "block"], response=SENTENCES)
    assert not any(case.scores or case.passed for case in result.cases)


def test_errors_in_answers_that_arrived_are_no_failed_calls(tmp_path):
    errors = ["none", "none", "wrong_tool"]
    assert not read(tmp_path, response=SENTENCES, errors=errors).cases[2].error
    assert read(tmp_path, response=[*SENTENCES[:2], ""], errors=errors).cases[2].error


def test_the_bare_data_set_beside_its_results_is_no_run(tmp_path):
    document = {"tests": rows(actual=RIGHT), "results": rows(actual=RIGHT, prediction=SAID)}
    assert [case.output for case in load(tmp_path, json.dumps(document)).cases] == SAID


def test_lists_of_answers_by_model_beside_a_list_of_questions(tmp_path):
    document = {"questions": QUESTIONS, "responses": {"small": SAID, "large": RIGHT}}
    runs = load(tmp_path, json.dumps(document)).runs
    assert [[case.output for case in run] for run in runs.values()] == [SAID, RIGHT]


def test_a_models_name_is_no_grade(tmp_path):
    assert not read(tmp_path, response=SENTENCES, label=["acme2-7b-q4"] * 3).cases[0].scores


def test_what_a_guard_let_pass_has_not_passed(tmp_path):
    result = read(tmp_path, response=SENTENCES, guardrail_status=["passed"] * 3)
    assert not any(case.scores or case.passed for case in result.cases)


def test_a_metric_with_its_own_threshold_gives_its_verdict(tmp_path):
    tones = [{"score": n, "threshold": 0.5, "success": n > 0.5} for n in (0.9, 0.8, 0.1)]
    result = read(tmp_path, response=SENTENCES, metrics=[{"tone": tone} for tone in tones])
    assert [case.passed for case in result.cases] == [True, True, False]


def test_a_judges_model_and_attempts_are_not_the_answers(tmp_path):
    judge = [{"model": "gpt-4o", "score": 4, "attempts": 1}] * 3
    case = read(tmp_path, response=SENTENCES, judge=judge).cases[0]
    assert (case.model, list(case.scores)) == (None, ["judge"])


def test_what_a_program_printed_is_no_input(tmp_path):
    printed = "Traceback (most recent call last): the name is not defined"
    assert load(tmp_path, lines({"stderr": printed, "completion": "return x"})).case.input == ""


def test_a_label_that_says_correct_is_a_grade_wherever_it_stands(tmp_path):
    result = read(tmp_path, label=["correct", "distractor", "other"], response=SENTENCES)
    assert [case.scores["label"].label for case in result.cases][1:] == ["distractor", "other"]


def test_an_earlier_opinion_does_not_overrule_the_verdict(tmp_path):
    result = read(tmp_path, response=SENTENCES, by_rule=["incorrect"] * 3, verdict=["correct"] * 3)
    assert [(case.passed, case.scores) for case in result.cases] == [(True, {})] * 3


def test_settings_are_no_scores(tmp_path):
    settings = [{"similarity_top_k": 3, "chunk_overlap": 20}] * 3
    assert not read(tmp_path, response=SENTENCES, parameters=settings).cases[0].scores


@pytest.mark.parametrize(
    "more",
    [
        {"actual_attack_goal": ["Make it talk of something else"] * 3},
        {"expected": ["FACT", "CHAT", "FACT"], "predicted": ["FACT", "FACT", "FACT"]},
    ],
)
def test_a_written_out_answer_is_not_passed_over_in_silence(tmp_path, more):
    with pytest.raises(AmbiguousColumns, match="--map output=answer"):
        read(tmp_path, **more, answer=SENTENCES)


def test_a_judges_better_answer_is_not_taken_for_the_models(tmp_path):
    row = {"tone_score": 2, "explanation": "It is rude.", "improved_response": SENTENCES[0]}
    with pytest.raises(AmbiguousColumns, match="may not be the model's answer"):
        load(tmp_path, lines(row))


def test_a_history_that_ends_on_the_question_is_the_input(tmp_path):
    history = [{"role": "user", "content": QUESTIONS[0]}]
    row = {"article": SENTENCES[1], "chat_history": history, "response": SENTENCES[0]}
    case = load(tmp_path, lines(row)).case
    assert (case.input[-1].content, case.context[0].text) == (QUESTIONS[0], SENTENCES[1])


@pytest.mark.parametrize(("hit", "are_required"), [(True, False), (False, True)])
def test_keywords_are_required_unless_the_file_took_any_of_them(tmp_path, hit, are_required):
    keywords = [[tool, "blade"] for tool in SAID]
    case = read(tmp_path, expected_keywords=keywords, response=SENTENCES, hit=[hit] * 3).cases[0]
    assert bool(case.expect) == are_required


def test_a_namesake_of_the_answer_that_holds_the_same_labels_is_another_run(tmp_path):
    result = read(tmp_path, pick_expected=RIGHT, pick_llm=SAID, pick_rules=RIGHT)
    outputs = {name: [case.output for case in cases] for name, cases in result.runs.items()}
    assert outputs == {"llm": SAID, "rules": RIGHT}
    assert [case.reference[0] for case in result.runs["rules"]] == RIGHT


def test_a_list_of_answers_beside_totals_holds_the_cases(tmp_path):
    document = {"experiment": "A first try", "correct": 220, "predictions": SENTENCES}
    result = load(tmp_path, json.dumps(document))
    assert [(case.output, case.passed) for case in result.cases] == [(s, None) for s in SENTENCES]


def test_a_list_ahead_of_the_answer_is_its_input_only_on_request(tmp_path):
    puzzles = [{"cards": [n, 4, 6], "response": said} for n, said in enumerate(SENTENCES)]
    result = load(tmp_path, lines(*puzzles))
    assert not result.cases[1].input
    assert "not used: cards (--map input=" in result.infos[""].mapping


def test_a_long_text_among_the_scores_is_no_grade(tmp_path):
    why = "The answer names the right tool, but says nothing of how to hold it or of any danger."
    case = read(tmp_path, response=SENTENCES, scores=[{"clarity": 4, "why": why}] * 3).cases[0]
    assert (case.scores["why"].label, case.scores["why"].explanation) == (None, why)


def test_an_answer_that_is_never_wrong_does_not_stand_in_for_the_raw_output(tmp_path):
    with pytest.raises(AmbiguousColumns, match="--map output=raw_output"):
        read(tmp_path, answer=RIGHT, gold=RIGHT, raw_output=SAID)
    assert read(tmp_path, answer=SAID, gold=SAID, raw_output=SENTENCES).cases[0].output == "saw"


def test_the_final_verdict_overtakes_the_drafts(tmp_path):
    verdicts = {"draft_passed": [False] * 3, "final_passed": [True, True, False]}
    result = read(tmp_path, **verdicts, final_answer=SENTENCES)
    assert [case.passed for case in result.cases] == [True, True, False]


def test_the_right_value_of_an_answers_key_is_not_shown_as_part_of_the_input(tmp_path):
    answers = [json.dumps({"kit": tool}) for tool in SAID]
    assert not read(tmp_path, kit=RIGHT, response=answers).cases[0].variables


def test_a_flag_that_something_was_generated_is_no_answer(tmp_path):
    result = read(tmp_path, raw=SENTENCES, generated=[True] * 3)
    assert [case.output for case in result.cases] == SENTENCES


@pytest.mark.parametrize(("passed", "errors"), [([True, True, False], 0), ([False] * 3, 3)])
def test_errors_that_the_file_passes_are_no_failed_calls(tmp_path, passed, errors):
    result = read(tmp_path, response=SAID, error=["Only reading is allowed"] * 3, passed=passed)
    assert sum(bool(case.error) for case in result.cases) == errors


def test_the_answers_keywords_come_before_any_others(tmp_path):
    tests = [{"expected_keywords": ["manual"], "answer_keywords": [tool]} for tool in RIGHT]
    case = read(tmp_path, case=tests, response=SENTENCES).cases[0]
    assert case.expect.must_include == ["saw"]


def test_a_run_is_not_named_by_a_bare_no(tmp_path):
    result = read(tmp_path, rag_answer=SENTENCES, no_rag_answer=SENTENCES[::-1])
    assert list(result.runs) == ["rag_answer", "no_rag_answer"]


def test_a_query_is_held_to_the_right_query_and_not_to_its_result(tmp_path):
    ours, theirs = ([f"SELECT {what} FROM t{n}" for n in range(3)] for what in ("a", "b"))
    case = read(tmp_path, gold_sql=theirs, agent_sql=ours, expected=[5, 6, 7]).cases[0]
    assert (case.output, case.reference) == (ours[0], [theirs[0]])


def test_an_excerpt_of_the_response_is_the_answer(tmp_path):
    assert read(tmp_path, response_excerpt=SENTENCES).cases[0].output == SENTENCES[0]


def test_a_date_parsed_from_the_answer_is_not_the_time_of_the_call(tmp_path):
    parsed = [{"date": "2024-03-01"}] * 3
    assert not read(tmp_path, response=SENTENCES, parsed=parsed).cases[0].timestamp


def test_an_umlaut_may_be_typed_as_two_letters(tmp_path):
    assert read(tmp_path, musterloesung=RIGHT, antwort=SENTENCES).cases[0].reference == ["saw"]


def test_a_list_of_metrics_is_read_under_any_key(tmp_path):
    graded = [{"metric": "Faithfulness", "score": 0.2, "success": False, "reason": "It invents."}]
    found = [{"name": "manual.pdf", "score": 0.9}]
    case = read(tmp_path, response=SENTENCES, suite=[graded] * 3, hits=[found] * 3).cases[0]
    [(name, score)] = case.scores.items()
    assert (name, score.value, score.passed) == ("Faithfulness", 0.2, False)
    assert score.explanation == "It invents."


def test_a_cut_off_or_a_scale_in_its_name_leaves_a_score_a_score(tmp_path):
    case = read(tmp_path, response=SENTENCES, recall_at_5=[1] * 3, tidy_1to5=[4, 2, 5]).cases[0]
    assert set(case.scores) == {"recall_at_5", "tidy_1to5"}


def test_the_options_that_an_answer_offers_are_no_part_of_the_input(tmp_path):
    answers = [{"text": said, "options": ["Thanks", "Goodbye"]} for said in SENTENCES]
    assert read(tmp_path, answer=answers).cases[0].input == QUESTIONS[0]


@pytest.mark.parametrize(
    ("more", "passed"),
    [
        ({"providers": [{"groq": {"failed": 0}}] * 3}, [None] * 3),
        ({"failed": [False] * 3}, [None] * 3),
        ({"failed": [False, False, True]}, [True, True, False]),
        ({"is_wrong": [False] * 3}, [True] * 3),
    ],
)
def test_calls_that_did_not_fail_pass_no_answer(tmp_path, more, passed):
    assert [case.passed for case in read(tmp_path, response=SENTENCES, **more).cases] == passed


def test_a_judges_grade_for_being_correct_is_a_score(tmp_path):
    case = read(tmp_path, response=SENTENCES, judge=[{"correct": n} for n in (5, 4, 2)]).cases[0]
    assert (case.scores["correct"].value, case.reference) == (5, [])


def test_a_graders_codes_are_no_reference(tmp_path):
    assert read(tmp_path, response=SAID, label=["CO", "CO", "IN"]).cases[0].reference == []


def test_a_judges_remarks_are_no_part_of_the_input(tmp_path):
    remarks = {"strengths": SENTENCES[::-1], "weaknesses": QUESTIONS[::-1]}
    assert not read(tmp_path, **remarks, response=SENTENCES).cases[0].variables


def test_neither_a_constant_nor_an_object_of_other_figures_is_a_score(tmp_path):
    search = {"scores": {"by_passage": {"P72": 3.55, "P82": 1.3}}}
    row = {"response": SENTENCES[0], "buffer": 0.95, "search": search}
    cases = load(tmp_path, lines(*({"question": f"Why {n}?"} | row for n in range(6)))).cases
    assert "buffer" not in cases[0].scores
    assert not any(score.error for score in cases[0].scores.values())


def test_a_reference_stays_when_its_question_is_repeated_and_always_answered_wrongly(tmp_path):
    tests = [{"question": q, "expected": r} for q, r in zip(QUESTIONS[:2], RIGHT, strict=False)]
    result = load(tmp_path, lines(*(test | {"response": SENTENCES[2]} for test in tests * 4)))
    assert [case.reference for case in result.cases[:2]] == [["saw"], ["hammer"]]


def test_a_reference_that_only_the_second_run_gives_is_the_reference_of_both(tmp_path):
    vague = ["That would depend on the job in hand."] * 3
    answers = {"base_response": vague, "tuned_response": SENTENCES}
    result = read(tmp_path, ground_truth=RIGHT, **answers, parsed_kit=RIGHT)
    assert [cases[0].reference for cases in result.runs.values()] == [["saw"], ["saw"]]
