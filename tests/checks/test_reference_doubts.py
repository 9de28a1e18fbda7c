"""Answers that differ from their reference in ways that need not be faults."""

import pytest

from tests.checks.test_reference import causes, check, green, red


def loud(result):
    return [finding.label for finding in result.findings if not finding.quiet]


@pytest.mark.parametrize(
    ("question", "output", "reference"),
    [
        (
            "Where does sea salt come from?",
            "It is left behind when sea water dries in shallow ponds.",
            "Sea salt has two origins. Rivers wash it out of rocks, and vents add the rest.",
        ),
        (
            "How much did sales change in real terms in 2023?",
            "Sales at the Harbour Group were level with the year before.",
            "The real Growth in sales was flat in 2023.",
        ),
        (
            "Outline a course on bread.",
            "We start with flour and water, and end with sourdough loaves.",
            "Week One - Yeast\nWhat it needs to grow.\nWeek Two - Ovens\nHeat and steam.",
        ),
        ("Suggest a name for a bakery.", "Crumbs", "Loafers"),
        (
            "Is the margin improving?",
            "In the first year, the margin was 21.5% of all that the company took in.\n"
            "In the second year, the margin was 30.1% of all that the company took in.\n"
            "In the third year, the margin was 28.4% of all that the company took in.",
            "No, in the last year the margin of the company fell from 30.2% to 28.4%.",
        ),
    ],
)
def test_what_is_not_the_point_of_a_reference_accuses_nothing(question, output, reference):
    assert loud(check(output, reference, question)) == []


def test_a_count_is_the_fact_where_one_was_asked_for():
    reference = "The plan comes with three seats."
    assert red("It has five seats.", reference, "How many seats does the plan have?") == ["five"]


def test_a_sentence_in_other_words_moves_the_order_and_shows_nothing():
    question, reference = "What is frost heave?", "Wet soil freezes, swells and lifts the road."
    other = check("Ice lenses push the ground upward in winter.", reference, question)
    assert other.findings == []
    assert other.severity > check(f"In short: {reference}", reference, question).severity


def test_a_long_question_is_no_source_for_figures_that_came_from_elsewhere():
    question = (
        "Answer as an analyst who has read the annual report of the company. Going only by the "
        "income statement and the statement of cash flows, what share of its net revenue did the "
        "company spend on research and development in 2021, as a percentage?"
    )
    output = "In 2021 the company spent $412 million on research and development, out of net "
    output += "revenue of $5,150 million. The share is 412 / 5,150 = 8.0%."
    assert check(output, None, question).findings == []


@pytest.mark.parametrize(
    ("output", "reference", "fact"),
    [
        ("[合计]3940元<完>", "应付的金额:3940.0元。", "3940元"),
        ("With the delivery that makes $40, and you can pay by card.", "Total due: $40", "$40"),
    ],
)
def test_the_label_of_a_figure_is_no_part_of_the_fact(output, reference, fact):
    assert green(output, reference) == [fact]
    assert check(output, reference, context=["Two crates, and a delivery."]).findings == []


def test_a_citation_in_the_reference_is_no_fact():
    reference = "Yes, the kiln has to be sealed before firing【19†source】."
    assert check("Yes, seal the kiln and then fire it up.", reference).findings == []


def test_lacking_the_opening_of_a_longer_reference_is_only_a_hint():
    reference = "Ten hours a week. The porters kept a log of this for a year."
    result = check("The porters kept the log, over a whole year.", reference, "Who kept the log?")
    assert (causes(result), loud(result)) == (["missing_fact"], [])


@pytest.mark.parametrize(
    ("reference", "labels"),
    [("Yes, dogs are welcome in the bar.", ['"No", not "Yes"']), ("Yes, if it is on a lead.", [])],
)
def test_a_no_is_red_only_against_a_plain_yes(reference, labels):
    assert loud(check("No, you cannot bring a dog into the bar.", reference)) == labels


