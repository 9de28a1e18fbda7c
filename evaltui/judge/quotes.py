"""Find a judge's quotation in the answer. Judges tidy what they quote, and sometimes invent it."""

from rapidfuzz import fuzz

from evaltui.text.tokens import occurrences

_LEAST_LIKENESS = 85
_LEAST_LEAD = 65  # for a first, rough match
# Below this, a near match is more likely another number or name than a loose quotation.
_LEAST_FUZZY_CHARS = 12
_MOST_FUZZY_CHARS = 1000


def locate(quote: str, text: str) -> tuple[int, int] | None:
    quote = quote.strip().strip("\"'“”‘’«»…").removesuffix("...").removeprefix("...").strip()
    needle, haystack = _folded(quote), _folded(text)
    if not needle:
        return None
    for start in occurrences(haystack, needle):
        end = start + len(needle)
        if not _inside_word(text, start) and not _inside_word(text, end):
            return start, end
    if not _LEAST_FUZZY_CHARS <= len(needle) <= _MOST_FUZZY_CHARS:
        return None
    start, end = 0, len(text)
    if len(needle) < len(haystack):
        match = fuzz.partial_ratio_alignment(needle, haystack, score_cutoff=_LEAST_LEAD)
        if match is None:
            return None
        start, end = match.dest_start, match.dest_end
    # That window is as long as the quotation, which may have dropped or added words.
    reach = len(needle) // 3

    def likeness(start: int, end: int) -> float:
        return fuzz.ratio(needle, haystack[start:end])

    start = max(_edges(text, start, reach) or [start], key=lambda edge: likeness(edge, end))
    end = max(_edges(text, end, reach) or [end], key=lambda edge: likeness(start, edge))
    marked = text[start:end]
    span = end - len(marked.lstrip()), start + len(marked.rstrip())
    return span if likeness(*span) >= _LEAST_LIKENESS else None


def _edges(text: str, near: int, reach: int) -> list[int]:
    nearby = range(max(0, near - reach), min(len(text), near + reach) + 1)
    return [position for position in nearby if not _inside_word(text, position)]


def _folded(text: str) -> str:
    """Lower case of the same length, so that offsets hold."""
    return text.replace("İ", "i").replace("\n", " ").replace("’", "'").lower()


def _inside_word(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position else ""
    # Scripts from Thai onwards include those that put no spaces between words.
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u0e00"
