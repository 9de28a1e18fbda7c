"""Reviews given elsewhere: rows of an id, a reviewer, and a score or a verdict."""

import copy
import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import msgspec

from evaltui import records
from evaltui.errors import BadRecord
from evaltui.model import Criterion, Data, Event, EventKind, Problem
from evaltui.render.amounts import count
from evaltui.review import events, reviewing
from evaltui.review.events import CaseRef, ReviewMode, case_refs
from evaltui.review.opinions import criterion_named
from evaltui.store import people, state
from evaltui.store.people import Named
from evaltui.stored import Run, run_of
from evaltui.text.safe import one_line
from evaltui.workspace import Workspace

WAITING = "waiting reviews"
_COLUMNS = {
    "id": ("id", "caseid", "case"),
    "reviewer": ("reviewer", "rater", "annotator", "labeler", "labeller"),
    "score": ("score", "rating"),
    "verdict": ("verdict", "passed", "pass"),
    "criterion": ("criterion",),
    "item": ("item",),
    "note": ("note", "notes", "comment"),
    "run": ("run",),
    "repeat": ("repeat",),
}
_ROLES = {name: role for role, names in _COLUMNS.items() for name in names}

Change = tuple[EventKind, CaseRef, dict[str, Any]]
Slot = tuple[str, str, str, str | None, int | None]  # digest, reviewer, kind, criterion, item


class Plain(Data):
    where: str
    id: str
    reviewer: str
    score: float | None = None
    verdict: Literal["pass", "fail"] | None = None
    criterion: str | None = None
    item: int | None = None
    note: str = ""
    run: str = ""
    repeat: int | None = None


class Target(NamedTuple):
    """Where plain rows go, and how their cases were chosen."""

    runs: Sequence[Run] = ()
    name: str = ""  # as it was asked for; the run need not be imported yet
    random: bool = False
    reviewer: str = ""  # of rows that name none


class Landed(msgspec.Struct):
    added: int = 0
    known: int = 0
    rows: list[int] = []
    waiting: list[Plain] = []
    problems: list[Problem] = []
    notes: list[str] = []


class _Sheet(Data):
    """Rows of one file that wait for their cases."""

    rows: list[Plain]
    names: list[str]  # of the runs that they are for; with none, any run that has most of their ids
    random: bool = False


def parse(ws: Workspace, record: Mapping[str, Any], where: str, reviewer: str = "") -> Plain | None:
    """None for a row that nobody has filled in."""
    cells: dict[str, Any] = {}
    for name, value in record.items():
        plain = re.sub(r"[\W_]", "", name.lower())
        if (role := _ROLES.get(plain)) and (role == plain or role not in cells):
            cells[role] = value
    if "id" not in cells or not cells.keys() & {"score", "verdict", "note"}:
        raise BadRecord("a review needs `id`, and `score` or `verdict`")
    if "output" in record and "reviewer" not in cells:
        raise BadRecord("this is a case, not a review: `evaltui import` reads those")
    name, note = _text(cells.get("criterion")), _text(cells.get("note"))
    criterion = criterion_named(ws, name or None)
    score = _score(cells.get("score"), criterion)
    try:
        passed = records.to_verdict(cells.get("verdict"))
    except ValueError:
        raise BadRecord(
            f"the verdict {_quoted(cells['verdict'])} is neither pass nor fail"
        ) from None
    if score is None and passed is None and not note:
        return None
    row = Plain(where, _text(cells["id"]), _text(cells.get("reviewer") or reviewer), score)
    if not row.id:
        raise BadRecord("it has no id")
    if not row.reviewer:
        raise BadRecord("it has no reviewer. Add one, or give --reviewer NAME")
    if score is not None and passed is None:
        passed = score >= criterion.passing
    row.verdict = None if passed is None else "pass" if passed else "fail"
    row.criterion = (criterion.name or name or None) if name or score is not None else None
    row.note, row.run = note, _text(cells.get("run"))
    row.item, row.repeat = _place(cells, "item"), _place(cells, "repeat")
    return row


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # as spreadsheets and data frames write whole numbers
    return "" if value is None or value != value else records.to_text(value).strip()


def _quoted(value: Any) -> str:
    return f"“{one_line(_text(value), 30)}”"


