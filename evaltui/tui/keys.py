"""Every action, named once. Keys, help and the command palette all come from this table."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from textual.keys import Keys

from evaltui.config import FILE_NAME, Config
from evaltui.errors import EvaltuiError


class Action(NamedTuple):
    id: str
    keys: tuple[str, ...]
    does: str
    target: str  # module:name below evaltui.tui, of a function or a screen; imported on use
    needs_case: bool = False
    blind: bool = False  # allowed in a blind audit
    arguments: tuple[object, ...] = ()  # for the function, after the screen

    def load(self) -> Callable[..., object]:
        module, _, name = self.target.partition(":")
        function: Callable[..., object] = getattr(import_module(f"evaltui.tui.{module}"), name)
        return function


def _on_case(
    name: str, keys: str, does: str, target: str, *arguments: object, blind: bool = True
) -> Action:
    """`target` is below tui/actions. Its function has the action's name unless it gives another."""
    target = target if ":" in target else f"{target}:{name}"
    return Action(name, tuple(keys.split()), does, f"actions.{target}", True, blind, arguments)


def _opens(name: str, keys: str, does: str, target: str, blind: bool = False) -> Action:
    return Action(name, tuple(keys.split()), does, target, False, blind)


GROUPS: dict[str, list[Action]] = {
    "Review": [
        _on_case("pass_case", "p", "Pass, and go on", "verdicts:decide", "pass"),
        _on_case("fail_case", "f", "Fail, and go on", "verdicts:decide", "fail"),
        _on_case("cannot_tell", "=", "Can't tell, and go on", "verdicts:decide", "unsure"),
        _on_case("correct", "E", "Type the corrected answer", "settling"),
        _on_case("rule", "!", "Give the team's final ruling", "settling", blind=False),
        _on_case("promote", "g", "Promote to the golden set", "golden", blind=False),
        _on_case("edit_golden", "G", "Edit its golden case, then promote", "golden", blind=False),
        _on_case("keep_word", "w", "Put back a word redacted as a name", "golden", blind=False),
        _on_case("mark", "m", "Mark the sentence or step as the fault", "annotating"),
        _on_case("note", "n", "Write a note", "annotating"),
        _on_case("tag", "t", "Tag it", "annotating"),
        _on_case("tag_again", ".", "Give it the last tag again", "annotating"),
        _on_case("dismiss", "x", "Dismiss the finding as a false alarm", "annotating", blind=False),
        _opens("undo", "u", "Undo, and return to that case", "actions.verdicts:undo", True),
        _opens(
            "step_back",
            "backspace",
            "Step back through reviewed cases",
            "actions.verdicts:step_back",
            True,
        ),
        _opens("advance", "a", "Turn auto-advance on or off", "actions.verdicts:advance", True),
        _opens("rubric", "", "Choose the rubric", "actions.verdicts:choose_rubric"),
    ],
    "Move": [
        _on_case("down", "j down", "Next case", "moving:move", 1),
        _on_case("up", "k up", "Previous case", "moving:move", -1),
        _on_case("page_down", "pagedown", "Page down in the list", "moving:page", 1),
        _on_case("page_up", "pageup", "Page up in the list", "moving:page", -1),
        _on_case("first", "home", "First case", "moving"),
        _on_case("last", "end", "Last case", "moving"),
        _on_case("open_fold", "enter", "Open a folded row of errors", "moving"),
        _on_case("select", "v", "Select, to act on several at once", "moving", blind=False),
        _on_case("select_all", "V", "Select the whole list", "moving", blind=False),
    ],
    "Read": [
        _on_case(
            "next_sentence", "}", "Next step, or sentence with its support", "reading:walk", 1
        ),
        _on_case("previous_sentence", "{", "Previous step or sentence", "reading:walk", -1),
        _on_case("find", "ctrl+f", "Find in this case", "reading"),
        _on_case("next_finding", "]", "Next finding", "reading:next_finding", 1, blind=False),
        _on_case(
            "previous_finding", "[", "Previous finding", "reading:next_finding", -1, blind=False
        ),
        _on_case("next_pane", "tab", "Next pane", "reading:next_pane", 1),
        _on_case("previous_pane", "shift+tab", "Previous pane", "reading:next_pane", -1),
        _on_case("pane_down", "space", "Page down in the case", "reading:page", 1),
        _on_case("pane_up", "b", "Page up in the case", "reading:page", -1),
        _on_case("line_down", "shift+down", "Scroll the pane a line down", "reading:scroll", 1),
        _on_case("line_up", "shift+up", "Scroll the pane a line up", "reading:scroll", -1),
        _on_case("zoom", "z", "Zoom the pane", "reading"),
        _on_case("diff", "d", "Diff output against reference", "reading"),
        _on_case("unfold", "e", "Unfold loops, prompts and long text", "reading"),
        _on_case("raw", "o", "Raw text, or formatted", "reading"),
        Action("details", ("i",), "Scores, metadata and history", "review.details:show", True),
        _on_case("copy_pane", "y", "Copy the pane", "reading"),
        _on_case("copy_case", "Y", "Copy the case as Markdown", "reading", blind=False),
    ],
    "Find": [
        _opens("filter", "/", "Filter", "actions.filtering:start_filter"),
        _opens("sort", "s", "Sort", "actions.filtering:choose_sort"),
        _opens("causes", "c", "Failures by cause", "causes:CausesScreen"),
        _opens("disputed", "D", "Cases that reviewers dispute", "actions.settling:open_disputed"),
        _opens("notes", "N", "Notes board and failure modes", "notes.screen:NotesScreen"),
        _opens("runs", "r", "Switch, rename or remove runs", "runs:RunsScreen"),
        _opens("columns", "I", "Change the columns' roles", "actions.columns:change_mapping"),
        _opens("bars", "P", "Set a pass bar on a score", "bars:BarsScreen"),
    ],
    "Measure": [
        _opens("report", "R", "Report", "report:ReportScreen"),
        _opens("compare", "C", "Compare with another run", "compare.screen:open_compare"),
        _opens("sheet", "S", "Comparison sheet of several runs", "compare.sheet:open_sheet"),
        _opens("trend", "T", "Trend and drift", "trend:TrendScreen"),
        _opens("ab", "B", "A/B test", "ab:choose_split"),
        _opens("golden_set", "L", "Browse the golden set", "golden.screen:GoldenScreen"),
        _opens("judge", "J", "Ask a model judge", "judge.form:open_judge"),
        _opens("calibrate", "K", "Check a judge against people", "judge.calibration:open_page"),
        _opens("audit", "A", "Blind audit of a random sample", "review.audit:start_audit"),
        _opens("agreement", "M", "Agreement between reviewers", "agreement:AgreementScreen"),
    ],
    "App": [
        _opens("help", "?", "Help", "help:open_help", True),
        _opens("palette", ": ctrl+p", "Command palette", "actions.app:palette", True),
        _opens("theme", "", "Switch between dark and light", "actions.app:switch_theme", True),
        _opens("back", "escape", "Clear, or go back", "actions.app:back", True),
        _opens("quit", "q", "Quit", "actions.app:leave", True),
    ],
}
ACTIONS = {action.id: action for group in GROUPS.values() for action in group}
SCORE = _on_case("score", "", "Score", "verdicts")  # every digit
DRAG = _on_case("mark_dragged", "", "Mark", "annotating")  # the mouse
# The first release's defaults. Any other is newer than some team's [keys], so it gives way to
# them, and its action stays in the palette.
_FIRST_KEYS = {
    *"pfgGnt.xuajkvV][bzdeiyY/scrPRCSTBLJKAM?:q",
    *("backspace", "down", "up", "pagedown", "pageup", "home", "end", "enter", "escape", "space"),
    *("tab", "shift+tab", "shift+down", "shift+up", "ctrl+p"),
}
_LABELS = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "down": "↓", "up": "↑"}


