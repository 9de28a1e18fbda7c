"""Decide whether a run may ship."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np
from msgspec import Struct

from evaltui import golden
from evaltui.checks.bars import Bar, parse_bar, spelled_as
from evaltui.checks.rules import require_scores
from evaltui.errors import EvaltuiError
from evaltui.golden.gate.baseline import Changes, against_baseline
from evaltui.golden.gate.cases import GatedRun
from evaltui.golden.gate.terms import Flags, Terms, terms_of
from evaltui.ingest import checking, importing, selecting
from evaltui.ingest.request import ImportOptions
from evaltui.measure import kpis, systems
from evaltui.measure.compare.compare import filtered
from evaltui.measure.estimate import Mask
from evaltui.measure.table import FAIL, Results, Table
from evaltui.progress import OnProgress, silent
from evaltui.render.amounts import count, number, percent
from evaltui.stored import Run
from evaltui.workspace import Workspace

_FEW_BYTES = 4096


class Condition(Struct):
    name: str
    holds: bool
    detail: str


class Gate(Struct):
    """What the gate made of one run."""

    name: str
    terms: Terms
    results: Results  # those that a filter finds, or all
    source: GatedRun | None = None  # None for a file with no case
    conditions: list[Condition] = []
    changes: Changes | None = None
    missing: list[str] = []  # ids of the golden set or the baseline
    notes: list[str] = []

    @property
    def holds(self) -> bool:
        return all(condition.holds for condition in self.conditions)

    @property
    def passing(self) -> Mask:
        """For each case of the table."""
        return self.terms.passing(self.results.table)

    def pass_rate(self, results: Results) -> float | None:
        """Of all these cases: unlike in a report, an unchecked one is not left out."""
        return results.mean(self.passing.astype(float)).value


@contextmanager
def gate(
    ws: Workspace, ref: str | None, flags: Flags, report: OnProgress = silent
) -> Iterator[list[Gate]]:
    """One `Gate` for each configuration of RUN. Their cases can be read until the block ends."""
    terms = terms_of(ws.config, ws.root, flags)
    checking.validate(ws, flags.bars)
    if flags.golden and not flags.golden.is_file():
        raise EvaltuiError(f"There is no golden file {flags.golden}.")
    golden_set = golden.load(flags.golden or ws.golden_path)
    if ref and _is_empty(Path(ref)):
        nothing = Table(np.arange(0), lambda rows, names: {}).all()
        empty = _incomplete("the file has no cases")
        yield [Gate(Path(ref).stem, terms, nothing, conditions=[empty])]
        return
    with ExitStack() as stack:

        def open_runs(
            ref: str | None, apart: bool, options: ImportOptions
        ) -> tuple[Workspace, list[Run]]:
            if ref and Path(ref).exists() and apart and not ws.runs_named(ref):
                where = stack.enter_context(_scratch(ws))
                return where, _imported(where, Path(ref), options, report)
            return ws, selecting.resolve(ws, ref, report)

        # A file goes into the project's database only if there is one and no flag would stick.
        apart = bool(flags.mapping or flags.bars) or not ws.db_path.exists()
        options = ImportOptions(mapping=flags.mapping, bars=list(flags.bars))
        where, found = open_runs(ref, apart, options)
        require_scores(flags.bars, [name for run in found for name in run.scales])
        runs = [
            GatedRun(where, shards, golden_set, flags.bars, flags.people)
            for shards in systems.by_system(where, found)
        ]
        # A baseline file is never imported: it would become the last import, or, under the same
        # file name, an earlier state of the run itself.
        bases = []
        if terms.baseline:
            where, found = open_runs(terms.baseline, True, ImportOptions(mapping=flags.mapping))
            bases = [
                GatedRun(where, shards, golden_set, runs[0].bars, flags.people)
                for shards in systems.by_system(where, found)
            ]
        yield [_decide(run, _counterpart(run, bases), terms, flags) for run in runs]


@contextmanager
def _scratch(ws: Workspace) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="evaltui-", ignore_cleanup_errors=True) as folder:
        scratch = Workspace(ws.root, Path(folder, "gate.db"))
        with closing(scratch.db):
            yield scratch


def _imported(ws: Workspace, path: Path, options: ImportOptions, report: OnProgress) -> list[Run]:
    files = importing.import_paths(ws, [path], options, report)
    if failed := [file.error for file in files if file.error]:
        raise EvaltuiError("\n".join(failed))
    return [ws.run(run.id) for file in files for run in file.runs]


def _is_empty(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _FEW_BYTES:
        return False
    return not path.read_bytes().strip(b"\xef\xbb\xbf[] \t\r\n")


def _counterpart(run: GatedRun, bases: Sequence[GatedRun]) -> GatedRun | None:
    if len(bases) < 2:
        return bases[0] if bases else None
    label = run.runs[0].stem.partition("/")[2]
    same = [base for base in bases if base.runs[0].stem.partition("/")[2] == label]
    if len(same) != 1:
        names = ", ".join(base.system.name for base in bases)
        raise EvaltuiError(
            f"The baseline holds several runs, and none is the counterpart of {run.system.name}: "
            f"{names}. Import it and name one."
        )
    return same[0]


def _decide(run: GatedRun, base: GatedRun | None, terms: Terms, flags: Flags) -> Gate:
    ws, name = run.ws, run.system.name
    # Pairing and completeness see the whole run, whatever the filter finds.
    kept = filtered(ws, run.system, flags.query) if flags.query else np.ones(len(run.table), bool)
    result = Gate(name, terms, run.table.where(kept), run)
    result.notes = list(dict.fromkeys(note for r in run.runs for note in checking.notes(ws, r)))
    measured = kpis.evaluate(ws, run.runs[0], result.results, flags.query)
    promised = [kpi for kpi in measured if kpi.kpi.gate]
    if flags.kpis_only and not promised:
        raise EvaltuiError(f"No KPI in evaltui.toml applies to {name}, so none can fail.")
    if not flags.kpis_only:
        result.changes = against_baseline(run, base, terms, kept) if base else None
        _find_missing(result, run, base)

    result.conditions = [_completeness(result, run)]
    if flags.query:
        detail = f"{flags.query} finds {len(result.results):,} of {count(len(run.table), 'case')}"
        result.conditions.append(Condition("Filter", bool(result.results), detail))
    if not flags.kpis_only:
        result.conditions += _conditions(result, run)
    for kpi in promised:
        title = kpi.kpi.indicator.title
        detail = str(kpi).removeprefix(title).strip()
        result.conditions.append(Condition(f"KPI {title}", not kpi.blocks, detail))
    return result


def _find_missing(result: Gate, run: GatedRun, base: GatedRun | None) -> None:
    """A run that answers a part of the golden set has to answer all of it."""
    answered = set(run.entries.values())
    unanswered = [entry.id for entry in run.golden.entries if entry.id not in answered]
    if answered:
        result.missing = unanswered
    elif unanswered:
        result.notes.append("No case of this run is in the golden set, which was not enforced.")
    if base and result.changes:
        dropped = result.changes.dropped
        if answered:  # a case that left the golden set has left the baseline too
            dropped = dropped.where(~base.from_golden)
        result.missing = list(dict.fromkeys([*result.missing, *base.ids(dropped)]))


def _completeness(result: Gate, gated: GatedRun) -> Condition:
    runs, size = gated.runs, len(gated.table)
    if not size:
        return _incomplete("the run has no cases")
    if gated.table.number("errors").all():
        return _incomplete("every call failed")
    if any(run.state != "ready" for run in runs):
        return _incomplete("its import did not finish; import the file again")
    gaps = []
    if skipped := sum(run.skipped for run in runs):
        gaps.append(f"{count(skipped, 'record')} could not be read")
    if (planned := systems.planned(runs)) > size and not runs[0].source.sample:
        gaps.append(f"only {size:,} of {planned:,} cases were run")
    if result.missing:
        gaps.append(f"no answer for {count(len(result.missing), 'case')}")
    if gaps and not result.terms.allow_missing:
        return _incomplete(f"{', '.join(gaps)} (--allow-missing accepts that)")
    if gaps:
        return Condition("Complete", True, f"{', '.join(gaps)}, which is allowed")
    return Condition("Complete", True, count(size, "case"))


def _incomplete(why: str) -> Condition:
    return Condition("Complete", False, why)


def _conditions(result: Gate, run: GatedRun) -> Iterator[Condition]:
    terms, results = result.terms, result.results
    if terms.every_case:
        passed = len(results.where(result.passing))
        detail = f"{passed:,} of {len(results):,} pass"
        yield Condition("Every case passes", passed == len(results), detail)
    if terms.min_pass is not None:
        yield _rate("Pass rate", result, results, terms.min_pass)
    for tag, least in terms.tags.items():
        yield _rate(f"Tag {tag}", result, results.where(run.tagged(tag)), least)
    for bar in map(parse_bar, terms.means):
        yield _mean(Bar(spelled_as(bar.name, run.table.scores), bar.sign, bar.value), results)
    if result.changes:
        yield _baseline(result.changes)


def _baseline(changes: Changes) -> Condition:
    parts = [f"{len(changes.broken):,} newly broken"]
    if fall := changes.fall:
        shares = f"from {percent(fall.base_mean)} to {percent(fall.new_mean)}"
        parts.insert(0, f"passes fell {shares}, which is beyond chance")
    if changes.new:
        parts.append(f"{len(changes.new):,} new and not passing")
    known = int(np.count_nonzero(changes.known.verdicts() == FAIL))
    parts += [count(known, "known failure"), f"{len(changes.fixed):,} fixed"]
    if still := len(changes.known) - known:
        parts.append(f"{still:,} still unchecked")
    return Condition("Baseline", not (changes.broken or changes.new or fall), ", ".join(parts))


def _rate(name: str, result: Gate, results: Results, least: float) -> Condition:
    rate = result.pass_rate(results)
    if rate is None:
        return Condition(name, False, "no such case")
    holds, needed = Bar(name, ">=", least).holds(rate), f"{least * 100:g}%"
    shown = percent(rate) if holds or percent(rate) != percent(least) else f"{rate:.4%}"
    passed = len(results.where(result.passing))
    return Condition(name, holds, f"{shown} ({passed:,} of {len(results):,}), needs {needed}")


def _mean(bar: Bar, results: Results) -> Condition:
    name, scores = f"Mean {bar.name}", results.table.scores
    if bar.name not in scores:
        others = f"; it has {', '.join(sorted(scores))}" if scores else ""
        return Condition(name, False, f"the run has no such score{others}")
    found = results.mean(scores[bar.name])
    due = found.cases + _unscored(results.where(np.isnan(scores[bar.name])), bar.name)
    if found.value is None or 2 * found.cases < due:
        return Condition(name, False, f"only {found.cases:,} of {due:,} cases are scored")
    mean = found.value
    shown = number(mean) if number(mean) != number(bar.value) else f"{mean:.8g}"
    over = f"{found.cases:,} of {count(len(results), 'case')}"
    return Condition(name, bar.holds(mean), f"{shown} over {over}, needs {bar.condition}")


def _unscored(without_value: Results, score: str) -> int:
    """How many should have one: they name the score, or their call failed."""
    return sum(
        score in scores or bool(failed)
        for part in without_value.parts(["scores", "errors"])
        for scores, failed in zip(part["scores"], part["errors"], strict=True)
    )
