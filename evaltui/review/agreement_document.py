"""Agreement between reviewers as a page of figures."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from evaltui.measure.agreement import Figure
from evaltui.render import amounts
from evaltui.render.amounts import MISSING, count, percent
from evaltui.render.document import Cell, Document, Section, Tile, Tone
from evaltui.review.agreement import FAR_APART, Agreement, RatingAgreement
from evaltui.review.opinions import Opinion

TITLE = "Agreement"
# Krippendorff's own bars: rely on ratings from 0.8, and draw tentative conclusions from 0.667.
RELIABLE, TENTATIVE = 0.8, 0.667
ENOUGH = 20
_LISTED = 15


def coefficient(value: float | None) -> str:
    return MISSING if value is None else f"{round(value, 3) + 0.0:.3f}"


def interval(figure: Figure | None) -> str:
    return amounts.between(figure and figure[1:], lambda end: f"{round(end, 2) + 0.0:.2f}")


def opening(rows: Sequence[int], tone: Tone = "", about: str = "") -> Cell:
    """A count that opens its cases."""
    if not rows:
        return Cell("0", "dim")
    return Cell(f"{len(rows):,}", tone, cases=lambda: rows, about=about)


def disagreements(found: Agreement) -> list[int]:
    """Splits on pass or fail, and scores far apart, the widest first and the ruled ones last."""
    far = [row for question in found.scores for row in question.apart(FAR_APART)]
    return sorted(
        dict.fromkeys([*far, *found.verdicts.apart(1)]), key=set(found.ruled).__contains__
    )


def document(found: Agreement) -> Document:
    page = Document(TITLE, found.name)
    shared = len(found.verdicts.units)
    if not shared and not found.scores:
        page.lead = (
            "No answer has been reviewed by two people yet. Let each do the blind audit (A in the "
            "app, or `evaltui assign`), and merge the results with `evaltui reviews import`."
        )
        page.tiles = _apart(found)
        page.sections = [_reviewers(found)] if found.answers else []
        return page
    questions = [*found.scores, found.verdicts]
    weakest = min(found.scores or questions, key=lambda q: 1 if q.alpha is None else q.alpha)
    page.verdict, page.lead = _conclusion(weakest, len(found.scores) > 1)
    split = "split, or scores far apart" if found.scores else "one passed, another failed"
    page.tiles = [
        Tile("Reviewed twice", opening([u.row for u in found.verdicts.units]), "or more often"),
        Tile("Disagreements", opening(disagreements(found), "warn"), split),
        *_apart(found),
        *(
            Tile(f"Alpha, {_name(q)}", Cell(coefficient(q.alpha), _tone(q.alpha)), _kind(q))
            for q in questions
        ),
    ]
    if found.not_blind:
        page.warnings.append(
            f"{found.not_blind:,} of these answers {'was' if found.not_blind == 1 else 'were'} not "
            "reviewed blind. Seeing another's verdict, or only the worst cases, changes how far "
            "people agree."
        )
    page.sections = [*map(_pairs, questions), _reviewers(found)]
    page.footer = (
        "Each person's first blind score counts, whatever was ruled or rescored since. "
        "Alpha is Krippendorff's, over all reviewers. Kappa is Cohen's, with quadratic weights on "
        "scores. For both, 1 is full agreement and 0 is what chance gives. Intervals are 95%."
    )
    return page


def _apart(found: Agreement) -> list[Tile]:
    counted = (("Ruled", found.ruled, "settled"), ("Can't tell", found.unsure, "counted apart"))
    return [Tile(name, opening(rows), about) for name, rows, about in counted if rows]


def _name(question: RatingAgreement) -> str:
    return question.name or "pass or fail"


def _kind(question: RatingAgreement) -> str:
    return f"{'ordinal, ' * bool(question.name)}{count(len(question.units), 'answer')}"


def _tone(value: float | None) -> Tone:
    if value is None:
        return "dim"
    return "good" if value >= RELIABLE else "warn" if value >= TENTATIVE else "bad"


def _conclusion(question: RatingAgreement, several: bool) -> tuple[Cell, str]:
    n, alpha = len(question.units), question.alpha
    on = f" on {question.name}" if several else ""
    if n < ENOUGH:
        more = f"Review {ENOUGH - n} more in common to tell how far people agree{on}."
        return Cell("too few", "warn"), f"Only {count(n, 'answer')} in common. {more}"
    if alpha is None:
        same = "Everyone gave every answer the same rating, which cannot be told from chance."
        return Cell("unclear", "warn"), same
    figure = f"{on} (alpha {coefficient(alpha)} over {count(n, 'answer')})"
    if alpha >= RELIABLE:
        return Cell("reliable", "good"), f"Reviewers agree well enough to rely on{figure}."
    advice = "Go through the disagreements together, and sharpen the rubric's guidelines."
    if alpha >= TENTATIVE:
        return Cell("tentative", "warn"), f"Reviewers agree only fairly{figure}. {advice}"
    return Cell("unreliable", "bad"), f"Reviewers agree too little to rely on{figure}. {advice}"


def _pairs(question: RatingAgreement) -> Section:
    rows = [
        [
            Cell(" and ".join(pair.reviewers)),
            Cell(f"{pair.n:,}"),
            Cell(coefficient(pair.kappa and pair.kappa.value)),
            Cell(interval(pair.kappa), "dim"),
            Cell(percent(pair.same)),
            opening(pair.differ, "warn"),
        ]
        for pair in question.pairs[:_LISTED]
    ]
    kappa = "weighted kappa" if question.name else "kappa"
    heading = ["", "both", kappa, "interval", "same", "differ"]
    title = _name(question)
    return Section(title[0].upper() + title[1:], heading, rows, _more(question.pairs, "pair"))


def _reviewers(found: Agreement) -> Section:
    given: dict[str, dict[int, Opinion]] = defaultdict(dict)
    for answer in found.answers:
        for name, own in answer.each.items():
            given[name][answer.row] = own
    rows = []
    for name in sorted(given, key=lambda name: (-len(given[name]), name))[:_LISTED]:
        said = given[name].values()
        scores = [own.score for own in said if own.score is not None]
        passed = sum(own.passed for own in said) / len(said)
        mean = f"{fmean(scores):.2f}" if scores else amounts.mean(None)
        rows.append([Cell(name), opening(list(given[name])), Cell(percent(passed)), Cell(mean)])
    heading = ["", "reviewed", "passed", "mean score"]
    return Section("Reviewers", heading, rows, _more(list(given), "reviewer"))


def _more(things: Sequence[object], noun: str) -> list[str]:
    left = len(things) - _LISTED
    return [f"--json has {count(left, f'more {noun}')}."] if left > 0 else []
