"""Read a judge's reply. Whatever is not plainly a grade is unreadable, never a guess."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evaltui.llm.calls import Reply
from evaltui.records.values import SURROGATE
from evaltui.text.safe import one_line

MAX_REPLY_CHARS = 200_000
_GRADE_KEYS = ("score", "verdict", "grade", "rating", "winner", "result")
_LIST_KEYS = ("scores", "grades", "ratings", "relevance", "answers", "items", "results")
_FLAG_KEYS = ("pass", "passed")
_REASON_KEYS = ("explanation", "reason", "reasoning", "rationale")
_QUOTE_KEYS = ("unsupported", "unsupported_claims", "quotes")

# JSON counts where it opens a line, a fence or what a colon announces, and runs to the line's end.
_OPENING = re.compile(r"(?:^|```(?:json)?|:)[ \t]*(?=[{\[])", re.M | re.I)
_CLOSING = re.compile(r"[ \t\r]*(?:$|```)", re.M)
_LOOKS_LIKE_JSON = re.compile(r'\{\s*"|\[\s*(?:[{\["\d]|true\b|false\b)')
_LABEL = re.compile(rf"(?:final )?(?:{'|'.join(_GRADE_KEYS)}) ?[:=] ?", re.I)
_LEADING = re.compile(r"\**([A-Z]{2,})\**(?:[:.]\**| [-–—]) (\S+ \S.*)", re.S)
_NUMBER = re.compile(r"(-?[0-9]{1,9}(?:\.[0-9]{1,9})?)(?: ?(?:/|out of) ?([0-9]{1,9}))?")


class Unreadable(Exception):
    """Why a reply gives no grade."""


@dataclass(frozen=True)
class Slot:
    """One thing that the judge is asked to fill in."""

    key: str
    low: int = 0
    high: int = 1
    words: tuple[str, ...] = ()  # grades given as words, which stand for 0, 1, …
    count: int | None = None  # a list of this many grades

    def schema(self) -> dict[str, Any]:
        grade: dict[str, Any] = (
            {"type": "string", "enum": list(self.words)}
            if self.words
            else {"type": "integer", "enum": list(range(self.low, self.high + 1))}
        )
        if self.count is None:
            return grade
        return {"type": "array", "items": grade, "minItems": self.count, "maxItems": self.count}

    def described(self) -> str:
        words = " or ".join(f'"{word}"' for word in self.words)
        grade = words or f"a whole number from {self.low} to {self.high}"
        if self.count is None:
            return grade
        return f"a list of exactly {self.count} grades in the items' order, each {grade}"


@dataclass(frozen=True)
class Grades:
    values: tuple[tuple[float, ...], ...]  # for each slot, its one grade or its list
    explanation: str = ""
    quotes: tuple[str, ...] = ()


def read_grades(reply: Reply, slots: Sequence[Slot], case_text: str = "") -> Grades:
    """`case_text` is what the judge was shown: a grade that it only quotes is not its own."""
    text = _answer(reply)
    attempts = [
        value
        for value, source in _json_values(text)
        if _tries_to_grade(value, slots) and (source not in case_text or _is_whole(source, text))
    ]
    grades = [_from_json(value, slots) for value in attempts]
    # JSON comes last, since it has the better explanation.
    grades[:0] = [*_from_opening(text, slots, case_text), *_from_lines(text, slots, case_text)]
    if not grades:
        raise Unreadable("the reply holds no grade")
    if len({grade.values for grade in grades}) > 1:
        raise Unreadable("the reply gives two different grades")
    return grades[-1]


def json_in(reply: Reply) -> Any:
    """The last JSON value of a reply that is no grade, if it has any."""
    values = [value for value, _ in _json_values(_answer(reply))]
    return values[-1] if values else None


def _answer(reply: Reply) -> str:
    if reply.error:
        raise Unreadable(reply.error)
    if reply.refusal or reply.finish_reason == "content_filter":
        raise Unreadable("the judge refused")
    if reply.finish_reason == "length":
        raise Unreadable("the reply was cut off; raise --max-tokens, or --judge-max-tokens on run")
    if len(reply.text) > MAX_REPLY_CHARS:
        raise Unreadable("the reply is too long to be a grade")
    text = reply.text.strip().lstrip("\ufeff")
    # Some chat templates open the thinking themselves, so only its end is in the reply.
    if text.startswith("<think>") or ("</think>" in text and not text.startswith(("{", "[", "`"))):
        text = text.partition("</think>")[2].strip()
    if not text:
        raise Unreadable("the reply is empty")
    return text


def _is_whole(source: str, text: str) -> bool:
    return text.replace(source, "", 1).strip("` \r\n").lower() in ("", "json")


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if table.setdefault(key.strip().casefold(), value) is not value:
            raise Unreadable(f"the reply gives `{_shown(key)}` twice")
    return table


_decode = json.JSONDecoder(object_pairs_hook=_unique, strict=False).raw_decode


def _json_values(text: str) -> Iterator[tuple[Any, str]]:
    position = 0
    while opening := _OPENING.search(text, position):
        start = opening.end()
        position = start + 1
        if not _LOOKS_LIKE_JSON.match(text, start) and not text.startswith(("{}", "[]"), start):
            continue
        try:
            value, position = _decode(text, start)
        except (ValueError, RecursionError):
            # Going on would find the grades nested in it, or quoted by it.
            raise Unreadable("the reply's JSON is broken or cut off") from None
        if _CLOSING.match(text, position):
            yield value, text[start:position]


def _tries_to_grade(value: Any, slots: Sequence[Slot]) -> bool:
    if not isinstance(value, dict):
        return len(slots) == 1 and slots[0].count is not None
    keys = {slot.key.casefold() for slot in slots}.union(_GRADE_KEYS, _LIST_KEYS, _FLAG_KEYS)
    return not keys.isdisjoint(value)


def _from_json(value: Any, slots: Sequence[Slot]) -> Grades:
    alone = len(slots) == 1
    if not isinstance(value, dict):
        return Grades((_values(value, slots[0]),))
    values = tuple(_values(_pick(value, slot, alone), slot) for slot in slots)
    reason = _first(value, _REASON_KEYS)
    quotes = _first(value, _QUOTE_KEYS) or []
    quotes = [
        _first(quote, ("quote", "claim", "text")) if isinstance(quote, dict) else quote
        for quote in (quotes if isinstance(quotes, list) else [quotes])
    ]
    return Grades(
        values,
        _clean(reason) if isinstance(reason, str) else "",
        tuple(_clean(quote) for quote in quotes if isinstance(quote, str) and quote.strip()),
    )


def _pick(table: dict[str, Any], slot: Slot, alone: bool) -> Any:
    """The field that was asked for decides. A pass flag counts only where it is all there is."""
    keys = [slot.key.casefold()]
    if alone:
        keys += _GRADE_KEYS if slot.count is None else _LIST_KEYS
        keys += _FLAG_KEYS if "PASS" in slot.words and slot.count is None else ()
    value = _first(table, keys)
    if value is None:
        raise Unreadable(f"the reply has no `{slot.key}`")
    return value


def _first(table: dict[str, Any], keys: Sequence[str]) -> Any:
    return next((table[key] for key in keys if table.get(key) is not None), None)


def _values(value: Any, slot: Slot) -> tuple[float, ...]:
    if slot.count is None:
        return (_grade(value, slot),)
    if not isinstance(value, list):
        raise Unreadable(f"`{slot.key}` is not a list")
    if len(value) != slot.count:
        raise Unreadable(f"the reply has {len(value)} grades for {slot.count} items")
    return tuple(_grade(item, slot) for item in value)


def _grade(value: Any, slot: Slot) -> float:
    if isinstance(value, dict):
        value = _first(value, (*_GRADE_KEYS, *_LIST_KEYS))
    if slot.words:
        if isinstance(value, bool) and len(slot.words) == 2:
            return float(value)
        if isinstance(value, str) and (word := _bare(value).upper()) in slot.words:
            return float(slot.words.index(word))
        raise Unreadable(f"{_shown(value)} is not {' or '.join(slot.words)}")
    if isinstance(value, str) and (match := _NUMBER.fullmatch(_bare(value))):
        if match[2] and int(match[2]) != slot.high:
            raise Unreadable(f"{_shown(value)} is not on the scale {slot.low} to {slot.high}")
        value = float(match[1])
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise Unreadable(f"{_shown(value)} is not a score")
    if not slot.low <= value <= slot.high:
        raise Unreadable(f"{_shown(value)} is outside {slot.low} to {slot.high}")
    return float(value)


def _from_opening(text: str, slots: Sequence[Slot], case_text: str) -> Iterator[Grades]:
    """`FAIL: it says 90 days`, unless the reply goes through the other grades too, or quotes."""
    slot, found = slots[0], _LEADING.match(text)
    if len(slots) > 1 or slot.count is not None or not found or found[1] not in slot.words:
        return
    others = set(re.findall(r"\b[A-Z]+\b", found[2])).intersection(slot.words) - {found[1]}
    if not others and text.splitlines()[0].strip() not in case_text:
        yield Grades(((_grade(found[1], slot),),), _clean(found[2]))


def _from_lines(text: str, slots: Sequence[Slot], case_text: str) -> Iterator[Grades]:
    """A first or last line that is nothing but a grade, such as `PASS` or `Score: 4/5`."""
    if len(slots) > 1 or slots[0].count is not None:
        return
    lines = [line for line in text.splitlines() if line.strip("` \t")]
    for position in {0, len(lines) - 1} if lines else ():
        line = _bare(lines[position])
        label = _LABEL.match(line)
        grade = _bare(line[label.end() :]) if label else line
        # After prose, a line that the case also holds may be a quotation.
        quoted = position > 0 and lines[position].strip() in case_text.splitlines()
        if quoted or not (_NUMBER.fullmatch(grade) or grade.upper() in slots[0].words):
            continue
        # A bare number above other lines may only count them, unless it is a paragraph by itself.
        alone = len(lines) == 1 or (position == 0 and not text.splitlines()[1].strip())
        if label or alone or grade.upper() in slots[0].words:
            rest = "\n".join(lines[:position] + lines[position + 1 :])
            yield Grades(((_grade(grade, slots[0]),),), _clean(rest))


def _bare(text: str) -> str:
    return " ".join(text.replace("*", "").split()).rstrip(".!").strip("`\"'#_ ")


def _clean(text: str) -> str:
    return SURROGATE.sub("\ufffd", text.strip())


def _shown(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e9:
        value = int(value)
    return one_line(value if isinstance(value, str) else json.dumps(value), 40) or "nothing"
