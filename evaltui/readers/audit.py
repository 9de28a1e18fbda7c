"""Hold the output against the rest of its file. What nothing bears out is asked about."""

from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import Column
from evaltui.readers.paths import ancestors
from evaltui.readers.roles import ANSWERS, is_right_name, role_of

_SIGNS = ("input", "reference", "context", "passed", "score", "model", "output_tokens")


def check(table: Candidates) -> None:
    if len(table.roles["output"]) == 1 and not (table.roles["input"] or table.roles["reference"]):
        _require_a_plain_name(table, table.roles["output"][0])


def passed_over(table: Candidates, output: Column) -> list[Column]:
    """Other answers, where the one found may be a route, a label or a fact of the test."""
    rights = table.free("reference")
    free = [c for c in table.unused() if c.values and output.name not in ancestors(c.name)]
    named = [column for column in free if role_of(column.leaf) == "output"]
    raw = [column for column in named if "raw" in column.words]
    # An `answer` that is never wrong, and not always in the model's raw text, is the data set's.
    if output.words == ("answer",) and any(map(output.is_all_inside, rights)):
        return [column for column in raw if not output.is_all_inside(column)]
    is_aspect = table.mark(output) and ANSWERS.isdisjoint(output.words)
    if output.kind == "prose" and not (is_aspect and output.words[0] == "actual"):
        return []
    others = [c for c in named if c not in (output, *raw) and not output.is_inside(c)]
    if is_aspect and not any(map(output.agrees_with, rights)):
        if agreeing := [column for column in others if any(map(column.agrees_with, rights))]:
            return agreeing
    # A text that has a right value of its own was tested too. One that quotes the label led to it.
    texts = [c for c in free if table.is_spare(c) and c.kind == "prose" and c.length > 5]
    tested = [c for c in texts if any(is_right_name(o.name) for o in table.counterparts(c))]
    written = [c for c in others if c.kind == "prose" and c.has_sentences]
    return tested + [c for c in written if not any(right.is_inside(c) for right in rights)]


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
