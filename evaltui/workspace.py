"""A project's database, golden file and settings, and who is reviewing."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from evaltui.config import Config
from evaltui.errors import EvaltuiError
from evaltui.store import runs
from evaltui.store.db import Db
from evaltui.stored import Run

FOLDER = ".evaltui"
GOLDEN_FILE = "golden.jsonl"


def project_root(start: Path) -> Path:
    return next((f for f in (start, *start.parents) if (f / ".git").exists()), start)


def storable(name: str) -> str:
    """A name from the system, with any byte that is not UTF-8 spelled out, as in `caf\\xe9`."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


class Workspace:
    def __init__(
        self, root: Path, db_path: Path | None = None, reviewer: str | None = None
    ) -> None:
        self.root = root
        self.db_path = db_path or root / FOLDER / "evaltui.db"
        self.golden_path = root / GOLDEN_FILE
        self.cache: dict[Any, Any] = {}  # for what is dear to work out and belongs to this project
        self._reviewer = reviewer

    @classmethod
    def find(cls, db: str | None = None, reviewer: str | None = None) -> "Workspace":
        named = db or os.environ.get("EVALTUI_DB")
        # Path.expanduser would raise for a name such as ~old.db.
        path = Path(os.path.expanduser(named)).absolute() if named else None  # noqa: PTH111
        return cls(project_root(Path.cwd()), path, reviewer)

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process opens a connection of its own.
        return Workspace, (self.root, self.db_path, self._reviewer)

    @cached_property
    def config(self) -> Config:
        return Config.load(self.root)

    @cached_property
    def db(self) -> Db:
        folder = self.db_path.parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
            ignore = folder / ".gitignore"
            if folder.name == FOLDER and not (ignore.exists() and ignore.stat().st_size):
                ignore.write_text("*\n")
        except OSError as error:
            raise EvaltuiError(
                f"Cannot write to {folder}: {error.strerror}. Name another database with --db."
            ) from None
        return Db(self.db_path)

    @cached_property
    def reviewer(self) -> str:
        return storable((self._reviewer or "").strip() or _git_name(self.root) or _login())

    def runs(self) -> list[Run]:
        """Oldest first. Asking creates no database."""
        return runs.every(self.db) if self.db_path.exists() else []

    def runs_named(self, name: str) -> list[Run]:
        """A run by its name, or all configurations of a file by the file's."""
        known, name = self.runs(), storable(name)
        if exact := [run for run in known if run.name == name]:
            return exact
        stem, _, number = name.rpartition("@")
        namesakes = [run for run in known if run.stem == stem]
        if namesakes and number == str(len(namesakes)):
            return namesakes[-1:]
        inside = [run for run in known if run.name.startswith(f"{name}/")]
        return [run for run in inside if run.batch == max(other.batch for other in inside)]

    def run(self, run_id: int) -> Run:
        if run := runs.get(self.db, run_id):
            return run
        raise EvaltuiError("That run has been removed.")


def _git_name(root: Path) -> str:
    import subprocess

    try:
        asked = subprocess.run(["git", "config", "user.name"], cwd=root, capture_output=True)
    except OSError:
        return ""
    return asked.stdout.decode(errors="replace").strip()


def _login() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user often has no name
        return "reviewer"
