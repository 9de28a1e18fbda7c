"""What the notes board holds, row by row."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from evaltui.judge import from_mode
from evaltui.measure import systems
from evaltui.measure.modes import InRun, over_runs
from evaltui.review import modes, notes
from evaltui.review.modes import Mode
from evaltui.review.notes import Group, Note
from evaltui.workspace import Workspace


class BoardRow(NamedTuple):
    """A mode, a group, or one of the notes of either."""

    group: Group
    mode: Mode | None = None
    note: Note | None = None

    @property
    def notes(self) -> list[Note]:
        return [self.note] if self.note else self.group.notes

    @property
    def is_proposed(self) -> bool:
        return bool(self.group.description and not self.mode)


class Board:
    """`proposed` are the model's groups, of which those notes are kept that are in no mode yet."""

    def __init__(self, ws: Workspace, run_ids: Collection[int], proposed: Sequence[Group]) -> None:
        self.run_ids = run_ids
        self.notes = notes.every(ws, run_ids)
        self.modes = modes.every(ws, self.notes)
        filed = {note for mode in self.modes for note in mode.notes}
        self.unsorted = [note for note in self.notes if note not in filed]
        left = set(self.unsorted)
        still = (g._replace(notes=[n for n in g.notes if n in left]) for g in proposed)
        self.proposed = [group for group in still if group.notes]
        left -= {note for group in self.proposed for note in group.notes}
        self.similar = notes.similar([note for note in self.unsorted if note in left])
        self.runs = systems.oldest_first(ws, ws.runs()) if self.modes else []
        self.course = over_runs(ws, self.modes, self.runs)
        self.judged: dict[str, list[from_mode.Judged]] = {}  # by mode; it is slow, so comes later
        self.rubrics = {mode.name: from_mode.rubric_of(ws, mode) for mode in self.modes}
        opened = (r for some in self.course.values() for r in some if r.run.id in run_ids)
        self.unsorted_failures = sorted({row for here in opened for row in here.unsorted})

    def count_judged(self, ws: Workspace) -> dict[str, list[from_mode.Judged]]:
        return {name: from_mode.judged(ws, each) for name, each in self.rubrics.items() if each}

    def here(self, mode: Mode) -> InRun | None:
        """In the run that is open, or in the newest of them."""
        return next((r for r in reversed(self.course[mode.name]) if r.run.id in self.run_ids), None)

    def rows(self, unfolded: Collection[str]) -> Iterator[BoardRow]:
        for mode in self.modes:
            group = Group(mode.name, mode.notes, mode.description)
            yield BoardRow(group, mode)
            if mode.name in unfolded:
                yield from (BoardRow(group, mode, note) for note in mode.notes)
        for group in [*self.proposed, *self.similar]:
            yield BoardRow(group)
            yield from (BoardRow(group, None, note) for note in group.notes)
