"""Switch, rename and remove runs."""

from evaltui.ingest import manage_runs
from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.stored import Counts, Run, View
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.widgets.picker import Choice, Picker
from evaltui.tui.widgets.prompt import Prompt


def open_runs(screen: ReviewScreen) -> None:
    screen.app.push_screen(RunsScreen())


class RunsScreen(Picker):
    def __init__(self) -> None:
        super().__init__("Runs, newest first", [])
        self.counts: dict[int, Counts] = {}

    def on_mount(self) -> None:
        self._load()
        on_screen = [
            n for n, c in enumerate(self.choices) if c.value.id in self.main.home.view.runs
        ]
        self.rows.set(len(self.choices), min(on_screen, default=0))
        self.set_interval(0.5, self._follow_imports)

    def _follow_imports(self) -> None:
        with self.explaining():
            if not self.is_working and self.ws.runs()[::-1] != [c.value for c in self.choices]:
                self._load()

    def _load(self) -> None:
        ws = self.ws
        found = ws.runs()[::-1]
        under_cursor = self.choices[self.rows.cursor].value.id if self.choices else None
        self.choices = [Choice(run.name, "", run) for run in found]
        at = next((n for n, run in enumerate(found) if run.id == under_cursor), self.rows.cursor)
        self.rows.set(len(found), at)

        def counted(counts: dict[int, Counts]) -> None:
            self.counts = counts
            self.rows.refresh()

        self.in_background(
            "counts", lambda: {r.id: manage_runs.counts(ws, r) for r in found}, counted
        )

    def choice_line(self, index: int, width: int) -> Line:
        run: Run = self.choices[index].value
        size = min(max(layout.cells(choice.name) for choice in self.choices), width // 3)
        line = [
            ("● " if run.id in self.main.home.view.runs else "  ", "accent"),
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

    def hints(self) -> list[tuple[str, str]]:
        keys = [("enter", "open"), ("n", "rename"), ("x", "remove"), ("a", "all of its import")]
        return [*keys, ("esc", "back")]

    def press(self, key: str) -> bool:
        if key in ("n", "x", "delete") and self.choices:
            run = self.choices[self.rows.cursor].value
            self._rename(run) if key == "n" else self._remove(run)
            return True
        if key == "a" and self.choices:
            batch = self.choices[self.rows.cursor].value.batch
            self._open(*sorted(c.value.id for c in self.choices if c.value.batch == batch))
            return True
        return super().press(key)

    def choose(self) -> None:
        self._open(self.choices[self.rows.cursor].value.id)

    def _open(self, *run_ids: int) -> None:
        main = self.main
        self.finish_saving_first()
        main.selected.clear()
        main.home.open(View(run_ids), resume=True)
        while main.screen is not main.home:
            main.pop_screen()

    def _rename(self, run: Run) -> None:
        def accept(name: str) -> None:
            manage_runs.rename(self.ws, run, name)
            self._load()
            self.main.reload()

        self.ask(Prompt("New name", accept, run.stem))

    def _remove(self, run: Run) -> None:
        ws, main = self.ws, self.main

        def removed(_: None) -> None:
            self._load()
            main.selected.clear()
            if run.id in main.home.view.runs:
                kept = tuple(i for i in main.home.view.runs if i != run.id)
                main.home.open(View(kept or tuple(c.value.id for c in self.choices[:1])))
            self.say(f"Removed {run.name}. Its reviews are kept.")

        def accept(answer: str) -> None:
            if answer.strip().lower() in ("y", "yes"):
                self.finish_saving_first()
                self.say(f"Removing {run.name}…")
                self.in_background("saving", lambda: manage_runs.remove(ws, run), removed)

        hint = f"Remove {run.name} and its {run.cases:,} cases? Its reviews are kept."
        self.ask(Prompt("Type yes to remove it", accept, hint=hint))
