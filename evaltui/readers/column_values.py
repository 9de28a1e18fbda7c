"""What a column holds: the kind of its values, and how they stand to another column's."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from evaltui.model import Message
from evaltui.readers.cells import parsed
from evaltui.readers.comparison import is_comparison
from evaltui.readers.kinds import is_number, is_passage, kind_of, parses
from evaltui.readers.paths import split, unwrap
from evaltui.readers.roles import (
    is_model_name,
    words,
)
from evaltui.records import is_missing, to_number, to_text, to_verdict
from evaltui.records.fields import is_nested, to_feedback
from evaltui.records.replies import turns_of
from evaltui.records.values import NOT_JUDGED, VERDICTS, to_milliseconds, verdict_word
from evaltui.text.safe import one_line

UNFINISHED = frozenset(("error", "errored", "timeout", "exception"))
TEXT = ("words", "prose")
_UNDECIDED = UNFINISHED | NOT_JUDGED | {"partial"}
_SETTINGS = {"temperature", "temp", "top", "p", "penalty", "weight", "cost", "price", "time"}
_SETTINGS |= {"confidence", "prob", "probability", "threshold", "expected", "min", "max"}
_TIMES = {"timing", "latency", "duration", "elapsed", "second", "sec", "ms", "usd", "eur", "cost"}
_TIMES |= {"ttft", "tpot", "throughput", "speed"}
_SIZES = {"token", "tps", "length", "count", "char", "attempt", "retry", "call", "mb", "byte"}
_QUERY = re.compile(r"\s*(```|(SELECT|WITH|MATCH|PREFIX)\s)")
_ENOUGH = 40  # values to tell a column's kind by


class ColumnValues:
    def __init__(self, name: str, cells: list[Any]) -> None:
        self.name = name
        self.cells = cells  # one for each of the file's first records
        self.values = [unwrap(c) for c in cells if c not in (None, "", []) and c == c]
        self.parent, self.leaf = split(name)
        self.words = words(name)
        self.quoted = repr(one_line(name, 40))

    @cached_property
    def kind(self) -> str:
        """Flags, numbers, names, words, prose, conversations, lists (of records) or objects."""
        kinds = Counter(kind_of(value) for value in self.values[:_ENOUGH] if not is_missing(value))
        if kinds["words"] and kinds["prose"] >= 0.6 * (kinds["words"] + kinds["prose"]):
            kinds["prose"] += kinds.pop("words")
        elif kinds["words"]:
            kinds["words"] += kinds.pop("prose", 0)
        return max(kinds, key=kinds.__getitem__, default="nothing")

    @cached_property
    def texts(self) -> list[str]:
        """The cells as they compare with another column's."""
        return ["" if cell is None else to_text(cell).strip().lower() for cell in self.cells]

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.texts) - {""}

    @cached_property
    def numbers(self) -> list[float]:
        """Empty unless it holds nothing else."""
        if not all(map(is_number, self.values)):
            return []
        return [number for number in map(to_number, self.values) if number is not None]

    @property
    def is_share(self) -> bool:
        """Whether these are numbers from 0 to 1, and not just flags."""
        return all(0 <= n <= 1 for n in self.numbers) and any(0 < n < 1 for n in self.numbers)

    @property
    def is_index(self) -> bool:
        first = int(self.numbers[0]) if len(self.numbers) > 2 and self.numbers[0] in (0, 1) else -1
        return first >= 0 and self.numbers == list(range(first, first + len(self.numbers)))

    @property
    def identifies(self) -> bool:
        """Whether it holds ids: the row's own, or those of passages."""
        return self.words[-1:] in (("id",), ("ids",), ("idx",)) or self.is_index

    @property
    def is_constant(self) -> bool:
        return len(self.values) > 4 and len(self.distinct) == 1

    @property
    def is_label(self) -> bool:
        """Whether it sorts the rows into a few groups, and holds nothing of one case's own."""
        if self.kind in ("numbers", "flags"):
            return True
        most = len(self.values) // 3 if self.kind == "words" else 1
        return len(self.values) > 2 and len(self.distinct) <= most

    @cached_property
    def length(self) -> float:
        """The usual number of words, or its like in a script with no spaces."""
        texts = (text[:400] for text in self.texts if text)
        return median(
            max(len(text.split()), (len(text.encode()) - len(text)) // 4) for text in texts
        )

    @property
    def fields(self) -> list[str]:
        """The keys of its first object, also in a list."""
        first = parsed(self.values[0])
        first = first[0] if type(first) is list and first else first
        return list(first) if type(first) is dict else []

    @property
    def lists_metrics(self) -> bool:
        """Whether each cell has a record for each metric. Passages have a name and a score too."""
        keys = set(self.fields) if self.kind == "lists of records" else set()
        is_named = "metric" in keys or ("name" in keys and keys & {"passed", "success", "reason"})
        return bool(is_named) and "score" in keys

    @property
    def is_figures(self) -> bool:
        """Whether these are numbers, or objects of nothing else, as totals are."""
        said = (type(v) is not dict or {str, list} & {*map(type, v.values())} for v in self.values)
        return self.kind == "numbers" or (self.kind == "objects" and not any(said))

    @property
    def is_query(self) -> bool:
        return bool(self.values) and self.mostly(lambda value: bool(_QUERY.match(str(value))))

    @property
    def asks(self) -> bool:
        return bool(self.values) and self.mostly(lambda v: "?" in str(v) or "？" in str(v))

    @property
    def is_written_out(self) -> bool:
        return self.length > 10 or any(t[-1] in ".!?;}。" or "\n" in t for t in self.distinct)

    @cached_property
    def has_sentences(self) -> bool:
        first = self.values[:_ENOUGH]
        return 2 * sum(map(is_passage, first)) >= len(first) > 0

    @property
    def is_setting(self) -> bool:
        timed = (
            self.leaf.endswith("_s")
            or self.leaf.startswith("t_")
            or not _TIMES.isdisjoint(self.words)
        )
        sized = not _SIZES.isdisjoint(self.words[-1:]) or words(self.leaf)[:1] == ("token",)
        return timed or sized or not _SETTINGS.isdisjoint(words(self.leaf))

    @property
    def is_answered(self) -> bool:
        """Whether these are conversations that hold an answer."""
        if self.kind != "conversations":
            return False
        chats = [turns_of(parsed(value)) or [] for value in self.values[:_ENOUGH]]
        return self.mostly(lambda turns: any(t.role == "assistant" for t in turns), chats)

    @property
    def ends_on_a_question(self) -> bool:
        """Whether these are conversations in which the user has the last word."""
        chats = [turns_of(parsed(value)) or [Message("")] for value in self.values[:_ENOUGH]]
        return bool(chats) and self.mostly(lambda turns: turns[-1].role == "user", chats)

    @property
    def holds_models(self) -> bool:
        names = [re.split(r"/|:(?=\D)", str(value))[-1] for value in self.values]
        return self.kind == "words" and self.mostly(is_model_name, names)

    def ends(self, chat: "ColumnValues") -> bool:
        """Whether these are each conversation's last reply or its next, and not right answers."""
        last = [(turns_of(parsed(cell)) or [Message("")])[-1] for cell in chat.cells]
        pairs = [pair for pair in zip(self.texts, last, strict=False) if pair[0]]
        same = [t.role != "assistant" or t.content.strip().lower() == text for text, t in pairs]
        return bool(pairs) and self.mostly(bool, same)

    def is_said_in(self, chat: "ColumnValues") -> bool:
        """Whether these list the replies of each conversation, and not repeats of one answer."""
        if self.kind != "lists":
            return False
        chats = [turns_of(parsed(cell)) or [] for cell in chat.cells]
        replies = [[turn.content for turn in turns if turn.role == "assistant"] for turns in chats]
        pairs = list(zip(map(parsed, self.cells), replies, strict=False))
        return self.mostly(lambda pair: pair[0] == pair[1], pairs)

    def mostly(self, holds: Callable[[Any], bool], values: list[Any] | None = None) -> bool:
        values = self.values if values is None else values
        return sum(map(holds, values)) >= len(values) * 0.6

    def is_inside(self, other: "ColumnValues") -> bool:
        """Whether each value is found in the other column's, as an extracted answer is."""
        pairs = [pair for pair in zip(self.texts, other.texts, strict=False) if all(pair)]
        return bool(pairs) and self.mostly(lambda pair: pair[0] in pair[1], pairs)

    def is_all_inside(self, other: "ColumnValues") -> bool:
        return all(a in b for a, b in zip(self.texts, other.texts, strict=False) if b)

    def agrees_with(self, other: "ColumnValues") -> bool:
        """Whether they hold the same things, as a prediction and the right answer do."""
        is_alike = self.kind == other.kind or {self.kind, other.kind} == set(TEXT)
        if not is_alike or self.kind in ("flags", "objects"):
            return False
        if self.kind != "numbers":
            return bool(self.distinct & other.distinct)
        same = {a for a, b in zip(self.texts, other.texts, strict=False) if a == b} - {"", "0", "1"}
        return 3 * len(same) >= len(other.distinct) > 0  # numbers also meet by chance

    def is_twin_of(self, other: "ColumnValues") -> bool:
        """Whether some values are equal and others are different, and not just cut shorter."""
        pairs = [pair for pair in zip(self.texts, other.texts, strict=False) if all(pair)]
        same = {a for a, b in pairs if a == b}
        differs = any(a not in b and b not in a for a, b in pairs)
        often = 4 * sum(a == b for a, b in pairs) >= len(pairs) and len(same) > 1
        return differs and often and (self.kind in TEXT or self.agrees_with(other))

    def rows_with(self, verdict: bool) -> list[int]:
        readable = parses(to_verdict)
        return [n for n, v in enumerate(self.cells) if readable(v) and to_verdict(v) is verdict]

    def resembles(self, other: "ColumnValues") -> bool:
        """Whether they share many words row by row, as two answers to one question do."""
        rows = zip(self.texts, other.texts, strict=False)
        pairs = [(set(a.split()), set(b.split())) for a, b in rows if a and b]
        return bool(pairs) and self.mostly(
            lambda p: 4 * len(p[0] & p[1]) >= len(p[0] | p[1]), pairs
        )

    def is_quoted_in(self, other: "ColumnValues") -> bool:
        """Whether some value stands in the other column's as whole words."""
        pairs = (pair for pair in zip(self.texts, other.texts, strict=False) if all(pair))
        edge = r"[a-z\d]"
        return any(re.search(rf"(?<!{edge}){re.escape(a[:200])}(?!{edge})", b) for a, b in pairs)

    def tells_apart(self, asked: "ColumnValues") -> bool:
        """Whether the same questions come back under each of its values, whatever it is called."""
        if not 1 < len(self.distinct) <= len(self.values) / 2 or self.is_verdicts():
            return False
        return is_comparison(list(zip(self.texts, asked.texts, strict=False)))

    def is_verdicts(self, worded: bool = False) -> bool:
        """`worded` asks for pass and fail themselves: an `ok` says only that a call ran."""
        decided = [v for v in self.values if not is_missing(v) and str(v).lower() not in _UNDECIDED]
        said = set(map(verdict_word, decided))
        if "x" in said and "o" not in said:
            return False  # alone, it is as likely a tick
        if worded and not (said & VERDICTS.keys() - {"failed"} or said == {"ok", "ko"}):
            return False
        # Beside pass and fail themselves, there may be many a "review" or "borderline".
        least = 0.3 if said & {"pass", "fail", "passed"} else 0.8
        return sum(map(parses(to_verdict), decided)) >= len(decided) * least

    def can_be(self, role: str) -> bool:
        """Whether its values could be read in this role, whatever it is called."""
        if role == "score":
            return self.mostly(lambda v: is_number(v) or type(v) is dict or len(str(v)) < 32)
        if role in ("passed", "failed"):
            return self.is_verdicts()
        if role in ("history", "steps", "choices"):
            return self.mostly(lambda value: isinstance(parsed(value), list))
        if role in ("id", "model"):
            return not any(isinstance(value, dict | list) for value in self.values)
        if role == "keywords":
            return self.kind != "flags" and not any(is_nested(parsed(v)) for v in self.values)
        if role in ("context", "reasoning", "system"):
            return self.kind not in ("numbers", "flags")
        return role not in _READERS or self.mostly(parses(_READERS[role]))


_READERS: dict[str, Callable[[Any], Any]] = {
    "latency_ms": to_milliseconds,
    "feedback": to_feedback,
    **dict.fromkeys(("cost", "input_tokens", "output_tokens", "max_tokens"), to_number),
}


def median(numbers: Iterable[float]) -> float:
    """0 of none. The `statistics` module is slow to import."""
    ordered = sorted(numbers) or [0]
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
