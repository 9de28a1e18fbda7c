import pytest
from openai.types import Batch
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

from evaltui.llm import batch
from tests.mock_server import failure


@pytest.fixture(autouse=True)
def run(load):
    return load([{"id": f"q{n}", "output": f"Reply {n}.", "reference": "Hi."} for n in range(8)])


def sizes(server):
    return [len(server.batch_requests(name)) for name in server.batches]


def test_batches_are_split_collected_and_only_failures_sent_again(
    judge, server, stored, monkeypatch, priced
):
    monkeypatch.setattr(batch, "MAX_REQUESTS", 4)
    assert judge("helpful", "--batch", "--json").json["left"] == 7
    assert (len(server.calls), sizes(server)) == (1, [4, 3])
    for again in (["--batch"], []):
        assert judge("helpful", *again, "--json").json["left"] == 7
    assert (len(server.calls), sizes(server)) == (1, [4, 3])

    server.queue({"score": 2}, failure(500), "No idea.")
    server.finish_batch("batch_1")
    server.finish_batch("batch_2", "expired", answered=1)
    got = judge("helpful", "--batch", "--json").json
    assert [got[name] for name in ("scored", "failed", "unscored", "left")] == [4, 1, 4, 0]
    assert (got["causes"]["The window ended."], got["cost"], sizes(server)) == (2, 20, [4, 3])
    assert stored()["q1"]["scores"]["helpful"] == 2

    judge("helpful", "--batch")
    server.finish_batch("batch_3")
    assert "over 8 cases" in judge("helpful", "--wait").out
    assert sizes(server) == [4, 3, 3]


def test_requests_and_the_scripted_batches_fit_the_sdks_types(judge, server):
    server.queue(failure(400, "Unsupported parameter.", param="max_tokens"))
    judge("helpful", "--batch")
    requests = server.batch_requests("batch_1")
    assert len({request["custom_id"] for request in requests}) == 7
    for request in requests:
        assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
        assert "max_completion_tokens" in request["body"]
    body = TypeAdapter(CompletionCreateParamsNonStreaming).validate_python(request["body"])
    assert body.keys() == request["body"].keys()
    server.finish_batch("batch_1")
    sent = Batch.model_validate(server.batches["batch_1"])
    assert (sent.endpoint, sent.completion_window) == ("/v1/chat/completions", "24h")


def test_size_and_embedded_texts_count_towards_the_limits(judge, server, monkeypatch):
    monkeypatch.setattr(batch, "MAX_BYTES", 4000)
    monkeypatch.setattr(batch, "MAX_REQUESTS", 8)
    judge("similarity", "--batch")
    assert sizes(server) == [4, 3]
    judge("helpful", "--batch")
    assert sum(sizes(server)) == 14 and len(server.batches) > 3
    assert max(map(len, server.files.values())) <= 4000


def test_a_failed_or_cancelled_batch_says_why_and_frees_its_cases(judge, server):
    judge("helpful", "--batch")
    assert "cancelling" in judge("helpful", "--cancel").out
    errors = {"data": [{"message": "Enqueued token limit reached."}]}
    server.batches["batch_1"] |= {"status": "failed", "errors": errors}
    out = judge("helpful", "--collect").out
    assert "7 unscored: no reply from the batch: Enqueued token limit reached." in out
    assert judge("helpful", "--json").json["scored"] == 8


def test_the_budget_limits_what_is_submitted(judge, server, priced):
    ran = judge("helpful", "--batch", "--budget", "26", "--max-tokens", "10")
    assert (ran.code, len(server.calls), sizes(server)) == (1, 1, [3])


def test_a_batch_that_this_key_cannot_see_is_kept_until_it_is_cancelled(judge, server):
    judge("helpful", "--batch")
    server.batches.clear()
    assert "not found" in judge("helpful").out
    assert len(server.calls) == 1
    judge("helpful", "--cancel")
    assert judge("helpful", "--json").json["scored"] == 8


def test_a_job_over_the_queues_limit_goes_in_parts(judge, server, monkeypatch):
    from evaltui.judge import judging

    tokens = judge("helpful", "--dry-run", "--json").json
    judge("helpful", "--batch")
    said = f"Enqueued token limit reached. Limit: {tokens['input_tokens'] // 3:,} enqueued tokens."
    errors = {"data": [{"code": "token_limit_exceeded", "message": said}]}
    server.batches["batch_1"] |= {"status": "failed", "errors": errors}
    for _ in "ab":  # Nothing joins a part that is still waiting.
        assert judge("helpful", "--batch", "--json").json["unscored"] == 0
        assert sizes(server) == [7, 2]
    collect = judging.Judging._collect

    def finish_and_collect(*args):
        server.finish_batch(list(server.batches)[-1])
        return collect(*args)

    monkeypatch.setattr(judging.Judging, "_collect", finish_and_collect)
    monkeypatch.setattr(judging, "_POLL_SECONDS", 0)
    assert judge("helpful", "--batch", "--wait", "--json").json["scored"] == 8
    assert max(sizes(server)[1:]) == 2


def test_no_batch_is_sent_with_settings_that_never_worked(judge, server):
    server.queue(*(failure(400, f"No {word}.") for word in "abcdefghij"))
    ran = judge("helpful", "--batch")
    assert (ran.code, sizes(server)) == (2, []) and "trial calls failed" in ran.err


def test_a_judge_whose_first_calls_fail_alike_stops(judge, server):
    server.script = lambda call: failure(429, "Balance too low.")
    ran = judge("helpful", "--concurrency", "1", "--retries", "0")
    assert (ran.code, len(server.calls)) == (2, 5) and "Balance too low" in ran.err
