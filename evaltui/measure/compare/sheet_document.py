"""The comparison sheet as a page."""

from collections.abc import Iterator

from evaltui.measure.cells import figure, mean_of, pair_count, paired, rate_of, tally
from evaltui.measure.compare.document import LISTED, group_cells, verdict_cell
from evaltui.measure.compare.sheet import Sheet, SheetColumn
from evaltui.measure.systems import main_scores
from evaltui.render.amounts import count, duration, money, percent
from evaltui.render.document import Cell, Document, Section

_HABITS = {
    "cites": "Cites a source",
    "opens_yes_no": "Opens with Yes or No",
    "declines_off_topic": "Declines off-topic",
}
_ABILITY = {"better": "gained", "worse": "lost", "unclear": "unclear"}


def document(sheet: Sheet) -> Document:
    names = [column.system.name for column in sheet.columns]
    sections = [Section("Side by side", ["", *names], list(_rows(sheet)))]
    sections += [_tasks(names[0], column) for column in sheet.columns if column.tasks]
    sections += [_stale(sheet)] * any(column.stale for column in sheet.columns)
    return Document(
        "Comparison sheet",
        f"{count(len(names), 'run')} · {count(sheet.shared, 'shared case')}",
        warnings=sheet.warnings,
        sections=sections,
        footer="Correct is the share of checked cases that pass. Latency and cost are means.",
    )


def _figures(every: list[SheetColumn], column: SheetColumn) -> Iterator[tuple[str, Cell]]:
    """One column's figures under their names: all those that any column has."""
    yield "Correct", rate_of(column.correct)
    yield "└ failed", tally(column.correct.failed, about=f"{column.system.name} · failed")
    if any(each.correct.unchecked for each in every):
        yield "└ unchecked", tally(column.correct.unchecked)
    for habit, found in column.habits.items():
        yield _HABITS[habit], figure(percent(found.mean), found.results, bar=found.mean)
        yield "└ missed", tally(found.within(0, 1), about=f"{_HABITS[habit]} · missed")
    if any(each.stale for each in every):
        yield "Stale answers", pair_count([pair for pair, _ in column.stale], "bad")
    for name in main_scores(name for each in every for name in each.scores):
        directions = {c.system.scales[name].higher_is_better for c in every if name in c.scores}
        cell = mean_of(score := column.scores.get(name))
        if score and len(directions) > 1 and not column.system.scales[name].higher_is_better:
            cell.text += " ↓"
        if score and 0 < score.size < sum(map(len, column.correct[:3])):
            cell.text += f" (of {score.size:,})"
        yield name + " ↓" * (directions == {False}), cell
    if any(each.latency.size for each in every):
        yield "Latency", mean_of(column.latency, duration)
    if any(each.cost.size for each in every):
        yield "Cost of an answer", mean_of(column.cost, money)
    yield "Against the first", verdict_cell(column.against_first, {})


def _rows(sheet: Sheet) -> Iterator[list[Cell]]:
    for row in zip(*(_figures(sheet.columns, column) for column in sheet.columns), strict=True):
        name = row[0][0]
        yield [Cell(name, "dim" if name.startswith("└") else ""), *(cell for _, cell in row)]


def _tasks(first: str, column: SheetColumn) -> Section:
    def loss(task: str) -> tuple[bool, float, str]:
        evidence = column.tasks[task].evidence
        return evidence.verdict != "worse", evidence.change.value if evidence.change else 0, task

    rows = []
    for task in sorted(column.tasks, key=loss):
        found = column.tasks[task]
        label = (
            f"{task} ({found.name}{' ↓' * (not found.higher_is_better)})" if found.name else task
        )
        rows.append([Cell(label), *group_cells(found, _ABILITY)])
    return Section(
        f"By task: {first} → {column.system.name}",
        ["", "base", "new", "change", "range", "cases", "ability"],
        rows,
        ["Lost and gained allow for the number of tasks."] * (len(rows) > 1),
    )


def _stale(sheet: Sheet) -> Section:
    rows = [
        [
            paired(pair.id, [pair], about="Stale"),
            Cell(column.system.name),
            Cell(stale.old, "bad"),
            Cell(stale.new),
            Cell(stale.where, "dim"),
        ]
        for column in sheet.columns
        for pair, stale in column.stale[:LISTED]
    ]
    more = sum(len(column.stale) for column in sheet.columns) - len(rows)
    heading = ["", "run", "still says", "is now", "in the"]
    return Section("Stale answers", heading, rows, [f"And {more:,} more."] * bool(more), prose=True)
