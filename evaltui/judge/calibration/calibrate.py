"""Hold an automatic score to people's reviews, minding how those were drawn."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from statistics import fmean
from typing import Any, Literal, NamedTuple

from evaltui.ingest import selecting
from evaltui.judge.calibration import confusion, corrected_rate
from evaltui.judge.calibration import threshold as judge_line
from evaltui.judge.calibration.confusion import ConfusionMatrix
from evaltui.judge.calibration.corrected_rate import Stratum
from evaltui.judge.calibration.threshold import Judge
from evaltui.measure import agreement
from evaltui.measure.agreement import Figure
from evaltui.model import Criterion, Score
from evaltui.review import audit, opinions
from evaltui.review.opinions import Answer
from evaltui.store import cases, listing, people
from evaltui.store.people import Rating
from evaltui.stored import Run, View, run_of
from evaltui.workspace import Workspace

Basis = Literal["all", "audit", "hand-picked", "imported", "mixed", "none"]


class Options(NamedTuple):
    score: str | None = None
    criterion: str | None = None
    threshold: float | None = None
    all_reviews: bool = False  # not only the audit's


class Point(NamedTuple):
    """An answer that both people and the judge have scored."""

    answer: Answer
    value: float
    passed: bool  # by the judge
    length: int


class Ceiling(NamedTuple):
    """How far people agree among themselves."""

    n: int
    alpha: float | None
    verdict_alpha: float | None
    person: float | None  # Pearson's r of one person with the mean of the others
    judge: float | None  # and of the judge with those same means


class AuditedRate(NamedTuple):
    true: Figure
    audited: int
    audit_alone: float
    judge_alone: float | None


class Calibration:
    def __init__(self, ws: Workspace, view: View, options: Options) -> None:
        selecting.prepare(ws, view)
        found = listing.runs_of(ws.db, view)
        self.name = opinions.title(found, view)
        name = judge_line.resolve(ws, found, options.score)
        every = opinions.ratings_in(ws, View(view.runs))
        self.criteria = opinions.criteria_in(every)
        self.criterion = options.criterion or _namesake(name, self.criteria)
        ratings = opinions.on_criterion(every, self.criterion)

        reviewed = {rating.row: rating.digest for rating in ratings}
        sample, self.skipped = _random_sample(ws, found, reviewed)
        if view.filter:
            within = {rating.row for rating in people.ratings(ws.db, view, ws.reviewer)}
            reviewed = {row: digest for row, digest in reviewed.items() if row in within}
            sample &= within
        sizes = people.value_counts(ws.db, view, ws.reviewer, name)
        self.cases = sum(size for *_, size in sizes)
        used = sample if sample and not options.all_reviews else reviewed.keys()
        ratings = [rating for rating in ratings if rating.row in used]
        answers = opinions.answers(ws, ratings)
        self.basis = _basis(ratings, sample, len(used), self.cases)
        self.left_out = len(set(reviewed.values())) - len(answers)  # outside the audit

        measured = people.measured(ws.db, view, name, list(used))
        scores = {s.row: s.scores[name] for s in cases.load(ws.db, used) if name in s.scores}
        self.scale = _people_scale(ws, ratings)  # where they used just one
        self.judge = judge_line.judge_of(
            ws, found, name, list(scores.values()), self.scale, options.threshold
        )
        self.points, self.unscored = _points(self.judge, answers, reviewed, measured, scores)
        audited = [(*measured[row][:2], answers[reviewed[row]].team.passed) for row in sample]
        self.pass_rate = _pass_rate(self.judge, sizes, audited)
        self._compare_verdicts(self.judge, self.points)
        self._compare_scores(self.judge, self.points)

    def _compare_verdicts(self, judge: Judge, points: Sequence[Point]) -> None:
        verdicts = [(point.answer.team.passed, point.passed) for point in points]
        self.counts = ConfusionMatrix.of(verdicts)
        self.kappa = agreement.kappa(verdicts)
        self.trust = confusion.trust(self.counts)
        scored = [(judge.better(point.value), point.answer.team.passed) for point in points]
        self.best = confusion.best_threshold(scored)

    def _compare_scores(self, judge: Judge, points: Sequence[Point]) -> None:
        """With people's mean score, or else with their share of passes."""
        with_score = [(p, p.answer.team.score) for p in points if p.answer.team.score is not None]
        self.by_scores = 2 * len(with_score) >= max(1, len(points))
        shares = [(point, fmean(_ratings_of(point.answer, False))) for point in points]
        self.correlated = with_score if self.by_scores else shares
        judged = [judge.better(point.value) for point, _ in self.correlated]
        rated = [mean for _, mean in self.correlated]
        self.pearson = agreement.pearson(judged, rated)
        self.spearman = agreement.spearman(judged, rated)
        levels = [(level(a), level(b)) for a, b in zip(judged, rated, strict=True)]
        alike = self.by_scores and judge.shares_scale(self.scale)
        self.weighted_kappa = agreement.kappa(levels) if alike else None
        self.length = confusion.length_bias([p.length for p, _ in self.correlated], judged, rated)
        self.ceiling = _ceiling(judge, points, self.by_scores)

    @property
    def is_fair(self) -> bool:
        return self.basis in ("all", "audit")

    @property
    def surprising(self) -> list[int]:
        """Where the judge contradicts people, the most confidently first."""
        wrong = [point for point in self.points if point.passed != point.answer.team.passed]
        wrong.sort(key=lambda point: -abs(point.value - self.judge.bar.value))
        return [point.answer.row for point in wrong]


