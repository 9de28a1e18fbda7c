"""Find the entry that a result answers, although the result holds real values and the entry
holds stand-ins."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from evaltui.golden.entry import MARK, Entry, Parts, asked, parts, spaced
from evaltui.model import Case
from evaltui.records import to_text
from evaltui.redact import stand_ins

_NO_ANCHOR = ""
_CROWD = 8  # more entries with one question ("Summarise this") are looked up by their context
_OPENING = 24
_QUESTION_NAMES = frozenset(("input", "question", "query", "user_input", "message", "prompt"))


class Match(NamedTuple):
    entry: Entry
    values: dict[str, str]  # what each stand-in is in the result


class _Fit(NamedTuple):
    """How well an entry fits a result. The earlier fields count for more."""

    marked: bool  # the result says that it answers this entry
    all_agree: bool
    agreeing: int  # of the system prompt, the context and the variables
    same_id: bool
    verbatim: bool


class Index:
    """Entries by their exact question, and those with stand-ins by one rare word as well."""

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._exact: dict[str, tuple[Entry, ...]] = {}
        self._anchored: dict[str, tuple[tuple[str, Entry], ...]] = {}
        self._crowds: dict[str, dict[str, list[Entry]]] = {}  # made when first needed
        self._named: dict[str, Entry] = {}
        self._promoted: dict[str, Entry] = {}
        self._doubled: frozenset[str] = frozenset()  # ids
        for entry in entries:
            self.add(entry)

    def copy(self) -> "Index":
        index = Index()
        index._exact, index._anchored = self._exact.copy(), self._anchored.copy()
        index._named, index._promoted = self._named.copy(), self._promoted.copy()
        index._doubled = self._doubled
        return index

    def add(self, entry: Entry) -> None:
        anchored = self._anchored
        if entry.id in self._named:
            self._doubled |= {entry.id}
        self._named[entry.id] = entry
        if entry.asked in self._crowds:
            self._crowds[entry.asked].setdefault(_crowd_key(entry), []).append(entry)
        self._promoted[str(entry.origin.get("digest"))] = entry
        self._exact[entry.asked] = (*self._exact.get(entry.asked, ()), entry)
        words, longest = _literal(entry.asked)
        if words:
            word = min(words, key=lambda w: (len(anchored.get(w, ())), -len(w), w))
            anchored[word] = (*anchored.get(word, ()), (longest, entry))

    def remove(self, entry: Entry) -> None:
        self._named.pop(entry.id, None)
        if entry.asked in self._crowds:
            self._crowds[entry.asked][_crowd_key(entry)].remove(entry)
        self._promoted.pop(str(entry.origin.get("digest")), None)
        self._exact[entry.asked] = tuple(e for e in self._exact[entry.asked] if e is not entry)
        for word in self._anchored.keys() & _literal(entry.asked)[0]:
            self._anchored[word] = tuple(i for i in self._anchored[word] if i[1] is not entry)

    def asking(self, question: str, case: Case) -> list[Match]:
        """The entries with this question. Where there are many, those that may fit the case."""
        entries: Sequence[Entry] = self._exact.get(question, ())
        if len(entries) > _CROWD and (setting := parts(case).setting):
            if question not in self._crowds:
                crowd: dict[str, list[Entry]] = {}
                for entry in entries:
                    crowd.setdefault(_crowd_key(entry), []).append(entry)
                self._crowds[question] = crowd
            crowd = self._crowds[question]
            entries = [e for key in {setting, setting[:_OPENING], ""} for e in crowd.get(key, ())]
            named = self._by_name(case)
            entries += [named] if named and named.asked == question else []
        found = [Match(entry, {}) for entry in entries]
        return [*found, *self._aligned(question)] if self._anchored else found

    def exactly(self, redacted: Case) -> Entry | None:
        wanted = parts(redacted)
        return next((e for e, _ in self.asking(wanted.asked, redacted) if e.parts == wanted), None)

    def doubles(self, entry: Entry) -> list[Entry]:
        """It, last, and the lines that no result can tell from it, as a merge leaves them."""
        asking = self._exact[entry.asked] if entry.id in self._doubled else ()
        same = [e for e in asking if e.id == entry.id and e is not entry and e.parts == entry.parts]
        return [*same, entry]

    def _by_name(self, case: Case) -> Entry | None:
        return self._named.get(str(case.meta.get(MARK))) or self._named.get(case.id)

    def promoted_from(self, digest: str) -> Entry | None:
        """The entry made from this very answer, however it has been edited since."""
        return self._promoted.get(digest)

    def may_find(self, case_id: str, question: str) -> bool:
        """If not, `find` has nothing for a case of this id and input, without mark or variables."""
        question = spaced(question)
        known = case_id in self._named or question in self._exact
        return known or bool(self._anchored and any(self._aligned(question)))

    def find(self, case: Case, strict: bool = False) -> Match | None:
        """With `strict`, an author's id does not make up for a different context."""
        found = self.asking(asked(case), case) or self._inside_prompt(case, strict)
        if not found:
            return None
        own = parts(case)
        fitting = [(fit, m) for m in found if (fit := _fit(case, own, *m, strict)) is not None]
        if not fitting:
            return None
        best_fit = max(fit for fit, _ in fitting)
        best, *tied = (match for fit, match in fitting if fit == best_fit)
        # A bare question that fits several entries equally well answers none of them.
        unclear = tied and tied[0].entry.parts != best.entry.parts
        return None if unclear and not best_fit.all_agree else best

    def _inside_prompt(self, case: Case, strict: bool) -> list[Match]:
        """Another tool's input is often a whole prompt, with the question filled into it."""
        for name in _QUESTION_NAMES.intersection(case.variables) if case.variables else ():
            if found := self.asking(spaced(str(case.variables[name])), case):
                return found
        entry = self._by_name(case)
        vouched = MARK in case.meta or not (strict or case.auto_id or case.id.isdigit())
        if not (entry and vouched):
            return []
        question = asked(case)  # a file of ids and answers has none
        return [Match(entry, {})] if not question or entry.asked in question else []

    def _aligned(self, question: str) -> Iterator[Match]:
        for word in sorted(self._anchored.keys() & {_NO_ANCHOR, *question.split()}):
            for longest, entry in self._anchored[word]:
                if longest in question and (values := stand_ins.align(entry.asked, question)):
                    yield Match(entry, values)


