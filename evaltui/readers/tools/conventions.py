"""What a span's attributes mean in the GenAI conventions, OpenLLMetry and OpenInference."""

from typing import Any

from evaltui.model import Score
from evaltui.readers.source import Record
from evaltui.readers.tools.shapes import parsed
from evaltui.readers.tools.traces import Kind, TraceSpan
from evaltui.records import to_number, to_text
from evaltui.records.values import first_of, text_or_none, to_count

Events = list[tuple[str, Record]]
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("llm", "chat", "text_completion", "completion", "generate_content"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retriever"),
    **dict.fromkeys(("embedding", "embeddings", "reranker", "evaluator", "guardrail"), "aside"),
}
_KIND_KEYS = (
    *("openinference.span.kind", "gen_ai.operation.name"),
    *("llm.request.type", "traceloop.span.kind"),
)
_INPUTS = ("gen_ai.tool.call.arguments", "input.value", "traceloop.entity.input", "gen_ai.prompt")
_OUTPUTS = (
    *("gen_ai.tool.call.result", "gen_ai.retrieval.documents"),
    *("output.value", "traceloop.entity.output", "gen_ai.completion"),
)
_USED = ("gen_ai.usage.input_tokens", "llm.token_count.prompt", "gen_ai.usage.prompt_tokens")
_MADE = (
    *("gen_ai.usage.output_tokens", "llm.token_count.completion"),
    "gen_ai.usage.completion_tokens",
)
_FLATTENED = (
    *("llm.input_messages.", "llm.output_messages.", "retrieval.documents."),
    *("gen_ai.prompt.", "gen_ai.completion."),
)


def describe(span: TraceSpan) -> None:
    attributes, events = span.attributes, span.events
    for name, details in events:
        if name.startswith(("gen_ai.client.inference", "gen_ai.content")):
            attributes = details | attributes
    named = first_of(attributes, *_KIND_KEYS)
    unnamed: Kind = "model" if "gen_ai.request.model" in attributes else "other"
    span.kind = _KINDS.get(str(named).lower(), "other") if named else unnamed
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
        if (not plain or '"reasoning' in raw) and "choices" in raw:
            span.output = raw if isinstance(raw := parsed(raw), dict) else said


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
    if flat := lists.get("llm.input_messages.") or lists.get("gen_ai.prompt."):
        return _messages(flat, "user")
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
    if flat := lists.get("llm.output_messages."):
        return _messages(flat, "assistant")
    if flat := lists.get("gen_ai.completion."):
        return _messages(flat[:1], "assistant")  # the others are alternatives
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


def evaluations(events: Events) -> dict[str, Score]:
    return {
        to_text(details.get("gen_ai.evaluation.name") or "score"): Score(
            to_number(details.get("gen_ai.evaluation.score.value")),
            label=text_or_none(details.get("gen_ai.evaluation.score.label")),
            explanation=text_or_none(details.get("gen_ai.evaluation.explanation")),
        )
        for name, details in events
        if name == "gen_ai.evaluation.result"
    }
