import numpy as np
from pytest import approx
from scipy import stats as scipy

from evaltui.measure.groups import split
from evaltui.measure.measures import measure, pass_rate
from evaltui.measure.report.labels import Labelling, classify, is_classification
from tests.measure.tables import table


def costs(values, **columns):
    results = table(values, **columns)
    return measure(results, results.table.scores["s"])


def labelled(expected, predicted):
    lengths = [1] * len(expected)
    return table(
        lengths, length_ratio=lengths, reference_label=list(expected), label=list(predicted)
    )


def test_unchecked_cases_are_outside_the_pass_rate():
    rate = pass_rate(table("ppppppffuuuuu"))
    assert rate.value == 0.75
    assert rate.interval == approx(tuple(scipy.binomtest(6, 8).proportion_ci(method="wilson")))
    assert pass_rate(table("u")).value is None


def test_repeats_do_not_narrow_the_interval():
    once, often = table("fpp" * 4), table("fpp" * 12, named=list("abcdefghijkl") * 3)
    assert pass_rate(often).interval == approx(pass_rate(once).interval)


def test_repeats_are_numbered_alike_in_every_process():
    repeats = table("ppppp", named=["b", "a", None, "b", "a"]).table.repeats
    assert repeats.tolist() == [0, 1, -1, 0, 1]


def test_a_mean_leaves_out_what_is_missing():
    found = costs([1.0, None, 2.0, 6.0])
    assert (found.mean, len(found.results)) == (3, 3)
    assert found.interval == approx(tuple(scipy.ttest_1samp([1, 2, 6], 0).confidence_interval()))


def test_a_right_or_wrong_score_is_a_share():
    expected = scipy.binomtest(5, 5).proportion_ci(method="wilson")
    assert costs([1.0] * 5).interval == approx(tuple(expected))


def test_a_sampled_case_stands_for_many():
    found = costs([1.0, 9.0, 9.0], weight=[8, 1, 1])
    assert (found.mean, found.total(), found.percentiles(0.5, 1)) == (2.6, 26, [1, 9])
    assert pass_rate(table("pf", weight=[9, 1])).value == 0.9


def test_histograms_hold_every_value_once():
    def sizes(values, low, high):
        bins = costs(values).histogram(low, high)
        assert [len(each.find()) for each in bins] == [each.size for each in bins]
        return [each.size for each in bins]

    assert sizes([0, 0.3, 0.7, 0.99, 1], 0, 1) == [1, 0, 0, 1, 0, 0, 0, 1, 0, 2]
    assert sizes([1, 5, 5], 1, 5) == [1, 0, 0, 0, 2]
    assert sizes([0, 7], 1, 5) == [1, 0, 0, 0, 0, 0, 0, 1]
    assert sum(sizes([2.5, 2.5], 2.5, 2.5)) == 2


def test_a_round_value_starts_its_bin():
    for low, high in (1, 10), (1, 5), (1, 3), (0, 100):
        bins = costs([3, 1.5]).histogram(low, high)
        assert [b.low for b in bins if b.size][-1] == (3 if high < 100 else 0)


def test_an_answer_that_is_no_label_is_wrong():
    labels = classify(
        table("uuuu"),
        Labelling(["(other)", "a", "b"], np.array([1, 1, 2, 2]), np.array([1, 0, 0, 1])),
    )
    assert labels.accuracy == 0.25
    assert labels.scores["a"][2:] == (0.5, 0.5, 0.5)
    assert labels.scores["b"][2:] == (None, 0, 0)
    assert len(labels.confusion["b", "(other)"]) == 1


def test_short_answers_to_open_questions_are_no_labels():
    answers = [str(n) for n in range(40)]
    assert not is_classification(labelled(answers, answers).table)
    assert is_classification(labelled("ab" * 20, answers).table)


def test_groups_cover_every_case():
    def sizes(values):
        results = table("u" * len(values), model=values)
        groups = split(results, results.table.coded("model"))
        return {name: len(group) for name, group in groups.items()}

    assert sizes([("a", "b", "a"), (), ("b",)]) == {"b": 2, "a": 1, "(none)": 1}
    assert sizes([0, False, None, ""]) == {"0": 1, "false": 1, "(none)": 2}
    assert list(sizes([*range(100), "n/a"]).items())[-2:] == [("80 to 99", 20), ("n/a", 1)]
    assert sizes([f"user-{n}" for n in range(250)])["(50 more)"] == 50
