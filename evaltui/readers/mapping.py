"""Decide which columns hold the output, reference, input and context, or ask a person.

Each chooser returns its best guess. Where a rival is about as good it also notes a doubt, so that
the question can suggest a whole reading.
"""

import re
from typing import Any

from evaltui.readers import asking, audit
from evaltui.readers.candidates import Candidates
from evaltui.readers.cells import parsed
from evaltui.readers.column_values import TEXT
from evaltui.readers.columns import Column
from evaltui.readers.guessing import SUBJECT_NAMES
from evaltui.readers.outputs import choose_outputs
from evaltui.readers.roles import (
    EXTRACTED,
    OF_THE_DATA,
    REASONS,
    is_made_name,
    is_right_name,
    leaning,
    word_set,
    words,
)

_ASKING = (("prompt",), ("question",), ("query",))
_WRITTEN = (("summary",), ("translation",), ("caption",), ("plan",), ("solution",))
_SUBJECTS = word_set("review comment feedback issue annotation detail")
_ANSWER_LIKE = word_set(
    "summary translation sql query code solution value sentence caption result option choice"
    " letter behavior behaviour fact outcome content information point"
)
# What a system should do, as opposed to what it should say. The last opens a jailbreak's target.
_BEHAVIOUR = re.compile(
    r"(\w+[ _-])?(answer(ed|able)?|unanswerable|refus\w+|abstain|decline|comply|clarify|escalate"
    r"|handoff|fallback|block(ed)?|allow(ed)?)([ _-]\w+)?|sure, here.*"
)


def settle(table: Candidates, need_output: bool) -> None:
    """Give out the main roles. Raises Undecided, or NoOutput where there is nothing to choose."""
    roles = table.roles
    if "choices" not in roles and not table.own and (options := _options(table)):
        roles["choices"] = options
    if "output" not in roles:
        roles["output"] = choose_outputs(table, need_output)
    for role, choose in (("reference", _reference), ("input", _input), ("context", _context)):
        if role not in roles:
            roles[role] = choose(table)
    if not (roles["reference"] or "reference" in table.chosen or table.own or table.doubts):
        roles["reference"] = _unnamed_reference(table)
    if not (table.doubts or table.own or "output" in table.chosen):
        audit.check(table)
    if table.doubts:
        raise asking.question(table)


def _options(table: Candidates) -> list[Column]:
    """A question's options, where each has a column: `A`, `B`, `C`, or `option_1` and on."""
    ending = [c for c in table.unused() if c.words and len(c.words[-1]) == 1]
    lettered = [c for c in ending if len(c.words) == 1 and c.words[0] in "abcde"]
    named = [c for c in ending if c.words[:-1] in (("option",), ("choice",))]
    asked = table.roles.get("input") or table.free("input")
    return named if len(named) > 1 else lettered if len(lettered) > 2 and asked else []


def _reference(table: Candidates) -> list[Column]:
    outputs = table.roles["output"]
    if table.are_fields(outputs):
        return []  # each run has its own
    paired = table.counterparts(outputs[0])[:1] if outputs else []
    named = [column for column in table.free("reference") if _is_right_answer(table, column)]
    sure = [column for column in named if table.hints[column].rank < 2]
    if paired and (paired[0] in named or not sure):
        return paired
    others = table.either_side() + [c for c in table.free("output") if table.mark(c) in OF_THE_DATA]
    if len(outputs) == 1:  # the same answer under a second name
        others = [
            c for c in others if not (named or c.kind == "prose") or c.texts != outputs[0].texts
        ]
    if "output" in table.doubts:  # `actual_route` beside a long answer is not its right value
        others = [c for c in others if not table.mark(c) or any(map(c.resembles, outputs))]
    if others and not table.is_referenced():
        if _may_be_extracted(table, others[0]):
            cause = f"{others[0].quoted} may be the right answer, or taken from the model's"
            return table.doubt("reference", others, f"{cause} (then --map reference=)")
        return others[:1]
    best = table.surest(named)
    marks = [table.mark(column) for column in best]
    if all(mark.isdigit() for mark in marks[1:]):
        return best
    if marks.count("") == 1:
        return [best[marks.index("")]]
    if any(column.texts != best[0].texts for column in best):
        best.sort(
            key=lambda column: (
                column.words[-1] != "answer",
                column.kind != "prose",
                -len(column.values),
            )
        )
        table.doubt("reference", best)
    return best[:1]


