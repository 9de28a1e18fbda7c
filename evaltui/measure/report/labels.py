"""A classifier's accuracy, precision, recall and confusion matrix."""

from typing import NamedTuple

import numpy as np

from evaltui.measure.estimate import Ints
from evaltui.measure.table import Results, Table
from evaltui.redact.door import Door
from evaltui.store import cases
from evaltui.workspace import Workspace

NO_LABEL = "(other)"  # an error, prose, or a label that no reference has
_FEW_LABELS = 10
_MOST_LABELS = 1000


class Labelling(NamedTuple):
    """For each case of a table, places in `names`."""

    names: list[str]  # `NO_LABEL` first
    expected: Ints  # 0 where its reference is no label
    predicted: Ints


class LabelScore(NamedTuple):
    expected: Results
    predicted: Results
    precision: float | None  # None where it was never predicted
    recall: float
    f1: float


class Classification(NamedTuple):
    results: Results
    accuracy: float
    macro_f1: float
    scores: dict[str, LabelScore]  # commonest first
    confusion: dict[tuple[str, str], Results]  # by expected and predicted label


def is_classification(table: Table) -> bool:
    """Whether the references are labels. Short answers to open questions rarely come twice."""
    references = table.coded("reference_label")
    labelled = references.codes > 0
    size = np.count_nonzero(labelled)
    if not size or 2 * size < np.count_nonzero(~np.isnan(table.number("length_ratio"))):
        return False
    few = len(references.values) - 1 <= min(_MOST_LABELS, max(_FEW_LABELS, size / 2))
    return bool(few and table.coded("label").codes[labelled].any())


def labelling(ws: Workspace, table: Table, door: Door) -> Labelling:
    """Labels are spelled as their first reference is. A personal detail becomes its stand-in."""
    references, guesses = table.coded("reference_label"), table.coded("label")
    codes, firsts = np.unique(references.codes, return_index=True)
    spelled = references.values[1:]
    for n, stored in enumerate(cases.load(ws.db, table.key[firsts[codes > 0]].tolist())):
        door.learn(stored.case)
        written = "".join(stored.case.reference[:1]).strip()
        if written.casefold() == spelled[n].casefold():
            spelled[n] = written
    places = {label: code for code, label in enumerate(references.values)}
    predicted = np.array([places.get(guess, 0) for guess in guesses.values])[guesses.codes]
    # The same answer in other words, as "B) Paris" is "B".
    predicted = np.where(table.number("scores.match") == 1, references.codes, predicted)
    names = [NO_LABEL, *door.data(spelled)]
    merged = np.array([names.index(name) for name in names])  # two may get one stand-in
    return Labelling(names, merged[references.codes], merged[predicted])


def classify(results: Results, labels: Labelling) -> Classification | None:
    names, results = labels.names, results.where(labels.expected > 0)
    if not results:
        return None
    right = (labels.expected == labels.predicted).astype(float)
    expected, predicted = results.grouped(labels.expected), results.grouped(labels.predicted)
    scores, confusion = {}, {}
    for code in sorted(expected, key=lambda code: (-len(expected[code]), names[code])):
        guessed = predicted.get(code, results[:0])
        precision, recall = guessed.mean(right).value, expected[code].mean(right).value or 0.0
        f1 = 2 * precision * recall / (precision + recall) if precision else 0.0
        scores[names[code]] = LabelScore(expected[code], guessed, precision, recall, f1)
        for guess, some in expected[code].grouped(labels.predicted).items():
            confusion[names[code], names[guess]] = some
    macro_f1 = sum(score.f1 for score in scores.values()) / len(scores)
    return Classification(results, results.mean(right).value or 0.0, macro_f1, scores, confusion)
