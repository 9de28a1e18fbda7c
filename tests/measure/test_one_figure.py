"""Random runs give the same figures in every command and on every screen."""

import random
import re
from collections import defaultdict

import pytest
from pytest import approx

from evaltui.render.amounts import between, percent
from evaltui.review import reviewing
from evaltui.review.events import ReviewMode, case_refs
from evaltui.workspace import Workspace

KPIS = """
[kpis.quality]
measure = "pass_rate"
target = ">= 50%"
[kpis.grade]
measure = "scores.grade"
target = ">= 1"
"""


def random_runs(seed):
    """A base and a new run. Each bit of the seed adds repeats or weights."""
    rng = random.Random(seed)
    most_repeats, weights = (4 if seed & 1 else 1), ([1, 2, 10] if seed & 2 else [1])
    cases = [(n, rng.random(), rng.choice(weights)) for n in range(24)]

    def answers(name, skill):
        for n, ease, weight in cases:
            for repeat in range(rng.randint(1, most_repeats)):
                row = {"id": f"q{n}", "input": f"Question {n}?", "sample_weight": weight}
                row |= {"meta": {"arm": "ab"[n % 2]}, "scores": {"grade": rng.randint(1, 5)}}
                row |= {"repeat": repeat} if seed & 4 and most_repeats > 1 else {}
                if rng.random() < 0.1:
                    yield row | {"error": f"timed out on {name} {n} {repeat}"}
                else:
                    said = f"{name} says {n}, try {repeat}."
                    yield row | {"output": said, "passed": rng.random() < ease + skill}

    return list(answers("base", 0.3)), list(answers("new", -0.1))


def by_hand(rows, value):
    """Each case counts once, at the mean of its repeats, and by its weight."""
    cases = defaultdict(list)
    for row in rows:
        cases[row["id"], row["sample_weight"]].append(value(row))
    whole = sum(weight for _, weight in cases)
    return sum(w * sum(values) / len(values) for (_, w), values in cases.items()) / whole


def passed(row):
    return row.get("passed", False)


def named(found, name):
    return next(each for each in found if each["name"].endswith(name))


@pytest.fixture(params=[0, 1, 2, 3, 7])
def runs(request, project, load):
    (project / "evaltui.toml").write_text(KPIS)
    base, new = random_runs(request.param)
    load(base, "base")
    return base, new, load(new, "new")


def review(project, run, rows):
    """One to four people judge some answers. Returns the rows with the majority's verdicts."""
    rng, rows = random.Random(len(rows)), list(rows)
    for at in rng.sample(range(len(rows)), 10):
        said = [rng.choice(["pass", "pass", "fail"]) for _ in range(rng.randint(1, 4))]
        for name, verdict in zip("abcd", said, strict=False):
            ws = Workspace(project, reviewer=name)
            reviewing.decide(ws, case_refs(ws, [run.rows[at]]), verdict, ReviewMode())
            ws.close()
        majority = 2 * said.count("pass") > len(said)
        rows[at] = rows[at] | {"passed": majority, "by_people": majority}
    return rows


def test_automatic_figures_agree(runs, cli):
    base, new, _ = runs
    rate, grade = by_hand(new, passed), by_hand(new, lambda row: row["scores"]["grade"])
    report = cli("report", "new", "--by", "arm", "--json").json
    compared = cli("compare", "base", "new", "--json").json
    sheet = cli("sheet", "base", "new", "--json").json["runs"][1]
    gate = cli("gate", "new", "--baseline", "base", "--score", "grade>=1", "--json").json["runs"][0]
    point = named(cli("trend", "base", "new", "--json").rows, "new")
    kpi = named(report["kpis"], "quality")

    rates = [report["pass_rate"], compared["pass_rate"]["new_mean"], sheet["correct"]]
    assert [*rates, gate["pass_rate"], point["pass_rate"], kpi["value"]] == approx([rate] * 6)
    assert compared["pass_rate"]["change"] == approx(rate - by_hand(base, passed))
    for interval in sheet["correct_interval"], point["pass_rate_interval"], kpi["interval"]:
        assert interval == approx(report["pass_rate_interval"])

    grades = [report["scores"]["grade"], compared["scores"]["grade"]["new_mean"]]
    grades += [sheet["scores"]["grade"], named(report["kpis"], "grade")["value"]]
    assert grades == approx([grade] * 4)
    assert named(gate["conditions"], "Mean grade")["detail"].startswith(f"{grade:.3g} over")

    assert sorted(gate["broken"]) == sorted(compared["broken"])
    assert sorted(gate["fixed"]) == sorted(compared["fixed"])
    assert sheet["against_first"]["p"] == compared["p"]

    arms = named(cli("ab", "new", "--by", "arm", "--json").json["measures"], "quality")
    for group in report["groups"]:
        arm = arms[group["value"]]
        assert arm["value"] == approx(group["pass_rate"])
        assert arm["interval"] == approx(group["pass_rate_interval"])


