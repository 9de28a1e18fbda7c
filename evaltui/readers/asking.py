"""What to ask a person when a reading is in doubt, and what to suggest."""

import shlex

from evaltui.errors import EvaltuiError
from evaltui.readers.candidates import Candidates
from evaltui.readers.columns import Column
from evaltui.readers.options import Ambiguity, Mapping, NoOutput, Undecided
from evaltui.readers.plan import MAIN_ROLES, listed
from evaltui.records import to_text
from evaltui.records.values import without_media
from evaltui.text.safe import one_line

_MOST_SHOWN = 12


def question(table: Candidates) -> EvaltuiError:
    """The doubts, some values, and the `--map` for our best guess at each main role."""
    file, causes = table.file, "; ".join(table.doubts.values())
    names = listed(table.columns)
    guess = {role: [c.name for c in table.roles.get(role, [])] for role in MAIN_ROLES[:4]}
    flags = [
        f"--map {shlex.quote(f'{role}={one_line(name, 200)}')}"
        for role, columns in guess.items()
        for name in columns
    ]
    flags += [f"--map {r}=" for r in ("input", "reference") if r in table.doubts and not guess[r]]
    advice = f"Say which with --map, for example: {' '.join(flags)}"
    if not guess["output"] and table.likeliest:
        advice = (
            "If one holds the model's answers, add --map output=COLUMN. "
            f"The likeliest: {listed(c.name for c in table.likeliest[:4])}."
        )
    elif not guess["output"]:
        is_graded = table.free("score") or table.free("passed")
        if not is_graded and all(column in table.hints for column in table.unused()):
            return NoOutput(
                f"{file} has no output. Its columns are: {names}. "
                "A list of questions is read by `evaltui golden import`. "
                "If a column does hold the answers, add --map output=COLUMN."
            )
        held = "no answers, only their grades" if is_graded else "no answers"
        causes = f"it seems to hold {held}: none of its columns is named like an output"
        advice = "If a column does hold the model's answers, add --map output=COLUMN."
    shown = dict.fromkeys([*table.rivals, *_leaves(table)])
    values = "".join(f"\n  {_sample_line(column)}" for column in list(shown)[:_MOST_SHOWN])
    for role in MAIN_ROLES[4:]:
        found = table.roles.get(role, table.free(role)[: None if role == "score" else 1])
        guess[role] = [column.name for column in found]
    return Undecided(
        f"{file}: {causes}. Its columns are: {names}.{values}\n{advice}",
        Ambiguity(
            file,
            causes,
            samples(table.columns),
            [column.name for column in table.rivals],
            guess,
            table.chosen,
            table.lacks_output,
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
                    f"{file}: {column.quoted} cannot be read as {role}. "
                    f"It holds {_sample_line(column).partition(': ')[2]}.{instead * graded}"
                )


def samples(columns: dict[str, Column]) -> dict[str, list[str]]:
    return {name: _samples(column, 600) for name, column in columns.items()}


def _leaves(table: Candidates) -> list[Column]:
    parents = {column.parent for column in table.columns.values()}
    leaves = [c for c in table.columns.values() if c.name not in parents and c.values]
    return sorted(leaves, key=lambda column: column.kind != "prose")


def _samples(column: Column, length: int) -> list[str]:
    return [without_media(to_text(value))[:length] for value in column.values[:3]]


def _sample_line(column: Column) -> str:
    values = " · ".join(one_line(text, 36) for text in _samples(column, 100))
    return f"{one_line(column.name, 40)}: {values or '(empty)'}"
