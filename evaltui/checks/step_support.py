"""Arguments and numbers in a run's steps that nothing before them supplied."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

from evaltui.checks import numbers
from evaltui.checks.numbers.wording import as_hint
from evaltui.checks.structure import as_data
from evaltui.checks.subject import MOST_FINDINGS, Subject, at_step
from evaltui.checks.tools import name_words
from evaltui.model import Case, Finding, Span
from evaltui.records import to_text
from evaltui.text import shown
from evaltui.text.numbers import find_numbers
from evaltui.text.safe import one_line
from evaltui.text.transcript import Path, Step, Transcript, arguments, leaves, path_text

Kind = Literal["id", "amount", "address"]
_IDS = frozenset(
    ("id", "ids", "number", "numbers", "no", "code", "ref", "reference", "sku", "iban")
)
_IDS |= {"account", "phone", "zip", "zipcode", "postcode"}
# The caller makes these up by design.
_FRESH = frozenset(("idempotency", "request", "trace", "call", "line", "page", "thought"))
_FRESH |= {"step", "exit", "status", "country", "language", "currency", "error", "task", "todos"}
_AMOUNTS = frozenset(("amount", "price", "total", "cost", "fee", "refund", "balance", "payment"))
_STREETS = frozenset(("address", "street"))
_TOKEN = re.compile(r"#?(?=\D*\d)[\w./:+-]{2,80}|\+?[\d() -]{7,20}|[A-Z]{6,12}")
_EMAIL = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+")
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_GROUPING = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_UNSEEN = re.compile(r"\[(?:image|audio|video|file|document)\]")
_MOST_TERMS = 12  # amounts whose every sum is tried
_MOST_TURNS = 10  # with a number that is not plainly there; each costs a reading of the whole run


class _Supplied:
    """All that the agent has been told so far. What it said itself is no evidence."""

    def __init__(self, case: Case) -> None:
        self.texts: list[str] = []
        self.is_complete = bool(case.input)  # nothing that it saw is left out of the log
        self._figures: set[float] = set()  # plain digits, which are quick to find
        self._values: set[float] = set()
        self._scanned_count = self._read_count = 0
        for passage in case.context:
            self.add(passage.text)
        if case.variables:
            self.add(to_text(case.variables))

    def add(self, text: str) -> None:
        self.texts.append(text)
        self.is_complete &= not _UNSEEN.search(text)

    def has_text(self, text: str) -> bool:
        """In any case or grouping, but not as the start of a longer number."""
        if any(_holds(each, text) for each in reversed(self.texts)):
            return True
        spread = re.compile(r"[\W_]{0,2}".join(map(re.escape, _squeeze(text))) + r"(?!\d)", re.I)
        return any(map(spread.search, self.texts))

    def has_figure(self, figure: str) -> bool:
        for text in self.texts[self._scanned_count :]:
            self._figures.update(map(float, _FIGURE.findall(_GROUPING.sub("", text))))
        self._scanned_count = len(self.texts)
        return float(figure.lstrip("-")) in self._figures

    def values(self) -> list[float]:
        for text in self.texts[self._read_count :]:
            self._values.update(abs(number.value) for number in find_numbers(text))
        self._read_count = len(self.texts)
        return sorted(self._values)


def _holds(text: str, part: str) -> bool:
    at = text.find(part)
    return at >= 0 and not text[at + len(part) : at + len(part) + 1].isdigit()


def _squeeze(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text.casefold())


def _walk(subject: Subject) -> Iterator[tuple[Step, _Supplied]]:
    """The agent's own turns and calls, each with what it had been told by then."""
    run, supplied = subject.run, _Supplied(subject.case)
    first = run.own[0].number if run.own else len(run.steps) + 1
    unanswered = len(run.messages)  # the message of the first call whose result is not logged
    for step in run.steps:
        if step.kind not in ("agent", "call"):
            supplied.add(step.text)
            continue
        supplied.is_complete &= step.message <= unanswered
        if step.number >= first and supplied.is_complete:
            yield step, supplied
        if step.kind == "call" and not step.partner:
            unanswered = min(unanswered, step.message)


def unsupported_arguments(subject: Subject) -> Iterator[Finding]:
    return islice(_unsupported_arguments(subject), MOST_FINDINGS)


def _unsupported_arguments(subject: Subject) -> Iterator[Finding]:
    seen: set[str] = set()
    for step, supplied in _walk(subject):
        if step.call is None:
            continue
        for path, value in leaves(step.call.arguments):
            kind, said = _kind(path, value), to_text(value)
            if kind is None or said in seen:
                continue
            seen.add(said)
            if kind != "amount":
                is_sure = kind == "id" or "@" in said
                if _is_given(said, supplied, whole=is_sure):
                    continue
            elif supplied.has_figure(said) or _follows(abs(float(value)), supplied.values()):
                continue
            else:
                # Among many figures, it may be a longer sum than we follow.
                is_sure = len(supplied.values()) <= _MOST_TERMS
            name = one_line(path_text(path), 60)
            finding = Finding(
                message=f'Step {step.number}: nothing before it gives the {name} "{said}".',
                label=f"{name} {said} came from nowhere",
                strength=0.8 if is_sure else 0.25,
                quiet=not is_sure,
            )
            places = [(a.start, a.end) for a in arguments(step.call) if a.path == path]
            yield at_step(finding, step, places)


