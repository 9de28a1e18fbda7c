"""Conversations that a home-made file spreads over several records."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby

from evaltui.model import Case
from evaltui.readers.roles import role_of, words
from evaltui.readers.source import Record
from evaltui.records import to_messages, to_number

LINK = "conversation_id"
_LINKS = ("conversation", "conv", "thread", "chat", "dialog", "dialogue")
_TURNS = ("turn", "turnid", "turnindex", "turnidx", "turnnumber", "turnnum", "turnno")
_SPEAKERS = ("role", "speaker", "sender", "author", "from")
_TEXTS = ("content", "text", "message", "utterance", "value")
_MOST_OPEN = 5000


def _named(columns: Iterable[str], names: Iterable[str]) -> str:
    spelled = {"".join(words(column)): column for column in columns}
    return next((spelled[name] for name in names if name in spelled), "")


def link_in(record: Record) -> str:
    """The key that names a record's conversation. A session with no turns may be a whole run."""
    stems = (*_LINKS, "session") if _named(record, (*_TURNS, *_SPEAKERS)) else _LINKS
    return _named(record, (f"{stem}id" for stem in stems))


def are_messages(sample: list[Record]) -> bool:
    """Whether each record is one message, and some are the assistant's."""
    speaker, text = (_named(sample[0] if sample else (), names) for names in (_SPEAKERS, _TEXTS))
    with suppress(TypeError, KeyError):
        roles = {turn.role for turn in to_messages([{"from": row[speaker]} for row in sample])}
        answered = any(role_of(name) == "output" for name in sample[0]) if sample else False
        return bool(text) and not answered and roles >= {"user", "assistant"}
    return False


def exchanges(messages: Iterable[Record], first: Record) -> Iterator[Record]:
    """One record for each reply, with the messages since the reply before it."""
    speaker, text, link = _named(first, _SPEAKERS), _named(first, _TEXTS), link_in(first)
    for name, rows in groupby(messages, lambda row: row.get(link, 1)):
        turns = []
        for row in rows:
            calls = row.get("tool_calls") if isinstance(row.get("tool_calls"), list) else None
            role = str(row.get(speaker))
            turns.append({"role": role, "content": row.get(text), "tool_calls": calls})
            if not calls and to_messages([{"role": role}])[0].role == "assistant":
                about = {k: v for k, v in row.items() if k not in (speaker, text, link)}
                yield about | {LINK: name, "messages": turns}
                turns = []


class Histories:
    """Puts before each question the earlier exchanges of its conversation."""

    def __init__(self, first: Record) -> None:
        self._link = link_in(first)
        self._turn = _named(first, _TURNS)
        self._open: dict[tuple[object, str], tuple[float | None, Iterator[Case]]] = {}
        self._next: deque[Case] = deque()

    def add(self, case: Case, record: Record, run: object) -> None:
        from evaltui.readers.tools.shapes import with_history

        whole = not isinstance(case.input, str) and any(t.role == "assistant" for t in case.input)
        if whole or case.repeat > 1 or record.get(self._link) in (None, ""):
            return
        turn = None
        with suppress(ValueError):
            turn = to_number(record.get(self._turn))
        key = run, str(record[self._link])
        last, linked = self._open.pop(key, (None, None))
        if linked is None or (turn is not None and last is not None and turn <= last):
            linked = with_history(iter(self._next.popleft, None))
        self._next.append(case)
        next(linked)
        self._open[key] = turn, linked
        if len(self._open) > _MOST_OPEN:
            del self._open[next(iter(self._open))]
