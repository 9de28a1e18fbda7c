import json
import re
import subprocess
import sys

import pytest

from tests.terminal import EVALTUI, Terminal

SAYS = {"must_include": ["60 days"]}
RICH = [
    {
        "id": "zh",
        "input": '靴子可以退吗？ "quoted"\nsecond line',
        "context": ["Ungetragene Schuhe: 60 Tage.", {"id": "b", "text": "[x], y"}],
        "reference": ["可以", "Ja"],
        "expect": {"must_include": ["60"], "grounded_numbers": True},
        "tags": ["returns", "edge"],
        "note": "Größe",
    },
    {
        "id": "chat",
        "input": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}],
        "variables": {"sizes": ["S", "M"], "greeting": "{{ 7 * 7 }}"},
        "reference": "=1+1",
    },
]


def kinds(ran, key="findings"):
    return {(fault["kind"], fault["id"]) for fault in ran.json[key]}


def test_a_production_failure_guards_later_runs(cli, write, project, boots):
    question = "Hi, I'm Priya Nair (priya@mail.test). Can I return boots?"
    write("prod.jsonl", [boots | {"input": question, "output": "Sure Priya, within 90 days."}])
    assert "replaced 1 email, 1 name. No answer" in cli("golden", "add", "prod.jsonl", "q-1").out
    assert "priya" not in (project / "golden.jsonl").read_text().lower()

    def gate(answer):
        write("new.jsonl", [boots | {"input": question, "output": answer}])
        return cli("gate", "new.jsonl").code

    assert gate("You have 60 days.") == 1
    assert cli("golden", "edit", "q-1", "--must-say", "60 days").code == 0
    answers = ["It is 60 days, or ninety days for boots.", "", "banana", "You have 60 days."]
    assert [gate(answer) for answer in answers] == [1, 1, 1, 0]


def test_edit_sets_a_final_number(cli, project, entries):
    (project / "q.csv").write_text("id,question\nq,What is the margin?\n")
    cli("golden", "import", "q.csv")
    assert "not a number" in cli("golden", "edit", "q", "--number", "many").err
    assert cli("golden", "edit", "q", "--number", "5.4%").code == 0
    assert entries()[0]["expect"] == {"number": 0.054}


def test_import_takes_questions_but_no_output_as_a_reference(cli, project, entries):
    text = "question;answer;expected;must_include\nHat? Mail a@b.com;Wrong;;felt\nCap?;Wrong;Yes;\n"
    (project / "q.csv").write_text(text)
    assert "2 added · replaced 1 email" in cli("golden", "import", "q.csv").out
    assert "2 unchanged" in cli("golden", "import", "q.csv").out
    assert [(e["input"], e.get("reference"), e.get("expect")) for e in entries()] == [
        ("Hat? Mail person1@example.com", None, {"must_include": ["felt"]}),
        ("Cap?", "Yes", None),
    ]


def test_list_and_remove(cli, write, entries):
    write("golden.jsonl", RICH)
    assert [row["kind"] for row in cli("golden", "list", "--json").rows] == ["edge case", "typical"]
    assert "2 golden: 1 typical, 1 edge case, 0 must refuse" in cli("golden", "list").out
    assert cli("golden", "remove", "zh", "nope").code == 2
    assert cli("golden", "remove", "zh").code == 0
    assert entries() == RICH[1:]


def test_edit_opens_the_editor(cli, write, entries, monkeypatch, project):
    write("golden.jsonl", [{"id": "a", "input": "Hat?", "owner": "qa"}])
    (project / "ed.py").write_text(
        "import pathlib, sys; p = pathlib.Path(sys.argv[1])\n"
        """p.write_text(p.read_text().replace('"reference": ""', '"reference": "Yes"'))"""
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} {project / 'ed.py'}")
    assert cli("golden", "edit", "a").code == 0
    assert entries() == [{"id": "a", "input": "Hat?", "reference": "Yes", "owner": "qa"}]


def test_check_finds_each_fault_and_repeats_no_detail(cli, write):
    fine = [{"id": "a", "input": "What is 2+2?"}, {"id": "b", "input": "What is 2-2?"}]
    fine = [entry | {"expect": SAYS} for entry in fine]
    write("golden.jsonl", fine)
    assert cli("golden", "check").code == 0
    faulty = [
        {"id": "c", "input": "what is  2+2", "expect": SAYS},
        {"id": "d", "input": "Mail ann@corp.io", "expect": SAYS},
        {"id": "e", "input": "Boots?", "expect": {"must_not_include": ["90"]}},
        {"id": "e", "input": "Hats?", "expect": {"matches": "("}},
    ]
    write("golden.jsonl", fine + faulty)
    ran = cli("golden", "check", "--json")
    assert ran.code == 1
    assert kinds(ran) == {
        ("duplicate", "c"),
        ("personal_details", "d"),
        ("only_guards", "e"),
        ("duplicate_id", "e"),
        ("bad_expectation", "e"),
    }
    assert "corp.io" not in ran.out + cli("golden", "check").out
    assert "d: replaced 1 email" in cli("golden", "redact").out
    assert ("personal_details", "d") not in kinds(cli("golden", "check", "--json"))


