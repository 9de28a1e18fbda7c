"""What stands before and after a number: a sign, a currency, a month, a scale, a unit."""

import re

from evaltui.text import languages
from evaltui.text.numbers.number import MONTHS, SCALES, Number
from evaltui.text.stems import cached_by_word
from evaltui.text.units import QUANTITY, SPELLINGS

_SHORT_SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "mn": 1e6, "tn": 1e12}
_SHORT_SCALES |= {"千": 1e3, "万": 1e4, "萬": 1e4, "亿": 1e8, "億": 1e8}
_SCALE_WORDS = languages.SCALES | SCALES
_MONEY_SCALES = {"m": 1e6, "b": 1e9, "mm": 1e6, "MM": 1e6, "T": 1e12}
# Words that may stand between a number and its unit.
QUALIFIERS = "business|working|calendar|consecutive|full|more|extra"
_MARKUP = re.compile(r"\*\*(?= [a-z]+illion)| ?\\(?=%)|(?: ?\\[,; ])? ?\\(?:text|mathrm)\{")
_SIGNS = frozenset("×x*·\\")  # with which a power or markup starts
_POWER = re.compile(
    r" ?(?:[×x*·]|\\times|\\cdot) ?10(?:\^[{(]?([-−+]?\d\d?)[})]?|(⁻?[⁰¹²³⁴-⁹]{1,2}))"
)
_SUPERSCRIPTS = str.maketrans("⁻−⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
_AFTER = re.compile(
    rf"(?: (?:{QUALIFIERS})(?= ))?[ \u00a0\u202f-]?"
    r"(?:(?:°|º|degrees?) ?([CF])(?:elsius|ahrenheit)?\b"
    r"|([%％$€£¥₹¢℃℉円元千万萬亿億]|per cent\b|k?m/[hs]\b|(?:square |sq\.? ?)[a-z]+"
    rf"|[A-Za-zµμéíñó]+²?|{languages.HAN_UNITS}))"
)
_CAPITALS = {"G": "", "K": "kelvin"}  # "5G" is a network and "5 g" a weight
_UNIT_OR_SCALE = {"m": 1e6, " K": 1e3, "T": 1e12}
_ORDINAL_ENDS = frozenset({"st", "nd", "rd", "th"})
_CURRENCY_BEFORE = re.compile(r"([$€£¥₹]|\b(?:USD|EUR|GBP|JPY|INR)) ?\Z")
# Between dollar signs LaTeX sets a formula.
_FORMULA = re.compile(
    r"(?<!\\)\$(?=[^$\n|]{0,121}+\$)(?:[^$\n|]|\\\$){0,120}?[\d}%a-z]\$(?! ?[\d(])|(?<=\$)\$"
)
_MONTH = "|".join(sorted(MONTHS, key=len, reverse=True))
_MONTH_BEFORE = re.compile(rf"\b(?=[A-Z])((?i:{_MONTH}))\.? (?:the )?\Z")
_MONTH_AFTER = re.compile(r"(?: of| de|\.)?[ -]([^\W\d_]{3,10})\b")


def read_before(text: str, number: Number, limit: int) -> None:
    """Take in a leading point, a sign, a currency or a month, as far back as `limit`."""
    start = number.start
    if start > limit and text[start - 1] == "." and number.step == 1 and _opens(text, start - 1):
        number.step = 10.0 ** (start - number.end)
        number.value *= number.step
        start -= 1
    before = text[limit:start] if start - limit < 15 else text[start - 15 : start]
    lead = before[-2:].rstrip()[-1:]
    if lead and lead in "$€£¥₹DRPY":
        currency = _CURRENCY_BEFORE.search(text, max(start - 4, limit), start)
        if currency and not _FORMULA.match(text, currency.start()):
            number.unit, start = SPELLINGS[currency[1].lower()], currency.start()
    elif (lead.isalpha() or lead == ".") and not before.islower() and could_be_day(number):
        month = _MONTH_BEFORE.search(text, max(start - 15, limit), start)
        if month and month[1].lower() in MONTHS:
            number.value += 100 * MONTHS[month[1].lower()]
            number.kind, start = "date", month.start()
    if start > limit and text[start - 1] in "-−" and _opens(text, start - 1):
        number.value = -number.value
        start -= 1
    number.start = start


def read_brackets(text: str, number: Number, limit: int) -> None:
    """Accounts write a negative amount as "$(500)", "(1,419) million" or "(3.2)%"."""
    start = number.start - 1
    if start < limit or text[start] != "(" or number.kind != "amount":
        return
    currency = _CURRENCY_BEFORE.search(text, max(start - 4, limit), start)
    after = _AFTER.match(text, number.end + 1)
    if currency:
        number.unit, start = SPELLINGS[currency[1].lower()], currency.start()
    if currency or (after and (after[0] == "%" or _scale(after, number))):
        number.value, number.start, number.end = -abs(number.value), start, number.end + 1


def _opens(text: str, at: int) -> bool:
    return at == 0 or text[at - 1] in ' \t\n([{|>*:=$~"'


def could_be_day(number: Number) -> bool:
    return 1 <= number.value <= 31 and number.step == 1 and not number.unit


def read_after(text: str, number: Number) -> None:
    """Take in an ordinal's ending, a month, a scale and a unit. A unit in words stays outside."""
    markup = None
    if not _SIGNS.isdisjoint(text[number.end : number.end + 2]):
        if power := _POWER.match(text, number.end):
            exponent = int((power[1] or power[2]).translate(_SUPERSCRIPTS))
            _multiply(number, 10.0**exponent, power.end())
        markup = _MARKUP.match(text, number.end)
    after = _AFTER.match(text, markup.end() if markup else number.end)
    if after and after[0] in _ORDINAL_ENDS:
        number.end = after.end()
        number.kind = "date" if number.kind == "date" else "ordinal"
    if number.kind == "date":
        return
    month = _MONTH_AFTER.match(text, number.end) if could_be_day(number) else None
    if month and (named := _month(month[1])):
        number.value += 100 * named
        number.kind, number.end = "date", month.end()
        return
    if not after or number.kind == "ordinal" or (after[2] and not _is_scale_or_unit(after[2])):
        return
    while after and (scale := _scale(after, number)) and abs(number.value) < 1e18:
        _multiply(number, scale, after.end() + (bool(markup) and text.startswith("}", after.end())))
        after = _AFTER.match(text, number.end)
    if after and after[0] == "$" and "$" in text[max(number.start - 120, 0) : number.start]:
        return  # it closes a formula
    if after and not number.unit:
        word = after[2] or f"°{after[1]}"
        unit = SPELLINGS.get(word.lower().replace(" ", ""), "")
        number.unit = _CAPITALS.get(word, unit)
        if word == "年" and number.value > 1000:
            number.unit = ""
        if number.unit and word not in languages.UNITS and (after[0] == word or not word.isalpha()):
            number.end = after.end()
        if after[0] in _UNIT_OR_SCALE:
            number.others += (number.value * _UNIT_OR_SCALE[after[0]],)


def _multiply(number: Number, scale: float, end: int) -> None:
    number.value *= scale
    number.step *= scale
    number.scale *= scale
    number.others = tuple(other * scale for other in number.others)
    number.end = end


@cached_by_word
def _is_scale_or_unit(word: str) -> bool:
    """Whether it may be one. Most words after a number are neither."""
    tables = _SHORT_SCALES, _MONEY_SCALES, _SCALE_WORDS, _CAPITALS, SPELLINGS
    return any(word in table or word.lower().replace(" ", "") in table for table in tables)


@cached_by_word
def _month(word: str) -> int | None:
    return languages.MONTHS.get(word) or (MONTHS.get(word.lower()) if word[0].isupper() else None)


def _scale(after: re.Match[str], number: Number) -> float | None:
    word = after[2] or ""
    if word in _MONEY_SCALES and QUANTITY.get(number.unit) == "money":
        return _MONEY_SCALES[word]
    # After 万, 千 starts a unit such as 千瓦, the kilowatt.
    if len(word) == 1 and (after[0] != word or (word == "千" and number.scale > 1)):
        return None
    return _SHORT_SCALES.get(word) or _SCALE_WORDS.get(word.lower())
