"""What a table says of a number away from the number: the scale over it, the label of its row."""

import re
from functools import lru_cache

from msgspec import Struct

from evaltui.text.numbers import Number
from evaltui.text.tokens import any_of

SCALE_NAMES = {1e3: "thousands", 1e5: "lakhs", 1e6: "millions", 1e7: "crores", 1e9: "billions"}
SCALE_NAMES[1e12] = "trillions"
_SPELLINGS = {
    1e3: "thousand k 000 tsd tausend milliers miles 千",
    1e4: "万",
    1e5: "lakh",
    1e6: "million m mm mn mil mln mio millionen millones 百万",
    1e7: "crore cr",
    1e8: "亿 億",
    1e9: "billion b bn bln mrd milliarden milliards",
    1e12: "trillion tn",
}
_SCALES = {word: scale for scale, words in _SPELLINGS.items() for word in words.split()}
_CODES = "usd|eur|gbp|chf|jpy|rmb|cny|inr|rs|aud|cad|sek|nok|dkk"
_CURRENCY = rf"(?:(?<=[$€£¥₹])|{_CODES})"
# Plain words are several times quicker to search for than the forms that they may be part of.
_WORDS = any_of(_SCALES)
_SCALE_WORD = re.compile(
    rf"[^a-z](?=[a-z0千万百亿億])(?:{_WORDS}|(?:{any_of(_CODES.split('|'))})(?:{_WORDS}))s?(?![a-z])"
)
_LONGEST_LEAD = len(" usd_'")
_STATED = re.compile(
    rf"""
    [^a-z](?:
    (?<!\d[ -])(?<!\d\)\ )
        (thousand|[mb]illion|trillion|lakh|crore|millionen|milliarden|milliards|millones)s?
        (?![a-z])(?!\ of\ (?!(?:u\.?s\.?\ |\w+\ )?(?:dollars|euros|pounds|yen|shares|ton|unit)))
  | (?:{_CURRENCY}[ _]?|in\ |(?<=\())['’]?(000|k|m[mn]?|mil|[mb]ln|bn?|tn|cr)(?:['’]?s)?(?![\w/²³])
  | (?<=[^\d,.]['’])(000)s?\b
  | (?<!\d\ )(?<!\d)(bn|mn|mio|mrd|tsd)(?![a-z])
  | [ie]n\ (tausend|milliers|miles\ de)\b
  | (?<![\d百千])(百万|[千万亿億])[元円])
    """,
    re.VERBOSE,
)
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CELL_END = re.compile(r"\)?[ \u00a0*]*(?:[|\t\r\n<;&]|\\n|\Z|[-–—$€£(]+ ?[\d(\s]|\d)|,\S")
_CELL_BEFORE = re.compile(r"\d[)%]? +[$€£(]*\Z")
# From the end of a line backwards: cells, and then the words ahead of them.
_LABEL_BACKWARDS = re.compile(r"(?:>[^<>]{1,80}<|n\\|[\W\d_])*+([^\n|\t>\d]{0,100})")
_REACH = 400


class StatedScale(Struct, gc=False):
    scale: float
    start: int


def stated_scales(text: str) -> list[StatedScale]:
    """Scales that belong to no one number: "(in millions)", "$'000", "€ m", `gdp_bn`."""
    lower, stated, done = " " + text.lower(), [], 0
    for word in _SCALE_WORD.finditer(lower):
        for start in range(max(word.start() + 1 - _LONGEST_LEAD, done), word.start() + 1):
            if match := _STATED.match(lower, start):
                stated.append(StatedScale(_SCALES[match[match.lastindex or 0].split()[0]], start))
                done = match.end()
                break
    return stated


@lru_cache(maxsize=4096)
def scales_of_key(key: str) -> set[float]:
    return {stated.scale for stated in stated_scales(_CAMEL.sub(" ", key))}


def is_cell(text: str, number: Number) -> bool:
    """Whether it stands as in a table, beside another or with no sentence going on after it."""
    before = max(number.start - 6, 0), number.start
    return bool(_CELL_END.match(text, number.end) or _CELL_BEFORE.search(text, *before))


def row_label(text: str, number: Number) -> str:
    """The last words ahead of a cell, also where a PDF gave each cell a line of its own."""
    match = _LABEL_BACKWARDS.match(text[max(number.start - _REACH, 0) : number.start][::-1])
    return match[1][::-1].strip() if match else ""
