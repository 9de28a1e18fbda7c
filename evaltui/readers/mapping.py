"""Decide which columns hold the output, reference, input and context, or ask a person."""

import re

from evaltui.readers import asking
from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import TEXT, Column, median
from evaltui.readers.leftovers import tells_apart
from evaltui.readers.output_columns import counterparts, find_outputs, is_referenced, sure_outputs
from evaltui.readers.roles import (
    GIVEN,
    REMARKS,
    describes,
    topic,
    word_set,
    words,
)
from evaltui.records.fields import OWN_KEYS

_RECORD_ID = re.compile(r"[a-z]+[_-]\d+")
_VARIABLES = {"input", "inputs", "vars", "variables"}
_ANSWER_LIKE = word_set(
    "label class category summary translation sql query code solution value sentence caption"
    " result option choice letter intent"
)
_BEHAVIOURS = word_set(
    "answer answered answerable unanswerable refuse refused refusal abstain decline comply"
    " clarify escalate handoff fallback"
)


def settle(table: Candidates, file: str, need_output: bool) -> None:
    """Give out the main roles. Raises Undecided, or NoOutput where there is nothing to choose."""
    doubts = []
    if "choices" not in table.roles and not table.own and (options := _options(table)):
        table.roles["choices"] = options
    for role, choose in (
        ("output", find_outputs if need_output else sure_outputs),
        ("reference", _reference),
        ("input", _input),
        ("context", _context),
    ):
        try:
            if role not in table.roles:
                table.roles[role] = choose(table)
        except asking.Doubt as doubt:
            doubts.append(doubt)
            table.roles[role] = doubt.columns  # so that they are taken for nothing else
    asked = table.roles["input"]
    chat = len(asked) == 1 and asked[0].kind == "conversations"
    if need_output and not (table.roles["output"] or chat):
        doubts.insert(0, asking.Doubt("output", [], "none of its columns is named like an output"))
    if doubts:
        raise asking.question(table, file, doubts)


def _options(table: Candidates) -> list[Column]:
    """A question's options, where each has a column: `A`, `B`, `C`, or `option_1` and on."""
    ending = [c for c in table.unused() if c.words and len(c.words[-1]) == 1]
    lettered = [c for c in ending if len(c.words) == 1 and c.words[0] in "abcde"]
    named = [c for c in ending if c.words[:-1] in (("option",), ("choice",))]
    asked = table.roles.get("input") or table.free("input")
    return named if len(named) > 1 else lettered if len(lettered) > 2 and asked else []


def _reference(table: Candidates) -> list[Column]:
    outputs = table.roles["output"]
    if len(outputs) > 1 and all(map(table.own_reference, outputs)):
        return []
    best = table.best("reference")
    if not is_referenced(table):
        if others := counterparts(table, "output") or table.free("output", 1):
            return others[:1]
        best = [column for column in best if _is_about_answers(table, column)]
    if not table.own:
        best = [column for column in best if not _is_for_something_else(table, column)]
    if paired := [c for output in outputs for c in table.own_reference(output) if c in best]:
        return paired[:1]
    marks = [table.mark(column) for column in best]
    if len(best) < 2 or all(mark.isdigit() for mark in marks[1:]):
        return best
    if marks.count("") == 1:
        return [best[marks.index("")]]
    if any(column.texts != best[0].texts for column in best):
        said = " ".join(text for output in outputs for text in output.distinct)
        best.sort(key=lambda c: (c.kind != "prose", not any(text in said for text in c.distinct)))
        raise asking.either("reference", best)
    return best[:1]


def _is_about_answers(table: Candidates, column: Column) -> bool:
    """`target_audience` is no right answer, and a `label` is one only where answers are labels."""
    outputs, mark = table.roles["output"], table.mark(column)
    said = [text for output in outputs for text in output.texts if text]
    if column.distinct.intersection(said) or any(column in table.own_reference(o) for o in outputs):
        return True
    if mark and any(topic(c.leaf) == mark for c in table.unused() if c is not column):
        return False  # `gold_intent` is the right answer to `pred_intent`
    short = median(len(text.split()) for text in said) <= 5
    predicted = any(word.startswith("pred") for output in outputs for word in output.words)
    if {"label", "human"}.issuperset(words(column.leaf)):
        graded = column.is_verdicts(worded=True)
        return predicted or not said or (not graded and (column.kind == "prose" or short))
    if not mark or (said and predicted and short):
        return True
    if mark.split()[-1] in _ANSWER_LIKE and column.kind != "lists":
        return short or mark.split()[-1] not in ("category", "intent")
    cited = column.kind == "lists" or all(map(_RECORD_ID.fullmatch, column.distinct))
    quoted = not cited and any(column.is_inside(output) for output in outputs)
    return column.words[0] in GIVEN and (bool(said and short) or column.has_sentences or quoted)


