"""An export gives the same verdicts in the other tool, or says that it cannot."""

import json
import re
import shutil
import subprocess

import pytest

EXPECTS = [
    {"must_include": ["60 days"]},
    {"must_include": ["No"]},
    {"must_include": ["Да"]},
    {"must_include": ["days"], "must_not_include": ["refund"]},
    {"must_include": ["days"], "must_not_match": r"(?i)\bsorry\b|\d{3}"},
    *({"starts_with": [opening]} for opening in ("Нет", "No", "You can", "5", "可以", "# A")),
    *({"matches": p} for p in (r"(?i)^no\b", r"^\w+$", r"(?m)^b$", r"(?s)a.b", r"[\w\-]+\.$")),
    *({"matches": p} for p in (r"(?P<n>\d{,2})\ days\Z", r"{{x}}|[^\s\]a-z]{4}", r"\# A")),
    {"matches": ".", "max_words": 2},
    {"matches": ".", "max_chars": 3},
]
ANSWERS = [
    *("Within 60 days", "360 days", "**60** days, no refunds", "I'm sorry, 60 days.", "No."),
    *("Nobody", "Да", "Нет", "Нету", "Нет, нельзя", "You can't", "You can go", "5.5", "5 kg"),
    *("a\nb\n", "可以退货", "٦٠ days", "😀😀😀", "{{x}}", "# A title", "now"),
]
NODE = """
const [tests, answers] = JSON.parse(require('fs').readFileSync(0, 'utf8'));
const holds = (code, answer) => new Function('output', 'return ' + code)(answer);
console.log(JSON.stringify(tests.map(t => answers.map(a => t.every(code => holds(code, a))))));
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_promptfoos_assertions_agree_with_ours(cli, write):
    entries = [{"input": f"Q{n}?", "expect": expect} for n, expect in enumerate(EXPECTS)]
    entries.append({"input": "Bad?", "expect": {"matches": "."}, "known_bad": ["within 60 DAYS!"]})
    pairs = [entry | {"output": answer} for entry in entries for answer in ANSWERS]
    write("all.jsonl", [pair | {"id": f"c{n}"} for n, pair in enumerate(pairs)])
    ours = {case["id"]: case["verdict"] for case in cli("cases", "all.jsonl", "--json").rows}
    write("golden.jsonl", entries)
    ran = cli("golden", "export", "--format", "promptfoo")
    assert not ran.err
    rendered = [
        [re.sub(r'\{\{ "(..)" \}\}', r"\1", test["value"]) for test in row["assert"]]
        for row in ran.rows
    ]
    given = json.dumps([rendered, ANSWERS]).encode()
    theirs = json.loads(subprocess.check_output(["node", "-e", NODE], input=given))
    passed = [held for row in theirs for held in row]
    assert [p for n, p in enumerate(pairs) if passed[n] != (ours[f"c{n}"] == "pass")] == []
    assert all(any(row) and not all(row) for row in theirs)


@pytest.mark.parametrize(
    ("expect", "said"),
    [
        ({"refuses": False}, "refuses: false"),
        ({"matches": "a++b"}, "JavaScript lacks"),
        ({"matches": "a(?i:b)"}, "JavaScript lacks"),
        ({"no_repeats": True}, "only guards"),
    ],
)
def test_what_promptfoo_would_judge_otherwise_is_left_out_and_named(cli, write, expect, said):
    write("golden.jsonl", [{"input": "Q?", "expect": expect}])
    ran = cli("golden", "export", "--format", "promptfoo")
    assert said in ran.err and "assert" not in ran.rows[0]


def test_tool_results_name_their_calls_and_every_example_has_an_answer(cli, write):
    call = [{"role": "assistant", "tool_calls": [{"name": "f"}]}, {"role": "tool", "content": "x"}]
    turns = [{"role": "user", "content": "Go."}, *call, *call]
    write("golden.jsonl", [{"input": turns, "reference": "Done."}, {"input": "Open?"}])
    for name, key in (("inspect", "input"), ("openai", "messages")):
        ran = cli("golden", "export", "--format", name)
        messages = ran.rows[0][key]
        ids = [m["tool_calls"][0]["id"] for m in messages if "tool_calls" in m]
        assert [m["tool_call_id"] for m in messages if m["role"] == "tool"] == ids
        assert len(set(ids)) == 2
    assert len(ran.rows) == 1 and "left out (1)" in ran.err


def test_an_export_that_would_be_empty_is_refused(cli, write):
    write("golden.jsonl", [{"input": "Open?"}])
    assert cli("golden", "export", "--format", "openai").code == 2


def test_an_image_is_named_as_lost(cli, write):
    write("golden.jsonl", [{"input": "What is this? [image] #bcdfghjkmn", "reference": "A cat"}])
    assert "images and files (1)" in cli("golden", "export", "--format", "inspect").err
