"""Append a program's answers to a file in the case format."""

import json
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec


def plain(value: object) -> Any:
    """For what JSON has no form of, such as an SDK's message or a numpy number."""
    for method in ("model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


_encode = msgspec.json.Encoder(enc_hook=plain).encode


class Log:
    """Each case is one append, so threads and processes can share the file, and it can be rotated.

    Nothing is buffered or held open, so `with` is optional.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self._lock: AbstractContextManager[object] = nullcontext()
        if sys.platform == "win32":  # where an append is a seek and then a write
            from filelock import FileLock

            self._lock = FileLock(f"{self.path}.lock")
        with self.path.open("a+b") as file:
            file.seek(max(0, file.tell() - 1))
            # Half a line, from a writer that was killed, must not swallow the next case.
            self._torn = file.read(1) not in (b"", b"\n")

    def add(self, *, input: Any, output: Any = None, **fields: Any) -> None:
        """`fields` are other keys of the case format. `timestamp` is now, unless it is given."""
        case = {"input": input, "output": output, "timestamp": datetime.now(UTC), **fields}
        try:
            line = _encode(case) + b"\n"
        except UnicodeEncodeError:  # half an emoji, as a cut stream leaves it
            text = json.dumps(msgspec.to_builtins(case, enc_hook=plain), ensure_ascii=False)
            line = text.encode(errors="replace") + b"\n"
        line = b"\n" + line if self._torn else line
        with self._lock, self.path.open("ab", buffering=0) as file:
            self._torn = torn = file.write(line) < len(line)
        if torn:
            raise OSError(f"Only part of a case fitted in {self.path}. Is the disk full?")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass
