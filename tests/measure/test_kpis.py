"""KPIs, and what rests on them: the gate, the report, samples and A/B tests."""

import random

import numpy as np
import pytest
from scipy import stats

from evaltui.config import Config
from evaltui.errors import EvaltuiError
from evaltui.ingest.request import SampleSize
from evaltui.ingest.sampling import sampled
from evaltui.measure import kpi_settings, kpis, readings
from evaltui.measure.ab.difference import differences, overall
from evaltui.measure.indicators import Indicator
from evaltui.measure.table import Table, load_runs
from evaltui.model import Case

TURNS = [
    {"chat": "a", "cost": 0.01, "handoff": False, "mood": "4", "latency_ms": 1000},
    {"chat": "a", "cost": 0.03, "handoff": "TRUE", "mood": "", "latency_ms": 2000},
    {"chat": "b", "cost": 0.02, "handoff": "no", "mood": "4,5", "latency_ms": 3000},
    {"chat": "c", "cost": 0.03, "mood": 2, "latency_ms": 9000, "passed": False},
]
CONVERSATION_KPIS = """
[kpis.resolved]
measure = "meta.handoff"
equals = false
per = "chat"
combine = "all"
target = ">= 80%"
owner = "Support"
[kpis.cost]
measure = "cost"
per = "chat"
target = "<= $0.05"
"""


def cases(rows):
    return [{"input": f"Q{n}", "output": "A", "passed": True} | row for n, row in enumerate(rows)]


def one(ws, run, **table):
    ws.config = Config({"kpis": {"k": table}})
    (result,) = kpis.evaluate(ws, run, load_runs(ws, [run]).all())
    return result


@pytest.mark.parametrize(
    ("table", "value", "status"),
    [
        ({"measure": "pass_rate", "target": ">= 75%"}, 0.75, "met"),
        ({"measure": "pass_rate", "target": "> 0.75"}, 0.75, "missed"),
        ({"measure": "cost", "per": "chat", "target": "≤ $0.03"}, 0.03, "met"),
        ({"measure": "latency_ms", "stat": "median", "target": "<= 2.4 s"}, 2500, "missed"),
        ({"measure": "latency_ms", "target": "< 4,000"}, 3750, "met"),
        ({"measure": "meta.mood", "target": ">= 3,5"}, 3.5, "met"),
        ({"measure": "meta.mood", "equals": [4, 4.5], "target": ">=70%"}, 2 / 3, "missed"),
        ({"measure": "meta.handoff", "target": "<= 30%"}, 1 / 3, "missed"),
        ({"measure": "meta.handoff", "missing": False, "target": "<= 30%"}, 0.25, "met"),
        ({"measure": "meta.mood", "target": ">= 80%"}, None, "unmeasured"),
        ({"measure": "meta.chat", "target": ">= 1"}, None, "unmeasured"),
        ({"measure": "scores.absent", "target": "<= 1"}, None, "unmeasured"),
        ({"measure": "cost", "per": "absent", "target": "<= 1"}, None, "unmeasured"),
    ],
)
def test_measures_and_targets(ws, load, table, value, status):
    result = one(ws, load(cases(TURNS)), **table)
    assert (result.estimate.value, result.status) == (pytest.approx(value), status)
    assert result.blocks == (status != "met")


@pytest.mark.parametrize(
    ("table", "why"),
    [
        ({"measure": "judge", "target": ">= 4"}, "scores.judge"),
        ({"measure": "pass_rate", "target": ">= 90"}, '">= 90%"'),
        ({"measure": "pass_rate", "target": "90%"}, "is no target"),
        ({"measure": "cost", "target": "<= 5%"}, "another unit"),
        ({"measure": "meta.wait", "target": "<= 5s"}, "plain number"),
        ({"measure": "meta.done", "per": "chat", "target": ">= 80%"}, "combine"),
        ({"measure": "cost", "stat": "p100", "target": "<= 1"}, "percentile"),
        ({"measure": "cost", "taget": "<= 1"}, "taget"),
    ],
)
def test_a_wrong_kpi_is_named_with_its_remedy(table, why):
    with pytest.raises(EvaltuiError, match=r"\[kpis\.k\]") as error:
        kpi_settings.configured(Config({"kpis": {"k": table}}))
    assert why in str(error.value)


