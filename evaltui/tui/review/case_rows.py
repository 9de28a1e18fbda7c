"""How a case looks in the list."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from evaltui.render import layout
from evaltui.render.layout import Line
from evaltui.stored import ListRow, Run, run_of

# An unchecked case gets no sign that could pass for approval.
VERDICT_SIGNS = {"fail": ("✗", "bad"), "pass": ("✓", "good"), "unchecked": ("·", "dim")}


class Columns(NamedTuple):
    id_width: int
    run_names: Mapping[int, str]  # empty where the list holds one run
    selected: Collection[int]
    blind: bool


def run_names(runs: Sequence[Run]) -> dict[int, str]:
    """Names to tell several runs apart by, without the provider or path that all start with."""
    if len(runs) < 2:
        return {}
    names = {run.id: run.info.label or run.name for run in runs}
    first, *others = names.values()
    cuts = [found.end() for found in re.finditer(r"[:/](?=.)", first)]
    shared = [n for n in cuts if all(o.startswith(first[:n]) and o[n:] for o in others)]
    return {run: name[max(shared, default=0) :] for run, name in names.items()}


def id_width(rows: Iterable[ListRow], so_far: int, width: int) -> int:
    """It only grows, so that the columns do not jump as the list scrolls."""
    ids = (len(row.case_id) + 2 * bool(row.repeat) for row in rows)
    return min(max([so_far, *ids]), max(8, width // 5 - 7))


def row_line(row: ListRow, folded: int, columns: Columns, width: int) -> Line:
    chosen = ("●", "second") if row.row in columns.selected else layout.SPACE
    if columns.blind:
        own = _review(row.own_verdict, row.own_score) if row.reviewed else []
        return layout.spread([chosen, (f" {row.title}", "")], [*own, layout.SPACE], width)
    tone = "bad" if row.severity >= 70 else "warn" if row.severity >= 35 else "dim"
    sign, sign_style = VERDICT_SIGNS[row.verdict]
    name = f"×{folded:,}" if folded else row.case_id + (f"#{row.repeat}" if row.repeat else "")
    line = [
        chosen,
        (f"{row.severity:3.0f} ", f"{tone} bold"),
        (f"{sign} ", sign_style),
        (f"{_middle_cut(name, columns.id_width)}  ", "warn bold" if folded else "dim"),
    ]
    if columns.run_names:
        size = min(max(map(len, columns.run_names.values())), width // 7)
        line.append(
            (_middle_cut(columns.run_names.get(run_of(row.row), ""), size) + "  ", "second")
        )
    room = width - layout.width_of(line)
    title = "(the same error)" if folded else row.title or "(no input)"
    line.append((layout.fit(title, room * 9 // 20 - 2) + "  ", "dim" if row.reviewed else ""))
    line.append((row.reason, "dim" if row.reviewed else tone))
    return layout.spread(line, _people(row, width), width)


def _people(row: ListRow, width: int) -> Line:
    line: Line = []
    if row.tags:
        tags = " ".join(f"#{tag}" for tag in row.tags.split())
        line.append((" " + layout.cut(tags, width // 6), "second"))
    if row.noted:
        line.append((" ✎", "second"))
    if row.carried:
        line.append((" ↻", "dim"))
    if row.ruled:
        line += [(" ruled", "dim"), *_review(row.people, None)]
    elif row.own_verdict:
        line += [(" ≠", "warn bold")] if row.people not in (None, row.own_verdict) else []
        line += _review(row.own_verdict, row.own_score)
    elif row.reviewed:
        line += _review(None, None)
    elif row.people:
        line += [(" team", "dim"), *_review(row.people, row.score)]
    return [*line, (" ★ " if row.golden else "   ", "gold")]


def _review(verdict: str | None, score: float | None) -> Line:
    if verdict is None:
        return [(" can't tell", "warn")]
    said = verdict if score is None else f"{round(score, 1):g}"
    return [(f" {said}", "good bold" if verdict == "pass" else "bad bold")]


def _middle_cut(text: str, width: int) -> str:
    """Ids and run names tend to differ at the end, so that is the part to keep."""
    if len(text) > width > 4:
        text = text[: (width - 1) // 3] + "…" + text[(width - 1) // 3 + 1 - width :]
    return layout.fit(text, width)
