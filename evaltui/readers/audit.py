"""Hold the output against the rest of its file. What nothing bears out is asked about."""

from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import Column
from evaltui.readers.paths import ancestors
from evaltui.readers.roles import ANSWERS, is_right_name, leaning, words

_SIGNS = ("input", "reference", "context", "passed", "score", "model", "output_tokens")


def check(table: Candidates) -> None:
    if len(table.roles["output"]) != 1:
        return
    [output], rights = table.roles["output"], table.roles["reference"]
    is_forecast = output.words[0] == "predicted" and " " in table.mark(output)
    if not rights and (is_forecast or not table.roles["input"]):
        _require_a_plain_name(table, output)
    if table.doubts:
        return
    if not (output.kind in ("prose", "nothing") or _is_called_an_answer(table, output)):
        table.roles["output"] = table.distrust(output, "may not be the model's answer")
    elif rights and not (output.agrees_with(rights[0]) or rights[0].kind == "prose"):
        _require_a_fit(table, output, rights[0])


def _require_a_fit(table: Candidates, output: Column, right: Column) -> None:
    """Short right answers that the output never gives may be another column's, or other labels."""
    others = [column for column in _named(table, output) if column.agrees_with(right)]
    is_whole = output.kind == "prose" or not table.mark(output)  # so a label may be taken from it
    if others and not (is_whole and others[0].is_inside(output)):
        table.roles["output"] = table.doubt("output", [*others, output])
        return
    is_settled = "reference" in table.chosen or table.free("passed") or output.kind == "prose"
    few = all(1 < len(c.distinct) <= len(c.values) / 2 and c.length < 3 for c in (output, right))
    said, wanted = ({words(text) for text in column.distinct} for column in (output, right))
    few = few and not (output.is_verdicts() and right.is_verdicts())  # `true` meets a 1
    if few and said.isdisjoint(wanted) and not (is_settled or right.is_quoted_in(output)):
        cause = f"{output.quoted} and {right.quoted} share no label, so every case would fail"
        table.doubt("reference", [output, right], cause)
        table.roles["reference"] = []


def _is_called_an_answer(table: Candidates, column: Column) -> bool:
    """As `predicted_age` is. `generated_rows` and `tools_used` may only describe one."""
    is_tested = table.is_like_references(column) or table.counterparts(column)
    is_written = column.has_sentences or column.words[0] == "generated"
    if (column.kind in ("words", "objects") and is_tested) or (
        column.kind == "words" and is_written
    ):
        return True
    if not column.hint or column.hint.role != "output":
        return False
    if column.kind == "numbers" and table.mark(column) and column.leaf.endswith("s"):
        return column.words[-1].endswith("s")  # as `class` does. `predicted_fields` counts them
    is_predicted = any(word.startswith("pred") for word in column.words)
    if is_predicted or column.hint.qualifier in ("", "preview"):
        return True
    return table.is_made(column) and (column.kind == "objects" or column.words[-1] in ANSWERS)


def _named(table: Candidates, output: Column) -> list[Column]:
    """The other columns that are named like an answer, and are not parts of this one."""
    free = [c for c in table.unused() if c.values and output.name not in ancestors(c.name)]
    roles = {c: c.hint.role if c.hint else leaning(c.leaf) for c in free if c is not output}
    return [column for column, role in roles.items() if role == "output"]


def passed_over(table: Candidates, output: Column) -> list[Column]:
    """Other answers, where the one found may be a route, a label or a fact of the test."""
    rights, named = table.free("reference"), _named(table, output)
    raw = [column for column in named if "raw" in column.words]
    # An `answer` that is never wrong, and not always in the model's raw text, is the data set's.
    if output.words == ("answer",) and any(map(output.is_all_inside, rights)):
        return [column for column in raw if not output.is_all_inside(column)]
    is_aspect = table.mark(output) and ANSWERS.isdisjoint(output.words)
    if output.kind == "prose" and not (is_aspect and output.words[0] == "actual"):
        return []
    # What has a right value of its own was tested too. A text that quotes the label led to it.
    free = [c for c in table.unused() if output.name not in ancestors(c.name) and c is not output]
    tested = [c for c in free if any(is_right_name(o.name) for o in table.counterparts(c))]
    if table.counterparts(output) or not is_aspect:
        tested = [c for c in tested if table.is_spare(c) and c.kind == "prose" and c.length > 5]
    written = [c for c in named if c.kind == "prose" and c.has_sentences and c not in raw]
    return tested + [c for c in written if not any(o.is_inside(c) for o in (output, *rights))]


def _require_a_plain_name(table: Candidates, output: Column) -> None:
    """With no question and no right answer beside it, nothing else shows what is an answer."""
    if output.words == ("answer",) and output.kind != "prose":
        if not any(table.roles.get(role) or table.free(role) for role in _SIGNS):
            table.doubt("output", [output], f"{output.quoted} may be the right answers")
        return
    is_label = output.words[0].startswith("pred") and ANSWERS.isdisjoint(output.words[1:])
    is_vague = table.mark(output) not in ("", "preview") and (is_label or not table.is_made(output))
    if is_vague or table.is_judges_raw(output) or output.kind == "lists of records":
        table.roles["output"] = table.distrust(output, "may not be the model's answer")
