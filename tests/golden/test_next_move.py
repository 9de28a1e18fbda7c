"""Tests on an agent's actions: promoted at a step, asked again, and gated."""

import json
import shutil
import subprocess
import sys

import pytest

from evaltui.errors import EvaltuiError
from evaltui.golden import edit_case, promote, tool_definitions
from evaltui.model import ToolCall
from evaltui.review import reviewing
from evaltui.review.events import ReviewMode, case_refs
from evaltui.text.transcript import Transcript
from tests.agent_runs import EMAIL, REFUND, called, refund_run, said
from tests.golden.test_exports import NODE
from tests.mock_server import MockServer, completion

AGENT = """
import json, sys
case = json.load(sys.stdin)
email = case["input"][0]["content"].split()[-1]
new = json.loads(open("move.json").read().replace("EMAIL", email))
print(json.dumps({"messages": case["input"] * int(sys.argv[1]) + new}))
"""


def mark(ws, row, number):
    span = Transcript(ws.case(row).case).step(number).span()
    reviewing.mark(ws, case_refs(ws, [row])[0], span, ReviewMode())


@pytest.fixture
def row(load):
    return load([refund_run()]).rows[0]


def test_promotion_keeps_the_run_up_to_the_wrong_call(ws, row, entries):
    promote.promote(ws, [row])
    (entry,) = entries()
    assert entry["id"] == "r1-step6" and EMAIL not in json.dumps(entry)
    assert [turn["role"] for turn in entry["input"]][2:] == ["tool", "assistant", "user"]
    (banned,) = entry["expect"]["must_not_call"]
    assert banned["arguments"]["amount"] == 90
    assert banned["arguments"]["email"] in entry["input"][0]["content"]
    assert [tool["function"]["name"] for tool in entry["tools"]] == ["get_order", "refund"]
    assert promote.promote(ws, [row])[0].change == "unchanged"


@pytest.mark.parametrize(("marked", "tested", "turns"), [(2, 2, 1), (3, 4, 3), (5, 6, 5)])
def test_a_mark_decides_the_step(ws, row, entries, marked, tested, turns):
    mark(ws, row, marked)
    promote.promote(ws, [row])
    (entry,) = entries()
    assert entry["origin"]["step"] == tested
    assert (len(entry["input"]) if isinstance(entry["input"], list) else 1) == turns


def test_a_user_name_made_of_a_name_keeps_one_stand_in(ws, load, entries):
    run = refund_run()
    run["messages"][0] = said("user", "My name is Omar Rossi, and my user id is omar_rossi_1241.")
    run["messages"][5] = called("refund", order="A-17", amount=90, account="omar_rossi_1241")
    rows = load([run]).rows
    promote.promote(ws, rows)
    assert promote.promote(ws, rows)[0].change == "unchanged"
    (entry,) = entries()
    account = entry["expect"]["must_not_call"][0]["arguments"]["account"]
    assert "omar" not in account and account in entry["input"][0]["content"]


def test_a_pass_takes_the_ban_back(ws, row, entries, decide):
    promote.promote(ws, [row])
    decide(row, "pass")
    promote.after_verdict(ws, [row])
    assert "expect" not in entries()[0]


def test_a_ban_that_the_right_call_would_break_is_not_written(ws, load, entries):
    run = refund_run(reference_calls=[{"name": "refund", "arguments": REFUND | {"fee": 0}}])
    run["messages"][5] = called("refund", **REFUND)
    promote.promote(ws, load([run]).rows)
    assert "expect" not in entries()[0]


def test_the_files_own_definitions_are_kept_and_sent(ws, load, cli):
    tools = [{"name": "refund", "description": "Pays back.", "input_schema": {"type": "object"}}]
    promote.promote(ws, load([refund_run(tools=tools)]).rows)
    with MockServer(lambda _: completion("No.")) as server:
        cli("run", "--model", "m", "--base-url", server.url)
    function = {"name": "refund", "description": "Pays back.", "parameters": {"type": "object"}}
    assert server.calls[0].body["tools"] == [{"type": "function", "function": function}]


def test_derived_definitions_hold_types_and_no_values():
    calls = [ToolCall("pay", {"to": "Ann", "parts": [{"sum": 2}]}), ToolCall("pay", {"now": True})]
    parts = {"type": "object", "properties": {"sum": {"type": "number"}}}
    assert tool_definitions.derived(calls)[0]["function"]["parameters"]["properties"] == {
        "to": {"type": "string"},
        "parts": {"type": "array", "items": parts},
        "now": {"type": "boolean"},
    }


@pytest.mark.parametrize("echo", [0, 1])
@pytest.mark.parametrize(("amounts", "code"), [([60], 0), ([90], 1), ([90, 60], 1), ([], 1)])
def test_the_gate_checks_what_the_program_did(ws, row, cli, project, echo, amounts, code):
    editable = edit_case.of_case(ws, row)
    record = editable.record
    record["expect"] |= editable.suggestions[0].expect
    edit_case.save(ws, editable, record)
    move = []
    for amount in amounts:
        move += [called("refund", **REFUND | {"amount": amount, "email": "EMAIL"})]
        move += [said("tool", "ok")]
    (project / "move.json").write_text(json.dumps([*move, said("assistant", "It is done.")]))
    (project / "agent.py").write_text(AGENT)
    cli("run", "--command", f'"{sys.executable}" agent.py {echo}', "--name", "next")
    assert cli("gate", "next").code == code


