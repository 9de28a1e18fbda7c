"""The order on screen and the reviewer's place in it."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from evaltui.errors import EvaltuiError
from evaltui.review import position
from evaltui.review.case_list import CaseList
from evaltui.stored import Listing, ListRow, Run, View
from evaltui.workspace import Workspace

AT_ONCE = 3000  # cases; a query over so few is done within a frame, and needs no thread
_ROWS_CACHED = 2000


class Queue:
    """The order is a snapshot: reviewing never reshuffles it under the reviewer's hands."""

    def __init__(self, ws: Workspace, view: View) -> None:
        self.ws, self.view = ws, view
        self.listing = Listing(array("q"), {}, 0, whole=False)
        self.runs: list[Run] = []
        self.cursor = 0
        self._rows: dict[int, ListRow | None] = {}

    def __len__(self) -> int:
        return len(self.listing.rows)

    @property
    def cases(self) -> CaseList:
        return CaseList(self.ws, self.view)

    @property
    def total(self) -> int:
        whole = sum(run.cases for run in self.runs)
        return whole if self.view.rows is None else len(self.view.rows)

    @property
    def is_small(self) -> bool:
        return self.total <= AT_ONCE

    @property
    def current(self) -> int | None:
        return self.listing.rows[self.cursor] if self.listing.rows else None

    def adopt(self, new: Listing, keep: int | None) -> None:
        """Take a new order, from its top or from the place that `keep` has in it."""
        self.listing = new
        self.forget()
        if keep is None:
            self.cursor = 0
        else:
            self.find(keep)

    def reorder_around(self, new: Listing) -> None:
        """Take a new order in which the case on screen is pinned, whatever its rank."""
        here, at = self.current, self.cursor
        if here is None or here in new.folds:
            self.adopt(new, here)
            return
        working_down = self.cases.first_unreviewed(self.listing.rows[:at]) is None
        if here in new.rows:
            new.rows.remove(here)
        # Worse cases that land above the cursor would be passed over until the list went round.
        if working_down and (overtaker := self.cases.first_unreviewed(new.rows[:at])) is not None:
            at = overtaker
        self.cursor = min(at, len(new.rows))
        new.rows.insert(self.cursor, here)
        self.adopt(new, here)

    def find(self, row: int) -> None:
        """Move to a case. One that the list hides or lacks is put in at the cursor."""
        rows = self.listing.rows
        if self.cursor >= len(rows) or rows[self.cursor] != row:
            try:
                self.cursor = rows.index(row)
            except ValueError:
                self.cursor = min(self.cursor, len(rows))
                rows.insert(self.cursor, row)

    def nearest_of(self, rows: Sequence[int]) -> int:
        """Of several cases, the one on screen, or else the one that the list has first."""
        if len(rows) == 1:
            return rows[0]
        wanted = set(rows)
        in_order = chain(self.listing.rows[self.cursor : self.cursor + 1], self.listing.rows)
        return next((row for row in in_order if row in wanted), rows[0])

    def members(self, row: int) -> Sequence[int]:
        """The cases that a row stands for."""
        return self.listing.folds.get(row) or [row]

    def row(self, index: int) -> ListRow | None:
        """None for a case that is not checked yet."""
        rows = self.listing.rows
        if rows[index] not in self._rows:
            if len(self._rows) > _ROWS_CACHED:
                self.forget()
            near = [row for row in rows[max(0, index - 5) : index + 25] if row not in self._rows]
            self._rows |= dict.fromkeys(near) | self.cases.rows(near)
        return self._rows[rows[index]]

    def save_place(self) -> None:
        if self.runs and not self.view.blind:
            # Losing one's place is no reason to stop.
            with suppress(EvaltuiError), self.ws.plain_errors():
                position.save(self.ws, self.view, self.current)

    def forget(self) -> None:
        self._rows = {}

    def next_unreviewed(self, start: int) -> int | None:
        """The index of the first unreviewed case from `start` on, going round at the end."""
        rows = memoryview(self.listing.rows)
        for offset, part in ((start, rows[start:]), (0, rows[:start])):
            if (found := self.cases.first_unreviewed(part)) is not None:
                return offset + found
        return None

    @property
    def folds_hide_unreviewed(self) -> bool:
        folded = [row for group in self.listing.folds.values() for row in group]
        return self.cases.first_unreviewed(folded) is not None
