"""The real app, when its worker or the app itself is killed."""

import json
import os
import signal
import subprocess

from tests.mock_server import completion
from tests.terminal import EVALTUI, Terminal, wait_until_gone


def rows(count):
    return [{"id": f"q{n}", "input": "Why?", "output": f"Reply {n}."} for n in range(count)]


def test_following_goes_on_after_its_worker_is_killed(write):
    log = write("log.jsonl", rows(3))
    with Terminal([EVALTUI, str(log), "--follow"]) as terminal:
        terminal.wait("3 cases")
        listed = subprocess.check_output(["pgrep", "-P", str(terminal.process.pid)])
        os.kill(int(listed), signal.SIGKILL)
        with log.open("a") as file:
            file.write(json.dumps(rows(4)[-1]) + "\n")
        terminal.wait("4 cases")
        assert "● following" in terminal.text


def test_a_killed_app_leaves_no_judge_spending(load, server):
    load(rows(400))
    server.script = lambda call: completion('{"explanation": "", "verdict": "PASS"}', delay=0.2)
    env = {"EVALTUI_JUDGE_BASE_URL": server.url, "EVALTUI_JUDGE_MODEL": "m"}
    with Terminal([EVALTUI], env=env) as terminal:
        terminal.wait("400 cases")
        terminal.send("J")
        terminal.wait("1 call")
        terminal.send("j\rj\r")
        terminal.wait("400 calls")
        terminal.send("\r")
        terminal.wait("Judging")
        while not server.calls:
            terminal.read(0.05)
        worker = subprocess.check_output(["pgrep", "-nP", str(terminal.process.pid)]).strip()
        terminal.process.kill()
        wait_until_gone(int(worker))
        assert len(server.calls) < 200
