"""Numbers held against records: "Ann has 3 orders" against the field `orders` of Ann's record."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import islice, pairwise

from evaltui.checks.numbers.derived import ARITHMETIC
from evaltui.checks.numbers.known import MOST_CANDIDATES, KnownNumber, KnownNumbers, true_range
from evaltui.checks.numbers.mentions import Mention
from evaltui.checks.source_cache import cached_by_source
from evaltui.checks.subject import leaves
from evaltui.text.general import GENERAL
from evaltui.text.stems import stem, stems, word_parts
from evaltui.text.units import SPELLINGS

_Record = tuple[int, int]  # a source, and where the object or row starts in it
_COUNTED = re.compile(r" ([^\W\d_]{3,})")
_WORD = re.compile(r"[^\W_]+")
_WORD_OR_COMMA = re.compile(r"[^\W_]+|,")
_LINK = re.compile(
    r"(?::|(?: (?:is|are|was|were|of|will be|comes to|costs?|now|about|ist|beträgt|est|es))+)"
    r"[ *]+\Z"
)
_PREDICATE = re.compile(r"(?:['’]s)?[*:]*(?: (?!and |or )[^\W\d]+){0,3}[ *(|-]+")
_OTHER_SUBJECT = re.compile(
    r"\b(?:averag\w+|combined?|total\w*|together|each|both|per|last|previous|other|unlike"
    r"|than|they|team|their)\b",
    re.IGNORECASE,
)
_LOOK_BACK = 200
_LONGEST_NAME = 4  # words


class Records:
    def __init__(self, known: KnownNumbers) -> None:
        self._known = known
        self._subject = known.subject

    def contradiction(
        self, mention: Mention, support: Sequence[KnownNumber]
    ) -> tuple[KnownNumber, str] | None:
        """The field that the answer speaks of, if it has another number, and its record's name."""
        number, output = mention.number, self._subject.output
        if number.kind != "amount" or number.joined or not self._figures:
            return None
        start, end = mention.sentence
        before = output[max(start, number.start - _LOOK_BACK) : number.start]
        after = output[number.end : min(end, number.end + _LOOK_BACK)]
        counted = _COUNTED.match(after) if number.unit != "%" else None
        noun = counted[1] if counted else ""
        # Only a number that was taken from a field can have been taken from the wrong one.
        taken = mention.hedge in ("", "about") and not number.spelled and bool(support)
        taken = taken and all(known.leaf for known in support)
        if not (noun or taken):
            return None
        labelled, lead = self._labelled(before, noun) if taken else ([], before)
        named = self._named_in(lead)
        if named is None:
            return None
        # "Ann led the Hawks with 9 points" names two records, and either may hold the number.
        own = [known for record in named for known in self._figures.get(record, ())]
        fields = [known for known in own if noun and _stands_for(_key(known), noun)]
        if not fields and labelled and not _names_a_key(lead + after, support, labelled):
            fields = [known for known in labelled if not named or _record(known) in named]
        if (
            not fields
            and taken
            and len(named) == 1
            and _is_about(min(named.values()), before, after)
        ):
            # The same column, in the named record.
            keys = {_key(known) for known in support}
            fields = [known for known in own if keys == {_key(known)}]
            fields = [k for k in fields if abs(k.number.value) not in self._subject.values]
        low, high = true_range(mention)
        if not fields or any(k in support or low <= abs(k.number.value) <= high for k in fields):
            return None
        field = min(fields, key=lambda known: abs(known.number.value - number.value))
        return field, named.get(_record(field), "")

    @cached_property
    def totals(self) -> list[float]:
        """The sum and the mean of each column."""
        columns: dict[str, list[float]] = defaultdict(list)
        for known in self._known.all:
            if known.leaf:
                columns[known.leaf.key].append(known.number.value)
        first = islice(columns.values(), MOST_CANDIDATES)
        return [sum(values) / count for values in first for count in (1, len(values))]

    def counts(self) -> set[int]:
        """How many items the sources list. An answer may count them."""
        found = {len(self._subject.sources)}
        for source in self._subject.sources:
            items: dict[str, set[int]] = defaultdict(set)
            for leaf in leaves(source.text):
                items[leaf.parent].add(leaf.holder)
            found.update(map(len, items.values()))
        return found

    def _labelled(self, before: str, noun: str) -> tuple[list[KnownNumber], str]:
        """The fields of "the late fee is …" or "… replicas", and the text ahead of their name."""
        if fields := self._by_last_word.get(stem(noun)):
            return fields, before
        link = _LINK.search(before, max(len(before) - 40, 0))
        label = list(_WORD.finditer(before, 0, link.start()))[::-1] if link else []
        fields = self._by_last_word.get(stem(label[0][0]), []) if label else []
        for later, word in pairwise(label) if fields else ():
            root = stem(word[0])
            if narrower := [known for known in fields if root in _key_words(_key(known))]:
                fields = narrower
            elif root and root not in GENERAL and word[0].islower():
                return [], before  # the "pre-tax total" is not the total
            else:
                return fields, before[: later.start()]
        return fields, "" if fields else before

    def _named_in(self, text: str) -> dict[_Record, str] | None:
        """The records that `text` names; None if it may be about something else as well."""
        found: dict[_Record, str] = {}
        rest = _WORD_OR_COMMA.findall(text)
        while rest:
            word, length = rest[-1], 1
            if any(word in holders for _, holders in self._holders):
                names = (" ".join(rest[-n:]) for n in range(_LONGEST_NAME, 0, -1))
                name, records = next((n, r) for n in names if (r := self._records(n)))
                if len(records) > 1:
                    return None
                found[records[0]], length = name, name.count(" ") + 1
                while length < len(rest) and rest[-length - 1].istitle():  # "Dr Ann Lee"
                    length += 1
            elif _OTHER_SUBJECT.fullmatch(word) or (
                word[0].isupper() and stem(word) and word.lower() not in SPELLINGS
            ):
                return None
            del rest[-length:]
        return found

    @cached_property
    def _figures(self) -> dict[_Record, list[KnownNumber]]:
        figures: dict[_Record, list[KnownNumber]] = defaultdict(list)
        for known in self._known.all:
            if known.leaf and len(own := figures[_record(known)]) < MOST_CANDIDATES:
                own.append(known)
        return figures

    @cached_property
    def _by_last_word(self) -> dict[str, list[KnownNumber]]:
        fields: dict[str, list[KnownNumber]] = defaultdict(list)
        for known in self._known.all:
            if known.leaf and (key := _key_words(known.leaf.key)):
                fields[key[-1]].append(known)
        return {word: found for word, found in fields.items() if len(found) <= MOST_CANDIDATES}

    def _records(self, name: str) -> list[_Record]:
        return [(source, at) for source, holders in self._holders for at in holders.get(name, ())]

    @cached_property
    def _holders(self) -> list[tuple[int, dict[str, list[int]]]]:
        sources = self._subject.sources[:MOST_CANDIDATES]
        return [(id(source), _holders(source.text)) for source in sources]