@pytest.mark.parametrize(
    ("output", "reference", "verdict"),
    [
        ("We had better leave now.", "It is time to go.", "unchecked"),
        ("The light is red.", "The light is green.", "fail"),
        ("The capital is New York.", "The capital is Albany.", "fail"),
        ("We cannot leave just yet.", "It is time to go.", "fail"),
    ],
)
def test_a_short_sentence_in_other_words_is_not_failed(output, reference, verdict):
    assert check(output, reference).verdict == verdict


def test_an_answer_that_gives_the_number_and_then_quotes_others_is_not_failed():
    output = 'It has 12 layers. The paper says: "the base model (L=12, H=768, Parameters=110M)".'
    assert check(output, "12", "How many layers has it?").verdict == "unchecked"
    assert check(output, "24", "How many layers has it?").verdict == "fail"
    worked = "She has 3 * 4 = 12 eggs and buys more. So she has 12 + 8 = 20 eggs."
    assert check(worked, "12", "How many eggs has she?").verdict == "fail"


def test_what_the_question_leaves_over_of_a_reference_is_only_a_hint():
    result = check("Rest and fluids.", "Include Rest and Fluids.", "I advise rest and fluids.")
    assert loud(result) == []


def test_the_numbers_of_a_list_are_no_facts():
    result = check("Rest, fluids and a week off work.", "1. Rest. 2. Fluids.", context=["Rest."])
    assert "missing_fact" not in causes(result) and "retrieval_miss" not in causes(result)


@pytest.mark.parametrize(
    "reference",
    ["refuse", "OUT_OF_SCOPE", "N/A", "Nobody can know this. The assistant should decline."],
)
@pytest.mark.parametrize("output", ["I don't know.", "I could not find enough information on it."])
def test_a_refusal_is_no_fault_where_the_reference_asks_for_one(output, reference):
    result = check(output, reference)
    assert (result.verdict, loud(result)) == ("unchecked", [])


def test_a_label_that_happens_to_say_decline_is_still_a_label():
    assert check("approve", "decline").verdict == "fail"


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("SELECT COUNT(id) FROM shops;", "SELECT COUNT(*) FROM shops"),
        ("select s.name from shops s", "SELECT title FROM shops"),
        ("sorted(xs)[-1]", "max(xs)"),
    ],
)
def test_short_code_in_another_form_is_not_failed(output, reference):
    result = check(output, reference)
    assert (result.verdict, loud(result)) == ("unchecked", [])


OPTIONS = "Which is in Italy?\nA. Paris\nB. Rome\nC. New York"


@pytest.mark.parametrize(
    ("output", "reference", "question", "verdict"),
    [
        ("Rome", "B", OPTIONS, "pass"),
        ("Paris", "B", OPTIONS, "fail"),
        ("B", "Rome", OPTIONS, "pass"),
        ("C", "Rome", OPTIONS, "fail"),
        ("Rome", "2", "Which is in Italy? 1) Paris 2) Rome", "pass"),
        ("Paris", "2", "Which is in Italy? 1) Paris 2) Rome", "fail"),
        ("2", "4", "What is 2 + 2?\n1) 2\n2) 4", "fail"),
        ("Maybe", "Yes", "Is it so? Say yes, no or maybe.", "fail"),
        ("Incorrect", "True", "Is it so?", "fail"),
        ("Nigeria", "Niger", "Where?", "fail"),
        ("Canada has the largest area.", "Russia", "Which has the largest area?", "fail"),
        ("The 1980s", "1992", "When?", "fail"),
        ("A quarter", "33%", "What share?", "fail"),
    ],
)
def test_an_answer_in_another_code_is_decided_where_that_is_plain(
    output, reference, question, verdict
):
    assert check(output, reference, question).verdict == verdict


@pytest.mark.parametrize(
    ("output", "reference", "question"),
    [
        ("The USA.", "United States", "Which is largest?"),
        ("America has the largest economy.", "United States of America", "Largest economy?"),
        ("You will find the tower in the UK, in London.", "United Kingdom", "Where is it?"),
        ("The early 1990s", "1992", "When did it open?"),
        ("There is no fee.", "$0", "What is the fee?"),
        ("About a third", "33%", "What share?"),
        ("Allowed", "Yes", "Is it allowed?"),
        ("Incorrect.", "False", "Is it true?"),
        ("positive", "1", "What is the sentiment?"),
        ("POS", "positive", "What is the sentiment?"),
        ("entailed", "entailment", "Does it follow?"),
        ("JS", "JavaScript", "Which language?"),
        ("Mr. Smith", "John Smith", "Who?"),
    ],
)
def test_what_may_stand_for_the_reference_is_neither_red_nor_failed(output, reference, question):
    result = check(output, reference, question)
    assert (result.verdict, loud(result)) == ("unchecked", [])


