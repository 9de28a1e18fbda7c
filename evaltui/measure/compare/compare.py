"""Is the new run better, and what may have caused the change?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from evaltui.checks.scales import COMPUTED
from evaltui.errors import EvaltuiError
from evaltui.measure import measuring
from evaltui.measure.compare import pairs, votes
from evaltui.measure.compare.changes import Retrieval, differences, retrieval_change
from evaltui.measure.compare.comparison import (
    Comparison,
    Contrast,
    Ratio,
    compare,
    preference,
    rescaled,
)
from evaltui.measure.compare.pairs import Matched, Side
from evaltui.measure.compare.stale import Stale, find_stale
from evaltui.measure.compare.votes import Judged
from evaltui.measure.pairs import Pair, Pairs
from evaltui.measure.results import VERDICTS
from evaltui.model import Case, Passage
from evaltui.redact.redactor import Redactor
from evaltui.store import cases, judging
from evaltui.stored import Run, StoredCase
from evaltui.text.safe import one_line
from evaltui.workspace import Workspace

MOST_EXPLAINED = 500  # regressions whose text is read, the worst first
_VERSIONS = ("data_version", "golden_version")  # of a run, or in its cases' metadata
_SETTINGS = ("model", "prompt", "prompt_version", *_VERSIONS, "max_tokens")


class Options(NamedTuple):
    score: str | None = None
    key: str | None = None
    people: bool = False  # their verdicts count, where they gave one
    votes: bool = False  # decide by people's pairwise votes
    judge: str | None = None  # or by this pairwise judge
    query: str = ""  # keeps the cases that match this filter in either run


class Change(NamedTuple):
    """One pair's two answers, with what changed around them."""

    pair: Pair
    base: StoredCase
    new: StoredCase
    retrieval: Retrieval
    stale: Stale | None


class Compared(msgspec.Struct):
    base: Side
    new: Side
    options: Options
    matched: Matched
    comparison: Comparison
    votes: Contrast | None
    judges: dict[str, Judged]
    people_differ: Pairs
    regressions: Pairs  # broken first, then all else that got worse
    changes: list[Change]  # of the first of those
    settings: dict[str, tuple[Any, Any]]
    warnings: list[str]


def build(
    ws: Workspace,
    base_run: Run,
    new_run: Run,
    options: Options,
    explained: int = MOST_EXPLAINED,
) -> Compared:
    with measuring.without_collection():
        (base, new), (matched,) = pairs.load(ws, [base_run, new_run], options.key, options.people)
        scales = pairs.shared_scales(base, new)
        if options.score and options.score not in scales:
            shared = f"Both have: {', '.join(scales)}." if scales else "They share no score."
            raise EvaltuiError(f"{options.score} is not a score of both runs. {shared}")
        if options.query:
            matched = matched.among(*(pairs.matching(ws, s, options.query) for s in (base, new)))
        comparison = compare(matched.pairs, scales, options.score, COMPUTED)
        voted, judges = votes.preferences(ws, base, new, matched.pairs)
        comparison = comparison._replace(main=_deciding(comparison.main, options, voted, judges))
        regressions = comparison.verdicts.lost + comparison.newly_failing
        regressions += comparison.main.lost.without(regressions)
    samples = [measuring.sample(ws, [side.run]) for side in (base, new)]
    return Compared(
        base,
        new,
        options,
        matched,
        comparison,
        voted,
        judges,
        _people_differ(matched.pairs),
        regressions,
        changes(ws, list(islice(regressions, explained))),
        differences(*map(_configuration, (base, new), samples)),
        list(warnings(ws, base, new, samples)),
    )


def _people_differ(some: Pairs) -> Pairs:
    flags = []
    for table in some.base.table, some.new.table:
        flags.append(bytearray(len(table.key)))
        for at, verdict in table.people.items():
            flags[-1][at] = verdict != VERDICTS[table.verdict[at]]
    return some.touching(*flags) if any(1 in side for side in flags) else some.pick([])


def changes(ws: Workspace, some: Sequence[Pair]) -> list[Change]:
    loaded = cases.load(ws.db, [result.key for pair in some for result in pair.telling()])
    return [change(pair, next(loaded), next(loaded)) for pair in some]


