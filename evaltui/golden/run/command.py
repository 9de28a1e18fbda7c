"""Answer a case with the user's own program: JSON in, the answer or a JSON case out."""

import asyncio
import contextlib
import json
import locale
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec.structs import replace

from evaltui.errors import BadRecord, EvaltuiError
from evaltui.golden import tool_definitions
from evaltui.golden.entry import filled
from evaltui.llm.calls import chat_messages
from evaltui.model import Case, Message, RunInfo
from evaltui.records import from_record, loads
from evaltui.records.messages import fill_run, to_messages
from evaltui.records.replies import broke_off
from evaltui.text import shown
from evaltui.text.safe import one_line

MAX_OUTPUT_BYTES = 16_000_000
_WINDOWS = sys.platform == "win32"
_NOT_RUNNABLE = (126, 127)  # a shell's codes for "not executable" and "not found"
# What the program may say about its answer. What counts as right stays with the golden set.
_RESULT_FIELDS = (
    "output",
    "context",
    "steps",
    "reasoning",
    "error",
    "model",
    "prompt_version",
    "finish_reason",
    "cost",
    "input_tokens",
    "output_tokens",
)


class _Failed(Exception):
    pass


class Command:
    def __init__(self, line: str, timeout: float) -> None:
        if not line.strip():
            raise EvaltuiError("--command is empty.")
        self.line = line
        self.timeout = timeout
        self._ran = False

    def identity(self) -> list[Any]:
        """Changes with the program, its script or any file in git, so a run is of one program."""
        try:
            names = shlex.split(self.line)[:2]
        except ValueError:
            names = []
        with contextlib.suppress(OSError):
            tracked = ["git", "ls-files", "-z", "--", ":/", ":(top,exclude)golden.jsonl"]
            names += os.fsdecode(subprocess.run(tracked, capture_output=True).stdout).split("\0")
        files = [Path(name).stat() for name in names if os.path.isfile(name)]  # noqa: PTH113
        return [self.line, [(file.st_size, file.st_mtime_ns) for file in files]]

    def info(self, redact: Callable[[str], str]) -> RunInfo:
        # A command line may set a key, and settings end up in reports.
        return RunInfo(format="evaltui run", settings={"command": redact(self.line)})

    def preview(self, case: Case) -> dict[str, Any]:
        named = any(passage.id for passage in case.context)
        context = case.context if named else [passage.text for passage in case.context]
        asked = case.input if isinstance(case.input, str) else _messages(case.input)
        record = {"id": case.id, "input": asked, "context": context}
        return record | filled(
            {"variables": case.variables, "tools": tool_definitions.of_case(case)}
        )

    async def close(self) -> None:
        """Each call ends its own process."""

    async def answer(self, case: Case) -> Case:
        started = time.perf_counter()
        try:
            # In ASCII, it reads the same under any code page.
            record = msgspec.to_builtins(self.preview(case))
            question = json.dumps(record, ensure_ascii=_WINDOWS, separators=(",", ":")).encode()
            result = read_answer(case, await self._run(question + b"\n"))
        except (_Failed, BadRecord) as failure:
            result = replace(case, error=str(failure))
        return replace(result, latency_ms=round((time.perf_counter() - started) * 1000, 1))

    async def _run(self, question: bytes) -> bytes:
        # Files, not pipes: a program may ignore its input or log without end, and never block.
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(question)
            stdin.seek(0)
            process = await asyncio.create_subprocess_shell(
                self.line,
                stdin=stdin,
                stdout=asyncio.subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
                env={"PYTHONIOENCODING": "utf-8", **os.environ},
            )
            try:
                async with asyncio.timeout(self.timeout):
                    output = await _drain(process)
                    code = await process.wait()
            except BaseException as error:
                await _end(process)
                if isinstance(error, TimeoutError):
                    raise _Failed(f"timed out after {self.timeout:g} s") from None
                raise
            if code and not self._ran and _is_missing(self.line, code, stderr):
                said = _last_line(stderr).rstrip(".")
                raise EvaltuiError(f"The command cannot be run: {said}.{_remedy(self.line)}")
            self._ran = True
            if code:
                raise _Failed(f"the command exited with {code}: {_last_line(stderr)}")
            return output


def _messages(turns: list[Message]) -> list[dict[str, Any]]:
    pairs = zip(chat_messages(turns), turns, strict=True)
    return [message | {"name": turn.name} if turn.name else message for message, turn in pairs]


