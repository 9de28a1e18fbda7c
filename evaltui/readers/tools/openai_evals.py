"""The record file of `oaieval`: a spec, then events that belong to samples."""

from collections.abc import Iterator

from evaltui.model import Case, RunInfo, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import Found, Runs, each, keep_tool_verdict
from evaltui.records.replies import tokens
from evaltui.records.values import first_of, text_or_none, to_score, to_text, to_texts


def read(source: Source, runs: Runs) -> Iterator[Found]:
    spec: Record = next((line["spec"] for line in source.sample if "spec" in line), {})
    models = to_texts(first_of(spec, "completion_fns", "model_name"))
    info = RunInfo(
        model=models[0] if models else None,  # a second one is the grader
        data_version=text_or_none(spec.get("eval_name")),
        started=shapes.moment(spec.get("created_at")),
    )
    events = (line for line in source.records() if line.get("sample_id") is not None)
    samples = grouped(source, events, "sample", lambda event: (to_text(event["sample_id"]), event))
    return each(source, samples, lambda sample: (info, _case(*sample)))


def _case(name: str, lines: list[Record]) -> Case:
    case = Case(id=name, timestamp=shapes.moment(lines[0].get("created_at")))
    events = [(line["type"], line["data"]) for line in lines]
    samplings = [data for kind, data in events if kind in ("sampling", "function_call")]
    grading = None
    if any(kind == "metrics" and "choice" in data for kind, data in events) and samplings[1:]:
        grading = "\n".join(to_texts(samplings.pop().get("sampled")))
    if samplings:
        sampling = samplings[-1]  # in an exchange of several calls, the last has the earlier turns
        sampled = sampling.get("sampled")
        case.input = shapes.prompt_of(sampling.get("prompt"))
        case.output = (sampled or [""])[0] if isinstance(sampled, list) else sampled
        case.model = text_or_none(sampling.get("model"))
        case.input_tokens, case.output_tokens = tokens(sampling.get("usage"))
    for kind, data in events:
        if kind == "match":
            case.passed = case.passed is not False and bool(data["correct"])
            case.reference = to_texts(data.get("expected"))
            case.scores["match"] = shapes.yes_or_no(case.passed)
            if case.output is None:
                case.output = first_of(data, "sampled", "picked")
                case.input = case.input or shapes.prompt_of(data.get("prompt"))
        elif kind == "metrics":
            _add_metrics(case, data, grading)
        elif kind == "error":
            case.error = shapes.error_text(data)
    return keep_tool_verdict(case)


def _add_metrics(case: Case, metrics: Record, grading: str | None) -> None:
    unreadable = metrics.get("choice") == "__invalid__"
    for name, value in metrics.items():
        if unreadable and name in ("choice", "score"):  # the tool gives it the lowest score
            case.scores[name] = Score(
                error="the grader's choice was unreadable", explanation=grading
            )
        elif name == "choice":
            case.scores[name] = Score(label=to_text(value), explanation=grading)
        elif isinstance(value, int | float):
            case.scores[name] = to_score(float(value))
        elif value is not None:
            case.meta[name] = value
