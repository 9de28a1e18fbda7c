"""Which columns hold the answers: one, or one for each configuration."""

from evaltui.readers import asking
from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import TEXT, Column
from evaltui.readers.roles import (
    Hint,
    is_model_name,
    is_setup_name,
    leaning,
    pair_among,
    word_set,
    words,
)

_MADE_BY_MODELS = word_set("answer response output generation completion reply")


def find_outputs(table: Candidates) -> list[Column]:
    """By a sure name, else from a conversation, else by a weaker name. The values have a veto."""
    if any(column.kind in TEXT for column in table.free("output")):
        for column in [c for c in table.free("output") if table.mark(c)]:
            alone = column.words == ("rejected",) and not any(
                other.words == ("chosen",) for other in table.columns.values()
            )
            if alone or not _is_plausible(table, column):
                del table.hints[column]
    if any(column.kind == "prose" for column in table.free("output")):
        for column in [c for c in table.free("output") if _labels_an_answer(table, c)]:
            del table.hints[column]
    found = sure_outputs(table) or _conversations(table)
    if found is None:
        found = _weak_outputs(table)
    for column in found:
        if not table.own and not _is_plausible(table, column):
            cause = f"{asking.quoted(column)} holds {column.kind}, which are seldom answers"
            raise asking.Doubt("output", [], cause)
    return found


def _labels_an_answer(table: Candidates, column: Column) -> bool:
    """`answer_mode` says which mode it was, unless its words are the answers that others hold."""
    name = words(column.leaf)
    if column.kind != "words" or len(name) < 2 or name[0] not in _MADE_BY_MODELS:
        return False
    others = table.free("reference") + table.free("output")
    shares = any(column.distinct & c.distinct for c in others if c is not column)
    return not (shares or is_setup_name(name[-1])) and len(column.distinct) < len(column.values)


def sure_outputs(table: Candidates) -> list[Column]:
    sure = table.free("output", -1) + table.free("output", 0)
    if any(column.is_answered for column in table.roles.get("input", [])):
        # The conversation has an answer already, so a grader's nested `outputs` is none.
        sure = [c for c in sure if not c.parent or c.kind in TEXT]
    if any(c.values for c in table.free("output") + table.free("input", 5)):
        sure = [c for c in sure if c.values or not table.mark(c)]
    made = [c for c in sure if c.words[0].startswith("pred")]
    truths = [c for c in sure if c.words[0] == "actual" or c.name.lower() == "output"]
    if truths and not (table.roles.get("reference") or table.free("reference")):
        # `actual` beside a prediction is the truth, and so is an instruction data set's `output`.
        others = [c for c in sure if c not in truths and "output" not in c.words[:1]]
        plain = [c for c in others if not table.mark(c) and c.kind in TEXT]
        if truths[0].name.lower() != "output" or "instruction" in table.columns:
            if made := made or (others if "instruction" in table.columns else plain):
                table.roles.setdefault("reference", truths[:1])
                return made
        elif rivals := [c for c in made + plain if c in made or not truths[0].is_inside(c)]:
            raise asking.either("output", [*rivals, *truths])
    if table.own:
        return sure[:1] if "output" in table.columns else []
    return _among(table, sure) if sure else []


