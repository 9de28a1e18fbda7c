"""The process in which users' checks run, so that nothing that they do can reach the review."""

import faulthandler
import mmap
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from evaltui.checks import authoring, loading
from evaltui.errors import EvaltuiError
from evaltui.ingest import process_pool
from evaltui.model import CheckOutcome, CheckSources, UserCheck

# A stored case, and the reference that the golden set gives it, if it does.
Asked = tuple[bytes, list[str] | None]
_LOAD_SECONDS = 120
_SEND_EVERY = 0.05  # seconds; a message for each case would cost more than a quick check does
_MOST_DEATHS = 5  # in a row, after which a check is given up
_encode = msgspec.json.Encoder().encode


class CheckProcess:
    """Starts when it is made, and again after a check has ended it."""

    def __init__(self, sources: CheckSources) -> None:
        self._sources = sources
        self._process: Any = None
        self._deaths: dict[str, int] = {}
        self.checks = self._start()

    def run(self, check: UserCheck, asked: Sequence[Asked]) -> Iterator[dict[int, bytes]]:
        """Encoded outcomes by their place in `asked`, a few at a time, until all have one."""
        left = dict(enumerate(asked))
        size = check.batch
        while left:
            places = list(left)
            if self._deaths.get(check.name, 0) >= _MOST_DEATHS:
                why = f"It crashed or hung on {_MOST_DEATHS} cases in a row."
                yield dict.fromkeys(places, _encode(CheckOutcome(None, None, why, error="gave up")))
                return
            if not self._process and check.version not in [c.version for c in self._start()]:
                raise EvaltuiError(f"{check.origin} changed while it was in use. Start again.")
            self._at[0], done, heard = 0, 0, time.monotonic()
            try:
                process_pool.send(self._requests, (check.name, size, list(left.values())))
                while done < len(places):
                    outcomes = pickle.load(self._replies)
                    self._deaths[check.name], heard = 0, time.monotonic()
                    yield dict(zip(places[done : done + len(outcomes)], outcomes, strict=True))
                    done += len(outcomes)
                return
            except (EOFError, OSError, pickle.UnpicklingError):
                at, hung = max(self._at[0], done), time.monotonic() - heard >= check.timeout
            finally:
                if done < len(places):
                    self.close()
            left = {place: left[place] for place in places[done:]}
            if min(size, len(places) - at) > 1:
                size = 1  # to find the one case of the batch
                continue
            self._deaths[check.name] = 1 + (0 if at > done else self._deaths.get(check.name, 0))
            del left[places[at]]
            error = f"took over {check.timeout:g} s" if hung else "crashed"
            yield {places[at]: _encode(CheckOutcome(error=error))}

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            (process.wait if isinstance(process, subprocess.Popen) else process.join)()
            for pipe in (self._requests, self._replies):
                with suppress(OSError):
                    pipe.close()

    def _start(self) -> list[UserCheck]:
        packed = loading.pack(self._sources, may_fail=process_pool.can_fork())
        read_requests, write_requests = os.pipe()
        read_replies, write_replies = os.pipe()
        self._requests = os.fdopen(write_requests, "wb")
        self._replies = os.fdopen(read_replies, "rb")
        # Shared memory, which still tells what case it was on once it has died.
        with tempfile.TemporaryFile() as shared:
            shared.truncate(8)
            self._at = memoryview(mmap.mmap(shared.fileno(), 8)).cast("q")
            if packed is None:  # the checks hold something that only a fork can take along
                ends = read_requests, write_replies, shared.fileno()
                self._process = process_pool.context().Process(
                    target=self._serve_forked, args=ends, daemon=True
                )
                self._process.start()
            else:
                # -P keeps files in the project's folder from standing in for modules.
                code = f"import os, {__name__} as m; m.serve(os.dup(0), os.dup(1), os.dup(2))"
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-W", "ignore", "-c", code],
                    stdin=read_requests,
                    stdout=write_replies,
                    stderr=shared,
                )
        os.close(read_requests)
        os.close(write_replies)
        try:
            process_pool.send(self._requests, packed)
            loaded: list[UserCheck] | str = pickle.load(self._replies)
        except (EOFError, OSError):
            loaded = f"Loading the checks crashed, or took over {_LOAD_SECONDS} s."
        if isinstance(loaded, str):
            self.close()
            raise EvaltuiError(loaded)
        return loaded

    def _serve_forked(self, requests: int, replies: int, shared: int) -> None:
        self._requests.close()  # or its parent's death would not end this process
        self._replies.close()
        serve(requests, replies, shared, self._sources)


def serve(requests_end: int, replies_end: int, shared: int, sources: Any = None) -> None:
    """The checks' side. It ends on finding a pipe closed, or when a call overruns its time."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr = Path(os.devnull).open("r+", encoding="utf-8")  # noqa: SIM115
    for standard in (0, 1, 2):
        os.dup2(sys.stdout.fileno(), standard)
    at = memoryview(mmap.mmap(shared, 8)).cast("q")
    requests, replies = os.fdopen(requests_end, "rb"), os.fdopen(replies_end, "wb")
    with suppress(EOFError, OSError):
        packed = pickle.load(requests)
        _end_after(_LOAD_SECONDS)
        try:
            loaded = loading.load(sources or loading.unpack(packed))
        except EvaltuiError as error:
            process_pool.send(replies, str(error))
            return
        process_pool.send(replies, [check for check, _ in loaded])
        functions = {check.name: function for check, function in loaded}
        while True:
            faulthandler.cancel_dump_traceback_later()
            name, size, asked = pickle.load(requests)
            for outcomes in _outcomes(functions[name], size, asked, at):
                process_pool.send(replies, outcomes)
    os._exit(0)  # a thread that a check left behind must not keep it alive


def _outcomes(
    check: authoring.CheckFunction[Any, Any], size: int, asked: list[Asked], at: memoryview
) -> Iterator[list[bytes]]:
    unsent: list[bytes] = []
    for start in range(0, len(asked), size):
        if not unsent:
            _end_after(check.timeout + _SEND_EVERY)
            due = time.monotonic() + _SEND_EVERY
        at[0] = start
        cases = [authoring.Case(*each) for each in asked[start : start + size]]
        unsent += map(_encode, authoring.call(check, cases))
        if start + size >= len(asked) or time.monotonic() > due:
            yield unsent
            unsent = []


def _end_after(seconds: float) -> None:
    """Its watchdog needs no interpreter lock, so it also ends a runaway regular expression."""
    faulthandler.dump_traceback_later(seconds, exit=True)
