"""The results of τ-bench and τ²-bench: each trial of a task is one case."""

from collections.abc import Iterator
from typing import Any

from evaltui.model import Case, Message, RunInfo, Score, ToolCall
from evaltui.readers.source import Record, Source
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.records import to_messages, to_number, to_text
from evaltui.records.messages import fill_run, to_reference_calls
from evaltui.records.values import first_of, text_or_none, to_count, to_milliseconds
from evaltui.text.shown import message_text

_FULL_REWARD = 1 - 1e-6  # as the benchmark counts a success


def read(source: Source, runs: Runs) -> Iterator[Found]:
    if "traj" in source.first:
        info = RunInfo(mapping="the run from traj, expected calls from the task's actions")
        return each(source, source.records(), lambda trial: (info, _trial(trial)))
    about = source.value("info") or {}
    info = RunInfo(model=text_or_none(first_of(about.get("agent_info"), "llm")))
    info.prompt = text_or_none(first_of(about.get("environment_info"), "policy"))
    tasks = {task.get("id"): task for _, task in source.items("tasks.item")}
    return each(
        source,
        source.items("simulations.item"),
        lambda item: (info, _simulation(item[1], tasks, info.prompt)),
    )


def _graded(record: Record, reward: Any, turns: list[Message]) -> Case:
    case = fill_run(Case(id=to_text(record["task_id"])), turns)
    if (trial := to_count(record.get("trial"))) is not None:
        case.repeat = trial + 1
    if (value := to_number(reward)) is not None:
        case.passed = value >= _FULL_REWARD
        case.scores = {"reward": Score(value, higher_is_better=True, low=0.0, high=1.0)}
    return case


def _trial(record: Record) -> Case:
    about = record.get("info") or {}
    case = _graded(record, record["reward"], to_messages(record["traj"] or []))
    case.error = text_or_none(about.get("error"))
    task = about.get("task") or {}
    if "actions" in task:
        case.reference_calls = to_reference_calls(task["actions"])
    case.meta = {key: task[key] for key in ("instruction", "outputs") if task.get(key)}
    return case


def _simulation(record: Record, tasks: dict[Any, Record], policy: str | None) -> Case:
    turns = [Message("system", policy)] if policy else []
    turns += [turn for message in record["messages"] for turn in _turns(message)]
    case = _graded(record, first_of(record.get("reward_info"), "reward"), turns)
    task = tasks.get(record["task_id"], {})
    actions = first_of(task.get("evaluation_criteria"), "actions")
    if actions is not None:
        case.reference_calls = [_action(a) for a in actions if a.get("requestor") != "user"]
    case.cost, case.timestamp = to_number(record.get("agent_cost")), record.get("start_time")
    case.latency_ms = to_milliseconds(record.get("duration"), 1000)
    about = {"termination_reason": record.get("termination_reason")}
    about["instruction"] = first_of(task.get("user_scenario"), "instructions")
    case.meta = {key: value for key, value in about.items() if value}
    return case


def _turns(message: Record) -> list[Message]:
    """The simulated user has tools of its own, whose calls are not the agent's."""
    if "tool_messages" in message:
        return [turn for inner in message["tool_messages"] for turn in _turns(inner)]
    if message["role"] == "tool":
        message = {"tool_call_id": message.get("id")} | message
    turns = to_messages([message])
    if "user" in (message["role"], message.get("requestor")):
        return [Message("user", message_text(turn)) for turn in turns]
    return turns


def _action(action: Record) -> ToolCall:
    arguments, compared = action.get("arguments") or {}, action.get("compare_args")
    if compared is not None:
        arguments = {key: value for key, value in arguments.items() if key in compared}
    return ToolCall(to_text(action["name"]), arguments)
