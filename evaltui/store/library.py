"""sqlite-utils, loaded when it is first needed and without the data frame libraries.

It runs the migrations and serves the ordinary tables. The rest is raw SQL, because:

- `insert_all` takes 1.6 times as long as `executemany` on cases, results and additions;
- reopening and keys use runs, state and reviews, and importing the library takes two frames;
- `get` takes ten times as long to look up a cached reply, which is done for each case;
- lists, filters and figures are joins, to which it adds nothing.
"""

import sqlite3
import sys
import threading
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database as Database


class _WithoutDataFrames:
    """Hides numpy and pandas from one thread. Another may be importing them at the same time."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in ("numpy", "pandas") and threading.get_ident() == self._thread:
            raise ModuleNotFoundError(name)


@cache
def load() -> ModuleType:
    """It imports them wherever it finds them, only to know their types, at thrice the time."""
    finder = _WithoutDataFrames()
    sys.meta_path = [finder, *sys.meta_path]
    try:
        import sqlite_utils
    finally:
        sys.meta_path = [other for other in sys.meta_path if other is not finder]
    return sqlite_utils


def database(conn: sqlite3.Connection) -> "Database":
    db: Database = load().Database(conn, execute_plugins=False, recursive_triggers=False)
    return db
