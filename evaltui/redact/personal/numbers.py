"""Phone, card, bank, identity and IP numbers, as against prices, dates and order numbers."""

import ipaddress
import re
from collections.abc import Iterator

from evaltui.redact.stand_ins import iban_remainder, luhn

Found = Iterator[tuple[str, int, int]]
_SPACE = " \xa0\u202f\u2009"
_DASH = "‐-―-"
_RUN = re.compile(rf"(?:\(?\+ ?|\()?\d(?:[{_SPACE}()./{_DASH}]{{0,3}}+\d){{5,}}+")
# Every kind has this, and most sentences with a number do not.
_MANY_DIGITS = re.compile(r"\d(?:(?:[\W_]{0,3}+\d){4}|\.\d+\.\d|\d*+[A-Za-z:])")
_GROUP = re.compile(r"\d+")
_NOT_PERSONAL = re.compile(
    r"(?i)(?:\b(?:order|invoice|tracking|ticket|ref|reference|sku|isbn(?:-1[03])?|serial|case|model"
    r"|item|part|transaction|confirmation|booking|rma|ean|upc|version|build|timestamp|shipment"
    r"|purchase|receipt|parcel|package|claim|quote|po|pnr|awb|waybill|batch|lot|error|barcode|imei"
    r"|reservation|voucher|bestell(?:ung)?|auftrags?|rechnungs?|sendungs?|commande|facture|pedido"
    r"|factura|ordine|заказа?)(?:[ _-]?(?:number|num|nummer|no|nr|n[°º]|id|code))?\.?"
    r"(?: is| was| ist| es| est)?[\"':# ]{0,4}|(?:订单|注文番)号?[:：]? ?"
    r"|[$€£¥#=*×^] ?|\bid[\": ]{1,4})$"
)
_AMOUNT = re.compile(r"(?i) ?(?:[%€$£]|(?:usd|eur|gbp|kr|dollars|euros|people|km|bytes|ms)\b)")
_DATE_OR_DECIMAL = re.compile(
    r"(?:(?:19|20)\d\d[-./]\d\d?[-./]\d\d?|\d\d?[-./]\d\d?[-./](?:19|20)?\d\d(?![-./]\d))(?!\d)"
    r"|\d+\.\d+$|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d$|\d\d?\.\d\d ?[-–] ?\d\d?\.\d\d$"
    r"|[012]\d[03]0 ?[-–] ?[012]\d[03]0$|[0-3]\d (?:0\d|1[012]) \d\d$"
    r"|20\d\d(?:0\d|1[012])[0-3]\d(?:-\d{1,4})?$"
)
_PHONE_CUE = re.compile(
    r"(?i)(?:(?<!\bi)phone|\btel\b|tel[eé]f|téléph|mobil|\bcell|\bcall|\bring\b|\btext|\bsms"
    r"|whatsapp|\bfax|\bmessages? (?:to|on|at)|\banswer\w* (?:at|on)|landline"
    r"|\b(?:desk|office|home|work|direct):|\breach|\bcontact|\bdial"
    r"|(?:my|new|his|her|home|work|old) (?:number|no\b\.?|num\b)|\bme (?:on|at)\b"
    r"|handy|r[uü]ckruf|\banruf|erreich|joignable|\bappel|ll[aá]m[ae]|\blig(?:ue|ar)"
    r"|chiama|dzwo|\bbel\b|móv[ie]l|celular|número|numéro|nummer|телефон|\bтел\b|звон|电话|手机|電話|전화"
    r"|هاتف|جوال|موبايل|تلفن|رقمي|नंबर|फ़?ोन|मोबाइल|ফোন|โทร"
    r"|\b[mtp]:|\bph\b|\bmob\b|\btlf\b)(?P<between>[^\d.!?]{0,60})\.?\s?$"
)
_PHONE_LABEL = re.compile(
    r"(?i) ?[-(,]? ?(?:is (?:my|the) (?:\w+ )?(?:number|phone|mobile|cell)"
    r"|(?:phone|mobile|cell|office|home|work|fax)(?:[).,\r\n]|$))"
)
# What stands before a number in a list of ways to reach somebody.
_CONTACT = re.compile(
    r"(?:@[\w.-]{3,40}[)>]?|\bSurname\d+\)?|-555-01\d\d)(?:[ ,;/|\r\n-]{1,4}|,? (?:or|and) )$"
    r"|-555-01\d\d[^\d.!?]{0,20}\bone (?:is|was) $"
)
_CARD_CUE = re.compile(r"(?i)(?:card|visa|amex|\bcc\b|karte|carte|tarjeta)[^\d.!?]{0,30}$")
_NORTH_AMERICAN = re.compile(
    rf"(?:(?:00)?1[{_SPACE}.{_DASH}]?)?(?:\(\d{{3}}\)[{_SPACE}{_DASH}]?|\d{{3}}[{_SPACE}./{_DASH}])"
    rf"\d{{3}}[{_SPACE}.{_DASH}]\d{{4}}(?![.{_DASH}]?\d)"
)
_CARD = re.compile(
    rf"\d{{4}}([{_SPACE}.{_DASH}]{{1,3}})(?:\d{{4}}\1\d{{4}}\1\d{{1,4}}|\d{{6}}\1\d{{4,5}})(?!\d)"
    r"|\d{12,19}(?!\d)"
)
_IBAN = re.compile(
    rf"\b[A-Za-z]{{2}}\d\d(?:[{_SPACE}-]?[A-Za-z\d]{{4}}){{2,7}}(?:[{_SPACE}-]?[A-Za-z\d]{{1,3}})?\b",
    re.ASCII,
)
_SSN = re.compile(r"(?<![\w-])\d{3}([- ])\d\d\1\d{4}(?![\w-]| \d)")
_NATIONAL = re.compile(
    r"\b(?:[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]"  # United Kingdom
    r"|[A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z]"  # Italy
    r"|(?:\d{8}|[XYZ]-?\d{7})-?[A-HJ-NP-TV-Z]"  # Spain
    r"|\d{3}\.\d{3}\.\d{3}-\d\d"  # Brazil
    r"|[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d"  # Mexico
    r"|[A-Z]{3}[PCHF][A-Z]\d{4}[A-Z]"  # India
    r"|[STFG]\d{7}[A-Z]"  # Singapore
    r"|756\.\d{4}\.\d{4}\.\d\d"  # Switzerland
    r"|[12] \d\d [01]\d \d[\dAB] \d{3} \d{3}(?: \d\d)?"  # France
    r"|\d{6}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]"  # China
    r"|(?:19|20)?\d\d[01]\d[0-3]\d-\d{4}(?:\d{3})?)(?![\w-])",  # Sweden, Korea
    re.ASCII,
)
ID_WORDS = (
    r"ssn|social(?: security| insurance)?(?= )|sin|nino|ni(?= n)|passport|dl|tfn|i?tin|nhs|mrn"
    r"|national (?:id|insurance|identity)|driv(?:er['’]?s?|ing) licen[cs]e|tax ?(?:payer )?id"
    r"|licen[cs]e(?: plate)?|tax (?:file )?number|medicare|medicaid|medical record"
    r"|aadhaa?r|bsn|pesel|dni|nie|nif|cpf|personnummer|steuer-?id|(?:personal)?ausweis(?:nummer)?"
    r"|(?:account|acct|routing|member(?:ship)?|patient|insurance|policy) ?(?:number|no|id|#)"
    r"|id(?:entity)? card|my id|bank account|sort code|iban|account|acct?|a/c|routing|aba|bsb|blz"
    r"|clabe|(?:giro|bank|spar)?konto(?:nummer|nr)?|cuenta|conta|compte|conto|rekening(?:nummer)?"
    r"|kundennummer|customer (?:number|no)|сч[её]та?"
)
_LABELLED = re.compile(
    rf"(?:(?<![^\W_])(?:{ID_WORDS})(?: card| bancaria)?(?:[ _]?(?:number|num|no|nr|#))?\.?"
    r"(?:(?: (?:with|at|for|on)(?: [a-z]{1,12}){1,3})? (?:is|was|es|est|ist|lautet|é))?"
    r"[\"':#=(*, ]{1,5}"
    r"|(?:口座番号|账号|帳號|계좌번호|رقم الحساب|حسابي?(?: رقم| هو)?|खाता संख्या)[は是는: ]{0,2})"
    r"((?:[a-z]{1,5}-?|[a-z]{2} (?=\d))?\d[a-z\d]{0,20}+"
    r"(?:[ ./-]\d{2,}+[a-z]?|-[a-z\d]{1,8}+){0,5})(?![a-z\d_])"
)
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)")
_IPV6 = re.compile(r"(?<![\w:])(?:[\da-fA-F]{0,4}:){2,7}[\da-fA-F]{1,4}(?![\w:])")


