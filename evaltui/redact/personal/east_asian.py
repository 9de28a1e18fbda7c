"""Names and addresses in Japanese, Chinese and Korean, where no capital or space marks them."""

import re
from collections.abc import Iterator

from evaltui.redact.personal.lists import surnames
from evaltui.redact.personal.spelling import Detail
from evaltui.redact.personal.words import plain

_SCRIPT = re.compile(r"[ぁ-鿿가-힣]")
_JAPANESE = r"[一-鿿々]{1,6}(?:[ 　][一-鿿々]{1,4}|[ぁ-ん]{2,4}?)??|[ァ-ー・]{2,16}"
_STATED = re.compile(
    r"(?:我叫|我的名字[是叫]|姓名[:是] ?|收件人[:是] ?|제 이름은 |이름 ?: ?|성명 ?: ?)"
    r"([一-鿿가-힣]{2,4}?)(?=[，。,.！!、\s]|입니다|이에요|예요|$)"
    rf"|(?:名前|氏名|宛名|名義)(?:は、?|: ?)({_JAPANESE})(?=[、。,\r\n]|です|で[、す]|と|$)"
    rf"|(?<![一-鿿ァ-ー])({_JAPANESE})(?=と申します|と言います|といいます)"
)
# These are names only if they start with a surname: 山田太郎です, but not 故障です.
_INTRODUCED = re.compile(
    r"(?<![一-鿿])([一-鿿々]{2,3}[ 　]?[一-鿿々]{0,3})(?=です|でございます)"
    r"|我是([一-鿿]{2,3})(?=[，。,！\s]|$)|저는 ([가-힣]{3})(?=입니다|이에요|예요)"
)
_HONOURED = re.compile(
    r"(?<![一-鿿ァ-ー])(?P<ja>[一-鿿々]{2,5}|[ァ-ー]{2,8})(?=さん|様|さま|くん|ちゃん|氏)"
    r"|(?P<zh>[一-鿿]{1,3})(?=先生|女士|小姐)|(?<![가-힣])(?P<ko>[가-힣]{3})(?= ?(?:씨|님|고객))"
)
_ROLES = tuple("客皆者屋員同仕奥")  # as in 担当者様
_NUMERAL = r"[\d一二三四五六七八九十]{1,4}"
_ADDRESS = re.compile(
    r"(?:(?:東京都|北海道|(?:京都|大阪)府|[一-鿿]{2,3}県)|(?<![一-鿿]))"
    r"[一-鿿]{1,6}[市区郡][一-鿿々ぁ-んァ-ヶ]{1,14}?"
    rf"(?:{_NUMERAL}(?:丁目|番地?|-)){{1,3}}(?:\d{{1,4}}号?|(?<=[目地番]))"
    r"(?: ?[一-鿿ァ-ー]{2,16} ?\d{2,4}(?:号室?)?)?"
    r"|(?:[一-鿿]{2}省)?[一-鿿]{2}[市区县區][一-鿿]{1,16}?[路街道巷]\d{1,5}[号號]"
    r"(?:\d{1,4}(?:号楼|栋|单元|室|楼|樓)){0,3}"
    r"|(?:[가-힣]{2,8}[시도구군] ){1,3}[가-힣\d]{2,12}[로길동] ?\d{1,4}(?:-\d{1,4})?"
)
_POSTCODE = re.compile(r"(?:〒|郵便番号[は:]?) ?(\d{3}-?\d{4})")


def find_east_asian(text: str) -> Iterator[Detail]:
    if text.isascii() or not _SCRIPT.search(text):
        return
    yield from (("postcode", *match.span(1)) for match in _POSTCODE.finditer(text))
    yield from (("address", *match.span()) for match in _ADDRESS.finditer(text))
    for match in _STATED.finditer(text):
        if not match[match.lastindex or 0].startswith("何"):
            yield "name", *match.span(match.lastindex or 0)
    for match in _INTRODUCED.finditer(text):
        name = match[match.lastindex or 0]
        if any(plain(name[:length]) in surnames() for length in ((2, 3) if match[1] else (1,))):
            yield "name", *match.span(match.lastindex or 0)


def before_honorifics(text: str) -> Iterator[Detail]:
    for match in () if text.isascii() else _HONOURED.finditer(text):
        word, (start, end) = match[0], match.span()
        if match["zh"]:
            starts = [n for n, char in enumerate(word) if char in surnames()]
            yield from (("name", start + n, end) for n in starts[:1])
        elif plain(word[0]) in surnames() if match["ko"] else not word.endswith(_ROLES):
            yield "name", start, end
