"""Do many slow things at once, without holding them all in memory."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


async def each(items: Iterable[T], work: Callable[[T], Awaitable[None]], at_once: int) -> None:
    """The first exception cancels the rest and is raised as itself."""
    remaining = iter(items)

    async def worker() -> None:
        for item in remaining:
            await work(item)
            # Work that never waits, such as a cached answer, must not shut out Ctrl-C.
            await asyncio.sleep(0)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(worker())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def complete(job: Awaitable[T]) -> T:
    """Run `job` to its end. Being terminated, as by CI, unwinds it just as Ctrl-C does."""

    async def main() -> T:
        task = asyncio.ensure_future(job)
        # Only the main thread on Unix can take signals.
        with suppress(NotImplementedError, RuntimeError):
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        return await task

    try:
        return asyncio.run(main())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
