"""What to ask a person when a reading is in doubt, and what to suggest."""

import shlex

from evaltui.errors import EvaltuiError
from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import TEXT, Column, median
from evaltui.readers.options import Ambiguity, Mapping, NoOutput, Undecided
from evaltui.readers.plan import MAIN_ROLES, listed
from evaltui.readers.roles import JUDGES, REASONS, REMARKS, describes, leaning
from evaltui.records import to_text
from evaltui.records.values import without_media
from evaltui.text.safe import one_line

_MOST_SHOWN = 12


class Doubt(Exception):
    """`columns` could each play the role, the likeliest first. There may be none."""

    def __init__(self, role: str, columns: list[Column], cause: str) -> None:
        self.role, self.columns, self.cause = role, columns, cause


def either(role: str, columns: list[Column]) -> Doubt:
    columns = list(dict.fromkeys(columns))
    return Doubt(role, columns, f"the {role} could be {' or '.join(map(quoted, columns[:6]))}")


def quoted(column: Column) -> str:
    return repr(one_line(column.name, 40))


def texts(table: Candidates) -> list[Column]:
    """The columns with no role that could hold what someone asked or answered."""
    return [
        column
        for column in table.unused()
        if column not in table.hints
        and column.kind in TEXT
        and not column.names_files
        and (REMARKS | JUDGES).isdisjoint(column.words)
        and not (describes(column.leaf) and column.kind == "words")
    ]


def question(table: Candidates, file: str, doubts: list[Doubt]) -> EvaltuiError:
    causes = "; ".join(doubt.cause for doubt in doubts)
    suggested = {doubt.role: doubt.columns[0] for doubt in doubts if doubt.columns}
    rivals = [column for doubt in doubts for column in doubt.columns]
    lacking = any(not doubt.columns for doubt in doubts)
    if lacking:
        suggested |= _by_values(table)
    names = listed(table.columns)
    unknown = any(c not in table.hints or c in table.free("output") for c in table.unused())
    if lacking and not unknown and "output" not in suggested:
        return NoOutput(
            f"{file} has no output. Its columns are: {names}. "
            "A list of questions is read by `evaltui golden import`. "
            "If a column does hold the answers, add --map output=COLUMN."
        )
    flags = " ".join(
        f"--map {shlex.quote(f'{r}={one_line(c.name, 200)}')}" for r, c in suggested.items()
    )
    advice = f"Say which with --map, for example: {flags}"
    if lacking and "output" not in suggested:
        causes = f"it seems to hold no answers: {causes}"
        advice = "If a column does hold the model's answers, add --map output=COLUMN."
    shown = dict.fromkeys([*rivals, *suggested.values(), *table.free("output"), *_leaves(table)])
    values = "".join(f"\n  {_sample_line(column)}" for column in list(shown)[:_MOST_SHOWN])
    roles = {role: table.best(role)[:1] for role in MAIN_ROLES[4:]} | {"score": table.free("score")}
    roles |= {role: cs for role, cs in table.roles.items() if all(d.role != role for d in doubts)}
    roles |= {role: [column] for role, column in suggested.items()}
    return Undecided(
        f"{file}: {causes}. Its columns are: {names}.{values}\n{advice}",
        Ambiguity(
            file,
            causes,
            {name: _samples(column, 600) for name, column in table.columns.items()},
            [column.name for column in rivals or suggested.values()],
            {role: [column.name for column in columns] for role, columns in roles.items()},
            lacking,
        ),
    )


def require_fit(chosen: Mapping, columns: dict[str, Column], file: str) -> None:
    """Refuse a `--map` whose column cannot be read in that role, and would be passed over."""
    for role, names in chosen.items():
        for column in (columns[name] for name in names):
            options = role == "choices" and len(names) > 1
            if not (options or column.can_be(role)):
                graded = role in ("passed", "failed") and column.can_be("score")
                flag = shlex.quote(f"score={column.name}")
                instead = f" Use --map {flag}, and --pass to say what passes."
                raise EvaltuiError(
                    f"{file}: {quoted(column)} cannot be read as {role}. "
                    f"It holds {_sample_line(column).partition(': ')[2]}.{instead * graded}"
                )


def like_references(table: Candidates, references: list[Column]) -> list[Column]:
    """The columns with no role that hold the same values as these, the most alike first."""
    labels = {text for column in references if not column.numbers for text in column.distinct}
    alike = [c for c in table.unused() if c not in table.hints and JUDGES.isdisjoint(c.words)]
    alike = [column for column in alike if column.values and column.distinct & labels]
    return sorted(alike, key=lambda column: -len(column.distinct & labels))


def _by_values(table: Candidates) -> dict[str, Column]:
    """The likeliest input and output where names say nothing: questions ask, and answers follow."""
    for given in table.roles.get("input", []):
        seeds = [c for c in texts(table) if c.kind == "prose" and c.is_inside(given)]
        if seeds and given.words == ("text",):  # it carries on from another text
            return {"input": seeds[0], "output": given}
    # What only repeats a few values labels the rows.
    free = [c for c in texts(table) if len(c.values) < 3 * len(c.distinct)]
    prose = [column for column in free if column.kind == "prose"]
    if len(prose) == 1 and not table.roles.get("input") and not _is_written_out(prose[0]):
        prose = []  # topics, or the names of the rows in a table of totals
    found = {}
    leading = [c for c in prose if len(prose) > 1 or (_asks(c) and c in free[:-1])]
    if leading and not table.roles.get("input"):
        found["input"] = max(leading, key=_asks)
    references = table.roles.get("reference", [])
    topics = {(table.mark(column),) for column in references}
    named = [c for c in table.unused() if c not in table.hints and c.values and not c.numbers]
    answers = like_references(table, references) + [c for c in named if c.words[-1:] in topics]
    said = [column for column in prose if leaning(column.leaf) != "reference"]
    answers += sorted(said, key=_length, reverse=True)
    named = [column for column in named if column.kind != "objects"]  # they may be totals
    answers += [c for c in named if c.words[-1:] == ("result",) or c.words[:1] == ("returned",)]
    answers += _misnamed(table)
    if answers := [column for column in answers if column is not found.get("input")]:
        found["output"] = answers[0]
    return found


def _misnamed(table: Candidates) -> list[Column]:
    """Prose that nothing else needs, under a name such as `transcript`, `reason` or `text`."""
    lone = [c for c in table.roles.get("input", []) if c.words == ("text",)]
    spare = table.free("input") + (lone if table.free("output_tokens") else [])
    if not (table.free("score") or table.free("passed") or table.roles.get("reference")):
        spare += [column for column in table.unused() if REASONS.intersection(column.words)]
    return [column for column in spare if column.kind == "prose" and not _asks(column)]


def _is_written_out(column: Column) -> bool:
    return _length(column) > 60 or any(t[-1] in ".!?;}。" or "\n" in t for t in column.distinct)


def _asks(column: Column) -> bool:
    return column.mostly(lambda text: "?" in str(text))


def _length(column: Column) -> float:
    return median(map(len, column.texts))


def _leaves(table: Candidates) -> list[Column]:
    parents = {column.parent for column in table.columns.values()}
    leaves = [c for c in table.columns.values() if c.name not in parents and c.values]
    return sorted(leaves, key=lambda column: column.kind != "prose")


def _samples(column: Column, length: int) -> list[str]:
    return [without_media(to_text(value))[:length] for value in column.values[:3]]


def _sample_line(column: Column) -> str:
    values = " · ".join(one_line(text, 36) for text in _samples(column, 100))
    return f"{one_line(column.name, 40)}: {values or '(empty)'}"
