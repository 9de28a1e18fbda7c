"""The process itself: its streams, its signals, and how it ends when something goes wrong."""

import _thread
import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import NoReturn

import click

from evaltui.errors import EvaltuiError

_STOPS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_INTERRUPTED = "Interrupted. What was finished is saved."
_NO_ROOM = "Free some space and try again; what was saved is intact."
_NO_RIGHT = "Change its permissions, or work in another folder."
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), _NO_ROOM),
    **dict.fromkeys((errno.EACCES, errno.EPERM), _NO_RIGHT),
    errno.EROFS: "Work in a folder that can be written to.",
}


class _PipeClosed(Exception):
    """Whoever read our output has had enough, as `head` does."""


@contextmanager
def past_click() -> Iterator[None]:
    """On a closed pipe Click exits 1, which here means that a gate does not hold."""
    try:
        yield
    except BrokenPipeError:
        raise _PipeClosed from None


def prepare_streams() -> None:
    """Files and pipes get UTF-8. A terminal gets its own encoding, with ? for what that lacks."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # started with it closed
            setattr(sys, name, Path(os.devnull).open("r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


@contextmanager
def ending_well() -> Iterator[None]:
    """Exit with one short message. Only a bug of ours gets a traceback, which has no variables."""
    stopped_by, pid = 0, os.getpid()

    def stop(number: int, frame: FrameType | None) -> None:
        """Unwind as Ctrl-C does, so that workers, temporary files and the terminal are seen to."""
        nonlocal stopped_by
        if os.getpid() != pid:  # a forked worker
            os._exit(128 + number)
        stopped_by = number
        for each in ours:  # a shell passes its terminal's hang-up on, so that comes twice
            signal.signal(each, signal.SIG_DFL if each == signal.SIGTERM else signal.SIG_IGN)
        # A running event loop has a handler of its own, which cancels its tasks in order.
        interrupt = signal.getsignal(signal.SIGINT)
        (interrupt if callable(interrupt) else signal.default_int_handler)(signal.SIGINT, frame)

    def unraisable(dropped: "sys.UnraisableHookArgs") -> None:
        """Python drops a Ctrl-C that comes during a fork or a finalizer, so it is sent again."""
        if dropped.exc_type is KeyboardInterrupt:
            again = threading.Timer(0.05, _thread.interrupt_main)
            again.daemon = True
            again.start()
        else:
            usual_hook(dropped)

    usual_hook, sys.unraisablehook = sys.unraisablehook, unraisable
    ours = [number for number in _STOPS if signal.getsignal(number) == signal.SIG_DFL]
    for number in ours:  # not one that `nohup` has us ignore
        signal.signal(number, stop)
    try:
        yield
        if stopped_by:  # the app takes it as a wish to quit
            _end("", 128 + stopped_by)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        _end("")
    except click.ClickException as error:
        ctx = getattr(error, "ctx", None)
        _end(error.format_message() + (f" See: {ctx.command_path} --help" if ctx else ""))
    except (click.Abort, KeyboardInterrupt):
        _end(_INTERRUPTED, 128 + (stopped_by or signal.SIGINT))
    except (_PipeClosed, BrokenPipeError):
        _end("", 141)
    except Exception as error:
        if stopped_by:  # the same signal has ended the workers, or the terminal has hung up
            _end(_INTERRUPTED, 128 + stopped_by)
        if not (known := _cause(error)):
            raise
        _end(known)
    finally:
        sys.unraisablehook = usual_hook
        for number in ours:
            signal.signal(number, signal.SIG_DFL)


def _cause(error: Exception) -> str | None:
    if isinstance(error, EvaltuiError):
        return str(error)
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror or error}. {_REMEDIES.get(error.errno or 0, '')}".strip()
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs and try again."
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        near = error.object[max(0, error.start - 20) : error.end + 20]
        return f"A name or an argument is not UTF-8: {near}. Rename or retype it."
    return None


def _end(message: str, code: int = 2) -> NoReturn:
    from evaltui.text.safe import visible

    if message:
        with suppress(OSError):
            click.echo(f"evaltui: {visible(message)}", err=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # or Python would try again as it exits, complain, and change the code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(code)
