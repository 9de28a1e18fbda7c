import gzip
import json

import pytest

from evaltui import records
from evaltui.errors import EvaltuiError
from evaltui.readers import blocks, expand, limits
from evaltui.readers.source import Source
from tests.readers.reading import lines, load

ROWS = [{"question": f"q{n} é😀", "answer": f'"a{n}" ]}}', "score": n / 4} for n in range(3)]
COLUMNS = {key: [row[key] for row in ROWS] for key in ROWS[0]}
GRID = [list(row.values()) for row in ROWS]
FORMS = {
    "array": json.dumps(ROWS),
    "indented": json.dumps(ROWS, indent=2),
    "one a line": "[\n" + lines(*ROWS).replace("\n", ",\n") + "]",
    "nested": json.dumps({"config": {"seeds": [{"n": 1}]}, "data": {"rows": ROWS}}, indent=1),
    "nested on one line": json.dumps({"name": "x", "predictions": ROWS}),
    "under output": json.dumps({"output": ROWS}),
    "grouped": json.dumps({"suites": [{"cases": ROWS[:1]}, {"cases": ROWS[1:]}]}),
    "one after another": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "columns": json.dumps(COLUMNS),
    "pandas columns": json.dumps({key: dict(enumerate(v)) for key, v in COLUMNS.items()}),
    "pandas split": json.dumps({"columns": list(COLUMNS), "index": [0, 1, 2], "data": GRID}),
    "grid": json.dumps([list(COLUMNS), *GRID]),
    "columns beside totals": json.dumps(COLUMNS | {"accuracy": 0.5, "seeds": [1]}),
    "Google Sheets": json.dumps({"range": "A1:C4", "values": [list(COLUMNS), *GRID]}),
    "failures again": json.dumps({"results": ROWS, "failures": ROWS[1:]}),
    "few-shot examples": json.dumps({"config": {"shots": ROWS[:1]}, "results": ROWS}),
    "no line breaks": lines(*ROWS).replace("\n", ""),
    "encoded twice": lines(*map(json.dumps, ROWS)),
    "blank lines": "\n" + lines(*ROWS).replace("\n", "\r\n\r\n"),
    "commas after lines": lines(*ROWS).replace("\n", ",\n"),
    "trailing commas": json.dumps({"results": ROWS}, indent=1).replace("\n  }", ", // x\n  }"),
    "trailing commas on lines": lines(*ROWS).replace("}\n", ",}\n"),
    "fenced": f"```json\n{json.dumps({'results': ROWS}, indent=1)}\n```",
    "commented lines": f"// March\n{lines(*ROWS)}# the end\n",
    "printed by Python": "\n".join(map(repr, ROWS)),
    "byte-order mark": lines(*ROWS).encode("utf-8-sig"),
    "PowerShell": lines(*ROWS).encode("utf-16"),
    "gzip": gzip.compress(json.dumps({"results": ROWS}).encode()),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_layout_reads_the_same(tmp_path, form):
    result = load(tmp_path, FORMS[form])
    seen = [(case.input, case.output, case.scores["score"].value) for case in result.cases]
    assert (seen, result.problems, list(result.runs)) == ([tuple(r) for r in GRID], [], [""])


def test_records_keyed_by_id(tmp_path):
    cases = load(tmp_path, json.dumps({"results": {"x.1": ROWS[0], "y": ROWS[1]}})).cases
    assert [(case.id, case.input) for case in cases] == [("x.1", "q0 é😀"), ("y", "q1 é😀")]


@pytest.mark.parametrize(
    "document",
    [
        {"small": ROWS, "gpt-4.1": ROWS},
        {"runs": {"small": {"results": ROWS}, "gpt-4.1": {"results": ROWS}}},
        [{"model": "small", "results": ROWS}, {"model": "gpt-4.1", "results": ROWS}],
        [
            {
                "question": "q",
                "responses": [{"model": m, "response": "a"} for m in ("small", "gpt-4.1")],
            }
        ]
        * 3,
    ],
)
def test_several_configurations(tmp_path, document):
    runs = load(tmp_path, json.dumps(document)).runs
    assert {label: len(cases) for label, cases in runs.items()} == {"small": 3, "gpt-4.1": 3}


def test_failures_that_are_listed_apart_are_kept(tmp_path):
    cases = load(tmp_path, json.dumps({"right": ROWS[:1], "wrong": ROWS[1:]})).cases
    assert [case.passed for case in cases] == [True, False, False]


def test_a_line_of_totals_is_no_case(tmp_path):
    assert len(load(tmp_path, lines(*ROWS, {"summary": {"accuracy": 0.5}})).cases) == 3


def test_a_document_names_its_model(tmp_path):
    assert load(tmp_path, json.dumps({"results": ROWS, "model": "m1"})).infos[""].model == "m1"


@pytest.mark.parametrize("size", [7, 64, 1000])
def test_values_survive_any_block_boundary(tmp_path, monkeypatch, size):
    items = [{"n": 10**n, "s": 'é\\"😀' * n, "x": [None, -1.5e-7, True]} for n in range(12)]
    path = tmp_path / "big.json"
    path.write_text(json.dumps({"skip": [items], "a": {"b": items}, "end": 123456789}, indent=1))
    source = Source(path)
    monkeypatch.setattr(blocks, "BLOCK", size)
    assert [value for _, value in source.items("a.b.item", "end")] == [*items, 123456789]
    assert not source.problems


@pytest.mark.parametrize("wrap", ["{}\n", "[{}]", '{{"results": [{}]}}'])
def test_nan_and_half_an_emoji(tmp_path, wrap):
    case = load(tmp_path, wrap.format('{"input": "q", "output": "a\\ud83d", "score": NaN}')).case
    assert (case.output, [s.value for s in case.scores.values() if s.value]) == ("a\ufffd", [])


@pytest.mark.parametrize(
    "form", ["array", "indented", "nested", "one after another", "blank lines"]
)
def test_a_cut_off_file_gives_its_complete_cases(tmp_path, form):
    start = FORMS[form].index("q2")
    for end in range(start, start + 50):
        result = load(tmp_path, FORMS[form][:end])
        assert len(result.cases) == 2
        assert len(result.problems) == 1 and "cut off" in result.problems[0]


@pytest.mark.parametrize("write", [lines, lambda *rows: json.dumps(rows)])
def test_a_long_first_record_is_seen_whole(tmp_path, write):
    row = {"input": "x" * 2 * blocks.BLOCK, "output": "a"}
    assert len(load(tmp_path, write(row, row)).cases) == 2
    assert Source(tmp_path / "results").first == row


def test_a_cut_off_gzip(tmp_path):
    packed = gzip.compress(lines(*({"input": f"q{n}", "output": "a"} for n in range(900))).encode())
    result = load(tmp_path, packed[: len(packed) // 2])
    assert 100 < len(result.cases) < 900
    assert any("cut off" in problem for problem in result.problems)


def test_bad_lines_are_named_and_the_rest_load(tmp_path):
    good = lines({"input": "q", "output": "a"})
    bad = ['{"input": oops}', "[1]", '{"input": "q"}', '{"output": "a", "expect": {"max": 1}}']
    result = load(tmp_path, "starting up\n" + "".join(f"{good}{line}\n" for line in bad) + good)
    assert len(result.cases) == 5
    assert [problem.split(": ")[:2] for problem in result.problems] == [
        ["line 1", "not valid JSON"],
        ["line 3", "not valid JSON"],
        ["line 5", "not a JSON object"],
        ["line 7", "it has no output and no error"],
        ["line 9", "expect"],
    ]


def test_a_broken_heading_of_a_grid(tmp_path):
    text = '{"columns": [\n"question",\n"answer",\noops\n],\n"data": [["q", "a"]]}'
    assert load(tmp_path, text).case.output == "a"


def test_a_bad_item_in_an_array(tmp_path):
    result = load(tmp_path, FORMS["indented"].replace("0.25", "oops"))
    assert [case.input[:2] for case in result.cases] == ["q0", "q2"]
    assert result.problems == ["line 7: not valid JSON: Expecting value"]


@pytest.mark.parametrize(
    "extra",
    [
        {"reference": ["", "x"]},
        {"error": "None"},
        {"feedback": 0},
        {"sample_weight": -1},
        {"repeat": 10**400},
        {"cost": 1e308, "scores": {"a": {"value": -1e308, "high": 1e308}}},
        {"input": [{"role": "human", "content": "q"}]},
        {"input": {"name": "Ann", "city": "Oslo"}},
        {"output": {"choices": [{"message": {"content": "a"}}]}},
        {"expect": {"must_include": "a"}},
        {"score": "FAIL"},
        {"context": [{"id": 1, "text": "c"}], "a.b": {"c": 1}},
    ],
)
def test_a_line_reads_the_same_verbatim_or_not(tmp_path, extra):
    rows = [{"input": "q", "output": "a"}, *[{"input": "q", "output": "a"} | extra] * 2]
    result = load(tmp_path, lines(*rows))
    assert result.verbatim >= 1
    assert result.cases == [records.from_record(row) for row in rows]


@pytest.mark.parametrize("wrap", ["{}\n", "[{}]", '{{"input": "", "output": ""}}\n{}\n'])
@pytest.mark.parametrize("depth", [300, 100_000])
def test_nesting_limit(tmp_path, wrap, depth):
    deep = '{"input": "q", "output": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(EvaltuiError, match="limit of 200 levels"):
        load(tmp_path, wrap.format(deep))


@pytest.mark.parametrize("wrap", ['{{"output": "{}"}}\n', '[{{"output": "{}"}}]', "output\n{}\n"])
def test_record_limit(tmp_path, monkeypatch, wrap):
    monkeypatch.setattr(limits, "MAX_RECORD", 2**20)
    with pytest.raises(EvaltuiError, match="limit of 1 MB for one record"):
        load(tmp_path, wrap.format("x" * 3 * 2**20))


def test_expansion_limit(tmp_path):
    with pytest.raises(EvaltuiError, match="limit of 400 times"):
        load(tmp_path, gzip.compress(b"\n" * 2**20) * 40)


def test_folders(tmp_path):
    kept = ["a/results.csv", "b/results.csv", "b/results.json", "v2.1.jsonl.gz"]
    for name in [*kept, "notes.md", ".evaltui/x.json", "~$book.xlsx", "golden.jsonl"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("")
    found = {str(path.relative_to(tmp_path)): name for name, path in expand([tmp_path])}
    names = ["a-results", "b-results.csv", "b-results.json", "v2.1"]
    assert found == dict(zip(kept, names, strict=True))
    with pytest.raises(EvaltuiError, match="does not exist"):
        expand([tmp_path / "absent.csv"])
