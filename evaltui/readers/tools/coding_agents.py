"""The logs of SWE-agent and OpenHands. A whole file is one case, and its events are the steps."""

from collections.abc import Iterator

from evaltui.model import Case, Message, RunInfo
from evaltui.readers.source import Record, Source
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import tool_steps
from evaltui.records import split_exchange, to_messages


def read(source: Source, runs: Runs) -> Iterator[Found]:
    if "trajectory" in source.first:
        info = RunInfo(format="SWE-agent")
        return each(source, source.records(), lambda log: (info, _swe_agent(log)))
    info = RunInfo(format="OpenHands")
    return each(source, [source.records()], lambda events: (info, _openhands(events)))


def _swe_agent(log: Record) -> Case:
    turns = to_messages([turn for turn in log.get("history", []) if not turn.get("is_demo")])
    roles = [turn.role for turn in turns]
    case = Case(input=turns[: roles.index("assistant")] if "assistant" in roles else turns)
    for step in log["trajectory"]:
        call, *result = tool_steps("shell", {"command": step["action"]}, step.get("observation"))
        call.content = step.get("thought") or ""
        case.steps += [call, *result]
    about = log.get("info", {})
    case.output = about.get("submission") or ""
    case.meta = {key: about[key] for key in ("exit_status", "model_stats") if key in about}
    return case


def _openhands(events: Iterator[Record]) -> Case:
    turns = []
    for event in events:
        action, arguments = event.get("action"), event.get("args") or {}
        if action in ("message", "finish", "system"):
            role = {"user": "user"}.get(event["source"], "assistant")
            said = arguments.get("content") or arguments.get("final_thought") or event["message"]
            turns.append(Message("system" if action == "system" else role, said))
        elif event["source"] == "agent" and action:
            turns += tool_steps(action, arguments)
        elif event["source"] == "agent" and "observation" in event:
            turns.append(Message("tool", event.get("content") or event.get("message") or ""))
    case = Case()
    case.input, case.steps, case.output = split_exchange(turns)
    return case
