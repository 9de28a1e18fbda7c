"""An automatic score as a judge: which way it points, and where it draws the line."""

from collections.abc import Sequence
from typing import NamedTuple

from evaltui.checks.bars import Bar, parse_bar, parse_pass_bar, spelled_as
from evaltui.checks.scales import COMPUTED
from evaltui.errors import EvaltuiError
from evaltui.ingest import checking
from evaltui.judge import versions
from evaltui.model import Criterion, Scale, Score
from evaltui.store import people
from evaltui.store.filters import score_names
from evaltui.store.judging import Version
from evaltui.stored import Run
from evaltui.workspace import Workspace

_SAMPLE = 2000
AUTO = "auto"
BUILT_IN = {AUTO: Scale(0, 1), "severity": Scale(0, 100, higher_is_better=False)}


class Judge(NamedTuple):
    name: str
    scale: Scale
    bar: Bar
    why: str  # where the bar came from
    own_verdicts: bool = False  # a case's own pass or fail for this score goes before the bar

    def better(self, value: float) -> float:
        """The value with higher as better."""
        return value if self.scale.higher_is_better else -value

    def bar_at(self, value: float) -> Bar:
        return Bar(self.name, ">=" if self.scale.higher_is_better else "<=", round(value, 10))

    def shares_scale(self, human: Criterion | None) -> bool:
        ends = human and human.ends
        return self.scale.higher_is_better and (self.scale.low, self.scale.high) == ends


def names(ws: Workspace, found: Sequence[Run]) -> list[str]:
    """A judge's and the file's scores, then the checks' own."""
    some = [row for run in found for row in run.rows[:: run.cases // _SAMPLE + 1]]
    given = people.scores_given(ws.db, some)
    computed = [name for name in COMPUTED if name in given]
    return list(dict.fromkeys([*_own(found), *computed, *BUILT_IN]))


def _own(found: Sequence[Run]) -> list[str]:
    return [name for name in score_names(found) if name not in COMPUTED]


def obvious(found: Sequence[Run]) -> str | None:
    """The score that is meant where none is named."""
    own = _own(found)
    own = [name for name in own if name.rpartition("@")[0] not in own]
    return None if len(own) > 1 else own[0] if own else "severity"


def resolve(ws: Workspace, found: Sequence[Run], asked: str | None) -> str:
    known = [*score_names(found), *BUILT_IN]
    name = spelled_as(asked, known) if asked else obvious(found)
    if name is None or name not in known:
        cause = f"There is no score {asked} here" if asked else "Name a score with --score"
        raise EvaltuiError(f"{cause}. There are: {', '.join(names(ws, found))}.")
    return name


def judge_of(
    ws: Workspace,
    found: Sequence[Run],
    name: str,
    scores: Sequence[Score],
    human: Criterion | None,
    threshold: float | None = None,
) -> Judge:
    """`scores` are those of the reviewed answers."""
    given = [version for run in found if (version := versions.behind(ws, run.id, name))]
    used = {each.version for each in given} | {s.version for s in scores if s.version}
    scales = [run.scales[name] for run in found if name in run.scales] or [BUILT_IN[name]]
    if len(used) > 1 or len({scale.higher_is_better for scale in scales}) > 1:
        listed = "".join(f"\n  {version}" for version in sorted(used))
        raise EvaltuiError(f"{name} is not one judge here. Name one run, or use --filter.{listed}")
    if any(
        scale.named or (scale.bar and parse_pass_bar(name + scale.bar).grades) for scale in scales
    ):
        raise EvaltuiError(f"{name} has named grades. Give it a pass bar, and use --score {AUTO}.")
    low, high = min(scale.low for scale in scales), max(scale.high for scale in scales)
    scale = Scale(low, high, scales[0].higher_is_better, scales[0].bar, scales[0].assumed)
    judge = Judge(name, scale, Bar(name, "==", 0), "")
    if threshold is not None:
        return judge._replace(bar=judge.bar_at(threshold), why="as asked")
    if scale.bar:
        return judge._replace(bar=parse_bar(name + scale.bar), why="its pass bar")
    if given and (bar := _bar_of(given[0], name, found[0])):
        return judge._replace(bar=bar, why="its rubric's bar")
    if name == AUTO:
        return judge._replace(bar=judge.bar_at(1), why="the automatic verdict")
    if any(score.passed is not None for score in scores):
        sampled = (case.scores.get(name) for run in found for case in checking.sample(ws, run))
        passing = [s.value for s in (*scores, *sampled) if s and s.passed and s.value is not None]
        worst = min(passing, key=judge.better, default=high if scale.higher_is_better else low)
        return judge._replace(bar=judge.bar_at(worst), why="its own verdicts", own_verdicts=True)
    if human and judge.shares_scale(human):
        return judge._replace(bar=judge.bar_at(human.passing), why="assumed, as for people")
    return judge._replace(bar=judge.bar_at((low + high) / 2), why="assumed: mid-range")


def _bar_of(version: Version, name: str, run: Run) -> Bar | None:
    """A trial is held to the bar that it would have in force."""
    if name.removesuffix(f"@{version.number}") != version.name:
        return None
    if (scale := run.scales.get(version.name)) and scale.bar:
        return parse_bar(name + scale.bar)
    return None if version.passing is None else Bar(name, ">=", version.passing)
