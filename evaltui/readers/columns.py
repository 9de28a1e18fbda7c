"""A file's columns, each with the role that its name suggests and its values bear out."""

import hashlib
import re
from collections.abc import Iterable
from functools import cached_property

from evaltui.readers.column_values import TEXT, ColumnValues
from evaltui.readers.kinds import is_number, is_prose
from evaltui.readers.languages import SPELLINGS
from evaltui.readers.paths import Record, split
from evaltui.readers.roles import (
    CRITERIA,
    EXTRACTED,
    JUDGES,
    Hint,
    describes,
    hint,
    is_exact,
    is_setup_name,
    role_of,
    words,
)
from evaltui.records import to_number
from evaltui.records.values import VERDICTS, verdict_word

SEVERAL = ("responses", "generations", "completions", "predictions", "samples", "replies")
BY_VALUES = "by values"  # qualifies a score whose name says little or nothing
_TEXT_ROLES = ("input", "output", "reference", "context", "system")
_WRAPPED = {"text", "content", "value", "message", "body"}
HOLDERS = {"metadata", "meta", "doc", "sample", "example", "item", "data", "var", "test", "case"}
HOLDERS |= {"row", "record", "result", "testcase", "variable", "run", "payload", "info"}
SET_UP = {"config", "settings", "params", "parameters", "args"}
_OF_A_SCORE = {"value", "score", "passed", "pass", "success", "label", "error"}
_JUDGING = {"result", "eval", "evaluation", "check", "judge", "grader", "verdict", "pass"}
_ANSWERING = {"model", "llm", "name", "id", "used", "version", "chat", "gen", "requested"}
_WANTED = {"expected", "expect", "should", "must", "gold"}  # what a verdict was meant to be
# What a guard lets pass may still be a wrong answer.
_NO_VERDICTS = {"expected", "guard", "guardrail", "moderation", "filter", "firewall"}
_PLAIN_VERDICTS = VERDICTS.keys() - {"good", "bad", "right", "failed", "failure"}


class Column(ColumnValues):
    @cached_property
    def hint(self) -> Hint | None:
        """The role that its name points to, where its values bear that out; or else its values."""
        main = role_of(heading(self.name)) in ("output", "reference", "context")
        name = self.name if main else heading(self.name)
        parent, leaf = split(name)
        found = _nested(self, parent, leaf) if parent and not _is_phrase(name) else hint(name)
        parts = words(leaf)
        open_to_values = found is None or found.role == "output" or parts[-1:] == ("correct",)
        if open_to_values and self._is_named_verdict(parts, found):
            return Hint("passed", 2)
        if (found is None or found.role == "output") and self._names_models(parts, bool(found)):
            return Hint("model", 2)
        if (found is None or found.role == "score") and self.lists_metrics:
            return Hint("score")
        if found is None:
            return self._by_values(parts)
        if found.role == "passed" and not self.is_verdicts(worded=self._needs_words(found, parts)):
            return self._instead_of_verdict(parts)
        if found.role == "feedback" and not self.can_be("feedback"):
            return Hint("comment", 2)
        if self.can_be(found.role) and self._bears_out(found, parts):
            return found
        return self._by_values(parts) if found.role == "input" and self.kind == "words" else None

    def _names_models(self, parts: tuple[str, ...], is_like_output: bool) -> bool:
        """Those that gave the answers, and not a judge or an embedder."""
        said = self.words if is_like_output else parts  # `model_versions.generation`
        named = {"model", "llm"} & set(said) and (is_like_output or _ANSWERING.issuperset(parts))
        return bool(named) and JUDGES.isdisjoint(words(self.parent)) and self.holds_models

    def _is_named_verdict(self, parts: tuple[str, ...], found: Hint | None) -> bool:
        if (found and found.role == "passed") or _WANTED.intersection(parts):
            return False
        if _JUDGING & set(parts) and "predicted" not in parts and self.is_verdicts(worded=True):
            return True
        named = {"pass", "passed", "correct"} & set(parts) and not (
            found and found.role == "output"
        )
        counted = {"n", "num", "count", "number"} & set(parts)
        return bool(named and self.values and not counted) and self.is_verdicts()

    def _needs_words(self, found: Hint, parts: tuple[str, ...]) -> bool:
        return found.rank > 1 and parts[-1] not in ("resolved", "solved")

    def _instead_of_verdict(self, parts: tuple[str, ...]) -> Hint | None:
        if parts == ("correct",):
            is_graded = self.is_share or (self.numbers and JUDGES.intersection(self.words))
            return Hint("score", 1) if is_graded else Hint("reference", 2)
        graded = self.kind == "words" and parts[-1] in ("verdict", "judgement", "judgment")
        return Hint("score", 1) if graded or (self.is_share and parts != ("status",)) else None

    def _by_values(self, parts: tuple[str, ...]) -> Hint | None:
        if self.kind == "conversations":
            return None if JUDGES.intersection(self.words) else Hint("input", 5)
        if self.kind in TEXT and self.mostly(lambda value: verdict_word(value) in _PLAIN_VERDICTS):
            return Hint("score", 2, BY_VALUES) if _NO_VERDICTS.isdisjoint(self.words) else None
        is_scale = parts[-3:] in (("1", "to", "5"), ("1", "to", "10"))
        graded = parts and self.numbers and (is_scale or CRITERIA.issuperset(parts))
        share = self.is_share and not self.is_setting and 2 * len(self.values) >= len(self.cells)
        # The same fraction in every row is a setting of some kind.
        return Hint("score", 1, BY_VALUES) if graded or (share and not self.is_constant) else None

    def _bears_out(self, found: Hint, parts: tuple[str, ...]) -> bool:
        """What a name that often means something else needs of its values."""
        if found.role in ("output", "reference") and found.qualifier and "label" not in parts:
            return not self.is_share and not any(type(value) is bool for value in self.values)
        if found.role == "context":
            # `source: wiki` and `document: faq.pdf` name a source; they do not hold one.
            sure = found.rank < 2 or (len(parts) == 2 and bool(found.qualifier))
            repeated = len(self.values) > len(self.distinct)
            short = max(map(len, self.distinct), default=0) < (12 if sure else 40)
            if repeated and (short or (self.kind == "words" and self.length < 2)):
                return False
            return self.kind != "names" if sure else self.has_sentences
        if (found.role, found.rank) in (("input", 3), ("input", 4), ("system", 1)):
            return not self.is_figures and any(is_prose(value, 2) for value in self.values)
        if found.role == "input" and found.rank == 2:
            return self.kind not in ("numbers", "flags")
        if found.role == "score" and self.kind == "objects":  # else only its keys may be scores
            return not _OF_A_SCORE.isdisjoint(self.fields)
        if found.role == "score":
            return self.kind != "lists"
        if found.role == "model":
            return self.length < 5
        if found.role == "timestamp" and found.rank > 1:
            return not any(is_number(v) and (to_number(v) or 0) < 1e9 for v in self.values)
        if found.role == "error":  # a distance, or a list of faults, is no failed call
            coded = all(n in (0, 1) or (n.is_integer() and 400 <= n < 600) for n in self.numbers)
            return coded and not (self.kind == "lists" and self.name != "error")
        return True


