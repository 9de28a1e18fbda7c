import pytest

from evaltui.measure.compare import votes
from evaltui.store import cases, judging, reviews
from evaltui.workspace import Workspace


@pytest.fixture
def runs(load):
    def answers(word):
        rows = [{"id": f"q{n}", "input": f"Question {n}", "output": word} for n in range(20)]
        return [*rows, {"id": "same", "input": "Hi", "output": "Hello", "context": [word]}]

    return load(answers("plain"), "base"), load(answers("lively"), "new")


def vote_for(ws, runs, word, count):
    booth, sides = votes.Booth(ws, *runs), []
    while len(sides) < count and (ballot := booth.ballot()):
        sides.append("left" if ballot.left.case.output == word else "right")
        booth.vote(ballot, sides[-1] if word else "tie")
    return sides


def test_votes_feed_the_same_statistics(ws, runs, cli):
    sides = vote_for(ws, runs, "lively", 99)
    assert len(sides) == 20
    assert 4 < sides.count("left") < 16
    found = cli("compare", "base", "new", "--json").json
    assert (found["by"], found["wins"], found["verdict"]) == ("people's votes", 20, "better")
    assert cli("vote", "new", "base", "--json").json["losses"] == 20


def test_reviewers_have_their_own_queue_and_share_a_pair(project, ws, runs, cli):
    vote_for(ws, runs, "lively", 3)
    vote_for(ws, runs, None, 1)
    elsewhere = Workspace(project, project / "other.db", "grace")
    cli("--db", "other.db", "import", "new.jsonl", "base.jsonl")
    vote_for(elsewhere, elsewhere.runs(), "plain", 2)
    reviews.append(ws.db, list(reviews.every(elsewhere.db)))
    found = cli("vote", "base", "new", "--json").json
    assert (found["wins"], found["ties"], found["losses"]) == (1, 3, 0)
    assert votes.Booth(ws, *runs).voted == 4


def test_the_pairwise_judge_is_held_to_the_votes(ws, runs, cli):
    vote_for(ws, runs, "lively", 99)
    digests = zip(*([s.digest for s in cases.load(ws.db, run.rows)] for run in runs), strict=True)
    said = [(1, False)] * 6 + [(-1, False), (0, True), (None, None)]
    verdicts = [judging.PairVerdict(outcome, flipped, "", "v1") for outcome, flipped in said]
    judging.save_pairwise(
        ws.db, *(r.id for r in runs), "overall", [*zip(digests, verdicts, strict=False)]
    )
    found = cli("compare", "base", "new", "--judge", "overall", "--json").json
    assert (found["wins"], found["ties"], found["losses"]) == (6, 1, 1)
    judge = found["judges"]["overall"]
    assert (judge["agreement"], judge["flip_rate"], judge["unscored"]) == (0.75, 0.125, 1)
    assert "agrees with votes" in cli("compare", "base", "new").out
