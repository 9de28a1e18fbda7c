"""What a report adds for a log."""

import pytest

COMMENT = "Wrong again. Write to priya@corp.io <script>"


def log(passing):
    return [
        {"input": f"Q{day}-{n}", "output": "A", "passed": n < count}
        | {"timestamp": f"2026-12-{day:02}T10:00:00Z"}
        for day, count in enumerate(passing, 1)
        for n in range(40)
    ]


@pytest.fixture
def run(load):
    rows = log([38] * 14 + [20] * 7)
    rows[0] |= {"feedback": -1, "comment": COMMENT}
    rows[-1] |= {"feedback": 1, "comment": "Thanks"}
    rows[-2] |= {"feedback": 1}
    return load(rows)


def test_its_dates_periods_alarms_and_feedback(cli, run):
    found = cli("report", "--json").json
    rate = found["log"]["against_before"][0]
    assert (rate["a"]["value"], rate["b"]["value"]) == pytest.approx((0.95, 0.5))
    assert rate["verdict"] == "worse"
    assert [alarm["from"] for alarm in found["log"]["alarms"]] == ["2026-12-15"]
    assert [found["feedback"][key] for key in ("up", "down", "comments")] == [2, 1, 2]
    out = cli("report").out
    for said in "1 Dec to 21 Dec 2026", "15 Dec to 21 Dec 2026 against the 7 days before":
        assert said in out
    assert "Pass rate fell 95% → 50%" in out and "Pass rate by day" in out
    assert out.index("Wrong again") < out.index("Thanks")


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_comments_are_shared_without_personal_details(cli, run, form):
    out = cli("report", "--format", form).out
    assert "Wrong again" in out and "priya" not in out
    assert form == "text" or "<script>" not in out
    assert "priya" in cli("report", "--format", form, "--keep-personal").out


async def test_an_alarm_and_a_comment_open_their_cases(run, open_app):
    async with open_app(run) as user:
        await user.press("R")
        figures = user.app.screen.figures
        spots = {spot.about: spot.cell for spot in reversed(figures.spots)}
        assert len(spots["Pass rate, since 15 Dec"].cases()) == 280
        assert spots["A user's comment"].cases() == [run.rows[0]]


def test_a_run_made_in_one_sitting_has_none_of_it(cli, load):
    load(log([30]))
    found = cli("report", "--json").json
    assert (found["log"], found["feedback"]) == (None, None)


def test_dates_strewn_over_decades_still_give_a_report(cli, load):
    load([{"input": "Q", "output": "A", "timestamp": 1e9 + n * 3e6} for n in range(150)])
    assert cli("report").code == 0
