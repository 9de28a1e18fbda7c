"""Keep each run's stored findings in step with its cases, the checks and the settings."""

import hashlib
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import msgspec

from evaltui.checks import registry
from evaltui.checks.bars import by_score, spelled_as
from evaltui.checks.rules import Rules, build_rules, require_scores, stated_passes
from evaltui.checks.run_notes import missing_note, run_notes
from evaltui.ingest import user_checks
from evaltui.ingest.user_checks import Outcomes
from evaltui.model import Case, RunInfo
from evaltui.progress import OnProgress, Progress, silent
from evaltui.store import cases, results, reviews, runs, state
from evaltui.store.cases import GOLDEN
from evaltui.stored import Addition, Run, StoredCase, position_of, run_of
from evaltui.text.titles import shared_opening
from evaltui.workspace import Workspace

if TYPE_CHECKING:  # loading the checks is a third of a quick command's time
    from evaltui.ingest.assessing import Assessor

# Raise it when the verdict rule, severity or `Assessor._result` changes: stored rows then refresh.
ROWS_VERSION = 6
ScoreChange = tuple[int, str, Addition | None]  # a row, a name, and its score or None to drop it
_SAMPLE = 1000
_SAMPLE_BYTES = 8 << 20
_WORTH_A_POOL = 0.3  # seconds of work left
_SAVE_EVERY = 1500  # cases; a reviewer's key may wait for one such transaction
_SHOW_EVERY = 0.5  # seconds between saves at the most, while someone waits for the list


def validate(ws: Workspace, bars: Sequence[str] = ()) -> None:
    """Refuse bad settings before any work starts."""
    build_rules(ws.config, RunInfo(), [], bars)


