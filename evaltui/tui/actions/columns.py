"""Change how a file's columns are read."""

from functools import partial
from pathlib import Path

from evaltui.errors import EvaltuiError
from evaltui.ingest import choices
from evaltui.ingest.request import ImportOptions, SampleSize
from evaltui.readers.options import Ambiguity, Mapping
from evaltui.tui.app import ReviewApp
from evaltui.tui.mapping import MappingScreen
from evaltui.tui.review.screen import ReviewScreen


def change_mapping(screen: ReviewScreen) -> None:
    """Read the file of the run on screen again, with other roles for its columns."""
    app = screen.app
    assert isinstance(app, ReviewApp)
    if app.jobs.importing:
        raise EvaltuiError("Wait until the import has ended.")
    shown = screen.stored.run_id if screen.stored else None
    run = next((run for run in screen.runs if run.id == shown), screen.runs[0])
    source = run.source

    def closed(mapping: Mapping | None) -> None:
        if mapping:
            sample = SampleSize(share=source.sample) if source.sample else None
            # With no --map, each sheet finds its own among the choices that are remembered.
            given = source.mapping and mapping
            options = ImportOptions(source.name, given, sample=sample, seed=source.seed, fresh=True)
            app.loading.open_instead(Path(source.path), options)

    def show(reading: Ambiguity) -> None:
        app.push_screen(MappingScreen(reading), closed)

    screen.in_background("columns", partial(choices.reading_of, screen.ws, run), show)
