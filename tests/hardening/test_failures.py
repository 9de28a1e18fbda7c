"""When the machine or the user's set-up fails us: a short message, and nothing lost or left."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from evaltui.store import journal, schema
from evaltui.store.db import Db
from tests.hardening.outside import DB, members, query, refused, start, survivors, until
from tests.shop import SHOP, numbered, scores_given
from tests.terminal import EVALTUI, Terminal

RESTORED = (b"\x1b[?1049l", b"\x1b[?25h", b"\x1b[?1000l")  # main screen, cursor, no mouse


@pytest.fixture
def reviewed(write, command, project):
    """Imported by other processes, so that this one holds no connection."""
    command("import", write("run.jsonl", SHOP))
    labels = write("labels.jsonl", [{"id": "wrong", "reviewer": "bo", "score": 2}])
    assert command("reviews", "import", labels).code == 0
    return project / DB


@pytest.fixture
def scratch(project, monkeypatch):
    """Where the command puts its temporary files."""
    (folder := project / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_a_full_disk_leaves_the_last_good_run_in_front(reviewed, write, command, cli):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    write("run.jsonl", numbered(2000, context=["word " * 200]))
    refused(command("import", "run.jsonl", preexec_fn=small_disk), "evaltui.db", "free space")
    assert [(run["name"], run["cases"]) for run in cli("runs", "--json").rows] == [("run", 3)]
    assert scores_given(cli) == {"wrong": [2]}


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_verdict_that_the_disk_refuses_is_not_acknowledged(reviewed, cli):
    with Terminal([EVALTUI]) as terminal:
        terminal.wait("3 cases")
        pid, limit = terminal.process.pid, resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, limit[1]))
        terminal.send("3")
        terminal.wait("Not saved")
        assert "scored 3" not in terminal.text
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limit)
        terminal.send("4")
        terminal.wait("scored 4")
    assert sorted(s for given in scores_given(cli).values() for s in given) == [2, 4]


async def test_a_verdict_is_not_acknowledged_into_a_deleted_database(load, open_app, ws):
    async with open_app(load(SHOP)) as user:
        shutil.rmtree(ws.db_path.parent)
        await user.press("2")
        assert "moved or deleted" in user.text and "scored 2" not in user.text


@pytest.mark.parametrize("used", [False, True])
def test_a_read_only_folder(used, write, cli, monkeypatch):
    # Root may write anywhere, so it takes another's id, which cannot enter pytest's folders.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(write("run.jsonl", SHOP), folder)
        cli("import", "run.jsonl")  # loads the modules while they can be read
        if used:
            (folder / DB).parent.mkdir()
            query(DB, f"VACUUM INTO '{folder / DB}'")
            (folder / DB).with_name(".gitignore").write_text("*\n")
        monkeypatch.chdir(folder)
        for path in [*folder.rglob("*"), folder]:
            path.chmod(0o555)
        user = os.geteuid()
        os.seteuid(user or 65534)
        try:
            done = cli("import", "run.jsonl", "--name", "other")
        finally:
            os.seteuid(user)
        refused(done, ".evaltui", "--db")


def test_a_damaged_database_names_a_remedy_that_works(reviewed, cli, project):
    [(page,)] = query(reviewed, "SELECT rootpage FROM sqlite_master WHERE name = 'cases'")
    with reviewed.open("r+b") as file:
        file.seek((page - 1) * query(reviewed, "PRAGMA page_size")[0][0])
        file.write(random.Random(1).randbytes(4096))
    refused(cli("cases", "--json"), str(reviewed), "damaged", "reviews export --keep-personal")
    (project / "reviews.jsonl").write_text(cli("reviews", "export", "--keep-personal").out)
    reviewed.parent.rename(project / "aside")
    cli("import", "run.jsonl")
    cli("reviews", "import", "reviews.jsonl")
    assert scores_given(cli) == {"wrong": [2]}


@pytest.mark.parametrize(
    "sql",
    [
        'UPDATE cases SET body = \'{"id": "wr\'',
        "UPDATE runs SET info = CAST(x'7bff' AS TEXT)",
        "UPDATE results SET assessment = '{\"verd'",
    ],
)
def test_damage_that_sqlite_cannot_see(sql, load, ws, cli):
    load(SHOP)
    ws.db.execute(sql)
    refused(cli("cases", "--json"), "damaged")


@pytest.mark.parametrize(
    ("sql", "words"),
    [("PRAGMA user_version = 999", "Upgrade"), ("PRAGMA application_id = 7", "another program")],
)
def test_a_database_that_is_not_ours_to_open_is_left_untouched(sql, words, load, ws, cli):
    load(SHOP)
    ws.db.execute(sql)
    ws.db.close()
    before = ws.db_path.read_bytes()
    refused(cli("import", "run.jsonl"), words)
    assert ws.db_path.read_bytes() == before


def test_a_file_that_is_no_database_is_left_untouched(write, cli):
    path = write("run.jsonl", SHOP)
    before = path.read_bytes()
    refused(cli("--db", path, "import", path), "not a SQLite database")
    assert path.read_bytes() == before


def test_a_migration_backs_up_first_and_is_all_or_nothing(load, ws, project, monkeypatch):
    load(SHOP)
    ws.db.close()
    version, script = len(schema.MIGRATIONS), project / "900_next.sql"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, script])
    script.write_text("DELETE FROM cases; DELETE FROM nothing;")
    with pytest.raises(sqlite3.OperationalError):
        ws.runs()
    state = "SELECT user_version, (SELECT count(*) FROM cases) FROM pragma_user_version"
    assert query(ws.db_path, state) == [(version, 3)]
    script.write_text("DELETE FROM cases;")
    ws.runs()
    assert query(ws.db_path, state) == [(version + 1, 0)]
    assert query(project / f"{DB}.v{version}.bak", state) == [(version, 3)]


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize(
    ("kinds", "mode"),
    [
        (["nfs4"], "delete"),
        (["autofs", "cifs"], "delete"),
        (["fuse.sshfs"], "delete"),
        (["xfs"], "wal"),
    ],
)
def test_the_journal_suits_the_file_system(kinds, mode, moved, project, monkeypatch):
    with closing(Db(project / "a.db")) as db:
        if moved:
            assert db.value("PRAGMA journal_mode") == "wal"
            db.close()
        mounts = [("/", "nfs"), (f"{project}/a", "nfs"), *((str(project), kind) for kind in kinds)]
        monkeypatch.setattr(journal, "_mounts", lambda: mounts)
        assert db.value("PRAGMA journal_mode") == mode


def test_with_no_terminal_the_file_is_imported_and_the_way_on_is_named(write, cli):
    refused(cli(write("run.jsonl", SHOP)), "needs a terminal", "evaltui cases")
    refused(cli(), "needs a terminal")
    assert len(cli("cases", "--json").rows) == 3


@pytest.mark.parametrize("arguments", [["cases", "--json"], ["cases"], ["gate"], ["--help"]])
def test_a_closed_pipe_is_silent_and_is_no_failed_gate(arguments, load, project):
    load(SHOP)
    reader, writer = os.pipe()
    os.close(reader)
    process = start(project, *arguments, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 141)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_an_import_and_its_workers(number, write, project, scratch):
    rows = numbered(6000, context=["Boots come back within 60 days. " * 9], output="In 90 days.")
    with write("run.jsonl", rows).open() as cases:
        process = start(project, "import", "-", stdin=cases, stderr=subprocess.PIPE)
    until((project / f"{DB}-wal").exists, process)
    if os.cpu_count() > 1 and number == signal.SIGTERM:
        until(lambda: len(members(process.pid)) > 1, process)
    os.killpg(process.pid, number)
    assert process.communicate()[1].strip() == b"evaltui: Interrupted. What was finished is saved."
    assert process.returncode == 128 + number
    assert not survivors(process.pid) and not list(scratch.iterdir())


def test_ctrl_c_waits_until_a_job_has_been_handed_to_the_pool():
    program = """
