"""Hold a whole reading against the rest of its file, however its columns were chosen."""

from evaltui.readers import guessing
from evaltui.readers.candidates import Candidates
from evaltui.readers.roles import ANSWERS, is_model_name, role_of


def check(table: Candidates) -> None:
    """Notes a doubt where the file does not bear the output out."""
    if len(table.roles["output"]) != 1:
        return
    if _is_another_models(table):
        both = table.roles["input"] + table.roles["output"]
        table.roles["input"], table.roles["output"] = [], guessing.doubt_runs(table, both, "")
    elif table.roles["reference"]:
        _require_agreement(table)
    elif not table.roles["input"]:
        _require_a_plain_name(table)


def _is_another_models(table: Candidates) -> bool:
    """Whether the text taken for the question is named as the answer is: `a_code`, `qwen_code`."""
    [output] = table.roles["output"]
    guessed = [
        c for c in table.roles["input"] if c not in table.hints and "input" not in table.chosen
    ]
    alike = any(column.words[1:] == output.words[1:] != () for column in guessed)
    return alike and is_model_name(output.name)


def _require_a_plain_name(table: Candidates) -> None:
    """With no question and no right answer beside it, nothing else shows what is an answer."""
    [output] = table.roles["output"]
    is_label = output.words[0].startswith("pred") and ANSWERS.isdisjoint(output.words[1:])
    is_vague = table.mark(output) not in ("", "preview") and (is_label or not table.is_made(output))
    if is_vague or table.is_judges_raw(output) or output.kind == "lists of records":
        table.roles["output"] = table.distrust(output, "may not be the model's answer")


def _require_agreement(table: Candidates) -> None:
    """A label that is never right is suspect beside another answer that sometimes is."""
    [output], right = table.roles["output"], table.roles["reference"][0]
    if output.length > 4 or not table.mark(output) or output.distinct & right.distinct:
        return
    others = [column for column in table.unused() if role_of(column.leaf) == "output"]
    if others := [column for column in others if column.agrees_with(right)]:
        table.roles["output"] = table.doubt("output", [*others, output])
