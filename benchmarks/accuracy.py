"""The findings and the order against people's labels.

python -m benchmarks.accuracy LABELLED_FOLDER [tuned | "held out" | all]
"""

import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from benchmarks.labelled import RAGTRUTH, RANKED, Part, load, overlap
from evaltui.checks.pipeline import assess
from evaltui.checks.rules import Rules
from evaltui.model import Assessment, Case

Judged = list[tuple[Case, dict[str, Any], Assessment]]
_DIGITS = re.compile(r"[0-9]+(?:[.,:][0-9]+)*")


def spans(assessment: Assessment, *checks: str) -> list[tuple[int, int]]:
    return [(f.start, f.end) for f in assessment.findings if f.check in checks]


def share(values: Sequence[bool]) -> str:
    return f"{fmean(values):.3f} ({sum(values)} of {len(values)})" if values else "none"


def numbers(name: str, judged: Judged) -> Iterator[tuple[str, str]]:
    """Recall counts every run of digits inside a span that people marked."""
    right, caught, alarms = [], [], []
    for case, label, assessment in judged:
        marks, gold = spans(assessment, "unsupported_number"), label["spans"]
        digits = [match.span() for match in _DIGITS.finditer(case.output)]
        right += [overlap(*mark, gold) > 0 for mark in marks]
        caught += [overlap(*span, marks) > 0 for span in digits if overlap(*span, gold)]
        alarms += [] if label["bad"] else [len(marks)]
    yield f"{name}: number precision", share(right)
    yield f"{name}: number recall", share(caught)
    if alarms:
        yield f"{name}: number alarms per clean case", f"{fmean(alarms):.3f}"


def hints(name: str, judged: Judged) -> Iterator[tuple[str, str]]:
    right = []
    both = marked = 0
    for case, label, assessment in judged:
        ours, gold = spans(assessment, "unsupported_number", "unsupported_claim"), label["spans"]
        right += [overlap(*span, gold) > 0 for span in spans(assessment, "unsupported_claim")]
        both += len({i for a, b in ours for i in range(a, b) if overlap(i, i + 1, gold)})
        marked += overlap(0, len(case.output), ours) + overlap(0, len(case.output), gold)
    yield f"{name}: hint precision", share(right)
    yield f"{name}: span F1", f"{2 * both / marked:.3f}"


def order(judged: Judged) -> tuple[float, float]:
    """AUROC of the order, and the share of bad cases in its first tenth."""
    bad = [label["bad"] for _, label, _ in sorted(judged, key=lambda item: -item[2].severity)]
    seen = pairs = 0
    for is_bad in bad:
        seen += is_bad
        pairs += 0 if is_bad else seen
    return pairs / (seen * (len(bad) - seen)), fmean(bad[: round(len(bad) / 10)])


def measure(root: Path, part: Part = "all") -> Iterator[tuple[str, str]]:
    sets = {
        name: [(case, label, assess(case, Rules())) for case, label in load(root / name, part)]
        for name in (*RANKED, "basketball", "runaway-selfinstruct")
    }
    ragtruth = [item for name in RAGTRUTH for item in sets[name]]
    for name, judged in {"RAGTruth": ragtruth, "d2t-eval": sets["d2t-eval"]}.items():
        yield from numbers(name, judged)
        yield from hints(name, judged)
    yield from numbers("basketball", sets["basketball"])
    orders = {name: order(sets[name]) for name in RANKED}
    orders["mean"] = (fmean(a for a, _ in orders.values()), fmean(t for _, t in orders.values()))
    for name, (auroc, top) in orders.items():
        yield f"{name}: AUROC, bad in the top tenth", f"{auroc:.3f}, {top:.3f}"
    for what, bad in (("runaways caught", True), ("runaway false alarms", False)):
        loops = [a for _, label, a in sets["runaway-selfinstruct"] if label["bad"] == bad]
        yield what, share([bool(spans(a, "repeated_sentence")) for a in loops])


if __name__ == "__main__":
    parts = [part for part in get_args(Part) if sys.argv[2:] in ([], [part])]
    if len(sys.argv) < 2 or not parts:
        sys.exit(__doc__)
    for part in parts:
        print(part)
        for what, figure in measure(Path(sys.argv[1]), part):
            print(f"  {what:50} {figure}")
