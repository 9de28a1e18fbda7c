import gzip
import json
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from evaltui.errors import EvaltuiError
from evaltui.ingest.following import Follower
from evaltui.ingest.request import ImportOptions, SampleSize
from evaltui.readers.tail import Tail
from evaltui.store import cases


def line(n, **more):
    return json.dumps({"id": f"c{n}", "input": f"Question {n}?", "output": "Yes."} | more) + "\n"


def append(path, *texts):
    with path.open("a") as file:
        file.write("".join(line(text) if isinstance(text, int) else text for text in texts))


def take(follower):
    return [problem for arrived in follower.poll() for problem in arrived.problems]


def ids(ws):
    (run,) = ws.runs()
    assert run.checked == run.cases
    return [stored.case.id for stored in cases.load(ws.db, run.rows)]


def shift(log):
    for old in sorted(log.parent.glob("log.jsonl.*"), key=lambda p: -int(p.name.split(".")[2])):
        parts = old.name.split(".")
        old.rename(old.with_name(".".join([*parts[:2], str(int(parts[2]) + 1), *parts[3:]])))
    return log.with_name("log.jsonl.1")


def rename(log):
    log.rename(shift(log))
    log.touch()


def copy_and_truncate(log):
    shutil.copy(log, shift(log))
    log.write_text("")


