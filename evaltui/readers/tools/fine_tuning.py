"""Chat fine-tuning files: a conversation a line, whose last assistant message is the output."""

from collections.abc import Iterator

from evaltui.errors import BadRecord
from evaltui.model import Case, RunInfo
from evaltui.readers.source import Record, Source
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.records import to_messages
from evaltui.records.messages import fill_run
from evaltui.records.replies import reasoning_in


def read(source: Source, runs: Runs) -> Iterator[Found]:
    info = RunInfo(mapping="output from the last assistant message")
    return each(source, source.records(), lambda row: (info, _case(row, runs.options.need_output)))


def _case(record: Record, need_output: bool) -> Case:
    case = Case()
    if "preferred_output" in record:
        messages = [*record["input"]["messages"], *record["preferred_output"]]
        rejected = to_messages(record.get("non_preferred_output") or [])
        case.known_bad = [turn.content for turn in rejected if turn.content]
    else:
        messages = record["messages"]
        case.meta = {key: record[key] for key in record if key != "messages"}
        if not case.meta.get("tools"):
            case.meta.pop("tools", None)
    turns = to_messages(messages)
    fill_run(case, turns)
    if not any(turn.role == "assistant" for turn in turns):
        if need_output:
            raise BadRecord("it has no assistant message")
        case.output = None
    last = messages[-1] if messages and isinstance(messages[-1], dict) else {}
    case.reasoning = reasoning_in(last)
    if last.get("weight") == 0:
        case.meta["weight"] = 0
        if not need_output:  # an answer that is not to be learnt from is no reference either
            case.output = None
    return case
