"""The files that a list of paths stands for, each with the name of its run."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from evaltui.errors import EvaltuiError

SUFFIXES = (
    *(".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".tab"),
    *(".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".eval"),
)
_NOT_RESULTS = ("node_modules", "__pycache__", "site-packages", "venv")
_PROJECT_FILES = ("golden.jsonl", "package.json", "package-lock.json", "tsconfig.json")


def expand(paths: Sequence[Path]) -> list[tuple[str, Path]]:
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))
    claimed = {}
    if len(files) > 1:
        from evaltui.readers.tools.companions import claim

        claimed = claim(files)
    found = [claimed.get(file, (run_name(file), file)) for file in files]
    sources = {source[1]: source[0] for source in found if source}
    if not sources:
        raise EvaltuiError(f"{paths[0]} holds no answers, only what goes with another result file.")
    return _told_apart(sources)


def run_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise EvaltuiError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    if not (files := list(_inside(path))):
        raise EvaltuiError(f"{path} holds no result file ({', '.join(SUFFIXES)}).")
    return files


def _inside(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_RESULTS)
        for name in sorted(names):
            # Excel marks its lock files with `~$`, and macOS its resource forks with `._`.
            hidden = name.startswith(("~$", ".")) and name != ".latest_test_run.json"
            usual = name.lower().removesuffix(".gz").endswith(SUFFIXES)
            if usual and not hidden and name not in _PROJECT_FILES and Path(parent, name).is_file():
                yield Path(parent, name)


def _told_apart(sources: dict[Path, str]) -> list[tuple[str, Path]]:
    """Files of one name, such as `a/results.csv` and `b/results.csv`, are different runs."""
    counts = Counter(sources.values())
    named = []
    for path, name in sources.items():
        if counts[name] > 1:
            twins = [other.resolve() for other in sources if sources[other] == name]
            shared = os.path.commonpath([twin.parent for twin in twins])
            beside = sum(twin.parent == path.resolve().parent for twin in twins) > 1
            folders = path.resolve().parent.relative_to(shared).parts
            name = "-".join([*folders, path.name if beside else name])
        named.append((name, path))
    return named
