"""Bring a database up to date, by the numbered files in `migrations/`."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from pathlib import Path

from evaltui.errors import EvaltuiError
from evaltui.store import journal, library, locks

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
APPLICATION_ID = 0x45565455  # "EVTU"
_JOURNAL_SECONDS = 10  # by itself, a change of journal does not wait for another process

Write = Callable[[], AbstractContextManager[None]]


def prepare(conn: sqlite3.Connection, path: Path, write: Write) -> None:
    shared = journal.on_network(path)
    version = _version(conn, path)
    if shared:  # it may have been made on a local disk, and moved
        locks.when_free(conn, "PRAGMA journal_mode = DELETE", _JOURNAL_SECONDS)
    conn.execute("PRAGMA synchronous = FULL")
    conn.execute("PRAGMA journal_size_limit = 67108864")
    if version == len(MIGRATIONS):
        return
    if not version:
        # Large pages load long cases twice as fast, and cannot be chosen later.
        conn.execute("PRAGMA page_size = 32768")
        if not shared:
            locks.when_free(conn, "PRAGMA journal_mode = WAL", _JOURNAL_SECONDS)
    with write():
        # Another process may have migrated it while this one waited for the lock.
        if (version := _version(conn, path)) < len(MIGRATIONS):
            if version:
                _back_up(path, version)
            _migrate(conn)


def _version(conn: sqlite3.Connection, path: Path) -> int:
    version, owner, tables = conn.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise EvaltuiError(f"{path} is another program's database. Name a new file with --db.")
    if version > len(MIGRATIONS):
        raise EvaltuiError(f"{path} was written by a newer evaltui. Upgrade evaltui to open it.")
    return int(version)


def _back_up(path: Path, version: int) -> None:
    """The copy gets its name only once it is whole."""
    copy = path.with_name(f"{path.name}.v{version}.bak")
    partial = copy.with_name(f"{copy.name}.new")
    partial.unlink(missing_ok=True)
    try:
        partial.touch(path.stat().st_mode)
        with closing(sqlite3.connect(path)) as old, closing(sqlite3.connect(partial)) as new:
            new.execute("PRAGMA journal_mode = OFF")
            old.backup(new)
        partial.replace(copy)
    finally:
        partial.unlink(missing_ok=True)


def _migrate(conn: sqlite3.Connection) -> None:
    sqlite_utils = library.load()
    migrations = sqlite_utils.Migrations("evaltui")
    for script in MIGRATIONS:
        sql = script.read_text(encoding="utf-8")
        migrations(name=script.stem)(lambda db, sql=sql: db.executescript(sql))
    migrations.apply(library.database(conn))
    conn.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    conn.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
