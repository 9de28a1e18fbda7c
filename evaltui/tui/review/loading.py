"""What the app does as its jobs report: open the run, keep the list fresh, tell of problems."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from evaltui.errors import AmbiguousColumns, EvaltuiError
from evaltui.ingest import catching_up, loader
from evaltui.ingest.jobs import Finished, Job, Runner
from evaltui.ingest.loader import Showable
from evaltui.progress import Progress
from evaltui.review import position
from evaltui.stored import View
from evaltui.tui.base import BaseApp
from evaltui.tui.review.screen import ReviewScreen, refresh_case

if TYPE_CHECKING:
    from evaltui.ingest.request import Imported, ImportOptions

_WATCH_EVERY = 1.5  # seconds between looks for what others have written
_WARM_UP_AFTER = 1.0
_NICENESS = 15  # the reviewer's keys and an import come first


class Loading:
    def __init__(self, app: BaseApp, home: ReviewScreen) -> None:
        self.app, self.home, self.jobs = app, home, app.jobs
        self.jobs.show = self._take
        self.after_import: list[Callable[[], object]] = []
        self.shown_early = False  # a large run was opened before its import had ended
        self._replaces = False
        self._seen: position.Revision | None = None
        self._checker: Runner | None = None  # of the user's own checks, while they run
        self._checks_tried: object = None  # the runs as they were when those last started

    def open_files(self, paths: list[Path], options: "ImportOptions") -> None:
        self.expect_files(
            self.jobs.runner.submit(loader.open_files, paths, options), paths, options
        )

    def expect_files(self, job: Job, paths: list[Path], options: "ImportOptions") -> None:
        """For an import that may have begun before the app existed."""
        self.jobs.importing = True
        self.jobs.progress[self.jobs.runner] = Progress("Reading", paths[0].name, 0)
        failed = partial(self._failed, paths, options)
        self.jobs.track(job, self.jobs.runner, self._imported, failed)

    def open_instead(self, path: Path, options: "ImportOptions") -> None:
        """The runs on screen stay until those of the file are ready."""
        self._replaces = True
        self.open_files([path], options)

    def wait_briefly(self, job: Job, seconds: float) -> None:
        """Before the first paint: a file that opens quickly needs no loading screen."""
        message = job.wait_for((Showable, Finished), seconds)
        if isinstance(message, Showable):
            self.home.queue.view = View((message.run_id,))
        elif message and not message.error:
            self.home.begin_at(*position.for_runs(self.app.ws, _run_ids(message.result)))
        elif message and not isinstance(message.error, AmbiguousColumns):
            raise message.error

    def start(self) -> None:
        """Begin to act on what jobs report. Only the first call counts."""
        if self.jobs.started:
            return
        self.jobs.start()
        self.app.set_interval(_WATCH_EVERY, self._watch)
        self.app.set_timer(_WARM_UP_AFTER, self._warm_up)
        if not self.home.runs:
            self.home.show()

    def _warm_up(self) -> None:
        """Load what `g`, a prompt and a sentence need while the first case is being read."""
        ws, runs = self.app.ws, list(self.home.runs)

        def warm_up() -> None:
            for name in ("widgets.prompt", "review.walk"):
                import_module(f"evaltui.tui.{name}")
            from evaltui.golden import promote

            # `g` itself will say what is wrong.
            with suppress(EvaltuiError, OSError), ws.plain_errors(), closing(ws):
                promote.warm_up(ws, runs)

        threading.Thread(target=warm_up, daemon=True).start()

    def _take(
        self, message: Progress | Showable | Finished, end: Callable[[Finished], object]
    ) -> None:
        home = self.home
        with self.app.top.explaining():
            if isinstance(message, Showable):
                self.shown_early = True
                if not home.runs:
                    home.open(View((message.run_id,)), resume=True)
            elif isinstance(message, Finished):
                end(message)
                self._resume_checks()
            elif home.runs:
                home.queue.runs = home.queue.cases.runs()
                self.reload_soon()
            else:
                home.show()
            self.app.top.update_bars()

    def reload_soon(self) -> None:
        """Not too often: ordering takes longer as a run grows, and takes it from the checks."""
        self.home.soon(0.8 + self.home.queue.total / 100_000, self._reload)

    def _reload(self) -> None:
        if self.home.busy_with("list"):
            self.reload_soon()
        else:
            self.app.reload()

    def _watch(self) -> None:
        """Follow other people's reviews, other imports and a golden file that git has changed."""
        app, home = self.app, self.home
        if self.jobs.busy or not home.runs:
            return
        with home.explaining():
            self._resume_checks()
            seen = position.revision(app.ws, home.view)
            before, self._seen = self._seen, seen
            if before is None:
                return
            if before.golden != seen.golden:
                home.bring_up_to_date()
                self._warm_up()
            if before.runs != seen.runs and before.view == seen.view:
                app.reload()
            elif before.reviews != seen.reviews:
                refresh_case(app)

    def _resume_checks(self) -> None:
        """Cases may wait for a check that is not loaded, so each state of a run is tried once."""
        if self._checker or self.jobs.importing:
            return
        runs = [run for run in self.home.queue.cases.runs() if run.checks]
        if runs != self._checks_tried and catching_up.is_behind(self.app.ws, [r.id for r in runs]):
            self._checks_tried, self._checker = runs, self.jobs.new_runner(_NICENESS)
            self._check_on(self._checker)

    def _check_on(self, checker: Runner) -> None:
        """One step of the user's own checks, with the case on screen first."""
        screen = self.app.top if isinstance(self.app.top, ReviewScreen) else self.home
        first = [screen.stored.row] if screen.stored else []

        def stepped(outcome: Progress | EvaltuiError | None) -> None:
            if isinstance(outcome, Progress):
                self.jobs.progress[checker] = outcome
                self.reload_soon()
                self._check_on(checker)
                return
            checker.close()
            self._checker = None
            self.app.reload()
            if outcome:
                raise outcome
            self.home.bring_up_to_date()  # for its notes, on the cases that a check broke on

        step, runs = catching_up.next_step, self.home.view.runs
        self.jobs.submit(step, runs, first, then=stepped, failed=stepped, on=checker)

    def _failed(self, paths: list[Path], options: "ImportOptions", error: EvaltuiError) -> None:
        def settled(mapping: dict[str, list[str]] | None = None) -> None:
            if mapping:  # with no --map, the choice is found among those that are remembered
                self.open_files(paths, replace(options, mapping=options.mapping and mapping))
            elif self.home.runs:  # what was stored before the fault can still be reviewed
                self._replaces = False
                self.app.reload()
                self.home.say(str(error), "bad")
            else:
                self.app.fail(error)

        self.jobs.importing = False
        if isinstance(error, AmbiguousColumns):
            from evaltui.tui.mapping import ask_mapping

            ask_mapping(self.app, error, settled)
        else:
            settled()

    def _imported(self, files: "list[Imported]") -> None:
        self.jobs.importing = False
        home, run_ids = self.home, _run_ids(files)
        imported = [run for file in files for run in file.runs]
        replaced, self._replaces = home.runs if self._replaces else [], False
        if not home.runs or replaced:
            self.app.selected.clear()
            home.open(*position.for_runs(self.app.ws, run_ids), resume=True)
        else:
            # Only the file's first configuration could be shown while it loaded.
            widened = set(home.view.runs) < set(run_ids)
            if widened:
                home.queue.view = replace(home.view, runs=run_ids)
            if widened or any(run.added for run in imported):
                home.reload()
            home.bring_up_to_date()
        self._tell(files)
        if replaced:
            name = self.app.ws.run(replaced[0].id).name
            home.say(f"Read again. Reviews of cases whose text changed stay with {name}.")
        for callback in self.after_import:
            callback()
        if any(run.new for run in imported):
            from evaltui.tui.bars import offer_bars

            offer_bars(home)

    def _tell(self, files: "list[Imported]") -> None:
        home = self.home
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
            key = self.app.keymap.label("columns")
            changes = f" ({key} changes it)" if key else ""
            home.say(f"Read as{changes}: {home.runs[0].info.mapping}", "dim")


def _run_ids(files: "list[Imported]") -> tuple[int, ...]:
    return tuple(run.id for file in files for run in file.runs)
