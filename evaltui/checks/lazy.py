"""A property that is worked out on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")


class cached_property(Generic[T]):
    """That of `functools` takes a lock on Python 3.11, and slows its object's other attributes."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> T:
        if instance is None:
            return cast(T, self)
        value = self._compute(instance)
        setattr(instance, self._compute.__name__, value)
        return value
