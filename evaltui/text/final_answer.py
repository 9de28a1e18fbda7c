"""What a text gives as its final answer, and the numbers in it that are written as mathematics."""

import re
from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from evaltui.text.numbers import Number, find_numbers
from evaltui.text.sentences import sentence_spans
from evaltui.text.stems import NEGATION

Place = tuple[int, int]

_TAIL = 4_000  # characters at the end of a text in which its answer is looked for
_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_ANNOUNCED = re.compile(
    r"(?:^A:|^####(?= ?[-$]?[\d.,/]+\s*$)|<answer>|答案[是为]?[:：]?"
    r"|(?i:(?P<final>final )?(?:answer|respuesta|antwort|réponse)[*_]*(?: is\b:?| ?:|(?=\n))))"
    r"[*_\s]*(?:\\\[\s*|\$\$\s*)?",
    re.MULTILINE,
)
_CHOSEN = re.compile(
    r"(?i:(?<!not )\b(?:the|a) (?:correct|best|right) (?:option|choice) is"
    r"|\bI(?: would| will|'d)? (?:choose|pick|select)):?[ *(]+(?i:option[ *(]+)?([A-J])(?![ ']?\w)"
    r"|(?<!if )(?:[Oo]ption |\()([A-J])[)*]* is (?:the )?correct\b"
)
_DIGITS = r"\d{1,15}(?:\.\d{1,15})?"
_MATHEMATICS = re.compile(
    rf"""(?<![\w./^])(?P<minus>(?<![\d)}}]\ )[-−])?(?:
        (?P<whole>\d{{1,9}}\ ?)?\\[dt]?frac\{{(?P<top>-?{_DIGITS})\}}\{{(?P<bottom>{_DIGITS})\}}
      | (?P<units>\d{{1,9}}\ )?(?P<above>\d{{1,9}})/(?P<below>\d{{1,9}})(?![/\d]|\.\d)
      | (?:(?P<times>{_DIGITS})\ ?(?:[x×*]|\\times|\\cdot)\ ?)?(?P<base>[1-9]\d{{0,2}})
        (?:\^\{{?(?P<power>-?\d\d?)(?!\d)\}}?|(?P<raised>⁻?[⁰¹²³⁴-⁹]{{1,2}})))""",
    re.VERBOSE,
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_TYPESETTING = re.compile(
    r"\\(?:text(?:bf|rm)?|math(?:rm|bf)|mbox|boxed|left|right|displaystyle)\b|\^\{?\\circ\}?"
    r"|\\[()\[\],;! ]|\\(?=[$%])"
)
# A number beside these is a period, a part of an expression or a bound, and no result.
_EXPRESSION = re.compile(
    r"\d{3}0s|\d BCE?\b|\\[a-z]{2}|[√π^<>≤≥]|\d[a-z]\b(?<![kmgsh])|\d ?[+*/×÷!]\s*[\w(]"
)
_OPERATOR_BEFORE = re.compile(
    r"(?i)(?:\b(?:negative|minus|maybe|perhaps|twice|log|ln|sin|cos|tan|sqrt|pm)"
    r"|\b(?:half|root|square|cube) of|[√∛±≤≥]|(?<![-=\w])[<>]|\b[a-z] ?[-+])[ ({]{0,2}\Z"
)
_OPERATOR_AFTER = re.compile(
    r" ?(?:\\?(?:pi|sqrt|squared|cubed|factorial)\b|[π√]|!\}|[-+] ?[b-z]\b(?!-))|[inxyz]\b"
)
_HEDGE = re.compile(r"(?i)\b(?:(?:more|less|fewer) than|at (?:least|most)|either|if|unless)\b|\?")
_NOT_MEANT = re.compile(
    r"(?i)(?:\bnot|n['’]t(?: be)?|\bnor|\b(?:more|less|fewer|rather) than"
    r"|(?<![\w.,])(?P<other>\d+(?:\.\d+)?),? or)[\s*$€£]{1,4}\Z"
)
_CONCLUDES = re.compile(
    r"(?i)\b(?:so|therefore|thus|hence|in total|altogether|comes to)\b|=|所以|因此"
)
_TAKEN_BACK = re.compile(
    r"(?i)\W*(?:(?:but )?(?:wait|actually|sorry|no)\W+){1,3}(?:no\b|(?:it|that|this) should be"
    r"|that(?:'s| is) (?:wrong|not right|incorrect)|i made a mistake|i mean)|\W*correction:"
)
_COURTESY = re.compile(r"(?i)\W*(?:$|(?:i )?hope|let me know|please let|feel free|is there any)")
POINTS_AT = re.compile(r"(?i)\b(?:note|page|table|figure|source)s? (?:\d+(?:,| and) )*\Z")


class Final(NamedTuple):
    number: Number
    announced: bool  # boxed or called the answer, and not only the last thing said


def announced_answer(text: str) -> Place | None:
    """Where the text boxes its answer or calls it that. None if it gives several."""
    start = max(0, len(text) - _TAIL)
    places = [box.span(1) for box in _BOXED.finditer(text, start)]
    if not places:
        for lead_in in _ANNOUNCED.finditer(text, start):
            at, said = lead_in.start(), text[lead_in.start() : lead_in.end() + 300]
            ends = (at + end for _, end in sentence_spans(said.partition("</answer>")[0]))
            if end := next((end for end in ends if end > lead_in.end()), None):
                # A final answer overrules what was tried on the way.
                places = [*([] if lead_in["final"] else places), (lead_in.end(), end)]
    places = [(a, b) for a, b in places if text[a:b].strip(" .。：…*\n")]  # "the answer is…"
    if places and _TAKEN_BACK.match(text, places[-1][1]):
        return None
    distinct = {without_latex(text[a:b]).strip(" .*") for a, b in places}
    if len(distinct) > 1:
        results = [_result(text, place, set()) for place in places]
        if None in results or len({result.value for result in results if result}) > 1:
            return None
    return places[-1] if places else None


def chosen_option(text: str) -> Place | None:
    """The letter that it calls the right option, unless it says that of several."""
    found = _CHOSEN.finditer(text, max(0, len(text) - _TAIL))
    places = [match.span(match.lastindex or 0) for match in found]
    return places[-1] if len({text[start:end] for start, end in places}) == 1 else None


def final_number(text: str, question: str = "") -> Final | None:
    """The number that the text ends on, where a reader could not take another for its answer."""
    given = {n.value for n in find_numbers(question[-_TAIL:])}
    if place := announced_answer(text):
        number = _result(text, place, given)
        return Final(number, announced=True) if number else None
    start = max(0, len(text) - _TAIL)
    if _BOXED.search(text, start) or len(_ANNOUNCED.findall(text, start)) > 1:
        return None
    sentences = [(start + a, start + b) for a, b in sentence_spans(text[start:])]
    while sentences and _COURTESY.match(text, *sentences[-1]):
        sentences.pop()
    if not sentences or not (number := _result(text, sentences[-1], given)):
        return None
    if number.spelled and number.value < 2:
        return None  # "one of the best"
    if _is_pointed_at(text, number):
        return None
    # Prose that answers first may well close on an aside. A calculation closes on its result.
    calculates = len(given) > 1 or "=" in text or _CONCLUDES.search(text, *sentences[-1])
    earlier = {n.value for n in numbers_in(text, start, sentences[-1][0]) if n.kind == "amount"}
    if calculates or earlier <= given | {number.value}:
        return Final(number, announced=False)
    return None


def last_number(text: str, question: str = "") -> Number | None:
    """The final number or, where none is plainly that, the last amount."""
    if final := final_number(text, question):
        return final.number
    amounts = [n for n in numbers_in(text, max(0, len(text) - _TAIL)) if n.kind == "amount"]
    amounts = [n for n in amounts if not (_is_label(text, n) or _is_pointed_at(text, n))]
    return next(reversed([n for n in amounts if not n.spelled] or amounts), None)


def is_hedged(text: str, number: Number) -> bool:
    """As in "not 18", "17 or 18" and "√18". In "0.5 or 50%", the second only restates the first."""
    before = _NOT_MEANT.search(text, max(0, number.start - 40), number.start)
    is_one_of_two = before is not None and not (before["other"] and number.unit == "%")
    is_asked = text.startswith("?", number.end)
    return is_one_of_two or is_asked or is_operand(text, (number.start, number.end))


def is_operand(text: str, place: Place) -> bool:
    """Whether what stands beside a number changes it or doubts it: "√18", "18 squared"."""
    start, end = place
    before = _OPERATOR_BEFORE.search(text, max(0, start - 12), start)
    return bool(before or _OPERATOR_AFTER.match(text, end))


def has_operand(text: str) -> bool:
    return any(is_operand(text, (number.start, number.end)) for number in numbers_in(text))


def _result(text: str, place: Place, given: set[float]) -> Number | None:
    """The one number that a sentence arrives at. It may also repeat those that were `given`."""
    start, end = place
    if NEGATION.search(text, start, end) or _HEDGE.search(text, start, end):
        return None
    start = max(start, text.rfind("=", start, end) + 1)
    numbers = [n for n in numbers_in(text, start, end) if not _is_label(text, n)]
    rest = text[start:end]
    for number in numbers:
        if not text[number.start : number.end].isdigit():
            rest = rest.replace(text[number.start : number.end], " 0 ")
    # A range that the question gave, such as a season, only sets the scene.
    is_range = any(b.joined and not {a.value, b.value} <= given for a, b in pairwise(numbers))
    if is_range or _EXPRESSION.search(_TYPESETTING.sub("", rest)):
        return None
    numbers = [n for n in numbers if n.kind == "amount"]
    numbers = [n for n in numbers if not n.spelled or n.value >= 2] or numbers
    new = [n for n in numbers if n.value not in given] or numbers
    if any(is_operand(text, (n.start, n.end)) for n in new):
        return None
    return new[-1] if len({n.value for n in new}) == 1 else None


def _is_label(text: str, number: Number) -> bool:
    """A citation mark, or a part of a word such as Q4."""
    before = text[max(0, number.start - 2) : number.start]
    in_word = before[-1:].isascii() and before[-1:].isalpha()
    return in_word or (before.endswith(("[", "[^")) and before != "\\[")


def _is_pointed_at(text: str, number: Number) -> bool:
    return bool(POINTS_AT.search(text, max(0, number.start - 30), number.start))


def numbers_in(text: str, start: int = 0, end: int | None = None) -> list[Number]:
    """As `find_numbers`, but a fraction or a power is one number, in LaTeX too."""
    numbers = find_numbers(text, start, end)
    if not numbers:
        return []
    read: list[Number] = []
    done = 0
    for match in _MATHEMATICS.finditer(text, start, len(text) if end is None else end):
        first = bisect_right(numbers, match.start(), done, key=lambda n: n.end)
        after = bisect_left(numbers, match.end(), first, key=lambda n: n.start)
        inside = numbers[first:after]
        if (number := _evaluated(match)) and all(n.kind == "amount" for n in inside):
            number.unit = inside[-1].unit if inside else ""
            read += [*numbers[done:first], number]
            done = after
    return read + numbers[done:]


def _evaluated(match: re.Match[str]) -> Number | None:
    if match["base"]:
        power = int(match["power"] or match["raised"].translate(_RAISED))
        value = float(match["times"] or 1) * float(match["base"]) ** power
    elif below := float(match["bottom"] or match["below"]):
        value = float(match["top"] or match["above"]) / below
        value += float(match["whole"] or match["units"] or 0)
    else:
        return None
    # A fraction or a power is exact.
    return Number(-value if match["minus"] else value, *match.span(), step=1e-12)


def without_latex(text: str) -> str:
    """Without what only typesets: `$\\boxed{\\text{B}}$` is `B`. Fractions and powers stay."""
    if "\\" not in text and text.count("$") < 2:
        return text
    while unwrapped := re.search(r"\\(?:boxed|text\w*|mathrm|mathbf)\{([^{}]*)\}", text):
        text = text.replace(unwrapped[0], unwrapped[1])
    text = _BOXED.sub(r"\1", text).replace("\\dfrac", "\\frac").replace("\\tfrac", "\\frac")
    return _TYPESETTING.sub("", re.sub(r"(?<!\\)\$+([^$]+)(?<![\\ -])\$+(?!\d)", r"\1", text))
