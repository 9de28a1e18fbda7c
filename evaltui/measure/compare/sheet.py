"""The comparison sheet: two or more systems on the same cases, measure by measure."""

import math
import re
import sys
from array import array
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from evaltui.checks.citations import cites_source
from evaltui.checks.scales import COMPUTED
from evaltui.checks.short_answers import yes_or_no
from evaltui.errors import EvaltuiError
from evaltui.ingest import checking
from evaltui.measure import measuring
from evaltui.measure.compare import pairs
from evaltui.measure.compare.compare import contrast_json, redacted_stale, warnings
from evaltui.measure.compare.comparison import Contrast, compare
from evaltui.measure.compare.pairs import Side
from evaltui.measure.compare.stale import Stale, find_stale
from evaltui.measure.measures import Measure, PassRate, measure, pass_rate
from evaltui.measure.paired import ALPHA
from evaltui.measure.pairs import Pair, Pairs
from evaltui.measure.results import Results
from evaltui.model import Case, Expect
from evaltui.redact.redactor import Redactor
from evaltui.render.amounts import count
from evaltui.store import cases, columns
from evaltui.stored import Run
from evaltui.text import shown
from evaltui.text.refusal import is_refusal
from evaltui.workspace import Workspace

_OFF_TOPIC = re.compile(r"off.?topic|out.of.(?:scope|domain)|must.refuse", re.IGNORECASE)
_POLAR = re.compile(
    r"(?:is|are|was|were|do|does|did|can|could|may|will|would|should|has|have|am)\b"
    r"(?!.*\b(?:or|how|what|why|when|where|which|who)\b)[^?]*\?\s*$",
    re.IGNORECASE,
)
_NO_EXPECTATION = Expect()

# What a case's text says, as bits: of its answer, and then of its question.
_ANSWERED, _CITES, _OPENS, _SOURCED, _MUST_CITE, _YES_OR_NO, _IS_OFF_TOPIC = (
    1 << n for n in range(7)
)


class _Run:
    """One run's answers, with what the sheet reads from their text."""

    def __init__(self, ws: Workspace, side: Side) -> None:
        self.side = side
        self.results = Results(side.table)  # those that count
        self.pairs: Pairs | None = None  # with the first run
        self.line = array("i", self.results.at)  # a number that a case has in all runs
        self.traits = bytearray()
        self.tasks: list[str | None] = []
        self.references, self.contexts = array("q"), array("q")  # hashes; 0 where there is none
        for case in columns.texts(ws.db, side.table.key):
            task = case.meta.get("task")
            self.traits.append(_traits(case))
            self.tasks.append(sys.intern(task) if isinstance(task, str) else None)
            self.references.append(hash(tuple(case.reference)) if case.reference else 0)
            self.contexts.append(hash(tuple(p.text for p in case.context)) if case.context else 0)

    def on(self, lines: Sequence[int]) -> Results:
        """Its answers to the cases that are flagged."""
        return self.results.where(map(lines.__getitem__, self.results.of(self.line)))


class Column(NamedTuple):
    side: Side
    correct: PassRate
    habits: dict[str, Measure]  # 1 or 0 for each case that the habit concerns
    scores: dict[str, Measure]
    latency: Measure
    cost: Measure
    against_first: Contrast | None
    tasks: dict[str, Contrast]  # against the first run
    stale: list[tuple[Pair, Stale]]


class Sheet(NamedTuple):
    columns: list[Column]
    shared: int  # cases that every run has
    warnings: list[str]


def build(
    ws: Workspace,
    runs: Sequence[Run],
    key: str | None = None,
    people: bool = False,
    query: str = "",
) -> Sheet:
    """Runs come oldest first, since that decides which fact is the old one."""
    if len(runs) < 2:
        raise EvaltuiError("A comparison sheet needs two runs or more.")
    with measuring.without_collection():
        sides, matches = pairs.load(ws, runs, key, people)
        every = [_Run(ws, side) for side in sides]
        paired = _line_up(every, [matched.pairs for matched in matches])
        left_out = sum(len(run.side.table.key) - len(run.results) for run in every)
        if query:
            kept = _by_line(every, [pairs.matching(ws, side, query) for side in sides])
            for run in every:
                run.results = run.on(kept)
                run.pairs = run.pairs and run.pairs.where(run.pairs.base.of(kept))
        concerned = _concerned(every)
        columns = [_column(ws, every[: n + 1], concerned) for n in range(len(every))]
    samples = [measuring.sample(ws, [side.run]) for side in sides]
    notes = [
        note
        for side, sample in zip(sides[1:], samples[1:], strict=True)
        for note in warnings(ws, sides[0], side, [samples[0], sample])
    ]
    if not paired:
        notes.append("The runs share no case, so each is measured on its own questions.")
    elif left_out:
        notes.append(f"Cases that some run lacks are left out: {count(left_out, 'answer')}.")
    return Sheet(columns, len(every[1].pairs or ()), list(dict.fromkeys(notes)))