def change(pair: Pair, base: StoredCase, new: StoredCase) -> Change:
    verdict = new.assessment.verdict if new.assessment else "unchecked"
    retrieval = retrieval_change(base.case.context, new.case.context)
    return Change(pair, base, new, retrieval, find_stale(base.case, new.case, verdict))


def passage_name(passage: Passage) -> str:
    return one_line(passage.id, 60) if passage.id else f'"{one_line(passage.text, 48)}"'


def retrieval_words(retrieval: Retrieval) -> str:
    edited = [new for _, new in retrieval.edited]
    parts = ("Lost", retrieval.lost), ("Gained", retrieval.gained), ("Edited", edited)
    return " ".join(f"{verb} {', '.join(map(passage_name, some))}." for verb, some in parts if some)


def _deciding(
    main: Contrast, options: Options, voted: Contrast | None, judges: dict[str, Judged]
) -> Contrast:
    if options.votes:
        if voted is None:
            raise EvaltuiError(
                "Nobody has voted on these runs yet. Start with: evaltui vote BASE NEW"
            )
        return voted
    if options.judge:
        if options.judge not in judges:
            known = f" There are: {', '.join(judges)}." if judges else ""
            raise EvaltuiError(f"No pairwise judge {options.judge} has compared these runs.{known}")
        return judges[options.judge].contrast
    # A choice between the answers says more than word overlap does, or than nothing.
    if not options.score and (main.name in COMPUTED or not main.size):
        return voted or next((judged.contrast for judged in judges.values()), main)
    return main


def _configuration(side: Side, sampled: Sequence[Case]) -> dict[str, Any]:
    """What the file says of the run, and what all of its cases have in common."""
    info = side.run.info
    common: Counter[tuple[str, Any]] = Counter()
    for case in sampled:
        turns = [] if isinstance(case.input, str) else case.input
        said = {
            name if name in _VERSIONS else f"meta.{name}": value
            for name, value in case.meta.items()
        } | {
            "model": case.model,
            "prompt_version": case.prompt_version,
            "max_tokens": case.max_tokens,
            "prompt": next((turn.content for turn in turns if turn.role == "system"), None),
        }
        common.update(item for item in said.items() if isinstance(item[1], str | int | float))
    found: dict[str, Any] = {
        name: value for (name, value), n in common.items() if n == len(sampled)
    }
    found |= {name: value for name in _SETTINGS if (value := getattr(info, name)) is not None}
    if sizes := [len(case.context) for case in sampled if case.context]:
        found["passages a case"] = max(sizes)
    return info.settings | found


def warnings(
    ws: Workspace, base: Side, new: Side, samples: Sequence[Sequence[Case]]
) -> Iterator[str]:
    """What would move the figures although the system under test stayed the same."""
    before, after = (side.run.info.golden_version for side in (base, new))
    if before and after and before != after:
        yield f"The golden set differs ({before} and {after}), so expectations may have changed."
    ours, theirs = map(measuring.score_versions, samples)
    for name, (one, other) in pairs.shared_scales(base, new).items():
        old, now = _versions(ws, base, name, ours), _versions(ws, new, name, theirs)
        if old and now and old != now:
            yield f"The judge of {name} differs ({old} and {now}). Use one version for both."
        if one.higher_is_better != other.higher_is_better or rescaled(one, other):
            yield (
                f"{name} changed its direction or range between the runs. "
                "It is compared from 0 for the worst to 1 for the best."
            )
        elif one.bar != other.bar:
            yield f"The pass bar of {name} differs: {one.bar or 'none'} and {other.bar or 'none'}."
    for side in (base, new):
        if side.run.state != "ready" or (side.run.info.planned_cases or 0) > len(side.table.key):
            yield f"{side.name} is incomplete."


def _versions(ws: Workspace, side: Side, name: str, sampled: dict[str, set[str]]) -> str:
    """A judge that scored only a few cases can be missing from the sample."""
    found = ", ".join(sorted(sampled.get(name, ())))
    return found or judging.current_version(ws.db, side.run.id, name) or ""


