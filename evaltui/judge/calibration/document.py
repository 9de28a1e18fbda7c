"""A calibration as a page of figures, with its conclusion in one sentence."""

from collections import defaultdict
from collections.abc import Iterator

from evaltui.judge.calibration import confusion
from evaltui.judge.calibration.calibrate import Calibration, level
from evaltui.judge.calibration.confusion import FIRST_AUDIT, TRUSTED_FROM, ConfusionMatrix
from evaltui.measure.agreement import Figure
from evaltui.render import amounts
from evaltui.render.amounts import count, percent
from evaltui.render.document import Cell, Document, Section, Tile, Tone
from evaltui.review.agreement_document import ENOUGH, TENTATIVE, coefficient, interval, opening

TITLE = "Calibration"
_AUDIT = "A in the app, or `evaltui assign`"
_BASES = {
    "all": "every case is reviewed",
    "audit": "the random audit",
    "hand-picked": "hand-picked",
    "imported": "imported reviews",
    "mixed": "audit and hand-picked",
    "none": "nothing is reviewed",
}


def document(found: Calibration) -> Document:
    about = [found.judge.name, f"against {found.criterion}" if found.criterion else "", found.name]
    page = Document(TITLE, " · ".join(filter(None, about)))
    page.verdict, page.lead = conclusion(found)
    page.warnings = list(warnings(found))
    if found.points:
        page.tiles = _tiles(found)
        parts = _confusion, _pass_rate, _threshold, _ceiling, _length, _levels
        page.footer = (
            "A pass is the positive class. People's verdict goes by their mean score. Kappa is "
            "Cohen's, on pass or fail. Intervals are 95%."
        )
        page.sections = [section for part in parts if (section := part(found))]
    elif section := _pass_rate(found):
        page.sections = [section]
    return page


def conclusion(found: Calibration) -> tuple[Cell, str]:
    name, counts, unclear = found.judge.name, found.counts, Cell("unclear", "warn")
    start = f"a blind audit of about {min(FIRST_AUDIT, found.cases)} random cases ({_AUDIT})"
    if found.basis == "none":
        return unclear, f"Nobody has reviewed these answers: to test {name}, start with {start}."
    if not found.points:
        return unclear, f"{name} has scored none of the answers that people reviewed."
    rates = " and ".join(_rates(counts))
    if not found.is_fair:
        how = "may be" if found.basis == "imported" else "are"
        return unclear, (
            f"{name} {rates}, but these reviews {how} hand-picked, so whether it can be trusted "
            f"takes {'the random audit alone' if found.basis == 'mixed' else start}."
        )
    bar = percent(TRUSTED_FROM)
    verdict, more = found.trust
    if verdict == "trusted":
        return Cell("trusted", "good"), f"{name} can be trusted: it {rates}, surely over {bar}."
    if verdict == "untrusted":
        return Cell("not trusted", "bad"), (
            f"{name} cannot stand in for people: it {rates}, where {bar} of each is needed."
        )
    if verdict == "borderline":
        return Cell("borderline", "warn"), (
            f"{name} is borderline: it {rates}, too near the {bar} needed for more reviews to tell."
        )
    left = found.cases - len(found.points) - len(found.unscored)
    beyond = ", which takes a larger run" if more > left else ""
    return unclear, (
        f"{name} {rates}, but about {more:,} more random reviews are needed to tell whether it "
        f"can be trusted{beyond}."
    )


def _rates(counts: ConfusionMatrix) -> Iterator[str]:
    if counts.tpr:
        yield f"passes {_whole(counts.tpr.value)} of the {counts.passes:,} that people pass"
    if counts.tnr:
        yield f"fails {_whole(counts.tnr.value)} of the {counts.fails:,} that people fail"


def _whole(share: float) -> str:
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else percent(share)


def warnings(found: Calibration) -> Iterator[str]:
    judge, ceiling = found.judge, found.ceiling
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
    elif found.left_out:
        yield (
            f"This rests on the random audit, and leaves out "
            f"{count(found.left_out, 'hand-picked review')}. --all-reviews, or e in the app, "
            "takes them in."
        )
    if found.skipped:
        yield f"The audit skipped {count(found.skipped, 'case')}. Skipping hard ones biases it."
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


def _tiles(found: Calibration) -> list[Tile]:
    def figure(title: str, value: Figure | None) -> Tile:
        return Tile(title, Cell(coefficient(value and value.value)), interval(value))

    def rate(title: str, value: Figure | None) -> Tile:
        tone: Tone = ""
        if value and found.is_fair:
            under = value.high < TRUSTED_FROM
            tone = "good" if value.low >= TRUSTED_FROM else "bad" if under else ""
        ends = amounts.between(value and value[1:], _whole)
        return Tile(title, Cell(percent(value and value.value), tone), ends)

    return [
        Tile("Answers", opening([p.answer.row for p in found.points]), _BASES[found.basis]),
        Tile("Surprising", opening(found.surprising, "warn"), "against people"),
        rate("True positives", found.counts.tpr),
        rate("True negatives", found.counts.tnr),
        figure("Kappa", found.kappa),
        figure("Pearson", found.pearson),
        figure("Spearman", found.spearman),
    ]


