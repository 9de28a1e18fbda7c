"""Decide whether a run may ship."""

import math
import tempfile
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msgspec import Struct

from evaltui import golden
from evaltui.checks.bars import Bar, parse_bar, spelled_as
from evaltui.checks.rules import require_scores
from evaltui.errors import EvaltuiError
from evaltui.golden.gate.cases import GatedRun, Outcome
from evaltui.golden.gate.terms import Flags, Terms, terms_of
from evaltui.ingest import checking, importing, selecting
from evaltui.ingest.request import ImportOptions
from evaltui.measure import kpis
from evaltui.measure.measuring import without_collection
from evaltui.measure.pairing import pair
from evaltui.measure.table import load
from evaltui.progress import Report, silent
from evaltui.render.amounts import count, number, percent
from evaltui.stored import Run
from evaltui.workspace import Workspace

_FEW_BYTES = 4096


class Condition(Struct):
    name: str
    holds: bool
    detail: str


class Changes(Struct):
    """Against a baseline. Every answer that does not pass is in one of the first three."""

    broken: list[Outcome] = []
    new: list[Outcome] = []  # the baseline does not have them
    known: list[Outcome] = []
    fixed: list[Outcome] = []
    dropped: list[Outcome] = []  # of the baseline, with no answer now


class Gate(Struct):
    """What the gate made of one run."""

    name: str
    terms: Terms
    source: GatedRun | None = None  # None for a file with no case
    outcomes: list[Outcome] = []
    conditions: list[Condition] = []
    changes: Changes | None = None
    missing: list[str] = []  # ids of the golden set or the baseline
    notes: list[str] = []

    @property
    def holds(self) -> bool:
        return all(condition.holds for condition in self.conditions)

    def passes(self, outcome: Outcome) -> bool:
        allowed = self.terms.allow_unchecked and outcome.verdict == "unchecked"
        return allowed or outcome.verdict == "pass"

    def pass_rate(self, outcomes: Sequence[Outcome]) -> float | None:
        whole = math.fsum(outcome.weight for outcome in outcomes)
        return math.fsum(o.weight for o in outcomes if self.passes(o)) / whole if whole else None


@contextmanager
def gate(
    ws: Workspace, ref: str | None, flags: Flags, report: Report = silent
) -> Iterator[list[Gate]]:
    """One `Gate` for each configuration of RUN. Their cases can be read until the block ends."""
    terms = terms_of(ws.config, ws.root, flags)
    checking.validate(ws, flags.bars)
    if flags.golden and not flags.golden.is_file():
        raise EvaltuiError(f"There is no golden file {flags.golden}.")
    golden_set = golden.load(flags.golden or ws.golden_path)
    if ref and _is_empty(Path(ref)):
        yield [Gate(Path(ref).stem, terms, conditions=[_incomplete("the file has no cases")])]
        return
    with ExitStack() as stack, without_collection():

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
        runs = [GatedRun(where, run, golden_set, flags.bars) for run in found]
        require_scores(flags.bars, [name for run in runs for name in run.run.scales])
        # A baseline file is never imported: it would become the last import, or, under the same
        # file name, an earlier state of the run itself.
        bases = []
        if terms.baseline:
            where, found = open_runs(terms.baseline, True, ImportOptions(mapping=flags.mapping))
            bases = [GatedRun(where, run, golden_set, runs[0].bars) for run in found]
        yield [_decide(run, _counterpart(run, bases), terms, flags) for run in runs]


@contextmanager
def _scratch(ws: Workspace) -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory(prefix="evaltui-", ignore_cleanup_errors=True) as folder:
        scratch = Workspace(ws.root, Path(folder, "gate.db"))
        with closing(scratch.db):
            yield scratch


def _imported(ws: Workspace, path: Path, options: ImportOptions, report: Report) -> list[Run]:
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
    label = run.run.stem.partition("/")[2]
    same = [base for base in bases if base.run.stem.partition("/")[2] == label]
    if len(same) != 1:
        names = ", ".join(base.run.name for base in bases)
        raise EvaltuiError(
            f"The baseline holds several runs, and none is the counterpart of {run.run.name}: "
            f"{names}. Import it and name one."
        )
    return same[0]


