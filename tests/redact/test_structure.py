import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaltui.redact.redactor import Redactor

RECORD = {
    "customer_name": "Jürgen Müller",
    "email": "josé@correo.es",
    "phone": 7700900123,
    "n": 1.5,
}
CLEAN = {
    "customer_name": "Person1 Surname1",
    "email": "person1@example.com",
    "phone": 99900000001,
    "n": 1.5,
}
SPELLINGS = {
    "plain": json.dumps,
    "unescaped and indented": lambda data: json.dumps(data, ensure_ascii=False, indent=2),
    "fenced": lambda data: f"Found:\n```json\n{json.dumps([data])}\n```\nDone.",
    "nested": lambda data: json.dumps({"result": json.dumps({"body": json.dumps(data)})}),
    "escaped": lambda data: "log body=" + json.dumps(json.dumps(data)),
    "cut short": lambda data: json.dumps(data)[:-5],
    "python": repr,
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_quoted_data_keeps_its_layout_and_types(spell):
    redacted = Redactor().text(spell(RECORD))
    assert redacted == spell(CLEAN)
    assert Redactor().text(redacted) == redacted


def shape(data):
    if isinstance(data, dict):
        return [shape(value) for value in data.values()]
    return [shape(item) for item in data] if isinstance(data, list) else type(data)


TEXTS = ['Hi Ann,\n"pw": a@b.com\\', 'password: x\\9"Yz!q1', "é", "{'a", "4111111111111111", ""]
KEYS = st.sampled_from(["phone", "pin", "name", "address", "zip", "password", "x", "account"])
LEAVES = st.sampled_from([*TEXTS, 4111111111111111, 7700900123.0, 4821, -5, 1e30, None, True])
DATA = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.dictionaries(KEYS, DATA))
def test_any_json_still_parses_with_the_same_types(data):
    assert shape(json.loads(Redactor().text(json.dumps(data)))) == shape(data)
    assert shape(Redactor().data(data)[0]) == shape(data)


def test_one_spelling_of_a_value_is_all_of_its_spellings():
    texts = [json.dumps(RECORD), "Jurgen MÜLLER, ?q=J%C3%BCrgen", "Try 07700 900123 or ٧٧٠٠٩٠٠١٢٣"]
    assert Redactor().data(texts)[0][1:] == [
        "Person1 Surname1, ?q=Person1",
        "Try 99900000001 or 99900000001",
    ]


@pytest.mark.parametrize(
    "pattern",
    [
        r"(?i)\bann\.lee@corp\.io\b",
        r"^Sent.*ann[.]lee@corp.io",
        r"\bAnn\s+Lee\b.{1,40}\+44 20 7946 0958",
        r"(?:ann\.lee@corp\.io|nobody)",
    ],
)
def test_a_pattern_loses_its_details_and_still_matches(pattern):
    output = "Sent to Ann Lee, ann.lee@corp.io, +44 20 7946 0958"
    assert re.search(pattern, output)
    (output, expect), _ = Redactor().data([output, {"matches": pattern}])
    assert not re.search("(?i)lee|corp|7946", expect["matches"])
    assert re.search(expect["matches"], output)


def test_a_long_text_is_redacted_to_its_end():
    filler = "The parcel has not arrived. " * 2000
    redacted = Redactor().text(f"Okonjo waits. {filler}My name is Ada Okonjo.")
    assert redacted == f"Surname1 waits. {filler}My name is Person1 Surname1."
