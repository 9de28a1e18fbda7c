"""Which columns hold the answers: one, or one for each configuration."""

from evaltui.readers import audit, guessing, roles
from evaltui.readers.candidates import Candidates
from evaltui.readers.cells import parsed
from evaltui.readers.column_values import TEXT
from evaltui.readers.columns import SEVERAL, Column
from evaltui.readers.roles import Hint, is_made_name, is_setup_name

_SEQUELS = roles.word_set("new old revised updated previous")
_MODELS_ANSWER = [(who, what) for who in ("model", "llm") for what in roles.ANSWERS]


def choose_outputs(table: Candidates, needed: bool) -> list[Column]:
    """By a sure name, else from a conversation, else by a weak name. The values have a veto."""
    named = [c for c in table.free("output") if table.own or _is_plausible(table, c)]
    named = [c for c in named if not (table.mark(c) and table.echoes(c))] or named
    named = [column for column in named if not _is_part(table, column, named)]
    chats = [c for c in table.roles.get("input") or table.free("input") if c.is_answered]
    named = [c for c in named if not (chats and c.is_said_in(chats[0]))]
    table.hints = {c: h for c, h in table.hints.items() if h.role != "output" or c in named}
    sure = [column for column in named if table.hints[column].rank < 1]
    if sure and not table.own and (graded := _graded_apart(table, named)):
        return graded
    if sure:
        found = _by_sure_name(table, sure)
    elif not needed:
        return []
    elif len(chats) > 1 and all(is_setup_name(column.name) for column in chats):
        table.hints |= {c: Hint("output", 0, " ".join(c.words[-1:])) for c in chats}
        return chats
    elif chats and not any(column.ends(chats[0]) for column in named):
        table.roles["input"] = chats[:1]
        return []
    else:
        found = _among(table, table.surest(named) or _implied(table))
    if found and not table.own and (found[1:] or not table.doubts):
        found = _with_siblings(table, found)
    if not needed or (table.own and found) or table.doubts:
        return found
    if len(found) > 1:
        # Where headings are models' names, a text among them may be another model's.
        by_model = all(roles.is_model_name(column.name) for column in found)
        rest = guessing.rivals(table, []) if by_model else []
        labels = [c for c in rest if c not in table.hints and any(map(c.agrees_with, found))]
        others = list(dict.fromkeys(guessing.answer_like(table, rest) + labels))
        return (
            guessing.doubt_runs(table, found + others, "some columns may be further models'")
            if others
            else found
        )
    if found and (answers := audit.passed_over(table, found[0])):
        return table.doubt("output", answers + found)
    rivals = guessing.rivals(table, found)
    if not rivals and (found or any(c.kind == "conversations" for c in table.best("input"))):
        return found
    if found:
        is_first = _goes_before(table, found[0], rivals[0])
        return table.doubt("output", found + rivals if is_first else rivals + found)
    return guessing.guess(table, rivals)


def _goes_before(table: Candidates, named: Column, rival: Column) -> bool:
    """Whether to suggest a weakly named column rather than its likeliest rival."""
    if named.kind != "prose" and not (named.kind == "words" and rival.is_figures):
        return False
    is_ours = table.is_made(named) or table.mark(named) in ("", "preview")
    called = (
        is_ours and roles.ANSWERS.intersection(named.words) and named not in table.either_side()
    )
    return (
        bool(called and "raw" not in rival.words)
        or guessing.likeness(table, rival) < guessing.NAMED
    )


def _graded_apart(table: Candidates, named: list[Column]) -> list[Column]:
    """Answers with a grade each: `terse_f1` of `terse_answer`, and `raw_f1` of `raw_answer`."""
    grades = _grades(table)
    marks = {c: set(c.words) - roles.ANSWERS for c in named if roles.ANSWERS & set(c.words)}
    graded = [c for c, mark in marks.items() if mark and any(mark < said for said in grades)]
    is_each = len({frozenset(marks[column]) for column in graded}) >= max(len(marks), 2)
    if not is_each or _are_mixed(graded):
        return []
    for column in graded:
        mark = " ".join(word for word in column.words if word in marks[column])
        table.hints[column] = Hint("output", 0, table.mark(column) or mark)
    return sorted(graded, key=table.place)


