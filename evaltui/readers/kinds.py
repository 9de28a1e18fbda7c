"""What kind of thing one value is: a number, a name, a few words, prose, a conversation."""

import re
from collections.abc import Callable
from typing import Any

from evaltui.readers.cells import parsed
from evaltui.readers.roles import words
from evaltui.records import to_number
from evaltui.records.replies import is_reply, turns_of

_CITING = {"title", "name", "source", "section", "heading", "page", "date", "url", "path", "file"}
# A file with at most a few words on where in it, or an address, a hash, a time or a record's id.
_NAME = re.compile(
    r"([^\s。]+ ){0,5}[^\s。]*"
    r"\.(pdf|txt|md|docx?|html?|csv|jsonl?|pptx|xlsx|png|jpe?g|wav|mp[34])\b.{0,30}"
    r"|https?://\S+|(?=\D*\d)[\da-f-]{12,}|\d{4}-\d\d-\d\dT\S+|[a-z]+[_#]\d+|\S+#\S+"
    r"|(section|chapter|clause|page|p\.) ?\d(.{0,50}\w)?",
    re.IGNORECASE,
)


def kind_of(value: Any) -> str:
    if isinstance(value, bool) or (type(value) is str and value.lower() in ("true", "false")):
        return "flags"
    if isinstance(value := parsed(value), list):
        if turns_of(value):
            return "conversations"
        if value and _is_name(value[0]):
            return "names"
        nested = any(type(item) is dict for item in value) and not is_reply(value)
        return "lists of records" if nested else "lists"
    if isinstance(value, dict):
        return "objects"
    if is_number(value):
        return "numbers"
    return "names" if _is_name(value) else "prose" if is_prose(value, 3) else "words"


def _is_name(value: Any) -> bool:
    parts = re.split(r"[;|,\n]", value[:400])[:3] if type(value) is str else [""]
    return bool(_NAME.fullmatch(parts[0].strip()[:150])) and not is_passage(value)


def is_prose(value: Any, least: int) -> bool:
    text = str(value)[:400]
    spaceless_script = len(text.encode()) > 2 * len(text) > 4 * least  # two signs to a word
    return spaceless_script or len(text.split()) >= least


def is_passage(value: Any, least: int = 4) -> bool:
    """Whether it says something, and does not only name files, titles or sections."""
    if isinstance(items := parsed(value), dict):
        items = [item for key, item in items.items() if _CITING.isdisjoint(words(str(key))[-1:])]
    if isinstance(items, list):
        return any(is_passage(item, 2) for item in items)
    parts = [part.strip() for part in re.split(r"[;|\n]", str(value)[:4000])[:10]]
    parts = [part for part in parts if " " in part or "_" not in part]  # the rest are identifiers
    text = " ".join(part for part in parts if is_prose(part, 2) and not _NAME.fullmatch(part[:150]))
    if text.endswith((".", "。", "!")) or (len(text.encode()) > 80 and is_prose(text, 5)):
        return not _is_listing(text)
    said = [word for word in text.split() if word[0].isalpha()]
    titled = sum(word[0].isupper() for word in said) > len(said) / 2 or ":" in text
    # In a script with no capitals or spaces, only punctuation tells a sentence from a title.
    is_clause = len(text.split()) >= least or "，" in text or "、" in text
    return is_clause and not titled and not _is_listing(text)


def _is_listing(text: str) -> bool:
    return text.count(", ") > 1 and text.count(", ") == text.count(" ")


def parses(read: Callable[[Any], Any]) -> Callable[[Any], bool]:
    def accepts(value: Any) -> bool:
        try:
            read(value)
        except (TypeError, ValueError, OverflowError):
            return False
        return True

    return accepts


is_number = parses(to_number)
