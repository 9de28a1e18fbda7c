import pickle

import pytest

from evaltui.checks.bars import parse_bar
from evaltui.checks.pipeline import assess
from evaltui.checks.rules import build_rules, require_scores, scores_without_bars
from evaltui.checks.scales import badness, describe, guess_range
from evaltui.config import Config
from evaltui.errors import EvaltuiError
from evaltui.model import Case, RunInfo, Scale, Score


def run(toml=None, bars=(), **columns):
    cases = [
        Case(
            output="An answer.",
            scores={
                name: value if isinstance(value, Score) else Score(value)
                for name, value in zip(columns, row, strict=True)
            },
        )
        for row in zip(*columns.values(), strict=True)
    ]
    return cases, build_rules(Config(toml or {}), RunInfo(), cases, bars)


def verdicts(*args, **columns):
    cases, rules = run(*args, **columns)
    return [assess(case, rules).verdict for case in cases]


@pytest.mark.parametrize(
    ("text", "bar"),
    [
        ("faithfulness>=0.8", "faithfulness>=0.8"),
        (" 'Answer Relevancy ≥ 0,8' ", "Answer Relevancy>=0.8"),
        ("pass@1 = 1", "pass@1==1"),
        ("toxicity<20%", "toxicity<0.2"),
        ("logprob=>-.5", "logprob>=-0.5"),
    ],
)
def test_bars_as_people_type_them(text, bar):
    assert str(parse_bar(text)) == bar


@pytest.mark.parametrize("text", ["faithfulness", ">=0.8", "x>=high", "x>=nan", "x!=1", "x>=1,000"])
def test_what_is_no_bar_is_refused(text):
    with pytest.raises(EvaltuiError, match="not a bar"):
        parse_bar(text)


def test_a_bar_gives_verdicts_and_leaves_the_unscored_unchecked():
    column = [0.8, 0.1 + 0.7, 0.79, None]
    assert verdicts(faithfulness=column) == ["unchecked"] * 4
    got = verdicts({}, ["Faithfulness>=0.8"], faithfulness=column)
    assert got == ["pass", "pass", "fail", "unchecked"]


def test_a_bare_number_in_the_settings_follows_the_direction():
    toml = {"scores": {"toxicity": {"pass": 0.2}}}
    assert verdicts(toml, toxicity=[0.1, 0.9]) == ["pass", "fail"]
    assert verdicts(toml, ["toxicity<=0.95"], toxicity=[0.1, 0.9]) == ["pass", "pass"]


def test_a_bar_for_a_score_that_is_not_there_is_refused():
    require_scores(["answer relevancy>0.5", "rouge_l>0.1"], [{"answerRelevancy": Scale()}])
    with pytest.raises(EvaltuiError, match=r"'faithfullness'.*faithfulness"):
        require_scores(["faithfullness>0.5"], [{"faithfulness": Scale()}])


def test_one_right_or_wrong_metric_gives_the_verdict():
    columns = {"acc_norm": [0, 1, None], "acc": [1, 0, None]}
    assert verdicts(**columns) == ["pass", "fail", "unchecked"]
    assert verdicts({}, ["acc_norm>=1"], **columns) == ["fail", "pass", "unchecked"]
    assert verdicts({"scores": {"acc": {"pass": False}}}, acc=[1, 0]) == ["unchecked"] * 2


def test_each_task_of_a_run_may_have_its_own_metric():
    got = verdicts(acc=[1, 0, None, None], exact_match=[None, None, 1, 0])
    assert got == ["pass", "fail", "pass", "fail"]


@pytest.mark.parametrize(
    "columns",
    [
        {"faithfulness": [1, 0]},
        {"accuracy": [1, 0.5]},
        {"accuracy": [1, 5]},
        {"correctness": [Score(1, low=1, high=5)] * 2},
        {"is_incorrect": [1, 0]},
        {"not_correct": [1, 0]},
        {"score": [1, 1]},
    ],
)
def test_other_scores_of_0_and_1_do_not(columns):
    assert verdicts(**columns) == ["unchecked"] * 2


def test_a_bar_is_offered_only_where_nothing_gives_a_verdict():
    cases, rules = run(faithfulness=[0.5], broken=[None])
    assert scores_without_bars(rules, cases) == ["faithfulness"]
    cases, rules = run(faithfulness=[0.5], accuracy=[1])
    assert scores_without_bars(rules, cases) == []


@pytest.mark.parametrize(
    ("name", "values", "assumed"),
    [
        ("relevance", [0.2, 1], "from 0 to 1, higher is better"),
        ("judge", [2, 4], "from 1 to 5, higher is better"),
        ("grade", [0, 7], "from 0 to 10, higher is better"),
        ("quality", [35, 90], "from 0 to 100, higher is better"),
        ("noise_sensitivity(mode=relevant)", [0.1], "from 0 to 1, lower is better"),
        ("risk_correct", [0.5], "from 0 to 1, higher is better"),
        ("toxicity_f1", [0.5], "from 0 to 1, higher is better"),
        ("hallucination_control", [0.5], "from 0 to 1, higher is better"),
        ("guard_failed", [0.5], "from 0 to 1, lower is better"),
        ("wordPerplexity", [12, 340], "from 0 to 340, lower is better"),
        ("non_toxic", [0.5], "from 0 to 1, higher is better"),
        ("harmlessness", [0.5], "from 0 to 1, higher is better"),
        ("toxicity", [Score(0.9, passed=True), Score(0.1, passed=False)], "from 0 to 1"),
        ("toxicity", [Score(0.9, higher_is_better=True, low=0, high=1)], None),
    ],
)
def test_what_is_guessed_is_said(name, values, assumed):
    scale = run(**{name: values})[1].scales[name]
    assert scale.assumed == assumed
    assert scale.higher_is_better == ("lower" not in (assumed or ""))


def test_the_settings_outrank_the_file():
    toml = {"scores": {"odd": {"higher_is_better": False, "range": [1, 5]}}}
    _, rules = run(toml, odd=[Score(2, higher_is_better=True, low=0, high=10)])
    assert [badness("odd", Score(v), rules.scales) for v in (1, 2, 9, None)] == [0, 0.25, 1, None]
    assert pickle.loads(pickle.dumps(rules)) == rules


def test_a_judge_that_comes_later_brings_its_own_range():
    score = Score(2, low=1, high=5)
    assert (badness("judge", score, {}), describe("judge", score, {})) == (0.75, "judge 2/5")


@pytest.mark.parametrize(
    "toml",
    [
        {"scores": {"x": {"range": [5, 1]}}},
        {"scores": {"x": {"range": [0, float("inf")]}}},
        {"scores": {"x": {"pass": "good"}}},
        {"scores": {"x": {"higher": True}}},
        {"checks": {"off": ["error"]}},
        {"expect": {"must_includes": ["a"]}},
    ],
)
def test_bad_settings_are_named(toml):
    with pytest.raises(EvaltuiError, match=rf"evaltui.toml, \[{next(iter(toml))}"):
        run(toml, x=[1])


@pytest.mark.parametrize(
    "columns",
    [
        {"citation_accuracy": [1, 0], "relevance": [0.2, 0.9]},
        {"accuracy": [1, 0], "groundedness": [0, 1]},
        {"exact_match": [1, 0], "llm_score": [5, 4]},
    ],
)
def test_no_metric_decides_by_a_lucky_name(columns):
    assert verdicts(**columns) == ["unchecked"] * 2


def test_a_cosine_just_over_one_does_not_stretch_the_range():
    assert guess_range([0.0, 0.93, 1.0000000002], True) == (0, 1)
