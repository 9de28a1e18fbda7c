"""Review events as lines of a file. Each line stands alone, so files can be joined in any way."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any, get_args

import msgspec

from evaltui.errors import BadRecord
from evaltui.model import Event, Field
from evaltui.text.safe import safe_json

MARK, VERSION = "evaltui_review", 2
DIGEST = re.compile(r"\d{1,4}:[0-9a-f]{8,128}")
_NAME = re.compile(r"[\w.-]{1,100}", re.ASCII)
_ANY_KIND = {"sitting": int, "run_cases": int}
_DATA: dict[str, dict[str, Any]] = {
    "verdict": {"partial": bool, "scale": str, "sheet": str, "breaches": list},
    "ruling": {"sheet": str, "breaches": list},
    **{kind: {"sheet": str} for kind in ("note", "unsure", "correction")},
    "tag": {"sheet": str, "notes": list},
    "mode": {"description": str, "into": str},
    "mark": {"field": str, "index": int, "start": int, "end": int, "quote": str, "removed": bool},
    "vote": {"against": str, "winner": str | None},
}
# The kinds of format 1, and the data that each could have.
_FIRST = {"verdict": {"partial", "sheet"}, "note": {"sheet"}, "vote": {"against", "winner"}}
_FIRST |= {kind: set() for kind in ("tag", "untag", "dismiss", "undo")}
_MOST_ITEMS = 1_000_000


def record(event: Event) -> dict[str, Any]:
    """In the oldest format that holds it, so that an old file comes back out as it went in."""
    first = event.kind in _FIRST and event.data.keys() <= _FIRST[event.kind]
    return {MARK: 1 if first else VERSION, **msgspec.to_builtins(event)}


def text(events: Iterable[Event]) -> str:
    return "".join(safe_json(msgspec.json.encode(record(e)).decode()) + "\n" for e in events)


def event_of(line: Mapping[str, Any]) -> Event:
    """Events are never deleted, so one that could break a later key or count is refused here."""
    if line[MARK] not in range(1, VERSION + 1):
        raise BadRecord(f"it is in format {line[MARK]!r}, and this evaltui reads up to {VERSION}")
    try:
        event = msgspec.convert({k: v for k, v in line.items() if k != MARK}, Event)
    except msgspec.ValidationError as error:
        raise BadRecord(str(error)) from None
    event.at = _moment(event.at)
    if cause := _fault(event):
        raise BadRecord(cause)
    return event


def _moment(given: str) -> str:
    """Times are compared as text, so all are spelled one way."""
    try:
        moment = datetime.fromisoformat(given)
    except ValueError:
        raise BadRecord("`at` is not a time") from None
    if not moment.tzinfo or not 1970 <= moment.year < 3000:
        raise BadRecord("`at` needs a time zone, and a year from 1970 to 2999")
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def _fault(event: Event) -> str | None:
    kind, data = event.kind, event.data
    known = _DATA.get(kind, {}) | _ANY_KIND
    if kind == "golden":
        return "changes to the golden set travel in golden.jsonl"
    if not (_NAME.fullmatch(event.uid) and _NAME.fullmatch(event.action)):
        return "`uid` or `action` is damaged"
    if not event.reviewer.strip():
        return "it names no reviewer"
    if event.digest if kind == "undo" else not DIGEST.fullmatch(event.digest):
        return "`digest` is damaged"
    if any(name not in known or not isinstance(value, known[name]) for name, value in data.items()):
        return f"`data` does not belong to a {kind}"
    if event.score is not None and not (math.isfinite(event.score) and 0 <= event.score <= 9):
        return "`score` is outside 0 to 9"
    if event.item is not None and not 1 <= event.item <= _MOST_ITEMS:
        return "`item` is no place in a list"
    if kind == "verdict":
        return None if event.verdict else "it has no `verdict`"
    if kind == "ruling":
        return "the ruling has no reason" if event.verdict and not event.text else None
    if kind == "mark":
        placed = data.get("field") in get_args(Field) and data.get("index", -1) >= 0
        fair = placed and 0 <= data.get("start", -1) <= data.get("end", -1)
        return None if fair else "the mark has no place in a case"
    if not all(isinstance(key, str) for key in data.get("notes", [])):
        return "`notes` is damaged"
    if kind == "mode" and not (data.get("description") or data.get("into")):
        return "the mode has no description and no new name"
    if kind == "vote":
        fair = "against" in data and data.get("winner") in (None, event.digest, data["against"])
        return None if fair else "the vote is for neither of its answers"
    may_be_empty = kind in ("note", "correction", "unsure")
    return None if event.text or may_be_empty else f"the {kind} has no `text`"
