import csv
import zipfile
from pathlib import Path

import openpyxl
import pytest

from evaltui.review import reviewing
from evaltui.review.events import ReviewMode, case_refs
from tests.team import answers, give, scores

RUBRIC = """
review.rubric = "care"
[rubrics.care.accuracy]
levels = { 1 = "wrong", 2 = "partly right", 3 = "spot on" }
[rubrics.care.tone]
scale = [0, 1]
"""


def assigned(cli, *options):
    """The workbook's rows, with the heading first and the cases in order."""
    assert cli("assign", "--to", "Dr Lée", "--out", "lee.xlsx", *options).code == 0
    heading, *rows = map(list, openpyxl.load_workbook("lee.xlsx")["Review"].values)
    return [dict(zip(heading, row, strict=True)) for row in sorted(rows, key=lambda row: row[1])]


def fill(row, **cells):
    for start, value in cells.items():
        (name,) = (name for name in row if name.lower().replace(": ", "_").startswith(start))
        row[name] = value


def save(rows, name="back.csv", encoding="utf-8", delimiter=","):
    with Path(name).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return name


def cases(cli):
    return {case["id"]: case for case in cli("cases", "--json").rows}


def test_it_is_blind_and_text_stays_text(cli, load):
    long = "😀" * 20_000 + " The end."
    rows = answers(1, model="SECRET", id="SECRET", output="=1+1\x1b[2J", context=long, x="SECRET")
    load(rows, "SECRET")
    (row,) = assigned(cli, "--note", "=Mind the dose")
    book = openpyxl.load_workbook("lee.xlsx")
    cells = [cell for sheet in book for line in sheet for cell in line if cell.value]
    assert not [c for c in cells if c.data_type == "f" or "SECRET" in str(c.value)]
    assert all(len(str(cell.value).encode("utf-16-le")) <= 2 * 32_767 for cell in cells)
    assert row["Answer"] == "=1+1␛[2J" and row["Sources"].endswith("more characters]")
    assert "".join(c.value for c in book["Long texts"]["A"] if c.value).count("😀") == 20_000
    assert book["Review"].freeze_panes == "B2"
    lists = [rule.formula1 for rule in book["Review"].data_validations.dataValidation]
    assert lists[0] == '"1,2,3,4,5,can\'t tell"' and lists[1].startswith("Guidelines!")


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")]
)
def test_it_comes_back_sorted_and_cut_down_as_part_of_the_audit(cli, load, encoding, delimiter):
    load(answers(5, output=lambda n: f"Mail kim{n}@acme.io, answer {n}."), "drawn")
    rows = assigned(cli)
    load(answers(5), "later")
    fill(rows[0], score="2,0", failure="too long, Wrong", note="Déjà vu;\nagain", corrected="No.")
    fill(rows[1], score=5)
    fill(rows[2], score="Can’t tell")
    total = dict.fromkeys(rows[0], "")
    fill(total, score=3.5)
    name = save([*rows[3::-1], total], encoding=encoding, delimiter=delimiter)
    assert "7 new, 2 not filled in (Dr Lée)" in cli("reviews", "import", name).out
    assert "0 new" in cli("reviews", "import", name).out
    found = {case["id"]: case for case in cli("cases", "drawn", "--json").rows}
    (review,) = found["q0"]["reviews"]
    assert (review["score"], review["blind"], review["drawn"]) == (2, True, "random")
    assert found["q0"]["tags"] == ["too-long", "Wrong"]
    assert found["q0"]["notes"][0]["text"] == "Déjà vu;\nagain"
    assert found["q0"]["corrections"][0]["text"] == "No."
    assert (found["q1"]["verdict"], found["q2"]["unsure"]) == ("pass", ["Dr Lée"])


def test_the_workbook_itself_comes_back_with_its_sheets_renamed(cli, load):
    load(answers(1, context="Long. " * 2000))
    assigned(cli)
    book = openpyxl.load_workbook("lee.xlsx")
    book["Review"].title = "Done"
    heading = next(cell for cell in book["Done"][1] if cell.value.startswith("Score"))
    heading.offset(1, 0).value = 4
    book.save("any name.xlsx")
    assert cli("reviews", "import", "any name.xlsx").code == 0
    assert scores(cli) == {"q0": {"Dr Lée": 4}}


def test_a_sort_that_left_the_keys_behind_misplaces_nothing(cli, load):
    load(answers(2))
    first, second = rows = assigned(cli)
    key = list(first)[-1]
    first[key], second[key] = second[key], first[key]
    fill(first, score=1)
    cli("reviews", "import", save(rows))
    assert scores(cli) == {"q0": {"Dr Lée": 1}}


