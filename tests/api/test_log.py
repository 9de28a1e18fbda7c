import json
import subprocess
import sys

import numpy as np

from evaltui import Log, Project
from evaltui.ingest.following import Follower
from evaltui.ingest.request import ImportOptions

WRITER = """
import sys, threading, evaltui
log = evaltui.Log("log.jsonl")
def write(name):
    for n in range(100):
        log.add(id=f"{sys.argv[1]}-{name}-{n}", input="Q?", output="word " * 40 * n)
for name in range(3):
    threading.Thread(target=write, args=[name]).start()
"""


def test_threads_and_processes_share_a_file(project):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    lines = filter(None, (project / "log.jsonl").read_text().splitlines())
    assert len({json.loads(line)["id"] for line in lines}) == 900


def test_following_reads_each_case_as_it_is_added(project, ws):
    log = Log("logs/app.jsonl")
    follower = Follower(ws, log.path, ImportOptions())
    for n in range(2):
        log.add(input=f"Q{n}?", output="A")
        assert sum(block.added for block in follower.poll()) == 1


def test_odd_values_and_a_torn_line_lose_no_case(project):
    (project / "log.jsonl").write_text('{"input": "Q0?", "output": "A"}\n{"input": "half')
    with Log("log.jsonl") as log:
        log.add(input="Q1?", output="Cut \ud83d", cost=np.float32(0.5), meta={"at": project})
    [run] = Project().import_cases("log.jsonl")
    assert (run.cases, run.skipped) == (2, 1)
    [case] = Project().cases(filter="Q1")
    assert (case.output, case.cost, case.meta["at"]) == ("Cut ?", 0.5, str(project))
    assert case.timestamp
