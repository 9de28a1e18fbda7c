"""The report, the comparison and the comparison sheet."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace
from textual.binding import Binding

from evaltui.errors import EvaltuiError
from evaltui.ingest import loader
from evaltui.measure import groups, sharing, systems
from evaltui.measure.compare import compare, sheet, sheet_document
from evaltui.measure.compare import document as compare_document
from evaltui.measure.compare.compare import CompareOptions
from evaltui.measure.report import document as report_document
from evaltui.project import Project
from evaltui.redact.redactor import Redactor
from evaltui.render.amounts import count
from evaltui.render.document import Document
from evaltui.render.layout import Line
from evaltui.stored import Run, View
from evaltui.tui.compare.pairs import PairsScreen
from evaltui.tui.compare.vote import VoteScreen
from evaltui.tui.figures import FiguresScreen
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.widgets.picker import Choice, Picker, pick
from evaltui.workspace import Workspace


def open_report(screen: ReviewScreen) -> None:
    view = screen.view
    _once_checked(screen, view.runs, lambda: ReportScreen(screen.app.project, view))


def open_compare(screen: ReviewScreen) -> None:
    """The run on screen is the new one."""
    ws = screen.ws
    here = ws.run(screen.stored.run_id) if screen.stored else screen.runs[0]

    def chosen(other: Run) -> None:
        ids = other.id, here.id
        _once_checked(screen, ids, lambda: CompareScreen(screen.app.project, *map(ws.run, ids)))

    choices = _others(ws, here)
    if len(choices) == 1:
        chosen(choices[0].value)
    else:
        pick(screen, f"Is {here.name} better than…", choices, chosen)


def open_sheet(screen: ReviewScreen) -> None:
    ws, here = screen.ws, screen.runs[0]

    def chosen(ids: list[int] | None) -> None:
        if ids:
            _once_checked(
                screen,
                ids,
                lambda: SheetScreen(ws, systems.oldest_first(ws, [ws.run(n) for n in ids])),
            )

    choices = [Choice(here.name, count(here.cases, "case"), here), *_others(ws, here)]
    screen.app.push_screen(RunsPicker(choices, list(screen.view.runs)), chosen)


def _others(ws: Workspace, here: Run) -> list[Choice]:
    """Those with the most cases in common first, and of those the one made just before."""
    others = systems.oldest_first(ws, ws.runs())
    place = [run.id for run in others].index(here.id)
    others = others[:place][::-1] + others[place + 1 :]
    if not others:
        raise EvaltuiError("There is only one run here. Import another to compare it with.")
    shares = systems.overlaps(ws, here, others)
    choices = []
    for run in sorted(others, key=lambda run: -round(shares[run.id], 1)):
        shared = "the same questions" if shares[run.id] > 0.5 else ""
        about = filter(None, [count(run.cases, "case"), run.info.model, shared])
        choices.append(Choice(run.name, " · ".join(about), run))
    return choices


def _once_checked(
    screen: ReviewScreen, run_ids: Sequence[int], make: Callable[[], FiguresScreen]
) -> None:
    """Figures over a part of a run would pass for the whole's, so they wait for its checks."""
    from evaltui.ingest.checking import are_ready

    if are_ready(screen.ws, run_ids):
        screen.app.push_screen(make())
        return
    waiting = make()
    waiting.ready = False
    screen.app.push_screen(waiting)
    jobs = screen.app.jobs
    jobs.submit(loader.refresh, tuple(run_ids), then=lambda _: waiting.start())

    def watch() -> None:
        if waiting.ready or not waiting.is_attached:
            timer.stop()
        elif not jobs.busy and waiting.is_current:
            # The checks failed, and the screen beneath says why.
            timer.stop()
            waiting.dismiss()

    timer = screen.app.set_interval(0.1, watch)


class ReportScreen(FiguresScreen):
    STARTS_AT = ("Failed",)

    def __init__(self, project: Project, view: View) -> None:
        ws = project.workspace
        self.by: str | None = None
        self._view = replace(view, sort="")

        def save() -> Document:
            redactor = Redactor.from_config(ws.config)
            found = project.report(self._view, by=self.by, redact=True)
            return report_document.shared(ws, found, report_document.WORST, redactor)

        super().__init__(
            "Report", lambda: report_document.document(project.report(self._view, by=self.by)), save
        )

    def more_hints(self) -> list[tuple[str, str]]:
        return [("s", "split by")]

    def press(self, key: str) -> bool:
        if key != "s":
            return super().press(key)
        names = groups.fields(self.ws, [self.ws.run(run_id) for run_id in self._view.runs])
        pick(self, "Split the report by", [Choice(name, "", name) for name in names], self._split)
        return True

    def _split(self, field: str) -> None:
        def arrived(document: Document) -> None:
            self.by = field
            self.arrived(document)
            self.figures.find(lambda spot: spot.about.startswith(f"By {field} "), to_top=True)

        project, view = self.app.project, self._view
        self.in_background(
            "figures", lambda: report_document.document(project.report(view, by=field)), arrived
        )


