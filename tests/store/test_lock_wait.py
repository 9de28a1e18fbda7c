import sqlite3
from contextlib import closing

from evaltui.store import db


def test_a_long_wait_for_the_lock_is_announced(load, ws, cli, write, monkeypatch):
    load([{"input": "Q?", "output": "A"}])
    monkeypatch.setattr(db, "_SILENT_SECONDS", 0.01)
    monkeypatch.setattr(db, "_WAIT_SECONDS", 0.1)
    with closing(sqlite3.connect(ws.db_path)) as other:
        other.execute("BEGIN IMMEDIATE")
        ran = cli("import", write("new.jsonl", [{"input": "R?", "output": "B"}]))
    assert ran.code == 2 and "Another program has locked" in ran.err and "Close that" in ran.err