def _crowd_key(entry: Entry) -> str:
    """As much of its setting as a matching case is sure to share."""
    setting, hidden_from = entry.parts.setting, entry.first_stand_in
    if hidden_from is None:
        return setting
    return setting[:_OPENING] if hidden_from >= _OPENING else ""


def _literal(question: str) -> tuple[set[str], str]:
    """The words, and the longest stretch, that redaction left alone. No words if it left all."""
    if not stand_ins.find(question):
        return set(), ""
    marked = stand_ins.pattern().sub("\1", question)
    words = {word for word in marked.split() if "\1" not in word}
    return words or {_NO_ANCHOR}, max(marked.split("\1"), key=len)


def _agree(entry: Entry, case: Case) -> bool:
    """Tools add variables of their own, so only those that both have can tell cases apart."""
    ours = entry.case().variables
    return all(
        stand_ins.align(to_text(ours[name]), to_text(case.variables[name])) is not None
        for name in ours.keys() & case.variables.keys()
    )


def _fit(case: Case, own: Parts, entry: Entry, values: dict[str, str], strict: bool) -> _Fit | None:
    """How well an entry with the same question fits; None if it does not. Adds to `values`."""
    marked = case.meta.get(MARK) == entry.id
    same_id = case.id == entry.id and not case.auto_id
    # Files number their cases alike, so a bare number proves nothing.
    vouched = marked or (same_id and not strict and not case.id.isdigit())
    verbatim, agreeing = not values, 0
    # A question that was typed in may meet any context, but a promoted one had its own.
    one_sided = bool(own.context) != bool(entry.parts.context)
    if strict and one_sided and "run" in entry.origin and not (marked or same_id):
        return None
    for ours, theirs in zip(entry.parts[1:], own[1:], strict=True):
        aligned = stand_ins.align(ours, theirs)
        if aligned is not None:
            values.update(aligned | values)
            agreeing += 1
        elif (
            ours
            and theirs
            and not vouched
            and not (ours is entry.parts.variables and _agree(entry, case))
        ):
            return None
    return _Fit(marked, agreeing == 3, agreeing, same_id, verbatim)
