"""Moving between agents' runs and their steps, which should take less than a frame of 16 ms.

    python -m benchmarks.agent_keys [FILE]

It is the CPU time of a key's action and of drawing the whole screen, without the terminal's own.
"""

import asyncio
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.agents import trial
from benchmarks.timing import Figures, command, show
from evaltui.stored import View
from evaltui.tui.app import ReviewApp
from evaltui.workspace import Workspace
from tests.user import User

_PRESSES = 40


def long_trial(number: int) -> dict:
    """Of 1,000 steps."""
    parts = [trial(number * 100 + n + 1)["traj"][1:-1] for n in range(35)]
    last = trial(number * 4)
    return last | {"traj": [turn for part in parts for turn in part][:970] + last["traj"]}


async def _times(folder: Path) -> dict[str, list[float]]:
    ws = Workspace(folder)
    app = ReviewApp(ws, View(tuple(run.id for run in ws.runs())))
    times: dict[str, list[float]] = {"next run": [], "next step": []}
    async with app.run_test(size=(160, 45)) as pilot:
        user = User(app, pilot)
        await user.settle()
        for what, keys in ("next run", "j" * 10 + "k" * 10), ("next step", "{" * 10 + "}" * 10):
            for key in keys * (_PRESSES // len(keys)):
                start = time.thread_time()
                app.home.press(key)
                app.home._compositor.render_full_update()
                times[what].append(time.thread_time() - start)
                await user.settle()
    return times


def measure(path: Path | None = None) -> Figures:
    made = {"30 steps": map(trial, range(100)), "1,000 steps": map(long_trial, range(11))}
    for name, trials in {path.name: None}.items() if path else made.items():
        with tempfile.TemporaryDirectory() as folder:
            if trials:
                Path(folder, "runs.json").write_text(json.dumps(list(trials)), encoding="utf-8")
            command(Path(folder), "import", path or "runs.json")
            for what, times in asyncio.run(_times(Path(folder))).items():
                slow = sorted(times)[len(times) * 19 // 20 - 1]
                yield f"{name}: {what}", f"{median(times) * 1000:.1f} ms, p95 {slow * 1000:.1f} ms"


if __name__ == "__main__":
    show(measure(*(Path(name).absolute() for name in sys.argv[1:2])))
