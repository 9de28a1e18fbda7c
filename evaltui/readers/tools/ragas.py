"""The table that Ragas' `evaluate` returns, saved from pandas."""

import re
from collections.abc import Iterator

from evaltui.errors import BadRecord
from evaltui.model import Case, RunInfo, Score
from evaltui.readers.cells import SUMMARY_ROW
from evaltui.readers.plan import resolve
from evaltui.readers.source import Record, Source
from evaltui.readers.tools.detect import RAGAS_FIELDS
from evaltui.readers.tools.runs import Found, Runs, each
from evaltui.readers.tools.shapes import parsed
from evaltui.records import is_missing, to_number, to_text
from evaltui.records.messages import fill_run, to_reference_calls
from evaltui.records.replies import turns_of
from evaltui.records.values import to_passages, to_texts

# The second name of each is from version 0.1.
_COLUMNS = {
    "input": ("user_input", "question"),
    "output": ("response", "answer"),
    "reference": ("reference", "ground_truth", "ground_truths"),
    "context": ("retrieved_contexts", "contexts", "reference_contexts"),
}
_UNNAMED = re.compile(r"column \d+|Unnamed: \d+")  # pandas' index, or a stray separator
_SHARES = (
    *("faithfulness", "context_", "llm_context_", "non_llm_", "noise_sensitivity", "nv_"),
    *("answer_correctness", "factual_correctness", "tool_call_", "agent_goal_", "topic_adherence"),
    *("bleu_score", "rouge_score", "chrf_score", "exact_match", "string_present", "summary_score"),
)


def read(source: Source, runs: Runs) -> Iterator[Found]:
    mapping = resolve(runs.options.mapping, source.first, source.path.name)
    columns = {}
    for role, names in _COLUMNS.items():
        present = [name for name in mapping.get(role, names) if name in source.first]
        if present:
            columns[role] = present[0]
    taken = {*columns.values(), *filter(_UNNAMED.fullmatch, source.first)}
    metrics = [name for name in source.first if name not in RAGAS_FIELDS and name not in taken]
    others = [name for name in source.first if name not in taken and name not in metrics]
    info = RunInfo(mapping=", ".join(f"{role} from {name}" for role, name in columns.items()))

    def convert(row: Record) -> Found:
        case = _case({role: row.get(name) for role, name in columns.items()}, row)
        case.meta = {name: parsed(row[name]) for name in others if not is_missing(row.get(name))}
        case.scores = {name: _score(name, row.get(name)) for name in metrics}
        return info, case

    return each(source, source.records(), convert)


def _score(name: str, cell: object) -> Score:
    if name.startswith(_SHARES):
        higher = not name.startswith("noise_sensitivity")
        return Score(to_number(cell), higher_is_better=higher, low=0.0, high=1.0)
    return Score(to_number(cell))


def _case(parts: Record, row: Record) -> Case:
    asked, reference = parts.get("input"), parts.get("reference")
    if not parts.get("output") and any(
        SUMMARY_ROW.fullmatch(str(cell)) for cell in (asked, next(iter(row.values())))
    ):
        raise BadRecord("a row of totals, not a case")
    case = Case(
        input="" if asked is None else to_text(asked),
        output=parts.get("output"),
        reference=to_texts(parsed(reference) if "ground_truths" in row else reference),
        context=to_passages(parsed(parts.get("context"))),
    )
    ids = parsed(row.get("retrieved_context_ids"))
    if isinstance(ids, list) and len(ids) == len(case.context):
        for passage, name in zip(case.context, ids, strict=True):
            passage.id = to_text(name)
    if not case.output and (turns := turns_of(parsed(asked))):
        fill_run(case, turns)
        if isinstance(expected := parsed(row.get("reference_tool_calls")), list):
            case.reference_calls = to_reference_calls(expected)
    return case
