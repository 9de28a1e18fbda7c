"""What is probably a secret, by its label, its place or its look.

A harmless value replaced costs far less than a password kept.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from evaltui.redact.personal.lists import is_word
from evaltui.redact.personal.words import NOT_NAMES
from evaltui.redact.secrets import find_keys, is_placeholder

Span = tuple[int, int]

# Every pattern but `_TOKEN` is matched in lower case.
_PASSWORD = re.compile(
    r"pass(?:word|wd|phrase|code|wort|\b)|pwd|pw\b|kennwort|contraseña|clave|senha|mot de passe|mdp"
    r"|wachtwoord|hasło|heslo|lösenord|salasana|şifre\w{0,3}|парол[ья]|パスワード|暗証番号|密码|密碼"
    r"|비밀번호|كلمة (?:المرور|السر)|पासवर्ड"
)
_ALSO_WORDS = ("pass", "clave")
_CANDIDATE = re.compile(r"[^\s\"'`“”‘’<>\u0600-\u0dff\u3000-\uffff]{4,128}")
_QUOTED = re.compile(r"""["'`“‘]([^"'`”’\n]{4,200})["'`”’]""")
_OF_WHAT = r"(?: (?:for|on)(?: \w{1,20}){1,3}(?= is| was))?"
_STATED = re.compile(
    r"[\"'*\]]{0,2} ?(?P<assigned>=>|[:=>])\s{0,8}[*\"'`]{0,2}"
    rf"|{_OF_WHAT} (?:is|was|ist|lautet|es|est|é|è|to|of)(?: now| still)?:? "
)
# What people say of a password, where they might have given it.
_DESCRIBES = re.compile(
    r"(?:ed|ing|ly|ble|ive|n't|ct|id|en)$|^(?:weak|strong|long|short|secure|safe|fine|simple|easy"
    r"|hard|case|reset|set|lost|gone|secret|unique|complex|log|login|access|make|protect|keep|open"
    r"|continue|unlock|enter|connect|confirm|view|ensure|prevent|avoid|falsch|incorrecta)\b"
)
_NOT_A_PASSWORD = re.compile(
    r"\b(?:order|ticket|error|user(?:name)?|account|model|version|with|using|on|for|in)\W{1,3}$"
)
_SETTING = re.compile(
    r"(?:secret|token|(?<![a-z])key|apikey|auth(?:orization)?|credentials?|signature|(?<![a-z])sig"
    r"|sess(?:ion)?[_.-]?(?:id|key)?|(?<![a-z])sid|csrf|xsrf|salt|(?<![a-z])psk|cookie|hmac|jwt)"
    r"""["']?[ ]{0,8}(?:=>|[:=>]| is )[ ]{0,8}["']?(?:(?:bearer|basic|token) )?"""
    r"(?P<value>[\w.~+/%:$-]{8,2000}+=*+)"
)
_IS = r"""["':=> ]{1,8}(?:(?:is|was|to|of|ist|est?):? )?["'`“‘]?"""
_LABELLED = re.compile(
    r"(?:secret|token|(?:api|access|private|licen[cs]e|account|auth|subscription|recovery)"
    rf"""[ _-]?key){_OF_WHAT}{_IS}(?P<key>[^\s"'`”,;]{{10,2000}})"""
    r"|\b(?:bearer|authorization: (?:basic|token)) "
    r"(?P<header>(?=\S{0,60}[\d=])[\w.~+/=-]{11,}[\w=])"
    r"|(?:(?:seed|recovery|secret|backup) (?:phrase|words)|mnemonic(?: phrase)?)"
    r"(?: is| are)?[\"':=\s]{1,8}"
    r"(?P<words>(?:(?!(?:the|and|for|was)\b)[a-z]{3,8}[ ,]{1,2}){11,23}[a-z]{3,8})\b"
    r"|\b(?:pin|cvv2?|cvc|otp|passcode|(?:security|verification|one[- ]time|2fa|login|access|door"
    r"|gate|backup|sms) code)(?: number| code)?(?:(?: [a-z]{1,10}){1,4}(?= (?:is|was)\b))?"
    rf"{_IS}(?P<code>\d{{3,8}})\b(?![.,]\d)"
)
_NO_SECRET_KEY = re.compile(
    r"(?:primary|foreign|sort|partition|cache|public|issue|project|s3|object|max)[ _-]?$"
)
_COOKIES = re.compile(r"""cookies?["']?: ?["']?([^\n"']{1,4000})""")
_COOKIE = re.compile(r"(?<![\w.-])(?!domain|path|expires|max-age)[\w.-]{1,60}=([^\s;,]{8,})")
_PLACED = re.compile(
    r"://[^\s/:@]{0,64}:(?P<in_link>[^\s/]{1,128})@"
    r"|hooks\.slack\.com/services/(?P<hook>[\w/]{20,})"
    r"|[?&](?:key|sig|signature|code|auth|session|sid)="
    r"(?P<query>(?=[^\s&]{0,60}\d)[\w%.~+/=-]{16,})"
    r"| (?:-u|--user) ?[\"']?[\w.@-]{1,64}:(?P<curl>[^\s\"']{3,128})"
    r"|(?:mysql\w{0,5}|sshpass|login|redis-cli) (?:[^\n]{0,80}? )?-[pa] ?(?P<flag>[^\s-]\S{3,128})"
)
_AFTER_A_LOGIN = re.compile(
    r"(?:log-?in|cred(?:ential)?s)(?: is| are|:)? \S{3,64} ?[/:] ?(\S{6,64})"
)
_LINK = re.compile(r"https?://[^\s\"'<>]{12,4000}")
_PRIVATE_LINK = re.compile(
    r"reset|verif|confirm|activat|invit|magic|unsubscribe|recover|token|log-?in|sign|auth|webhook"
    r"|passw|share"
)
_IN_LINK = re.compile(r"(?<=[/=])[\w%.~+-]{12,}+")
_TOKEN = re.compile(r"(?<![\w+/=.%-])[\w+/-]{20,200}+={0,2}(?![\w+/=-])", re.ASCII)
_AN_ID = re.compile(r"(?:call|toolu|chatcmpl|msg|resp|req|run|fc|sha\d+|file|asst|thread)[_-]")
_BEFORE_AN_ID = re.compile(r"(?:id|base64|hash|sum|digest|etag)\W{1,5}$|\n$")


