"""What changed around an answer: the configuration, and the passages that it was given."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from evaltui.model import Passage

_SAME_PASSAGE = 80  # how alike, of 100, two passages without ids are when one is an edit
_COMPARED_LENGTH = 2000
_MOST_COMPARED = 2500  # pairs of passages


class Retrieval(NamedTuple):
    lost: list[Passage]
    gained: list[Passage]
    edited: list[tuple[Passage, Passage]]


def retrieval_change(base: Sequence[Passage], new: Sequence[Passage]) -> Retrieval:
    """Order is ignored. A passage is its text; one with other text is an edit by id or likeness."""
    before, after = ({" ".join(p.text.split()): p for p in side} for side in (base, new))
    lost = [passage for text, passage in before.items() if text not in after]
    gained = [passage for text, passage in after.items() if text not in before]
    edited = []
    for old in list(lost) if len(lost) * len(gained) <= _MOST_COMPARED else ():
        likeness = [_likeness(old, passage) for passage in gained]
        if likeness and max(likeness) > 0:
            edited.append((old, gained.pop(likeness.index(max(likeness)))))
            lost.remove(old)
    return Retrieval(lost, gained, edited)


def _likeness(old: Passage, new: Passage) -> float:
    if old.id and new.id and old.id != new.id:
        return 0
    # Chunks of one document may share its id, so an id alone does not make an edit.
    least = _SAME_PASSAGE * (0.7 if old.id and new.id else 1)
    texts = old.text[:_COMPARED_LENGTH], new.text[:_COMPARED_LENGTH]
    return fuzz.ratio(*texts, score_cutoff=least)


def differences(base: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """The settings that differ, nested ones by their dotted names. None stands for not set."""
    before, after = dict(_flat(base)), dict(_flat(new))
    both = {name: (before.get(name), after.get(name)) for name in before | after}
    return {name: values for name, values in both.items() if values[0] != values[1]}


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value
