"""A capped pool of processes that keeps order, holds little, and never outlives its parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from evaltui.errors import EvaltuiError

Job = TypeVar("Job")
Done = TypeVar("Done")
MOST_PROCESSES = 6  # the one process that writes to SQLite cannot keep more of them busy
_WORTH_SPREADING, _BATCH = 500, 50
_work: Callable[[Any], Any]


def can_fork() -> bool:
    """Forking skips a second start-up, and is safe only on Linux and with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def processes() -> int:
    return min(_cores(), MOST_PROCESSES)


def give_way(niceness: int) -> None:
    """Put the reviewer's keys before this process, and before those that it starts."""
    # torch and numpy would take every core, and a key would then wait for a turn on one.
    os.environ.setdefault("OMP_NUM_THREADS", str(max(_cores() // 2, 1)))
    if sys.platform != "win32":
        os.nice(niceness)


def spread(work: Callable[[Job], Done], jobs: Iterable[Job]) -> Iterator[Done]:
    """`map`, in other processes. `work` must not touch the database: they have no connection."""
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    count = processes()
    context = multiprocessing.get_context("fork" if can_fork() else "spawn")
    pool = ProcessPoolExecutor(count, context, _start, (work,))
    running: deque[Future[Done]] = deque()
    try:
        for job in jobs:
            with _uninterrupted():
                running.append(pool.submit(_do, job))
            if len(running) > 2 * count + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor:
        raise EvaltuiError(
            "A checking process was killed, perhaps for lack of memory. Run it again to go on."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold a Ctrl-C back, since within `submit` it can leave a lock taken that `shutdown` needs."""
    usual = signal.getsignal(signal.SIGINT)
    if not callable(usual) or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _frame: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        if held:
            usual(signal.SIGINT, None)


def each(work: Callable[[Job], Done], items: Iterable[Job], size: int) -> Iterator[Done]:
    """`map` for `size` items of some milliseconds each. A command spreads them if they are many."""
    if size < _WORTH_SPREADING or processes() == 1 or threading.active_count() > 1:
        return map(work, items)
    rest = iter(items)
    batches = iter(lambda: list(islice(rest, _BATCH)), [])
    return chain.from_iterable(spread(partial(_all_of, work), batches))


def _all_of(work: Callable[[Job], Done], items: list[Job]) -> list[Done]:
    return list(map(work, items))


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    give_way(5)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(job: Any) -> Any:
    return _work(job)
