"""Import and check beside the app, in a process that takes none of the keyboard's time."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from evaltui.errors import EvaltuiError
from evaltui.ingest import process_pool
from evaltui.progress import Progress, Report
from evaltui.store.db import damage, explain
from evaltui.workspace import Workspace

if TYPE_CHECKING:
    from evaltui.ingest.request import Imported, ImportOptions

# A job is called as job(workspace, *arguments, report), and has to be a module's own function.
Job = Callable[..., Any]
SMALL_RUN = 1500  # cases; up to here a run is ranked before it is shown
_FIRST_SCREEN = 60
_REPORT_EVERY = 0.1


class Showable(NamedTuple):
    """A large run has enough of its cases stored to start on."""

    run_id: int


class Finished(NamedTuple):
    result: Any = None
    error: Exception | None = None


News = Progress | Showable | Finished


class Loader:
    """Runs jobs one after another. Start it before the app's threads and before any query."""

    def __init__(self, ws: Workspace, own_process: bool = True) -> None:
        self._pipe, far = Pipe()
        self._process: BaseProcess | None = None
        if own_process:
            self._process = process_pool.context().Process(
                target=_serve_alone, args=(ws, far, self._pipe)
            )
            self._process.start()
            far.close()
        else:
            threading.Thread(target=_serve, args=(ws, far), daemon=True).start()

    def submit(self, job: Job, *arguments: Any) -> None:
        """Each job ends with one `Finished`."""
        try:
            self._pipe.send((job, arguments))
        except OSError:
            raise EvaltuiError("Loading has stopped. Start evaltui again to go on.") from None

    def news(self, timeout: float) -> News | None:
        """Raises EOFError once the loader has gone."""
        try:
            return self._pipe.recv() if self._pipe.poll(timeout) else None
        except OSError:
            raise EOFError from None

    def close(self) -> None:
        """Whatever it was doing is taken up again by the next start."""
        if self._process:
            self._process.kill()
            self._process.join()
        else:
            with suppress(OSError):
                self._pipe.send(None)


def _serve_alone(ws: Workspace, pipe: Connection, near: Connection) -> None:
    near.close()  # or the app's death would not end this process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115  the app has the terminal
    _serve(ws, pipe)


def _serve(ws: Workspace, pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        while order := pipe.recv():
            job, arguments = order
            try:
                finished = Finished(job(ws, *arguments, _throttled(pipe)))
            except EvaltuiError as error:
                finished = Finished(error=error)
            except Exception as error:
                known = explain(error, ws.db_path) or damage(error, ws.db_path)
                cause = known or f"Loading failed: {type(error).__name__}: {error}"
                finished = Finished(error=EvaltuiError(cause))
            pipe.send(finished)


def _throttled(pipe: Connection) -> Callable[[Progress | Showable], None]:
    last = 0.0

    def send(news: Progress | Showable) -> None:
        nonlocal last
        is_step = isinstance(news, Progress) and news.done not in (0, news.total)
        if not is_step or time.monotonic() - last > _REPORT_EVERY:
            last = time.monotonic()
            pipe.send(news)

    return send


def open_files(
    ws: Workspace, paths: list[Path], options: "ImportOptions", report: Callable[[Any], None]
) -> "list[Imported]":
    from evaltui.ingest import checking, importing

    shown = False

    def watch(progress: Progress) -> None:
        nonlocal shown
        if not shown and progress.run_id and max(progress.done, progress.total or 0) > SMALL_RUN:
            run = ws.run(progress.run_id)
            # Until its end, a file that has a run already may turn out to be that run or a new one.
            alone = sum(other.stem == run.stem for other in ws.runs()) == 1
            if (alone and run.state == "loading") or progress.doing == "Checking":
                shown = True
                checking.check_first(ws, run, _FIRST_SCREEN)
                report(Showable(run.id))
        report(progress)

    return importing.import_paths(ws, paths, options, watch)


def refresh(ws: Workspace, run_ids: tuple[int, ...], report: Report) -> tuple[bool, list[str]]:
    """Whether there was anything to finish, and the notes on these runs."""
    from evaltui.golden import matching
    from evaltui.ingest import checking, importing

    wanted = [run for run in ws.runs() if run.id in run_ids]
    finished = importing.finish(ws, wanted, report)
    matching.sync(ws, run_ids)
    notes: dict[str, list[str]] = {}
    for run in finished:
        for note in checking.notes(ws, run):
            notes.setdefault(note, []).append(run.info.label or run.name)
    return finished != wanted, [
        note if len(names) == len(finished) else f"{', '.join(names)}: {note}"
        for note, names in notes.items()
    ]


def spread_dismissals(ws: Workspace, digests: list[str], report: Report) -> None:
    from evaltui.review import reviewing

    reviewing.spread_dismissals(ws, digests)


def add_files(ws: Workspace, paths: list[Path], report: Report) -> None:
    """Import files one by one, without opening them."""
    from evaltui.ingest.importing import import_paths
    from evaltui.ingest.request import ImportOptions

    for path in paths:
        import_paths(ws, [path], ImportOptions())
