import json

import pytest

from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules
from evaltui.model import Case, Expect, Message, Passage
from evaltui.text.shown import field_text, output_text

HOURS = json.dumps({"hours": {"Monday": "9:0-17:0", "Tuesday": "9:0-17:0", "Friday": "9:0-21:30"}})
PEOPLE = json.dumps([{"name": "Ann Lee", "orders": 3, "PTS": 17}, {"name": "Bo Ray", "orders": 8}])
RETURNS = "Boots can be returned within 60 days. Sandals can be returned within 30 days."


def findings(output, *context, **fields):
    case = Case(output=output, context=[Passage(text) for text in context], **fields)
    return case, [f for f in assess(case, Rules()).findings if f.check == "unsupported_number"]


def marked(output, *context, **fields):
    case, found = findings(output, *context, **fields)
    return [output_text(case)[finding.start : finding.end] for finding in found]


def evidence(output, *context, **fields):
    case, (finding,) = findings(output, *context, **fields)
    span = finding.evidence
    return span.field, field_text(case, span.field, span.index)[span.start : span.end]


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("Sales were 2,412,000 units.", "They sold 2.4 million."),
        ("Sales were 2,412,000 units.", "They sold about 2.5 million."),
        ("Der Preis ist 1.299,00 €.", "It costs €1,299."),
        ("Some 487 people came.", "Nearly 500 came, or over 450."),
        ("Return it within sixty days.", "You have 60 days."),
        ("We close at 17:30.", "They close at 5:30 pm."),
        ("Open 9 to 5.", "It opens at 9 am."),
        ("Shipped 2024-04-24T12:00:00.", "It left on April 24, 2024 at noon."),
        ("Released 2020, October 05.", "It came out on 5 October 2020."),
        ('{"rate": 0.125}', "The rate is 12.5%."),
        ('{"temp": -3.89}', "It will be -3.9°C."),
        ("The run is 10 km.", "It is 6.2 miles."),
        ("Bake at 350°F for 90 minutes.", "Bake at 175°C for 1.5 hours."),
        ("Allow 14 days.", "Allow 2 weeks."),
        ("Growth was -5%.", "It fell by 5 percent."),
        ("Built in 1987.", "It is from the 1980s, in the 20th century."),
        ("The 2019-21 seasons.", "It ended in 2021."),
        ("Call 8008291954.", "Call 800-829-1954."),
        ("Call 800-829-1954.", "Call (800) 829 1954."),
        ("退货期限为60天。", "您可以在60天内退货。"),
        ("The shirt is $20 and shipping is $7.", "With $20 and $7 you pay $27."),
        ("The shirt is $20 and shipping is $7.", "The total is $27."),
        ("It had 80 seats, then 100 seats.", "Seats went from 80 to 100, up 25%."),
        ("Of 200 staff, 50 left.", "25% left: 50 of the 200."),
        ("A ticket is $15. We are 4.", "4 tickets at $15 make $60."),
        ("The film lasts 3 hours.", "3 × 60 = 180 minutes."),
        ("Of 16 eggs 3 are eaten, 4 baked.", "16 - 3 - 4 = 9 are left. She sells the 9."),
        ("Coats are $80, hats $7, and 15% off.", "80 * 0.85 + 2 * 7 = $82."),
        ("Allow 5 business days.", "It takes five days."),
        ("Born in 1950, died in 2001.", "From 1950 to 2001 is 51 years."),
        (PEOPLE, "There are 2 customers, and Ann Lee has three orders and 17 points."),
        (HOURS, "Open Monday and Tuesday from 9 am to 5 pm, and on Friday 9 am to 9:30 pm."),
        (HOURS, "Open 9 am to 5 pm on weekdays, but until 9:30 pm on Fridays."),
        (RETURNS, "You can return sandals within 30 days, and boots within 60 days."),
        ("Ann got 24 months. Bo was tried too. He got 48 months.", "In all Bo got 48 months."),
        (
            "Income fell to $410m from $455m. " + "We sold 7 or 9 or 11. " * 3,
            "Income dropped 9.9%.",
        ),
        ("The fare is €612.50.", "Two fares come to €1,225."),
        ("Plus is $12 per month.", "It is $12/mo, or $144 annually."),
        ("Plus is $12 per month.", "Pay $12 and get a year of updates."),
        ("The film runs 135 minutes.", "It runs 2 hours and 15 minutes."),
        ("Rest it for an hour and a half.", "Wait 90 minutes."),
        ("Cover lasts 2 years.", "2 years × 12 months = 24 months."),
        ("The low was -12°C.", "It was minus 12°C."),
        ("Der Umsatz lag bei 2,4 Millionen Euro.", "Es waren 2.400.000 Euro, also 2,4 Mio. €."),
        ("Ab 3. März 2024 um 9:30 Uhr.", "Am 03.03.2024 um 9.30 Uhr."),
        ("El plazo es de veinticuatro meses.", "Son 24 meses."),
        ("Le délai est de quatorze jours.", "Il faut 14 jours."),
        ("保修期为两年，每日两次。", "保修期为24个月，每天2次。如果有一天坏了，请联系。"),
        ("会议于2024年3月5日下午3点开始。", "会议于2024-03-05 15:00开始。"),
        ("営業時間は10時から19時までです。", "10:00から19:00です。"),
    ],
)
def test_supported_numbers_are_not_marked(source, output):
    assert marked(output, source) == []


