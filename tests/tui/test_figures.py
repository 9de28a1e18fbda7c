import re
from pathlib import Path

import pytest

from evaltui.ingest import selecting
from evaltui.measure.compare import compare, sheet, sheet_document
from evaltui.measure.compare import document as compare_document
from evaltui.measure.report import document as report_document
from evaltui.measure.report import report
from evaltui.redact.door import OPEN
from evaltui.render import layout, terminal

SAMPLES = Path(__file__).parents[2] / "sample_runs"


@pytest.fixture
def runs(load):
    def answers(model, *outputs):
        asked = {"context": ["Boots may be returned within 60 days."], "model": model}
        return [
            asked | {"id": f"q{n}", "input": f"Boots {n}?", "output": text, "passed": "60" in text}
            for n, text in enumerate(outputs)
        ]

    base = answers("atlas", "You have 60 days.", "You have 30 days.", "Sure, 60 days.")
    new = answers("borealis", "You have 90 days.", "You have 60 days.", "Sure, 60 days.")
    return load(base, "before"), load(new, "after")


def test_every_count_opens_as_many_cases_and_every_width_fits(ws):
    names = ("support-v1", "support-v2", "support-tuned", "intent-classifier")
    runs = [selecting.resolve_one(ws, str(SAMPLES / f"{name}.jsonl")) for name in names]
    documents = [report_document.document(report.Report(ws, selecting.view_of([r]))) for r in runs]
    compared = compare.Compared(ws, runs[:1], runs[1:2], compare.CompareOptions())
    documents.append(compare_document.shared(ws, compared, 2, OPEN, diffs=True))
    documents.append(sheet_document.document(sheet.build(ws, [[run] for run in runs[:3]])))
    for document in documents:
        cells = [*document.split, *(tile.cell for tile in document.tiles)]
        cells += [cell for section in document.sections for row in section.rows for cell in row[1:]]
        counts = [(cell, re.fullmatch(r"([1-9]\d*)( [a-z]{3,})?", cell.text)) for cell in cells]
        counts = [(cell, int(n[1])) for cell, n in counts if n and "days" not in cell.text]
        assert len(counts) > 5
        assert [len((c.cases or c.pairs)()) for c, _ in counts] == [n for _, n in counts]
        lines = terminal.lay_out(document, 158)
        texts = [text for line in lines for text, _ in line]
        shares = [text for text in texts if re.fullmatch(r"[1-9][\d.]*%.{0,12}", text)]
        assert shares and all(isinstance(share, terminal.Link) for share in shares)
        for width in (40, 78, 158):
            assert max(map(layout.width_of, terminal.lay_out(document, width))) <= width


async def test_the_report_opens_its_cases_and_follows_reviews(project, runs, open_app):
    async with open_app(runs[1], size=(80, 24)) as user:
        await user.press("R")
        assert "1 failed" in user.text
        y = next(y for y, line in enumerate(user.lines) if "2 passed" in line)
        await user.pilot.click(offset=(user.lines[y].index("2 passed"), y))
        await user.until("Passed · 2 cases")
        await user.press("escape", "right", "enter")
        assert "Failed · 1 case" in user.text
        await user.press("p", "escape")
        assert "3 passed" in user.text
        await user.press("s", "j", "enter")
        assert "By model" in user.text
        await user.press("w", "enter")
        assert "borealis" in (project / "report.html").read_text(encoding="utf-8")


async def test_a_broken_case_is_diffed_scored_and_promoted(project, runs, open_app, cli):
    async with open_app(runs[1], size=(80, 24)) as user:
        await user.press("C")
        assert "UNCLEAR" in user.text
        await user.press("enter")
        assert re.search("✓ before.*✗ after.*\n.*have 60 days.*have 90 days", user.text)
        assert "60" in user.styled("underline")
        await user.press("g", "2", "right")
        assert re.search("have 30 days.*have 60 days", user.text)
        await user.press("escape", "x")
        assert "after → before" in user.text
    worst = cli("cases", "after", "--json").rows[0]
    assert (worst["id"], worst["reviews"][0]["score"]) == ("q0", 2)
    assert "Boots 0?" in (project / "golden.jsonl").read_text()


async def test_votes_are_blind_and_can_be_taken_back(runs, open_app):
    async with open_app(runs[1], size=(80, 24)) as user:
        await user.press("C", "v")
        assert not re.search("before|after|atlas|borealis|fail|pass|q[01]", user.text)
        first = user.lines[1:-1]
        await user.press("left", "left", gap=0.05)
        assert "1 voted" in user.text
        await user.press("u")
        assert user.lines[1:-1] == first
        await user.press("down", "right")
        assert "voted on every pair" in user.text
        await user.press("escape")
        assert "people's votes" in user.text


async def test_the_sheet_of_ticked_runs(runs, open_app):
    async with open_app(runs[1]) as user:
        await user.press("S", "enter")
        assert re.search("before +after.*\n.*Correct.*66.7%.*66.7%", user.text)


async def test_a_failed_check_ends_the_wait(project, runs, open_app):
    async with open_app(runs[1], size=(80, 24)) as user:
        (project / "golden.jsonl").write_text("<<<<<<< ours\n")
        user.app.ws.db.execute("UPDATE runs SET checked = 0")
        await user.press("R")
        await user.until("golden.jsonl")
        assert "waiting for the checks" not in user.text
