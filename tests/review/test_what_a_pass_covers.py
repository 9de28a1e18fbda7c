import json

import pytest

from evaltui import records
from evaltui.review import events, reviewing
from evaltui.review.events import ReviewMode

SAME = {"input": "Return window?", "output": "14 days"}


def wanting(name, days, **more):
    return SAME | {"id": name, "expect": {"must_include": [days]}} | more


def verdicts(cli, *run):
    found = {case["id"]: case["verdict"] for case in cli("cases", *run, "--json").rows}
    passing = cli("cases", *run, "--filter", "is:pass", "--json").rows
    assert {case["id"] for case in passing} == {n for n in found if found[n] == "pass"}
    assert cli("report", *run, "--json").json["passed"] == len(passing)
    return found


def give(ws, position, verdict="pass"):
    row = ws.runs()[-1].rows[position]
    reviewing.decide(ws, events.case_refs(ws, [row]), verdict, ReviewMode())


def test_a_pass_overrides_only_what_its_own_case_breached(ws, load, cli):
    cut = wanting("cut", "14", finish_reason="length")
    load([wanting("de", "14"), wanting("us", "30"), wanting("ca", "30"), wanting("uk", "28"), cut])
    give(ws, 0)
    assert verdicts(cli) == {"de": "pass", "us": "fail", "ca": "fail", "uk": "fail", "cut": "fail"}
    assert len(cli("cases", "--filter", "is:unreviewed", "--json").rows) == 4
    give(ws, 1)
    give(ws, 4)
    assert verdicts(cli) == {"de": "pass", "us": "pass", "ca": "pass", "uk": "fail", "cut": "pass"}
    reviewing.undo(ws)
    assert verdicts(cli)["cut"] == "fail"
    give(ws, 3, "fail")
    assert set(verdicts(cli).values()) == {"fail"}


def test_a_pass_does_not_override_a_later_expectation(ws, load, cli, project):
    load([wanting("de", "14")])
    give(ws, 0)
    (project / "evaltui.toml").write_text('[expect]\nmust_not_include = ["14"]\n')
    assert verdicts(cli) == {"de": "fail"}


@pytest.mark.parametrize("released", [False, True])
def test_a_merged_pass_keeps_its_reach(ws, load, cli, write, project, released):
    load([wanting("us", "30"), wanting("ca", "30"), wanting("uk", "28")])
    give(ws, 0)
    shared = cli("reviews", "export").rows
    if released:  # 0.1.0 did not record what the case breached
        shared = [{key: value for key, value in e.items() if key != "data"} for e in shared]
    other = ["--db", project / "other.db"]
    cli("import", project / "run.jsonl", *other)
    assert cli("reviews", "import", write("ada.jsonl", shared), *other).code == 0
    assert verdicts(cli, *other) == {"us": "pass", "ca": "pass", "uk": "fail"}


def digest_of(*parts, context=()):
    turns = [{"role": "user", "content": [{"type": "text", "text": "Which animal?"}, *parts]}]
    return records.digest(records.from_record({"input": turns, "context": list(context)}))


def link(url, **more):
    return {"type": "image_url", "image_url": {"url": url, **more}}


def test_different_images_make_different_digests():
    cat, dog = (f"data:image/png;base64,{data * 50}" for data in ("QUFB", "QkJC"))
    urls = [cat, dog, "https://x.test/i?id=1", "https://x.test/i?id=2"]
    digests = [digest_of(link(url)) for url in urls] + [digest_of(context=[u]) for u in (cat, dog)]
    assert len(set(digests)) == 6


def test_the_same_image_is_the_same_in_any_shape():
    source = {"type": "base64", "media_type": "image/png", "data": "QUFB" * 50}
    openai = link(f"data:image/png;base64,{source['data']}", detail="low")
    assert digest_of(openai) == digest_of({"type": "image", "source": source})
    signed = [link(f"https://x.test/cat.png?Expires={n}&Signature=s{n}") for n in (1, 2)]
    assert digest_of(signed[0]) == digest_of(signed[1])


def test_a_line_that_0_1_0_stored_keeps_its_digest(load, cli):
    row = {"input": "Q?", "output": "A", "context": [f"data:image/png;base64,{'QUFB' * 50}"]}
    assert records.decode(json.dumps(row).encode()).context[0].text == "[image, 1 KB]"
    other = row | {"context": [row["context"][0].replace("QUFB", "QkJC")]}
    load([row, other, row, other])
    assert len({case["digest"] for case in cli("cases", "--json").rows}) == 2


def test_a_run_that_0_1_0_stored_keeps_its_reviews_when_imported_again(ws, load, cli):
    def asking(content):
        return [{"id": "a", "input": [{"role": "user", "content": content}], "output": "A cat"}]

    load(asking("[image]"))
    give(ws, 0)
    load(asking([link("https://x.test/cat.png")]))
    assert verdicts(cli) == {"a": "pass"} and len(ws.runs()) == 1