def _line_up(every: Sequence[_Run], matches: Sequence[Pairs]) -> bool:
    """Keep the cases that all runs have. If there is none, keep all, each on a line of its own."""
    shared = bytes(map(min, *(found.base.marked() for found in (*matches, matches[0]))))
    if 1 not in shared:
        start = 0
        for run in every:
            run.line = array("i", range(start, start + len(run.line)))
            start += len(run.line)
        return False
    first = every[0]
    for run, found in zip(every[1:], matches, strict=True):
        run.pairs = found = found.where(found.base.of(shared))
        first.results, run.results = found.answers()
        for ours, theirs in zip(found.base.at, found.new.at, strict=True):
            run.line[theirs] = ours
        for n in found.repeated:
            _as_one(run, found[n].new, found.base.at[n])
            if run is every[-1]:
                _as_one(first, found[n].base, found.base.at[n])
    return True


def _as_one(run: _Run, repeats: Results, line: int) -> None:
    """A case counts once, however often it was asked."""
    table = run.side.table
    if not table.weight:
        table.weight, table.unit = (
            array("d", [1]) * len(table.key),
            array("q", [0]) * len(table.key),
        )
    for at in repeats.at:
        run.line[at], table.unit[at] = line, line + 1
        table.weight[at] /= len(repeats)


def _traits(case: Case) -> int:
    output, expect = shown.output_text(case), case.expect or _NO_EXPECTATION
    if openings := expect.starts_with or case.reference:
        polar = all(yes_or_no(opening) is not None for opening in openings)
    else:
        polar = _POLAR.match(shown.question(case)[:300].strip()) is not None
    cites = cites_source(case)
    return (
        _ANSWERED * (not case.error)
        | _CITES * cites
        | _OPENS * (yes_or_no(output) is not None)
        | _SOURCED * bool(cites or case.context)
        | _MUST_CITE * bool(expect.cites)
        | _YES_OR_NO * polar
        | _IS_OFF_TOPIC * bool(expect.refuses or any(map(_OFF_TOPIC.fullmatch, case.tags)))
    )


def _by_line(every: Sequence[_Run], bits: Sequence[Sequence[int]]) -> bytearray:
    """What any run says of a case holds for them all."""
    lines = bytearray(sum(len(run.line) for run in every))
    for run, own in zip(every, bits, strict=True):
        for line, said in zip(run.results.of(run.line), run.results.of(own), strict=True):
            lines[line] |= said
    return lines


def _concerned(every: Sequence[_Run]) -> dict[str, bytearray]:
    """For each habit, which lines it concerns."""
    said = _by_line(every, [run.traits for run in every])

    def having(wanted: int, unless: int = _IS_OFF_TOPIC) -> bytearray:
        return said.translate(bytes(bool(n & wanted and not n & unless) for n in range(256)))

    cites = having(_MUST_CITE)
    if 1 not in cites and 1 in having(_SOURCED, unless=0):
        cites = having(_ANSWERED)
    found = {
        "cites": cites,
        "opens_yes_no": having(_YES_OR_NO),
        "declines_off_topic": having(_IS_OFF_TOPIC, unless=0),
    }
    return {name: lines for name, lines in found.items() if 1 in lines}


def _habit(ws: Workspace, run: _Run, name: str, lines: Sequence[int]) -> Measure:
    some = run.on(lines)
    some = some.where(traits & _ANSWERED for traits in some.of(run.traits))
    holds: Iterator[object]
    if name == "declines_off_topic":
        agreed = checking.rules_for(ws, run.side.run).refusals
        answers = columns.texts(ws.db, some.keys())
        holds = (is_refusal(shown.output_text(case), agreed) for case in answers)
    else:
        bit = _CITES if name == "cites" else _OPENS
        holds = (traits & bit for traits in some.of(run.traits))
    column = array("f", [math.nan]) * len(run.line)
    for at, held in zip(some.at, holds, strict=True):
        column[at] = bool(held)
    return measure(some, column)