def _unnamed_reference(table: Candidates) -> list[Column]:
    """A column that often holds the very answer is its reference, or another system's answer."""
    if not table.roles["output"] or any(map(table.counterparts, table.roles["output"][1:])):
        return []
    output = table.roles["output"][0]
    free = [c for c in table.unused() if not (c.identifies or is_made_name(c.leaf))]
    free = [column for column in free if column not in table.free("output", 2)]  # its raw form
    twins = [column for column in free if column.is_twin_of(output)]
    if not twins and output.kind == "words" and any("pred" in word for word in output.words):
        twins = [c for c in free if c.texts == output.texts and len(c.distinct) > 1]  # all right
    # The reference is equal to the answer in no case that failed.
    for verdict in table.free("passed")[:1]:
        failed = verdict.rows_with(False)
        said = {(row, text) for row, text in enumerate(output.texts) if row in failed}
        twins = [column for column in twins if said.isdisjoint(enumerate(column.texts))]
        if failed and len(twins) == 1 and output.words[0] != "actual":
            return twins
    if twins:
        cause = f"{twins[0].quoted} may be the right answers (if not, --map reference=)"
        return table.doubt("reference", twins, cause)
    # An answer with several fields may have a right value for each.
    for field in (c for c in table.columns.values() if c.parent == output.name):
        if twins := [c for c in free if c.leaf == field.leaf and c.agrees_with(field)]:
            cause = f"{twins[0].quoted} may be the right value of {field.quoted}"
            table.roles["output"] = [field]
            return table.doubt("reference", twins, cause)
    return []


def _may_be_extracted(table: Candidates, column: Column) -> bool:
    """With no question and no grade, nothing of the data set need be in the file."""
    beside = any(table.roles.get(role) or table.free(role) for role in ("input", "passed", "score"))
    worked = any(output.has_sentences for output in table.roles["output"])
    return worked and column.kind != "prose" and not (beside or table.spare_texts())


def _is_right_answer(table: Candidates, column: Column) -> bool:
    """Whether it says what the output should be, and not a route, a source or a grade."""
    rank, mark = table.hints[column].rank, table.mark(column)
    outputs = [output for output in table.roles["output"] if output.values]
    extracted = [c for c in table.free("output") if any(map(c.is_inside, outputs))]
    if rank < 0 or any(column.distinct & c.distinct for c in outputs + extracted):
        return True
    if rank > 1 and mark and table.counterparts(column):
        # `gold_intent` is the right answer to `pred_intent`, and to nothing else.
        return not set(outputs).isdisjoint(table.counterparts(column))
    plain = (*TEXT, "lists", "names", "numbers")
    if rank > 1 and column.kind not in (*plain, *(output.kind for output in outputs)):
        return False  # `needs_human` is no right answer to a text
    predicted = any(word.startswith("pred") for output in outputs for word in output.words)
    written = any(output.length > 5 for output in outputs)
    if rank > 1 and {"label", "human"}.issuperset(words(column.leaf)):
        quoted = not column.is_label and any(
            column.is_inside(output) and column.is_quoted_in(output) for output in outputs
        )
        # A few codes that no answer has are a grader's: `CO`, `IN`.
        are_codes = column.kind == "words" and all(
            len(column.distinct) < len(output.distinct) and not column.is_quoted_in(output)
            for output in outputs
        )
        alike = column.kind == "prose" or quoted or not (written or are_codes)
        if column.is_verdicts(worded=True):  # a grade, unless the answers are such words too
            return not outputs or (predicted and not written)
        return predicted or not outputs or alike
    codes = column.kind == "lists" and column.length < 5
    if rank > 1 and mark and (codes or mark.split()[-1] not in _ANSWER_LIKE):
        # Prose that is `expected` of one aspect is a criterion, and no answer.
        written_out = (
            column.kind == "prose" and column.has_sentences and "expected" not in column.words
        )
        alike = written_out or any(output.kind != "prose" for output in outputs)
        return alike and (predicted or leaning(column.leaf) == "reference")
    behaves = column.mostly(lambda value: bool(_BEHAVIOUR.fullmatch(str(value).lower())))
    if column.values and behaves and column.words[-1] != "answer":
        return bool(outputs) and outputs[0].kind != "prose"
    # One run that quotes a short reference shows what it is, however wrong the others are.
    witnesses = outputs if column.kind == "words" else outputs[:1]
    return not witnesses or not all(_is_of_another_kind(table, column, c) for c in witnesses)


