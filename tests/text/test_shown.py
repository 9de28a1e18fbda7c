import pytest

from evaltui.model import Case, Message, ToolCall
from evaltui.records import from_record
from evaltui.text import shown

PIXELS = "iVBORw0KGgo" + "A" * 4085


@pytest.mark.parametrize(
    ("output", "reasoning", "answer"),
    [
        ("<think>\nMaybe 30.\n</think>\n\n60 days.", "Maybe 30.", "60 days."),
        ("Maybe 30.\n</think>\n60 days.", "Maybe 30.", "60 days."),
        ("<think>Maybe 30. Maybe 30. Maybe", "", "<think>Maybe 30. Maybe 30. Maybe"),
        ("Wrap it in <think></think> tags.", "", "Wrap it in <think></think> tags."),
    ],
)
def test_reasoning_is_apart_from_the_answer(output, reasoning, answer):
    case = Case(output=output)
    assert (shown.reasoning_text(case), shown.output_text(case)) == (reasoning, answer)


@pytest.mark.parametrize("image", [PIXELS, f"data:image/png;base64,{PIXELS}"])
def test_images_are_placeholders_everywhere(image):
    case = from_record({"input": f"See {image}.", "output": {"png": image}, "context": [image]})
    assert shown.input_text(case) == "See [image, 3 KB]."
    assert shown.output_text(case) == '{\n  "png": "[image, 3 KB]"\n}'
    assert shown.field_text(case, "context") == "[image, 3 KB] #fgkqpcshsj"


def test_results_are_numbered():
    case = Case(output=[{"url": "/boots", "title": "Boots"}, "Clogs"])
    assert shown.output_text(case) == "1. Boots\n   url: /boots\n2. Clogs"
    assert shown.result_items(case) == ["Boots", "Clogs"]


def test_a_tool_call_is_the_answer_where_there_is_no_other():
    case = Case(steps=[Message("assistant", tool_calls=[ToolCall("find", {"n": 1})])])
    assert shown.output_text(case) == 'find({\n  "n": 1\n})'


def test_turns_know_their_place():
    case = Case(input=[Message("system", PIXELS), Message("user", "Hi")])
    text = shown.input_text(case)
    assert [text[start:end] for _, start, end in shown.input_turns(case)] == ["[image, 3 KB]", "Hi"]
