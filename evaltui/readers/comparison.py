"""Whether a file that names several models compares them, or is a log that mixes them."""

from collections import Counter
from collections.abc import Hashable, Sequence

_MOST = 0.8


def share_questions(asked: Sequence[tuple[str, Hashable]]) -> bool:
    """Whether the models answer the same questions, given each case's model and question."""
    pairs = set(asked)
    fullest = max(Counter(model for model, _ in pairs).values(), default=0)
    others = len(pairs) - fullest
    questions = len({question for _, question in pairs})
    # A fallback model answers only a few, and so does each value of a key that names the row.
    is_full = 2 * others >= fullest > questions / 2
    return is_full and len(pairs) - questions >= _MOST * others


def is_comparison(asked: Sequence[tuple[str, Hashable]]) -> bool:
    """A test asks each question equally often. A log has some of them many times."""
    times = Counter(Counter(asked).values())
    return share_questions(asked) and max(times.values()) >= _MOST * times.total()
