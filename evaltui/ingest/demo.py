"""Lay the bundled samples out in a workspace of their own."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evaltui.config import FILE_NAME
from evaltui.errors import EvaltuiError
from evaltui.files import FOLDER
from evaltui.ingest import loader
from evaltui.ingest.request import Imported, ImportOptions
from evaltui.workspace import Workspace

FIRST = "support-v2.jsonl"
_BEFORE = "support-v1.jsonl"


def samples() -> Path:
    """Inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    bundled = package / "sample_runs"
    return bundled if bundled.is_dir() else package.parent / "sample_runs"


def lay_out(folder: Path) -> tuple[Workspace, Path, list[Path]]:
    """The workspace, the sample to open, and the others."""
    folder.mkdir(parents=True, exist_ok=True)
    names = sorted(path.name for path in samples().glob("*.jsonl"))
    if not any(folder.iterdir()):
        for name in [*names, FILE_NAME]:
            shutil.copyfile(samples() / name, folder / name)
    elif not (folder / FIRST).exists() or not (folder / FOLDER).exists():
        raise EvaltuiError(f"{folder} is in use. Give the demo a new or empty folder.")
    ws = Workspace(folder)
    others = [folder / name for name in names if name not in (FIRST, _BEFORE, ws.golden_path.name)]
    return ws, folder / FIRST, others


def open_first(ws: Workspace, report: Callable[[Any], None]) -> list[Imported]:
    """A job for the runner. The older version goes in first, as it would have in life."""
    loader.add_files(ws, [ws.root / _BEFORE], report)
    return loader.open_files(ws, [ws.root / FIRST], ImportOptions(), report)
