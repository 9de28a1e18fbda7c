"""Which columns may hold the answers where no name says so: what to ask about, and to suggest."""

from evaltui.readers import roles
from evaltui.readers.candidates import Candidates
from evaltui.readers.column_values import TEXT
from evaltui.readers.columns import SET_UP, SEVERAL, Column
from evaltui.readers.configurations import names_setups
from evaltui.readers.roles import is_made_name, is_setup_name

_BY_PRODUCTS = roles.word_set(
    "sql code cypher plan trace trajectory log description warning message"
)
_OUTCOMES = roles.word_set("result returned actual got decision classification value")
_GRADING = roles.JUDGES | {"verdict"}
SUBJECT_NAMES = [(word,) for word in ("claim", "statement", "title", "scenario", "description")]
_OPEN = (("text",), ("message",), ("solution",))  # may be said by either side
# How much a column with no answer's name looks like the model's, from least to most.
_POSSIBLE, _UNEXPLAINED, NAMED, _AGREES = 1, 2, 3, 4


def guess(table: Candidates, likeliest: list[Column]) -> list[Column]:
    """For a file with no column named like an output."""
    table.lacks_output, table.likeliest = True, likeliest
    cause = "none of its columns is named like an output"
    if runs := _parallel_objects(table) or _parallel_texts(table, likeliest):
        return doubt_runs(table, runs, cause)
    holder = _holder_of_fields(table, likeliest)
    found = table.doubt("output", holder + likeliest, cause)
    return found if holder or _stands_out(table, likeliest) else []


def _stands_out(table: Candidates, likeliest: list[Column]) -> bool:
    """A suggestion is copied without thought, so a weak one is left as an open question."""
    if not likeliest or likeliest[0].words in SUBJECT_NAMES:
        return False
    first = likeliest[0]
    best, second, *_ = [likeness(table, column) for column in likeliest] + [0]
    if best < _AGREES and roles.JUDGES.intersection(first.words):
        return False
    if best > _UNEXPLAINED:
        return second < best or first.kind in TEXT
    asked = table.roles.get("input") or table.best("input")
    is_title = asked and table.place(first) < table.place(asked[0]) and not table.is_sorted
    is_question = not asked and any(text.endswith(("?", "？")) for text in first.distinct)
    is_log = first.words[-1:] in (("trace",), ("trajectory",), ("log",))
    is_sparse = 2 * len(first.values) <= len(first.cells)
    if is_title or is_question or is_log or is_sparse or first.is_constant:
        return False
    if best != _POSSIBLE:
        return best < _POSSIBLE or second < best or first.words in _OPEN
    is_made = is_made_name(first.leaf) and not roles.describes(first.leaf)
    if is_made or roles.role_of(first.leaf) == "output":
        return True
    is_reason = roles.REASONS.intersection(first.words) and not asked
    is_context = first in table.free("context") or roles.role_of(first.leaf) == "context"
    sorts = first.kind == "words" and len(first.distinct) < len(first.values)
    sorts = sorts and _OUTCOMES.isdisjoint(first.words)
    return first.kind in TEXT and not (second or is_reason or is_context or sorts)


def _parallel_objects(table: Candidates) -> list[Column]:
    """Objects with the same keys are each a system's, and the first text in them its answer."""
    objects = [c for c in table.unused() if c.kind == "objects" and c not in table.hints]
    objects = [c for c in objects if not c.parent and _GRADING.isdisjoint(c.words)]
    alike = [column for column in objects if column.fields[:1] == objects[0].fields[:1]]
    for key in alike[0].fields if alike[1:] else ():
        names = [f"{column.name}.{key}" for column in alike]
        found = [table.columns[name] for name in names if name in table.columns]
        is_other = any(c.is_figures or c.kind == "flags" or c in table.hints for c in found)
        if found[1:] and not is_other and key not in roles.REMARKS | {"verdict"}:
            return found
    return []


def _parallel_texts(table: Candidates, likeliest: list[Column]) -> list[Column]:
    """Texts that are named after set-ups, or are as alike as answers to one question."""
    setups = [c for c in likeliest if roles.names_a_setup(c.name) and not c.is_label]
    texts = answer_like(table, likeliest)
    rights = [column for column in table.references() if column.kind in TEXT][:1]
    labels = [column for column in likeliest if any(map(column.agrees_with, rights))]
    if setups[1:] and likeliest[0] in setups:
        return list(dict.fromkeys(setups + texts + labels))
    if labels[1:]:
        return labels
    if len(named := [c for c in texts if c.words[1:] == texts[0].words[1:] != ()]) > 1:
        return named  # `baseline_text` and `search_text`
    alike = [c for c in texts if any(c.resembles(other) for other in texts if other is not c)]
    return texts if alike and (texts[2:] or table.references()) else []


