"""A file's columns while roles are given out: what each suggests, and which are still free."""

from collections.abc import Iterable

from evaltui.readers.columns import TEXT, Column
from evaltui.readers.options import Mapping
from evaltui.readers.paths import ancestors, split
from evaltui.readers.plan import ROLES
from evaltui.readers.roles import Hint, is_exact
from evaltui.records import to_text
from evaltui.records.fields import EXPECTED_CALLS, OWN_KEYS


class Candidates:
    """`own` is for JSON with our own `input` and `output`, whose other keys are seldom more."""

    def __init__(self, columns: dict[str, Column], chosen: Mapping, own: bool) -> None:
        self.columns = columns
        self.place = {column: n for n, column in enumerate(columns.values())}.__getitem__
        self.own = own
        self.chosen = chosen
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

    def _hint(self, column: Column) -> Hint | None:
        name, found = column.name, column.hint
        if name in OWN_KEYS and self.own:
            return Hint(name, -1) if name in ROLES else None
        if name == "expect" and column.kind in TEXT:
            return Hint("reference", 1)
        if name in ("scores", "expect", "reference_calls"):
            return None
        if EXPECTED_CALLS.search(name) and any(c.is_answered for c in self.columns.values()):
            return None  # beside a whole conversation they are held against its calls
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
        free = self.free(role)
        return [column for column in free if self._sureness(column) == self._sureness(free[0])]

    def _sureness(self, column: Column) -> tuple[int, int]:
        return self.hints[column].rank, len(_holders(column.name))

    def mark(self, column: Column) -> str:
        """What its name says besides its role: `gpt 4` in `gpt4_answer`."""
        return self.hints[column].qualifier if column in self.hints else ""

    def own_reference(self, output: Column) -> list[Column]:
        """`gold_tone` for `predicted_tone`."""
        references = (c for c, found in self.hints.items() if found.role == "reference")
        return [c for c in references if self.mark(output) and self.mark(c) == self.mark(output)]


def _holders(name: str) -> list[str]:
    parent = split(name)[0] if "." in name else ""
    return [parent, *_holders(parent)] if parent else []