def find_personal_numbers(text: str, lower: str) -> Found:
    """Surer kinds come first, since the first of two that overlap counts."""
    if not _MANY_DIGITS.search(text) and "::" not in text:
        return
    for match in _IBAN.finditer(text):
        if end := _iban_end(match):
            yield "iban", match.start(), end
    for kind, pattern in (("ssn", _SSN), ("id", _NATIONAL)):
        for match in pattern.finditer(text):
            if not _NOT_PERSONAL.search(_before(match).replace("#", "")) or kind == "ssn":
                yield kind, *match.span()
    for match in _LABELLED.finditer(lower):
        digits = sum(char.isdigit() for char in match[1])
        is_date = _DATE_OR_DECIMAL.match(match[1]) and "sort" not in match[0]
        is_amount = re.fullmatch(r"\d+\.\d\d|\d{1,3}0{3,}", match[1])
        if digits >= 5 and not (is_date or is_amount) and not _AMOUNT.match(text, match.end()):
            yield "ssn" if digits == 9 and "ssn" in match[0] else "id", match.start(1), match.end(1)
    for match in (*_IPV4.finditer(text), *(_IPV6.finditer(text) if ":" in text else ())):
        if _is_host(match[0]):
            yield "ipv6" if ":" in match[0] else "ip", match.start(), match.end()
    for match in _RUN.finditer(text):
        yield from _in_run(text, *match.span())


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 45) : match.start()]