@cached_by_source
def _holders(text: str) -> dict[str, list[int]]:
    """Up to two records for each short capitalised text in or over them, whole and in part."""
    by_text: dict[str, set[int]] = defaultdict(set)
    for leaf in leaves(text):
        if leaf.value[:2].strip("\"'*")[:1].isupper() or leaf.value[0] == "*":
            by_text[leaf.value].add(leaf.holder)
        if leaf.parent[:1].isupper():
            by_text[leaf.parent].add(leaf.holder)
    holders: dict[str, set[int]] = defaultdict(set)
    for written, found in by_text.items():
        name = written.strip("\"'*")
        if 2 < len(name) <= 40 and (parts := _WORD.findall(name)):
            for key in {" ".join(parts), parts[-1], parts[0] if name.istitle() else parts[-1]}:
                holders[key] |= found
    return {name: list(found)[:2] for name, found in holders.items() if " " in name or stem(name)}


def _is_about(name: str, before: str, after: str) -> bool:
    """Whether a number is said straight of a name, and is no comparison or sum."""
    between = before.rpartition(name.rpartition(" ")[2])[2]
    return bool(_PREDICATE.fullmatch(between)) and not ARITHMETIC.search(f"{before} {after}")


def _names_a_key(
    text: str, support: Sequence[KnownNumber], labelled: Sequence[KnownNumber]
) -> bool:
    """In "for express, shipping is $9", the number may rightly come from `express_price`."""
    said = set(stems(text)).difference(*(_key_words(_key(known)) for known in labelled))
    return any(said.intersection(_key_words(_key(known))) for known in support)


def _record(known: KnownNumber) -> _Record:
    return id(known.source), known.leaf.holder if known.leaf else -1


def _key(known: KnownNumber) -> str:
    return known.leaf.key if known.leaf else ""


@lru_cache(maxsize=4096)
def _key_words(key: str) -> list[str]:
    """Without the unit that a key may end in."""
    found = word_parts(key[:80])
    return stems(" ".join(found[:-1] if found[1:] and found[-1].lower() in SPELLINGS else found))


@lru_cache(maxsize=4096)
def _stands_for(key: str, noun: str) -> bool:
    """Whether a key is the noun, as `num_orders` is, or is short for it, as `PTS` is."""
    if not stem(noun):
        return False
    if stems(key)[-1:] == [stem(noun)]:
        return True
    short = re.split(r"[-_ ]", key)[-1]
    letters = iter(noun.upper() + "S")
    return (
        3 <= len(short) <= 4
        and short.isupper()
        and short[0] == noun[0].upper()
        and all(letter in letters for letter in short)
    )
