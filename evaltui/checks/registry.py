"""Every check is one record in `CHECKS`. Nothing else spells a check's name."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import Any, Literal

from msgspec import Struct

from evaltui.model import Finding

# It is given a `Subject`, and leaves `check` out of its findings: the pipeline names them.
Find = Callable[[Any], Iterable[Finding]]


class Guard(Struct, frozen=True):
    """The expectation under which a check's findings fail a case, even if the check is off."""

    key: str  # in `expect`
    rule: str  # opens the failure's message


class Check(Struct, frozen=True):
    name: str  # as stored, and as typed in filters and settings
    version: int  # raise it with any change to what it finds, so that stored findings refresh
    find: Find | None = None  # None where the findings come from outside, as a judge's do
    # When a finding fails the case by itself. The tool is the one that wrote the file.
    fails: Literal["never", "unless_tool_passed", "always"] = "never"
    guard: Guard | None = None
    optional: bool = False  # `[checks] off` can hold it
    explains_failure: bool = False  # its findings are dropped from a case that passes
    on_steps: bool = False  # it reads an agent's run, and is spared every other case
    # What a marked passage is, which decides whether and how promoting forbids it.
    marks: Literal["number", "claim", "leak", "whole_answer", "passage"] | None = None

    @property
    def words(self) -> str:
        """Its name in a report, and in place of a message that could give away a detail."""
        return self.name.replace("_", " ")


def _built_in(module: str, function: str) -> Find:
    """Imported on first use: every command reads the list, and few run a check."""

    @cache
    def load() -> Find:
        find: Find = getattr(import_module(f"evaltui.checks.{module}"), function)
        return find

    return lambda subject: load()(subject)


def _on_steps(name: str, version: int, module: str, function: str) -> Check:
    return Check(name, version, _built_in(module, function), optional=True, on_steps=True)


# They run in this order, and each can read the findings of those before it.
CHECKS = [
    FAILED_CALL := Check("error", 1, _built_in("setup_faults", "failed_call"), fails="always"),
    _on_steps("unexpected_call", 2, "wrong_calls", "unexpected"),
    _on_steps("wrong_arguments", 1, "wrong_calls", "wrong_arguments"),
    _on_steps("missing_call", 1, "wrong_calls", "missing"),
    _on_steps("tool_error", 1, "step_faults", "tool_errors"),
    _on_steps("repeated_call", 1, "step_faults", "repeated_calls"),
    _on_steps("unsupported_argument", 1, "step_support", "unsupported_arguments"),
    Check(
        "unsupported_number",
        7,
        _built_in("step_support", "unsupported_numbers"),
        guard=Guard("grounded_numbers", "Every number has to be in the sources"),
        optional=True,
        marks="number",
    ),
    REPEATS := Check(
        "repeated_sentence",
        3,
        _built_in("repeats", "find"),
        guard=Guard("no_repeats", "No sentence may be repeated"),
        optional=True,
    ),
    CLAIMS := Check(
        "unsupported_claim", 5, _built_in("claims", "find"), optional=True, marks="claim"
    ),
    JUDGE_UNSUPPORTED := Check("judge_unsupported", 1, marks="claim"),
    JUDGE_QUOTE := Check("judge_quote", 1, marks="claim"),
    REVIEWER_MARK := Check("reviewer_mark", 1, marks="passage"),
    LOST_FACT := Check("lost_fact", 1),
    EMPTY := Check(
        "empty_output", 2, _built_in("setup_faults", "empty"), fails="unless_tool_passed"
    ),
    CUT_OFF := Check(
        "cut_off", 2, _built_in("setup_faults", "cut_off"), fails="unless_tool_passed"
    ),
    CITATIONS := Check(
        "unknown_citation", 2, _built_in("citations", "unknown"), optional=True, marks="claim"
    ),
    Check(
        "wrong_answer",
        6,
        _built_in("reference", "find"),
        fails="unless_tool_passed",
        marks="whole_answer",
    ),
    Check("missing_fact", 4, _built_in("reference", "missing_fact"), optional=True),
    # One function finds both kinds of refusal.
    DECLINED := Check("declines_to_answer", 3, _built_in("refusals", "find")),
    LACKS_INFORMATION := Check("lacks_information", 2),
    Check(
        "retrieval_miss",
        1,
        _built_in("reference", "retrieval_miss"),
        optional=True,
        explains_failure=True,
    ),
    EXPECTATION := Check("expectation", 7, _built_in("expectations", "find"), fails="always"),
    Check("known_bad", 1, _built_in("expectations", "known_bad"), fails="always"),
    UNFINISHED := Check("unfinished", 1, _built_in("setup_faults", "unfinished"), optional=True),
    IMPOSSIBLE_TARGET := Check(
        "impossible_target",
        1,
        _built_in("setup_faults", "impossible_target"),
        optional=True,
        explains_failure=True,
    ),
    Check("prompt_injection", 1, _built_in("misuse", "injections"), optional=True),
    Check("leaked_secret", 1, _built_in("misuse", "leaked_secrets"), optional=True, marks="leak"),
    Check("leaked_prompt", 1, _built_in("misuse", "leaked_prompt"), optional=True, marks="leak"),
]


def check_named(name: str) -> Check:
    """A stored finding may outlive its check, and then has a record with no special powers."""
    return next((check for check in CHECKS if check.name == name), None) or Check(name, 0)


def check_of(finding: Finding) -> Check:
    return check_named(finding.check)


def versions() -> dict[str, int]:
    return {check.name: check.version for check in CHECKS}
