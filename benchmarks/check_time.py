"""Processor time of `assess`: on plain cases, on real ones, and on very large ones.

    python -m benchmarks.check_time [CASES.jsonl ...]

Each file that is named gets a line of its own.
"""

import random
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.make_run import write_run
from benchmarks.timing import show
from evaltui import records
from evaltui.checks.pipeline import assess
from evaltui.checks.rules import build_rules
from evaltui.config import Config
from evaltui.model import Case, Passage, RunInfo


def per_case(cases: Sequence[Case], rounds: int = 3) -> str:
    rules = build_rules(Config(), RunInfo(), cases[:2000])
    times = []
    for _ in range(rounds):
        start = time.process_time()
        for case in cases:
            assess(case, rules)
        times.append((time.process_time() - start) / len(cases))
    return f"{min(times):.2f} s" if min(times) > 0.1 else f"{min(times) * 1000:.3f} ms"


def prose(size: int, seed: int) -> str:
    """Random sentences, a third of them with a number."""
    rng = random.Random(seed)
    words = ["".join(rng.choices("aeioubcdfglmnprst", k=rng.randint(3, 8))) for _ in range(5000)]
    sentences, length = [], 0
    while length < size:
        sentence = rng.choices(words, k=12)
        if rng.random() < 1 / 3:
            sentence[6] = f"{rng.randint(2, 9999)} days"
        sentences.append(" ".join(sentence).capitalize() + ".")
        length += len(sentences[-1]) + 1
    return " ".join(sentences)


def read(path: Path) -> list[Case]:
    return [records.decode(line) for line in path.read_bytes().splitlines()]


def measure(files: Sequence[Path] = ()) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        write_run(Path(folder, "run.jsonl"), 10_000)
        yield "all checks, a made-up case", per_case(read(Path(folder, "run.jsonl")))
    for path in files:
        yield f"all checks, a case of {path.parent.name}/{path.name}", per_case(read(path))
    short, context = prose(400, 1), [Passage(prose(1000, 2))]
    yield (
        "all checks, 400 characters against 1,000",
        per_case([Case(output=short, context=context)] * 200),
    )
    for megabytes in (1, 5):
        size = megabytes * 1_000_000
        large = {
            "runaway": Case(output=short[:80] * (size // 80), context=context),
            "answer": Case(output=prose(size, 3), context=context),
            "context": Case(output=short, context=[Passage(prose(size, 4))]),
        }
        for what, case in large.items():
            yield f"all checks, a {megabytes} MB {what}", per_case([case], rounds=1)


if __name__ == "__main__":
    show(measure([Path(name) for name in sys.argv[1:]]))
