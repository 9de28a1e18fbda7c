"""Fit the weights of `checks/claims.py` and `checks/severity.py`, and cross-validate the order.

    python -m benchmarks.fit_severity LABELLED_FOLDER

Both are logistic regressions.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.accuracy import Judged, order
from benchmarks.labelled import RAGTRUTH, RANKED, Labelled, load, overlap
from evaltui.checks import claims, numbers, severity
from evaltui.checks.pipeline import assess, run_checks
from evaltui.checks.rules import Rules
from evaltui.checks.subject import Subject

Sets = dict[str, Labelled]
Fold = Callable[[str, dict[str, Any]], object]


def fit(rows: list[list[float]], targets: list[float]) -> list[float]:
    """Newton's method, with a unit penalty on the squared weights."""
    x, y = np.array(rows), np.array(targets)
    weights = np.zeros(x.shape[1])
    for _ in range(20):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * (p * (1 - p))) @ x + np.eye(len(weights))
        weights += np.linalg.solve(curvature, x.T @ (y - p) - weights)
    return [float(weight) for weight in weights.round(2)]


def sentence_weights(sets: Sets) -> dict[str, float]:
    """The target is the share of a sentence that people marked."""
    rows, targets = [], []
    for case, label in (item for name in RAGTRUTH for item in sets[name]):
        subject = Subject(case, Rules())
        explained = [(finding.start, finding.end) for finding in numbers.find(subject)]
        for reading in claims.read(subject):
            start, end = reading.start, reading.end
            if not overlap(start, end, explained):
                rows.append(reading.features)
                targets.append(overlap(start, end, label["spans"]) / (end - start))
    return dict(zip(claims.WEIGHTS, fit(rows, targets), strict=True))


def case_weights(sets: Sets) -> dict[str, float]:
    """Each set gets a base of its own, since only the order within a run matters."""
    rows, targets = [], []
    for name, labelled in sets.items():
        for case, label in labelled:
            findings = run_checks(case, Rules()).findings
            if all(finding.counts_as != "fault" for finding in findings):
                rows.append(severity.features(findings) + [float(name == n) for n in RANKED])
                targets.append(float(label["bad"]))
    return dict(zip(severity.WEIGHTS, fit(rows, targets), strict=False))


def refit(sets: Sets) -> None:
    claims.WEIGHTS.update(sentence_weights(sets))
    severity.WEIGHTS.update(case_weights(sets))


def cross_validated(sets: Sets, fold_of: Fold) -> str:
    """Each case is ranked by weights that were fitted without its fold."""
    judged: dict[str, Judged] = {name: [] for name in sets}
    for fold in dict.fromkeys(fold_of(n, label) for n in sets for _, label in sets[n]):
        refit({n: [item for item in sets[n] if fold_of(n, item[1]) != fold] for n in sets})
        for name, labelled in sets.items():
            left_out = (item for item in labelled if fold_of(name, item[1]) == fold)
            judged[name] += [(case, label, assess(case, Rules())) for case, label in left_out]
    aurocs, tops = zip(*map(order, judged.values()), strict=True)
    return f"mean AUROC {fmean(aurocs):.3f}, bad in the top tenth {fmean(tops):.3f}"


def measure(root: Path) -> Iterator[tuple[str, str]]:
    sets = {name: load(root / name) for name in RANKED}
    refit(sets)
    yield from ((f"claims: {name}", str(weight)) for name, weight in claims.WEIGHTS.items())
    yield from ((f"severity: {name}", str(weight)) for name, weight in severity.WEIGHTS.items())
    yield "five folds by document", cross_validated(sets, lambda _, x: int(x["doc"], 16) % 5)
    yield "one set left out", cross_validated(sets, lambda name, _: name)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for what, figure in measure(Path(sys.argv[1])):
        print(f"{what:34} {figure}")
