"""How each format is recognised from the beginning of a file."""

import re

from evaltui.readers.roles import role_of
from evaltui.readers.source import Record, Source

OLD_PROMPTFOO_CELL = re.compile(r"\[(PASS|FAIL|ERROR)\](?: \((-?\d+\.\d\d)(?:, (.*))?\)(?=\n|$))?")
RAGAS_FIELDS = {
    "user_input", "response", "multi_responses", "reference", "retrieved_contexts",
    "reference_contexts", "retrieved_context_ids", "reference_context_ids", "rubrics", "rubric",
    "reference_tool_calls", "reference_topics", "persona_name", "query_style", "query_length",
    "question", "answer", "contexts", "ground_truth", "ground_truths",
}  # fmt: skip
_OLD_RAGAS_METRICS = re.compile(r"faithfulness|harmfulness|noise_sensitivity.*|(answer|context)_.+")
_NUMBER = re.compile(r"\s*([-+]?[\d.,]+(e[-+]?\d+)?|nan|none|)\s*", re.IGNORECASE)
_TUNING_KEYS = {"messages", "tools", "tool_choice", "parallel_tool_calls", "functions"}


def _has(record: object, *keys: str) -> bool:
    return isinstance(record, dict) and all(key in record for key in keys)


def first_row(source: Source, page: str) -> Record:
    """The first record, which an API's reply lists under `page`."""
    rows = source.first.get(page)
    return rows[0] if isinstance(rows, list) and rows and _has(rows[0]) else source.first


def promptfoo(source: Source) -> bool:
    first = source.first
    summary = first["results"] if isinstance(first.get("results"), dict) else first
    rows = summary.get("results")
    row = rows[0] if isinstance(rows, list) and rows else first
    return (
        _has(first, "evalId", "results")
        or _has(row, "testCase", "promptIdx", "success")
        or (_has(row, "vars", "success", "provider") and _has(row.get("prompt"), "raw"))
    )


def promptfoo_csv(source: Source) -> bool:
    header = source.header
    for n, name in enumerate(header):
        bracketed = name.startswith("[") and "] " in name
        if header[n + 1 : n + 3] == ["Status", "Score"] and (bracketed or "Named Scores" in header):
            return True
    return any(
        (found := OLD_PROMPTFOO_CELL.match(cell)) and (found[2] or name.startswith("["))
        for name, cell in (source.first.items() if header else ())
    )


def inspect(source: Source) -> bool:
    if source.kind == "zip":
        # A log's first member is written before any sample; a repacked one starts anywhere.
        with source.path.open("rb") as file:
            start = file.read(200)
        return bool(re.search(rb"_journal/|header\.json|samples/|(summaries|reductions)\.j", start))
    return _has(source.first.get("eval"), "task") and bool(source.first.keys() & {"status", "plan"})


def deepeval(source: Source) -> bool:
    run = source.first.get("testRunData", source.first)
    cases = run.get("testCases") or [{}]
    marks = {"actualOutput", "metricsData", "metricsMetadata", "retrievalContext"}
    results = {"success", "metricsData", "metricsMetadata", "runDuration"}
    return (
        "conversationalTestCases" in run
        or (run is not source.first and "testCases" in run)
        or bool(marks & cases[0].keys() and results & cases[0].keys())
    )


def lm_eval(source: Source) -> bool:
    first = source.first
    if source.kind == "json" and list(first)[:2] == ["doc_id", "doc"]:
        first = source.peek(source.records(), 1)[0]  # a lone row may be longer than the head
    return _has(first, "doc_id", "resps", "filtered_resps") or (
        _has(first, "results", "configs") and ("n-shot" in first or "group_subtasks" in first)
    )


def pydantic_evals(source: Source) -> bool:
    first = source.first
    if not isinstance(first.get("cases"), list):
        return False
    if first["cases"]:
        return _has(first["cases"][0], "assertions", "task_duration")
    return _has((first.get("failures") or [None])[0], "inputs", "error_message")


