"""Langfuse: traces from a table export or the API, and observations to be grouped into traces."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from statistics import fmean
from typing import Any

from evaltui.model import Case, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes, traces
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.detect import first_row
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import parsed
from evaltui.readers.tools.traces import TraceSpan
from evaltui.records import to_number, to_text
from evaltui.records.replies import tokens
from evaltui.records.values import first_of, text_or_none, to_milliseconds, to_texts
from evaltui.text.timestamps import to_epoch

_RETRIEVAL = re.compile(r"retriev", re.IGNORECASE)
# Any other key that holds a list of numbers or words is a score.
_LISTS = {
    "input", "output", "metadata", "tags", "traceTags", "comments", "observations", "scores",
    "toolCalls", "toolCallNames", "toolDefinitions",
}  # fmt: skip
_BOOLEANS = {"True": True, "False": False}
_OF_TRACE = ("metadata", "sessionId", "release", "version", "environment")
_TELEMETRY = ("resourceAttributes", "scope", "attributes")


def read(source: Source, runs: Runs) -> Iterator[Found]:
    rows = each(source, traces.paged_rows(source, "data"), _camel_case)
    if first_row(source, "data").keys() & {"startTime", "start_time"}:  # observations
        groups = grouped(source, rows, "trace", lambda row: (row["traceId"], row))
        rows = each(source, groups, lambda group: _trace_of(*group))
    cases = each(source, rows, lambda row: _case(row, runs.authored))
    return traces.link_sessions(traces.trace_runs(cases, runs))


def _camel_case(row: Record) -> Record:
    """The Python SDK dumps the same fields in snake case."""
    if row.keys().isdisjoint(("trace_id", "html_path", "session_id", "start_time")):
        return row
    return {key if isinstance(value, list) else _camel(key): value for key, value in row.items()}


@lru_cache(maxsize=256)
def _camel(name: str) -> str:
    return re.sub(r"_([a-z])", lambda found: found[1].upper(), name)


def _trace_of(name: Any, observations: list[Record]) -> Record:
    top = min(observations, key=lambda o: (bool(o.get("parentObservationId")), str(o["startTime"])))
    return {key: top.get(key) for key in _OF_TRACE} | {
        "id": name,
        "observations": observations,
        "name": first_of(top, "traceName", "name"),
        "timestamp": top["startTime"],
        "tags": first_of(top, "traceTags", "tags"),
    }


def _case(trace: Record, authored: Authored) -> Case:
    if isinstance(trace.get("trace"), dict):  # as the download button of one trace saves it
        trace = trace["trace"] | {key: value for key, value in trace.items() if value}
    listed = parsed(trace.get("observations")) or []  # a list of traces has only their ids
    observations = [_camel_case(item) for item in listed if isinstance(item, dict)]
    spans = [_span(observation) for observation in observations]
    asked, said = _payload(trace.get("input")), _payload(trace.get("output"))
    if asked is not None or said is not None or not spans:
        # The trace itself says what the application was asked and what it answered.
        top = TraceSpan("trace", None, "other", input=asked, output=said)
        for span in spans:
            span.parent = span.parent or top.id
        spans.append(top)
    case = traces.trace_case(to_text(trace["id"]), spans, authored)
    case.error = traces.first_error(spans) or ("error" if trace.get("level") == "ERROR" else None)
    traces.require_text(case, spans, "ask Langfuse for input and output, with `io` in `fields`")
    case.timestamp = shapes.moment(trace.get("timestamp"))
    case.tags = to_texts(parsed(trace.get("tags")))
    if case.latency_ms is None:
        case.latency_ms = to_milliseconds(trace.get("latency"), 1000)
    case.cost = to_number(trace.get("totalCost")) or case.cost
    prompts = (
        f"{o['promptName']} v{o.get('promptVersion')}" for o in observations if o.get("promptName")
    )
    case.prompt_version = next(prompts, text_or_none(trace.get("version") or trace.get("release")))
    metadata = parsed(trace.get("metadata")) or None
    if isinstance(metadata, dict):
        metadata = {key: value for key, value in metadata.items() if not key.startswith(_TELEMETRY)}
    case.meta |= authored.sources(case, metadata, "metadata")
    for key, name in (("name", "name"), ("environment", "environment"), ("sessionId", "session")):
        if trace.get(key):
            case.meta[name] = trace[key]
    case.scores = _scores([*observations, trace])
    traces.add_thumb(case)
    return case


def _payload(value: Any) -> Any:
    """Exports hold inputs and outputs as text, which is JSON where the value was not plain text."""
    if isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"':
        unquoted = parsed(f"[{value}]")
        value = unquoted[0] if isinstance(unquoted, list) and len(unquoted) == 1 else value
    return parsed(value)


def _span(observation: Record) -> TraceSpan:
    get = observation.get
    name = to_text(get("name") or "")
    kind = traces.kind_of(str(get("type")))
    output = _payload(get("output"))
    if kind == "other" and get("parentObservationId") and _RETRIEVAL.search(name):
        kind = "retriever" if isinstance(output, list) else kind  # before there was such a type
    failed = get("level") == "ERROR"
    span = TraceSpan(
        get("id"),
        get("parentObservationId") or None,
        kind,
        name,
        to_epoch(get("startTime")),
        to_epoch(get("endTime") or None),
        _payload(get("input")),
        output,
        shapes.error_text(get("statusMessage") or "error") if failed else None,
    )
    if kind == "model":
        span.model = text_or_none(first_of(observation, "model", "providedModelName"))
        span.options = parsed(get("modelParameters"))
        span.usage = tokens(parsed(get("usageDetails")) or parsed(get("usage")))
        cost = first_of(parsed(get("costDetails")), "total")
        span.cost = to_number(cost or first_of(observation, "totalCost", "calculatedTotalCost"))
    return span


def _scores(rows: list[Record]) -> dict[str, Score]:
    """A score may be given several times: by several people, or on several observations."""
    values: dict[str, list[Any]] = defaultdict(list)
    comments: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        listed = parsed(row.get("scores"))
        for score in listed if isinstance(listed, list) else ():
            if isinstance(score, dict):
                name = to_text(score["name"])
                values[name].append(_value(_camel_case(score)))
                comments[name] += to_texts(score.get("comment"))
        for name, given in (row | listed if isinstance(listed, dict) else row).items():
            if name not in _LISTS and isinstance(given := parsed(given), list):
                values[name] += [item for item in given if isinstance(item, str | int | float)]
    return {name: _score(given, comments[name]) for name, given in values.items() if given}


def _value(score: Record) -> Any:
    kind, value = score.get("dataType", "NUMERIC"), score.get("value")
    if kind == "BOOLEAN" and value in (0, 1):
        return bool(value)
    # A category's number is only its place in a list.
    return value if kind == "NUMERIC" else first_of(score, "stringValue", "value")


def _score(given: list[Any], comments: list[str]) -> Score:
    given = [_BOOLEANS.get(item, item) for item in given]
    numbers = [item for item in given if isinstance(item, int | float) and item == item]
    labels = dict.fromkeys(item for item in given if isinstance(item, str))
    score = Score(fmean(numbers) if numbers else None, label=", ".join(labels) or None)
    score.explanation = "\n".join(comments) or None
    if all(isinstance(item, bool) for item in given):
        score.low, score.high = 0.0, 1.0
    return score