def test_a_field_that_was_read_as_a_score_is_pointed_out(ws, load):
    run = load([{"question": "Q", "answer": "A", "rating": 4}])
    assert '"scores.rating"' in str(one(ws, run, measure="meta.rating", target=">= 4"))
    assert one(ws, run, measure="scores.rating", target=">= 4").status == "met"


def test_the_report_shows_them_and_the_gate_enforces_them(cli, load, project):
    load(cases(TURNS[:3]), "live")
    assert cli("gate").code == 0
    config = project / "evaltui.toml"
    config.write_text(CONVERSATION_KPIS)
    found = cli("report", "--json").json["kpis"]
    assert [(k["status"], k["value"]) for k in found] == [("missed", 0.5), ("met", 0.03)]
    assert "missed" in cli("report").out
    gate = cli("gate")
    assert gate.code == 1
    assert "Support" in gate.out
    for excuse in ("gate = false", 'runs = "production*"'):
        config.write_text(CONVERSATION_KPIS.replace("owner", f"{excuse}\nowner"))
        assert cli("gate").code == 0


def traffic(count, seed=0):
    rng = random.Random(seed)
    for n in range(count):
        good = rng.random() < 0.85
        yield {
            "id": f"m{n}",
            "passed": good,
            "error": "timeout" if not good and rng.random() < 0.2 else None,
            "feedback": -1 if not good and rng.random() < 0.5 else rng.choice([1, None, None]),
            "handoff": rng.random() < (0.03 if good else 0.6),
            "cost": rng.uniform(0, 0.02) * (1 if good else 3),
            "chat": f"c{n // 3}",
            "timestamp": f"2026-03-0{1 + n * 2 // count}",
        }


def test_a_sample_keeps_what_went_wrong_and_agrees_with_the_whole(cli, write, project):
    (project / "evaltui.toml").write_text(CONVERSATION_KPIS)
    rows = cases(traffic(4000))
    log = write("log.jsonl", rows)
    cli("import", log, "--name", "whole")
    for _ in range(2):
        cli("import", log, "--name", "part", "--sample", "0.25")
    assert [run["name"] for run in cli("runs", "--json").rows].count("part@1") == 0
    kept = {case["id"] for case in cli("cases", "part", "--json").rows}
    assert kept >= {row["id"] for row in rows if row["error"] or row["feedback"] == -1}
    assert len(kept) < 1500
    whole, part = (cli("report", name, "--json").json["kpis"] for name in ("whole", "part"))
    for true, estimate in zip(whole, part, strict=True):
        assert estimate["value"] == pytest.approx(true["value"], rel=0.1)
    whole, part = (cli("trend", name, "--json").rows for name in ("whole", "part"))
    for true, estimate in zip(whole, part, strict=True):
        assert estimate["errors"] == pytest.approx(true["errors"], abs=0.005)
        assert estimate["pass_rate"] == pytest.approx(true["pass_rate"], abs=0.03)
        assert estimate["thumbs_up"] == pytest.approx(true["thumbs_up"], abs=0.04)


def test_sampled_kpis_are_unbiased_and_their_intervals_hold(ws, project):
    """For cases and for whole conversations, over 200 samples of one log."""
    log = list(traffic(900))
    (project / "evaltui.toml").write_text(CONVERSATION_KPIS)
    for per, config in (None, None), ("chat", ws.config):
        measures = [
            Indicator("", "", "cost", per=per and "meta.chat", combine="sum"),
            Indicator("", "", "meta.handoff", per=per and "meta.chat", combine="any"),
        ]
        truths = figures(as_cases(log), measures)
        samples = [
            figures(sampled(as_cases(log), 0.25, seed, config), measures) for seed in range(200)
        ]
        for truth, found in zip(truths, zip(*samples, strict=True), strict=True):
            assert stats.ttest_1samp([f.value for f in found], truth.value).pvalue > 0.01
            assert sum(f.interval.low <= truth.value <= f.interval.high for f in found) >= 190


