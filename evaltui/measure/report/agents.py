"""A report's figures on agents' runs and on repeated trials."""

import json
from collections.abc import Iterator
from typing import Any

from evaltui.checks.registry import check_named
from evaltui.measure import groups
from evaltui.measure.cells import figure, tally
from evaltui.measure.measures import measure
from evaltui.measure.table import FAIL, Results
from evaltui.measure.trials import pass_k
from evaltui.render.amounts import between, number, percent
from evaltui.render.document import Cell, Section, Tile

_MOST_CAUSES = 15


class AgentFigures:
    def __init__(self, results: Results) -> None:
        table, marked = results.table, results.table.coded("marked_calls")
        self.pass_k = pass_k(results)
        self.steps = measure(results, table.number("steps"))
        # By the check and the tool, with a space between.
        self.causes = groups.named(results.where(marked.having(bool)), marked, json.loads)

    def as_json(self) -> dict[str, Any]:
        steps = self.steps
        spread = {"cases": steps.size, "mean": steps.mean}
        if steps.size:
            spread |= zip(("median", "p95"), steps.percentiles(0.5, 0.95), strict=True)
        return {
            "pass_k": {
                str(k): {"value": found.mean, "interval": found.interval}
                for k, found in self.pass_k.items()
            },
            "steps": spread if steps.size else None,
            "marked_calls": [
                {"check": check, "tool": tool, "cases": len(found), "failed": len(_failed(found))}
                for check, tool, found in self._causes()
            ],
        }

    def tiles(self) -> Iterator[Tile]:
        if self.pass_k:
            k = max(self.pass_k)
            cell = figure(percent(self.pass_k[k].mean), self.pass_k[k].results)
            yield Tile(f"pass^{k}", cell, f"all {k} trials pass")
        if self.steps.size:
            median, most = self.steps.percentiles(0.5, 1)
            cell = figure(number(median), self.steps.results)
            yield Tile("Agent steps", cell, f"median; at most {number(most)}")

    def sections(self) -> Iterator[Section]:
        if self.causes:
            rows = [
                [Cell(f"{check_named(check).words}: {tool}"), tally(found), tally(_failed(found))]
                for check, tool, found in self._causes()[:_MOST_CAUSES]
            ]
            more = len(self.causes) - len(rows)
            notes = [f"--json holds {more:,} more."] if more else []
            yield Section("Marked calls", ["", "cases", "failed"], rows, notes)
        if self.pass_k:
            rows = []
            for k, found in self.pass_k.items():
                cell = figure(percent(found.mean), found.results, bar=found.mean)
                rows.append([Cell(f"pass^{k}"), cell, cell.aside(between(found.interval, percent))])
            note = "pass^k is the chance that k trials of a case all pass."
            yield Section("Repeated trials", ["", "share", "range"], rows, [note])

    def _causes(self) -> list[tuple[str, str, Results]]:
        found = [(*name.partition(" ")[::2], results) for name, results in self.causes.items()]
        return sorted(found, key=lambda cause: -len(_failed(cause[2])))


def _failed(results: Results) -> Results:
    return results[results.verdicts() == FAIL]