def _column(ws: Workspace, so_far: Sequence[_Run], concerned: dict[str, bytearray]) -> Column:
    """Of the last of these runs."""
    first, run = so_far[0], so_far[-1]
    results, table, matched = run.results, run.side.table, run.pairs
    scales = pairs.shared_scales(first.side, run.side)
    by_task: dict[str, list[int]] = {}
    if matched:
        named = zip(matched.new.of(run.tasks), matched.base.of(first.tasks), strict=True)
        for n, (own, other) in enumerate(named):
            if task := own or other:
                by_task.setdefault(task, []).append(n)
    # Among many tasks some would fall by chance, so together they get one test's allowance.
    alpha = ALPHA / (len(by_task) or 1)
    return Column(
        run.side,
        pass_rate(results),
        {name: _habit(ws, run, name, lines) for name, lines in concerned.items()},
        {name: measure(results, table.scores[name]) for name in run.side.scales},
        measure(results, table.latency_ms),
        measure(results, table.cost),
        compare(matched, scales, None, COMPUTED).main if matched else None,
        {
            task: compare(matched.pick(some), scales, None, COMPUTED, alpha).main
            for task, some in by_task.items()
            if matched
        },
        _stale(ws, so_far) if matched else [],
    )


def _stale(ws: Workspace, so_far: Sequence[_Run]) -> list[tuple[Pair, Stale]]:
    *earlier_runs, run = so_far
    found = {}
    for earlier in earlier_runs:
        answers = array("i", [0]) * len(so_far[0].line)
        for at in reversed(earlier.results.at):
            answers[earlier.line[at]] = at
        suspects = {
            at: old
            for at, old in zip(
                run.results.at, map(answers.__getitem__, run.results.of(run.line)), strict=True
            )
            if 0 != earlier.references[old] != run.references[at] != 0
            or 0 != earlier.contexts[old] != run.contexts[at] != 0
        }
        before, after = (
            Results(earlier.side.table, suspects.values()),
            Results(run.side.table, suspects),
        )
        texts = (columns.texts(ws.db, some.keys()) for some in (before, after))
        for old, now, old_case, case in zip(before, after, *texts, strict=True):
            if stale := find_stale(old_case, case, now.verdict):
                pair = Pair(Results(old.table, [old.at]), Results(now.table, [now.at]))
                found[now.at] = pair, stale
    return list(found.values())


def redacted(ws: Workspace, sheet: Sheet, redactor: Redactor) -> Sheet:
    """Stale facts are the only case text that a sheet holds."""

    def clean(pair: Pair, stale: Stale) -> tuple[Pair, Stale]:
        earlier, later = cases.load(ws.db, pair.base.keys() + pair.new.keys())
        return pair, redacted_stale(stale, earlier.case, later.case, redactor)

    columns = [c._replace(stale=[clean(*found) for found in c.stale]) for c in sheet.columns]
    return sheet._replace(columns=columns)


def as_json(sheet: Sheet) -> dict[str, Any]:
    return {
        "cases": sheet.shared,
        "runs": [_column_json(column) for column in sheet.columns],
        "warnings": sheet.warnings,
    }


def _column_json(column: Column) -> dict[str, Any]:
    correct = column.correct
    return {
        "name": column.side.name,
        "correct": correct.value,
        "correct_interval": correct.interval,
        "unchecked": len(correct.unchecked),
        **{name: found.mean for name, found in column.habits.items()},
        "concerned": {name: found.size for name, found in column.habits.items()},
        "scores": {name: found.mean for name, found in column.scores.items()},
        "latency_ms": column.latency.mean,
        "cost": column.cost.mean,
        "against_first": column.against_first and _contrast(column.against_first),
        "tasks": {task: _contrast(found) for task, found in column.tasks.items()},
        "stale": [{"id": pair.id, **stale._asdict()} for pair, stale in column.stale],
    }


def _contrast(found: Contrast) -> dict[str, Any]:
    return {"by": found.name or "verdict", **contrast_json(found)}
