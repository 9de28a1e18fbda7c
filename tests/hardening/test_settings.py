"""A bad evaltui.toml is refused by name, by every command that reads the part at fault."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaltui.config import SECTIONS
from evaltui.errors import EvaltuiError
from evaltui.tui.app import ReviewApp
from evaltui.workspace import Workspace
from tests.hardening.fuzzing import fuzz
from tests.hardening.outside import refused
from tests.mock_server import MockServer
from tests.shop import SHOP

JUDGE = "judge new --model m --dry-run --rubric"
CHECKING = ["import new.jsonl", "cases new", "report new", "gate new", "compare old new", "trend"]
# Each section's table, what it needs to be whole, its other fields, and the commands that read it.
SETTINGS = {
    "expect": (
        "expect",
        {},
        "must_include starts_with matches max_chars max_words json_schema tool_call facts",
        CHECKING,
    ),
    "checks": ("checks", {}, "off bleu refusal", CHECKING),
    "tools": ("tools", {}, "read_only writes", CHECKING),
    "scores": ("scores.score", {}, "higher_is_better range pass", CHECKING),
    "rubrics": ("rubrics.r.c", {}, "levels scale pass question per_item", ["app", f"{JUDGE} r"]),
    "review": ("review", {}, "rubric", ["app"]),
    "keys": ("keys", {}, "note quit", ["app"]),
    "redact": ("redact", {}, "keep words accounts", ["golden add new wrong", "golden check"]),
    "golden": ("golden", {}, "meta judged", ["golden add new wrong", "golden check"]),
    "gate": ("gate", {}, "min_pass baseline key scores tags", ["gate new"]),
    "prices": ("prices.m", {"input": "1"}, "output cached_input batch", [f"{JUDGE} helpful"]),
    "kpis": (
        "kpis.k",
        {"measure": '"latency_ms"', "target": '"<= 3"'},
        "title stat equals missing per combine runs",
        ["report new", "gate new", "trend"],
    ),
    "trend": ("trend", {}, "timezone day_first topics split", ["trend new --by day"]),
}
WORDS = [
    "",
    "(",
    "\0",
    "../x",
    "score",
    "p0",
    "p101",
    "90%",
    "nan",
    ">=",
    ">=1e999",
    ">=0.5",
    "a" * 300,
]
NUMBERS = ["0", "-1", "1", "0.5", "1e308", "inf", "nan", "true", "2026-01-01", "9" * 30]
scalar = st.sampled_from([*map(json.dumps, WORDS), *NUMBERS])
toml_value = st.recursive(
    scalar,
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.builds("{{{} = {}}}".format, st.sampled_from(["a", "1", "type", "name", '""']), inner)
    ),
    max_leaves=3,
)


@pytest.fixture
def attempt(load, cli, project, monkeypatch):
    rows = [
        row | {"timestamp": "2026-03-01T10:00:00Z", "latency_ms": 9, "model": "m"} for row in SHOP
    ]
    load(rows[:2], "old")
    load(rows, "new")
    cli("golden", "add", "new", "wrong")

    def run(command, settings):
        (project / "evaltui.toml").write_bytes(settings.encode(errors="surrogateescape"))
        if command != "app":
            return cli(*command.split())
        try:
            ReviewApp(Workspace(project)).jobs.stop()
        except EvaltuiError as error:
            return SimpleNamespace(code=2, err=f"evaltui: {error}\n")
        return SimpleNamespace(code=0)

    with MockServer() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield run


def test_a_misspelt_field_or_a_plain_value_in_any_section(attempt):
    assert set(SETTINGS) == set(SECTIONS)
    for section, (table, _, _, commands) in SETTINGS.items():
        for command in commands:
            for settings in (f"[{table}]\nmisspelt = 'a'", f"{section} = 3"):
                refused(attempt(command, settings), "evaltui.toml", f"[{section}")


def test_a_file_that_cannot_be_read(attempt):
    for settings, words in {
        "[gate]\nmin_pass = 90%": "line 2",
        "[gates]": "no section [gates]",
        "# caf\udce9": "UTF-8",
        f"expect = {'[' * 2000}": "nested",
        f"expect = {'9' * 5000}": "not valid",
    }.items():
        for command in (*CHECKING, "app"):
            refused(attempt(command, settings), "evaltui.toml", words)


@fuzz
@given(st.sampled_from(list(SETTINGS.values())), st.data())
def test_odd_values_in_any_section(attempt, section, data):
    table, needed, others, commands = section
    names = st.sampled_from([*needed, *others.split()])
    fields = needed | data.draw(st.dictionaries(names, toml_value, min_size=1, max_size=2))
    settings = "\n".join([f"[{table}]", *(f"{name} = {value}" for name, value in fields.items())])
    for command in commands:
        if (ran := attempt(command, settings)).code == 2:
            assert ran.err.startswith("evaltui: ") and "database" not in ran.err
        else:
            assert ran.code in (0, 1)
