"""`--sample` is a count or a share, and the same on every command."""

import pytest

from evaltui.errors import EvaltuiError
from evaltui.ingest.request import SampleSize

ROWS = [{"id": f"q{n}", "input": f"Why {n}?", "output": f"Reply {n}."} for n in range(200)]


@pytest.mark.parametrize(
    ("typed", "of_5000"),
    {
        "1": 1,
        "20": 20,
        "1,000": 1000,
        "9999": 5000,
        "0.1": 500,
        "0,125": 625,
        " 10 % ": 500,
        "1.0": 5000,
        "100%": 5000,
        "0.001%": 1,
    }.items(),
)
def test_spellings(typed, of_5000):
    assert SampleSize.parse(typed).of(5000) == of_5000


@pytest.mark.parametrize("typed", ["0", "-3", "2.5", "120%", "nan", "", "some", "9" * 5000])
def test_anything_else_is_refused(typed):
    with pytest.raises(EvaltuiError, match=r"a count.*or a share"):
        SampleSize.parse(typed)


@pytest.mark.parametrize("typed", ["20", "10%", "0.1"])
def test_assign_and_judge_draw_as_many(cli, write, server, typed):
    cli("import", write("log.jsonl", ROWS))
    assert cli("assign", "--to", "bo", "--sample", typed, "--json").json["cases"] == 20
    asked = "--model", "m", "--base-url", server.url, "--dry-run", "--json"
    assert cli("judge", "--rubric", "helpful", "--sample", typed, *asked).json["calls"] == 20


def test_import_draws_a_count_and_weights_it(cli, write, ws):
    log = write("log.jsonl", ROWS)
    cli("import", log, "--sample", "50", "--name", "some")
    cli("import", log, "--sample", "500", "--name", "all")
    some, whole = ws.runs()
    assert (some.cases, whole.cases) == (50, 200)
    assert 50 * ws.case(some.rows[0]).case.sample_weight == pytest.approx(200, rel=0.3)
    assert ws.case(whole.rows[0]).case.sample_weight == 1


def test_a_followed_log_takes_no_count(cli, write):
    done = cli("import", write("log.jsonl", ROWS), "--follow", "--sample", "50")
    assert done.code == 2 and "a share" in done.err