def _among(table: Candidates, named: list[Column]) -> list[Column]:
    """One output, or one for each configuration, among columns that are all named like one."""
    if any(not c.parent and not table.mark(c) for c in named):
        named = [c for c in named if not c.parent]
    if bare := [c for c in named if not table.mark(c)]:
        # `actual_intent` beside `expected_intent` is a part of the answer, not another one.
        named = [c for c in named if c in bare or not table.own_reference(c)]
    if not all(is_model_name(c.leaf) for c in named):
        # Beside `response_a`, `model_a` holds a name.
        named = [c for c in named if not is_model_name(c.name) or c.kind == "prose"]
    if any(c.kind == "prose" for c in named):
        named = [c for c in named if c.kind not in ("numbers", "flags") or c in bare]
    answers, referenced = table.free("output", 1)[:1], is_referenced(table)
    sequel = not bare and len(named) == 1 and _is_sequel(table.mark(named[0]))
    if sequel or (referenced and not any(c.words[0].startswith("pred") for c in bare)):
        # With the reference elsewhere, `answer` may be a model's too, unless it only repeats that.
        copies = [c for c in answers for right in table.free("reference") if right.is_inside(c)]
        named += [c for c in answers if c not in copies or not bare]
    named = [column for column in table.columns.values() if column in named]
    if len(named) == 1 or _are_runs(table, named):
        return named
    wholes = [c for c in named if all(other.is_inside(c) for other in named if other is not c)]
    if wholes and (referenced or len({tuple(c.texts) for c in named}) == 1):
        return wholes[:1]  # the others were extracted from it
    marks = {table.mark(column) for column in named}
    if referenced and len(marks) == len(named) and all(c.kind == "prose" for c in named):
        return named  # none of them is the reference, so each is some configuration's answer
    raise asking.either("output", sorted(named, key=lambda c: (c.kind != "prose", c in answers)))


def _is_sequel(mark: str) -> bool:
    """`answer_2` and `new_answer` follow an `answer`; `gpt4_answer` is compared with it."""
    return len(mark.replace(" ", "")) < 3 or mark in (
        "new",
        "old",
        "revised",
        "updated",
        "previous",
    )


def _are_runs(table: Candidates, outputs: list[Column]) -> bool:
    """Whether each column is one configuration's, so that none of them can be the reference."""
    marks = [table.mark(column) for column in outputs]
    if marks.count("") > 1:
        return False
    if all(is_setup_name(mark) for mark in marks if mark) or all(map(table.own_reference, outputs)):
        return True
    stems = {frozenset(c.words) - set(table.mark(c).split()) for c in outputs}
    alike = all(marks) and len(stems) == 1 and len({c.kind for c in outputs}) == 1
    siblings = all(column.parent for column in outputs) and len(stems) == 1
    return siblings or (alike and (is_referenced(table) or any(map(is_setup_name, marks))))


def _conversations(table: Candidates) -> list[Column] | None:
    """Where the answers lie in conversations: none for one such column, which is the input."""
    chats = [c for c in table.roles.get("input") or table.free("input") if c.is_answered]
    if not chats:
        return None
    answers = table.free("output", 1) + table.free("output", 2)
    if any(_ends_or_follows(answer, chats[0]) for answer in answers):
        return None
    if len(chats) > 1 and all(is_setup_name(c.name) for c in chats):
        table.hints |= {c: Hint("output", 0, " ".join(c.words[-1:])) for c in chats}
        return chats
    table.roles["input"] = chats[:1]
    return []


def _ends_or_follows(answer: Column, chat: Column) -> bool:
    """Whether `answer` is a conversation's last reply or its next, and not the right answer."""
    last = chat.last_replies()
    pairs = [pair for pair in zip(answer.texts, last, strict=False) if pair[0]]
    return bool(pairs) and answer.mostly(lambda pair: pair[1] in (None, pair[0]), pairs)


def _weak_outputs(table: Candidates) -> list[Column]:
    best = table.best("output") or counterparts(table, "reference")
    best = [c for c in best if c.words != ("a",) or table.free("input")]
    if best and best[0] not in table.hints and len(table.free("reference")) > 1:
        # Where several things were expected, a name that pairs off is no surer than values that do.
        best = asking.like_references(table, table.free("reference")) + best
        best = list(dict.fromkeys(best))
    if (answers := table.free("output", 1)) and not is_referenced(table):
        rivals = [c for c in table.free("output", 2) if not table.mark(c)]
        rivals += asking.texts(table) if table.free("input") else []
        best = [column for column in rivals if _may_have_answered(column, answers[0])] + best
    elif best and not answers and not _is_borne_out(table, best[0]):
        # A weak name, such as `result`, is no surer than any other prose beside it.
        prose = [column for column in asking.texts(table) if column.kind == "prose"]
        if not table.free("input"):  # then the first may be the input
            prose = [c for c in prose if table.place(c) > table.place(best[0])]
        best = best + prose if best[0].kind == "prose" else prose + best
    found = best or _by_counterpart(table)
    if len(found) > 1 and not all(map(table.mark, found)):
        raise asking.either("output", found)
    return found


