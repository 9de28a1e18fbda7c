"""Run the installed command in a real pseudo-terminal, and read its screen."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import suppress
from pathlib import Path

import pyte

EVALTUI = str(Path(sys.executable).with_name("evaltui"))


def wait_until_gone(pid, timeout=20):
    """For a process that is not our child. One that only waits to be reaped is gone."""
    deadline = time.perf_counter() + timeout
    while True:
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
        if state.strip()[:1] in (b"", b"Z"):
            return
        assert time.perf_counter() < deadline, f"process {pid} still runs"
        time.sleep(0.05)


class Terminal:
    def __init__(self, argv, cwd=".", size=(160, 45), env=None):
        self.screen = pyte.Screen(*size)
        self.raw = bytearray()
        self._stream = pyte.ByteStream(self.screen)
        self._fd, side = os.openpty()
        fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        kept = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
        self.started = self.last_output = time.perf_counter()
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env=kept | {"TERM": "xterm-256color"} | (env or {}),
            preexec_fn=lambda: os.login_tty(side),
            pass_fds=[side],
        )
        os.close(side)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self.hang_up()

    def hang_up(self):
        """As closing the terminal's window does."""
        if self._fd >= 0:
            os.close(self._fd)
            self._fd = -1

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def read(self, seconds):
        """Take in one burst of output. False if none came."""
        burst, ready = bytearray(), select.poll()
        ready.register(self._fd, select.POLLIN)
        while len(burst) < 200_000 and ready.poll(seconds * 1000):
            try:
                burst += os.read(self._fd, 65536)
            except OSError:  # the program has ended
                time.sleep(0.01)
                break
            self.last_output, seconds = time.perf_counter(), 0.002
        self.raw += burst
        self._stream.feed(bytes(burst))
        return bool(burst)

    def wait(self, wanted, timeout=30):
        """The clock time at which `wanted`, a text or a test of the screen, first held."""
        holds = wanted if callable(wanted) else lambda text: wanted in text
        deadline = time.perf_counter() + timeout
        while not holds(self.text):
            while not self.read(0.05):
                if time.perf_counter() > deadline:
                    raise TimeoutError(f"{wanted!r} never showed:\n{self.text}")
        return self.last_output

    def settle(self, quiet=0.15, timeout=2):
        deadline = time.perf_counter() + timeout
        while self.read(quiet) and time.perf_counter() < deadline:
            pass

    def send(self, keys):
        pressed = time.perf_counter()
        os.write(self._fd, keys.encode())
        return pressed

    def exit_code(self, timeout=30):
        deadline = time.perf_counter() + timeout
        while self.process.poll() is None and time.perf_counter() < deadline:
            self.read(0.05)
        self.read(0.05)
        return self.process.poll()

    def kill(self):
        """As `kill -9` does, to the program and all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
