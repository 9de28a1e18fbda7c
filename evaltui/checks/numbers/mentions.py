"""The numbers that an answer asserts, without those that only number, cite or name something."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from evaltui.checks.subject import Subject
from evaltui.text.numbers import Number, find_numbers, is_year
from evaltui.text.stems import vocabulary
from evaltui.text.tokens import any_of

Hedge = Literal["", "about", "over", "under"]

FEW = 12  # up to here, a number in words is as often a turn of speech or a count as a figure
REACH = 300  # characters to a word or a number that a number may still have to do with
_LOOK = 32  # characters either side that decide what a number is
_LIST_LEAD = re.compile(r"(?:\A|\n|[.:!?;] )[ \t>*#_(|-]*\Z")
_LIST_MARK = re.compile(r"[.)](?:\s|\*|\Z)|: ")
_NEXT_ITEM = re.compile(r"[.)] [A-Z]|(?<=\(\d)\) ")
_POINTERS = (
    "passage source document doc context step option item point paragraph question answer example "
    "tip method part review reviewer note reference ref figure table type result snippet excerpt "
    "chunk page p. pp. slide chapter"
)
# For the text read backwards from a number, which spares a search: "passages 1 and ".
_POINTED_AT = re.compile(
    r"(?:(?: dna ,?| ?,| ?[&–-] ?| ro )\d\d?)*#? ?s?"
    rf"(?:{any_of(_POINTERS[::-1].split())})\b",
    re.I,
)
_IN_BRACKETS = re.compile(r"[\[【]\^?[\d, –-]*\Z")
_NAMED = re.compile(r"(?:[A-Za-z_#]|[A-Z][A-Za-z]*-|[a-z][-/_][a-z]+-|[A-Z]{2}/|\bv\.? ?)\Z")
_IN_A_NAME = re.compile(r"[a-z,] [A-Z][a-z]+ \Z")  # "on Line 21", "the Century 16 Cinema"
_GOES_ON = re.compile(r" ?[-–:/] ?\d| (?!(?:of|is|in|and|or|was|has)\b)[a-z]")
_ADDRESS = re.compile(r"(?:://|www\.|@|`)\S*\Z")
_GLUED = re.compile(r"_|[A-Z]\b|[A-Za-z]+\d|\S*@")
_NO_FACT_AFTER = re.compile(
    r"[ -](?:words?|sentences?|paragraphs?|bullet points?|characters? or|sure|certain)\b|/7\b|†",
    re.I,
)
# What a system says of itself and of its search is in no source.
_OF_ITSELF = re.compile(
    r"(?:(?:\A|[\n\"'(\[*|]|\. )confidence(?:[ _]score|[ _]level)?\W+"
    r"|\bmy (?:confidence|last update|knowledge cut-?off)\b[^.]*"
    r"|(?:source|doc|chunk|page|cite)[_ ](?:id|index|number)\W+)\Z",
    re.IGNORECASE,
)
_OF_ITSELF_CUES = ("onfidence", "my ", "My ", "_", " id", " ID")  # far quicker than the pattern
_HEADING_LEAD = re.compile(r"(?:\A|\n)(?:#+ \**|\*\*)\Z")
_RETRIEVAL_SCORE = re.compile(
    r"(?:similarity|relevance|[(\[]score)(?:[ _]score)?\W*[:=]\W*\Z", re.I
)
_SCALE = re.compile(r"(?:\d(?: stars?| points?)? out of(?: a possible)? |\d ?/ ?|scale of )\Z")
_HEDGE_WORDS: dict[Hedge, str] = {
    "over": "over, above, more than, at least, upwards of, exceed, exceeds, exceeded, exceeding",
    "under": "under, below, less than, fewer than, nearly, almost, up to",
    "about": "about, around, approx, approx., approximate, approximately, roughly, some, circa, "
    "near, nearing, close to, estimated, mid, low, high",
}
_HEDGES = {word: hedge for hedge, words in _HEDGE_WORDS.items() for word in words.split(", ")}
_WORD = re.compile(r"""[^-–—([*"'“:,;\s]+""")


class Mention(Struct):
    number: Number
    sentence: tuple[int, int]
    hedge: Hedge = ""

    @property
    def around(self) -> tuple[int, int]:
        """Its sentence, or the near part of a very long one."""
        start, end = self.sentence
        return max(start, self.number.start - REACH), min(end, self.number.end + REACH)

    @property
    def digits(self) -> int:
        """How many it is exact to. The more, the less likely that a calculation fits by chance."""
        steps = min(abs(self.number.value) / self.number.step, 1e15)
        return len(f"{steps:.0f}".rstrip("0" if self.number.step >= 1 else ""))


def words_of(output: str, mention: Mention) -> set[str]:
    return vocabulary(output[slice(*mention.around)])


def mentions(subject: Subject) -> Iterator[Mention]:
    text = subject.output
    item = 1.0  # the next number of a list that runs on within a paragraph
    for (start, end), words in zip(subject.own_sentences, subject.own_words, strict=True):
        hedge: Hedge = ""
        for number in find_numbers(text, start, end, words):
            before = text[max(number.start - _LOOK, 0) : number.start]
            if number.value in (1, item) and _NEXT_ITEM.match(text, number.end):
                item = number.value + 1
                if item > 2 or before.endswith("("):
                    continue
            # Like the English "a", 一 seldom counts.
            if text[number.start : number.end] != "一" and _is_asserted(
                number, before, text[number.end : number.end + _LOOK]
            ):
                hedge = _hedge(before) or (hedge if number.joined else "")
                if text.startswith(("+", "-plus"), number.end):
                    hedge = "over"
                yield Mention(number, (start, end), hedge)


def _is_asserted(number: Number, before: str, after: str) -> bool:
    glued = before.rpartition(" ")[2]
    if number.kind == "code" or (glued and _ADDRESS.search(glued)) or _NO_FACT_AFTER.match(after):
        return False
    if not number.spelled and (_NAMED.search(glued or before[-4:]) or _GLUED.match(after)):
        return bool(number.unit) and not before[-1:].isalpha()
    if number.value == 1 and before.endswith(("each ", "every ", "per ")):
        return False  # the base of a rate: "for each $1 of debt"
    if (number.value, after[:12]) in ((7, " days a week"), (365, " days a year")):
        return False  # it means "every day"
    if any(map(before.__contains__, _OF_ITSELF_CUES)) and _OF_ITSELF.search(before):
        return False
    if 0 < number.value < 1 and _RETRIEVAL_SCORE.search(before):
        return False
    if number.unit or number.kind in ("time", "date"):
        return True
    if number.value in (5, 7, 10, 100) and _SCALE.search(before):
        return False
    if number.value in (0, 1) and (_hedge(before) or after.startswith((" or ", ":1"))):
        return False  # a threshold, as in "a ratio above 1"
    if number.value >= 1000:
        return True
    if number.step < 1 and after[1:2].isupper() and _HEADING_LEAD.search(before):
        return False  # "## 2.1 Fees"
    if _IN_A_NAME.search(before) and not _GOES_ON.match(after):
        return False
    if number.spelled and number.value < 2:
        return not _POINTED_AT.match(before[:-13:-1])
    listed = _LIST_MARK.match(after) and _LIST_LEAD.search(before) and after.strip(".) \n")
    return not (listed or _IN_BRACKETS.search(before) or _POINTED_AT.match(before[::-1]))


def rounded_off(text: str, number: Number) -> float:
    """How much may have been rounded off "$14.2M", "11%" or "about 22,900". None off a count."""
    step, value = number.step, abs(number.value)
    if number.kind != "amount" or is_year(number):
        return 0.0
    if _hedge(text[max(number.start - _LOOK, 0) : number.start]) == "about":
        while 0 < 20 * step <= value and value % (10 * step) == 0:
            step *= 10
    elif number.scale == 1 and number.unit != "%":
        return 0.0
    return step / 2


def _hedge(before: str) -> Hedge:
    if before.endswith(("~", "≈", "~ ", "≈ ")):
        return "about"
    if not before.endswith((" ", "-")):
        return ""
    words = _WORD.findall(before[-16:].lower())
    return _HEDGES.get(" ".join(words[-2:])) or _HEDGES.get("".join(words[-1:]), "")
