"""pass^k: the chance that k trials of one case all pass."""

import numpy as np

from evaltui.measure.estimate import ALONE, Floats
from evaltui.measure.measures import Measure, measure
from evaltui.measure.table import Results
from evaltui.model import Scale

_EVERY_K_UP_TO = 4


def pass_k(results: Results) -> dict[int, Measure]:
    """By k, from 1 to the usual number of trials. Empty where most cases were tried once."""
    return {k: measure(results, column, Scale()) for k, column in pass_k_columns(results).items()}


def pass_k_columns(results: Results) -> dict[int, Floats]:
    """Each trial holds its case's figure: of all ways to pick k of its trials, those that pass.

    An unchecked trial is left out, as it is of the pass rate.
    """
    table = results.table
    if table.repeats is None:
        return {}
    at = results.having(table.passed).at
    groups = np.where(table.repeats[at] == ALONE, -1 - at, table.repeats[at])
    _, case, tried = np.unique(groups, return_inverse=True, return_counts=True)
    usual = int(np.sort(tried)[len(tried) // 2]) if len(tried) else 0
    passed = np.bincount(case, table.passed[at])
    columns, share = {1: table.passed} if usual > 1 else {}, passed / tried
    for k in range(2, usual + 1):
        share *= np.maximum(passed - k + 1, 0) / np.maximum(tried - k + 1, 1)
        if k <= _EVERY_K_UP_TO or k == usual or k.bit_count() == 1:
            columns[k] = np.full(len(table), np.nan)
            columns[k][at] = np.where(tried >= k, share, np.nan)[case]
    return columns
