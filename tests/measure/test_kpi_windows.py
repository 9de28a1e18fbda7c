"""A KPI in time, and its figure beside the report's and the trend's."""

import pytest

QUALITY = '[kpis.quality]\nmeasure = "pass_rate"\ntarget = ">= 85%"\n'


def log(passing, a_day=20):
    """One day of December for each number of cases that pass."""
    return [
        {"input": f"Q{day}-{n}", "output": "A", "passed": n < count}
        | {"timestamp": f"2026-12-{day:02}T10:00:00Z"}
        for day, count in enumerate(passing, 1)
        for n in range(a_day)
    ]


INCIDENT = log([20] * 22 + [12] * 5)


@pytest.fixture
def kpi(cli, project):
    def evaluated(settings=QUALITY, *flags):
        (project / "evaltui.toml").write_text(settings)
        (found,) = cli("report", "--json", *flags).json["kpis"]
        assert cli("gate", "--kpis-only", *flags).code == int(found["status"] != "met")
        return found

    return evaluated


def test_good_weeks_do_not_hide_this_weeks_incident(cli, load, kpi):
    load(INCIDENT)
    found = kpi()
    assert (found["status"], found["n"]) == ("missed", 140)
    assert found["value"] == pytest.approx(100 / 140)
    assert found["dates"]["from"].startswith("2026-12-21")
    for command in ["report"], ["gate", "--kpis-only"]:
        assert "21 Dec to 27 Dec 2026" in cli(*command).out


@pytest.mark.parametrize(
    ("settings", "cases"),
    [
        (QUALITY + 'window = "all"', 540),
        (QUALITY + 'window = "2w"', 280),
        (QUALITY + 'window = "24h"', 20),
        (QUALITY + '[trend]\nwindow = "3 days"', 60),
        (QUALITY + 'window = "1d"\n[trend]\nwindow = "all"', 20),
    ],
)
def test_the_window_can_be_set(load, kpi, settings, cases):
    load(INCIDENT)
    assert kpi(settings)["n"] == cases


def test_a_wrong_window_is_named(cli, load, project):
    load(INCIDENT)
    (project / "evaltui.toml").write_text(QUALITY + 'window = "0d"')
    assert '[kpis.quality]: "0d" is no window' in cli("report").err


def test_a_filter_keeps_the_kpis_and_its_dates_replace_the_window(cli, load, kpi):
    load(INCIDENT)
    assert kpi(QUALITY, "--filter", "after:2026-12-11")["n"] == 340
    assert kpi(QUALITY, "--filter", "before:2026-12-11")["status"] == "met"
    assert kpi(QUALITY, "--filter", "is:pass")["n"] == 100
    assert kpi(QUALITY, "--filter", "after:2030-01-01")["status"] == "unmeasured"
    assert "KPIs, 11 Dec to 27 Dec" in cli("report", "--filter", "after:2026-12-11").out


def test_a_misdated_case_does_not_get_the_window_to_itself(load, kpi):
    load([*INCIDENT, INCIDENT[0] | {"input": "Stray", "timestamp": "2062-12-01T10:00:00Z"}])
    assert (kpi()["status"], kpi()["n"]) == ("missed", 141)


def test_failures_with_no_time_still_count(cli, load, kpi):
    load(log([20] * 10) + [{"input": f"Lost {n}", "error": "timeout"} for n in range(30)])
    assert (kpi()["status"], kpi()["n"]) == ("missed", 170)
    assert "and 30 undated cases" in cli("report").out


def test_a_run_made_in_one_sitting_is_held_whole(load, kpi):
    load(log([18]))
    assert (kpi()["n"], kpi()["dates"]) == (20, None)


def test_a_kpi_has_the_interval_of_the_report_and_the_trend(cli, load, kpi):
    asked = [{"id": f"q{n}", "input": f"Q{n}", "output": "A"} for n in range(20)]
    load([row | {"passed": k < 2 + n % 4} for n, row in enumerate(asked) for k in range(5)])
    found = kpi(QUALITY.replace("85%", "55%"))
    interval = pytest.approx(cli("report", "--json").json["pass_rate_interval"])
    assert found["interval"] == interval
    assert cli("trend", "--json").json["pass_rate_interval"] == interval
    assert found["interval"][0] < 0.55
    assert (found["status"], found["clear"]) == ("met", False)


@pytest.mark.parametrize(
    ("combine", "value"),
    [("first", 3), ("last", 2), ("sum", 6), ("mean", 2), ("min", 1), ("max", 3), ("any", 1)],
)
def test_a_conversation_is_combined_in_the_order_of_time(load, kpi, combine, value):
    turns = [(5, 1), (9, 2), (1, 3)]
    load(
        [
            {"input": "Q", "output": "A", "chat": "a", "timestamp": 1.7e9 + s, "cost": c}
            for s, c in turns
        ]
    )
    settings = f'[kpis.k]\nmeasure = "cost"\nper = "chat"\ncombine = "{combine}"\ntarget = "<9"'
    assert kpi(settings)["value"] == value