def _decide(run: GatedRun, base: GatedRun | None, terms: Terms, flags: Flags) -> Gate:
    result = Gate(run.run.name, terms, run, run.outcomes(terms, flags.people))
    result.notes = checking.notes(run.ws, run.run)
    held = load(run.ws, selecting.view_of([run.run], flags.query), flags.people).all()
    promised = [kpi for kpi in kpis.evaluate(run.ws, run.run, held, flags.query) if kpi.kpi.gate]
    if flags.kpis_only and not promised:
        raise EvaltuiError(f"No KPI in evaltui.toml applies to {run.run.name}, so none can fail.")
    if not flags.kpis_only:
        if base:
            result.changes = _changes(result, run, base, flags.people)
        _find_missing(result, run, base)
    result.conditions = [_completeness(result, run)]
    if flags.query:
        _narrow(result, run, flags.query)
    if not flags.kpis_only:
        result.conditions += _conditions(result, run)
    for kpi in promised:
        title = kpi.kpi.indicator.title
        detail = str(kpi).removeprefix(title).strip()
        result.conditions.append(Condition(f"KPI {title}", not kpi.blocks, detail))
    return result


def _narrow(result: Gate, run: GatedRun, query: str) -> None:
    """Keep the cases that a filter finds. Pairing and completeness have seen the whole run."""
    found = set(selecting.rows(run.ws, selecting.view_of([run.run], query)))
    detail = f"{query} finds {len(found):,} of {count(len(result.outcomes), 'case')}"
    result.conditions.append(Condition("Filter", bool(found), detail))
    lists = [result.outcomes]
    if changes := result.changes:
        lists += [changes.broken, changes.new, changes.known, changes.fixed]
    for outcomes in lists:
        outcomes[:] = [outcome for outcome in outcomes if outcome.row in found]


def _changes(result: Gate, run: GatedRun, baseline: GatedRun, by_people: bool) -> Changes:
    now, base, key = result.outcomes, baseline.outcomes(result.terms, by_people), result.terms.key
    sides = baseline.keys(), run.keys()
    if key and not all(any(keys != (None, 0, 0) for keys in side) for side in sides):
        raise EvaltuiError(f"Cannot pair by {key!r}: one of the two runs has no such field.")
    pairing = pair(*sides)
    changes = Changes(
        new=[now[n] for n in pairing.only_new if not result.passes(now[n])],
        dropped=[base[n] for n in pairing.only_base],
    )

    def standing(outcome: Outcome) -> int:
        return 2 if result.passes(outcome) else 1 if outcome.verdict == "unchecked" else 0

    for before, after in pairing.pairs:
        was, became = [standing(base[n]) for n in before], [standing(now[n]) for n in after]
        short = [now[n] for n in after if not result.passes(now[n])]
        # With repeats, a flaky case is broken only once it never passes.
        if min(became) < min(was) or max(became) < max(was):
            changes.broken += short
        elif short:
            changes.known += short
        elif min(was) < 2:
            changes.fixed.append(now[after[0]])
    return changes


def _find_missing(result: Gate, run: GatedRun, base: GatedRun | None) -> None:
    """A run that answers a part of the golden set has to answer all of it."""
    answered = {outcome.entry for outcome in result.outcomes} - {None}
    unanswered = [entry.id for entry in run.golden.entries if entry.id not in answered]
    if answered:
        result.missing = unanswered
    elif unanswered:
        result.notes.append("No case of this run is in the golden set, which was not enforced.")
    if base and result.changes:
        # A case that left the golden set has left the baseline too.
        left = base.from_golden if answered else set()
        dropped = base.ids([o for o in result.changes.dropped if o.row not in left])
        result.missing = list(dict.fromkeys([*result.missing, *dropped]))


