"""Tell cases from other records, and find those that a run or a conversation lists inside it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from evaltui.readers import dialogues
from evaltui.readers.columns import Column, gather, signature
from evaltui.readers.kinds import is_passage
from evaltui.readers.options import ReadOptions
from evaltui.readers.paths import Record, flatten
from evaltui.readers.roles import is_question_key, pick, role_of, words
from evaltui.records.replies import turns_of
from evaltui.records.values import first_of

_CHECKS = {"check", "assertion", "criteria"}
_ID = re.compile(r"[a-z]{0,8}[_-]?\d{2,}", re.IGNORECASE)  # unlike the name of a run, `v2`
_CASES = ("cases", "test_cases")
RUN = "setup"  # the key that is added to name a case's run


def case_fit(records: list[Any], options: ReadOptions) -> int:
    """0 where these are no cases, 1 where they may be, 2 where they surely are."""
    named = {field for fields in options.mapping.values() for field in fields if field}
    columns = gather([flatten(record, named) for record in records[:20] if type(record) is dict])
    is_mapped = {"input", "output"} & options.mapping.keys() and named and named <= columns.keys()
    if is_mapped or signature(columns) in options.remembered:
        return 2
    usual = [c for c in columns.values() if not c.parent or 2 * len(c.values) >= len(c.cells)]
    usual = [c for c in usual if not (c.parent and c.kind == "flags")]  # `run.answers: true`
    hinted = _hinted(usual)
    if any(role == "input" and column.kind == "conversations" for column, role in hinted):
        return 2
    roles = {role for _, role in hinted}
    if "input" not in roles:  # then a list of `results` holds the cases, and is no answer
        roles = {role for column, role in hinted if column.kind != "lists of records"}
    if ("output" if options.need_output else "input") not in roles:
        return 0
    return 2 if len(roles & {"input", "output", "reference", "context"}) > 1 else 1


def roles_in(records: list[Any]) -> set[str]:
    columns = gather([flatten(record) for record in records[:5] if type(record) is dict])
    return {role for _, role in _hinted(columns.values())}


def _hinted(columns: Iterable[Column]) -> list[tuple[Column, str]]:
    """Each with its role. Figures or records under `questions` count or list them."""
    hinted = [(column, column.hint.role) for column in columns if column.hint]
    unasked = [c for c, _ in hinted if c.is_figures or c.kind == "lists of records"]
    return [(column, role) for column, role in hinted if role != "input" or column not in unasked]


def holds_cases(record: Record) -> bool:
    """In a list of its own, or in each of the runs that it lists."""
    runs = [value[0] for value in record.values() if type(value) is list and value]
    return any(inner_list(holder, ReadOptions()) for holder in (record, *runs))


def is_keyed(value: Record) -> bool:
    """Whether this maps ids to records, and not names to runs."""
    members = [member for member in value.values() if isinstance(member, dict)]
    is_full = len(members) == len(value) > 2
    if is_full and all(map(is_question_key, value)):
        return not holds_cases(members[0])
    if is_full and all(map(_ID.fullmatch, value)):
        has_turns = any(words(key) == ("turn",) for key in members[0])
        if has_turns or ("output" in roles_in(members) and not holds_cases(members[0])):
            return True
    plain = (key for m in members for key, v in m.items() if not isinstance(v, list | dict))
    for key, count in Counter(plain).items():
        is_asked = role_of(key) == "input" and count > max(2, len(value) / 2)
        everywhere = len(members) == len(value) and all(key in member for member in members)
        if is_asked and (inner := inner_list(members[0], ReadOptions())):
            return "input" not in roles_in(members[0][inner])  # then it lists repeats or systems
        if is_asked or (role_of(key) and everywhere):
            return not holds_cases(members[0])
    return False


def has_written_answer(record: Record) -> bool:
    return any(
        role_of(k) == "output" and type(v) is str and is_passage(v) for k, v in record.items()
    )


def inner_list(record: Any, options: ReadOptions) -> str | None:
    """The key under which a record that is no case itself holds its cases."""
    if not isinstance(record, dict) or "output" in record:
        return None
    lists = {k: v for k, v in record.items() if isinstance(v, list) and v and type(v[0]) is dict}
    outer = {k: v for k, v in record.items() if k not in lists}
    if not lists or case_fit([outer], options) == 2:
        return None
    if has_written_answer(outer):
        return None  # its lists are the tests of its answer
    inner = (key for key, items in lists.items() if role_of(key) not in ("context", "steps"))
    inner = (key for key in inner if not turns_of(lists[key]))
    if any(role_of(name) == "input" for name in outer):
        inner = (key for key in inner if _CHECKS.isdisjoint(words(key)))
        return next((key for key in inner if case_fit(lists[key], options)), None)
    # A suite's `cases` are its cases, whatever their keys are called.
    return next((k for k in inner if k in _CASES or case_fit(lists[k], options)), None)


def children(
    records: Any, options: ReadOptions, key: str | None = None, numbered: bool = False
) -> Iterator[Record]:
    """The cases inside each record, with what the record says about them all."""
    if isinstance(records, list):
        key = inner_list(records[0], options) if records else None
    for number, record in enumerate(records, 1):
        if key and isinstance(record, dict) and isinstance(record.get(key), list):
            shared = {name: value for name, value in record.items() if name != key}
            items = [item for item in record[key] if isinstance(item, dict)]
            if words(key) == ("turn",):
                # A conversation's verdict is on how it ended, and not on each turn.
                shared |= {} if dialogues.link_in(shared) else {dialogues.LINK: number}
                yield from (_without_totals(shared) | item for item in items[:-1])
                items = items[-1:]
            elif not any(role_of(name) == "input" for name in flatten(shared)):
                shared = _without_totals(shared)
                if numbered:
                    shared[RUN] = first_of(shared, "name", "label", "tag") or number
            yield from (shared | item for item in items or [{}])  # none is reported, and not lost
        else:
            yield record


def _without_totals(shared: Record) -> Record:
    """The figures and the verdict of a whole are metadata for its parts. Its model is theirs."""
    totals = {name: value for name, value in shared.items() if _is_total(name, value)}
    kept = {name: value for name, value in shared.items() if name not in totals}
    for total in totals.values():
        if type(total) is dict and (key := pick(total, "model")) and not pick(kept, "model"):
            kept["model"] = total[key]
    return ({"meta": totals} if totals else {}) | kept


def _is_total(name: str, value: Any) -> bool:
    if type(value) is not dict:
        return role_of(name) in ("score", "passed", "failed", "cost", "latency_ms")
    given = {role_of(key) for key in (name, *value)} & {"context", "reference", "system"}
    return not given and any(type(item) in (int, float, bool) for item in flatten(value).values())
