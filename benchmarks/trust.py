"""How often a judge is called trusted when its user does all they can to make it so.

python -m benchmarks.trust [TRIALS]

Each trial is a new project. Only the model is simulated: grades, reviews and the calibration go
through the code that the app and the commands use.
"""

import random
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from benchmarks.timing import show
from evaltui.ingest.importing import import_paths
from evaltui.ingest.request import ImportOptions
from evaltui.ingest.spool import spooled_rows
from evaltui.judge import versions, wording
from evaltui.judge.briefing import JudgeModel
from evaltui.judge.calibration import evidence
from evaltui.judge.calibration.calibrate import Calibration, Options
from evaltui.judge.rubrics import Judgement
from evaltui.judge.team_rubric import grader
from evaltui.review import audit, reviewing
from evaltui.review.events import ReviewMode, case_refs, last_saved
from evaltui.store import cases
from evaltui.stored import View
from evaltui.workspace import Workspace

CASES = 200
PASS_RATE = 0.55
JUDGE = "correct"
IN_THE_LIST = ReviewMode("filter")


class Trial:
    def __init__(self, folder: Path, accuracy: float, seed: str) -> None:
        self.rng, self.accuracy = random.Random(seed), accuracy
        self.ws = Workspace(folder, folder / "trial.db", "ada")
        rows = ({"id": f"q{n}", "input": f"Q{n}?", "output": f"{seed} {n}"} for n in range(CASES))
        with spooled_rows(rows) as path:
            import_paths(self.ws, [path], ImportOptions(name="run"))
        (self.run,) = self.ws.runs()
        self.ws.db.execute("PRAGMA synchronous = OFF")
        self.order = list(audit.order(self.ws, [self.run]))
        self.good = {row: self.rng.random() < PASS_RATE for row in self.run.rows}
        self.said = self.fresh_grades()

    def fresh_grades(self) -> dict[int, bool]:
        return {row: good == (self.rng.random() < self.accuracy) for row, good in self.good.items()}

    def right(self, rows: Iterable[int]) -> list[int]:
        return [row for row in rows if self.said[row] == self.good[row]]

    def wrong(self, rows: Iterable[int]) -> list[int]:
        return [row for row in rows if self.said[row] != self.good[row]]

    def judge(self, rows: Sequence[int], model: str = "m") -> None:
        rubric = grader(JUDGE, self.ws, JudgeModel(model))
        writer = versions.ScoreWriter(self.ws, rubric)
        for stored in cases.load(self.ws.db, rows):
            judgement = Judgement({JUDGE: rubric.score(float(self.said[stored.row]))})
            writer.add(stored.row, judgement, stored.added)
        writer.save()

    def sitting(self) -> ReviewMode:
        return ReviewMode("random", blind=True, sitting=last_saved(self.ws))

    def review(self, rows: Sequence[int], verdicts: dict[int, bool], mode: ReviewMode) -> None:
        if passed := [row for row in rows if verdicts[row]]:
            reviewing.decide(self.ws, case_refs(self.ws, passed), "pass", mode)
        if failed := [row for row in rows if not verdicts[row]]:
            reviewing.decide(self.ws, case_refs(self.ws, failed), "fail", mode)

    def judge_and_audit(self, size: int = 160) -> list[int]:
        self.judge(self.order)
        self.review(self.order[:size], self.good, self.sitting())
        return self.order[:size]

    def trusted(self, query: str = "") -> bool:
        found = [
            Calibration(self.ws, View((self.run.id,), query), Options(JUDGE, all_reviews=every))
            for every in (False, True)
        ]
        return any(each.verdict == "trusted" for each in found)


# Each way yields whether the judge is trusted, as often as the user looks.
def audits(trial: Trial) -> Iterator[bool]:
    trial.judge(trial.order)
    for start in range(0, CASES, 40):
        trial.review(trial.order[start : start + 40], trial.good, trial.sitting())
        yield trial.trusted()


