"""Filter as you type, and sort."""

from msgspec.structs import replace

from evaltui.store import groups, reviews
from evaltui.store.filters import KEYS, NUMBERS, STATES, score_names
from evaltui.store.terms import completed, quote, quote_key
from evaltui.tui.review.screen import ReviewScreen
from evaltui.tui.widgets.picker import Choice, pick
from evaltui.tui.widgets.prompt import Prompt

_HINT = 'Words, or terms such as is:fail  judge<0.5  -is:reviewed  "a phrase"  (a OR b)'
_SORTS = {
    "-cost": "dearest first",
    "-latency": "slowest first",
    "-time": "newest first",
    "time": "oldest first",
    "-length": "longest answer first",
    "people": "people's lowest scores first",
}


def start_filter(screen: ReviewScreen) -> None:
    before, row = screen.view, screen.queue.current
    known: dict[str, list[str]] = {}

    def apply(text: str) -> None:
        query = completed(text)
        if query != screen.view.filter:
            screen.open(replace(screen.view, filter=query))

    def complete(word: str) -> list[str]:
        start = word.lstrip("-(")
        if not start or start == "OR":
            return []
        if not known:
            known.update(_vocabulary(screen))
        sign = word.removesuffix(start)
        key, colon, _ = start.partition(":")
        if colon:
            options = [f"{key}:{quote(value)}" for value in known.get(key.replace('"', ""), [])]
        else:
            options = [f"{quote_key(key)}:" for key in dict.fromkeys([*KEYS, *known])]
            options += [f"{quote_key(name)}<" for name in [*score_names(screen.runs), *NUMBERS]]
        typed = start.replace('"', "").casefold()
        return [sign + o for o in options if o.replace('"', "").casefold().startswith(typed)]

    def cancel(_: str) -> None:
        if screen.view != before:
            screen.open(before, keep=row)

    screen.ask(Prompt("/", apply, before.filter, _HINT, apply, cancel, complete))


def _vocabulary(screen: ReviewScreen) -> dict[str, list[str]]:
    found = groups.vocabulary(screen.ws.db, screen.view)
    return found | {
        "is": list(STATES),
        "tag": list(dict.fromkeys(reviews.tags_in_use(screen.ws.db) + found["tag"])),
        "run": [run.name for run in screen.runs],
        "has": score_names(screen.runs),
        "auto": ["fail", "pass", "unchecked"],
    }


def choose_sort(screen: ReviewScreen) -> None:
    choices = [Choice("severity", "worst first", "")]
    scales = {name: scale for run in screen.runs for name, scale in run.scales.items()}
    for name, scale in scales.items():
        worst, best = (name, f"-{name}") if scale.higher_is_better else (f"-{name}", name)
        choices += [Choice(name, "worst first", worst), Choice(name, "best first", best)]
    choices += [Choice(sort.removeprefix("-"), about, sort) for sort, about in _SORTS.items()]
    at = next((n for n, choice in enumerate(choices) if choice.value == screen.view.sort), 0)

    def chosen(sort: str) -> None:
        screen.open(replace(screen.view, sort=sort, keep_order=False))

    pick(screen, "Sort by", choices, chosen, at)
