"""Which of two answers is better, asked in both orders because judges favour a position."""

from typing import Literal

from evaltui.judge import briefing
from evaltui.judge.briefing import JudgeModel, Sections
from evaltui.judge.grades import Slot
from evaltui.judge.rubrics import ChatGrader
from evaltui.llm.calls import Reply, Request
from evaltui.model import Case
from evaltui.text.shown import output_text

Winner = Literal["base", "new", "tie"]
_SLOTS = [Slot("winner", words=("A", "B", "TIE"))]
_TASK = (
    "Two answers to one request follow. Decide which is better, or say TIE if neither is. Their "
    "order means nothing.\n"
)
_OVERALL = "The better answer is first of all correct, then does what was asked more completely."
_BY_RUBRIC = "The better answer is the one that would get the higher grade under this rubric:\n"


class Pairwise:
    expected_output_tokens = 70

    def __init__(self, judge: JudgeModel, rubric: ChatGrader | None = None) -> None:
        self.judge = judge
        self.name = rubric.name if rubric else "overall"
        self._task = _TASK + (_BY_RUBRIC + rubric.task if rubric else _OVERALL)
        self.version = judge.version(f"pairwise-{self.name}", self._task)

    def requests(self, base: Case, new: Case) -> tuple[Request, Request]:
        """With the base's answer first, and with it second."""
        return self._request(base, new), self._request(new, base)

    def read(self, request: Request, reply: Reply, base_first: bool) -> tuple[Winner, str]:
        """Raises `Unreadable`."""
        grades = briefing.graded(request, reply, _SLOTS)
        order: tuple[Winner, ...] = ("base", "new", "tie") if base_first else ("new", "base", "tie")
        return order[int(grades.values[0][0])], grades.explanation

    def _request(self, first: Case, second: Case) -> Request:
        shared: Sections = []
        own: tuple[Sections, Sections] = [], []
        for part in (briefing.asked, briefing.sources, briefing.references, briefing.actions):
            a, b = part(first), part(second)
            if a == b:
                shared += a
            else:  # Two retrievers find different sources, and each answer is held to its own.
                own[0].extend((f"{name}_of_A", text) for name, text in a)
                own[1].extend((f"{name}_of_B", text) for name, text in b)
        answers = ("answer_A", output_text(first)), ("answer_B", output_text(second))
        sections = [*shared, *own[0], answers[0], *own[1], answers[1]]
        return self.judge.request(self._task, sections, _SLOTS)


def combine_orders(first: Winner, second: Winner) -> tuple[Winner, bool]:
    """The verdict of both orders, and whether it flipped."""
    return (first, False) if first == second else ("tie", True)
