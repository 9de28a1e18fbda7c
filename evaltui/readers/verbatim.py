"""Tell, without building a case, that a line in our own format can be stored as it stands."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec

from evaltui.model import Expect
from evaltui.records.fields import HEAVIEST
from evaltui.records.values import LARGEST, holds_media

_MOST_KEYS = 100
_INTEGER = Annotated[int, msgspec.Meta(gt=-(2**53), lt=2**53)]
_FLOAT = Annotated[float, msgspec.Meta(gt=-LARGEST, lt=LARGEST)]
_SCALAR = str | _INTEGER | _FLOAT | bool | None
_TEXTS = str | list[Annotated[str, msgspec.Meta(min_length=1)]] | None


def _nested(levels: int) -> Any:
    inner = _nested(levels - 1) if levels > 1 else _SCALAR
    return _SCALAR | list[inner] | dict[str, inner]  # type: ignore[valid-type]


# `decode` tries the strict form first. These types leave out every value that it would read
# otherwise than `from_record`, and any that is nested deeply.
_TYPES: dict[str, Any] = {
    "input": str,
    "output": _SCALAR,
    "reference": _TEXTS,
    "context": _TEXTS,
    "tags": _TEXTS,
    "known_bad": _TEXTS,
    "expect": Expect | None,
    "sample_weight": Annotated[float, msgspec.Meta(gt=0, le=HEAVIEST)] | None,
    "error": None,
    "steps": None,
    "afterwards": None,
    "reference_calls": None,
    "feedback": Literal[1, -1] | None,
}


class Verbatim:
    def __init__(self) -> None:
        self._types: dict[str, Any] = {}
        self._decode: Callable[[bytes], object] = msgspec.json.Decoder(None).decode

    def holds(self, line: bytes) -> bool:
        try:
            return self._decode(line) is not None and not holds_media(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return False

    def learn(self, record: dict[str, Any]) -> bool:
        """Allow the keys of a record that needed no mapping. True if any of them was new."""
        new = [key for key in record if key not in self._types and _is_plain(key)]
        if not new or len(self._types) + len(new) > _MOST_KEYS:
            return False
        for key in new:
            # An object under a foreign key may hold roles, so one has to be seen first.
            opened = _nested(3) if type(record[key]) is dict else _SCALAR | list[_nested(2)]  # type: ignore[misc]
            self._types[key] = _TYPES.get(key, opened)
        names = {f"key{n}": key for n, key in enumerate(self._types)}
        fields = [
            (name, self._types[key], msgspec.NODEFAULT if key in ("input", "output") else None)
            for name, key in names.items()
        ]
        line = msgspec.defstruct(
            "Line", fields, rename=names, forbid_unknown_fields=True, kw_only=True, gc=False
        )
        self._decode = msgspec.json.Decoder(line).decode
        return True


def _is_plain(key: str) -> bool:
    """Whether msgspec takes this as the name of a field."""
    return key.isprintable() and '"' not in key and "\\" not in key