def _grades(table: Candidates) -> list[set[str]]:
    """The words of each column that may grade an answer."""
    flags = [column for column in table.unused() if column.kind == "flags"]
    return [set(column.words) for column in table.free("score") + table.free("passed") + flags]


def _with_siblings(table: Candidates, found: list[Column]) -> list[Column]:
    """Columns that are named as the answers are may be other systems': `plain_title`, `rag_title`.

    They are runs beside other runs, or where each is graded or gives the right answers' labels.
    """
    free = [c for c in table.spare_texts() if not roles.is_right_name(c.name)]
    free = [column for column in free if roles.EARLIER.isdisjoint(column.words)]
    free += [c for c in table.free("context") if c.words[0] in roles.ANSWERS]
    grades = _grades(table)
    # A system that never answered still has its grades.
    empty = [
        c for c in table.unused() if not (c.values or c in table.hints or roles.describes(c.leaf))
    ]
    free += [c for c in empty if any(c.words[:1] and c.words[0] in said for said in grades)]
    siblings = [c for c in free if c not in found and all(_are_alike(c, other) for other in found)]
    if not siblings:
        return found
    every = sorted(found + siblings, key=table.place)
    shared = set.intersection(*(set(column.words) for column in every))
    marks = {column: [word for word in column.words if word not in shared] for column in every}
    graded = all(any(set(mark) < said for said in grades) for mark in marks.values())
    labels = all(c.kind == "words" and table.is_like_references(c) for c in every)
    if not (found[1:] or graded or labels):
        are_runs = any(roles.names_a_setup(column.name) for column in every)
        cause = f"the output could be {' or '.join(c.quoted for c in every[:6])}, or each of them"
        first = table.doubt("output", found + siblings, cause)
        return every if are_runs else first
    for column in siblings if found[1:] else every:
        table.hints[column] = Hint("output", 0, " ".join(marks[column]))
    return every


def _are_alike(column: Column, answer: Column) -> bool:
    """Whether both have the same kind of value and of name, but for whose they are."""
    if column.parent != answer.parent or column.is_constant:
        return False
    if column.parent and roles.is_model_name(answer.leaf):
        return True
    ours, theirs = roles.words(answer.leaf), roles.words(column.leaf)
    shared = {ours[end] for end in (0, -1) if ours[1:] and theirs[1:] and ours[end] == theirs[end]}
    about = {word for word in shared if roles.topic(word) or word in ("answer", "response")}
    about -= {"text"}
    return bool(about) and column.kind in (answer.kind, "nothing")


def _is_plausible(table: Candidates, column: Column) -> bool:
    """Anything but text is an answer only under a sure name, or if the right answers are alike."""
    sure = table.hints[column].rank < 2 and not table.mark(column)
    is_yes_or_no = column.kind == "words" and len(column.values) > 2 and column.is_verdicts()
    is_vague = table.mark(column) and not table.is_made(column)
    if is_yes_or_no and (is_vague or column.distinct <= {"correct", "incorrect", "wrong"}):
        return table.is_like_references(column)  # else a grade, as `answer_accurate` is
    if column.words == ("rejected",):
        return "chosen" in map(str.lower, table.columns)
    if column.words in (("a",), ("generation",)) and not table.free("input"):
        return column.kind == "prose" and column.words != ("a",)
    if column.words == ("generated",) and column.kind == "flags":
        return False
    if column.kind == "nothing":
        is_field = table.mark(column) and column.words[0] == "actual"
        if is_field and not table.free("error"):
            return False  # a field that this run did not fill
        return sure or not any(
            other.values for other in table.free("output") + table.free("input")[1:]
        )
    # A count of `target_calls` does not make an answer of the count of `output_calls`.
    rights = [c for c in table.references() if not table.mark(c) or c in table.counterparts(column)]
    alike = any(
        right.kind == column.kind
        for right in rights
        if right is not column or column.kind != "objects"
    )
    if column.kind == "objects":
        return not column.is_figures or (alike and not column.parent)
    if column.kind == "lists" and not sure and column.mostly(_is_vector):
        return False
    if column.kind in (*TEXT, "lists", "conversations") or {"title", "url"} & set(column.fields):
        return True
    # `rules.answer` is an answer wherever `model.answer` is.
    twins = [c for c in table.free("output") if c.leaf == column.leaf and c.kind in TEXT]
    alike = alike or (bool(column.parent and twins) and column.kind == "numbers")
    is_predicted = any(w.startswith("pred") for w in (column.words[0], column.words[-1]))
    return sure or alike or (is_predicted and not column.fields)


