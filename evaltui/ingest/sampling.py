"""Keep a seeded share of a log, and every case that went wrong, weighted to stand for the whole."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Any

from evaltui import records
from evaltui.config import Config
from evaltui.measure import kpi_settings
from evaltui.measure.indicators import SAMPLED_BY
from evaltui.model import Case, Problem, RunInfo
from evaltui.records import Item


def sampled(
    items: Iterable[Item], share: float, seed: int, config: Config | None = None, first: int = 0
) -> Iterator[Item]:
    """Whether a case is drawn depends on that case alone, so a log that grew keeps its sample.

    `first` is the number of cases of this log that came before `items`.
    """
    field = _group_field(config)
    position = first
    for item in items:
        if isinstance(item, RunInfo | Problem) or share == 1:
            yield item
            continue
        position += 1
        case = records.decode(item) if isinstance(item, bytes) else item
        drawn = _random_key(case, position, field, seed) < share
        if drawn and field and _field(case.meta, field) is not None:
            case.meta = case.meta | {SAMPLED_BY: field}
        if case.error or (case.feedback or 0) < 0:
            yield case
        elif drawn:
            case.sample_weight /= share
            yield case


def share_that_draws(count: int, items: Iterable[Item], seed: int, config: Config) -> float:
    """The share at which `sampled` draws `count` of these: the first key that is left out."""
    field = _group_field(config)
    cases = (
        records.decode(item) if isinstance(item, bytes) else item
        for item in items
        if isinstance(item, Case | bytes)
    )
    keys = {_random_key(case, position, field, seed) for position, case in enumerate(cases, 1)}
    return sorted(keys)[count] if count < len(keys) else 1.0


def _group_field(config: Config | None) -> str | None:
    """Where KPIs count `per` conversation or the like, whole conversations are drawn."""
    group = kpi_settings.group_column(config or Config())
    return group and group.removeprefix("meta.")


def _random_key(case: Case, position: int, field: str | None, seed: int) -> float:
    """From 0 to 1. Runs over one set of cases share their ids, and so their sample."""
    name = _field(case.meta, field) if field else None
    if name is None:
        name = case.id or (case.timestamp and records.encode(case)) or position
    digest = blake2b(f"{seed} {name!r}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) / 2**64


def _field(meta: dict[str, Any], field: str) -> Any:
    value: Any = meta
    for part in [field] if field in meta else field.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return None if value == "" else value
