"""Which columns say what configuration gave a row's answer, so that each becomes a run."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from evaltui.readers.column_values import TEXT
from evaltui.readers.columns import Column
from evaltui.readers.comparison import is_comparison, share_questions
from evaltui.readers.paths import ABSENT, Record, dig, flatten, split
from evaltui.readers.plan import ColumnPlan
from evaltui.readers.roles import REMARKS, is_model_name, word_set
from evaltui.records import to_text

_SETUPS = word_set(
    "experiment exp method variant strategy pipeline provider mode condition setup setting"
    " retriever framework approach technique model prompt prompting template system sys config"
    " configuration version architecture arm deployment checkpoint backend ablation"
)
_SETTINGS = word_set("temperature temp k shot budget")
_SUFFIXES = ("name", "id", "type", "key", "label", "style", "used", "tag")
_BARE = re.compile(r"[\d.,]+|true|false", re.IGNORECASE)
_USUAL_VALUES = re.compile(
    r"\b(baseline|base|(fine ?)?tuned|vanilla|naive|control|treatment|old|before|rag|lora|sft"
    r"|shot|cot|without|v\d)\b"
)


def names_setups(column: Column) -> bool:
    """By its name, or by values such as `baseline` and `few_shot`."""
    last = [word for word in column.words if word not in _SUFFIXES][-1:]
    if column.kind == "numbers":
        return not (_SETUPS | _SETTINGS).isdisjoint(last)
    if last == ["run"]:  # numbered runs are repeats
        return column.kind in ("words", "names") and column.is_label
    if column.kind == "flags":
        return column.words[:1] in (("use",), ("with",))
    if column.length > 4 or column.kind not in (*TEXT, "names") or REMARKS & set(column.words):
        return False
    said = [text.replace("_", " ") for text in column.distinct]
    usual = [text for text in said if _USUAL_VALUES.search(text) or is_model_name(text)]
    return not _SETUPS.isdisjoint(last) or (column.kind == "words" and 3 * len(usual) >= len(said))


def compared_by(plan: ColumnPlan, records: Iterable[Record]) -> list[str]:
    """Those of the plan's set-ups under which the same questions come back, unlike a mixed log."""
    flat = list(map(flatten, records))
    for key in plan.paired_by:
        rows = [row for row in flat if row.get(key[-1]) not in (None, "")]  # totals ask nothing
        questions = [str([row.get(name) for name in key]) for row in rows]
        if len(set(questions)) < len(rows) and (by := _crossed(plan.setups, rows, questions)):
            return by
    return []


def _crossed(setups: list[str], rows: list[Record], questions: list[str]) -> list[str]:
    """Each further column has to divide the runs so far, as prompts tried on every model do."""
    by: list[str] = []
    runs = [""] * len(rows)
    for name in setups:
        values = [_said(name, row.get(name)) for row in rows]
        asked = list(zip(runs, questions, strict=True))
        if all(values) and share_questions(list(zip(values, asked, strict=True))):
            by.append(name)
            runs = [f"{run}-{value}" for run, value in zip(runs, values, strict=True)]
    return by if is_comparison(list(zip(runs, questions, strict=True))) else []


def label(record: Record, by: Sequence[str]) -> str:
    return "-".join(filter(None, (_said(name, dig(record, name)) for name in by)))


def _said(name: str, value: Any) -> str:
    """A number or a flag means nothing without its column's name."""
    text = "" if value is ABSENT or value is None else to_text(value)
    is_bare = _BARE.fullmatch(text) and name.lower() not in ("model", "setup")
    return f"{split(name)[1]}={text}" if is_bare else text
