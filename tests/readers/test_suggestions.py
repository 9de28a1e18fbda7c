"""A question suggests the reading that a person would choose, and runs keep to their columns."""

import json

import pytest

from evaltui.errors import AmbiguousColumns, EvaltuiError
from tests.readers.reading import lines, load, table

ASKED = ["The ferry leaves the harbour at nine.", "Bicycles travel free on every boat."]
RIGHT = ["Die Fähre verlässt den Hafen um neun.", "Fahrräder fahren auf jedem Boot gratis."]
GIVEN = ["Die Fähre fährt um neun vom Hafen ab.", "Fahrräder reisen auf jedem Boot gratis."]
OTHER = ["Die Fähre fährt um neun Uhr vom Hafen.", "Räder reisen auf jedem Boot gratis mit."]


def rows(**columns):
    return table(
        *(dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    )


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        (
            {"source_en": ASKED, "reference_de": RIGHT, "greedy": GIVEN, "beam": OTHER},
            "input=source_en output=greedy output=beam reference=reference_de",
        ),
        (
            {"source": ASKED, "reference": RIGHT, "marian": GIVEN, "llama": OTHER, "gemma": RIGHT},
            "input=source output=marian output=llama output=gemma reference=reference",
        ),
        (
            {
                "question": ASKED,
                "gold": RIGHT,
                "answer": [f"{g} Ja." for g in GIVEN],
                "model_answer": GIVEN,
            },
            "input=question output=model_answer reference=gold",
        ),
        (
            {
                "true_fault": ["flat tyre", "no fuel"],
                "found": ["worn belt", "dead cell"],
                "correct": [False, False],
            },
            "output=found reference=true_fault",
        ),
        ({"llm_decision": ["A", "B"], "llm_reasoning": ASKED}, "output=llm_decision"),
    ],
)
def test_the_suggestion_follows_the_order_of_a_row(tmp_path, columns, flags):
    with pytest.raises(AmbiguousColumns) as raised:
        load(tmp_path, rows(**columns))
    assert str(raised.value).endswith(" ".join(f"--map {flag}" for flag in flags.split()))


def test_ids_are_no_rival_of_an_answer(tmp_path):
    found = ["KC022, KC038, KC032, KC039", "KC018, KC012, KC017, KC016"]
    result = load(tmp_path, rows(question=ASKED, top4_chunk_ids=found, answer=GIVEN))
    assert [case.output for case in result.cases] == GIVEN


def test_bare_answers_with_nothing_else_may_be_an_answer_key(tmp_path):
    with pytest.raises(AmbiguousColumns, match="'answer' may be the right answers"):
        load(tmp_path, rows(subject=["law", "art"], answer=[2, 4]))


def test_a_file_of_grades_alone_is_refused_with_its_columns(tmp_path):
    with pytest.raises(EvaltuiError, match="accuracy, message"):
        load(tmp_path, rows(accuracy=[3, 5], message=[4, 2], claim=ASKED, why_not=RIGHT))


@pytest.mark.parametrize("column", ["model", "LLM_name", "model_used"])
@pytest.mark.parametrize("key", ["question", "article_id"])
def test_models_that_meet_the_same_items_are_runs(tmp_path, column, key):
    items = ASKED if key == "question" else [17, 40]
    models = ["gpt-4o", "gpt-4o", "llama3", "llama3"]
    result = load(tmp_path, rows(**{key: items * 2, column: models}, response=GIVEN + OTHER))
    assert list(result.runs) == ["gpt-4o", "llama3"]


def test_prompt_versions_over_the_same_questions_are_runs(tmp_path):
    versions = ["v1", "v1", "v2", "v2"]
    result = load(tmp_path, rows(question=ASKED * 2, prompt_version=versions, answer=GIVEN + OTHER))
    assert list(result.runs) == ["v1", "v2"]


def test_a_verdict_on_something_else_fails_no_run(tmp_path):
    columns = {"question": ASKED, "v1_answer": GIVEN, "v1_correct": [True, True]}
    columns |= {"v2_answer": OTHER, "v2_correct": [True, False], "vote_correct": [False, False]}
    runs = load(tmp_path, rows(**columns)).runs
    assert [[case.passed for case in cases] for cases in runs.values()] == [
        [True, True],
        [True, False],
    ]


