"""Getting about within one case."""

from evaltui.text import shown
from evaltui.tui.review.screen import ReviewScreen


def next_finding(screen: ReviewScreen, by: int) -> None:
    view = screen.case_view
    if not view.findings:
        screen.say("Nothing is marked in this case.", "warn")
        return
    view.finding = (view.finding + by) % len(view.findings)
    view.diffing = False
    view.mark()
    view.scroll_to_finding()


def next_pane(screen: ReviewScreen, by: int) -> None:
    screen.case_view.next_pane(by)


def scroll(screen: ReviewScreen, by: int) -> None:
    if pane := screen.case_view.pane:
        screen.case_view.scroll_pane(pane, by)


def page(screen: ReviewScreen, by: int) -> None:
    if pane := screen.case_view.pane:
        scroll(screen, by * pane.page)


def zoom(screen: ReviewScreen) -> None:
    screen.zoom(not screen.case_view.zoomed)
    screen.case_view.scroll_to_finding()


def diff(screen: ReviewScreen) -> None:
    view = screen.case_view
    if not view.diffing and not screen.case.case.reference:
        screen.say("This case has no reference to diff against.", "warn")
        return
    if not view.diffing and not view.closest_reference():
        screen.say("The answer and the reference are too unlike for a word diff.", "warn")
        return
    view.toggle_diff()
    screen.say("Diff: marked words are on one side only" if view.diffing else "")


def unfold(screen: ReviewScreen) -> None:
    screen.case_view.unfold()


def copy_pane(screen: ReviewScreen) -> None:
    case, pane = screen.case.case, screen.case_view.pane
    texts = {
        "input": shown.input_text(case),
        "context": "\n\n".join(
            [*map(shown.message_text, case.steps), *(p.text for p in case.context)]
        ),
        "output": shown.output_text(case) or case.error or "",
        "reference": shown.reference_text(case),
    }
    name = pane.name if pane and pane.name in texts else "output"
    screen.app.copy_to_clipboard(texts[name])
    screen.say(f"Sent the {name} to the clipboard")


def copy_case(screen: ReviewScreen) -> None:
    from evaltui.review.bug_report import bug_report

    screen.app.copy_to_clipboard(bug_report(screen.ws, screen.case))
    screen.say("Sent the case to the clipboard as Markdown, without personal details")
