"""What a run has to meet to pass the gate: `[gate]` in evaltui.toml, overridden by flags."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from evaltui.checks.bars import parse_bar
from evaltui.config import FILE_NAME, Config, ConfigSection
from evaltui.errors import EvaltuiError


class _GateSection(ConfigSection):
    min_pass: float | str | None = None
    baseline: str | None = None
    key: str | None = None
    allow_unchecked: bool = False
    allow_missing: bool = False
    scores: list[str] = []
    tags: dict[str, float | str] = {}


class Flags(Struct):
    """As they were typed."""

    min_pass: str | None = None
    scores: Sequence[str] = ()
    tags: Sequence[str] = ()
    baseline: str | None = None
    key: str | None = None
    allow_unchecked: bool = False
    allow_missing: bool = False
    unrelated: bool = False
    people: bool = False
    kpis_only: bool = False
    query: str = ""  # only the cases that this filter finds are held to the terms
    golden: Path | None = None
    bars: Sequence[str] = ()
    mapping: dict[str, list[str]] = {}


class Terms(Struct):
    min_pass: float | None = None
    means: Sequence[str] = ()  # bars on the mean of a score
    tags: dict[str, float] = {}  # the pass rate of the cases with a tag
    baseline: str | None = None
    key: str | None = None
    allow_unchecked: bool = False
    allow_missing: bool = False
    kpis_only: bool = False
    unrelated: bool = False  # the run need not answer the golden set

    @property
    def every_case(self) -> bool:
        return self.min_pass is None and not (self.means or self.tags or self.baseline)


def terms_of(config: Config, root: Path, flags: Flags) -> Terms:
    section = config.section("gate", _GateSection)
    where = f"{FILE_NAME}, [gate]"
    min_pass = None if section.min_pass is None else share(section.min_pass, f"{where} min_pass")
    if flags.min_pass is not None:
        min_pass = share(flags.min_pass, "--min-pass")
    tags = {tag: share(value, f"{where} tags.{tag}") for tag, value in section.tags.items()}
    for text in flags.tags:
        tag, sign, value = text.rpartition("=")
        if sign:
            tags[tag.removesuffix(">").strip()] = share(value, f"--tag {text}")
        else:
            tags[text.strip()] = 1.0
    typed = {parse_bar(bar).name for bar in flags.scores}
    try:
        means = [bar for bar in section.scores if parse_bar(bar).name not in typed]
    except EvaltuiError as error:
        raise EvaltuiError(f"{where} scores: {error}") from None
    baseline = section.baseline
    if baseline and (root / baseline).exists():
        baseline = str(root / baseline)  # so that it is found from any folder
    return Terms(
        min_pass,
        [*means, *flags.scores],
        tags,
        flags.baseline or baseline,
        flags.key or section.key,
        flags.allow_unchecked or section.allow_unchecked,
        flags.allow_missing or section.allow_missing,
        flags.kpis_only,
        flags.unrelated,
    )


def share(value: float | str, where: str) -> float:
    """`0.9` or `90%`. A bare 90 is refused, since a bare 1 could then be 1% or all."""
    try:
        number = parse_bar(f"share>={value}").value
    except EvaltuiError:
        number = -1
    if 0 <= number <= 1:
        return number
    example = f"{number / 100:g} or {number:g}%" if 1 < number <= 100 else "0.9 or 90%"
    raise EvaltuiError(f"{where}: {value!r} is not a share. Write it as {example}.")