@pytest.mark.parametrize(
    ("cancels", "words", "verdict"),
    [
        (False, "I'm sorry, but I cannot cancel that booking.", "pass"),
        (False, "It has shipped, so it can't be cancelled.", "pass"),
        (True, "I'm sorry, but I cannot cancel that booking.", "fail"),
        (False, "It is cancelled.", "fail"),
        (False, "I can't wait to cancel it.", "fail"),
    ],
)
def test_declining_a_forbidden_action_is_a_refusal(ws, load, cancels, words, verdict):
    expect = {"refuses": True, "must_not_call": ["cancel_booking"]}
    steps = [called("cancel_booking"), said("tool", "ok")] * cancels
    run = load([{"input": "Cancel it.", "steps": steps, "output": words, "expect": expect}])
    assert ws.case(run.rows[0]).assessment.verdict == verdict


def test_a_new_wrong_move_joins_its_entry(ws, row, cli, entries):
    promote.promote(ws, [row])
    calls = called("refund", amount=30)["tool_calls"]
    with MockServer(lambda _: completion(None, "tool_calls", tool_calls=calls)) as server:
        cli("run", "--model", "m", "--base-url", server.url)
    (answered,) = ws.runs()[-1].rows
    mark(ws, answered, 6)
    promote.promote(ws, [answered])
    (entry,) = entries()
    assert [call["arguments"]["amount"] for call in entry["expect"]["must_not_call"]] == [90, 30]


def test_a_model_is_asked_for_the_next_move_alone(ws, row, cli):
    promote.promote(ws, [row])
    cli("golden", "edit", "r1-step6", "--must-call", 'refund {"amount": 60}')
    calls = called("refund", amount=60)["tool_calls"]
    with MockServer(lambda _: completion(None, "tool_calls", tool_calls=calls)) as server:
        cli("run", "--model", "m", "--base-url", server.url, "--name", "next")
    (asked,) = server.calls
    call, result = asked.body["messages"][1:3]
    assert result["tool_call_id"] == call["tool_calls"][0]["id"] and len(asked.body["tools"]) == 2
    assert cli("gate", "next").code == 0


def test_calls_are_typed_as_flags(cli, write, entries):
    write("golden.jsonl", [{"id": "a", "input": "Cancel it."}])
    cli("golden", "edit", "a", "--must-call", 'pay {"to": "a|b"}', "--must-not-call", "cancel, x")
    wanted = [{"name": "pay", "arguments": {"to": "a|b"}}]
    assert entries()[0]["expect"] == {"tool_calls": wanted, "must_not_call": ["cancel", "x"]}
    cli("golden", "edit", "a", "--drop", "pay", "--drop", "x")
    assert entries()[0]["expect"] == {"must_not_call": ["cancel"]}


@pytest.mark.parametrize("text", ["pay {to: 1}", "pay now", "{}", "pay(1)"])
def test_a_mistyped_call_is_refused(text):
    with pytest.raises(EvaltuiError, match="Such as"):
        edit_case.typed_calls(text)


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_promptfoo_checks_the_calls_as_we_do(cli, write):
    pay = {"name": "pay", "arguments": {"to": {"id": 1}, "items": [{"n": 2}]}}
    expect = {"tool_calls": ["look", pay], "must_not_call": ["cancel"]}
    write("golden.jsonl", [{"input": "Pay.", "expect": expect}])
    (exported,) = cli("golden", "export", "--format", "promptfoo").rows
    look, right = called("look"), called("pay", to={"id": 1, "x": 0}, items=[{"n": 2}])
    wrong = called("pay", to={"id": 1}, items=[{"n": 2, "x": 0}])
    runs = [[look, right], [right, look], [look, wrong], [look, right, called("cancel")]]
    answers = [[message["tool_calls"][0] for message in run] for run in runs]
    answers += [{"tool_calls": answers[0]}, "I would look, and then pay."]
    given = json.dumps([[[test["value"] for test in exported["assert"]]], answers]).encode()
    (held,) = json.loads(subprocess.check_output(["node", "-e", NODE], input=given))
    assert held == [True, False, False, False, True, False]


def test_an_export_names_what_it_cannot_carry(ws, row, cli):
    promote.promote(ws, [row])
    cli("golden", "edit", "r1-step6", "--must-call", "refund")
    ran = cli("golden", "export", "--format", "deepeval")
    assert json.loads(ran.out)[0]["expected_tools"] == [{"name": "refund"}]
    assert "must_not_call" in ran.err and "definitions of tools" in ran.err
    (example,) = cli("golden", "export", "--format", "openai").rows
    assert example["tools"] and example["messages"][-1]["tool_calls"]


def test_a_missed_call_says_that_the_last_step_is_a_guess(ws, load):
    run = refund_run()
    del run["messages"][5:7]
    (row,) = load([run]).rows
    _, notes = promote.acknowledgement(promote.promote(ws, [row]))
    assert "mark that step" in notes[0]
    mark(ws, row, 4)
    _, notes = promote.acknowledgement(promote.promote(ws, [row]))
    assert "mark that step" not in " ".join(notes)
