import json

from textual import events


async def test_keys_typed_as_a_prompt_opens_and_closes_keep_their_order(load, open_app, cli):
    async with open_app(load([{"input": "Why?", "output": "No."}])) as user:
        for key in [*"nq1gx", "backspace", "home", "p", "enter", "4"]:
            user._send(key, 0.01)
        await user.settle()
    (case,) = cli("cases", "--json").rows
    assert [note["text"] for note in case["notes"]] == ["pq1g"]
    assert [review["score"] for review in case["reviews"]] == [4]


async def test_fields_and_menus_show_markup_and_control_codes_as_text(load, open_app, ws):
    odd = "[/INST] [bold]x \x1b]0;T\x9b\u202e"
    run = load([{"input": "Why?", "output": "No.", "reference": f"{odd}\nso", "scores": {odd: 1}}])
    async with open_app(run) as user:
        for keys in ("s",), ("escape", "n"), ("escape", "G", "r"):
            await user.press(*keys)
            user.app.post_message(events.Paste(odd if "n" in keys else ""))
            await user.settle()
            assert "[/INST] [bold]x ␛]0;T" in "".join(user.lines[-3:] if keys[1:] else user.lines)
            assert not set(user.text) & set("\x1b\x9b\u202e")
        await user.press("ctrl+j", "z", "enter", "enter")
    assert json.loads(ws.golden_path.read_text())["reference"] == f"{odd}\nso\nz"


async def test_a_long_note_scrolls_to_the_cursor_and_survives_as_a_draft(load, open_app):
    async with open_app(load([{"input": "Why?", "output": "No."}]), size=(80, 24)) as user:
        await user.press("n")
        await user.type("word " * 20 + "END")
        assert "word END" in user.lines[-1]
        await user.press("escape", "n")
        await user.until("word END")
