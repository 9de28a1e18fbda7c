"""Save what a reviewer did as events, and read it back. One key press is one action."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from evaltui.model import Drawn, Event, EventKind
from evaltui.store import cases, results, reviews
from evaltui.stored import InForce, Run, StoredCase, run_of
from evaltui.workspace import Workspace

_UID_SAMPLE = 64


class ReviewMode(NamedTuple):
    """How the reviewer came to a case, which decides what its review is evidence of."""

    drawn: Drawn = "worst"
    blind: bool = False


class CaseRef(NamedTuple):
    """What an event needs of a case, which is little enough to hold for a whole run."""

    row: int
    digest: str
    case_id: str

    @classmethod
    def of(cls, stored: StoredCase) -> "CaseRef":
        return cls(stored.row, stored.digest, stored.case.id)


def case_refs(ws: Workspace, rows: Sequence[int]) -> list[CaseRef]:
    known = results.identities(ws.db, rows)
    unchecked = cases.load(ws.db, [row for row in rows if row not in known])
    known |= {stored.row: (stored.digest, stored.case.id) for stored in unchecked}
    return [CaseRef(row, *known[row]) for row in rows if row in known]


def record(
    ws: Workspace, kind: EventKind, refs: Sequence[CaseRef], mode: ReviewMode, **fields: Any
) -> None:
    save(ws, [(kind, ref, fields) for ref in refs], mode)


def save(
    ws: Workspace, changes: Sequence[tuple[EventKind, CaseRef, dict[str, Any]]], mode: ReviewMode
) -> None:
    """Save several events as one action."""
    action = new_uid()
    origins = {i: ws.run(i) for i in {run_of(ref.row) for _, ref, _ in changes}}
    uids = {run_id: run_uid(ws, run) for run_id, run in origins.items()}
    with ws.db.write():
        at = timestamp(ws, {ref.digest for _, ref, _ in changes})
        events = [
            Event(
                uid=f"{action}.{number}",
                action=action,
                kind=kind,
                reviewer=ws.reviewer,
                at=at,
                digest=ref.digest,
                run=origins[run_of(ref.row)].stem,
                run_uid=uids[run_of(ref.row)],
                case_id=ref.case_id,
                drawn=mode.drawn,
                blind=mode.blind,
                **fields,
            )
            for number, (kind, ref, fields) in enumerate(changes)
        ]
        reviews.append(ws.db, events, [ref.row for _, ref, _ in changes])


def run_uid(ws: Workspace, run: Run) -> str:
    """The same for the same file on any machine, and another once the run grows."""
    key = "uid", run.id, run.cases
    if key not in ws.cache:
        some = cases.load(ws.db, run.rows[:: -(-run.cases // _UID_SAMPLE) or 1])
        text = " ".join([str(run.cases), *(stored.digest for stored in some)])
        ws.cache[key] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return str(ws.cache[key])


def new_uid() -> str:
    return os.urandom(10).hex()


def timestamp(ws: Workspace, digests: Iterable[str]) -> str:
    """Later than all that it follows, even if a clock was set back or a teammate's runs ahead."""
    now = datetime.now(UTC)
    if latest := reviews.latest_time(ws.db, digests):
        now = max(now, datetime.fromisoformat(latest) + timedelta(microseconds=1))
    return now.isoformat(timespec="microseconds")


def in_force(ws: Workspace, digest: str) -> InForce:
    return reviews.in_force(ws.db, digest)


def history(ws: Workspace, digest: str) -> list[tuple[Event, bool]]:
    """Every event on an answer, oldest first, with whether it was undone."""
    return reviews.history(ws.db, digest)


def last_saved(ws: Workspace) -> int:
    """A number that rises with each event, whoever saved it. Asking creates no database."""
    return reviews.last_seq(ws.db) if ws.db_path.exists() else 0


def answers_since(ws: Workspace, last: int, kind: EventKind) -> int:
    """On how many answers this reviewer has done that, since `last_saved` gave `last`."""
    return reviews.done_since(ws.db, ws.reviewer, last, kind)
