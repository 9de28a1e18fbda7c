"""Which cases of two runs are the same case. Position and trace ids play no part."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from evaltui.model import Case
from evaltui.records import to_text

# The author's id, a hash of the question, and one of the question with its context.
# A hash is 0 where there is no such text.
Keys = tuple[str | None, int, int]
_Groups = dict[Hashable, list[int]]


class Pairing(NamedTuple):
    """Positions in the two lists of keys. A side of a pair holds all repeats of its case."""

    pairs: list[tuple[list[int], list[int]]]
    only_base: list[int]
    only_new: list[int]


def pair_keys(case: Case) -> Keys:
    setting = [passage.text for passage in case.context]
    if isinstance(case.input, str):
        asked = case.input
    else:
        # The system prompt is what people change between runs, so it is no part of the question.
        asked = " ".join(turn.content for turn in case.input if turn.role == "user")
        setting = setting or [turn.content for turn in case.input if turn.role != "user"]
    asked = " ".join(asked.split())
    question = _hash(asked) if asked else 0
    whole = _hash("\0".join([asked, *setting])) if setting else question
    return (None if case.auto_id else case.id or None), question, whole


def keys_by(case: Case, field: str) -> Keys:
    """The keys for `--key FIELD`: `id`, `input`, a variable, or a dotted path into `meta`."""
    if field == "id":
        return case.id or None, 0, 0
    if field in ("input", "question"):
        return None, *pair_keys(case)[1:]
    named = case.variables | case.meta
    value: Any = named.get(field)
    if value is None:
        value = named
        for part in field.removeprefix("meta.").split("."):
            value = value.get(part) if isinstance(value, dict) else None
    return (None if value in (None, "") else to_text(value).strip()), 0, 0


def pair(base: Sequence[Keys], new: Sequence[Keys]) -> Pairing:
    """Pair by the author's id, else by the question, with its context where questions repeat.

    Swapping the runs, or shuffling either, gives the same pairs.
    """
    pairs: list[tuple[list[int], list[int]]] = []
    left: list[Iterable[int]] = [range(len(base)), range(len(new))]
    for stage in (_by_id, _by_question):
        key = stage(base, new)
        ours, theirs = _group(base, left[0], key), _group(new, left[1], key)
        shared = [value for value in ours if value is not None and value in theirs]
        pairs += [(ours.pop(value), theirs.pop(value)) for value in shared]
        left = [sorted(n for group in side.values() for n in group) for side in (ours, theirs)]
        if not (left[0] and left[1]):
            break
    return Pairing(pairs, list(left[0]), list(left[1]))


def _by_id(base: Sequence[Keys], new: Sequence[Keys]) -> Callable[[Keys], Hashable]:
    ours, theirs = ({name: question for name, question, _ in run if name} for run in (base, new))
    reused = {
        name
        for run, asks in ((base, ours), (new, theirs))
        for name, question, _ in run
        if name and asks[name] != question
    }
    changed = [name for name, asked in ours.items() if theirs.get(name, asked) != asked]
    if changed:
        # Numbers that have moved to other questions are row numbers, whoever wrote them.
        in_base, in_new = ({question for _, question, _ in run} - {0} for run in (base, new))
        reused.update(
            name
            for name in changed
            if name.isdigit() and (ours[name] in in_new or theirs[name] in in_base)
        )
    return lambda keys: keys[:2] if keys[0] in reused else keys[0]


def _by_question(base: Sequence[Keys], new: Sequence[Keys]) -> Callable[[Keys], Hashable]:
    repeated = {0}
    for run in (base, new):
        last = {question: whole for _, question, whole in run}
        repeated.update(question for _, question, whole in run if last[question] != whole)
    return lambda keys: (keys[2] if keys[1] in repeated else keys[1]) or None


def _group(run: Sequence[Keys], members: Iterable[int], key: Callable[[Keys], Hashable]) -> _Groups:
    groups: _Groups = defaultdict(list)
    for position in members:
        groups[key(run[position])].append(position)
    return groups


def _hash(text: str) -> int:
    return int.from_bytes(sha256(text.encode(errors="replace")).digest()[:8]) >> 1
