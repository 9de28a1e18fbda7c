"""With the main roles settled, give each configuration the other columns, and say what is left."""

from evaltui.readers import asking, grading
from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import Column, heading, median
from evaltui.readers.grading import Roles
from evaltui.readers.paths import WHOLE, ancestors
from evaltui.readers.plan import ROLES, ColumnPlan
from evaltui.readers.roles import as_written, describes, word_set, words
from evaltui.records.fields import OWN_KEYS

_PER_RUN = ("score", "passed", "error", "model", "latency_ms", "cost", "output_tokens")
_WINNERS = (("preference",), ("preferred",), ("winner",))
_OF_THE_RUN = word_set(
    "run experiment method variant strategy pipeline provider mode condition setup retriever"
    " framework approach technique model prompt"
)


def plans(table: Candidates) -> list[ColumnPlan]:
    """One for each output column."""
    outputs = table.roles.pop("output")
    if len(outputs) < 2:
        return [_plan(table, outputs, "", set())]
    labels = {column: as_written(column.name, table.mark(column)) for column in outputs}
    if len(set(labels.values())) < len(outputs):
        labels = {column: column.name for column in outputs}
    shared = set(outputs[0].words).intersection(*(column.words for column in outputs))
    marks = {c: set(words(label)) - shared or set(words(label)) for c, label in labels.items()}
    found = [_plan(table, [c], labels[c], _of_others(table, c, marks)) for c in outputs]
    models = [table.columns[name] for plan in found for name in plan.roles.get("model", [])]
    if len(set(models)) == len(found) == len({text for c in models for text in c.distinct}):
        for plan, model in zip(found, models, strict=True):
            if len(model.values) > 1 and len(model.distinct) == 1:
                plan.label = str(model.values[0])
    return found


def _of_others(table: Candidates, output: Column, marks: dict[Column, set[str]]) -> set[Column]:
    """The columns, such as `score_b`, that belong to another output than this one."""
    others = set(marks) - {output}
    order = list(table.columns.values())
    headings = [heading(column.name) for column in order]
    for column in table.unused() + [c for role in _PER_RUN for c in table.roles.get(role, [])]:
        owners = [other for other, mark in marks.items() if mark <= set(column.words)]
        if not owners and headings.count(heading(column.name)) == len(marks):
            # Where each output has a column of this name, it follows that output.
            owners = [c for c in order[: order.index(column)] if c in marks][-1:]
        if max(owners, key=lambda other: len(marks[other]), default=output) is not output:
            others.add(column)
        elif owners and (column not in table.hints or table.hints[column].role == "output"):
            bare = "_".join(word for word in column.words if word not in marks[output])
            if (found := Column(bare, column.cells).hint) and found.role in _PER_RUN:
                table.hints[column] = found
    return others


def _plan(table: Candidates, output: list[Column], label: str, foreign: set[Column]) -> ColumnPlan:
    roles = {role: [c for c in cs if c not in foreign] for role, cs in table.roles.items()}
    roles["output"] = output
    if label and (paired := table.own_reference(output[0])):
        roles["reference"] = paired[:1]
    inside = {column.name for column in output}
    free = [c for c in table.unused() if c not in foreign and c not in output + roles["reference"]]
    free = [column for column in free if inside.isdisjoint(ancestors(column.name))]
    for role in (*ROLES, "expect"):
        if role not in roles:
            named = [column for column in table.free(role) if column in free]
            roles[role] = named if role in ("score", "expect") else named[:1]
    plan = ColumnPlan({}, label, label)
    grading.settle(table, roles, free, plan)
    if label:
        plan.winner = next((column.name for column in free if column.words in _WINNERS), "")
    plan.roles = {role: [c.name for c in columns] for role, columns in roles.items() if columns}
    plan.seconds = any(map(_in_seconds, roles["latency_ms"]))
    for column in output:
        single = bool(column.values) and all(type(v) is list and len(v) == 1 for v in column.values)
        plan.wrapped = single and not table.own
        plan.unwraps = any(value not in column.cells for value in column.values[:3])
    used = {column.name for column in foreign} | plan.columns
    plan.rest = _rest(table, None, used)
    _sort_the_rest(table, roles, used, plan)
    return plan


def _rest(table: Candidates, parent: str | None, used: set[str]) -> list[str]:
    rest = []
    for name in table.columns:
        above = next((a for a in reversed(ancestors(name)) if a in table.columns), None)
        if above != parent or name in used:
            continue
        keyed = any(type(cell) is dict for cell in table.columns[name].cells)
        opened = keyed and any(name in ancestors(other) for other in used)
        rest += _rest(table, name, used) if opened and name not in WHOLE - {"output"} else [name]
    return rest


def _sort_the_rest(table: Candidates, roles: Roles, used: set[str], plan: ColumnPlan) -> None:
    """Among the columns with no role, find the prompt's values and what may have been missed."""
    left = [
        column
        for name, column in table.columns.items()
        if used.isdisjoint([name, *ancestors(name)]) and name not in OWN_KEYS
    ]
    plan.figures = [c.name for c in left if c.kind in ("numbers", "flags") and not _is_index(c)]
    if table.own:
        return
    order = list(table.columns.values())
    answered = min(map(order.index, roles["output"]), default=0)
    given = [c for c in asking.texts(table) if c in left and order.index(c) < answered]
    if len(roles["input"]) == 1 and roles["input"][0].kind in ("words", "prose"):
        plan.variables = [column.name for column in given if _is_variable(column)]
    if not roles["context"]:
        prose = [c for c in asking.texts(table) if c in left and c.kind == "prose"]
        plan.unused = [column.name for column in prose][:3]


def _is_variable(column: Column) -> bool:
    """A test is known by its variables, so one that may change from run to run is none."""
    constant = len(column.values) > 4 and len(column.distinct) == 1
    named = column.name.isidentifier() and not describes(column.name)
    return named and not constant and _OF_THE_RUN.isdisjoint(column.words)


def _is_index(column: Column) -> bool:
    steps = {
        after - before for before, after in zip(column.numbers, column.numbers[1:], strict=False)
    }
    return len(column.numbers) > 2 and steps == {1} and column.numbers[0] in (0, 1)


def _in_seconds(column: Column) -> bool:
    if {"ms", "millisecond"} & set(column.words):
        return False
    times = [time for time in column.numbers if time]
    return bool({"s", "sec", "second"} & set(column.words) or (times and median(times) < 60))
