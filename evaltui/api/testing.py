"""The golden set as the parameters and the assertion of a test."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from evaltui import golden, records
from evaltui.api.log import plain
from evaltui.api.project import Checks, sources_of
from evaltui.checks import authoring, loading
from evaltui.checks.authoring import Case
from evaltui.checks.pipeline import assess
from evaltui.checks.rules import build_rules
from evaltui.errors import EvaltuiError
from evaltui.golden.entry import lacking_checks
from evaltui.golden.gate.choosing import golden_path
from evaltui.golden.run.command import read_answer
from evaltui.model import CheckSources, RunInfo
from evaltui.project import FileName
from evaltui.workspace import Workspace

# A dict with none of these is itself the output.
_CASE_KEYS = frozenset(("output", "steps", "tool_calls", "error"))


class GoldenCase(Case):
    """It keeps its set, so that a test may change the working directory."""

    def __init__(self, body: bytes, golden_set: golden.GoldenSet, ws: Workspace) -> None:
        super().__init__(body)
        self._golden, self._ws = golden_set, ws


def golden_cases(path: FileName | None = None) -> list[Case]:
    """The project's golden set, as `evaltui run` asks it. An empty set is an error, not a skip."""
    ws = Workspace.find()
    file = golden_path(ws, None if path is None else Path(path))
    found = golden.load(file)
    if not found.entries:
        raise EvaltuiError(f"There are no golden cases in {file}. Promote some with g in the app.")
    return [GoldenCase(records.encode(case), found, ws) for case in found.to_answer(ws.config)]


def assert_answer(case: Case, answer: str | Mapping[str, Any], *, checks: Checks = None) -> None:
    """Raise AssertionError, with the gate's reasons, unless the answer passes this golden case.

    `answer` is text, or keys of the case format, such as `output`, `context` and `steps`.
    `checks` are as for `Project`, and run in this process.
    """
    __tracebackhide__ = True
    if not isinstance(case, GoldenCase):
        raise TypeError("assert_answer takes one of evaltui.golden_cases(), and then the answer.")
    if not isinstance(answer, str | Mapping):
        raise TypeError(f"The answer is text or a dict, not {type(answer).__name__}.")
    # The same way as a command's answer goes through `evaltui run` and then the gate.
    given: dict[str, Any] = {"output": answer}
    if isinstance(answer, Mapping) and not _CASE_KEYS.isdisjoint(answer):
        given = {"output": None, **answer}
    result = read_answer(case._whole, msgspec.json.encode(given, enc_hook=plain))
    result = case._golden.apply(replace(result, expect=None, reference=[], known_bad=[], tags=[]))

    ws, sources = case._ws, sources_of(checks)
    own = _loaded(ws, sources)
    if lack := lacking_checks([case._golden.by_id[case.id]], [check.name for check, _ in own]):
        raise AssertionError(f"{case.id} is unchecked: {lack}")
    seen = [Case(records.encode(result))]
    outcomes = {check.name: authoring.call(function, seen)[0] for check, function in own}
    rules = build_rules(ws.config, RunInfo(), [result], user_checks=[check for check, _ in own])
    assessment = assess(result, rules, outcomes=outcomes)
    if assessment.verdict == "pass":
        return

    from evaltui.golden.gate.report import reasons
    from evaltui.redact.door import Door

    _, name, why = reasons(Door.of(ws.config), result, case.id, assessment, rules, True)
    outcome = "fails" if assessment.verdict == "fail" else "is unchecked"
    raise AssertionError(f"{name} {outcome}: {'; '.join(why)}")


def _loaded(ws: Workspace, sources: CheckSources) -> list[Any]:
    """Once for a suite, since a file of checks may load a model."""
    if sources not in ws.cache:
        ws.cache[sources] = loading.load(sources)
    return list(ws.cache[sources])
