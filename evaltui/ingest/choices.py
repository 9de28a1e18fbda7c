"""What a person settles about a file once: which column is which, and what score passes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from evaltui import readers
from evaltui.checks.bars import Bar, by_score, parse_pass_bar, spelled_as
from evaltui.checks.grades import proposed_bar
from evaltui.checks.rules import scores_without_bars
from evaltui.checks.scales import gather
from evaltui.config import FILE_NAME
from evaltui.errors import EvaltuiError
from evaltui.ingest import checking, importing
from evaltui.model import Scale
from evaltui.progress import OnProgress, silent
from evaltui.readers.options import Ambiguity
from evaltui.store import runs, state
from evaltui.stored import Run
from evaltui.workspace import Workspace


class Spread(NamedTuple):
    """One score's values, in all cases or in a sample of them."""

    name: str
    scale: Scale
    values: list[float]
    sampled: bool
    grades: Counter[str]  # how many cases have each, if it has named grades

    @property
    def step(self) -> float:
        whole = self.scale.high > 1 and all(value.is_integer() for value in self.values)
        span = self.scale.high - self.scale.low
        return max(1, round(span / 20)) if whole else span / 20

    def bar(self, value: float) -> Bar:
        return Bar(self.name, ">=" if self.scale.higher_is_better else "<=", round(value, 6))

    def proposal(self) -> Bar:
        """The bar in force, or else one at about four fifths of the way to the best."""
        if self.scale.bar:
            return parse_pass_bar(self.name + self.scale.bar)
        if self.grades:
            return proposed_bar(self.name, self.scale.grades)
        if self.scale.high == 1 and set(self.values) <= {0, 1}:
            return self.bar(float(self.scale.higher_is_better))
        steps = (self.scale.high - self.scale.low) / 5 / (self.step or 1)
        margin = max(1, round(steps)) * self.step
        higher = self.scale.higher_is_better
        return self.bar(self.scale.high - margin if higher else self.scale.low + margin)


def reading_of(ws: Workspace, run: Run) -> Ambiguity:
    path = Path(run.source.path)
    if not path.is_file():
        gone = f"{path.name} is no longer there" if run.source.path else "It came from no file"
        raise EvaltuiError(f"{run.name} cannot be read again. {gone}.")
    if not run.source.stamp:
        raise EvaltuiError(f"{path.name} is followed, or was not read to its end. Use --map.")
    return readers.reading(path, importing.reader_options(ws, run.source.mapping), run.info.label)


def remember_mapping(ws: Workspace, columns: Iterable[str], mapping: dict[str, list[str]]) -> None:
    with ws.db.write():
        known = importing.reader_options(ws, {}).remembered
        state.put(ws.db, "mappings", known | {readers.signature(columns): mapping})


def wanting_bars(ws: Workspace, run_ids: Sequence[int]) -> list[str]:
    """The scores of these runs, if nothing in them gives a verdict."""
    run = ws.run(run_ids[0])
    return scores_without_bars(checking.rules_for(ws, run), checking.sample(ws, run))


def proposed_bars(ws: Workspace, run_id: int) -> list[str]:
    wanting = wanting_bars(ws, [run_id])
    found = spreads(ws, [run_id]) if wanting else []
    return [str(spread.proposal()) for spread in found if spread.name in wanting]


def spreads(ws: Workspace, run_ids: Sequence[int]) -> list[Spread]:
    found = [ws.run(run_id) for run_id in run_ids]
    sample = [case for run in found for case in checking.sample(ws, run)]
    scales = {name: scale for run in found for name, scale in run.scales.items()}
    sampled = len(sample) < sum(run.cases for run in found)
    listed = []
    for name, scores in gather(sample).items():
        if (scale := scales.get(name)) is None:
            continue
        by_grade = scale.named or (scale.bar and parse_pass_bar(name + scale.bar).grades)
        grades = Counter(s.label for s in scores if s.label and by_grade)
        values = [score.value for score in scores if score.value is not None]
        if values or grades:
            listed.append(Spread(name, scale, values, sampled, grades))
    return listed


def set_bar(ws: Workspace, run_ids: Sequence[int], bar: str, report: OnProgress = silent) -> None:
    checking.set_bars(ws, run_ids, [bar])
    for run_id in run_ids:
        checking.bring_up_to_date(ws, ws.run(run_id), report)


def remove_bar(
    ws: Workspace, run_ids: Sequence[int], name: str, report: OnProgress = silent
) -> None:
    """Take a bar off these runs, and stop setting it on later ones."""

    def stays(bar: str) -> bool:
        return spelled_as(parse_pass_bar(bar).name, [name]) != name

    found = [ws.run(run_id) for run_id in run_ids]
    if all(stays(bar) for run in found for bar in run.bars):
        raise EvaltuiError(f"The bar on {name} is set in {FILE_NAME}. Remove it there.")
    with ws.db.write():
        remembered = checking.remembered_bars(ws)
        state.put(ws.db, "bars", {key: bars for key, bars in remembered.items() if stays(bars[0])})
        for run in found:
            kept = list(filter(stays, run.bars))
            named = [score for score in run.named_bars if score in by_score(kept)]
            runs.update(ws.db, run.id, bars=kept, named_bars=named)
    for run_id in run_ids:
        checking.bring_up_to_date(ws, ws.run(run_id), report)
