"""Switch, rename and remove runs."""

from collections.abc import Sequence
from functools import partial

from evaltui.errors import EvaltuiError
from evaltui.ingest import manage_runs
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.stored import Counts, Run, View
from evaltui.tui.review.screen import ReviewScreen, home_of
from evaltui.tui.widgets.picker import MenuScreen
from evaltui.tui.widgets.prompt import Prompt


def open_runs(screen: ReviewScreen) -> None:
    screen.app.push_screen(RunsScreen())


class RunsScreen(MenuScreen):
    BINDINGS = [
        ("enter", "choose", "open"),
        ("n", "rename", "rename"),
        ("x,delete", "remove", "remove"),
        ("a", "open_import", "open all runs of its file"),
    ]

    def __init__(self) -> None:
        super().__init__("Runs, newest first")
        self.runs: list[Run] = []
        self.counts: dict[int, Counts] = {}
        self._name_width = 0

    @property
    def chosen(self) -> Run:
        if not self.runs:
            raise EvaltuiError("There are no runs.")
        return self.runs[self.menu.cursor]

    def on_mount(self) -> None:
        self._load(keep=home_of(self.app).view.runs)
        self.set_interval(0.5, self._follow_imports)

    def _follow_imports(self) -> None:
        with self.explaining():
            if not self.is_working and self.ws.runs()[::-1] != self.runs:
                self._load()

    def _load(self, keep: Sequence[int] = ()) -> None:
        ws = self.ws
        found = ws.runs()[::-1]
        keep = keep or ([self.chosen.id] if self.runs else [])
        self.runs = found
        self._name_width = max((layout.cells(run.name) for run in found), default=0)
        at = next((n for n, run in enumerate(found) if run.id in keep), self.menu.cursor)
        self.menu.show(len(found), at)

        def counted(counts: dict[int, Counts]) -> None:
            self.counts = counts
            self.menu.redraw()

        self.in_background(
            "counts", lambda: {r.id: manage_runs.counts(ws, r) for r in found}, counted
        )

    def option_line(self, index: int, width: int) -> Line:
        run, size = self.runs[index], min(self._name_width, width // 3)
        line = [
            ("● " if run.id in home_of(self.app).view.runs else "  ", "accent"),
            (layout.fit(run.name, size), "bold"),
            (f"{run.cases:>10,}", ""),
            (" cases", "dim"),
        ]
        if run.ranked < run.cases:
            line.append((f"{'not all checked yet':>31}", "warn"))
        elif counts := self.counts.get(run.id):
            line += [
                (f"{counts.failing:>8,}", "bad" if counts.failing else ""),
                (" failing", "dim"),
            ]
            line += [(f"{counts.reviewed:>6,}", ""), (" reviewed", "dim")]
        else:
            line.append((" " * 31, ""))
        about = [run.created[:16].replace("T", " "), run.info.model, run.info.format]
        return [*line, ("   " + " · ".join(filter(None, about)), "dim")] if width > 100 else line

    def action_choose(self) -> None:
        self._open(self.chosen.id)

    def action_open_import(self) -> None:
        batch = self.chosen.batch
        self._open(*sorted(run.id for run in self.runs if run.batch == batch))

    def _open(self, *run_ids: int) -> None:
        app = self.app
        self.finish_saving_first()
        app.selected.clear()
        home_of(app).open(View(run_ids), resume=True)
        while len(app.screen_stack) > 1:
            app.pop_screen()

    def action_rename(self) -> None:
        run = self.chosen

        def accept(name: str) -> None:
            manage_runs.rename(self.ws, run, name)
            self._load()
            self.app.reload()

        self.ask(Prompt("New name", accept, run.stem))

    def action_remove(self) -> None:
        run = self.chosen
        ws, app = self.ws, self.app

        def removed(_: None) -> None:
            self._load()
            app.selected.clear()
            if run.id in home_of(app).view.runs:
                kept = tuple(i for i in home_of(app).view.runs if i != run.id)
                home_of(app).open(View(kept or tuple(newest.id for newest in self.runs[:1])))
            self.say(f"Removed {run.name}. Its reviews are kept.")

        def accept(answer: str) -> None:
            if answer.strip().lower() in ("y", "yes"):
                remove = partial(manage_runs.remove, ws, run)
                self.saving(remove, removed, quick=False, meanwhile=f"Removing {run.name}…")

        hint = f"Remove {run.name} and its {run.cases:,} cases? Its reviews are kept."
        self.ask(Prompt("Type yes to remove it", accept, hint=hint))