@pytest.mark.parametrize(
    "output",
    [
        "1. Pack it.\n2. Post it.\n  13) Wait.\n**14.** Done",
        "Pack it [3], as passages 4 and 5 say [6, 7].",
        "Here is a summary in 50 words:",
        "Use form W2, model XK-450 or GPT-4 with version 3.11.7 on 5G.",
        "See https://example.com/help/4411 or order #99812.",
        "One of the two options is first.",
        "It uses HTTP/2 and helps with type 2 diabetes.",
        "Here are 3 things to do:\n- Pack it.\n- Post it.\n- Wait.",
        "```\nretries = 17\n```",
        "It got 60 out of 100 and is open 24/7.",
    ],
)
def test_numbering_citations_and_identifiers_are_no_claims(output):
    assert marked(output, "Return within 60 days.") == []


@pytest.mark.parametrize(
    ("source", "output", "wrong"),
    [
        ("Return within 60 days.", "You have 90 days.", ["90"]),
        ("Return within 60 days.", "You have ninety days.", ["ninety"]),
        ("Return within 60 days.", "You have 60 hours.", ["60"]),
        ("Return within 86 days.", "You have 90 days.", ["90"]),
        ("It takes 15 days.", "5 days.", ["5"]),
        ("It costs 1.5 euros.", "It costs 1.", ["1"]),
        ("The fee is $40.", "The fee is €40.", ["€40"]),
        ("Sales were 2.4 million.", "Sales were 2.4 billion.", ["2.4 billion"]),
        ("Two units went.", "They sent 2,000 troops.", ["2,000"]),
        ("We close at 17:30.", "They close at 5:30 am.", ["5:30 am"]),
        ("It is due on 3 March.", "It is due on April 3.", ["April 3"]),
        ("It opened in 1998.", "It opened around 1999.", ["1999"]),
        ("Of 16 eggs 3 are eaten, 4 baked.", "16 - 3 - 4 = 10 are left.", ["10"]),
        ("Allow 5 business days.", "It takes 5 hours.", ["5"]),
        ("Return within 60 days.", "(60 / 60) * 12 is it, so = 12 months.", ["12"]),
        ("Return within 60 days.", "(60 days / 60 days) * 12 months = 12 months", ["12"]),
        ("Sales were $3,482 million.", "They were $3,482 billion.", ["$3,482 billion"]),
        ("It listens on port 8080.", "The port is 8000.", ["8000"]),
        ("Plus is $12 per month.", "It is $12 a year.", ["$12"]),
        ("The low was -12°C.", "It was 12°C.", ["12°C"]),
        ("We open at 9:30.", "You have 30 days.", ["30"]),
        ("Es sind 30 Tage.", "Sie haben 30 Wochen.", ["30"]),
        ("Es sind 2,4 Millionen.", "Das macht 2,4 Milliarden.", ["2,4 Milliarden"]),
        ("El interés es del 3,5 %.", "Es del 5,3 %.", ["5,3 %"]),
        ("Le billet coûte 1 250,50 €.", "Il coûte 1 520,50 €.", ["1 520,50 €"]),
        ("退货期限为30天，运费15元。", "可在九十天或15天内退货。", ["九十", "15"]),
        ("Prices vary.", "Mains cost $10 to $30.", ["$10 to $30"]),
        ("Call us.", "Call 1-800-829-1954.", ["1-800-829-1954"]),
        ("Delivery takes five working days.", "Delivery takes three working days.", ["three"]),
        ("The shirt is $20 and shipping is $7.", "The total is $29.", ["$29"]),
        ("退货期限为60天。", "您可以在90天内退货。", ["90"]),
        ("退货期限为60天。", {"days": 90}, ["90"]),
        ("Return within 60 days.", "90", ["90"]),
        (RETURNS, "Boots can be returned within 30 days.", ["30"]),
        (PEOPLE, "Ann Lee has eight orders and 3 points.", ["eight", "3"]),
        (HOURS, "It is open Monday to Friday 9am-5pm.", ["Monday to Friday 9am-5pm"]),
        ("Open Mon-Fri 9:00-17:00.", "Try 9 am to 5 pm on Sunday.", ["9 am to 5 pm on Sunday"]),
    ],
)
def test_unsupported_numbers_are_marked(source, output, wrong):
    assert marked(output, source) == wrong