def _kind(path: Path, value: Any) -> Kind | None:
    keys = [key for key in path if isinstance(key, str)]
    words = [word for word in name_words(keys[-1]) if not word.isdigit()] if keys else []
    if not words or type(value) not in (str, int, float) or len(said := str(value)) > 120:
        return None
    if _EMAIL.fullmatch(said):
        return "address"
    if words[-1] in _AMOUNTS:
        is_filter = words[0] in ("min", "max")
        return "amount" if _FIGURE.fullmatch(said.removeprefix("-")) and not is_filter else None
    if words[-1] in _IDS and _TOKEN.fullmatch(said):
        is_fresh = not _FRESH.isdisjoint([*words, *name_words(keys[0])])
        return None if is_fresh or len(_squeeze(said)) < 2 + said.isdigit() else "id"
    return "address" if words[-1] in _STREETS and re.search(r"\d", said) else None


def _is_given(said: str, supplied: _Supplied, whole: bool) -> bool:
    if not whole:  # a street is spelled in many ways, but its numbers are not
        return all(map(supplied.has_text, re.findall(r"\d+", said)))
    # A prefix that the tool asks for, such as a country's code, may be the agent's own.
    digits = re.sub(r"\A[^\W\d]{0,12}[#_-]?|\A#[A-Z]?", "", said)
    bare = _squeeze(said)[-9:] if said.startswith("+") else digits
    return supplied.has_text(said) or (
        len(bare) >= 4 and bare.isdigit() and supplied.has_text(bare)
    )


def _follows(amount: float, values: list[float]) -> bool:
    """Whether it is given, also in cents, or is a sum, difference, product or share of what is."""

    def has(value: float) -> bool:
        at = bisect_left(values, value - 0.006)
        return at < len(values) and values[at] <= value + 0.006

    if not amount or has(amount) or has(amount / 100) or has(amount * 100):
        return True
    for value in filter(None, values):
        others = amount - value, amount + value, amount / value, 100 * amount / value
        if any(map(has, others)) or has(abs(100 - 100 * amount / value)):
            return True
    sums = {0.0}
    for value in values if len(values) <= _MOST_TERMS else ():
        sums |= {round(total + value, 2) for total in sums}
    return round(amount, 2) in sums


def unsupported_numbers(subject: Subject) -> list[Finding]:
    """In the answer and, in a run, in every turn that led to it."""
    found = numbers.find(subject)
    if subject.is_agent_run:
        said = {subject.output[finding.start : finding.end] for finding in found}
        found += islice(_numbers_on_the_way(subject, said), MOST_FINDINGS - len(found))
        counts = _counts(subject.run) if found else set()
        for finding in found:
            text = shown.field_text(subject.case, finding.field or "output", finding.index)
            if text[finding.start : finding.end] in counts:
                as_hint(finding)
    return found


def _counts(run: Transcript) -> set[str]:
    """What an agent may have counted: the rows of a result, or some items of a list."""
    counts: set[int] = set()
    for step in run.steps:
        if step.kind == "result":
            data = as_data(step.text)
            for path, value in leaves(data):
                counts.update(key + 1 for key in path if isinstance(key, int))
                if isinstance(value, str) and (rows := value.strip().count("\n")):
                    counts.update((rows, rows + 1))  # with a heading, or without
    return set(map(str, counts))


def _numbers_on_the_way(subject: Subject, said: set[str]) -> Iterator[Finding]:
    """Each turn is held against what came before it. A number in `said` is marked already."""
    run, answer = subject.run, subject.run.answer
    doubtful = (
        step
        for step, supplied in _walk(subject)
        if step.kind == "agent" and step is not answer
        if not all(supplied.has_figure(f) for f in _figures(step.text))
    )
    for step in islice(doubtful, _MOST_TURNS):
        earlier = Case(
            input=run.messages[: step.message],
            output=step.text,
            context=subject.case.context,
            expect=subject.case.expect,
            whole_run=True,
        )
        for finding in numbers.find(Subject(earlier, subject.rules)):
            number = step.text[finding.start : finding.end]
            if not finding.quiet and number not in said:
                said.add(number)
                finding.message = f"Step {step.number}: {finding.message}"
                finding.evidence = _in_transcript(finding.evidence, Transcript(earlier))
                yield at_step(finding, step, [(finding.start, finding.end)])


def _figures(text: str) -> set[str]:
    """Those worth a closer look: not the numbers of a list, nor the parts of a date or a time."""
    found = re.findall(r"(?<![\w:/.,-])\d[\d,]*(?:\.\d+)?(?![\w:/-]|[.,]\d)", text)
    return {figure.replace(",", "") for figure in found if len(figure.rstrip(",")) > 1}


def _in_transcript(span: Span | None, run: Transcript) -> Span | None:
    if span is None or span.field == "context":
        return span
    if place := run.place(span.field, span.index, span.start):
        return place[0].span(place[1], place[1] + span.end - span.start)
    return None
