"""Records that belong together but lie apart in a file, gathered on disk."""

import pickle
import struct
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import closing
from tempfile import SpooledTemporaryFile
from typing import Any

from evaltui.readers.source import Source

_IN_MEMORY = 4 * 2**20
_LINK = struct.Struct("<qI")  # where the key's previous record starts, and this one's size


class DiskGroups:
    """Lists of values by key. Only the keys stay in memory. Add all, then read."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._last: dict[Hashable, int] = {}
        self._end = 0

    def close(self) -> None:
        self._file.close()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._last

    def add(self, key: Hashable, value: Any) -> None:
        data = pickle.dumps(value)
        record = _LINK.pack(self._last.get(key, -1), len(data)) + data
        self._file.write(record)
        self._last[key] = self._end
        self._end += len(record)

    def get(self, key: Hashable) -> list[Any]:
        values = []
        start = self._last.get(key, -1)
        while start >= 0:
            self._file.seek(start)
            start, size = _LINK.unpack(self._file.read(_LINK.size))
            values.append(pickle.loads(self._file.read(size)))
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
