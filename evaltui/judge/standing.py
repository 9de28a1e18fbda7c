"""How far the scores that decide a run's verdicts can be trusted, to show beside its pass rate."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from evaltui.errors import EvaltuiError
from evaltui.render.amounts import between, percent
from evaltui.store import cases, judging, people, reviews
from evaltui.stored import Run, View
from evaltui.workspace import Workspace

if TYPE_CHECKING:
    from evaltui.judge.calibration.corrected_rate import AuditedRate

_LOOKED_AT = 20
UNTESTED = "untested"


class Standing(NamedTuple):
    score: str
    word: str  # trusted, not trusted, borderline, unclear or untested
    rate: "AuditedRate | None" = None
    of: str = ""  # what the corrected rate is the rate of

    def __str__(self) -> str:
        if self.word == UNTESTED:
            return (
                f"The judge {self.score} decides verdicts here, and is untested: "
                "`evaltui calibrate` compares it with people."
            )
        word = "not yet shown to be right" if self.word == "unclear" else self.word
        said = f"The judge {self.score} is {word}."
        if not (rate := self.rate):
            return said
        return (
            f"{said} It passes {percent(rate.judge_alone)}. Corrected by the audit, "
            f"{percent(rate.true.value)} {self.of} ({between(rate.true[1:], percent)})."
        )

    def as_json(self) -> dict[str, Any]:
        true = self.rate and self.rate.true
        return {
            "score": self.score,
            "standing": self.word,
            "judge_pass_rate": self.rate and self.rate.judge_alone,
            "corrected_pass_rate": true and true.value,
            "corrected_interval": true and true[1:],
        }


def standings(ws: Workspace, runs: Sequence[Run]) -> list[Standing]:
    """Of our judges always, and of a file's own score once an audit has tested it."""
    found = []
    for name, is_ours in dict(each for run in runs for each in _deciding(ws, run)).items():
        scored = [run for run in runs if name in run.scales]
        can_tell = reviews.last_seq(ws.db) if is_ours else people.any_blind(ws.db)
        tested = _tested(ws, scored, name, is_ours) if can_tell else None
        if tested or is_ours:
            found.append(tested or Standing(name, UNTESTED))
    return found


def _deciding(ws: Workspace, run: Run) -> Iterator[tuple[str, bool]]:
    """Each score that gives verdicts, and whether it comes from `judge` or `run --judge`."""
    ours = {each.name for each in judging.versions(ws.db, run.id) if each.current}
    theirs = {name for name, scale in run.scales.items() if scale.bar}
    for stored in cases.load(ws.db, run.rows[:: run.cases // _LOOKED_AT + 1]):
        for name, score in stored.case.scores.items():
            if f" {name}@" in (score.version or ""):
                ours.add(name)
            elif score.passed is not None and not score.version:
                theirs.add(name)
    return ((name, name in ours) for name in run.scales if name in ours | theirs)


def _tested(ws: Workspace, runs: Sequence[Run], name: str, is_ours: bool) -> Standing | None:
    # Slow to load, and a project with no review never needs them.
    from evaltui.judge.calibration.calibrate import Calibration, Options
    from evaltui.judge.calibration.conclusion import conclusion, rate_is_of

    try:
        found = Calibration(ws, View(tuple(run.id for run in runs)), Options(name))
    except EvaltuiError:  # such as two versions under one name, which nobody has tested as one
        return None
    if not (found.points and (is_ours or found.is_fair)):
        return None
    return Standing(name, conclusion(found)[0].text, found.pass_rate, rate_is_of(found))
