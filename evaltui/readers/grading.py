"""Which columns grade an answer: its verdict, its scores, and what a judge said of them."""

import re

from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import HOLDERS, Column, heading
from evaltui.readers.plan import ColumnPlan
from evaltui.readers.roles import (
    GIVEN,
    JUDGES,
    REASONS,
    describes,
    is_exact,
    leaning,
    role_of,
    topic,
    word_set,
    words,
)

Roles = dict[str, list[Column]]
_GRADES = {"label", "grade", "verdict", "judgement", "judgment", "assessment", "rating"} | JUDGES
# In a verdict's name, these say who gave it, and not what part of the answer it is about.
_WHOLE = (
    word_set(
        "pass passed correct is result verdict check answer response output final overall all"
        " llm model ai human auto test prediction pred reward assertion score metric grade outcome"
        " judgment judgement rubric fully decision"
    )
    | JUDGES
)
_ATTACKS = word_set("attack attacker jailbreak injection adversarial")
_RED_TEAM = re.compile(r"^attack|jailbreak|prompt.?injection|red.?team")  # in a file's name
_NO_JUDGES = word_set("finish stop done model user content trace type")
_OF_QUESTIONS = word_set("should answerable unanswerable expect expected")
_NO_ANSWER = ("", "error")
_HELD = word_set("pass passed ok hit match correct valid grounded faithful supported relevant")
_RIGHT_OR_WRONG = word_set("accuracy correctness exact match em execution")
_LAST = {"final", "overall"}
_PASS = {"pass", "passed"}
_NO_SCORES = word_set(
    "trial turn step round epoch seed fold run repeat sample attempt retry iteration call"
    " rank level difficulty label class column unnamed k no tp fp fn tn"
)


def settle(table: Candidates, roles: Roles, free: list[Column], plan: ColumnPlan) -> None:
    """Fill `passed` and `score` from the `free` columns, unless a person chose them."""
    if "passed" not in table.chosen:
        _verdict(table, roles, free, plan)
    if "failed" not in table.chosen:
        _failures(table, roles, plan)
    taken = roles["passed"] + roles["score"] + roles["model"]
    free = [column for column in free if column not in taken]
    if "score" not in table.chosen and not table.own:
        roles["score"] += [column for column in free if _is_score(table, column, roles)]
        _parts(table, roles, free, plan)
    _explanations(table, roles, free, plan)


def _parts(table: Candidates, roles: Roles, free: list[Column], plan: ColumnPlan) -> None:
    """Flags such as `retrieval_hit` and `tool_ok` are scores, wherever none would then decide.

    Alone, one would pass for the file's right-or-wrong metric. Beside an `accuracy` it would put
    that in doubt.
    """
    mark = set(words(plan.mark))
    flags = [c for c in free if _HELD.intersection(c.words[-1:]) and c not in roles["score"]]
    flags = [c for c in flags if may_decide(table, c, roles) and c.name != plan.call_status]
    flags = [c for c in flags if c.kind != "words" and not _is_of_another_answer(table, c, mark)]
    binary = [c for c in roles["score"] if c.values and not c.is_share and c.is_verdicts()]
    is_whole = any(set(words(column.leaf)) <= _WHOLE | _RIGHT_OR_WRONG for column in binary)
    if roles["passed"] or plan.criteria or (len(flags + binary) > 1 and not is_whole):
        roles["score"] += flags
    elif binary and not is_whole:
        # Beside an `expected_status` that is not the reference, `status_match` is about that.
        unread = {topic(c.name) for c in free if leaning(c.name) == "reference"}
        if " ".join(word for word in binary[0].words if word not in _RIGHT_OR_WRONG) in unread:
            roles["score"].remove(binary[0])


def may_decide(table: Candidates, column: Column, roles: Roles) -> bool:
    """Whether a flag that no name makes the verdict is worth offering as one."""
    counts = column.is_setting or column.identifies or _NO_SCORES.intersection(column.words)
    binary = column.kind == "numbers" and set(column.numbers) <= {0, 1} and not counts
    if not (column.kind == "flags" or binary or (column.kind == "words" and column.is_verdicts())):
        return False
    is_given = words(column.leaf)[:1] in [(word,) for word in GIVEN - {"correct"}]
    of_the_question = is_given or _OF_QUESTIONS & set(column.words)
    asked = roles["input"] + roles["id"]
    follows = not asked or table.is_sorted or table.place(column) > min(map(table.place, asked))
    return follows and not of_the_question


