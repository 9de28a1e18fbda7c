"""Yes-or-no fields of a source that an answer gets wrong, and empty ones that it fills in."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import Subject, leaves
from evaltui.model import Finding
from evaltui.text.fields import Leaf
from evaltui.text.general import ABOUT_THE_TEXT
from evaltui.text.numbers import find_numbers
from evaltui.text.safe import one_line
from evaltui.text.sources import SourceText
from evaltui.text.stems import NEGATION, WORD_PART, stem

_STATES = {"true": True, "yes": True, "false": False, "no": False, "null": None, "none": None}
_LONGEST_NAME = 3  # words
_REACH = 200  # characters around a mention that can negate it
_CLAUSE_END = re.compile(
    r"[;:]|\b(?:but|however|although|though|while|whereas|yet|despite|instead)\b"
    r"|(?:\band|,) (?=(?:it|they|the|there|is|are|has|have|does|do)\b)"
    r"|\band (?=\w+s (?!and|or|are))",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"(?: \w+)?(?:,? (?:and|or) [\w -]{1,25})? (?:is|are|was|were)(?: not|n['’]t| un)"
    r"|: (?:no|false)",
    re.IGNORECASE,
)
_ADMITS_A_GAP = re.compile(
    r"\b(?:information|specif\w+|unknown|unclear|mention\w*|listed|details?|data|whether|if|null)\b",
    re.IGNORECASE,
)
_PREFIXES = ("is", "has", "can")


class _Flag(Struct):
    leaf: Leaf
    source: SourceText
    state: bool | None


def contradicted(subject: Subject) -> Iterator[Finding]:
    flags = _flags(subject)
    output = subject.output
    for start, end in subject.own_sentences if flags else ():
        for first, last, flag in _named(output, start, end, flags):
            before = _CLAUSE_END.split(output[max(start, first - _REACH) : first])[-1]
            after = _CLAUSE_END.split(output[last : min(end, last + _REACH)])[0]
            denied = bool(NEGATION.search(before) or _DENIED_AFTER.match(output, last, end))
            if flag.state is (not denied) or _ADMITS_A_GAP.search(f"{before} {after}"):
                continue
            if flag.state and "," in before and NEGATION.search(before):
                continue  # in "without valet, street parking is all there is", the "no" has ended
            said = one_line(output[first:last], 40)
            written = one_line(flag.source.text[flag.leaf.start : flag.leaf.end], 60)
            empty = flag.state is None
            yield Finding(
                message=f'The answer {"denies" if denied else "asserts"} "{said}", '
                f"but {flag.source.name} has {written}.",
                label=f'"{said}" {"not in" if empty else "contradicts"} the data',
                field="output",
                start=first,
                end=last,
                evidence=flag.source.span(flag.leaf.start, flag.leaf.end),
                strength=0.7 if empty else 0.8,
                quiet=True,
            )


def _flags(subject: Subject) -> dict[str, _Flag]:
    """Each field that has one state throughout, by the words that would name it, run together."""
    flags: dict[str, _Flag] = {}
    mixed = set()
    for source in subject.sources:
        for name, (leaf, state) in _states(source.text).items():
            if flags.setdefault(name, _Flag(leaf, source, state)).state is not state:
                mixed.add(name)
    return {name: flag for name, flag in flags.items() if name not in mixed}


@cached_by_source
def _states(text: str) -> dict[str, tuple[Leaf, bool | None]]:
    by_key: dict[str, list[Leaf]] = defaultdict(list)
    for leaf in leaves(text):
        by_key[leaf.key].append(leaf)
    keys = [key for key, fields in by_key.items() if _written(fields[0]) in _STATES]
    # A word that opens several keys says what the record is, not what the field is.
    openers = Counter(own[0] for key in by_key if keys and len(own := _key_words(key)) > 1)
    states = {}
    for key in keys:
        own, fields = _key_words(key), by_key[key]
        if len(set(map(_written, fields))) > 1 or set(map(stem, own)) <= {"", *ABOUT_THE_TEXT}:
            continue
        if len(own) > 1 and (openers[own[0]] > 1 or own[0] in _PREFIXES):
            own = own[1:]
        states["".join(own).removesuffix("s")] = fields[0], _STATES[_written(fields[0])]
    return states


def _written(leaf: Leaf) -> str:
    return leaf.value[:9].strip("\"'").lower()


@lru_cache(maxsize=4096)
def _key_words(key: str) -> list[str]:
    """Empty for a key with a number in it, which its words alone would not name."""
    return [] if find_numbers(key) else [word.lower() for word in WORD_PART.findall(key[:80])]


def _named(
    text: str, start: int, end: int, flags: dict[str, _Flag]
) -> Iterator[tuple[int, int, _Flag]]:
    """Where a sentence names a field: `WiFi` as "Wi-Fi", `TakeOut` as "takeout"."""
    squeezed = text[start:end].lower().replace(" ", "").replace("-", "")
    names = [name for name in flags if name in squeezed] if len(flags) < 200 else flags
    if not names:
        return
    initials = {name[:1] for name in names} if len(flags) < 200 else None
    words = list(WORD_PART.finditer(text, start, end))
    for index, first in enumerate(words):
        if initials and first[0][0].lower() not in initials:
            continue
        name = ""
        for last in words[index : index + _LONGEST_NAME]:
            name += last[0].lower()
            if not (flag := flags.get(name.removesuffix("s"))):
                continue
            # A capitalised word after another is part of a proper name, as in "State Street".
            before = text[words[index - 1].start() : first.end()] if index > 1 else ""
            proper = (
                last is first and before.istitle() and before.count(" ") == 1 and "," not in before
            )
            if not proper:
                yield first.start(), last.end(), flag
