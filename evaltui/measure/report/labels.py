"""A classifier's accuracy, precision, recall and confusion matrix."""

from collections import defaultdict
from operator import eq
from typing import NamedTuple

from evaltui.measure.results import Results, Table, joined

NO_LABEL = "(other)"  # an error, prose, or a label that no reference has
_FEW_LABELS = 10
_MOST_LABELS = 1000


class LabelScore(NamedTuple):
    expected: Results
    predicted: Results
    precision: float | None  # None where it was never predicted
    recall: float
    f1: float


class Labels(NamedTuple):
    results: Results
    accuracy: float
    macro_f1: float
    scores: dict[str, LabelScore]  # commonest first
    confusion: dict[tuple[str, str], Results]  # by expected and predicted label


def is_classification(table: Table) -> bool:
    """Whether the references are labels. Short answers to open questions rarely come twice."""
    labels = table.reference_label
    size = len(labels) - labels.count(None)
    if not size or 2 * size < sum(map(eq, table.length_ratio, table.length_ratio)):
        return False
    few = len(set(labels) - {None}) <= min(_MOST_LABELS, max(_FEW_LABELS, size / 2))
    return few and any(None not in both for both in zip(labels, table.label, strict=True))


def score_labels(results: Results, known: frozenset[str]) -> Labels | None:
    """`known` are the labels that the whole run expects."""
    table = results.table
    guesses = (guess if guess in known else NO_LABEL for guess in results.of(table.label))
    cells = results.grouped(zip(results.of(table.reference_label), guesses, strict=True))
    confusion = {(t, g): some for (t, g), some in cells.items() if t is not None and g is not None}
    if not confusion:
        return None
    rows: dict[str, list[Results]] = defaultdict(list)
    columns: dict[str, list[Results]] = defaultdict(list)
    for (truth, guess), some in confusion.items():
        rows[truth].append(some)
        columns[guess].append(some)
    hits = {truth: some.weight() for (truth, guess), some in confusion.items() if truth == guess}
    scores = {
        label: _score(joined(table, rows[label]), joined(table, columns[label]), hits.get(label, 0))
        for label in sorted(rows, key=lambda label: (-sum(map(len, rows[label])), label))
    }
    every = joined(table, (score.expected for score in scores.values()))
    macro_f1 = sum(score.f1 for score in scores.values()) / len(scores)
    return Labels(every, sum(hits.values()) / every.weight(), macro_f1, scores, confusion)


def _score(expected: Results, predicted: Results, hits: float) -> LabelScore:
    truths, guesses = expected.weight(), predicted.weight()
    precision = hits / guesses if guesses else None
    return LabelScore(expected, predicted, precision, hits / truths, 2 * hits / (truths + guesses))
