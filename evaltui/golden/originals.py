"""What the entries stood for before redaction, as far as this machine has seen.

A hash of a phone number can be guessed, so these stay in `.evaltui/`, and out of the golden file.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from evaltui.files import FOLDER, replace_file
from evaltui.golden.entry import parts, spaced
from evaltui.model import Case


class Original(NamedTuple):
    """A hash of each of a case's `Parts` and of its tool results; empty where it has none."""

    asked: str
    system: str
    context: str
    variables: str
    tools: str


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12] if text else ""


def tool_results(case: Case) -> list[str]:
    return [spaced(step.content) for step in case.steps if step.role == "tool"]


def tools_hash(case: Case) -> str:
    """Calls that run side by side return in any order."""
    return hashed("\0".join(sorted(tool_results(case))))


def original_of(case: Case) -> Original:
    return Original._make([*map(hashed, parts(case)), tools_hash(case)])


def read_originals(golden_path: Path) -> dict[str, Original]:
    """By the ids of the entries. Without it, cases that may be different tests are kept apart."""
    try:
        return msgspec.json.decode(_beside(golden_path).read_bytes(), type=dict[str, Original])
    except (OSError, msgspec.DecodeError):
        return {}


def write_originals(golden_path: Path, originals: dict[str, Original]) -> None:
    replace_file(_beside(golden_path), msgspec.json.encode(originals))


def _beside(golden_path: Path) -> Path:
    target = golden_path.resolve()
    return target.parent / FOLDER / f"{target.name}.originals"
