"""Wordings that give a number without one of its own: "quarterly", "two-thirds", "Henry VIII"."""

import math
import re

from evaltui.text import languages
from evaltui.text.numbers.number import NUMBER_WORDS, ORDINAL_WORDS, Number, is_year
from evaltui.text.units import QUANTITY, conversions

_AMOUNTS = {
    (1, "day"): "a?round[ -]the[ -]clock",
    (2, "week"): "a fortnight",
    (1, "year"): "all year|year-round",
    (100, "%"): "in full|full (?:refund|pay|price|cost|amount)|fully (?:covered|refunded|paid)",
    (150, "%"): "time and a half",
    (200, "%"): "double",
    (0, "%"): "interest-free|no (?:fees?|interest|commission)",
    (0, "°c"): "freezing",
}
# These say how often, and are no ground for "within 24 hours".
_INTERVALS = {
    (1, "day"): "daily",
    (1, "week"): "weekly",
    (2, "week"): "fortnightly|bi-?weekly",
    (1, "month"): "monthly",
    (3, "month"): "quarterly|(?:a|each|every|per) quarter",
    (6, "month"): "twice a year|(?:semi|bi)-?annual(?:ly)?|half-yearly",
    (1, "year"): "annual(?:ly)?|yearly",
}
_ONE = {1: "", 1.5: " and a half"}
_PARTS = {word: size for word, size in ORDINAL_WORDS.items() if size > 2} | {"quarter": 4}
_COUNT = "|".join(word for word in NUMBER_WORDS if word not in ORDINAL_WORDS)
_SHARE = re.compile(
    rf"\b(an?|{_COUNT}|\d\d?)"
    rf"(?:[ -]({'|'.join(_PARTS)})s?| (?:in|out of) (?:every )?({_COUNT}|\d{{1,4}}))\b"
)
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def is_implied(number: Number, text: str, is_interval: bool) -> bool:
    """Whether `text`, in lower case, gives this number in such a way or in another language."""
    patterns = languages.spellings(number.value)
    for value, unit in [(number.value, number.unit), *conversions(number.value, number.unit)]:
        for table in (_AMOUNTS, _INTERVALS) if is_interval else (_AMOUNTS,):
            if abs(value - round(value)) < 0.02 and (round(value), unit) in table:
                patterns.append(table[round(value), unit])
        if QUANTITY.get(unit) == "time" and (ending := _ONE.get(round(value, 1))) is not None:
            patterns.append(f"an? {unit}{ending}")
    if number.value in range(2, 40) and not number.unit:
        tens, ones = divmod(int(number.value), 10)
        if len(roman := "x" * tens + _ROMAN[ones]) > 1:
            patterns.append(roman)
    if number.value == 0 and QUANTITY.get(number.unit) == "money":
        patterns.append("free|waived|no (?:fees?|cost|charge)")
    if number.value >= 100 and (power := math.log10(number.value)).is_integer():
        patterns.append(rf"10\^\{{?{power:.0f}")
    if is_year(number):  # "FY23", "2022/23"
        patterns.append(rf"(?:fy ?|['’]|{number.value - 1:.0f}/){number.value % 100:02.0f}")
    if any(_has(pattern, text) for pattern in patterns):
        return True
    return number.unit == "%" and any(abs(share - number.value) < 1 for share in _shares(text))


def _has(pattern: str, text: str) -> bool:
    if pattern.isalpha() and pattern not in text:  # far quicker than the search
        return False
    return re.search(rf"(?<![\w-])(?:{pattern})(?![\w-])", text) is not None


def _shares(text: str) -> list[float]:
    """The percentages that "a quarter" and "one in five" stand for."""
    shares = []
    for count, part, whole in _SHARE.findall(text):
        above = int(count) if count.isdigit() else NUMBER_WORDS.get(count, 1)
        below = _PARTS.get(part) or NUMBER_WORDS.get(whole) or (whole.isdigit() and int(whole))
        if above < below:
            shares.append(100 * above / below)
    return shares