def _is_vector(value: object) -> bool:
    return type(items := parsed(value)) is list and float in map(type, items)


def _is_part(table: Candidates, column: Column, named: list[Column]) -> bool:
    """Whether it only labels, cuts short or accompanies another column's answer."""
    mark = table.mark(column)
    others = [other for other in named if other is not column and other.values]
    plain = [other for other in others if not table.mark(other) and table.hints[other].rank < 2]
    if roles.is_model_name(column.name) and column.kind != "prose":  # `model_a`, `response_a`
        return any(table.mark(c) and not roles.is_model_name(c.name) for c in others)
    is_counted = column.kind == "numbers" and not roles.names_a_setup(mark)
    if not mark or (is_setup_name(mark) and not is_counted):
        return False
    if any(2 * len(column.values) < len(other.values) for other in plain):
        return True  # a fallback, or a correction of a few answers
    if not table.is_made(column) and (column.parent or table.is_referenced()):
        usual = [c for c in plain if column.parent or len(c.words) == 1 or not is_made_name(c.name)]
        return any(not other.parent for other in usual)
    if column.kind == "prose":
        return any(map(column.is_inside, plain))
    rights = [c for c in table.references() + plain if not table.mark(c)]
    wholes = [c for c in others if c in plain or table.is_made(c)]
    return not any(map(column.agrees_with, rights)) and any(c.kind == "prose" for c in wholes)


def _by_sure_name(table: Candidates, sure: list[Column]) -> list[Column]:
    either = table.either_side()
    made = [column for column in sure if column not in either]
    if made and table.free("reference"):  # a copy of the prediction is no truth beside a `label`
        either = [column for column in either if column.texts != made[0].texts]
    mark = table.mark(made[0]) if made else ""
    if made and either and not table.is_referenced():
        if either[0].name.lower() == "output" and "instruction" not in table.columns:
            if not mark and made[0].kind in TEXT:
                return table.doubt("output", made + either)
        elif mark in _SEQUELS or 0 < len(mark.replace(" ", "")) < 3:
            return _among(table, either[:1] + made)  # `answer_2` follows an `answer`
        elif any(_stands_against(table, column, either[0]) for column in made):
            return _among(table, made)
        else:
            # `answer` is the data set's beside an `output` or a `response`, but may follow a query.
            said = [c for c in made if (roles.ANSWERS - {"answer"}).intersection(c.words)]
            return table.doubt("output", said + either + made)
    if table.own:
        return sure[:1] if "output" in table.columns else []
    if table.is_referenced() and (mark or not any("pred" in c.words[0] for c in made)):
        # With the reference elsewhere, `answer` may be a model's too, unless it only repeats that.
        copies = [c for c in either for right in table.free("reference") if right.is_inside(c)]
        sure += [c for c in either if c not in sure and (mark or c not in copies)]
    return _among(table, sure)


def _stands_against(table: Candidates, column: Column, truth: Column) -> bool:
    """`answer` is the truth for a `prediction`, but may be what a `generated_sql` led to."""
    mark = table.mark(column)
    whole = not mark or is_setup_name(mark) or bool(roles.ANSWERS.intersection(column.words))
    alike = column.agrees_with(truth) or truth not in table.free("output", 1)
    return table.is_made(column) and (whole or alike)


