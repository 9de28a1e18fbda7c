"""The installed command, in a real pseudo-terminal."""

import json
import re
import subprocess
import sys

import pytest

from tests.shop import SHOP, scores_given
from tests.terminal import EVALTUI, Terminal


def test_a_verdict_survives_the_terminal_dying(write, cli):
    hostile = {
        "id": "odd",
        "input": "Q?",
        "output": "[/INST] \x1b]52;c;aGk=\x07 \u202etxt",
        "score": 0.2,
    }
    write("run.jsonl", [*SHOP, hostile])
    with Terminal([EVALTUI, "run.jsonl"]) as terminal:
        terminal.wait("Only unworn ones")
        terminal.send("2")
        terminal.wait("wrong scored 2")
        assert "[/INST]" in terminal.text
        assert b"\x1b]52" not in terminal.raw and "\u202e".encode() not in terminal.raw
    assert scores_given(cli) == {"wrong": [2]}
    with Terminal([EVALTUI], size=(80, 24), env={"NO_COLOR": "1"}) as terminal:
        terminal.wait("[/INST]")
        terminal.send("fq")
        assert terminal.exit_code() == 0
        assert "1 reviewed, 0 promoted, 2 remaining." in terminal.text


def test_cases_can_come_through_a_pipe(project):
    (project / "in").write_text(json.dumps(SHOP[1]))
    with Terminal(["sh", "-c", f"cat in | '{EVALTUI}' -"]) as terminal:
        terminal.wait("Only unworn ones")
        terminal.send("q")
        assert terminal.exit_code() == 0


def test_a_file_with_no_usable_case_exits_2(write):
    write("run.jsonl", [{"input": "Q?"}])
    with Terminal([EVALTUI, "run.jsonl"]) as terminal:
        assert terminal.exit_code() == 2
        assert "output" in terminal.text and "Traceback" not in terminal.text


def test_the_demo_opens_on_a_marked_number_and_leaves_nothing(project):
    with Terminal([EVALTUI, "demo"]) as terminal:
        terminal.wait("Made-up samples")
        assert re.search(r"1/\d .*\d.* no source", terminal.text)
        terminal.wait("Before, in support-v1")
        terminal.send("2q")
        assert terminal.exit_code() == 0
    assert list(project.iterdir()) == []


def test_headless_commands_load_no_heavy_library(write, command):
    command("import", write("run.jsonl", SHOP))
    for args in (["runs"], ["cases", "--json"], ["--help"], ["report", "--json"]):
        argv = [sys.executable, "-X", "importtime", "-m", "evaltui", *args]
        done = subprocess.run(argv, capture_output=True, text=True, check=True)
        assert not re.findall(r"\| +(textual|openai|sqlite_utils|sacrebleu)$", done.stderr, re.M)


@pytest.mark.parametrize("before", ["", "trap '' HUP;"])
def test_the_app_ends_with_its_terminal(write, before):
    write("run.jsonl", SHOP)
    with Terminal(["sh", "-c", f"{before} exec '{EVALTUI}' run.jsonl"]) as terminal:
        terminal.wait("Only unworn ones")
        terminal.hang_up()
        assert terminal.process.wait(20) is not None
