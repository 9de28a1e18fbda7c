"""The connection to an OpenAI-compatible server. Importing this takes over half a second."""

import asyncio
import os
import re
import time
from collections.abc import Collection
from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qsl

import httpx2
import msgspec
import openai

from evaltui.errors import EvaltuiError
from evaltui.llm.calls import TOO_LONG, Reply, Request, describe_error, read_response
from evaltui.llm.endpoint import OPENAI_KEY, Endpoint
from evaltui.records import loads

_UNSUPPORTED = re.compile(r"unsupported|not supported|not support|unknown|unrecogni[sz]ed", re.I)
_NEW_LIMIT = "max_completion_tokens"
_JSON = openai.RequestOptions(headers={"Content-Type": "application/json"})
_latency_ms: ContextVar[float | None] = ContextVar("latency_ms", default=None)


class _Http(openai.DefaultAsyncHttpxClient):
    """Times each attempt as a whole. The SDK limits each read, which a trickle never trips."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        # A batch file of 200 MB may rightly take longer than any one answer.
        is_call = request.url.path.endswith(("/completions", "/embeddings"))
        limit = request.extensions["timeout"]["read"] if is_call else None
        started = time.perf_counter()
        try:
            async with asyncio.timeout(limit):
                response = await super().send(request, **options)
        except TimeoutError:
            raise httpx2.ReadTimeout("timed out", request=request) from None
        _latency_ms.set(round((time.perf_counter() - started) * 1000, 1))
        return response


class Client:
    """A failed call is a `Reply` with an error. What would fail every call raises instead."""

    def __init__(self, endpoint: Endpoint, optional: Collection[str] = ()) -> None:
        """`optional` names the settings that may be left out for a server that rejects them."""
        endpoint.require_key()
        self.endpoint = endpoint
        self._optional = optional
        self._dropped: set[str] = set()
        self._renamed = False
        self._answered = False
        key = endpoint.key or "none"  # The SDK insists on one.
        self.sdk = openai.AsyncOpenAI(
            api_key=key,
            admin_api_key="",
            base_url=endpoint.shown,
            default_query=dict(parse_qsl(endpoint.url.partition("?")[2])),
            timeout=openai.Timeout(endpoint.timeout, connect=min(10.0, endpoint.timeout)),
            max_retries=endpoint.retries,
            default_headers=None if endpoint.own else _without_openai_headers(key),
            # A redirect or a proxy would carry the cases to a host that nobody named.
            http_client=_Http(follow_redirects=False, trust_env=not endpoint.local),
        )

    def adapted(self, request: Request, without: Collection[str] = ()) -> dict[str, Any]:
        """The body as this server has shown that it wants it."""
        return {
            _NEW_LIMIT if name == "max_tokens" and self._renamed else name: value
            for name, value in request.body.items()
            if name not in self._dropped and name not in without
        }

    async def call(self, request: Request) -> Reply:
        without: set[str] = set()
        while True:
            body = self.adapted(request, without)
            try:
                # The typed methods cost several times the CPU, and raise on replies we must keep.
                raw = await self.sdk.post(
                    request.route, cast_to=bytes, content=msgspec.json.encode(body), options=_JSON
                )
            except openai.APIError as error:
                problem = self.describe(error)
                if not self._adapt(error, problem, body, without):
                    self._stop_if_hopeless(error, problem, body)
                    return Reply(error=problem)
            else:
                self._answered = True
                self._dropped |= without
                return self._read(request, raw)

    def describe(self, error: openai.APIError) -> str:
        if isinstance(error, openai.APIStatusError):
            return self._scrubbed(describe_error(error.status_code, error.body))
        if isinstance(error, openai.APITimeoutError):
            return f"timed out after {self.endpoint.timeout:g} s"
        return self._scrubbed(f"connection failed: {error.__cause__ or error}")

    def _read(self, request: Request, raw: bytes) -> Reply:
        try:
            body = loads(raw)
        except (ValueError, RecursionError):
            body = raw.decode(errors="replace")
        reply = read_response(request.route, body)
        if reply.error:
            reply.error, reply.text = self._scrubbed(reply.error), self._scrubbed(reply.text)
        reply.latency_ms = _latency_ms.get()
        return reply

    def _adapt(
        self, error: openai.APIError, problem: str, body: dict[str, Any], without: set[str]
    ) -> bool:
        """Whether the call is worth making again in another form."""
        status = _status(error)
        if status not in (400, 422, 500, 501) or problem.startswith(TOO_LONG):
            return False
        named = f"{error.param} {problem}"
        if "max_tokens" in body and "max_tokens" in named and _UNSUPPORTED.search(named):
            self._renamed = True
            return True
        optional = [name for name in self._optional if name in body]
        # Another call may have found the cause while this one was under way.
        suspects = [name for name in optional if name in named or name in self._dropped]
        # Servers without structured output refuse it in many different words.
        if not (suspects or self._answered or status == 500) and "response_format" in optional:
            suspects = ["response_format"]
        without.update(suspects)
        return bool(suspects)

    def _stop_if_hopeless(self, error: openai.APIError, problem: str, body: dict[str, Any]) -> None:
        status, server = _status(error), self.endpoint.shown
        if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
            raise EvaltuiError(f"Cannot reach {server}: {problem}. Is the server running?")
        if status == 401 or (status == 403 and not self._answered):
            raise EvaltuiError(f"{server} refused the key: {problem.rstrip('.')}. {self._hint()}")
        if status == 402 or error.code == "insufficient_quota":
            raise EvaltuiError(f"The account at {server} has no credit left: {problem}")
        if self._answered:
            return
        if status == 501:
            raise EvaltuiError(f"{server} answered: {problem}")
        if status in (404, 405) or status in range(300, 400):
            raise EvaltuiError(
                f"{server} answered: {problem.rstrip('.')}. Check the model's name, and the "
                "address, which usually ends in /v1."
            )
        setting = error.param in body and error.param not in ("messages", "input")
        if status == 400 and setting and not problem.startswith(TOO_LONG):
            raise EvaltuiError(f"{server} rejects `{error.param}`: {problem}")

    def _hint(self) -> str:
        if self.endpoint.key_name:
            return f"Check {self.endpoint.key_name}."
        if self.endpoint.own:
            return f"Set {OPENAI_KEY}."
        return (
            f"None was sent, since {OPENAI_KEY} goes only to OpenAI or OPENAI_BASE_URL. "
            "Name this server's key with --api-key-env."
        )

    def _scrubbed(self, text: str) -> str:
        """Some servers quote the key in their errors, which end up in files and logs."""
        key = self.endpoint.key
        return text.replace(key, "[key]") if len(key) >= 8 else text


def _status(error: openai.APIError) -> int | None:
    return error.status_code if isinstance(error, openai.APIStatusError) else None


def _without_openai_headers(key: str) -> dict[str, Any]:
    """Cancel the headers that the SDK fills from OPENAI_* variables."""
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")
    names = [line.partition(":")[0].strip() for line in custom if ":" in line]
    names += ["OpenAI-Organization", "OpenAI-Project"]
    omitted = {name: openai.omit for name in names if name.lower() != "authorization"}
    return {**omitted, "Authorization": f"Bearer {key}"}
