"""Runs of the golden set that were started and never stored, as after a kill."""

import time
from pathlib import Path
from typing import NamedTuple

from evaltui.store import runs, state
from evaltui.workspace import Workspace, storable

_KEY = "unfinished runs"


class Started(NamedTuple):
    name: str
    out: str  # the file that it was to write, or empty
    batch: int  # runs of an earlier batch are older
    at: float


def started(ws: Workspace) -> list[Started]:
    return (state.get(ws.db, _KEY, list[Started]) if ws.db_path.exists() else None) or []


def begin(ws: Workspace, name: str, out: Path | None) -> None:
    file = storable(str(out.resolve())) if out else ""
    with ws.db.write():
        this = Started(storable(name), file, runs.next_batch(ws.db), time.time())
        others = [other for other in started(ws) if other[:2] != this[:2]]
        state.put(ws.db, _KEY, [*others, this])


def end(ws: Workspace, name: str, out: Path | None) -> None:
    """A file that an earlier start was to write stays out of date until it is written."""
    file = storable(str(out.resolve())) if out else ""
    with ws.db.write():
        kept = [s for s in started(ws) if (s.out != file if s.out else s.name != storable(name))]
        state.put(ws.db, _KEY, kept)
