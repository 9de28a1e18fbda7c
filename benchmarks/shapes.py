"""Stores and cases of other shapes: 200 runs, a 5 MB answer, and real text.

    python -m benchmarks.shapes [REAL.jsonl ...]

The real files, in the case format, are shuffled and repeated to 25,000 cases. Each gets sources
that end in white space of their own, so that no cache of sources helps.
"""

import json
import random
import sys
import tempfile
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.make_run import write_run
from benchmarks.peers import SCRIPT
from benchmarks.timing import Figures, case_shown, command, key_time, seconds, show, spell
from tests.terminal import EVALTUI, Terminal


def _many_runs(folder: Path) -> Figures:
    write_run(folder / "all", 100_000, seed=3)
    (folder / "runs").mkdir()
    with (folder / "all").open() as lines:
        for number in range(200):
            (folder / "runs" / f"r{number:03}.jsonl").write_text("".join(islice(lines, 500)))
    yield "200 runs of 500: import", spell(command(folder, "import", "runs"))
    for line in ("runs", "cases r100 --limit 20", "report r100", "compare r100 r101"):
        yield f"200 runs: `{line}`", spell(command(folder, *line.split()))
    with Terminal([EVALTUI, "r199"], folder) as terminal:
        yield "200 runs: opening one", spell(terminal.wait(case_shown) - terminal.started)
        yield "200 runs: score and next", spell(key_time(terminal, "2"))


def _huge_answer(folder: Path) -> Figures:
    write_run(folder / "all", 16_000, seed=5)
    cases = [json.loads(line) for line in (folder / "all").read_text().splitlines()]
    huge = cases[0] | {"output": " ".join(case["output"] for case in cases)[:5_000_000]}
    rows = [huge | {"id": "a"}, huge | {"id": "b", "reference": cases[1]["reference"]}]
    (folder / "run.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    yield "Two 5 MB answers: import", spell(command(folder, "import", "run.jsonl"))
    with Terminal([EVALTUI], folder) as terminal:
        yield "5 MB answer: opening", spell(terminal.wait(case_shown) - terminal.started)
        yield "5 MB answer: next case", spell(key_time(terminal, "j", 1))


def _real_text(folder: Path, files: Sequence[Path]) -> Figures:
    cases = [json.loads(line) for path in files for line in path.read_bytes().splitlines()]
    random.Random(0).shuffle(cases)
    with (folder / "run.jsonl").open("w") as out:
        for number, case in enumerate(islice(cycle(cases), 25_000)):
            ending = f"\n{number:b}".replace("0", " ").replace("1", "\t")
            context = [text + ending for text in case["context"]]
            out.write(json.dumps(case | {"id": f"real-{number}", "context": context}) + "\n")
    size = (folder / "run.jsonl").stat().st_size / 1e6
    with Terminal([EVALTUI, "run.jsonl", "--db", "app.db"], folder) as terminal:
        yield "Real text: first case", spell(terminal.wait("Output") - terminal.started)
        listed = terminal.wait("25,000 cases", 300) - terminal.started
        yield f"Real text: 25,000 listed ({size:.0f} MB)", spell(listed)
    script = seconds(folder, sys.executable, "-c", SCRIPT)
    ours = command(folder, "import", "run.jsonl")
    yield "Real text: import / the script", f"{ours / script:.1f} ({spell(ours)} / {spell(script)})"


def measure(real: Sequence[Path] = ()) -> Figures:
    for shape in (_many_runs, _huge_answer):
        with tempfile.TemporaryDirectory() as folder:
            yield from shape(Path(folder))
    if real:
        with tempfile.TemporaryDirectory() as folder:
            yield from _real_text(Path(folder), real)


if __name__ == "__main__":
    show(measure([Path(name) for name in sys.argv[1:]]))
