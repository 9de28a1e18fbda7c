"""Records that belong together but lie apart in a file, gathered on disk."""

import pickle
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import Any

from evaltui.readers.source import Source

_IN_MEMORY = 4 * 2**20


class DiskGroups:
    """Lists of values by key. Only the keys stay in memory. Add all, then read."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._last: dict[Hashable, int] = {}

    def close(self) -> None:
        self._file.close()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._last

    def add(self, key: Hashable, value: Any) -> None:
        start = self._file.tell()
        # Each value goes with the place of its key's previous one.
        self._file.write(pickle.dumps((self._last.get(key), value)))
        self._last[key] = start

    def get(self, key: Hashable) -> list[Any]:
        values = []
        start = self._last.get(key)
        while start is not None:
            self._file.seek(start)
            start, value = pickle.load(self._file)
            values.append(value)
        return values[::-1]

    def groups(self) -> Iterator[tuple[Any, list[Any]]]:
        """In the order in which the keys first came."""
        return ((key, self.get(key)) for key in self._last)


def grouped(
    source: Source, records: Iterable[Any], unit: str, keyed: Callable[[Any], tuple[Hashable, Any]]
) -> Iterator[tuple[Any, list[Any]]]:
    """Each key with its values. `keyed` gives a record's key, and what to keep of it."""
    with closing(DiskGroups()) as on_disk:
        for record in records:
            with source.guard:
                on_disk.add(*keyed(record))
        yield from source.counted(on_disk.groups(), unit)
