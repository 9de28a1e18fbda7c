"""How long jobs tell a progress bar, or the app, where they are."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    doing: str  # "Reading", "Checking", …
    name: str
    done: int
    total: int | None = None
    run_id: int | None = None


OnProgress = Callable[[Progress], None]


def silent(_: Progress) -> None:
    pass
