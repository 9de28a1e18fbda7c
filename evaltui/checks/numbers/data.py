"""A statement about a named field is held to that field's value: a number, a time, yes or no."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, count, islice

from evaltui.checks.lazy import cached_property
from evaltui.checks.numbers import wording
from evaltui.checks.numbers.derived import ARITHMETIC
from evaltui.checks.numbers.known import MOST_CANDIDATES, KnownNumber, source_numbers, true_range
from evaltui.checks.numbers.mentions import Mention
from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import Subject, leaves
from evaltui.model import Finding
from evaltui.text import statements
from evaltui.text.fields import Leaf
from evaltui.text.general import ABOUT_THE_TEXT
from evaltui.text.numbers import Number, find_numbers
from evaltui.text.statements import DAYS, REACH, Hours
from evaltui.text.stems import WORD_PART, stem, stems, word_parts, word_starts
from evaltui.text.units import SPELLINGS

_Record = tuple[int, int | None]  # a source, and where the object or row starts in it
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "null": None, "none": None}
# Python's None is a gap, but the word "none" is an answer.
_STATES = {
    f"{quote}{spelling}{quote}": False if spelling == "none" else state
    for word, state in _WORDS.items()
    for spelling in (word, word.title(), word.upper())
    for quote in ("", '"', "'")
}
_PREFIXES = ("is", "has", "can")
_LONGEST_KEY = 3  # words
_LONGEST_NAME = 60  # characters; a longer string is prose
_NAME = re.compile(r"\b[^\W\d_a-z]\w*(?: [^\W\d_a-z]\w*)*")


def wrong_states(subject: Subject) -> Iterator[Finding]:
    """Yes-or-no fields that the answer gets wrong, and empty ones that it fills in."""
    with_data = (source for source in subject.sources if leaves(source.text))
    fields = [(s, own) for s in with_data if (own := _yes_or_no_fields(s.text))]
    if not fields:
        return
    output = subject.output
    names = frozenset().union(*(own for _, own in fields))
    openings = _openings(names)
    for (start, end), said in zip(subject.own_sentences, subject.own_words, strict=True):
        for first, last, name in _keys_named(output, start, said, names, openings):
            meant = [(leaf, source) for source, own in fields for leaf in own.get(name, ())]
            if len({_STATES[leaf.value] for leaf, _ in meant}) > 1:
                # Where the records differ, one of them has to be the subject of the clause.
                record = _subject_of(subject, statements.clause_before(output, start, first))
                meant = [(leaf, s) for leaf, s in meant if (id(s), leaf.holder) == record]
            for leaf, source in meant[:1]:
                if verb := statements.conflict(
                    output, first, last, (start, end), _STATES[leaf.value]
                ):
                    yield wording.wrong_state(output, first, last, verb, leaf, source)


def wrong_times(subject: Subject, asserted: Sequence[Mention]) -> Iterator[Finding]:
    """Times that the sources give differently for one of the days that they are said of."""
    times: dict[tuple[int, int], list[Number]] = defaultdict(list)
    for mention in asserted:
        if mention.number.kind == "time":
            times[mention.sentence].append(mention.number)
    if not times:
        return
    sources = subject.sources + subject.excuses
    stated = [(hours, s) for s in sources for hours in _hours_in(s.text)][:MOST_CANDIDATES]
    listed = {day for hours, _ in stated for day in hours.days}
    for sentence, numbers in times.items() if listed else ():
        for claim in statements.firm_hours(subject.output, numbers, sentence, listed):
            allowing = [hours.days for hours, _ in stated if hours.allows(claim)]
            # Times that the sources give without days are those of something else.
            if all(allowing) and (wrong := claim.days.difference(*allowing)):
                day = min(wrong & listed or wrong)
                hours, source = max(stated, key=lambda s: (day in s[0].days, bool(s[0].days)))
                yield wording.wrong_day(subject.output, claim, day, hours, source)


class Records:
    """The numbers of a case's data, by the key and by the record that an answer may name."""

    def __init__(self, subject: Subject, known: Sequence[KnownNumber]) -> None:
        self._subject = subject
        self._fields = [field for field in known if field.leaf]
        self._keys = {field.leaf.key for field in self._fields if field.leaf}
        self._key_stems = set().union(*map(_key_stems, self._keys))

    @cached_property
    def _by_record(self) -> dict[_Record, list[KnownNumber]]:
        by_record = defaultdict(list)
        for field in self._fields:
            by_record[_record(field)].append(field)
        return by_record

    @cached_property
    def _by_key(self) -> dict[str, list[KnownNumber]]:
        """By its last word."""
        by_key = defaultdict(list)
        for field in self._fields:
            by_key["".join(_key_stems(field.key)[-1:])].append(field)
        return by_key

    def wrong_number(self, mention: Mention, support: Sequence[KnownNumber]) -> Finding | None:
        number, output = mention.number, self._subject.output
        if number.kind != "amount" or number.joined or not self._fields:
            return None
        start, end = mention.sentence
        before = output[max(start, number.start - REACH) : number.start]
        after = output[number.end : min(end, number.end + REACH)]
        noun = statements.counted(after) if number.unit != "%" else ""
        # Only a number that was taken from a field can have been taken from the wrong one.
        taken = mention.hedge in ("", "about") and not number.spelled and bool(support)
        taken = taken and all(known.leaf for known in support)
        if not taken and not (noun and any(_stands_for(key, noun) for key in self._keys)):
            return None
        labelled, lead = self._labelled(before, noun) if taken else ([], before)
        named = _records_named(self._subject, lead)
        if named is None:
            return None
        own = [field for record in named for field in self._by_record[record][:MOST_CANDIDATES]]
        fields = [field for field in own if noun and _stands_for(field.key, noun)]
        # In "for express, shipping is $9", the number may rightly come from `express_price`.
        if labelled and not fields:
            said = set(stems(lead + after)).difference(*(_key_stems(f.key) for f in labelled))
            if not any(said.intersection(_key_stems(k.key)) for k in support):
                fields = [field for field in labelled if not named or _record(field) in named]
        if not fields and taken and len(named) == 1 and not ARITHMETIC.search(before + after):
            keys = {known.key for known in support}  # the same column, in the named record
            if statements.is_said_of(min(named.values()), before):
                unsaid = (f for f in own if abs(f.number.value) not in self._subject.values)
                fields = [field for field in unsaid if keys == {field.key}]
        low, high = true_range(mention)
        if not fields or any(f in support or low <= abs(f.number.value) <= high for f in fields):
            return None
        field = min(fields, key=lambda known: abs(known.number.value - number.value))
        return wording.wrong_field(output, number, field, named.get(_record(field), ""))

    def stray(self, mention: Mention, support: Sequence[KnownNumber]) -> Finding | None:
        """Where no field can be made out: a number from none of the items that are named."""
        number, output = mention.number, self._subject.output
        source = support[0].source
        holding = {k.leaf.item if k.leaf and k.source is source else None for k in support}
        if number.spelled or None in holding:
            return None
        start = max(mention.sentence[0], number.start - 2 * REACH)
        end = min(mention.sentence[1], number.end + 2 * REACH)
        items = _items_by_name(source.text)
        names = [word for word in WORD_PART.finditer(output, start, end) if word[0] in items]
        days = [DAYS[day] for group in statements.days_in(output, start, end) for day in group.days]
        if not names or any(holding & items.get(n, set()) for n in days + [m[0] for m in names]):
            return None
        nearest = min(names, key=lambda word: abs(word.start() - number.start))
        return wording.stray(output, number, support[0], nearest[0])

    def _labelled(self, before: str, noun: str) -> tuple[list[KnownNumber], str]:
        """The fields of "the late fee is …" or "… replicas", and the text ahead of their name."""
        label, lead = [stem(noun)], before
        if label[0] not in self._key_stems or label[0] not in self._by_key:
            label, lead = statements.label(before, self._key_stems)
        fields = self._by_key.get(label[-1], []) if label else []
        if not fields or len(fields) > MOST_CANDIDATES:
            return [], before
        # The "pre-tax total" is not the total.
        fields = [field for field in fields if set(label) <= set(_key_stems(field.key))]
        return fields, lead if fields else before