def sample(ws: Workspace, run: Run) -> list[Case]:
    """Cases from all over a run, to tell its scores' ranges by."""
    step = -(-run.cases // _SAMPLE) or 1
    rows = {*run.rows[::step], *cases.judged_rows(ws.db, run.span, each=20)}
    found, size = [], 0
    for stored in cases.load(ws.db, sorted(rows)):
        case = stored.case
        size += sum(len(passage.text) for passage in case.context) + len(str(case.output))
        if size >= _SAMPLE_BYTES:
            case = Case(scores=case.scores, passed=case.passed, error=case.error)
        found.append(case)
    return found


def rules_for(ws: Workspace, run: Run) -> Rules:
    return _learned(ws, run)[0]


def _learned(ws: Workspace, run: Run) -> tuple[Rules, str]:
    key = "rules", run.id
    made_from = run.cases, _stamp(ws, run), tuple(run.scales)
    if made_from not in ws.cache.get(key, ((),))[0]:
        rules, opening = _learn(ws, run, sample(ws, run))
        # Storing these very scales in the run is no reason to learn them again.
        ws.cache[key] = (made_from, (*made_from[:2], tuple(rules.scales))), (rules, opening)
    learned: tuple[Rules, str] = ws.cache[key][1]
    return learned


def _learn(ws: Workspace, run: Run, some: Sequence[Case]) -> tuple[Rules, str]:
    """The run's rules, and what all its questions start with."""
    rules = build_rules(ws.config, run.info, some, run.bars, run.named_bars, run.checks)
    return rules, shared_opening(some)


def set_bars(ws: Workspace, run_ids: Sequence[int], bars: Sequence[str]) -> None:
    """Set pass bars on these runs, and remember them for later runs with the same scores."""
    chosen = by_score(bars)
    remembered = remembered_bars(ws)
    if not chosen and not remembered:
        return
    found = [ws.run(run_id) for run_id in run_ids]
    if chosen:
        require_scores(bars, [rules_for(ws, run).scales for run in found])
        state.put(ws.db, "bars", remembered | chosen)
    # What one machine remembers must not undercut the team's bar.
    stated = stated_passes(ws.config)
    usual = {n: held for n, held in remembered.items() if spelled_as(n, stated) not in stated}
    for run in found:
        first_time = not run.checked_with
        every = (usual if first_time else {}) | by_score(run.bars) | chosen
        held = [bar for same_score in every.values() for bar in same_score]
        runs.update(ws.db, run.id, bars=held, named_bars=sorted({*run.named_bars, *chosen}))


def remembered_bars(ws: Workspace) -> dict[str, list[str]]:
    """By score. 0.1.0 stored one bar for each."""
    stored = state.get(ws.db, "bars", dict[str, str | list[str]]) or {}
    return {name: [bars] if isinstance(bars, str) else bars for name, bars in stored.items()}


def is_current(ws: Workspace, run: Run) -> bool:
    return run.checked == run.cases and run.checked_with.startswith(_stamp(ws, run))


def are_ready(ws: Workspace, run_ids: Iterable[int]) -> bool:
    """Whether these runs are read to their end, and checked under today's rules."""
    return all(run.state != "loading" and is_current(ws, run) for run in map(ws.run, run_ids))


def bring_up_to_date(ws: Workspace, run: Run, report: OnProgress = silent) -> Run:
    """Check whatever is unchecked, or was checked under other rules. Reviews are not touched."""
    if is_current(ws, run):
        return run
    report(Progress("Checking", run.name, 0, run.cases, run.id))
    assessor = _assessor(ws, run, run.rows)
    mark = f"{_stamp(ws, run)} {_hash(assessor.rules)}"
    done = run.checked if run.checked_with == mark else 0
    runs.update(ws.db, run.id, checked=done, checked_with=mark, scales=assessor.rules.scales)
    rows: list[Any] = []
    added: list[tuple[int, str, Addition]] = []
    # The store counts only leading cases, so after a kill those that came early are checked again.
    finished = bytearray(b"\1" * done).ljust(run.cases + 1, b"\0")
    count, saved_at = done, time.monotonic()

    def tell(more: int = 0) -> None:
        report(Progress("Checking", run.name, min(count + more, run.cases), run.cases, run.id))

    with ws.db.bulk(), Outcomes(ws, run.checks, not ws.check_sources.deferred) as outcomes:
        for some_rows, some_added in _assessed(ws, assessor, run, done, outcomes, tell):
            rows += some_rows
            added += some_added
            count += len(some_rows)
            for row in some_rows:
                finished[position_of(row[0])] = True
            is_due = ws.is_watched and time.monotonic() - saved_at > _SHOW_EVERY
            if len(rows) >= _SAVE_EVERY or count == run.cases or is_due:
                _save(ws, run, assessor, rows, added, finished.index(False))
                rows, added, saved_at = [], [], time.monotonic()
            tell()
    return ws.run(run.id)


def _save(
    ws: Workspace,
    run: Run,
    assessor: "Assessor",
    rows: list[Any],
    added: list[tuple[int, str, Addition]],
    done: int,
) -> None:
    with ws.db.write():
        ranked = max(ws.run(run.id).ranked, done)
        results.save(ws.db, rows)
        cases.save_additions(ws.db, added)
        runs.update(ws.db, run.id, checked=done, ranked=ranked)
        # A person or a judge may have added to these cases while another process checked them.
        dismissed, marked = reviews.dismissals(ws.db), reviews.marked(ws.db)
        changed = {
            row[0]
            for row in rows
            if dismissed.get(row[4]) != assessor.dismissed.get(row[4])
            or marked.get(row[4]) != assessor.marked.get(row[4])
        }
        additions = cases.additions(ws.db, [row[0] for row in rows])
        changed.update(row for row, named in additions.items() if named.keys() - {GOLDEN})
        recheck(ws, sorted(changed))


def _assessed(
    ws: Workspace,
    assessor: "Assessor",
    run: Run,
    start: int,
    outcomes: Outcomes,
    slowly: Callable[[int], None],
) -> Iterator[Any]:
    """Here at first, and in a pool as soon as what is left looks worth starting one."""
    from evaltui.ingest import process_pool
    from evaltui.ingest.assessing import CaseBatch
    from evaltui.ingest.worst_first import worst_first

    rows, size = run.rows[start:], 50
    is_awaited = ws.is_watched and run.cases - run.ranked > _SAVE_EVERY
    in_turn = worst_first(ws.db, rows, assessor.rules) if is_awaited else iter(rows)

    def batches() -> Iterator[CaseBatch]:
        some = list(islice(in_turn, size))
        while bodies := cases.bodies(ws.db, some, cases.CHUNK_BYTES):
            taken, some = some[: len(bodies)], some[len(bodies) :]
            batch = CaseBatch(taken, bodies, cases.additions(ws.db, taken))
            if assessor.rules.user_checks:
                batch.outcomes = outcomes_of(batch)
            yield batch
            some += islice(in_turn, max(size - len(some), 0))

    def outcomes_of(batch: CaseBatch) -> user_checks.Encoded:
        # A case that has yet to meet its golden entry waits, since that may give it a reference.
        asked = [
            None
            if assessor.may_meet_golden(row, body) and GOLDEN not in batch.added.get(row, ())
            else user_checks.asked_of(body, batch.added.get(row))
            for row, body in zip(batch.rows, batch.bodies, strict=True)
        ]
        return outcomes.of(asked, slowly)

    alone = (
        process_pool.processes() == 1 or threading.current_thread() is not threading.main_thread()
    )
    # A process that is not forked would run the user's script again, from its top.
    alone = alone or (ws.in_a_program and not process_pool.can_fork())
    waiting, left = batches(), len(rows)
    for number, batch in enumerate(waiting):
        started = time.process_time()
        found = assessor(batch)
        each, left = (time.process_time() - started) / len(batch.rows), left - len(batch.rows)
        yield found
        # The first batch pays for loading the checks, so it tells little of the others.
        if number and not alone and each * left > _WORTH_A_POOL:
            size = max(20, min(500, int(0.15 / each)))
            yield from process_pool.spread(assessor, waiting)


def recheck(ws: Workspace, rows: Iterable[int]) -> None:
    """Check a few cases here and now, as after a dismissal."""
    for run_id, same_run in groupby(rows, run_of):
        wanted = list(same_run)
        assessor = _assessor(ws, ws.run(run_id), wanted)
        with ws.db.write():
            assessor.dismissed, assessor.marked = reviews.dismissals(ws.db), reviews.marked(ws.db)
            for stored in cases.load(ws.db, wanted):
                if stored.assessment is None and (addition := assessor.meet_golden(stored)):
                    cases.save_additions(ws.db, [(stored.row, GOLDEN, addition)])
                kept = Outcomes(ws, assessor.rules.user_checks, run_them=False)
                results.save(ws.db, assessor.results([stored], [kept.at(stored.row)]))


def checked(ws: Workspace, stored: StoredCase) -> StoredCase:
    """In a large run, a case can be on screen before its turn to be checked."""
    if stored.assessment:
        return stored
    recheck(ws, [stored.row])
    return ws.case(stored.row) or stored


def check_first(ws: Workspace, run: Run, count: int) -> None:
    """Rank the start of a run that is still loading, so that there is something to review."""
    from evaltui.ingest.assessing import CaseBatch

    if not run.ranked:
        rows = run.rows[:count]
        assessor = _assessor(ws, run, rows, [s.case for s in cases.load(ws.db, rows)])
        found, added = assessor(CaseBatch(rows, cases.bodies(ws.db, rows), {}))
        with ws.db.write():
            results.save(ws.db, found)
            cases.save_additions(ws.db, added)
            runs.update(ws.db, run.id, ranked=len(rows), scales=assessor.rules.scales)


def set_scores(
    ws: Workspace, run_id: int, changes: Iterable[ScoreChange], rescale: bool = False
) -> None:
    """All or none, and verdicts and order follow. `rescale` is for scores of another judge."""
    final = {(row, name): addition for row, name, addition in changes}
    rows, names = sorted({row for row, _ in final}), {name for _, name in final}
    with ws.db.write():
        run = ws.run(run_id)
        before = after = rules_for(ws, run)
        cases.save_additions(ws.db, [(*key, new) for key, new in final.items() if new])
        cases.drop_additions(ws.db, [key for key, new in final.items() if not new])
        awaited = {bar.name for bar in before.bars}.difference(before.required)
        if rescale or not names <= run.scales.keys() - awaited:
            ws.cache.pop(("rules", run_id), None)
            after = rules_for(ws, run)
            runs.update(ws.db, run_id, scales=after.scales)
        are_few = len(rows) <= _SAVE_EVERY
        # With other scores required, other cases now lack one, or no longer do.
        if not are_few or before.required != after.required:
            runs.update(ws.db, run_id, checked=0)
        recheck(ws, rows if are_few else [])
    if not are_few:
        bring_up_to_date(ws, ws.run(run_id))


def missing_counts(ws: Workspace, run: Run) -> dict[str, int]:
    """How many cases are unchecked for each cause, the commonest first."""
    return results.missing_counts(ws.db, run.id)


def notes(ws: Workspace, run: Run) -> list[str]:
    """What is wrong with a run as a whole, each said once with its remedy."""
    found = run_notes(run.info, run.cases, results.check_counts(ws.db, run.span))
    if missing := missing_counts(ws, run):
        found.insert(0, missing_note(missing))
    if run.state != "ready":
        found.insert(0, "This run's import did not finish. Import its file again.")
    if ws.golden_path.exists():
        from evaltui import golden

        if (current := golden.read(ws.golden_path)).problems:
            found.append(golden.describe_problems(current))
    return found


def _assessor(
    ws: Workspace, run: Run, rows: Sequence[int], some: Sequence[Case] = ()
) -> "Assessor":
    """`some` cases may stand in for a sample of the whole run."""
    from evaltui.ingest.assessing import Assessor

    rules, opening = _learn(ws, run, some) if some else _learned(ws, run)
    assessor = Assessor(rules, reviews.dismissals(ws.db), opening, marked=reviews.marked(ws.db))
    assessor.golden_from = run.rows.start + run.ranked
    if rows and rows[-1] >= assessor.golden_from and ws.golden_path.exists():
        from evaltui import golden

        # A broken line must not keep anybody from reviewing, so the readable entries serve.
        current = golden.read(ws.golden_path)
        # Some matches take the whole run to decide, and a log that grows is never whole.
        if run.state != "loading" and not run.checked and len(rows) > 1:
            current = current.for_run(lambda: cases.every_body(ws.db, [run.rows]))
        assessor.golden = current if current.entries else None
    return assessor


def _stamp(ws: Workspace, run: Run) -> str:
    """Changes with anything but the cases that could change a result, and costs no query."""
    settings = [ws.config.tables.get(name) for name in ("expect", "checks", "tools", "scores")]
    limits = run.info.max_tokens, run.info.max_total_tokens, run.info.prompt
    own = [(check.version, check.passes, check.span) for check in run.checks]
    bars = run.bars, run.named_bars
    return _hash([registry.versions(), own, ROWS_VERSION, settings, bars, limits])


def _hash(value: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:16]
