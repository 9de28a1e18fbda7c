"""The texts inside data, and the data inside texts, each with the field that holds it.

JSON in a text is read token by token, not parsed and written again. So its layout stays, and JSON
that was cut short or is spelt as Python prints it is read too.
"""

import json
import re
from collections.abc import Callable, Iterator, KeysView
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, Literal

from evaltui.model import Case, Expect, Fact, Message, Passage, Score, ToolCall
from evaltui.redact.personal.fields import field_asked_for, field_name

# Is given a plain text, its field, and whether it stands for a number.
Change = Callable[[str, str, bool], str]

_ROLES = ("system", "developer", "user", "assistant", "tool")
# Our own keys, which stay even for somebody called Cost.
_OUR_KEYS = {"origin", "note"}.union(
    *(kind.__struct_fields__ for kind in (Case, Expect, Fact, Message, Passage, Score, ToolCall))
)
_OF_A_PERSON = ("email", "ssn", "dob")
_OF_A_BUSINESS = ("hours", "opening_hours", "cuisine", "business_id", "store_id")
_OWNED = {"name", "address"}
_PATTERN_FIELDS = ("matches", "must_not_match", "pattern")
# Data, escaped data, or a string with escapes. Each opens with a plain character and has no group,
# which lets the search skip ahead.
_ESCAPED = r"""(?:\s|\\n){0,40}+\\++"(?:[^"\\\n]|\\.)*+"""
_OPENS = re.compile(
    r"""\{\s{0,40}+["']|\[\s{0,40}+(?:"|\{\s{0,40}+["'])"""
    rf"""|\[\{{{_ESCAPED}|\{{{_ESCAPED}"""
    r"""|"[^"\\\n]{0,200}+\\u[\da-fA-F]{4}(?:[^"\\\n]|\\.)*+"""
)
_TOKEN = re.compile(
    r"""[\s,]*+(?:(?:"(?P<string>(?:[^"\\\n]|\\.)*+)(?:"|$)|'(?P<raw>(?:[^'\\\n]|\\.)*+)')"""
    r"|(?P<number>-?\d++(?:\.\d++)?(?:[eE][+-]?\d++)?)(?=\s*+(?:[,\]}:]|$))"
    r"|(?P<opens>[\[{])|(?P<closes>[\]}])|true|false|null|True|False|None|NaN)(?P<key>\s*+:)?"
)
# In a regular expression: a character that stands for itself, or a piece of syntax.
_PATTERN_PART = re.compile(
    r"(?P<space>\\s[+*?]?)|\\(?P<escaped>\W)|\[(?P<single>[^\\^\]])\]"
    r"|(?P<syntax>\\\w|\(\?[a-z]*[:)]|\[[^\]]{0,200}\]|\{[\d,]{1,12}\}|[()|^$*+?])|(?P<plain>.)",
    re.DOTALL,
)
# After a long last word, where no detail goes on and no cue is waiting for one.
_SENTENCE_END = re.compile(r"\.(?<=[a-z]{6}\.)\s(?![-–—~\s])")
_DEEPEST = 8  # JSON in a string of JSON in a string…
_LONG = 20_000


@dataclass(slots=True)
class _Value:
    start: int
    end: int
    spelling: Literal["string", "raw", "number"]
    field: str


def rewrite(data: Any, change: Change, field: str = "") -> Any:
    """`data` with each plain text in it changed: keys, long numbers and quoted data too."""
    if isinstance(data, dict | list | tuple):
        values = [rewrite(value, change, name) for value, name in _children(data, field)]
        if not isinstance(data, dict):
            return values
        keys = [key if key in _OUR_KEYS else rewrite(key, change) for key in data]
        return dict(zip(keys, values, strict=True))
    if isinstance(data, str):
        if field == "role" and data in _ROLES:
            return data
        if field in _PATTERN_FIELDS:
            return _rewrite_pattern(data, change)
        return _rewrite_text(data, change, field, 0)
    if type(data) in (int, float) and 99 < data < 1e20 and field not in _OUR_KEYS:
        spelled = _rewrite_number(str(data), change, field)
        return data if spelled == str(data) else type(data)(spelled)
    return data


def texts(data: Any) -> list[tuple[str, str, bool]]:
    """All that `rewrite` would offer for a change."""
    found = []

    def note(text: str, field: str, is_number: bool) -> str:
        found.append((text, field, is_number))
        return text

    rewrite(data, note)
    return found


def _children(data: Any, field: str) -> Iterator[tuple[Any, str]]:
    """Each value of a dict or list, with what it is called. That can give it away: `phone`."""
    if isinstance(data, dict):
        owner = "person" if data.get("role") == "user" else _owner(data.keys())
        for name, value in data.items():
            if name == "content" and field.startswith("reply"):
                yield value, field
            elif owner and str(name).lower() in _OWNED:
                yield value, f"{owner} {name}"
            else:
                yield value, field_name(field, str(name))
        return
    asked = ""
    for item in data:
        yield item, asked or field
        asks = isinstance(item, dict) and item.get("role") == "assistant"
        asked = field_asked_for(str(item.get("content"))) if asks else ""


def _owner(keys: KeysView[str]) -> str:
    """Whose name and address a record with these keys holds, if they tell."""
    if not keys.isdisjoint(_OF_A_PERSON):
        return "person"
    return "" if keys.isdisjoint(_OF_A_BUSINESS) else "business"


