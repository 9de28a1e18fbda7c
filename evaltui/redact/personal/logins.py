"""User names: after a label, as a handle, in a home folder or in a link to a profile."""

import re
from collections.abc import Iterator

from evaltui.redact.personal.lists import is_word
from evaltui.redact.personal.spelling import Detail
from evaltui.redact.personal.words import NOT_NAMES

_LOGIN = r"(?P<login>\w[\w.-]{1,62}\w)(?![\w@(]|[.-]\w)"
_LABEL = (
    r"user[ _-]?(?:name|id)|log-?in(?: name| id)?|screen ?name|gamer ?tag|handle|nick(?:name)?"
    r"|benutzername|usu[aá]rio|utilisateur|identifiant|utente"
    r"|gebruikersnaam|логин|ユーザー名|用户名"
)
_LABELLED = re.compile(
    rf"(?:(?P<label>{_LABEL})|(?<![a-z])(?:user|uid|account|profile|alias|name(?= is \w*_))"
    r"|(?:logged|signed|log|sign|logging|signing) ?(?:in|on) (?:as|with)"
    r"|(?:password|publickey) for)"
    r"(?P<link>[\"'*]{0,2} ?[:=] ?|,? (?:is|was|ist|es|est|é|è):? |[は是]| )"
    rf"(?P<quote>[\"'`“‘*@]{{0,2}}){_LOGIN}"
)
_PLACED = re.compile(
    r"(?:/home/|/users/(?<![a-z\d]/users/)|:\\{1,2}users\\{1,2}|(?<![\w/])u/"
    r"|(?:twitter|\bx|instagram|facebook)\.com/|linkedin\.com/in/|\bt\.me/"
    r"| (?:-u|--user) (?=[\w.-]{3,64}:)"
    r"|(?<![\w@.\\/-])@(?![\w.]+\s*\n\s*(?:def|class|async|public|@)|[\w-]+/)"
    rf"|://(?=[\w.-]{{3,64}}:[^\s/@]{{1,128}}@)){_LOGIN}"
)
_SIGNS = ("user", "log", "sign", "name", "tag", "handle", "nick", "account", "profile", "alias")
_FOREIGN_SIGNS = ("usu", "ut", "identifiant", "naam", "uid", "key for", "word for")
_SHARED = frozenset(
    """root postgres mysql ubuntu runner shared public default www-data node app media param returns
    override import property string str everyone channel""".split()  # noqa: SIM905
)


def is_shared_login(login: str) -> bool:
    """Whether it is a role or a placeholder, and so nobody's own."""
    lower = login.lower()
    return lower in _SHARED or lower in NOT_NAMES or lower.startswith(("your", "self.", "process."))


def find_logins(text: str, lower: str) -> Iterator[Detail]:
    if not lower.isascii() or any(sign in lower for sign in (*_SIGNS, *_FOREIGN_SIGNS)):
        for match in _LABELLED.finditer(lower):
            if _is_login(text[slice(*match.span("login"))], match):
                yield "login", *match.span("login")
    if "/" in text or "@" in text or "\\" in text:
        for match in _PLACED.finditer(lower):
            if not is_shared_login(match["login"]) and not match["login"][0].isdigit():
                yield "login", *match.span("login")


def _is_login(value: str, match: re.Match[str]) -> bool:
    """An everyday word after the label is prose: "my username is wrong"."""
    link = match["link"].strip("\"'* ")
    if is_shared_login(value) or not re.search(r"[^\W\d]", value) or value[0].isdigit():
        return False
    if re.search(r"[\d_]|\w\.\w", value):
        return True
    if match["label"] and link:
        return bool(match["quote"]) or link in ":=" or not is_word(value)
    if match["quote"] and match.string.startswith(match["quote"], match.end()):
        return not is_word(value)
    says_so = match["label"] or link == "=" or match[0].startswith(("log", "sign", "pass", "pub"))
    return bool(says_so) and value.islower() and not is_word(value)
