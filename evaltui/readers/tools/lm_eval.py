"""lm-evaluation-harness: a samples file for each task, beside one results file for the run."""

import glob
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from evaltui.errors import EvaltuiError
from evaltui.model import Case, Message, RunInfo, Score
from evaltui.readers.source import Record, Source
from evaltui.readers.tools import shapes
from evaltui.readers.tools.authored import Authored
from evaltui.readers.tools.disk_groups import grouped
from evaltui.readers.tools.runs import Claims, Found, Runs
from evaltui.readers.tools.shapes import parsed
from evaltui.records.values import first_of, text_or_none, to_text, to_texts
from evaltui.text.titles import common_start

_TIME = r"\d{4}-\d\d-\d\dT[\d.:-]*\d"
_SAMPLES = re.compile(rf"samples_(.+)_({_TIME})\.jsonl(\.gz)?")
_RESULTS = re.compile(rf".+_({_TIME})\.json")
_SUMMARY = ("configs", "higher_is_better", "n-samples", "config", "model_name", "date", "versions")
_LONGEST_EXTRACT = 200
_SHORTEST_FIELD = 15  # a shorter one may be in an example by chance


def claim(files: Sequence[Path]) -> Claims:
    """A results file stands for all of its samples files, as one run named after the model."""
    claims: Claims = {}
    for path in files:
        if _RESULTS.fullmatch(path.name) and (samples := _samples_of(path)):
            claims |= dict.fromkeys(set(samples).intersection(files))
            claims[path] = path.resolve().parent.name, path
    return claims


def _samples_of(results: Path) -> list[Path]:
    found = _RESULTS.fullmatch(results.name)
    return sorted(results.parent.glob(f"samples_*_{glob.escape(found[1])}.jsonl*")) if found else []


def _results_of(samples: Source) -> Source | None:
    named = _SAMPLES.fullmatch(samples.path.name)
    beside = sorted(samples.path.parent.glob(f"*_{glob.escape(named[2])}.json")) if named else []
    return samples.sibling(beside[0]) if beside else None


def read(source: Source, runs: Runs) -> Iterator[Found]:
    if "doc_id" in source.first:
        paths, results = [source.path], _results_of(source)
    else:
        paths, results = _samples_of(source.path), source
    if not paths:
        raise EvaltuiError(
            f"{source.path.name} holds only totals. Run lm_eval with --log_samples, "
            "and keep the samples files beside it."
        )
    summary = dict(results.items(*_SUMMARY)) if results else {}
    tasks = [found[1] if (found := _SAMPLES.fullmatch(path.name)) else "" for path in paths]
    info = _info(summary, tasks)
    for task, path in zip(tasks, paths, strict=True):
        part = source if path == source.path else source.sibling(path)
        directions = first_of(summary.get("higher_is_better"), task) or {}
        config = first_of(summary.get("configs"), task) or {}
        # Each filter writes its own line for a document.
        for _, rows in grouped(part, part.records(), "document", lambda r: (r["doc_id"], r)):
            with part.guard:
                case = _case(task, rows, directions, runs.authored)
                if config.get("num_fewshot"):
                    _fold_examples(case, rows[0]["doc"], config.get("fewshot_delimiter"))
                yield info, case


def _info(summary: Record, tasks: list[str]) -> RunInfo:
    sizes = [first_of(first_of(summary.get("n-samples"), task), "original") for task in tasks]
    info = RunInfo(
        model=text_or_none(summary.get("model_name")),
        started=shapes.moment(summary.get("date")),
        planned_cases=None if None in sizes else sum(sizes),
    )
    model_args = first_of(summary.get("config"), "model_args")
    if found := re.search(r"\bmax_(?:model_len|length)\W+(\d+)", to_text(model_args)):
        info.max_total_tokens = int(found[1])
    if len(tasks) == 1 and (config := first_of(summary.get("configs"), tasks[0])):
        info.prompt = text_or_none(config.get("doc_to_text"))
        info.data_version = text_or_none(first_of(summary.get("versions"), tasks[0]))
        info.max_tokens = shapes.token_limit(config.get("generation_kwargs"))
        info.settings = shapes.settings(config) | shapes.settings(config.get("generation_kwargs"))
    return info


def _case(task: str, rows: list[Record], directions: Record, authored: Authored) -> Case:
    row = rows[0]
    given = row["arguments"]
    requests = [list(r.values()) for r in given.values()] if isinstance(given, dict) else given
    prompt, second = (*requests[0], None)[:2]
    generated = not isinstance(second, str | None)
    case = Case(
        id=f"{task}/{row['doc_id']}" if task else to_text(row["doc_id"]),
        reference=_targets(row["target"], generated),
    )
    if isinstance(prompt, list) and len(prompt) == 1:  # a chat template's messages, as JSON
        prompt = prompt[0]
    case.input = shapes.prompt_of(prompt)
    if isinstance(second, str) and len(requests) > 1:
        _choose(case, row, requests)
    elif not generated:
        _likelihood(case, row, second)
    else:
        answers = row["resps"][0] if isinstance(row["resps"][0], list) else row["resps"][:1]
        case.output, case.max_tokens = answers[0], shapes.token_limit(second)
        if len(answers) > 1:
            case.meta["other_answers"] = answers[1:]
    case.meta = authored.sources(case, row.get("doc"), "doc") | case.meta
    if task:
        case.meta["task"] = task
    for row in rows:
        suffix = f",{row.get('filter')}" if len(rows) > 1 else ""
        extracted = row["filtered_resps"][0] if generated else case.output
        for metric in row.get("metrics") or _unlisted_metrics(row):
            if score := _score(metric, row.get(metric), directions.get(metric)):
                if extracted != case.output:
                    score.explanation = _extraction(extracted)
                case.scores[metric + suffix] = score
    return case


