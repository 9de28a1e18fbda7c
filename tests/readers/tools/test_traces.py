"""OTLP in its several conventions, Langfuse and LangSmith."""

import json

import pytest

from evaltui.errors import EvaltuiError
from evaltui.readers.tools import disk_groups
from evaltui.text import shown
from tests.readers.reading import lines, load, table

USER = {"role": "user", "content": "Q?"}
TIME = "2027-01-02T09:00:0{}Z".format


def pairs(attributes):
    return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]


def span(attributes, name="s", parent="", start=1, **rest):
    times = {"startTimeUnixNano": str(start * 10**9), "endTimeUnixNano": str((10 - start) * 10**9)}
    known = {"traceId": "t", "spanId": name, "parentSpanId": parent}
    return known | times | {"attributes": pairs(attributes)} | rest


def otlp(*spans):
    return lines(*({"resourceSpans": [{"scopeSpans": [{"spans": [one]}]}]} for one in spans))


def call(answer, **rest):
    attributes = {
        "openinference.span.kind": "LLM",
        "llm.input_messages.0.message.content": f"Prompt for {answer}",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": answer,
        "llm.model_name": f"writer of {answer}",
        "llm.token_count.prompt": "5",
    }
    return span(attributes, **rest)


@pytest.mark.parametrize("name", ["openinference.jsonl", "langsmith.jsonl", "openllmetry.jsonl"])
def test_nested_traces_as_real_instrumentation_writes_them(sample, name):
    result = sample(name)
    assert result.infos[""].model == "alpha"
    cases = {shown.question(case): case for case in result.cases}
    weather, poem, boom = cases["What is the weather?"], cases["Write a poem"], cases["BOOM"]
    assert weather.steps[0].tool_calls[0].arguments == {"city": "Oslo"}
    assert (weather.steps[1].content, weather.output) == ("14 degrees", "It is 14 degrees in Oslo.")
    assert (weather.input_tokens, weather.auto_id, weather.source_failed) == (40, True, None)
    assert (poem.finish_reason, poem.output) == ("length", "- Roses are red and")
    assert (boom.output, boom.model) == (None, "alpha")
    assert "400" in boom.error
    assert len(bytes.fromhex(boom.id.replace("-", ""))) == 16
    assert "Traceback" not in boom.error
    if name == "openllmetry.jsonl":
        assert len(cases) == 3  # and a health check
    else:
        assert [passage.text for passage in poem.context] == [f"Atlas page {n}" for n in range(12)]


def test_a_later_check_is_not_the_answer_and_spans_spill_to_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_groups, "_IN_MEMORY", 10)
    chain = {"openinference.span.kind": "CHAIN", "input.value": "Q?", "output.value": "A"}
    answer = call("A", name="a", parent="root", start=2)
    other = call("B", traceId="other")
    check = call("safe", name="b", parent="root", start=3)
    case, _ = load(tmp_path, otlp(check, other, answer, answer, span(chain, "root"))).cases
    assert (case.input, case.output, case.model) == ("Q?", "A", "writer of A")
    assert (case.input_tokens, case.latency_ms) == (10, 8000)


def test_a_trace_without_its_root(tmp_path):
    found = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.content": "C"}
    spans = span(found, "r", "gone"), call("A", parent="gone", start=2)
    case = load(tmp_path, otlp(*spans)).case
    assert (case.output, case.context[0].text) == ("A", "C")


def test_openllmetrys_numbered_attributes(tmp_path):
    attributes = {f"gen_ai.prompt.{n}.content": str(n) for n in (10, 2, 1)} | {
        "llm.request.type": "chat",
        "gen_ai.completion.0.role": "assistant",
        "gen_ai.completion.0.finish_reason": "tool_calls",
        "gen_ai.completion.0.tool_calls.0.name": "look",
        "gen_ai.completion.0.tool_calls.0.arguments": '{"n": 1}',
        "gen_ai.usage.prompt_tokens": "7",
    }
    case = load(tmp_path, otlp(span(attributes))).case
    assert [turn.content for turn in case.input] == ["1", "2", "10"]
    assert case.steps[0].tool_calls[0].arguments == {"n": 1}
    assert (case.finish_reason, case.input_tokens) == ("tool_calls", 7)


