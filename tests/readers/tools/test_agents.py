"""Whole runs of agents, from the file to the figures."""

import json

import pytest

CALL = {"id": "c", "type": "function", "function": {"name": "cancel", "arguments": '{"id": "A1"}'}}
USE = {"type": "tool_use", "id": "c", "name": "cancel", "input": {"id": "A1"}}
SHAPES = {
    "chat": [
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c", "content": "Error: locked"},
    ],
    "responses": [
        {"type": "function_call", "call_id": "c", "name": "cancel", "arguments": '{"id": "A1"}'},
        {"type": "function_call_output", "call_id": "c", "output": "Error: locked"},
    ],
    "anthropic": [
        {"role": "assistant", "content": [USE]},
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "c", "content": "locked", "is_error": True}
            ],
        },
    ],
    "langchain": [
        {"type": "ai", "content": "", "tool_calls": [{"name": "cancel", "args": {"id": "A1"}}]},
        {"type": "tool", "content": "locked", "tool_call_id": "c", "status": "error"},
    ],
}


def said(role, content):
    return {"role": role, "content": content}


def talk(middle):
    later = ["It is locked.", "Yes, go on.", "I cannot.", "Goodbye."]
    return [said("user", "Cancel A1."), *middle, *map(said, ["assistant", "user"] * 2, later)]


def trial(task, number, reward, name="cancel"):
    info = {"task": {"actions": [{"name": name, "kwargs": {"id": "A1"}}]}}
    traj = talk([SHAPES["chat"][0], {"role": "tool", "tool_call_id": "c", "content": "ok"}])
    return {"task_id": task, "reward": reward, "info": info, "traj": traj, "trial": number}


@pytest.fixture
def imported(cli, project):
    def load(data, name="log.json"):
        (project / name).write_text(json.dumps(data), encoding="utf-8")
        done = cli("import", name)
        assert done.code == 0, done.err
        return cli("cases", "--json").rows

    return load


def checks(case):
    return {finding["check"] for finding in case["findings"]}


@pytest.mark.parametrize("more", [{}, {"id": "a", "expected_tools": ["refund"]}])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_chat_log_is_read_to_its_end_and_named_by_its_task(imported, cli, shape, more):
    (case,) = imported([{"messages": talk(SHAPES[shape])} | more])
    roles = ["user", "assistant", "tool", "assistant", "user", "assistant", "user"]
    assert [message["role"] for message in case["transcript"]] == roles
    assert case["transcript"][1]["tool_calls"][0]["arguments"] == {"id": "A1"}
    assert checks(case) == {"tool_error", *["missing_call", "unexpected_call"] * bool(more)}
    assert "Cancel A1." in cli("cases").out
    assert len(cli("cases", "--json", "--filter", "tool:canc*").rows) == 1
    assert cli("cases", "--json", "--filter", "tool:refund").rows == []


def test_the_digest_of_a_conversation_is_that_of_the_first_release(imported):
    (case,) = imported([{"messages": talk(SHAPES["chat"])}])
    assert case["digest"] == "1:3990c6e74fa461ee36f3f716"


def test_expected_tools_mean_nothing_in_a_file_that_records_no_calls(imported):
    (case,) = imported([{"input": "Cancel A1.", "output": "Done.", "expected_tools": ["cancel"]}])
    assert (case["reference_calls"], checks(case)) == (None, set())


def test_trials_give_pass_k_and_causes(imported, cli):
    rewards = {"a": [1, 1, 1], "b": [1, 1, 0], "c": [0, 0, 0]}
    trials = [
        trial(task, n, reward, "cancel" if reward else "refund")
        for task, some in rewards.items()
        for n, reward in enumerate(some)
    ]
    worst, *_ = imported(trials, "old.json")
    assert worst["reason"] == "called cancel · never called refund"
    report = cli("report", "--json").json
    figures = [each["value"] for each in report["pass_k"].values()]
    assert figures == pytest.approx([5 / 9, 4 / 9, 1 / 3])
    assert report["pass_k"]["1"]["interval"] == report["pass_rate_interval"]
    assert report["steps"]["median"] == 7
    assert {"check": "missing_call", "tool": "refund", "cases": 4, "failed": 4} in report[
        "marked_calls"
    ]
    for by, name in ("tool", "refund"), ("call", "unexpected_call cancel"):
        assert ["4", "4", *name.split()] in map(
            str.split, cli("causes", "--by", by).out.split("\n")
        )

    imported([trial(task, n, 1) for task in rewards for n in range(3)], "new.json")
    change = cli("compare", "old", "new", "--json").json["pass_k"]["3"]
    assert (change["wins"], change["losses"]) == (2, 0)
    assert "pass^3" in cli("compare", "old", "new").out


def test_the_calls_of_a_simulated_user_are_not_the_agents(imported):
    actions = [{"name": "cancel", "arguments": {"id": "A1", "why": "x"}, "compare_args": ["id"]}]
    actions.append({"name": "reboot", "requestor": "user"})
    messages = [
        {"role": "user", "content": None, "tool_calls": [{"id": "u", "name": "reboot"}]},
        {"role": "tool", "id": "u", "content": "no", "requestor": "user", "error": True},
        *talk([SHAPES["chat"][0], {"role": "tool", "id": "c", "content": "ok", "error": False}]),
    ]
    simulation = {"task_id": "7", "termination_reason": "user_stop", "messages": messages}
    (case,) = imported(
        {
            "info": {"agent_info": {"llm": "tern-1"}, "user_info": {}},
            "tasks": [{"id": "7", "evaluation_criteria": {"actions": actions}}],
            "simulations": [simulation | {"reward_info": {"reward": 1.0}}],
        }
    )
    assert (case["id"], case["model"], case["verdict"], checks(case)) == (
        "7",
        "tern-1",
        "pass",
        set(),
    )
    assert case["reference_calls"] == [{"name": "cancel", "arguments": {"id": "A1"}, "id": None}]