def test_overlap_with_tuning_data_shows_through_redaction(cli, write):
    pairs = {
        "same": ("Can I return worn boots?", "can i return worn boots"),
        "hidden": ("I'm Person1, mail person1@example.com", "I'm Wolfgang, mail wolf@example.org"),
        "near": (
            "Where is my parcel? Write to person1@example.com",
            "Where's my parcel? Write to bartholomew.featherstonehaugh@example.org",
        ),
        "wrapped": (
            "How do I wash a down jacket?",
            "Answer the customer politely.\nCustomer: How do I wash a down jacket?\nAnswer:",
        ),
        "other": ("Can I return worn hats and scarves?", "Do you ship to Norway?"),
    }
    write("golden.jsonl", [{"id": k, "input": q, "expect": SAYS} for k, (q, _) in pairs.items()])
    write(
        "train.jsonl", [{"messages": [{"role": "user", "content": q}]} for _, q in pairs.values()]
    )
    ran = cli("golden", "check", "--against", "train.jsonl", "--json")
    exact = {("overlap", "same"), ("overlap", "hidden")}
    assert kinds(ran) == exact | {("near_overlap", "near"), ("near_overlap", "wrapped")}
    assert cli("golden", "check", "--against", "missing.jsonl").code == 2


def test_diff_with_a_revision_or_a_file(cli, write):
    old = [{"id": name, "input": f"{name}?", "expect": SAYS} for name in "abc"]
    write("golden.jsonl", old)
    write("old.jsonl", old)
    assert "no git repository" in cli("golden", "diff").err
    commit = "git -c user.email=a@example.com -c commit.gpgsign=false commit -qm golden"
    subprocess.run(f"git init -q && git add golden.jsonl && {commit}", shell=True, check=True)
    write("golden.jsonl", [{"id": "d", "input": "d?"}, old[1] | {"expect": {"json": True}}, old[0]])
    found = cli("golden", "diff", "--json").rows
    assert [(d["change"], d["id"]) for d in found] == [
        ("added", "d"),
        ("changed", "b"),
        ("removed", "c"),
    ]
    assert found[1]["before"] == {"expect.must_include": ["60 days"]}
    assert cli("golden", "diff", "old.jsonl", "--json").rows == found
    assert "1 added, 1 changed, 1 removed since HEAD" in cli("golden", "diff").out
    assert cli("golden", "diff", "--", "--output=x").code == 2


@pytest.mark.parametrize("name", ["promptfoo", "inspect", "deepeval", "ragas", "openai", "csv"])
def test_exports_are_readable_and_encode_json_once(cli, write, name):
    write("golden.jsonl", RICH)
    ran = cli("golden", "export", "--format", name)
    assert "靴子可以退吗" in ran.out and (
        name == "promptfoo" or not re.search(r'\\u|\\\\"', ran.out)
    )
    assert ("grounded_numbers (1)" in ran.err) == (name != "csv")


def test_exports_have_each_tools_shape(cli, write):
    write("golden.jsonl", RICH)

    def export(name):
        ran = cli("golden", "export", "--format", name)
        return ran.json if name == "deepeval" else ran.rows

    first, second = export("promptfoo")
    assert first["vars"]["context"] == "Ungetragene Schuhe: 60 Tage.\n\n[b] [x], y"
    assert first["assert"][0]["value"].startswith("/* must_include: 60 */")
    assert second["options"] == {"disableVarExpansion": True}
    assert second["vars"]["greeting"] == '{{ "{{" }} 7 * 7 }}'
    assert [(row["input"], row["target"]) for row in export("inspect")] == [
        (entry["input"], entry["reference"]) for entry in RICH
    ]
    assert export("deepeval")[0]["expected_output"] == export("ragas")[0]["reference"] == "可以"
    assert export("openai")[1] == {
        "messages": [*RICH[1]["input"], {"role": "assistant", "content": "=1+1"}]
    }


def test_a_csv_export_holds_no_formula_and_reads_back_unchanged(cli, write, project, entries):
    write("golden.jsonl", RICH)
    assert cli("golden", "export", "--format", "csv", "--out", "golden.jsonl").code == 2
    cli("golden", "export", "--format", "csv", "--out", "set.csv")
    assert ",'=1+1" in (project / "set.csv").read_text()
    (project / "golden.jsonl").unlink()
    cli("golden", "import", "set.csv")
    assert entries() == RICH


def test_test_accounts_fill_in_for_stand_ins_outside_the_file(cli, write, project):
    (project / "evaltui.toml").write_text(
        '[redact.accounts]\n"person1@example.com" = "qa@shop.test"'
    )
    write("golden.jsonl", [{"input": "Orders of person1@example.com?"}])
    row = json.loads(cli("golden", "export", "--format", "ragas").out)
    assert row == {"user_input": "Orders of qa@shop.test?"}


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_check_is_coloured_unless_asked_not_to_be(write, no_color, coloured):
    write("golden.jsonl", [{"id": "a", "input": "Can I return boots?"}])
    with Terminal([EVALTUI, "golden", "check"], env={"NO_COLOR": no_color}) as terminal:
        terminal.wait("1 to fix")
        assert (b"\x1b[31m" in terminal.raw) == coloured


def test_without_a_subcommand_it_prints_its_help(cli):
    said = cli("golden").err
    assert said.startswith("Usage:") and "See:" not in said
    assert "...\n" not in said.split("Commands")[1]