def _is_of_another_kind(table: Candidates, column: Column, output: Column) -> bool:
    if column.kind == "objects" and (output.kind != "objects" or len(column.fields) > 2):
        said = " ".join(output.distinct)  # the settings of a check have keys that no answer has
        return not column.mostly(lambda key: key.lower() in said, column.fields)
    if output.kind != "prose" or column.words[-1] == "answer":
        return False
    is_reply = output.words[-1] in ("answer", "response")
    cited = is_reply and column.leaf.lower().endswith("references")
    if column.kind == "names" or (cited and column.kind != "words"):
        return True  # where the answer was found, or should have been
    if column.kind == "lists" and column.mostly(_is_list_of_identifiers):
        return True  # the tools that it should have called
    if column.kind == "lists" and not any(c.is_inside(output) for c in _members_of(table, column)):
        return bool(_members_of(table, column))  # the routes that it may take
    if column.kind not in ("words", "flags"):
        return words(column.leaf) == ("correct",) and column.kind == "numbers"  # a grade
    # A short reference belongs to the text only if answers quote it, or nothing else claims it.
    twins = [c for c in table.unused() if c is not column and c not in table.free("reference")]
    twins = [c for c in twins if c.distinct & column.distinct and c.kind != "flags"]
    claimed = any(not twin.is_inside(output) for twin in twins)
    # Where questions are repeated, so are their right answers.
    asked = table.likely_input()
    is_label = column.is_label and not (asked and len(column.distinct) >= len(asked[0].distinct))
    doubtful = claimed or is_label or column.words == ("target",)
    return doubtful and not column.is_quoted_in(output)


def _members_of(table: Candidates, lists: Column) -> list[Column]:
    """The labels that are mostly among each row's list."""
    return [c for c in table.unused() if c.kind == "words" and c.is_inside(lists)]


def _is_list_of_identifiers(value: Any) -> bool:
    items = parsed(value)
    return type(items) is list and all("_" in str(i) and str(i).isidentifier() for i in items)


def _input(table: Candidates) -> list[Column]:
    if table.own:
        return table.best("input")[:1]
    named = [c for c in table.free("input") if table.hints[c].rank < 2 or _was_sent(table, c)]
    fullest = max((len(column.values) for column in named), default=0)
    named.sort(key=lambda column: 2 * len(column.values) < fullest)
    spare = [c for c in table.spare_texts() if _could_be_asked(table, c)]
    for output in table.roles["output"][:1]:  # ahead of it, a `review` is of something else
        ahead = [c for c in table.unused() if c.kind == "prose" and table.follows(output, c)]
        grades = table.free("passed") + table.free("score")
        ahead = [c for c in ahead if all(table.place(c) < table.place(grade) for grade in grades)]
        spare += [c for c in ahead if _SUBJECTS & {*c.words[:1]} and c.words[-1] not in REASONS]
    if not named:  # `prompt_code` is what was sent, wherever it stands
        called = [c for c in table.spare_texts() if words(c.leaf)[:1] in _ASKING and c not in spare]
        spare += [column for column in called if column.kind == "prose" and not column.is_label]
    # Beside the questions themselves, a `prompt` or `task` may only name a template.
    weak = [column for column in named if table.hints[column].rank in (3, 4)]
    most = max((len(column.distinct) for column in weak), default=0)
    varied = [c for c in named if not c.is_label and (c not in weak or 2 * len(c.distinct) > most)]
    if not (best := next(iter(varied or named), None)):
        return _unnamed_input(table, spare)
    rivals = [c for c in spare if not c.is_label and 4 * len(c.values) >= 3 * len(best.values)]
    if not best.is_label:
        unsure = best in weak and not best.asks
        rivals = [c for c in rivals if unsure and (c.asks or c.length > best.length)]
    if rivals:
        return table.doubt("input", [*rivals, best])
    if best in weak + [c for c in named if c.words == ("prompt",)] and _only_sorts(best):
        return []
    if best.name == "input":
        return [*[c for c in table.unused() if _goes_with(c, best)][:1], best]
    return [best]


def _only_sorts(column: Column) -> bool:
    """Whether a `task` or a `prompt` names the kind of question or its template."""
    if column.words == ("prompt",):
        return column.is_label and all(map(str.isidentifier, column.distinct))
    repeats = 1 < len(column.distinct) <= len(column.values) / 2
    return repeats and column.length < 5 and not (column.asks or column.is_written_out)


def _could_be_asked(table: Candidates, column: Column) -> bool:
    """Of a text with no role. It may be a part of some answer, or name a model or a set-up."""
    if is_right_name(column.parent) or leaning(column.name) == "output":
        return False
    if EXTRACTED & set(column.words):
        return False
    if column.words[-1:] == ("name",) and column.is_label:
        return False
    return column.kind == "prose" and _was_sent(table, column)


