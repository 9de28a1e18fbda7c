"""Judge cases one by one, and add the scores to their runs."""

import heapq
import random
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from evaltui import golden
from evaltui.ingest import checking
from evaltui.ingest.request import SampleSize
from evaltui.judge.asking import JudgeAnswer, Question
from evaltui.judge.briefing import Skipped
from evaltui.judge.judging import GradingJob, Task
from evaltui.judge.rubrics import Grader, Judgement
from evaltui.model import NOT_ASKED, Case, Score
from evaltui.store import cases, judging
from evaltui.stored import Addition, StoredCase, run_of
from evaltui.workspace import Workspace

_MOVE_AT_ONCE = 200


def sample(count: int, size: SampleSize | None, seed: int) -> Sequence[int]:
    """Which of `count` things to take. A larger sample holds a smaller."""
    if size is None:
        return range(count)
    draw = random.Random(seed).random
    return heapq.nsmallest(size.of(count), range(count), key=lambda _: draw())


def question_for(grader: Grader, case: Case, note: str = "") -> Question:
    """Raises `Skipped`."""
    if case.error:
        raise Skipped("a failed call")
    request = grader.request(case, note)
    return Question(request, partial(grader.read, case, request))


def judgement_of(grader: Grader, answer: JudgeAnswer) -> Judgement:
    if answer.why is not None:
        return grader.unscored(answer.why, answer.reply)
    judgement: Judgement = answer.value
    return judgement


def golden_note(case: Case) -> str:
    note = case.meta.get("note") if case.meta.get("golden_id") else None
    return note if isinstance(note, str) else ""


@dataclass
class ScoreTally:
    scored: int = 0
    passed: int = 0
    failed: int = 0
    total: float = 0.0
    unscored: Counter[str] = field(default_factory=Counter)  # by cause

    @property
    def mean(self) -> float | None:
        return self.total / self.scored if self.scored else None

    def add(self, score: Score) -> None:
        if score.value is None:
            self.unscored[score.error or ""] += 1
            return
        self.scored += 1
        self.total += score.value
        self.passed += score.passed is True
        self.failed += score.passed is False


class CaseJob(GradingJob):
    def __init__(self, ws: Workspace, rows: Sequence[int], grader: Grader) -> None:
        self.ws, self.rows, self.grader = ws, rows, grader
        self.name, self.total = grader.name, len(rows)
        self.expected_output_tokens = grader.expected_output_tokens
        self.tally = ScoreTally()
        self.tallies: dict[int, ScoreTally] = {}  # by run
        self.failing = array("q")  # rows
        self.with_items = array("q")
        self.writer = ScoreWriter(ws, grader)
        self._notes = judging.notes(ws.db)
        self._golden = golden.read(ws.golden_path)
        grader.require_values(stored.case for stored in cases.load(ws.db, rows))

    def tasks(self) -> Iterator[Task | Skipped]:
        for stored in cases.load(self.ws.db, self.rows):
            try:
                question = question_for(self.grader, stored.case, self._note(stored))
            except Skipped as skipped:
                yield skipped
            else:
                yield Task([question], partial(self._record, stored))

    def save(self) -> None:
        self.writer.save()

    def _note(self, stored: StoredCase) -> str:
        case = stored.case
        if case.reference:  # A note only ever stands in for one.
            return ""
        note = golden_note(case)
        if not note and cases.GOLDEN in stored.added:
            note = golden_note(self._golden.apply(case))
        return "\n".join(dict.fromkeys(filter(None, [note, self._notes.get(stored.digest)])))

    def _record(self, stored: StoredCase, answers: Sequence[JudgeAnswer]) -> None:
        judgement = judgement_of(self.grader, answers[0])
        score = judgement.scores[self.name]
        self.tally.add(score)
        self.tallies.setdefault(stored.run_id, ScoreTally()).add(score)
        if any(part.items for part in judgement.scores.values()):
            self.with_items.append(stored.row)
        elif score.passed is False:
            self.failing.append(stored.row)
        self.writer.add(stored.row, judgement, stored.added)


class ScoreWriter:
    """Keeps one version under a score's name in each run, so that no mean can mix two."""

    def __init__(self, ws: Workspace, grader: Grader) -> None:
        self.ws, self.name, self.version = ws, grader.name, grader.version
        self.moved: set[str] = set()  # the names that earlier scores now have
        self._names = grader.unscored("").scores.keys()
        self._new: dict[str, list[tuple[int, Addition]]] = {}
        self._ready: set[int] = set()

    def add(self, row: int, judgement: Judgement, before: dict[str, Addition]) -> None:
        for name, score in judgement.scores.items():
            addition = Addition(score, judgement.findings if name == self.name else [])
            if before.get(name) != addition:
                self._new.setdefault(name, []).append((row, addition))

    def save(self) -> None:
        new, self._new = self._new, {}
        for run_id in {run_of(row) for added in new.values() for row, _ in added}:
            if run_id not in self._ready:
                self._make_way(run_id)
                self._ready.add(run_id)
        for name, added in new.items():
            checking.add_scores(self.ws, name, added)

    def _make_way(self, run_id: int) -> None:
        """Move the scores of any other judge, or of the file, from NAME to NAME@1, NAME@2…"""
        db = self.ws.db
        if judging.current_version(db, run_id, self.name) == self.version:
            return
        rows = judging.rows_with_score(db, run_id, self.name)
        for start in range(0, len(rows), _MOVE_AT_ONCE):
            moves: dict[str, list[tuple[int, Addition]]] = {}
            for stored in cases.load(db, rows[start : start + _MOVE_AT_ONCE]):
                for name, addition in self._moves(stored):
                    moves.setdefault(name, []).append((stored.row, addition))
            with db.write():
                for name, added in moves.items():
                    checking.add_scores(self.ws, name, added)
        judging.make_current(db, run_id, self.name, self.version)

    def _moves(self, stored: StoredCase) -> Iterator[tuple[str, Addition]]:
        for name, old in stored.case.scores.items():
            part = old.version and name.startswith(f"{self.name}.") and "@" not in name
            if not (name in self._names or part) or old.version == self.version:
                continue
            if old.value is not None or not old.version:
                number = judging.version_number(
                    self.ws.db, stored.run_id, self.name, old.version or ""
                )
                # An earlier judge no longer decides anything. The file's own verdict still does.
                kept = replace(old, passed=None) if old.version else old
                self.moved.add(f"{name}@{number}")
                yield f"{name}@{number}", Addition(kept)
            yield name, Addition(Score(error=NOT_ASKED, version=self.version))
