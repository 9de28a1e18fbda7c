"""The calculations that a text writes out, in signs, words or LaTeX, and what they come to."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from operator import add, mul, sub, truediv

from msgspec import Struct
from msgspec.structs import replace

from evaltui.text.numbers import Number, find_numbers
from evaltui.text.units import QUANTITY

# Each number is replaced by one private character, so that patterns can read what is between.
_FIRST, _MOST_NUMBERS = 0xE000, 2000
_N = "[\ue000-\uf8ff]"
_LONGEST = 200  # signs and numbers in one calculation
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\(?:text\w*|math\w+|boxed)\{([^{}]*)\}", r" \1 "),
        (r"\\(?:left|right|q?quad|[][(),;! \\])|[$&]|\\(?=[$%\ue000-\uf8ff])", " "),
        (r"(?m)^[ \t]*[-*+•] |(?<![\w)\ue000-\uf8ff])\*\*|\*\*(?![\w(\ue000-\uf8ff])", " "),
        (r"\\times|\\cdot|[×·∗]|\btimes\b|multiplied by|(?<![^\W\d])x(?= ?[(\ue000-\uf8ff])", "*"),
        (r"\\div|÷|divided by", "/"),
        (r"[−–]|\bminus\b", "-"),
        (r"\bplus\b", "+"),
        (r"\\sqrt|\bsqrt", "√"),
        (r"\\approx|≈|≃|(?=[, ])(?:,? which|,? that)? (?:equals|is equal to|comes to)\b", "="),
        (r"\*\*", "^"),
        (r" ?\([^\W\d][^()=+*/\n]{0,60}\)", ""),  # a remark, as in "$5 (fee) + $2"
        (r"[ \t]+", " "),
        (rf"(?<=/ )({_N}(?: \w{{1,20}})?/{_N})", r"(\1)"),  # a rate: "64 / 16 seconds/20 feet"
    )
]
_FRACTION = re.compile(r"\\[dt]?frac ?\{([^{}]*)\} ?\{([^{}]*)\}")
_GROUP = re.compile(r"(?<=[\^√])\{([^{}]*)\}")
_NO_NOUN = r"(?!(?:and|or|but|so|then|is|are|was|which|that|to|total)\b)"
_NOUNS = rf"(?:(?: |/| ?/ ){_NO_NOUN}(?:[^\W\d_]{{2,20}}|[agmshL])\b){{0,4}}?"
_TERM = (
    rf"(?:[(√] ?|-(?=[(\ue000-\uf8ff])){{0,9}}{_N}(?:{_NOUNS}(?= ?[-+*/^)=]))?(?: ?[)²³]){{0,9}}"
)
_RUN = re.compile(rf"{_TERM}(?: ?[-+*/^] ?{_TERM})*")
_TOKEN = re.compile(rf"{_N}|[-+*^()√²³]|/(?! ?[^\W\d_])")
_CUT_BEFORE = re.compile(rf"(?:[-+*/^!_\\|] ?|{_N} ?|\) ?|[^\W\d])\Z")
_EQUALS = re.compile(rf"\s*=\s*(?:about |approx\w*\.? |roughly |~ ?)?(?=[-(√ ]*{_N})")
_LEADS_TO = re.compile(
    rf"(?:\s*\n[^\n=\ue000-\uf8ff]{{0,60}}=|,? (?:which |that )?(?:is|gives(?: us)?|yields|or))"
    rf" ?(?:about |approx\w*\.? |roughly )?(?={_N})"
)
_GOES_ON = re.compile(rf"[^\W\d]|[(!]| ?[-+*/^] ?[a-z]\b| ?\\(?!end)| ?{_N}")
_RATE = re.compile(r" ?[a-z]*(?:/| per )[a-z]")
_OPEN_POWER = re.compile(r"\^n\^|(?:\A|[(*/])-n[\^²]")
_OTHER_ARITHMETIC = re.compile(
    r"\b(?:p?mod(?:ulo)?|binary|base[ -]\d+|octal|hex\w*)\b", re.IGNORECASE
)
_OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": truediv,
    "^": math.pow,
}
_BY_RANK = ("+", "-"), ("*", "/"), ("^",)
_LEFT_TO_RIGHT = ("+", "-", "*", "/"), ("^",)
# Most texts have no calculation, and these tell so quickly.
_SIGNS = (
    "=",
    "≈",
    "×",
    "÷",
    "\\",
    " plus ",
    " minus ",
    "comes to",
    "equals",
    "multiplied by",
    "divided by",
)
_BETWEEN_DIGITS = re.compile(r"[-+*/](?:(?<=[\d)%][+*/]) ?|(?<=\w [-+*/]) |(?<=[)%] .) )[\d($€£]")


class Value(Struct, frozen=True, gc=False):
    amount: float
    error: float  # how far the rounding of its operands may have moved it
    is_percent: bool = False


class _Reading(Struct, frozen=True, gc=False):
    """People leave these open, so a result is right if any reading gives it."""

    digits_only: bool = False  # "$8 million / 2 = 4"
    percent_as_written: bool = False  # "5% + 3% = 8"
    brackets_negative: bool = False  # "10 - (4) = 14"
    left_to_right: bool = False  # "10 + 20 / 2 = 15"
    other_locale: bool = False  # "1.200 + 300 = 1.500"


class Calculation(Struct):
    operands: list[Number]
    tokens: list[Number | str]
    values: list[Value]  # what it comes to, the plainest reading first; none if it is not followed
    parts: list[Value]  # the same for each step within it
    result: Number | None = None  # the one number that it is said to come to
    equated: bool = False  # by an equals sign, and not only by what follows it


def calculations(text: str) -> list[Calculation]:
    if not any(map(text.__contains__, _SIGNS)) and not _BETWEEN_DIGITS.search(text):
        return []
    numbers = find_numbers(text)[:_MOST_NUMBERS]
    plain = _plain(text, numbers)
    runs = list(_RUN.finditer(plain))
    modular = _OTHER_ARITHMETIC.search(text)
    found = []
    for run, following in zip(runs, [*runs[1:], None], strict=False):
        tokens = _tokens(run[0], numbers)
        operands = [token for token in tokens if isinstance(token, Number)]
        if len(operands) < 2 and not {"√", "²", "³"}.intersection(run[0]):
            continue
        found.append(calculation := Calculation(operands, tokens, [], []))
        cut = _CUT_BEFORE.search(plain, max(run.start() - 2, 0), run.start())
        is_aside = cut and run[0][0] + run[0][-1] == "()"  # "50% (150% - 100%)"
        if not _GOES_ON.match(plain, run.end()) and _can_follow(text, operands, tokens):
            if not cut or is_aside:
                _evaluate(calculation)
            if is_aside:  # it may be a factor, so it gives parts but no result
                calculation.values = []
        link = _EQUALS.match(plain, run.end()) or _LEADS_TO.match(plain, run.end())
        if link and following and len(said := re.findall(_N, following[0])) == 1:
            calculation.result = numbers[ord(said[0]) - _FIRST]
            calculation.equated = link.re is _EQUALS
            if _GOES_ON.match(plain, following.end()) or modular:
                calculation.values = []
    return found


def _plain(text: str, numbers: Sequence[Number]) -> str:
    text = text if text.isascii() else re.sub(_N, " ", text)
    pieces, position = [], 0
    for index, number in enumerate(numbers):
        gap = text[position : number.start]
        if index and gap == " of " and numbers[index - 1].unit == "%":
            gap = "*"
        elif index and gap == " " and text[number.start] in "-−":
            gap = "+"
        pieces += [gap, chr(_FIRST + index)]
        position = number.end
    plain = "".join(pieces) + text[position : position + 200]
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    for _ in range(3 if "{" in plain else 0):  # fractions within fractions
        plain = _FRACTION.sub(r"((\1)/(\2))", _GROUP.sub(r"(\1)", plain))
    return plain.replace("[", "(").replace("]", ")")


def _tokens(run: str, numbers: Sequence[Number]) -> list[Number | str]:
    """Without the brackets that belong to the sentence around it."""
    while run.count("(") > run.count(")") and run[0] in "( ":
        run = run[1:]
    while run.count(")") > run.count("(") and run[-1] in ") ":
        run = run[:-1]
    return [numbers[ord(t) - _FIRST] if t >= "\ue000" else t for t in _TOKEN.findall(run)]


def _can_follow(text: str, operands: Sequence[Number], tokens: Sequence[Number | str]) -> bool:
    """Not dates or times, hours added to minutes, or powers whose order is open."""
    units = {n.unit for n in operands if n.unit and not _RATE.match(text, n.end)}
    if len({QUANTITY[unit] for unit in units}) < len(units) or len(tokens) > _LONGEST:
        return False
    shape = "".join(t if isinstance(t, str) else "-n" if t.value < 0 else "n" for t in tokens)
    return not _OPEN_POWER.search(shape) and all(n.kind == "amount" for n in operands)


def _evaluate(calculation: Calculation) -> None:
    operands, tokens = calculation.operands, calculation.tokens
    open_points = (
        any(number.scale != 1 for number in operands),
        any(number.unit == "%" for number in operands),
        "(" in tokens,
        len(operands) > 2,
        any(number.others for number in operands),
    )
    for choices in product(*((False, True)[: 1 + is_open] for is_open in open_points)):
        parser = _Parser(tokens, _Reading(*choices))
        try:
            value = parser.whole()
        except (ArithmeticError, ValueError):
            continue
        calculation.values.append(value)
        calculation.parts += parser.parts
    if calculation.values and len(operands) > 2 and tokens[1] == "-":  # "Week 1 - 3 × 10 = 30"
        with suppress(ArithmeticError, ValueError):
            calculation.values.append(_Parser(tokens[2:], _Reading()).whole())


class _Parser:
    def __init__(self, tokens: Sequence[Number | str], reading: _Reading) -> None:
        self._left = [*tokens, ""][::-1]
        self._reading = reading
        self.parts: list[Value] = []

    def whole(self) -> Value:
        value = self._operation(0)
        if self._left != [""] or not math.isfinite(value.amount + value.error):
            raise ValueError("not a whole calculation")
        return value

    def _operation(self, level: int) -> Value:
        levels = _LEFT_TO_RIGHT if self._reading.left_to_right else _BY_RANK
        if level == len(levels):
            return self._term()
        value = self._operation(level + 1)
        while self._left[-1] in levels[level]:
            operator = str(self._left.pop())
            value = _apply(operator, value, self._operation(level + 1))
            self.parts.append(value)
        return value

    def _term(self) -> Value:
        token = self._left.pop()
        if isinstance(token, Number):
            value = self._number(token)
        elif token == "-":
            value = _apply("*", Value(-1, 0), self._term())
        elif token == "√":
            value = _apply("^", self._term(), Value(0.5, 0))
        elif token == "(":
            alone = self._left[-2:-1] == [")"] and self._reading.brackets_negative
            value = self._operation(0)
            if self._left.pop() != ")":
                raise ValueError("an open bracket")
            value = replace(value, amount=-value.amount) if alone else value
        else:
            raise ValueError("no operand")
        if self._left[-1] in ("²", "³"):
            value = _apply("^", value, Value(2 if self._left.pop() == "²" else 3, 0))
            self.parts.append(value)
        return value

    def _number(self, number: Number) -> Value:
        reading = self._reading
        amount = number.others[0] if reading.other_locale and number.others else number.value
        is_price = QUANTITY.get(number.unit) == "money" and number.step == 0.01
        error = number.step / 2 if number.step < number.scale and not is_price else 0
        is_percent = number.unit == "%" and not reading.percent_as_written
        divisor = (number.scale if reading.digits_only else 1) * (100 if is_percent else 1)
        return Value(amount / divisor, error / divisor, is_percent)


def _apply(operator: str, a: Value, b: Value) -> Value:
    if operator in "+-" and b.is_percent and not a.is_percent and abs(a.amount) > 1:
        b = _apply("*", a, b)  # "$80 + 10%"
    operation = _OPERATIONS[operator]
    amount = operation(a.amount, b.amount)
    error = abs(operation(a.amount + a.error, b.amount) - amount)
    error += abs(operation(a.amount, b.amount + b.error) - amount)
    return Value(amount, error, operator in "+-" and a.is_percent and b.is_percent)