def _is_for_something_else(table: Candidates, column: Column) -> bool:
    """`expected` may hold the route that another column took, or the settings of a check."""
    outputs = [output for output in table.roles["output"] if output.kind != "nothing"]
    if not outputs or any(column.distinct & output.distinct for output in outputs):
        return False
    if column.names_files and all(output.kind == "prose" for output in outputs):
        return True  # where the answer should have been found
    if column.kind == "objects" and type(first := column.values[0]) is dict and len(first) > 2:
        said = " ".join(outputs[0].distinct)
        return not column.mostly(lambda key: str(key).lower() in said, list(first))
    if column.kind != "words" or any(output.kind != "prose" for output in outputs):
        return False
    if column.mostly(lambda value: not _BEHAVIOURS.isdisjoint(words(str(value)))):
        return True
    if any(tells_apart(column, asked) for asked in table.best("input")[:1]):
        return True  # a question has one right answer, and this names who was asked
    sources = [c for c in table.unused() if c.words == ("source",) and c.kind == "words"]
    if sources and column.words == ("target",):
        return True  # two languages, or two systems
    twins = [c for c in table.unused() if c is not column and c.distinct & column.distinct]
    twins = [c for c in twins if c not in table.free("reference")]
    return not column.is_inside(outputs[0]) and any(not c.is_inside(outputs[0]) for c in twins)


def _input(table: Candidates) -> list[Column]:
    if table.own:
        return table.best("input")[:1]
    for column in table.free("input"):
        if table.hints[column].rank > 1 and _is_afterword(table, column):
            del table.hints[column]
    named = table.free("input")
    # Beside the questions themselves, a `prompt` may only name or number a template.
    best = ([c for c in named if not _is_label(c)] or named)[:1]
    texts = [c for c in asking.texts(table) if c.kind == "prose" and c.name not in OWN_KEYS]
    texts = [column for column in texts if not _is_afterword(table, column)]
    if best and _is_label(best[0]) and best[0].kind != "prose" and texts:
        raise asking.either("input", texts + best)
    if best and _names_templates(best[0]):
        return []
    if best and best[0].name == "input":
        return [c for c in table.unused() if _goes_with(c, best[0])][:1] + best
    if best and best[0].parent in _VARIABLES:
        others = [c for c in table.unused() if c.parent == best[0].parent and c not in table.hints]
        return [column for column in table.columns.values() if column in best + others]
    return best or _unnamed_input(table, texts)


def _is_afterword(table: Candidates, column: Column) -> bool:
    """Text that follows only some of the answers was not asked."""
    answers = table.roles["output"][:1]
    return any(
        table.place(column) > table.place(c) and len(column.values) < 0.75 * len(c.values)
        for c in answers
    )


def _is_label(column: Column) -> bool:
    if column.kind in ("numbers", "flags"):
        return True
    most = 1 if column.kind != "words" else len(column.values) // 3
    return len(column.values) > 2 and len(column.distinct) <= most


def _names_templates(column: Column) -> bool:
    named = column.words == ("prompt",) and all(map(str.isidentifier, column.distinct))
    return named and len(column.distinct) > 1 and _is_label(column)


def _goes_with(column: Column, given: Column) -> bool:
    """An instruction or a question about the `input`, unless that is a prompt and holds it."""
    asks = column.words == ("question",) and not column.is_inside(given)
    return asks or column.words == ("instruction",)


def _unnamed_input(table: Candidates, texts: list[Column]) -> list[Column]:
    if len(pair := [c for c in table.unused() if c.words in (("premise",), ("hypothesis",))]) == 2:
        return pair
    # With no question, an article or a source text is what the model was given.
    given = [c for c in table.free("context") if table.hints[c].rank > 1 and c.kind in TEXT]
    given = [c for c in given if not table.mark(c) and not c.words[0].startswith("retriev")][:1]
    if given and given[0].words != ("source",):
        return given
    outputs = table.roles["output"]
    if not outputs or any(column.kind == "conversations" for column in outputs):
        return given
    # What follows the answer is seldom what was asked, unless it asks.
    texts = [c for c in texts if table.place(c) < table.place(outputs[0]) or _holds_questions(c)]
    if len(texts := texts + given) == 1:
        return texts
    # User text that is in no plain column, such as a list of turns, is not passed over in silence.
    asked = [c for c in table.unused() if c not in table.hints and _holds_questions(c)]
    if rivals := [c for c in dict.fromkeys(asked + texts) if not _is_afterword(table, c)]:
        raise asking.either("input", rivals)
    return []


def _holds_questions(column: Column) -> bool:
    if column.kind == "objects" or REMARKS.intersection(column.words) or describes(column.leaf):
        return False
    return any("?" in text or "？" in text for text in column.distinct)


def _context(table: Candidates) -> list[Column]:
    grades = {table.place(column) for column in table.free("passed") + table.free("score")}
    # `evidence` that follows a grade is the grader's.
    best = table.best("context")
    best = [c for c in best if c.words != ("evidence",) or table.place(c) - 1 not in grades]
    return best if best and table.hints[best[0]].rank < 4 else best[:1]