def test_a_timing_is_no_score(tmp_path):
    result = load(tmp_path, rows(question=ASKED, answer=GIVEN, t_search=[0.21, 0.35]))
    assert result.cases[0].scores == {}


def test_one_verdict_beside_two_answers_is_given_to_neither(tmp_path):
    columns = {"question": ASKED, "base_answer": GIVEN, "tuned_answer": OTHER}
    result = load(tmp_path, rows(**columns, status=["PASS", "PASS"]))
    assert {case.passed for cases in result.runs.values() for case in cases} == {None}
    assert "status" in result.infos["base"].mapping


def test_the_right_side_is_not_the_right_answer(tmp_path):
    row = {"question": ASKED[0], "left": {"answer": GIVEN[0]}, "right": {"answer": OTHER[0]}}
    runs = load(tmp_path, lines(row)).runs
    assert [(name, case.reference) for name, (case,) in runs.items()] == [
        ("left", []),
        ("right", []),
    ]


def test_a_trace_with_calls_keeps_its_answer(tmp_path):
    calls = [[], [{"name": "timetable", "args": {}}]]
    traces = [{"tool_calls": c, "final_answer": said} for c, said in zip(calls, GIVEN, strict=True)]
    result = load(tmp_path, lines(*({"query": ASKED[0], "trace": trace} for trace in traces)))
    assert [case.output for case in result.cases] == GIVEN


@pytest.mark.parametrize("more", [{"expected": ["find_ferry"]}, {"juez": {"correcta": 4}}])
def test_tools_and_grades_are_no_reference(tmp_path, more):
    row = {"question": ASKED[0], "answer": GIVEN[0]} | more
    assert load(tmp_path, lines(row)).case.reference == []


def test_a_list_of_misses_is_no_run(tmp_path):
    cases = [{"id": f"c{n}", "question": ASKED[n], "answer": GIVEN[n]} for n in (0, 1)]
    misses = [{"id": "c1", "question": ASKED[1], "got": "late"}]
    result = load(tmp_path, json.dumps({"metrics": {"misses": misses}, "records": cases}))
    assert [case.id for case in result.cases] == ["c0", "c1"]


def test_the_question_is_about_the_cases_and_not_the_totals(tmp_path):
    cases = [{"q": asked, "expected": ["find_boat"], "called": ["find_boat"]} for asked in ASKED]
    with pytest.raises(AmbiguousColumns, match="--map input=q --map output=called"):
        load(tmp_path, json.dumps({"summary": {"task_completion": "4/4"}, "rows": cases}))


def test_the_titles_of_passages_are_no_rival_of_an_answer(tmp_path):
    titles = ["Boats & Their Times", "Fares and Free Travel"]
    result = load(tmp_path, rows(question=ASKED, answer=GIVEN, retrieved_section_1=titles))
    assert [case.output for case in result.cases] == GIVEN


def test_a_text_that_most_rows_lack_is_not_suggested(tmp_path):
    with pytest.raises(AmbiguousColumns, match="output=COLUMN"):
        load(tmp_path, rows(question=ASKED + RIGHT, nearest=[GIVEN[0], "", "", ""]))


def test_a_written_answer_is_suggested_before_facts_about_it(tmp_path):
    facts = {"actual_intent": ["ask", "buy"], "actual_shop": ["Oslo", "Graz"]}
    with pytest.raises(AmbiguousColumns, match=r"--map output=answer_snippet"):
        load(tmp_path, rows(question=ASKED, **facts, answer_snippet=GIVEN))


def test_numbered_passages_are_all_context(tmp_path):
    found = {"retrieved_text_1": RIGHT, "retrieved_text_2": OTHER}
    case = load(tmp_path, rows(question=ASKED, answer=GIVEN, **found)).cases[0]
    assert [passage.text for passage in case.context] == [RIGHT[0], OTHER[0]]
