"""An agent's run, opened at the first thing that is wrong. Any other case is shown as ever."""

from collections.abc import Callable, Iterable, Sequence

from textual import events
from textual.geometry import Region

from evaltui.checks.alignment import CallPair, align
from evaltui.checks.registry import REVIEWER_MARK
from evaltui.checks.tools import Tools
from evaltui.errors import EvaltuiError
from evaltui.model import Case, Finding, Span
from evaltui.render.layout import Line, Piece
from evaltui.text import shown
from evaltui.text.transcript import Step, Transcript
from evaltui.tui.review import blocks
from evaltui.tui.review.arrangement import WIDE
from evaltui.tui.review.case_view import CaseView
from evaltui.tui.steps import step_panes
from evaltui.tui.steps.step_list import StepList
from evaltui.tui.steps.step_panes import CallPane
from evaltui.tui.widgets.pane import Block, Mark, Pane

_IN_STEPS = ("input", "steps", "output")
_SIGNS: tuple[Piece, ...] = (("⚑", "bad bold"), ("✗", "bad bold"), ("?", "warn"))


def has_steps(case: Case) -> bool:
    """One question with at most one call is a single answer, which reads better in its panes."""
    if case.reference_calls is not None:
        return bool(case.input or case.steps or case.output)
    history = () if isinstance(case.input, str) else case.input
    return (
        any(turn.tool_calls for turn in history) or sum(len(s.tool_calls) for s in case.steps) > 1
    )


