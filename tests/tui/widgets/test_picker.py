from evaltui.tui.widgets.picker import Choice, pick


async def test_a_long_menu_opens_at_its_choice_and_stops_at_its_end(load, open_app):
    chosen = []
    choices = [Choice(f"option {n}", "", n) for n in range(60)]
    async with open_app(load([{"input": "Why?", "output": "No."}]), size=(80, 24)) as user:
        user.app.call_later(pick, user.app.home, "Which?", choices, chosen.append, 57)
        await user.until("▌ option 57")
        await user.press("j", "j", "j", "enter")
    assert chosen == [59]