def test_a_finding_names_and_points_at_the_nearest_evidence():
    context = "Shipping costs $5.", "Gift cards last 365 days. Return boots within 60 days."
    _, (finding,) = findings("You can return boots within 90 days.", *context)
    assert finding.label == "90 not in the sources"
    assert (
        finding.message == '"90 days" is in no source. Nearest: "boots within 60 days", context 2.'
    )
    assert evidence("You can return boots within 90 days.", *context) == ("context", "60")
    assert evidence("Bo Ray has 3 orders.", PEOPLE) == ("context", '"orders": 8')
    assert "Friday" in evidence("On Friday it is open 9am to 5pm.", HOURS)[1]


def test_with_no_source_nothing_is_unsupported():
    assert marked("It is 330 meters tall.", input="How tall is tower 7?") == []


def test_a_short_input_and_the_reference_excuse_their_numbers():
    output = "After 75 days it is too late, and the fee is $12."
    assert marked(output, "Return within 60 days.") == ["75", "$12"]
    assert marked(output, "Return within 60 days.", input="75 days?", reference=["$12"]) == []


def test_a_long_input_and_tool_results_are_sources():
    document = "The order took 12 days. " + "It was a long wait for all of us. " * 5
    assert evidence("It took 21 days.", input=document) == ("input", "12")
    steps = [Message("tool", '{"eta": "12 days"}')]
    assert evidence("It takes 21 days.", steps=steps) == ("steps", "12")
    chat = [Message("user", "When?"), Message("tool", "In 12 days."), Message("user", "So?")]
    assert evidence("It takes 21 days.", input=chat) == ("input", "12")


def test_a_reference_accuses_only_a_number_that_it_contradicts():
    output = "You have 90 days, and postage is $5."
    assert evidence(output, reference=["Only 60 days."]) == ("reference", "60")
    assert marked(output, reference=["Only 60 days."]) == ["90"]
    assert marked("You have 60 days, or 90 days as a member.", reference=["Only 60 days."]) == []
    assert marked("We take 6 from 50, and that leaves us 43.", reference=["44"]) == ["43"]
    assert marked("We take 6 from 50, and that leaves us 44.", reference=["44"]) == []


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("The repairs came to $466 and $309, year by year.", "775"),
        ("Revenue was down 7.2%. Store sales declined 6.2%.", "Yes, a decline of 42%."),
        ("Its debt decreased from $78 billion to $74 billion.", "Debt decreased by $2.5bn."),
        ("The club had 12 members. It lasted 40 summers, I think.", "11"),
        (
            "Operating cash reached $383 million, well above what analysts and lenders expected.",
            "Operating income from vessels rose by $127 million before write-downs and charges.",
        ),
    ],
)
def test_a_reference_does_not_accuse_a_number_that_may_be_about_something_else(output, reference):
    assert marked(output, reference=[reference]) == []


@pytest.mark.parametrize(
    "output",
    [
        "Walk the dog in the park for 25 minutes each morning.",
        "Boots can be returned under ISO 25.",
        "Boots, zum Beispiel, can be returned for $25.",
        "Boots can be returned, and banks typically refund $25.",
        "Together that is 60 + 30 = 90 days. The postage comes to $25.",
    ],
)
def test_a_number_not_given_as_the_sources_is_a_hint_but_breaks_the_guard(output):
    case, found = findings(output, RETURNS)
    hints = [output[f.start : f.end] for f in assess(case, Rules()).findings if f.quiet]
    assert not found and {"25", "$25"} & set(hints)
    assert len(marked(output, RETURNS, expect=Expect(grounded_numbers=True))) == 1


def test_a_number_that_answers_the_question_is_marked_though_retrieval_missed():
    output = "The warranty on refurbished laptops covers repairs up to $900."
    assert marked(output, RETURNS, input="What does the laptop warranty cover?") == ["$900"]


def test_a_brief_without_figures_leaves_them_to_the_writer():
    brief = "Write a hook for a video that shows how to make good coffee at home. " * 3
    assert marked("Make good coffee at home in 5 minutes.", input=brief) == []


def test_a_wrong_result_beside_a_right_step_is_marked():
    output = "That is $9,400 - $4,700 = $4,700, or 91.5%."
    assert marked(output, "Revenue was $9,400, after $4,700.") == ["91.5%"]


def test_a_long_question_is_no_source_for_the_figures_of_its_answer():
    question = "What is the ratio of current assets to current debts, over 365 days? " * 4
    assert marked("The ratio of current assets is 0.75 (4,500 / 6,000).", input=question) == []


def test_findings_are_capped_and_a_late_one_is_still_found():
    assert len(marked(" ".join(f"It took {n} days." for n in range(700, 900)), RETURNS)) == 20
    filler = " ".join(f"Item{n} ships within 60 days." for n in range(3000))
    assert marked(f"{filler} It takes 700 days.", RETURNS) == ["700"]
