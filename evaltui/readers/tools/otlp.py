"""OTLP JSON: spans and log records in any order, gathered into a case for each trace."""

import re
from base64 import b64decode
from collections.abc import Iterator
from typing import Any, NamedTuple

from evaltui.errors import BadRecord
from evaltui.model import Case, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import traces
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import error_text, free_name, parsed
from evaltui.readers.tools.traces import TraceSpan
from evaltui.records.replies import replies_of
from evaltui.records.values import first_of, text_or_none, to_count, to_number, to_text, to_texts

_SPANS = (
    "resourceSpans.item.scopeSpans.item.spans.item",
    "resourceSpans.item.instrumentationLibrarySpans.item.spans.item",
    "resource_spans.item.scope_spans.item.spans.item",
)
_LOGS = (
    "resourceLogs.item.scopeLogs.item.logRecords.item",
    "resource_logs.item.scope_logs.item.log_records.item",
)
_EVALUATION = "gen_ai.evaluation.result"
_FEEDBACK = re.compile(r"((?:\w+\.)?(?:evaluation|annotation)s\.\d+)\.\w+\.(\w+)")
_ERROR = (2, "2", "STATUS_CODE_ERROR")
Events = list[tuple[str, Record]]
_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name"),
    *("llm.request.type", "traceloop.span.kind"),
)
_ADK_REQUEST, _ADK_REPLY = "gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"
_INPUTS = (
    *("gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input", "gen_ai.prompt"),
    "gcp.vertex.agent.tool_call_args",
)
_OUTPUTS = (
    *("gen_ai.tool.call.result", "gen_ai.retrieval.documents"),
    *("output.value", "traceloop.entity.output", "gen_ai.completion"),
    "gcp.vertex.agent.tool_response",
)
_USED = ("gen_ai.usage.input_tokens", "llm.token_count.prompt", "gen_ai.usage.prompt_tokens")
_MADE = (
    *("gen_ai.usage.output_tokens", "llm.token_count.completion"),
    "gen_ai.usage.completion_tokens",
)
_FLATTENED = (
    *("llm.input_messages.", "llm.output_messages.", "retrieval.documents."),
    *("gen_ai.prompt.", "gen_ai.completion.", "llm.prompts.", "llm.choices."),
)


class LoggedEvent(NamedTuple):
    """An event of a span that was sent apart from it, as a log record."""

    span: str | None
    name: str
    details: Record


def read(source: Source, runs: Runs) -> Iterator[Found]:
    prefixes = [*_SPANS, *_LOGS]
    prefixes += [f"item.{prefix}" for prefix in prefixes if source.kind == "json"]
    spans = each(source, source.items(*prefixes), lambda item: _sent(*item))
    name = "OpenInference" if b'"openinference.span.kind"' in source.head else ""
    groups = grouped(source, spans, "trace", lambda pair: pair)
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


def _sent(prefix: str, record: Record) -> tuple[str, TraceSpan | LoggedEvent] | None:
    """With the id of its trace. None for a log line that is not about a model."""
    if not prefix.endswith(_LOGS):
        return _span(record)
    details = _attributes(record.get("attributes"))
    name = to_text(first_of(record, "eventName", "event_name") or details.get("event.name") or "")
    if not name.startswith("gen_ai."):
        return None
    if not (trace := first_of(record, "traceId", "trace_id")):
        raise BadRecord(f"its {name} names no trace")
    if isinstance(body := _value(record.get("body")), dict):
        details |= body
    return to_text(trace), LoggedEvent(first_of(record, "spanId", "span_id"), name, details)


def _span(span: Record) -> tuple[str, TraceSpan]:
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


def _with_events(sent: list[TraceSpan | LoggedEvent]) -> list[TraceSpan]:
    # An exporter that retries sends a span twice.
    spans = {span.id or n: span for n, span in enumerate(sent) if isinstance(span, TraceSpan)}
    if not spans:
        raise BadRecord("the file has log records of it, but none of its spans")
    for event in sent:
        if isinstance(event, LoggedEvent):
            owner = spans.get(event.span) or next(iter(spans.values()))
            owner.events.append((event.name, event.details))
    return list(spans.values())


