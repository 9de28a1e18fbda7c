"""A bar that a score has to clear, such as `faithfulness>=0.8` or `grade=good|adequate`."""

import operator
import re
from collections.abc import Collection, Iterable

from msgspec import Struct

from evaltui.errors import EvaltuiError
from evaltui.model import Score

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
_GRADE_BAR = re.compile(r"(?P<name>[^<>=≥≤!]+)==?\s*(?P<grades>[^<>=≥≤\s][^=]*)")


class Bar(Struct, frozen=True):
    name: str
    sign: str
    value: float
    is_share: bool = False  # it was written with %
    grades: tuple[str, ...] = ()  # those that pass, in place of a sign and a value

    def clears(self, score: Score) -> bool | None:
        """None where the score has nothing to hold to this bar."""
        if not self.grades:
            return None if score.value is None else self.holds(score.value)
        return is_among(score.label, self.grades) if score.label else None

    def holds(self, value: float) -> bool:
        # Rounded, so that a mean of 0.7999999999999999 clears a bar of 0.8.
        return bool(_TESTS[self.sign](round(value, 10), self.value))

    def on_scale(self, high: float) -> "Bar":
        """80% of a score out of 100 is 80. As 0.8, everything would clear it."""
        value = round(self.value * max(high, 1), 10) if self.is_share else self.value
        return Bar(self.name, self.sign, value, grades=self.grades)

    @property
    def condition(self) -> str:
        return f"={'|'.join(self.grades)}" if self.grades else f"{self.sign}{self.value:.10g}"

    def __str__(self) -> str:
        return self.name + self.condition


def parse_bar(text: str) -> Bar:
    match = _BAR.fullmatch(text.strip().strip("'\""))
    if not match or not match["name"].strip() or match["name"].endswith(tuple("!<>=")):
        raise EvaltuiError(
            f"{text!r} is not a bar. Write a score, a sign and a number, in quotes so that the "
            "shell leaves the sign alone: 'faithfulness>=0.8' or 'toxicity<0.2'. "
            "A pass bar can also name grades: 'grade=good|adequate'."
        )
    value = float(match["value"].replace(",", ".")) / (100 if match["percent"] else 1)
    sign = _SIGNS.get(match["sign"], match["sign"])
    return Bar(match["name"].strip(), sign, round(value, 10), bool(match["percent"]))


def parse_pass_bar(text: str) -> Bar:
    """A bar for single cases, which may name grades. One for a mean takes only a number."""
    bare = text.strip().strip("'\"")
    match = None if _BAR.fullmatch(bare) else _GRADE_BAR.fullmatch(bare)
    listed = (grade.strip(" '\"") for grade in match["grades"].split("|")) if match else ()
    if match and (grades := tuple(filter(None, listed))):
        return Bar(match["name"].strip(), "==", 0, grades=grades)
    return parse_bar(text)


def is_among(grade: str, grades: Iterable[str]) -> bool:
    return grade.casefold() in map(str.casefold, grades)


def by_score(bars: Iterable[str]) -> dict[str, list[str]]:
    """A score may have two, such as a least and a greatest length."""
    found: dict[str, list[str]] = {}
    for bar in bars:
        found.setdefault(parse_pass_bar(bar).name, []).append(bar)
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