def _rewrite_number(spelled: str, change: Change, field: str) -> str:
    whole, point, fraction = spelled.partition(".")
    if not whole.isdigit() or len(whole) < 3 or fraction.strip("0"):
        return spelled
    changed = change(whole, field, True)
    return (
        re.sub(r"\D", "", changed).lstrip("0") + point + fraction if changed != whole else spelled
    )


def _rewrite_text(text: str, change: Change, field: str, depth: int) -> str:
    if "{" not in text and '"' not in text:
        return _rewrite_prose(text, change, field)
    pieces, at = [], 0
    while depth < _DEEPEST and (opening := _OPENS.search(text, at)):
        if "\\" not in opening[0]:
            values, end = _values(text, opening.start(), field)
        else:
            end = opening.end()
            values = [_Value(opening.start() + opening[0].startswith('"'), end, "string", field)]
        if not values:  # it only looked like data
            pieces.append(_rewrite_prose(text[at : opening.start() + 1], change, ""))
            at = opening.start() + 1
            continue
        start = min(opening.start(), values[0].start)
        pieces.append(_rewrite_prose(text[at:start], change, ""))
        at = start
        for value in values:
            pieces += text[at : value.start], _rewrite_value(text, value, change, depth)
            at = value.end
        pieces.append(text[at:end])
        at = end
    return "".join([*pieces, _rewrite_prose(text[at:], change, "" if at else field)])


def _values(text: str, at: int, field: str) -> tuple[list[_Value], int]:
    """The keys and values of the data that opens at `at`, and where it ends."""
    values: list[_Value] = []
    parents: list[tuple[str, dict[str, _Value]]] = []  # each open bracket's field and members
    key, end = "", at
    while token := _TOKEN.match(text, at):
        at = token.end()
        name = (field_name(parents[-1][0], key) if key else parents[-1][0]) if parents else field
        if token["opens"]:
            parents.append((name, {}))
        elif token["closes"]:
            members = parents.pop()[1]
            if owner := _owner(members.keys()):
                for member in members.keys() & _OWNED:
                    members[member].field = f"{owner} {member}"
            if not parents:
                return values, token.end("closes")
        for spelling in ("string", "raw", "number"):
            if token[spelling] is not None:
                value = _Value(*token.span(spelling), spelling, "" if token["key"] else name)
                values.append(value)
                parents[-1][1][key.lower()] = value
                end = token.end(spelling)
        key = (token["string"] or token["raw"] or "") if token["key"] else ""
        if key and parents:  # whatever its value, it may tell whose record this is
            parents[-1][1][key.lower()] = values[-1]
    # What follows a last key is no JSON, so the rules for prose need the key: {"pin": 0042 }
    return (values[:-1], values[-1].start - 1) if key else (values, end)


def _rewrite_value(text: str, value: _Value, change: Change, depth: int) -> str:
    spelled = text[value.start : value.end]
    if value.spelling == "number":
        return _rewrite_number(spelled, change, value.field)
    try:
        plain = json.loads(f'"{spelled}"', strict=False) if "\\" in spelled else spelled
    except ValueError:
        plain = spelled
    changed = _rewrite_text(plain, change, value.field, depth + 1)
    if changed == plain:
        return spelled
    return (
        changed if plain is spelled else json.dumps(changed, ensure_ascii=spelled.isascii())[1:-1]
    )


@lru_cache(maxsize=4)
def _parts(text: str) -> list[str]:
    cuts = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(cuts)]


def _rewrite_prose(text: str, change: Change, field: str) -> str:
    """A long text goes in parts, so that what repeats or stays as it is gets searched only once."""
    if len(text) < _LONG:
        return change(text, field, False) if text else ""
    return "".join(change(part, field, False) for part in _parts(text))


def _rewrite_pattern(pattern: str, change: Change) -> str:
    """Change the literal stretches of a regular expression, and leave its syntax."""
    pieces: list[str] = []
    spelled = plain = ""
    for part in (*_PATTERN_PART.finditer(pattern), None):
        if part and not part["syntax"]:
            spelled += part[0]
            plain += " " if part["space"] else part[str(part.lastgroup)]
            continue
        changed = change(plain, "", False) if plain else ""
        pieces.append(spelled if changed == plain else _respell(spelled, plain, changed))
        pieces.append(part[0] if part else "")
        spelled = plain = ""
    return "".join(pieces)


def _respell(spelled: str, plain: str, changed: str) -> str:
    """Only stand-ins are escaped. The rest keeps its spelling, since "." may be a wildcard."""
    from rapidfuzz.distance import Indel

    parts = [part[0] for part in _PATTERN_PART.finditer(spelled)]
    old, new = (re.findall(r"\w+|.", text, re.DOTALL) for text in (plain, changed))
    starts = [0, *accumulate(map(len, old))]
    return "".join(
        "".join(parts[starts[edit.src_start] : starts[edit.src_end]])
        if edit.tag == "equal"
        else re.sub(r"[][+.()*?^$|{}\\]", r"\\\g<0>", "".join(new[edit.dest_start : edit.dest_end]))
        for edit in Indel.opcodes(old, new)
    )
