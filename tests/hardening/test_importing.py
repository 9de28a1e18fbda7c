"""Imports that stop, fail or meet each other."""

import threading
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from evaltui.ingest import importing, selecting
from evaltui.ingest.request import ImportOptions
from evaltui.model import Case, RunInfo
from evaltui.store import cases, runs
from evaltui.store.db import Db
from evaltui.workspace import Workspace
from tests.hardening.outside import refused
from tests.shop import SHOP, numbered

ROWS = numbered(12, score=0.5)
CHANGES = {
    "new": ([], ROWS),
    "grown": (ROWS[:5], ROWS),
    "grown at its top": (ROWS[7:], ROWS),
    "rewritten": (ROWS, [*ROWS[:9], ROWS[9] | {"output": "Other."}, *ROWS[10:]]),
    "shortened": (ROWS, ROWS[:9]),
}
BARS = ImportOptions(bars=["score>=0.8"])


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("evaltui.ingest.storing._BATCH_BYTES", 1000)


@contextmanager
def killed_before(transaction):
    """Yields a list that is not empty afterwards if there was such a transaction."""
    begin, begun, hit = Db._begin, count(), []

    def failing(db, conn):
        if next(begun) >= transaction:
            hit.append(True)
            raise Killed
        begin(db, conn)

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(Db, "_begin", failing)
        yield hit


def contents(ws):
    return [(run.name, run.state, run.bars, cases.bodies(ws.db, run.rows)) for run in ws.runs()]


def copies(ws):
    ws.db.value("SELECT 1")
    for n in count():
        ws.db.execute("VACUUM INTO ?", [str(path := ws.root / f"{n}.db")])
        copy = Workspace(ws.root, path, "ada")
        copy.db.execute("PRAGMA journal_mode = WAL")
        yield copy
        copy.db.close()


@pytest.mark.parametrize("change", CHANGES)
def test_wherever_an_import_stops_the_next_command_ends_it_alike(change, ws, load, write):
    old, new = CHANGES[change]
    if old:
        load(old)
    before, path, fresh = contents(ws), write("run.jsonl", new), copies(ws)
    importing.import_paths(whole := next(fresh), [path], BARS)
    after = contents(whole)
    for transaction, copy in enumerate(fresh):
        with killed_before(transaction) as hit:
            importing.import_paths(copy, [path], BARS)
        if not hit:
            break
        assert all(run.cases for run in copy.runs())
        if copy.runs():
            [run] = selecting.resolve(copy, None)
            assert run.name == "run" and run.checked == run.cases
            assert contents(copy) in (before, after), transaction
        importing.import_paths(copy, [path], BARS)
        assert contents(copy) == after, transaction
        assert copy.db.value("SELECT count(*) FROM cases") == sum(r.cases for r in copy.runs())
    assert transaction > 5


def test_a_resumed_import_has_all_of_its_configurations(ws, write, monkeypatch):
    def read(path, options):
        for label in "abc":
            yield RunInfo(label)
            yield from (Case(output=f"Answer {n}.") for n in range(6))

    monkeypatch.setattr("evaltui.readers.read", read)
    with killed_before(3):
        importing.import_paths(ws, [write("run.jsonl", SHOP)], ImportOptions())
    assert len(ws.runs()) < 3
    for _ in range(2):
        found = selecting.resolve(ws, None)
        assert [(run.name, run.cases) for run in found] == [(f"run/{x}", 6) for x in "abc"]


@pytest.mark.parametrize("change", CHANGES)
def test_imports_of_one_file_at_once_are_as_one(change, ws, load, write):
    old, new = CHANGES[change]
    if old:
        load(old)
    path, together, done = write("run.jsonl", new), threading.Barrier(3), []
    importing.import_paths(alone := next(copies(ws)), [path], BARS)

    def work():
        together.wait()
        own = Workspace(ws.root, reviewer="ada")
        done.extend(importing.import_paths(own, [path], BARS, lambda _: nap.wait(0.002)))

    nap, threads = threading.Event(), [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(done) == 3 and contents(ws) == contents(alone)


def test_a_file_that_fails_half_way_keeps_both_runs_and_passes_no_gate(load, cli, write):
    load(SHOP)
    with write("run.jsonl", numbered(3000)).open("a") as file:
        file.write('{"output": %s}\n' % ("[" * 300 + "]" * 300))
    refused(cli("import", "run.jsonl"), "line 3001", "are kept", "unfinished")
    listed = [(run["name"], run["complete"]) for run in cli("runs", "--json").rows]
    assert listed == [("run@1", True), ("run", False)]
    assert cli("cases", "--limit", "1").code == 0
    assert cli("gate", "--allow-unchecked", "--min-pass", "0").code == 1


@pytest.mark.parametrize("since", ["emptied", "deleted", "renamed"])
def test_an_import_that_cannot_be_resumed_bars_no_command(since, ws, write, cli):
    ws.db.value("SELECT 1")
    with killed_before(2):
        importing.import_paths(ws, [path := write("run.jsonl", ROWS)], ImportOptions())
    if since == "renamed":
        cli("runs", "rename", "run", "kept")
    else:
        path.write_text("") if since == "emptied" else path.unlink()
    assert len(cli("cases", "--json").rows) == 8
    assert [run["complete"] for run in cli("runs", "--json").rows] == [False]


def test_rows_that_a_killed_removal_left_go_with_the_next_import(ws, load):
    first, kept, last = (load(SHOP, name) for name in "abc")
    for run in (first, last):
        with killed_before(1):
            runs.remove(ws.db, run.id)
    assert ws.db.value("SELECT count(*) FROM cases") == 9
    load(SHOP, "b")
    for table in ("cases", "results"):
        assert [row for (row,) in ws.db.execute(f"SELECT row FROM {table} ORDER BY row")] == list(
            kept.rows
        )
