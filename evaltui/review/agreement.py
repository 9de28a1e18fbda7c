"""How far reviewers agree with each other: on pass or fail, and on each criterion's scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from evaltui.ingest import selecting
from evaltui.measure import agreement
from evaltui.measure.agreement import Figure
from evaltui.review import opinions
from evaltui.review.events import case_refs
from evaltui.review.opinions import Answer
from evaltui.store import listing
from evaltui.store.people import Rating
from evaltui.stored import View
from evaltui.workspace import Workspace

FAR_APART = 2  # levels


class Unit(NamedTuple):
    """One thing that was rated, with each reviewer's rating."""

    row: int
    ratings: dict[str, float]

    @property
    def gap(self) -> float:
        return max(self.ratings.values()) - min(self.ratings.values())


class ReviewerPair(NamedTuple):
    reviewers: tuple[str, str]
    n: int
    kappa: Figure | None  # with quadratic weights
    linear: Figure | None
    differ: list[int]  # cases, the furthest apart first
    same: float  # the share of equal ratings


class RatingAgreement(NamedTuple):
    """Agreement on one criterion's scores or, with no name, on pass and fail."""

    name: str | None
    units: list[Unit]  # those with two ratings or more, the furthest apart first
    alpha: float | None
    interval_alpha: float | None
    pairs: list[ReviewerPair]  # those with the most in common first

    @property
    def kappa(self) -> float | None:
        """The mean over pairs, each counting for what it has in common."""
        known = [(pair.kappa.value, pair.n) for pair in self.pairs if pair.kappa]
        return sum(k * n for k, n in known) / sum(n for _, n in known) if known else None

    def apart(self, by: float) -> list[int]:
        return list(dict.fromkeys(unit.row for unit in self.units if unit.gap >= by))


class Agreement(NamedTuple):
    name: str
    answers: list[Answer]
    verdicts: RatingAgreement
    scores: list[RatingAgreement]
    not_blind: int  # shared answers with a review that was made with others' verdicts on screen
    criteria: list[str]


def build(ws: Workspace, view: View, criterion: str | None = None) -> Agreement:
    selecting.prepare(ws, view)
    every = opinions.ratings_in(ws, view)
    ratings = opinions.on_criterion(every, criterion)
    answers = opinions.answers(ws, ratings)
    rated: dict[str, dict[tuple[str, int | None], Unit]] = defaultdict(dict)
    for r in ratings if criterion else every:
        if r.score is not None:
            unit = rated[r.criterion or "score"].setdefault((r.digest, r.item), Unit(r.row, {}))
            unit.ratings[r.reviewer] = r.score
    scores = [_question(name, list(units.values())) for name, units in sorted(rated.items())]
    verdicts = [
        Unit(answer.row, {name: float(own.passed) for name, own in answer.each.items()})
        for answer in answers.values()
    ]
    return Agreement(
        opinions.title(listing.runs_of(ws.db, view), view),
        list(answers.values()),
        _question(None, verdicts),
        [question for question in scores if question.units],
        _not_blind(ratings, answers),
        opinions.criteria_in(every),
    )


def _not_blind(ratings: Sequence[Rating], answers: Mapping[str, Answer]) -> int:
    reviewers = defaultdict(set)
    for rating in ratings:
        if not rating.blind and rating.drawn in ("worst", "filter"):
            reviewers[rating.digest].add(rating.reviewer)
    return sum(len(answers[digest].each) > 1 for digest in reviewers)


def _question(name: str | None, units: Sequence[Unit]) -> RatingAgreement:
    shared = sorted((unit for unit in units if len(unit.ratings) > 1), key=lambda unit: -unit.gap)
    values = [list(unit.ratings.values()) for unit in shared]
    common: dict[tuple[str, str], list[tuple[int, float, float]]] = defaultdict(list)
    for row, ratings in shared:
        for one, other in combinations(sorted(ratings), 2):
            common[one, other].append((row, ratings[one], ratings[other]))
    pairs = sorted(map(_pair, common, common.values()), key=lambda p: (-p.n, p.reviewers))
    ordinal, interval = agreement.alpha(values, "ordinal"), agreement.alpha(values, "interval")
    return RatingAgreement(name, shared, ordinal, interval, pairs)


def _pair(names: tuple[str, str], common: list[tuple[int, float, float]]) -> ReviewerPair:
    values = [(a, b) for _, a, b in common]
    differ = [row for row, a, b in sorted(common, key=lambda c: -abs(c[1] - c[2])) if a != b]
    return ReviewerPair(
        names,
        len(values),
        agreement.kappa(values),
        agreement.kappa(values, power=1),
        list(dict.fromkeys(differ)),
        1 - len(differ) / len(values),
    )


def as_json(ws: Workspace, found: Agreement) -> dict[str, Any]:
    """The headline figures are those of the only criterion, or else of pass and fail."""

    def question(asked: RatingAgreement) -> dict[str, Any]:
        return {
            "n": len(asked.units),
            "alpha": asked.alpha,
            "alpha_interval": asked.interval_alpha,
            "kappa": asked.kappa,
            "pairs": [
                {
                    "reviewers": pair.reviewers,
                    "n": pair.n,
                    "kappa": pair.kappa and pair.kappa.value,
                    "interval": pair.kappa and pair.kappa[1:],
                    "kappa_linear": pair.linear and pair.linear.value,
                    "same": pair.same,
                }
                for pair in asked.pairs
            ],
        }

    return {
        "reviewers": sorted({name for answer in found.answers for name in answer.each}),
        **question(found.scores[0] if len(found.scores) == 1 else found.verdicts),
        "verdicts": question(found.verdicts),
        "criteria": {asked.name: question(asked) for asked in found.scores},
        "disagreements": [ref.case_id for ref in case_refs(ws, found.verdicts.apart(1))],
    }
