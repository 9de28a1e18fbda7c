"""The keys that the review screen offers at its foot, the most useful first."""

from typing import NamedTuple

from evaltui.model import Criterion
from evaltui.tui.keys import Keymap

Hints = list[tuple[str, str]]


class Situation(NamedTuple):
    selected: int  # cases
    blind: bool
    is_home: bool
    filtered: bool
    folded: bool  # the row stands for several errors
    disputed: bool
    on_step: bool
    on_sentence: bool
    long: bool  # the case does not fit its panes


def hints(keymap: Keymap, criterion: Criterion, now: Situation) -> Hints:
    label, score = keymap.label, "score"
    if now.selected:
        score += f" the {now.selected:,} selected"
        actions = [("tag", "tag"), ("promote", "golden"), ("back", "unselect")]
    else:
        actions = _with_reading(_when_blind(now) if now.blind else _as_a_rule(now), now)
    if now.blind and not criterion.name:
        score += f" ({criterion.passing} and up pass)"
    named = [(label(name), does) for name, does in [*actions, ("help", "help")] if label(name)]
    digits = f"{criterion.levels[0].score}-{criterion.levels[-1].score}"
    verdict = (f"{label('pass_case')}/{label('fail_case')}", "pass/fail")
    return [(digits, score), *named[:3], verdict, *named[3:]]


def _when_blind(now: Situation) -> Hints:
    return [
        ("quit", "save and quit") if now.is_home else ("back", "leave"),
        ("undo", "undo"),
        ("note", "note"),
        ("next_pane", "pane"),
        ("pane_down", "page"),
        ("cannot_tell", "can't tell"),
        ("correct", "correct"),
    ]


def _as_a_rule(now: Situation) -> Hints:
    actions = [("promote", "golden"), ("undo", "undo"), ("filter", "filter")]
    if now.filtered:
        actions.append(("back", "clear filter"))
    elif not now.is_home:
        actions.append(("back", "back"))
    if now.folded:
        actions.insert(0, ("open_fold", "open"))
    if now.disputed:
        actions.insert(0, ("rule", "rule"))
    actions.append(("next_finding", "finding"))
    return actions + [(name, name) for name in ("note", "tag", "causes", "runs", "report", "audit")]


def _with_reading(actions: Hints, now: Situation) -> Hints:
    if now.on_step:
        return [("next_sentence", "step"), ("mark", "mark"), *actions]
    if now.on_sentence:
        return [("next_sentence", "next"), ("mark", "mark"), ("find", "find"), *actions]
    if now.long:
        first, rest = actions[0], actions[1:]
        return [first, ("next_sentence", "sentence"), *rest[:2], ("find", "find"), *rest[2:]]
    return actions
