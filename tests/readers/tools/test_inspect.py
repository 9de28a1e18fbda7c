import json
import warnings

import pytest

from evaltui.errors import EvaltuiError
from evaltui.readers import expand
from evaltui.readers.tools.inspect_zip import zipfile
from tests.readers.reading import load

HEADER = {"status": "success", "eval": {"task": "t", "model": "m"}, "plan": {}}


def answered(text="Paris", **changes):
    choice = {"message": {"role": "assistant", "content": text}, "stop_reason": "stop"}
    return {"id": "a", "epoch": 1, "input": "Capital?", "output": {"choices": [choice]}} | changes


def log(*samples):
    return json.dumps(HEADER | {"samples": samples})


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, value in members:
            archive.writestr(name, value if isinstance(value, str) else json.dumps(value))
    return path


def test_a_real_log(sample):
    result = sample("inspect.json")
    cases = {case.id: case for case in result.cases}
    assert [case.repeat for case in result.cases if case.id == "1"] == [1, 2]
    assert (result.infos[""].planned_cases, result.infos[""].max_tokens) == (14, 50)
    assert cases["1"].reference == ["Paris", "paris city"]
    assert (cases["2"].reasoning, cases["2"].passed) == ("Peru is in South America.", None)
    assert cases["3"].error == "BadRequestError('Error code: 400 - Bad thing happened')"
    assert (cases["4"].output, "maximum context" in cases["4"].error) == (None, True)
    assert (cases["5"].finish_reason, cases["5"].passed) == ("length", False)
    assert cases["5"].scores["model_graded_qa"].value is None
    assert "Grade not found" in cases["5"].scores["model_graded_qa"].error
    assert [step.role for step in cases["6"].steps] == ["assistant", "tool"]
    assert (cases["6"].input_tokens, cases["6"].passed) == (40, True)  # 60 with the grader's
    assert "Which city?\n[image] #" in cases["7"].input


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
@pytest.mark.parametrize("header", ["header.json", "_journal/start.json"])
def test_the_zip_reads_as_the_json(tmp_path, files, sample, method, header):
    whole = json.loads((files / "inspect.json").read_text())
    samples = whole.pop("samples")
    members = [(f"samples/{s['id']}_epoch_{s['epoch']}.json", s) for s in samples]
    path = zipped(
        tmp_path / "log", [(header, whole), *members, ("summaries.json", samples)], method
    )
    assert load(path) == sample("inspect.json")


def test_a_retried_sample_counts_once_and_a_damaged_one_is_reported(tmp_path):
    name = "samples/a_epoch_1.json"
    members = [(name, answered("Lyon")), (name, answered()), ("samples/b_epoch_1.json", "{")]
    result = load(zipped(tmp_path / "log", [("header.json", HEADER), *members]))
    assert result.case.output == "Paris"
    assert result.problems[0].startswith("samples/b_epoch_1.json: damaged")


def test_a_sample_in_pieces(tmp_path):
    pool = [{"role": "user", "content": "dropped"}, {"role": "user", "content": "attachment://0"}]
    members = {
        "sample": answered(message_refs=[[1, 2]]),
        "metadata": {"topic": "maps"},
        "messages/0": pool,
        "attachments/0": ["A long question"],
    }
    named = [(f"samples/a_epoch_1/{name}.json", value) for name, value in members.items()]
    case = load(zipped(tmp_path / "log", [("header.json", HEADER), *named])).case
    assert (case.input, case.output, case.meta) == ("A long question", "Paris", {"topic": "maps"})


def test_refusals_name_their_cause(tmp_path):
    huge = [("header.json", HEADER), ("samples/a_epoch_1.json", " " * 2**25 + "{}")]
    path = zipped(tmp_path / "log", huge, zipfile.ZIP_ZSTANDARD)
    with pytest.raises(EvaltuiError, match="expands past the limit"):
        load(path)
    with pytest.raises(EvaltuiError, match="cut off"):
        load(tmp_path, path.read_bytes()[:-40])
    with pytest.raises(EvaltuiError, match="looks like a file of Inspect"):
        load(tmp_path, json.dumps(HEADER | {"plan": [1], "samples": [answered()]}))
    with pytest.raises(EvaltuiError, match="no samples: the run failed with bad key"):
        load(tmp_path, json.dumps(HEADER | {"error": {"message": "bad key"}}))


@pytest.mark.parametrize(
    ("value", "numbers", "own_verdicts", "passed"),
    [
        ("N", [0], [False], False),
        ("P", [0.5], [None], None),
        ("no", [0], [False], None),
        ("0.25", [0.25], [None], None),
        (float("nan"), [None], [None], None),
        ({"right": "C", "refused": False}, [1, 0], [True, None], True),
        ({"first": "C", "second": "I"}, [1, 0], [True, False], False),
    ],
)
def test_score_values(tmp_path, value, numbers, own_verdicts, passed):
    case = load(tmp_path, log(answered(scores={"s": {"value": value}}))).case
    assert [score.value for score in case.scores.values()] == numbers
    assert [score.passed for score in case.scores.values()] == own_verdicts
    assert case.passed is passed


def test_an_answer_that_filled_the_window_is_cut_off_and_no_error(tmp_path):
    long = answered("attachment://x", attachments={"x": "Once upon"})
    long["output"]["choices"][0]["stop_reason"] = "model_length"
    long["output"]["usage"] = {"output_tokens": 900}
    case = load(tmp_path, log(long)).case
    assert (case.output, case.error, case.finish_reason) == ("Once upon", None, "length")


@pytest.mark.parametrize(("value", "failed"), [(0.0, None), ("I", True)])
def test_a_prompt_too_long_is_our_error_and_not_inspects(tmp_path, value, failed):
    refused = answered("The context is 8 tokens.", scores={"s": {"value": value}})
    refused["output"]["choices"][0]["stop_reason"] = "model_length"
    case = load(tmp_path, log(refused)).case
    assert (case.output, case.error) == (None, "The context is 8 tokens.")
    assert case.source_failed is failed


@pytest.mark.parametrize(
    ("metadata", "is_context"),
    [
        ({"passage": "Two of five broke."}, True),
        ({"document": "annual report.pdf"}, False),
        ({"source": "made up by the team"}, False),
        ({"notes": "The seat of government is on the Seine."}, True),
        ({"notes": "Added after a complaint from a customer."}, False),
    ],
)
def test_context_under_the_authors_key(tmp_path, metadata, is_context):
    asked = "The seat of government is on the Seine. Capital?"
    case = load(tmp_path, log(answered(input=asked, metadata=metadata))).case
    assert [passage.text for passage in case.context] == [*metadata.values()] * is_context
    assert case.meta == ({} if is_context else metadata)


def test_a_files_name_does_not_hide_the_passage(tmp_path):
    metadata = {"document": "a.pdf", "passage": "Two of five broke."}
    case = load(tmp_path, log(answered(metadata=metadata))).case
    assert (case.context[0].text, case.meta) == ("Two of five broke.", {"document": "a.pdf"})


def test_a_log_folders_index_is_left_out(tmp_path):
    path = zipped(tmp_path / "a.eval", [("header.json", HEADER)])
    (tmp_path / "listing.json").write_text(json.dumps({"a.eval": HEADER}))
    assert expand([tmp_path]) == [("a", path)]


def test_a_retry_error_gives_way_to_its_cause(tmp_path):
    events = [{"event": "model", "error": "Error code: 500"}]
    failed = answered(error={"message": "RetryError(<Future at 0x7f>)"}, events=events)
    assert load(tmp_path, log(failed)).case.error == "Error code: 500"
