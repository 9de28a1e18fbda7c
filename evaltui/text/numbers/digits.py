"""Numbers, dates and times that are written in digits."""

import re
import unicodedata
from functools import lru_cache

from evaltui.text.numbers.around import read_after, read_before, read_brackets
from evaltui.text.numbers.number import SCALES, Number

_VULGAR = "¼½¾⅓⅔⅛⅜⅝⅞"
_MERIDIEM = r"(?:\s?(?P<half>[AaPp])\.?\s?[Mm]\b)"

_AMOUNTS = frozenset(("whole", "plain", "fraction", "grouped", "decimal"))
_DIGIT = re.compile(rf"[\d{_VULGAR}]")
_NOTHING_BEFORE = frozenset((": ", ' "', "| ", ", ", " ("))
_ZERO = ord("0")
_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
# The first two forms only spare the commonest numbers the way through all the others.
_FORMS = re.compile(
    rf"""
    (?P<whole>\d{{1,18}}+)(?:(?![\d.,:/'’\\\s{_VULGAR}aApPeh点時时月{{-])
        |(?=[-:](?![\d{_VULGAR}])|[.,]?\s(?![\d{_VULGAR}]|[AaPp]\.?\s?[Mm]|o['’]|Uhr)))
  | (?P<plain>\d{{1,9}}+\.\d\d?+)(?![\de]|\.\d|\s?[AaPpU])
  | (?!\d++,)(?:(?!\d++:)(?:
    (?P<han>(?P<han_month>1?\d)月(?P<han_day>[1-3]?\d)[日号])
  | (?P<iso>(?P<year>[12]\d{{3}})[-/](?P<month>[01]?\d)[-/](?P<day>[0-3]?\d)(?!\d))
  | (?P<date>(?P<a>[0-3]?\d)(?P<mark>[-/.])(?P<b>[0-3]?\d)(?P=mark)
        (?P<last>[12]\d{{3}}|(?<=/)\d\d)(?!\d)))
  | (?P<time>(?P<hour>[01]?\d|2[0-4])
        (?:(?:[:h点時时]|\.(?=\d\d\s?(?:[AaPp]\.?[Mm]|Uhr)\b))
            (?P<minute>[0-5]?\d)(?::\d\d(?:\.\d+)?)?(?!\d)
          |(?=\s?[AaPp]\.?\s?[Mm]\b|\so['’]clock|\sUhr\b|[点時时](?!間)))
        {_MERIDIEM}?)
  | (?P<fraction>(?:(?P<units>\d{{1,4}})[ -]?)??
        (?:(?P<vulgar>[{_VULGAR}])|(?<!\d)(?P<above>[1-7])/(?P<below>[2348]|16)(?![\d/]))))
  | (?P<grouped>[1-9]\d{{0,2}}
        (?:(?:,\d\d){{1,6}},\d{{3}}|(?P<group>,\\!|[,.'’\u00a0\u202f\u2009 ]|\{{,\}}|\\,)
            \d{{3}}(?:(?P=group)\d{{3}}){{0,6}})
        (?!\d)(?:(?!(?P=group))[.,](?P<cents>\d{{1,18}}))?(?![.,]?\d))
  | (?P<code>\d+(?:\.\d+){{2,}}|\d{{19,}})
  | (?P<decimal>(?P<integer>\d+)
        (?:(?:\.|(?<!\d,\d)(?<!\d,\d\d),(?=\d{{1,2}}(?!,?\d)|(?<=\b0,)\d))(?P<places>\d+))?
        (?:e(?P<power>[-+]?\d\d?)\b)?)
    """,
    re.VERBOSE,
)


