import subprocess
import sys

import msgspec
import pytest

from evaltui.errors import EvaltuiError
from evaltui.project import Project


def answers(failing):
    return [
        {"id": f"q{n}", "input": f"Question {n}?", "output": f"Answer {n}", "passed": n >= failing}
        for n in range(20)
    ]


@pytest.fixture
def opened(project):
    found = Project()
    found.import_cases(answers(failing=0), name="day")
    found.import_cases(iter(answers(failing=12)), name="night")
    return found


def test_rows_and_a_file_of_them_are_read_alike(opened, write):
    opened.import_cases(write("file.jsonl", answers(failing=12)))
    assert [(run.name, run.failed) for run in opened.runs()] == [
        ("day", 0),
        ("night", 12),
        ("file", 12),
    ]
    digests = [[case.digest for case in opened.cases(name)] for name in ("night", "file")]
    assert digests[0] == digests[1]


def test_importing_the_same_rows_again_adds_nothing(opened):
    opened.import_cases(answers(failing=12), name="night")
    assert [(run.name, run.cases) for run in opened.runs()] == [("day", 20), ("night", 20)]


def test_results_are_what_the_commands_print(opened, cli):
    failing = list(opened.cases("night", filter="is:fail"))
    assert {case.id for case in failing} == {f"q{n}" for n in range(12)}
    assert msgspec.to_builtins(failing) == cli("cases", "--filter", "is:fail", "--json").rows
    assert msgspec.to_builtins(opened.runs()) == cli("runs", "--json").rows
    assert msgspec.to_builtins(opened.gate("night")) == cli("gate", "night", "--json").json


def test_the_gate_takes_the_commands_flags(opened):
    assert opened.gate("day").holds
    assert not opened.gate("night").holds
    assert opened.gate("night", min_pass="40%").holds
    assert not opened.gate("night", baseline="day").holds


def test_a_file_is_gated_without_a_database(project, write):
    assert not Project().gate(write("run.jsonl", answers(failing=1))).holds
    assert not (project / ".evaltui").exists()


def test_a_report_and_a_comparison_name_their_runs(opened):
    assert [run.name for run in opened.report().runs] == ["night"]
    assert len(opened.compare("day", "night").regressions) == 12
    assert len(opened.compare("day", "night", filter="id:q3").regressions) == 1


def test_a_root_names_another_project(opened, tmp_path_factory):
    assert Project(tmp_path_factory.mktemp("other")).runs() == []


def test_mistakes_are_named_at_once(opened):
    with pytest.raises(EvaltuiError, match="no run or file named dusk"):
        opened.cases("dusk")
    with pytest.raises(EvaltuiError, match="Row 2 cannot be saved as JSON"):
        opened.import_cases([{"output": "a"}, {"output": object()}])
    assert len(opened.runs()) == 2


def test_opening_a_project_loads_no_feature():
    script = "import sys; from evaltui.project import Project; Project(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = ("textual", "openai", "numpy", "rich", "click", "sqlite_utils")
    features = [f"evaltui.{name}" for name in ("ingest", "measure", "checks", "readers", "golden")]
    assert not {*heavy, *features}.intersection(loaded)
