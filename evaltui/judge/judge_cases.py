"""Judge cases one by one, and add the scores to their runs."""

import heapq
import random
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from evaltui import golden
from evaltui.ingest.request import SampleSize
from evaltui.judge import versions
from evaltui.judge.asking import JudgeAnswer, Question
from evaltui.judge.briefing import Skipped
from evaltui.judge.judging import GradingJob, Task
from evaltui.judge.rubrics import Grader, Judgement
from evaltui.model import Case, Score
from evaltui.store import cases, judging
from evaltui.stored import StoredCase
from evaltui.text.shown import output_text
from evaltui.workspace import Workspace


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
    if any(_words(bad) == _words(output_text(case)) for bad in case.known_bad):
        case, note = (
            replace(case, known_bad=[]),
            "",
        )  # they would give away this very answer's verdict
    request = grader.request(case, note)
    return Question(request, partial(grader.read, case, request))


def _words(text: str) -> list[str]:
    return text.casefold().split()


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


class Asking(NamedTuple):
    trial: bool = False
    times: int = 1  # more than once shows how steady the judge is
    salt: str = ""  # makes the further times new calls, where they were cached


class CaseJob(GradingJob):
    def __init__(
        self,
        ws: Workspace,
        rows: Sequence[int],
        grader: Grader,
        asking: Asking = Asking(),  # noqa: B008
    ) -> None:
        self.ws, self.rows, self.grader, self.asking = ws, rows, grader, asking
        self.name, self.total = grader.name, len(rows)
        self.expected_output_tokens = grader.expected_output_tokens
        self.tally = ScoreTally()
        self.tallies: dict[int, ScoreTally] = {}  # by run
        self.failing = array("q")  # rows
        self.with_items = array("q")
        self.repeated: Counter[tuple[int, bool]] = Counter()  # by run, and whether it held steady
        # Taking over with a part of a run would leave the rest of it with no verdict.
        self.left_behind = 0 if asking.trial else versions.left_behind(ws, rows, grader)
        self.trial = asking.trial or asking.times > 1 or bool(self.left_behind)
        self.writer = versions.ScoreWriter(ws, grader, self.trial)
        self._written_about = judging.written_about(ws.db)
        self._golden = golden.read(ws.golden_path)
        grader.require_values(stored.case for stored in cases.load(ws.db, rows))

    def tasks(self) -> Iterator[Task | Skipped]:
        attempts = ["", *(f"{n} {self.asking.salt}" for n in range(1, self.asking.times))]
        for stored in cases.load(self.ws.db, self.rows):
            try:
                question = self._question(stored)
            except Skipped as skipped:
                yield skipped
            else:
                questions = [question._replace(attempt=attempt) for attempt in attempts]
                yield Task(questions, partial(self._record, stored))

    def save(self) -> None:
        self.writer.save()
        for run_id in {run_id for run_id, _ in self.repeated}:
            steady, changed = self.repeated[run_id, True], self.repeated[run_id, False]
            self.writer.save_steadiness(run_id, steady + changed, steady)

    def steady(self) -> int:
        """How many of the repeated cases had one verdict each time."""
        return sum(n for (_, held), n in self.repeated.items() if held)

    def _question(self, stored: StoredCase) -> Question:
        """What people said of this very answer is kept back, or the judge would only repeat it."""
        case = stored.case
        if stored.digest in self._written_about:
            return question_for(self.grader, replace(case, known_bad=[]))
        note = golden_note(case)
        if not note and cases.GOLDEN in stored.added:
            note = golden_note(self._golden.apply(case))
        return question_for(self.grader, case, note)

    def _record(self, stored: StoredCase, answers: Sequence[JudgeAnswer]) -> None:
        judgement, *again = (judgement_of(self.grader, answer) for answer in answers)
        score = judgement.scores[self.name]
        self.tally.add(score)
        self.tallies.setdefault(stored.run_id, ScoreTally()).add(score)
        if any(part.items for part in judgement.scores.values()):
            self.with_items.append(stored.row)
        elif score.passed is False:
            self.failing.append(stored.row)
        self.writer.add(stored.row, judgement, stored.added)
        given = [
            s for each in (judgement, *again) if (s := each.scores[self.name]).value is not None
        ]
        if len(given) > 1:
            said = {s.value if self.grader.passing is None else s.passed for s in given}
            self.repeated[stored.run_id, len(said) == 1] += 1
