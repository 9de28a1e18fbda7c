"""The OpenAI Batch API: half the price, with answers within a day."""

import re
import tempfile
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import httpx2
import msgspec
from openai import APIError, NotFoundError

from evaltui.errors import EvaltuiError
from evaltui.llm.calls import CHAT, Reply, Request, Route, describe_error, read_response
from evaltui.llm.client import Client
from evaltui.records import loads

# The API's limits for one batch. For embeddings, each text counts as a request.
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000
_FINISHED = ("completed", "failed", "expired", "cancelled")
_LOST = "not found"


@dataclass(frozen=True)
class Status:
    id: str
    state: str
    done: int = 0
    total: int = 0
    files: tuple[str, ...] = ()  # of results and of errors
    problem: str = ""  # why the batch as a whole failed
    over_queue: bool = False  # it was refused for more tokens than may wait at once

    @property
    def finished(self) -> bool:
        return self.state in _FINISHED

    @property
    def queue_limit(self) -> int | None:
        """In tokens. An account's limit is told only in such a refusal."""
        stated = re.search(r"limit\W+(\d[\d,]*)", self.problem, re.IGNORECASE)
        return int(stated[1].replace(",", "")) if stated else None

    @property
    def lost(self) -> bool:
        return self.state == _LOST


async def submit(
    client: Client, route: Route, requests: Iterable[tuple[str, Request]]
) -> AsyncIterator[tuple[str, list[str]]]:
    """Send keyed requests in as few batches as the limits allow. Yields each id with its keys."""
    keys: list[str] = []
    held = 0
    with tempfile.TemporaryFile() as lines:
        for key, request in requests:
            body = client.adapted(request)
            record = {"custom_id": key, "method": "POST", "url": f"/v1{route}", "body": body}
            line = msgspec.json.encode(record) + b"\n"
            weight = 1 if route == CHAT else len(body["input"])
            if keys and (held + weight > MAX_REQUESTS or lines.tell() + len(line) > MAX_BYTES):
                yield await _start(client, route, lines), keys
                keys, held = [], 0
                lines.seek(0)
                lines.truncate()
            lines.write(line)
            keys.append(key)
            held += weight
        if keys:
            yield await _start(client, route, lines), keys


async def _start(client: Client, route: Route, lines: IO[bytes]) -> str:
    lines.seek(0)
    with _reported(client, "submit the batch"):
        uploaded = await client.sdk.files.create(file=("evaltui.jsonl", lines), purpose="batch")
        # A retry after a lost response would start, and bill, a second batch.
        batch = await client.sdk.with_options(max_retries=0).batches.create(
            input_file_id=uploaded.id,
            endpoint="/v1/chat/completions" if route == CHAT else "/v1/embeddings",
            completion_window="24h",
        )
    return batch.id


async def status(client: Client, batch_id: str, cancel: bool = False) -> Status:
    with _reported(client, f"look up batch {batch_id}"):
        try:
            batch = await client.sdk.batches.retrieve(batch_id)
        except NotFoundError:
            # Another project's key gets this too, and giving up would lose what was paid for.
            if cancel:
                return Status(batch_id, "cancelled", problem="the server does not have it")
            return Status(batch_id, _LOST, problem="check the key, or drop it with --cancel")
        if cancel and batch.status in ("validating", "in_progress"):
            batch = await client.sdk.batches.cancel(batch_id)
    counts = batch.request_counts
    errors = (batch.errors.data if batch.errors else None) or []
    return Status(
        batch_id,
        batch.status,
        counts.completed + counts.failed if counts else 0,
        counts.total if counts else 0,
        tuple(filter(None, [batch.output_file_id, batch.error_file_id])),
        "; ".join(dict.fromkeys(error.message or error.code or "" for error in errors[:5])),
        any(error.code == "token_limit_exceeded" for error in errors),
    )


async def results(client: Client, batch: Status, route: Route) -> AsyncIterator[tuple[str, Reply]]:
    """Whatever the batch got to, in any order. An expired or cancelled one has results too."""
    for file_id in batch.files:
        # Through a file, as a batch of embeddings can run to gigabytes.
        with tempfile.TemporaryFile() as lines:
            # Result files are deleted after a while.
            with _reported(client, f"download batch {batch.id}"), suppress(NotFoundError):
                async with client.sdk.files.with_streaming_response.content(file_id) as response:
                    async for chunk in response.iter_bytes():
                        lines.write(chunk)
            lines.seek(0)
            for line in lines:
                # The request of a broken line is reported as unanswered.
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    record = loads(line)
                    yield str(record["custom_id"]), _reply(record, route)


def _reply(record: dict[str, Any], route: Route) -> Reply:
    response = record.get("response")
    if record.get("error") or not response:
        return Reply(error=describe_error(None, record.get("error")))
    if response.get("status_code") != 200:
        return Reply(error=describe_error(response.get("status_code"), response.get("body")))
    return read_response(route, response.get("body"))


@contextmanager
def _reported(client: Client, action: str) -> Iterator[None]:
    try:
        yield
    except httpx2.TransportError as error:  # The SDK does not wrap what breaks in mid-stream.
        raise EvaltuiError(f"Could not {action}: the connection broke ({error!r}).") from None
    except APIError as error:
        hint = " It may have no Batch API." if isinstance(error, NotFoundError) else ""
        problem = client.describe(error).rstrip(".")
        raise EvaltuiError(
            f"Could not {action} at {client.endpoint.shown}: {problem}.{hint}"
        ) from None
