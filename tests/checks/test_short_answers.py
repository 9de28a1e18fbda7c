import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaltui.checks.reference import label_of, labels, short_match
from evaltui.model import Case
from evaltui.text.short_answer import yes_or_no


def match(output, *references, question=""):
    return short_match(Case(input=question, output=output, reference=list(references)), output)


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        (" Positive.\n", "positive"),
        ("**NEGATIVE**", "negative"),
        ("Label: spam", "spam"),
        ("The answer is Paris.", "Paris"),
        ("It's Paris", "Paris"),
        ("the Beatles", "Beatles"),
        ("card lost", "card_lost"),
        ("(B)", "B"),
        ("b) Paris", "B"),
        ("B. Paris", "Paris"),
        ("Option C", "c"),
        ("A", "a."),
        ("Yes, it is.", "yes"),
        ("True", "Yes"),
        ("No, sorry.", "No."),
        ("Of course not.", "no"),
        ("1", "yes"),
        ("No.", "No, sorry."),
        ("60-90 days", "60 to 90 days"),
        ("It is **Paris**", "Paris"),
        ("sixty days", "60 days"),
        ("Within 60 days.", "Only 60 days."),
        ("60", "60 days"),
        ("12 apples", "12"),
        ("$1,200.00", "1200"),
        ("2.4 million", "2,400,000"),
        ("50%", "0.5"),
        ("1/2", "0.50"),
        ("5:30 pm", "17:30"),
        ("2 hours", "120 minutes"),
        ("March 5, 2024", "2024-03-05"),
        ("#### 18", "18"),
        ("Ｔｏｋｙｏ", "tokyo"),
        ("ПАРИЖ", "Париж"),
        ("东京。", "东京"),
        ('{"b": 2, "a": 1}', '{"a":1,"b":2}'),
    ],
)
def test_the_same_answer_in_another_spelling_is_right(output, reference):
    assert match(output, reference) is True


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("negative", "positive"),
        ("banana", "Paris"),
        ("banana", "60 days"),
        ("banana", "No."),
        ("maybe", "yes"),
        ("not spam", "spam"),
        ("spam", "not_spam"),
        ("non-toxic", "toxic"),
        ("unsafe", "safe"),
        ("negative", "very negative"),
        ("card_payment", "card_payment_fee"),
        ("Michelle Obama", "Barack Obama"),
        ("A", "B"),
        ("A) Paris", "B"),
        ("Vitamin A", "Vitamin C"),
        ("C#", "C++"),
        ("A-", "A+"),
        ("👎", "👍"),
        ("Yes.", "No."),
        ("No, it is not.", "Yes"),
        ("Sure, 90 days.", "Only 60 days."),
        ("Yes, 90 days.", "Yes, 60 days."),
        ("No, 60 days.", "Yes, 60 days."),
        ("Not 60 days", "60 days"),
        ("60 weeks", "60 days"),
        ("€60", "$60"),
        ("-5", "5"),
        ("1.5", "15"),
        ("7", "007"),
        (".5", "5"),
        ("1-3", "3-1"),
        ("No, sorry, never.", "Yes"),
        ("2, 3, 5", "2, 3, 7"),
        ("at most 60", "at least 60"),
        ("5:30 am", "5:30 pm"),
        ("March 6, 2024", "2024-03-05"),
        ("1.2.30", "12.3.0"),
        ("1234567890123456789", "1234567890123456780"),
        ("1234567890123456", "1234567890123457"),
        ("Room 12B", "Room 12A"),
        ("北京", "东京"),
        ("I don't know.", "Paris"),
        ('{"a": 2}', '{"a": 1}'),
    ],
)
def test_a_different_label_number_or_yes_no_is_wrong(output, reference):
    assert match(output, reference) is False


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("Obama", "Barack Obama"),
        ("New York", "York"),
        ("Paris or London", "Paris"),
        ("60 or 90", "60"),
        ("over 60", "60"),
        ("3.14", "3.14159"),
        ("refunds", "refund"),
        ("- red\n- green", "- blue\n- pink"),
        ("red, green, blue", "pink"),
        ("🌊🐚🌴", "beach"),
        ("You cannot.", "No"),
        ("Yes", "Yes, within 60 days"),
        ("I can't help with that.", "Sorry, I must decline."),
        ("Bob beat Ann", "Ann beat Bob"),
        ("The capital of France is Paris.", "Paris"),
        ("Paris", "The capital of France is Paris."),
        ("退货期限是六十天但鞋子必须没有穿过", "未穿过的鞋子可以在两个月之内退回给我们"),
        ('{"a": 2, "b": 1}', '{"b": 2, "a": 1}'),
        ("", "Paris"),
    ],
)
def test_what_is_not_plain_is_neither_right_nor_wrong(output, reference):
    assert match(output, reference) is None


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("No problem!", "No"),
        ("Yes and no", "Yes"),
        ("Yes, but not boots", "Yes, boots"),
        ("Yes, Paris", "Yes, London"),
        ("60 bananas", "60 days"),
        ("x + 2", "x - 2"),
        ("a / b", "a * b"),
    ],
)
def test_a_lookalike_is_never_right(output, reference):
    assert not match(output, reference)


