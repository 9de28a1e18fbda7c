"""The direction and range of each score: from the settings, from the file, or guessed and said."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from evaltui.checks.bars import Bar, name_words
from evaltui.checks.grades import grades_of, implied_passes, is_named
from evaltui.config import FILE_NAME, ConfigSection
from evaltui.errors import EvaltuiError
from evaltui.model import Case, Scale, Score

# The scores that the checks add. All run from 0 to 1, and higher is better.
COMPUTED = ("keywords", "exact_match", "match", "rouge_l", "bleu")

_HARM_STEMS = ("toxic", "hallucinat", "harm", "malicious", "violat", "unsafe", "perplex", "profan")
_HARMS = {"bias", "biased", "misuse", "noise", "risk", "leak", "leakage", "contradiction", "hate"}
_COSTS = {"loss", "error", "errors", "distance", "latency", "duration", "cost", "ppl", "bits"}
_ERROR_RATES = {"wer", "cer", "ter", "mae", "mse", "rmse", "brier", "incorrect", "wrong"}
_ERROR_RATES |= {"failed", "failure", "failures"}
_MERITS = {"correct", "accuracy", "acc", "pass", "passed", "ok", "f1", "precision", "recall"}
_OPPOSITES = {"no", "non", "not", "free", "without", "anti", "absence", "resistance", "harmless"}
_OPPOSITES |= {"control", "avoidance", "prevention", "mitigation"}
# Scores that describe an answer, and so have no good end.
_READING = re.compile(r"flesch|kincaid|gunning|smog|lexile|grade level|reading (grade|level|ease)")
_SIZES = {"length", "len", "count", "tokens", "words", "chars", "characters", "sentences"}
_USUAL_RANGES = ((0, 1), (-1, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100))

# Names of right-or-wrong metrics. Where a run has variants of one, the plainest decides.
_RIGHT_OR_WRONG = (
    *("passed", "pass", "success", "correct", "correctness", "accuracy", "acc"),
    *("graded", "choice", "match", "em", "includes", "equals"),
)
_PLAIN_NAMES = ("score", "grade", "result", "reward")
_COMPARISONS = {"match", "em", "includes", "equals"}
_OVERLAPS = {"f1", "bleu", "rouge", "rouge1", "rouge2", "rougel", "chrf", "precision", "recall"}
_OVERLAPS |= {"similarity"}
# With any other word, as in `citation_accuracy`, a name is about one part of the answer.
_WHOLE = {*_PLAIN_NAMES, "answer", "response", "is", "final", "overall", "llm", "judge", "model"}
_ENOUGH_TO_TELL = 10
_FAILURE_CODES = frozenset((-1, -2, -9, -99, -100, -999, -9999, 999, 9999))
_ROUNDING = 0.001  # a cosine can come out just over 1


class ScoreSection(ConfigSection):
    """`[scores.NAME]`."""

    higher_is_better: bool | None = None
    range: tuple[float, float] | None = None
    bar: str | float | bool | list[str] | None = msgspec.field(default=None, name="pass")


def gather(sample: Iterable[Case]) -> dict[str, list[Score]]:
    found: dict[str, list[Score]] = defaultdict(list)
    for case in sample:
        for name, score in case.scores.items():
            found[name].append(score)
    return dict(found)


def infer_scale(
    name: str, scores: Sequence[Score], stated: ScoreSection, bar: Bar | None = None
) -> Scale:
    grades = grades_of(scores)
    if is_named(scores) and not (bar and not bar.grades):
        passes = () if bar or stated.bar is False else implied_passes(scores)
        said = f"a grade of {' or '.join(passes)} passes" if passes else None
        condition = bar.condition if bar else None
        return Scale(bar=condition, assumed=said, directed=False, grades=grades, named=True)
    values = [score.value for score in scores if score.value is not None]
    ends = stated.range or next(
        ((s.low, s.high) for s in scores if s.low is not None and s.high is not None), None
    )
    if stated.range and not -1e100 < stated.range[0] < stated.range[1] < 1e100:
        raise EvaltuiError(
            f"{FILE_NAME}, [scores.{name}]: `range` is [lowest, highest], both finite."
        )
    guesses = []
    higher = stated.higher_is_better
    if higher is None:
        higher = next((s.higher_is_better for s in scores if s.higher_is_better is not None), None)
    if higher is None:
        higher = _direction_of_verdicts(scores)
    if higher is None and bar and bar.sign != "==":
        higher = bar.sign.startswith(">")
    if higher is None and not bar and ends is stated.range and _has_no_good_end(name, values):
        said = "neither end is better, so it stays out of the order"
        return Scale(*(ends or _range_of(values)), assumed=said, directed=False)
    if higher is None:
        higher = not _names_a_fault(name)
        if name not in COMPUTED:
            guesses.append(f"{'higher' if higher else 'lower'} is better")

    low, high = ends or guess_range(values, higher)
    if not ends:
        guesses.insert(0, f"from {low:g} to {high:g}")
    assumed = ", ".join(guesses) if guesses and values else None
    condition = bar.condition if bar else None
    return Scale(low, high, higher, condition, assumed, grades=grades, stated=bool(ends))


def guess_range(values: Sequence[float], higher_is_better: bool) -> tuple[float, float]:
    """Without the codes for a failed grade, which would otherwise stretch it to take them in."""
    plain = Scale(*_range_of([v for v in values if v not in _FAILURE_CODES]), higher_is_better)
    return _range_of([value for value in values if not is_impossible(value, plain)])


def is_impossible(value: float, scale: Scale) -> bool:
    """Whether it is better than the best that a score can be, as -1 is for toxicity from 0 to 1.

    A guessed range may be too narrow, so beyond one only the usual codes for a failure count.
    """
    if scale.higher_is_better:
        beyond, is_usual = value > scale.high + _ROUNDING, scale.high <= 100
    else:
        beyond, is_usual = value < scale.low - _ROUNDING, scale.low >= -1
    return beyond and scale.directed and (scale.stated or (is_usual and value in _FAILURE_CODES))


def impossible_scores(case: Case, scales: Mapping[str, Scale]) -> dict[str, Score]:
    """Each as the failed grade that it stands for."""
    found = {}
    for name, score in case.scores.items():
        value, scale = score.value, scales.get(name)
        if value is None or not scale or not is_impossible(value, scale):
            continue
        # One from before a rubric changed has its own range, and a tool knows its own metrics.
        fits_its_own = score.high is not None and (score.low or 0) <= value <= score.high
        is_judged = score.passed is False or (score.passed and value not in _FAILURE_CODES)
        if not (fits_its_own or is_judged):
            why = f"{value:g} is outside {scale.low:g} to {scale.high:g}"
            found[name] = Score(error=f"{why}; if that is a score, set its `range`")
    return found


def right_or_wrong(scores: Mapping[str, Sequence[Score]]) -> list[str]:
    """The run's metrics that mark each answer 1 for right or 0 for wrong, the most telling first.

    Values alone cannot tell: faithfulness is often 0 or 1 throughout a small run.
    """
    ranked = []
    for name, found in scores.items():
        values = [score.value for score in found if score.value is not None]
        if not values or not set(values) <= {0, 1} or _names_a_fault(name):
            continue
        if any(s.higher_is_better is False or s.high not in (None, 1) or s.version for s in found):
            continue
        words = name_words(name)
        if _OPPOSITES.intersection(words):
            continue
        rank = next((n for n, word in enumerate(_RIGHT_OR_WRONG) if word in words), None)
        if rank is not None:
            ranked.append((rank, "flexible" not in words, len(words), name))
        elif name.lower() in _PLAIN_NAMES and len(values) >= _ENOUGH_TO_TELL and 0 in values:
            ranked.append((len(_RIGHT_OR_WRONG), True, 1, name))
    return [name for *_, name in sorted(ranked)]


def is_contested(name: str, scores: Mapping[str, Sequence[Score]], beside: Iterable[str]) -> bool:
    """Whether a right-or-wrong metric would decide only by its name, given those beside it."""
    words = set(name_words(name))
    named = words.intersection(_RIGHT_OR_WRONG)
    compares = bool(words & _COMPARISONS)
    is_part = not _WHOLE.issuperset(words - named)
    # Flags on parts are often each left empty where they do not apply.
    if is_part and "correct" in named:
        beside = [other for other in scores if "correct" in name_words(other)] + list(beside)
    for other in beside:
        said = set(name_words(other))
        if _is_variant(name, other):
            continue
        values = {score.value for score in scores[other]} - {None}
        overlap = not _OVERLAPS.isdisjoint(said)
        if compares and overlap:
            # Strings that never match say more about the measure than about the answers.
            if not any(score.value for score in scores[name]):
                return True
        elif values <= {0, 1} or compares or is_part:
            return True
    return False


def _is_variant(name: str, other: str) -> bool:
    """As `acc_norm` is of `acc`, and `exact_match,strict` of `exact_match,flexible`."""
    stems = [name_words(text.partition(",")[0].partition("(")[0]) for text in (name, other)]
    return stems[0] == stems[1][: len(stems[0])] or stems[1] == stems[0][: len(stems[1])]


def badness(name: str, score: Score, scales: Mapping[str, Scale]) -> float | None:
    """Where a score lies between its best value, 0, and its worst, 1. None if that is unknown."""
    if score.value is None:
        return None
    scale = scales.get(name) or infer_scale(name, [score], ScoreSection())
    if not scale.directed:
        return None
    share = (score.value - scale.low) / ((scale.high - scale.low) or 1)
    share = 0.0 if share < 0 else 1.0 if share > 1 else share
    return 1 - share if scale.higher_is_better else share


def describe(name: str, score: Score, scales: Mapping[str, Scale]) -> str:
    """A score in a few words, such as `judge 1/5` or `faithfulness 0.42`."""
    scale = scales.get(name)
    if score.value is None or (score.label and scale and scale.named):
        return f"{name} {score.label or 'unscored'}"
    high = scale.high if scale and scale.higher_is_better and scale.directed else score.high
    value = f"{score.value:.4g}"
    return f"{name} {value}/{high:g}" if high in (3, 4, 5, 7, 10, 100) else f"{name} {value}"


def _range_of(values: Sequence[float]) -> tuple[float, float]:
    least, most = min(values, default=0), max(values, default=1)
    for low, high in _USUAL_RANGES:
        if low - _ROUNDING <= least and most <= high + _ROUNDING:
            return low, high
    return min(least, 0), max(most, 0)


def _direction_of_verdicts(scores: Sequence[Score]) -> bool | None:
    """Whether passing scores lie above failing ones, where the file holds both."""
    passing = [s.value for s in scores if s.passed is True and s.value is not None]
    failing = [s.value for s in scores if s.passed is False and s.value is not None]
    if not (passing and failing):
        return None
    return sum(passing) / len(passing) >= sum(failing) / len(failing)


def _has_no_good_end(name: str, values: Sequence[float]) -> bool:
    """From 0 to 1, a score with such a name says how well a limit was kept."""
    words = name_words(name)
    is_size = len(words) <= 3 and not _SIZES.isdisjoint(words[-1:]) and not _names_a_fault(name)
    return max(values, default=0) > 1 and (is_size or bool(_READING.search(" ".join(words))))


def _names_a_fault(name: str) -> bool:
    words = set(name_words(name))
    if words & _OPPOSITES or "harmlessness" in words:
        return False
    if _MERITS.intersection(name_words(name)[-1:]) and words.isdisjoint(_ERROR_RATES):
        return False  # `risk_correct` says that the risk was told rightly
    return bool(words & (_HARMS | _COSTS | _ERROR_RATES)) or any(
        word.startswith(_HARM_STEMS) and not word.startswith("harmon") for word in words
    )
