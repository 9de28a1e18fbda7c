"""The app's side of the job runner: what a job reports reaches the app on its own thread."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakSet

from textual.app import App

from evaltui.errors import EvaltuiError
from evaltui.ingest.jobs import Finished, Job, JobFunction, Listener, Runner
from evaltui.workspace import Workspace

OnFinished = Callable[[Finished], object]


class Jobs:
    # Set by `Loading`: it shows each message of a tracked job, and passes the last one on.
    show: Callable[[OnFinished, Any], None]

    def __init__(self, app: App[None], ws: Workspace, runner: Runner) -> None:
        self.app, self.ws, self.runner = app, ws, runner
        self.started = self.importing = False
        self._other_runners: WeakSet[Runner] = WeakSet()
        self._unfinished = 0
        self._before_start: list[tuple[Job, Listener]] = []

    def start(self) -> None:
        self.started = True
        for job, listener in self._before_start:
            self.listen(job, listener)

    def stop(self) -> None:
        for runner in [self.runner, *self._other_runners]:
            runner.close()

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

        self.track(self.runner.submit(function, *arguments), finished)

    def new_runner(self, niceness: int) -> Runner:
        """For long work that imports must not wait for. It ends with the app at the latest."""
        runner = Runner(self.ws, niceness=niceness)
        self._other_runners.add(runner)
        return runner

    def listen(self, job: Job, listener: Listener) -> None:
        """`listener` gets the job's messages on the app's own thread."""
        if self.started:
            job.listen(partial(self.app.call_later, listener))
        else:
            self._before_start.append((job, listener))

    def track(self, job: Job, finished: OnFinished) -> None:
        def end(outcome: Finished) -> None:
            self._unfinished -= 1
            finished(outcome)

        self._unfinished += 1
        self.listen(job, partial(self.show, end))
