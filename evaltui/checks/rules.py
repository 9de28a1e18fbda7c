"""Everything that the checks need to know about a run besides the case itself."""

from collections.abc import Mapping, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from evaltui.checks.bars import Bar, parse_bar, parse_pass_bar, spelled_as
from evaltui.checks.grades import implied_passes, misspelt
from evaltui.checks.registry import CHECKS
from evaltui.checks.scales import (
    COMPUTED,
    ScoreSection,
    gather,
    infer_scale,
    is_contested,
    right_or_wrong,
)
from evaltui.checks.structure import unusable
from evaltui.checks.tools import Tools
from evaltui.config import FILE_NAME, Config, ConfigSection
from evaltui.errors import EvaltuiError
from evaltui.model import Case, Expect, RunInfo, Scale, Score, UserCheck


class _ChecksSection(ConfigSection):
    off: list[str] = []
    bleu: bool = False
    refusal: str | list[str] = []


class Rules(Struct):
    """Holds no sets, so that equal rules always encode to equal bytes."""

    expect: Expect | None = None  # of every case
    scales: dict[str, Scale] = {}
    bars: tuple[Bar, ...] = ()
    required: tuple[str, ...] = ()  # the barred scores without which no case of the run passes
    ignored: tuple[str, ...] = ()  # the scores that `pass = false` keeps out of the verdict
    right_or_wrong: tuple[str, ...] = ()  # the first that a case has is its tool's verdict
    passing_grades: dict[str, tuple[str, ...]] = {}  # by score, where no bar says
    off: tuple[str, ...] = ()
    bleu: bool = False
    refusals: tuple[str, ...] = ()  # the team's agreed wording
    tools: Tools = field(default_factory=Tools)
    system_prompt: str | None = None
    max_tokens: int | None = None
    max_total_tokens: int | None = None
    user_checks: tuple[UserCheck, ...] = ()


def build_rules(
    config: Config,
    info: RunInfo,
    sample: Sequence[Case],
    bars: Sequence[str] = (),
    named: Sequence[str] = (),
    user_checks: Sequence[UserCheck] = (),
) -> Rules:
    """`bars` replace those that `evaltui.toml` sets for the same scores.

    `named` are the scores whose bar was set for this very run, and not just for any run that has
    the score.
    """
    checks = config.section("checks", _ChecksSection)
    optional = [check.name for check in CHECKS if check.optional]
    if unknown := [name for name in checks.off if name not in optional]:
        raise EvaltuiError(
            f"{FILE_NAME}, [checks]: `off` cannot hold {unknown[0]!r}. "
            f"Use any of: {', '.join(optional)}."
        )
    found = gather(sample)
    own = {check.name: _scores_like(check) for check in user_checks}
    names = {*found, *own, *COMPUTED}
    stated = {
        spelled_as(name, names): section
        for name, section in config.section("scores", dict[str, ScoreSection]).items()
    }
    chosen = [replace(bar, name=spelled_as(bar.name, names)) for bar in map(parse_pass_bar, bars)]
    given = {bar.name for bar in chosen}
    for name, section in stated.items():
        if name not in given and (bar := _stated_bar(name, section, (own | found).get(name, []))):
            chosen.append(bar)
    known = own | found
    chosen = [_on_scale(bar, known.get(bar.name, []), stated.get(bar.name)) for bar in chosen]
    barred = {bar.name: bar for bar in chosen}
    scales = {
        name: infer_scale(
            name, known.get(name, []), stated.get(name, ScoreSection()), barred.get(name)
        )
        # A score that is yet to come, such as a judge's, brings its own range.
        for name in [*found, *own, *COMPUTED, *(name for name in stated if stated[name].range)]
    }
    in_run = {*found, *_computed_for(sample), *(spelled_as(name, names) for name in named)}
    refusals = [checks.refusal] if isinstance(checks.refusal, str) else checks.refusal
    return Rules(
        expect=_expected_of_all(config),
        scales=scales,
        bars=tuple(chosen),
        required=tuple(name for name in barred if name in in_run),
        ignored=tuple(name for name in stated if stated[name].bar is False),
        right_or_wrong=_deciding(found, scales, stated, sample),
        passing_grades={
            name: implied_passes(found[name])
            for name, scale in scales.items()
            if scale.named and not scale.bar and stated.get(name, ScoreSection()).bar is not False
            if any(score.passed is not None for score in found.get(name, []))
        },
        off=tuple(checks.off),
        bleu=checks.bleu or "bleu" in barred,
        refusals=tuple(wording for wording in refusals if wording.strip()),
        tools=Tools.of(config),
        system_prompt=info.prompt,
        max_tokens=info.max_tokens,
        max_total_tokens=info.max_total_tokens,
        user_checks=tuple(user_checks),
    )


def _scores_like(check: UserCheck) -> list[Score]:
    """To tell its scale by, before it has scored any case."""
    return [Score(end) for end in check.span] or [Score(1, higher_is_better=True, low=0, high=1)]


def stated_passes(config: Config) -> list[str]:
    """The scores for which `evaltui.toml` says what passes."""
    sections = config.section("scores", dict[str, ScoreSection])
    return [name for name, section in sections.items() if section.bar is not None]


