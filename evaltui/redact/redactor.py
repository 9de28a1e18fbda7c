"""Replace personal details with stand-ins, the same one for a value wherever it appears."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from evaltui.config import Config, ConfigSection
from evaltui.errors import EvaltuiError
from evaltui.model import Case, Expect, Fact, Message, Passage, Score, ToolCall
from evaltui.redact import stand_ins

_WORD = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"(?<![\w.,])[+(]{0,2}\d(?:[ ().-]{0,2}\d){6,18}(?!\w)")
_NAMES = ("name", "surname")
# Stand-ins are numbered as they are met, so a question reads the same whatever answered it.
_FIRST = ("input", "context", "variables")
_ROLES = ("system", "developer", "user", "assistant", "tool")
# Our own keys, which stay even for somebody called Cost.
_STRUCTURE = {"origin", "note"}.union(
    *(kind.__struct_fields__ for kind in (Case, Expect, Fact, Message, Passage, Score, ToolCall))
)


class RedactSection(ConfigSection):
    keep: list[str] = []  # values, or "@domain" for every address there
    words: list[str] = []  # always replaced
    accounts: dict[str, str] = {}  # stand-in → the test account that answers for it in a run


class Replaced(NamedTuple):
    kind: str
    value: str
    stand_in: str


def summary(*documents: Iterable[Replaced]) -> str:
    """Such as "1 email, 2 names". It repeats no value."""
    kinds: Counter[str] = Counter()
    for replaced in documents:
        own = Counter({item.stand_in: item.kind for item in replaced}.values())
        own["name"] = max(own["name"], own.pop("surname", 0))
        kinds += own
    counts: Counter[str] = Counter()
    for name, kind in stand_ins.KINDS.items():
        counts[kind.label] += kinds[name]
    return ", ".join(
        f"{n} {label}{'' if n == 1 else 'es' if label.endswith('s') else 's'}"
        for label, n in (+counts).items()
    )


def map_texts(data: Any, change: Callable[[str], str]) -> Any:
    """JSON data with `change` applied to each text in it."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, dict):
        return {key: map_texts(value, change) for key, value in data.items()}
    return [map_texts(item, change) for item in data] if isinstance(data, list) else data


class Redactor:
    def __init__(self, settings: RedactSection | None = None) -> None:
        self.settings = settings or RedactSection()
        self._keep = [*self.settings.keep, *self.settings.accounts.values()]

    @classmethod
    def from_config(cls, config: Config) -> "Redactor":
        settings = config.section("redact", RedactSection)
        for stand_in in settings.accounts:
            if not stand_ins.pattern().fullmatch(stand_in):
                raise EvaltuiError(
                    f"evaltui.toml, [redact.accounts]: {stand_in!r} is no stand-in. "
                    'Write, say, "person1@example.com" = "your test account".'
                )
        return cls(settings)

    def text(self, text: str) -> str:
        return str(self.data(text)[0])

    def case(self, case: Case) -> tuple[Case, list[Replaced]]:
        redacted, _, replaced = self.case_with(case, None)
        return redacted, replaced

    def case_with(self, case: Case, extra: Any) -> tuple[Case, Any, list[Replaced]]:
        """Redact a case and JSON data that speaks of it, such as notes, with the same stand-ins."""
        fields = msgspec.to_builtins(case)
        fields = {name: fields[name] for name in _FIRST if name in fields} | fields
        (fields, extra), replaced = self.data([fields, extra])
        return (msgspec.convert(fields, Case) if replaced else case), extra, replaced

    def data(
        self,
        data: Any,
        *,
        hints: Any = None,
        known: Mapping[str, str] | None = None,
        words: Sequence[str] = (),
    ) -> tuple[Any, list[Replaced]]:
        """Redact any JSON data as one document.

        `hints` is searched but not returned: a name in the metadata gives away that name in the
        text. `known` maps stand-ins to the values that they already stand for. `words` are replaced
        whatever they are.
        """
        details = _Details(self._keep)
        for text, _ in _texts(data):
            details.taken.update(mark[0].lower() for mark in stand_ins.find(text))
        for stand_in, value in (known or {}).items():
            details.adopt(stand_in, value)
        for phrase in (*self.settings.words, *words):
            details.learn_phrase(phrase)
        # A replacement can bring a detail to light, such as the name before a phone number.
        for _ in range(3):
            for text, key in (*_texts(data), *_texts(hints)):
                details.learn(text, key)
            data, before, hints = _rewrite(data, details.rewrite), data, None
            if data == before:
                break
        return data, list(details.used.values())


