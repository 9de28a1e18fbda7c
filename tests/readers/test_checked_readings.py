import json

import pytest

from evaltui.errors import AmbiguousColumns, EvaltuiError
from tests.readers.reading import lines, load, table

ASKED, SAID, RIGHT = "Can I return worn boots?", "Yes, within 90 days.", "No, only unworn ones."
CHAT = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": SAID}]
PAIR = {"question": ASKED, "response": SAID}


@pytest.mark.parametrize(
    "row",
    [
        {"log": {"of": {"the": {"day": CHAT}}}},
        {"question": ASKED, "answer": RIGHT, "rollout": CHAT},
        {"prompt": {"content": [{"text": ASKED}]}, "output": {"text": SAID, "baseId": "kb"}},
        {"question": ASKED, "choices": [{"index": 0, "turns": ["Wait.", SAID]}]},
        {"Вопрос": ASKED, "Ответ модели": SAID, "Правильный ответ": RIGHT},
        {"pregunta": ASKED, "respuesta_del_modelo": SAID, "respuesta_correcta": RIGHT},
        {"질문": ASKED, "모델 답변": SAID, "정답": RIGHT},
        PAIR | {"model_answer": "Yes", "gold": "No"},
    ],
)
def test_shapes_and_languages(tmp_path, row):
    case = load(tmp_path, lines(row, row)).cases[0]
    assert (case.input, case.output) == (ASKED, SAID)


@pytest.mark.parametrize(
    "rows",
    [
        [{"question": ASKED, "incomplete_answer": 1}],
        [{"question": ASKED, "short_answer": "No", "long_answer": RIGHT}],
        [{"question": ASKED, "answer": "No", "decoded": SAID}],
        [{"question": ASKED, "answer": RIGHT, "finetuned": SAID}],
        [{"question": ASKED, "result": "refund", "said": SAID}],
        [{"id": 1, "intent": "refund", "error": None}],
        [PAIR] + [{"question": ASKED, "draft": SAID}] * 6,
    ],
)
def test_an_implausible_reading_is_asked_about(tmp_path, rows):
    with pytest.raises(AmbiguousColumns, match="--map output="):
        load(tmp_path, lines(*rows))


def test_a_map_reaches_into_lists_and_cells(tmp_path):
    row = {"question": ASKED, "log": json.dumps({"tries": [{"said": "x"}, {"said": SAID}]})}
    assert (
        load(tmp_path, table(row), mapping={"output": ["log.tries[-1].said"]}).case.output == SAID
    )


def test_a_map_that_cannot_be_honoured(tmp_path):
    with pytest.raises(EvaltuiError, match=r"cannot be read as passed.*score=label"):
        load(tmp_path, lines(PAIR | {"label": "Vague"}), mapping={"passed": ["label"]})


@pytest.mark.parametrize("order", [list, reversed])
def test_a_label_outranks_a_calls_success(tmp_path, order):
    row = PAIR | {"success": True, "label": "FAIL", "reasoning": "It is 60 days."}
    case = load(tmp_path, lines(dict(order(row.items())))).case
    assert (case.passed, case.reasoning) == (False, None)
    assert case.scores["label"].explanation == "It is 60 days."


def test_named_values_and_unused_figures(tmp_path):
    result = load(tmp_path, table({"plan": "pro"} | PAIR | {"retries": 3, "cached": True}))
    assert result.case.variables == {"question": ASKED, "plan": "pro"}
    assert "not used: retries (--map score=" in result.infos[""].mapping
    assert "not used: cached (--map passed=" in result.infos[""].mapping


def test_a_line_of_settings_is_no_case(tmp_path):
    result = load(tmp_path, lines({"type": "setup", "output": "out/"}, {"type": "case"} | PAIR))
    assert result.case.output == SAID
    assert result.problems == ["line 1: its type is 'setup', which is no case"]


@pytest.mark.parametrize(
    "names", [[{"file": "Shop rules 2026.pdf", "page": 4}], "a b.md; c d e.pdf"]
)
def test_the_names_of_files_are_no_context(tmp_path, names):
    assert load(tmp_path, lines(PAIR | {"sources": names})).case.context == []


def test_a_run_with_a_plain_name_keeps_its_scores(tmp_path):
    row = {"q": ASKED, "base_answer": "x", "base_f1": 0.1, "rag_answer": "y", "rag_f1": 0.9}
    runs = load(tmp_path, lines(row)).runs.values()
    assert [[score.value for score in case.scores.values()] for (case,) in runs] == [[0.1], [0.9]]


def test_the_text_that_an_answer_came_from_is_no_input(tmp_path):
    assert load(tmp_path, lines({"gold": "no", "pred": "yes", "raw": SAID})).case.input == ""


def test_totals_are_no_answer(tmp_path):
    with pytest.raises(EvaltuiError, match="no answers"):
        load(tmp_path, lines({"question": ASKED, "results": {"n": 3, "hits": 2}}))
