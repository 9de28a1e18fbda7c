"""Kill the installed command at random moments, and check that nothing is lost.

    python -m benchmarks.kills [--kills 200] [--seed N] [--cases 3200]

Half of the kills take the main process alone, so that its workers have to leave by themselves.
Only kills that found the program running are counted. The first fault ends the run.
"""

import argparse
import hashlib
import json
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from unittest import mock

from benchmarks.make_run import write_run
from benchmarks.timing import Figures, show, spell
from evaltui import golden
from evaltui.store import schema
from evaltui.store.db import Db
from tests.hardening.crowd import crowd
from tests.hardening.outside import DB, query, run, start, survivors, until
from tests.mock_server import MockServer
from tests.terminal import EVALTUI, Terminal

# So that no earlier save hides a loss, and there is a sentence to mark.
UNTOUCHED = "is:unreviewed -is:golden -is:ruled -check:reviewer_mark -check:empty_output"
MARK, RULE, REASON = "}m", "!", "as agreed"
MOVES = {"verdicts": set("12345"), "marks": {MARK}, "rulings": {RULE}, "promotions": {"g"}}
ACKNOWLEDGED = {
    "verdicts": r"Last: (case-\d{7}) scored (\d)",
    "marks": r"Last: (case-\d{7}) marked",
    "rulings": r"Last: (case-\d{7}) ruled (pass|fail)",
    "promotions": r"Last: (case-\d{7}) is golden",
}
IMPORT = ("import", "run.jsonl", "--pass", "score>=0.6")


def contents(path: Path) -> list[tuple]:
    """Each run with its cases and their verdicts, in order."""
    found = []
    for run_id, *described in query(path, "SELECT id, name, state, cases, bars FROM runs"):
        sql = f"""SELECT body, verdict, severity FROM cases LEFT JOIN results USING (row)
                  WHERE row >> 32 = {run_id} ORDER BY row"""
        found.append((*described, hashlib.sha256(repr(query(path, sql)).encode()).hexdigest()))
    return found


