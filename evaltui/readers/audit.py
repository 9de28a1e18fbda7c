"""Hold a whole reading against the rest of its file, however its columns were chosen."""

from evaltui.readers.candidates import Candidates
from evaltui.readers.roles import ANSWERS, role_of


def check(table: Candidates) -> None:
    """Notes a doubt where the file does not bear the output out."""
    if len(table.roles["output"]) != 1:
        return
    if table.roles["reference"]:
        _require_agreement(table)
    elif not table.roles["input"]:
        _require_a_plain_name(table)


def _require_a_plain_name(table: Candidates) -> None:
    """With no question and no right answer beside it, nothing else shows what is an answer."""
    [output] = table.roles["output"]
    is_label = output.words[0].startswith("pred") and ANSWERS.isdisjoint(output.words[1:])
    is_vague = table.mark(output) not in ("", "preview") and (is_label or not table.is_made(output))
    is_judges = output.words == ("raw",) and "judge" in table.columns
    if is_vague or is_judges or output.kind == "lists of records":
        table.roles["output"] = table.distrust(output, "may not be the model's answer")


def _require_agreement(table: Candidates) -> None:
    """A label that is never right is suspect beside another answer that sometimes is."""
    [output], right = table.roles["output"], table.roles["reference"][0]
    if output.length > 4 or not table.mark(output) or output.distinct & right.distinct:
        return
    others = [column for column in table.unused() if role_of(column.leaf) == "output"]
    if others := [column for column in others if column.agrees_with(right)]:
        table.roles["output"] = table.doubt("output", [*others, output])
