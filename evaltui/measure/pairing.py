"""The one pairing: which answers of two runs are to the same case."""

import re
from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from evaltui.measure.estimate import Ints, Mask

UNPAIRED = -1
_DIGITS = "0123456789"
_MIX = 0x2545F4914F6CDD1D  # odd, so that multiplying by it loses nothing of a hash
# What scripts put before a row's number. Any other prefix may be an author's own scheme.
_ROW_PREFIX = re.compile(
    r"(?:case|row|line|item|sample|example|record|test|doc|idx|index|id)?[\W_]*", re.IGNORECASE
)


class RunKeys(NamedTuple):
    """The `CaseKeys` of a run's answers as columns of hashes, with 0 where there is none."""

    id: Ints
    question: Ints
    with_context: Ints
    numbered: bool = False  # every id is one prefix and a number no larger than the run
    row_numbers: bool = False  # and the prefix says that they only count

    @classmethod
    def of(cls, answers: Iterable[tuple[str | None, int, int]]) -> "RunKeys":
        ids, questions, with_contexts = array("q"), array("q"), array("q")
        prefixes: set[str] = set()
        highest, numbered = 0, True
        for name, question, with_context in answers:
            ids.append(hash(name) if name else 0)
            questions.append(question)
            with_contexts.append(with_context)
            if name and numbered:
                prefix = name.rstrip(_DIGITS)
                prefixes.add(prefix)
                numbered = len(prefixes) == 1 and 0 < len(name) - len(prefix) < 19
                highest = max(highest, int(name[len(prefix) :])) if numbered else 0
        numbered = numbered and highest <= len(ids)
        row_numbers = numbered and all(map(_ROW_PREFIX.fullmatch, prefixes))
        return cls(
            np.array(ids), np.array(questions), np.array(with_contexts), numbered, row_numbers
        )


class Pairing(NamedTuple):
    """For each answer, the number of its pair or `UNPAIRED`. Repeats share theirs."""

    base: Ints
    new: Ints

    def extended(self, base: Ints, new: Ints) -> "Pairing":
        """Also pair the answers that are left and have equal hashes here. 0 pairs nothing."""
        base, new = np.where(self.base < 0, base, 0), np.where(self.new < 0, new, 0)
        shared = _distinct(base)
        shared = shared[(shared != 0) & _among(shared, new)]
        taken = int(self.base.max(initial=UNPAIRED)) + 1

        def with_shared(numbers: Ints, hashes: Ints) -> Ints:
            found = taken + np.searchsorted(shared, hashes)
            return np.where(_among(hashes, shared), found, numbers).astype(np.int32)

        return Pairing(with_shared(self.base, base), with_shared(self.new, new))


def pair(base: RunKeys, new: RunKeys) -> Pairing:
    """Pair by the author's id, else by the question, with its context where questions repeat.

    Swapping the runs, or shuffling either, gives the same pairs.
    """
    found = Pairing(*(np.full(len(run.id), UNPAIRED, np.int32) for run in (base, new)))
    doubtful = _doubtful_ids(base, new)
    found = found.extended(*(_by_id(run, doubtful) for run in (base, new)))
    if (found.base >= 0).all() or (found.new >= 0).all():
        return found
    repeated = np.concatenate(
        [[0], *(_with_several(run.question, run.with_context) for run in (base, new))]
    )
    return found.extended(*(_by_question(run, repeated) for run in (base, new)))


def _by_id(run: RunKeys, doubtful: Ints) -> Ints:
    """A doubtful id pairs only together with its question."""
    with_question = _among(run.id, doubtful) & (run.id != 0)
    return np.where(with_question, _both(run.id, run.question), run.id)


def _by_question(run: RunKeys, repeated: Ints) -> Ints:
    return np.where(_among(run.question, repeated), run.with_context, run.question)


def _doubtful_ids(base: RunKeys, new: RunKeys) -> Ints:
    """Those that cannot vouch that two different questions are one case, reworded."""
    reused = [_with_several(run.id, run.question) for run in (base, new)]
    old_ids, old_questions = _only_in(base, new)
    new_ids, new_questions = _only_in(new, base)
    changed = old_ids[_among(old_ids, new_ids) & (old_ids != 0)]
    moved = np.concatenate(
        [
            old_ids[_among(old_questions, new_questions)],
            new_ids[_among(new_questions, old_questions)],
        ]
    )
    moved = moved[_among(moved, changed)]
    # Once one number has moved to another question, the others only count positions too.
    shifted = base.numbered and new.numbered and len(moved) > 0
    counting = shifted or (base.row_numbers and new.row_numbers)
    return np.concatenate([*reused, changed if counting else moved])


def _only_in(run: RunKeys, other: RunKeys) -> tuple[Ints, Ints]:
    """The ids and questions that the other run does not have together."""
    there = _among(_both(run.id, run.question), _both(other.id, other.question))
    wanted = ~there & (run.question != 0)
    return run.id[wanted], run.question[wanted]


def _with_several(names: Ints, values: Ints) -> Ints:
    """The names that come with more than one value."""
    order = np.argsort(names)
    names, values = names[order], values[order]
    differing: Mask = (names[1:] == names[:-1]) & (values[1:] != values[:-1])
    return _distinct(names[1:][differing])


def _both(one: Ints, other: Ints) -> Ints:
    return one * _MIX + other


def _distinct(hashes: Ints) -> Ints:
    ordered = np.sort(hashes)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def _among(hashes: Ints, others: Ints) -> Mask:
    """As `np.isin`, in a fraction of its memory."""
    if not len(others):
        return np.zeros(len(hashes), bool)
    ordered = np.sort(others)
    found: Mask = ordered.take(np.searchsorted(ordered, hashes), mode="clip") == hashes
    return found
