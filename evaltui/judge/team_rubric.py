"""The team's own rubrics: the judge gets the same questions and guidelines as people do."""

from statistics import fmean

from msgspec.structs import replace

from evaltui.config import FILE_NAME
from evaltui.errors import EvaltuiError
from evaltui.judge import briefing, wording
from evaltui.judge.briefing import JudgeModel, Sections
from evaltui.judge.grades import Grades, Slot
from evaltui.judge.rubrics import (
    BUILT_IN,
    Fault,
    Grader,
    Judgement,
    Similarity,
    item_lines,
    item_sections,
    result_list,
)
from evaltui.judge.wording import Wording
from evaltui.llm.calls import Reply
from evaltui.model import Case, Criterion, Rubric, Score
from evaltui.text.safe import one_line
from evaltui.workspace import Workspace


def grader(name: str, ws: Workspace, judge: JudgeModel, passing: float | None = None) -> Grader:
    """A rubric of the team's takes the place of a built-in one of its name."""
    rubrics, own, file = ws.config.rubrics(), wording.load(ws, name), wording.shown_path(ws, name)
    if own.question.strip():
        if name in rubrics:
            raise EvaltuiError(f"{name} is a rubric in both {FILE_NAME} and {file}. Rename one.")
        if passing is not None:
            raise EvaltuiError(f"{name} asks yes or no, so it takes no --pass-at.")
        return Fault(name, judge, own)
    if name in rubrics:
        if passing is not None:
            raise EvaltuiError(f"{name} takes its pass levels from {FILE_NAME}, not --pass-at.")
        return TeamGrader(rubrics[name], judge, own)
    if name == Similarity.name and own != Wording():
        raise EvaltuiError(f"{name} asks no question, so it cannot use what is in {file}.")
    if name in BUILT_IN:
        return BUILT_IN[name](judge, passing, own)
    if own != Wording():
        raise EvaltuiError(f"{file} needs a `question`, since no other rubric is named {name}.")
    raise EvaltuiError(f"There is no rubric {name}. Use one of: {', '.join(summaries(ws))}.")


def summaries(ws: Workspace) -> dict[str, str]:
    """Every rubric's name, with what it grades."""
    own = {
        name: ", ".join(criterion.name for criterion in rubric.criteria) + f" ({FILE_NAME})"
        for name, rubric in ws.config.rubrics().items()
    }
    asked = {name: one_line(question) for name, question in wording.questions(ws).items()}
    return {name: kind.summary for name, kind in BUILT_IN.items()} | own | asked


class TeamGrader(Grader):
    """Adds RUBRIC and, where there are several criteria, RUBRIC.CRITERION for each."""

    def __init__(self, rubric: Rubric, judge: JudgeModel, own: Wording | None = None) -> None:
        self.name = rubric.name
        self.criteria = rubric.criteria
        self._keyed = dict(zip(_keys(self.criteria), self.criteria, strict=True))
        described = (_described(criterion, key) for key, criterion in self._keyed.items())
        self.task = "Grade the answer on each criterion.\n\n" + "\n\n".join(described)
        scales = {criterion.ends for criterion in self.criteria}
        self.low, self.high = scales.pop() if len(scales) == 1 else (0, 1)
        super().__init__(judge, wording=own)

    @property
    def bar(self) -> float | None:
        return self.criteria[0].passing if len(self.criteria) == 1 else None

    def slots(self, case: Case) -> list[Slot]:
        return [
            Slot(key, *c.ends, count=len(result_list(case)) if c.per_item else None)
            for key, c in self._keyed.items()
        ]

    def sections(self, case: Case, note: str) -> Sections:
        listed = any(criterion.per_item for criterion in self.criteria)
        items = item_sections(case) if listed else []
        *given, answer = super().sections(case, note)
        return [*given, *briefing.references(case), answer, *items]

    def judgement(self, case: Case, grades: Grades) -> Judgement:
        parts = {}
        for criterion, values in zip(self.criteria, grades.values, strict=True):
            low, high = criterion.ends
            lines = item_lines(case, values, high) if criterion.per_item else []
            parts[f"{self.name}.{criterion.name}"] = replace(
                self.score(fmean(values), *lines, grades.explanation),
                passed=fmean(values) >= criterion.passing,
                low=low,
                high=high,
                items=list(values) if criterion.per_item else [],
            )
        if len(parts) == 1:
            return Judgement({self.name: parts.popitem()[1]})
        whole = self.score(fmean(map(self._rescaled, parts.values())), grades.explanation)
        whole.passed = all(part.passed for part in parts.values())
        for part in parts.values():
            if not part.items:
                part.explanation = None  # It is said once, with the whole.
        return Judgement({self.name: whole, **parts})

    def unscored(self, why: str, reply: Reply | None = None) -> Judgement:
        judgement = super().unscored(why, reply)
        for criterion in self.criteria if len(self.criteria) > 1 else []:
            low, high = criterion.ends
            judgement.scores[f"{self.name}.{criterion.name}"] = replace(
                judgement.scores[self.name], low=low, high=high, explanation=None
            )
        return judgement

    def _rescaled(self, part: Score) -> float:
        assert part.value is not None and part.low is not None and part.high is not None
        return self.low + (part.value - part.low) * (self.high - self.low) / (part.high - part.low)


def _keys(criteria: list[Criterion]) -> list[str]:
    """The keys of the reply. A criterion's own name might clash with `explanation`."""
    if len(criteria) == 1:
        return ["scores" if criteria[0].per_item else "score"]
    names = [criterion.name for criterion in criteria]
    folded = {name.strip().casefold() for name in names} - {"explanation"}
    clash = len(folded) < len(names) or any(name != name.strip() for name in names)
    return [f"score_{n}" for n in range(1, len(names) + 1)] if clash else names


def _described(criterion: Criterion, key: str) -> str:
    low, high = criterion.ends
    each = ", for each item" if criterion.per_item else ""
    head = f'{criterion.name} (key "{key}"), from {low} (worst) to {high} (best){each}.'
    levels = [f"{lv.score}: {lv.guideline}" for lv in reversed(criterion.levels) if lv.guideline]
    return "\n".join([f"{head} {criterion.question}".strip(), *levels])
