"""Store the runs of one file so that, wherever it stops, the next start can go on from there."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from msgspec.structs import replace

from evaltui.ingest.request import ImportedRun
from evaltui.ingest.run_writer import RunWriter
from evaltui.model import RunInfo
from evaltui.progress import OnProgress, Progress
from evaltui.store import runs
from evaltui.store.locks import exclusive
from evaltui.stored import RunSource
from evaltui.workspace import Workspace


class Storing(ExitStack):
    """Touches the database only once there is a case, so a useless file leaves no trace."""

    def __init__(self, ws: Workspace, source: RunSource, fresh: bool, report: OnProgress) -> None:
        super().__init__()
        self.ws, self.source, self.fresh, self.report = ws, source, fresh, report
        self.writers: dict[str, RunWriter] = {}
        self._changed: set[int] = set()
        self._batch = 0

    def write(self, info: RunInfo, bodies: Sequence[bytes]) -> None:
        db, label = self.ws.db, info.label
        if not self.writers:
            self._wait_for_other_imports()
        with db.bulk(), ExitStack() as first:
            if label not in self.writers:
                first.enter_context(db.write())  # a run never exists without cases
                name = f"{self.source.name}/{label}" if label else self.source.name
                self.writers[label] = RunWriter(db, name, self.source, self.fresh)
            writer = self.writers[label]
            writer.write(bodies)
            if writer.added and writer.run_id not in self._changed:
                self._changed.add(writer.run_id)
                self._batch = self._batch or runs.next_batch(db)
                described = {"info": info} if writer.new else {}
                runs.update(db, writer.run_id, batch=self._batch, **described)
        self.report(Progress("Reading", writer.name, writer.count, None, writer.run_id))

    def _wait_for_other_imports(self) -> None:
        ws, name = self.ws, self.source.name
        if any(f"{run.stem}/".startswith(f"{name}/") for run in ws.runs()):
            waiting = Progress("Waiting for another import of", name, 0)
            self.enter_context(exclusive(ws.db, name, lambda: self.report(waiting)))

    def finish(self, infos: dict[str, RunInfo], skipped: int) -> list[ImportedRun]:
        for writer in self.writers.values():
            writer.finish()
        with self.ws.db.write():
            for label, writer in self.writers.items():
                before = self.ws.run(writer.run_id).info
                info = replace(
                    infos[label],
                    max_tokens=infos[label].max_tokens or before.max_tokens,
                    max_total_tokens=infos[label].max_total_tokens or before.max_total_tokens,
                )
                runs.update(self.ws.db, writer.run_id, state="ready", info=info, skipped=skipped)
        return [ImportedRun(w.run_id, w.added, w.new) for w in self.writers.values()]

    def give_up(self) -> str:
        """The file cannot be read on. Returns what became of its cases so far, if anything."""
        if not (changed := [writer for writer in self.writers.values() if writer.added]):
            return ""
        cut_short(self.ws, [writer.run_id for writer in changed])
        count = sum(writer.count for writer in changed)
        return f" Its first {count:,} cases are kept in {self.source.name}, marked as unfinished."


def cut_short(ws: Workspace, run_ids: Iterable[int]) -> None:
    """No later command tries to finish these by itself."""
    for run in ws.runs():
        if run.id in run_ids and run.state == "loading":
            runs.update(ws.db, run.id, state="cut")
