"""What the gate tells a CI log, a pull request and a test viewer. None of it is personal."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from evaltui import records
from evaltui.checks.pipeline import assess
from evaltui.checks.short_answers import is_short
from evaltui.golden.gate import junit
from evaltui.golden.gate.cases import GatedRun, Outcome
from evaltui.golden.gate.gate import Gate
from evaltui.model import Case
from evaltui.redact.redactor import Redactor, holds_detail
from evaltui.render import markdown
from evaltui.render.amounts import count
from evaltui.render.document import Cell, Document, Section, Tone
from evaltui.store import cases
from evaltui.stored import StoredCase
from evaltui.text import shown
from evaltui.text.safe import one_line

MOST_LISTED = 50  # in each group. The JSON and the JUnit file name every case.
MOST_EXPLAINED = 1000  # in the JUnit file; taking personal details out of a case is slow
_ID_BATCH = 500
_ID_WORD = re.compile(r"(?<![^\W_])(?:[^\W\d_]{3,}|\d{7,})(?![^\W_])")
_COMMON = 100  # ids that share a word: it is their prefix
_T = TypeVar("_T")


class Entry(NamedTuple):
    id: str
    question: str = ""
    why: str = ""


class Group(NamedTuple):
    title: str
    tone: Tone
    size: int
    entries: list[Entry]


class GateReport:
    def __init__(self, gate: Gate, redactor: Redactor) -> None:
        self.gate, self._redactor = gate, redactor
        self._entries: dict[int, Entry] = {}
        self._held = [] if gate.terms.kpis_only else gate.outcomes  # the cases that can fail it
        texts = [gate.name, gate.notes, [(c.name, c.detail) for c in gate.conditions]]
        self.name, self.notes, said = redactor.data(texts)[0]
        self.conditions = [
            (name, condition.holds, detail)
            for (name, detail), condition in zip(said, gate.conditions, strict=True)
        ]

    @cached_property
    def totals(self) -> dict[str, int]:
        verdicts = Counter[str](outcome.verdict for outcome in self.gate.outcomes)
        kinds = {"passed": "pass", "failed": "fail", "unchecked": "unchecked"}
        return {name: verdicts[verdict] for name, verdict in kinds.items()}

    @property
    def summary(self) -> str:
        return ", ".join(f"{number:,} {name}" for name, number in self.totals.items())

    def groups(self) -> list[Group]:
        groups = []
        for title, tone, outcomes in self._grouped().values():
            worst = _worst(outcomes, MOST_LISTED)
            entries = [
                entry._replace(id=_numbered(entry.id, outcome))
                for outcome, entry in zip(worst, self._explain(worst), strict=True)
            ]
            groups.append(Group(title, tone, len(outcomes), entries))
        missing = [Entry(name) for name in self._ids(self.gate.missing[:MOST_LISTED])]
        groups.append(Group("No answer in this run", "bad", len(self.gate.missing), missing))
        return [group for group in groups if group.size]

    def as_json(self) -> dict[str, Any]:
        gate = self.gate
        return {
            "run": self.name,
            "holds": gate.holds,
            "cases": len(gate.outcomes),
            **self.totals,
            "pass_rate": gate.pass_rate(gate.outcomes),
            "conditions": [
                {"name": name, "holds": holds, "detail": detail}
                for name, holds, detail in self.conditions
            ],
            **{
                key: list(dict.fromkeys(self._names(outcomes)))
                for key, (_, _, outcomes) in self._grouped().items()
            },
            "missing": self._ids(gate.missing),
            "notes": self.notes,
        }

    def as_markdown(self) -> str:
        holds = self.gate.holds
        rows = [
            [Cell("✓" if held else "✗"), Cell(name), Cell(detail)]
            for name, held, detail in self.conditions
        ]
        sections = [Section("Conditions", ["", "Condition", "Result"], rows, prose=True)]
        for group in self.groups():
            rows = [[Cell(text) for text in entry] for entry in group.entries]
            more = [f"And {group.size - len(rows):,} more."] if group.size > len(rows) else []
            title = f"{group.title} ({group.size:,})"
            sections.append(Section(title, ["Case", "Question", "Why"], rows, more, prose=True))
        verdict = Cell("the gate passes" if holds else "the gate fails")
        return markdown.render(
            Document(self.name, "", verdict, f"{self.summary}.", [], [], self.notes, sections)
        )

    def as_junit(self) -> list[junit.Suite]:
        conditions = [
            junit.Check(name, "passed" if holds else "failure", detail)
            for name, holds, detail in self.conditions
        ]
        return [
            junit.Suite(f"{self.name} gate", conditions),
            junit.Suite(self.name, self._checks()),
        ]

    def _checks(self) -> Iterator[junit.Check]:
        gate, outcomes = self.gate, self._held
        known = {outcome.row for outcome in gate.changes.known} if gate.changes else set()
        self._explain(_worst((o for o in outcomes if not gate.passes(o)), MOST_EXPLAINED))
        latencies = gate.source.latencies(outcomes) if gate.source else ()
        for outcome, name, ms in zip(outcomes, self._names(outcomes), latencies, strict=True):
            entry = self._entries.get(outcome.row, Entry(name, why=outcome.verdict))
            status: junit.Status = "error" if outcome.call_failed else "failure"
            why = entry.why
            if outcome.verdict == "pass":
                status = "passed"
            elif outcome.row in known:
                status, why = "skipped", f"Known from the baseline: {why}"
            elif outcome.verdict == "unchecked":
                # It is a failure only where it alone is enough to fail the gate.
                blocks = not gate.passes(outcome) and (gate.terms.every_case or gate.changes)
                status = "failure" if blocks else "skipped"
            seconds = None if ms is None else ms / 1000
            details = f"{why}\nQuestion: {entry.question}" if entry.question else why
            yield junit.Check(_numbered(name, outcome), status, why, details, seconds)

    def _grouped(self) -> dict[str, tuple[str, Tone, Sequence[Outcome]]]:
        """By their keys in the JSON."""
        gate, changes = self.gate, self.gate.changes

        def having(verdict: str, outcomes: Sequence[Outcome]) -> list[Outcome]:
            return [outcome for outcome in outcomes if outcome.verdict == verdict]

        groups: dict[str, tuple[str, Tone, Sequence[Outcome]]] = {}
        if changes:
            groups["broken"] = "Newly broken", "bad", changes.broken
            groups["new_failures"] = "Failing, and new", "bad", having("fail", changes.new)
            groups["known_failures"] = "Known failures", "dim", having("fail", changes.known)
            groups["fixed"] = "Fixed", "good", changes.fixed
        else:
            groups["failures"] = "Failing", "bad", having("fail", self._held)
        title = "Unchecked, and allowed" if gate.terms.allow_unchecked else "Unchecked"
        groups["unchecked_cases"] = title, "warn", having("unchecked", self._held)
        differing = [o for o in self._held if o.people and o.people != o.automatic]
        groups["people_differ"] = "People judged otherwise", "warn", differing
        return groups

    def _names(self, outcomes: Sequence[Outcome]) -> Iterator[str]:
        """Their ids. One can hold a name or a number that only its case gives away."""
        source = self.gate.source
        for some in _batches(outcomes):
            assert source
            ids = source.ids(some)
            telling = {
                outcome.row: words
                for outcome, words in zip(some, map(_words, ids), strict=True)
                if outcome.row not in self._entries and not self._common_words.issuperset(words)
            }
            loaded = cases.load(source.ws.db, telling)
            rows = {s.row for s in loaded if self._may_give_away(s.case, telling[s.row])}
            self._explain([outcome for outcome in some if outcome.row in rows])
            for outcome, name in zip(some, self._ids(ids), strict=True):
                yield self._entries[outcome.row].id if outcome.row in self._entries else name

    def _may_give_away(self, case: Case, words: Sequence[str]) -> bool:
        """Whether the rest of the case may show these words of its id to be personal."""
        rest = replace(case, id="")
        said = _mentioned(records.encode(rest).decode(), words)
        if self._common_words.issuperset(said):
            return False
        # Many cases repeat their serial number, and redacting them all would take minutes.
        numbers = all(map(str.isdigit, said))
        return not numbers or holds_detail(rest, lambda text: bool(_mentioned(text, said)))

    @cached_property
    def _common_words(self) -> set[str]:
        """The words and long numbers that many ids have."""
        source, counts = self.gate.source, Counter[str]()
        for some in _batches(self.gate.outcomes):
            assert source
            counts.update(_words(" ".join(source.ids(some))))
        return {word for word, times in counts.items() if times >= _COMMON}

    def _ids(self, ids: Sequence[str]) -> list[str]:
        return [name for some in _batches(ids) for name in self._redactor.data(list(some))[0]]

    def _explain(self, outcomes: Sequence[Outcome]) -> list[Entry]:
        source = self.gate.source
        if source and (new := [o for o in outcomes if o.row not in self._entries]):
            loaded = source.load([outcome.row for outcome in new])
            for outcome, name, (stored, _) in zip(new, source.ids(new), loaded, strict=True):
                self._entries[outcome.row] = self._entry(outcome, name, stored, source)
        return [self._entries[outcome.row] for outcome in outcomes]

    def _entry(self, outcome: Outcome, name: str, stored: StoredCase, source: GatedRun) -> Entry:
        assert stored.assessment
        failures = stored.assessment.failures
        case, (name, *failures), replaced = self._redactor.case_with(stored.case, [name, *failures])
        if replaced and failures:
            # A failure may quote half of an address, which is no longer found as one. So the
            # reasons are worked out again, from text that never held it.
            failures = assess(case, source.rules).failures or ["failed over a personal detail"]
        parts = failures
        if outcome.automatic == "unchecked":
            parts = [remedy(case, answers_entry=outcome.entry is not None)]
        if outcome.people and outcome.people != outcome.automatic:
            parts = [f"people {outcome.people}ed it", *(parts or ["the checks passed it"])]
        return Entry(name, one_line(shown.question(case), 80), one_line("; ".join(parts), 500))


def _worst(outcomes: Iterable[Outcome], most: int) -> list[Outcome]:
    return heapq.nlargest(most, outcomes, key=lambda outcome: outcome.severity)


def _batches(items: Sequence[_T]) -> Iterator[Sequence[_T]]:
    return (items[at : at + _ID_BATCH] for at in range(0, len(items), _ID_BATCH))


def _words(name: str) -> list[str]:
    return _ID_WORD.findall(name.lower())


def _numbered(name: str, outcome: Outcome) -> str:
    return f"{name} #{outcome.repeat}" if outcome.repeat else name


def _mentioned(text: str, words: Sequence[str]) -> list[str]:
    """Those of them that the text has, in any case or grouping."""
    text = text.lower()
    for sign in " ().-":
        text = text.replace(sign, "")
    return [word for word in words if word[-9:] in text]


def remedy(case: Case, answers_entry: bool) -> str:
    """What would give an unchecked case a verdict."""
    if broken := [name for name, score in case.scores.items() if score.error]:
        return f"{broken[0]} gave no score: judge it again"
    if case.expect and case.expect.facts:
        return "its facts need a judge: run with --judge facts"
    if not answers_entry and (name := next(_numeric(case), None)):
        return f"its scores have no pass bar: add one, such as --pass '{name}>=…'"
    where = " in the golden file" if answers_entry else ""
    if case.reference and all(map(is_short, case.reference)):
        return f"not plainly the short reference: add expect.must_include{where}, or a judge"
    return f"nothing says what is right: add an expectation{where}, or a judge"


def _numeric(case: Case) -> Iterator[str]:
    return (name for name, score in case.scores.items() if score.value is not None)


class GateResult(Struct):
    """What `gate --json` prints."""

    holds: bool
    runs: list[dict[str, Any]]


def result_of(reports: Sequence[GateReport]) -> GateResult:
    holds = all(report.gate.holds for report in reports)
    return GateResult(holds, [report.as_json() for report in reports])


def headline(reports: Sequence[GateReport]) -> str:
    failing = sum(not report.gate.holds for report in reports)
    if len(reports) == 1 or not failing:
        return "The gate fails." if failing else "The gate passes."
    return f"The gate fails for {failing} of {count(len(reports), 'run')}."