def _holder_of_fields(table: Candidates, likeliest: list[Column]) -> list[Column]:
    """Where the likeliest text is one short field of many, the answer is the whole object."""
    holder = table.columns.get(likeliest[0].parent) if likeliest else None
    fields = [c for c in table.columns.values() if holder and c.parent == holder.name]
    is_whole = holder and (fields[3:] or (fields[1:] and roles.EXTRACTED & set(holder.words)))
    return [holder] if holder and is_whole and likeliest[0].length < 8 else []


def answer_like(table: Candidates, columns: list[Column]) -> list[Column]:
    """Texts with no role that come after the input."""
    asked = table.likely_input()
    spare = [column for column in columns if table.is_spare(column) and column.kind == "prose"]
    return [c for c in spare if asked and c not in asked and table.follows(c, asked[0])]


def doubt_runs(table: Candidates, columns: list[Column], cause: str) -> list[Column]:
    table.doubt("output", columns, cause)
    return sorted(columns, key=table.place)


def rivals(table: Candidates, found: list[Column]) -> list[Column]:
    """The columns that may as well be the model's as the one found, if any. The likeliest first."""
    asked = table.roles.get("input") or table.best("input")[:1]
    spare = [c for c in table.spare_texts() if c.kind == "prose" and not c.is_label]
    if found and not asked:  # then what comes first is the input
        asked = [column for column in spare if table.place(column) < table.place(found[0])]
    elif not asked and spare:
        asked = table.likely_input()
        asked = [c for c in asked if not (roles.names_a_setup(c.name) and table.references())]
        asked = [] if asked == spare and asked[0].is_written_out else asked
    rights = [c for c in table.references() if c.words != ("solution",)]
    # Beside a `reference`, the `target` of a translation is what the system wrote.
    taken = asked + found + rights[:1] + [c for c in rights[1:] if found or c.words != ("target",)]
    like = {c: likeness(table, c) for c in table.unused() if c.values and c not in taken}
    ranked = sorted(like, key=lambda c: (-like[c], bool(roles.REASONS & {*c.words}), -c.length))
    if not found:
        ranked = [column for column in ranked if like[column]]
        # A `text` that carries on from another text, or that nothing answers, is no input.
        texts = [c for c in asked if c.words == ("text",) and "input" not in table.roles]
        alone = not ranked and not any(c.kind in TEXT for c in table.references())
        return [c for c in texts if alone or any(s.is_inside(c) for s in spare)] + ranked
    best = found[0]
    if "final" in best.words:
        ranked = [column for column in ranked if roles.EARLIER.isdisjoint(column.words)]
    ranked = [c for c in ranked if like[c] >= _UNEXPLAINED and (c in table.hints or not c.asks)]
    if best in table.free("output", 1):  # `answer` may be the right one, and not the model's
        if table.is_referenced():
            return []
        if best.kind != "prose":
            return ranked
        ranked = [c for c in ranked if c.kind == "prose" and not best.is_inside(c)]
        after = [c for c in ranked if c.has_sentences and table.follows(c, best)]
        after = [column for column in after if _BY_PRODUCTS.isdisjoint(column.words)]
        return [c for c in ranked if c in after or like[c] == NAMED]
    if best.words[0] == "actual":  # may be what a person actually replied
        made = [c for c in ranked if c.kind == "prose" and is_made_name(c.leaf)]
        if made := [c for c in made if _BY_PRODUCTS.isdisjoint(c.words) and c.has_sentences]:
            return made
    certain = best in table.free("output", 0) and (table.is_made(best) or not table.mark(best))
    is_plain = best in table.hints and not table.mark(best)
    if best.kind != "prose" and not is_plain and asked:  # a label, beside what may be a reply
        said = [c for c in ranked if table.is_spare(c) and c.has_sentences and c.is_written_out]
        said = [c for c in said if c.parent != best.name and table.follows(c, asked[0])]
        if said := [column for column in said if not best.is_inside(column)]:
            return said
    if (certain and not roles.is_model_name(best.name)) or table.counterparts(best):
        return []
    unnamed = [column for column in ranked if column not in table.hints]
    # A model's raw text holds its answer. If not, this answer was somebody else's.
    raw = [c for c in ranked if "raw" in c.words and not (certain or best.is_inside(c))]
    texts = [column for column in unnamed if column.kind == "prose" or is_made_name(column.leaf)]
    texts += [c for c in unnamed if like[c] == _AGREES and roles.is_model_name(best.name)]
    return list(dict.fromkeys(raw + texts))


