"""The columns that a reading gave no role: the prompt's values, and what may have been missed."""

from evaltui.readers import asking
from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import TEXT, Column
from evaltui.readers.comparison import is_comparison
from evaltui.readers.grading import Roles
from evaltui.readers.paths import ancestors
from evaltui.readers.plan import ColumnPlan
from evaltui.readers.roles import REMARKS, describes, leaning, role_of, word_set, words
from evaltui.records.fields import OWN_KEYS

_OF_THE_RUN = word_set(
    "run experiment method variant strategy pipeline provider mode condition setup retriever"
    " framework approach technique model prompt"
)
_SETUPS = word_set("system sys config configuration version architecture")


def account_for(table: Candidates, roles: Roles, used: set[str], plan: ColumnPlan) -> None:
    """Fill the plan's `variables` and `unused`."""
    holders = {holder for name in used for holder in ancestors(name)}
    left = [
        column
        for name, column in table.columns.items()
        if column.values and name not in OWN_KEYS and used.isdisjoint([name, *ancestors(name)])
    ]
    if not table.own and len(roles["input"]) == 1 and roles["input"][0].kind in TEXT:
        answered = min(map(table.place, roles["output"]), default=0)
        given = [c for c in asking.texts(table) if table.place(c) < answered]
        plan.variables = [
            column.name for column in given if column.name not in used and _is_variable(column)
        ]
    for column in left:
        if column.name not in holders and (role := _could_be(table, column, roles)):
            plan.unused.setdefault(role, []).append(column.name)


def _could_be(table: Candidates, column: Column, roles: Roles) -> str | None:
    """The role that a person may have meant it to have."""
    if column.kind in ("numbers", "flags"):
        return None if column.is_index else "score"
    if REMARKS.intersection(column.words):
        return "comment" if column.kind == "prose" and not table.own else None
    asked = roles["input"] or roles["id"]
    if column.kind == "words" and asked and tells_apart(column, asked[0]):
        return "model"
    role = role_of(column.leaf) or leaning(column.leaf)
    if role in ("output", "reference", "context") and column.kind != "nothing":
        return role
    if column.kind == "words":
        if role in ("score", "passed") or column.is_verdicts():
            return "score"
        if any(column.distinct & output.distinct for output in roles["output"]):
            return "output" if roles["reference"] else "reference"
        return None
    if table.own or column.kind == "objects" or not column.has_sentences:
        return None
    if column.kind == "prose" and any(output.is_inside(column) for output in roles["output"]):
        return "output"
    return "input" if role == "input" or not roles["input"] else "context"


def tells_apart(column: Column, asked: Column) -> bool:
    """Whether the same questions come back under each of its values, whatever it is called."""
    if not 1 < len(column.distinct) <= len(column.values) / 2 or column.is_verdicts():
        return False
    return is_comparison(list(zip(column.texts, asked.texts, strict=False)))


def names_setups(name: str) -> bool:
    return not (_OF_THE_RUN - {"run"} | _SETUPS).isdisjoint(words(name)[-1:])


def _is_variable(column: Column) -> bool:
    """A test is known by its variables, so one that may change from run to run is none."""
    constant = len(column.values) > 4 and len(column.distinct) == 1
    named = (
        column.name.isidentifier() and column.name not in OWN_KEYS and not describes(column.name)
    )
    return named and not constant and _OF_THE_RUN.isdisjoint(column.words)
