"""Print every table of timings. It takes about a quarter of an hour, and 6 GB of disk.

    pip install visidata && python -m benchmarks [REAL.jsonl ...]

The files, in the case format, stand for real text. Without them those rows are left out.
"""

import sys
from pathlib import Path

from benchmarks import (
    agent_keys,
    agents,
    check_time,
    formats,
    golden,
    home_made,
    model_calls,
    peers,
    reading,
    report,
    scale,
    shapes,
    teams,
    trend,
)
from benchmarks.timing import Figures, show


def table(title: str, figures: Figures, heading: str = "Figure") -> None:
    print(f"\n## {title}\n\n| Measure | {heading} |\n|---|{'--:|' * (heading.count('|') + 1)}")
    show(figures)


real = [Path(name).absolute() for name in sys.argv[1:]]
table("Beside VisiData and a script", peers.measure())
table("By size", scale.measure(), "100 | 100,000 | 1,000,000")
table("Other shapes", shapes.measure(real))
table("Agents' runs", agents.measure())
table("Reading a long case", reading.measure())
table("Keys in an agent's run", agent_keys.measure())
table("Checks", check_time.measure(real))
table("Report and compare", report.measure())
table("Trend and following", trend.measure())
table("Golden set", golden.measure())
table("Model calls", model_calls.measure())
table("Reviews", teams.measure())
table("Tools' formats", formats.measure())
table("Your own files", home_made.measure())
