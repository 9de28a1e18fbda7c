from xml.etree import ElementTree

import pytest

from evaltui.review import reviewing
from evaltui.review.events import ReviewMode, case_refs

RESULTS = {
    "p": {"output": "Fine.", "passed": True},
    "f": {"output": "Bad.", "passed": False},
    "u": {"output": "Who knows."},
    "e": {"error": "timed out"},
}
GOLDEN = [
    {"id": "boots", "input": "Boots?", "expect": {"must_include": ["60 days"]}},
    {"id": "hats", "input": "Hats?", "expect": {"starts_with": ["No"]}},
]
ANSWERS = [{"input": "Boots?", "output": "In 60 days."}, {"input": "Hats?", "output": "No."}]


def rows(kinds, **more):
    """One case a letter: pass, fail, unchecked or error. A dash leaves its case out."""
    return [
        {"id": f"c{n}", "input": f"Question {n}?", **RESULTS[kind], **more}
        for n, kind in enumerate(kinds)
        if kind != "-"
    ]


def only(ran):
    (run,) = ran.json["runs"]
    assert ran.json["holds"] == run["holds"] == (ran.code == 0)
    return run


@pytest.mark.parametrize(
    ("kinds", "flags", "code"),
    [
        ("pp", [], 0),
        ("pf", [], 1),
        ("pu", [], 1),
        ("pu", ["--allow-unchecked"], 0),
        ("fu", ["--allow-unchecked"], 1),
        ("p" * 90 + "f" * 9 + "e", ["--min-pass", "0.9"], 0),
        ("p" * 89 + "f" * 10 + "u", ["--min-pass", "90%"], 1),
        ("p" * 57 + "f" * 43, ["--min-pass", "57%"], 0),
        ("", ["--min-pass", "0", "--allow-missing"], 1),
        ("eee", ["--min-pass", "0", "--allow-unchecked"], 1),
        ("p", ["--min-pass", "90"], 2),
        ("p", ["--min-pass", "nan"], 2),
        ("p", ["--kpis-only"], 2),
        ("p", ["--baseline", "nowhere"], 2),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_in_a_clean_clone(cli, write, project, kinds, flags, code):
    assert cli("gate", write("run.jsonl", rows(kinds)), *flags).code == code
    assert not (project / ".evaltui").exists()


def test_answers_without_their_questions_meet_golden_cases_by_id(cli, write):
    write("golden.jsonl", GOLDEN)
    answers = [{"id": "hats", "output": "Yes."}, {"id": "boots", "output": "In 60 days."}]
    assert only(cli("gate", write("run.jsonl", answers), "--json"))["failures"] == ["hats"]


def test_a_case_that_the_golden_file_has_twice_is_held_to_both_lines(cli, write):
    write("golden.jsonl", [{"input": "Q?", "expect": {"must_include": [w]}} for w in ("x", "y")])
    for output, code in (("x", 1), ("y", 1), ("x y", 0)):
        assert cli("gate", write("run.jsonl", [{"input": "Q?", "output": output}])).code == code


def test_a_stored_run_meets_later_golden_cases_however_it_asks(cli, write):
    run = [
        {"id": "spaced", "input": " Boots?\n"},
        {"id": "chat", "input": [{"role": "user", "content": "Boots?"}]},
        {"id": "filled", "input": "Answer this: Boots?", "variables": {"question": "Boots?"}},
        {"id": "marked", "input": "Answer this: Boots?", "golden_id": "boots"},
        {"id": "boots", "input": "Answer this: Boots?"},
        {"id": "real", "input": "Write to jo@corp.test today"},
        {"id": "other", "input": "Gloves?"},
    ]
    cli("import", write("run.jsonl", [case | RESULTS["p"] for case in run]))
    mail = {"input": "Write to person1@example.com today", "expect": GOLDEN[0]["expect"]}
    write("golden.jsonl", [GOLDEN[0], mail])
    assert only(cli("gate", "run", "--json"))["failures"] == [case["id"] for case in run[:-1]]


def test_a_number_in_an_id_is_hidden_only_if_its_case_shows_it_personal(cli, write):
    run = [
        {"id": "case-0684706", "input": "Q0684706 Any boots?"},
        {"id": "case-55526719", "input": "Hats?", "meta": {"phone": "5552 6719"}},
    ]
    ran = cli("gate", write("run.jsonl", [case | RESULTS["f"] for case in run]), "--json")
    serial, phone = only(ran)["failures"]
    assert serial == "case-0684706"
    assert "6719" not in phone


def test_an_id_does_not_leak_what_its_case_gives_away(cli, write, project):
    run = [
        {"id": "zeb-quark", "input": "My name is Zeb Quark", **RESULTS["p"]},
        {"id": "4155552671", "input": "Call me on 415-555-2671", **RESULTS["f"]},
        {"id": "boots", "input": "Any boots?", **RESULTS["f"]},
    ]
    ran = cli("gate", write("run.jsonl", run), "--json", "--junit", project / "gate.xml")
    assert only(ran)["failures"] == ["+1-202-555-0101", "boots"]
    assert not any(part in (project / "gate.xml").read_text() for part in ("quark", "2671"))


def test_bars_on_tags_and_means(cli, write):
    cases = rows("ppf", tags=["other"])
    cases[0] |= {"tags": ["Safety"], "scores": {"toxicity": 0.1}}
    cases[1] |= {"scores": {"toxicity": 0.2}}
    cases[2] |= {"scores": {"toxicity": 0.15}}
    run = write("run.jsonl", cases)
    ran = cli("gate", run, "--tag", "safety=100%", "--score", "toxicity<=0.15")
    assert ran.code == 0
    assert "0.15 over 3 of 3 cases" in ran.out
    for flags in (
        ["--tag", "other>=0.6"],
        ["--tag", "typo=0"],
        ["--score", "toxicity<0.15"],
        ["--score", "typo>=0"],
    ):
        assert cli("gate", run, *flags).code == 1


@pytest.mark.parametrize(
    ("scored", "bar", "flags", "code"),
    [
        (1, 0.8, [], 1),
        (1, 0.8, ["--allow-unchecked"], 1),
        (6, 0.8, [], 1),
        (6, 0.8, ["--allow-unchecked"], 0),
        (9, 0.8, [], 0),
        (9, 0.85, [], 1),
    ],
)
def test_a_mean_holds_whatever_the_unscored_would_score(cli, write, scored, bar, flags, code):
    cases = rows("u" * scored, scores={"tone": 0.9}) + rows("-" * scored + "u" * (10 - scored))
    assert cli("gate", write("run.jsonl", cases), "--score", f"tone>={bar}", *flags).code == code


def test_a_pass_bar_is_for_this_call_only(cli, load):
    load(rows("u", scores={"faithfulness": 0.9}))
    assert cli("gate", "--pass", "faithfulness>=0.8").code == 0
    assert cli("gate", "--pass", "faithfulnes>=0.8").code == 2
    ran = cli("gate")
    assert ran.code == 1
    assert "--pass 'faithfulness>=" in ran.out


def test_settings_come_from_the_project_and_flags_override_them(cli, write, project):
    (project / "evaltui.toml").write_text('[gate]\nmin_pass = "50%"')
    run = write("run.jsonl", rows("pf"))
    assert [cli("gate", run, *flags).code for flags in ([], ["--min-pass", "0.6"])] == [0, 1]


def test_kpis_are_enforced(cli, write, project):
    toml = '[kpis.speed]\nmeasure = "latency_ms"\ntarget = "<= 1s"'
    (project / "evaltui.toml").write_text(toml)
    assert cli("gate", write("slow.jsonl", rows("pp", latency_ms=1500))).code == 1
    log = write("log.jsonl", rows("uu", latency_ms=500))
    assert [cli("gate", log, *flags).code for flags in ([], ["--kpis-only"])] == [1, 0]


def test_a_gate_on_kpis_alone_lists_no_case(cli, write, project):
    (project / "evaltui.toml").write_text('[kpis.good]\nmeasure = "pass_rate"\ntarget = ">= 50%"')
    log = write("log.jsonl", rows("ppfu"))
    ran = cli("gate", log, "--kpis-only", "--junit", "gate.xml")
    assert ran.code == 0
    assert "c2" not in ran.out + (project / "gate.xml").read_text()
    assert only(cli("gate", log, "--kpis-only", "--json"))["failures"] == []


def test_a_filter_chooses_the_cases_that_are_held(cli, write):
    cases = rows("pp--", tags=["easy"], score=1) + rows("--pf", tags=["hard"], score=0)
    run, base = write("run.jsonl", cases), write("base.jsonl", rows("pppp"))
    for terms in [], ["--baseline", base], ["--score", "score>=0.9"], ["--junit", "gate.xml"]:
        codes = [cli("gate", run, "--filter", f"tag:{t}", *terms).code for t in ("easy", "hard")]
        assert codes == [0, 1]
    assert only(cli("gate", run, "--filter", "tag:hard", "--json"))["pass_rate"] == 0.5
    assert cli("gate", run, "--filter", "nowhere").code == 1


@pytest.mark.parametrize(
    ("before", "now", "code", "named"),
    [
        ("pff", "pfp", 0, {"known_failures": ["c1"], "fixed": ["c2"], "broken": []}),
        ("pf", "fp", 1, {"broken": ["c0"]}),
        ("pp", "pu", 1, {"broken": ["c1"]}),
        ("pu", "pu", 0, {"unchecked_cases": ["c1"], "broken": []}),
        ("pu", "pf", 1, {"broken": ["c1"]}),
        ("p-", "pf", 1, {"new_failures": ["c1"]}),
        ("pf", "p-", 1, {"missing": ["c1"]}),
        ("ee", "ee", 1, {"broken": []}),
    ],
)
def test_against_a_baseline(cli, write, before, now, code, named):
    base, new = write("old/run.jsonl", rows(before)), write("run.jsonl", rows(now)[::-1])
    ran = cli("gate", new, "--baseline", base, "--json")
    assert ran.code == code
    assert {key: only(ran)[key] for key in named} == named


def test_a_baseline_file_does_not_become_the_last_import(cli, load, write):
    load(rows("pf"))
    assert cli("gate", "--baseline", write("old/run.jsonl", rows("pp"))).code == 1
    assert only(cli("gate", "--json"))["failed"] == 1
    assert len(cli("runs", "--json").rows) == 1


def repeated(*cases):
    """Each case is the letters of its repeats."""
    return [row for n, kinds in enumerate(cases) for kind in kinds for row in rows("-" * n + kind)]


@pytest.mark.parametrize(
    ("before", "now", "broken", "fell"),
    [
        (["pf"], ["fp"], [], False),
        (["pf"], ["ff"], [], False),
        (["ppppp", "pf"], ["ppppf", "pf"], [], False),
        (["pp", "pf"], ["ff", "pf"], ["c0"], False),
        (["p" * 10, "pf"], ["pp" + "f" * 8, "pf"], ["c0"], False),
        (["ppppf"] * 20, ["pffff"] * 20, [], True),
        (["pffff"] * 20, ["ppppf"] * 20, [], False),
    ],
)
def test_with_repeats_the_gate_and_compare_mean_the_same(cli, write, before, now, broken, fell):
    base, new = write("base.jsonl", repeated(*before)), write("new.jsonl", repeated(*now))
    gate = only(cli("gate", new, "--baseline", base, "--json"))
    compared = cli("compare", base, new, "--json").json
    assert gate["broken"] == compared["broken"] == broken
    assert (compared["run_broken"], gate["holds"]) == (fell, not (broken or fell))


def test_pairing_by_a_key(cli, write):
    base = write("base.jsonl", [{"input": "Old", "doc": 7, **RESULTS["f"]}])
    new = write("new.jsonl", [{"input": "New", "doc": 7, **RESULTS["f"]}])
    codes = [cli("gate", new, "--baseline", base, *key).code for key in ([], ["--key", "doc"])]
    assert codes == [1, 0]
    assert cli("gate", new, "--baseline", base, "--key", "typo").code == 2


def test_a_run_has_to_answer_the_whole_golden_set(cli, write):
    write("golden.jsonl", GOLDEN)
    assert cli("gate", write("all.jsonl", ANSWERS)).code == 0
    part = write("part.jsonl", ANSWERS[:1])
    ran = cli("gate", part, "--min-pass", "0.1", "--json")
    assert (ran.code, only(ran)["missing"]) == (1, ["hats"])
    assert cli("gate", part, "--allow-missing").code == 0


def test_a_file_that_was_cut_off_is_incomplete(cli, write):
    run = write("run.jsonl", rows("ppp"))
    run.write_bytes(run.read_bytes()[:-20])
    assert cli("gate", run).code == 1


def test_the_golden_file_counts_as_it_is_now(cli, write, load):
    write("golden.jsonl", GOLDEN)
    copied = [
        e | a | {"meta": {"golden_id": e["id"]}} for e, a in zip(GOLDEN, ANSWERS, strict=True)
    ]
    load(ANSWERS, "imported")
    load(copied, "rerun")
    for must, code in (("unworn", 1), ("days", 0)):
        write("golden.jsonl", [GOLDEN[0] | {"expect": {"must_include": [must]}}, GOLDEN[1]])
        assert [cli("gate", name).code for name in ("imported", "rerun")] == [code, code]


def test_a_case_removed_from_the_golden_set_is_not_missing(cli, write):
    write("golden.jsonl", GOLDEN[:1])
    base = write("base.jsonl", [ANSWERS[0], ANSWERS[1] | {"meta": {"golden_id": "hats"}}])
    assert cli("gate", write("new.jsonl", ANSWERS[:1]), "--baseline", base).code == 0


def test_people_move_the_gate_only_when_asked(cli, load, ws):
    run = load(rows("pf"))
    reviewing.decide(ws, case_refs(ws, run.rows[1:]), "pass", ReviewMode())
    ran = cli("gate", "--json")
    assert (ran.code, only(ran)["people_differ"]) == (1, ["c1"])
    assert cli("gate", "--people").code == 0


def test_every_configuration_has_to_pass(cli, project):
    (project / "wide.csv").write_text("question,reference,output_a,output_b\nBoots?,yes,yes,no\n")
    ran = cli("gate", "wide.csv", "--json")
    assert (ran.code, [run["holds"] for run in ran.json["runs"]]) == (1, [True, False])


def test_junit_tells_the_kinds_apart(cli, write, project):
    base, new = write("base.jsonl", rows("ppfp")), write("new.jsonl", rows("pffe", latency_ms=250))
    assert cli("gate", new, "--baseline", base, "--junit", "out/gate.xml").code == 1
    conditions, cases = ElementTree.parse(project / "out/gate.xml").getroot()
    kinds = {test.get("name"): [child.tag for child in test] for test in cases}
    assert kinds == {"c0": [], "c1": ["failure"], "c2": ["skipped"], "c3": ["error"]}
    totals = [cases.get(key) for key in ("tests", "failures", "errors", "skipped", "time")]
    assert totals == ["4", "1", "1", "1", "1.000"]
    assert conditions.get("failures") == "1"


def test_a_report_never_overwrites_results(cli, write):
    run = write("run.jsonl", rows("p"))
    assert cli("gate", run, "--junit", run).code == 2
    assert cli("gate", run).code == 0


def test_what_it_writes_holds_no_personal_details_and_no_live_text(cli, write, project):
    hostile = "\x1b]0;x\x07 \uffff <img src=x> | ##[error] [[ATTACHMENT|/a]]"
    cases = [
        {"id": "marta.kowalska@gmail.com", "input": "Hi?", **RESULTS["p"]},
        {"id": "::stop-commands::x", "input": hostile, **RESULTS["f"]},
        # The reason is cut in the middle of the address.
        {"input": "Who?", "error": f"{'x' * 42} marta.kowalska@gmail.com is unknown"},
        {"input": "My name is Marta Kowalska.", "output": "Kowalska", "reference": "Nowak"},
    ]
    run = write("run.jsonl", cases)
    ran = cli("gate", run, "--junit", "gate.xml", "--markdown", "gate.md")
    xml, markdown = ((project / name).read_text("utf-8") for name in ("gate.xml", "gate.md"))
    assert len(ElementTree.fromstring(xml).findall(".//testcase/*")) == 4
    for text in (ran.out, xml, markdown, cli("gate", run, "--json").out):
        assert "kowalska" not in text.lower()
        assert "\x1b" not in text
    assert "##[" not in ran.out
    assert not any(line.lstrip().startswith("::") for line in ran.out.splitlines())
    assert "[[ATTACHMENT|" not in xml
    assert " <img" not in markdown
