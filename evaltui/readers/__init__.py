"""File to cases. Other tools' formats are tried first; any other file is read by its columns."""

from collections.abc import Iterator
from pathlib import Path

from evaltui.errors import EvaltuiError
from evaltui.model import Case, Problem, RunInfo
from evaltui.readers import homemade, tools
from evaltui.readers.columns import signature
from evaltui.readers.folders import expand
from evaltui.readers.options import Ambiguity, ReadOptions
from evaltui.readers.paths import flatten
from evaltui.readers.source import Source
from evaltui.records import Item, decode
from evaltui.records.values import to_count

__all__ = ["ReadOptions", "expand", "read", "reading", "signature"]


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    """Stream a file. A RunInfo comes first, and names the configuration of the cases after it.

    `bytes` is a line in our own format, which `records.decode` is certain to read.
    """
    try:
        source = Source(path)
        if tool := _tool(source, options):
            yield from _ordered(source, tool.name, tool.read(source, options))
        else:
            yield from _ordered(source, "", homemade.read(source, options))
    except OSError as error:
        raise _unreadable(path, error) from None


def reading(path: Path, options: ReadOptions, label: str = "") -> Ambiguity:
    """Which column has which role, so that a person can change it."""
    try:
        source = Source(path)
        if tool := _tool(source, options):
            raise EvaltuiError(f"{path.name} is a {tool.name} file, whose fields have fixed roles.")
        return homemade.reading(source, options, label)
    except OSError as error:
        raise _unreadable(path, error) from None


def _tool(source: Source, options: ReadOptions) -> tools.Format | None:
    output_is_mapped = flatten(source.first).keys() & set(options.mapping.get("output", []))
    tool = None if output_is_mapped else tools.recognise(source)
    return None if tool and tool.is_plain and options.mapping else tool


def _unreadable(path: Path, error: OSError) -> EvaltuiError:
    return EvaltuiError(f"Cannot read {error.filename or path}: {error.strerror}.")


def _planned(first: Case | bytes) -> int | None:
    """A stopped `evaltui run` says in each case how many there should have been."""
    if isinstance(first, bytes) and b'"planned_cases"' not in first:
        return None
    meta = (decode(first) if isinstance(first, bytes) else first).meta
    return to_count(meta.get("planned_cases")) if "golden_version" in meta else None


def _ordered(source: Source, name: str, items: Iterator[Item]) -> Iterator[Item]:
    """Hold everything back until the first case, so that a useless file fails before it shows."""
    problems = source.problems
    infos: list[RunInfo] = []
    for item in items:
        if isinstance(item, RunInfo):
            item.format = item.format or name
            infos.append(item)
        elif isinstance(item, Problem):
            problems.append(item)
        else:
            infos = infos or [RunInfo(format=name)]
            if planned := _planned(item):
                infos[0].planned_cases, infos[0].stopped = planned, True
            yield from infos
            yield item
            break
    else:
        raise EvaltuiError(_lack(source))
    for item in items:
        if problems:
            yield from problems
            problems.clear()
        if type(item) is RunInfo:
            item.format = item.format or name
        yield item
    yield from problems


def _lack(source: Source) -> str:
    name = source.path.name
    if source.problems:
        first, more = source.problems[0], len(source.problems) - 1
        others = f" ({more:,} more could not be read)" if more else ""
        return f"{name} has no usable case. {first.where.capitalize()}: {first.cause}{others}."
    if source.header:
        return f"{name} has no usable case: there are no rows under its header."
    if source.kind in ("lines", "table") and not source.head.strip():
        return f"{name} is empty."
    return f"{name} has no usable case: none of its records holds an output or an error."