def _among(table: Candidates, named: list[Column]) -> list[Column]:
    """One output, or one for each configuration, among columns that are all named like one."""
    named = sorted(named, key=table.place)
    if len(named) < 2 or _are_runs(table, named):
        return named
    wholes = [c for c in named if all(other.is_inside(c) for other in named if other is not c)]
    wholes = [column for column in wholes if column.kind != "lists"]  # of all that were tried
    # Beside a `model_answer`, a bare `answer` may as well be the right one, written out.
    made = [c for c in named if c.words in _MODELS_ANSWER]
    if (
        made
        and wholes
        and wholes[0] in table.free("output", 1)
        and wholes[0].texts != made[0].texts
    ):
        return table.doubt("output", made + wholes)
    if wholes and (table.references() or len({tuple(c.texts) for c in named}) == 1):
        return wholes[:1]  # the others were extracted from it
    weakest = table.either_side() + [c for c in named if table.mark(c) in roles.OF_THE_DATA]
    if all(table.mark(c) and not table.is_made(c) for c in named):
        named += [
            c
            for c in table.free("output", 2)
            if c not in named and ("raw" in c.words or c.has_sentences)
        ]
    named.sort(
        key=lambda c: (
            c.is_constant,
            "raw" not in c.words,
            not (table.is_like_references(c) or any(o.is_inside(c) for o in named if o is not c)),
            c.kind != "prose",
            roles.ANSWERS.isdisjoint(c.words[-1:]) and bool(table.mark(c)),
            not is_made_name(c.name),
            table.mark(c) != "",
            c in weakest,
        )
    )
    holder = table.columns.get(named[0].parent)
    are_parts = holder and all(c.parent == holder.name and is_made_name(c.leaf) for c in named)
    if holder and are_parts:
        return table.doubt("output", [holder, *named])
    if len({c.words[:2] for c in named}) == 1 and all(c.words[2:] for c in named):
        return guessing.doubt_runs(table, named, "")  # two ways to make the same thing
    return table.doubt("output", named)


def _are_runs(table: Candidates, named: list[Column]) -> bool:
    """Whether each column is one configuration's, so that none of them can be the reference."""
    marks = [table.mark(column) for column in named]
    if marks.count("") > 1 or _are_mixed(named):
        return False
    if all(is_setup_name(mark) for mark in marks if mark) or all(map(table.counterparts, named)):
        return True
    if len({c.kind for c in named}) > 1 or any(c.words == ("answer",) for c in named):
        return False
    some = any(map(is_setup_name, marks)) and roles.OF_THE_DATA.isdisjoint(marks)
    keyed = all(c.parent.lower() in (*SEVERAL, "answers") for c in named)
    # Beside the model's own answer, a `biased_answer` is as likely to come from the data set.
    apart = table.is_referenced() and not any(c.words in _MODELS_ANSWER for c in named)
    return some or keyed or len({c.leaf for c in named}) == 1 or apart


def _are_mixed(columns: list[Column]) -> bool:
    """A list of candidates beside one answer is the same system's."""
    return len({column.kind == "lists" for column in columns if column.values}) > 1


def _implied(table: Candidates) -> list[Column]:
    """Columns that are outputs only by what stands beside them."""
    written = [c for c in table.spare_texts() if c.words[-1:] in (("summary",), ("translation",))]
    if named := [column for column in written if len(column.words) > 1]:
        table.hints |= {c: Hint("output", 2, " ".join(c.words[:-1])) for c in named}
        if not table.is_referenced():  # a bare `summary` beside `bart_summary` came with the data
            table.hints |= {c: Hint("reference", 1) for c in written if c not in named}
        return named
    rights = [c for c in table.unused() if c.values and roles.is_right_name(c.leaf)]
    paired = table.counterparts(rights[0]) if len(rights) == 1 else []
    # Figures may count the answers, and flags grade them.
    paired = [
        c for c in paired if not c.is_figures and (c.kind != "flags" or c.kind == rights[0].kind)
    ]
    texts = [column for column in table.free("input")[1:] if column.words == ("text",)]
    results = [c for c in table.unused() if c.words in (("result",), ("outcome",))]
    return written or paired or texts or list(filter(table.is_like_references, results))
