"""What to tell a person when a file's columns do not settle their roles."""

import shlex

from evaltui.readers.columns import Samples, is_prose
from evaltui.readers.options import Ambiguity, Mapping, NoOutput, Undecided
from evaltui.readers.plan import listed
from evaltui.records import to_text
from evaltui.records.values import without_media
from evaltui.text.safe import one_line

_NO_OUTPUT = "none of its columns is named like an output"


def no_output(name: str, samples: Samples) -> NoOutput:
    return NoOutput(
        f"{name} has no output. Its columns are: {listed(samples)}. "
        "A list of questions is read by `evaltui golden import`. "
        "If a column does hold the answers, add --map output=COLUMN."
    )


def undecided(
    name: str, samples: Samples, rivals: Mapping, guess: Mapping, unused: list[str]
) -> Undecided:
    """`rivals` has the columns that could play each role in doubt: none where no name fits."""
    causes = "; ".join(
        f"the {role} could be {' or '.join(repr(one_line(c, 40)) for c in columns)}"
        if columns
        else _NO_OUTPUT
        for role, columns in rivals.items()
    )
    example = {role: columns[0] for role, columns in rivals.items() if columns}
    if rivals.get("output") == []:
        texts = [column for column in unused if is_prose(samples[column])] or unused[-1:]
        if len(texts) > 1 and not guess["input"]:
            example["input"] = texts.pop(0)
        example["output"] = texts[0] if texts else "COLUMN"
    flags = [f"--map {shlex.quote(f'{role}={one_line(c, 80)}')}" for role, c in example.items()]
    shown = {
        column: [without_media(to_text(value))[:600] for value in values[:3]]
        for column, values in samples.items()
    }
    candidates = [column for columns in rivals.values() for column in columns]
    clear = {role: columns for role, columns in guess.items() if role not in rivals}
    return Undecided(
        f"{name}: {causes}. Its columns are: {listed(samples)}. "
        f"Say which with --map, for example: {' '.join(flags)}",
        Ambiguity(name, causes, shown, candidates, clear),
    )