def in_digits(text: str, beyond_ascii: set[str]) -> list[Number]:
    numbers: list[Number] = []
    position = 0
    has_others = beyond_ascii and _DIGIT.search("".join(beyond_ascii))
    # One byte for each character, in which a digit is many times quicker to find.
    zeros = (_DIGIT.sub("0", text) if has_others else text).encode("ascii", "replace")
    zeros = zeros.translate(_AS_ZERO)
    while (start := zeros.find(_ZERO, position)) >= 0:
        match = _FORMS.match(text, start)
        assert match
        form, end = match.lastgroup, match.end()
        if form in _AMOUNTS:
            number = Number(float(match[0]), start, end) if form == "whole" else _amount(match)
            # Most numbers in data and tables stand alone.
            if text[start - 2 : start] not in _NOTHING_BEFORE:
                read_before(text, number, position)
            if text[end : end + 1] == ")":
                read_brackets(text, number, position)
            after = text[number.end : number.end + 2]
            if after[:1] not in ',"}|\n);' and after != " |":
                read_after(text, number)
            if number.others and (number.unit or number.end > end):
                _settle(text, number, match)
            numbers.append(number)
            end = number.end
        elif form == "time":
            minutes, others = _time(*match.group("hour", "minute", "half"))
            numbers.append(Number(minutes, start, end, "time", others=others))
        elif form == "han":
            day = 100 * int(match["han_month"]) + int(match["han_day"])
            numbers.append(Number(day, start, end, "date"))
        elif form == "code":
            numbers.append(Number(float(match[0].replace(".", "")[:15]), start, end, "code"))
        else:
            numbers += _date(match)
        position = end
    return numbers


def _date(match: re.Match[str]) -> list[Number]:
    """The year, and the day of that year."""
    start, end = match.span()
    if match["iso"]:
        day = Number(100 * int(match["month"]) + int(match["day"]), start + 5, end, "date")
        return [Number(float(match["year"]), start, start + 4), day]
    a, b, year = int(match["a"]), int(match["b"]), int(match["last"])
    readings = [100.0 * month + day for month, day in ((a, b), (b, a)) if month <= 12] or [0.0]
    day = Number(readings[0], start, match.end("b"), "date", others=tuple(readings[1:]))
    years = (2000.0 + year, 1900.0 + year) if year < 100 else (float(year),)
    return [day, Number(years[0], match.start("last"), end, others=years[1:])]


@lru_cache(maxsize=2048)
def _time(hours: str, minutes: str | None, half: str | None) -> tuple[float, tuple[float, ...]]:
    """Minutes since midnight, and the same in the other half of the day if that is open."""
    hour, minute = int(hours), int(minutes or 0)
    others: tuple[float, ...] = ()
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in "Pp" else 0)
    elif 0 < hour <= 12 and hours[0] != "0":
        others = ((hour + 12) % 24 * 60 + minute,)
    return hour % 24 * 60 + minute, others


def _amount(match: re.Match[str]) -> Number:
    start, end = match.span()
    form = match.lastgroup
    if form == "plain":
        return Number(float(match[0]), start, end, step=10.0 ** -len(match[0].partition(".")[2]))
    if form == "fraction":
        vulgar = match["vulgar"]
        part = unicodedata.numeric(vulgar) if vulgar else int(match["above"]) / int(match["below"])
        others = () if vulgar else (float(match["above"]), float(match["below"]))
        return Number(int(match["units"] or 0) + part, start, end, step=0.01, others=others)
    if form == "decimal":
        places, power = (match["places"] or "")[:18], int(match["power"] or 0)
        value = float(f"{match['integer']}.{places}e{power}")
        # "3,4" may as well be a list of two.
        others = (float(match["integer"]), float(places)) if "," in match[0] else ()
        return Number(value, start, end, step=10.0 ** (power - len(places)), others=others)
    cents, mark = match["cents"] or "", match["group"] or ","
    groups = match[0][: -len(cents) - 1 if cents else None].split(mark)
    value = float(f"{''.join(groups)}.{cents}")
    number = Number(value, start, end, step=10.0 ** -len(cents))
    if mark == " " and not cents:
        number.others = tuple(map(float, groups))
    elif len(groups) == 2 and not cents and mark == "," and value % 1000:
        number.others = (value / 1000,)
    elif len(groups) == 2 and not cents and mark == ".":
        number.value, number.step, number.others = value / 1000, 0.001, (value,)
    return number


def _settle(text: str, number: Number, match: re.Match[str]) -> None:
    """With a unit or a scale, "3,5" is no list, and in English "3,500" has no decimal comma."""
    english = number.unit in ("$", "£") or text[match.end() : number.end].strip() in SCALES
    if "," in match[0] and (match.lastgroup == "decimal" or english):
        number.others = ()
