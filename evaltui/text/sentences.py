"""Where sentences begin and end. A line break always ends one, as it does in lists and tables."""

import re

from evaltui.text.tokens import any_of

# One class of characters in front lets a search skip all others.
_BREAK = re.compile(
    r"""[.!?…؟।。！？\n](?:(?<=\n)\s*|(?<=[。！？])[”」』）]?\s*|["'”’)\]*]{0,3}\s+)"""
)
_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof St Mt Jr Sr No Gen Gov Sen Rep Lt Sgt Col Capt Rev Fig vs v Mio Mrd approx "
    "Jan Feb Aug Sep Sept Oct Nov Dec e.g i.e"
)
_NO_END = re.compile(rf"(?:[A-Z]|{any_of(_ABBREVIATIONS[::-1].split())})\b")  # read backwards
_LOOK_BACK = len(" approx")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Each sentence with its closing mark, and without the space around it."""
    spans = []
    start = len(text) - len(text.lstrip())
    for match in _BREAK.finditer(text, start):
        mark, stop = match.span()
        gap = match[0]
        if gap[0] == "." and "\n" not in gap and _goes_on(text, start, mark, stop):
            continue
        if end := len(text[start:stop].rstrip()):
            spans.append((start, start + end))
        start = stop
    if end := len(text[start:].rstrip()):
        spans.append((start, start + end))
    return spans


def _goes_on(text: str, start: int, mark: int, stop: int) -> bool:
    """Whether a full stop only closes a list number, an initial or an abbreviation."""
    if mark - start < 4 and text[start:mark].isdigit():
        return True
    if text[stop : stop + 1].islower() and "." in text[max(mark - 2, 0) : mark]:
        return True
    return _NO_END.match(text[max(mark - _LOOK_BACK, 0) : mark][::-1]) is not None
