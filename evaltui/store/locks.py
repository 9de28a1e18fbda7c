"""Wait for SQLite's locks, and lock out other processes for longer than a transaction."""

import math
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path


def when_free(
    conn: sqlite3.Connection, sql: str, seconds: float, waiting: Callable[[], object] = lambda: None
) -> None:
    """Run a statement as soon as the lock that it needs is free."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            conn.execute(sql)
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
        waiting()
        time.sleep(0.0005)


@contextmanager
def exclusive(database: Path, job: str, waiting: Callable[[], object]) -> Iterator[None]:
    """The lock is SQLite's on an empty file, so it ends with its process, however that ends."""
    folder = database.with_name(f"{database.name}-locks")
    folder.mkdir(exist_ok=True)
    path = folder / f"{zlib.crc32(job.encode()) % 256:02x}"
    with closing(sqlite3.connect(path, timeout=0.1, isolation_level=None)) as lock:
        for sql in ("PRAGMA journal_mode = OFF", "BEGIN IMMEDIATE"):
            when_free(lock, sql, math.inf, waiting)
        yield
