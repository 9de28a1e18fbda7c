"""What a score is compared with: people's verdicts, a tag of theirs, or the file's own labels."""

from collections.abc import Sequence
from typing import Any

from evaltui.errors import EvaltuiError
from evaltui.ingest import selecting
from evaltui.review import opinions, reviewing
from evaltui.store import modes, people, reviews
from evaltui.store.people import Rating
from evaltui.store.terms import quote
from evaltui.stored import View
from evaltui.workspace import Workspace

REVIEWS = "reviews"
FILE = "passed"
TAG = "tag:"


def choices(ws: Workspace) -> list[str]:
    return [REVIEWS, FILE, *(TAG + tag for tag in reviewing.tags_in_use(ws))]


def resolve(ws: Workspace, asked: str | None, judge: str) -> str:
    """A judge that is named after a tag is there to find that tag."""
    if asked is None:
        tag = modes.renamed(ws.db).get(judge, judge)
        return TAG + tag if tag in reviewing.tags_in_use(ws) else REVIEWS
    if asked not in (REVIEWS, FILE) and not (asked.startswith(TAG) and asked[len(TAG) :].strip()):
        raise EvaltuiError(f"--truth takes {REVIEWS}, {FILE} or {TAG}NAME, not {asked}.")
    return asked


def ratings(ws: Workspace, runs: tuple[int, ...], truth: str) -> list[Rating]:
    """Where anyone scored an answer blind, only the blind verdicts on it."""
    if truth == FILE:
        if not (labelled := people.file_labels(ws.db, runs)):
            raise EvaltuiError(
                "No case here has a verdict from its file, as a `passed` field gives."
            )
        return labelled
    every = opinions.first_ratings(ws, View(runs))
    blind = {rating.digest for rating in every if rating.blind}
    first = [rating for rating in every if rating.blind or rating.digest not in blind]
    return first if truth == REVIEWS else _by_tag(ws, runs, first, truth.removeprefix(TAG))


def _by_tag(
    ws: Workspace, runs: tuple[int, ...], first: Sequence[Rating], tag: str
) -> list[Rating]:
    """An answer with the tag should fail. One that nobody has reviewed may only lack it so far."""
    today = {old.casefold(): new for old, new in modes.renamed(ws.db).items()}
    tag = today.get(tag.casefold(), tag)
    names = {tag.casefold(), *(old for old, new in today.items() if new == tag)}
    tagged = set(selecting.rows(ws, View(runs, TAG + quote(tag))))
    if not tagged and tag not in reviewing.tags_in_use(ws):
        known = ", ".join(reviewing.tags_in_use(ws))
        raise EvaltuiError(f"No case has the tag {tag}." + f" There are: {known}." * bool(known))
    sittings = {key: own[0].data.get("sitting") for key, own in people.first_blind(ws.db).items()}
    changed_later = {
        event.digest
        for event in (*reviews.ever(ws.db, "tag"), *reviews.ever(ws.db, "untag"))
        if (event.text or "").casefold() in names
        and not (
            people.is_blind(event)
            and sittings.get((event.digest, event.reviewer), -1) == event.data.get("sitting")
        )
    }
    plain: dict[str, Any] = {
        "criterion": None,
        "item": None,
        "score": None,
        "partial": False,
        "scale": None,
    }
    found = {
        (r.row, r.reviewer): r._replace(
            passed=r.row not in tagged, blind=r.blind and r.digest not in changed_later, **plain
        )
        for r in opinions.on_criterion(first, None)
    }
    # Whoever gave the tag has read the answer, even if they left it unscored.
    scored = {row for row, _ in found}
    unscored = people.tagged(ws.db, sorted(tagged - scored), tag)
    return sorted([*found.values(), *unscored], key=lambda rating: rating.row)
