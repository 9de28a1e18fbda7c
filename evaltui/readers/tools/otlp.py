"""OTLP JSON: spans in any order and on any line, gathered into a case for each trace."""

from base64 import b64decode
from collections.abc import Iterator
from typing import Any, NamedTuple

from evaltui.errors import BadRecord
from evaltui.model import Case, RunInfo
from evaltui.readers.options import ReadOptions
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import conventions
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import each
from evaltui.readers.tools.shapes import error_text, parsed
from evaltui.readers.tools.traces import TraceSpan, first_error, trace_case, trace_runs
from evaltui.records import to_text, to_texts
from evaltui.records.values import first_of

_SPANS = (
    "resourceSpans.item.scopeSpans.item.spans.item",
    "resourceSpans.item.instrumentationLibrarySpans.item.spans.item",
    "resource_spans.item.scope_spans.item.spans.item",
)
_ERROR = (2, "2", "STATUS_CODE_ERROR")


class _Recorded(NamedTuple):
    id: str | None
    parent: str | None
    name: str
    start: float
    end: float
    error: str | None
    attributes: Record
    events: conventions.Events


def read(source: Source, options: ReadOptions) -> Iterator[RunInfo | Case]:
    authored = Authored(options, traced=True)
    prefixes = [*_SPANS, *(f"item.{prefix}" for prefix in _SPANS if source.kind == "json")]
    spans = (span for _, span in source.items(*prefixes))
    traces = grouped(source, spans, "trace", _keyed)
    cases = each(source, traces, lambda trace: _case(trace[0], trace[1], authored))
    return trace_runs(cases, authored)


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


def _keyed(span: Record) -> tuple[str, tuple[Any, ...]]:
    """A span's trace, and the fields of its `_Recorded` as values that can go to disk."""
    attributes = _attributes(span.get("attributes"))
    events = [(e.get("name"), _attributes(e.get("attributes"))) for e in span.get("events") or ()]
    status, error = span.get("status") or {}, None
    if status.get("code") in _ERROR:
        raised = (
            details.get("exception.message") for name, details in events if name == "exception"
        )
        error = (
            status.get("message") or next(raised, None) or attributes.get("error.type") or "error"
        )
    return to_text(span.get("traceId") or span["trace_id"]), (
        first_of(span, "spanId", "span_id"),
        first_of(span, "parentSpanId", "parent_span_id") or None,
        span.get("name") or "",
        int(first_of(span, "startTimeUnixNano", "start_time_unix_nano") or 0) / 1e9,
        int(first_of(span, "endTimeUnixNano", "end_time_unix_nano") or 0) / 1e9,
        error_text(error),
        attributes,
        [event for event in events if event[0] != "exception"],
    )


def _is_asked(span: TraceSpan) -> bool:
    """Whether it shows that an answer was wanted. A search that failed ends a trace early."""
    if span.kind == "other":
        return span.input is not None
    return span.kind == "model" or (span.kind != "aside" and bool(span.error))


def _case(name: str, saved: list[tuple[Any, ...]], authored: Authored) -> Case | None:
    # An exporter that retries sends a span twice.
    records = {r.id or n: r for n, r in enumerate(map(_Recorded._make, saved))}.values()
    spans = [
        TraceSpan(r.id, r.parent, "other", r.name, r.start, r.end, error=r.error) for r in records
    ]
    for span, record in zip(spans, records, strict=True):
        conventions.describe(span, record.attributes, record.events)
    if not any(map(_is_asked, spans)):
        return None  # a health check, or documents being embedded
    case = trace_case(_hexadecimal(name), spans, authored)
    case.error = first_error(spans)
    if not case.error and all(span.input is None and span.output is None for span in spans):
        raise BadRecord("it holds no text: switch on your instrumentation's capture of messages")
    case.timestamp = min(span.start or 0 for span in spans) or None
    for *_, attributes, events in sorted(records, key=lambda record: record.start, reverse=True):
        case.scores |= conventions.evaluations(events)
        if session := first_of(attributes, "session.id", "gen_ai.conversation.id"):
            case.meta["session"] = session
        case.tags = to_texts(parsed(attributes.get("tag.tags"))) or case.tags
        if version := first_of(attributes, "llm.prompt_template.version", "gen_ai.prompt.version"):
            case.prompt_version = to_text(version)
    outermost = min(records, key=lambda record: (bool(record.parent), record.start))
    case.meta |= authored.sources(case, parsed(outermost.attributes.get("metadata")), "metadata")
    return case
