"""Run the app, and say afterwards what the session came to."""

import gc
import os
import sys
import threading
from contextlib import suppress
from encodings import utf_8
from pathlib import Path
from typing import IO, TYPE_CHECKING

from msgspec.structs import replace

from evaltui.ingest import loader
from evaltui.ingest.jobs import Job, Runner
from evaltui.ingest.request import ImportOptions
from evaltui.review import events, position, reviewing
from evaltui.tui.app import ReviewApp
from evaltui.tui.review.queue import Queue
from evaltui.workspace import Workspace

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

    from evaltui.review.open_assignment import OpenAssignment

_FIRST_PAINT_WAITS = 0.6  # seconds
_GRACE = 2.0  # seconds to end in order after the terminal has gone
WELCOME = (
    "Made-up samples, worst first. The marked number is in no source: press g to keep it as a "
    "test, 2 to score it, r for the other runs, or ? for every key."
)


def prepare(
    ws: Workspace,
    runner: Runner,
    importing: Job | None,
    files: list[Path],
    options: ImportOptions,
    run_name: str | None = None,
    follow: bool = False,
    query: str = "",
    rubric: str | None = None,
) -> ReviewApp:
    """`importing` is the job that is already reading `files`, unless they are to be followed."""
    app = ReviewApp(ws, runner=runner)
    app.rubric = reviewing.rubric(ws, rubric)
    home = app.home

    def narrow() -> None:
        # A large run has been on screen while it loaded, and the case being read has to stay.
        reading = home.queue.current if app.loading.shown_early else None
        with home.explaining():
            home.open(replace(home.view, filter=query), reading)

    if follow:
        from evaltui.tui.review.following import start_following

        start_following(app, files[0], options, query)
    elif importing:
        app.loading.expect_files(importing, files, options)
        app.loading.wait_briefly(importing, _FIRST_PAINT_WAITS)
        app.loading.after_import += [narrow] if query else []
    else:
        named = tuple(run.id for run in ws.runs_named(run_name)) if run_name else ()
        view, row = position.for_runs(ws, named) if named else position.resume(ws)
        home.begin_at(*((replace(view, filter=query), None) if query else (view, row)))
    return app


def add_demo(app: ReviewApp, others: list[Path]) -> None:
    """The other samples load behind the first, which is on screen by then."""

    def load_others() -> None:
        app.jobs.submit(loader.add_files, others, then=lambda _: None)

    app.loading.after_import.append(load_others)
    app.home.message = [(WELCOME, "accent")]


def assignment_app(opened: "OpenAssignment") -> ReviewApp:
    from evaltui.tui.review.audit import AuditScreen

    given = opened.assignment
    finished = f"All done, thank you. Press q, and send back {opened.returned.name}"
    home = AuditScreen(Queue(opened.ws, opened.view), finished, given.note)
    app = ReviewApp(opened.ws, home=home)
    app.rubric = given.rubric
    app.after_saving = opened.save
    return app


def run(app: ReviewApp) -> str:
    """Raises whatever ended the app, once the terminal is restored."""
    ws = app.ws
    since = events.last_saved(ws)
    _guard_terminal()
    put_keys_first()
    try:
        app.run()
    finally:
        app.jobs.stop()
    if app.failure:
        raise app.failure
    if not app.home.runs:
        return ""
    app.home.save_place()
    reviewed = events.answers_since(ws, since, "verdict")
    promoted = events.answers_since(ws, since, "golden")
    left = app.home.queue.total - app.home.queue.cases.counts().reviewed
    return f"{reviewed:,} reviewed, {promoted:,} promoted, {left:,} remaining."


def put_keys_first() -> None:
    """Tune the interpreter for short pauses, where a command wants throughput."""
    # Collect little and often, and never look through what the imports made.
    gc.freeze()
    gc.set_threshold(2_000, 10, 100)
    # Beside a busy thread, a key waits this long again after each of its queries.
    sys.setswitchinterval(0.0005)


class _Keys(utf_8.IncrementalDecoder):
    """With its own, Textual ends at a byte that is not UTF-8, and spins if the terminal goes."""

    def __init__(self) -> None:
        super().__init__("replace")

    def decode(self, input: "ReadableBuffer", final: bool = False) -> str:
        if not input and not final:
            # Nobody is there to see it end, and it can block for ever on its last writes.
            leave = threading.Timer(_GRACE, os._exit, [128 + 1])
            leave.daemon = True
            leave.start()
            raise EOFError
        return super().decode(input, final)


class _Output:
    """A failed write would end Textual's writer, and leave the app waiting on its full queue."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()


def _guard_terminal() -> None:
    """Textual has no public way to choose its driver's decoder or writer."""
    if sys.platform != "win32":
        from textual.drivers import linux_driver
        from textual.drivers._writer_thread import WriterThread

        linux_driver.getincrementaldecoder = lambda _: _Keys  # type: ignore[attr-defined,assignment]
        linux_driver.WriterThread = lambda file: WriterThread(_Output(file))  # type: ignore
