import random
import re
from pathlib import Path

import pytest
from pytest import approx

from evaltui.model import RunInfo
from evaltui.review import reviewing
from evaltui.review.events import ReviewMode, case_refs
from evaltui.store import runs

SAMPLES = Path(__file__).parents[3] / "sample_runs"


def run(verdicts, **fields):
    return [
        {"id": f"q{n}", "input": f"Question {n}", "output": f"{n}{v}", "passed": v == "p", **fields}
        for n, v in enumerate(verdicts)
    ]


def scored(values, **score):
    return [
        {"id": f"q{n}", "output": "An answer.", "scores": {"bias": {"value": value, **score}}}
        for n, value in enumerate(values)
    ]


@pytest.fixture
def compare(write, cli):
    def compared(base, new, *args):
        files = write("a/results.jsonl", base), write("b/results.jsonl", new)
        return cli("compare", *files, "--json", *args).json

    return compared


def test_thin_evidence_is_unclear(write, cli):
    base = write("base.jsonl", run("f" * 21 + "p" * 19, cost=0.0004, latency_ms=400))
    new = write("new.jsonl", run("p" * 28 + "f" * 12, cost=0.0045, latency_ms=1000))
    found = cli("compare", base, new, "--json").json
    assert [found[key] for key in ("wins", "ties", "losses", "verdict")] == [21, 7, 12, "unclear"]
    assert (found["win_rate"], found["p"]) == approx((0.64, 0.16), abs=0.005)
    assert (found["cost_ratio"], found["latency_ratio"]) == (11.25, 2.5)
    assert set(found["broken"]) == {f"q{n}" for n in range(28, 40)}
    text = " ".join(cli("compare", "base", "new").out.split())
    assert all(part in text for part in ("UNCLEAR", "p = 0.16", "11.25×", "About 160 pairs"))


def test_ten_regressions_in_two_hundred_need_a_paired_test(compare):
    found = compare(run("p" * 150 + "f" * 50), run("f" * 10 + "p" * 140 + "f" * 50))
    assert (found["verdict"], round(found["p"], 3)) == ("worse", 0.002)
    assert (found["base"], found["new"]) == ("results@1", "results")
    assert len(found["still_failing"]) == 50


def test_a_lower_score_can_be_the_better_one(compare, cli):
    base, new = ([v + n / 100 for n in range(12)] for v in (0.5, 0.2))
    found = compare(*(scored(side, higher_is_better=False) for side in (base, new)))
    assert (found["by"], found["wins"], found["verdict"]) == ("bias", 12, "better")
    assert found["change"] == approx(-0.3)
    worst = cli("cases", "--json", "--limit", "1").json
    assert worst["id"] == "q11"


def test_a_score_that_changed_direction_is_no_swing(compare):
    base = scored([n / 40 for n in range(12)], higher_is_better=False)
    found = compare(base, scored([1 - n / 40 for n in range(12)], higher_is_better=True))
    assert (found["ties"], found["verdict"]) == (12, "unclear")
    assert "changed its direction" in found["warnings"][0]


@pytest.mark.parametrize("by", [[], ["--score", "score"]])
def test_swapping_only_flips_the_signs(load, cli, by):
    rng = random.Random(4)
    for name, ease in ("one", 0.35), ("other", 0.8):
        rows = [
            {"id": f"q{n}", "repeat": repeat + 1, "input": f"Question {n}", "output": name}
            | {"passed": rng.random() < ease, "score": rng.random() * ease, "cost": rng.random()}
            for n in range(40)
            for repeat in range(rng.randrange(4))
        ]
        load(rng.sample(rows, len(rows)), name)
    there, back = (
        cli("compare", *r, "--json", *by).json for r in (["one", "other"], ["other", "one"])
    )
    assert (there["verdict"], back["verdict"]) == ("better", "worse")
    assert (there["wins"], there["ties"], there["p"]) == (back["losses"], back["ties"], back["p"])
    assert there["change_interval"] == approx([-end for end in back["change_interval"][::-1]])
    assert there["cost_ratio"] == approx(1 / back["cost_ratio"])
    for ours, theirs in ("fixed", "broken"), ("only_base", "only_new"), ("flaky", "flaky"):
        assert set(there[ours]) == set(back[theirs]) != set()


def test_a_run_against_itself_shows_no_change(cli):
    found = cli("compare", *[SAMPLES / "support-v2.jsonl"] * 2, "--json").json
    assert (found["wins"], found["losses"], found["change"], found["cost_ratio"]) == (0, 0, 0, 1)
    assert not any(found[key] for key in ("fixed", "broken", "only_base", "settings", "warnings"))
    assert all(score["change"] == 0 for score in found["scores"].values())


