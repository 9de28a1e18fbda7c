"""What the tools' current versions write."""

import json
import struct
import zipfile
import zlib

import pytest

from evaltui.errors import EvaltuiError
from evaltui.readers.tools import inspect_zip
from tests.readers.reading import lines, load

TIMES = {"start_time": "2027-03-01T10:00:00Z", "end_time": "2027-03-01T10:00:02Z"}


def queried(project, name, kind, parents=(), **fields):
    ids = [f"{project}-{each}" for each in parents]
    run = {"id": f"{project}-{name}", "run_type": kind, "parent_run_ids": ids, "status": "SUCCESS"}
    return run | {"project_id": project, **TIMES} | fields


def test_langsmith_query(tmp_path):
    runs = []
    for project in ("old", "new"):
        found = {"documents": [{"page_content": "Opens at 8."}]}
        said = {"choices": [{"message": {"role": "assistant", "content": "At 8."}}]}
        runs += [
            queried(project, "r", "RETRIEVER", ["top"], outputs=found),
            queried(project, "m", "LLM", ["top"], outputs=said, metadata={"ls_model_name": "m1"}),
            queried(
                project,
                "top",
                "CHAIN",
                inputs={"question": "When?"},
                outputs={"answer": "At 8."},
                reference_example_id="e1",
            ),
        ]
    result = load(tmp_path, lines(*runs))
    assert list(result.runs) == ["old", "new"]
    (case,) = result.runs["new"]
    assert (case.id, case.model, case.output) == ("e1", "m1", "At 8.")
    assert (case.context[0].text, case.variables) == ("Opens at 8.", {"question": "When?"})


def test_langsmith_error_status_in_capitals(tmp_path):
    run = queried("p", "top", "CHAIN", inputs={"question": "When?"}, status="ERROR")
    assert load(tmp_path, lines(run)).case.error == "error"


@pytest.mark.parametrize(
    ("row", "remedy"),
    [
        (queried("p", "top", "CHAIN"), "selects"),
        ({"id": "o", "traceId": "t", "type": "SPAN", "startTime": "2027-03-01", "level": ""}, "io"),
    ],
)
def test_an_export_without_text_is_no_empty_answer(tmp_path, row, remedy):
    with pytest.raises(EvaltuiError, match=f"holds no text.*`{remedy}`"):
        load(tmp_path, lines(row))


@pytest.mark.parametrize(
    ("status", "passed"), [("pass", True), ("fail", False), ("unable_to_evaluate", None)]
)
def test_deepeval_expectations(tmp_path, status, passed):
    verdict = {"kind": "MUST", "condition": "Name the hour", "status": status, "reason": "Why"}
    result = {"success": status != "fail", "score": 0.5, "verdicts": [verdict]}
    test = {"input": "When?", "actualOutput": "Soon.", "expectationsData": result}
    run = {"testCases": [test], "conversationalTestCases": []}
    score = load(tmp_path, json.dumps(run)).case.scores["Expectations"]
    assert score.passed is passed
    assert "Name the hour" in (score.error if passed is None else score.explanation)


def attributes(values):
    return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]


def spans(values):
    span = {"traceId": "t", "spanId": "s", "attributes": attributes(values)}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def logged(score, trace="t", name="gen_ai.evaluation.result"):
    values = {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.value": score}
    record = {"traceId": trace, "spanId": "s", "eventName": name, "attributes": attributes(values)}
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}


COMPLETION = {
    "openinference.span.kind": "LLM",
    "llm.prompts.0.prompt.text": "The shop opens at",
    "llm.choices.0.completion.text": "eight",
}


def test_evaluations_in_log_records_before_or_after_their_span(tmp_path):
    rows = [logged("1"), spans(COMPLETION), logged("0"), logged("3", name="cache.miss")]
    result = load(tmp_path, lines(*rows, logged("1", trace="other")))
    assert {name: s.value for name, s in result.case.scores.items()} == {"tone": 1, "tone 2": 0}
    assert ["none of its spans" in problem for problem in result.problems] == [True]


