"""What the app does as its jobs report: open the run, keep the list fresh, tell of problems."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from msgspec.structs import replace

from evaltui.errors import AmbiguousColumns, EvaltuiError
from evaltui.ingest import loader
from evaltui.ingest.jobs import Finished, Job, JobFunction, Listener, Runner
from evaltui.ingest.loader import Showable
from evaltui.progress import Progress
from evaltui.review import position
from evaltui.stored import View

if TYPE_CHECKING:
    from evaltui.ingest.request import Imported, ImportOptions
    from evaltui.tui.app import ReviewApp
    from evaltui.tui.review.screen import ReviewScreen

_WATCH_EVERY = 1.5  # seconds between looks for what others have written
_WARM_UP_AFTER = 1.0


class Loading:
    def __init__(self, app: "ReviewApp", runner: Runner) -> None:
        self.app, self._runner = app, runner
        self.after_import: list[Callable[[], object]] = []
        self.shown_early = False  # a large run was opened before its import had ended
        self._other_runners: WeakSet[Runner] = WeakSet()
        self._unfinished = 0
        self._before_start: list[tuple[Job, Listener]] = []
        self._started = self._importing = False
        self._reload_due = False
        self._seen: position.Revision | None = None

    @property
    def busy(self) -> bool:
        return self._unfinished > 0

    def submit(
        self,
        function: JobFunction,
        *arguments: Any,
        then: Callable[[Any], object],
        failed: Callable[[EvaltuiError], object] | None = None,
    ) -> None:
        """Run a job, and `then` with its result. Without `failed`, its error is shown."""

        def finished(outcome: Finished) -> None:
            if not outcome.error:
                then(outcome.result)
            elif failed:
                failed(outcome.error)
            else:
                raise outcome.error

        self._track(self._runner.submit(function, *arguments), finished)

    def new_runner(self, niceness: int) -> Runner:
        """For long work that imports must not wait for. It ends with the app at the latest."""
        runner = Runner(self.app.ws, niceness=niceness)
        self._other_runners.add(runner)
        return runner

    def listen(self, job: Job, listener: Listener) -> None:
        """`listener` gets the job's messages on the app's own thread."""
        if self._started:
            job.listen(partial(self.app.call_later, listener))
        else:
            self._before_start.append((job, listener))

    def _track(self, job: Job, finished: Callable[[Finished], object]) -> None:
        self._unfinished += 1
        self.listen(job, partial(self._take, finished))

    def open_files(self, paths: list[Path], options: "ImportOptions") -> None:
        self.expect_files(self._runner.submit(loader.open_files, paths, options), paths, options)

    def expect_files(self, job: Job, paths: list[Path], options: "ImportOptions") -> None:
        """For an import that may have begun before the app existed."""
        self._importing = True
        self.app.home.header.progress = Progress("Reading", paths[0].name, 0)
        self._track(job, lambda outcome: self._imported(outcome, paths, options))

    def wait_briefly(self, job: Job, seconds: float) -> None:
        """Before the first paint: a file that opens quickly needs no loading screen."""
        message = job.wait_for((Showable, Finished), seconds)
        if isinstance(message, Showable):
            self.app.home.queue.view = View((message.run_id,))
        elif message and not message.error:
            self.app.home.begin_at(*position.for_runs(self.app.ws, _run_ids(message.result)))
        elif message and not isinstance(message.error, AmbiguousColumns):
            raise message.error

    def start(self) -> None:
        """Begin to act on what jobs report. Only the first call counts."""
        if self._started:
            return
        self._started = True
        for job, listener in self._before_start:
            self.listen(job, listener)
        self.app.set_interval(_WATCH_EVERY, self._watch)
        self.app.set_timer(_WARM_UP_AFTER, self._warm_up)
        if not self.app.home.runs:
            self.app.home.show()

    def _warm_up(self) -> None:
        """Load what `g` needs while the first case is being read."""

        def warm_up() -> None:
            from evaltui.golden import promote

            with suppress(EvaltuiError, OSError):  # `g` itself will say what is wrong
                promote.warm_up(self.app.ws)

        threading.Thread(target=warm_up, daemon=True).start()

    def stop(self) -> None:
        for runner in [self._runner, *self._other_runners]:
            runner.close()

    def bring_up_to_date(self, screen: "ReviewScreen") -> None:
        """Finish a run's import, checks and golden marks, and fetch its notes."""
        run_ids = screen.view.runs

        def done(outcome: tuple[bool, list[str]]) -> None:
            changed, notes = outcome
            if screen.is_attached and screen.view.runs == run_ids:
                screen.header.notes = notes
                if changed:
                    screen.reload()
                else:
                    screen.changed()

        if not self._importing:
            self.submit(loader.refresh, run_ids, then=done)

    def _take(
        self, finished: Callable[[Finished], object], message: Progress | Showable | Finished
    ) -> None:
        home = self.app.home
        with home.explaining():
            if isinstance(message, Showable):
                self.shown_early = True
                if not home.runs:
                    home.open(View((message.run_id,)), resume=True)
            elif isinstance(message, Finished):
                self._unfinished -= 1
                home.header.progress = None
                finished(message)
            else:
                home.header.progress = message
                if home.runs:
                    home.runs = home.queue.cases.runs()
                    self.reload_soon()
                else:
                    home.show()
            home.update_bars()

    def reload_soon(self) -> None:
        """Not too often: ordering takes longer as a run grows, and takes it from the checks."""

        def reload() -> None:
            self._reload_due = False
            if self.app.home.busy_with("list"):
                self.reload_soon()
            else:
                self.app.reload()

        if not self._reload_due:
            self._reload_due = True
            self.app.set_timer(0.8 + self.app.home.total / 100_000, reload)

    def _watch(self) -> None:
        """Follow other people's reviews, other imports and a golden file that git has changed."""
        app, home = self.app, self.app.home
        if self.busy or not home.runs:
            return
        with home.explaining():
            seen = position.revision(app.ws, home.view)
            before, self._seen = self._seen, seen
            if before is None:
                return
            if before.golden != seen.golden:
                self.bring_up_to_date(home)
                self._warm_up()
            if before.runs != seen.runs and before.view == seen.view:
                app.reload()
            elif before.reviews != seen.reviews:
                app.refresh_case()

    def _imported(self, outcome: Finished, paths: list[Path], options: "ImportOptions") -> None:
        app = self.app
        self._importing = False
        if isinstance(outcome.error, AmbiguousColumns):
            from evaltui.tui.mapping import ask_mapping

            ask_mapping(app, outcome.error, paths, options)
        elif outcome.error is None:
            self._open_imported(outcome.result)
        elif app.home.runs:  # what was stored before the fault can still be reviewed
            app.reload()
            raise outcome.error
        else:
            app.fail(outcome.error)

    def _open_imported(self, files: "list[Imported]") -> None:
        home, run_ids = self.app.home, _run_ids(files)
        imported = [run for file in files for run in file.runs]
        if not home.runs:
            home.open(*position.for_runs(self.app.ws, run_ids), resume=True)
        else:
            # Only the file's first configuration could be shown while it loaded.
            widened = set(home.view.runs) < set(run_ids)
            if widened:
                home.queue.view = replace(home.view, runs=run_ids)
            if widened or any(run.added for run in imported):
                home.reload()
            self.bring_up_to_date(home)
        self._tell(files)
        for callback in self.after_import:
            callback()
        if any(run.new for run in imported):
            from evaltui.tui.bars import offer_bars

            offer_bars(home)

    def _tell(self, files: "list[Imported]") -> None:
        home = self.app.home
        skipped = sum(file.skipped for file in files)
        problems = [problem for file in files for problem in file.problems]
        errors = [file.error for file in files if file.error]
        if errors:
            home.say(errors[0], "warn")
        elif problems:
            more = f" {skipped - 1:,} more were skipped: `evaltui import` lists them."
            first = f"Skipped {problems[0].where}: {problems[0].cause.rstrip('.')}."
            home.say(first + (more if skipped > 1 else ""), "warn")
        elif home.runs and home.runs[0].info.mapping and not home.message:
            home.say(f"Read as: {home.runs[0].info.mapping}", "dim")


def _run_ids(files: "list[Imported]") -> tuple[int, ...]:
    return tuple(run.id for file in files for run in file.runs)
