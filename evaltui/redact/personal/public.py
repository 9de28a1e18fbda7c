"""What looks like a personal detail but belongs to a thing or a business, and so stays."""

import re

from evaltui.redact.personal.spelling import Detail

PUBLIC = "public"  # in the place of a kind of stand-in
_NUMBER_KINDS = ("phone", "card", "id", "ssn")
_THING = (
    r"imei\d?|meid|iccid|ean|upc|gtin|isbn|sku|mpn|p/n|s/n|barcode|serial|part|model|article"
    r"|catalog(?:ue)?|artikel|teile|product"
)
_THING_FIELD = re.compile(rf"(?i)(?:^|[\W_]|device)(?:{_THING})[ _-]?(?:number|num|no|code|id)?s?$")
_THING_BEFORE = re.compile(
    rf"(?i)\b(?:(?:{_THING})[ _-]?(?:number|nummer|num|no|nr|code|#)s?|imei\d?|iccid|sku|[ps]/n)\b"
    r"\.?(?: (?:of|on|for) (?:\w+ ){1,2}\w+)?(?: is| was| ist| reads)?[\"':#=( ]{0,4}$"
    r"|\bpart #?$"
)
_VERSION_WORD = r"version|firmware|\bfw|\bver\b|build|release|driver|software|bios|patch"
_VERSION_FIELD = re.compile(rf"(?i)(?:{_VERSION_WORD})$")
_VERSION_BEFORE = re.compile(
    rf"(?i)(?:{_VERSION_WORD}|upgrad|downgrad|updat(?:ed?|ing) (?:it )?(?:to|from))"
    r"(?:[^.!?\n]|\.\d){0,40}$|(?:\bv|section|==)[.:/]? ?$"
)
_NETWORK = re.compile(r"(?i)\bip|address|host|server|dns|gateway|connect|router at|\bat $|//$")
_BUSINESS = re.compile(
    r"(?i)\b(?:restaurant|store|shop|caf[eé]|bar|pub|bakery|brewery|winery|deli|diner|bistro|eatery"
    r"|grill|market|business|establishment|branch|showroom|museum|salon|pharmacy|headquarters|spot"
    r"|venue|truck|chain|joint|pizzeria|visit us|find us)(?:e?s)?\b"
)
_SITED = re.compile(r"(?i)\b(?:located|situated|based|found|is|us|store|shop|branch) (?:at|on) $")
_SOMEBODY = re.compile(r"(?i)\b(?:I|my|your?|his|her|home|lives?|customer|deliver\w*|ship\w*)\b")


def mark_public(text: str, field: str, detail: Detail) -> Detail:
    kind, start, end = detail
    before = text[max(0, start - 120) : start]
    public: object
    if kind in _NUMBER_KINDS:
        public = _THING_FIELD.search(field) or _THING_BEFORE.search(before[-50:])
    elif kind == "ip":
        cue = _VERSION_BEFORE.search(before[-60:])
        public = _VERSION_FIELD.search(field) or (cue and not _NETWORK.search(cue[0]))
    elif kind == "address":
        sentence = re.split(r"[.!?] |\n", before)[-1]
        sited = _SITED.search(sentence) and _BUSINESS.search(sentence)
        of_a_shop = _BUSINESS.search(field.replace("_", " "))
        public = of_a_shop or (sited and not _SOMEBODY.search(sentence))
    else:
        return detail
    return (PUBLIC, start, end) if public else detail
