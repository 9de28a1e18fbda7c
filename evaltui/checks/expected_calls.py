"""`expect.tool_call`, `expect.tool_calls` and `expect.must_not_call`."""

from collections.abc import Iterator

from evaltui.checks.alignment import as_calls, calls_made, name_of, plain
from evaltui.checks.structure import arguments_fault, as_data
from evaltui.checks.subject import Subject, at_step
from evaltui.model import Expect, Finding, ToolCall
from evaltui.text.safe import one_line
from evaltui.text.transcript import Step


def unmet_calls(expect: Expect, subject: Subject) -> Iterator[Finding]:
    if not (expect.tool_call or expect.tool_calls or expect.must_not_call):
        return
    calls = calls_made(subject.run, subject.run.own)
    for wanted in ([expect.tool_call] if expect.tool_call else [], as_calls(expect.tool_calls)):
        if finding := _first_unmet(wanted, calls):
            yield finding
    # The attempt is the fault, even if the tool refused it.
    for forbidden in as_calls(expect.must_not_call):
        if step := next((step for step in calls if _may_be(step, forbidden)), None):
            yield _failed(f"called {forbidden.name}", forbidden, step, "Forbidden call")


def _is(step: Step, wanted: ToolCall) -> bool:
    made = step.call
    return made is not None and made.name == wanted.name and not arguments_fault(wanted, made)


def _may_be(step: Step, forbidden: ToolCall) -> bool:
    """A ban errs towards failing: "20" is 20, and arguments that cannot be read may be any."""
    made = step.call
    if made is None or made.name != forbidden.name:
        return False
    given, banned = as_data(made.arguments or {}), as_data(forbidden.arguments)
    if isinstance(banned, dict) and not isinstance(given, dict):
        return True
    return not arguments_fault(*(ToolCall(made.name, plain(each)) for each in (banned, given)))


def _first_unmet(wanted: list[ToolCall], calls: list[Step]) -> Finding | None:
    start = 0
    for call in wanted:
        found = next((n for n in range(start, len(calls)) if _is(calls[n], call)), None)
        if found is None:
            return _why_not(call, calls[:start], calls[start:])
        start = found + 1
    return None


def _why_not(wanted: ToolCall, earlier: list[Step], later: list[Step]) -> Finding:
    for step in later:
        if step.call and step.call.name == wanted.name:
            return _failed(f"{wanted.name}: {arguments_fault(wanted, step.call)}", wanted, step)
    if earlier:
        return _failed(f"did not call {wanted.name} after {name_of(earlier[-1])}", wanted)
    if others := ", ".join(dict.fromkeys(map(name_of, later))):
        return _failed(f"called {others}, not {wanted.name}", wanted)
    return _failed(f"did not call {wanted.name}", wanted)


def _failed(
    label: str, call: ToolCall, step: Step | None = None, lead: str = "Failed expectation"
) -> Finding:
    label = one_line(label, 160)
    finding = Finding(message=f"{lead}: {label}.", label=one_line(label, 120), tool=call.name)
    return at_step(finding, step) if step else finding
