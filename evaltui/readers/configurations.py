"""Which columns say what configuration gave a row's answer, so that each becomes a run."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from evaltui.readers.cells import is_id_of_totals
from evaltui.readers.column_values import TEXT
from evaltui.readers.columns import Column
from evaltui.readers.comparison import is_comparison, share_questions
from evaltui.readers.nesting import RUN
from evaltui.readers.paths import ABSENT, Record, dig, flatten, split
from evaltui.readers.plan import ColumnPlan
from evaltui.readers.roles import JUDGES, REMARKS, is_model_name, word_set
from evaltui.records import to_text

MOST_SETUPS = 12  # with more values, a `condition` or a `provider` is what the cases are about
_SETUPS = word_set(
    "experiment exp method variant strategy pipeline provider mode condition setup setting"
    " retriever framework approach technique model prompt prompting template system sys config"
    " configuration version architecture arm deployment checkpoint backend ablation agent effort"
    " quantization"
)
_SETTINGS = word_set("temperature temp k p shot budget size")
_SUFFIXES = ("name", "id", "type", "key", "label", "style", "used", "tag")
_BARE = re.compile(r"[\d.,]+|true|false|on|off|enabled|disabled", re.IGNORECASE)
_USUAL_VALUES = re.compile(
    r"^(base|control|old|before|on|off|enabled|disabled)$"
    r"|\b(baseline|(fine ?)?tuned|vanilla|naive|rag|lora|sft|(zero|few|one|\d) ?shot|cot|v\d)\b"
)
_WRITTEN_OUT = 40  # characters, beyond which two systems seldom give the very same answer


def names_setups(column: Column) -> bool:
    """By its name, or by values such as `baseline` and `few_shot`."""
    last = [word for word in column.words if word not in _SUFFIXES][-1:]
    if column.kind == "numbers":
        counts = len(column.distinct) > 2 and {1, 2} <= set(column.numbers) and last == ["k"]
        return not ((_SETUPS | _SETTINGS).isdisjoint(last) or counts)
    if column.kind == "flags":
        return column.words[:1] in (("use",), ("with",))
    if column.length > 4 or column.kind not in (*TEXT, "names") or REMARKS & set(column.words):
        return False
    if not _SETUPS.isdisjoint(last):
        return JUDGES.isdisjoint(column.words)
    said = [text.replace("_", " ") for text in column.distinct]
    usual = [text for text in said if _USUAL_VALUES.search(text) or is_model_name(text)]
    return column.kind == "words" and 2 * len(usual) >= len(said)


def compared_by(plan: ColumnPlan, records: Iterable[Record], chosen: bool) -> list[str]:
    """Those of the plan's set-ups under which the same questions come back, unlike a mixed log."""
    flat = list(map(flatten, records))
    for key in plan.paired_by:
        rows = [row for row in flat if row.get(key[-1]) not in (None, "")]  # totals ask nothing
        rows = [row for row in rows if not is_id_of_totals(row[key[-1]])]
        questions = [str([row.get(name) for name in key]) for row in rows]
        if len(set(questions)) < len(rows) and (by := _crossed(plan, rows, questions, chosen)):
            return by
    return []


def _crossed(plan: ColumnPlan, rows: list[Record], questions: list[str], chosen: bool) -> list[str]:
    """Each further column has to divide some run, as a second prompt tried on one model does."""
    best: list[str] = []
    by: list[str] = []
    asked = [("", question) for question in questions]
    for name in plan.setups:
        values = [_said(name, row.get(name)) for row in rows]
        finer = [(f"{run}-{value}", q) for (run, q), value in zip(asked, values, strict=True)]
        is_named = chosen or name in plan.roles.get("model", [])
        is_fit = is_named or len(set(values)) <= MOST_SETUPS
        if not is_fit or 10 * values.count("") > len(values):
            continue
        divides = len(set(finer)) > len(set(asked)) and share_questions(finer)
        is_setting = not is_named and "=" in values[0]
        if divides and (not is_setting or _changes_answers(plan, rows, asked)):
            by, asked = [*by, name], finer
            best = by if chosen or is_comparison(asked) else best
    return best


def _changes_answers(plan: ColumnPlan, rows: list[Record], asked: list[tuple[str, str]]) -> bool:
    """Not so where one answer has a row for each depth at which it is graded."""
    answers = [str([row.get(name) for name in plan.roles.get("output", [])]) for row in rows]
    differ = len(set(zip(asked, answers, strict=True))) > len(set(asked))
    return differ or max(map(len, answers)) < _WRITTEN_OUT


def label(record: Record, by: Sequence[str]) -> str:
    return "-".join(filter(None, (_said(name, dig(record, name)) for name in by)))


def _said(name: str, value: Any) -> str:
    """A number or a flag means nothing without its column's name."""
    text = "" if value is ABSENT or value is None else to_text(value)
    is_bare = _BARE.fullmatch(text) and name.lower() not in ("model", RUN)
    return f"{split(name)[1]}={text}" if is_bare else text
