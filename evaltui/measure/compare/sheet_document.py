"""The comparison sheet as a page."""

from collections.abc import Callable, Iterator

from evaltui.measure.cells import figure, pair_count, paired, tally
from evaltui.measure.compare.document import LISTED, group_cells, verdict_cell
from evaltui.measure.compare.sheet import Sheet, SheetColumn
from evaltui.measure.measures import Measure
from evaltui.measure.systems import main_scores
from evaltui.render.amounts import MISSING, count, duration, mean, money, percent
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


def _rows(sheet: Sheet) -> Iterator[list[Cell]]:
    columns = sheet.columns

    def row(name: str, cell: Callable[[SheetColumn], Cell]) -> list[Cell]:
        label = Cell(name.replace("  ", "└ "), "dim" if name.startswith(" ") else "")
        return [label, *map(cell, columns)]

    def habit(key: str, name: str) -> Iterator[list[Cell]]:
        yield row(name, lambda c: _mean(c.habits[key], percent, bar=c.habits[key].mean))
        yield row(
            "  missed",
            lambda c: tally(c.habits[key].within(0, 1), about=f"{name} · missed"),
        )

    def score(name: str) -> list[Cell]:
        directions = {c.system.scales[name].higher_is_better for c in columns if name in c.scores}

        def cell(column: SheetColumn) -> Cell:
            if name not in column.scores:
                return Cell(MISSING, "dim")
            mark = " ↓" * (len(directions) > 1 and not column.system.scales[name].higher_is_better)
            found = column.scores[name]
            partly = 0 < found.size < sum(map(len, column.correct[:3]))
            return _mean(found, lambda v: mean(v) + mark + f" (of {found.size:,})" * partly)

        return row(name + " ↓" * (directions == {False}), cell)

    yield row("Correct", _correct)
    yield row("  failed", lambda c: tally(c.correct.failed, about=f"{c.system.name} · failed"))
    if any(column.correct.unchecked for column in columns):
        yield row("  unchecked", lambda c: tally(c.correct.unchecked))
    for key in columns[0].habits:
        yield from habit(key, _HABITS[key])
    if any(column.stale for column in columns):
        yield row("Stale answers", lambda c: pair_count([pair for pair, _ in c.stale], "bad"))
    yield from map(score, main_scores(name for column in columns for name in column.scores))
    if any(column.latency.size for column in columns):
        yield row("Latency", lambda c: _mean(c.latency, duration))
    if any(column.cost.size for column in columns):
        yield row("Cost of an answer", lambda c: _mean(c.cost, money))
    yield row("Against the first", lambda c: verdict_cell(c.against_first, {}))


def _correct(column: SheetColumn) -> Cell:
    rate = column.correct
    return figure(percent(rate.value), rate.passed + rate.failed, bar=rate.value)


def _mean(found: Measure, spell: Callable[[float | None], str], bar: float | None = None) -> Cell:
    return figure(spell(found.mean), found.results, bar=bar)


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