def test_messages_and_scores_in_span_events(tmp_path):
    events = {
        "gen_ai.user.message": {"content": "Q?"},
        "gen_ai.choice": {"message": '{"content": "A"}', "finish_reason": "max_tokens"},
        "gen_ai.evaluation.result": {
            "gen_ai.evaluation.name": "tone",
            "gen_ai.evaluation.score.value": "4",
        },
    }
    listed = [{"name": name, "attributes": pairs(details)} for name, details in events.items()]
    system = json.dumps([{"type": "text", "content": "Be brief."}])
    attributes = {"gen_ai.request.model": "m", "gen_ai.system_instructions": system}
    case = load(tmp_path, otlp(span(attributes, events=listed))).case
    assert [turn.content for turn in case.input] == ["Be brief.", "Q?"]
    assert (case.output, case.finish_reason, case.scores["tone"].value) == ("A", "length", 4)


def test_traces_without_text_say_why(tmp_path):
    with pytest.raises(EvaltuiError, match="capture of messages"):
        load(tmp_path, otlp(span({"gen_ai.operation.name": "chat"})))


def test_langfuse_api(sample):
    good, failed, agent = sample("langfuse_api.json").cases
    assert shown.question(good) == "How long do I have to return a jacket?"
    assert (len(good.context), good.cost, good.latency_ms) == (2, 0.000152, 1448)
    assert {name: (s.value, s.label) for name, s in good.scores.items()} == {
        "helpfulness": (0.9, None),
        "has_fact": (1, None),
        "tone": (None, "polite"),
    }
    assert [case.source_failed for case in (good, failed)] == [None, True]
    assert "was received" in agent.output


@pytest.mark.parametrize("write", [lines, table])
def test_langfuse_table_export_links_a_session(tmp_path, write):
    def trace(n, **scores):
        texts = {"input": json.dumps({"args": [f"Q{n}"], "kwargs": {}}), "output": f'"A{n}"'}
        return (
            {"id": n, "timestamp": TIME(n), "bookmarked": False, "sessionId": "s"} | texts | scores
        )

    rows = trace(2, stars=[4, 5], user_feedback=["False"]), trace(1, stars=None, user_feedback=None)
    first, second = load(tmp_path, write(*rows)).cases
    assert (first.input, first.scores) == ("Q1", {})
    assert [turn.content for turn in second.input] == ["Q1", "A1", "Q2"]
    assert (second.output, second.scores["stars"].value, second.feedback) == ("A2", 4.5, -1)


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        (
            {"system": "S", "messages": [USER]},
            {"role": "assistant", "stop_reason": "max_tokens", "content": [{"text": "A"}]},
        ),
        (
            {"system_instruction": "S", "contents": [{"parts": [{"text": "Q?"}]}]},
            {"candidates": [{"content": {"parts": [{"text": "A"}]}, "finishReason": "MAX_TOKENS"}]},
        ),
    ],
)
def test_langfuse_observations_with_other_providers_shapes(tmp_path, asked, said):
    row = {"traceId": "t", "startTime": TIME(1), "level": "DEFAULT"}
    generation = {"id": "g", "type": "GENERATION", "parentObservationId": "r"}
    generation |= {"input": json.dumps(asked), "output": json.dumps(said)}
    page = {"data": [row | generation, row | {"id": "r", "type": "SPAN"}], "meta": {}}
    case = load(tmp_path, json.dumps(page)).case
    assert [turn.content for turn in case.input] == ["S", "Q?"]
    assert (case.output, case.finish_reason) == ("A", "length")


