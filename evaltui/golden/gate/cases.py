"""The cases of a run as the gate counts them.

A stored run keeps the expectations of its day. The gate holds it to the golden file as it is now,
so that it says the same at a desk as in a clean clone.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import get_args

from msgspec import Struct, json
from msgspec.structs import replace

from evaltui.checks.bars import parse_bar
from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules, build_rules
from evaltui.golden import GoldenSet
from evaltui.golden.entry import MARK
from evaltui.golden.gate.terms import Terms
from evaltui.ingest import checking, selecting
from evaltui.measure.pairing import Keys, keys_by, pair_keys
from evaltui.model import Verdict
from evaltui.store import cases, columns
from evaltui.store.cases import GOLDEN
from evaltui.stored import Run, StoredCase
from evaltui.workspace import Workspace

_COLUMNS = ("verdict", "error_key", "weight", "severity", "repeat", "tags")
_KEYS = ("author_id", "question_hash", "context_hash")
_FROM_GOLDEN = ("expect", "reference", "known_bad")
_VERDICTS: dict[str, Verdict] = {verdict: verdict for verdict in get_args(Verdict)}
_tags = lru_cache(maxsize=4096)(json.Decoder(tuple[str, ...]).decode)
Scores = dict[str, float | None]


class Outcome(Struct, gc=False):
    """One answer. There may be a million, so its id, keys and scores are asked of its run."""

    row: int
    verdict: Verdict  # the one that counts
    automatic: Verdict
    call_failed: bool
    weight: float
    severity: float
    repeat: int
    tags: Sequence[str]
    people: Verdict | None = None
    entry: str | None = None  # the id of the golden case that it answers


@lru_cache(maxsize=4096)
def _alike(
    verdict: Verdict, error: str | None, weight: float, severity: float, repeat: int, tags: str
) -> tuple[Verdict, Verdict, bool, float, float, int, Sequence[str]]:
    """`_COLUMNS` as fields of an `Outcome`. Answers that are alike share the objects."""
    verdict = _VERDICTS[verdict]
    return verdict, verdict, error is not None, weight, severity, repeat, _tags(tags)


class GatedRun:
    def __init__(self, ws: Workspace, run: Run, golden: GoldenSet, bars: Sequence[str]) -> None:
        self.ws, self.run, self.golden = ws, run, golden
        own = {parse_bar(bar).name: bar for bar in run.bars}
        self.bars = list((own | {parse_bar(bar).name: bar for bar in bars}).values())
        self._other_bars = self.bars != run.bars
        self.rules: Rules = (
            build_rules(ws.config, run.info, checking.sample(ws, run), self.bars)
            if self._other_bars
            else checking.rules_for(ws, run)
        )
        # By row, what `outcomes` found to differ from the stored results.
        self.from_golden: set[int] = set()  # answers to a golden case, now or when they were run
        self._ids: dict[int, str] = {}
        self._keys: dict[int, Keys] = {}
        self._scores: dict[int, Scores] = {}

    def outcomes(self, terms: Terms, by_people: bool) -> list[Outcome]:
        """In the run's order, as are `keys`."""
        db, rows = self.ws.db, self.run.rows
        stored_results = zip(rows, columns.results(db, rows, _COLUMNS), strict=True)
        found = [Outcome(row, *_alike(*result)) for row, result in stored_results]
        every = terms.key or self._other_bars
        for stored, entry in self.load(rows if every else self._golden_rows()):
            self._update(found[rows.index(stored.row)], stored, entry, terms)
        for row, said, _, _ in columns.people(db, selecting.view_of([self.run])):
            if said:
                outcome = found[rows.index(row)]
                outcome.people = "pass" if said == "pass" else "fail"
                outcome.verdict = outcome.people if by_people else outcome.automatic
        return found

    def ids(self, outcomes: Sequence[Outcome]) -> list[str]:
        rows = [outcome.row for outcome in outcomes]
        stored = zip(rows, columns.column(self.ws.db, "id", rows), strict=True)
        return [self._ids.get(row, name) for row, name in stored]

    def keys(self) -> list[Keys]:
        stored = columns.results(self.ws.db, self.run.rows, _KEYS)
        return list(map(self._keys.get, self.run.rows, stored))

    def scores(self, outcomes: Sequence[Outcome]) -> Iterator[Scores]:
        rows = [outcome.row for outcome in outcomes]
        return map(self._scores.get, rows, columns.column(self.ws.db, "scores", rows))

    def latencies(self, outcomes: Sequence[Outcome]) -> list[float | None]:
        return columns.column(self.ws.db, "latency_ms", [outcome.row for outcome in outcomes])

    def _update(
        self, outcome: Outcome, stored: StoredCase, entry: str | None, terms: Terms
    ) -> None:
        row, case, assessment = stored.row, stored.case, stored.assessment
        assert assessment
        outcome.automatic = outcome.verdict = _VERDICTS[assessment.verdict]
        outcome.entry, outcome.severity, outcome.tags = entry, assessment.severity, tuple(case.tags)
        if entry is not None or MARK in case.meta:
            self.from_golden.add(row)
        if entry and case.auto_id:
            # Its question may hold real details where that of `evaltui run` holds stand-ins.
            self._ids[row], self._keys[row] = entry, (entry, *pair_keys(case)[1:])
        if terms.key:
            self._keys[row] = keys_by(case, terms.key)
        if terms.means:
            self._scores[row] = {name: score.value for name, score in stored.scores.items()}

    def _golden_rows(self) -> list[int]:
        """Those that answer a golden case now, or did when they were imported."""
        db, rows = self.ws.db, self.run.rows
        found = columns.rows_with_addition(db, self.run.span, GOLDEN)
        for some, bodies in cases.chunks(db, rows) if self.golden.entries else ():
            found.update(compress(some, map(self.golden.concerns, bodies)))
        return sorted(found)

    def load(self, rows: Sequence[int]) -> Iterator[tuple[StoredCase, str | None]]:
        """Whole, assessed cases, each with the id of the golden case that it answers."""
        for stored in cases.load(self.ws.db, rows):
            entry = self.golden.match(stored.case)
            if entry or GOLDEN in stored.added:
                stored = self._against_golden(stored, answers_entry=entry is not None)
            if self._other_bars or stored.assessment is None:
                stored.assessment = assess(stored.case, self.rules)
            yield stored, entry.id if entry else None

    def _against_golden(self, stored: StoredCase, answers_entry: bool) -> StoredCase:
        (body,) = cases.bodies(self.ws.db, range(stored.row, stored.row + 1))
        judged = {name: added for name, added in stored.added.items() if name != GOLDEN}
        fresh = cases.build(stored.row, body, judged)
        case = fresh.case
        if answers_entry and MARK in case.meta:
            # `evaltui run` copied these from the entry, which may have been edited since.
            case = replace(case, expect=None, reference=[], known_bad=[], tags=[])
        fresh.case = case = self.golden.apply(case)
        if all(getattr(case, field) == getattr(stored.case, field) for field in _FROM_GOLDEN):
            fresh.assessment = stored.assessment
        return fresh