def _iban_end(match: re.Match[str]) -> int | None:
    """The pattern may take in a short word that follows; the check digits say where to stop."""
    for end in range(len(match[0]), 14, -1):
        if not match[0][end : end + 1].isalnum() and match[0][end - 1].isalnum():
            plain = re.sub(r"\W", "", match[0][:end])
            if len(plain) >= 15 and iban_remainder(plain) == 1:
                return match.start() + end
    # One with a typing mistake is as personal as a right one.
    typed = re.match(r"[A-Z]{2}\d\d(?: ?[A-Z]{4})?(?: ?\d){11,26}\b", match[0])
    labelled = "iban" in _before(match).lower()
    return match.start() + typed.end() if typed and (labelled or " " in typed[0]) else None


def _is_host(value: str) -> bool:
    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return False
    if address.version == 6:
        return len(value) > 8 and any(char.isdigit() for char in value)
    return not value.startswith(("0.", "127.", "255.")) and len(set(value.split("."))) > 1


def _in_run(text: str, start: int, stop: int) -> Found:
    """A run of digits and separators may hold several numbers, or a number and then a date."""
    if text[start] == "(" and ")" not in text[start : min(stop, start + 8)]:
        start += 1
    while start < stop:
        end = min(stop, start + 40)
        found = _number_at(text, start, end)
        if found:
            yield found
        space = re.search(r"\s(?=[+(\d])|/(?=\d{3})", text[found[2] if found else start : end + 2])
        if not space:
            return
        start = (found[2] if found else start) + space.end()


def _number_at(text: str, start: int, stop: int) -> tuple[str, int, int] | None:
    before = text[max(0, start - 75) : start]
    if text[start] != "+" and re.search(r"(?:[A-Za-z\d_]|\w-|[a-z]/|\d[.,])\Z", before[-2:]):
        return None  # the tail of an id or an amount
    excused = _NOT_PERSONAL.search(before)
    if card := _CARD.match(text, start, stop + 1):
        digits = "".join(_GROUP.findall(card[0]))
        issued = digits[0] in "23456" and len(digits) > 12
        sure = issued and (luhn(digits) == 0 or (card[1] and len(digits) == 16))
        whole = not re.match(r"[A-Za-z]|[.-]\d", text[card.end() : card.end() + 2])
        years = re.fullmatch(r"(?:(?:19|20)\d\d\W*)+", card[0])
        checked = issued and card[1] and luhn(digits) == 0
        if whole and not years and (checked or _CARD_CUE.search(before) or (sure and not excused)):
            return "card", start, card.end()
    cued = _is_cued(text[start:stop], before) or bool(_PHONE_LABEL.match(text, stop))
    if excused and text[start] != "+" and not (cued and not excused[0][0].isalpha()):
        return None
    end = _phone_end(text, start, stop, cued, before)
    if end and not _AMOUNT.match(text, end) and not re.match(r"[A-Za-wyz]", text[end : end + 1]):
        return "phone", start, end
    return None


