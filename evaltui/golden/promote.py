"""Promote reviewed cases to the golden set, follow later verdicts on them, and undo."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evaltui import golden
from evaltui.errors import EvaltuiError
from evaltui.golden import Entry
from evaltui.golden.drafting import Candidate, Promoter
from evaltui.golden.entry import asked
from evaltui.golden.file import Change, Editing, editing
from evaltui.golden.similar import nearest
from evaltui.golden.suggesting import rebase
from evaltui.ingest import checking
from evaltui.model import Event
from evaltui.redact.redactor import Replaced, summary
from evaltui.review import events
from evaltui.review.events import CaseRef, ReviewMode
from evaltui.store import cases, reviews
from evaltui.store import golden as stored_marks
from evaltui.store.cases import GOLDEN
from evaltui.text.safe import one_line
from evaltui.workspace import Workspace

_COMPARED = 20  # in a larger promotion, near duplicates are left to `golden check`


class Promoted(NamedTuple):
    entry: Entry
    change: str  # added, updated or unchanged
    replaced: list[Replaced]
    near: Entry | None = None
    kept_reference: bool = False  # the case came with another


def promote(
    ws: Workspace, rows: Sequence[int], mode: ReviewMode | None = None, meta: Sequence[str] = ()
) -> list[Promoted]:
    """One step to undo, however many rows. `meta` names metadata fields to copy."""
    promoter = Promoter(ws.config, meta)
    found = list(candidates(ws, rows))
    found = [pair for pair in found if asked(pair[1].case)] or found
    passed = stored_marks.passed_rows(ws.db, rows)
    done, changes = [], []
    with editing(ws.golden_path) as edit:
        for ref, candidate in found:
            draft = promoter.draft(edit, candidate)
            entry = edit.put(draft.old, draft.record)
            entry = _borrow_reference(ws, edit, promoter, entry, passed.get(ref.row, []))
            before = draft.old.record if draft.old else None
            if entry.record != before:
                changes.append((ref, Change(before, entry.record)))
            change = "added" if not before else "unchanged" if entry.record == before else "updated"
            near = nearest(entry, edit.entries) if not before and len(found) <= _COMPARED else None
            done.append(Promoted(entry, change, draft.replaced, near, draft.kept_reference))
    marks = [(s.row, p.entry.fingerprint) for (s, _), p in zip(found, done, strict=True)]
    remember(ws, changes, marks, mode)
    return done


def warm_up(ws: Workspace) -> None:
    """Read the file and compile the patterns now, so that the first `g` is as quick as the rest."""
    import filelock  # noqa: F401

    Promoter(ws.config).redactor.text("Hi Ann, 1 Main St, +44 20 7946 0958, (212) 555-0100")
    for entry in golden.read(ws.golden_path).entries:
        _ = entry.wording


def remember(
    ws: Workspace,
    changes: Sequence[tuple[CaseRef, Change]],
    marks: Sequence[tuple[int, str]],
    mode: ReviewMode | None,
) -> None:
    """Mark the rows, and save the changes as one step to undo."""
    with ws.db.write():
        stored_marks.mark(ws.db, marks)
        if changes:
            events.save(
                ws, [("golden", s, {"data": c._asdict()}) for s, c in changes], mode or ReviewMode()
            )


def candidates(ws: Workspace, rows: Sequence[int]) -> Iterator[tuple[CaseRef, Candidate]]:
    names = {run.id: run.stem for run in ws.runs()}
    for stored in cases.load(ws.db, rows):
        stored = checking.checked(ws, stored)
        said = reviews.in_force(ws.db, stored.digest)
        case = stored.case
        if GOLDEN in stored.added:  # what the entry said at the import may be out of date
            case = cases.build(
                stored.row, cases.bodies(ws.db, range(stored.row, stored.row + 1))[0]
            ).case
        dismissed = {event.text for event in said.dismissals}
        findings = stored.assessment.findings if stored.assessment else []
        yield (
            CaseRef.of(stored),
            Candidate(
                case,
                stored.digest,
                names[stored.run_id],
                stored.assessment.verdict if stored.assessment else "unchecked",
                said.verdict,
                [finding for finding in findings if finding.key not in dismissed],
                [event.text for event in said.notes if event.text],
                [event.text for event in said.tags if event.text],
            ),
        )


def _borrow_reference(
    ws: Workspace, edit: Editing, promoter: Promoter, entry: Entry, passed: Sequence[int]
) -> Entry:
    """An answer that a person passed in another run serves as well as one in this run."""
    for _, candidate in candidates(ws, passed) if passed else ():
        if entry.case().reference:
            break
        draft = promoter.follow(edit, candidate)
        if draft and draft.old is entry:
            entry = edit.put(entry, draft.record)
    return entry


def after_verdict(ws: Workspace, rows: Sequence[int]) -> list[Entry]:
    """Let entries follow a verdict, or its undoing. Returns those that changed."""
    current = golden.read(ws.golden_path)
    rows = [s.row for s in cases.load(ws.db, rows) if current.find(s.case, strict=True)]
    if not rows:
        return []
    promoter = Promoter(ws.config)
    found = list(candidates(ws, rows))
    passed = stored_marks.passed_rows(ws.db, rows)
    changed = []
    try:
        with editing(ws.golden_path) as edit:
            for ref, candidate in found:
                if draft := promoter.follow(edit, candidate):
                    entry = edit.put(draft.old, draft.record)
                    others = passed.get(ref.row, [])
                    changed.append(_borrow_reference(ws, edit, promoter, entry, others))
    except EvaltuiError as error:
        raise EvaltuiError(
            f"The verdict is saved, but promote the case again to update the golden set. {error}"
        ) from None
    return changed


def undo(ws: Workspace, events: Sequence[Event]) -> list[str]:
    """Take back what these events changed. Returns the ids that stay, for their later edits."""
    with editing(ws.golden_path) as edit:
        kept = revert(edit, [Change(**event.data) for event in events])
    rows = [row for _, row in reviews.last_action(ws.db, ws.reviewer)]
    current = golden.read(ws.golden_path)
    gone = [s.row for s in cases.load(ws.db, rows) if not current.match(s.case)]
    stored_marks.mark(ws.db, [(row, None) for row in gone])
    return kept


def revert(edit: Editing, changes: Sequence[Change]) -> list[str]:
    kept = []
    for before, after, place in reversed(changes):
        now = edit.by_id.get(Entry(after or before or {}).id)
        if before and not after:
            if not now:
                edit.put(None, before, at=place)
        elif now and before:
            edit.put(now, rebase(after, before, now.record))
        elif now and now.record == after:
            edit.remove(now)
        elif now:
            kept.append(now.id)
    return kept


def acknowledgement(done: Sequence[Promoted]) -> tuple[str, list[str]]:
    """What happened in a few words, and what needs attention."""
    replaced = summary(*(item.replaced for item in done))
    lacking = [item.entry.id for item in done if item.entry.only_guards]
    if len(done) == 1:
        verb = {"added": "is golden", "updated": "updated", "unchanged": "was already golden"}
        said = f"{one_line(done[0].entry.id, 40)} {verb[done[0].change]}"
        expect = done[0].entry.case().expect or done[0].entry.case().known_bad
        lack = (
            f"{'Only guards' if expect else 'Nothing to check'}: it needs an expectation or a judge"
        )
    else:
        counts = {
            c: sum(item.change == c for item in done) for c in ("added", "updated", "unchanged")
        }
        said = "Golden: " + ", ".join(f"{n:,} {change}" for change, n in counts.items() if n)
        lack = f"{len(lacking):,} of them cannot pass without an expectation or a judge"
    notes = [lack] if lacking else []
    if len(done) == 1 and done[0].entry.needs_short_answer:
        notes.append("Only a short answer can pass: a longer one needs an expectation or a judge")
    notes += [f"{i.entry.id} is nearly the same as {i.near.id}" for i in done if i.near][:3]
    notes += [f"{i.entry.id} keeps its own reference" for i in done if i.kept_reference][:3]
    return f"{said} · replaced {replaced}" if replaced else said, notes
