"""The case format: one JSON object to a `Case` and back.

The store, the golden file and `run --out` all hold this form, so it is read in one place.
"""

import hashlib
from typing import Any

import msgspec

from evaltui.model import Case, Problem, RunInfo
from evaltui.records.fields import from_record
from evaltui.records.messages import split_exchange, to_messages
from evaltui.records.values import (
    MEDIA_MARK,
    TooDeep,
    holds_media,
    is_missing,
    loads,
    to_number,
    to_text,
    to_verdict,
)

__all__ = [
    "TooDeep",
    "from_record",
    "is_missing",
    "loads",
    "split_exchange",
    "to_messages",
    "to_number",
    "to_text",
    "to_verdict",
]

Item = RunInfo | Case | bytes | Problem  # what reading a file yields; bytes are an encoded case
DIGEST_VERSION = "1"
_encode = msgspec.json.Encoder().encode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode
_decode = msgspec.json.Decoder(Case).decode


class _Grades(msgspec.Struct, omit_defaults=True):
    passed: Any = None
    scores: Any = None
    feedback: Any = None


_decode_grades = msgspec.json.Decoder(_Grades).decode


def encode(case: Case) -> bytes:
    return _encode(case)


def decode(body: bytes) -> Case:
    """Read a stored case: either what `encode` wrote, or a user's own line, kept as it came."""
    try:
        return _decode(body)
    except msgspec.DecodeError:
        case = from_record(loads(body))
    # Only 0.1.0 kept a line with an image as it came. Its reviews are of the unmarked text.
    if case.context and holds_media(body):
        for passage in case.context:
            passage.text = MEDIA_MARK.sub("", passage.text)
    return case


def grades_only(body: bytes) -> bytes:
    """A stored case cut down to its verdict, scores and thumb, which is quicker than `decode`."""
    try:
        return _encode(_decode_grades(body))
    except msgspec.DecodeError:
        return body


def without_marks(body: bytes) -> bytes:
    """An encoded case with bare placeholders for its images."""
    return MEDIA_MARK.sub("", body.decode()).encode()


def digest(case: Case) -> str:
    """Identifies what a reviewer judges. Stored reviews depend on it: change it only by version."""
    seen = case.input, [p.text for p in case.context], case.output, case.error, case.reference
    calls = [(s.content, [(c.name, c.arguments) for c in s.tool_calls]) for s in case.steps]
    if not isinstance(case.input, str):
        # Call ids are random in each run, and nobody judges them.
        turns = [
            (m.role, m.content, [(c.name, c.arguments) for c in m.tool_calls]) for m in case.input
        ]
        seen = (turns, *seen[1:])  # type: ignore[assignment]
    return f"{DIGEST_VERSION}:{hashlib.sha256(_encode_sorted((seen, calls))).hexdigest()[:24]}"