def compress(log):
    shift(log).with_suffix(".1.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()
    log.touch()


@pytest.fixture
def log(project):
    (project / "log.jsonl").touch()
    return project / "log.jsonl"


@pytest.mark.parametrize("seed", range(25))
def test_any_mix_of_writes_rotations_and_restarts_gives_each_line_once(log, seed):
    rng, tail, read, written, rest = random.Random(seed), Tail(log), [], 0, ""
    for _ in range(60):
        step = rng.random()
        if step < 0.5:
            count = rng.randint(1, 30)
            text = rest + "".join(map(line, range(written, written + count)))
            cut = len(text) - rng.choice([0, 0, 1, 20])
            append(log, text[:cut])
            written, rest = written + count, text[cut:]
        elif step < 0.7:
            append(log, rest)
            rest = ""
            rng.choice([rename, copy_and_truncate, compress])(log)
        elif step < 0.75:
            tail.close()
            tail = Tail(log, tail.cursors)
        else:
            read += [lines.text for lines in tail.poll()]
    append(log, rest)
    read += [lines.text for lines in tail.poll()]
    tail.close()
    found = [json.loads(text)["id"] for block in read for text in block.splitlines() if text]
    assert sorted(found) == sorted(f"c{n}" for n in range(written))


def test_a_half_written_line_waits_and_a_bad_one_is_named(ws, log):
    follower = Follower(ws, log, ImportOptions())
    append(log, 1, "not json\n", line(2)[:20])
    assert [problem.where for problem in take(follower)] == ["log.jsonl, line 2"]
    assert ids(ws) == ["c1"]
    append(log, line(2)[20:], line(3)[:9])
    assert take(follower) == []
    assert ids(ws) == ["c1", "c2"]
    assert [problem.where for problem in follower.close()] == ["log.jsonl, line 4"]


def test_a_line_cut_in_two_by_a_rotation_is_joined(ws, log):
    follower = Follower(ws, log, ImportOptions())
    append(log, 1, line(2)[:20])
    copy_and_truncate(log)
    append(log, line(2)[20:], 3)
    assert take(follower) == follower.close() == []
    assert ids(ws) == ["c1", "c2", "c3"]


def test_late_writes_to_a_renamed_or_moved_file_arrive(ws, log):
    follower = Follower(ws, log, ImportOptions())
    append(log, 1)
    take(follower)
    rename(log)
    append(log, 3)
    take(follower)
    append(log.with_name("log.jsonl.1"), 2)
    append(log, 4)
    log.rename(log.with_name("elsewhere"))
    take(follower)
    append(log, 5)
    take(follower)
    assert sorted(ids(ws)) == ["c1", "c2", "c3", "c4", "c5"]


def test_a_writer_that_keeps_its_offset_after_truncation(ws, log):
    follower = Follower(ws, log, ImportOptions())
    with log.open("w", buffering=1) as writer:
        writer.write(line(1))
        take(follower)
        copy_and_truncate(log)
        writer.write(line(2))
    assert take(follower) == []
    assert ids(ws) == ["c1", "c2"]


def test_old_rotations_and_other_logs_stay_out_and_equal_lines_all_count(ws, log):
    append(log.with_name("log.jsonl.1"), 0)
    follower = Follower(ws, log, ImportOptions())
    append(log.with_name("log-errors.jsonl"), 9)
    append(log, 1, 1)
    take(follower)
    rename(log)
    append(log, 1)
    take(follower)
    assert ids(ws) == ["c1"] * 3


def test_imports_restarts_and_a_second_follower_double_nothing(ws, cli, log):
    append(log, 1, 2)
    cli("import", log)
    append(log, 3)
    first, second = Follower(ws, log, ImportOptions()), Follower(ws, log, ImportOptions())
    take(first), take(second)
    append(log, 4)
    cli("import", log)
    append(log, 5)
    take(second), take(first)
    first.close(), second.close()
    append(log, 6)
    compress(log)
    append(log, 7)
    take(Follower(ws, log, ImportOptions()))
    assert ids(ws) == [f"c{n}" for n in range(1, 8)]


def test_other_column_names_are_read_as_an_import_reads_them(ws, log):
    append(log, json.dumps({"question": "Q?", "answer": "gold", "prediction": "mine"}) + "\n")
    follower = Follower(ws, log, ImportOptions())
    take(follower)
    append(log, json.dumps({"question": "R?", "answer": "gold", "error": "timeout"}) + "\n")
    take(follower)
    found = [stored.case for stored in cases.load(ws.db, ws.runs()[0].rows)]
    assert [(c.output, c.reference) for c in found] == [("mine", ["gold"]), (None, ["gold"])]


def test_a_followed_sample_is_the_imported_one(ws, load, log):
    rows = [{"input": f"Q{n}", "output": "A"} for n in range(60)]
    follower = Follower(ws, log, ImportOptions(sample=SampleSize(share=0.3)))
    for start in range(0, 60, 7):
        append(log, *(json.dumps(row) + "\n" for row in rows[start : start + 7]))
        take(follower)
    load(rows, sample=SampleSize(share=0.3))
    followed, imported = ([s.case.input for s in cases.load(ws.db, run.rows)] for run in ws.runs())
    assert followed == imported
    assert 8 < len(followed) < 30


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"input,output\nQ,A\n", "JSON Lines"),
        (line(1).encode("utf-16"), "UTF-8"),
        (b'{"output": "A"}\r' * 2, "line feeds"),
    ],
)
def test_a_log_that_cannot_be_followed_is_refused(ws, log, content, why):
    log.write_bytes(content)
    with pytest.raises(EvaltuiError, match=why):
        Follower(ws, log, ImportOptions())


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGTERM")
def test_the_command_keeps_up_with_a_thousand_cases_a_second(ws, log):
    argv = [sys.executable, "-m", "evaltui", "import", "--follow", "--json", str(log)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        assert "Following" in child.stderr.readline()
        for start in range(0, 1500, 50):
            append(log, *range(start, start + 50))
            rename(log) if start % 400 == 200 else time.sleep(0.05)
        append(log, line(1500)[:25])
        child.send_signal(signal.SIGTERM)
        out, err = child.communicate(timeout=60)
    assert child.returncode == 0
    assert json.loads(out.splitlines()[-1])["cases"] == 1500
    assert "half written" in err
    assert sorted(ids(ws)) == sorted(f"c{n}" for n in range(1500))


async def test_arriving_cases_never_move_the_one_on_screen(ws, open_app, log):
    from evaltui.tui.app import ReviewApp
    from evaltui.tui.review.following import start_following

    append(log, 1, 2, 3)
    app = ReviewApp(ws)
    start_following(app, log, ImportOptions())
    async with open_app(app=app) as user:
        await user.until("3 cases")
        await user.press("j")
        before = app.home.case.case.id
        append(log, *(line(n, passed=False, feedback=-1) for n in range(10, 20)))
        rename(log)
        append(log, line(20, error="timeout"), line(21)[:9])
        await user.until("11 failing")
        assert "14 cases" in user.text
        assert "following" in user.text
        assert app.home.case.case.id == before
        await user.press("2")
        assert f"{before} scored 2" in user.text


async def test_the_header_shows_an_alarm_while_it_holds(ws, open_app, log):
    from evaltui.tui.app import ReviewApp
    from evaltui.tui.review.following import start_following

    def add_days(days, passed):
        for day in days:
            stamp = f"2026-03-{day:02}T10:00:00Z"
            append(log, *(line(day * 100 + n, passed=passed, timestamp=stamp) for n in range(30)))

    add_days(range(1, 9), True)
    app = ReviewApp(ws)
    start_following(app, log, ImportOptions())
    async with open_app(app=app, size=(80, 24)) as user:
        await user.until("240 cases")
        assert "▲" not in user.text
        add_days([9], False)
        await user.until("▲ Pass rate fell 100% → 0% since 9 Mar")
