"""Tell a job that cannot work from one in which some calls fail."""

import re
from collections.abc import Callable
from itertools import count

from evaltui.errors import EvaltuiError
from evaltui.llm.calls import TOO_LONG

_AT_FIRST, _LATER = 5, 20  # calls in a row
_COMPARED = 40  # characters; further on, a message may quote the case


class FailureStreak:
    """Calls count in the order of their start, since failures come back sooner than answers.

    Leave out a call that failed in an earlier job, so that going on always gets further.
    """

    def __init__(self, whose: str, redact: Callable[[str], str]) -> None:
        self._whose, self._redact = whose, redact
        self._numbers = count()
        self._failed: dict[int, str] = {}

    def start(self) -> int:
        return next(self._numbers)

    def end(self, number: int, error: str | None) -> None:
        """Raises if this failure completes a streak."""
        if not error or error.startswith(TOO_LONG):  # which is a fault of the one case
            return
        # Ids, times and counts differ from one message to the next. The status comes first.
        kind = error[:4] + re.sub(r"\S*\d\S*", "", error[4:])[:_COMPARED]
        self._failed[number] = kind
        first = last = number
        while self._failed.get(first - 1) == kind:
            first -= 1
        while self._failed.get(last + 1) == kind:
            last += 1
        length = last - first + 1
        if length >= (_LATER if first else _AT_FIRST):
            calls = f"{length} calls in a row" if first else f"The first {length} calls"
            said = self._redact(error).rstrip(".")  # It may quote a case, and ends up in a CI log.
            raise EvaltuiError(f"{calls} to {self._whose} failed alike: {said}.")