def find_credentials(text: str, lower: str, guess: bool) -> list[Span]:
    """With `guess`, also what has no label and only looks random."""
    spans = [*_placed(text, lower), *_passwords(text, lower)]
    spans += _random_tokens(text, lower) if guess else ()
    return find_keys(text) + [span for span in spans if not is_placeholder(text[slice(*span)])]


def _is_random(value: str, changes: float) -> bool:
    """Whether this share of its neighbours differ in kind. Words and numbers keep to one kind."""
    kinds = [char.isdigit() + 2 * char.isupper() for char in value if char.isalnum()]
    return len(kinds) > 7 and sum(a != b for a, b in pairwise(kinds)) >= changes * len(kinds)


def _placed(text: str, lower: str) -> Iterator[Span]:
    for match in _LABELLED.finditer(lower):
        start, end = match.span(str(match.lastgroup))
        value = re.split(r"&\w+=|\\n", text[start:end])[0].rstrip(".?)]}:")
        if not match["key"] or _looks_like_a_password(value):
            yield start, start + len(value)
    if "/" in lower or "=" in lower or " -" in lower:
        yield from (match.span(str(match.lastgroup)) for match in _PLACED.finditer(lower))
        for link in _LINK.finditer(lower):
            if _PRIVATE_LINK.search(link[0]):
                parts = _IN_LINK.finditer(text, link.start() + 8, link.end())
                yield from (_trimmed(part) for part in parts if _is_random(part[0], 0.2))
    if "=" in lower or ":" in lower or ">" in lower or "session" in lower:
        for match in _SETTING.finditer(lower):
            start, end = match.span("value")
            harmless = _NO_SECRET_KEY.search(lower, max(0, match.start() - 12), match.start())
            if not harmless and _is_random(text[start:end], 0.15) and _has_digit(text[start:end]):
                yield start, end - (text[end - 1] == ".")
    for match in _AFTER_A_LOGIN.finditer(lower):
        if _looks_like_a_password(text[slice(*match.span(1))]) and "//" not in match[0]:
            yield match.span(1)
    if "cookie" in lower:
        for header in _COOKIES.finditer(lower):
            yield from (match.span(1) for match in _COOKIE.finditer(lower, *header.span(1)))


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _trimmed(match: re.Match[str]) -> Span:
    """Without the punctuation of the sentence around it."""
    value = re.split(r";(?=\w+[ \w]*=)|&(?=\w+=)|\\n", match[0])[0]
    opening = len(value) - len(value.lstrip("(*:="))
    return match.start() + opening, match.start() + max(opening, len(value.rstrip(".,;:?)*")))


