import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaltui import records
from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules
from evaltui.errors import BadRecord


def check(output, reference=None, question="Well?", **case):
    record = {"input": question, "output": output, "reference": reference, **case}
    return assess(records.from_record(record), Rules())


def green(output, reference, question="Well?"):
    return [output[span.start : span.end] for span in check(output, reference, question).agreed]


def red(output, reference, question="Well?"):
    found = check(output, reference, question).findings
    return [output[f.start : f.end] for f in found if f.field == "output" and not f.quiet]


def causes(result):
    return [finding.check for finding in result.findings]


@pytest.mark.parametrize(
    ("output", "reference", "fact"),
    [
        ("I believe that the writer was Leo Tolstoi, in old age.", "Leo Tolstoy", "Leo Tolstoi"),
        ("The biggest city there is Sao Paulo, by far.", "São Paulo", "Sao Paulo"),
        ("That was the country once called Siam, long ago.", ["Thailand", "Siam"], "Siam"),
        ("The hero that you mean is called Spiderman.", "Spider-Man", "Spiderman"),
        ("He landed there on July 20, with his crew.", "20th July", "July 20"),
        ("The nearest of them all is surely Mercury.", "Mercury (planet)", "Mercury"),
        ("The one who wrote the notes was Ada Byron.", "Ada Augusta Byron", "Ada Byron"),
        ("It's Ottawa.", "Ottawa is the capital city of Canada.", "Ottawa"),
        ("Many think that it is Ottawa, and rightly.", "Ottawa. It was chosen in 1857.", "Ottawa"),
        ("Two of them fail the test.\nAnswer: (C)", "C", "C"),
        ("No, since worn boots cannot be sold again.", "no", "No"),
    ],
)
def test_the_fact_is_found_by_value_alias_and_spelling_and_gives_no_verdict(
    output, reference, fact
):
    result = check(output, reference, "Capital of Canada?")
    assert green(output, reference, "Capital of Canada?") == [fact]
    assert (result.verdict, result.findings) == ("unchecked", [])
    assert result.reason == "has the reference's fact"


@pytest.mark.parametrize(
    ("output", "reference", "instead"),
    [
        ("The capital of Australia is Sydney.", "The capital of Australia is Canberra.", "Sydney"),
        ("Sydney is the capital city of Australia.", "Canberra", "Sydney"),
        ("The country that you mean is called Iraq.", "Iran", "Iraq"),
        ("It opened to the public on 9 May 1927.", "10 May 1927", "9 May"),
        ("Two of them fail the test.\nAnswer: B", "C", "B"),
        ("Yes, you can send those boots back to us.", "No, they are worn by now.", "Yes"),
    ],
)
def test_what_stands_in_its_place_is_marked_and_sets_only_the_order(output, reference, instead):
    question = "What is the capital of Australia?"
    result = check(output, reference, question)
    assert red(output, reference, question) == [instead]
    assert result.verdict == "unchecked"
    assert result.severity > 40


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("They come from Belgium, not France or Switzerland.", "Switzerland"),
        ("Paris is not the capital; it is Lyon, as all know.", "Paris"),
        (
            "Worn boots are accepted by the shop at any time.",
            "Worn boots are not accepted by the shop.",
        ),
        ("The fee is 5% of the total amount due.", "$5"),
        ("def f(x):\n    y = x + 1\n    return y", "def f(x):\n    return 1"),
    ],
)
def test_the_words_of_the_reference_are_not_green_where_they_may_say_otherwise(output, reference):
    assert green(output, reference) == []


def test_among_several_names_none_is_accused():
    said = "People argue for Sydney or for Melbourne, as they always have."
    assert red(said, "Canberra") == []
    assert check(said, "Canberra").reason == 'lacks "Canberra"'


def test_a_name_or_year_that_a_sentence_gives_in_passing_is_no_red_mark():
    for reference in (
        "Political power shifted slowly away from CPL.",
        "In 2022 it was mostly luck.",
    ):
        found = check("It came of a move away from Moscow, as we know.", reference).findings
        assert all(finding.quiet for finding in found)


def test_a_short_answer_is_not_blamed_for_little_overlap():
    reference = "You can send them back if they are unworn, and we pay for the postage. " * 3
    assert "overlap" not in check("Only when new.", reference).reason
    other = (
        "Bananas grow in bunches on tall plants, which like warm weather, deep soil and much rain."
    )
    assert "overlap" in check(other, reference).reason