def _records_named(subject: Subject, text: str) -> dict[_Record, str] | None:
    """The records that `text` names; None if it may be about something else as well."""
    found: dict[_Record, str] = {}
    for name in _NAME.findall(text):
        words = [w for w in word_parts(name) if stem(w) and w.lower() not in SPELLINGS]
        records: list[_Record] = []
        for source in subject.sources[:MOST_CANDIDATES] if words else ():
            by_name = _records_by_name(source.text)
            if words[-1] in by_name:  # "Dr Ann Lee" is Ann Lee, but "Team Plus" is not Team
                holders = [by_name[word] for word in words if word in by_name]
                shared = (at for at in min(holders, key=len) if all(at in h for h in holders))
                records += [(id(source), at) for at in islice(shared, 2)]
        if words and len(records) != 1:
            return None
        found |= dict.fromkeys(records, " ".join(words))
    return None if statements.OTHER_SUBJECT.search(_NAME.sub("", text)) else found


def _subject_of(subject: Subject, clause: str) -> _Record | None:
    """The one record that a clause names, if it opens with that name."""
    named = list((_records_named(subject, clause) or {}).items())
    opening = " ".join(word for word in word_parts(clause) if word.lower() != "the")
    return named[0][0] if len(named) == 1 and opening.startswith(named[0][1]) else None


