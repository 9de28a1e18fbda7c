"""What a program is sent, and Windows as far as it can be played elsewhere."""

import json
import os
import shlex
import sys

import pytest

from evaltui.golden.run import command


def python(code):
    return shlex.join([sys.executable, "-c", code])


@pytest.fixture
def windows(monkeypatch, write):
    monkeypatch.setattr(command, "_WINDOWS", True)
    monkeypatch.setattr(command.locale, "getencoding", lambda: "cp1252")
    write("golden.jsonl", [{"id": "a", "input": "Café?"}])


def test_earlier_tool_calls_are_chat_messages(cli, write):
    turns = [
        {"role": "user", "content": "Where is it?"},
        {"role": "assistant", "tool_calls": [{"name": "track", "arguments": {"n": 7}}]},
        {"role": "tool", "content": "Oslo"},
    ]
    write("golden.jsonl", [{"input": turns}])
    _, call, result = cli("run", "--command", "cat", "--dry-run", "--json").json["first"]["input"]
    assert json.loads(call["tool_calls"][0]["function"]["arguments"]) == {"n": 7}
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]


def test_text_survives_a_code_page(windows, cli, stored):
    asked = "json.loads(sys.stdin.buffer.read().decode('cp1252'))['input']"
    code = f"import json, sys; sys.stdout.buffer.write({asked}.encode('cp1252'))"
    cli("run", "--command", python(code))
    assert stored()["a"]["output"] == "Café?"


def test_a_missing_command_stops_the_run(windows, cli):
    ran = cli("run", "--command", """absent 2>/dev/null; echo "'absent' fehlt" >&2; exit 1""")
    assert ran.code == 2 and "cannot be run" in ran.err


def test_a_time_out_ends_the_whole_tree(windows, cli, project, monkeypatch):
    taskkill = project / "taskkill"
    taskkill.write_text('#!/bin/sh\necho "$@" > asked\nkill -9 "$4"\n')
    taskkill.chmod(0o755)
    monkeypatch.setenv("PATH", f"{project}{os.pathsep}{os.environ['PATH']}")
    assert "timed out" in cli("run", "--command", "exec sleep 20", "--timeout", "0.2").out
    assert (project / "asked").read_text().startswith("/F /T /PID")
