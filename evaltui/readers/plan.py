"""Which column plays which role."""

from collections.abc import Iterable

from msgspec import Struct

from evaltui.errors import EvaltuiError
from evaltui.readers.options import Mapping
from evaltui.readers.roles import hint, words
from evaltui.text.safe import one_line

MAIN_ROLES = ("input", "output", "reference", "context", "id", "score", "passed")
ROLES = (
    *MAIN_ROLES,
    *("error", "model", "prompt_version", "tags", "timestamp", "latency_ms", "cost"),
    *("input_tokens", "output_tokens", "max_tokens", "finish_reason", "feedback", "comment"),
    *("reasoning", "steps", "system", "history", "choices", "keywords", "failed"),
)


class ColumnPlan(Struct):
    """How to read the columns of one configuration."""

    roles: Mapping
    label: str = ""
    rest: list[str] = []  # kept under their own names
    unused: list[str] = []  # prose that may be the sources, in a file that names none
    reasons: dict[str, str] = {}  # a score's column → the column that explains it
    criteria: list[str] = []  # the score columns that each pass or fail
    wrapped: bool = False  # each answer is alone in a list
    seconds: bool = False  # the latency's unit

    def describe(self) -> str:
        """Only what is not read under its own name."""
        order = (*ROLES, "expect")
        roles = [
            r
            for r in order
            if self.roles.get(r, [r]) != [r] or (r == "latency_ms" and self.seconds)
        ]
        read = ", ".join(
            f"{role} = {' + '.join(self.roles[role])}"
            + (" (in seconds)" if role == "latency_ms" and self.seconds else "")
            for role in roles
        )
        if not self.unused:
            return read
        unused = f"not used: {listed(self.unused)} (--map context=COLUMN checks answers against it)"
        return f"{read}; {unused}" if read else unused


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
    return resolved


def listed(columns: Iterable[str]) -> str:
    names = [one_line(column, 40) for column in columns]
    return ", ".join(names[:30]) + (f" and {len(names) - 30} more" if len(names) > 30 else "")
