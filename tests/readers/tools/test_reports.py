"""DeepEval, pydantic-evals, Ragas and llm."""

import json

import pytest

from evaltui.errors import EvaltuiError
from evaltui.readers.tools.shapes import MAX_EXCHANGES
from tests.readers.reading import lines, load, table


def test_deepeval_tells_direction_from_verdicts(sample):
    cases = sample("deepeval_v3.json").cases
    scored = [c.scores["Hallucination"] for c in cases if not c.scores["Hallucination"].error]
    assert {score.higher_is_better for score in scored} == {False}
    assert cases[0].scores["Correctness [GEval]"].higher_is_better is True
    errored = [s for case in cases for s in case.scores.values() if s.error]
    assert {(score.value, score.passed) for score in errored} == {(None, None)}
    assert sum(case.source_failed for case in cases) == 7
    assert (cases[0].auto_id, cases[0].model) == (True, "gpt-4o-mini")


def test_deepeval_conversation(sample):
    case = sample("deepeval_conversation.json").case
    assert [turn.content for turn in case.input] == ["I am Kim", "Hi", "Book for two"]
    assert [step.role for step in case.steps] == ["assistant", "tool"]
    assert (case.output, case.reference, case.passed) == ("Name?", ["A booking"], False)
    assert case.context[0].text == "Open 9-5"


def test_deepeval_under_pytest_in_an_early_version(tmp_path):
    metric = {"metric": "Bias", "score": 0.9, "threshold": 0.5, "success": False}
    test = {"name": "test_bot", "actualOutput": "A", "success": False, "metricsMetadata": [metric]}
    run = {"testCases": [test | {"input": "One?"}, test | {"input": "Two?"}]}
    one, two = load(tmp_path, json.dumps(run)).cases
    assert (one.id != two.id, one.repeat, two.repeat) == (True, 0, 0)
    assert one.scores["Bias"].higher_is_better is False


def test_pydantic_evals(sample):
    cases = sample("pydantic_evals.json").cases
    assert [(c.id, c.repeat, c.source_failed) for c in cases[::2]] == [
        ("pasta", 1, False),
        ("Case 2", 1, True),
        ("Case 3", 1, True),
    ]
    pasta, soup, fugu = cases[1::2]
    assert (pasta.input, pasta.variables["diet"]) == ("dish: pasta\ndiet: vegan", "vegan")
    assert json.loads(pasta.reference[0]) == pasta.output
    assert (pasta.scores["style"].label, pasta.model, pasta.repeat) == ("terse", "alpha", 2)
    assert (soup.error, soup.scores["M"].error) == (None, "ValueError: grader down")
    assert (fugu.error, fugu.auto_id) == ("RuntimeError: no licence", True)


def test_ragas_csv_from_pandas(tmp_path):
    row = {"": 0, "user_input": "Q?", "retrieved_contexts": ["It's 1.", "Two."], "response": "007"}
    result = load(tmp_path, table(row | {"faithfulness": "", "noise_sensitivity(mode=x)": 0.2}))
    case = result.case
    assert (result.infos[""].format, case.output, case.meta) == ("Ragas", "007", {})
    assert [passage.text for passage in case.context] == ["It's 1.", "Two."]
    assert [(s.value, s.higher_is_better) for s in case.scores.values()] == [
        (None, True),
        (0.2, False),
    ]


def test_ragas_with_a_row_of_means_added(tmp_path):
    row = {"user_input": "Q?", "response": "", "faithfulness": 1}
    result = load(tmp_path, table(row, row | {"user_input": "Mean"}))
    assert (result.case.input, result.problems) == ("Q?", ["line 3: a row of totals, not a case"])


def test_ragas_refuses_a_mapping_to_no_column(tmp_path):
    row = {"user_input": "Q?", "response": "A", "reference": "G", "faithfulness": 1}
    with pytest.raises(EvaltuiError, match="has no column 'gold'"):
        load(tmp_path, table(row), mapping={"reference": ["gold"]})


def test_ragas_0_1(tmp_path):
    row = {"question": "Q?", "answer": "A", "contexts": ["C"], "ground_truth": "G"}
    case = load(tmp_path, lines(row | {"answer_relevancy": 0.5})).case
    assert (case.output, case.reference, list(case.scores)) == ("A", ["G"], ["answer_relevancy"])


@pytest.mark.parametrize("write", [lines, table])
def test_ragas_multi_turn(tmp_path, write):
    turns = [
        {"content": "Book it", "type": "human"},
        {"content": "", "type": "ai", "tool_calls": [{"name": "book", "args": {"n": 2}}]},
        {"content": "ok", "type": "tool"},
        {"content": "Booked.", "type": "ai", "tool_calls": None},
    ]
    case = load(tmp_path, write({"user_input": turns, "politeness": 1})).case
    assert (case.input, len(case.steps), case.output) == ("Book it", 2, "Booked.")


@pytest.mark.parametrize(
    "row",
    [
        {"user_input": "Q?", "response": "A", "accuracy": 0, "passed": 0},
        {"messages": [{"role": "user", "content": "Q?"}], "output": "A", "passed": False},
        {"custom_id": "1", "input": "Q?", "response": "A", "passed": False},
        {"input": "Q?", "output": "A", "Status": "FAIL", "Score": 0},
    ],
)
def test_a_home_made_file_that_looks_like_a_tools_keeps_its_verdict(tmp_path, row):
    write = table if "Status" in row else lines
    case = load(tmp_path, write(row)).case
    assert (case.output, case.passed) == ("A", False)


def test_llm(sample):
    runs = sample("llm.json").runs
    france, peru, weather = runs["alpha"]
    assert (france.input[1].content, len(france.context)) == ("Capital of France?", 1)
    assert [turn.content for turn in peru.input[1:]] == ["Capital of France?", "Paris", "And Peru?"]
    assert [step.role for step in weather.steps] == ["assistant", "tool"]
    assert (weather.output, weather.input_tokens) == ("It is 14 degrees in Oslo.", 40)
    assert (runs["beta"][0].finish_reason, runs["beta"][0].max_tokens) == ("length", 5)


def test_llm_history_is_in_time_order_and_bounded(tmp_path):
    entries = [
        {"conversation_id": "c", "prompt": f"Q{n}", "response": "A", "datetime_utc": f"{n:03}"}
        | {"response_json": {"finish_reason": "length"}, "attachments": [{"type": "image/png"}]}
        for n in reversed(range(50))
    ]
    last = load(tmp_path, json.dumps(entries)).cases[-1]
    assert (last.input[-1].content[:13], last.finish_reason) == ("Q49\n[image] #", "length")
    assert len(last.input) == 2 * MAX_EXCHANGES + 1