def _score(value: Any, criterion: Criterion) -> float | None:
    low, high = criterion.levels[0].score, criterion.levels[-1].score
    bare = re.sub(rf"\s*(/|out of|of)\s*{high}$", "", _text(value))
    score = None
    with suppress(ValueError):
        score = records.to_number(bare)
    if score is None and not records.is_missing(bare):
        raise BadRecord(f"the score {_quoted(value)} is not a number")
    if score is not None and (not low <= score <= high or re.search("[/%]|of", bare)):
        raise BadRecord(
            f"the score {_quoted(value)} is not on the scale {low} to {high}. "
            "A rubric in evaltui.toml sets another"
        )
    return score


def _place(cells: Mapping[str, Any], role: str) -> int | None:
    if not (given := _text(cells.get(role))):
        return None
    if not re.fullmatch(r"[0-9]{1,6}", given):
        raise BadRecord(f"`{role}` is a number from 1, not {_quoted(given)}")
    return int(given) or None


def land(ws: Workspace, rows: Sequence[Plain], target: Target) -> Landed:
    """All or none. Rows whose ids are unknown wait for their cases."""
    _respell(ws, rows)
    with ws.db.write():
        landed = _land(ws, rows, target.runs, target.random)
        if landed.problems:
            return landed
        ids = list(dict.fromkeys(row.id for row in landed.waiting))
        some_found = len(landed.waiting) < len(rows)
        if not some_found and not target.name:
            holders = [run.name for run in ws.runs() if people.named(ws.db, run.span, ids)]
            if holders:
                cause = f"its ids are not in the last import. Try --run {holders[-1]}"
                return Landed(problems=[Problem("the file", cause)])
        names = [target.name] if target.name else [r.stem for r in target.runs if some_found]
        # Importing a file again replaces what an earlier try left waiting.
        given = {(row.id, row.reviewer, row.criterion, row.item, row.run) for row in rows}
        sheets = _waiting(ws)
        for sheet in sheets:
            sheet.rows = [
                r for r in sheet.rows if (r.id, r.reviewer, r.criterion, r.item, r.run) not in given
            ]
        sheets.append(_Sheet(landed.waiting, names, target.random))
        state.put(ws.db, WAITING, [sheet for sheet in sheets if sheet.rows])
    if ids:
        listed = ", ".join(one_line(name, 30) for name in ids[:5]) + ", …" * (len(ids) > 5)
        of = f" of {target.name or names[0].partition('/')[0]}" if names else ""
        landed.notes.append(f"These ids wait for a later import{of}: {listed}")
    return landed


