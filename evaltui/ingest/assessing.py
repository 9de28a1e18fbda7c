"""Turn a case into its row of `results`. This is what the pool of processes runs."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from evaltui.checks.pipeline import assess
from evaltui.checks.reference import labels
from evaltui.checks.rules import Rules
from evaltui.measure.pairing import pair_keys
from evaltui.store import cases
from evaltui.store.cases import GOLDEN
from evaltui.store.db import json_text
from evaltui.stored import Addition, StoredCase
from evaltui.text import shown
from evaltui.text.safe import one_line
from evaltui.text.timestamps import to_epoch
from evaltui.text.titles import title

if TYPE_CHECKING:
    from evaltui.golden import GoldenSet

_META_FIELDS = 200
_META_CHARS = 200
# Request ids, waits and token counts differ between calls that failed for one reason.
# Three digits alone are a status code, and stay.
_VARYING = re.compile(r"(?<![\w.])(?![1-5]\d\d\b(?!\.\d))[\w.-]*\d[\w.-]*")


class Batch(msgspec.Struct):
    rows: range
    bodies: list[bytes]
    added: dict[int, dict[str, Addition]]


class Assessor(msgspec.Struct):
    rules: Rules
    dismissed: Mapping[str, Collection[str]]
    opening: str = ""  # what all questions start with, which tells no case from another
    golden: "GoldenSet | None" = None
    golden_from: int = 0  # earlier rows met the golden set when they were first checked

    def __call__(self, batch: Batch) -> tuple[list[Any], list[tuple[int, str, Addition]]]:
        """The batch's results, and what the golden set newly adds to its cases."""
        results, additions = [], []
        for row, body in zip(batch.rows, batch.bodies, strict=True):
            stored = cases.build(row, body, batch.added.get(row))
            if addition := self.meet_golden(stored):
                additions.append((row, GOLDEN, addition))
            results.append(self.result(stored))
        return results, additions

    def meet_golden(self, stored: StoredCase) -> Addition | None:
        """A run keeps the expectations of its day, so promoting never moves its measurements."""
        if not self.golden or stored.row < self.golden_from or GOLDEN in stored.added:
            return None
        if not self.golden.match(stored.case):
            return None
        met = self.golden.apply(stored.case)
        addition = Addition(expect=met.expect, reference=met.reference, known_bad=met.known_bad)
        stored.add(GOLDEN, addition)
        return addition

    def result(self, stored: StoredCase) -> tuple[Any, ...]:
        """In the order of `results.COLUMNS`."""
        case, added = stored.case, stored.added.values()
        extra = [finding for addition in added for finding in addition.findings]
        assessment = assess(case, self.rules, self.dismissed.get(stored.digest, ()), extra)
        stored.assessment = assessment
        live = [finding for finding in assessment.findings if not finding.dismissed]
        output = shown.output_text(case)
        return (
            stored.row,
            stored.run_id,
            assessment.severity,
            assessment.verdict,
            stored.digest,
            "+".join(sorted({finding.check for finding in live})) if live else "",
            any(not finding.quiet for finding in live) if live else False,
            *(self._judge_says(stored) if added else (None, False)),
            _VARYING.sub("#", one_line(case.error, 300)) if case.error else None,
            case.id,
            _small(case.repeat),
            *pair_keys(case),
            case.model,
            case.prompt_version,
            None if case.timestamp is None else to_epoch(case.timestamp),
            case.latency_ms,
            case.cost,
            None if case.feedback is None else _small(case.feedback),
            case.sample_weight,
            len(output),
            len(case.reference[0]) if case.reference else 0,
            *labels(case, output),
            json_text({name: score.value for name, score in stored.scores.items()}),
            json_text(case.tags) if case.tags else "[]",
            json_text(dict(_scalars(case.meta))) if case.meta else "{}",
            title(case, self.opening),
            assessment.reason,
            json_text(assessment),
        )

    def _judge_says(self, stored: StoredCase) -> tuple[str | None, bool]:
        """The judge's own verdict, and whether the checks alone give the opposite one."""
        given = [addition.score.passed for addition in stored.added.values() if addition.score]
        if all(passed is None for passed in given):
            return None, False
        judged = "fail" if False in given else "pass"
        others = {name: s for name, s in stored.case.scores.items() if name not in stored.added}
        alone = assess(replace(stored.case, scores=others), self.rules).verdict
        return judged, alone not in (judged, "unchecked")


def _small(number: int) -> int:
    return number if -(2**31) < number < 2**31 else int(math.copysign(2**31, number))


def _scalars(meta: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for number, (key, value) in enumerate(meta.items()):
        if number == _META_FIELDS:
            return
        if isinstance(value, dict):
            if prefix.count(".") < 2:
                yield from _scalars(value, f"{prefix}{key}.")
        elif isinstance(value, int | float) or (
            isinstance(value, str) and len(value) <= _META_CHARS
        ):
            yield prefix + key, value