def _case(name: str, sent: list[TraceSpan | LoggedEvent], authored: Authored) -> Case | None:
    spans = _with_events(sent)
    by_id = {span.id: span for span in spans}
    for span in spans:
        # Google's ADK keeps a call's messages on the span around it, and elides them within.
        around = by_id[span.parent].attributes if span.parent in by_id else {}
        if "gen_ai.request.model" in span.attributes and _ADK_REQUEST in around:
            span.attributes = {
                k: around.get(k) for k in (_ADK_REQUEST, _ADK_REPLY)
            } | span.attributes
        _describe(span)
    if not any(map(_is_asked, spans)):
        return None  # a health check, or documents being embedded
    case = traces.trace_case(_hexadecimal(name), spans, authored)
    case.error = traces.first_error(spans)
    traces.require_text(case, spans, "switch on your instrumentation's capture of messages")
    case.scores = _scores(spans)
    case.timestamp = min(span.start or 0 for span in spans) or None
    for span in sorted(spans, key=lambda span: span.start or 0, reverse=True):
        attributes = span.attributes
        if isinstance(named := parsed(attributes.get("llm.prompt_template.variables")), dict):
            case.variables = named | case.variables
        if session := first_of(attributes, "session.id", "gen_ai.conversation.id"):
            case.meta["session"] = session
        case.tags = to_texts(parsed(attributes.get("tag.tags"))) or case.tags
        if version := first_of(attributes, "llm.prompt_template.version", "gen_ai.prompt.version"):
            case.prompt_version = to_text(version)
    outermost = min(spans, key=lambda span: (bool(span.parent), span.start))
    case.meta |= authored.sources(case, parsed(outermost.attributes.get("metadata")), "metadata")
    return case


def _describe(span: TraceSpan) -> None:
    """What its attributes mean in the GenAI conventions, OpenLLMetry and OpenInference."""
    attributes, events = span.attributes, span.events
    for name, details in events:
        if name.startswith(("gen_ai.client.inference", "gen_ai.content")):
            attributes = details | attributes
    named = first_of(attributes, *_KIND_KEYS)
    unnamed = "llm" if "gen_ai.request.model" in attributes else ""
    span.kind = traces.kind_of(str(named or unnamed))
    span.name = to_text(first_of(attributes, "gen_ai.tool.name", "tool.name") or span.name)
    lists = _unflattened(attributes)
    asked = said = None
    if span.kind == "model" or "openinference.span.kind" not in attributes:
        asked, said = _asked(attributes, lists, events), _said(attributes, lists, events)
    elif documents := lists.get("retrieval.documents."):
        said = [item["document"] for item in documents]
    span.input = asked or parsed(first_of(attributes, *_INPUTS))
    span.output = said or parsed(first_of(attributes, *_OUTPUTS))
    if span.kind == "model":
        _describe_call(span, attributes, said)


def _describe_call(span: TraceSpan, attributes: Record, said: Any) -> None:
    get = attributes.get
    span.model = text_or_none(
        first_of(attributes, "llm.model_name", "gen_ai.response.model", "gen_ai.request.model")
    )
    limit = get("gen_ai.request.max_tokens")
    span.options = {"max_tokens": limit} if limit else parsed(get("llm.invocation_parameters"))
    span.usage = to_count(first_of(attributes, *_USED)), to_count(first_of(attributes, *_MADE))
    span.cost = to_number(first_of(attributes, "llm.cost.total", "gen_ai.usage.cost"))
    finish = parsed(first_of(attributes, "gen_ai.response.finish_reasons", "llm.finish_reason"))
    span.finish = finish[0] if isinstance(finish, list) and finish else finish or None
    if said and "llm.output_messages.0.message.role" in attributes:
        # Only the raw reply has refusals, reasoning and, in older versions, the finish reason.
        plain = span.finish and len(said) == 1 and said[0].get("content")
        raw = get("output.value") or ""
        thinks = '"reasoning' in raw or '"thinking"' in raw
        if (not plain or thinks) and "choices" in raw:
            span.output = raw if isinstance(raw := parsed(raw), dict) else said
        elif thinks and (whole := replies_of(parsed(raw))):
            said[-1].setdefault("reasoning", whole[0].reasoning)


def _unflattened(attributes: Record) -> dict[str, list[Any]]:
    """Rebuild the lists that were spread over keys such as `llm.input_messages.10.message.role`."""
    trees: Record = {}
    for key, value in attributes.items():
        if key.startswith(_FLATTENED):
            first, second, index, *path = key.split(".")
            if index.isdecimal() and path:
                node = trees.setdefault(f"{first}.{second}.", {}).setdefault(index, {})
                for part in path[:-1]:
                    node = node.setdefault(part, {})
                node[path[-1]] = value
    return {name: _listed(tree) for name, tree in trees.items()}


