"""What an import is asked to do, and what came of it."""

import msgspec

from evaltui.ingest.sample_size import SampleSize
from evaltui.model import Problem


class ImportOptions(msgspec.Struct):
    name: str | None = None
    mapping: dict[str, list[str]] = {}
    bars: list[str] = []
    max_tokens: int | None = None
    max_total_tokens: int | None = None
    sample: SampleSize | None = None
    seed: int = 0
    fresh: bool = False  # a new run even where the answers are the same as before


class ImportedRun(msgspec.Struct):
    id: int
    added: int
    new: bool


class Imported(msgspec.Struct):
    """What became of one file."""

    path: str
    runs: list[ImportedRun] = []
    problems: list[Problem] = []  # the first of them
    skipped: int = 0
    error: str | None = None  # why none of it could be used, where it is one file of several
