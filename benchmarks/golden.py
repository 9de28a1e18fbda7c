"""`g` in the app with 5,000 golden cases, and the golden set's other jobs at that size."""

import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.make_run import write_run
from benchmarks.timing import Figures, show, spell
from evaltui import golden, records
from evaltui.golden import promote
from evaltui.golden.check import check
from evaltui.ingest.importing import import_paths
from evaltui.ingest.request import ImportOptions
from evaltui.stored import View
from evaltui.tui.app import ReviewApp
from evaltui.workspace import Workspace

ENTRIES, PRESSES, RESULTS = 5_000, 30, 100_000


def question(number: int, case: dict[str, Any], name: str, email: str) -> str:
    """A sentence with no word of its own to find it by. Every third has personal details."""
    asked: str = case["context"][0].partition(". ")[0] + "?"
    return asked if number % 3 else f"Hi, I'm {name}. {asked} Write to {email}."


def entry(number: int, case: dict[str, Any]) -> dict[str, object]:
    return {key: case[key] for key in ("id", "context", "reference")} | {
        "input": question(number, case, "Person1", "person1@example.com"),
        "expect": {"must_include": ["60 days"], "grounded_numbers": True},
        "origin": {"run": "old", "known_bad": case["output"]},
    }


def result(number: int, case: dict[str, Any]) -> dict[str, object]:
    return case | {
        "input": question(number, case, "Maria Lopez", "maria@corp.test"),
        "output": f"{case['output']} It takes 900 days.",
    }


def save(path: Path, rows: list[dict[str, object]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


async def presses(ws: Workspace, view: View) -> list[float]:
    """From the key to the acknowledgement, with the file and the review on disk."""
    app = ReviewApp(ws, view)
    times = []
    async with app.run_test(size=(160, 45)) as pilot:
        promote.warm_up(ws, ws.runs())  # as the app does after its first paint
        for _ in range(PRESSES):
            await pilot.pause(0.05)
            while app.jobs.busy:
                await pilot.pause(0.05)
            times.append(seconds(lambda: app.home.press("g")))
            await pilot.press("j")
    assert len(golden.load(ws.golden_path).entries) == ENTRIES + PRESSES
    return times


def measure() -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        ws = Workspace(Path(folder), reviewer="benchmark")
        write_run(ws.root / "made.jsonl", ENTRIES + RESULTS)
        made = list(enumerate(map(json.loads, (ws.root / "made.jsonl").read_text().splitlines())))
        kept, others = made[:ENTRIES], made[ENTRIES:]
        save(ws.golden_path, [entry(*pair) for pair in kept])
        run = save(ws.root / "run.jsonl", [result(*pair) for pair in others[:200]])
        asked = [{"input": question(*pair, "Jo", "jo@corp.test")} for pair in others]
        del made, kept, others  # or the collector would walk them during a key
        size = f"{ENTRIES:,} golden cases"
        yield f"read {size}", spell(seconds(lambda: golden.load(ws.golden_path)))
        imported = import_paths(ws, [run], ImportOptions())[0].runs[0]
        times = asyncio.run(presses(ws, View((imported.id,))))
        yield (
            f"`g` with {size}",
            f"median {spell(statistics.median(times))}, worst {spell(max(times))}",
        )

        current, cases = golden.load(ws.golden_path), list(map(records.from_record, asked))
        each = seconds(lambda: list(map(current.match, cases))) / RESULTS
        yield f"match a result against {size}", f"{each * 1e6:.1f} µs"
        alone = seconds(lambda: check(ws))
        yield f"`golden check` of {size}", spell(alone)
        tuning = save(ws.root / "tuning.jsonl", asked)
        against = seconds(lambda: check(ws, [tuning]))
        yield f"the same, against {RESULTS:,} tuning inputs", spell(against)


if __name__ == "__main__":
    show(measure())
