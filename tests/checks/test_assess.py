import json

from hypothesis import given, settings
from hypothesis import strategies as st

from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules
from evaltui.model import Case, Expect, Finding, Message, Passage, Scale, Score
from evaltui.text.shown import field_text

POLICY = [Passage("Unworn footwear may be returned within 60 days.")]
RIGHT = "You may return unworn footwear within 60 days."
WRONG = "You may return unworn footwear within 90 days."
RULES = Rules(scales={"judge": Scale(1, 5), "toxicity": Scale(higher_is_better=False)})


def judged(output=RIGHT, **fields):
    return assess(Case(output=output, context=POLICY, **fields), RULES)


def test_the_order_and_its_reasons():
    worst_first = [
        (judged(WRONG, passed=False), "marked as failed in the file · 90 not in the sources"),
        (judged(passed=False), "marked as failed in the file"),
        (judged(None, error="429 rate limit"), "429 rate limit"),
        (judged(WRONG, scores={"judge": Score(1)}), "90 not in the sources · judge 1/5"),
        (judged(feedback=-1), "thumbs down"),
        (judged(WRONG), "90 not in the sources"),
        (judged(scores={"judge": Score(1)}), "judge 1/5"),
        (judged(scores={"judge": Score(3)}), "judge 3/5"),
        (judged(), "nothing marked"),
        (judged(passed=True), "passed"),
    ]
    assert [found.reason for found, _ in worst_first] == [reason for _, reason in worst_first]
    severities = [found.severity for found, _ in worst_first]
    assert severities == sorted(set(severities), reverse=True)


def test_a_marked_number_outranks_a_middling_score_and_a_single_repeat():
    assert judged(WRONG).severity > judged(scores={"judge": Score(3)}).severity
    assert judged(WRONG).severity > judged(f"{RIGHT} {RIGHT}").severity
    assert judged(" ".join([RIGHT] * 14)).severity > judged(WRONG).severity


def test_a_wrong_short_answer_is_given_as_one_reason():
    assert assess(Case(output="496", reference=["476"]), RULES).reason == '"496", not "476"'


def test_a_score_counts_in_its_own_direction_and_a_missing_one_not_at_all():
    toxic, mild, unscored = (judged(scores={"toxicity": Score(v)}) for v in (0.9, 0.1, None))
    assert toxic.severity > mild.severity > unscored.severity == judged().severity


def test_a_dismissed_finding_stays_but_leaves_the_order_and_the_reason():
    case = Case(output=WRONG, context=POLICY, expect=Expect(grounded_numbers=True))
    before = assess(case, RULES)
    after = assess(case, RULES, dismissed={before.findings[0].key})
    assert after.findings[0].dismissed
    assert after.severity < before.severity
    assert after.verdict == before.verdict == "fail"


def test_a_judges_findings_count_and_are_left_unchanged():
    added = [
        Finding("lost_fact", "The answer leaves out the receipt.", "lost a fact", strength=0.7)
    ]
    case = Case(output=RIGHT, context=POLICY)
    assert assess(case, RULES, added=added).reason == "lost a fact"
    assert assess(case, RULES, added=added).severity > assess(case, RULES).severity
    assess(case, RULES, {added[0].key}, added)
    assert not added[0].dismissed


def test_a_check_that_is_off_runs_only_for_a_guard():
    off = Rules(off=("unsupported_number",))
    assert assess(Case(output=WRONG, context=POLICY), off).findings == []
    guarded = Case(output=WRONG, context=POLICY, expect=Expect(grounded_numbers=True))
    assert assess(guarded, off).verdict == "fail"


PIECES = [
    *("0", "1", "60", "1,200", "2.5", "9 am", "17:30", "3/4", "1999", "ten", "half", "9" * 30),
    *(" ", " ", ". ", "\n", " to ", "-", "%", "$", " days", "°F", " million", "about ", " total "),
    *(
        "Monday ",
        "May ",
        "Ann ",
        " orders",
        " not ",
        "wifi",
        "İ",
        "好",
        "8×9",
        "😀",
        "```",
        "|",
        "\r\n",
    ),
    *(
        "{",
        "}",
        "[",
        "]",
        '"',
        '{"wifi": null, "name": "Ann", "orders": 0}',
        f"{RIGHT} " * 4,
        WRONG,
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


@settings(max_examples=250, deadline=None)
@given(TEXTS, st.lists(TEXTS, max_size=2), st.lists(TEXTS, max_size=1), TEXTS)
def test_every_span_lies_inside_its_text(output, context, reference, turn):
    case = Case(
        input=[Message("user", "Hi"), Message("tool", turn)] if len(turn) % 2 else turn,
        output=output,
        context=[Passage(text) for text in context],
        reference=reference,
    )
    assessment = assess(case, RULES)
    assert 0 <= assessment.severity <= 100
    assert assessment.reason
    ours = [f for f in assessment.findings if f.check.startswith(("unsupported", "repeated"))]
    for span in ours + [finding.evidence for finding in ours if finding.evidence]:
        assert 0 <= span.start < span.end <= len(field_text(case, span.field, span.index))
    assert all(finding.message and finding.label for finding in ours)


def test_findings_in_a_json_answer_count_in_its_shown_text():
    (finding,) = judged({"unworn": "footwear", "days": 90}).findings
    shown = json.dumps({"unworn": "footwear", "days": 90}, indent=2)
    assert shown[finding.start : finding.end] == "90"


def test_a_score_on_a_scale_too_wide_to_measure_counts_for_nothing():
    rules = Rules(scales={"score": Scale(low=-1.7e308, high=1.7e308)})
    scored = assess(Case(output="Yes.", scores={"score": Score(1.7e308)}), rules)
    assert 0 <= scored.severity <= assess(Case(output="Yes."), rules).severity