def _is_cued(run: str, before: str) -> bool:
    """A word about phones vouches for an order number's bare digits only from close by."""
    cue = _PHONE_CUE.search(before)
    reach = 60 if not run.isdigit() else 32 if len(run) > 8 else 16
    return bool((cue and len(cue["between"]) <= reach) or _CONTACT.search(before))


def _phone_end(text: str, start: int, stop: int, cued: bool, before: str) -> int | None:
    run = text[start:stop]
    if american := _NORTH_AMERICAN.match(text, start):
        return american.end()
    if _DATE_OR_DECIMAL.match(run.lstrip("+")) and not re.fullmatch(r"\+\d{1,3}\.\d{9,12}", run):
        return None
    groups = list(_GROUP.finditer(run))
    # Each way of ending it, longest first, that does not cut a group off at a dash or a dot.
    endings = [
        (group.end(), digits)
        for n, group in reversed(list(enumerate(groups, 1)))
        if 7 <= len(digits := "".join(g[0] for g in groups[:n])) <= 16
        and not re.match(r"[.:-]?\d", text[start + group.end() : start + group.end() + 2])
    ]
    if not endings:
        return stop if cued and re.fullmatch(r"\d\d \d\d \d\d", run) else None
    first = groups[0][0]
    if "+" in run[:2] or (first.startswith("00") and len(groups) > 1):
        valid = (end for end, digits in endings if _is_valid("+" + digits.lstrip("0")))
        plain = re.match(r"\(?\+\d", run) and len(endings[0][1]) > 7  # not "1 + 1000000000"
        end = next(valid, endings[0][0] if plain or cued else 0)
        return start + end if end else None
    end, digits = endings[0]
    trunk = first.startswith("0") and len(first) > 1 and not first.startswith("00")
    if (trunk or re.match(r"\(\d{2,5}\)", run)) and "  " not in run[:end]:
        valid = (e for e, d in endings if len(d) > 8 and _is_valid(d, "GB FR AU NL IN JP BR"))
        end = next(valid, end)
        if 9 - (not trunk) <= len(digits) <= 12 and (
            len(groups) > 1 or _is_valid(digits, "GB FR AU DE")
        ):
            return start + end
    if re.fullmatch(r"\d\d(?:-\d\d){3,4}|555-\d{4}", run):
        return stop
    if _is_grouped_like_a_phone(text, start, start + end, before):
        return start + end
    if cued:
        return None if re.fullmatch(r"\d{1,3}(?:\D\d{3})*\D000", run[:end]) else start + end
    own = re.search(r"(?i)\b(?:me|my|i['’]m)\b[^.!?\d]{0,20}$|\n$", before)
    return start + end if own and len(digits) >= 10 and _is_valid(digits, "US IN CN") else None


def _is_grouped_like_a_phone(text: str, start: int, end: int, before: str) -> bool:
    """A local number on its own, such as "at 395 3624.", but no amount, range or row of figures."""
    number = text[start:end]
    sizes = [len(group) for group in _GROUP.findall(number)]
    thousands = re.fullmatch(r"\d{1,3}(?:[^\d-]\d{3})+|\d+0\D+\d+0", number)
    spelled = re.fullmatch(r"\d+(?:[ -]\d{2,})+", number) and 7 <= sum(sizes) <= 12
    alone = re.search(r"(?:\b(?:at|to|on|is)|:) $|\n$", before)
    if thousands and sizes == [3, 3, 3] and not number.endswith("00"):
        # So Spain, Poland and others write theirs. Amounts seldom fill a line, or follow "at".
        thousands = None if re.search(r"\b(?:at|on) $|\n$", before) else thousands
    ends = re.match(r"[.,;!?)]?(?:$|\s(?!\d))", text[end : end + 3])
    years = re.fullmatch(r"(?:(?:19|20)\d\d\W?)+", number)
    return bool(spelled and max(sizes) > 2 and alone and ends and not thousands and not years)


def _is_valid(number: str, regions: str = "ZZ") -> bool:
    import phonenumbers

    try:
        return any(
            phonenumbers.is_valid_number(phonenumbers.parse(number, region))
            for region in regions.split()
        )
    except phonenumbers.NumberParseException:
        return False
