"""Sorting a file's cases into runs, and naming both."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from evaltui.model import Case, RunInfo
from evaltui.readers.options import ReadOptions
from evaltui.readers.source import Source
from evaltui.readers.tools.authored import Authored
from evaltui.records.fields import find_reference_calls

T = TypeVar("T")
Found = tuple[RunInfo, Case]
# For each file that belongs with others: its run's name and what to read, or None to drop it.
Claims = dict[Path, tuple[str, Path] | None]
_LOOKAHEAD = 200


class Runs:
    """The configurations of one file. A label holds only the parts that tell them apart."""

    def __init__(self, options: ReadOptions, traced: bool) -> None:
        self.options = options
        self.authored = Authored(options, traced)
        self.infos: dict[Hashable, RunInfo] = {}
        self._unnamed: list[tuple[Any, RunInfo, tuple[str, ...]]] = []
        self._first: tuple[str, ...] | None = None
        self._labels: Counter[str] = Counter()

    def add(self, key: Hashable, info: RunInfo, *parts: str) -> RunInfo:
        """The run under `key`, which is `info` unless it has one already."""
        if key not in self.infos:
            self.infos[key] = info
            self._unnamed.append((key, info, parts))
        return self.infos[key]

    def stream(self, found: Iterable[Found]) -> Iterator[RunInfo | Case]:
        rest = iter(found)
        ahead = list(islice(rest, _LOOKAHEAD))
        if not ahead:
            return
        self.authored.check_mapping()
        begun = {id(info) for info, _ in ahead}
        # Announced in the tool's order, whichever of them finished a case first.
        used = {id(info): info for info in self._name() if id(info) in begun}
        yield from map(self._described, used.values())
        current = None
        models: dict[int, set[str]] = defaultdict(set)
        for info, case in chain(ahead, rest):
            if info is not current:
                self._name()
                current = used[id(info)] = info
                yield self._described(info)
            case.model = case.model or info.model
            if case.steps:
                find_reference_calls(case)
            case.prompt_version = case.prompt_version or info.prompt_version
            if case.model and not info.model:
                models[id(info)].add(case.model)
            yield case
        for key, names in models.items():
            used[key].model = names.pop() if len(names) == 1 else None
        # Some of what a file says about a run comes after its cases.
        yield from map(self._described, used.values())

    def _described(self, info: RunInfo) -> RunInfo:
        mapping = "; ".join(filter(None, (info.mapping, self.authored.words())))
        return msgspec.structs.replace(info, mapping=mapping)

    def _name(self) -> list[RunInfo]:
        if not self._unnamed:
            return []
        self._unnamed.sort(key=lambda entry: entry[0] if isinstance(entry[0], int) else 0)
        self._first = self._first or self._unnamed[0][2]
        columns = zip(self._first, *(parts for *_, parts in self._unnamed), strict=True)
        telling = [len(set(column)) > 1 for column in columns]
        if len(self.infos) > 1 and not any(telling):
            telling = [n == 0 for n in range(len(telling))]
        for _, info, parts in self._unnamed:
            label = "/".join(part for part, keep in zip(parts, telling, strict=True) if keep)
            self._labels[label] += 1
            info.label = label if self._labels[label] == 1 else f"{label}-{self._labels[label]}"
        named, self._unnamed = [info for _, info, _ in self._unnamed], []
        return named


def each(source: Source, records: Iterable[Any], convert: Callable[[Any], T | None]) -> Iterator[T]:
    """What `convert` makes of each record. One that it cannot read is reported, and passed over."""
    for record in records:
        with source.guard:
            if (made := convert(record)) is not None:
                yield made


def fingerprint(value: Any) -> str:
    return blake2b(msgspec.json.encode(value, order="sorted"), digest_size=5).hexdigest()


def identify(found: Iterable[tuple[RunInfo, Case, str]]) -> Iterator[Found]:
    """Give each test one id in every run, and number its repeats.

    The third item is the test's fingerprint. It stands in for a missing name, and is added to a
    name that several tests share.
    """
    owners: dict[str, str] = {}
    seen: Counter[int] = Counter()
    rest = iter(found)
    while batch := list(islice(rest, _LOOKAHEAD)):
        new: dict[str, str] = {}
        for _, case, test in batch:
            if case.id not in owners and new.setdefault(case.id, test) != test:
                new[case.id] = ""
        owners |= new
        for _, case, test in batch:
            if not case.id or owners[case.id] != test:
                case.id = f"{case.id or 'test'}-{test}"
        keys = [hash((id(info), case.id)) for info, case, _ in batch]
        times = Counter(keys)
        for key, (info, case, _) in zip(keys, batch, strict=True):
            seen[key] += 1
            if not case.repeat and (seen[key] > 1 or times[key] > 1):
                case.repeat = seen[key]
            yield info, case


def keep_tool_verdict(case: Case) -> Case:
    """Where a tool passed a case in spite of one failing score, its verdict stands."""
    if case.passed:
        for score in case.scores.values():
            if score.passed is False:
                score.passed = None
    return case
