import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaltui.errors import BadRecord
from evaltui.model import Expect, Message, Passage, Score, ToolCall
from evaltui.records import decode, encode, from_record, to_messages, to_number
from evaltui.records.fields import OWN_KEYS

CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"n": 1}'}}
CALLED = Message("assistant", tool_calls=[ToolCall("find", {"n": 1}, "c1")])


@pytest.mark.parametrize(
    ("record", "field", "value"),
    [
        ({"id": 7.0}, "id", "7"),
        ({"tags": "boots"}, "tags", ["boots"]),
        ({"reference": 42}, "reference", ["42"]),
        ({"reference": float("nan")}, "reference", []),
        ({"output": float("nan")}, "output", None),
        ({"context": {"page_content": "c", "id": 3}}, "context", [Passage("c", "3")]),
        ({"expect": {"must_include": 60}}, "expect", Expect(must_include=["60"])),
        ({"expect": {"tool_call": "find"}}, "expect", Expect(tool_call=ToolCall("find"))),
        ({"expectedKeywords": ["a"], "must_include": "b"}, "expect", Expect(["b", "a"])),
        ({"feedback": "Thumbs down"}, "feedback", -1),
        ({"feedback": "👍🏽"}, "feedback", 1),
        ({"feedback": False}, "feedback", -1),
        ({"feedback": "too slow"}, "meta", {"feedback": "too slow"}),
        ({"passed": "FAIL"}, "passed", False),
        ({"passed": "✅ Pass"}, "passed", True),
        ({"passed": "n/a"}, "passed", None),
        ({"score": "fail"}, "passed", False),
        ({"scores": {"toxic": "no"}}, "passed", None),
        ({"scores": {"tone": "warm"}}, "scores", {"tone": Score(label="warm")}),
        (
            {"scores": [{"name": "f1", "score": "0,5", "reason": "Half."}]},
            "scores",
            {"f1": Score(0.5, explanation="Half.")},
        ),
        ({"error": {"code": 429, "message": "Slow down"}}, "error", "429: Slow down"),
        ({"latency_ms": "1.2 s"}, "latency_ms", 1200),
        ({"error": "None"}, "error", None),
        ({"error": False}, "error", None),
        ({"input": {"name": "Ann", "age": 3}}, "input", "name: Ann\nage: 3"),
        ({"output": [CALL]}, "steps", [CALLED]),
        ({"output": {"content": None, "tool_calls": [CALL]}}, "steps", [CALLED]),
        ({"output": {"role": "assistant", "content": "Hi"}}, "output", "Hi"),
        ({"output": {"choices": ["red", "blue"]}}, "output", {"choices": ["red", "blue"]}),
        (
            {"output": {"choices": [{"text": "Hi", "finish_reason": "length"}]}},
            "finish_reason",
            "length",
        ),
    ],
)
def test_what_people_type(record, field, value):
    assert getattr(from_record(record), field) == value


def test_a_misspelled_expectation_is_refused():
    with pytest.raises(BadRecord, match="must_inclde"):
        from_record({"output": "a", "expect": {"must_inclde": ["x"]}})


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("85 %", 0.85),
        ("4/5", 0.8),
        ("4 out of 5", 0.8),
        ("0,125", 0.125),
        ("1,250", 1250),
        ("1.250,5", 1250.5),
        ("1 250", 1250),
        ("$0.02", 0.02),
        ("−3", -3),
        ("０．５", 0.5),
        ("N/A", None),
        ("#DIV/0!", None),
        ("inf", None),
    ],
)
def test_numbers(text, number):
    assert to_number(text) == number


def test_content_blocks():
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    use = {"type": "tool_use", "id": "c1", "name": "find", "input": {"n": 1}}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "Found."}
    turns = [
        {"role": "user", "content": [{"type": "text", "text": "See"}, image]},
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [result]},
    ]
    expected = [
        Message("user", "See\n[image] #fcshvtvvvn"),
        CALLED,
        Message("tool", "Found.", [], "c1"),
    ]
    assert to_messages(turns) == expected


KEYS = st.sampled_from(
    ["role", "content", "type", "text", "choices", "tool_calls", "name", "value"]
)
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["", "assistant", "user", "pass", "4/5", "text", "1"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.dictionaries(st.sampled_from(sorted(OWN_KEYS - {"expect"})), VALUES, max_size=4))
def test_any_record_is_stored_without_loss(record):
    case = from_record(record)
    assert decode(encode(case)) == case


@pytest.mark.parametrize(
    "reply",
    [
        [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Oslo"}],
        {"candidates": [{"content": {"parts": [{"text": "Oslo"}]}, "finishReason": "STOP"}]},
        {
            "object": "response",
            "output": [
                {"type": "reasoning"},
                {"role": "assistant", "content": [{"type": "output_text", "text": "Oslo"}]},
            ],
        },
    ],
)
def test_the_answer_inside_other_apis_replies(reply):
    assert from_record({"output": reply}).output == "Oslo"


def test_expectations_spelled_as_text():
    expect = '{"facts": [{"question": "How long?", "answer": 60}]}'
    assert from_record({"output": "a", "expect": expect}).expect.facts[0].answer == "60"


@pytest.mark.parametrize("odd", [{"sample_weight": "nan"}, {"sample_weight": 0}, {"repeat": 2**60}])
def test_numbers_that_would_spoil_the_counts_move_to_meta(odd):
    case = from_record({"output": "a"} | odd)
    assert (case.sample_weight, case.repeat, case.meta) == (1, 0, odd)


def test_the_largest_float_is_no_value():
    assert from_record({"output": "a", "score": 1.7e308}).scores["score"].value is None
