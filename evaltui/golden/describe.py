"""A record's expectations in plain words."""

import json
from collections.abc import Collection, Sequence
from typing import Any

import msgspec

from evaltui.checks.final_numbers import written
from evaltui.golden.entry import Record, expectations
from evaltui.model import Near
from evaltui.records.fields import expected_number

_SWITCHES = {
    "exact": "exactly the reference",
    "json": "is JSON",
    "cites": "cites a source",
    "refuses": "must refuse",
    "grounded_numbers": "every number is in the sources",
    "no_repeats": "repeats no sentence",
}


def phrases(texts: Sequence[str], joint: str = ", ") -> str:
    return joint.join(f"“{text}”" for text in texts)


def number_text(value: Any) -> str:
    """`expect.number`, as a record holds it, in the form in which it is typed."""
    number = expected_number(value)
    return written(
        msgspec.convert(number, Near, strict=False) if isinstance(number, dict) else number
    )


def describe(record: Record, but: Collection[str] = ()) -> list[str]:
    return [_words(key, value) for key, value in expectations(record).items() if key not in but]


def calls_text(calls: Any, joint: str = " | ") -> str:
    """Expected calls, as a record holds them, in the form in which they are typed."""
    return joint.join(map(_call_text, calls if isinstance(calls, list) else [calls]))


def _call_text(call: str | Record) -> str:
    if isinstance(call, str):
        return call
    given = call.get("arguments")
    return str(call["name"]) + (
        "" if given is None else f" {json.dumps(given, ensure_ascii=False)}"
    )


def _words(key: str, value: Any) -> str:
    match key:
        case "must_include":
            return f"must say {phrases(value)}"
        case "must_not_include":
            return f"must not say {phrases(value)}"
        case "starts_with":
            return f"starts with {phrases(value, ' or ')}"
        case "matches":
            return f"matches /{value}/"
        case "must_not_match":
            return f"must not match /{value}/"
        case "max_chars" | "max_words":
            return f"at most {value:,} {'words' if key == 'max_words' else 'characters'}"
        case "number":
            return f"comes to {number_text(value)}"
        case "json_schema":
            return "fits a JSON schema"
        case "tool_call":
            return f"calls {value['name']}"
        case "tool_calls":
            return f"calls {calls_text(value, ', then ')}"
        case "must_not_call":
            return f"must not call {calls_text(value, ', ')}"
        case "facts":
            return f"{len(value)} {'fact' if len(value) == 1 else 'facts'} for the judge"
        case "refuses" if not value:
            return "must not refuse"
    return _SWITCHES[key] if value else f"{key} is off"