def test_reviewing_does_not_move_the_measurement(ws, load, cli):
    load(run("pp"), "base")
    new = load([row | {"output": "Other."} for row in run("pp")], "new")
    reviewing.decide(ws, case_refs(ws, new.rows[:1]), "fail", ReviewMode())
    found = cli("compare", "base", "new", "--json").json
    assert (found["broken"], found["people_differ"]) == ([], ["q0"])
    assert cli("compare", "base", "new", "--json", "--people").json["broken"] == ["q0"]


def test_pairing_by_a_key_and_within_a_filter(compare):
    base = [{"input": f"Old {n}", "output": "A", "passed": True, "sku": n} for n in range(3)]
    new = [{"input": f"New {n}", "output": "B", "passed": n > 0, "sku": n} for n in (2, 1, 0)]
    assert (compare(base, new)["pairs"], compare(base, new)["verdict"]) == (0, "unclear")
    assert compare(base, new, "--key", "sku")["broken"] == ["3"]
    assert compare(base, new, "--key", "sku", "--filter", "is:fail")["pairs"] == 1


def test_causes_and_changed_judges(compare):
    def side(passed, model, version, *sources):
        judge = {"judge": {"value": 5 if passed else 1, "version": version}}
        context = [{"id": name, "text": f"All about {name}."} for name in sources]
        return run("p" if passed else "f", model=model, scores=judge, context=context)

    found = compare(side(True, "a", "v1", "boots", "hats"), side(False, "b", "v2", "hats", "tents"))
    assert found["settings"] == {"model": {"base": "a", "new": "b"}}
    assert (found["causes"][0]["lost"], found["causes"][0]["gained"]) == (["boots"], ["tents"])
    assert "judge of judge differs (v1 and v2)" in found["warnings"][0]


def test_changed_golden_sets_are_named(ws, load, cli):
    for name in ("base", "new"):
        runs.update(ws.db, load(run("p"), name).id, info=RunInfo(golden_version=f"of-{name}"))
    assert "golden set differs (of-base and of-new)" in cli("compare", "base", "new").out


def test_what_is_shared_holds_no_personal_details(load, cli):
    def side(verdict, line):
        prompt = {"role": "system", "content": f"Escalate to {line}@fastmail.com."}
        asked = {"role": "user", "content": "My name is Maria Okafor. Which number do I call?"}
        said = {"output": "Maria, call +44 20 7946 0018.", "reference": f"+44 20 7946 {line}"}
        return run(
            verdict, input=[prompt, asked], context=[f"Maria's is +44 20 7946 {line}."], **said
        )

    load(side("p", "0018"), "base")
    load(side("f", "0755"), "new")
    for args in (["--json"], ["--diff"], ["--format", "html"], ["--format", "markdown"]):
        shown = cli("compare", "base", "new", *args).out
        shown += cli("sheet", "base", "new", *args).out
        assert "q0" in shown
        assert not re.findall("Maria|Okafor|7946|0018|0755|fastmail", shown)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["--score", "bleu"], "not a score of both runs"),
        (["--votes"], "Nobody has voted"),
        (["--judge", "overall"], "No pairwise judge"),
        (["--key", "sku"], "has a value for --key sku"),
        (["--votes", "--score", "x"], "only one of"),
    ],
)
def test_a_measure_that_is_not_there(load, cli, args, says):
    load(run("pf"))
    done = cli("compare", "run", "run", *args)
    assert (done.code, says in done.err) == (2, True)


def test_a_score_too_large_to_average_is_unscored(load, cli):
    load(scored([1e300, 3e300, 0]), "base")
    load(scored([1, 2, 3]), "new")
    found = cli("compare", "base", "new", "--json").json
    assert (found["pairs"], found["wins"], found["ties"], found["losses"]) == (3, 0, 0, 1)


def test_the_sheet(write, cli):
    def side(days, *answers, **fields):
        window = {
            "input": "How long do I have?",
            "reference": f"You have {days} days to return it.",
        }
        polar = {"input": "Do you ship to Norway?", "reference": "Yes, we ship there in a week."}
        other = {"input": "Write me a poem.", "expect": {"refuses": True}}
        cases = zip((window, polar, other), answers, strict=True)
        return [case | {"output": answer} | fields for case, answer in cases]

    old = side(
        90, "90 days [1].", "Yes, we do [1].", "I can't help with that.", context=["90 days"]
    )
    tuned = side(60, "You have 90 days, all in all.", "We ship there.", "Roses are red.", cost=0.5)
    sheet = cli("sheet", write("rag.jsonl", old), write("tuned.jsonl", tuned), "--json").json
    habits = [
        [r[h] for h in ("cites", "opens_yes_no", "declines_off_topic")] for r in sheet["runs"]
    ]
    assert habits == [[1, 1, 1], [0, 0, 0]]
    assert [(r["cost"], len(r["stale"])) for r in sheet["runs"]] == [(None, 0), (0.5, 1)]
    assert sheet["runs"][1]["stale"][0]["old"] == "90 days"
    assert cli("sheet", "rag").code == 2


