from evaltui.golden.promote import promote


async def test_a_key_a_selection_and_a_command_give_the_same_entries(
    ws, load, boots, open_app, cli, entries
):
    run = load([boots, boots | {"id": "q-2", "input": "Hats? Mail a@b.com"}])

    def taken():
        found = sorted(entries(), key=lambda entry: entry["id"])
        ws.golden_path.unlink()
        return found

    async with open_app(run) as user:
        await user.press("g")
        assert "is golden" in user.text and "needs an expectation or a judge" in user.text
        assert "★" in user.lines[1]
        await user.press("u")
        assert entries() == [] and "★" not in user.text
        await user.press("g", "j", "g")
        by_key = taken()
    promote(ws, run.rows)
    in_bulk = taken()
    cli("golden", "add", "run", "q-1", "q-2")
    assert by_key == in_bulk == taken()
    assert len(by_key) == 2


async def test_the_editor_takes_a_final_number(load, boots, open_app):
    async with open_app(load([boots])) as user:
        await user.press("G", "f")
        await user.type("60 +- 1")
        await user.press("enter")
        assert "60 ± 1" in user.text


async def test_the_editor_writes_only_on_enter(load, boots, open_app, entries):
    run = load([boots | {"input": "Can zeb return [/INST] boots?"}])
    async with open_app(run, size=(80, 24)) as user:
        await user.press("G", "1", "escape")
        assert "Not saved" in user.text
        await user.press("escape")
        assert entries() == []
        await user.press("G", "1", "d", "d", "r")
        await user.type("No, mail a@b.com")
        await user.press("enter")
        assert "The reference itself would fail" in user.text
        await user.press("w")
        await user.type("zebra")
        await user.press("enter")
        assert "is not in this case" in user.text
        await user.press("backspace", "backspace", "enter", "enter")
        (entry,) = entries()
        assert entry["input"] == "Can Redacted1 return [/INST] boots?"
        assert entry["reference"] == "No, mail person1@example.com"
        assert (entry["expect"]["must_include"], entry["expect"]["refuses"]) == (["60 days"], False)
        await user.press("u")
        assert entries() == []


async def test_the_context_and_a_new_reference_suggest_what_to_say(load, boots, open_app, entries):
    async with open_app(load([boots | {"output": "Return unworn footwear."}])) as user:
        await user.press("G", "r")
        await user.type("No.")
        await user.press("enter", "1", "2", "enter")
    assert entries()[0]["expect"] == {"must_include": ["60 days"], "starts_with": ["No"]}


async def test_the_golden_screen_shows_coverage_and_history_and_undoes_a_removal(
    ws, load, write, boots, open_app
):
    asked = {key: boots[key] for key in ("id", "input")} | {"expect": {"must_include": ["60"]}}
    write("golden.jsonl", [asked, {"id": "q-9", "input": "Poem?", "expect": {"refuses": True}}])
    before = ws.golden_path.read_bytes()
    load([boots], "v1")
    async with open_app(load([boots | {"output": "Within 60 days."}], "v2")) as user:
        await user.press("L")
        assert "2 golden · 1 typical · 0 edge case · 1 must refuse" in user.text
        assert "✗✓" in user.lines[1]
        await user.press("d")
        assert "boots" not in user.text
        await user.press("u")
        assert ws.golden_path.read_bytes() == before
        await user.press("enter", "c", "enter")
        assert "0 typical · 1 edge case" in user.text
        await user.press("shift+tab", "shift+tab")
        assert "Poem?" in user.text and "boots" not in user.text
