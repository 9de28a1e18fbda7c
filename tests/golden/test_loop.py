"""From a failure in production to a test that guards every later run."""

import json
import shutil

import pytest

from tests.mock_server import MockServer, failure

FAILURE = {
    "id": "t-117",
    "input": "My name is Marta Kowalska (marta.k@gmail.com). How long do I have to return boots?",
    "context": ["Unworn footwear may be returned within 60 days of delivery."],
    "output": "Marta, you can return your boots within 90 days.",
    "feedback": -1,
}
REWORDED = "Boots may be sent back for up to ninety days after they arrive."
RIGHT = "You have 60 days, as long as they are unworn."


@pytest.fixture
def promoted(cli, write, project):
    assert cli("import", write("production.jsonl", [FAILURE])).code == 0
    assert cli("golden", "add", "production", "t-117").code == 0
    golden = project / "golden.jsonl"
    assert "marta" not in golden.read_text("utf-8").lower()
    return golden


@pytest.fixture
def server():
    with MockServer(lambda call: failure(400, "Nothing is queued.")) as running:
        yield running


def say_what_is_right(golden):
    entry = json.loads(golden.read_text("utf-8"))
    entry["expect"]["must_include"] = ["60 days"]
    golden.write_text(json.dumps(entry) + "\n", "utf-8")


def test_a_promoted_failure_guards_later_runs(cli, project, promoted, server):
    def gate(answer, *flags):
        server.queue(failure(429, "Slow down."), answer)
        cli("run", "--model", "m", "--base-url", server.url, "--out", "results.jsonl")
        assert "marta" not in json.dumps(server.calls[-1].body).lower()
        shutil.rmtree(project / ".evaltui")
        return cli("gate", "results.jsonl", *flags)

    # Its guards catch the mistake in other words, but cannot tell right from nonsense.
    mistake = gate(REWORDED, "--allow-unchecked")
    assert mistake.code == 1
    assert "ninety" in mistake.out
    assert gate("", "--allow-unchecked").code == 1
    for answer in ("banana", RIGHT):
        unchecked = gate(answer)
        assert unchecked.code == 1
        assert "add an expectation in the golden file" in unchecked.out

    say_what_is_right(promoted)
    assert [gate(answer).code for answer in (REWORDED, "", "banana", RIGHT)] == [1, 1, 1, 0]


def test_it_guards_results_from_another_tool_which_hold_the_real_details(cli, write, promoted):
    say_what_is_right(promoted)
    asked = {"input": FAILURE["input"], "context": FAILURE["context"]}
    wrong = cli("gate", write("wrong.jsonl", [asked | {"output": FAILURE["output"]}]))
    assert wrong.code == 1
    assert "known bad answer" in wrong.out
    assert "marta" not in wrong.out.lower()
    assert cli("gate", write("right.jsonl", [asked | {"output": RIGHT}])).code == 0


@pytest.mark.parametrize(
    "asked", ["compare production new", "judge new --against production --model m --dry-run"]
)
def test_a_redacted_case_pairs_with_the_answer_that_it_came_from(cli, write, asked):
    without_id = {key: value for key, value in FAILURE.items() if key != "id"}
    cli("import", write("production.jsonl", [without_id | {"passed": False}]))
    cli("golden", "add", "production", "--filter", "is:fail")
    cli("run", "--name", "new", "--command", "echo 60 days")
    said = cli(*asked.split())
    assert said.code == 0
    assert "1 pair" in said.out or "2 calls" in said.out + said.err