def as_json(compared: Compared, redactor: Redactor | None = None) -> dict[str, Any]:
    comparison, matched = compared.comparison, compared.matched
    verdicts = comparison.verdicts
    settings = redactor.data(compared.settings)[0] if redactor else compared.settings
    return {
        "base": compared.base.name,
        "new": compared.new.name,
        "pairs": len(matched.pairs),
        "by": comparison.main.name or "verdict",
        **contrast_json(comparison.main),
        "verdict": comparison.verdict,
        "cost_ratio": comparison.cost and comparison.cost.value,
        "latency_ratio": comparison.latency and comparison.latency.value,
        "cost": _means(comparison.cost),
        "latency_ms": _means(comparison.latency),
        "broken": verdicts.lost.new.ids(),
        "fixed": verdicts.won.new.ids(),
        "still_failing": comparison.still_failing.new.ids(),
        "newly_failing": comparison.newly_failing.new.ids(),
        "no_longer_failing": comparison.no_longer_failing.new.ids(),
        "flaky": comparison.flaky.new.ids(),
        "people_differ": compared.people_differ.new.ids(),
        "only_base": list(dict.fromkeys(matched.only_base.ids())),
        "only_new": list(dict.fromkeys(matched.only_new.ids())),
        "pass_rate": contrast_json(verdicts),
        "scores": {name: contrast_json(found) for name, found in comparison.scores.items()},
        "votes": compared.votes and contrast_json(compared.votes),
        "judges": {name: _judge_json(judged) for name, judged in compared.judges.items()},
        "settings": {name: {"base": a, "new": b} for name, (a, b) in settings.items()},
        "causes": [
            _cause_json(c, redactor) for c in compared.changes if any(c.retrieval) or c.stale
        ],
        "warnings": compared.warnings,
    }


def contrast_json(found: Contrast) -> dict[str, Any]:
    evidence, change = found.evidence, found.evidence.change
    return {
        "wins": evidence.wins,
        "ties": evidence.ties,
        "losses": evidence.losses,
        "win_rate": evidence.win_rate,
        "win_rate_interval": evidence.win_interval,
        "p": evidence.p,
        "test": evidence.test,
        "base_mean": found.base_mean,
        "new_mean": found.new_mean,
        "higher_is_better": found.higher_is_better,
        "change": found.change,
        "change_interval": found.interval,
        "change_p": change and change.p,
        "verdict": evidence.verdict,
        "cases_needed": evidence.cases_needed,
    }


def _judge_json(judged: Judged) -> dict[str, Any]:
    voted = len(judged.agreed) + len(judged.disagreed)
    return contrast_json(judged.contrast) | {
        "unscored": len(judged.unscored),
        "flip_rate": len(judged.flipped) / judged.asked_twice if judged.asked_twice else None,
        "voted": voted,
        "agreement": len(judged.agreed) / voted if voted else None,
        "disagreed": judged.disagreed.new.ids(),
    }


def votes_json(compared: Compared) -> dict[str, Any]:
    return {
        "base": compared.base.name,
        "new": compared.new.name,
        **contrast_json(
            compared.votes or preference(votes.PEOPLE, compared.matched.pairs.pick([]), [])
        ),
        "judges": {name: _judge_json(judged) for name, judged in compared.judges.items()},
    }


def _cause_json(found: Change, redactor: Redactor | None) -> dict[str, Any]:
    lost, gained, edited = found.retrieval
    stale = found.stale and (
        redacted_stale(found.stale, found.base.case, found.new.case, redactor)
        if redactor
        else found.stale
    )
    return {
        "id": found.pair.id,
        "lost": [_label(passage, found.base.case) for passage in lost],
        "gained": [_label(passage, found.new.case) for passage in gained],
        "edited": [_label(passage, found.new.case) for _, passage in edited],
        "stale": stale and stale._asdict(),
    }


def _label(passage: Passage, case: Case) -> str | int:
    """Its id or else its place in the context, from 1, since its text may be personal."""
    return passage.id or case.context.index(passage) + 1


def redacted_stale(stale: Stale, earlier: Case, case: Case, redactor: Redactor) -> Stale:
    """A fact that is part of a personal detail, such as the end of a phone number, is withheld."""
    texts = [[*each.reference, *(p.text for p in each.context)] for each in (earlier, case)]
    clean, _ = redactor.data(texts, hints=[earlier.meta, case.meta])
    old, new = (
        fact if sum(t.count(fact) for t in after) >= sum(t.count(fact) for t in before) else "…"
        for fact, before, after in zip(stale[:2], texts, clean, strict=True)
    )
    return Stale(old, new, stale.where)


def _means(ratio: Ratio | None) -> dict[str, float] | None:
    return ratio and {"base": ratio.base, "new": ratio.new, "pairs": len(ratio.pairs)}
