"""A bar that a score has to clear, such as `faithfulness>=0.8`."""

import operator
import re
from collections.abc import Collection, Iterable

from msgspec import Struct

from evaltui.errors import EvaltuiError

_SIGNS = {"≥": ">=", "≤": "<=", "=>": ">=", "=<": "<=", "=": "=="}
_TESTS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}
_BAR = re.compile(
    r"(?P<name>.*?)(?P<sign>>=|<=|==|=>|=<|[<>=≥≤])\s*"
    r"(?P<value>[-+]?(?:\d+(?:\.\d*|,\d\d?)?|\.\d+)(?:e[-+]?\d\d?)?)\s*(?P<percent>%)?"
)


class Bar(Struct, frozen=True):
    name: str
    sign: str
    value: float
    is_share: bool = False  # it was written with %

    def holds(self, value: float) -> bool:
        # Rounded, so that a mean of 0.7999999999999999 clears a bar of 0.8.
        return bool(_TESTS[self.sign](round(value, 10), self.value))

    def on_scale(self, high: float) -> "Bar":
        """80% of a score out of 100 is 80. As 0.8, everything would clear it."""
        value = round(self.value * max(high, 1), 10) if self.is_share else self.value
        return Bar(self.name, self.sign, value)

    @property
    def condition(self) -> str:
        return f"{self.sign}{self.value:.10g}"

    def __str__(self) -> str:
        return self.name + self.condition


def parse_bar(text: str) -> Bar:
    match = _BAR.fullmatch(text.strip().strip("'\""))
    if not match or not match["name"].strip() or match["name"].endswith(tuple("!<>=")):
        raise EvaltuiError(
            f"{text!r} is not a bar. Write a score, a sign and a number, in quotes so that the "
            "shell leaves the sign alone: 'faithfulness>=0.8' or 'toxicity<0.2'."
        )
    value = float(match["value"].replace(",", ".")) / (100 if match["percent"] else 1)
    sign = _SIGNS.get(match["sign"], match["sign"])
    return Bar(match["name"].strip(), sign, round(value, 10), bool(match["percent"]))


def by_score(bars: Iterable[str]) -> dict[str, list[str]]:
    """A score may have two, such as a least and a greatest length."""
    found: dict[str, list[str]] = {}
    for bar in bars:
        found.setdefault(parse_bar(bar).name, []).append(bar)
    return found


def name_words(name: str) -> list[str]:
    """`answerRelevancy`, `Answer Relevancy` and `answer_relevancy` give the same words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def spelled_as(name: str, names: Collection[str]) -> str:
    """The one of `names` that a person meant by `name`, or else `name` itself."""
    if name in names:
        return name
    alike = [other for other in names if name_words(other) == name_words(name)]
    return alike[0] if len(alike) == 1 else name
