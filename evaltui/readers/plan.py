"""Which column plays which role."""

from collections.abc import Iterable

from msgspec import Struct

from evaltui.errors import EvaltuiError
from evaltui.readers.options import Mapping
from evaltui.readers.roles import hint, words
from evaltui.records.fields import OWN_KEYS
from evaltui.text.safe import one_line

MAIN_ROLES = ("input", "output", "reference", "context", "id", "score", "passed")
ROLES = (
    *MAIN_ROLES,
    *("error", "model", "prompt_version", "tags", "timestamp", "latency_ms", "cost"),
    *("input_tokens", "output_tokens", "max_tokens", "finish_reason", "feedback", "comment"),
    *("reasoning", "steps", "system", "history", "choices", "keywords", "failed"),
)
UNMAPPED_KEYS = OWN_KEYS.difference(ROLES)  # keys of the case format that are read as they stand
_MAY_REPEAT = (*MAIN_ROLES[:4], "score", "tags", "choices", "system", "history", "model")
_INSTEAD = {
    "output": "makes one the answer",
    "reference": "makes one the right answer",
    "input": "makes one the question",
    "passed": "makes one the verdict, and failed=COLUMN one where true is bad",
    "score": "makes one a score",
    "context": "checks answers against it",
    "comment": "shows it with the answer",
    "model": "makes a run of each",
    "error": "fails each case that has one",
    "keywords": "requires every one of them",
}


class ColumnPlan(Struct):
    """How to read the columns of one configuration."""

    roles: Mapping
    label: str = ""
    mark: str = ""  # what the names of its columns have in common: `b` in `answer_b` and `score_b`
    rest: list[str] = []  # kept under their own names
    variables: list[str] = []  # among those, the named values that went with the input
    unused: Mapping = {}  # a role → those among them that could play it; `meta` → the others
    reasons: Mapping = {}  # a score's or verdict's column → the columns that explain it
    paired_by: list[list[str]] = []  # what may be the same in all rows that answer one question
    setups: list[str] = []  # the columns that may name a row's configuration
    split_by: list[str] = []  # and those that turned out to, unless that is just the model
    criteria: list[str] = []  # the score columns that each pass or fail
    needed: list[str] = []  # those among them that judge the whole answer, so no gap passes
    metric_lists: list[str] = []  # those that hold a record for each metric
    call_status: str = ""  # says whether the call worked, so it can fail a case and not pass it
    only_fails: bool = False  # and the same of the column `failed`
    winner: str = ""  # names the better of a row's answers
    one_field: bool = False  # one of several things predicted, each with its own reference
    wrapped: bool = False  # each answer is alone in a list
    repeats: bool = False  # a list of texts holds one answer for each time that the model was asked
    unwraps: bool = False  # each answer is in a wrapper such as `{text}`
    seconds: bool = False  # the latency's unit

    @property
    def columns(self) -> set[str]:
        """Those that have a role."""
        lists = [*self.roles.values(), *self.reasons.values(), [self.winner] * bool(self.winner)]
        return {name for names in lists for name in names}

    def describe(self) -> str:
        """Only what is not read under its own name."""
        read = []
        for role in (*ROLES, "expect"):
            unit = " (in seconds)" * (role == "latency_ms" and self.seconds)
            if unit or self.roles.get(role, [role]) != [role]:
                read.append(f"{role} = {' + '.join(self.roles[role])}{unit}")
        if explaining := [name for names in self.reasons.values() for name in names]:
            read.append(f"explanation = {' + '.join(explaining)}")
        if self.winner:
            read.append(f"preferred = {self.winner}")
        parts = [", ".join(read), "each predicted field is a run of its own" * self.one_field]
        if self.split_by:
            parts.append(f"a run for each {' and '.join(self.split_by)}")
        if self.call_status:
            parts.append(
                f"{self.call_status} taken to say only that the call worked "
                f"(--map passed={self.call_status} makes it the verdict)"
            )
        for role, advice in _INSTEAD.items():
            if names := [name for name in self.unused.get(role, []) if name != self.call_status]:
                parts.append(f"not used: {listed(names)} (--map {role}=COLUMN {advice})")
        if self.variables:
            parts.append(f"shown with the input: {listed(self.variables)}")
        if self.unused.get("meta"):
            parts.append(f"metadata: {listed(self.unused['meta'])}")
        return "; ".join(filter(None, parts))


def resolve(chosen: Mapping, columns: Iterable[str], name: str) -> Mapping:
    """A person's mapping, with each field spelled as the file spells it."""
    spelled = {words(column): column for column in columns}
    known = list(columns)
    resolved = {}
    for given, fields in chosen.items():
        found = hint(given)
        role = given if given in ROLES else found.role if found else None
        if role is None:
            raise EvaltuiError(f"--map has no role {given!r}. Use one of: {', '.join(ROLES)}.")
        resolved[role] = [f if f in known else spelled.get(words(f), f) for f in fields if f]
        if absent := [field for field in resolved[role] if field not in known]:
            raise EvaltuiError(f"{name} has no column {absent[0]!r}. It has: {listed(known)}.")
        most = 1 if role not in _MAY_REPEAT else len(fields)
        if len(resolved[role]) > max(most, len(chosen.get("output", []))):
            raise EvaltuiError(f"--map {role} takes one column, and not {listed(resolved[role])}.")
    return resolved


def listed(columns: Iterable[str]) -> str:
    names = [one_line(column, 40) for column in columns]
    return ", ".join(names[:30]) + (f" and {len(names) - 30} more" if len(names) > 30 else "")
