"""All that a report says of a set of cases."""

from collections.abc import Mapping
from typing import NamedTuple

from evaltui.measure import groups
from evaltui.measure.measures import Measure, PassRate, measure, pass_rate
from evaltui.measure.report.labels import Classification, Labelling, classify
from evaltui.measure.table import Results
from evaltui.model import Scale

COLUMNS = ("verdict", "weight", "scores", "checks", "length_ratio", "cost", "latency_ms")


class Summary(NamedTuple):
    results: Results
    rate: PassRate
    scores: dict[str, Measure]
    findings: dict[str, Results]  # commonest first
    flagged: Results  # with any finding
    length_ratio: Measure  # of output to reference, in characters
    cost: Measure
    latency: Measure
    people: dict[str, Measure]  # by criterion
    labels: Classification | None


def summarise(results: Results, scales: Mapping[str, Scale], labels: Labelling | None) -> Summary:
    """`labels` are the run's, if it is a classifier's."""
    table = results.table
    checks = table.coded("checks")
    flagged = results.where(checks.having(bool))
    people = {name: measure(results, column) for name, column in table.people_scores.items()}
    return Summary(
        results=results,
        rate=pass_rate(results),
        scores={name: measure(results, table.scores[name], s) for name, s in scales.items()},
        findings=groups.named(flagged, checks, lambda names: names.split("+")),
        flagged=flagged,
        length_ratio=measure(results, table.number("length_ratio")),
        cost=measure(results, table.number("cost")),
        latency=measure(results, table.number("latency_ms")),
        people={name: found for name, found in people.items() if found.size},
        labels=labels and classify(results, labels),
    )
