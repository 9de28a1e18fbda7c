from pathlib import Path

import pytest

from evaltui.ingest import checking, loader, worst_first
from evaltui.ingest.request import ImportOptions
from evaltui.progress import Progress, silent
from evaltui.review.case_list import CaseList
from evaltui.store import columns
from evaltui.stored import View, position_of
from tests.shop import numbered

COUNT = 4000
WORST = {
    3999: {"passed": False},
    3500: {"scores": {"tone": {"passed": False}}},
    3000: {"feedback": -1},
    2500: {"scores": {"faithfulness": 0.1}},
    3900: {"scores": {"faithfulness": 0.4}},
}


class Killed(Exception):
    pass


@pytest.fixture
def interrupted(ws, write, monkeypatch):
    """A run whose checks ended after their first save."""
    monkeypatch.setattr(checking, "_SHOW_EVERY", 0)
    monkeypatch.setattr(worst_first, "_PART", 1400)
    fine = {"scores": {"faithfulness": 0.9}}
    rows = [row | fine | WORST.get(at, {}) for at, row in enumerate(numbered(COUNT))]

    def watch(message):
        if isinstance(message, Progress) and message.doing == "Checking" and message.done:
            raise Killed

    with pytest.raises(Killed):
        loader.open_files(ws, [Path(write("run.jsonl", rows))], ImportOptions(), watch)
    return ws.runs()[0]


def test_what_the_file_calls_failed_or_low_heads_the_list_at_once(ws, interrupted):
    listing = CaseList(ws, View((interrupted.id,))).order()
    order = list(map(position_of, listing.rows))
    assert interrupted.ranked < 100
    assert order[:5] == list(WORST)
    assert sorted(order) == list(range(COUNT))


def test_figures_leave_out_the_cases_that_came_early(ws, interrupted):
    [failing] = columns.rows(ws.db, View((interrupted.id,), filter="is:fail"), "")
    assert not failing


def test_checks_go_on_after_a_kill_to_the_same_results(ws, cli, interrupted):
    loader.refresh(ws, (interrupted.id,), silent)
    run = ws.run(interrupted.id)
    assert run.checked == run.ranked == COUNT
    cli("import", "run.jsonl", "--name", "whole")

    def results(name):
        found = cli("cases", name, "--json").rows
        return [(case["id"], case["verdict"], case["severity"]) for case in found]

    assert len(results("run")) == COUNT
    assert results("run") == results("whole")