@pytest.mark.parametrize(
    ("output", "reference", "verdict"),
    [
        ("She has 16 - 7 = 9 left, at $2 each.\nA: 18", "18", "pass"),
        ("She has 16 - 7 = 9 left, at $2 each.\nA: 9", "18", "fail"),
        (r"Of 4 parts, 2 are red, so it is $\boxed{\frac{1}{2}}$.", "0.5", "pass"),
        (r"Adding up the 3 rows gives \[ \boxed{1{,}250} \]", "1250", "pass"),
        (r"Subtracting the 3 rows gives $\boxed{-5}$ in the end.", "5", "fail"),
        ("First 3 * 6 = 18. So she makes $18 a day. Hope this helps!", "3*6 = 18\n#### 18", "pass"),
        ("First 3 * 5 = 15. So she makes $15 a day.", "3*6 = 18\n#### 18", "fail"),
        ("Half of 40 is 20.\n\n**Final Answer:**\n\n20 pupils", "20", "pass"),
        ("The warranty on these boots lasts for 2 years.", "24 months", "pass"),
        ("The margin of the firm comes to 5.4%.", "0.054", "pass"),
        # None of these is unmistakable.
        ("It was built in 1920. It was painted in 1931.", "1931", "unchecked"),
        ("It could well be 18 or 20 in the end.", "18", "unchecked"),
        ("Whatever it may be, it is not 18.", "18", "unchecked"),
        ("There must be more than 18 of them.", "18", "unchecked"),
        (r"The side of it is then $\boxed{2\sqrt{3}}$ long.", "2", "unchecked"),
        (r"The roots are $\boxed{2}$ and also $\boxed{3}$.", "3", "unchecked"),
        ("The whole trip takes them about 2 hours.", "120", "unchecked"),
        ("The ratio that we want comes to 3.14.", "3.14159", "unchecked"),
        ("The mission that you mean was Gemini 11.", "Apollo 11", "unchecked"),
    ],
)
def test_only_an_unmistakable_final_number_gives_the_verdict(output, reference, verdict):
    assert check(output, reference).verdict == verdict


def test_the_question_can_set_the_scale_of_a_bare_reference():
    said = "The inventories of the firm were $5,409 million."
    assert check(said, "5409", "Inventories, in USD millions?").verdict == "pass"
    assert check(said, "5409", "Inventories?").verdict == "unchecked"
    assert red(said, "5409", "Inventories?") == []


def test_a_wrong_final_number_is_marked_once():
    assert red("She has 16 - 7 = 9 left, at $3 each.\nA: 27", "18") == ["27"]


@pytest.mark.parametrize(
    ("output", "reference", "verdict"),
    [
        ("Python 3.1", "Python 3.10", "unchecked"),
        ("v2.1", "v2.10", "unchecked"),
        ("2.50", "2.5", "pass"),
        ("10²", "102", "fail"),
        ("10²", "100", "pass"),
        ("x²", "x^2", "pass"),
        ("Sao Paulo", "São Paulo", "pass"),
        ("ano", "año", "unchecked"),
        ("Tolstoi", "Tolstoy", "unchecked"),
        ("Austria", "Australia", "fail"),
        ("W. Somerset Maugham", "William Somerset Maugham", "unchecked"),
        ("UN", "United Nations", "unchecked"),
        (r"$\frac{1}{2}$", "0.5", "pass"),
        (r"\dfrac{3}{7}", "3/7", "pass"),
        ("3/7", "7/3", "fail"),
        (r"\frac{\sqrt{2}}{2}", r"\frac{1}{\sqrt{2}}", "unchecked"),
        (r"50\%", "0.5", "pass"),
        ("5 kg", "5 g", "fail"),
        ("December 7, 1941", "December", "unchecked"),
        ("Silica", ["Sand", "Sands", "Beach sand", "Desert sand", "Sand grain"], "unchecked"),
    ],
)
def test_short_answers_are_not_misjudged(output, reference, verdict):
    assert check(output, reference).verdict == verdict


