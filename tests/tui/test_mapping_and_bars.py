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


async def test_a_choice_completes_a_partial_map(project, ws, open_app):
    (project / "march.csv").write_text(TICKETS)
    app = ReviewApp(ws)
    app.loading.open_files([project / "march.csv"], ImportOptions(mapping={"input": ["Ticket"]}))
    async with open_app(app=app) as user:
        await user.until("Which column is which?")
        await user.press("home", "down", "o", "r", "enter")
        await user.until("1 case")


async def test_a_reading_is_changed_in_the_app_and_remembered(project, ws, open_app, cli):
    rows = "question,response,leaked,draft\nWho?,It was Ann.,true,1\nWhen?,In May.,false,2\n"
    (project / "march.csv").write_text(rows)
    async with open_app(app=opening(ws, project / "march.csv")) as user:
        await user.until("Read as (I changes it)")
        await user.press("I")
        await user.until("Which column is which?")
        await user.press("home", "down", "down", "f", "enter")
        await user.until("1 failing")
        await user.press("I")
        await user.until("Which column is which?")
        await user.press("end", "d", "enter")  # a second change keeps the first
        await user.until("stay with march@2")
    (project / "april.csv").write_text(rows.replace("May", "June"))
    cli("import", "april.csv")
    verdicts = {case["id"]: case["verdict"] for case in cli("cases", "april", "--json").rows}
    assert verdicts == {"1": "fail", "2": "pass"}


async def test_a_reading_cannot_be_changed_without_its_file(ws, write, open_app):
    path = write("first.jsonl", SCORED)
    async with open_app(app=opening(ws, path)) as user:
        await user.until("P sets a pass bar")
        path.unlink()
        await user.press("I")
        await user.until("first.jsonl is no longer there")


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
