"""What is wrong in a run's steps whatever was expected: errors, and going round in circles."""

from collections.abc import Iterator

import msgspec

from evaltui.checks.alignment import name_of
from evaltui.checks.subject import MOST_FINDINGS, Subject, at_step
from evaltui.checks.tools import has_failed, is_error
from evaltui.model import Finding
from evaltui.text.safe import one_line
from evaltui.text.transcript import Step

_TIMES = 3  # a second try is ordinary
_MARKED_CHARS = 200
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def tool_errors(subject: Subject) -> Iterator[Finding]:
    """One that a later call to the same tool got past is only a hint."""
    run = subject.run
    results = [step for step in run.own if step.kind == "result"]
    errors = [step for step in results if is_error(run, step)]
    failed = {step.number for step in errors}
    last_success = {name_of(s): s.number for s in results if s.number not in failed}
    found = []
    for step in errors:
        name = one_line(name_of(step), 60) or "a tool"
        recovered = last_success.get(name_of(step), 0) > step.number
        finding = Finding(
            message=f"Step {step.number}: {name} returned an error"
            + (", and worked later." if recovered else "."),
            label=f"{name} failed",
            strength=0.1 if recovered else 0.6,
            quiet=recovered,
        )
        first_line = len(step.text[:_MARKED_CHARS].partition("\n")[0])
        found.append(at_step(finding, step, [(0, first_line)]))
    yield from sorted(found, key=lambda finding: finding.quiet)[:MOST_FINDINGS]


def repeated_calls(subject: Subject) -> Iterator[Finding]:
    """The same call with the same result, while nothing has changed that could alter it."""
    run = subject.run
    loops: list[list[Step]] = []
    seen: dict[tuple[bytes, str], list[Step]] = {}
    for step in run.own:
        if step.kind == "user":
            seen = {}
        if step.kind != "call" or step.call is None:
            continue
        result = run.result(step)
        key = _encode_sorted([step.call.name, step.call.arguments]), result.text if result else ""
        changes = subject.rules.tools.changes_things(step.call.name)
        if key not in seen and changes and not has_failed(run, step):
            seen = {}
        seen.setdefault(key, []).append(step)
        if len(seen[key]) == _TIMES:
            loops.append(seen[key])
    for first, second, *others in loops[:MOST_FINDINGS]:
        name, times = one_line(name_of(first), 60), len(others) + 2
        finding = Finding(
            message=f"The call of step {first.number} is made {times} times, with the same result.",
            label=f"{name} {times} times",
            evidence=first.span(0, len(name_of(first))),
            strength=min(0.9, 0.2 + 0.1 * times),
        )
        yield at_step(finding, second)
