"""The documented views say what the commands say."""

import re
import sqlite3
from pathlib import Path

import pytest

from evaltui.store import filters

PAGE = (Path(__file__).parents[2] / "docs/sql.md").read_text("utf-8")
SAMPLES = Path(__file__).parents[2] / "sample_runs"


@pytest.fixture
def query(ws, cli, write):
    assert cli("import", SAMPLES / "support-v1.jsonl", "--name", "support-v2").code == 0
    assert cli("import", SAMPLES / "support-v2.jsonl").code == 0
    plain = sqlite3.connect(ws.db_path)
    plain.row_factory = sqlite3.Row
    yield lambda sql: [dict(row) for row in plain.execute(sql)]
    plain.close()


def test_the_page_names_every_column_and_its_query_runs(query):
    views = re.findall(r"^\| `(v_\w+)` \|.*\|(.*)\|$", PAGE, re.M)
    assert len(views) == 4
    for view, cell in views:
        columns = [row["name"] for row in query(f"PRAGMA table_info({view})")]
        assert columns == ["case_key", "run", "id", *re.findall(r"`(\w+)`", cell)]
    assert query(re.search(r"```sql\n(.*?)```", PAGE, re.S)[1])[0]["cases"] > 0


@pytest.mark.parametrize("run", ["support-v2", "support-v2@1"])
def test_they_agree_with_the_list_of_cases(query, cli, run):
    listed = cli("cases", run, "--json").rows

    def rows(view, columns):
        found = query(f"SELECT id, {columns} FROM {view} WHERE run = '{run}'")
        return sorted(tuple(row.values()) for row in found)

    assert rows("v_cases", "verdict, severity") == sorted(
        (c["id"], c["verdict"], c["severity"]) for c in listed
    )
    assert rows("v_scores", "name, value") == sorted(
        (c["id"], *score) for c in listed for score in c["scores"].items()
    )
    assert rows("v_findings", "check_name, span_start, span_end") == sorted(
        (c["id"], f["check"], f["start"], f["end"]) for c in listed for f in c["findings"]
    )


async def test_a_review_is_there_until_it_is_undone(ws, load, open_app):
    run = load([{"id": "a", "input": "Q?", "output": "A", "passed": True}])
    sql = "SELECT c.output, c.verdict, reviewer FROM v_cases c LEFT JOIN v_reviews USING (case_key)"
    async with open_app(run) as user:
        await user.press("1")
        assert ws.db.execute(sql).fetchall() == [("A", "fail", "ada")]
        await user.press("u")
        assert ws.db.execute(sql).fetchall() == [("A", "pass", None)]


def test_peoples_verdict_is_joined_as_in_the_app(ws):
    view = ws.db.value("SELECT sql FROM sqlite_master WHERE name = 'v_cases'")
    assert filters.STANDING.split() == view.partition("LEFT JOIN")[2].split()
