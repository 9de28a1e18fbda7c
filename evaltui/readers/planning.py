"""With the main roles settled, give each configuration the other columns, and say what is left."""

from evaltui.readers import grading
from evaltui.readers.candidates import Candidates
from evaltui.readers.cells import parsed
from evaltui.readers.column_values import TEXT, median
from evaltui.readers.columns import BY_VALUES, SEVERAL, Column, heading
from evaltui.readers.configurations import names_setups
from evaltui.readers.paths import WHOLE, ancestors
from evaltui.readers.plan import ROLES, UNMAPPED_KEYS, ColumnPlan
from evaltui.readers.roles import (
    REMARKS,
    as_written,
    describes,
    leaning,
    names_a_setup,
    role_of,
    word_set,
    words,
)

_PER_RUN = ("score", "passed", "error", "model", "latency_ms", "cost", "output_tokens")
_SAY_NOTHING = word_set("no with without")  # of a run, unless the rest of the name follows
_VARIABLES = ("input", "inputs", "vars", "variables")
_MAY_SET_UP = ("input", "model", "reference")  # a `prompt`, or the `target` of a test
_GROUPS = word_set("run conversation session thread chat user")
_NO_ERROR = ("", "none", "false", "0", "{}", "[]")
_FOUND = word_set("hit match found contain keyword")
_WINNERS = (("preference",), ("preferred",), ("winner",))


def plans(table: Candidates) -> list[ColumnPlan]:
    """One for each output column."""
    outputs = table.roles.pop("output")
    if len(outputs) < 2:
        return [_plan(table, outputs, "", set())]
    labels = {column: as_written(column.name, table.mark(column)) for column in outputs}
    if len(set(labels.values()) - _SAY_NOTHING) < len(outputs):
        labels = {column: _without_shared_keys(column, outputs) for column in outputs}
    shared = set(outputs[0].words).intersection(*(column.words for column in outputs))
    marks = {c: set(words(label)) - shared or set(words(label)) for c, label in labels.items()}
    owners = _owners(table, marks)
    are_fields = table.are_fields(outputs)  # then a verdict is on them all
    unmarked = [column for column in outputs if not table.mark(column)]
    for column in table.free("passed"):
        # A verdict that names no answer is on the one whose name is as bare, if there is one.
        is_shared = are_fields or (column.parent and column.parent == outputs[0].parent)
        if column not in owners and not is_shared:
            owners[column] = unmarked[0] if unmarked else column
    found = [
        _plan(table, [output], labels[output], {c for c in owners if owners[c] is not output})
        for output in outputs
    ]
    for plan in found:
        left = [column.name for column, owner in owners.items() if owner not in outputs]
        plan.unused["score"] = [*plan.unused.get("score", []), *left]
    for plan in found:
        plan.one_field = found[0].roles.get("reference") != found[1].roles.get("reference")
    models = [table.columns[name] for plan in found for name in plan.roles.get("model", [])]
    if len(set(models)) == len(found) == len({text for c in models for text in c.distinct}):
        for plan, model in zip(found, models, strict=True):
            if len(model.values) > 1 and len(model.distinct) == 1:
                plan.label = str(model.values[0])
    return found


def _without_shared_keys(column: Column, outputs: list[Column]) -> str:
    """`runs.small.open.answer` is `small.open` beside `runs.large.closed.answer`."""
    shared = set.intersection(*(set(output.name.split(".")) for output in outputs))
    return ".".join(key for key in column.name.split(".") if key not in shared) or column.name


def _owners(table: Candidates, marks: dict[Column, set[str]]) -> dict[Column, Column]:
    """The output that each column is about, such as `answer_b` for `score_b`."""
    owners = {output: output for output in marks}
    order = list(table.columns.values())
    headings = [heading(column.name) for column in order]
    given = [column for role in (*_PER_RUN, "context") for column in table.roles.get(role, [])]
    for column in table.unused() + given:
        named = [output for output, mark in marks.items() if mark <= set(column.words)]
        if not named and headings.count(heading(column.name)) == len(marks):
            # Where each output has a column of this name, it follows that output.
            named = [c for c in order[: order.index(column)] if c in marks][-1:]
        if named and column not in marks:
            owners[column] = max(named, key=lambda output: len(marks[output]))
    if len(marks) == 2:
        _add_opposites(table.unused() + given, owners, marks)
    for column, owner in owners.items():
        if column in marks:
            continue
        if column not in table.hints or table.hints[column].role == "output":
            said = words(column.leaf) if column.parent == owner.parent else column.words
            bare = "_".join(word for word in said if word not in marks[owner])
            if (found := Column(bare, column.cells).hint) and found.role in _PER_RUN:
                table.hints[column] = found
    return owners


