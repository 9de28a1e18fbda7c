"""The guards that a wrong answer brings to its entry. A right answer has to meet each of them."""

import re
from collections.abc import Iterable, Iterator, Sequence

from evaltui import records
from evaltui.checks.registry import EXPECTATION, check_of
from evaltui.checks.rules import Rules
from evaltui.golden.entry import Entry, Record, as_list, expectations
from evaltui.golden.record_edits import union, without
from evaltui.model import Case, Finding
from evaltui.text import shown
from evaltui.text.keywords import from_prose, says
from evaltui.text.sources import sources

FROM_FINDINGS = "firm"  # in `origin`: no phrase among its guards came from a hint
_MOST_PHRASES = 8
_UNIT = re.compile(
    r"[ -](?!(?:and|or|to|in|on|at|of|for|is|are|was|if|but|the|with|from|by|as)\b)[^\W\d_]{2,20}\b"
)


def guarding(findings: Iterable[Finding]) -> list[Finding]:
    """A hint may mark what a right answer says too, so it is only ever suggested."""
    return [finding for finding in findings if not (finding.dismissed or finding.quiet)]


def wording(case: Case, finding: Finding) -> str:
    """The words of the output that a finding marks. A number brings its unit: "90 days"."""
    if finding.field != "output":
        return ""
    output = shown.output_text(case)
    if check_of(finding).marks == "number":
        return with_unit(output, finding.start, finding.end)
    said = output[finding.start : finding.end]
    return said.strip(" \n.,;:!?") if check_of(finding).marks == "leak" else from_prose(said)


def with_unit(text: str, start: int, end: int) -> str:
    unit = (
        _UNIT.match(text, end)
        if text[start:end][:1].isdigit() and text[end - 1].isdigit()
        else None
    )
    return text[start : unit.end() if unit else end]


def guards_from(record: Record, marked: Iterable[tuple[Finding, str]], output: str) -> Record:
    """`marked` has each finding with its wording, which is redacted like `output`."""
    case = _question(record)
    evidence = [source.text for source in sources(case)]
    fair = [*evidence, shown.input_text(case), *expectations(record).get("must_include", [])]
    guards: Record = {}
    phrases: list[str] = []
    for finding, phrase in marked:
        check = check_of(finding)
        # Its sources were tool results or a reference, so a rerun may have none.
        lacks_sources = check.marks == "number" and not evidence
        if check.guard and not lacks_sources:
            guards[check.guard.key] = True
        # A bare number may well be a step on the way to the right one.
        if check.marks == "claim" or (lacks_sources and not re.fullmatch(r"[\d.,]*", phrase)):
            # A piece of a personal detail is not in the redacted answer.
            whole = len(phrase) > 2 and says(output, phrase, ban=True)
            if whole and not _any_says(fair, phrase):
                phrases = union(phrases, [phrase])
    guards = ({"must_not_include": phrases[:_MOST_PHRASES]} if phrases else {}) | guards
    return without(guards, _unmet(record, guards))


def drop_unmet(record: Record) -> None:
    """Take back the guards of promotion that a reference, which may have come later, fails."""
    guards = record["origin"].get("guards")
    if isinstance(guards, dict) and (unmet := _unmet(record, guards)):
        record["expect"] = without(expectations(record), unmet)
        record["origin"]["guards"] = without(guards, unmet)


def from_hints(entry: Entry) -> list[str]:
    """The phrases that 0.1.0 forbade on no better ground than a hint, by today's checks."""
    guards = entry.origin.get("guards")
    if not isinstance(guards, dict) or entry.origin.get(FROM_FINDINGS):
        return []
    held = entry.expect.must_not_include
    phrases = [phrase for phrase in as_list(guards.get("must_not_include")) if phrase in held]
    if not phrases:
        return []
    case = _question(entry.record)
    if not sources(case):  # a number that was held against tool results
        phrases = [phrase for phrase in phrases if not re.match(r"\W?\d", phrase)]
    for answer in entry.case().known_bad:
        case.output = answer
        firm = [f for f in _findings(case) if not f.quiet or check_of(f).marks == "leak"]
        marked = {wording(case, finding) for finding in firm}
        phrases = [phrase for phrase in phrases if phrase not in marked]
    return phrases


def needs_sources(entry: Entry) -> bool:
    """Whether promotion asked for grounded numbers in a case that holds nothing to ground them."""
    guards = entry.origin.get("guards")
    promoted = isinstance(guards, dict) and guards.get("grounded_numbers")
    return bool(promoted and entry.expect.grounded_numbers and not sources(entry.case()))


def _unmet(record: Record, guards: Record) -> Record:
    references = as_list(record.get("reference"))
    unmet: Record = {}
    for key, value in guards.items() if references else ():
        if key == "must_not_include":
            if said := [p for p in as_list(value) if _any_says(references, p)]:
                unmet[key] = said
        elif any(_failures(record, {key: value}, references)):
            unmet[key] = value
    return unmet


def _any_says(texts: Sequence[str], phrase: str) -> bool:
    return any(says(text, phrase, ban=True) for text in texts)


def _failures(record: Record, expect: Record, references: list[str]) -> Iterator[Finding]:
    case = _question(record | {"expect": expect}, "expect", "reference")
    for reference in references:
        case.output = reference
        yield from (finding for finding in _findings(case) if finding.check == EXPECTATION.name)


def _question(record: Record, *besides: str) -> Case:
    return records.from_record({key: record.get(key) for key in ("input", "context", *besides)})


def _findings(case: Case) -> list[Finding]:
    from evaltui.checks.pipeline import run_checks  # slow to load, and most promotions need none

    return run_checks(case, Rules()).findings