def otlp(source: Source) -> bool:
    signals = {"resourceSpans", "resource_spans", "resourceLogs", "resource_logs"}
    return not signals.isdisjoint(source.first)


def llm_logs(source: Source) -> bool:
    return _has(source.first, "conversation_id", "prompt", "response", "datetime_utc")


def batch_part(source: Source) -> str | None:
    """Whether a file holds a batch's "requests" or its "results"."""
    first = source.first if source.kind in ("lines", "json") else {}
    if "custom_id" not in first:
        return None
    if isinstance(first.get("body"), dict):
        return "requests"
    response = first.get("response", "")
    return "results" if _has(response, "body") or (response is None and "error" in first) else None


def openai_batch(source: Source) -> bool:
    return source.kind == "folder" or batch_part(source) is not None


def openai_evals(source: Source) -> bool:
    first = source.first
    if "final_report" in first:
        first = source.sample[1]
    return _has(first.get("spec"), "eval_name") or _has(first, "event_id", "sample_id", "data")


def langfuse(source: Source) -> bool:
    first = first_row(source, "data")
    if _has(first.get("trace"), "bookmarked"):
        first = first["trace"]
    keys = {key.replace("_", "").lower() for key in first}
    return (
        keys >= {"id", "timestamp", "observations"}
        or keys >= {"bookmarked", "timestamp"}
        or (
            keys >= {"traceid", "type", "starttime"}
            and bool(keys & {"level", "parentobservationid", "projectid"})
        )
    )


def langsmith(source: Source) -> bool:
    first = first_row(source, "runs")
    return "run_type" in first and ("dotted_order" in first or _has(first, "id", "start_time"))


def ragas(source: Source) -> bool:
    """Ragas' own columns, and beside them nothing but metrics. Any other table is home-made."""
    first = source.first
    extra = [name for name in first if name not in RAGAS_FIELDS]
    if _has(first, "user_input", "response"):
        known = "retrieved_contexts" in first or any(map(_is_metric, extra))
    elif "user_input" in first:
        known = bool(re.search(r"""type['"]: ?['"]ai['"]""", str(first["user_input"])))
    else:
        known = _has(first, "question", "answer", "contexts")
        known = known and any(map(_OLD_RAGAS_METRICS.fullmatch, extra))
    return known and all(
        (_is_metric(name) or role_of(name) is None)
        and all(_NUMBER.fullmatch(str(row.get(name))) for row in source.sample)
        for name in extra
    )


def _is_metric(name: str) -> bool:
    stems = ("sensitivity", "adherence", "string_present", "equivalence", "rubrics", "(mode=")
    return role_of(name) == "score" or any(stem in name for stem in stems)


def tau_bench(source: Source) -> bool:
    first = source.first
    if _has(first, "task_id", "reward", "info", "traj"):
        return True
    # The simulations come last, and may lie beyond the beginning.
    simulated = _has(first.get("info"), "agent_info", "user_info") and "tasks" in first
    return simulated or _has(first_row(source, "simulations"), "termination_reason", "messages")


def adk(source: Source) -> bool:
    return not source.first.keys().isdisjoint(("eval_case_results", "evalCaseResults"))


def coding_agents(source: Source) -> bool:
    first = source.first
    if isinstance(steps := first.get("trajectory"), list):
        return "environment" in first and _has(steps[0], "action", "observation")
    if _has(first, "instance_id", "history", "instruction"):
        return "agent_class" in (first.get("metadata") or {})
    events = (row.keys() & {"action", "observation"} for row in source.sample)
    return _has(first, "id", "timestamp", "source", "message") and all(events)


def garak(source: Source) -> bool:
    return any(_has(row, "entry_type", "probe_classname") for row in source.sample) or (
        source.first.get("entry_type") == "start_run setup"
    )


def fine_tuning(source: Source) -> bool:
    first = source.first
    return _has(first, "input", "preferred_output") or (
        isinstance(first.get("messages"), list)
        and all(row.keys() <= _TUNING_KEYS for row in source.sample)
    )