def _is_borne_out(table: Candidates, column: Column) -> bool:
    """Whether its name says that it is an answer, or its values are like the right answers."""
    rights = table.roles.get("reference") or table.free("reference")
    named = leaning(column.leaf) == "output" and (column.kind != "words" or len(column.words) > 1)
    return named or any(c.kind == column.kind for c in rights)


def _may_have_answered(column: Column, answer: Column) -> bool:
    """Beside such a column, `answer` may well be the right one and not the model's."""
    short = answer.kind != "prose" or not {"result", "raw"}.isdisjoint(column.words)
    shares = column.kind != "flags" and len(column.distinct & answer.distinct) > 0
    return shares or (column.kind == "prose" and (short or is_setup_name(column.leaf)))


def _by_counterpart(table: Candidates) -> list[Column]:
    """A column that is an output only by what stands beside it."""
    if pair := pair_among([column.name for column in table.unused()]):
        table.roles.setdefault("reference", [table.columns[pair[1]]])
        return [table.columns[pair[0]]]
    asked = table.best("input")[:1]
    taken = asked + table.free("reference")
    unused = [c for c in table.unused() if c not in taken and c.kind != "objects"]
    written = [c for c in unused if c.words[-1:] in (("summary",), ("translation",))]
    if named := [c for c in written if len(c.words) > 1]:
        # `bart_summary` is a model's. A bare `summary` beside it came with the data.
        table.hints |= {c: Hint("output", 0, " ".join(c.words[:-1])) for c in named}
        if (bare := [c for c in written if c not in named]) and not is_referenced(table):
            table.roles.setdefault("reference", bare[:1])
        return named
    labels = {text for column in table.best("reference") for text in column.distinct}
    results = [c for c in unused if c.words in (("result",), ("outcome",)) and c.distinct & labels]
    return written or [c for c in unused if asked and c.words == ("text",)] or results


def _is_plausible(table: Candidates, column: Column) -> bool:
    """Numbers, flags and lists of records are answers only under a name that leaves no doubt."""
    found = table.hints.get(column, Hint("output", 2))
    unsure = words(column.leaf) == ("result",) or not table.free("input")
    if column.kind == "objects" and unsure:  # they may be totals
        return any(type(v) is not dict or str in map(type, v.values()) for v in column.values)
    if column.kind not in ("numbers", "flags", "lists of records"):
        return True
    if column.is_index and column.words == ("generation",):
        return False
    if column.words[0].startswith("pred") or (found.rank < 2 and not found.qualifier):
        return column.kind != "lists of records" or column.words != ("prediction",)
    references = table.roles.get("reference") or table.free("reference") + table.free("output", 1)
    if column.kind == "lists of records":
        listed = any(key in column.texts[0] for key in ('"title"', '"url"', "'title'", "'url'"))
        return listed or any(right.kind == column.kind for right in references)
    return any(right.kind == column.kind and right is not column for right in references)


def is_referenced(table: Candidates) -> bool:
    sure = (table.hints[column].rank < 2 for column in table.free("reference"))
    return bool(table.roles.get("reference")) or any(sure)


def counterparts(table: Candidates, role: str) -> list[Column]:
    """`summary` beside `generated_summary` or `expected_summary` is the other side of it."""
    topics = {found.qualifier for found in table.hints.values() if found.role == role} - {""}
    parents = {column.parent for column in table.columns.values()}
    parents |= {column.name for column in table.free("choices")}
    bare = (column for column in table.unused() if column.name not in parents)
    return [c for c in bare if " ".join(c.words) in topics and not is_model_name(c.name)]