def _add_opposites(
    columns: list[Column], owners: dict[Column, Column], marks: dict[Column, set[str]]
) -> None:
    """Beside `base_f1`, an `ft_f1` is the other run's, though its answers are `tuned_answer`."""
    owned = {
        (tuple(word for word in column.words if word not in marks[owner]), owner)
        for column, owner in owners.items()
    }
    for column in (c for c in columns if c not in owners and len(c.words) > 1):
        said = column.words
        for word, rest in ((said[0], said[1:]), (said[-1], said[:-1])):
            lacking = [output for output in marks if (rest, output) not in owned]
            is_short = lacking and any(mark.startswith(word) for mark in marks[lacking[0]])
            if len(lacking) == 1 and (is_short or names_a_setup(word)):
                owners[column] = lacking[0]


def _plan(table: Candidates, output: list[Column], label: str, foreign: set[Column]) -> ColumnPlan:
    roles = {role: [c for c in cs if c not in foreign] for role, cs in table.roles.items()}
    roles["output"] = output
    if label and (paired := table.counterparts(output[0])) and not roles["reference"]:
        roles["reference"] = paired[:1]
    inside = {column.name for column in output}
    free = [c for c in table.unused() if c not in foreign and c not in output + roles["reference"]]
    free = [column for column in free if inside.isdisjoint(ancestors(column.name))]
    for role in (*ROLES, "expect"):
        if role not in roles:
            named = [column for column in table.free(role) if column in free]
            named = [c for c in named if role != "id" or _names_cases(c, roles["input"])]
            roles[role] = named if role in ("score", "expect") else named[:1]
    if "score" not in table.chosen:
        roles["score"] = [c for c in roles["score"] if _may_grade(table, c, output, label)]
    if "error" not in table.chosen and not table.own:
        roles["error"] = [c for c in roles["error"] if not _lists_faults(c, output)]
    plan = ColumnPlan({}, label, label)
    guessed = roles["keywords"] and output and "keywords" not in table.chosen
    if guessed and _any_will_do(roles["keywords"][0], output[0], free + roles["passed"]):
        plan.unused["keywords"] = [roles["keywords"].pop().name]
    grading.settle(table, roles, free, plan)
    if "error" not in table.chosen and not table.own and _are_wanted(roles):
        plan.unused["error"] = [roles["error"].pop().name]
    if label:
        plan.winner = next((column.name for column in free if column.words in _WINNERS), "")
    plan.roles = {role: [c.name for c in columns] for role, columns in roles.items() if columns}
    del plan.roles.get("model", [])[1:]  # further columns only divide the runs
    plan.metric_lists = [column.name for column in roles["score"] if column.lists_metrics]
    plan.seconds = any(map(_in_seconds, roles["latency_ms"]))
    for column in output:
        single = bool(column.values) and all(type(v) is list and len(v) == 1 for v in column.values)
        plan.wrapped = single and not table.own
        # `answers` may also list the parts of one answer, but those are seldom sentences.
        sampled = column.name.lower() in ("answers", "outputs") and column.has_sentences
        plan.repeats = column.name.lower() in SEVERAL or (sampled and not single)
        plan.unwraps = any(value not in column.cells for value in column.values[:3])
    used = {column.name for column in foreign} | plan.columns
    plan.rest = _rest(table, None, used)
    _account_for(table, roles, used, plan)
    return plan


def _may_grade(table: Candidates, score: Column, output: list[Column], label: str) -> bool:
    """With only its values to go by, a score has to follow the answer, and to say which answer."""
    if output and not label and _is_another_systems(table, score, output[0]):
        return False
    if table.mark(score) != BY_VALUES or not output:
        return True
    if label and set(words(label)).isdisjoint(score.words):
        return False
    if table.free("passed") and score.kind in TEXT and score.distinct.isdisjoint({"pass", "fail"}):
        return False  # an earlier opinion, which must not overrule the verdict
    graded = (c for c in table.free("score") + table.free("passed") if table.mark(c) != BY_VALUES)
    first = min(map(table.place, [*output, *graded]))
    return table.place(score) > first or table.is_sorted


