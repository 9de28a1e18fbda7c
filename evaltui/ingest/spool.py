"""Save standard input and other pipes to files, since readers look ahead and may read twice."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from evaltui.errors import EvaltuiError


@contextmanager
def spooled(given: Sequence[str]) -> Iterator[list[Path]]:
    paths = [Path(name) for name in given]
    pipes = [n for n, path in enumerate(paths) if given[n] == "-" or path.is_fifo()]
    if not pipes:
        yield paths
        return
    import shutil
    import tempfile

    if "-" in given and sys.stdin.isatty():
        raise EvaltuiError("`-` reads standard input, and nothing is piped to it.")
    with tempfile.TemporaryDirectory(prefix="evaltui-") as folder:
        for n in pipes:
            stream = sys.stdin.buffer if given[n] == "-" else paths[n].open("rb")
            paths[n] = Path(folder, "stdin" if given[n] == "-" else paths[n].name)
            with paths[n].open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        yield paths
