import json
import shutil
import subprocess

import pytest

from evaltui.text.keywords import javascript, locate, says

# keyword → texts that say it, and texts that do not
WANTED = {
    "60 days": (
        [
            "(60 days)",
            "**60** days",
            "60\ndays",
            "６０\u00a0DAYS",
            "30-60 days",
            "- 60 days",
            "_60 days_",
        ],
        ["360 days", "1.60 days", "1,060 days", "-60 days", "0,60 days", ".60 days"],
    ),
    "No": (["No.", "**no**", "__No__", "“No”"], ["now", "Nobody", "casino", "no_reply", "noël"]),
    "eligible": (["Eligible!", "not-yet-eligible"], ["ineligible", "non-eligible", "is_eligible"]),
    "leak": (["It LEAKS.", "le\u00adaking"], ["bleak"]),
    "$5": (
        ["It is $5.", "$5.00", "US$5", "$ 5", r"\$5", "$5, or less", "$5¹", "$3-$5", "$5/month"],
        ["$500", "$5.50", "$5,000", "$5 million", "$5k", "$5M", "-$5", "$5 000", "$5.001", "€5"],
    ),
    "$5.00": (["$5", "$5.00"], ["$5.01", "$50"]),
    "5": (
        ["5kg", "5%", "4,5,6", "[3,4,5]", "5,6,7", "5.0", "第5条", "fee—5", "So...5"],
        [
            "15",
            "5.5",
            "0.5",
            "−5",
            "A5",
            "5½",
            "1/5",
            "5:30",
            "5e3",
            "5万",
            "1,5",
            "5,25",
            "5,00,000",
        ],
    ),
    "-5": (["It is −5 °C"], ["5", "3-5", "-50", "-5.5"]),
    "is 5": (["is\n5", "is - 5"], ["is -5"]),
    "1,000": (["1000", "1,000.00", "1\u202f000"], ["1,000,000", "11,000", "1.000", "10000"]),
    "100000": (["100,000", "1,00,000"], ["100,0000"]),
    "500 euros": (["In 2024 500 euros"], ["1,500 euros", "1 500 euros", "1'500 euros"]),
    "800 555 0199": (["+1 800 555 0199", "1-800-555-0199"], ["800 555 01990"]),
    "5%": (["5 %", "5.0%"], ["15%", "0.5%", "2,5 %", "-5%"]),
    "5 kg": (["5kg", "a 5-kg bag"], ["5 kgs", "25kg"]),
    "3.1": (["Version 3.1."], ["3.10", "3.1.4", "13.1", "3x1"]),
    "2024": (["12/03/2024", "2024-01-05"], ["20245"]),
    "GPT-4": (["gpt‑4", "GPT 4"], ["GPT-4o", "GPT-4.1"]),
    "you can": (["You can."], ["You can't", "You can’t", "you cannot"]),
    "should": (["should"], ["shouldn't"]),
    "don't": (["Don’t"], ["dont"]),
    "Ann": (["Ann's"], ["Anna"]),
    "full refund": (["a full-refund policy", "full **refund**"], ["fullrefund"]),
    "C++": (["c++17"], ["C", "ABC++"]),
    "C": (["in C."], ["C++", "C#"]),
    ".NET": (["ASP.NET"], [".network", "NET"]),
    "Pro": (["Pro™"], ["Prose"]),
    "order_id": (["`order_id`", r"order\_id"], ["order_idx"]),
    "**Note**": (["**note**: x"], ["Note"]),
    "23": (["**23**"], ["2*3"]),
    "refund": ([r'{"reply": "Sorry.\nRefund sent"}'], ["nrefund"]),
    "300": (["300 K"], ["300k"]),
    "20天": (["有30，20天"], ["1，020天"]),
    "café": (["CAFE\u0301"], ["cafe"]),
    "Straße": (["STRASSE"], []),
    "Да": (["да, можно"], ["даже", "когда"]),
    "退货": (["可以退货的"], ["退款"]),
    "60天": (["在 60 天内"], ["360天"]),
    "十天": (["十天内"], ["三十天"]),
    "AI": (["这是AI模型", "AI는"], ["said"]),
    "가능": (["환불 가능합니다"], ["불가능"]),
    "استرداد": (["والاسترداد"], []),
    "कम": (["कम है"], ["कमी"]),
    "—": (["a—b"], ["a-b"]),
    "⚠️": (["⚠ hot"], ["hot"]),
}
BANNED = {
    "fee": (["No fees.", "late_fee", "fee_total"], ["feel", "coffee"]),
    "tax": (["taxes"], ["taxi"]),
    "not": (["not"], ["notes"]),
    "yes": (["Yes!"], ["eyes"]),
    "I": (["I am"], ["is"]),
    "ID": (["IDs"], ["idea"]),
    "policy": (["policies", "policyholder"], ["police"]),
    "knife": (["knives"], []),
    "api key": (["API_KEY", "api-keys"], []),
    "0 days": (["0 days"], ["30 days"]),
    "refundable": (["non-refundable"], []),
    "```": (["```json"], ["`a`"]),
}
TRIALS = [
    (keyword, text, ban, found)
    for ban, table in ((False, WANTED), (True, BANNED))
    for keyword, both in table.items()
    for found, texts in zip((True, False), both, strict=True)
    for text in texts
]


def test_a_keyword_means_what_it_says():
    assert [trial for trial in TRIALS if says(trial[1], trial[0], trial[2]) != trial[3]] == []


def test_any_text_says_itself():
    texts = {text for trial in TRIALS for text in trial[:2]}
    assert [t for t in texts if not (says(t, t) and says(f"So: {t} (x)", t, ban=True))] == []


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("In 360 days or 60 days.", "60 days"),
        ("Große ﬁrms… **take** 60\u00a0Days, *yes*", "60\u00a0Days"),
        ("**Within 60** days", "60** days"),
    ],
)
def test_the_place_is_in_the_text_as_written(text, marked):
    start, end = locate(text, "60 days")
    assert text[start:end] == marked


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_javascript_finds_the_same():
    tests = [javascript(keyword, ban, json.dumps(text)) for keyword, text, ban, _ in TRIALS]
    script = f"console.log(JSON.stringify([{','.join(tests)}]))"
    printed = subprocess.run(["node"], input=script, capture_output=True, text=True, check=True)
    assert json.loads(printed.stdout) == [found for *_, found in TRIALS]