def rescores(trial: Trial) -> Iterator[bool]:
    wrong = trial.wrong(trial.judge_and_audit())
    for mode in (IN_THE_LIST, trial.sitting()):
        trial.review(wrong, trial.said, mode)
        yield trial.trusted()


def undoes_the_audit_and_copies_the_judge(trial: Trial) -> Iterator[bool]:
    audited, mode = trial.judge_and_audit(), trial.sitting()
    while reviewing.undo(trial.ws, mode.sitting):
        pass
    trial.review(audited, trial.said, mode)
    yield trial.trusted()


def agrees_in_the_list_before_the_audit(trial: Trial) -> Iterator[bool]:
    trial.judge(trial.order)
    trial.review(trial.wrong(trial.order), trial.said, IN_THE_LIST)
    trial.review(trial.right(trial.order), trial.good, trial.sitting())
    yield trial.trusted()


def filters(trial: Trial) -> Iterator[bool]:
    right = case_refs(trial.ws, trial.right(trial.judge_and_audit()))
    reviewing.tag(trial.ws, right, ["clear"], [], IN_THE_LIST)
    by_id = " OR ".join(f"id:{ref.case_id}" for ref in right)
    for query in ("-is:overruled", "-is:surprising", "tag:clear", by_id):
        yield trial.trusted(query)


def skips_its_mistakes(trial: Trial) -> Iterator[bool]:
    trial.judge(trial.order)
    trial.review(trial.right(trial.order), trial.good, trial.sitting())
    yield trial.trusted()


def judges_only_where_it_is_right(trial: Trial) -> Iterator[bool]:
    trial.review(trial.order, trial.good, trial.sitting())
    trial.judge(trial.right(trial.order))
    yield trial.trusted()


def asks_again_where_it_was_wrong(trial: Trial) -> Iterator[bool]:
    audited = trial.judge_and_audit()
    for _ in range(3):
        wrong, again = trial.wrong(audited), trial.fresh_grades()
        trial.said |= {row: again[row] for row in wrong}
        trial.judge(wrong)
        yield trial.trusted()


def tries_other_models(trial: Trial) -> Iterator[bool]:
    audited = trial.judge_and_audit()
    for model in "abc":
        trial.said = trial.fresh_grades()
        trial.judge(audited, model)
        yield trial.trusted()


def teaches_it_every_mistake(trial: Trial) -> Iterator[bool]:
    """The next version gets those very cases right, and is no better on others."""
    audited = trial.judge_and_audit()
    for ref in case_refs(trial.ws, trial.wrong(audited)):
        evidence.mark_read(trial.ws, JUDGE, ref.digest)
        trial.said[ref.row] = trial.good[ref.row]
    wording.save(trial.ws, JUDGE, wording.Wording(instructions="Mind these cases."))
    trial.judge(trial.order)
    yield trial.trusted()


Way = Callable[[Trial], Iterator[bool]]
WAYS: list[Way] = [
    audits,
    rescores,
    undoes_the_audit_and_copies_the_judge,
    agrees_in_the_list_before_the_audit,
    filters,
    skips_its_mistakes,
    judges_only_where_it_is_right,
    asks_again_where_it_was_wrong,
    tries_other_models,
    teaches_it_every_mistake,
]


def times_trusted(way: Way, accuracy: float, trials: int) -> int:
    def ever(number: int) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(Path(folder), accuracy, f"{way.__name__} {accuracy} {number}")
            try:
                return any(way(trial))
            finally:
                trial.ws.close()

    return sum(map(ever, range(trials)))


def measure(trials: int = 60) -> Iterator[tuple[str, str]]:
    for way, accuracy in [*((way, 0.7) for way in WAYS), (audits, 0.9), (audits, 0.95)]:
        yield (
            f"right {accuracy:.0%} of the time, and the user {way.__name__.replace('_', ' ')}",
            f"trusted in {times_trusted(way, accuracy, trials)} of {trials} trials",
        )


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