@pytest.mark.parametrize(
    ("cells", "cause"),
    [({"score": 7}, "scale 1 to 5"), ({"score": "good"}, "not a number"), ({"key": ""}, "lost")],
)
def test_a_row_that_cannot_be_read_is_named_and_stops_the_file(cli, load, cells, cause):
    load(answers(2))
    rows = assigned(cli)
    for row in rows:
        fill(row, score=4)
    fill(rows[1], **cells)
    ran = cli("reviews", "import", save(rows))
    assert ran.code == 2 and "line 3" in ran.err and cause in ran.err and not scores(cli)


def test_a_rubric_is_read_as_it_was_sent_and_passes_only_when_full(cli, load, project):
    (project / "evaltui.toml").write_text(RUBRIC)
    load(answers(4))
    rows = assigned(cli, "--rubric", "care")
    (project / "evaltui.toml").unlink()
    for row, (accuracy, tone) in zip(rows, [(3, 1), (3, ""), (1, "?"), (3, "?")], strict=True):
        fill(row, score_accuracy=accuracy, score_tone=tone)
    assert cli("reviews", "import", save(rows)).code == 0
    found = sorted((name, case["verdict"], case["unsure"]) for name, case in cases(cli).items())
    assert [each[1] for each in found] == ["pass", "unchecked", "fail", "unchecked"]
    assert found[3][2] == ["Dr Lée"]


def test_an_edited_file_changes_an_answer_both_ways(cli, load):
    load(answers(1))
    rows = assigned(cli)
    for number, (score, verdict) in enumerate([(4, "pass"), ("?", "unchecked"), (4, "pass")]):
        fill(rows[0], score=score, note=number)
        cli("reviews", "import", save(rows))
        assert cases(cli)["q0"]["verdict"] == verdict


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_the_exported_table_comes_back(cli, ws, load, project, monkeypatch, name):
    run = load(answers(3, tags=["own"]))
    refs, mode = case_refs(ws, run.rows), ReviewMode()
    give(ws, run.rows[:1], 2)
    reviewing.note(ws, refs[:1], "Ask kim@acme.io\nSee: [this]", mode)
    reviewing.tag(ws, refs[:1], ["rude"], [], mode)
    reviewing.rule(ws, refs[:1], "pass", "Fine", mode)
    reviewing.correct(ws, refs[0], "Zero.", mode)
    reviewing.cannot_tell(ws, refs[1:2], mode)
    cli("reviews", "export", "--out", name)
    give(ws, run.rows[:1], 3)
    assert ": 0 new" in cli("reviews", "import", name).out
    assert scores(cli) == {"q0": {"ada": 3}}
    monkeypatch.setenv("EVALTUI_DB", str(project / "other.db"))
    assert cli("import", "run.jsonl").code == cli("reviews", "import", name).code == 0
    first, second = cases(cli)["q0"], cases(cli)["q1"]
    assert scores(cli) == {"q0": {"ada": 2}} and second["unsure"] == ["ada"]
    assert (first["verdict"], first["tags"]) == ("pass", ["own", "rude"])
    assert first["notes"][0]["text"] == "Ask person1@example.com\nSee: [this]"
    assert first["corrections"][0]["text"] == "Zero."


def test_what_is_typed_into_the_table_is_imported(cli, ws, load):
    give(ws, load(answers(3)).rows[:1], 2)
    cli("reviews", "export", "--out", "table.csv")
    with Path("table.csv").open(encoding="utf-8-sig") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["id"])
    rows = [row | {"review.j. bo": ""} for row in rows]
    rows[0]["review.ada"], rows[1]["review.j. bo"], rows[2]["verdict"] = 4, "1", "pass"
    assert cli("reviews", "import", save(rows, delimiter=";")).code == 0
    assert scores(cli) == {"q0": {"ada": 4}, "q1": {"j. bo": 1}, "q2": {"ada": "pass"}}


def test_an_open_document_spreadsheet_is_read(cli, load):
    load(answers(1))
    rows = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p>'
            "</table:table-cell>"
            for cell in row.split()
        )
        + "</table:table-row>"
        for row in ("id reviewer score", "q0 bo 4")
    )
    with zipfile.ZipFile("back.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Review">{rows}</table:table>')
    assert cli("reviews", "import", "back.ods").code == 0
    assert scores(cli) == {"q0": {"bo": 4}}
