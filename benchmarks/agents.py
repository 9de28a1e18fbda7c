"""Agents' runs of 30 steps: ten times as many should take ten times the time, and no more memory.

python -m benchmarks.agents [COUNT]
"""

import json
import random
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.formats import cost_of
from benchmarks.timing import Figures, show

_POLICY = "You rebook ferry trips. Look a booking up before you change it, and ask first. " * 20


def trial(number: int) -> dict[str, Any]:
    """In tau-bench's format. Every fourth run ends by moving the wrong booking."""
    rng = random.Random(number)
    turns: list[dict[str, Any]] = [{"role": "system", "content": _POLICY}]
    codes = [f"F{rng.randrange(10**5, 10**6)}" for _ in range(7)]
    wrong = number % 4 == 0
    for n, code in enumerate(codes):
        name = "move_booking" if n == 6 else "get_booking"
        given = {"booking_id": codes[0] if wrong and n == 6 else code}
        call = {"id": str(n), "function": {"name": name, "arguments": json.dumps(given)}}
        legs = [{"ferry": f"T{rng.randrange(900)}", "fare": rng.randrange(20, 400)} for _ in "abcd"]
        turns += [
            {"role": "user", "content": f"Please see to booking {code}."},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": str(n), "content": json.dumps(given | {"legs": legs})},
            {"role": "assistant", "content": f"Its first leg costs ${legs[0]['fare']}."},
        ]
    turns.append({"role": "user", "content": "Thank you."})
    task = {"actions": [{"name": "move_booking", "kwargs": {"booking_id": codes[-1]}}]}
    return {"task_id": number, "reward": float(not wrong), "info": {"task": task}, "traj": turns}


def measure(count: int = 10_000) -> Figures:
    for size in (count // 10, count):
        with tempfile.TemporaryDirectory() as folder:
            with Path(folder, "runs.json").open("w", encoding="utf-8") as file:
                for number in range(size):
                    file.write(("," if number else "[") + json.dumps(trial(number)))
                file.write("]")
            seconds, megabytes = cost_of(
                [sys.executable, "-m", "evaltui", "import", "runs.json"], folder
            )
        yield f"{size:,} runs: CPU time to import and check", f"{seconds:.1f} s"
        yield f"{size:,} runs: peak memory of any one process", f"{megabytes:.0f} MB"


if __name__ == "__main__":
    show(measure(*map(int, sys.argv[1:])))
