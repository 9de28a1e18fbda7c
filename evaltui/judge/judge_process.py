"""Judge in a process of its own, which takes none of the app's keyboard time.

The child estimates the job, waits for the word to go, and stops when its input closes.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from evaltui.errors import EvaltuiError
from evaltui.judge.asking import JudgeSettings
from evaltui.judge.judge_cases import CaseJob
from evaltui.judge.judge_summary import cause_lines, outcome_lines, tally_line
from evaltui.judge.judging import Estimate, Judging
from evaltui.judge.team_rubric import grader
from evaltui.progress import Progress
from evaltui.store.db import DatabaseError, explain
from evaltui.workspace import Workspace

_REPORT_SECONDS = 0.25


class Order(NamedTuple):
    rows: Sequence[int]
    rubric: str
    settings: JudgeSettings


class Ended(NamedTuple):
    message: str
    failed: bool = False


News = Estimate | Progress | Ended


class JudgeProcess:
    def __init__(self, ws: Workspace, order: Order) -> None:
        self._order = ws, order
        self._go = threading.Event()
        self._stopped = False
        # -P keeps files in the project's folder from standing in for modules.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as judge; judge.serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def news(self) -> Iterator[News]:
        """Blocks, so call it in a thread. The last is always `Ended`."""
        news = None
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._child as child:
            assert child.stdin and child.stdout
            _send(child.stdin, self._order)
            while not isinstance(news, Ended):
                yield (news := pickle.load(child.stdout))
                if isinstance(news, Estimate):
                    self._go.wait()
                    _send(child.stdin, not self._stopped)
        if not isinstance(news, Ended):
            yield _STOPPED if self._stopped else Ended("The judge ended early.", failed=True)

    def go(self) -> None:
        self._go.set()

    def stop(self) -> None:
        """What is judged so far stays."""
        self._stopped = True
        self._go.set()
        self._child.terminate()


_STOPPED = Ended("Judging stopped. Starting it again pays only for the rest.")


def serve() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError):
        ws, order = pickle.load(sys.stdin.buffer)
        try:
            ended = _judge(ws, order)
        except EvaltuiError as error:
            ended = Ended(str(error), failed=True)
        except DatabaseError as error:
            ended = Ended(explain(error) or repr(error), failed=True)
        _send(sys.stdout.buffer, ended)


def _judge(ws: Workspace, order: Order) -> Ended:
    reported = 0.0

    def report(progress: Progress) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS:
            reported = time.monotonic()
            _send(sys.stdout.buffer, progress)

    rubric = grader(order.rubric, ws.config, order.settings.judge)
    job = CaseJob(ws, order.rows, rubric)
    judging = Judging(ws, job, order.settings, report)
    _send(sys.stdout.buffer, judging.estimate())
    if not pickle.load(sys.stdin.buffer):
        return _STOPPED
    threading.Thread(target=_stop_with_the_app, daemon=True).start()
    judging.collect()
    outcome = judging.live()
    lines = [tally_line(rubric, job.tally), *cause_lines(job.tally.unscored)[:1]]
    lines += outcome_lines(outcome, job.writer.moved)
    return Ended(" ".join(lines), failed=not job.tally.scored)


def _stop_with_the_app() -> None:
    """An app that was killed must not leave a judge spending money."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
