"""A lock between processes, for work that is longer than a transaction."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from evaltui.store.db import Db


@contextmanager
def exclusive(db: Db, job: str, waiting: Callable[[], object]) -> Iterator[None]:
    """The lock is SQLite's on an empty file, so it ends with its process, however that ends."""
    folder = db.path.with_name(f"{db.path.name}-locks")
    folder.mkdir(exist_ok=True)
    path = folder / f"{zlib.crc32(job.encode()) % 256:02x}"
    with closing(sqlite3.connect(path, timeout=0.1, isolation_level=None)) as lock:
        while True:
            try:
                lock.execute("PRAGMA journal_mode = OFF")
                lock.execute("BEGIN IMMEDIATE")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                waiting()
        yield
