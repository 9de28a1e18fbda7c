"""Keys, tokens and passwords."""

import re
from functools import cache

# Each of these is a secret by its spelling alone.
_TOKENS = (
    r"(?:sk|rk|pk)[-_](?=[\w-]{0,200}\d|[\w-]{0,200}[a-z][A-Z]|[\w-]{0,20}[A-Za-z]{20})[\w-]{16,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}",
    r"(?:gh[pousr]|github_pat|hf|npm|gsk|whsec|shp(?:at|ss|ca|pa)|do[opr]_v1|r8|lsv2|ntn|sbp)_"
    r"(?=\w{0,60}[A-Za-z0-9]{16})\w{20,}",
    r"(?:glpat|xox[abeprs]|xapp|xai|pplx|pypi|nvapi|GOCSPX)-(?=[\w-]{0,60}[\dA-Z])[\w-]{16,}",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w-]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"(?:SK|dapi|key-)[0-9a-f]{32}",
    r"eyJ[\w-]{8,}+\.[\w-]{4,}+\.[\w-]*",
)
_KEY_BLOCK = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:\s|\\[rn])*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version): ?\S++))*+"
    r"(?:[^-]{0,100}+-----END [A-Z ]{0,50}-----)?"
)
_WORD = (
    r"pass(?:word|wd|phrase|code|wort)|pwd|pw|contraseña|mot de passe|secret|token|api[ _-]?key"
    r"|(?:access|secret|private|licen[cs]e|account|auth|subscription|recovery)[ _-]?key"
)
_CODE = (
    r"pin|cvv2?|cvc|otp|passcode"
    r"|(?:security|verification|one[- ]time|2fa|login|access|door|gate|backup|sms) code"
)
# Looking for these first spares most texts the patterns for addresses, codes and passwords.
_SIGNS = (
    ("/", "=", "bearer", "authorization"),
    ("pin", "cv", "otp", "code"),
    ("pass", "pw", "contraseña", "secret", "token", "key"),
)
_LINK = r"""(?:["']?[ ]{0,3}(?:=>|[:=])[ ]{0,3}|[ ](?:is|was|to|ist|es|est|of):?[ ]|[ ])"""
_PLACEHOLDER = re.compile(
    r"(?i)^[$<{\[%(]|^[*x.•_-]+$|your[_-]|[_-]here$|\.\.\.|^(?:os|self|process|config|settings)\."
    r"|^(?:none|null|true|false|str|string|required|https?://.*)$|\w[(\[]|^EXAMPLE_SECRET_\d"
)


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    return (
        re.compile(rf"(?<![A-Za-z0-9_-])(?:{'|'.join(_TOKENS)})|{_KEY_BLOCK}", re.ASCII),
        re.compile(
            r"://[^\s/:@]{0,64}:([^\s/@]{1,128})@"
            r"|hooks\.slack\.com/services/([\w/]{20,})"
            r"|\b(?:Bearer|Authorization: (?:Basic|Token)) "
            r"((?=\S{0,60}[\d=])[\w.~+/=-]{11,}[\w=])"
            r"|[?&](?:key|sig|signature|code|auth|session|sid)=((?=[^\s&]{0,60}\d)[\w%.~+/=-]{16,})"
        ),
        re.compile(
            rf"(?i:(?P<word>{_WORD})(?: (?:for|on) (?:\w{{1,20}} ){{0,2}}\w{{1,20}}(?= is))?"
            rf"(?P<link>{_LINK}))"
            r"""(?:["'`“‘](?P<quoted>[^"'`”’\n]{3,200})["'`”’]|(?P<bare>[^\s"'`,;]{4,2000}))"""
        ),
        re.compile(
            rf"(?i)\b(?:{_CODE})(?: number| code)?(?:(?: [a-z]{{1,10}}){{1,4}}(?= (?:is|was)\b))?"
            rf"{_LINK}[\"']?(\d{{3,8}})\b(?![.,]\d)"
        ),
    )


def is_placeholder(value: str) -> bool:
    """Whether it only shows where a secret goes: `YOUR_API_KEY`, `${TOKEN}`, `****`."""
    return bool(_PLACEHOLDER.search(value))


def find_secrets(text: str, *, labelled: bool = True) -> list[tuple[int, int]]:
    """The spans of secrets, in order. Without `labelled`, only those known by their spelling."""
    tokens, placed, named, codes = _patterns()
    spans = [match.span() for match in tokens.finditer(text)]
    if labelled:
        lower = text.lower()
        signs = [any(sign in lower for sign in some) for some in _SIGNS]
        for match in (
            m for p, on in zip((placed, codes), signs, strict=False) if on for m in p.finditer(text)
        ):
            group = match.lastindex or 0
            if not _PLACEHOLDER.search(match[group]):
                spans.append(match.span(group))
        at = 0
        while signs[2] and (found := named.search(text, at)):
            span = _named_secret(found)
            spans += [span] if span else []
            at = span[1] if span else found.end("word")
    kept: list[tuple[int, int]] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if not kept or start >= kept[-1][1]:
            kept.append((start, end))
    return kept


def _named_secret(match: re.Match[str]) -> tuple[int, int] | None:
    """The value after a word such as "password", unless it is prose: "my password is wrong"."""
    group = "quoted" if match["quoted"] else "bare"
    value, link = match[group], match["link"].strip()
    if group == "bare":
        value = re.split(r"&\w+=|\\n", value)[0].rstrip(".?)]}:")
    if len(value) < 4 or _PLACEHOLDER.search(value):
        return None
    is_password = match["word"].lower().startswith(("p", "contra", "mot"))
    assigned = link.endswith((":", "=", "=>"))
    core = value.rstrip("!")
    odd = bool(re.search(r"[\d@#$%^*+!]|[a-z][A-Z]", core)) and " " not in value
    if re.fullmatch(r"\d{1,3}(?:[-–+]\d{0,3})?(?:-[a-z]+)?", core):  # "is 12-character"
        return None
    if is_password and link:
        ends_line = match.string[match.end() : match.end() + 1] in ("", "\n", "\r", ";")
        secret = odd or group == "quoted" or (assigned and ends_line)
    else:
        mixed = odd and not core.isdigit() and bool(re.search(r"\d", core))
        secret = (mixed or (odd and assigned)) and len(value) >= (6 if is_password else 10)
    start = match.start(group)
    return (start, start + len(value)) if secret else None