def surprising(ws: Workspace, ids: tuple[int, ...], options: Options) -> list[int]:
    """Where this score contradicts any review, then whatever else `is:surprising` finds."""
    every = Calibration(ws, View(ids), options._replace(all_reviews=True))
    return list(dict.fromkeys([*every.surprising, *selecting.rows(ws, View(ids, "is:surprising"))]))


def _namesake(score: str, criteria: Sequence[str]) -> str | None:
    """A judge's `support.accuracy` is held to people's `accuracy`."""
    own = score.rpartition(".")[2].casefold()
    return next((name for name in criteria if name.casefold() == own), None)


def _random_sample(
    ws: Workspace, found: Sequence[Run], reviewed: Mapping[int, str]
) -> tuple[set[int], int]:
    """Empty where a run lacks its part of it: one run's audit says nothing of another."""
    parts = [
        (some.rows, len(some.skipped))
        for run in found
        for own in [{row: d for row, d in reviewed.items() if run_of(row) == run.id}]
        for some in [audit.sample(ws, run, own, own)]
    ]
    sizes = [(len(rows), run.cases) for (rows, _), run in zip(parts, found, strict=True)]
    share = sum(n for n, _ in sizes) / max(1, sum(total for _, total in sizes))
    if any(abs(n - share * total) > 2 + share * total / 4 for n, total in sizes):
        return set(), 0
    return {row for rows, _ in parts for row in rows}, sum(skipped for _, skipped in parts)


def _basis(ratings: Sequence[Rating], sample: Collection[int], used: int, total: int) -> Basis:
    if not used:
        return "none"
    if used == len(sample):
        return "all" if used == total else "audit"
    if sample:
        return "mixed"
    return "imported" if all(rating.drawn == "imported" for rating in ratings) else "hand-picked"


def _people_scale(ws: Workspace, ratings: Sequence[Rating]) -> Criterion | None:
    names = {rating.criterion for rating in ratings if rating.score is not None}
    scales = [opinions.scale_of(ws, name) for name in sorted(names, key=str)]
    ends = {(scale.ends, scale.passing) for scale in scales}
    return scales[0] if len(ends) == 1 else None


