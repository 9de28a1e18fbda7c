"""Judge two runs against each other, pair by pair."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from evaltui.errors import EvaltuiError
from evaltui.ingest.sample_size import SampleSize
from evaltui.judge.asking import JudgeAnswer, Question
from evaltui.judge.briefing import Skipped
from evaltui.judge.judge_cases import sample
from evaltui.judge.judging import GradingJob, Task
from evaltui.judge.pairwise import Pairwise, combine_orders
from evaltui.measure import systems
from evaltui.measure.evidence import Evidence, weigh
from evaltui.store import cases, judging
from evaltui.store.judging import PairVerdict
from evaltui.stored import Run, StoredCase
from evaltui.text.shown import output_text
from evaltui.workspace import Workspace

_OUTCOMES = {"new": 1, "tie": 0, "base": -1}


class PairJob(GradingJob):
    def __init__(
        self,
        ws: Workspace,
        base: Run,
        new: Run,
        judge: Pairwise,
        only: Sequence[int] | None = None,
        key: str | None = None,
        size: SampleSize | None = None,
        seed: int = 0,
    ) -> None:
        """`only` are rows of the new run. `key` names a field to pair by."""
        if base.id == new.id:
            raise EvaltuiError(f"Both sides are {new.name}. Name two different runs.")
        self.ws, self.base, self.new, self.judge = ws, base, new, judge
        ours, theirs = systems.load_system(ws, [base]), systems.load_system(ws, [new])
        found = systems.match(ws, ours, theirs, key)
        if not found.pairs:
            raise EvaltuiError(f"{base.name} and {new.name} have no case in common. Try --key.")
        self.unmatched = len(found.only_base) + len(found.only_new)
        pairs = found.pairs
        if only is not None:
            pairs = pairs.where(pairs.new.count(theirs.table.among(only)) > 0)
        groups = [list(zip(pair.base.keys(), pair.new.keys(), strict=False)) for pair in pairs]
        # Repeats meet first with first, and count as one case.
        self._pairs = [(n, *rows) for n in sample(len(groups), size, seed) for rows in groups[n]]
        self.name, self.total = judge.name, len(self._pairs)
        self.expected_output_tokens = judge.expected_output_tokens
        self.flips: Counter[bool] = Counter()
        self.unscored: Counter[str] = Counter()
        self._outcomes: dict[int, list[int]] = {}
        self._unsaved: list[tuple[tuple[str, str], PairVerdict]] = []

    @property
    def flip_rate(self) -> float | None:
        return self.flips[True] / self.flips.total() if self.flips else None

    def evidence(self) -> Evidence:
        return weigh([fmean(outcomes) for outcomes in self._outcomes.values()])

    def tasks(self) -> Iterator[Task | Skipped]:
        loaded = cases.load(self.ws.db, (row for _, *rows in self._pairs for row in rows))
        for (group, *_), base, new in zip(self._pairs, loaded, loaded, strict=False):
            if base.case.error or new.case.error:
                yield Skipped("a failed call")
                continue
            requests = self.judge.requests(base.case, new.case)
            same = output_text(base.case) == output_text(new.case) and requests[0] == requests[1]
            questions = [
                Question(request, partial(self.judge.read, request, base_first=n == 0))
                for n, request in enumerate([] if same else requests)
            ]
            yield Task(questions, partial(self._record, group, base, new))

    def save(self) -> None:
        if self._unsaved:
            judging.save_pairwise(self.ws.db, self.base.id, self.new.id, self.name, self._unsaved)
            self._unsaved = []

    def _record(
        self, group: int, base: StoredCase, new: StoredCase, answers: Sequence[JudgeAnswer]
    ) -> None:
        verdict = self._verdict(answers)
        self._unsaved.append(((base.digest, new.digest), verdict))
        if verdict.outcome is not None:
            self._outcomes.setdefault(group, []).append(verdict.outcome)
        if verdict.flipped is not None:
            self.flips[verdict.flipped] += 1

    def _verdict(self, answers: Sequence[JudgeAnswer]) -> PairVerdict:
        version = self.judge.version
        if not answers:
            return PairVerdict(0, None, "The answers are the same.", version)
        for answer in answers:
            if answer.why is not None:
                self.unscored[answer.why] += 1
                raw = answer.reply.raw if answer.reply else None
                return PairVerdict(None, None, "\n".join(filter(None, [answer.why, raw])), version)
        (first, first_why), (second, second_why) = (answer.value for answer in answers)
        winner, flipped = combine_orders(first, second)
        explanation = (
            f"With {self.base.name} as A: {first_why}\nWith {self.new.name} as A: {second_why}"
        )
        return PairVerdict(_OUTCOMES[winner], flipped, explanation, version)