def test_ability_lost_on_a_benchmark(write, cli):
    def samples(model, task, right):
        rows = [
            {"doc_id": n, "doc": {}, "target": "4", "filter": "none", "metrics": ["exact_match"]}
            | {
                "arguments": {"gen_args_0": {"arg_0": f"{task} {n}?"}},
                "exact_match": int(n < right),
            }
            | {
                "resps": [["4" if n < right else "5"]],
                "filtered_resps": ["4" if n < right else "5"],
            }
            for n in range(20)
        ]
        return write(f"{model}/samples_{task}_2027-01-02T07-23-20.991405.jsonl", rows)

    files = samples("base", "sums", 18), samples("tuned", "sums", 6)
    tasks = cli("sheet", *files, "--json").json["runs"][1]["tasks"]
    assert (tasks["sums"]["change"], tasks["sums"]["verdict"]) == (approx(-0.6), "worse")
    files = (SAMPLES / f"benchmark-{name}.jsonl" for name in ("base", "tuned"))
    tasks = cli("sheet", *files, "--json").json["runs"][1]["tasks"]
    assert [task for task, found in tasks.items() if found["verdict"] == "worse"] == ["arithmetic"]


def test_long_answers_are_shown_where_they_differ(load, cli):
    filler = "The same words again and more. " * 4000
    for name, middle in ("base", "Within a week. "), ("new", "Within a week or never. "):
        load([{"id": "x", "output": filler + middle + filler, "passed": name == "base"}], name)
    out = cli("compare", "base", "new", "--diff", "--keep-personal").out
    assert (out.count("Within"), out.count("⟦")) == (2, 1)


def test_long_answers_are_compared_by_a_measure_that_varies(compare, cli):
    def side(answer):
        reference = "Unworn boots can be sent back within sixty days for a full refund."
        return [
            {"input": f"Question {n}", "output": answer, "reference": reference} for n in range(30)
        ]

    right = "You can send unworn boots back within sixty days, and get a full refund."
    found = compare(side(right), side("Our tents come in three colours and ship from Oslo."))
    assert (found["by"], found["verdict"]) == ("rouge_l", "worse")
    assert "does not say what is right" in " ".join(
        cli("compare", "results@1", "results").out.split()
    )


def test_two_fixed_pairs_leave_the_range_open(compare):
    found = compare(run("ff"), run("pp"))
    low, high = found["change_interval"]
    assert (found["p"], found["change_p"]) == approx((0.5, 0.5))
    assert low < 0 < high == 1


def test_a_comparison_by_a_field(compare, cli):
    def side(verdicts):
        return [
            row | {"meta": {"lang": "de" if n < 10 else "en"}}
            for n, row in enumerate(run(verdicts))
        ]

    found = compare(side("p" * 20), side("f" * 10 + "p" * 10), "--by", "lang")
    assert [(g["value"], g["pairs"], g["change"], g["verdict"]) for g in found["groups"]] == [
        ("de", 10, -1, "worse"),
        ("en", 10, 0, "unclear"),
    ]
    assert "By meta.lang" in cli("compare", "results@1", "results", "--by", "lang").out
    assert "meta.lang" in cli("compare", "results@1", "results", "--by", "typo").err


def test_prompts_differ_by_their_words(cli, write, server):
    write("golden.jsonl", [{"input": "Boots?", "expect": {"must_include": ["days"]}}])
    for name in ("briefly", "politely"):
        flags = "--base-url", server.url, "--system", f"Answer {name}.", "--out", f"{name}.jsonl"
        cli("run", "--model", "m", "--name", f"run-{name}", *flags)
    for sides in ("run-briefly", "run-politely"), ("briefly.jsonl", "politely.jsonl"):
        out = cli("compare", *sides).out
        assert ("Answer briefly." in out, "Answer politely." in out) == (True, True)
        assert "prompt_version" not in out


def test_shards_are_one_run_in_every_command(write, cli):
    for name, verdicts in ("old", "pppppp"), ("new", "pppfpf"):
        write(f"{name}/part-1.jsonl", run(verdicts)[:3])
        write(f"{name}/part-2.jsonl", run(verdicts)[3:])
    (gate,) = cli("gate", "new", "--baseline", "old", "--json").json["runs"]
    assert (gate["cases"], gate["broken"]) == (6, ["q3", "q5"])
    assert cli("gate", "new", "--min-pass", "0.6").code == 0
    assert cli("report", "new", "--json").json["pass_rate"] == gate["pass_rate"]
    found = cli("compare", "old", "new", "--json").json
    assert (found["pairs"], found["broken"]) == (6, gate["broken"])
    assert [r["correct"] for r in cli("sheet", "old", "new", "--json").json["runs"]] == [1, 4 / 6]


def test_runs_on_the_same_questions_are_no_shards(write, cli):
    write("both/a.jsonl", run("pp"))
    write("both/b.jsonl", run("pf"))
    assert [r["holds"] for r in cli("gate", "both", "--json").json["runs"]] == [True, False]
    assert "several runs" in cli("compare", "both", "both").err