def _is_missing(line: str, code: int, stderr: IO[bytes]) -> bool:
    if not _WINDOWS:
        return code in _NOT_RUNNABLE
    # Its shell has no code of its own for this, and quotes the name in the user's language.
    program = line.split('"')[1] if line.startswith('"') else line.split()[0]
    stderr.seek(0)
    said = _decoded(stderr.read(500))
    return not shutil.which(program) and any(f"{q}{program}{q}" in said for q in "'\"")


def _decoded(printed: bytes) -> str:
    try:
        return printed.decode("utf-8-sig")
    except UnicodeDecodeError:  # as from a program on Windows, which prints in its code page
        return printed.decode(locale.getencoding() if _WINDOWS else "utf-8", errors="replace")


def _remedy(line: str) -> str:
    """For a script that is there, but that the shell will not start."""
    script = next(iter(line.split()), "")
    if len(script) > 255 or not Path(script).is_file():
        return ""
    advice = [] if os.access(script, os.X_OK) else [f"run `chmod +x {script}`"]
    advice += [] if os.sep in script else [f"write ./{script}"]
    return f" To use this folder's file, {' and '.join(advice)}." if advice else ""


async def _drain(process: asyncio.subprocess.Process) -> bytes:
    assert process.stdout
    output = bytearray()
    while chunk := await process.stdout.read(1 << 16):
        output += chunk
        if len(output) > MAX_OUTPUT_BYTES:
            raise _Failed(f"the command printed more than {MAX_OUTPUT_BYTES // 10**6} MB")
    return bytes(output)


async def _end(process: asyncio.subprocess.Process) -> None:
    """Stop the shell and whatever it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if _WINDOWS:
            tree = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            await asyncio.to_thread(subprocess.run, tree, capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(process.communicate(), 1)


def _last_line(stderr: IO[bytes]) -> str:
    stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - 2000))
    lines = stderr.read().decode(errors="replace").strip().splitlines()
    return one_line(lines[-1], 300) if lines else "nothing on standard error"


def read_answer(case: Case, printed: bytes) -> Case:
    text = _decoded(printed).replace("\r\n", "\n").strip()
    record = _as_case(text)
    if record is None:
        if _as_case(text.partition("\n")[0]) or _as_case(text.rpartition("\n")[2]):
            # Read as text, the logs and the retrieved passages would be checked as the answer.
            raise _Failed("the command printed more than its JSON case; log to standard error")
        return replace(case, output=text)
    if run := _run_in(record):
        del record["messages"]
        case = _with_run(case, run)
    if calls := record.pop("tool_calls", None):
        steps = record.get("steps")
        record["steps"] = [
            *(steps if isinstance(steps, list) else []),
            {"role": "assistant", "tool_calls": calls},
        ]
    result = from_record(record)
    given = [name for name in _RESULT_FIELDS if record.get(name) is not None]
    for name in given:
        if name in result.meta and result.meta[name] == record[name]:
            raise _Failed(f"the command's `{name}` is not in the form that a case takes")
    fields = {name: getattr(result, name) for name in given}
    if error := result.error or broke_off(result.finish_reason):
        fields["error"] = error
    return replace(case, **fields, meta=result.meta | case.meta)


def _as_case(text: str) -> dict[str, Any] | None:
    try:
        record = loads(text.encode()) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    if not isinstance(record, dict):
        return None
    return record if "output" in record or record.keys() == {"error"} or _run_in(record) else None


def _run_in(record: dict[str, Any]) -> list[Message]:
    try:
        run = to_messages(record["messages"]) if isinstance(record.get("messages"), list) else []
    except TypeError:  # an answer in JSON that happens to have such a key
        return []
    return run if any(message.role == "assistant" for message in run) else []


def _with_run(case: Case, run: list[Message]) -> Case:
    """What the program did, without the history that it was given, which it may repeat."""
    given = [m for m in shown.messages(Case(input=case.input)) if m.role != "system"]
    run = [message for message in run if message.role != "system"]
    roles, history = [m.role for m in run], [m.role for m in given]
    if roles[: len(history)] == history:
        run = run[len(history) :]
    elif "assistant" in history and roles[0] != "assistant":
        # Calls from the history would be taken for its own, and pass or fail it.
        raise _Failed("the command's `messages` repeat only a part of its input; give all or none")
    own = fill_run(Case(), run)
    earlier = shown.messages(Case(input=own.input))
    return replace(case, steps=earlier + own.steps, output=own.output, afterwards=own.afterwards)