def test_figures_with_peoples_verdicts_agree(runs, cli, project):
    _, new, run = runs
    rows = review(project, run, new)
    report = cli("report", "new", "--json").json
    compared = cli("compare", "base", "new", "--people", "--json").json
    sheet = cli("sheet", "base", "new", "--people", "--json").json["runs"][1]
    gate = cli("gate", "new", "--people", "--json").json["runs"][0]
    listed = named(cli("runs", "--json").rows, "new")

    rates = [report["pass_rate"], compared["pass_rate"]["new_mean"], sheet["correct"]]
    rates += [gate["pass_rate"], named(report["kpis"], "quality")["value"]]
    assert rates == approx([by_hand(rows, passed)] * 5)
    assert report["passed"] == gate["passed"] == listed["passed"] == sum(map(passed, rows))

    confusion = cli("calibrate", "new", "--score", "auto", "--json").json["confusion"]
    people_passed = sum(row.get("by_people", False) for row in rows)
    assert sum(confusion.values()) == 10
    assert confusion["both_pass"] + confusion["only_people_pass"] == people_passed


async def test_the_screens_show_those_figures(project, load, open_app):
    base, new = random_runs(7)
    load(base, "base")
    run = load(new, "new")
    rows = review(project, run, new)
    async with open_app(run) as user:
        assert f"{len(rows) - sum(map(passed, rows))} failing" in user.text
        await user.press("R")
        assert percent(by_hand(rows, passed)) in user.text
        await user.press("escape", "C")
        assert percent(by_hand(new, passed)) in user.text
        await user.press("p")
        assert percent(by_hand(rows, passed)) in user.text
        await user.press("escape", "S", "enter")
        assert percent(by_hand(new, passed)) in user.text


@pytest.mark.parametrize("seed", [0, 7])
async def test_the_trend_and_ab_screens_show_those_figures(seed, project, load, open_app, cli):
    (project / "evaltui.toml").write_text(KPIS)
    base, new = random_runs(seed)
    load(base, "base")
    run = load(new, "new")
    report = cli("report", "new", "--by", "arm", "--json").json
    rows = review(project, run, new)
    async with open_app(run) as user:
        await user.press("T")
        interval = between(report["pass_rate_interval"], percent)
        assert f"{percent(by_hand(new, passed))} ({interval})" in user.text
        await user.press("p")
        assert f"{percent(by_hand(rows, passed))} (" in user.text
        await user.press("escape", "B")
        arms = [[row for row in new if row["meta"]["arm"] == arm] for arm in "ab"]
        a, b = (re.escape(percent(by_hand(arm, passed))) for arm in arms)
        assert re.search(rf"quality +{a} +{b} ", user.text)


def test_groups_are_redacted_in_every_command(load, cli):
    owners = "ann.lee@corp.org", "bo.kim@corp.org"
    rows = [{"input": f"Q{n}?", "output": "A", "meta": {"owner": owners[n % 2]}} for n in range(8)]
    load(rows, "new")
    groups = cli("report", "new", "--by", "owner", "--json").json["groups"]
    test = cli("ab", "new", "--by", "owner", "--json").json
    names = {test["a"]["name"], test["b"]["name"]}
    assert names == {group["value"] for group in groups}
    assert names.isdisjoint(owners)
    kept = cli("ab", "new", "--by", "owner", "--json", "--keep-personal").json
    assert kept["a"]["name"] in owners