def gather(records: list[Record]) -> dict[str, Column]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: Column(name, [record.get(name) for record in records]) for name in names}


def signature(columns: Iterable[str]) -> str:
    """Names a set of columns, so that a choice made for one file holds for the next."""
    return hashlib.sha256("\0".join(sorted(columns)).encode()).hexdigest()[:16]


def heading(name: str) -> str:
    """`Score (6)` and pandas' `Score.1` are a second column headed `Score`."""
    return re.sub(r"(?<=\D)( \(\d+\)|\.\d+)$", "", name)


def _is_phrase(name: str) -> bool:
    """Whether the dots stand for spaces, as R writes `Correct.Answer` and `response.time`."""
    whole = hint(name)
    if whole is None or whole.role in ("input", "output"):
        return False
    right = (whole.role, whole.rank) == ("reference", 1) and role_of(split(name)[0]) != "reference"
    return right or is_exact(name)


def _nested(column: Column, parent: str, leaf: str) -> Hint | None:
    """What a key says, read together with the key above it."""
    holder = re.sub(r"\.\d$", "", split(parent)[1])
    found, above = hint(leaf), hint(holder) if holder != "A" else None  # the first of A, B, C
    role, held = found and found.role, above and above.role
    if parent == "expect":
        return Hint("expect")
    judged = JUDGES.intersection(words(parent)) or parent == "score"
    if held == "score" and role in ("reasoning", "feedback", "comment"):
        return None  # `faithfulness.reasoning` is the judge's
    if held == "score" and words(leaf) == ("label",):
        return Hint("score")
    if (judged and role not in ("score", "passed")) or (held == "score" and not role):
        measured = column.kind in ("numbers", "flags") and not column.is_setting
        return Hint("score") if measured else None
    if (holder.lower() in SET_UP and role in (*_TEXT_ROLES, "score")) or words(leaf) == ("a",):
        return None
    wrapped = leaf.lower() in _WRAPPED or leaf.lower() in SPELLINGS["text"].split()
    setup = held == "output" and not role and len(words(leaf)) < 3 and is_setup_name(leaf)
    keyed = parent.lower() in (*SEVERAL, "answers") or (setup and column.kind == "prose")
    if keyed and not wrapped:
        named = not describes(leaf) and role in (None, "output")
        if column.kind == "prose" or (named and column.kind == "words"):
            return Hint("output", 0, " ".join(words(leaf)))
    if holder == "choices" and (leaf == "turns" or (wrapped and column.kind != "lists")):
        return Hint("output")
    if held == "context" and column.kind == "lists of records":
        return above
    if (role, held) == ("reference", "choices") or (role == "input" and column.is_figures):
        return None  # the options' letters, and a count of tokens
    if held == "input" and role == "output":
        return Hint("output", 1) if words(leaf) == ("response",) else Hint("reference", 2)
    takes = ("output", "reference", "context", "input") if wrapped else ("output", "reference")
    if above and held in takes and (wrapped or role == "output"):
        own = found.qualifier if found and role == "output" else ""
        rank = 0 if held == "output" and above.rank > 1 else min(above.rank, 1)
        if found and role == "output" and "raw" in words(leaf) and above.rank < 2:
            rank = found.rank
        return Hint(above.role, rank, own or above.qualifier)
    if "".join(words(holder)) in HOLDERS:
        return found
    # Under any other key it is about that part: `tools.expected` is `expected_tools`.
    if role == "output" or (role == "reference" and held not in ("input", "reference")):
        return Hint(role, 0 if role == "output" else 2, " ".join(words(holder)))
    apart = (role, held) == ("context", "reference") or (role == "error" and held != "output")
    # A field that was parsed out of the answer is no fact about the call.
    is_content = role == "timestamp" and not EXTRACTED.isdisjoint(words(holder))
    return None if apart or is_content or role == "id" else found
