"""A file's columns while roles are given out: what each suggests, and which are still free."""

from evaltui.readers.columns import Samples, split, suggest
from evaltui.readers.options import Mapping
from evaltui.readers.plan import MAIN_ROLES, ROLES
from evaltui.readers.roles import Hint, is_exact
from evaltui.records import to_text
from evaltui.records.fields import OWN_KEYS


class ColumnCandidates:
    """`own` is for JSON with our own `input` and `output`, whose other keys are seldom more."""

    def __init__(self, samples: Samples, chosen: Mapping, own: bool) -> None:
        self.samples = samples
        self.own = own
        self.roles = {role: [c for c in cs if c in samples] for role, cs in chosen.items()}
        self.hints = self._suggestions()

    def _suggestions(self) -> dict[str, Hint]:
        hints = {}
        for column, values in self.samples.items():
            exact = self.own and column in ROLES and column in OWN_KEYS
            found = Hint(column, -1) if exact else suggest(column, values)
            kept = column in OWN_KEYS and (self.own or column in ("scores", "expect"))
            weak = found and self.own and found.rank > 1 and found.role not in MAIN_ROLES[1:4]
            weak = weak and not (found and found.role == "passed" and is_exact(column))
            if found and (exact or not (kept or weak)):
                hints[column] = found
        self._open_objects(hints, "output")
        answers = [self.samples[c] for c, found in hints.items() if found.role == "output"]
        if any(to_text(values[0]).startswith("{") for values in answers if values):
            # The reference for a JSON answer is a JSON answer.
            whole = tuple(f"{c}." for c, found in hints.items() if found.role == "reference")
            hints = {c: found for c, found in hints.items() if not self._is_under(c, whole)}
        self._open_objects(hints)
        return hints

    def _is_under(self, column: str, stems: tuple[str, ...]) -> bool:
        return column.startswith(stems) and split(column)[0] in self.samples

    def _open_objects(self, hints: dict[str, Hint], role: str | None = None) -> None:
        """An object plays its role whole, unless one of its keys plays it."""
        for column, found in list(hints.items()):
            above = hints.get(parent := split(column)[0])
            if (
                above
                and role in (None, above.role)
                and (found.role == above.role or above.rank > 1)
            ):
                del hints[parent]

    def free(self, role: str) -> dict[str, Hint]:
        """The columns that could still take `role`, surest first."""
        used = self._used()
        free = {
            column: found
            for column, found in self.hints.items()
            if found.role == role and column not in used and split(column)[0] not in used
        }
        return dict(sorted(free.items(), key=lambda item: (item[1].rank, "." in item[0])))

    def best(self, role: str) -> list[str]:
        free = self.free(role)
        order = [(found.rank, bool(split(column)[0])) for column, found in free.items()]
        return [column for column, place in zip(free, order, strict=True) if place == order[0]]

    def _used(self) -> set[str]:
        return {column for columns in self.roles.values() for column in columns}

    def unused(self) -> list[str]:
        used = self._used()
        return [c for c in self.samples if c not in used and split(c)[0] not in used]

    def own_reference(self, output: str) -> list[str]:
        topic = self.hints.get(output, Hint("")).qualifier
        references = (c for c, found in self.hints.items() if found.role == "reference")
        return [column for column in references if topic and self.hints[column].qualifier == topic]
