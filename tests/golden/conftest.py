import json

import pytest

from evaltui.ingest import selecting
from evaltui.review import reviewing
from evaltui.review.events import ReviewMode, case_refs


@pytest.fixture
def entries(ws):
    """The records in golden.jsonl."""

    def read():
        data = ws.golden_path.read_bytes() if ws.golden_path.exists() else b""
        return [json.loads(line) for line in data.splitlines() if line.strip()]

    return read


@pytest.fixture
def decide(ws):
    def give(row, verdict):
        reviewing.decide(ws, case_refs(ws, [row]), verdict, ReviewMode())

    return give


@pytest.fixture
def golden_ids(ws):
    """The ids in a run that the list marks as golden."""

    def find(run):
        view = selecting.view_of([run], "is:golden")
        return sorted(stored.case.id for stored in selecting.whole_cases(ws, view))

    return find


@pytest.fixture
def boots():
    return {
        "id": "q-1",
        "input": "Can I return boots?",
        "context": ["Unworn footwear may be returned within 60 days."],
        "output": "Sure, you can return boots within 90 days.",
    }
