"""Questions that are the same, or nearly, whatever their case, punctuation and stand-ins."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from rapidfuzz import fuzz, process

from evaltui.golden.entry import Entry, wording_of

NEAR = 88  # of 100: one word in a short question may be added or inflected, but not replaced
_COMPARED = 4000  # characters; comparing takes the square of the length


def likeness(first: str, second: str) -> float:
    """0 to 100, of two wordings. Below `NEAR` it is 0."""
    if first == second:
        return 100
    first, second = _ends(first, _COMPARED), _ends(second, _COMPARED)
    in_order = fuzz.ratio(first, second, score_cutoff=NEAR)
    return min(99, in_order or fuzz.ratio(_sorted(first), _sorted(second), score_cutoff=NEAR + 4))


@lru_cache(maxsize=512)  # one instruction over many documents compares each with all
def _sorted(text: str) -> str:
    return " ".join(sorted(text.split()))


def _ends(text: str, size: int) -> str:
    return text if len(text) <= size else text[: size // 2] + text[-size // 2 :]


@lru_cache(maxsize=256)
def _setting(entry: Entry) -> str:
    return wording_of(entry.parts.context)


def same_setting(first: Entry, second: Entry) -> float:
    """One instruction over different documents makes different cases."""
    if not (first.parts.context and second.parts.context):
        return 100 if first.parts.context == second.parts.context else NEAR
    return likeness(_setting(first), _setting(second))


def nearest(entry: Entry, others: Sequence[Entry]) -> Entry | None:
    """A near duplicate of `entry`, quickly enough for a key press."""
    openings = [other.wording[-200:] for other in others]
    close = process.extract(entry.wording[-200:], openings, scorer=fuzz.ratio, score_cutoff=NEAR)
    for other in (others[place] for _, _, place in close):
        if other is not entry and likeness(entry.wording, other.wording):
            same_case = entry.origin.get("case", 0) == other.origin.get("case", other.id)
            if same_case or same_setting(entry, other):
                return other
    return None


class Neighbours:
    """Narrows many entries to those that share a rare word with a text."""

    _RARE_WORDS = 4  # a near match may have lost some of them
    _CROWD = 200  # a word of more entries than this tells none of them apart

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._words = {entry: set(entry.wording.split()) for entry in entries}
        counts = Counter(word for own in self._words.values() for word in own)
        self._by_word: dict[str, list[Entry]] = defaultdict(list)
        self._exact: dict[str, list[Entry]] = defaultdict(list)
        for entry, own in self._words.items():
            self._exact[entry.wording].append(entry)
            for word in sorted(own, key=lambda w: (counts[w], -len(w), w))[: self._RARE_WORDS]:
                self._by_word[word].append(entry)

    def exact(self, wording: str) -> list[Entry]:
        found = self._exact.get(wording, [])
        return found if len(found) <= self._CROWD else []

    def possible(self, wording: str) -> Iterator[Entry]:
        """Those that have half or more of their rare words, and most of all, in `wording`."""
        words = set(wording.split())
        listed = (self._by_word[word] for word in words if word in self._by_word)
        shared = Counter(chain.from_iterable(some for some in listed if len(some) <= self._CROWD))
        for entry, rare in shared.items():
            own = self._words[entry]
            if len(own) < 4 or (rare > 1 and len(own & words) >= 0.6 * len(own)):
                yield entry
