"""OTLP JSON: spans in any order and on any line, gathered into a case for each trace."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from evaltui.errors import BadRecord
from evaltui.model import Case
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import conventions, traces
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import error_text, parsed
from evaltui.readers.tools.traces import TraceSpan
from evaltui.records import to_text, to_texts
from evaltui.records.values import first_of

_SPANS = (
    "resourceSpans.item.scopeSpans.item.spans.item",
    "resourceSpans.item.instrumentationLibrarySpans.item.spans.item",
    "resource_spans.item.scope_spans.item.spans.item",
)
_ERROR = (2, "2", "STATUS_CODE_ERROR")


def read(source: Source, runs: Runs) -> Iterator[Found]:
    prefixes = [*_SPANS, *(f"item.{prefix}" for prefix in _SPANS if source.kind == "json")]
    spans = (span for _, span in source.items(*prefixes))
    name = "OpenInference" if b'"openinference.span.kind"' in source.head else ""
    groups = grouped(source, spans, "trace", _keyed)
    cases = each(source, groups, lambda trace: _case(trace[0], trace[1], runs.authored))
    for info, case in traces.link_sessions(traces.trace_runs(cases, runs)):
        info.format = name
        yield info, case


def _hexadecimal(name: str) -> str:
    """Protobuf's own JSON writer puts ids in base64, but people look traces up by hexadecimal."""
    return b64decode(name).hex() if len(name) == 24 and name.endswith("==") else name


def _attributes(pairs: Any) -> Record:
    return {pair["key"]: _value(pair.get("value")) for pair in pairs or ()}


def _value(typed: Record | None) -> Any:
    for kind, value in (typed or {}).items():
        if type(value) is not dict:
            return int(value) if kind in ("intValue", "int_value") else value
        if kind.startswith("kvlist"):
            return _attributes(value.get("values"))
        return [_value(item) for item in value.get("values") or ()]
    return None


def _keyed(span: Record) -> tuple[str, TraceSpan]:
    attributes = _attributes(span.get("attributes"))
    events = [(e.get("name"), _attributes(e.get("attributes"))) for e in span.get("events") or ()]
    status, error = span.get("status") or {}, None
    if status.get("code") in _ERROR:
        raised = (about.get("exception.message") for name, about in events if name == "exception")
        cause = status.get("message") or next(raised, None) or attributes.get("error.type")
        error = error_text(cause or "error")
    return to_text(span.get("traceId") or span["trace_id"]), TraceSpan(
        first_of(span, "spanId", "span_id"),
        first_of(span, "parentSpanId", "parent_span_id") or None,
        "other",
        span.get("name") or "",
        int(first_of(span, "startTimeUnixNano", "start_time_unix_nano") or 0) / 1e9,
        int(first_of(span, "endTimeUnixNano", "end_time_unix_nano") or 0) / 1e9,
        error=error,
        attributes=attributes,
        events=[event for event in events if event[0] != "exception"],
    )


def _is_asked(span: TraceSpan) -> bool:
    """Whether it shows that an answer was wanted. A search that failed ends a trace early."""
    if span.kind == "other":
        return span.input is not None
    return span.kind == "model" or (span.kind != "aside" and bool(span.error))


def _case(name: str, sent: list[TraceSpan], authored: Authored) -> Case | None:
    # An exporter that retries sends a span twice.
    spans = list({span.id or n: span for n, span in enumerate(sent)}.values())
    for span in spans:
        conventions.describe(span)
    if not any(map(_is_asked, spans)):
        return None  # a health check, or documents being embedded
    case = traces.trace_case(_hexadecimal(name), spans, authored)
    case.error = traces.first_error(spans)
    if not case.error and all(span.input is None and span.output is None for span in spans):
        raise BadRecord("it holds no text: switch on your instrumentation's capture of messages")
    case.timestamp = min(span.start or 0 for span in spans) or None
    for span in sorted(spans, key=lambda span: span.start or 0, reverse=True):
        attributes = span.attributes
        case.scores |= conventions.evaluations(span.events)
        if session := first_of(attributes, "session.id", "gen_ai.conversation.id"):
            case.meta["session"] = session
        case.tags = to_texts(parsed(attributes.get("tag.tags"))) or case.tags
        if version := first_of(attributes, "llm.prompt_template.version", "gen_ai.prompt.version"):
            case.prompt_version = to_text(version)
    outermost = min(spans, key=lambda span: (bool(span.parent), span.start))
    case.meta |= authored.sources(case, parsed(outermost.attributes.get("metadata")), "metadata")
    return case