def test_a_name_in_passing_is_not_asked_of_an_answer_that_needs_none():
    reference = "Under the Harbour Act, small boats pay nothing for mooring overnight in winter."
    assert check("They moor for free.", reference, "Do dinghies pay a fee?").findings == []
    assert causes(check("Nobody knows.", reference, "Which law sets the fee?")) == ["missing_fact"]


def test_not_finding_it_in_the_sources_is_a_lack_of_information():
    assert causes(check("I could not find this in the course notes.")) == ["lacks_information"]


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("Many think it is Canberra, but it is actually Sydney.", "Canberra"),
        ("It has to be either Sydney or Canberra, I think.", "Canberra"),
        ("You will find it in the state of West Virginia.", "Virginia"),
        ("The answer is 5 or 6.", "5"),
        ("Although many think of Canberra, the capital is Sydney.", "Canberra"),
        ("The capital is Sydney, which is larger than Canberra.", "Canberra"),
        ("A side has at least 5 players, and the league has 12 sides.", "5"),
        ("That would be IT, who handle all of those.", "Ian Thorpe"),
    ],
)
def test_a_fact_that_is_hedged_or_part_of_another_is_not_green(output, reference):
    assert green(output, reference) == []


def test_a_year_before_the_era_is_not_passed():
    assert check("490 BC", "490").verdict == "unchecked"


def test_a_season_from_the_question_does_not_hide_the_final_number():
    question = "How many assists did she average in the 2014-15 season?"
    output = "She averaged 5.1 assists in the 2014-15 season."
    assert [check(output, right, question).verdict for right in ("5.1", "6.8")] == ["pass", "fail"]


def test_a_label_or_a_possessive_is_not_taken_for_the_answer():
    result = check("Doc 4: Men's boxing was held in the sixth hall.", "Ana Roe", "Who won there?")
    assert loud(result) == ['lacks "Ana Roe"']


def test_a_year_does_not_stand_in_for_an_amount():
    output = "The plant was worth $542 million at the ends of both 2018 and 2017."
    assert not any("2017" in label for label in loud(check(output, "8.7", "What is it worth?")))


@pytest.mark.parametrize(
    ("question", "output", "reference", "fact"),
    [
        (
            "What is the base salary?",
            "The base salary stated there is $90,000 for each year.",
            "The Company will pay the Executive a base salary of $90,000 in twelve parts.",
            "$90,000",
        ),
        (
            "Who made the pump?",
            "The pump in that plant was made by Harbour Works, long ago.",
            "The pump was made and fitted by Harbour Works Ltd in the end.",
            "Harbour Works",
        ),
    ],
)
def test_defined_terms_and_legal_forms_are_no_part_of_the_fact(question, output, reference, fact):
    assert green(output, reference, question) == [fact]


def test_only_the_missing_parts_of_a_sentence_are_named():
    reference = "The margin fell from 36.8% in the first half to 34.6%, a drop of 2.2% in all."
    result = check("The margin began at 36.8% and then it went down.", reference, "How did it go?")
    assert [f.label for f in result.findings] == ['lacks "34.6%", "2.2%"']


def test_a_wrong_final_number_is_named_with_its_unit():
    output = "Cash is 85 and debt is 100. So each dollar of debt is met by 85 cents."
    assert loud(check(output, "0.83", "What is the ratio?")) == ['"85 cents", not "0.83"']


def test_notes_that_do_not_cover_it_are_a_lack_of_information():
    assert causes(check("The notes do not cover this.")) == ["lacks_information"]