class Trial:
    """Each job is a generator that kills once, and checks, for each value that it yields."""

    def __init__(self, scratch: Path, seed: int, cases: int) -> None:
        self.scratch, self.rng = scratch, random.Random(seed)
        self.tally: Counter[str] = Counter()
        write_run(scratch / "all.jsonl", cases, seed)
        self.lines = (scratch / "all.jsonl").read_text().splitlines(keepends=True)

    def project(self, lines: list[str]) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        (folder / "run.jsonl").write_text("".join(lines))
        if lines:
            run(folder, *IMPORT)
        return folder

    def copy(self, folder: Path) -> Path:
        copy = folder.with_suffix(".copy")
        shutil.rmtree(copy, ignore_errors=True)
        return shutil.copytree(folder, copy)

    def kill(self, process: subprocess.Popen, folder: Path) -> bool:
        """Whether the program was still running."""
        alone = self.rng.random() < 0.5
        if process.poll() is None:
            with suppress(ProcessLookupError):
                (os.kill if alone else os.killpg)(process.pid, signal.SIGKILL)
        hit = process.wait() == -signal.SIGKILL
        assert hit or not process.returncode, f"it failed by itself, with {process.returncode}"
        assert not (left := survivors(process.pid)), f"workers stayed: {left}"
        self.tally["alone"] += hit and alone
        # On a copy, so that it is evaltui that meets the files as the kill left them.
        if (folder / DB).exists():
            assert query(self.copy(folder) / DB, "PRAGMA integrity_check") == [("ok",)]
        return hit

    def interrupted(self, original: Path, *arguments: str) -> Iterator[tuple[bool, Path]]:
        """The first copy is left to finish, which tells how long the database is in use."""
        lasts = None
        while True:
            folder = shutil.copytree(original, self.scratch / f"{original.name}-killed")
            process = start(folder, *arguments)
            until((folder / f"{DB}-wal").exists, process)
            began = time.monotonic()
            if lasts is None:
                assert process.wait() == 0
                lasts = time.monotonic() - began
            else:
                time.sleep(lasts * self.rng.random() ** 1.5)  # the riskiest steps come early
            yield self.kill(process, folder), folder
            shutil.rmtree(folder)

    def importing(self, old: list[str], new: list[str]) -> Iterator[bool]:
        original = self.project(old)
        before = contents(original / DB) if old else []
        (original / "run.jsonl").write_text("".join(new))
        kills = self.interrupted(original, *IMPORT)
        after = contents(next(kills)[1] / DB)
        assert after[-1][:3] == ("run", "ready", len(new))
        for hit, folder in kills:
            if run(folder, "runs", "--json"):
                run(folder, "cases", "--limit", "1")
                found = contents(folder / DB)
                assert found in (before, after), f"half done: {found}, and not {after}"
            run(folder, *IMPORT)
            assert (found := contents(folder / DB)) == after, f"{found}, and not {after}"
            assert query(folder / DB, "SELECT count(*) FROM cases") == [(sum(r[2] for r in after),)]
            yield hit

    def reviewing(self, *moves: str) -> Iterator[bool]:
        """A move is the keys of one save. One project throughout, so each start follows a kill."""
        shown: dict[str, set] = {kind: set() for kind in ACKNOWLEDGED}
        folder, made = self.project(self.lines), []

        def note(screen: str) -> None:
            for kind, pattern in ACKNOWLEDGED.items():
                new = set(re.findall(pattern, screen)) - shown[kind]
                shown[kind] |= new
                self.tally[kind] += len(new)

        while True:
            with Terminal([EVALTUI, "--filter", UNTOUCHED], cwd=folder, size=(120, 20)) as terminal:
                terminal.wait("─ Output")
                *answered, last = islice(cycle(moves), self.rng.randint(4, 13))
                for move in answered:
                    said = re.findall(r"Last: .*", terminal.text)
                    press(terminal, move)
                    terminal.wait(
                        lambda now, said=said: re.findall(r"Last: .*", now) not in (said, [])
                    )
                    note(terminal.text)
                    if move == moves[-1]:
                        time.sleep(0.12)  # or the next round of keys would count as held
                press(terminal, last)
                terminal.read(self.rng.uniform(0, 0.01))
                hit = self.kill(terminal.process, folder)
                terminal.read(0)
                note(terminal.text)
            made += [*answered, last]
            check_reviews(folder, shown, made)
            yield hit

    def judging(self) -> Iterator[bool]:
        cases = min(100, len(self.lines) // 10)
        original = self.project(self.lines[:cases])
        with MockServer(delay=0.01) as server:
            judge = "judge", "--rubric", "helpful", "--model", "m", "--base-url", server.url, "-y"
            while True:
                folder = self.copy(original)
                folder = folder.rename(tempfile.mkdtemp(dir=self.scratch))
                server.calls.clear()
                process, calls = start(folder, *judge), self.rng.randint(1, cases)
                until(lambda calls=calls: len(server.calls) >= calls, process)
                time.sleep(self.rng.uniform(0, 0.03))
                hit = self.kill(process, folder)
                run(folder, *judge)
                listed = map(json.loads, run(folder, "cases", "--json").splitlines())
                assert [case["scores"]["helpful"] for case in listed] == [5] * cases
                self.tally["repaid"] = max(self.tally["repaid"], len(server.calls) - cases)
                yield hit

    def migrating(self) -> Iterator[bool]:
        original = self.project(self.lines)
        (original / "labels.jsonl").write_text('{"id":"case-0000001","reviewer":"a","score":2}\n')
        run(original, "reviews", "import", "labels.jsonl")
        whole, reviews = contents(original / DB), run(original, "reviews", "export")
        first_version(original / DB)
        for hit, folder in self.interrupted(original, "runs"):
            assert run(folder, "reviews", "export") == reviews
            copy = folder / f"{DB}.v1.bak"
            assert contents(folder / DB) == contents(copy) == whole
            versions = [query(path, "PRAGMA user_version") for path in (copy, folder / DB)]
            assert versions == [[(1,)], [(len(schema.MIGRATIONS),)]]
            assert not list(copy.parent.glob("*.new*"))
            yield hit

    def jobs(self) -> dict[str, Iterator[bool]]:
        lines, half = self.lines, len(self.lines) // 2
        rewritten = lines.copy()
        rewritten[-half // 2] = lines[0].replace("case-", "other-")
        return {
            "importing a new file": self.importing([], lines),
            "importing a file that grew": self.importing(lines[:half], lines),
            "importing a file that grew at its top": self.importing(lines[half:], lines),
            "importing a rewritten file": self.importing(lines, rewritten),
            "scoring": self.reviewing(*"12345"),
            "marking": self.reviewing(MARK, "2", MARK, "4"),
            "ruling": self.reviewing(RULE, "2", RULE, "4"),
            "promoting": self.reviewing(*"g2g4"),
            "judging": self.judging(),
            "migrating": self.migrating(),
        }


def press(terminal: Terminal, move: str) -> None:
    """A ruling's dialogs are waited for, so that a kill comes as its last key is handled."""
    if move == RULE:
        for keys, then in (("!", "Rule on"), ("\r", "Why it"), (REASON, REASON)):
            terminal.send(keys)
            terminal.wait(then)
        move = "\r"
    terminal.send(move)


def check_reviews(folder: Path, shown: dict[str, set], made: list[str]) -> None:
    """What the screen acknowledged is stored once, and in force."""

    def listed(query: str) -> dict[str, dict]:
        lines = run(folder, "cases", "--json", "--filter", query).splitlines()
        return {case["id"]: case for case in map(json.loads, lines)}

    events: dict[str, list[dict]] = defaultdict(list)
    for event in map(json.loads, run(folder, "reviews", "export").splitlines()):
        events[event.get("kind")].append(event)
    saved = {
        "verdicts": [(e["case_id"], f"{e['score']:g}") for e in events["verdict"]],
        "marks": [e["case_id"] for e in events["mark"]],
        "rulings": [(e["case_id"], e["verdict"]) for e in events["ruling"] if e["text"] == REASON],
        "promotions": [entry.id for entry in golden.load(folder / "golden.jsonl").entries],
    }
    for kind, kept in saved.items():
        pressed = sum(move in MOVES[kind] for move in made)
        assert shown[kind] or not pressed, f"no {kind} were acknowledged"
        assert shown[kind] <= set(kept), f"{kind} were lost: {shown[kind] - set(kept)}"
        assert len(set(kept)) == len(kept) <= pressed, f"{kind} are doubled: {kept}"
    scores = {id: f"{c['reviews'][0]['score']:g}" for id, c in listed("is:reviewed").items()}
    assert sorted(scores.items()) == sorted(saved["verdicts"])
    if marked := saved["marks"]:
        assert sorted(listed("check:reviewer_mark")) == sorted(marked)
    if ruled := saved["rulings"]:
        assert sorted((id, c["verdict"]) for id, c in listed("is:ruled").items()) == sorted(ruled)


def first_version(path: Path) -> None:
    """Rebuild a database as the first migration alone would have made it."""
    now = path.rename(path.with_name("now.db"))
    with mock.patch.object(schema, "MIGRATIONS", schema.MIGRATIONS[:1]), closing(Db(path)) as db:
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        db.execute("ATTACH ? AS now", [str(now)])
        for (table,) in tables:
            if "sqlite" not in table:
                names = ", ".join(c[1] for c in db.execute(f"PRAGMA main.table_info({table})"))
                db.execute(f"INSERT INTO main.{table} SELECT {names} FROM now.{table}")
    now.unlink()


def measure(kills: int = 200, seed: int = 1, cases: int = 3200) -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(Path(scratch), seed, cases)
        jobs = trial.jobs()
        for name, job in jobs.items():
            with closing(job):
                hits = 0
                while hits < kills / len(jobs):
                    hits += next(job)
            yield f"Kills while {name}, all survived", str(hits)
        write_run(trial.scratch / "large.jsonl", 100_000, seed + 1)
        waits = crowd(trial.scratch, "all.jsonl", "large.jsonl", presses=25)
    yield "Kills of the main process alone, with no worker left", str(trial.tally["alone"])
    for kind in ACKNOWLEDGED:
        yield f"Acknowledged {kind}, all kept", str(trial.tally[kind])
    yield "Most judge calls made again after one kill", str(trial.tally["repaid"])
    yield "Verdicts by four apps during an import of 100,000, all kept", str(len(waits))
    yield "Their keys: median, slowest", f"{spell(median(waits))}, {spell(max(waits))}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=3200)
    show(measure(**vars(parser.parse_args())))
