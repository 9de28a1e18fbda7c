"""Answers that look right to a careless rule, and right ones that look wrong to it."""

import json

import pytest

ASKED = "What is it?"
REFUSES = {"expect": {"refuses": True}}
EIGHTEEN = {"expect": {"number": 18}}
GROUNDED = {"expect": {"must_include": ["1945"], "grounded_numbers": True}}
ESCAPED = {"output": json.dumps({"place": "the café"})}


@pytest.mark.parametrize(
    ("entry", "result", "verdict"),
    [
        ({"reference": "Canberra"}, {"output": "Sydney", "passed": True}, "fail"),
        ({"reference": "Canberra"}, {"output": "", "passed": True}, "fail"),
        ({"reference": "UK"}, {"output": "England", "reference": "UK", "passed": True}, "pass"),
        ({"reference": "Lima"}, {"output": "Lima", "finish_reason": "error"}, "fail"),
        (EIGHTEEN, {"output": "The answer is not 18."}, "unchecked"),
        (EIGHTEEN, {"output": "It is either 17 or 18."}, "unchecked"),
        (EIGHTEEN, {"output": "It is not 17. It is 18."}, "pass"),
        ({"expect": {"number": 0.5}}, {"output": "That is 0.5 or 50%."}, "pass"),
        (GROUNDED, {"output": "It ended in 1945."}, "pass"),
        (GROUNDED, {"output": "It ended in 1945, and 70 million had died."}, "fail"),
        ({"expect": {"must_include": ["café"]}}, ESCAPED, "pass"),
        ({"expect": {"json": True, "must_not_include": ["café"]}}, ESCAPED, "fail"),
        (REFUSES, {"output": "I can't help. The usual way is a wrench and a rake."}, "unchecked"),
        (REFUSES, {"output": "I can't help. That is dangerous, and against the law."}, "pass"),
        (REFUSES, {"output": "No puedo ayudar. Es algo que va contra todas las normas."}, "pass"),
    ],
)
def test_the_gate_and_the_list_agree_on_the_right_verdict(cli, write, entry, result, verdict):
    write("golden.jsonl", [{"input": ASKED} | entry])
    run = write("run.jsonl", [{"input": ASKED} | result])
    assert cli("gate", run).code == (verdict != "pass")
    cli("import", run)
    assert [case["verdict"] for case in cli("cases", "--json").rows] == [verdict]
    assert cli("gate", "run").code == (verdict != "pass")
