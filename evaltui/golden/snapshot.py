"""The golden set as it was at one moment."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import msgspec

from evaltui import records
from evaltui.config import Config
from evaltui.golden.entry import MARK, Entry
from evaltui.golden.index import Index, Match
from evaltui.golden.record_edits import merge_expect, union
from evaltui.model import Case, Expect, Problem
from evaltui.redact import stand_ins
from evaltui.redact.redactor import Redactor, map_texts


class _Head(msgspec.Struct, gc=False):
    input: str
    id: str = ""
    variables: Any = None


_skim = msgspec.json.Decoder(_Head).decode
_MARK = MARK.encode()


class GoldenSet:
    def __init__(
        self,
        entries: Sequence[Entry] = (),
        problems: Sequence[Problem] = (),
        index: Index | None = None,
    ) -> None:
        self.entries = list(entries)
        self.problems = list(problems)  # the lines that could not be read
        self.index = index or Index(self.entries)

    @cached_property
    def version(self) -> str:
        """A digest of the content, whatever the order, spacing and line endings of the file."""
        lines = sorted(msgspec.json.encode(e.record, order="sorted") for e in self.entries)
        return hashlib.sha256(b"\n".join(lines)).hexdigest()[:12]

    @cached_property
    def by_id(self) -> dict[str, Entry]:
        return {entry.id: entry for entry in reversed(self.entries)}

    def find(self, case: Case, strict: bool = False) -> Match | None:
        return self.index.find(case, strict) if self.entries else None

    def match(self, case: Case) -> Entry | None:
        found = self.find(case)
        return found.entry if found else None

    def concerns(self, body: bytes) -> bool:
        """Whether a stored case answers an entry, or says that it does. Most are only skimmed."""
        try:
            head = _skim(body)
            plain = not head.variables and _MARK not in body
            if plain and not self.index.may_find(head.id, head.input):
                return False
        except msgspec.DecodeError:
            pass  # a conversation, say
        case = records.decode(body)
        return MARK in case.meta or self.match(case) is not None

    def apply(self, case: Case) -> Case:
        """A matching result with what its entry expects, in the result's own names and numbers."""
        found = self.find(case)
        if not found:
            return case
        for entry in self.index.doubles(found.entry):
            case = _with_entry(case, with_values(entry.case(), found.values))
        return case

    def to_answer(self, config: Config) -> list[Case]:
        """Every case, with the configured test accounts in the place of their stand-ins."""
        accounts = Redactor.from_config(config).settings.accounts
        return [with_values(entry.case(), accounts) for entry in self.entries]


def _with_entry(case: Case, golden: Case) -> Case:
    expect = merge_expect(msgspec.to_builtins(case.expect), msgspec.to_builtins(golden.expect))
    return msgspec.structs.replace(
        case,
        reference=golden.reference or case.reference,
        expect=msgspec.convert(expect, Expect) if expect else None,
        known_bad=union(case.known_bad, golden.known_bad),
        tags=union(case.tags, golden.tags),
        meta=case.meta | {k: golden.meta[k] for k in ("note", MARK) if k in golden.meta},
    )


def with_values(case: Case, values: Mapping[str, str]) -> Case:
    if not values:
        return case
    fields = map_texts(msgspec.to_builtins(case), lambda text: stand_ins.restore(text, values))
    fields["id"], fields["meta"][MARK] = case.id, case.id
    return msgspec.convert(fields, Case)