def likeness(table: Candidates, column: Column) -> int:
    name = column.leaf
    role = table.hints[column].role if column in table.hints else None
    sets_up = column.kind != "numbers" and names_setups(column)
    if table.echoes(column) or column.distinct <= {"[]", "{}"}:
        return 0
    if column.identifies or sets_up or column.words in (("method",), ("approach",)):
        return 0
    if roles.leaning(column.name) == "reference":
        return 0
    remark = (roles.REMARKS | roles.JUDGES) & set(column.words)
    is_judges = remark or table.is_judges_raw(column)
    if is_judges and "raw" in column.words and column.kind == "prose":
        return _POSSIBLE  # a model wrote it, if only a judge
    if column.kind == "words" and not column.parent and table.is_like_references(column):
        return _AGREES  # a judge may itself be what is tested
    is_judged = roles.JUDGES.intersection(column.words) and _is_graded(table)
    if is_judged or "verdict" in roles.words(column.parent):
        return 0
    is_about = column.words[-1:] == ("status",) or column.words[:1] == ("answer",)
    if column.is_verdicts(worded=not is_about) and (is_about or not is_made_name(name)):
        return 0
    paired = any(roles.is_right_name(other.name) for other in table.counterparts(column))
    labels = is_made_name(name) and any(map(column.agrees_with, table.counterparts(column)))
    if (
        table.is_like_references(column)
        or labels
        or (paired and column.kind in (*TEXT, "lists of records"))
    ):
        return _AGREES
    free = table.is_spare(column) or role == "output" or column.words in _OPEN
    varied = column.is_written_out or len(column.values) < 3 * len(column.distinct)
    is_title = roles.describes(name) and column.length < 6 and not column.parent
    if free and column.kind == "prose" and varied and not is_title:
        if roles.role_of(name) == "context":  # too short for passages, but no reply either
            return _POSSIBLE
        named = role == "output" or is_setup_name(name) or is_made_name(name)
        return NAMED if named else _UNEXPLAINED
    if column.words[:1] == ("predicted",) and not column.is_figures:
        return NAMED
    return _POSSIBLE if _is_possible(table, column, role, bool(remark)) else 0


def _is_graded(table: Candidates) -> bool:
    """If not, a `review` or a `reason` is no judge's, and may be what the model was asked for."""
    grades = table.free("score") + table.free("passed") + table.references()
    judged = [c for c in table.columns.values() if c.name == "scores" or roles.JUDGES & {*c.words}]
    return bool(grades) or any(column.kind != "prose" for column in judged)


def _is_possible(table: Candidates, column: Column, role: str | None, remark: bool) -> bool:
    """Of a column that is neither like the right answers nor an unexplained text."""
    name = column.leaf
    if column.kind == "prose":
        reason = (roles.REASONS | roles.JUDGES) & set(column.words) and not _is_graded(table)
        return bool(reason) or (role in ("input", "system") and not column.asks)
    listed = column.kind == "lists" and column.has_sentences and not column.asks
    if (listed or column.kind == "lists of records") and not (role or remark):
        return True
    if column.parent or name in SET_UP:
        return False
    if table.is_spare(column) and roles.names_a_setup(name) and not column.is_label:
        return True
    if column.is_figures:
        decides = is_made_name(name) and set(column.numbers) == {0, 1}
        called = roles.role_of(name) == "output" and (_OUTCOMES | roles.ANSWERS) & {*column.words}
        named = column.words[:1] == ("predicted",) or bool(called) or decides
        return named and not (column.is_share or column.fields)
    if column.kind in ("lists", "objects") and not (role or remark or column.is_label):
        is_last = table.place(column) == len(table.columns) - 1 or "final" in column.words
        texts = (c for c in table.columns.values() if c.parent == column.name and c.kind == "prose")
        if is_last or (roles.leaning(name) != "score" and any(texts)):
            return True
    kinds = {c.kind for c in table.references() if not table.mark(c)} - {*TEXT, "names"}
    named = roles.leaning(name) == "output" or roles.role_of(name) == "output" or name in SEVERAL
    named = named or bool(_OUTCOMES & set(column.words))
    # A verdict on something that follows the right answer shows that it was the answer given.
    rights = table.free("reference") if table.free("passed") and table.is_spare(column) else []
    named = named or any(table.follows(column, right) for right in rights)
    return (named and column.kind != "flags") or column.kind in kinds