class StepView(CaseView):
    """Its panes are `steps`, `output` (the chosen step), `reference` and `context`."""

    def __init__(self, footnotes: Callable[[int], list[Line]], tools: Callable[[], Tools]) -> None:
        super().__init__(footnotes)
        self._tools = tools
        self.steps: StepList | None = None  # None for a single answer
        self._pairs: list[CallPair] = []
        self._differing: list[Mark] = []
        self._placed: dict[tuple[str, int, int], tuple[Step, int] | None] = {}
        self._found: Span | None = None  # the match that was last gone to

    @property
    def step(self) -> Step | None:
        return self.steps.run.step(self.steps.at) if self.steps else None

    def show(self, case: Case | None, findings: Sequence[Finding] = (), same: bool = False) -> None:
        if not (case and has_steps(case)):
            self.steps = None
            super().show(case, findings, same)
            return
        if not (same and self.steps and case == self.case):
            at = self.steps.at if same and self.steps else 1
            run, tools = Transcript(case), self._tools()
            self.steps, self._placed, self._found = StepList(run, tools, self.blind), {}, None
            self.steps.at = min(at, len(run.steps))
            is_aligned = case.reference_calls is not None and not self.blind
            self._pairs = align(run, tools) if is_aligned else []
            self._differing = step_panes.differences(run, self._pairs)
        before = self.findings
        super().show(case, findings, same)
        fresh = [n for n, finding in enumerate(self.findings) if same and finding not in before]
        if fresh and self._step_of(self.findings[fresh[0]]) is self.step:
            self.finding = fresh[0]  # a mark that was just made, or its note
            self.mark()

    def _in_order(self, findings: Iterable[Finding]) -> list[Finding]:
        """As the run met them, and so with a call that was never made last."""
        ordered = super()._in_order(findings)
        if steps := self.steps:
            end = len(steps.run.steps) + 1
            ordered.sort(
                key=lambda f: (f.quiet, s.number if (s := self._step_of(f)) else end, _weight(f))
            )
            worst_last = sorted(ordered, key=_weight, reverse=True)
            placed = ((self._step_of(finding), _SIGNS[_weight(finding)]) for finding in worst_last)
            steps.signs = {step.number: sign for step, sign in placed if step}
        return ordered

    def _place(self, at: Finding | Span) -> tuple[Step, int] | None:
        if not (self.steps and at.field) or at.index < 0:
            return None
        if (key := (at.field, at.index, at.start)) not in self._placed:
            self._placed[key] = self.steps.run.place(at.field, at.index, at.start)
        return self._placed[key]

    def _step_of(self, at: Finding | Span | None) -> Step | None:
        place = self._place(at) if at else None
        return place[0] if place else None

    def _as_shown(self, span: Span) -> Span:
        """Findings count in a case's own fields, and a step in its transcript."""
        if self.steps and span.field in _IN_STEPS and (place := self._place(span)):
            return place[0].span(place[1], place[1] + span.end - span.start)
        if not self.steps and self.case and span.field == "transcript":
            index = span.index - shown.asked_count(self.case)
            if 0 <= index < len(self.case.steps) - (not self.case.output):
                return Span("steps", span.start, span.end, index)
            return Span("output", span.start, span.end) if index >= 0 else span
        return span

    def _build_panes(self) -> list[Pane]:
        if not (self.steps and self.case and (step := self.step)):
            return super()._build_panes()
        run, found = self.steps.run, [self._found] if self._found else []
        own = [self._as_shown(span) for finding in self.findings for span in finding.drawn[:1]]
        builder = blocks.Builder(self.case, [], self.unfolded, [*own, *found], self.raw)
        chosen = list(step_panes.in_full(step, run, builder))
        if step is run.answer or step is run.steps[-1]:
            chosen = [*builder.reasoning(), *chosen]
        panes = [self.steps, CallPane("output", step_panes.title(step), chosen)]
        whole = self.unfolded or any(span.field == "reference_calls" for span in found)
        wanted = step_panes.expected(run, self._pairs, step, whole)
        if self.case.reference:
            wanted += [blocks.GAP, Block("Answer", "second bold"), *builder.reference()]
        outcome = [*builder.failure(), *blocks.judgements(self.scores)]
        if said := _trimmed([*wanted, blocks.GAP, *outcome]):
            panes.append(CallPane("reference", "Expected" if wanted else "Outcome", said))
        beside = self._beside(step, run, builder)
        return [*panes, beside] if beside else panes

    def _beside(self, step: Step, run: Transcript, builder: blocks.Builder) -> Pane | None:
        """The evidence for a finding in this step, or else what led to the step."""
        evidence = self._evidence()
        source = self._step_of(evidence)
        if source in (None, step):
            source, evidence = step_panes.leading_to(step, run), None
        title, said = "", []
        if source:
            title = f"{'Evidence' if evidence else 'Before'} · {step_panes.title(source).lower()}"
            said = list(step_panes.glimpse(source, builder, evidence))
        named = builder.named_values() if run.case.variables else ()  # which reads every turn
        given = [*named, blocks.GAP, *builder.context()]
        if run.case.context and source:
            given.insert(0, Block("Context", "second bold"))
        said = _trimmed([*said, blocks.GAP, *given])
        return CallPane("context", title or "Context", said) if said else None

    def _evidence(self) -> Span | None:
        finding = self.current
        is_here = finding and self._step_of(finding) is self.step
        return (
            self._as_shown(finding.evidence) if is_here and finding and finding.evidence else None
        )

    def _highlights(self) -> list[Mark]:
        marks = [Mark(self._as_shown(span), style) for span, style in super()._highlights()]
        if not self.steps:
            return marks
        # The list flags a marked step, and the signs say which expected calls were missed.
        return self._differing + [
            mark
            for mark in marks
            if mark.span.field != "reference_calls"
            and not ((step := self._step_of(mark.span)) and _covers(mark, step))
        ]

    def _differences(self) -> list[Mark]:
        return [Mark(self._as_shown(span), style) for span, style in super()._differences()]

    def _choose(self, step: Step, *goals: Span) -> None:
        assert self.steps
        self.steps.choose(step.number)
        self.chosen, self._goals, self._paged = step.span(), {}, []
        self.panes = self._build_panes()
        paired = [p.expected for p in self._pairs if p.step == step and p.expected is not None]
        missed = [p.expected for p in self._pairs if p.is_fault and p.expected is not None]
        if any(pair.step is step and pair.outcome == "extra" for pair in self._pairs):
            missed = []  # the pane starts with that call
        wanted = [*goals, *filter(None, [self._evidence()])]
        wanted = [mark.span for mark in self._differing if mark.span.index in paired][:1] + wanted
        wanted += [Span("reference_calls", 0, 1, index) for index in (paired or missed)[:1]]
        for pane in self.panes:
            held = [span for span in wanted if pane.holds(span)]
            if held := [span for span in held if span in goals][:1] or held[:1]:
                self._keep_in_view(pane, *held)
        self.mark()

    def _scroll_to_question(self) -> None:
        if not self.steps:
            super()._scroll_to_question()

    def scroll_to_finding(self) -> None:
        if not self.steps:
            super().scroll_to_finding()
        elif self.chosen is None:  # else the reviewer has gone to a step, and stays there
            own = [self._as_shown(span) for span in self.current.drawn[:1]] if self.current else []
            self._choose(self._opening_step(self.steps.run), *own)

    def _opening_step(self, run: Transcript) -> Step:
        """When blind it is the task, since where a run was opened would be a hint."""
        if step := self._step_of(self.current):
            return step
        if self.blind:
            return next((s for s in run.steps if s.kind == "user"), run.steps[0])
        if self._search and (hits := [s for s in run.steps if self._search.search(s.text)]):
            return hits[0]
        acts = (step for step in reversed(run.steps) if step.kind in ("agent", "call"))
        return self._step_of(self.current and self.current.evidence) or next(acts, run.steps[-1])

    def walk(self, by: int) -> None:
        if not self.steps:
            super().walk(by)
        elif not 0 < self.steps.at + by <= len(self.steps.run.steps):
            raise EvaltuiError(f"That was the {'last' if by > 0 else 'first'} step.")
        else:
            self._go(self.steps.run.step(self.steps.at + by))

    def _go(self, step: Step) -> None:
        here = [n for n, finding in enumerate(self.findings) if self._step_of(finding) is step]
        self.finding = here[0] if here else self.finding
        self.finder = self._found = None
        own = self.findings[here[0]].drawn[:1] if here else []
        self._choose(step, *map(self._as_shown, own))

    def next_finding(self, by: int) -> int:
        """From a step without the current finding, it is the nearest in that direction."""
        own = self._step_of(self.current)
        if self.steps and own and own is not self.step:
            numbers = (s.number if (s := self._step_of(f)) else 0 for f in self.findings)
            ahead = [((n - self.steps.at) * by, at) for at, n in enumerate(numbers) if n]
            if ahead := [pair for pair in ahead if pair[0] > 0]:
                return min(ahead)[1]
        return super().next_finding(by)

    def findings_in(self, span: Span) -> list[Finding]:
        """The line under the panes follows the chosen step already, except when blind."""
        return super().findings_in(span) if self.blind or not self.steps else []

    def stop_reading(self) -> bool:
        if not self.steps:
            return super().stop_reading()
        was_finding, self.finder, self._found = self.finder is not None, None, None
        self.mark()
        return was_finding

    def to_mark(self) -> Span | None:
        if step := self.step:
            self.chosen = self.chosen or step.span()
        return super().to_mark()

    def searched(self) -> Iterable[tuple[Span, str]]:
        if not (self.steps and self.case):
            return super().searched()
        calls = map(shown.call_text, self.case.reference_calls or ())
        return [
            *((step.span(), step.text) for step in self.steps.run.steps),
            *((Span("reference_calls", 0, len(text), n), text) for n, text in enumerate(calls)),
            *(
                (span, text)
                for span, text in super().searched()
                if span.field not in _IN_STEPS or span.index < 0
            ),
        ]

    def go_to(self, span: Span) -> None:
        if not (self.steps and (step := self._step_of(span) or self.step)):
            super().go_to(span)
            return
        self._found = span
        is_reasoning = (span.field, span.index) == ("output", blocks.REASONING)
        self._choose(self.steps.run.steps[-1] if is_reasoning else step, span)
        holder = next((pane for pane in self.panes if pane.holds(span)), None)
        if holder and not any(pane.name == holder.name for pane, _ in self._places):
            self.active = holder.name

    def overflows(self, width: int, height: int) -> bool:
        if not self.steps:
            return super().overflows(width, height)
        return width < WIDE or len(self.steps.run.steps) + 2 > height

    def _arrange(self, room: Region) -> list[tuple[Pane, Region]]:
        if not self.steps or self.zoomed or room.height < 9:
            return super()._arrange(room)
        steps, chosen, *others = self.panes
        if room.width < WIDE:
            height = min(len(steps.rows(room.width)) + 2, max(5, room.height * 9 // 20))
            above, room = room.split_horizontal(height)
            if not others:
                return [(steps, above), (chosen, room)]
            left, right = room.split_vertical(room.width // 2)
            beside = next((pane for pane in others if pane is self.pane), others[0])
            return [(steps, above), (chosen, left), (beside, right)]
        left, room = room.split_vertical(room.width * 2 // 5)
        if not others:
            return [(steps, left), (chosen, room)]
        middle, right = room.split_vertical(room.width // 2)
        places = [(steps, left), (chosen, middle)]
        if len(others) == 2:
            upper, lower = (len(pane.rows(right.width)) + 2 for pane in others)
            height = min(upper, max(right.height * 3 // 4, right.height - lower), right.height - 3)
            above, right = right.split_horizontal(height)
            places.append((others[0], above))
        return [*places, (others[-1], right)]

    def on_click(self, event: events.Click) -> None:
        for pane, place in self._places:
            is_list = self.steps and pane is self.steps and place.contains(event.x, event.y)
            if is_list and self.steps and (step := self.steps.step_at(event.y - place.y)):
                event.prevent_default()
                self._go(step)


def _weight(finding: Finding) -> int:
    """Its place in `_SIGNS`."""
    return 0 if finding.check == REVIEWER_MARK.name else 1 + finding.quiet


def _covers(mark: Mark, step: Step) -> bool:
    return mark.style == "marked" and mark.span == step.span()


def _trimmed(said: list[Block]) -> list[Block]:
    """Without a gap at either end, or two in a row."""
    kept: list[Block] = []
    for block in said:
        if block is not blocks.GAP or (kept and kept[-1] is not blocks.GAP):
            kept.append(block)
    return kept[:-1] if kept and kept[-1] is blocks.GAP else kept