def _looks_like_a_password(value: str) -> bool:
    """Unlike a word, a date, an amount, an address or a name in code."""
    ordinary = r"[\d\W]+|\d+-?[a-z]+|[a-z]+(?:[_./'-][a-z]+)+|.*@.*\..*|.*(?://|=).*|v?[\d.]+"
    if len(value) < 6 or re.fullmatch(ordinary, value.lower()) or value[0] in "#/-":
        return False
    odd = _has_digit(value) or re.search(r"[@#$%^&*+!].", value)
    return bool(odd) or _is_random(value, 0.45)


def _passwords(text: str, lower: str) -> Iterator[Span]:
    for word in _PASSWORD.finditer(lower):
        start, end = word.span()
        weak = word[0] in _ALSO_WORDS
        if (weak or word[0] in ("pw", "mdp")) and text[start - 1 : start].islower():
            continue
        link = _STATED.match(lower, end)
        if link and (quoted := _QUOTED.match(text, link.end() - (text[link.end() - 1] in "\"'`"))):
            yield quoted.span(1)
            continue
        if link and (value := _CANDIDATE.match(text, link.end())):
            span = _trimmed(value)
            if _is_stated(text, span, word, link):
                yield span
                continue
        if weak:
            continue
        # Anywhere else in the sentence, the look of it has to tell.
        sentence = re.split(r"[.?!] |\n\n|[。;]", text[end : end + 100])[0]
        near = list(_CANDIDATE.finditer(text, end, end + len(sentence)))
        said = re.split(r"[.?!] |\n|[。;]", text[max(0, start - 60) : start])[-1]
        before = _CANDIDATE.finditer(text, start - len(said), start)
        near += [value for value in before if _stands_alone(text, *value.span())]
        for span in map(_trimmed, near):
            whole = (
                not text[span[1] : span[1] + 1].isascii()
                or not text[span[1] : span[1] + 1].isalnum()
            )
            labelled = _NOT_A_PASSWORD.search(lower, max(0, span[0] - 24), span[0])
            if whole and not labelled and _looks_like_a_password(text[slice(*span)]):
                yield span
                break


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Unlike the first half of DB2_PASSWORD, or the end of a longer word."""
    return not text[start - 1 : start].strip("\"'`“‘ \n") and not text[end].isalpha()


def _is_stated(text: str, span: Span, word: re.Match[str], link: re.Match[str]) -> bool:
    """Whether what follows "password:" or "password is" is one, and no remark about one."""
    value, start = text[slice(*span)], word.start()
    if _looks_like_a_password(value):
        return True
    is_setting = link["assigned"] and text[span[1] : span[1] + 1] in ("", "\n", "\r", ";")
    if len(value) < 4 or (value.lower() in NOT_NAMES and not is_setting):
        return False
    if word[0] in _ALSO_WORDS:
        return link["assigned"] is not None and text[start - 1 : start] in ("_", "-", ".")
    if is_setting or value.isdigit() or (link["assigned"] in ("=", ">") and " " not in link[0]):
        return True
    closes = re.match(r"[.,;!\"'`]|\r?\n|$| (?:and|but)\b", text[span[1] : span[1] + 5])
    if not closes or _DESCRIBES.search(value.lower()):
        return False
    # Only English is sure to have its remarks told from its passwords.
    english = word[0] in ("password", "passwd", "passphrase", "passcode", "pwd", "pw")
    mine = text[max(0, start - 20) : start].lower().split()[-2:]
    told = link[0].strip() not in ("to", "of") and ("my" in mine or not is_word(value))
    return bool(link["assigned"]) or (english and told)


def _random_tokens(text: str, lower: str) -> Iterator[Span]:
    """A key of a make that no pattern knows."""
    for token in _TOKEN.finditer(text):
        value, start = token[0], token.start()
        if value.islower() or value.isupper() or not _has_digit(value) or _AN_ID.match(value):
            continue
        if _is_random(value, 0.45) and not _BEFORE_AN_ID.search(lower, max(0, start - 12), start):
            yield token.span()
