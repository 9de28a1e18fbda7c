"""Dictionaries from simplemma and lists of names from Mimesis, each loaded when first needed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from evaltui.redact.personal.words import FUNCTION_WORDS, PRODUCTS, plain

_PACKS = 2048


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import StreamDictionaryFactory

    return StreamDictionaryFactory().get_dictionary(language)  # it stays packed: a few MB


@lru_cache(maxsize=20_000)
def is_word(word: str, language: str = "en") -> bool:
    """Whether it is an everyday word. The dictionaries give a proper noun its capital."""
    if not word.isalpha():
        return False
    entry = _dictionary(language).get(word.lower())
    if language == "de":  # and so they do every German noun
        return bool(entry or _dictionary(language).get(word.title()))
    return bool(entry and entry[0].islower())


def is_proper_noun(word: str) -> bool:
    return _dictionary("en").get(word) == word


def language_of(words: list[str]) -> str | None:
    """The language that these words are in, if there is a sign of it."""
    lower = [word.lower() for word in words[:200]]
    counts = {name: sum(map(common.__contains__, lower)) for name, common in FUNCTION_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    if best == "en" and counts[best] > 1:
        return best
    small = [word for word in words[:60] if word.islower()] or lower[:60]
    if sum(map(is_word, small)) > 0.7 * len(small) and counts[best] - counts["en"] < 2:
        return "en"
    # A stray "se" or "di" is too little to load a dictionary for.
    return best if counts[best] > 0.08 * len(lower) else None


def _listed(locales: str, file: str, *keys: str) -> Iterator[str]:
    # Reading the files takes a tenth of the time that importing the library does.
    spec = find_spec("mimesis")
    assert spec and spec.origin
    for path in Path(spec.origin).parent.glob(f"datasets/{locales}/{file}.json"):
        data = msgspec.json.decode(path.read_bytes())
        for key in keys:
            yield from _leaves(data.get(key, []))


def _leaves(data: Any) -> list[str]:
    if isinstance(data, dict):
        return [leaf for value in data.values() for leaf in _leaves(value)]
    return [plain(word) for word in ([data] if isinstance(data, str) else data)]


@cache
def english_given_names() -> frozenset[str]:
    return frozenset(_listed("en", "person", "names"))


@cache
def english_surnames() -> frozenset[str]:
    return frozenset(_listed("en", "person", "surnames"))


class Packed:
    """A long list of names as a few texts, in a tenth of a set's memory."""

    def __init__(self, names: Iterable[str]) -> None:
        self._texts = ["\0"] * _PACKS
        for name in names:
            if name not in self:
                self._texts[hash(name) % _PACKS] += f"{name}\0"

    def __contains__(self, name: str) -> bool:
        return f"\0{name}\0" in self._texts[hash(name) % _PACKS]


@cache
def given_names() -> Packed:
    return Packed(_listed("*", "person", "names"))


@cache
def surnames() -> Packed:
    return Packed(_listed("*", "person", "surnames"))


@cache
def public_names() -> Packed:
    """Places, peoples, languages, months and products. Those of several words are whole."""
    return Packed(chain((re.sub(r"[\s-]+", " ", name) for name in _public()), PRODUCTS))


def _public() -> Iterator[str]:
    yield from _listed("*", "address", "country", "continent")
    yield from _listed("[a-z][a-z]", "datetime", "day", "month")
    yield from _listed("en", "person", "nationality", "language")
    yield from _listed("en*", "address", "city", "state")
    for locales in ("de", "es", "fr", "it", "nl", "pt*"):
        towns = _listed(locales, "address", "city", "state")
        yield from (town for town in towns if town not in surnames() and town not in given_names())