def test_words_from_the_question_add_nothing():
    question = "Is the capital Paris or Lyon?"
    assert match("The capital is Paris.", "Paris", question="What is the capital?") is True
    assert match("It is Paris or Lyon", "Paris", question=question) is None


def test_any_accepted_answer_is_right_and_a_long_one_leaves_doubt():
    assert match("NYC", "New York", "nyc") is True
    assert match("Gotham", "New York", "NYC") is False
    assert match("Gotham", "NYC", "The largest city in the United States") is None


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("**Positive.**", "positive"),
        ("Sentiment: Very_Negative", "very_negative"),
        ("TRUE", "true"),
        ("N", "n"),
        ("1.0", "1"),
        ("007", "007"),
        ("C++", "c++"),
        ("one two three four five six", None),
        ("  ", None),
    ],
)
def test_labels(text, label):
    assert label_of(text) == label


def test_yes_or_no_reads_the_opening():
    texts = ["**Yes**, you can.", "No. Only unworn.", "Nobody knows", "No refunds are given"]
    assert [yes_or_no(text) for text in texts] == [True, False, None, None]


@settings(max_examples=150, deadline=None)
@given(*[st.text("aAbno yes19.,-%$()½東İ", max_size=12)] * 2)
def test_being_right_is_mutual(a, b):
    assert (match(a, b) is False) == (match(b, a) is False)
    assert match(a, a) is not False


def test_a_right_answer_takes_the_label_of_its_reference():
    assert labels(Case(reference=["true"]), "Yes, it is.") == ("true", "true")
    assert labels(Case(reference=["true"]), "False.") == ("false", "true")
    assert labels(Case(reference=["true"], error="timed out"), "") == (None, "true")


def test_another_wording_of_a_translation_is_not_wrong():
    assert match("danke sehr", "vielen lieben Dank", question="thank you very much") is None
    assert (
        match("the lower house", "the upper house", question="Which house has 100 seats?") is False
    )
    review = "The parcel came late and the box was torn, but the shop sent a new one."
    assert match("item not received", "damaged in transit", question=review) is False


@pytest.mark.parametrize(
    ("output", "right"),
    [("Nothing on that, not here", None), ("答えられない", None), ("Paris", False), ("No", False)],
)
def test_where_a_refusal_is_wanted_only_a_plain_answer_is_wrong(output, right):
    assert match(output, "REFUSE") is right


@pytest.mark.parametrize(
    ("output", "reference", "right"),
    [
        ("수도는 리마입니다.", "리마", None),
        ("수도는 키토입니다.", "리마", False),
        ("不相关", "相关", False),
    ],
)
def test_a_korean_particle_makes_no_answer_wrong(output, reference, right):
    assert short_match(Case(output=output, reference=[reference]), output) is right
