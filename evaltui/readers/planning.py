"""With the main roles settled, give each configuration its scores, verdict and other columns."""

from evaltui.readers.candidates import ColumnCandidates
from evaltui.readers.columns import WHOLE, heading, is_prose, is_verdicts, median, split, suggest
from evaltui.readers.options import Mapping
from evaltui.readers.plan import ROLES, ColumnPlan
from evaltui.readers.roles import Hint, as_written, is_exact, words
from evaltui.records import to_number

REASONS = {"reason", "reasoning", "explanation", "rationale", "justification"}
_PER_RUN = ("score", "passed", "error", "model", "latency_ms", "cost", "output_tokens")


def plans(candidates: ColumnCandidates) -> list[ColumnPlan]:
    """One for each output column."""
    outputs = candidates.roles.pop("output", [])
    if len(outputs) < 2:
        return [_plan(candidates, outputs, "", set())]
    labels = _labels(candidates, outputs)
    marks = {column: set(words(label)) for column, label in labels.items()}
    return [
        _plan(candidates, [column], label, _of_others(candidates, column, marks))
        for column, label in labels.items()
    ]


def _labels(candidates: ColumnCandidates, outputs: list[str]) -> dict[str, str]:
    labels = {c: as_written(c, candidates.hints.get(c, Hint("")).qualifier) for c in outputs}
    return labels if len(set(labels.values())) == len(outputs) else {c: c for c in outputs}


def _of_others(candidates: ColumnCandidates, column: str, marks: dict[str, set[str]]) -> set[str]:
    """The columns, such as `score_b`, that belong to another output than this one."""
    others = set()
    order = list(candidates.samples)
    headings = [heading(name) for name in order]
    chosen = [name for role in _PER_RUN for name in candidates.roles.get(role, [])]
    for name in candidates.unused() + chosen:
        owners = [output for output, mark in marks.items() if mark <= set(words(name))]
        if not owners and headings.count(heading(name)) == len(marks):
            # Where each output has a column of this name, it follows that output.
            owners = [c for c in order[: order.index(name)] if c in marks][-1:]
        owner = max(owners, key=lambda output: len(marks[output]), default=column)
        if owner != column:
            others.add(name)
        elif owners and candidates.hints.get(name, Hint("output")).role == "output":
            bare = "_".join(word for word in words(name) if word not in marks[column])
            if (found := suggest(bare, candidates.samples[name])) and found.role in _PER_RUN:
                candidates.hints[name] = found
    return others | set(marks) - {column}


def _plan(
    candidates: ColumnCandidates, output: list[str], label: str, foreign: set[str]
) -> ColumnPlan:
    roles = {role: [c for c in cs if c not in foreign] for role, cs in candidates.roles.items()}
    roles["output"] = output

    def inside(column: str) -> bool:
        return column in output or any(split(column)[0] == whole for whole in output)

    if label and (paired := candidates.own_reference(output[0])):
        roles["reference"] = paired[:1]
    for role in (*ROLES, "expect"):
        if role not in roles:
            free = [c for c in candidates.free(role) if c not in foreign and not inside(c)]
            roles[role] = free if role in ("score", "expect") else free[:1]
    criteria = [] if "passed" in candidates.roles else _settle_verdict(candidates, roles, foreign)
    plan = ColumnPlan({role: columns for role, columns in roles.items() if columns}, label)
    plan.criteria = criteria
    answers = candidates.samples[output[0]] if output and not candidates.own else []
    plan.wrapped = bool(answers) and all(type(a) is list and len(a) == 1 for a in answers)
    used = foreign | {column for columns in roles.values() for column in columns}
    if not candidates.own:
        plan.reasons = _reasons(candidates, roles["score"], used)
    plan.rest = _rest(candidates, None, used | set(plan.reasons.values()))
    if not (candidates.own or roles["context"] or roles["reference"]):
        plan.unused = [
            column for column in plan.rest if is_prose(candidates.samples.get(column, []))
        ][:3]
    plan.seconds = any(_in_seconds(candidates, column) for column in roles["latency_ms"])
    return plan


def _settle_verdict(candidates: ColumnCandidates, roles: Mapping, foreign: set[str]) -> list[str]:
    """Where several columns each pass or fail one aspect, they become scores."""
    taken = foreign.union(*roles.values())
    if not roles["passed"]:
        results = (c for c in candidates.samples if c not in taken and words(c) == ("result",))
        roles["passed"] = [c for c in results if is_verdicts(candidates.samples[c])][:1]
    if not roles["passed"] or is_exact(split(roles["passed"][0])[1]) or "score" in candidates.roles:
        return []
    aspects = roles["passed"] + [c for c in candidates.free("passed") if c not in taken]
    worded = [c for c in roles["score"] if is_verdicts(candidates.samples[c], worded=True)]
    if len(aspects + worded) < 2:
        return []
    roles["score"], roles["passed"] = roles["score"] + aspects, []
    return aspects


def _reasons(candidates: ColumnCandidates, scores: list[str], used: set[str]) -> dict[str, str]:
    reasons = {}
    for column in candidates.samples:
        if column not in used and REASONS & (said := set(words(column))):
            about = said - REASONS - {"score"}
            owners = [score for score in scores if about <= set(words(score))]
            if len(owners) == 1:
                reasons[owners[0]] = column
    return reasons


def _rest(candidates: ColumnCandidates, parent: str | None, used: set[str]) -> list[str]:
    rest = []
    for column in candidates.samples:
        above, dot, _ = column.rpartition(".")
        if (above if dot and above in candidates.samples else None) != parent or column in used:
            continue
        opened = column not in WHOLE and any(c.startswith(f"{column}.") for c in used)
        rest += _rest(candidates, column, used) if opened else [column]
    return rest


def _in_seconds(candidates: ColumnCandidates, column: str) -> bool:
    if {"ms", "millisecond"} & set(words(column)):
        return False
    if {"s", "sec", "second"} & set(words(column)):
        return True
    try:
        times = [time for time in map(to_number, candidates.samples[column]) if time]
    except ValueError:
        return False
    return bool(times) and median(times) < 60
