"""Reports whose cases hold lists of their own: turns, repeats, systems or checks."""

import json

import pytest

from evaltui.errors import AmbiguousColumns
from tests.readers.reading import load
from tests.readers.test_open_questions import FLAGS, OTHERS, QUESTIONS, SENTENCES, rows


def report(tmp_path, **keys):
    return load(tmp_path, json.dumps(keys))


def columns_asked_about(tmp_path, **keys):
    with pytest.raises(AmbiguousColumns) as raised:
        report(tmp_path, **keys)
    return list(raised.value.ambiguity.samples)


def test_cases_by_id_keep_their_question_for_each_repeat(tmp_path):
    repeats = [rows(answer=pair) for pair in zip(SENTENCES, OTHERS, strict=True)]
    cases = {f"case_0{n}": case for n, case in enumerate(rows(question=QUESTIONS, runs=repeats))}
    found = report(tmp_path, cases=cases).cases
    assert [case.input for case in found] == [asked for asked in QUESTIONS for _ in range(2)]


def test_the_systems_under_each_question_are_runs(tmp_path):
    pairs = zip(SENTENCES, OTHERS, strict=True)
    variants = [rows(name=["sparse", "dense"], answer=pair) for pair in pairs]
    runs = report(tmp_path, results=rows(question=QUESTIONS, variants=variants)).runs
    outputs = {name: [case.output for case in cases] for name, cases in runs.items()}
    assert outputs == {"sparse": SENTENCES, "dense": OTHERS}


def test_the_checks_of_a_case_are_no_cases(tmp_path):
    checks = [rows(name=["contains", "tools"], expected=["saw", 3], actual=[False, 1])] * 3
    assert "checks" in columns_asked_about(tmp_path, results=rows(input=QUESTIONS, checks=checks))


def test_the_cases_of_suites_are_asked_about_whatever_their_keys(tmp_path):
    suites = [{"title": "tools", "cases": rows(typed=QUESTIONS, sent=SENTENCES)}] * 2
    assert columns_asked_about(tmp_path, suites=suites)[-2:] == ["typed", "sent"]


def test_the_question_is_about_all_cases_and_not_the_failures(tmp_path):
    failures = rows(question=QUESTIONS[:2], reason=OTHERS[:2])
    results = rows(question=QUESTIONS, hit=FLAGS)
    assert columns_asked_about(tmp_path, failures=failures, results=results) == ["question", "hit"]


def test_an_answer_that_holds_only_its_grades_is_no_output(tmp_path):
    grades = rows(correct=FLAGS, length=[812, 640, 95])
    assert "answer" in columns_asked_about(tmp_path, results=rows(q=QUESTIONS, answer=grades))


def test_numbered_runs_keep_their_names(tmp_path):
    run = {"results": rows(question=QUESTIONS, response=SENTENCES)}
    names = ["step100", "step200", "step300"]
    assert list(report(tmp_path, **dict.fromkeys(names, run)).runs) == names


def test_the_passed_and_failed_cases_of_two_systems_are_not_merged(tmp_path):
    cases = rows(question=QUESTIONS, response=SENTENCES)
    lists = {"passed": cases[:2], "failed": cases[2:]}
    runs = report(tmp_path, small=lists, large=lists).runs
    assert {name.partition(".")[0] for name in runs} == {"small", "large"}


def test_runs_that_each_quote_their_prompt_are_no_cases(tmp_path):
    cases = rows(question=QUESTIONS, response=SENTENCES)
    runs = {
        name: {"prompt": f"Be {name}.", "results": cases} for name in ("brief", "kind", "exact")
    }
    assert list(report(tmp_path, **runs).runs) == list(runs)


def test_a_system_that_never_answered_keeps_its_run(tmp_path):
    answers = {"plain_summary": [None] * 3, "hybrid_summary": SENTENCES}
    grades = {"plain_rouge1": [0] * 3, "hybrid_rouge1": [0.4, 0.5, 0.2]}
    runs = report(tmp_path, results=rows(article=OTHERS, **answers, **grades)).runs
    assert {name: len(cases) for name, cases in runs.items()} == {"plain": 3, "hybrid": 3}
