"""Street addresses, with the flat, town and postcode that follow them."""

import re
from collections.abc import Iterator
from functools import cache

_STREET = (
    "street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|terrace|crescent|parkway|pkwy|highway|hwy"
    "|mews|plaza|alley|turnpike|expressway|freeway|esplanade"
)
# Everyday words too ("a 2 hour drive"), so they count only with capitals or after "I live at".
_WEAK_STREET = (
    "drive|dr|way|court|ct|place|pl|square|sq|close|circle|cir|gardens|grove|row|walk|hill|park"
    "|trail|loop|parade|rise|green|view|heights|ridge|crossing|quay|wharf|broadway|pike|cove|path"
)
_NOT_A_STREET = (
    "minutes?|mins?|hours?|days?|weeks?|months?|years?|miles?|km|blocks?|stars?|gb|tb|people|times"
    "|the|a|an|of|on|in|at|to|for|from|and|or|is|was|my|your|per|off|down|up|am|pm|new|pairs?"
)
_NOT_A_PLACE = (
    r"(?i:(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|order|item|size|version|build|model|page|section|chapter|step|error|code|invoice|ticket"
    r"|total|price|id|sku|port|windows|iphone)\b)"
)
_CAPITAL = r"[A-ZÀ-ÞĀ-Ž][\w'’.-]{0,24}+"
# A pattern that opens with its digit, and only then looks behind, is searched for much faster.
_NUMBER = r"\d(?<![\w$€£.,:/#-]\d)\d{0,4}(?:[-/]\d{1,4})?[A-Za-z]?"
_UNIT = (
    r"(?i:apt|apartment|suite|ste|unit|flat|floor|fl|room|bldg|building)\.? ?#?"
    r"(?:\d{1,5}[A-Za-z]?|[A-Z]\d{0,3})\b|# ?\d{1,4}[A-Z]?\b"
)
_POSTCODE = r"[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d"
_GAP = r"(?:,? ?\r?\n|, ?| )"
_TOWN = rf"{_CAPITAL}(?: {_CAPITAL}){{0,2}}"
_CUE = (
    r"(?i:address(?: is| to|:)|live (?:at|on)|living at|reside at|moved to|moving to"
    r"|(?:ship|deliver|send|sent|mail|post)(?:ed|ped)?(?: it| them| this)? to):?\s{1,3}"
)
# Part of every cued address, and several times quicker to rule out.
_MAY_BE_CUED = re.compile(r"(?i)add?ress|liv(?:e|ing) [ao]|reside| to:?\s{1,3}\d")


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    word = rf"(?!(?i:{_NOT_A_STREET}) )"
    ordinal = r"\d{1,3}(?:st|nd|rd|th)"
    named = rf"(?:{word}(?:{_CAPITAL}|{ordinal}) ){{1,4}}"
    typed = rf"(?:{word}(?:[^\W\d][\w'’.-]{{0,24}}+|{ordinal}) ){{1,3}}"
    compass = r"(?:\.? (?:[NS][EW]|[NSEW]|North|South|East|West)\b(?![ '’][a-z]))?"
    numbered = (
        rf"{_NUMBER},? (?:(?:{named}(?=[A-Z])(?i:{_STREET}|{_WEAK_STREET})"
        rf"|{typed}(?i:{_STREET})\b(?! (?:bikes?|shoes?|trips?|tires?|tyres?)))\b{compass}"
        rf"|{_TOWN}(?=, {_TOWN},? [A-Z]{{2}} \d{{5}}\b)"
        r"|(?:bis )?(?i:rue|avenue|boulevard|allée|impasse|chemin|quai) "
        rf"(?:(?:de|du|des|la|le) |[dl]['’]){{0,2}}{_TOWN})"
    )
    foreign = (
        r"\b(?:(?:[A-ZÄÖÜÅØ][\w-]{1,30} ?)(?i:stra(?:ß|ss)e|str\.|gasse|allee|platz|straat|laan"
        r"|gracht|gatan|vägen|veien|gade| utca)"
        r"|[A-ZÀ-Þ][\w-]{2,30}(?:weg|damm|ufer|vej|katu|plein|gata|braut|vegur|stræti)"
        r"|(?:Calle|Avenida|Av\.|Avda\.|Paseo|Carrer|Rua|Via|Viale|Piazza|Corso|ul\.|ул\.) "
        rf"(?:(?:de|del|la|los|da|das|do|dos|di|dei|della) ){{0,2}}(?:{_TOWN}|[А-Я]\w{{1,24}}),?)"
        r" (?:n[º°o]\.? ?)?\d{1,4}[a-zA-Z]?\b(?![.,]\d|%)"
        r"|\b(?i:p\.? ?o\.? box|postfach) \d{1,6}\b"
    )
    cued = (
        rf"{_CUE}({_NUMBER},? (?:{typed}(?i:{_WEAK_STREET})\b"
        rf"|{word}(?!(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)){_TOWN}))"
        rf"|(?i:address(?: is|:)|live (?:at|on)|adresse ?:)\s{{1,3}}((?!{_NOT_A_PLACE}){_TOWN}"
        r" \d{1,4}[a-zA-Z]?\b(?![.,]\d))"
    )
    code = rf"(?:\d{{5}}(?:-\d{{3,4}})?|\d{{6}}|(?i:{_POSTCODE})|(?<=[A-Z]{{2}} )\d{{4}})\b"
    # Whatever the language, "Words 12, 3456 Town" and "Words 12, Town 3456" are addresses.
    place = r"[^\W\d_a-z][\w'’.-]{1,24}+"
    places = rf"{place}(?: (?:[a-zà-ÿ]{{1,4}} ){{0,2}}[^\W\d_a-z][\w'’.-]{{0,24}}+){{0,3}}"
    postal = (
        r"(?:\d{3} \d\d|\d\d-\d{3}|(?!(?:19|20)\d\d\b)\d{4,5}(?:-\d{3}| [A-Z]{2})?)\b(?![.,]\d)"
    )
    house = r"(?: [a-zà-ÿ]{1,12}\.?)?,? \d{1,4}[a-zA-Z]?\.?(?:, |,?\r?\n)"
    anywhere = (
        rf"(?<![\w'’-])(?:\d{{1,4}},? {places}, "
        rf"|(?!{_NOT_A_PLACE}){place}(?: {place}){{0,3}}{house})"
        rf"(?:{postal} {place}|(?!{_NOT_A_PLACE}){places} {postal})"
    )
    rest = (
        rf"(?:\.?{_GAP}(?:{_UNIT}))?"
        rf"(?:\.?(?:{_GAP}(?:{_TOWN}|[a-z]{{2,15}}(?=,? (?:[a-z]{{2}} \d{{5}}|[a-z]{{1,2}}\d))"
        rf"|[a-z]{{2}}(?= \d{{5}}))){{0,3}}?{_GAP}{code}"
        rf"(?: (?!I\b)[A-ZÀ-Þ][^\W\d]{{2,20}}(?=[,.\r\n]|$))?"
        rf"|{_GAP}\d{{4}}(?: ?[A-Z]{{2}})? [A-ZÀ-Þ][^\W\d]{{2,20}})?"
    )
    alone = (
        rf"\b({_POSTCODE})\b|(?i:\b(?:zip|post|postal|eir) ?code|\bzip)(?: is|:)? "
        rf"((?i:{_POSTCODE}|[a-z]\d\d [a-z\d]{{4}}|"
        r"[a-z]{1,2}\d{2,3}[a-z]{2})|\d{4,6}(?:-\d{4})?)\b"
    )
    return tuple(
        map(re.compile, (numbered, foreign, cued, anywhere, rest, rf"(?:{_UNIT}),? $", alone))
    )


def find_addresses(text: str) -> Iterator[tuple[str, int, int]]:
    numbered, foreign, cued, anywhere, rest, unit, alone = _patterns()
    for pattern in (numbered, foreign, cued) if _MAY_BE_CUED.search(text) else (numbered, foreign):
        for match in pattern.finditer(text):
            start, end = match.span(match.lastindex or 0)
            before = unit.search(text, max(0, start - 20), start)
            after = rest.match(text, end)
            end = after.end() if after else end
            yield "address", before.start() if before else start, end - (text[end - 1] == ".")
    if re.search(r"\d[a-zA-Z]?\.?(?:, |,?\r?\n)|, \S+ \d{3}", text):
        yield from (("address", *match.span()) for match in anywhere.finditer(text))
    for match in alone.finditer(text):
        yield "postcode", *match.span(match.lastindex or 0)