def _listed(tree: Any) -> list[Any]:
    return [tree[index] for index in sorted(tree, key=int)] if isinstance(tree, dict) else []


def _messages(items: list[Record], role: str) -> list[Record]:
    messages = []
    for item in items:
        message = item.get("message", item)
        content = message.get("content")
        if "contents" in message:
            content = [part["message_content"] for part in _listed(message["contents"])]
        elif isinstance(content, str) and content.startswith('[{"type"'):
            content = parsed(content)
        calls = [call.get("tool_call", call) for call in _listed(message.get("tool_calls"))]
        if name := message.get("function_call_name"):
            calls.append({"name": name, "arguments": message.get("function_call_arguments_json")})
        role = message.get("role", role)
        messages.append(message | {"role": role, "content": content, "tool_calls": calls})
    return messages


def _asked(attributes: Record, lists: dict[str, list[Any]], events: Events) -> Any:
    if first_of(request := parsed(attributes.get(_ADK_REQUEST)), "contents"):
        return request | {"system": first_of(request.get("config"), "system_instruction")}
    if flat := lists.get("llm.input_messages.") or lists.get("gen_ai.prompt."):
        return _messages(flat, "user")
    if prompts := lists.get("llm.prompts."):
        return prompts[0]["prompt"]["text"]
    turns = parsed(attributes.get("gen_ai.input.messages")) or [
        {"role": name.split(".")[1]} | _event_body(details)
        for name, details in events
        if name.startswith("gen_ai.") and name.endswith(".message")
    ]
    system = parsed(attributes.get("gen_ai.system_instructions"))
    if system and isinstance(turns, list) and first_of([*turns, None][0], "role") != "system":
        return [{"role": "system", "content": system}, *turns]
    return turns


def _said(attributes: Record, lists: dict[str, list[Any]], events: Events) -> Any:
    if content := first_of(parsed(attributes.get(_ADK_REPLY)), "content"):
        return [content]
    if flat := lists.get("llm.output_messages."):
        return _messages(flat, "assistant")
    if flat := lists.get("gen_ai.completion."):
        return _messages(flat[:1], "assistant")  # the others are alternatives
    if choices := lists.get("llm.choices."):
        return [{"role": "assistant", "content": choices[0]["completion"]["text"]}]
    if turns := parsed(attributes.get("gen_ai.output.messages")):
        return turns[:1] if isinstance(turns, list) and "finish_reason" in turns[0] else turns
    for name, details in events:
        if name == "gen_ai.choice":
            choice = _event_body(details)
            message = parsed(choice.get("message"))
            message = message if isinstance(message, dict) else {"content": message}
            return [{"role": "assistant", "finish_reason": choice.get("finish_reason")} | message]
    return None


def _event_body(details: Record) -> Record:
    body = parsed(details.get("gen_ai.event.content"))
    return body if isinstance(body, dict) else details


def _evaluations(span: TraceSpan) -> list[Record]:
    """Those of the GenAI conventions and of OpenInference, under the latter's keys."""
    numbered: dict[str, Record] = {}
    for key, value in span.attributes.items():
        if "tions." in key and (found := _FEEDBACK.fullmatch(key)):
            numbered.setdefault(found[1], {})[found[2]] = value
    return [*numbered.values()] + [
        {
            "name": details.get("gen_ai.evaluation.name"),
            "score": details.get("gen_ai.evaluation.score.value"),
            "label": details.get("gen_ai.evaluation.score.label"),
            "explanation": details.get("gen_ai.evaluation.explanation"),
            "error": details.get("error.type"),
        }
        for name, details in span.events
        if name == _EVALUATION
    ]


def _scores(spans: list[TraceSpan]) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    for span in sorted(spans, key=lambda span: span.start or 0):
        for result in _evaluations(span):
            name = to_text(result.get("name") or "score")
            score = Score(
                to_number(result.get("score")),
                label=text_or_none(result.get("label")),
                explanation=text_or_none(result.get("explanation")),
                error=text_or_none(result.get("error")),
            )
            if scores.get(name) != score:
                scores[free_name(name, scores)] = score
    return scores