def _is_another_systems(table: Candidates, score: Column, output: Column) -> bool:
    """`simple_tone` is, beside `agent_tone`, an `agent_reply` and an unread `simple_pred`."""
    ours, theirs = output.words[:1], score.words[:1]
    twin = ours + score.words[1:]
    if ours == theirs or not any(column.words == twin for column in table.columns.values()):
        return False
    return any(c.words[:1] == theirs and role_of(c.name) == "output" for c in table.unused())


def _lists_faults(errors: Column, output: list[Column]) -> bool:
    """`errors` beside answers that all arrived say what is wrong with them, and no call failed."""
    if not output or not errors.leaf.lower().endswith("s"):
        return False
    rows = zip(errors.texts, output[0].texts, strict=False)
    answers = [said for error, said in rows if error not in _NO_ERROR]
    return bool(answers) and all(said and not said.startswith("error") for said in answers)


def _are_wanted(roles: grading.Roles) -> bool:
    """Errors that the file's own verdict passes were the point of the test, as a block is."""
    if not (roles["error"] and roles["passed"]):
        return False
    errors, verdict = roles["error"][0], roles["passed"][0]
    rows = [n for n, text in enumerate(errors.texts) if text not in _NO_ERROR]
    passed = set(rows).intersection(verdict.rows_with(True))
    return len(passed) > max(1, len(rows) / 2)


def _any_will_do(keywords: Column, output: Column, others: list[Column]) -> bool:
    """Whether the file's own flag passes an answer that holds some keywords, and not all."""
    found = {
        row: {str(word).lower() in output.texts[row] for word in listed}
        for row, listed in enumerate(map(parsed, keywords.cells[: len(output.cells)]))
        if type(listed) is list
    }
    partly = {row for row, held in found.items() if held == {True, False}}
    graded = [c for c in others if c.kind == "flags" and c.hint and c.hint.role == "passed"]
    graded += [c for c in others if c.kind == "flags" and _FOUND.intersection(c.words)]
    return any(partly.intersection(column.rows_with(True)) for column in graded)


def _names_cases(column: Column, inputs: list[Column]) -> bool:
    """An id that all questions share names their suite, and such a `prompt_id` their template."""
    if not inputs or (column.words != ("prompt", "id") and not column.is_constant):
        return True
    return len(set(zip(column.texts, inputs[0].texts, strict=False))) <= len(column.distinct)


def _account_for(table: Candidates, roles: grading.Roles, used: set[str], plan: ColumnPlan) -> None:
    """Sort the columns with no role into the input's values, what may be missed, and metadata."""
    keys = _pairing_keys(table, roles)
    asked = keys[0][0] if keys else None
    if not table.own and len(roles["input"]) == 1 and roles["input"][0].kind in TEXT:
        # What follows the right answer or a grade is what the system did, such as its route.
        later = [c for c in table.columns.values() if leaning(c.name) in ("reference", "score")]
        answered = min(map(table.place, later + roles["output"]), default=0) * bool(roles["output"])
        given = [c for c in table.spare_texts() if table.place(c) < answered and c.name not in used]
        given = [c for c in given if _could_be(table, c, roles, asked) != "output"]
        given = [c for c in given if not _is_asked_for(c, roles["output"])]
        given = [column for column in given if _is_variable(column)]
        if (holder := roles["input"][0].parent) in _VARIABLES:
            given += [c for c in table.unused() if c.parent == holder and c not in table.hints]
        plan.variables = [column.name for column in given]
    plan.paired_by = [[column.name for column in key] for key in keys]
    plan.setups = [column.name for column in _setups(table, roles, used)]
    for column in roles["model"] + roles["prompt_version"]:
        if asked and column.tells_apart(asked):
            plan.unused.setdefault("model", []).append(column.name)
    is_decided = roles["passed"] or plan.criteria or "passed" in table.chosen
    holders = {holder for name in used for holder in ancestors(name)}
    for name, column in table.columns.items():
        # Outside the case format, `expect: refuse` is the author's own word.
        is_ours = name in UNMAPPED_KEYS and column not in table.free("reference")
        if is_ours or name in holders or not used.isdisjoint([name, *ancestors(name)]):
            continue
        if column.values and not is_decided and grading.may_decide(table, column, roles):
            plan.unused.setdefault("passed", []).append(name)
        elif column.values and (role := _could_be(table, column, roles, asked)):
            plan.unused.setdefault(role, []).append(name)
        elif name in plan.rest and name not in plan.variables and not table.own:
            plan.unused.setdefault("meta", []).append(name)


