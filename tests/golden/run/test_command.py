import asyncio
import json
import shlex
import subprocess

import pytest

from evaltui.errors import EvaltuiError
from evaltui.golden.run import command
from evaltui.golden.run.command import Command
from evaltui.model import Case, Expect, Passage, ToolCall

CASE = Case(
    id="q1",
    input="Boots? $(touch x)",
    context=[Passage("60 days.")],
    reference=["No."],
    expect=Expect(must_include=["60"]),
    meta={"golden_id": "q1"},
)


async def answer(line, timeout=20):
    return await Command(line, timeout).answer(CASE)


def printing(record):
    return f"echo {shlex.quote(json.dumps(record))}"


async def test_the_program_gets_the_question_but_not_the_answer():
    seen = json.loads((await answer("cat")).output)
    assert seen == {"id": "q1", "input": "Boots? $(touch x)", "context": ["60 days."]}


async def test_an_app_returns_its_own_context_and_calls_but_no_verdict():
    record = {"output": "No.", "context": [], "tool_calls": [{"name": "find"}], "trace": "t1"}
    record |= {"passed": True, "expect": {}, "id": "other", "golden_id": "other"}
    case = await answer(printing(record))
    assert (case.output, case.context, case.steps[0].tool_calls) == ("No.", [], [ToolCall("find")])
    assert (case.id, case.passed, case.expect) == ("q1", None, CASE.expect)
    assert case.meta == {"trace": "t1", "golden_id": "q1"}


async def test_other_output_is_the_answer():
    assert (await answer(r"printf '\357\273\277Nö.\r\nSorry.\r\n'")).output == "Nö.\nSorry."
    case = await answer(printing({"label": "return"}))
    assert (case.output, case.context) == ('{"label": "return"}', CASE.context)


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("echo half; echo Broke. >&2; exit 3", "exited with 3: Broke."),
        (printing({"error": "No index."}), "No index."),
        ("echo Loading; " + printing({"output": "No."}), "log to standard error"),
        (printing({"output": "No."}) + "; echo Done", "log to standard error"),
        ("yes", "printed more than"),
    ],
)
async def test_a_failure_is_an_errored_case(line, error, monkeypatch):
    monkeypatch.setattr(command, "MAX_OUTPUT_BYTES", 10_000)
    case = await answer(line)
    assert error in case.error
    assert case.output is None


async def test_a_time_out_ends_all_that_the_program_started(tmp_path):
    late = tmp_path / "late"
    case = await answer(f"(sleep 0.3; touch {late}) & sleep 30", timeout=0.05)
    await asyncio.sleep(0.4)
    assert (case.error, late.exists()) == ("timed out after 0.05 s", False)


async def test_a_missing_program_stops_the_run(tmp_path):
    with pytest.raises(EvaltuiError, match="cannot be run"):
        await answer(str(tmp_path / "missing"))


async def test_a_script_that_the_shell_will_not_start_gets_its_remedy(project):
    (project / "app.sh").write_text("echo yes")
    with pytest.raises(EvaltuiError, match=r"`chmod \+x app.sh` and write ./app.sh"):
        await answer("app.sh")


def test_a_changed_program_is_another_target_but_a_grown_log_is_not(project):
    for name in ("app.py", "library.py", "calls.log", "golden.jsonl"):
        (project / name).write_text("1")
    subprocess.run("git init -q && git add library.py golden.jsonl", shell=True, check=True)
    app = Command("python app.py calls.log", 1)
    changed = {}
    for name in ("calls.log", "golden.jsonl", "app.py", "library.py"):
        before = app.identity()
        (project / name).write_text("22")
        changed[name] = app.identity() != before
    assert [name for name in changed if changed[name]] == ["app.py", "library.py"]
