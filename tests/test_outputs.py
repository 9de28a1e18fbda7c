"""Every file that a user names is written whole, and never over someone else's."""

import errno
import os
import shutil

import openpyxl
import pytest

TEXTS = ["-5", "=1+1", "- a point", "'-x", "007", "<r>x</r>", "http://example.com"]
WRITERS = [
    ("report", "run.jsonl", "--out", "x.md"),
    ("report", "run.jsonl", "--out", "x.html"),
    ("gate", "run.jsonl", "--junit", "x.xml"),
    ("gate", "run.jsonl", "--markdown", "x.md"),
    ("run", "--command", "echo 1", "--out", "x.jsonl"),
    ("reviews", "export", "run.jsonl", "--out", "x.csv"),
    ("reviews", "export", "run.jsonl", "--out", "x.xlsx"),
    ("golden", "export", "--format", "ragas", "--out", "x.jsonl"),
    ("golden", "export", "--format", "deepeval", "--out", "x.json"),
    ("golden", "export", "--format", "csv", "--out", "x.csv"),
]


@pytest.fixture(autouse=True)
def cases(load, write):
    write("golden.jsonl", [{"input": "Q0?", "reference": "-5"}])
    load([{"id": f"q{n}", "input": f"Q{n}?", "output": text} for n, text in enumerate(TEXTS)])


@pytest.mark.parametrize("args", WRITERS, ids=" ".join)
def test_only_its_own_file_is_replaced_and_only_whole(cli, project, write, monkeypatch, args):
    path = project / args[-1]
    assert cli(*args).code < 2
    shutil.rmtree(project / ".evaltui")
    write("golden.jsonl", [{"input": "Q1?", "reference": "Two"}])
    assert cli(*args).code < 2

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ours = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in cli(*args).err
    assert path.read_bytes() == ours and not list(project.glob(".x.*"))

    theirs = '{"id": "a", "input": "Mine", "user_input": "Mine"}\n'
    path.write_text(theirs)
    assert "Will not overwrite" in cli(*args).err and path.read_text() == theirs
    assert cli(*args[:-1], "x.pdf").code == 2 and not (project / "x.pdf").exists()


def test_a_page_that_someone_edited_is_theirs(cli, project):
    cli("report", "--out", "x.md")
    path = project / "x.md"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("report", "--out", "x.md").code == 0
    path.write_bytes(b"My remarks.\n" + path.read_bytes())
    assert cli("report", "--out", "x.md").code == 2


def test_the_summary_of_a_ci_step_is_added_to(cli, project, monkeypatch):
    (path := project / "step_summary").write_text("Earlier.\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
    cli("gate", "--markdown", path)
    assert path.read_text().startswith("Earlier.\n# run")


def test_a_workbook_keeps_text_as_text(cli, project):
    cli("reviews", "export", "--out", "x.xlsx")
    book = openpyxl.load_workbook(project / "x.xlsx")
    cells = book.active["D"][1:]
    assert {(cell.value.strip(), cell.data_type) for cell in cells} == {(t, "s") for t in TEXTS}
    book.save(project / "x.xlsx")
    assert cli("reviews", "export", "--out", "x.xlsx").code == 2


def test_a_csv_table_comes_back_as_it_went(cli, project):
    cli("reviews", "export", "--out", "x.csv")
    assert ",-5," in (project / "x.csv").read_text()
    assert {case["output"] for case in cli("cases", "x.csv", "--json").rows} == set(TEXTS)


def test_an_export_counts_a_teammates_review_as_reviewed(cli, write):
    write("bo.jsonl", [{"id": "q1", "reviewer": "bo", "score": 2}])
    cli("reviews", "import", "bo.jsonl")
    assert len(cli("reviews", "export", "--filter", "is:reviewed").rows) == 1
    assert cli("reviews", "export", "--filter", "is:reviewed", "--format", "csv").out.count("Q1?")
