"""What was read from a source is kept for a while, since the cases of a run often share theirs."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class _SourceCache(dict[str, T]):
    """A dictionary, since finding a text in one takes no call of a function."""

    def __init__(self, read: Callable[[str], T]) -> None:
        self._read = read
        self.earlier: dict[str, T] = {}

    def __missing__(self, text: str) -> T:
        earlier = self.earlier  # which another thread may replace
        result = self[text] = earlier[text] if text in earlier else self._read(text)
        return result


_caches: list[_SourceCache[Any]] = []


def cached_by_source(read: Callable[[str], T]) -> Callable[[str], T]:
    """For a pure function of a text. Callers must leave its result unchanged."""
    _caches.append(cache := _SourceCache(read))
    return cache.__getitem__


def make_room() -> None:
    """Drop what the last group of cases did not use: more would crowd the processor's cache."""
    for cache in _caches:
        cache.earlier = cache.copy()
        cache.clear()
