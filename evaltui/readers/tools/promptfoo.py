"""promptfoo's JSON and JSON Lines: one row for each test, prompt, provider and repeat."""

import re
from collections.abc import Iterator
from typing import Any

from evaltui.model import Case, Expect, Message, RunInfo, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.runs import Found, Runs, fingerprint, identify, keep_tool_verdict
from evaltui.records.replies import finish_reason, replies_of, tokens
from evaltui.records.values import first_of, text_or_none, to_number, to_text, to_texts

_ERROR = 2
# Assertions whose value is an answer, the surest kind first. Others hold code or a rubric.
_ANSWERS = (
    *("equals", "factuality", "model-graded-factuality", "similar", "levenshtein", "rouge-n"),
    *("bleu", "gleu", "meteor", "context-recall", "icontains", "contains", "icontains-any"),
    *("contains-any", "icontains-all", "contains-all"),
)
_INCLUDES = ("icontains", "contains", "icontains-all", "contains-all")
_EXCLUDES = ("not-icontains", "not-contains", "not-icontains-any", "not-contains-any")
_UNBOUNDED = ("javascript", "python", "ruby", "webhook")
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_THINKING = "Thinking: "
_PLACEHOLDER = 60  # characters
# As in `vendor:model`. The user's own code or service gets the variables beside the prompt.
_MODEL_PROVIDER = re.compile(
    r"(?!(file|python|exec|golang|ruby|https?|wss?|custom|package):)[\w-]+:"
)


def read(source: Source, runs: Runs) -> Iterator[Found]:
    return identify(_found(source, runs))


def _found(source: Source, runs: Runs) -> Iterator[tuple[RunInfo, Case, str]]:
    summary = "results." if isinstance(source.first.get("results"), dict) else ""
    rows = f"{summary}results.item"
    about: Record = {}
    providers: dict[int, str] = {}
    tests: int | None = 0
    repeats = 1
    if "results" in source.first:
        extras = (f"{summary}prompts", f"{summary}timestamp", "config.providers")
        items = source.items(rows, "config.tests.item", *extras)
    else:
        items = ((rows, row) for row in source.records())
    for prefix, row in items:
        if prefix == "config.tests.item":
            tests = tests + 1 if tests is not None and _runs_once_everywhere(row) else None
        elif prefix != rows:
            about[prefix.rpartition(".")[2]] = row
        else:
            with source.guard:
                info = _run(runs, row, about)
                providers[id(info)] = first_of(row.get("provider"), "id")
                case, test = _case(row, runs.authored)
                repeats = max(repeats, case.repeat)
                yield info, case, test
    for info in runs.infos.values():
        info.planned_cases = tests * repeats if tests else None
        _add_settings(info, providers[id(info)], about.get("providers"))


def _runs_once_everywhere(test: Any) -> bool:
    if not isinstance(test, dict) or test.keys() & {"providers", "prompts"}:
        return False
    values = test.get("vars", {})
    return isinstance(values, dict) and not any(isinstance(v, list) for v in values.values())


def _run(runs: Runs, row: Record, about: Record) -> RunInfo:
    provider, prompt = row.get("provider") or {}, row.get("prompt") or {}
    model = to_text(provider.get("label") or provider.get("id") or "")
    label = to_text(first_of(prompt, "label", "display") or "")
    index = row.get("promptIdx")
    key = (model, label) if index is None else index
    if key in runs.infos:
        return runs.infos[key]
    listed = about.get("prompts") or []
    template = first_of(listed[index], "raw") if index is not None and index < len(listed) else None
    info = add_run(runs, key, model, label, text_or_none(template))
    info.started = shapes.moment(about.get("timestamp"))
    return info


def add_run(runs: Runs, key: Any, model: str, label: str, template: str | None = None) -> RunInfo:
    """An unnamed prompt's label is its whole text, so its first words name the run."""
    name = "-".join(re.findall(r"\w+(?:[.-]\w+)*", label)[:4])
    template = template or (label if "{{" in label else None)
    version = name if name == label else f"{name}-{fingerprint(label)[:4]}"
    info = RunInfo(model=model or None, prompt=template, prompt_version=version if label else None)
    return runs.add(key, info, model, name)


def _add_settings(info: RunInfo, provider: str, listed: Any) -> None:
    matching = [
        entry.get("config")
        for entry in (listed if isinstance(listed, list) else ())
        if isinstance(entry, dict) and (entry.get("label") or entry.get("id")) == info.model
    ]
    if len(matching) == 1:
        info.settings = shapes.settings(matching[0])
        info.max_tokens = shapes.token_limit(matching[0])
    if provider and provider != info.model:
        info.settings["provider"] = provider


def vars_fingerprint(variables: Record) -> str:
    """The same for a test in JSON and in CSV, where every value is text."""
    return fingerprint({name: to_text(v) for name, v in variables.items() if v not in (None, "")})