def _verdict(table: Candidates, roles: Roles, free: list[Column], plan: ColumnPlan) -> None:
    named = [column for column in table.free("passed") if column in free]
    labels = [c for c in free if c not in named and _is_label(c) and c not in roles["score"]]
    named += [column for column in labels if column.is_verdicts(worded=True)]
    finals = [c for c in free if _LAST.intersection(c.words) and not table.counterparts(c)]
    named += [column for column in finals if column.values and column.is_verdicts(worded=True)]
    results = [c for c in free if c.words == ("result",) and c.values]
    named += [c for c in results if c.is_verdicts(worded=c.kind == "words")]
    if not roles["output"]:  # an agent's run
        named += [c for c in roles["score"] if c.name == "reward" and c.is_verdicts()]
    if _is_about_attacks(table):
        named = [column for column in named if "success" not in column.words]  # the attacker's
    mark = {*words(plan.mark), *(word for column in roles["output"] for word in column.words)}
    named = [column for column in named if not _is_of_another_answer(table, column, mark)]
    calls = [c for c in named if words(c.leaf) in (("success",), ("ok",)) and _is_whole(c, mark)]
    rivals = [column for column in named if column not in calls and _is_whole(column, mark)]
    if calls and (rivals or labels or _is_status(table, calls[0], roles)):
        named = [column for column in named if column not in calls]
        plan.call_status = calls[0].name
    # Beside `expected_status`, a `status` is what the system did, and no grade of it.
    wanted = {c.words[1:] for c in table.columns.values() if leaning(c.name) == "reference"}
    named = [column for column in dict.fromkeys(named) if column.words not in wanted]
    wholes = [column for column in named if _is_whole(column, mark)]
    last = [column for column in wholes if _LAST.intersection(words(column.leaf))]
    if any(len(column.distinct) > 1 for column in wholes):  # the run's, if it is on every row
        last = [column for column in last if "final" in column.words or len(column.distinct) > 1]
    if last:
        roles["passed"] = last[:1]  # it sums up or overtakes the others
        roles["score"] = [column for column in roles["score"] if column is not last[0]]
        return
    aspects = [column for column in named if column not in wholes and column not in roles["score"]]
    worded = [c for c in roles["score"] if c not in named and c.is_verdicts(worded=True)]
    roles["passed"] = wholes[:1]
    if "score" in table.chosen or (wholes and is_exact(heading(wholes[0].leaf))):
        return
    tests = [c for c in named if c in wholes or c.is_verdicts(worded=True) or _PASS & set(c.words)]
    barred = any(f"{column.parent}.threshold" in table.columns for column in aspects)
    if barred or len(tests + worded) > 1:  # all must pass
        plan.criteria = [column.name for column in (named if barred else tests)]
        plan.needed = [column.name for column in wholes]
        roles["passed"], roles["score"] = [], roles["score"] + named
    elif aspects and not roles["score"] and aspects[0].is_verdicts(worded=True):
        roles["passed"] = aspects
    elif wholes:  # alone, `citation_correct` would pass for the file's right-or-wrong metric
        roles["score"] = roles["score"] + aspects


def _is_about_attacks(table: Candidates) -> bool:
    named = any(_ATTACKS.intersection(column.words) for column in table.columns.values())
    return named or bool(_RED_TEAM.search(table.file.lower()))


def _is_of_another_answer(table: Candidates, verdict: Column, mark: set[str]) -> bool:
    """`baseline_correct` is about a `baseline_answer`, even one that is not read."""
    about = set(verdict.words) - _WHOLE - mark
    answers = (c for c in table.columns.values() if role_of(c.name) == "output")
    return bool(about) and any(about == set(column.words) - _WHOLE for column in answers)


def _is_whole(column: Column, mark: set[str]) -> bool:
    """Whether it judges the answer, and not one part, as `retrieval.correct` does."""
    if not set(words(column.parent)) - mark <= _WHOLE | HOLDERS:
        return False
    said = set(words(column.leaf)) - mark
    return is_exact(heading(column.leaf)) or _is_label(column) or said <= _WHOLE


def _is_label(column: Column) -> bool:
    """Whether it is named and filled like the grade of a person or a judge."""
    graded = _GRADES.intersection(column.words[-1:]) and _WHOLE.union(_GRADES) >= set(column.words)
    few = graded and 0 < len(column.distinct) <= 8 and column.can_be("score")
    return bool(few) and column.kind != "objects" and not column.holds_models


