"""The app's jobs that import and check. `jobs.Runner` runs them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from evaltui.errors import sentence
from evaltui.ingest.request import Imported, ImportOptions
from evaltui.progress import OnProgress, Progress
from evaltui.workspace import Workspace

SMALL_RUN = 1500  # cases; up to here a run is ranked before it is shown
_FIRST_SCREEN = 60


class Showable(NamedTuple):
    """A large run has enough of its cases stored to start on."""

    run_id: int


def open_files(
    ws: Workspace, paths: list[Path], options: ImportOptions, report: Callable[[Any], None]
) -> list[Imported]:
    from evaltui.ingest import checking, importing

    ws.is_watched, shown = True, False

    def watch(progress: Progress) -> None:
        nonlocal shown
        if not shown and progress.run_id and max(progress.done, progress.total or 0) > SMALL_RUN:
            run = ws.run(progress.run_id)
            # Until its end, a file that has a run already may turn out to be that run or a new one.
            alone = sum(other.stem == run.stem for other in ws.runs()) == 1
            if (alone and run.state == "loading") or progress.doing == "Checking":
                shown = True
                checking.check_first(ws, run, _FIRST_SCREEN)
                report(Showable(run.id))
        report(progress)

    return importing.import_paths(ws, paths, options, watch)


def refresh(ws: Workspace, run_ids: tuple[int, ...], report: OnProgress) -> tuple[bool, list[str]]:
    """Whether there was anything to finish, and the notes on these runs."""
    from evaltui.checks.run_notes import missing_note
    from evaltui.golden import matching
    from evaltui.ingest import catching_up, checking, importing, user_checks

    ws.is_watched = True
    wanted = [run for run in ws.runs() if run.id in run_ids]
    finished = importing.finish(ws, [user_checks.adopt(ws, run) for run in wanted], report)
    matching.sync(ws, run_ids)
    notes: dict[str, list[str]] = {}
    for run in finished:
        lack = user_checks.lacking(ws, run.checks)
        said = checking.notes(ws, run)
        if lack:
            said.insert(0, sentence(lack))
        elif catching_up.is_behind(ws, [run.id]):  # the count would be out of date at once
            counted = missing_note(checking.missing_counts(ws, run))
            said = [note for note in said if note != counted]
        for note in said:
            notes.setdefault(note, []).append(run.info.label or run.name)
    return finished != wanted, [
        note if len(names) == len(finished) else f"{', '.join(names)}: {note}"
        for note, names in notes.items()
    ]


def add_files(ws: Workspace, paths: list[Path], report: OnProgress) -> None:
    """Import files one by one, without opening them."""
    from evaltui.ingest.importing import import_paths

    for path in paths:
        import_paths(ws, [path], ImportOptions())