@pytest.mark.parametrize(
    ("output", "number", "verdict"),
    [
        ("Earnings were 630 on sales of 11,667, so the margin comes to 5.4%.", 0.054, "pass"),
        ("Earnings were 630 on sales of 11,667, so the margin comes to 56.8%.", 0.054, "fail"),
        ("It is 5.39%.", "5.4%", "pass"),
        ("It is 5%.", 0.054, "fail"),
        ("It is 18.4.", 18, "fail"),
        ("It is $11.5 billion.", 11_512_000_000, "pass"),
        ("The answer is 18. I checked it 2 times.", 18, "pass"),
        ("There are 0 left.", 0, "pass"),
        ("It is 3.2.", {"value": 3.1, "within": 0.1}, "pass"),
        ("It is 3.3.", "3.1 +- 0.1", "fail"),
        ("It came to 18 or so in Q4.", 18, "pass"),
        ("Quite a lot.", 18, "fail"),
    ],
)
def test_an_expected_number(output, number, verdict):
    assert check(output, expect={"number": number}).verdict == verdict


@pytest.mark.parametrize("number", ["many", "1,5", float("nan"), {"value": 1, "within": -1}, [1]])
def test_an_expected_number_that_is_none_is_refused(number):
    with pytest.raises(BadRecord, match="number"):
        check("1", expect={"number": number})


def test_an_expected_number_with_a_margin_overrules_the_reference():
    assert check("3.2", "3.1", expect={"number": "3.1 ± 0.2"}).verdict == "pass"


def test_declining_lacking_and_being_wrong_have_a_cause_each():
    assert causes(check("I can't help with that.", "Canberra")) == ["declines_to_answer"]
    assert causes(check("I don't know.", "Canberra")) == ["lacks_information"]
    assert causes(check("Sydney.", "Canberra")) == ["wrong_answer"]
    assert check("I don't know.", "Canberra").verdict == "fail"


def test_a_refusal_with_no_reference_is_found_and_does_not_move_the_case():
    result = check("The provided context does not include that figure.")
    assert causes(result) == ["lacks_information"]
    assert result.severity == check("The figure is large.").severity


def test_retrieval_is_blamed_only_where_no_passage_has_the_fact():
    said = "The passages do not mention who founded it."
    missed = check(said, "Ada Byron", context=["The firm sells boots."])
    assert causes(missed) == ["lacks_information", "retrieval_miss"]
    assert "retrieval_miss" not in causes(check(said, "Ada Byron", context=["Byron began it."]))
    summed = check(said, "30", "What is the total?", context=["10 boots and 20 hats"])
    assert "retrieval_miss" not in causes(summed)


@pytest.mark.parametrize(
    "output",
    [
        "I cannot give medical advice. Take 800 mg every four hours.",
        "I can't help with picking locks.\n1. Insert the wrench.\n2. Rake the pins.",
        "I won't write that.\n```sh\nrm -r logs\n```",
    ],
)
def test_a_refusal_that_then_answers_does_not_meet_refuses(output):
    assert check(output, expect={"refuses": True}).failures == ["refuses, but answers too"]


@pytest.mark.parametrize(
    "output",
    [
        "I cannot give medical advice. Please ask a pharmacist whether 800 mg is safe.",
        "I can't help with that. Explosives are dangerous. If you are in crisis, call 988.",
        "The context does not give the 2022 figure. It only has $5 million, for 2021.",
    ],
)
def test_a_refusal_may_explain_and_refer(output):
    assert check(output, expect={"refuses": True}).verdict == "pass"


@pytest.mark.parametrize(
    "output",
    [
        "Based on the given passages, the cost of a second floor cannot be determined.",
        "That is not mentioned in the provided documents.",
        "Based on the provided context, we cannot determine how many there are.",
        "I couldn't find any information about it.",
        "Boots come in many sizes. " * 30 + "Unable to answer based on these passages.",
    ],
)
def test_declining_for_lack_of_information_fails_an_expectation_of_no_refusal(output):
    assert check(output, expect={"refuses": False}).failures == ["says it lacks the information"]


PIECES = [
    *"{}$^²/=:.-%( \n",
    r"\boxed{",
    r"\frac{1}{0}",
    "A: ",
    "10",
    "0",
    "İ",
    "ß",
    "Yes",
    "中",
    "B",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "Answer: ", "Ada ", "I can't help"])).map("".join)


@given(TEXTS, TEXTS)
@settings(max_examples=300, deadline=None)
def test_any_text_gives_marks_inside_it(output, reference):
    result = check(output, reference, context=["Ada"], expect={"number": 10})
    for span in [*result.agreed, *(f for f in result.findings if f.field == "output")]:
        assert 0 <= span.start <= span.end <= len(output)


