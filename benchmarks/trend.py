"""Time `evaltui trend` and `evaltui ab` as commands, from start to exit, and following a log.

python -m benchmarks.trend
"""

import json
import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import Figures, command, show, spell
from evaltui.ingest.following import Follower
from evaltui.ingest.importing import import_paths
from evaltui.ingest.request import ImportOptions
from evaltui.workspace import Workspace

SAMPLES = Path(__file__).parents[1] / "sample_runs"
START = 1_790_000_000


def lines(count: int, seed: int, span: float) -> Iterator[str]:
    """Every run asks the same questions."""
    rng, asking = random.Random(seed), random.Random(0)
    words = ["".join(asking.choices("abcdefghiklmnop", k=6)) for _ in range(5000)]
    for n in range(count):
        passed = rng.random() < 0.85
        case = {
            "id": f"q{n}",
            "input": "Can you tell me about the " + " ".join(asking.choices(words, k=6)) + "?",
            "output": "Yes, it is in stock.",
            "passed": passed,
            "scores": {"judge": rng.randint(3, 5) if passed else 2, "similarity": rng.random()},
            "model": "large" if n < count * 0.7 else "small",
            "timestamp": START + seed * 3600 + span * n / count,
            "latency_ms": round(rng.lognormvariate(7, 0.5)),
            "cost": round(rng.expovariate(500), 6),
            "feedback": rng.choice([1, -1, *[None] * 8]),
            "conversation": f"c{n // 2}",
            "variant": "ab"[n // 2 % 2],
            "handoff": rng.random() < 0.1,
            "satisfaction": rng.choice([None, None, 3, 4, 5]),
        }
        yield json.dumps(case) + "\n"


def timed(folder: Path, *arguments: str) -> str:
    return spell(min(command(folder, *arguments) for _ in range(3)))


def prepare(folder: Path, runs: dict[str, Iterator[str]]) -> None:
    folder.mkdir()
    for name, text in runs.items():
        (folder / f"{name}.jsonl").write_text("".join(text))
    import_paths(Workspace(folder), sorted(folder.glob("*.jsonl")), ImportOptions())


def measure() -> Figures:
    with tempfile.TemporaryDirectory() as scratch:
        log, runs = Path(scratch, "log"), Path(scratch, "runs")
        prepare(log, {"production": lines(100_000, 0, 28 * 86_400)})
        yield "`trend` of a log of 100,000 cases", timed(log, "trend", "production")
        (log / "evaltui.toml").write_text((SAMPLES / "evaltui.toml").read_text())
        yield "The same with five KPIs", timed(log, "trend", "production")
        yield "`ab` of that log on five KPIs", timed(log, "ab")
        prepare(runs, {f"run-{n:03}": lines(500, n, 60) for n in range(200)})
        yield "`trend` of 200 runs of 500 cases", timed(runs, "trend")
        live = Path(scratch, "live.jsonl")
        live.touch()
        follower, spent = Follower(Workspace(Path(scratch)), live, ImportOptions()), 0.0
        for batch in range(40):
            with live.open("a") as file:
                file.writelines(lines(500, batch, 1))
            started = time.perf_counter()
            list(follower.poll())
            spent += time.perf_counter() - started
        follower.close()
        yield "`--follow`, stored and checked", f"{40 * 500 / spent:,.0f} cases a second"


if __name__ == "__main__":
    show(measure())
