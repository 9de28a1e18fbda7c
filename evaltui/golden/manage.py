"""The golden set as a whole: import, remove, check, diff and export."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from evaltui import golden, records
from evaltui.errors import BadRecord, EvaltuiError
from evaltui.golden import Entry, GoldenSet
from evaltui.golden.entry import as_list, asked
from evaltui.golden.file import Change, editing, parse, whole
from evaltui.model import Case, Problem, RunInfo
from evaltui.redact.redactor import Redactor, map_texts
from evaltui.text import shown
from evaltui.text.safe import csv_cell
from evaltui.workspace import Workspace

if TYPE_CHECKING:
    from evaltui.golden.exports import Exported
    from evaltui.golden.problems import Difference, Fault
    from evaltui.golden.promote import Promoted

MOST_IMPORTED = 100_000
_TUNING_FORMAT = "chat fine-tuning"
# kind → what `golden check` calls it, and the remedy
FAULTS = {
    "broken_line": ("Broken lines", "Fix them in an editor. Nothing writes the file until then."),
    "personal_details": (
        "Personal details",
        "`evaltui golden redact` replaces them. `keep` under [redact] keeps your own contacts.",
    ),
    "duplicate": ("Duplicates", "evaltui golden remove ID"),
    "duplicate_id": ("Ids used twice", "Rename or remove one of each in golden.jsonl."),
    "near_duplicate": ("Near duplicates", ""),
    "only_guards": (
        "Only guards",
        "evaltui golden edit ID --must-say TEXT, or run a judge and set `judged` under [golden].",
    ),
    "needs_judge": ("Need a judge", ""),
    "bad_expectation": ("Unusable expectations", "evaltui golden edit ID"),
    "reference_fails": ("References that fail their own case", ""),
    "overlap": ("In the tuning data", "Take them out there, or a model can pass by memory."),
    "near_overlap": ("Nearly in the tuning data", "Take them out there, or reword them."),
    "not_compared": ("Not compared", "Fix those records: an overlap could hide in them."),
}


def filled(ws: Workspace) -> GoldenSet:
    current = golden.load(ws.golden_path)
    if not current.entries:
        raise EvaltuiError(
            "The golden set is empty. Press g on a case, or run: evaltui golden import FILE"
        )
    return current


def entry_named(current: GoldenSet, name: str) -> Entry:
    if name not in current.by_id:
        raise EvaltuiError(f"There is no golden case {name}. `evaltui golden list` shows the ids.")
    return current.by_id[name]


def _questions(
    path: Path, mapping: dict[str, list[str]], problems: list[Problem]
) -> Iterator[Case]:
    from evaltui import readers

    if not path.exists():
        raise EvaltuiError(f"There is no file named {path}.")
    for _, source in readers.expand([path]):
        is_tuning = False
        for item in readers.read(source, readers.Options(mapping, need_output=False)):
            if isinstance(item, RunInfo):
                is_tuning = item.format == _TUNING_FORMAT
            elif isinstance(item, Problem):
                problems.append(item)
            else:
                case = records.decode(item) if isinstance(item, bytes) else item
                # There alone, the answer was written to be right. Any other output may have failed.
                if is_tuning and not case.reference:
                    case.reference = as_list(shown.output_text(case))
                yield _unguarded(case) if source.suffix.lower() == ".csv" else case


def _unguarded(case: Case) -> Case:
    """Without the apostrophes that kept a spreadsheet from running the cells of an export."""

    def plain(text: str) -> str:
        return text[1:] if text.startswith("'") and csv_cell(text[1:]) == text else text

    return msgspec.convert(map_texts(msgspec.to_builtins(case), plain), Case)


def import_questions(
    ws: Workspace, path: Path, mapping: dict[str, list[str]], meta: Sequence[str] = ()
) -> tuple[list["Promoted"], list[Problem]]:
    from itertools import islice

    from evaltui.golden.drafting import Candidate, Promoter
    from evaltui.golden.promote import Promoted

    promoter = Promoter(ws.config, meta)
    problems: list[Problem] = []
    found = list(islice(_questions(path, mapping, problems), MOST_IMPORTED + 1))
    if len(found) > MOST_IMPORTED:
        raise EvaltuiError(f"{path.name} has more than {MOST_IMPORTED:,} questions. Take a sample.")
    done = []
    with editing(ws.golden_path) as edit:
        for number, case in enumerate(found, 1):
            notes = as_list(case.meta.get("note") or case.meta.get("notes"))
            try:
                draft = promoter.draft(edit, Candidate(case, notes=notes))
                entry = edit.put(draft.old, draft.record)
            except BadRecord as error:
                problems.append(Problem(f"case {number}", str(error)))
                continue
            change = "added" if not draft.old else "unchanged" if entry is draft.old else "updated"
            done.append(Promoted(entry, change, draft.replaced, None, draft.kept_reference))
    if not done:
        raise EvaltuiError(
            f"{path.name} has no questions. Name their field with --map input=FIELD."
        )
    return done, problems


def remove(ws: Workspace, ids: Sequence[str]) -> list[Change]:
    """All of them, or none if one is unknown."""
    with editing(ws.golden_path) as edit:
        current = GoldenSet(edit.entries, (), edit.index)
        for entry in [entry_named(current, name) for name in dict.fromkeys(ids)]:
            edit.remove(entry)
    return edit.changes


def redact(ws: Workspace, words: Sequence[str]) -> list["Promoted"]:
    """Redact the whole file again, as after hand edits, or with words that were missed."""
    from evaltui.golden.promote import Promoted

    redactor = Redactor.from_config(ws.config)
    done = []
    with editing(ws.golden_path) as edit:
        for entry in edit.entries:
            record, replaced = redactor.data(entry.record, words=words)
            if replaced:
                done.append(Promoted(edit.put(entry, record), "updated", replaced))
    return done


def take_back(ws: Workspace, changes: Sequence[Change]) -> None:
    from evaltui.golden.promote import revert

    with editing(ws.golden_path) as edit:
        revert(edit, changes)


def check(
    ws: Workspace, against: Sequence[Path] = (), mapping: dict[str, list[str]] | None = None
) -> tuple[GoldenSet, list["Fault"]]:
    from evaltui.checks.structure import unusable
    from evaltui.golden import problems as audit
    from evaltui.golden.drafting import GoldenSection
    from evaltui.golden.edit_case import reference_fault
    from evaltui.golden.problems import Fault

    current = golden.read(ws.golden_path)
    if not current.problems:
        filled(ws)
    redactor = Redactor.from_config(ws.config)
    faults = [
        Fault("broken_line", p.where, f"{p.cause[0].upper()}{p.cause[1:]}.")
        for p in current.problems
    ]
    faults += audit.personal_details(current.entries, redactor)
    faults += audit.duplicates(current.entries)
    faults += audit.only_guards(current.entries, ws.config.section("golden", GoldenSection).judged)
    for entry in current.entries:
        if problem := unusable(entry.expect):
            faults.append(Fault("bad_expectation", entry.id, f"{problem}."))
        elif entry.expect.exact and not entry.case().reference:
            faults.append(Fault("bad_expectation", entry.id, "`exact` needs a reference."))
        elif problem := reference_fault(ws, entry):
            faults.append(Fault("reference_fails", entry.id, f"{problem}.", fails=False))
    for path in against:
        problems: list[Problem] = []
        tuning = _questions(path, mapping or {}, problems)
        faults += audit.overlaps(current, _with_inputs(tuning, path), redactor, path.name)
        if problems:
            first = f"{problems[0].where}: {problems[0].cause}"
            message = f"{len(problems):,} of its records could not be compared ({first})."
            faults.append(Fault("not_compared", path.name, message))
    for fault in faults:  # an id can be a personal detail too
        fault.id, fault.message, fault.other = redactor.data(
            [fault.id, fault.message, fault.other]
        )[0]
    return current, faults


def _with_inputs(cases: Iterator[Case], path: Path) -> Iterator[Case]:
    """A file without inputs overlaps with nothing, which must not look like a clean result."""
    any_input = False
    for case in cases:
        any_input = any_input or bool(asked(case))
        yield case
    if not any_input:
        raise EvaltuiError(f"{path.name} has no inputs. Name their field with --map input=FIELD.")


def diff(ws: Workspace, other: str) -> list["Difference"]:
    """From a file or a git revision to the set as it is now."""
    from evaltui.golden.problems import differences

    old = golden.load(Path(other)) if Path(other).is_file() else _at_revision(ws, other)
    return differences(old, golden.load(ws.golden_path))


def _at_revision(ws: Workspace, revision: str) -> GoldenSet:
    def git(*args: str) -> bytes | None:
        try:
            done = subprocess.run(["git", *args], cwd=ws.root, capture_output=True)
        except OSError:
            raise EvaltuiError(
                f"There is no file named {revision}, and git is not installed."
            ) from None
        return None if done.returncode else done.stdout

    if git("rev-parse", "--git-dir") is None:
        raise EvaltuiError("This is no git repository. Name a golden file to compare with.")
    commit = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None and revision != "HEAD":  # HEAD is missing before the first commit
        raise EvaltuiError(f"There is no file or git revision named {revision}.")
    name = ws.golden_path.name
    data = git("cat-file", "blob", f"{commit.decode().strip()}:./{name}") if commit else None
    return whole(parse(data or b""), f"{name} at {revision}")


def export(ws: Workspace, name: str) -> "Exported":
    from evaltui.golden import exports

    return exports.export(filled(ws).to_answer(ws.config), name)
