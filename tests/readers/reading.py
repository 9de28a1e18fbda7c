"""Write a file and read it as the store would."""

import csv
import io
import json
from dataclasses import dataclass, field

from evaltui import readers, records
from evaltui.model import Problem, RunInfo


@dataclass
class Result:
    runs: dict = field(default_factory=dict)
    infos: dict = field(default_factory=dict)
    problems: list = field(default_factory=list)
    verbatim: int = 0

    @property
    def cases(self):
        (cases,) = self.runs.values()
        return cases

    @property
    def case(self):
        (case,) = self.cases
        return case


def load(path, content=None, **options):
    if content is not None:
        path = path / "results"  # no suffix: files are recognised by content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    result, label = Result(), None
    for item in readers.read(path, readers.ReadOptions(**options)):
        if isinstance(item, RunInfo):
            label = item.label
            result.infos[label] = item
        elif isinstance(item, Problem):
            result.problems.append(f"{item.where}: {item.cause}")
        else:
            result.verbatim += isinstance(item, bytes)
            body = item if isinstance(item, bytes) else records.encode(item)
            result.runs.setdefault(label, []).append(records.decode(body))
    return result


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def table(*rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    return text.getvalue()
