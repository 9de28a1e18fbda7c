"""The logs of SWE-agent and OpenHands. A whole log is one case, and its events are the steps."""

import re
from collections.abc import Iterable, Iterator

from evaltui.model import Case, Message, RunInfo
from evaltui.readers.source import Record, Source
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import tool_steps
from evaltui.records import to_messages, to_number, to_text
from evaltui.records.messages import fill_run
from evaltui.records.values import first_of, text_or_none

_COMMAND = re.compile(r"\s*(?:cd \S+ && )?([\w./-]{1,60})(?:\s|\Z)")
_REFUSED_EDIT = "Your proposed edit has introduced new syntax error"


def read(source: Source, runs: Runs) -> Iterator[Found]:
    if "trajectory" in source.first:
        info = RunInfo(format="SWE-agent")
        return each(source, source.records(), lambda log: (info, _swe_agent(log)))
    info = RunInfo(format="OpenHands")
    if "history" in source.first:
        return each(source, source.records(), lambda task: (info, _openhands_task(task)))
    return each(source, [source.records()], lambda events: (info, _openhands(events)))


def _swe_agent(log: Record) -> Case:
    turns = to_messages([turn for turn in log.get("history", []) if not turn.get("is_demo")])
    roles = [turn.role for turn in turns]
    case = Case(input=turns[: roles.index("assistant")] if "assistant" in roles else turns)
    for step in log["trajectory"]:
        case.steps += _command(step)
    about = log.get("info", {})
    case.output = about.get("submission") or ""
    if not case.output and about.get("exit_status"):
        case.finish_reason = to_text(about["exit_status"])  # it ended, with no patch
    case.meta = {key: about[key] for key in ("exit_status", "model_stats") if key in about}
    return case


def _command(step: Record) -> list[Message]:
    """Its first word names the tool."""
    action, thought = to_text(step["action"] or ""), step.get("thought") or ""
    if not action.strip():
        return [Message("assistant", thought or step.get("response") or "")]
    named = _COMMAND.match(action)
    observation = step.get("observation") or ""
    call, result = tool_steps(named[1] if named else "shell", {"command": action}, observation)
    call.content, result.is_error = thought, result.content.startswith(_REFUSED_EDIT)
    return [call, result]


def _openhands_task(task: Record) -> Case:
    """A line of an evaluation's `output.jsonl`. Early versions pair each action with its result."""
    history = task["history"] or []
    case = _openhands(e for item in history for e in (item if isinstance(item, list) else [item]))
    case.id, case.input = to_text(task["instance_id"]), case.input or task.get("instruction") or ""
    case.error = text_or_none(task.get("error"))
    case.cost = to_number(first_of(task.get("metrics"), "accumulated_cost"))
    resolved = first_of(
        task.get("report") or first_of(task.get("test_result"), "report"), "resolved"
    )
    case.passed = resolved if isinstance(resolved, bool) else None
    case.meta = {"test_result": task["test_result"]} if task.get("test_result") else {}
    return case


def _openhands(events: Iterable[Record]) -> Case:
    turns = []
    acted = set()  # the ids of the agent's actions, which their results name as their cause
    for event in events:
        action, arguments = event.get("action"), dict(event.get("args") or {})
        about = event.get("tool_call_metadata") or {}
        if action in ("message", "finish", "system"):
            role = {"user": "user"}.get(event["source"], "assistant")
            said = arguments.get("content") or arguments.get("final_thought") or event["message"]
            turns.append(Message("system" if action == "system" else role, said))
        elif action and event["source"] == "agent":
            thought = "" if action == "think" else arguments.pop("thought", "")
            name = about.get("function_name") or action
            (call,) = tool_steps(name, arguments, None, about.get("tool_call_id"))
            call.content = to_text(thought or "")
            turns.append(call)
            acted.add(event.get("id"))
        elif event.get("source") == "agent" or event.get("cause", -1) in acted:
            if (kind := event.get("observation")) in (None, "null", "agent_state_changed"):
                continue
            extras = event.get("extras") or {}
            code = first_of(extras.get("metadata") or extras, "exit_code")
            result = Message("tool", event.get("content") or event.get("message") or "")
            result.tool_call_id = about.get("tool_call_id")
            result.is_error = kind == "error" or (type(code) is int and code > 0)
            turns.append(result)
    return fill_run(Case(), turns)
