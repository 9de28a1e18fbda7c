"""What a person can say about how to read a file."""

from msgspec import Struct

from evaltui.errors import AmbiguousColumns, EvaltuiError

Mapping = dict[str, list[str]]  # role → fields; an empty list says that no field has the role


class ReadOptions(Struct):
    mapping: Mapping = {}
    remembered: dict[str, Mapping] = {}  # earlier choices, by the `signature` of their columns
    need_output: bool = True  # False reads lists of questions and tuning data


class Ambiguity(Struct):
    """What a person needs to know to settle a file's columns."""

    file: str
    cause: str  # empty where nothing is in doubt, and they asked to see the columns
    samples: dict[str, list[str]]  # column → a few of its values
    candidates: list[str]  # the columns in question
    guess: Mapping  # what is clear, and the likeliest choice for what is not
    chosen: Mapping = {}  # what a person has said already
    lacks_output: bool = False  # no column is named like one


class Undecided(AmbiguousColumns):
    def __init__(self, message: str, ambiguity: Ambiguity) -> None:
        self.args = message, ambiguity  # so that it can be sent between processes
        self.ambiguity = ambiguity

    def __str__(self) -> str:
        return str(self.args[0])


class NoOutput(EvaltuiError):
    """Every column has a role and none is an output, so there is nothing to choose."""