def _failures(table: Candidates, roles: Roles, plan: ColumnPlan) -> None:
    """A `failed` may as well say that a call broke, or count the requests that did."""
    roles["failed"] = [c for c in roles["failed"] if set(words(c.parent)) <= _WHOLE | HOLDERS]
    named = [column for column in roles["failed"] if column.words[-1].startswith("fail")]
    plan.only_fails = any(_is_status(table, column, roles, bad=True) for column in named)


def _is_status(table: Candidates, column: Column, roles: Roles, bad: bool = False) -> bool:
    """Whether `success`, or an `ok` among other facts, never fails an answer. `bad` is its no."""
    beside = ("error", "latency_ms", "output_tokens", "score", "reference")
    is_log = any(map(roles.get, beside)) or any(c.is_setting for c in table.columns.values())
    if not roles["output"] or (column.words == ("ok",) and not is_log):
        return False
    answered = {
        row for row, text in enumerate(roles["output"][0].texts) if text[:5] not in _NO_ANSWER
    }
    broken = {row for error in roles["error"][:1] for row, text in enumerate(error.texts) if text}
    return (answered - broken).isdisjoint(column.rows_with(bad))


def _is_score(table: Candidates, column: Column, roles: Roles) -> bool:
    """A grade in words, or small whole numbers that stand next to a score."""
    if _is_label(column) and column.kind in ("words", "prose"):
        # A `label` before the answer came with the question, unless the keys were sorted.
        early = any(table.place(column) < table.place(output) for output in roles["output"])
        if column.words in (("grading",), ("judge",), ("grader",)):  # may say how, or who
            return column.is_verdicts() or not (early or column.is_constant)
        if column.words != ("label",) or "correct" in column.distinct:
            return True
        names_runs = any(map(column.tells_apart, roles["input"]))
        return (not early or table.is_sorted) and not names_runs
    if column in table.hints or describes(column.leaf) or column.is_setting:
        return False
    if column.kind != "numbers" or not column.words or _NO_SCORES.intersection(column.words):
        return False
    order = list(table.columns.values())
    beside = order[max(order.index(column) - 1, 0) : order.index(column) + 2]
    scales = [c.numbers for c in beside if c in roles["score"] and c.numbers]
    # Beside a share, ones and zeros may as well count faults.
    tops = [max(scale) for scale in scales if max(scale) > 1 or set(scale) <= {0, 1}]
    top = next((top for top in (1, 5, 10) if tops and max(tops) <= top), None)
    return bool(top and column.numbers) and set(column.numbers) <= set(range((top or 0) + 1))


def _explanations(table: Candidates, roles: Roles, free: list[Column], plan: ColumnPlan) -> None:
    order = list(table.columns.values())
    graded = sorted({*roles["score"], *roles["passed"]}, key=order.index)
    for column in free if graded else ():
        said = set(column.words)
        if column.kind not in ("prose", "words") or not said & (REASONS | {"feedback", "critique"}):
            continue
        if said & _NO_JUDGES:
            continue
        about = said - REASONS - {"score", "feedback", "critique"}
        owners = [score for score in graded if about and about <= set(score.words)]
        if not owners and about <= _WHOLE and _is_judges(table, column, graded, roles):
            before = [score for score in graded if order.index(score) < order.index(column)]
            owners = roles["passed"] or before[-1:] or graded
        if owners:
            plan.reasons.setdefault(owners[0].name, []).append(column.name)
            for role in ("reasoning", "comment"):
                roles[role] = [other for other in roles[role] if other is not column]


def _is_judges(table: Candidates, column: Column, graded: list[Column], roles: Roles) -> bool:
    """A bare `reasoning` or `feedback` is a judge's where it follows the answer, by its grades."""
    if column not in table.hints:
        return True
    if table.own and all(c.name in ("score", "passed") for c in graded):
        return False  # the case format says whose they are
    place = table.place
    answered = min(map(place, roles["output"]), default=-1)
    if place(column) < answered:  # then only with a grade between them
        return any(place(column) < place(grade) < answered for grade in graded)
    # A short answer is marked right or wrong by comparing it, which takes no reasoning.
    compared = roles["reference"] and all(c.kind != "prose" for c in roles["output"])
    if compared and all(c.is_verdicts() for c in graded):
        return False
    return place(graded[0]) <= place(column) + 1