def test_langsmith_experiments(tmp_path):
    def root(name, session):
        stats = {"right": {"avg": 0.5}, "tone": {"avg": None, "values": {"rude": 1, "kind": 2}}}
        return {
            "id": name,
            "trace_id": name,
            "dotted_order": name,
            "run_type": "chain",
            "session_id": session,
            "reference_example_id": "e1",
            "inputs": json.dumps({"inputs": {"question": "Q?"}}),
            "outputs": json.dumps({"label": "spam", "confidence": 0.9}),
            "feedback_stats": json.dumps(stats),
            "prompt_tokens": 9,
            "total_cost": "0.002",
        }

    child = {"id": "c", "trace_id": "a", "parent_run_id": "a", "dotted_order": "a.c"}
    child |= {"run_type": "llm", "error": "Timeout", "prompt_tokens": 4}
    runs = load(tmp_path, lines(child, root("a", "one"), root("b", "one"), root("d", "two"))).runs
    assert {label: [(c.id, c.repeat) for c in cases] for label, cases in runs.items()} == {
        "one": [("e1", 1), ("e1", 2)],
        "two": [("e1", 0)],
    }
    case = runs["one"][0]
    assert (case.input, case.output["label"], case.input_tokens) == ("Q?", "spam", 9)
    assert (case.error, case.meta["recovered_from"]) == (None, "Timeout")
    assert (case.scores["right"].value, case.scores["tone"].label) == (0.5, "kind")


def test_an_applications_target_is_no_reference(tmp_path):
    trace = {"id": "t", "timestamp": TIME(1), "bookmarked": False, "output": "Hello"}
    trace |= {"input": {"text": "Hallo", "target": "en"}, "metadata": {"ref": "main"}}
    case = load(tmp_path, lines(trace)).case
    assert (case.input, case.reference) == ("Hallo\n\ntarget: en", [])


@pytest.mark.parametrize(
    ("asked", "runs"),
    [
        ("a:1 a:2 b:1 b:2", {"a": 2, "b": 2}),
        ("a:1 a:2 b:3 b:4", {"": 4}),  # the model was changed
        ("a:1 a:2 a:3 b:3", {"": 4}),  # a fallback
        ("a:1 a-2027-01-02:1", {"": 2}),  # a retry, whose reply has the full name
    ],
)
def test_traces_are_several_runs_only_where_models_are_compared(tmp_path, asked, runs):
    spans = [
        span({"gen_ai.request.model": model, "gen_ai.prompt.0.content": question}, traceId=str(n))
        for n, (model, question) in enumerate(pair.split(":") for pair in asked.split())
    ]
    found = load(tmp_path, otlp(*spans)).runs
    assert {label: len(cases) for label, cases in found.items()} == runs


def test_a_models_json_is_kept_as_it_was_written(tmp_path):
    answer = '{"answer": "Oslo", "sure": true}'
    root = span({"openinference.span.kind": "CHAIN", "input.value": "Q?", "output.value": answer})
    assert (
        load(tmp_path, otlp(root, call(answer, name="c", parent="s", start=2))).case.output
        == answer
    )


def test_traces_with_little_in_them_still_count(tmp_path):
    parts = {
        f"gen_ai.{side}.messages": json.dumps([{"role": role, "parts": []}])
        for side, role in (("input", "user"), ("output", "assistant"))
    }
    refusal = span({"gen_ai.operation.name": "chat"} | parts, traceId="u")
    search = span({"gen_ai.operation.name": "retrieval"}, status={"code": 2, "message": "Down"})
    assert [case.error for case in load(tmp_path, otlp(refusal, search)).cases] == [None, "Down"]


def test_langfuse_download_of_one_trace(tmp_path):
    trace = {"id": "t", "timestamp": TIME(1), "bookmarked": False, "input": '"Q?"', "output": '"A"'}
    search = {"id": "o", "type": "RETRIEVER", "startTime": TIME(1), "output": '["Doc"]'}
    case = load(tmp_path, json.dumps({"trace": trace, "observations": [search]})).case
    assert (case.input, case.output, case.context[0].text) == ("Q?", "A", "Doc")


def test_langsmith_runs_without_their_root(tmp_path):
    def run(name, **rest):
        said = {"inputs": {"question": "Q?"}, "outputs": {"output": "A"}}
        return {"id": name, "run_type": "chain", "dotted_order": name} | said | rest

    orphan = run("c", parent_run_id="gone")
    mixed = load(tmp_path, json.dumps({"runs": [orphan, run("a")], "cursors": {}}))
    assert (mixed.case.id, mixed.problems) == ("a", ["trace 1: its root run is not in the file"])
    assert load(tmp_path, lines(orphan)).case.output == "A"
