"""A file's columns while roles are given out: what each suggests, and which are still free."""

from collections.abc import Iterable

from evaltui.readers.column_values import TEXT
from evaltui.readers.columns import SET_UP, SEVERAL, Column
from evaltui.readers.options import Mapping
from evaltui.readers.paths import ancestors, split
from evaltui.readers.plan import ROLES
from evaltui.readers.roles import (
    JUDGES,
    REMARKS,
    Hint,
    describes,
    is_exact,
    is_made_name,
    is_right_name,
    is_setup_name,
    role_of,
    topic,
)
from evaltui.records import to_text
from evaltui.records.fields import EXPECTED_CALLS, OWN_KEYS

_SPOKEN = (("transcript",), ("transcription",))
_RESERVED = OWN_KEYS - {"model"}


class Candidates:
    """`own` is for JSON with our own `input` and `output`, whose other keys are seldom more."""

    def __init__(self, columns: dict[str, Column], chosen: Mapping, file: str, own: bool) -> None:
        self.file = file
        self.columns = columns
        self.place = {column: n for n, column in enumerate(columns.values())}.__getitem__
        self.is_sorted = list(columns) == sorted(columns)  # so that their order says nothing
        self.own = own
        self.chosen = chosen
        self.doubts: dict[str, str] = {}  # role → why a person has to be asked
        self.rivals: list[Column] = []  # the columns in doubt
        self.likeliest: list[Column] = []  # to hold the answers, where none stands out
        self.lacks_output = False  # no column is named like one
        self.roles = {
            role: [columns[name] for name in names if name in columns]
            for role, names in chosen.items()
        }
        self.hints = {c: found for c in columns.values() if (found := self._hint(c))}
        self._open_objects("output")
        # `choices` that hold the answer are no options to choose from.
        above = {name for column in self.free("output") for name in ancestors(column.name)}
        self.hints = {
            c: h for c, h in self.hints.items() if h.role != "choices" or c.name not in above
        }
        if any(to_text(c.values[0]).startswith("{") for c in self.free("output") if c.values):
            # The reference for a JSON answer is a JSON answer.
            whole = {c.name for c, found in self.hints.items() if found.role == "reference"}
            self.hints = {
                c: h for c, h in self.hints.items() if whole.isdisjoint(ancestors(c.name))
            }
        self._open_objects()
        self._topics: dict[str, list[Column]] = {}
        holders = {column.parent for column in columns.values()}
        for name, column in columns.items():
            if (
                topic(name)
                and name not in holders
                and role_of(name) != "choices"
                and column.parent not in SET_UP
            ):
                self._topics.setdefault(topic(name), []).append(column)

    def _hint(self, column: Column) -> Hint | None:
        name, found = column.name, column.hint
        if name in OWN_KEYS and self.own:
            return Hint(name, -1) if name in ROLES else None
        if name == "expect" and column.kind in (*TEXT, "lists", "numbers"):
            return Hint("reference", 1)
        if column.words in _SPOKEN and not {"wer", "cer"}.isdisjoint(map(str.lower, self.columns)):
            rivals = (c.hint.role for c in self.columns.values() if c.hint and c is not column)
            if {"output", "reference"}.intersection(rivals) == {"output"}:
                return Hint("reference", 1)  # what was said, where speech is recognised
        made = (c for c in self.columns.values() if is_made_name(c.name))
        if column.words == ("query",) and column.is_query and any(c.is_query for c in made):
            return Hint("reference", 2, "query")  # beside a `predicted_query`
        offered = column.parent in self.columns and role_of(column.parent) == "output"
        if offered and found and found.role == "choices":
            return None  # by the answer, and not by the question
        if name in ("scores", "expect", "reference_calls"):
            return None
        if EXPECTED_CALLS.search(name) and any(c.is_answered for c in self.columns.values()):
            return None  # beside a whole conversation they are held against its calls
        if "right" in column.words and name.replace("right", "left") in self.columns:
            left = self.columns[name.replace("right", "left")].hint  # a side, and no judgement
            return left and left._replace(qualifier=left.qualifier.replace("left", "right"))
        beside = f"{column.parent}.question" in self.columns and not is_setup_name(column.parent)
        if beside and found and found.role == "output" and column.leaf == "answer":
            return Hint("output", 1)  # a data set's item, under any key
        if found and self.own and found.rank > 1:
            verdict = found.role == "passed" and is_exact(name)
            return found if verdict or found.role in ("output", "reference", "context") else None
        return found

    def _open_objects(self, role: str | None = None) -> None:
        """An object plays its role whole, unless one of its keys plays it."""
        for column, found in list(self.hints.items()):
            parent = self.columns.get(column.parent)
            if parent not in self.hints or role not in (None, self.hints[parent].role):
                continue
            above = self.hints[parent]
            if above.role in (found.role, "score") or above.rank > 1:
                del self.hints[parent]

    def unused(self) -> list[Column]:
        return self._unused(self.columns.values())

    def _unused(self, among: Iterable[Column]) -> list[Column]:
        used = {column.name for columns in self.roles.values() for column in columns}
        return [c for c in among if c.name not in used and used.isdisjoint(_holders(c.name))]

    def free(self, role: str, rank: int | None = None) -> list[Column]:
        """The columns that could still take `role`, the surest and least nested first."""
        free = self._unused(c for c, found in self.hints.items() if found.role == role)
        return sorted((c for c in free if rank in (None, self.hints[c].rank)), key=self._sureness)

    def best(self, role: str) -> list[Column]:
        return self.surest(self.free(role))

    def surest(self, columns: list[Column]) -> list[Column]:
        columns = [column for column in columns if column.values or self.own] or columns
        return [c for c in columns if self._sureness(c) == self._sureness(columns[0])]

    def _sureness(self, column: Column) -> tuple[int, int]:
        return self.hints[column].rank, len(_holders(column.name))

    def doubt(self, role: str, rivals: list[Column], cause: str = "") -> list[Column]:
        """Note that any of these could play the role, and return the first as the guess."""
        rivals = list(dict.fromkeys(rivals))
        names = " or ".join(column.quoted for column in rivals[:6])
        self.doubts[role] = cause or f"the {role} could be {names}"
        self.rivals += rivals
        setups = [c for c in rivals if role == "output" and is_setup_name(c.name)]
        runs = [column for column in setups if column.kind in TEXT]
        return sorted(runs, key=self.place) if runs[1:] and rivals[0] in runs else rivals[:1]

    def distrust(self, output: Column, why: str) -> list[Column]:
        """Note that the only column named like an output is likely something else."""
        self.doubt("output", [output], f"{output.quoted} {why}")
        self.likeliest = [output]
        return []

    def mark(self, column: Column) -> str:
        """What its name says besides its role: `gpt 4` in `gpt4_answer`."""
        return self.hints[column].qualifier if column in self.hints else ""

    def is_made(self, column: Column) -> bool:
        """Whether its name says that a model wrote it, as `short_answer` does not."""
        mark = self.mark(column)
        if mark and (is_setup_name(mark) or column.parent):
            return is_setup_name(mark) or is_made_name(mark) or column.parent.lower() in SEVERAL
        return is_exact(column.leaf) or is_made_name(column.leaf)

    def either_side(self) -> list[Column]:
        """`answer`, `actual` and `output` are the truth in a data set and the model's in a log."""
        plain = [c for c in self.free("output") if c.words[0] == "actual" or c.words == ("output",)]
        if "instruction" in self.columns and not plain:
            plain = [column for column in self.free("output") if column.name == "response"]
        rights = self.free("reference")  # beside `expected_rows`, `actual_rows` is the model's
        plain = [c for c in plain if not c.parent and not set(self.counterparts(c)) & set(rights)]
        return plain + self.free("output", 1)

    def references(self) -> list[Column]:
        return self.roles.get("reference") or self.free("reference") + self.free("output", 1)

    def is_referenced(self) -> bool:
        """Whether a name leaves no doubt that the right answers are elsewhere."""
        sure = (self.hints[column].rank < 2 for column in self.free("reference"))
        return bool(self.roles.get("reference")) or any(sure)

    def is_like_references(self, column: Column) -> bool:
        rights = [c for c in self.references() if c.kind != "numbers" or is_exact(c.leaf)]
        return any(column.agrees_with(right) for right in rights if right is not column)

    def counterparts(self, column: Column) -> list[Column]:
        """The other side of the same topic: `gold_tone` or a bare `tone` for `predicted_tone`."""
        about, right = topic(column.name), is_right_name(column.name)
        found = [c for c in self._topics.get(about, []) if c.words != column.words and c.values]
        opposite = [other for other in found if is_right_name(other.name) != right]
        bare = [c for c in found if " ".join(c.words) == about and not is_setup_name(about)]
        if opposite or right or {"answer", "response", "output", "reply"} & set(column.words):
            return opposite  # `code_output` is the output of the `code`
        return [other for other in bare if other not in self.best("input")[:1]]

    def are_fields(self, outputs: list[Column]) -> bool:
        """Whether these are parts of one answer, each with a right value of its own."""
        rights = [self.counterparts(output)[:1] for output in outputs]
        return len(outputs) > 1 and all(rights) and rights[0] != rights[1]

    def spare_texts(self) -> list[Column]:
        """The columns with no role that could hold what someone asked or answered."""
        return list(filter(self.is_spare, self.unused()))

    def is_spare(self, column: Column) -> bool:
        if column in self.hints or column.name in _RESERVED or column.parent.lower() in SET_UP:
            return False
        # A `back_translation` is a check on an answer too.
        remark = (REMARKS | JUDGES).intersection(column.words) or column.words[:1] == ("back",)
        text = column.kind == "prose" or (column.kind == "words" and not describes(column.leaf))
        return text and not remark and not column.identifies

    def likely_input(self) -> list[Column]:
        """By its name. Failing that, a row starts with what was asked: a question, or a source."""
        if named := self.roles.get("input") or self.best("input")[:1]:
            return named
        texts = [c for c in self.spare_texts() + self.free("context") if c.kind == "prose"]
        texts = sorted(
            (c for c in texts if not (c.is_label or is_made_name(c.leaf))), key=self.place
        )
        return [max(texts, key=lambda c: c.asks and c.length < 50)] if texts else []

    def is_judges_raw(self, column: Column) -> bool:
        """Beside a `judge`, a bare `raw` is likely that judge's reply."""
        return column.words == ("raw",) and "judge" in self.columns

    def echoes(self, column: Column) -> bool:
        """Whether it is only a copy of what was asked."""
        asked = self.roles.get("input") or self.best("input")[:1]
        return any(c is not column and c.values and c.texts == column.texts for c in asked)

    def follows(self, column: Column, other: Column) -> bool:
        """Whether it comes after the other column, and in about as many rows."""
        filled = len(column.values) >= 0.75 * len(other.values)
        return filled and self.place(column) > self.place(other)


def _holders(name: str) -> list[str]:
    parent = split(name)[0] if "." in name else ""
    return [parent, *_holders(parent)] if parent else []
