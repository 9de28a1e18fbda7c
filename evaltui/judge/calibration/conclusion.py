"""What a calibration comes to, in words: the verdict, the next step, and what to beware of."""

from collections.abc import Iterator

from evaltui.judge.calibration import evidence, truth
from evaltui.judge.calibration.calibrate import Calibration
from evaltui.judge.calibration.confusion import FIRST_AUDIT, TRUSTED_FROM
from evaltui.render.amounts import count, percent
from evaltui.render.document import Cell
from evaltui.review.agreement_document import ENOUGH, TENTATIVE, coefficient

AUDIT = "A in the app, or `evaltui assign`"


def conclusion(found: Calibration) -> tuple[Cell, str]:
    name, unclear = found.judge.name, Cell("unclear", "warn")
    start = f"a blind audit of about {min(FIRST_AUDIT, found.cases)} random cases ({AUDIT})"
    if found.basis == "none":
        return unclear, f"Nobody has reviewed these answers: to test {name}, start with {start}."
    if not found.points:
        return unclear, f"{name} has scored none of the answers that can test it."
    rates, bar = " and ".join(_rates(found)), percent(TRUSTED_FROM)
    if found.verdict == "trusted":
        return Cell("trusted", "good"), f"{name} can be trusted: it {rates}, surely over {bar}."
    if found.verdict == "untrusted":
        return Cell("not trusted", "bad"), (
            f"{name} cannot stand in for {'the labels' if found.basis == 'file' else 'people'}: "
            f"it {rates}, where {bar} of each is needed."
        )
    if found.verdict == "borderline":
        return Cell("borderline", "warn"), (
            f"{name} is borderline: it {rates}, too near the {bar} needed for more reviews to tell."
        )
    return unclear, f"{name} {rates}, but {_doubt(found, start)}."


def _rates(found: Calibration) -> Iterator[str]:
    counts, passing, failing = found.counts, "that people pass", "that people fail"
    if found.truth == truth.FILE:
        passing, failing = "that the file passes", "that the file fails"
    elif found.truth != truth.REVIEWS:
        passing, failing = "without the tag", "with the tag"
    if counts.tpr:
        yield f"passes {whole_percent(counts.tpr.value)} of the {counts.passes:,} {passing}"
    if counts.tnr:
        yield f"fails {whole_percent(counts.tnr.value)} of the {counts.fails:,} {failing}"


def whole_percent(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else percent(share)


def _doubt(found: Calibration, start: str) -> str:
    if found.basis == "file":
        return f"nothing shows how those labels were made, so trust takes {start}"
    if found.basis == "narrowed" and evidence.may_select_by_outcome(found.view.filter):
        return "a filter chose these cases, so only the whole audit can show it to be trusted"
    if found.basis == "narrowed":
        return "it has graded only a part of the audit, which is no random sample"
    if not found.is_fair:
        how = "may be" if found.basis == "imported" else "are"
        takes = "the random audit alone" if found.basis == "mixed" else start
        return f"these reviews {how} hand-picked, so whether it can be trusted takes {takes}"
    if found.trust.for_gaps:
        return "the gaps in the audit could hide enough mistakes to undo that"
    more = found.trust.more * 3 // 2 if found.revised else found.trust.more
    left = found.cases - len(found.points) - len(found.unscored)
    beyond = ", which takes a larger run" if found.trust.more > left else ""
    return (
        f"about {more:,} more random reviews are needed to tell whether it can be trusted{beyond}"
    )


def next_step(found: Calibration) -> str:
    """Empty where the conclusion has said it."""
    rubric, version = found.rubric, next(iter(found.versions.values()), None)
    if version and found.verdict == "trusted" and not version.current:
        return f"adopt it (v in the app, or `judge --rubric {rubric} --adopt {version.number}`)."
    if found.gaps.ungraded and found.verdict == "unclear":
        return "have it grade the rest of the audit (`judge --filter is:rated`)."
    if found.verdict in ("untrusted", "borderline"):
        if rubric:
            return "learn from its mistakes (i in the app), and try a new version."
        return "try another threshold (t in the app, or `--threshold`), or another judge."
    if found.is_fair and found.verdict == "unclear":
        finish = found.trust.for_gaps and (found.gaps.skipped or found.gaps.sighted)
        return f"{'finish the audit' if finish else 'audit more cases'} (A in the app)."
    return ""


def rate_is_of(found: Calibration) -> str:
    """What the corrected rate counts."""
    tag = found.truth.removeprefix(truth.TAG)
    said = f"are free of {tag}" if found.truth.startswith(truth.TAG) else "pass"
    return f"of the first {found.cases:,} cases {said}" if _has_grown(found) else said


def _has_grown(found: Calibration) -> bool:
    return [run.cases for run in found.draw.runs] != [run.cases for run in found.runs]


def warnings(found: Calibration) -> Iterator[str]:
    yield from _on_the_sample(found)
    judge, ceiling = found.judge, found.ceiling
    if found.unscored and found.points:
        yield f"{judge.name} left {count(len(found.unscored), 'reviewed answer')} unscored."
    if len(found.correlated) < len(found.points):
        yield f"The correlations cover the {len(found.correlated):,} that people gave a score."
    if not judge.scale.higher_is_better and found.points:
        assumed = " (assumed)" if "lower" in (judge.scale.assumed or "") else ""
        yield f"Lower is better for {judge.name}{assumed}, so its correlations are turned round."
    if ceiling and ceiling.n >= ENOUGH and ceiling.alpha is not None and ceiling.alpha < TENTATIVE:
        yield (
            f"People agree little with each other (alpha {coefficient(ceiling.alpha)}), "
            "so no judge can match them closely."
        )


def _on_the_sample(found: Calibration) -> Iterator[str]:
    if found.basis in ("hand-picked", "mixed"):
        only = "Only hand-picked reviews exist for this run" if found.basis != "mixed" else ""
        yield (
            f"{only or 'Hand-picked reviews are included'}. They lean towards the worst cases, "
            "which can make a good judge look bad. An audit is random only for its own run."
        )
    elif found.basis == "imported":
        yield (
            "These reviews were imported, and count as hand-picked. If their cases were drawn at "
            "random, import them again with --random."
        )
    elif found.left_out and found.revised:
        yield f"A revised judge is tested on held-back reviews: {found.left_out:,} are left out."
    elif found.left_out:
        yield (
            f"This rests on the blind audit, and leaves out {count(found.left_out, 'review')}. "
            "--all-reviews, or e in the app, takes them in."
        )
    causes = (
        "skipped or can't tell",
        "not scored blind",
        "read while editing or made examples",
        "not graded",
    )
    if gaps := [f"{len(gap):,} {why}" for gap, why in zip(found.gaps, causes, strict=True) if gap]:
        yield f"Gaps in the audit count as mistakes before trust is given: {', '.join(gaps)}."
    if _has_grown(found):
        size = sum(run.cases for run in found.draw.runs)
        yield f"The log has grown since the audit, which holds for its first {size:,} cases."
