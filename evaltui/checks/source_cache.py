"""What was read from a source is kept for a while, since the cases of a run often share theirs."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_CHARACTERS = 300_000  # what is read from them takes about 15 MB
_kept: dict[str, dict[object, Any]] = {}
_characters = 0


def cached_by_source(read: Callable[[str], T]) -> Callable[[str], T]:
    """For a pure function of a text. Callers must leave its result unchanged."""

    def recall(text: str) -> T:
        global _characters
        results = _kept.get(text)
        if results is None:
            results = _kept[text] = {}
            _characters += len(text) + 100
        if read not in results:
            results[read] = read(text)
        result: T = results[read]
        return result

    return recall


def make_room() -> None:
    """Called between cases, so that no case reads a source twice, however large it is."""
    global _characters
    if _characters > _MOST_CHARACTERS:
        _kept.clear()
        _characters = 0
