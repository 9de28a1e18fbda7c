"""Users' checks on the cases that an import left waiting."""

from types import SimpleNamespace

from msgspec.structs import replace

from evaltui.ingest import catching_up
from evaltui.progress import silent
from evaltui.workspace import check_sources

CHECK = "import evaltui\n@evaltui.check\ndef short(case): return len(case.output) < 50\n"


def test_a_step_may_end_within_one_tick_of_the_clock(ws, load, project, monkeypatch):
    (project / "checks.py").write_text(CHECK)
    ws.check_sources = replace(check_sources(["checks.py"]), deferred=True)
    run = load([{"input": "Which soup?", "output": "Lentil"}])
    assert catching_up.is_behind(ws, [run.id])
    monkeypatch.setattr(catching_up, "time", SimpleNamespace(monotonic=lambda: 1.0))
    assert catching_up.next_step(ws, [run.id], [], silent)
    assert not catching_up.is_behind(ws, [run.id])
