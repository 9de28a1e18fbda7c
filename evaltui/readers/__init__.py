"""File to cases. Other tools' formats are tried first; any other file is read by its columns."""

from collections.abc import Iterator
from pathlib import Path

from evaltui.errors import EvaltuiError
from evaltui.model import Problem, RunInfo
from evaltui.readers import homemade, tools
from evaltui.readers.columns import flatten, signature
from evaltui.readers.folders import expand
from evaltui.readers.options import ReadOptions
from evaltui.readers.source import Source
from evaltui.records import Item

__all__ = ["ReadOptions", "expand", "read", "signature"]


def read(path: Path, options: ReadOptions) -> Iterator[Item]:
    """Stream a file. A RunInfo comes first, and names the configuration of the cases after it.

    `bytes` is a line in our own format, which `records.decode` is certain to read.
    """
    try:
        source = Source(path)
        output_is_mapped = flatten(source.first).keys() & set(options.mapping.get("output", []))
        if not output_is_mapped and (tool := tools.recognise(source)):
            yield from _ordered(source, tool.name, tool.read(source, options))
        else:
            yield from _ordered(source, "", homemade.read(source, options))
    except OSError as error:
        raise EvaltuiError(f"Cannot read {error.filename or path}: {error.strerror}.") from None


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
            yield from infos or [RunInfo(format=name)]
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
