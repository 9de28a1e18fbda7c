"""How the golden set differs from another file, or from an earlier revision."""

import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Literal

from msgspec import Struct

from evaltui import golden
from evaltui.errors import EvaltuiError
from evaltui.golden import Entry, GoldenSet
from evaltui.golden.entry import Record
from evaltui.golden.file import parse, unbroken
from evaltui.workspace import Workspace


class EntryDiff(Struct):
    change: Literal["added", "removed", "changed"]
    id: str
    before: Record  # for a changed case, only the fields that differ, as "expect.must_include"
    after: Record


def diff(ws: Workspace, other: str) -> list[EntryDiff]:
    """From a file or a git revision to the set as it is now."""
    old = golden.load(Path(other)) if Path(other).is_file() else _at_revision(ws, other)
    return differences(old, golden.load(ws.golden_path))


def _at_revision(ws: Workspace, revision: str) -> GoldenSet:
    def git(*args: str) -> bytes | None:
        try:
            done = subprocess.run(["git", *args], cwd=ws.root, capture_output=True)
        except OSError:
            raise EvaltuiError(
                f"There is no file named {revision}, and git is not installed."
            ) from None
        return None if done.returncode else done.stdout

    if git("rev-parse", "--git-dir") is None:
        raise EvaltuiError("This is no git repository. Name a golden file to compare with.")
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None and revision != "HEAD":  # HEAD is missing before the first commit
        raise EvaltuiError(f"There is no file or git revision named {revision}.")
    name = ws.golden_path.name
    data = git("cat-file", "blob", f"{commit.decode().strip()}:./{name}") if commit else None
    return unbroken(parse(data or b""), f"{name} at {revision}")


def differences(old: GoldenSet, new: GoldenSet) -> list[EntryDiff]:
    """Cases pair by id, else by input and context, so a renamed case is one change."""
    left = dict.fromkeys(old.entries)
    partners: dict[Entry, Entry] = {}
    for key in (lambda e: (e.id, e.parts), lambda e: e.id, lambda e: e.parts):
        waiting = defaultdict(list)
        for entry in left:
            waiting[key(entry)].append(entry)
        for entry in new.entries:
            if entry not in partners and waiting[key(entry)]:
                partners[entry] = waiting[key(entry)].pop(0)
                del left[partners[entry]]
    found = []
    for entry in new.entries:
        if entry not in partners:
            found.append(EntryDiff("added", entry.id, {}, entry.record))
        elif partners[entry].record != entry.record:
            was, now = _flat(partners[entry].record), _flat(entry.record)
            before = {key: value for key, value in was.items() if now.get(key) != value}
            after = {key: value for key, value in now.items() if was.get(key) != value}
            found.append(EntryDiff("changed", entry.id, before, after))
    return found + [EntryDiff("removed", entry.id, entry.record, {}) for entry in left]


def _flat(record: Record) -> Record:
    flat: Record = {}
    for key, value in record.items():
        nested = isinstance(value, dict) and key != "input"
        flat |= {f"{key}.{k}": v for k, v in value.items()} if nested else {key: value}
    return flat
