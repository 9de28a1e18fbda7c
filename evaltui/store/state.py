"""Small things that the workspace remembers, such as where a reviewer left off."""

from typing import Any, TypeVar

import msgspec

from evaltui.store.db import Db, json_text

T = TypeVar("T")


def get(db: Db, key: str, kind: type[T]) -> T | None:
    value = db.value("SELECT value FROM state WHERE key = ?", [key])
    try:
        return None if value is None else msgspec.json.decode(value, type=kind)
    except msgspec.ValidationError:
        return None  # a convenience saved in another version's shape


def put(db: Db, key: str, value: Any) -> None:
    db.many("REPLACE INTO state VALUES (?, ?)", [(key, json_text(value))])


def drop(db: Db, key: str) -> None:
    db.many("DELETE FROM state WHERE key = ?", [(key,)])