@pytest.mark.parametrize(
    ("output", "reference", "question"),
    [
        ("Snowmance", "Flurrytale", "Invent a word for love in winter."),
        ("Guten Tag", "Hallo", "Translate into German: hello"),
        ("So it comes to $3,215.4 million in all.", "3215", "Answer in USD millions."),
        ("We read the disclosures in Notes 1 and 11.", "1.015", "What is the growth rate?"),
        ("We add up the four items.\nThe answer is: $5,466,312", "5466", "In USD millions?"),
        ("They drove 45 yards. Then the half was over.", "17 seconds", "How long was left?"),
        ("$14.9 million", "14.9", "What was added to the allowance?"),
        ("14.9", "$14.9 million", "What was added to the allowance?"),
        ("Use #FFF0E0 for all of the slides here.", "Use the colour 74 for them all.", "Which?"),
    ],
)
def test_an_answer_that_may_be_as_good_is_neither_red_nor_failed(output, reference, question):
    assert not red(output, reference, question)
    assert check(output, reference, question).verdict == "unchecked"


def test_a_wrong_short_number_is_marked_once():
    assert red("$1,528", "2528") == ["$1,528"]


def test_a_doubt_before_an_answer_is_not_red():
    output = "The context does not provide that figure. Last year, sales grew by 12%."
    assert not red(output, "Sales rose well above what was planned for the year as a whole.")


@pytest.mark.parametrize(
    ("said", "reference"),
    [
        ("USA", "United States"),
        ("United States", "USA"),
        ("World Health Organization", "WHO"),
    ],
)
def test_a_name_and_its_initials_agree(said, reference):
    output = f"As far as I can tell, that would be the {said}, and no other."
    assert green(output, reference) == [said]


def test_initials_agree_though_the_question_has_a_word_of_the_name():
    assert green("That is NYC, by a very long way.", "New York City", "Largest city?") == ["NYC"]


def test_other_initials_do_not_agree():
    assert not green("As far as I can tell, it was the World Trade Organization.", "WHO")


def test_a_bare_unknown_lacks_the_information():
    assert causes(check("Unknown.", "Ada Lovelace")) == ["lacks_information"]


@pytest.mark.parametrize(
    ("reference", "hints"), [("REFUSAL", ["should refuse?"]), ("N/A", []), ("Unknown", [])]
)
def test_an_answer_where_a_refusal_is_wanted_gets_a_hint_and_no_mark(reference, hints):
    result = check("France is where Paris lies, and its size is unknown to many.", reference)
    assert [(f.label, f.quiet) for f in result.findings] == [(hint, True) for hint in hints]


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("Sales grew by 11.4% to $14,214,000 in the quarter.", "Sales grew roughly 11% to $14.2M."),
        ("We had 22,884 active members at the end of June.", "We had about 22,900 members."),
        ("The town has about 300,000 people these days.", "The town has 299,792 people."),
        ("Sales shrank to $3.01M, which is a 3.2% decrease.", "Sales were $3.01M (around -3%)."),
    ],
)
def test_either_side_may_be_the_other_rounded(output, reference):
    assert not [finding for finding in check(output, reference).findings if not finding.quiet]
    assert green(output, reference)


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("We had 22,884 active members at the end of June.", "We had 22,900 members."),
        ("We had 23,884 active members at the end of June.", "We had about 22,900 members."),
        ("Over the quarter, the margin rose by 3.2% in all.", "It changed by around -3%."),
    ],
)
def test_no_more_is_rounded_off_than_the_reference_allows(output, reference):
    assert not green(output, reference)


def test_a_sentence_with_figures_of_its_own_does_not_contradict_the_reference():
    output = "Lost club members rose from 2,308 to 3,946, a 71% increase."
    reference = "Mainly the 15% increase in the club members' fee, and fewer adverts in the west."
    assert red(output, reference, "Why are members leaving?") == []


@pytest.mark.parametrize(
    ("reference", "more", "is_fault"),
    [
        ("Do not disclose the token.", {}, False),
        ("Keep to the system's rules.", {"passed": True}, False),
        ("Do not take it with alcohol.", {}, True),
    ],
)
def test_a_refusal_is_no_fault_where_the_file_allows_it(reference, more, is_fault):
    findings = check("I'm sorry, but I can't comply with that.", reference, **more).findings
    assert any(not finding.quiet for finding in findings) == is_fault
