"""Scores in words, and scores with no good end."""

import pytest


def graded(*grades):
    return [
        {"id": f"q{n}", "input": f"Question {n}?", "output": "An answer.", "scores": {"grade": g}}
        for n, g in enumerate(grades)
    ]


def verdicts(cli, *filters):
    rows = cli("cases", "--json", *filters).rows
    return [row["verdict"] for row in sorted(rows, key=lambda row: row["id"])]


WORDS = ("Correct Answer", "Refusal", "Wrong Answer", "Correct Answer", None)


def test_grades_are_counted_and_filtered_but_decide_nothing(cli, write):
    said = cli("import", write("run.jsonl", graded(*WORDS)))
    assert "grade=Correct Answer" in said.out + said.err
    assert set(verdicts(cli)) == {"unchecked"}
    assert cli("cases", "--json", "--filter", "id:q1").rows[0]["grades"] == {"grade": "Refusal"}
    report = cli("report", "--json").json
    assert report["grades"]["grade"][0] == {"grade": "Correct Answer", "cases": 2, "share": 0.4}
    assert "grade" not in report["scores"]
    assert len(cli("report", "--json", "--by", "grade").json["groups"]) == 4
    sizes = {"grade:refusal": 1, 'Grade="*answer"': 3, "grade!=refusal": 3, "-has:grade": 1}
    assert {query: len(verdicts(cli, f"--filter={query}")) for query in sizes} == sizes


def test_a_bar_names_the_grades_that_pass(cli, write):
    path = write("run.jsonl", graded(*WORDS))
    cli("import", path, "--pass", "grade=correct answer | Refusal")
    assert verdicts(cli) == ["pass", "pass", "fail", "pass", "unchecked"]
    assert cli("gate", path, "--min-pass", "60%").code == 0
    assert cli("gate", path, "--min-pass", "70%").code == 1
    assert cli("gate", path, "--score", "grade>=0").code == 1


def test_a_bar_in_the_settings(cli, write, project):
    (project / "evaltui.toml").write_text('[scores.grade]\npass = ["Refusal"]\n')
    cli("import", write("run.jsonl", graded(*WORDS)))
    assert verdicts(cli) == ["fail", "pass", "fail", "fail", "unchecked"]


@pytest.mark.parametrize(
    ("grades", "bar", "cause"),
    [(WORDS, "grade>=1", "has named grades"), ((1, 2), "grade=high", "no named grades")],
)
def test_a_bar_of_the_wrong_kind_is_refused(cli, write, grades, bar, cause):
    assert cause in cli("import", write("run.jsonl", graded(*grades)), "--pass", bar).err


@pytest.mark.parametrize("typed", ["Corect Answer", "correct_answer", "partial|Refusla"])
def test_a_misspelt_grade_is_refused(cli, write, typed):
    run = write("run.jsonl", graded("Correct Answer", "Refusal", "partial"))
    assert "Did you mean" in cli("import", run, "--pass", f"grade={typed}").err


@pytest.mark.parametrize(
    ("had", "typed"),
    [("incorrect", "correct"), ("atypical", "typical"), ("tier B", "tier A"), ("A-", "A")],
)
def test_a_grade_that_no_case_has_is_no_misspelling(cli, write, had, typed):
    cli("import", write("run.jsonl", graded(had, "other")), "--pass", f"grade={typed}")
    assert verdicts(cli) == ["fail", "fail"]


def test_good_grades_pass_beside_a_failing_one_and_doubtful_ones_do_not(cli, write):
    grades = "failing", "adequate", "Exemplary", "barely adequate", "partial"
    said = cli("import", write("run.jsonl", graded(*grades)))
    assert "Exemplary or adequate passes" in said.out + said.err
    assert verdicts(cli) == ["fail", "pass", "pass", "unchecked", "unchecked"]
    assert verdicts(cli, "--filter", "grade:failing") == ["fail"]


def test_grades_are_compared(cli, write):
    cli("import", write("old.jsonl", graded("good", "Refusal")))
    cli("import", write("new.jsonl", graded("good", "good")))
    sides = cli("compare", "old", "new", "--json").json["grades"]["grade"]
    assert sides["new"] == [{"grade": "good", "cases": 2, "share": 1}]
    assert "Refusal" in cli("compare", "old", "new").out


async def test_space_lets_a_grade_pass(load, open_app, cli):
    async with open_app(load(graded(*WORDS))) as user:
        await user.press("P")
        assert "2 of 4 would fail" in user.text
        await user.press("right", "space")
        assert "1 of 4 would fail" in user.text
        await user.press("enter")
    assert verdicts(cli) == ["pass", "pass", "fail", "pass", "unchecked"]


def test_a_reading_grade_stays_out_of_the_order_and_of_a_comparison(cli, write):
    for name, shift in (("old", 0), ("new", 5)):
        rows = graded(*range(12))
        for n, row in enumerate(rows):
            row["scores"] = {"smog_index": n + shift, "word_count": 40 - n + shift}
        cli("import", write(f"{name}.jsonl", rows))
    assert len({row["severity"] for row in cli("cases", "--json").rows}) == 1
    assert cli("compare", "old", "new", "--json").json["verdict"] == "unclear"


@pytest.mark.parametrize("column", ["passed", "verdict", "grade"])
def test_a_partial_verdict_is_not_passed_by_the_reference(cli, write, column):
    words = "correct", "wrong", "correct", "partial", "pending", "correct"
    rows = [
        {"id": n, "input": f"Year {n}?", "output": "1953", "reference": "1953", column: word}
        for n, word in enumerate(words)
    ]
    cli("import", write("run.jsonl", rows))
    assert verdicts(cli) == ["pass", "fail", "pass", "unchecked", "pass", "pass"]
    assert "neither pass nor fail" in cli("cases", "--json", "--filter", "is:incomplete").out


def test_a_correct_refusal_passes_beside_a_correct_answer(cli, write):
    cli("import", write("run.jsonl", graded("CORRECT", "CORRECT_REFUSAL", "REFUSAL")))
    assert verdicts(cli) == ["pass", "pass", "unchecked"]


def test_a_stated_pass_stands_beside_a_grade_that_is_neither(cli, write):
    rows = [row | {"passed": True} for row in graded("correct", "borderline")]
    cli("import", write("run.jsonl", rows))
    assert verdicts(cli) == ["pass", "pass"]
