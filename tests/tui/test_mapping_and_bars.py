from evaltui.errors import AmbiguousColumns
from evaltui.ingest.request import ImportOptions
from evaltui.tui.app import ReviewApp

TICKETS = "Ticket,Draft,Sent\nMy zip broke.,We refund in 14 days.,We refund in 5 days.\n"
SCORED = [
    {"id": n, "input": "q", "output": "a", "scores": {"faithfulness": n / 10, "toxicity": 0.1}}
    for n in range(10)
]


def opening(ws, path):
    app = ReviewApp(ws)
    app.loading.open_files([path], ImportOptions())
    return app


async def test_the_mapping_screen_asks_once(project, ws, open_app, cli):
    (project / "march.csv").write_text(TICKETS)
    async with open_app(app=opening(ws, project / "march.csv"), size=(80, 24)) as user:
        await user.until("Which column is which?")
        assert "We refund in 14 days." in user.text
        await user.press("x", "x", "enter")
        assert "Press o on the column" in user.text
        await user.press("up", "up", "i", "o", "r", "enter")
        await user.until("1 case")
    (project / "april.csv").write_text(TICKETS.replace("14", "30"))
    assert "output = Draft" in "".join(cli("import", "april.csv")[1:])
    (case,) = cli("cases", "april", "--json").rows
    assert (case["output"], case["reference"]) == ("We refund in 30 days.", "We refund in 5 days.")


async def test_leaving_the_mapping_screen_imports_nothing(project, ws, open_app, cli):
    (project / "march.csv").write_text(TICKETS)
    app = opening(ws, project / "march.csv")
    async with open_app(app=app) as user:
        await user.until("Which column is which?")
        await user.press("escape")
    assert isinstance(app.failure, AmbiguousColumns)
    refused = cli("import", "march.csv")
    assert refused.code == 2 and "Ticket, Draft, Sent" in refused.err and "--map" in refused.err


async def test_a_bar_is_offered_set_remembered_and_removed(ws, write, open_app, cli):
    def failing(name):
        cases = cli("cases", name, "--json").rows
        assert not any(case["source_failed"] for case in cases)
        return sum(case["verdict"] == "fail" for case in cases)

    async with open_app(app=opening(ws, write("first.jsonl", SCORED))) as user:
        await user.until("P sets a pass bar on faithfulness")
        assert "0 failing" not in user.text
        await user.press("P", "left", "left")
        assert "≥ 0.7   7 of 10 would fail" in user.text
        await user.press("enter")
        await user.until("7 failing")
        await user.press("P")
        await user.type("30%")
        await user.press("enter")
        await user.until("3 failing")
    cli("import", write("second.jsonl", SCORED[1:]))
    assert (failing("first"), failing("second")) == (3, 2)
    async with open_app(*ws.runs_named("first")) as user:
        await user.press("P", "x")
        await user.until("no verdicts yet")
    cli("import", write("third.jsonl", SCORED[2:]))
    assert failing("third") == 0
