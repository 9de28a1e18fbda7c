"""Where a text holds personal details. Each pattern's work at one place is bounded, so the time
grows with the length of the text and no faster."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from evaltui.redact.personal.addresses import find_addresses
from evaltui.redact.personal.birth_dates import find_birth_dates
from evaltui.redact.personal.credentials import find_credentials
from evaltui.redact.personal.east_asian import find_east_asian
from evaltui.redact.personal.fields import in_field
from evaltui.redact.personal.logins import find_logins
from evaltui.redact.personal.names import find_names
from evaltui.redact.personal.numbers import find_personal_numbers
from evaltui.redact.personal.public import PUBLIC, mark_public
from evaltui.redact.personal.spelling import Detail, as_details, plain_digits
from evaltui.text.tokens import lowered

# Scripts without spaces run straight into an address, so they are no part of it.
_LOCAL = re.compile(r"(?:[^\W\u2e80-\uffff]|[.+%'’-]| dot (?=\w+$)){1,64}$")
_DOMAIN = re.compile(
    r"(?:@|%40| ?[\[(]at[\])] ?)(?:[^\W_][\w-]{0,62}+(?:\.| ?[\[(]dot[\])] ?)){1,6}"
    r"(?!(?:png|jpe?g|gif|svg|webp)\b)(?:[a-z]{2,24}|[A-Z]{2,24}|[A-Z][a-z]{1,2}\b|рф)"
    r"| at [a-z\d-]{2,30}(?: dot [a-z]{2,10}){1,2}\b(?! at )"
    r"| at (?:gmail|yahoo|outlook|hotmail|icloud)\.com"
    r"|@(?:gmail|yahoo|outlook|hotmail|icloud)\b(?:,com)?"
)


# Cases share their passages, the editor redacts after each change, and an output holds the texts
# of its case again under other fields.
_REMEMBERED = 256


@lru_cache(_REMEMBERED)
def find_details(text: str, field: str = "") -> Sequence[Detail]:
    """Where spans overlap, the earlier is the surer. `field` is what the text is called."""
    text, lower, details = _in_any_field(text)
    secrets = find_credentials(text, lower, guess=not field.lower().endswith(("id", "ids")))
    if field and _is_setting(text, field):
        secrets.append((0, len(text)))
    found: list[Detail] = [("secret", *span) for span in _longest(secrets)]
    found = [mark_public(text, field, detail) for detail in (*found, *details)]
    contacts = [start for kind, start, _ in found if kind not in ("secret", "postcode", PUBLIC)]
    found += _people(text, lower, tuple(contacts))
    return found + [mark_public(text, field, detail) for detail in in_field(text, field)]


@lru_cache(_REMEMBERED)
def _in_any_field(text: str) -> tuple[str, str, list[Detail]]:
    """The text with plain digits, that in lower case, and its details but for secrets."""
    text = plain_digits(text)
    lower = lowered(text)
    found: list[Detail] = []
    if any(sign in text for sign in ("@", "%40", "at]", "at)", " at ")):
        found += _emails(text)
    found += find_east_asian(text)
    if re.search(r"\d", text):
        found += find_birth_dates(text)
        found += find_personal_numbers(text, lower)
        found += find_addresses(text)
    return text, lower, found


@lru_cache(_REMEMBERED)
def _people(text: str, lower: str, contacts: tuple[int, ...]) -> list[Detail]:
    found = list(find_logins(text, lower))
    for name in find_names(text, lower, contacts):
        found += as_details(name)
    return found


def _is_setting(text: str, field: str) -> bool:
    """Whether a value in data would be a secret if it stood after its key in a text."""
    if not re.fullmatch(r"(?=\D*\d)\S{6,2000}", text):
        return False
    line = f"{field}: {text}"
    return (len(field) + 2, len(line)) in find_credentials(line, lowered(line), guess=False)


def _longest(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return sorted(spans, key=lambda span: span[0] - span[1])


def _emails(text: str) -> Iterator[Detail]:
    for domain in _DOMAIN.finditer(text):
        if local := _LOCAL.search(text, max(0, domain.start() - 64), domain.start()):
            name = local[0].lstrip(".+%'’-")
            if name and name != "git":
                yield "email", domain.start() - len(name), domain.end()