def _record(field: KnownNumber) -> _Record:
    return id(field.source), field.leaf.holder if field.leaf else None


@lru_cache(maxsize=4096)
def _name_words(value: str) -> list[str]:
    if len(value) > _LONGEST_NAME or value == value.lower():
        return []
    return [word for word in word_parts(value) if word[0].isupper()]


@cached_by_source
def _records_by_name(text: str) -> dict[str, set[int]]:
    """The objects or rows that each capitalised word stands in or over."""
    records: dict[str, set[int]] = defaultdict(set)
    for leaf in leaves(text):
        for word in _name_words(leaf.value) + _name_words(leaf.parent):
            records[word].add(leaf.holder)
    return records


@cached_by_source
def _items_by_name(text: str) -> dict[str, set[int | None]]:
    """The capitalised words that pick out some list items, and occur nowhere else."""
    items: dict[str, set[int | None]] = defaultdict(set)
    for leaf in leaves(text):
        for word in _name_words(leaf.value):
            if word.istitle() and len(word) > 2:
                items[word].add(leaf.item)
    half = len(set().union(*items.values()) - {None}) / 2
    return {word: own for word, own in items.items() if len(own) <= half and None not in own}


@cached_by_source
def _hours_in(text: str) -> list[Hours]:
    return statements.hours_in(text, source_numbers(text)[0], (0, len(text)))


@cached_by_source
def _yes_or_no_fields(text: str) -> dict[str, list[Leaf]]:
    """By the words that would name them, run together."""
    found = leaves(text)
    others = {leaf.key for leaf in found if leaf.value not in _STATES}
    states = [leaf for leaf in found if leaf.key not in others]
    if not states:
        return {}
    names = _field_names(frozenset(others.union([leaf.key for leaf in states])))
    fields: dict[str, list[Leaf]] = {}
    for leaf in states:
        if leaf.key in names:
            fields.setdefault(names[leaf.key], []).append(leaf)
    return fields


@lru_cache(maxsize=64)
def _field_names(keys: frozenset[str]) -> dict[str, str]:
    # A word that opens several keys says what the record is, not what the field is.
    openers = Counter(own[0] for own in map(_key_words, keys) if len(own) > 1)
    names = {}
    for key in filter(_can_be_named, keys):
        own = _key_words(key)
        skipped = len(own) > 1 and (openers[own[0]] > 1 or own[0] in _PREFIXES)
        names[key] = "".join(own[skipped:]).removesuffix("s")
    return names


@lru_cache(maxsize=4096)
def _key_words(key: str) -> list[str]:
    return [word.lower() for word in word_parts(key[:80])]


@lru_cache(maxsize=4096)
def _can_be_named(key: str) -> bool:
    """Whether its words alone would name the field."""
    return not find_numbers(key) and not set(map(stem, _key_words(key))) <= {"", *ABOUT_THE_TEXT}


@lru_cache(maxsize=64)
def _openings(names: frozenset[str]) -> set[str]:
    """All that the first word of one of these may be."""
    lower = {f"{name}s"[: end + 1] for name in names for end in range(len(name) + 1)}
    return {spelling for word in lower for spelling in (word, word.title(), word.upper())}


def _keys_named(
    text: str, start: int, said: list[str], names: frozenset[str], openings: set[str]
) -> Iterator[tuple[int, int, str]]:
    """Where the words `said` name a field: `WiFi` as "Wi-Fi", `TakeOut` as "takeout"."""
    starts: list[int] = []
    for index in compress(count(), map(openings.__contains__, said)):
        name = ""
        for last, word in enumerate(said[index : index + _LONGEST_KEY], index):
            name += word.lower()
            if name not in openings:
                break
            if name.removesuffix("s") not in names:
                continue
            starts = starts or word_starts(text, start, said)
            first, end = starts[index], starts[last] + len(word)
            # A capitalised word after another is part of a proper name, as in "State Street".
            pair = text[starts[index - 1] : end] if last == index > 1 else ""
            if not (pair.istitle() and pair.count(" ") == 1 and "," not in pair):
                yield first, end, name.removesuffix("s")


@lru_cache(maxsize=4096)
def _key_stems(key: str) -> list[str]:
    """Without the unit that a key may end in."""
    found = word_parts(key[:80])
    return stems(" ".join(found[:-1] if found[1:] and found[-1].lower() in SPELLINGS else found))


@lru_cache(maxsize=4096)
def _stands_for(key: str, noun: str) -> bool:
    """Whether a key is the noun, as `num_orders` is, or is short for it, as `QTY` is."""
    short = re.search(r"(?<![^-_ ])[A-Z]{3,4}\Z", key)
    if short and re.match(".*".join(short[0]), f"{noun}s", re.IGNORECASE):
        return True
    return stems(key)[-1:] == [stem(noun)]