class CompareScreen(FiguresScreen):
    STARTS_AT = ("Broken", "Newly failing", "Lost")

    def __init__(self, project: Project, base: Run, new: Run) -> None:
        self.runs, self.options = (base, new), CompareOptions()
        self.compared: compare.Compared | None = None

        def build() -> Document:
            asked = self.runs, self.options
            compared = project.compare(*asked[0], **asked[1]._asdict())
            if asked == (self.runs, self.options):  # a count that was overtaken still runs on
                self.compared = compared
            return compare_document.document(compared)

        def save() -> Document:
            assert self.compared
            redactor = Redactor.from_config(project.workspace.config)
            return compare_document.shared(self.compared, compare_document.LISTED, redactor, True)

        super().__init__("Comparison", build, save)

    def more_hints(self) -> list[tuple[str, str]]:
        people = "automatic verdicts" if self.options.people else "people's verdicts"
        return [("v", "vote"), ("m", "measure"), ("x", "swap"), ("p", people)]

    def press(self, key: str) -> bool:
        if key == "v":
            self.app.push_screen(VoteScreen(*self.runs))
        elif key == "m" and self.compared:
            pick(self, "Decide by", self._measures(self.compared), self._decide_by)
        elif key == "x":
            self.runs = self.runs[::-1]
            self.rebuild()
        elif key == "p":
            self._decide_by(self.options._replace(people=not self.options.people))
        else:
            return super().press(key)
        return True

    def _measures(self, compared: compare.Compared) -> list[Choice]:
        plain = CompareOptions(people=self.options.people)
        found = [Choice("automatic", "verdicts, or a score where there are few", plain)]
        found += [Choice(n, "score", plain._replace(score=n)) for n in compared.comparison.scores]
        found += [Choice(n, "pairwise judge", plain._replace(judge=n)) for n in compared.judges]
        voted = Choice("votes", "people's blind choices", plain._replace(votes=True))
        return found + [voted] * bool(compared.votes)

    def _decide_by(self, options: CompareOptions) -> None:
        self.options = options
        self.rebuild()

    def open_pairs(self, title: str, pairs: Any) -> None:
        lists = compare_document.groups(self.compared) if self.compared else {}
        name = next((name for name, found in lists.items() if found is pairs), None)
        self.app.push_screen(PairsScreen(self.ws, lists if name else {title: pairs}, name or title))


class SheetScreen(FiguresScreen):
    def __init__(self, ws: Workspace, runs: Sequence[Run]) -> None:
        def save() -> Document:
            redactor = Redactor.from_config(ws.config)
            found = sheet.redacted(ws, sheet.build(ws, systems.by_system(ws, runs)), redactor)
            return sharing.redacted(sheet_document.document(found), redactor)

        super().__init__(
            "Comparison sheet",
            lambda: sheet_document.document(sheet.build(ws, systems.by_system(ws, runs))),
            save,
        )


class RunsPicker(Picker):
    """Tick several runs."""

    BINDINGS = [("enter", "choose", "show"), Binding("space", "tick", "tick", priority=True)]

    def __init__(self, choices: Sequence[Choice], ticked: list[int]) -> None:
        super().__init__("Runs for the comparison sheet", choices, at=1)
        self._ticked = set(ticked)

    def option_line(self, index: int, width: int) -> Line:
        ticked = self.choices[index].value.id in self._ticked
        return [(" ●", "second") if ticked else (" ○", "dim"), *super().option_line(index, width)]

    def action_tick(self) -> None:
        self._ticked ^= {self.choices[self.menu.cursor].value.id}
        self.menu.show(len(self.choices), self.menu.cursor + 1)

    def action_choose(self) -> None:
        if len(self._ticked) < 2:
            self._ticked.add(self.choices[self.menu.cursor].value.id)
        if len(self._ticked) < 2:
            raise EvaltuiError("Tick two runs or more, with Space.")
        self.dismiss(sorted(self._ticked))
