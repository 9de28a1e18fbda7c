"""The golden set always applies, and to the results that the user means."""

import os
import shutil
import sys

import pytest

ASKED = "Can I return worn boots?"
BOOTS = {"id": "g", "input": ASKED, "context": ["60 days."], "expect": {"must_include": ["unworn"]}}
RIGHT, WRONG = {"output": "Only unworn."}, {"output": "Yes.", "passed": True}
OTHER = {"input": "Hats?", "output": "No.", "passed": True}


def chat(*turns):
    roles = ("user", "assistant")
    return [{"role": roles[n % 2], "content": text} for n, text in enumerate(turns)]


@pytest.mark.parametrize(
    ("question", "result"),
    [
        (ASKED, {"input": f"Question: {ASKED}\nAnswer:"}),
        (ASKED, {"input": ASKED, "context": ["Boots are lovely."]}),
        (ASKED, {"input": f"<q>{ASKED}</q>", "context": ["Other."]}),
        (ASKED, {"input": chat("Hats?", "No.", f"Q: {ASKED}")}),
        (chat("Hi", "Hello", ASKED), {"input": chat("Q: Hi", "Hello", f"Q: {ASKED}")}),
        ("可以退货吗", {"input": "请回答可以退货吗谢谢"}),
        ("Mail person1@example.com my boots", {"input": "Task: Mail jo@corp.test my boots. Go"}),
        ("Deliver to ZZ1 9ZZ", {"input": "Task: Deliver to HS1 2DY\nAnswer:"}),
    ],
)
def test_a_result_meets_its_entry_however_it_was_asked(cli, write, question, result):
    write("golden.jsonl", [BOOTS | {"input": question}])
    assert cli("gate", write("right.jsonl", [result | RIGHT, OTHER])).code == 0
    ran = cli("gate", write("wrong.jsonl", [result | WRONG, OTHER]), "--json")
    assert (ran.code, ran.json["runs"][0]["failed"]) == (1, 1)
    cli("import", "wrong.jsonl")
    assert len(cli("cases", "--filter", "is:fail", "--json").rows) == 1


@pytest.mark.parametrize(
    ("question", "results"),
    [
        ("What is 2+2", [{"input": "What is 2+25"}]),
        (ASKED, [{"input": chat(ASKED, "No.", "And hats?")}]),
        (ASKED, [{"input": f"A: {ASKED}"}, {"input": f"B: {ASKED}"}]),
        (ASKED, [{"input": ASKED, "context": [text]} for text in ("Spain.", "Peru.")]),
    ],
)
def test_a_doubtful_match_answers_nothing(cli, write, question, results):
    write("golden.jsonl", [BOOTS | {"input": question}])
    ran = cli("gate", write("run.jsonl", [r | RIGHT | {"passed": True} for r in results]))
    assert ran.code == 1
    assert "answers 0 of 1 case in golden.jsonl" in ran.out


def test_the_longer_question_is_the_one_asked(cli, write):
    write("golden.jsonl", [{"input": q, "reference": q[0]} for q in ("Hats?", "Red Hats?")])
    run = [{"input": f"Q: {q}", "output": q[0]} for q in ("Hats?", "Red Hats?")]
    assert cli("gate", write("run.jsonl", run)).code == 0


def test_a_run_that_answers_none_needs_a_flag_that_excuses_nothing_else(cli, write):
    write("golden.jsonl", [BOOTS])
    run = write("run.jsonl", [OTHER])
    for flags in [], ["--allow-missing"], ["--min-pass", "0"], ["--baseline", run]:
        ran = cli("gate", run, *flags)
        assert (ran.code, "--unrelated" in ran.out) == (1, True)
    assert cli("gate", run, "--unrelated").code == 0
    assert cli("gate", write("b.jsonl", [OTHER, WRONG | {"input": ASKED}]), "--unrelated").code == 1


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["--score", "tone>=0.5"], 1),
        (["--tag", "easy=100%"], 1),
        (["--filter", "tag:easy"], 1),
        (["--min-pass", "50%"], 0),
    ],
)
def test_only_a_bar_tolerates_a_failing_golden_case(cli, write, flags, code):
    write("golden.jsonl", [BOOTS])
    run = [case | {"scores": {"tone": 0.9}} for case in (WRONG | {"input": ASKED}, OTHER)]
    run[1]["tags"] = ["easy"]
    ran = cli("gate", write("run.jsonl", run), *flags, "--json")
    assert (ran.code, ran.json["runs"][0]["failures"]) == (code, ["g"])


@pytest.mark.parametrize("marker", [None, "sub/.evaltui", "../.git"])
def test_the_golden_file_is_found_from_a_subfolder(cli, write, project, monkeypatch, marker):
    run = write("app/sub/run.jsonl", [WRONG | {"input": ASKED}])
    monkeypatch.chdir(run.parent)
    assert "No golden.jsonl was found" in cli("gate", run).out
    write("app/golden.jsonl", [BOOTS])
    if marker:
        (project / "app" / marker).mkdir()
    ran = cli("gate", run, "--json")
    assert (ran.code, ran.json["runs"][0]["golden"]) == (1, "../golden.jsonl")