def _case(row: Record, authored: Authored) -> tuple[Case, str]:
    test, response = row.get("testCase") or {}, row.get("response") or {}
    grading = row.get("gradingResult") or {}
    variables = {
        name: value
        for name, value in (row.get("vars") or test.get("vars") or {}).items()
        if not name.startswith("_") and name != "sessionId"  # added while running
    }
    case = Case(
        id=to_text(test.get("description") or row.get("description") or ""),
        repeat=int(row["repeatIndex"]) + 1 if row.get("repeatIndex") is not None else 0,
        latency_ms=to_number(row.get("latencyMs")),
        cost=to_number(row.get("cost")) or None,  # 0 stands for an unknown price
        finish_reason=finish_reason(response.get("finishReason")),
    )
    case.input_tokens, case.output_tokens = tokens(response.get("tokenUsage"))
    authored.question(case, variables, "vars")
    if prompt := response.get("prompt") or first_of(row.get("prompt"), "raw"):
        _set_prompt(case, shapes.prompt_of(prompt), row, authored)
    case.meta = authored.sources(case, test.get("metadata") or None, "metadata")
    if not case.context and len(about := response.get("metadata") or {}) > ("http" in about):
        authored.sources(case, about, "response.metadata")
    set_output(case, response.get("output"))

    reason = row.get("failureReason")
    ungraded = not grading and case.output is None
    if reason == _ERROR or response.get("error") or (ungraded and not row["success"]):
        case.error = to_text(row.get("error") or response.get("error") or "error")
    elif grading.get("reason") != "No assertions":
        case.passed = bool(row["success"])
        case.scores = _scores(row, grading)
    parts = grading.get("componentResults") or [{"assertion": a} for a in test.get("assert") or ()]
    _add_assertions(case, parts, variables)
    return keep_tool_verdict(case), vars_fingerprint(variables or {"": first_of(test, "assert")})


def _set_prompt(case: Case, prompt: str | list[Message], row: Record, authored: Authored) -> None:
    """A provider that reads the variables itself may have a placeholder for a prompt."""
    if isinstance(prompt, str) and len(prompt) < _PLACEHOLDER:
        values = [text for value in case.variables.values() for text in to_texts(value)]
        if values and not any(text.strip() in prompt for text in values):
            is_model = _MODEL_PROVIDER.match(to_text(first_of(row.get("provider"), "id")))
            is_quoted = prompt in to_text(first_of(row.get("response"), "output") or "")
            if not (is_model or is_quoted):
                return
            authored.drop_context(case)
    case.input = prompt


def set_output(case: Case, output: Any) -> None:
    case.output = output
    if isinstance(output, str):
        # The answer follows the reasoning after a blank line, which only tells if there is one.
        if output.startswith(_THINKING) and output.count("\n\n") == 1:
            case.reasoning, case.output = output.removeprefix(_THINKING).split("\n\n")
    elif replies := replies_of(output):
        shapes.fill_answer(case, replies[0])


def _scores(row: Record, grading: Record) -> dict[str, Score]:
    overall = Score(to_number(row.get("score")), higher_is_better=True)
    overall.explanation = text_or_none(grading.get("reason") or row.get("error"))
    scores = {"score": overall}
    for part in grading.get("componentResults") or ():
        assertion = part.get("assertion")
        if not assertion or "componentResults" in part:
            continue  # a set, whose members are listed again beside it
        kind = to_text(assertion.get("type", "assertion"))
        name = shapes.free_name(to_text(assertion.get("metric") or kind), scores)
        score = scores[name] = Score(to_number(part.get("score")), bool(part.get("pass")))
        score.higher_is_better = True
        if not kind.endswith(_UNBOUNDED) and 0 <= (score.value or 0) <= 1:
            score.low, score.high = 0.0, 1.0
        if part.get("reason") != "Assertion passed":
            score.explanation = text_or_none(part.get("reason"))
        if first_of(part.get("metadata"), "graderError"):
            scores[name] = Score(error=score.explanation)
    if len(scores) > 1 and all(s.high or s.error for s in scores.values() if s is not overall):
        overall.low, overall.high = 0.0, 1.0
    for name, value in (row.get("namedScores") or {}).items():
        score = scores.setdefault(name, Score())
        if not score.error:
            score.value = to_number(value)
    return scores


def _add_assertions(case: Case, parts: list[Record], variables: Record) -> None:
    """Take a missing reference from the assertions, and the plain ones as expectations."""
    answers: dict[str, list[str]] = {}
    expect = Expect()
    said = case.output.lower() if isinstance(case.output, str) else None
    for part in parts:
        assertion = part.get("assertion") or {}
        kind = assertion.get("type")
        if kind not in _ANSWERS and kind not in _EXCLUDES:
            continue
        values = _values(assertion, variables)
        if not values or assertion.get("transform"):
            continue
        if kind in _INCLUDES:  # all of them together make one answer
            answers[kind] = [", ".join([*answers.get(kind, ()), *values])]
        answers.setdefault(kind, values)
        if kind in _INCLUDES or kind in _EXCLUDES:
            holds = all((v.lower() in (said or "")) == (kind in _INCLUDES) for v in values)
            # Ours ignore case and know no weights, so keep none that would overturn a pass.
            both_fail = not case.passed and not part.get("pass")
            if case.error or (said is not None and (holds or both_fail)):
                kept = expect.must_include if kind in _INCLUDES else expect.must_not_include
                kept += values
    if expect.must_include or expect.must_not_include:
        case.expect = expect
    if not case.reference:
        case.reference = next((answers[kind] for kind in _ANSWERS if kind in answers), [])


def _values(assertion: Record, variables: Record) -> list[str]:
    value, kind = assertion.get("value"), assertion["type"]
    if kind == "equals" and isinstance(value, list):
        value = to_text(value)
    values = [
        _VARIABLE.sub(lambda m: to_text(variables.get(m[1], m[0])), text)
        for text in to_texts(value)
    ]
    if any("{{" in text or text.startswith(("file://", "package:")) for text in values):
        return []
    if isinstance(value, str) and values and kind.endswith(("-all", "-any")):
        return _comma_separated(values[0])
    return values


def _comma_separated(text: str) -> list[str]:
    """A comma within quotes divides nothing. A quote there is doubled, or follows a backslash."""
    items = re.findall(r'\s*"((?:[^"\\]|\\.|"")*)"\s*(?:,|$)|([^,]+)', text)
    found = (re.sub(r'\\(["\\])|"(")', r"\1\2", quoted) or bare.strip() for quoted, bare in items)
    return [item for item in found if item]