import signal
from concurrent.futures import ProcessPoolExecutor
from evaltui.cli.process import ending_well
from evaltui.ingest.process_pool import spread
submit = ProcessPoolExecutor.submit
def interrupted(*arguments):
    signal.raise_signal(signal.SIGINT)
    future = submit(*arguments)
    print("handed over")
    return future
ProcessPoolExecutor.submit = interrupted
with ending_well():
    list(spread(abs, [1, 2]))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.stdout, done.returncode) == ("handed over\n", 130)


def test_ctrl_c_is_not_lost_while_a_worker_is_forked():
    program = """
import os, signal, time
from evaltui.cli.process import ending_well
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
with ending_well():
    os.fork() or os._exit(0)
    for _ in range(2000):
        time.sleep(0.01)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr == "evaltui: Interrupted. What was finished is saved.\n"
    assert done.returncode == 130


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_the_app_restores_the_terminal(number, project, scratch):
    with Terminal([EVALTUI, "demo"]) as terminal:
        terminal.wait("Made-up samples")
        terminal.raw.clear()
        terminal.process.send_signal(number)
        assert terminal.exit_code() == 128 + number
        assert all(code in terminal.raw for code in RESTORED) and b"Traceback" not in terminal.raw
        assert not survivors(terminal.process.pid) and not list(scratch.iterdir())


def test_a_terminal_that_closes_leaves_nothing_running(project, scratch):
    with Terminal([EVALTUI, "demo"]) as terminal:
        terminal.wait("Made-up samples")
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), terminal._fd)
        assert terminal.process.wait(20) == 128 + signal.SIGHUP
        assert not survivors(terminal.process.pid) and not list(scratch.iterdir())


def test_a_tiny_window_and_a_terminal_that_is_not_utf8(load, cli):
    load(SHOP)
    with Terminal([EVALTUI], size=(12, 3), env={"PYTHONIOENCODING": "latin-1"}) as terminal:
        terminal.wait("run")
        os.write(terminal._fd, b"\xe9")
        terminal.settle()
        terminal.send("2\x03")
        assert terminal.exit_code() == 0
        assert all(code in terminal.raw for code in RESTORED) and b"\\u" not in terminal.raw
    assert scores_given(cli) == {"wrong": [2]}


def test_files_get_utf8_whatever_the_locale(write, command):
    rows = [{"id": "界", "output": "é", "passed": False}]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = command("cases", write("run.jsonl", rows), env=os.environ | ascii_only, encoding="utf-8")
    assert done.code == 0 and "界" in done.out


def test_names_that_are_not_utf8(write, cli):
    try:
        paths = [write(os.fsdecode(name), SHOP) for name in (b"caf\xe9.jsonl", b"caf\xe8.jsonl")]
    except OSError:
        pytest.skip("this file system has no such names")
    assert [run["name"] for run in cli("import", *paths, "--json").rows] == [r"caf\xe9", r"caf\xe8"]
    assert len(cli("cases", paths[0].stem, "--json").rows) == 3
    refused(cli("cases", "--filter", paths[0].stem), "not UTF-8")
