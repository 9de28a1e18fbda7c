"""The logs of the `llm` command: an entry for each call, linked by conversation."""

from collections.abc import Iterator

from evaltui.model import Case, Message, Passage, RunInfo
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import parsed, total, with_history
from evaltui.records.messages import to_tool_call
from evaltui.records.replies import finish_reason, reasoning_in
from evaltui.records.values import first_of, media_mark, text_or_none, to_count, to_number, to_text

_MEDIA = ("image", "audio", "video")


def read(source: Source, runs: Runs) -> Iterator[Found]:
    def keyed(entry: Record) -> tuple[str, Record]:
        model = to_text(entry.get("model") or "")
        runs.add(model, RunInfo(model=model or None), model)
        entry["prompt_json"] = entry["tools"] = None  # large, and not read
        return entry["conversation_id"] or entry["id"], entry

    for _, entries in grouped(source, source.records(), "conversation", keyed):
        for case in with_history(each(source, _chains(entries), _case)):
            yield runs.infos[case.model or ""], case


def _chains(entries: list[Record]) -> list[list[Record]]:
    """An entry that only hands back tool results goes on with the one before it."""
    chains: list[list[Record]] = []
    for entry in sorted(entries, key=lambda entry: str(entry.get("datetime_utc"))):
        if chains and entry.get("tool_results") and not entry.get("prompt"):
            chains[-1].append(entry)
        else:
            chains.append([entry])
    return chains


def _case(chain: list[Record]) -> Case:
    first, last = chain[0], chain[-1]
    raw = parsed(last.get("response_json"))
    choice = (first_of(raw, "choices", "candidates") or [raw])[0]
    finish = first_of(choice, "finish_reason", "stop_reason", "finishReason", "done_reason")
    finish = finish or first_of(first_of(raw, "incomplete_details"), "reason")
    case = Case(
        id=to_text(first.get("id") or ""),
        auto_id=True,
        output=last.get("response") or "",
        reasoning=text_or_none(last.get("reasoning"))
        or reasoning_in(first_of(choice, "message") or choice),
        model=text_or_none(first.get("model")),
        timestamp=shapes.moment(first.get("datetime_utc")),
        latency_ms=total([to_number(entry.get("duration_ms")) for entry in chain]),
        input_tokens=total([to_count(entry.get("input_tokens")) for entry in chain]),
        output_tokens=total([to_count(entry.get("output_tokens")) for entry in chain]),
        max_tokens=shapes.token_limit(parsed(first.get("options_json"))),
        finish_reason=finish_reason(finish),
        meta={"conversation": first["conversation_id"]},
    )
    prompt = _without_fragments(case, first, "prompt")
    for file in first.get("attachments") or ():
        kind = str(file.get("type")).partition("/")[0]
        prompt += f"\n[{kind if kind in _MEDIA else 'file'}]"
        prompt += media_mark(to_text(first_of(file, "id", "url", "path")))
    system = _without_fragments(case, first, "system")
    case.input = [Message("system", system), Message("user", prompt)] if system else prompt
    for entry in chain:
        for result in entry.get("tool_results") or ():
            said = to_text(result.get("output") or result.get("exception") or "")
            case.steps.append(Message("tool", said, [], result.get("tool_call_id"), result["name"]))
        if calls := entry.get("tool_calls"):
            made = [to_tool_call(call | {"id": call.get("tool_call_id")}) for call in calls]
            case.steps.append(Message("assistant", entry.get("response") or "", made))
    return case


def _without_fragments(case: Case, entry: Record, field: str) -> str:
    """Move fragments into the context. Newer versions also put them whole in front of the text."""
    text = to_text(entry.get(field) or "")
    for fragment in entry.get(f"{field}_fragments") or ():
        content = to_text(fragment.get("content") or "")
        if text.startswith(content) and text[len(content) :].strip():
            text = text[len(content) :].lstrip("\n")
        elif content.endswith("...") and content[:-3] in text:
            continue  # shortened without -e, while the prompt has all of it
        case.context.append(Passage(content))
    return text
