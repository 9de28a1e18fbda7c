"""The real SDK against a scripted server."""

import asyncio

import pytest

from evaltui.errors import EvaltuiError
from evaltui.judge.briefing import OPTIONAL_SETTINGS
from evaltui.llm.calls import CHAT, Request
from evaltui.llm.client import Client
from evaltui.llm.endpoint import resolve
from tests.mock_server import MockServer, Response, completion, failure

SECRET = "sk-kept-for-openai"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)


@pytest.fixture
def server(server):
    server.script = lambda call: "Hello."
    return server


def request(**settings):
    return Request(
        CHAT, {"model": "m", "messages": [{"role": "user", "content": "Hi"}], **settings}
    )


async def ask(url, asked=None, **options):
    client = Client(resolve(url, **options))
    async with client.sdk:
        return await client.call(asked or request())


async def test_nothing_meant_for_openai_goes_to_another_server(server, monkeypatch):
    for name in ("OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"authorization: {SECRET}\nX-Gateway: {SECRET}")
    await ask(server.url)
    monkeypatch.setenv("THEIR_KEY", "their-key\n")
    await ask(server.url, key_name="THEIR_KEY")
    assert SECRET not in str([call.headers for call in server.calls])
    assert server.calls[1].headers["authorization"] == "Bearer their-key"


async def test_the_key_goes_to_openai_base_url(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/")
    await ask(None)
    await ask(server.url)
    assert [call.headers["authorization"] for call in server.calls] == [f"Bearer {SECRET}"] * 2


@pytest.mark.parametrize(
    ("url", "gets_key"),
    [
        (None, True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://example.test/api.openai.com", False),
    ],
)
def test_which_addresses_count_as_openai(url, gets_key):
    endpoint = resolve(url)  # Only resolved, never called.
    assert bool(endpoint.key) == gets_key
    assert SECRET not in repr(endpoint)


@pytest.mark.parametrize(
    ("url", "key_name", "message"),
    [
        ("localhost:8000", None, "address such as"),
        ("http://localhost:port/v1", None, "address such as"),
        ("http://me:pw@localhost/v1", None, "password"),
        ("http://localhost/v1/chat/completions", None, "ends before"),
        ("http://localhost/v1", "OPENAI_API_KEY", "only to OpenAI"),
        ("http://localhost/v1", "sk-pasted", "name of a variable"),
    ],
)
def test_bad_endpoints_are_explained(url, key_name, message):
    with pytest.raises(EvaltuiError, match=message) as raised:
        resolve(url, key_name)
    assert "sk-" not in str(raised.value)


async def test_neither_a_redirect_nor_a_proxy_gets_the_cases(server, monkeypatch):
    with MockServer() as other:
        monkeypatch.setenv("HTTP_PROXY", other.url.removesuffix("/v1"))
        monkeypatch.setenv("NO_PROXY", "")
        server.queue(Response({}, 307, headers={"Location": f"{other.url}/chat/completions"}))
        with pytest.raises(EvaltuiError, match="307"):
            await ask(server.url)
        assert (len(server.calls), other.calls) == (1, [])


async def test_a_query_in_the_address_is_sent_but_not_shown(server):
    assert (await ask(server.url + "?api-version=1")).text == "Hello."
    assert server.calls[0].path == "/v1/chat/completions?api-version=1"
    assert resolve(server.url + "?token=1").shown == server.url


async def test_rate_limits_are_retried(server):
    server.queue(failure(429), failure(503))
    reply = await ask(server.url)
    assert (reply.text, reply.input_tokens, len(server.calls)) == ("Hello.", 20, 3)


@pytest.mark.parametrize(
    ("response", "error"),
    [
        (failure(429, "Slow down."), "429 Slow down."),
        (completion("Late.", delay=30), "timed out after 0.3 s"),
        (Response(completion("Slow.").body, trickle=0.02), "timed out after 0.3 s"),
        (Response(b"<html>Bad gateway</html>"), "malformed reply from the server: <html>"),
        (Response({"choices": None}), "malformed reply"),
        (Response({"error": {"message": "Upstream is down."}}), "Upstream is down."),
        (failure(400, "This model's maximum context length is 8192."), "too long for the model"),
    ],
)
async def test_a_failed_call_is_an_error_of_its_own(server, response, error):
    server.queue(response)
    timeout = 0.3 if "timed out" in error else 30
    assert (await ask(server.url, timeout=timeout, retries=0)).error.startswith(error)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (failure(401, "Wrong key their-long-key."), r"Wrong key \[key\]. Check THEIR_KEY"),
        (failure(429, "No credit.", code="insufficient_quota"), "no credit"),
        (failure(404, "No such model."), "Check the model's name"),
        (failure(400, "Only 1.", param="temperature"), "rejects `temperature`"),
    ],
)
async def test_what_would_fail_every_call_stops_the_job(server, monkeypatch, response, message):
    monkeypatch.setenv("THEIR_KEY", "their-long-key")
    server.queue(response)
    with pytest.raises(EvaltuiError, match=message):
        await ask(server.url, request(temperature=0), key_name="THEIR_KEY", retries=0)


async def test_a_server_that_has_stopped_is_named():
    with MockServer() as gone:
        pass
    with pytest.raises(EvaltuiError, match="Cannot reach"):
        await ask(gone.url, retries=0)


async def test_a_late_refusal_of_a_dropped_setting_is_tried_again(server):
    late = failure(400)
    late.delay = 0.2
    server.queue(late, failure(400))
    asked = request(response_format={"type": "json_schema"})
    client = Client(resolve(server.url), OPTIONAL_SETTINGS)
    async with client.sdk:
        replies = await asyncio.gather(client.call(asked), client.call(asked))
    assert [reply.text for reply in replies] == ["Hello."] * 2


async def test_settings_that_a_server_rejects_are_learnt_once(server):
    def picky(call):
        if "max_tokens" in call.body:
            return failure(400, "Unsupported parameter.", param="max_tokens")
        if "temperature" in call.body:
            return failure(400, "Only the default is supported.", param="temperature")
        return failure(422, "Invalid request.") if "response_format" in call.body else "Hello."

    server.script = picky
    asked = request(max_tokens=9, temperature=0, response_format={"type": "json_schema"})
    client = Client(resolve(server.url), OPTIONAL_SETTINGS)
    async with client.sdk:
        assert [(await client.call(asked)).text for _ in range(2)] == ["Hello."] * 2
    assert len(server.calls) == 5
    assert server.calls[-1].body == request(max_completion_tokens=9).body
