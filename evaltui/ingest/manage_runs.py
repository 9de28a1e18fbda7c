"""Count, rename and remove runs."""

from evaltui.errors import EvaltuiError
from evaltui.store import listing, runs
from evaltui.stored import Counts, Run, View
from evaltui.workspace import Workspace, storable


def counts(ws: Workspace, run: Run) -> Counts:
    return listing.counts(ws.db, View((run.id,)), ws.reviewer)


def one_named(ws: Workspace, name: str) -> Run:
    found = ws.runs_named(name)
    if len(found) > 1:
        names = ", ".join(run.name for run in found)
        raise EvaltuiError(f"{name} holds several runs. Name one of: {names}.")
    if not found:
        raise EvaltuiError(f"There is no run named {name}. `evaltui runs` lists them.")
    return found[0]


def rename(ws: Workspace, run: Run, name: str) -> None:
    name = storable(name.strip())
    if not name:
        raise EvaltuiError("A run needs a name.")
    with ws.db.write():
        if any(name in (other.name, other.stem) for other in ws.runs() if other.id != run.id):
            raise EvaltuiError(f"Another run is named {name} already.")
        runs.update(ws.db, run.id, name=name)


def remove(ws: Workspace, run: Run) -> None:
    runs.remove(ws.db, run.id)
