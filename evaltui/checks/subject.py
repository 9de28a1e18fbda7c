"""One case as the checks read it. What several of them need is worked out once, on first use."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from evaltui.checks.alignment import CallPair, align
from evaltui.checks.lazy import cached_property
from evaltui.checks.rules import Rules
from evaltui.checks.scales import impossible_scores
from evaltui.checks.source_cache import cached_by_source
from evaltui.model import Case, Finding, Missing, Score, Span
from evaltui.text import fields, languages, sources
from evaltui.text.code import code_spans
from evaltui.text.general import GENERAL
from evaltui.text.numbers import find_numbers
from evaltui.text.numbers.spelled import FIRST_WORDS
from evaltui.text.refusal import Refusal, find_refusal
from evaltui.text.sentences import sentence_spans
from evaltui.text.shown import output_text
from evaltui.text.stems import lower_word_parts, stem, vocabulary, word_parts
from evaltui.text.transcript import Step, Transcript, is_agent_run

MOST_FINDINGS = 20  # of one check in one case
# Looking for each sentence in the sources takes the product of their lengths.
_MOST_COMPARISONS = 50_000_000
_DRAWN = 0.4  # the share of an answer's words that a document gives it, at the least
_LONGEST_QUESTION = 600  # characters
_YEAR = re.compile(r"(?:19|20)\d\d")
_FIGURE = re.compile(r"\d[\d,.]+\d")

leaves = cached_by_source(fields.leaves)


class SourceWords(Struct, gc=False):
    stems: set[str]
    of_numbers: frozenset[str]


@cached_by_source
def words_in(text: str) -> SourceWords:
    """Both at once, since hundreds of words are quickest to drop while they are fresh."""
    words = lower_word_parts(text.replace("\\n", " ") if "\\" in text else text)
    return SourceWords(set(map(stem, words)), FIRST_WORDS.intersection(words))


def stems_in(text: str) -> set[str]:
    return words_in(text).stems


def marked(
    message: str,
    label: str,
    span: tuple[int, int],
    evidence: Span | None = None,
    strength: float = 1.0,
    quiet: bool = False,
) -> Finding:
    """A finding about a passage of the answer."""
    return Finding(
        message=message,
        label=label,
        field="output",
        start=span[0],
        end=span[1],
        evidence=evidence,
        strength=strength,
        quiet=quiet,
    )


def at_step(finding: Finding, step: Step, parts: Sequence[tuple[int, int]] = ()) -> Finding:
    """The finding, placed on these parts of a step's text or else on its tool's name."""
    named = step.kind == "call" and step.call
    parts = parts or [(0, len(named.name) if named else len(step.text))]
    placed = [(step.offset + start, step.offset + end) for start, end in sorted(parts)]
    finding.field, finding.index = "transcript", step.message
    finding.start, finding.end = placed[0][0], placed[-1][1]
    finding.parts = placed if len(placed) > 1 else []
    finding.tool = finding.tool or (step.call.name if step.call else "")
    return finding


class Subject:
    def __init__(self, case: Case, rules: Rules) -> None:
        impossible = impossible_scores(case, rules.scales)
        self.case = case = replace(case, scores=case.scores | impossible) if impossible else case
        self.rules = rules
        self.output = output_text(case)
        self.is_agent_run = is_agent_run(case)
        self.sources = sources.sources(case)
        self._requests = _requests(self.sources, self.output)
        if self._requests:
            self.sources = [source for source in self.sources if source not in self._requests]
        self.joined_sources = "".join(f"{s.text} " for s in self.sources).replace("\n", " ")
        # The verdict of the tool that wrote the file: stated, or given by a right-or-wrong metric.
        self.deciding_metric = _deciding_metric(case, rules)
        self.tool_passed = case.passed
        if self.deciding_metric:
            self.tool_passed = case.scores[self.deciding_metric].value == 1
        # Its pass outweighs a wrong, empty or cut-off answer, unless it had another reference.
        self.is_excused = bool(self.tool_passed) and not case.golden_reference

        # What the checks have made of it so far.
        self.findings: list[Finding] = []
        self.scores: dict[str, Score] = impossible  # which take the place of the file's
        self.missing: list[Missing] = []
        self.is_right = False  # something positive held, so it passes unless something fails
        self.compared = False  # the reference has shown it right or wrong
        self.agreed: list[tuple[int, int]] = []  # where it gives the reference's fact

    def expects(self, key: str) -> bool:
        """Whether this switch of `expect` is on. The case's own replaces that for all cases."""
        if any(getattr(also, key) for also in self.case.also_expect):
            return True
        own = getattr(self.case.expect, key, None)
        return bool(getattr(self.rules.expect, key, None) if own is None else own)

    def add_score(self, name: str, score: Score) -> None:
        if name not in self.case.scores:  # the file's own figure stands
            self.scores[name] = score

    def _is_copied(self, sentence: str) -> bool:
        if len(self.output) * len(self.joined_sources) >= _MOST_COMPARISONS:
            return False
        # "5 days." is no copy of "15 days.", nor "five days." of "twenty-five days."
        return sentence[0].isupper() and f"{sentence} " in self.joined_sources

    @cached_property
    def run(self) -> Transcript:
        return Transcript(self.case)

    @cached_property
    def call_pairs(self) -> list[CallPair]:
        return [] if self.case.reference_calls is None else align(self.run, self.rules.tools)

    @cached_property
    def lower_sources(self) -> str:
        """As much of them as is worth searching for each of many words."""
        return self.joined_sources[:50_000].lower()

    @cached_property
    def may_be_english(self) -> bool:
        sample = f"{self.output[:1000]} {self.joined_sources[:200]}"
        return languages.may_be_english(lower_word_parts(sample))

    @cached_property
    def excuses(self) -> list[sources.SourceText]:
        return sources.excuses(self.case) + self._requests

    @cached_property
    def refusal(self) -> Refusal | None:
        found = find_refusal(self.output, self.rules.refusals)
        return found or (Refusal(0, 0) if self.case.finish_reason == "refusal" else None)

    @cached_property
    def sentences(self) -> list[tuple[int, int]]:
        return sentence_spans(self.output)

    def sentences_outside(self, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """The sentences between `spans`, which are in order."""
        if not spans:
            return self.sentences
        edges = [0, *(edge for span in spans for edge in span), len(self.output)]
        return [
            (start + a, start + b)
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            for a, b in sentence_spans(self.output[start:end])
        ]

    @cached_property
    def in_lines(self) -> bool:
        """Whether it is set in short lines, as verse and forms are."""
        lines = [line for line in self.output.splitlines() if line.strip()]
        return len(lines) >= 6 and sum(len(line) <= 80 for line in lines) >= 0.7 * len(lines)

    @cached_property
    def own_sentences(self) -> list[tuple[int, int]]:
        """Those in the model's own words: not copied from a source, not code, not a repeat."""
        first: dict[str, tuple[int, int]] = {}
        for start, end in self.sentences:
            if not (self._code_edges and self.in_code(start)):
                first.setdefault(self.output[start:end], (start, end))
        return [span for sentence, span in first.items() if not self._is_copied(sentence)]

    @cached_property
    def own_words(self) -> list[list[str]]:
        """Those of each of `own_sentences`."""
        return [word_parts(self.output[start:end]) for start, end in self.own_sentences]

    @cached_property
    def values(self) -> set[float]:
        """All the numbers that the answer gives, without their signs."""
        distinct = "\n".join({self.output[start:end] for start, end in self.sentences})
        return {abs(number.value) for number in find_numbers(distinct)}

    @cached_property
    def _code_edges(self) -> list[int]:
        # A guess at where code is must not let an answer past a guard.
        is_guarded = self.expects("grounded_numbers") or self.expects("no_repeats")
        if is_guarded and "```" not in self.output:
            return []
        return [edge for span in code_spans(self.output) for edge in span]

    def in_code(self, position: int) -> bool:
        return bisect_right(self._code_edges, position) % 2 == 1


def _requests(found: list[sources.SourceText], output: str) -> list[sources.SourceText]:
    """The parts of a long input, if the answer does not draw on them as on a pasted document."""
    typed = [source for source in found if source.field == "input" and not source.from_tool]
    if not typed:
        return []
    figures = set(_FIGURE.findall(output))
    given = set().union(*(_FIGURE.findall(source.text) for source in typed)) if figures else set()
    # An answer restates a long question too, but takes its figures from somewhere else.
    is_question = sum(len(s.text) for s in typed) < _LONGEST_QUESTION and "?" in typed[-1].text
    data = [figure for figure in given if not _YEAR.fullmatch(figure)]
    if is_question and len(figures - given) > 2 and len(data) < 2:
        return typed
    said = vocabulary(output)
    shared = set().union(*(said & stems_in(source.text) for source in typed))
    others = (stems_in(source.text) for source in found if source not in typed)
    new = said.difference(shared, GENERAL, *others)
    if len(shared) >= max(_DRAWN * (len(shared) + len(new)), 2):
        return []
    # A worked answer over a pasted table has its own words, but the table's figures.
    return [] if len(figures & given) >= max(0.4 * len(figures), 2) else typed


def _deciding_metric(case: Case, rules: Rules) -> str | None:
    if case.passed is None:
        for name in rules.right_or_wrong:
            if name in case.scores and case.scores[name].value in (0, 1):
                return name
    return None
