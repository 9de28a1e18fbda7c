"""Sources that give a number without writing it."""

import re

import pytest

from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules
from evaltui.model import Case, Passage


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Reviews are held quarterly.", "Reviews are held every 3 months."),
        ("Reviews are held quarterly.", "Reviews are held every «4» months."),
        ("Refunds are processed daily.", "Refunds are processed within «24» hours."),
        ("Support is open around the clock.", "Support is open 24 hours a day."),
        ("Support is open on weekdays.", "Support is open «24» hours a day."),
        ("Overtime is paid at time and a half.", "Overtime is paid at 150%."),
        ("You get a full refund.", "You get a 100% refund."),
        ("Nights are paid at 150%.", "Nights pay an extra 50% (150% - 100%)."),
        ("Nights are paid at 150%.", "Nights pay an extra «40%» (150% - 100%)."),
        ("Two-thirds of the staff are in a union.", "67% of the staff are in a union."),
        ("Two-thirds of the staff are in a union.", "«75%» of the staff are in a union."),
        ("One in five adults smokes.", "20% of adults smoke."),
        ("A second payment is due in May.", "A «50%» payment is due in May."),
        ("Sales fell in FY23.", "Sales fell in fiscal 2023."),
        ("The 2019/20 season was cut short.", "The 2019-2020 season was cut short."),
        ("Sales fell in FY23.", "Sales fell in fiscal «2024»."),
        ("Speeds reach 1 Gbps.", "Speeds reach 1,000 Mbps."),
        ("Speeds reach 1 Gbps.", "Speeds reach «100» Mbps."),
        ("A deposit of 10% is due. The price is £250,000.", "The deposit is £25,000."),
        ("A deposit of 10% is due. The price is £250,000.", "The deposit is «£35,000»."),
        ("It covers fire and theft.", "It covers (1) fire and (2) theft; see page 4."),
        ("It covers fire and theft.", "It covers fire and theft.\nConfidence: 95%"),
        ("The fee is $25.", '{"answer": "$25", "confidence": 0.95, "source_id": 14}'),
        ("The fee is $25.", '{"answer": "$25", "order_id": «14»}'),
        ("The fee is $25.", "As of my last update in October 2023, the fee is $25 (score: 0.87)."),
        ("Consumer confidence fell to 61.", "Consumer confidence fell to «71»."),
        ("The desk is open every day.", "The desk is open 365 days a year."),
        ("It was trained on 2T tokens.", "It was trained on 2 trillion tokens."),
        ("408 of the 1,200 voters agreed.", "Of the voters, 34% agreed."),
        ("408 of the 1,200 voters agreed.", "Of the voters, «44%» agreed."),
        ("Sales rose 11% to $14.2 million.", "Sales rose «11 million» to $14.2 million."),
        ("The fee is $25.", "## 2.1 Fees\nThe fee is $25 【4:0†source】 (doc id: 8841)."),
        ("The fee is $25.", "I am 100% sure that the fee is $25."),
        ("Delivery is free, and the loan interest-free.", "Delivery is $0, and the loan is at 0%."),
        ("Delivery costs $5. There are no refunds.", "Delivery costs «$0»."),
        ("Mortality was 12·5% in the first group.", "Mortality was 12.5% in the first group."),
        ("Mortality was 12·5% in the first group.", "Mortality was «21.5%» in the first group."),
        ("Each well had 10^4 cells.", "Each well had 10,000 cells."),
        ("It is due on the thirtieth day of the month.", "It is due on the 30th day."),
        ("月均用电量约80万千瓦时。", "月均用电量为80万。"),
        ("The vote was on 1 June. Results came two days later.", "Results came on June 3."),
        ("He is 6 ft 2 in tall.", "He is 188 cm tall."),
        ("He is 6 ft 2 in tall.", "He is «198» cm tall."),
        ("He is 188 cm tall.", "He is 6'2\" tall."),
        ("He is 1.88 m tall.", "He is 6 feet 2 inches tall."),
        ("He is 1.88 m tall.", "He is 6 feet «5» inches tall."),
        ("The sample melts at 300 K.", "The sample melts at 27 °C."),
        ("The sample melts at 300 K.", "The sample melts at «57 °C»."),
        ("The app has 300,000 users.", "The app has 300 K users."),
        ("The plot covers 20,000 square metres.", "The plot covers 2 hectares."),
        ("The flat has 1,076 sq ft of space.", "The flat has 100 m² of space."),
        ("The flat has 1,076 sq ft of space.", "The flat has «150 m²» of space."),
        ("The meal has 478 calories.", "The meal has 2,000 kJ."),
        ("Inflate the tyre to 32 psi.", "Inflate the tyre to 2.2 bar."),
        ("Inflate the tyre to 32 psi.", "Inflate the tyre to «3.2» bar."),
        ("Fasting glucose was 99 mg/dL.", "Fasting glucose was 5.5 mmol/L."),
        ("Fasting glucose was 99 mg/dL.", "Fasting glucose was «120» mg/dL."),
        ("Store it below freezing.", "Store it below 32°F."),
        ("It was founded by Henry VIII.", "It was founded by Henry the 8th."),
        ("It was founded by Henry VIII.", "It was founded by Henry the «7th»."),
        ("Ann Roe (1920–2004) died in Leeds.", "Ann Roe died at the age of 84."),
        ("Ann Roe (1920–2004) died in Leeds.", "Ann Roe died at the age of «74»."),
        ("Bring a passport, a photo and the fee.", "Bring 3 things: passport, photo and fee."),
        ("Bring a passport, a photo and the fee.", "Bring «4» things: passport, photo and fee."),
        ("Phone the helpline: (800) 555-0100.", "Phone the helpline on 1-800-555-0100."),
        ("Il termine per il reso è di trenta giorni.", "Il termine per il reso è di 30 giorni."),
        ("Il termine per il reso è di 14 giorni.", "Il termine per il reso è di «30» giorni."),
    ],
)
def test_only_a_number_that_no_wording_gives_is_marked(source, answer):
    output = re.sub("[«»]", "", answer)
    found = assess(Case(output=output, context=[Passage(source)]), Rules()).findings
    marked = [output[f.start : f.end] for f in found if f.check == "unsupported_number"]
    assert marked == re.findall("«(.*?)»", answer)
