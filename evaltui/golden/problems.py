"""What is wrong with a golden set, and how two versions of one differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from rapidfuzz import fuzz

from evaltui.golden.entry import Entry, Record, asked, spaced, wording_of
from evaltui.golden.similar import NEAR, Neighbours, likeness, same_setting
from evaltui.golden.snapshot import GoldenSet
from evaltui.model import Case
from evaltui.redact import stand_ins
from evaltui.redact.redactor import Redactor, summary

_QUOTABLE = 6  # words; a shorter question turns up inside longer texts by chance


class Fault(Struct):
    kind: str
    id: str
    message: str
    other: str | None = None
    fails: bool = True  # else it is only pointed out


def duplicates(entries: Sequence[Entry]) -> Iterator[Fault]:
    neighbours = Neighbours(entries)
    place = {entry: number for number, entry in enumerate(entries)}
    ids: dict[str, Entry] = {}
    cases: dict[tuple[str, ...], Entry] = {}
    for entry in entries:
        if ids.setdefault(entry.id, entry) is not entry:
            yield Fault("duplicate_id", entry.id, "Two cases have this id.", entry.id)
        # Words alone would make "2+2" the same as "2-2".
        spelled = (" ".join(part.casefold().split()).rstrip(" .?!") for part in entry.parts)
        first = cases.setdefault(tuple(spelled), entry)
        if first is not entry:
            yield Fault("duplicate", entry.id, f"The same case as {first.id}.", first.id)
            continue
        for other in neighbours.possible(entry.wording):
            earlier = place[other] < place[entry]
            if earlier and likeness(entry.wording, other.wording) and same_setting(entry, other):
                message = f"Nearly the same as {other.id}."
                yield Fault("near_duplicate", entry.id, message, other.id, fails=False)
                break


def personal_details(entries: Sequence[Entry], redactor: Redactor) -> Iterator[Fault]:
    """Names the kinds and the fields, and never the values: this ends up in CI logs."""
    for entry in entries:
        redacted, replaced = redactor.data(entry.record)
        if replaced:
            fields = [key for key, value in redacted.items() if entry.record.get(key) != value]
            message = f"{summary(replaced)} in {', '.join(fields)}."
            yield Fault("personal_details", str(redacted.get("id", entry.id)), message)


def only_guards(entries: Sequence[Entry], judged: bool) -> Iterator[Fault]:
    for entry in entries:
        if entry.needs_short_answer and not judged:
            message = "Only an answer of five words or fewer can pass it without a judge."
            yield Fault("needs_judge", entry.id, message, fails=False)
        elif entry.only_guards:
            case = entry.case()
            if (judged and (case.reference or entry.note or case.context)) or entry.expect.facts:
                continue
            if case.reference and not case.expect and not case.known_bad:
                message = "Only a judge can pass it against its reference."
                yield Fault("needs_judge", entry.id, message, fails=False)
            else:
                has = "only guards" if case.expect or case.known_bad else "no expectation"
                yield Fault("only_guards", entry.id, f"It has {has}, so no answer can pass.")


def overlaps(
    golden: GoldenSet, tuning: Iterable[Case], redactor: Redactor, name: str
) -> Iterator[Fault]:
    """Each entry whose question is in the tuning data, with its best match there."""
    neighbours = Neighbours(golden.entries)
    best: dict[Entry, tuple[float, str]] = {}
    for number, case in enumerate(tuning, 1):
        where = f"case {number:,}" if case.auto_id or not case.id else case.id
        turns = [] if isinstance(case.input, str) else case.input
        for text in {asked(case), *(turn.content for turn in turns if turn.role == "user")}:
            for entry, score in _matches(golden, neighbours, case, text, redactor):
                if score > best.get(entry, (0,))[0] and _shares_sources(entry, case, text):
                    best[entry] = score, where
    for entry in golden.entries:
        if entry in best:
            score, where = best[entry][0], redactor.text(best[entry][1])
            if score == 100:
                yield Fault("overlap", entry.id, f"Also in {name}, {where}.", where)
            else:
                message = f"{score:.0f}% like {name}, {where}."
                yield Fault("near_overlap", entry.id, message, where)


def _matches(
    golden: GoldenSet, neighbours: Neighbours, case: Case, text: str, redactor: Redactor
) -> Iterator[tuple[Entry, float]]:
    yield from ((entry, 100) for entry, _ in golden.index.asking(spaced(text), case))
    wording, masked = wording_of(text), None
    yield from ((entry, 100) for entry in neighbours.exact(wording) if wording)
    for entry in neighbours.possible(wording):
        score = likeness(entry.wording, wording)
        if stand_ins.find(entry.asked):
            masked = masked or wording_of(redactor.text(text))
            score = max(score, likeness(entry.wording, masked))
        if not score and _QUOTABLE <= entry.wording.count(" ") + 1 <= 300:
            # Tuning prompts often wrap the question in a template.
            around = masked or wording
            if len(around) > len(entry.wording):
                score = min(99, fuzz.partial_ratio(entry.wording, around, score_cutoff=NEAR + 4))
        if score:
            yield entry, score


def _shares_sources(entry: Entry, case: Case, text: str) -> bool:
    """ "Summarise this" over another document is no overlap, but a real question is, whatever was
    retrieved for it."""
    if not (entry.parts.context and case.context) or "?" in text or len(text.split()) >= _QUOTABLE:
        return True
    theirs = "\n\n".join(passage.text for passage in case.context)
    return bool(likeness(wording_of(entry.parts.context), wording_of(theirs)))


class Difference(Struct):
    change: Literal["added", "removed", "changed"]
    id: str
    before: Record  # for a changed case, only the fields that differ, as "expect.must_include"
    after: Record


def differences(old: GoldenSet, new: GoldenSet) -> list[Difference]:
    """Cases pair by id, else by input and context, so a renamed case is one change."""
    left = dict.fromkeys(old.entries)
    partners: dict[Entry, Entry] = {}
    for key in (lambda e: (e.id, e.parts), lambda e: e.id, lambda e: e.parts):
        waiting = defaultdict(list)
        for entry in left:
            waiting[key(entry)].append(entry)
        for entry in new.entries:
            if entry not in partners and waiting[key(entry)]:
                partners[entry] = waiting[key(entry)].pop(0)
                del left[partners[entry]]
    found = []
    for entry in new.entries:
        if entry not in partners:
            found.append(Difference("added", entry.id, {}, entry.record))
        elif partners[entry].record != entry.record:
            was, now = _flat(partners[entry].record), _flat(entry.record)
            before = {key: value for key, value in was.items() if now.get(key) != value}
            after = {key: value for key, value in now.items() if was.get(key) != value}
            found.append(Difference("changed", entry.id, before, after))
    return found + [Difference("removed", entry.id, entry.record, {}) for entry in left]


def _flat(record: Record) -> Record:
    flat: Record = {}
    for key, value in record.items():
        nested = isinstance(value, dict) and key != "input"
        flat |= {f"{key}.{k}": v for k, v in value.items()} if nested else {key: value}
    return flat