def test_a_rewritten_file_is_not_gated_as_it_was(cli, write):
    cli("import", write("r.jsonl", [OTHER]))
    os.utime(write("r.jsonl", [OTHER]), (0, 4e9))
    assert cli("gate", "r").code == 0
    write("r.jsonl", [OTHER | {"passed": False}])
    for ref in ["r"], []:
        ran = cli("gate", *ref)
        assert (ran.code, "evaltui gate r.jsonl" in ran.out) == (1, True)
    assert [cli("gate", ref).code for ref in ("r.jsonl", "r", "r@1")] == [1, 1, 0]


def test_states_of_one_file_may_be_kept_under_names(cli, write):
    cli("import", write("r.jsonl", [OTHER]), "--name", "v1")
    cli("import", write("r.jsonl", [OTHER | {"passed": False}]), "--name", "v2")
    assert [cli("gate", ref).code for ref in ("v1", "v2")] == [0, 1]


def test_a_killed_rerun_leaves_nothing_to_pass(cli, write, monkeypatch):
    write("golden.jsonl", [BOOTS])
    run = "run", "--command", f'"{sys.executable}" -c "print(\'unworn\')"', "--out", "new.jsonl"
    refs = [], ["new"], ["new.jsonl"], []
    cli(*run)
    with monkeypatch.context() as patch:
        patch.setattr("evaltui.golden.run.running.concurrency.each", lambda *_: sys.exit(9))
        assert cli(*run).code == 9
    for ref in refs:
        ran = cli("gate", *ref)
        assert (ran.code, "did not finish" in ran.out) == (1, True)
    cli(*run)
    assert [cli("gate", *ref).code for ref in refs] == [0] * 4


def test_a_name_that_is_a_run_and_a_folder(cli, write, project):
    cli("import", write("results.jsonl", [OTHER]))
    write("results/a.jsonl", [OTHER | {"passed": False}])
    ran = cli("gate", "results")
    assert (ran.code, "results@1 for the run, or results/ for the folder" in ran.err) == (2, True)
    assert [cli("gate", ref).code for ref in ("results@1", "results/")] == [0, 1]
    shutil.rmtree(project / "results")
    write("night/a.jsonl", [OTHER])
    write("night/b.jsonl", [OTHER | {"input": "Caps?"}])
    cli("import", "night")
    write("night/c.jsonl", [OTHER | {"input": "Ties?", "passed": False}])
    assert [cli("gate", ref).code for ref in ("night", "night/")] == [1, 1]


@pytest.mark.parametrize(
    "flags", [["--min-pass", "0.8"], ["--tag", "t=0.8"], ["--score", "s>=0.8"], ["--kpis-only"]]
)
def test_a_good_suite_does_not_make_up_for_a_bad_one(cli, write, project, flags):
    def suite(name, good):
        cases = [{"passed": ok, "scores": {"s": float(ok)}, "tags": ["t"]} for ok in good]
        return [OTHER | case | {"input": f"{name} {n}?"} for n, case in enumerate(cases)]

    if flags == ["--kpis-only"]:
        (project / "evaltui.toml").write_text('[kpis.q]\nmeasure = "pass_rate"\ntarget = ">= 80%"')
    write("all/style.jsonl", suite("Style", [True] * 20))
    write("all/safety.jsonl", suite("Safety", [True, False]))
    ran = cli("gate", "all", *flags)
    assert (ran.code, "in safety" in ran.out) == (1, True)


def test_two_cases_with_one_id_both_need_an_answer(cli, write):
    write("golden.jsonl", [BOOTS, BOOTS | {"input": "Hats?"}])
    assert cli("gate", write("run.jsonl", [RIGHT | {"input": ASKED}])).code == 1


def test_a_results_own_expectation_does_not_loosen_its_entry(cli, write):
    write("golden.jsonl", [BOOTS | {"expect": {"matches": "^No", "max_words": 1}}])
    for output, expect in ("Yes", {"matches": "."}), ("No no", {"max_words": 9}):
        run = write("run.jsonl", [{"input": ASKED, "output": output, "expect": expect}])
        assert cli("gate", run).code == 1


def test_nothing_but_a_pass_rate_excuses_a_failed_grade(cli, write):
    run = write("run.jsonl", [OTHER, OTHER | {"input": "Q?", "scores": {"j": {"error": "busy"}}}])
    for flags in ["--allow-unchecked"], ["--baseline", run]:
        ran = cli("gate", run, *flags)
        assert (ran.code, "busy" in ran.out) == (1, True)
    assert cli("gate", run, "--min-pass", "50%").code == 0


def test_every_repeat_is_held_whatever_it_retrieved(cli, write):
    write("golden.jsonl", [BOOTS])
    case = {"id": 1, "input": ASKED, "context": BOOTS["context"]}
    run = write("run.jsonl", [case | RIGHT, case | WRONG | {"context": ["Other."]}])
    assert cli("gate", run).code == 1