class Keymap:
    """The keys in force: the defaults, changed by `[keys]`."""

    def __init__(self, config: Config) -> None:
        self.keys = {action.id: action.keys for action in ACTIONS.values()}
        chosen = config.section("keys", dict[str, str | list[str]])
        for name, given in chosen.items():
            if name not in ACTIONS:
                from difflib import get_close_matches

                near = ", ".join(get_close_matches(name, ACTIONS, 3, 0))
                raise _refusal(f"there is no action {name}. Nearest: {near}.")
            self.keys[name] = tuple(map(_checked, [given] if isinstance(given, str) else given))
        taken = {key for name in chosen for key in self.keys[name]}
        displaced = taken - _FIRST_KEYS
        for name in ACTIONS.keys() - chosen.keys():
            self.keys[name] = tuple(key for key in self.keys[name] if key not in displaced)
        self.actions: dict[str, Action] = {}
        for name, keys in self.keys.items():
            for key in keys:
                if (other := self.actions.setdefault(key, ACTIONS[name])).id != name:
                    raise _refusal(f"{key} would do both {other.id} and {name}. Move one of them.")

    def label(self, name: str, every: bool = False) -> str:
        keys = self.keys[name] if every else self.keys[name][:1]
        return " ".join("+".join(_LABELS.get(k, k) for k in key.split("+")) for key in keys)


def _checked(key: str) -> str:
    base = key.rpartition("+")[2]
    named = key in {k.value for k in Keys} or (key.startswith(("ctrl+", "alt+")) and len(base) == 1)
    if key.isdigit():
        raise _refusal(f"{key} gives a score, and cannot be bound.")
    if len(key) != 1 and not named:
        raise _refusal(f"{key!r} is no key. Use a character, or a name such as ctrl+n or f2.")
    return "space" if key == " " else key


def _refusal(why: str) -> EvaltuiError:
    return EvaltuiError(f"{FILE_NAME}, [keys]: {why}")
