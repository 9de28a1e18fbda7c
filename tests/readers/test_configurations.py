"""A file is divided into runs where the same questions come back under each configuration."""

from itertools import product

import pytest

from tests.readers.reading import lines, load, table

QUESTIONS = ["Which tool cuts wood?", "Which tool drives nails?", "Which tool turns screws?"]


def grid(questions=QUESTIONS, key="question", **factors):
    """One row for each question under every combination of the factors."""
    return [
        dict(zip(factors, values, strict=True)) | {key: question, "response": f"A saw, {values}."}
        for values in product(*factors.values())
        for question in questions
    ]


def sizes(result):
    return {label: len(cases) for label, cases in result.runs.items()}


@pytest.mark.parametrize("write", [lines, table])
@pytest.mark.parametrize(
    ("factors", "labels"),
    [
        ({"arm": ["bm25", "dense"]}, ["bm25", "dense"]),
        ({"prompt": ["terse", "polite"]}, ["terse", "polite"]),
        ({"kind": ["baseline", "reranked"]}, ["baseline", "reranked"]),
        ({"top_k": [3, 10]}, ["top_k=3", "top_k=10"]),
        ({"model": ["m", "n"], "strategy": ["x", "y"]}, ["m-x", "m-y", "n-x", "n-y"]),
    ],
)
def test_each_configuration_is_a_run(tmp_path, write, factors, labels):
    result = load(tmp_path, write(*grid(**factors)))
    assert sizes(result) == dict.fromkeys(labels, 3)
    assert f"a run for each {' and '.join(factors)}" in result.infos[labels[0]].mapping
    assert not any(case.variables for cases in result.runs.values() for case in cases)


def test_repeats_stay_in_their_models_run(tmp_path):
    result = load(tmp_path, table(*grid(model=["m", "n"], trial=[1, 2, 3])))
    assert sizes(result) == {"m": 9, "n": 9}


def test_a_configuration_that_starts_far_down_is_found(tmp_path):
    questions = [f"Which tool is number {n}?" for n in range(600)]
    result = load(tmp_path, table(*grid(questions, method=["bm25", "dense"])))
    assert sizes(result) == {"bm25": 600, "dense": 600}


def test_a_property_of_the_question_divides_no_run(tmp_path):
    rows = grid([*QUESTIONS, "Which tool bends wire?"], model=list("abcdefghij"))
    rows = [{"mode": ("easy", "hard")[n % 2]} | row for n, row in enumerate(rows)]
    assert sizes(load(tmp_path, table(*rows))) == dict.fromkeys("abcdefghij", 4)


def test_runs_are_paired_by_id_where_each_has_its_own_prompt(tmp_path):
    rows = grid(["a", "b", "c"], "task_id", strategy=["plain", "stepwise"])
    rows = [{"prompt": f"Solve {row['task_id']} in a {row['strategy']} way."} | row for row in rows]
    assert sizes(load(tmp_path, lines(*rows))) == {"plain": 3, "stepwise": 3}


def test_runs_are_paired_by_any_key_where_there_is_no_question(tmp_path):
    rows = grid(["a.png", "b.png", "c.png"], "picture", variant=["x", "y"])
    assert sizes(load(tmp_path, table(*rows))) == {"x": 3, "y": 3}


def test_a_log_with_favourite_questions_is_one_run(tmp_path):
    asked = [QUESTIONS[0]] * 9 + [QUESTIONS[1]] * 3 + [QUESTIONS[2]]
    assert sizes(load(tmp_path, table(*grid(asked, model=["m", "n"])))) == {"": 26}


def test_an_empty_model_keeps_a_file_whole(tmp_path):
    content = table(*grid(method=["bm25", "dense"]))
    assert sizes(load(tmp_path, content, mapping={"model": []})) == {"": 6}


def test_the_case_format_is_divided_only_on_request(tmp_path):
    rows = [
        {"input": question, "output": f"A saw, says {model}.", "model": model}
        for model, question in product("mn", QUESTIONS)
    ]
    assert "model (--map model=" in load(tmp_path, lines(*rows)).infos[""].mapping
    assert sizes(load(tmp_path, lines(*rows), mapping={"model": ["model"]})) == {"m": 3, "n": 3}


def test_a_key_that_names_each_row_is_no_configuration(tmp_path):
    rows = grid(QUESTIONS[:2], setting=["plain", "rag_web", "rag_wiki"])
    rows = [{"key": f"{n % 2}|{row['setting']}"} | row for n, row in enumerate(rows)]
    assert list(load(tmp_path, table(*rows)).runs) == ["plain", "rag_web", "rag_wiki"]


def test_a_row_of_totals_changes_no_run(tmp_path):
    rows = grid(method=["bm25", "dense"], top_k=[3, 10])
    totals = dict.fromkeys(rows[0], "") | {"method": "Total"}
    assert list(sizes(load(tmp_path, table(*rows, totals))).values()) == [3] * 4


@pytest.mark.parametrize(
    "factors",
    [
        {"condition": [f"illness{n}" for n in range(20)]},
        {"persona": ["old man", "student", "pilot"]},
        {"run": ["run0", "run1", "run2"]},
        {"k": [0, 1, 2]},
        {"judge_model": ["gpt-4o", "claude-3"]},
    ],
)
def test_subjects_repeats_and_judges_are_one_run(tmp_path, factors):
    assert list(load(tmp_path, table(*grid(**factors))).runs) == [""]


def test_one_answer_graded_at_several_depths_is_one_run(tmp_path):
    same = {"response": "You would use a saw for that, and then some sandpaper."}
    assert list(load(tmp_path, table(*(row | same for row in grid(top_k=[3, 10])))).runs) == [""]


def test_a_conversation_that_changes_its_model_is_one_run(tmp_path):
    rows = grid(["a", "b", "c"], "conversation_id", model=["m", "n"])
    rows = [{"question": f"Which tool is number {n}?"} | row for n, row in enumerate(rows)]
    assert list(load(tmp_path, table(*rows)).runs) == [""]


def test_a_second_prompt_on_one_model_is_a_run(tmp_path):
    rows = grid(model=["m", "n"], variant=["x"]) + grid(model=["n"], variant=["y"])
    assert list(load(tmp_path, table(*rows)).runs) == ["m-x", "n-x", "n-y"]


def test_the_columns_that_a_person_names_divide_the_file(tmp_path):
    content = table(*grid(shop=["Oslo", "Graz"], shelf=["top", "low"]))
    result = load(tmp_path, content, mapping={"model": ["shop", "shelf"]})
    assert list(result.runs) == ["Oslo-top", "Oslo-low", "Graz-top", "Graz-low"]
    assert result.runs["Graz-low"][0].model == "Graz"


def test_input_and_output_beside_other_names_are_divided_by_model(tmp_path):
    rows = [
        {"input": question, "output": "A saw.", "expected": "saw", "model": model}
        for model, question in product("mn", QUESTIONS)
    ]
    assert sizes(load(tmp_path, lines(*rows))) == {"m": 3, "n": 3}


def test_the_same_questions_of_many_documents_are_one_run(tmp_path):
    documents = [{"file": f"{n}.pdf", "results": grid()} for n in range(20)]
    assert sizes(load(tmp_path, lines(*documents))) == {"": 60}
    few = lines(*documents[:2])
    assert sizes(load(tmp_path, few, mapping={"model": []})) == {"": 6}
    assert sizes(load(tmp_path, few, mapping={"model": ["file"]})) == {"0.pdf": 3, "1.pdf": 3}