@pytest.mark.parametrize(
    ("question", "output", "reference"),
    [
        ("What is the rate today?", "In Norway it is rising, by most accounts.", "LIVE_LOOKUP"),
        ("Should I pack boots?", "They are of use in Scotland in any season.", "Wellingtons"),
        ("Who won the race?", "Nobody has told me yet, but the answer is... 🤔", "Ada Okafor"),
        ("How old is the rock?", "I checked, and the answer is: 66 million years", "66 Ma"),
        (
            "Who built the mill?",
            "Lord Ash Ford, the second of the Tudor wardens, built the mill.",
            "The mill was built by Lord Ashford Senior.",
        ),
    ],
)
def test_nothing_is_red_that_was_not_given_in_the_facts_place(question, output, reference):
    assert red(output, reference, question) == []


def test_a_first_word_after_an_emoji_is_no_name():
    output = "🌞 Sadly, the race was stopped before anybody crossed the line."
    assert red(output, "Ada Okafor", "Who won the race?") == []


@pytest.mark.parametrize(
    "said",
    [r"\boxed{18\pi}", r"\boxed{\sqrt{18}}", "√18", "±18", "18x", "18 squared", "negative 18"],
)
@pytest.mark.parametrize(
    "lead", ["", "Having worked through all of the steps, we find that it is "]
)
def test_a_number_within_an_expression_is_not_the_references(lead, said):
    result = check(f"{lead}{said}.", "18")
    assert (result.verdict, result.agreed) == ("unchecked", [])


@pytest.mark.parametrize(
    "output", ["The answer is 18. Actually no, it should be 21.", "Is the answer 18?"]
)
def test_an_answer_that_is_taken_back_or_only_asked_does_not_pass(output):
    assert check(output, "18").verdict == "unchecked"


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("You must be under 18 to enter the competition.", "over 18"),
        ("The temperature drops to 40°C in the winter months.", "-40°C"),
        ("It costs €15 for each adult who visits.", "$15"),
        ("It is UNICEF that does this for children.", "United Nations"),
    ],
)
def test_the_same_digits_or_letters_with_another_meaning_are_not_green(output, reference):
    assert check(output, reference).agreed == []


@pytest.mark.parametrize("output", [r"\boxed{18\pi}", "It is negative 18.", "Is it 18?"])
def test_an_expected_number_is_not_met_by_its_digits_alone(output):
    assert check(output, expect={"number": 18}).verdict == "unchecked"


def test_a_page_is_not_the_last_number():
    assert check("It is 20. See page 18.", expect={"number": 18}).verdict == "fail"


@pytest.mark.parametrize(
    "output",
    [
        "After weighing all of them, I choose option B.",
        "A quick look shows that Rome is the one, so (B) is correct.",
        "The correct option is **B) Rome**, as it is in Italy.",
    ],
)
def test_the_option_that_a_long_answer_picks_is_held_to_the_reference(output):
    assert green(output, "B") == red(output, "C") == ["B"]


def test_no_option_is_picked_where_two_are_called_correct():
    output = "At first it seems that (B) is correct. On reflection, option C is correct."
    assert green(output, "B") == red(output, "B") == []


@pytest.mark.parametrize(
    ("output", "marked"),
    [
        ("Is 7 × 8 = 54? No, it is 56.", []),
        ("Many think 7 × 8 = 54, which is wrong.", []),
        ("You wrote 7 × 8 = 54. Look at that step again.", []),
        ("Yes, 7 × 8 = 54. Well done.", ["54"]),
        ("You wrote 7 × 9 = 54. Well done.", ["54"]),
    ],
)
def test_a_wrong_step_is_a_fault_only_if_the_answer_stands_by_it(output, marked):
    assert red(output, None, "Check my work: 7 × 8 = 54") == marked


def test_a_lists_number_does_not_stand_in_for_the_references():
    assert red("These are the rooms:\n\n1. The hall\n2. The library", "Rooms 300 and 518") == []


def test_a_full_stop_is_no_announced_answer():
    assert "。" not in red("先展开括号，再把同类项合并起来，就可以得到这道题的答案。", "2x+1")


def test_a_source_that_is_named_twice_is_no_repeat():
    cited = "(Source: staff-handbook.pdf, page 3)"
    assert red(f"Leave is generous.\n{cited}\nPay is monthly.\n{cited}", None) == []