def test_openinference_completions_evaluations_and_variables(tmp_path):
    more = {
        "evaluations.0.evaluation.name": "tone",
        "evaluations.0.evaluation.label": "curt",
        "evaluations.0.evaluation.explanation": "One word.",
        "trace.annotations.0.annotation.name": "help",
        "trace.annotations.0.annotation.score": "2",
        "llm.prompt_template.variables": '{"place": "shop"}',
    }
    case = load(tmp_path, lines(spans(COMPLETION | more))).case
    assert (case.input, case.output) == ("The shop opens at", "eight")
    assert (case.scores["tone"].label, case.scores["tone"].explanation) == ("curt", "One word.")
    assert (case.scores["help"].value, case.variables) == (2, {"place": "shop"})


def test_a_map_that_a_format_has_no_use_for_is_refused(tmp_path):
    chat = [{"role": "user", "content": "When?"}, {"role": "assistant", "content": "At 8."}]
    with pytest.raises(EvaltuiError, match="Cannot map reference"):
        load(tmp_path, lines({"messages": chat}), mapping={"reference": ["gold"]})


def thinking(thought, text):
    parts = [{"type": "reasoning", "reasoning": thought}, {"type": "text", "text": text}]
    return {"role": "assistant", "content": parts, "source": "generate"}


def test_inspect_member_of_several_frames_with_thinking_in_each_turn(tmp_path):
    question = {"role": "user", "content": "When?"}
    turns = [question, thinking("Look.", "Soon."), question, thinking("Found.", "At 8.")]
    output = {"choices": [{"message": turns[-1]}]}
    data = json.dumps({"id": 1, "input": "When?", "messages": turns, "output": output}).encode()
    frames = tmp_path / "frames"
    for part in (data[:50], data[50:]):
        with inspect_zip.ZstdFile(frames, "a") as file:
            file.write(part)
    path = tmp_path / "log.eval"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("header.json", json.dumps({"eval": {"task": "t"}}))
        archive.writestr("samples/1_epoch_1.json", frames.read_bytes())
    packed = bytearray(path.read_bytes())
    entry = packed.rindex(b"PK\x01\x02")  # the sample's entry in the index
    struct.pack_into("<H", packed, entry + 10, 93)
    struct.pack_into("<I", packed, entry + 16, zlib.crc32(data))
    struct.pack_into("<I", packed, entry + 24, len(data))
    path.write_bytes(packed)
    case = load(path).case
    assert (case.output, case.reasoning) == ("At 8.", "Look.\n\nFound.")


def test_the_reasoning_summary_of_a_response_is_kept(tmp_path):
    items = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "See the door."}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "8"}]},
    ]
    row = {"input": "When?", "output": {"object": "response", "output": items}}
    case = load(tmp_path, lines(row)).case
    assert (case.output, case.reasoning) == ("8", "See the door.")


@pytest.mark.parametrize(
    ("provider", "asked", "passages"), [("openai:m1", "shop_v3", 0), ("file://app.py", "When?", 1)]
)
def test_promptfoo_shows_what_was_sent(tmp_path, provider, asked, passages):
    named = {"question": "When?", "context": "Opens at 8."}
    row = {"vars": named, "success": False, "provider": {"id": provider}}
    row |= {"prompt": {"raw": "shop_v3"}, "response": {"output": "Pardon?"}}
    case = load(tmp_path, lines(row)).case
    assert (case.input, len(case.context), case.variables) == (asked, passages, named)


def test_named_values_survive_promotion_and_fill_a_template(cli, write):
    inputs = {"question": "When do you open?", "plan": "gold"}
    run = queried("p", "top", "CHAIN", inputs=inputs, outputs={"answer": "At 8."})
    cli("import", write("runs.jsonl", [run | {"reference_example_id": "e1"}]))
    cli("golden", "add", "runs", "e1")
    said = cli("run", "--model", "m", "--template", "[{{plan}}] {{question}}", "--dry-run")
    assert "[gold] When do you open?" in said.out