def _confusion(found: Calibration) -> Section:
    def cell(people: bool, judge: bool) -> Cell:
        rows = [
            p.answer.row
            for p in found.points
            if (p.answer.team.passed, p.passed) == (people, judge)
        ]
        about = f"People {words[people]}, {found.judge.name} {words[judge]}"
        return opening(rows, "good" if people == judge else "bad", about)

    words = {True: "passed", False: "failed"}
    rows = [[Cell(f"people {words[p]}"), cell(p, True), cell(p, False)] for p in words]
    judge = found.judge
    notes = [f"The judge passes at {judge.bar.condition} ({judge.why})."]
    passed = [point.answer for point in found.points if point.answer.team.passed]
    if split := sum(not all(own.passed for own in answer.each.values()) for answer in passed):
        notes.append(f"{split:,} pass by people's mean but fail in the list, where one fail does.")
    return Section("Confusion matrix", ["", "judge passed", "judge failed"], rows, notes)


def _levels(found: Calibration) -> Section | None:
    if not found.weighted_kappa or not found.scale:
        return None
    cells = defaultdict(list)
    for point, mean in found.correlated:
        cells[level(mean), level(point.value)].append(point.answer.row)
    levels = [step.score for step in found.scale.levels]

    def cell(people: int, judge: int) -> Cell:
        tone: Tone = "good" if people == judge else "" if abs(people - judge) == 1 else "bad"
        return opening(cells[people, judge], tone, f"People {people}, {found.judge.name} {judge}")

    rows = [[Cell(f"people {p}"), *(cell(p, j) for j in levels)] for p in levels]
    kappa = found.weighted_kappa
    note = f"Rounded. Weighted kappa {coefficient(kappa.value)} ({interval(kappa)})."
    return Section("Score by score", ["", *(f"judge {j}" for j in levels)], rows, [note])


def _pass_rate(found: Calibration) -> Section | None:
    if not (rate := found.pass_rate):
        return (
            Section("True pass rate", notes=[f"It needs a random audit ({_AUDIT})."])
            if found.points
            else None
        )
    whole = rate.audited == found.cases
    ends = "" if whole else amounts.between(rate.true[1:], percent)
    rows = [
        ("by people" if whole else "audit and score together", rate.true.value, ends),
        *([] if whole else [(f"the audit of {rate.audited:,} alone", rate.audit_alone, "")]),
        (f"{found.judge.name} alone", rate.judge_alone, ""),
    ]
    cells = [[Cell(name), Cell(percent(share)), Cell(note, "dim")] for name, share, note in rows]
    return Section(f"True pass rate of {count(found.cases, 'case')}", rows=cells)


def _threshold(found: Calibration) -> Section | None:
    if not (best := found.best):
        return None
    judge = found.judge

    def row(name: str, condition: str, kappa: float | None, counts: ConfusionMatrix) -> list[Cell]:
        rates = [Cell(percent(rate and rate.value)) for rate in (counts.tpr, counts.tnr)]
        return [Cell(name), Cell(condition), Cell(coefficient(kappa)), *rates]

    now = found.kappa and found.kappa.value
    rows = [row("now", judge.bar.condition, now, found.counts)]
    if now is not None and best.kappa <= now + 1e-9:
        note = "No other threshold agrees better."
    else:
        rows.append(row("best", judge.bar_at(judge.better(best.value)).condition, *best[1:]))
        trusted = found.is_fair and confusion.trust(best.counts).verdict == "trusted"
        note = "It would be trusted there. " * trusted
        note += "The best is fitted to these reviews, so expect less of it on others."
    return Section("Threshold", ["", "passes at", "kappa", "true pos.", "true neg."], rows, [note])


def _ceiling(found: Calibration) -> Section:
    title = "The ceiling: people among themselves"
    if not (ceiling := found.ceiling):
        return Section(title, notes=["It needs a second reviewer on the same answers."])
    rows = [
        *([("alpha on scores", ceiling.alpha)] if found.by_scores else []),
        ("alpha on pass or fail", ceiling.verdict_alpha),
        ("Pearson, one person with the others", ceiling.person),
        (f"Pearson, {found.judge.name} with the others", ceiling.judge),
    ]
    cells = [[Cell(name), Cell(coefficient(value))] for name, value in rows]
    return Section(
        title, rows=cells, notes=[f"{count(ceiling.n, 'answer')} reviewed twice or more."]
    )


def _length(found: Calibration) -> Section | None:
    if not (bias := found.length):
        return None
    if bias.p >= 0.05:
        said = "No sign that it favours long answers more than people do"
    else:
        kind = "long" if bias.judge > bias.people else "short"
        said = f"It favours {kind} answers more than people do"
    rows = [
        [Cell(found.judge.name), Cell(coefficient(bias.judge), "warn" if bias.p < 0.05 else "")],
        [Cell("people"), Cell(coefficient(bias.people))],
    ]
    note = f"{said} ({amounts.p_value(bias.p)})."
    return Section("Length", ["", "Spearman with length"], rows, [note])