def as_cases(log):
    for row in log:
        meta = {name: row[name] for name in ("chat", "handoff")}
        yield Case(
            id=row["id"], error=row["error"], feedback=row["feedback"], cost=row["cost"], meta=meta
        )


def table_of(**columns):
    size = len(next(iter(columns.values())))
    columns = {"key": range(size), "weight": [1] * size} | columns
    table = Table(np.arange(size), lambda keys, names: columns)
    table.repeats = None
    return table


def figures(kept, measures):
    kept = list(kept)
    table = table_of(
        cost=[case.cost for case in kept],
        weight=[case.sample_weight or 1.0 for case in kept],
        meta=[case.meta for case in kept],
    )
    return [readings.read(each, table.all()).estimate(table.all()) for each in measures]


def test_a_sample_of_single_cases_cannot_count_conversations(ws, load):
    result = one(
        ws,
        load(cases(traffic(90)), sample=SampleSize(share=0.5)),
        measure="cost",
        per="chat",
        target="<1",
    )
    assert result.status == "unmeasured"
    assert "import the log again" in str(result)


def compared(a, b, **how):
    both = table_of(cost=[*a, *b]).all()
    costs = readings.read(Indicator("x", "x", "cost", **how), both)
    return differences([costs], both[: len(a)], both[len(a) :])[0]


def test_means_get_welchs_interval():
    rng = random.Random(1)
    a, b = [rng.gauss(4, 1) for _ in range(40)], [rng.gauss(5, 2) for _ in range(90)]
    expected = stats.ttest_ind(b, a, equal_var=False)
    found = compared(a, b, higher_is_better=False)
    assert found.change[1:] == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    assert found.verdict == "worse"
    assert compared([0.1] * 30, [0.1] * 70).verdict == "unclear"


def test_shares_get_newcombes_interval():
    # 56 of 70 against 48 of 80, the worked example of Newcombe (1998).
    found = compared([1] * 48 + [0] * 32, [1] * 56 + [0] * 14)
    assert found.change[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)


def test_equal_groups_of_conversations_rarely_get_a_verdict():
    rng, wrong = random.Random(2), 0
    measures = [
        Indicator("a", "", "errors"),
        Indicator("b", "", "cost"),
        Indicator("c", "", "cost", quantile=0.9),
    ]
    chats = [n // 4 for n in range(400)]
    for _ in range(300):
        moods = [rng.random() for _ in range(100)]
        table = table_of(
            errors=[int(rng.random() < moods[chat]) for chat in chats],
            cost=[moods[chat] + rng.expovariate(5) for chat in chats],
            meta=[{"chat": chat} for chat in chats],
        )
        table.cluster_by, both = "meta.chat", table.all()
        every = [readings.read(measure, both) for measure in measures]
        wrong += overall(differences(every, both[:200], both[200:])) != "unclear"
    assert wrong <= 15


def test_the_ab_command(cli, load):
    arms = ["new", "Control ", "control", "new", "tiny"]
    rows = [
        {"arm": arms[n % 5], "passed": arms[n % 5] == "new" or n % 2 == 0, "cost": 1 + n % 7}
        for n in range(200)
    ]
    load(cases(rows))
    found = cli("ab", "--json").json
    assert (found["a"], found["verdict"]) == ({"name": "Control", "cases": 80}, "better")
    assert [(m["name"], m["verdict"]) for m in found["measures"] if m["difference"]] == [
        ("pass_rate", "better"),
        ("cost", "unclear"),
    ]
    swapped = cli("ab", "--by", "meta.arm", "--a", "new", "--json").json
    assert (swapped["verdict"], swapped["measures"][0]["difference"]) == ("worse", -0.5)
    assert "Other groups: tiny" in cli("ab").out
    assert "It can be split by: arm" in cli("ab", "--by", "team").err
    assert "Its values are" in cli("ab", "--b", "old").err


def test_groups_that_ran_one_after_the_other_get_a_warning(cli, load):
    load(cases({"model": "ab"[n // 30], "timestamp": 1.8e9 + n * 3600} for n in range(60)))
    assert "different times" in cli("ab", "--by", "model", "--json").json["warnings"][0]
