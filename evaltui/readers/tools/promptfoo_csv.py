"""promptfoo's CSV: the variables, then a group of columns for each prompt and provider."""

import copy
import re
from collections.abc import Iterator
from itertools import pairwise

from evaltui.errors import BadRecord
from evaltui.model import Case, RunInfo, Score
from evaltui.readers.source import Source
from evaltui.readers.tools.detect import OLD_PROMPTFOO_CELL
from evaltui.readers.tools.promptfoo import add_run, set_output, vars_fingerprint
from evaltui.readers.tools.runs import Found, Runs, identify
from evaltui.readers.tools.shapes import parsed
from evaltui.records.values import first_of, to_number, to_text, to_verdict

_HEADING = re.compile(r"\[(.*?)\] (.*)", re.DOTALL)
_ESCAPED_FORMULA = re.compile(r"'[\s\u200b-\u200d]*[-+=@]")
_OLD_REASON = re.compile(r"(.*)\n(?: *(?:Pass|Fail) |\n)Reason: (.*)", re.DOTALL)
_METRIC = "Metric: "
_GROUP = {"Status", "Score", "Named Scores", "Grader Reason", "Comment"}


def read(source: Source, runs: Runs) -> Iterator[Found]:
    return identify(_found(source, runs))


def _found(source: Source, runs: Runs) -> Iterator[tuple[RunInfo, Case, str]]:
    header = source.header
    starts = _output_columns(source)
    groups = []
    for start, end in pairwise([*starts, len(header)]):
        model, label = _configuration(header[start])
        groups.append((add_run(runs, start, model, label), label, start, end))
    for row in source.rows():
        row = [cell[1:] if _ESCAPED_FORMULA.match(cell) else cell for cell in row]
        given = zip(header[: starts[0]], row, strict=False)
        variables = {name: cell for name, cell in given if cell}
        test = Case(id=variables.pop("Description", ""))
        runs.authored.question(test, variables, "")
        fingerprint = vars_fingerprint(variables)
        for info, label, start, end in groups:
            if any(row[start:end]):  # empty where the test was not run with this prompt
                with source.guard:
                    cells = dict(zip(header[start + 1 : end], row[start + 1 : end], strict=True))
                    case = copy.copy(test)
                    case.input = case.input or label  # with no variables, the prompt is all
                    yield info, _answered(case, row[start], cells), fingerprint


def _configuration(heading: str) -> tuple[str, str]:
    """A column's provider and prompt. Some early versions wrote both as JSON."""
    if found := _HEADING.fullmatch(heading):
        return found[1], found[2]
    about = parsed(heading)
    label = first_of(about, "label", "display", "raw") or heading
    return to_text(first_of(about, "provider") or ""), to_text(label)


def _output_columns(source: Source) -> list[int]:
    header = source.header
    starts = [n for n in range(len(header)) if header[n + 1 : n + 3] == ["Status", "Score"]]
    rows = [list(row.values()) for row in source.sample]
    return starts or [
        n for n in range(len(header)) if any(OLD_PROMPTFOO_CELL.match(row[n]) for row in rows)
    ]


def _answered(case: Case, text: str, cells: dict[str, str]) -> Case:
    if "Status" not in cells:
        text = _split_old_cell(text, cells)
    status, reason = cells["Status"].strip().upper(), cells.get("Grader Reason") or None
    if not status:
        raise BadRecord("it has no Status")
    case.meta = {
        name: cell
        for name, cell in cells.items()
        if cell and (name == "Comment" or not (name in _GROUP or name.startswith(_METRIC)))
    }
    if status == "ERROR":
        case.error = text or reason or "error (promptfoo's CSV does not say which)"
        return case
    calls = parsed(text) if text.startswith('[{"') and '"function"' in text else text
    set_output(case, calls)
    if reason != "No assertions":
        case.passed = to_verdict(status)
        overall = Score(to_number(cells.get("Score")), higher_is_better=True, explanation=reason)
        case.scores = {"score": overall}
        metrics = {n.removeprefix(_METRIC): c for n, c in cells.items() if n.startswith(_METRIC)}
        for name, value in (metrics | (parsed(cells.get("Named Scores")) or {})).items():
            if value != "":
                case.scores[name] = Score(to_number(value))
    return case


def _split_old_cell(text: str, cells: dict[str, str]) -> str:
    """Older versions wrote the verdict, the scores, the output and the reason into one cell."""
    found = OLD_PROMPTFOO_CELL.match(text)
    if not found:
        raise BadRecord("a result without [PASS], [FAIL] or [ERROR]")
    cells["Status"], cells["Score"] = found[1], found[2] or ""
    for pair in found[3].split(", ") if found[3] else ():
        name, _, value = pair.rpartition(": ")
        cells[_METRIC + name] = value
    text = text[found.end() :]
    if found[2] and (reasoned := _OLD_REASON.fullmatch(text)):
        text = reasoned[1]
        cells.setdefault("Grader Reason", reasoned[2].strip())
    known = cells.get("Grader Reason")
    # A fail is told first, and a rule parts that from the output.
    why, rule, output = map(str.strip, f"{text}\n".partition("\n---\n"))
    if found[1] == "PASS" or not rule or (known and why != known):
        return text.strip()
    if not (known or output):  # nothing was graded, so the call itself failed
        cells["Status"] = "ERROR"
    cells["Grader Reason"] = why
    return output
