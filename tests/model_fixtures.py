"""Fixtures for tests that call a model."""

import pytest

from tests.mock_server import MockServer


@pytest.fixture
def server(monkeypatch):
    for name in ("MODEL", "BASE_URL", "API_KEY_ENV"):
        monkeypatch.delenv(f"EVALTUI_JUDGE_{name}", raising=False)
    with MockServer() as mock:
        yield mock


@pytest.fixture
def judge(cli, server):
    """judge("helpful", "--json") judges the last import through the scripted server."""

    def run(rubric, *args, model="m"):
        named = ["--rubric", rubric] if rubric else []
        return cli("judge", *named, "--model", model, "--base-url", server.url, *args)

    return run


@pytest.fixture
def stored(cli):
    """The cases of a run as `evaltui cases --json` gives them, by id."""
    return lambda *run: {row["id"]: row for row in cli("cases", *run, "--json").rows}


@pytest.fixture
def priced(project):
    """A dollar for each token of a reply, so that every scripted call costs ten."""
    (project / "evaltui.toml").write_text("[prices.m]\ninput = 0\noutput = 1_000_000\n")