def _is_asked_for(column: Column, output: list[Column]) -> bool:
    """A column named like a key of the JSON answers holds that key's right value."""
    key = f'"{column.leaf.lower()}":'
    return any(c.values and c.mostly(lambda text: key in text, c.texts) for c in output)


def _is_variable(column: Column) -> bool:
    """A test is known by its variables, so one that may change from run to run is none."""
    named = column.name.isidentifier() and not (describes(column.name) or role_of(column.name))
    sets_up = names_setups(column) or not {"run", "must", "should"}.isdisjoint(column.words)
    return named and not column.is_constant and not sets_up


def _pairing_keys(table: Candidates, roles: grading.Roles) -> list[list[Column]]:
    """What may be the same in the rows that answer one question. Prompts may differ by run."""
    ids = roles["id"] + [c for c in table.free("id") if c not in roles["id"]]
    if not roles["input"]:  # then any other id will do, or else a file's name or a task's
        free = [
            c for c in table.unused() if not (c.is_index or c in table.hints or names_setups(c))
        ]
        free = [column for column in free if _GROUPS.isdisjoint(column.words)]
        answered = min(map(table.place, roles["output"]), default=0)
        named = [c for c in free if table.place(c) < answered and len(c.distinct) > 1]
        ids += [column for column in free if column.identifies]
        ids = ids or sorted(named, key=lambda column: -len(column.distinct))[:1]
    return [key for key in (roles["input"], *([column] for column in ids)) if key]


def _setups(table: Candidates, roles: grading.Roles, used: set[str]) -> list[Column]:
    if "model" in table.chosen:
        return roles["model"]
    free = [column for column in table.unused() if column.name not in used and column.values]
    free = [c for c in free if c not in table.hints or table.hints[c].role in _MAY_SET_UP]
    return roles["model"] + roles["prompt_version"] + list(filter(names_setups, free))


def _could_be(
    table: Candidates, column: Column, roles: grading.Roles, asked: Column | None
) -> str | None:
    """The role that a person may have meant it to have. `asked` tells the questions apart."""
    if column.kind in ("numbers", "flags"):
        actual = [c.words[:1] == ("actual",) for c in (column, *roles["output"])]
        is_right = actual == [True, False] or leaning(column.leaf) == "reference"
        if is_right and not roles["reference"]:
            return "reference"
        return None if column.identifies else "score"
    if REMARKS.intersection(column.words):
        return "comment" if column.kind == "prose" and not table.own else None
    is_setup = 1 < len(column.distinct) < len(column.values) and names_setups(column)
    if column.kind in ("words", "names") and (is_setup or (asked and column.tells_apart(asked))):
        return "model"
    if _is_asked_for(column, roles["output"]):
        return "reference"
    role = role_of(column.leaf) or leaning(column.leaf)
    if column.name == "expect" or (column.words[1:][-1:] == ("label",) and not role):
        role = None if roles["reference"] else "reference"
    if role == "output" and words(column.leaf) == ("answer",) and not roles["reference"]:
        return "reference"
    if role in ("output", "reference", "context"):
        return None if role == "output" and column.is_constant else role
    if column.kind == "words":
        if role in ("score", "passed") or column.is_verdicts():
            return "score"
        if any(column.distinct & output.distinct for output in roles["output"]):
            return "output" if roles["reference"] else "reference"
        return None
    is_early = all(table.place(column) < table.place(output) for output in roles["output"])
    if column.kind == "lists" and is_early and not roles["input"]:
        return "input"  # a puzzle's numbers, or key words to write about
    if table.own or column.kind == "objects" or not column.has_sentences:
        return None
    if column.kind == "prose" and any(output.is_inside(column) for output in roles["output"]):
        return "output"
    could_ask = not roles["input"] and (is_early or column.kind == "prose")
    return "input" if role == "input" or could_ask else "context"


def _rest(table: Candidates, parent: str | None, used: set[str]) -> list[str]:
    rest = []
    for name in table.columns:
        above = next((a for a in reversed(ancestors(name)) if a in table.columns), None)
        if above != parent or name in used:
            continue
        keyed = any(type(cell) is dict for cell in table.columns[name].cells)
        opened = keyed and any(name in ancestors(other) for other in used)
        rest += (
            _rest(table, name, used)
            if opened and name not in WHOLE - {"output", "score", "scores"}
            else [name]
        )
    return rest


def _in_seconds(column: Column) -> bool:
    if {"ms", "millisecond"} & set(column.words):
        return False
    times = [time for time in column.numbers if time]
    return bool({"s", "sec", "second"} & set(column.words) or (times and median(times) < 60))