def _targets(target: Any, generated: bool) -> list[str]:
    """Several right answers are written as a Python list. A generated `[0, 5]` is one answer."""
    listed = parsed(target)
    if isinstance(listed, list) and (not generated or all(isinstance(t, str) for t in listed)):
        return to_texts(listed)
    return to_texts(target)


def _fold_examples(case: Case, doc: Record, delimiter: str | None) -> None:
    """Set the examples apart as a system prompt, or every case of a task would begin alike."""
    if not isinstance(prompt := case.input, str):
        return
    delimiter = delimiter or "\n\n"
    texts = (v.strip() for v in doc.values() if isinstance(v, str) and len(v) >= _SHORTEST_FIELD)
    start = min((at for text in texts if (at := prompt.rfind(text)) > 0), default=0)
    if (cut := prompt.rfind(delimiter, 0, start)) > 0:
        asked = prompt[cut + len(delimiter) :]
        case.input = [Message("system", prompt[:cut]), Message("user", asked)]


def _extraction(extracted: Any) -> str:
    if extracted == "[invalid]":
        return "The filter found no answer in the output."
    return f"Scored on the extracted answer: {to_text(extracted)[:_LONGEST_EXTRACT]}"


def _unlisted_metrics(row: Record) -> list[str]:
    """Before 0.4.6 a row did not list its metrics. They are the keys after its responses."""
    keys = list(row)[list(row).index("filtered_resps") + 1 :]
    return [key for key in keys if key != "filter" and not key.endswith("_hash")]


def _choose(case: Case, row: Record, requests: list[list[Any]]) -> None:
    """Multiple choice: the answer is the likeliest option."""
    if "acc_mutual_info" in row:
        requests = requests[: len(requests) // 2]  # the rest ask again with no question
    likelihoods = [float(result[0]) for result in row["filtered_resps"][: len(requests)]]
    choices = [to_text(request[1]).strip() for request in requests]
    contexts = [request[0] for request in requests]
    in_context = contexts[0] != contexts[1] and all(isinstance(text, str) for text in contexts)
    if in_context:  # the options fill a gap before one shared ending
        start = common_start(contexts).rfind(" ") + 1
        case.input = f"{contexts[0][:start]}___ {choices[0]}"
        choices = [context[start:] for context in contexts]
    ranking = likelihoods
    if "acc_norm" in row and "acc" not in row:
        ranking = [value / (len(text) or 1) for value, text in zip(ranking, choices, strict=True)]
    best = ranking.index(max(ranking))
    case.output = choices[best]
    case.meta["log_likelihoods"] = dict(zip(choices, likelihoods, strict=True))

    right = first_of(row, "acc", "acc_norm")
    if in_context:  # the target is the ending, so only the score tells which option was right
        others = choices[:best] + choices[best + 1 :]
        case.reference = [choices[best]] if right == 1 else others if len(others) == 1 else []
        return
    indexed = [
        choices[int(text)] if text.isdecimal() and int(text) < len(choices) else text.strip()
        for text in case.reference
    ]
    # Among options that are numbers, a target may be an index or the option itself.
    literal = set(case.reference) <= set(choices) and right in (0, 1)
    if not literal or (case.output in indexed) == (right == 1):
        case.reference = indexed


def _likelihood(case: Case, row: Record, continuation: str | None) -> None:
    """The model wrote nothing here: it only rated a given text."""
    result = row["filtered_resps"][0]
    if continuation is None:
        case.output, case.reference = f"[log-likelihood {float(result):.2f}]", []
    elif str(result[1]) == "True":
        case.output = continuation.strip()
    else:
        case.output = f"[another continuation; this one has log-likelihood {float(result[0]):.2f}]"


def _score(metric: str, value: Any, higher: bool | None) -> Score | None:
    if metric == "perplexity":  # stored as a log-likelihood
        value = [value, 1]
    if isinstance(value, list) and value:
        if metric.endswith(("perplexity", "bits_per_byte")):
            loss = -float(value[0]) / (float(value[1]) or 1)
            worth = loss / math.log(2) if "bits" in metric else math.exp(min(loss, 700))
            return Score(worth, higher_is_better=False)
        if all(isinstance(item, bool) for item in value):
            value = fmean(value)
    if not isinstance(value, int | float):
        return None  # the ingredients of a metric over the whole set, such as BLEU
    score = Score(float(value) if math.isfinite(value) else None, higher_is_better=higher)
    if metric.startswith(("acc", "exact_match")) and 0 <= value <= 1:
        score.low, score.high = 0.0, 1.0
    return score
