"""Store one configuration's cases so that importing twice is the same as importing once."""

from collections import Counter
from collections.abc import Sequence

from evaltui import records
from evaltui.errors import EvaltuiError
from evaltui.store import cases, runs, state
from evaltui.store.db import Db
from evaltui.stored import ROW_BITS, RunSource


class RunWriter:
    """Follows the newest run of a name for as long as the file agrees with it.

    Cases past that run's end are added to it. At the first difference a new run starts, and the
    old one stays. Each batch is compared and written in one transaction, so an import that was
    killed, or that runs twice at once, ends with the same cases. Only leaving a run for another
    takes several steps, and so imports of a name that has a run take turns.
    """

    def __init__(self, db: Db, name: str, source: RunSource, fresh: bool = False) -> None:
        self.db, self.name, self.source = db, name, source
        self.count = 0
        self.added = 0
        self._missed: bytes | None = None  # a case of the run it left that the file has not shown
        with db.write():
            newest = None if fresh else runs.newest(db, name)
            self.new = newest is None
            self.run_id = newest.id if newest else runs.create(db, name, source=source)

    def write(self, bodies: Sequence[bytes]) -> None:
        with self.db.write():
            stored = cases.bodies(self.db, self._rows(self.count, len(bodies)))
            odd = next(
                (old for old, new in zip(stored, bodies, strict=False) if _differ(old, new)), None
            )
            if odd is None and len(stored) < len(bodies):
                cases.append(self.db, self.run_id, bodies[len(stored) :])
                runs.update(self.db, self.run_id, state="loading", source=self.source)
                self.added += len(bodies) - len(stored)
        if odd is not None:
            self._depart(odd)
            self.write(bodies)
            return
        self.count += len(bodies)
        if self._missed is not None and self._missed in bodies:
            self._missed = None

    def finish(self) -> None:
        if beyond := cases.bodies(self.db, self._rows(self.count, 1)):
            run = runs.get(self.db, self.run_id)
            # Another import of the same growing file may simply have got further.
            if not (self.new and run and run.source.path == self.source.path):
                self._depart(beyond[0])
        # Which run it left is in the store, since an import that resumes has not seen it leave.
        key = _left_key(self.run_id)
        if (left := state.get(self.db, key, int)) is not None:
            if self._missed is None:
                self._rejoin(left)
            state.drop(self.db, key)

    def _depart(self, missed: bytes) -> None:
        left, agreed = self.run_id, self._rows(0, self.count)
        shared = (bodies for _, bodies in cases.chunks(self.db, agreed))
        self.new, self.count, self.added, self._missed = True, 0, 0, None
        with self.db.write():  # so that no failure leaves an empty run in front of the old one
            self.run_id = runs.create(self.db, self.name, source=self.source)
            state.put(self.db, _left_key(self.run_id), left)
            self.write(next(shared, []))
        for bodies in shared:
            self.write(bodies)
        if self.count < len(agreed):
            raise EvaltuiError(f"{self.name} was removed during its import. Import it again.")
        self._missed = missed

    def _rejoin(self, old_id: int) -> None:
        """A file with all of the old run in another order only grew, as newest-first logs do."""
        old = runs.get(self.db, old_id)
        if old is None or old.cases > self.count:
            return
        unseen = Counter(hash(b) for _, some in cases.chunks(self.db, old.rows) for b in some)
        extra = bytearray(self.count)
        mine = self._rows(0, self.count)
        for rows, bodies in cases.chunks(self.db, mine):
            for row, body in zip(rows, bodies, strict=True):
                if unseen[hash(body)]:
                    unseen[hash(body)] -= 1
                else:
                    extra[row - mine.start] = True
        if unseen.total():
            return
        runs.update(self.db, old_id, state="loading", source=self.source)
        for rows, bodies in cases.chunks(self.db, mine):
            new = [b for row, b in zip(rows, bodies, strict=True) if extra[row - mine.start]]
            cases.append(self.db, old_id, new)
        runs.remove(self.db, self.run_id)
        self.run_id, self.new, self.added = old_id, False, sum(extra)

    def _rows(self, position: int, count: int) -> range:
        start = (self.run_id << ROW_BITS) + position
        return range(start, start + count)


def _left_key(run_id: int) -> str:
    return f"run before {run_id}"


def _differ(old: bytes, new: bytes) -> bool:
    """The same case may be spelled in two ways, say after a formatter went over the file."""
    if old == new:
        return False
    held = records.decode(old)
    # 0.1.0 stored images without their marks. Its run goes on, and so keeps its reviews.
    return held != records.decode(new) and held != records.decode(records.without_marks(new))