def _completeness(result: Gate, gated: GatedRun) -> Condition:
    run, outcomes = gated.run, result.outcomes
    if not outcomes:
        return _incomplete("the run has no cases")
    if all(outcome.call_failed for outcome in outcomes):
        return _incomplete("every call failed")
    if run.state != "ready":
        return _incomplete("its import did not finish; import the file again")
    gaps = []
    if run.skipped:
        gaps.append(f"{count(run.skipped, 'record')} could not be read")
    if (run.info.planned_cases or 0) > run.cases and not run.source.sample:
        gaps.append(f"only {run.cases:,} of {run.info.planned_cases:,} cases were run")
    if result.missing:
        gaps.append(f"no answer for {count(len(result.missing), 'case')}")
    if gaps and not result.terms.allow_missing:
        return _incomplete(f"{', '.join(gaps)} (--allow-missing accepts that)")
    if gaps:
        return Condition("Complete", True, f"{', '.join(gaps)}, which is allowed")
    return Condition("Complete", True, count(len(outcomes), "case"))


def _incomplete(why: str) -> Condition:
    return Condition("Complete", False, why)


def _conditions(result: Gate, run: GatedRun) -> Iterator[Condition]:
    terms, outcomes = result.terms, result.outcomes
    if terms.every_case:
        passed = sum(map(result.passes, outcomes))
        detail = f"{passed:,} of {len(outcomes):,} pass"
        yield Condition("Every case passes", passed == len(outcomes), detail)
    if terms.min_pass is not None:
        yield _rate("Pass rate", result, outcomes, terms.min_pass)
    for tag, least in terms.tags.items():
        tagged = [o for o in outcomes if tag.casefold() in map(str.casefold, o.tags)]
        yield _rate(f"Tag {tag}", result, tagged, least)
    names = {name for scores in run.scores(outcomes) for name in scores} if terms.means else set()
    for bar in map(parse_bar, terms.means):
        yield _mean(Bar(spelled_as(bar.name, names), bar.sign, bar.value), run, outcomes, names)
    if changes := result.changes:
        parts = [f"{len(changes.broken):,} newly broken"]
        parts += [f"{len(changes.new):,} new and not passing"] if changes.new else []
        known = sum(outcome.verdict == "fail" for outcome in changes.known)
        parts += [count(known, "known failure"), f"{len(changes.fixed):,} fixed"]
        if still := len(changes.known) - known:
            parts.append(f"{still:,} still unchecked")
        yield Condition("Baseline", not (changes.broken or changes.new), ", ".join(parts))


def _rate(name: str, result: Gate, outcomes: Sequence[Outcome], least: float) -> Condition:
    rate = result.pass_rate(outcomes)
    if rate is None:
        return Condition(name, False, "no such case")
    holds, needed = Bar(name, ">=", least).holds(rate), f"{least * 100:g}%"
    shown = percent(rate) if holds or percent(rate) != percent(least) else f"{rate:.4%}"
    passed = sum(map(result.passes, outcomes))
    return Condition(name, holds, f"{shown} ({passed:,} of {len(outcomes):,}), needs {needed}")


def _mean(bar: Bar, run: GatedRun, outcomes: Sequence[Outcome], names: set[str]) -> Condition:
    name = f"Mean {bar.name}"
    if bar.name not in names:
        others = f"; it has {', '.join(sorted(names))}" if names else ""
        return Condition(name, False, f"the run has no such score{others}")
    due, weighted, weights = 0, array("d"), array("d")
    for outcome, scores in zip(outcomes, run.scores(outcomes), strict=True):
        due += bar.name in scores or outcome.call_failed
        if (value := scores.get(bar.name)) is not None:
            weighted.append(value * outcome.weight)
            weights.append(outcome.weight)
    weight, scored = math.fsum(weights), len(weights)
    if not weight or 2 * scored < due:
        return Condition(name, False, f"only {scored:,} of {due:,} cases are scored")
    mean = math.fsum(weighted) / weight
    shown = number(mean) if number(mean) != number(bar.value) else f"{mean:.8g}"
    over = f"{scored:,} of {count(len(outcomes), 'case')}"
    return Condition(name, bar.holds(mean), f"{shown} over {over}, needs {bar.condition}")
