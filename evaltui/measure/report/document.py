"""A report's figures as a page."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from evaltui.checks.registry import check_named
from evaltui.measure import examples, grades, kpis, modes
from evaltui.measure.cells import figure, found_later, mean_of, rate_of, tally
from evaltui.measure.measures import Bin, Measure
from evaltui.measure.report.labels import NO_LABEL, Classification
from evaltui.measure.report.report import Report, Summary
from evaltui.measure.systems import main_scores, name_of
from evaltui.measure.table import FAIL, UNCHECKED, Results
from evaltui.model import Scale
from evaltui.redact.door import Door
from evaltui.render import amounts
from evaltui.render.amounts import between, count, duration, money, number, percent
from evaltui.render.document import Cell, Document, Section, Tile, Tone
from evaltui.workspace import Workspace

WORST = 10
_LENGTH_EDGES = (0, 0.25, 0.5, 0.8, 1.25, 2, 4, math.inf)
_LENGTH_NAMES = ("0×", "0.25×", "0.5×", "0.8×", "1.25×", "2×", "4×+")
_WIDEST_MATRIX = 12  # labels
_MOST_MISTAKES = 20
_MOST_CHARTS = 12
_FOOTER = (
    "Ranges are 95% intervals. The pass rate is of checked cases, and where people "
    "gave a verdict, theirs counts."
)


def document(report: Report) -> Document:
    whole, rate = report.whole, report.whole.rate
    size = len(whole.results)
    models = dict.fromkeys(run.info.model for run in report.runs if run.info.model)
    filtered = [f"filter {report.view.filter}"] if report.view.filter else []
    dates = [str(report.log.dates)] if report.log else []
    about = [count(size, "case"), *dates, *models, *filtered, report.view.title]
    page = Document(name_of(report.runs), " · ".join(filter(None, about)), warnings=report.notes)
    if not size:
        page.lead = "No case matches."
        return page
    parts: list[tuple[str, Results, Tone]] = [
        ("passed", rate.passed, "good"),
        ("failed", rate.failed, "bad"),
        ("unchecked", rate.unchecked, "dim"),
    ]
    page.split = [
        figure(f"{len(found):,} {name}", found, tone, len(found) / size, name.capitalize())
        for name, found, tone in parts
    ]
    page.tiles, page.sections = list(_tiles(report)), list(_sections(report))
    page.footer = _FOOTER
    return page


def shared(ws: Workspace, report: Report, worst: int, door: Door) -> Document:
    """With the worst cases in full. Build the report with the same door."""
    page = document(report)
    page.examples = examples.worst_cases(ws, report.whole.results, worst, door) if worst else []
    page.examples_title = "Worst cases"
    page.examples_note = "Suspect text and its evidence are marked. Other text can be wrong too."
    return page


def _tiles(report: Report) -> Iterator[Tile]:
    whole, rate = report.whole, report.whole.rate
    note = between(rate.interval, percent) if rate.interval else "nothing is checked"
    if rate.interval and rate.unchecked:
        note += f" of {len(rate.passed) + len(rate.failed):,} checked"
    yield Tile("Pass rate", rate_of(rate), note)
    yield from report.agents.tiles()
    if labels := whole.labels:
        cell = figure(percent(labels.accuracy), labels.results)
        yield Tile("Accuracy", cell, f"macro F1 {labels.macro_f1:.2f}")
    share = percent(len(whole.flagged) / len(whole.results))
    yield Tile("With findings", tally(whole.flagged), f"{share} of cases")
    if report.feedback:
        yield from report.feedback.tiles()
    if (cost := whole.cost).size:
        total = figure(money(cost.total()), cost.results)
        yield Tile("Total cost", total, f"{money(cost.mean)} each")
    if (latency := whole.latency).size:
        median, slow = latency.percentiles(0.5, 0.95)
        cell = figure(duration(median), latency.results)
        slowest = found_later("", partial(latency.within, slow))
        yield Tile("Median latency", cell, f"p95 {duration(slow)}", slowest)


def _sections(report: Report) -> Iterator[Section]:
    whole = report.whole
    if targets := kpis.section(report.kpis):
        yield targets
    if report.log:
        yield from report.log.sections()
    if report.feedback:
        yield from report.feedback.sections()
    if whole.labels:
        yield _label_scores(whole.labels)
        many = len(whole.labels.scores) > _WIDEST_MATRIX
        yield _mistakes(whole.labels) if many else _confusion(whole.labels)
    yield from modes.sections(report.modes)
    if whole.findings:
        yield _findings(whole)
    yield from report.agents.sections()
    if whole.scores:
        yield _scores(whole, report.scales)
    yield from (grades.section(name, counts) for name, counts in report.grades.items())
    if report.groups:
        yield _groups(report)
    for name, found in list(whole.scores.items())[:_MOST_CHARTS]:
        scale = report.scales[name]
        # The table says all of a score that is only ever 0 or 1.
        if found.size and not (scale.high == 1 and np.isin(found.values(), (0, 1)).all()):
            yield _histogram(_score_name(name, scale), found.histogram(scale.low, scale.high))
    yield from _people(report)
    if whole.length_ratio.size and not whole.labels:
        yield _lengths(whole.length_ratio)
    if whole.cost.size or whole.latency.size:
        yield _spending(whole)


def _score_name(name: str, scale: Scale) -> str:
    return name if scale.higher_is_better else f"{name} ↓"


def _scores(whole: Summary, scales: dict[str, Scale]) -> Section:
    rows = []
    for name, found in whole.scores.items():
        scale = scales[name]
        share = None
        if found.mean is not None:
            share = min(1, max(0, (found.mean - scale.low) / ((scale.high - scale.low) or 1)))
        mean = figure(amounts.mean(found.mean), found.results, bar=share)
        interval = mean.aside(between(found.interval, amounts.mean))
        counts = tally(found.results), tally(whole.results.where(np.isnan(found.column)))
        rows.append([Cell(_score_name(name, scale)), mean, interval, *counts])
    notes = ["↓ Lower is better."] * any(not scale.higher_is_better for scale in scales.values())
    if assumed := [f"{name} {scale.assumed}" for name, scale in scales.items() if scale.assumed]:
        notes.append(f"Assumed: {'; '.join(assumed)}.")
    return Section("Scores", ["", "mean", "range", "scored", "unscored"], rows, notes)


def _histogram(title: str, bins: Sequence[Bin], names: Sequence[str] = ()) -> Section:
    total = sum(each.size for each in bins)
    rows = []
    for n, each in enumerate(bins):
        span = number(each.low) if each.low == each.high else between((each.low, each.high))
        about = f"{title} · {span if math.isfinite(each.high) else names[n]}"
        label = names[n] if names else number(each.low)
        cell = found_later(f"{each.size:,}", each.find, each.size / total, about)
        rows.append([Cell(label), cell if each.size else Cell("0", "dim", 0)])
    heading = "from" if bins[0].low != bins[0].high else ""
    return Section(title, [heading, "cases"], rows, chart=True)


def _findings(whole: Summary) -> Section:
    size, rows = len(whole.results), []
    for check, found in whole.findings.items():
        cases = tally(found, of=size)
        rows.append([Cell(check_named(check).words), cases, cases.aside(percent(cases.bar))])
    return Section("Findings", ["", "cases", "share"], rows)


def _lengths(ratio: Measure) -> Section:
    section = _histogram(
        "Output length against reference", ratio.bins(_LENGTH_EDGES), _LENGTH_NAMES
    )
    (median,) = ratio.percentiles(0.5)
    section.notes = [f"Median {amounts.times(median)}, over {count(ratio.size, 'case')}."]
    return section


def _spending(whole: Summary) -> Section:
    rows = []
    for name, found, spell in ("cost", whole.cost, money), ("latency", whole.latency, duration):
        if not found.size:
            continue
        levels = zip(("median", "p95", "most"), found.percentiles(0.5, 0.95, 1), strict=True)
        cells = [
            found_later(spell(level), partial(found.within, level), about=f"{name} · from {what}")
            for what, level in levels
        ]
        rows.append([Cell(name), mean_of(found, spell), *cells, tally(found.results)])
    return Section("Cost and latency", ["", "mean", "median", "p95", "most", "cases"], rows)


def _people(report: Report) -> Iterator[Section]:
    whole = report.whole
    verdicts = whole.results.table.people
    reviewed = whole.results.where(verdicts != UNCHECKED)
    if not reviewed and not whole.people:
        return
    rows = [
        [Cell(name or "score"), mean_of(found), tally(found.results)]
        for name, found in whole.people.items()
    ]
    if reviewed:
        share = figure(percent(reviewed.mean((verdicts != FAIL).astype(float)).value), reviewed)
        rows.append([Cell("passed"), share, tally(reviewed)])
    note = "Cases reviewed worst first score lower than the run would."
    yield Section("People's scores", ["", "mean", "cases"], rows, [note])
    levels = {criterion.name: criterion.levels for criterion in report.rubric.criteria}
    for name, found in whole.people.items():
        known = [level.score for level in levels.get(name, [])] or found.values().tolist()
        yield _histogram(f"People: {name or 'score'}", found.histogram(min(known), max(known)))


def _label_scores(labels: Classification) -> Section:
    rows = [
        [
            Cell(label),
            figure(amounts.MISSING if s.precision is None else f"{s.precision:.2f}", s.predicted),
            figure(f"{s.recall:.2f}", s.expected),
            figure(f"{s.f1:.2f}", s.expected + s.predicted.where(~s.expected.mask())),
            tally(s.expected),
        ]
        for label, s in labels.scores.items()
    ]
    return Section("Labels", ["", "precision", "recall", "F1", "cases"], rows)


def _confusion(labels: Classification) -> Section:
    other = any(predicted == NO_LABEL for _, predicted in labels.confusion)
    columns = [*labels.scores, *[NO_LABEL] * other]
    rows = [
        [Cell(expected), *(_confused(labels, expected, predicted) for predicted in columns)]
        for expected in labels.scores
    ]
    return Section("Confusion matrix", ["expected ↓  predicted →", *columns], rows)


def _confused(labels: Classification, expected: str, predicted: str) -> Cell:
    found = labels.confusion.get((expected, predicted))
    if not found:
        return Cell("0", "dim")
    about = f"expected {expected}, predicted {predicted}"
    return tally(found, "good" if expected == predicted else "bad", about=about)


def _mistakes(labels: Classification) -> Section:
    wrong = [cell for cell in labels.confusion if cell[0] != cell[1]]
    wrong.sort(key=lambda cell: (-len(labels.confusion[cell]), cell))
    rows = [[Cell(" → ".join(cell)), _confused(labels, *cell)] for cell in wrong[:_MOST_MISTAKES]]
    note = "Too many labels to draw the matrix; --json holds all of it."
    return Section("Commonest mistakes", ["expected → predicted", "cases"], rows, [note])


def _groups(report: Report) -> Section:
    rows = [[Cell(name), *(c for _, c in _group(report, s))] for name, s in report.groups]
    titles = [title for title, _ in _group(report, report.whole)]
    return Section(f"By {report.by}", ["", *titles], rows)


def _group(report: Report, part: Summary) -> Iterator[tuple[str, Cell]]:
    """A group's figures under their titles: all those that the whole has."""
    whole, rate = report.whole, rate_of(part.rate)
    yield "cases", tally(part.results)
    if whole.rate.value is not None:
        yield "pass rate", rate
        yield "range", rate.aside(between(part.rate.interval, "{:.0%}".format))
        yield "failed", tally(part.rate.failed, "bad")
    if whole.rate.unchecked:
        yield "unchecked", tally(part.rate.unchecked)
    if whole.flagged:
        yield "findings", tally(part.flagged)
    if labels := part.labels:
        yield "accuracy", figure(percent(labels.accuracy), labels.results)
    elif whole.labels:
        yield "accuracy", Cell(amounts.MISSING, "dim")
    for name in main_scores(name for name, found in whole.scores.items() if found.size):
        yield _score_name(name, report.scales[name]), mean_of(part.scores[name])
    for name in whole.people:
        yield f"people {name}".strip(), mean_of(part.people.get(name))
    if whole.length_ratio.size and not whole.labels:
        yield "length", _median(part.length_ratio, amounts.times)
    if whole.cost.size:
        yield "cost", mean_of(part.cost, money)
    if whole.latency.size:
        yield "latency", _median(part.latency, duration)


def _median(found: Measure, spell: Callable[[float | None], str]) -> Cell:
    return figure(spell(found.percentiles(0.5)[0] if found.size else None), found.results)