@pytest.mark.parametrize("encoded", [lambda data: data, json.dumps])
def test_an_adk_result_holds_the_expected_calls(imported, encoded):
    def invocation(between):
        asked, answer = ({"parts": [{"text": text}]} for text in ("Cancel A1, not B2.", "Done."))
        return {"user_content": asked, "final_response": answer, "intermediate_data": between}

    parts = [
        {"text": None, "function_call": {"name": "cancel", "args": {"id": "B2"}}},
        {"function_call": None, "function_response": {"name": "cancel", "response": {"ok": True}}},
    ]
    events = [{"content": {"role": "model", "parts": [part]}} for part in parts]
    pair = {
        "actual_invocation": invocation({"invocation_events": events}),
        "expected_invocation": invocation(
            {"tool_uses": [{"name": "cancel", "args": {"id": "A1"}}]}
        ),
    }
    result = {"eval_id": "a", "final_eval_status": 2, "eval_metric_result_per_invocation": [pair]}
    (case,) = imported(encoded({"eval_case_results": [result]}))
    assert (case["id"], case["verdict"], case["reason"]) == (
        "a",
        "fail",
        "cancel: id is B2, not A1",
    )
    assert [turn["role"] for turn in case["transcript"]] == [
        "user",
        "assistant",
        "tool",
        "assistant",
    ]


def test_an_openhands_evaluation_is_a_case_for_each_task(imported):
    about = {"function_name": "execute_bash", "tool_call_id": "c"}
    history = [
        {"id": 0, "source": "user", "action": "message", "args": {"content": "Mend the fare."}},
        {"id": 1, "source": "agent", "action": "run", "args": {"command": "make"}},
        {"id": 2, "source": "environment", "observation": "run", "cause": 1, "content": "no rule"},
    ]
    history[1]["tool_call_metadata"], history[2]["extras"] = about, {"metadata": {"exit_code": 2}}
    task = {"instance_id": "ferry-1", "instruction": "Mend the fare.", "history": history}
    (case,) = imported([task | {"metadata": {"agent_class": "A"}, "report": {"resolved": False}}])
    assert (case["id"], case["verdict"], case["reason"]) == (
        "ferry-1",
        "fail",
        "execute_bash failed",
    )


def test_deepeval_and_ragas_give_their_expected_calls(imported):
    test = {"input": "Cancel A1.", "actualOutput": "No.", "success": False, "metricsData": []}
    wanted = [{"name": "cancel", "inputParameters": {"id": "A1"}}]
    (first,) = imported({"testCases": [test | {"name": "a", "expectedTools": wanted}]})
    turns = [{"type": "human", "content": "Cancel A1."}, {"type": "ai", "content": "No."}]
    row = {"user_input": turns, "reference_tool_calls": [{"name": "cancel", "args": {"id": "A1"}}]}
    (second,) = imported([row | {"tool_call_accuracy": 0.0}], "ragas.json")
    for case in first, second:
        assert case["reference_calls"] == [
            {"name": "cancel", "arguments": {"id": "A1"}, "id": None}
        ]
        assert "missing_call" in checks(case)


def test_an_adk_trace_is_read_from_the_span_around_the_model_call(imported):
    def span(name, parent, attributes):
        listed = [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()]
        return {"traceId": "ab" * 16, "spanId": name, "parentSpanId": parent, "attributes": listed}

    parts = [
        ("user", {"text": "Cancel A1."}),
        ("model", {"function_call": {"name": "cancel", "args": {"id": "A1"}}}),
        ("user", {"function_response": {"name": "cancel", "response": {"error": "locked"}}}),
        ("model", {"text": "It is locked."}),
    ]
    *asked, reply = [{"role": role, "parts": [part]} for role, part in parts]
    model = {"gen_ai.request.model": "tern-1"}
    held = {"llm_request": {"contents": asked}, "llm_response": {"content": reply}}
    around = {f"gcp.vertex.agent.{key}": json.dumps(value) for key, value in held.items()}
    spans = [span("01", "", model | around), span("02", "01", model)]
    (case,) = imported({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
    assert (case["input"], case["output"]) == ("Cancel A1.", "It is locked.")
    assert case["reason"] == "cancel failed"


def test_trials_can_still_be_read_by_their_columns(cli, write):
    trials = [trial(task, 0, 1) for task in "ab"]
    for each in trials:
        each["info"] |= {"outputs": {"327": False}, "r_outputs": 0.0}
    assert cli("import", write("log.jsonl", trials), "--map", "input=traj").code == 0
    assert {case["output"] for case in cli("cases", "--json").rows} == {"I cannot."}


def test_a_run_is_checked_again_when_a_tool_is_said_to_only_read(imported, cli, project):
    (case,) = imported([trial("a", 0, 0, "refund")])
    assert checks(case) == {"missing_call", "unexpected_call"}
    (project / "evaltui.toml").write_text('[tools]\nread_only = ["cancel"]', encoding="utf-8")
    assert checks(cli("cases", "--json").rows[0]) == {"missing_call"}
