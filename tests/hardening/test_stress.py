"""Quick, seeded versions of benchmarks/kills.py and of the monkey."""

from contextlib import closing

import pytest

from benchmarks.kills import Trial
from tests.hardening.crowd import crowd
from tests.hardening.monkey import demo_project, play


@pytest.fixture
def trial(project):
    return Trial(project, seed=1, cases=200)


@pytest.mark.parametrize(
    "job", ["importing a rewritten file", "marking", "ruling", "promoting", "judging", "migrating"]
)
def test_a_kill_loses_nothing(job, trial):
    with closing(trial.jobs()[job]) as kills:
        assert any(next(kills) for _ in range(30))


def test_four_apps_and_an_import_share_a_fresh_database(trial, project):
    (project / "more.jsonl").write_text("".join(trial.lines * 10))
    assert len(crowd(project, "all.jsonl", "more.jsonl", presses=4)) >= 16


async def test_random_keys_clicks_and_sizes(project):
    demo_project(project, lines=25)
    assert len(await play(project, steps=150, seed=1)) > 4