def _respell(ws: Workspace, rows: Sequence[Plain]) -> None:
    """`BO` and `Bo.` are the Bo who has reviewed before, or the one that most rows name."""

    def key(name: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")

    def usual(known: Sequence[str | None], given: Sequence[str | None]) -> dict[str, str]:
        names = [*known, *(name for name, _ in Counter(given).most_common())]
        first = {key(name): name for name in reversed(names) if name}
        return {name: first[key(name)] for name in names if name}

    known = people.names_in_use(ws.db)
    reviewers = usual([*(name for name, _ in known), ws.reviewer], [row.reviewer for row in rows])
    criteria = usual([name for _, name in known], [row.criterion for row in rows])
    for row in rows:
        row.reviewer = reviewers[row.reviewer]
        row.criterion = row.criterion and criteria[row.criterion]


def land_waiting(ws: Workspace, found: Sequence[Run]) -> None:
    """Give newly imported runs the rows that waited for them."""
    landed_on: list[int] = []
    with ws.db.write():
        sheets = _waiting(ws)
        for sheet in sheets:
            meant = [run for run in found if not sheet.names or _is_named(run, sheet.names)]
            ids = {row.id for row in sheet.rows}
            present = {c.case_id for run in meant for c in people.named(ws.db, run.span, ids)}
            # Ids collide between files, so a few alike do not show that this run is the one.
            if present and (sheet.names or len(present) * 2 >= len(ids)):
                landed = _land(ws, sheet.rows, meant, sheet.random)
                if not landed.problems:
                    sheet.rows, sheet.names = landed.waiting, [run.stem for run in meant]
                    landed_on += landed.rows
        if sheets:
            state.put(ws.db, WAITING, [sheet for sheet in sheets if sheet.rows])
    reviewing.follow_golden(ws, case_refs(ws, landed_on))


def _waiting(ws: Workspace) -> list[_Sheet]:
    return state.get(ws.db, WAITING, list[_Sheet]) or []


def _is_named(run: Run, names: Sequence[str]) -> bool:
    own = run.name, run.stem, run.info.label, run.stem.removesuffix(f"/{run.info.label}")
    return any(name in own for name in names)


def _land(ws: Workspace, rows: Sequence[Plain], found: Sequence[Run], random: bool) -> Landed:
    landed, by_id = Landed(), defaultdict(list)
    for run in found:
        for case in people.named(ws.db, run.span, {row.id for row in rows}):
            by_id[case.case_id].append(case)
    known = {run.id: run for run in found}
    wanted: dict[Slot, Change] = {}
    overruled = []
    for row in rows:
        matches = [
            case
            for case in by_id.get(row.id, ())
            if row.repeat in (None, case.repeat)
            and (not row.run or _is_named(known[run_of(case.row)], [row.run]))
        ]
        if len({case.digest for case in matches}) > 1:
            landed.problems.append(Problem(row.where, _ambiguity(row, matches, known)))
        elif not matches:
            landed.waiting.append(row)
        else:
            ref = CaseRef(*matches[0][:3])
            if row.verdict:
                said = {f: getattr(row, f) for f in ("criterion", "item", "score", "verdict")}
                slot = ref.digest, row.reviewer, "verdict", row.criterion, row.item
                if slot in wanted and wanted[slot][2] != said:
                    overruled.append(row)
                wanted[slot] = "verdict", ref, said
            if row.note:
                slot = ref.digest, row.reviewer, "note", None, None
                wanted[slot] = "note", ref, {"text": row.note}
    if landed.problems:
        return Landed(problems=landed.problems)
    if overruled:
        landed.notes.append(
            f"{count(len(overruled), 'row')} rated an answer differently from the same reviewer's "
            f"earlier row, first at {overruled[0].where}. The last one stands."
        )
    content = [msgspec.structs.astuple(row)[1:] for row in rows]
    sheet = hashlib.sha256(msgspec.json.encode([content, random])).hexdigest()[:16]
    _save(ws, wanted, sheet, ReviewMode("random" if random else "imported"), landed)
    return landed


def _ambiguity(row: Plain, matches: Sequence[Named], known: Mapping[int, Run]) -> str:
    names = list(dict.fromkeys(known[run_of(case.row)].name for case in matches))
    if len(names) > 1:
        return f"{row.id} is in {', '.join(names)}. Name one with --run, or add a `run` column"
    advice = "Add a `repeat` column" if matches[0].repeat else "Give them ids of their own"
    return f"{row.id} has {len(matches)} answers. {advice}"


def _save(
    ws: Workspace, wanted: Mapping[Slot, Change], sheet: str, mode: ReviewMode, landed: Landed
) -> None:
    """Only what is news: an old file must not take back what its reviewer has said since."""
    latest: dict[Slot, Event] = {}
    from_this_file = set()
    scored = defaultdict(set)
    for event in people.live_on(ws.db, {slot[0] for slot in wanted}):
        slot: Slot = event.digest, event.reviewer, event.kind, event.criterion, event.item
        scored[slot[:2]].add(event.criterion)
        if "sheet" in event.data:
            latest[slot] = event
            if event.data["sheet"] == sheet:
                from_this_file.add(slot)
    for slot in wanted:
        scored[slot[:2]].add(slot[3])
    rubric = {criterion.name for criterion in reviewing.rubric(ws).criteria}
    changes: dict[str, list[Change]] = defaultdict(list)
    for slot, (kind, ref, said) in wanted.items():
        before = latest.get(slot)
        same = (
            before and before.drawn == mode.drawn and said == {f: getattr(before, f) for f in said}
        )
        if same or slot in from_this_file:
            landed.known += 1
            continue
        partial = slot[3] in rubric and not rubric <= scored[slot[:2]]
        data = {"sheet": sheet} | ({"partial": True} if partial else {})
        changes[slot[1]].append((kind, ref, said | {"data": data}))
        landed.added += 1
        landed.rows.append(ref.row)
    for reviewer, own in changes.items():
        theirs = copy.copy(ws)
        vars(theirs).update(vars(ws), reviewer=reviewer)
        events.save(theirs, own, mode)
