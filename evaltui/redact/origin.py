"""Whose words a case holds: a real user's, or the team's own."""

import re
from typing import Any

import msgspec

from evaltui.model import Case, Message

CONTACTS = ("email", "phone", "card", "iban", "ssn")  # the details that show live traffic
_LIVE_FIELD = re.compile(
    r"(?i)(?:^|[._ ])(?:(?:end.?)?user|customer|session|conversation|thread|visitor|ticket)"
    r"(?:.?id|.?email|.?name)?$|(?:^|[._ ])(?:ip|user.?agent)$"
)


def is_written(case: Case) -> bool:
    """Whether it is a test that a team wrote: it says what is right, and shows no live traffic."""
    from evaltui.redact.personal import find_details  # its patterns take a while to compile

    if not (case.reference or (case.expect and case.expect.says_what_is_right)):
        return False
    if case.feedback or case.comment or case.sample_weight != 1 or _names_a_user(case.meta):
        return False
    said = (text for text in user_words(case) if isinstance(text, str))
    return not any(kind in CONTACTS for text in said for kind, _, _ in find_details(text))


def _names_a_user(meta: dict[str, Any]) -> bool:
    return any(
        (value and _LIVE_FIELD.search(str(name)))
        or (isinstance(value, dict) and _names_a_user(value))
        for name, value in meta.items()
    )


def user_words(case: Case) -> list[Any]:
    said = [case.input] if isinstance(case.input, str) else []
    return [*said, *(turn.content for turn in _turns(case) if turn.role == "user"), case.comment]


def _turns(case: Case) -> list[Message]:
    return [*case.turns, *case.steps, *case.afterwards]


def other_words(case: Case) -> list[Any]:
    """What the model and its tools said, and what filled the prompt."""
    said = [turn for turn in _turns(case) if not turn.is_system and turn.role != "user"]
    calls = [call.arguments for turn in said for call in turn.tool_calls]
    calls += [call.arguments for call in case.reference_calls or ()]
    records = [passage.text for passage in case.context if _is_record(passage.text)]
    contents = [turn.content for turn in said]
    return [case.output, case.reasoning, case.known_bad, case.variables, contents, calls, records]


def own_material(case: Case) -> list[Any]:
    prompts = [turn.content for turn in case.turns if turn.is_system]
    passages = [passage.text for passage in case.context if not _is_record(passage.text)]
    return [prompts, passages, case.reference, msgspec.to_builtins(case.expect), case.model]


def _is_record(passage: str) -> bool:
    """Retrieved data is about somebody, unlike a policy."""
    return bool(re.match(r"\s*(?:\[\s*)?\{", passage))
