"""What the app does as the loader reports: open the run, keep the list fresh, tell of problems."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from evaltui.errors import AmbiguousColumns, EvaltuiError
from evaltui.ingest import loader
from evaltui.ingest.loader import Finished, Loader, News, Showable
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
    def __init__(self, app: "ReviewApp", source: Loader) -> None:
        self.app, self.loader = app, source
        self.after_import: list[Callable[[], object]] = []
        self.shown_early = False  # a large run was opened before its import had ended
        self._waiting: deque[Callable[[Finished], object]] = deque()
        self._early: list[News] = []
        self._started = self._importing = False
        self._stopped = threading.Event()
        self._reload_due = False
        self._seen: position.Pulse | None = None

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def submit(self, job: loader.Job, *arguments: Any, then: Callable[[Any], object]) -> None:
        """Run `job(workspace, *arguments, report)` in the loader, and `then` with its result."""

        def finished(outcome: Finished) -> None:
            if outcome.error:
                raise outcome.error
            then(outcome.result)

        self.loader.submit(job, *arguments)
        self._waiting.append(finished)

    def open_files(self, paths: list[Path], options: "ImportOptions") -> None:
        self.loader.submit(loader.open_files, paths, options)
        self.expect_files(paths, options)

    def expect_files(self, paths: list[Path], options: "ImportOptions") -> None:
        """For an import that the loader was given before the app existed."""
        self._importing = True
        self.app.home.header.progress = Progress("Reading", paths[0].name, 0)
        self._waiting.append(lambda outcome: self._imported(outcome, paths, options))

    def wait_briefly(self, seconds: float) -> None:
        """Before the first paint: a file that opens quickly needs no loading screen."""
        deadline = time.monotonic() + seconds
        while news := self.loader.news(max(0, deadline - time.monotonic())):
            self._early.append(news)
            if isinstance(news, Showable):
                self.app.home.queue.view = View((news.run_id,))
                return
            if isinstance(news, Finished):
                if news.error and not isinstance(news.error, AmbiguousColumns):
                    raise news.error
                if not news.error:
                    self.app.home.begin_at(*position.for_runs(self.app.ws, _run_ids(news.result)))
                return

    def start(self) -> None:
        """Begin to act on the loader's news. Only the first call counts."""
        if self._started:
            return
        self._started = True
        for news in self._early:
            self._take(news)
        threading.Thread(target=self._listen, daemon=True).start()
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
        self._stopped.set()
        self.loader.close()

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

    def _listen(self) -> None:
        try:
            while not self._stopped.is_set():
                if news := self.loader.news(0.5):
                    self.app.call_later(self._take, news)
        except EOFError:
            if not self._stopped.is_set():
                self.app.call_later(self._loader_died)

    def _loader_died(self) -> None:
        error = EvaltuiError("Loading was killed. Start evaltui again, and it will go on.")
        for _ in range(len(self._waiting)):
            self._take(Finished(error=error))

    def _take(self, news: News) -> None:
        home = self.app.home
        with home.explaining():
            if isinstance(news, Showable):
                self.shown_early = True
                if not home.runs:
                    home.open(View((news.run_id,)), resume=True)
            elif isinstance(news, Finished):
                home.header.progress = None
                self._waiting.popleft()(news)
            else:
                home.header.progress = news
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
            seen = position.pulse(app.ws, home.view)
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
