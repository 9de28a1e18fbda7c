"""LangSmith's runs, as the SDK lists them or a bulk export holds them. A case is a root run."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from evaltui.errors import BadRecord
from evaltui.model import Case, RunInfo, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes, traces
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import parsed
from evaltui.readers.tools.traces import TraceSpan
from evaltui.records.replies import tokens
from evaltui.records.values import first_of, text_or_none, to_count, to_number, to_text, to_texts
from evaltui.text.timestamps import to_epoch

_BULKY = ("child_runs", "serialized", "manifest", "events")
_THREADS = ("thread_id", "session_id", "conversation_id")


def read(source: Source, runs: Runs) -> Iterator[Found]:
    rooted: set[str] = set()  # the sessions that have a root run
    examples: Counter[tuple[str, str]] = Counter()  # the repeats of each session's examples
    seen: Counter[tuple[str, str]] = Counter()

    def keyed(run: Record) -> tuple[str, Record]:
        if not run.get("parent_run_id"):
            rooted.add(session := _session(run))
            runs.add(session, RunInfo(), run.get("session_name") or session[:8])
            if example := run.get("reference_example_id"):
                examples[session, str(example)] += 1
        return str(run["trace_id"]), {k: v for k, v in run.items() if v and k not in _BULKY}

    def convert(trace: tuple[str, list[Record]]) -> Found:
        name, members = trace
        root = min(members, key=lambda run: "parent_run_id" in run)
        # A file with no roots at all was listed by type, and its model calls are the cases.
        if "parent_run_id" in root and rooted:
            raise BadRecord("its root run is not in the file")
        case, session = _case(name, root, members, runs.authored), _session(root)
        if examples[session, case.id] > 1:
            seen[session, case.id] += 1
            case.repeat = seen[session, case.id]
        return runs.add(session, RunInfo(), session[:8]), case

    trees = each(source, traces.paged_rows(source, "runs"), _with_children)
    groups = grouped(source, chain.from_iterable(trees), "trace", keyed)
    return traces.link_sessions(each(source, groups, convert))


def _session(run: Record) -> str:
    return str(run.get("session_id") or "")


def _usual_names(run: Record) -> Record:
    """`runs.query()` has other names for what `list_runs()` and the bulk export hold."""
    ancestors = parsed(run.get("parent_run_ids")) or [None]  # the root comes first
    extra = parsed(run.get("extra")) or {}
    metadata = (extra.get("metadata") or {}) | (parsed(run.get("metadata")) or {})
    if thread := run.get("thread_id"):
        metadata["thread_id"] = thread
    return run | {
        "trace_id": run.get("trace_id") or ancestors[0],
        "parent_run_id": run.get("parent_run_id") or ancestors[-1],
        "session_id": first_of(run, "session_id", "project_id"),
        "status": str(run.get("status")).lower(),
        "extra": extra | {"metadata": metadata},
    }


def _with_children(run: Record) -> list[Record]:
    run = _usual_names(run)
    trace = {"trace_id": run.get("trace_id") or run.get("parent_run_id") or run["id"]}
    children = parsed(run.get("child_runs")) or ()
    return [run | trace, *(below for child in children for below in _with_children(child | trace))]


def _case(name: str, root: Record, runs: list[Record], authored: Authored) -> Case:
    spans = [_span(run) for run in {run["id"]: run for run in runs}.values()]
    case = traces.trace_case(name, spans, authored)
    traces.require_text(case, spans, "ask LangSmith for INPUTS and OUTPUTS in `selects`")
    if not case.error and (recovered := traces.first_error(spans)):
        case.meta["recovered_from"] = recovered
    if example := root.get("reference_example_id"):
        case.id, case.auto_id = str(example), False
    case.timestamp = shapes.moment(root.get("start_time"))
    case.tags = to_texts(parsed(root.get("tags")))
    if "parent_run_id" not in root:  # a root's counts include its children's
        case.input_tokens = to_count(root.get("prompt_tokens")) or case.input_tokens
        case.output_tokens = to_count(root.get("completion_tokens")) or case.output_tokens
        case.cost = to_number(root.get("total_cost")) or case.cost
    metadata = first_of(parsed(root.get("extra")), "metadata") or {}
    case.prompt_version = text_or_none(first_of(metadata, "prompt_version", "lc_hub_commit_hash"))
    own = {
        key.removeprefix("ls_example_"): value
        for key, value in metadata.items()
        if key.startswith("ls_example_") or not key.startswith(("ls_", "lc_", "LANG", *_THREADS))
    }
    case.meta |= authored.sources(case, own, "metadata")
    if thread := first_of(metadata, *_THREADS):
        case.meta["session"] = thread
    for run in (*runs, root):
        for key, stats in (parsed(run.get("feedback_stats")) or {}).items():
            case.scores[key] = _score(stats)
    traces.add_thumb(case)
    return case


def _span(run: Record) -> TraceSpan:
    failed = run["status"] if run["status"] in ("error", "cancelled") else None
    span = TraceSpan(
        run["id"],
        run.get("parent_run_id"),
        traces.kind_of(str(run["run_type"])),
        to_text(run.get("name", "")),
        to_epoch(run.get("start_time")),
        to_epoch(run.get("end_time")),
        parsed(run.get("inputs")),
        parsed(run.get("outputs")),
        shapes.error_text(run.get("error")) or failed,
    )
    if span.kind == "model":
        extra = parsed(run.get("extra"))
        metadata = first_of(extra, "metadata")
        span.model = text_or_none(first_of(metadata, "ls_model_name"))
        limit = first_of(metadata, "ls_max_tokens")
        span.options = {"max_tokens": limit} if limit else first_of(extra, "invocation_params")
        span.usage, span.cost = tokens(run), to_number(run.get("total_cost"))
    return span


def _score(stats: Record) -> Score:
    score = Score(to_number(stats.get("avg")))
    score.explanation = "\n".join(to_texts(stats.get("comments"))) or None
    if score.value is None and (counts := stats.get("values")):
        score.label = max(counts, key=counts.__getitem__)
    elif score.value is None and stats.get("errors"):
        score.error = "the evaluator failed"
    return score