def _points(
    judge: Judge,
    answers: Mapping[str, Answer],
    reviewed: Mapping[int, str],
    measured: Mapping[int, tuple[float | None, float, int]],
    scores: Mapping[int, Score],
) -> tuple[list[Point], list[int]]:
    """Copies of one answer count once, at the mean of the judge's scores."""
    values: dict[str, dict[int, float]] = defaultdict(dict)
    for row, (value, *_) in measured.items():
        if value is not None:
            values[reviewed[row]][row] = value
    points = []
    for digest, by_row in values.items():
        value = fmean(by_row.values())
        own = {scores[row].passed for row in by_row} if judge.own_verdicts else set()
        passed = own == {True} or (own != {False} and judge.bar.holds(value))
        points.append(Point(answers[digest], value, passed, measured[min(by_row)][2]))
    return points, [answer.row for digest, answer in answers.items() if digest not in values]


def _ratings_of(answer: Answer, by_scores: bool) -> list[float]:
    if by_scores:
        return [own.score for own in answer.each.values() if own.score is not None]
    return [float(own.passed) for own in answer.each.values()]


def level(value: float) -> int:
    return int(value + 0.5)


def _ceiling(judge: Judge, points: Sequence[Point], by_scores: bool) -> Ceiling | None:
    units = [(p, given) for p in points if len(given := _ratings_of(p.answer, by_scores)) > 1]
    if len(units) < 2:
        return None
    own = [one for _, given in units for one in given]
    others = [(sum(given) - one) / (len(given) - 1) for _, given in units for one in given]
    judged = [judge.better(point.value) for point, given in units for _ in given]
    return Ceiling(
        len(units),
        agreement.alpha([given for _, given in units], "ordinal"),
        agreement.alpha([_ratings_of(point.answer, False) for point in points], "nominal"),
        agreement.correlation(own, others),
        agreement.correlation(judged, others),
    )


def _pass_rate(
    judge: Judge,
    sizes: Sequence[tuple[float | None, float, int]],
    audited: Sequence[tuple[float | None, float, bool]],
) -> AuditedRate | None:
    def group(value: float | None, weight: float) -> tuple[bool | None, float]:
        return None if value is None else judge.bar.holds(value), weight

    whole: Counter[tuple[bool | None, float]] = Counter()
    for value, weight, size in sizes:
        whole[group(value, weight)] += size
    seen = Counter((group(value, weight), passed) for value, weight, passed in audited)
    strata = [
        Stratum(size, seen[key, True] + seen[key, False], seen[key, True], key[1])
        for key, size in whole.items()
    ]
    if not (true := corrected_rate.estimate(strata)):
        return None
    passes, fails = (
        sum(size * weight for (said, weight), size in whole.items() if said is verdict)
        for verdict in (True, False)
    )
    return AuditedRate(
        true,
        len(audited),
        sum(w for _, w, passed in audited if passed) / sum(w for _, w, _ in audited),
        passes / (passes + fails) if passes + fails else None,
    )


def as_json(found: Calibration, sentence: str, warnings: Sequence[str]) -> dict[str, Any]:
    judge, counts, best, rate = found.judge, found.counts, found.best, found.pass_rate
    figures = {
        "pearson": found.pearson,
        "spearman": found.spearman,
        "kappa": found.kappa,
        "weighted_kappa": found.weighted_kappa,
        "tpr": counts.tpr,
        "tnr": counts.tnr,
        "pass_rate": rate and rate.true,
    }
    return {
        "score": judge.name,
        "criterion": found.criterion,
        "n": len(found.points),
        **{name: figure and figure.value for name, figure in figures.items()},
        "intervals": {name: figure and figure[1:] for name, figure in figures.items()},
        "confusion": counts._asdict(),
        "passes_at": str(judge.bar),
        "best_threshold": best
        and {"passes_at": str(judge.bar_at(judge.better(best.value))), "kappa": best.kappa},
        "people": found.ceiling and found.ceiling._asdict(),
        "length": found.length and found.length._asdict(),
        "sample": found.basis,
        "unscored": len(found.unscored),
        "left_out": found.left_out,
        "trust": found.trust.verdict if found.is_fair else "unclear",
        "summary": sentence,
        "warnings": warnings,
    }