def holds_detail(case: Case, among: Callable[[str], bool]) -> bool:
    """Whether a detail is found in those of the case's texts that are `among` the wanted."""
    from evaltui.redact.personal import find_details

    texts = _texts(msgspec.to_builtins(case))
    return any(find_details(text, field) for text, field in texts if among(text))


def _children(data: Any, field: str) -> Iterator[tuple[Any, str]]:
    """Each value of a dict or list, with what it is called. That can give it away: `phone`."""
    from evaltui.redact.personal.fields import field_asked_for, field_name

    if isinstance(data, dict):
        for name, value in data.items():
            if name == "content" and field.startswith("reply"):
                yield value, field
            elif str(name).lower() == "name" and _is_person(data):
                yield value, "user name"
            else:
                yield value, field_name(field, str(name))
        return
    asked = ""
    for item in data:
        yield item, asked or field
        asks = isinstance(item, dict) and item.get("role") == "assistant"
        asked = field_asked_for(str(item.get("content"))) if asks else ""


def _is_person(data: dict[str, Any]) -> bool:
    return data.get("role") == "user" or not data.keys().isdisjoint(("email", "ssn", "dob"))


def _texts(data: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """Each text in `data`, keys and long numbers too, with the field that holds it."""
    if isinstance(data, dict):
        yield from ((str(name), "") for name in data if name not in _STRUCTURE)
    if isinstance(data, dict | list | tuple):
        for value, name in _children(data, field):
            yield from _texts(value, name)
    elif _may_hold_detail(data, field):
        yield str(data), field


def _rewrite(data: Any, change: Callable[[str, str], str], field: str = "") -> Any:
    if isinstance(data, dict | list | tuple):
        values = [_rewrite(value, change, name) for value, name in _children(data, field)]
        if not isinstance(data, dict):
            return values
        keys = [key if key in _STRUCTURE else change(str(key), "") for key in data]
        return dict(zip(keys, values, strict=True))
    if _may_hold_detail(data, field) and (text := change(str(data), field)) != str(data):
        return text
    return data


def _may_hold_detail(value: Any, field: str) -> bool:
    if isinstance(value, str):
        return not (field == "role" and value in _ROLES)
    return type(value) is int and value > 99 and field not in _STRUCTURE


def _identity(kind: str, value: str) -> str:
    """The same for every way of writing one value."""
    if kind == "secret":
        return value
    plain = "".join(_WORD.findall(value.casefold()))
    if kind == "phone":
        return plain[-9:]  # with or without the country and trunk prefixes
    if kind == "address":
        return " ".join(sorted(_WORD.findall(value.casefold())[:2]))
    return value.casefold().replace("%40", "@") if kind in ("email", "ip", "ipv6") else plain


class _Details:
    """The details of one document, and their stand-ins."""

    def __init__(self, keep: Sequence[str]) -> None:
        self.keep = keep
        self.taken: set[str] = set()
        self.used: dict[str, Replaced] = {}
        self._counts: Counter[str] = Counter()
        self._stand_ins: dict[tuple[str, str], str] = {}
        self._spans: dict[tuple[str, str], list[tuple[str, int, int]]] = {}
        self._found: dict[tuple[str, str], Sequence[tuple[str, int, int]]] = {}  # kept values too
        # First word → its offset in a value, that value's length → value → kind.
        self._literals: dict[str, dict[tuple[int, int], dict[str, str]]] = {}
        self._numbers: dict[str, str] = {}
        self._any_case: set[str] = set()  # the others are guesses, which need their capital

    def adopt(self, stand_in: str, value: str) -> None:
        mark = stand_ins.pattern().fullmatch(stand_in)
        if mark and stand_in != value:
            kind = str(mark.lastgroup)
            self.taken.add(stand_in.lower())
            spelled = stand_in.capitalize() if kind in _NAMES else stand_in
            self._stand_ins.setdefault(self._slot(kind, value), spelled)
            self._remember(kind, value)

    def learn_phrase(self, phrase: str) -> None:
        if phrase.strip() and not stand_ins.pattern().fullmatch(phrase.strip()):
            self._remember("word", phrase.strip())

    def learn(self, text: str, key: str) -> None:
        from evaltui.redact.personal import find_details, spelling

        if len(text) < 2 or (text, key) in self._spans:
            return
        self._found[text, key] = find_details(text, key)
        spans = self._spans[text, key] = self._free(text, self._found[text, key])
        for kind, start, end in spans:
            self._remember(kind, text[start:end])
        for kind, start, end in spans:
            for n, name in enumerate(spelling.in_email(text[start:end]) if kind == "email" else ()):
                self._remember("surname" if n else "name", name, capitalised=True)

    def rewrite(self, text: str, key: str) -> str:
        spans = self._spans.get((text, key), [])
        if again := list(self._mentions(text)):
            spans = self._free(text, [*self._found.get((text, key), []), *again])
        pieces, at = [], 0
        for kind, start, end in spans:
            value = text[start:end]
            parts = re.split(r"(\s+)", value) if kind == "word" else [value]
            pieces.append(text[at:start])
            pieces += [part if part.isspace() else self._stand_in(kind, part) for part in parts]
            at = end
        return "".join([*pieces, text[at:]])

    def _slot(self, kind: str, value: str) -> tuple[str, str]:
        return "name" if kind in _NAMES else kind, _identity(kind, value)

    def _stand_in(self, kind: str, value: str) -> str:
        slot = self._slot(kind, value)
        while slot not in self._stand_ins:
            self._counts[kind] += 1
            fresh = stand_ins.KINDS[kind].make(self._counts[kind])
            if fresh.lower() not in self.taken:
                self._stand_ins[slot] = fresh
        stand_in = self._stand_ins[slot]
        self.used.setdefault(stand_in, Replaced(kind, value, stand_in))
        return stand_in.lower() if kind in _NAMES and value[0].islower() else stand_in

    def _remember(self, kind: str, value: str, capitalised: bool = False) -> None:
        """Note a value, to find it again where nothing around it gives it away."""
        if kind in ("phone", "card", "ssn", "id") and len(digits := _identity("id", value)) >= 7:
            self._numbers.setdefault(digits[-9:], kind)
        first = _WORD.search(value)
        if not capitalised:
            self._any_case.add(value.lower())
        if first and (kind == "word" or len(value) > (1 if kind in _NAMES else 3)):
            shapes = self._literals.setdefault(first[0].lower(), {})
            shapes.setdefault((first.start(), len(value)), {}).setdefault(value.lower(), kind)

    def _mentions(self, text: str) -> Iterator[tuple[str, int, int]]:
        from evaltui.redact.personal.spelling import is_mention

        if self._numbers:
            for match in _DIGITS.finditer(text):
                if kind := self._numbers.get(_identity("phone", match[0])):
                    yield kind, *match.span()
        if not self._literals:
            return
        name_end = -2
        for word in _WORD.finditer(text):
            for (offset, length), values in self._literals.get(word[0].lower(), {}).items():
                start = word.start() - offset
                end = start + length
                kind = values.get(text[start:end].lower()) if start >= 0 else None
                whole = not (text[end - 1 : end].isalnum() and text[end : end + 1].isalnum())
                if not kind or not whole:
                    continue
                if kind in _NAMES:
                    sure = text[start].isupper() or text[start:end].lower() in self._any_case
                    if start != name_end + 1 and not (sure and is_mention(text, start, end)):
                        continue
                    name_end = end
                yield kind, start, end

    def _free(self, text: str, spans: Sequence[tuple[str, int, int]]) -> list[tuple[str, int, int]]:
        """In order, without those that overlap an earlier one, a stand-in or a kept value."""
        if not spans:
            return []
        held, kept, loose = (bytearray(len(text)) for _ in range(3))

        def cover(layer: bytearray, start: int, end: int) -> None:
            layer[start:end] = b"\1" * (end - start)

        for mark in stand_ins.find(text):
            cover(loose if mark.lastgroup in (*_NAMES, "word") else held, *mark.span())
        for span in self._kept(text):
            cover(kept, *span)
        free = []
        for kind, start, end in spans:
            # A real address can hold what looks like a name's stand-in: person2@corp.test.
            in_the_way = kind not in ("email", "secret") and loose.find(1, start, end) >= 0
            if in_the_way or held.find(1, start, end) >= 0:
                continue
            cover(held, start, end)
            own = kept[start] and (kind == "address" or kept[end - 1])
            if not own and not self._is_kept(kind, text[start:end]):
                free.append((kind, start, end))
        return sorted(free, key=lambda span: span[1])

    def _kept(self, text: str) -> Iterator[tuple[int, int]]:
        for value in self.keep:
            if value and not value.startswith("@"):
                whole = rf"(?<![\w.@+-]){re.escape(value)}(?![\w@]|\.\w)"
                yield from (match.span() for match in re.finditer(whole, text, re.IGNORECASE))

    def _is_kept(self, kind: str, value: str) -> bool:
        return any(
            value.lower().endswith(kept.lower())
            if kept.startswith("@") and kind == "email"
            else _identity(kind, kept) == _identity(kind, value)
            for kept in self.keep
        )