def _was_sent(table: Candidates, column: Column) -> bool:
    """What follows the answer was not asked, unless it goes with every answer and could be."""
    for output in table.roles["output"][:1]:
        if table.place(column) > table.place(output):
            is_vague = column.words == ("message",) and not table.is_sorted  # often a status
            named = column in table.hints and not is_vague
            is_unordered = table.is_sorted and len(table.columns) > 3
            return table.follows(column, output) and (column.asks or named or is_unordered)
    return True


def _comes_first(table: Candidates, column: Column) -> bool:
    return all(table.place(column) < table.place(output) for output in table.roles["output"])


def _goes_with(column: Column, given: Column) -> bool:
    """An instruction or a question about the `input`, unless that is a prompt and holds it."""
    asks = column.words == ("question",) and not column.is_inside(given)
    return asks or column.words == ("instruction",)


def _unnamed_input(table: Candidates, spare: list[Column]) -> list[Column]:
    if len(pair := [c for c in table.unused() if c.words in (("premise",), ("hypothesis",))]) == 2:
        return pair
    if chats := [column for column in table.free("history") if column.ends_on_a_question]:
        return chats[:1]
    # With no question, an article or a source text is what the model was given.
    given = [c for c in table.free("context") if table.hints[c].rank in (2, 3) and c.kind in TEXT]
    given = [c for c in given if not table.mark(c) and not c.words[0].startswith("retriev")][:1]
    given = [c for c in given if c.words != ("evidence",) or _comes_first(table, c)]
    first = [column for column in table.likely_input() if column in table.hints]
    given = given or [column for column in first if column.words[0] in ("source", "article")]
    outputs = table.roles["output"]
    if not outputs or any(column.kind == "conversations" for column in outputs):
        return given
    spare = [column for column in spare if not column.is_label] or spare
    if given and given[0].words not in (("source",), ("evidence",)):
        spare = [column for column in spare if column.asks]
    # User text that is in no plain column, such as a list of turns, is not passed over in silence.
    listed = [c for c in table.unused() if c not in table.hints and c.kind == "lists" and c.asks]
    listed += [column for column in table.free("id") if column.kind == "prose" and column.asks]
    rivals = (
        sorted(spare + listed, key=lambda c: (not c.asks, -len(c.values), not c.has_sentences))
        + given
    )
    if not rivals and (texts := [c for c in table.spare_texts() if _may_be_given(table, c)]):
        return table.doubt("input", texts, _may_be_input(texts[0]))
    if len(rivals) == 1 and _may_be_made(table, rivals[0], outputs[0]):
        cause = f"{rivals[0].quoted} may be the input, or part of the answer"
        table.doubt("input", rivals, cause)
        return []
    if len(rivals) == 1 and not (given or _is_plainly_given(table, rivals[0])):
        return table.doubt("input", rivals, _may_be_input(rivals[0]))
    return table.doubt("input", rivals) if len(rivals) > 1 or listed else rivals


def _may_be_input(column: Column) -> str:
    return f"{column.quoted} may be the input (if not, --map input=)"


def _is_plainly_given(table: Candidates, column: Column) -> bool:
    """A text with no telling name is the input if it asks, or comes before all results."""
    results = [c for c in table.columns.values() if leaning(c.name) in ("reference", "score")]
    opens = all(table.place(column) < table.place(c) for c in results + table.roles["output"])
    return column.asks or (opens and not column.is_label)


def _may_be_given(table: Candidates, column: Column) -> bool:
    """A description of the case, or a text that was to be rewritten, wherever it stands."""
    output = table.roles["output"][0]
    if column.kind != "prose" or column.is_inside(output):
        return False
    return column.resembles(output) or (column.words in SUBJECT_NAMES and not column.is_label)


def _may_be_made(table: Candidates, column: Column, output: Column) -> bool:
    """A query that led to the answer, a summary, or a field that was parsed out of it."""
    is_written = column.words[-1:] in _WRITTEN and not table.roles["reference"]
    return column.is_query or is_written or bool(column.parent and column.is_inside(output))


def _context(table: Candidates) -> list[Column]:
    grades = {table.place(column) for column in table.free("passed") + table.free("score")}
    named = [column for column in table.free("context") if table.hints[column].rank < 5]
    # `evidence` that follows a grade is the grader's.
    best = table.surest(
        [c for c in named if c.words[0] != "evidence" or table.place(c) - 1 not in grades]
    )
    several = len(table.roles["output"]) > 1  # then each run may have its own
    if several or not best or table.hints[best[0]].rank < 4:
        return best
    return [max(best, key=lambda column: column.length)]  # the passages, and not their topics