def require_scores(bars: Sequence[str], scales: Sequence[Mapping[str, Scale]]) -> None:
    """Refuse a bar that a person typed for a score that is not there: it would pass in silence."""
    known = list(dict.fromkeys([*(name for of_run in scales for name in of_run), *COMPUTED]))
    for bar in map(parse_pass_bar, bars):
        if (name := spelled_as(bar.name, known)) not in known:
            raise EvaltuiError(
                f"There is no score named {bar.name!r}. Use one of: {', '.join(known)}."
            )
        its = [of_run[name] for of_run in scales if name in of_run]
        if bar.grades and not any(scale.grades for scale in its):
            raise EvaltuiError(
                f"{str(bar)!r} is not a bar: {name} has no named grades. Write '{name}>=0.8'."
            )
        grades = [grade for scale in its for grade in scale.grades]
        for grade in bar.grades:
            if meant := misspelt(grade, grades):
                raise EvaltuiError(f"{name} has no grade {grade!r}. Did you mean {meant!r}?")
        if not bar.grades and its and all(scale.named for scale in its):
            raise EvaltuiError(
                f"{name} has named grades: {', '.join(its[0].grades)}. "
                f"Name those that pass, parted by |, as in '{name}={its[0].grades[0]}'."
            )


def scores_without_bars(rules: Rules, sample: Sequence[Case]) -> list[str]:
    """The scores to offer a bar for: those of a run where nothing gives a verdict, and named
    grades that leave cases without one.
    """
    found = gather(sample)
    named = [
        name
        for name, scale in rules.scales.items()
        if scale.named and not (scale.bar or scale.assumed or name in rules.ignored)
        if not rules.right_or_wrong
        and any(case.passed is None and name in case.scores for case in sample)
    ]
    if (
        rules.right_or_wrong
        or any(bar.name in found for bar in rules.bars)
        or any(case.passed is not None for case in sample)
        or any(score.passed is not None for scores in found.values() for score in scores)
    ):
        return named
    numeric = [
        name
        for name, scores in found.items()
        if any(s.value is not None for s in scores) and rules.scales.get(name, Scale()).directed
    ]
    return list(dict.fromkeys([*right_or_wrong(found), *named, *numeric]))


def _computed_for(sample: Sequence[Case]) -> set[str]:
    """The scores that the checks give to at least some of these cases."""
    names: set[str] = set()
    if any(case.reference for case in sample):
        names.update(name for name in COMPUTED if name != "keywords")
    if any(case.expect and case.expect.must_include for case in sample):
        names.add("keywords")
    return names


def _stated_bar(name: str, section: ScoreSection, scores: Sequence[Score]) -> Bar | None:
    if section.bar is None or section.bar is False:
        return None
    if isinstance(section.bar, list):
        if not section.bar:
            raise EvaltuiError(f"{FILE_NAME}, [scores.{name}]: `pass` names no grade.")
        return Bar(name, "==", 0, grades=tuple(section.bar))
    if isinstance(section.bar, str) and section.bar.lstrip().startswith(tuple("<>=≥≤")):
        condition = section.bar
    else:
        higher = infer_scale(name, scores, section).higher_is_better
        condition = f"{'>=' if higher else '<='}{section.bar}"
    try:
        bar = parse_bar(f"score{condition}")
    except EvaltuiError:
        raise EvaltuiError(
            f'{FILE_NAME}, [scores.{name}]: `pass` is a number, a bar such as ">=0.8", '
            'a list of grades such as ["good"], or false.'
        ) from None
    return replace(bar, name=name)


def _on_scale(bar: Bar, scores: Sequence[Score], section: ScoreSection | None) -> Bar:
    return bar.on_scale(infer_scale(bar.name, scores, section or ScoreSection()).high)


def _deciding(
    found: dict[str, list[Score]],
    scales: dict[str, Scale],
    stated: dict[str, ScoreSection],
    sample: Sequence[Case],
) -> tuple[str, ...]:
    metrics = [
        name
        for name in right_or_wrong(found)
        if scales[name].higher_is_better
        and scales[name].high == 1
        and stated.get(name, ScoreSection()).bar is not False
    ]
    if any(scales[name].bar for name in metrics):
        return ()
    metrics = [m for m in metrics if not is_contested(m, found, _beside(m, sample, stated))]
    # A metric that stands beside the file's verdicts is not what its author judged by.
    judged = {name for case in sample if case.passed for name in case.scores}
    metrics = [name for name in metrics if name not in judged]
    undecided = [case for case in sample if case.passed is None]
    for name in metrics:
        rest = [case for case in undecided if case.scores.get(name, Score()).value is None]
        if len(rest) < len(undecided):
            scales[name].assumed = "1 is right and 0 is wrong, which gives the verdict"
        undecided = rest
    return tuple(metrics)


def _beside(name: str, sample: Sequence[Case], stated: dict[str, ScoreSection]) -> set[str]:
    """The file's other metrics on the cases that have this one, but for those ruled out."""
    return {
        other
        for case in sample
        if case.scores.get(name, Score()).value is not None
        for other, score in case.scores.items()
        if score.value is not None and score.passed is None and not score.version
        if other not in stated or stated[other].bar is not False
    }


def _expected_of_all(config: Config) -> Expect | None:
    expect = config.section("expect", Expect)
    if expect == Expect():
        return None
    if problem := unusable(expect):
        raise EvaltuiError(f"{FILE_NAME}, [expect]: {problem}")
    return expect
