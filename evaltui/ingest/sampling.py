"""Keep a seeded share of a log, and every case that went wrong, weighted to stand for the whole."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

from evaltui import records
from evaltui.config import Config
from evaltui.errors import EvaltuiError
from evaltui.measure import kpis
from evaltui.measure.indicators import SAMPLED_BY
from evaltui.model import Case, Problem, RunInfo

Item = RunInfo | Case | bytes | Problem


def parse_share(text: str) -> float:
    """A share as typed: 0.1 or 10%."""
    number = text.strip().replace(",", ".")
    try:
        share = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        share = 0.0
    if not 0 < share <= 1:
        raise EvaltuiError(f"--sample takes a share above 0, such as 0.1 or 10%, not {text}.")
    return share


def sampled(
    items: Iterable[Item], share: float, seed: int, config: Config | None = None, first: int = 0
) -> Iterator[Item]:
    """Whether a case is drawn depends on that case alone, so a log that grew keeps its sample.

    Where KPIs count `per` conversation or the like, whole conversations are drawn.
    `first` is the number of cases of this log that came before `items`.
    """
    group = kpis.group_column(kpis.configured(config or Config()))
    field = group and group.removeprefix("meta.")
    position = first
    for item in items:
        if isinstance(item, RunInfo | Problem) or share == 1:
            yield item
            continue
        position += 1
        case = records.decode(item) if isinstance(item, bytes) else item
        unit = _field(case.meta, field) if field else None
        if unit is None:
            # Runs over one set of cases share their ids, and so their sample.
            named = case.id or (case.timestamp and records.encode(case))
            drawn = _lot(seed, named or position) < share
        else:
            drawn = _lot(seed, unit) < share
            case.meta = case.meta | {SAMPLED_BY: field} if drawn else case.meta
        if case.error or (case.feedback or 0) < 0:
            yield case
        elif drawn:
            case.sample_weight /= share
            yield case


def _field(meta: dict[str, Any], field: str) -> Any:
    value: Any = meta
    for part in [field] if field in meta else field.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return None if value == "" else value


def _lot(seed: int, name: object) -> float:
    digest = blake2b(f"{seed} {name!r}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) / 2**64
