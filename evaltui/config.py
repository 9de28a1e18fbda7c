"""`evaltui.toml`. It holds no endpoint, key or command: a cloned project must not choose those."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from evaltui.errors import EvaltuiError
from evaltui.files import replace_file
from evaltui.model import Criterion, Level, Rubric

T = TypeVar("T")
FILE_NAME = "evaltui.toml"
SECTIONS = (
    "expect",
    "checks",
    "tools",
    "scores",
    "rubrics",
    "review",
    "keys",
    "redact",
    "golden",
    "gate",
    "prices",
    "kpis",
    "trend",
)
DEFAULT_RUBRIC = Rubric("default", [Criterion("", [Level(n) for n in range(1, 6)], passing=4)])


class ConfigSection(msgspec.Struct, forbid_unknown_fields=True):
    """Base of each section's type, which lives beside the code that uses it."""


class _CriterionSection(ConfigSection):
    levels: dict[int, str] = {}
    scale: tuple[int, int] | None = None
    passing: int | None = msgspec.field(default=None, name="pass")
    question: str = ""
    per_item: bool = False


def read_toml(path: Path, name: str) -> dict[str, Any]:
    """Empty where there is no such file."""
    if not path.exists():
        return {}
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise EvaltuiError(f"{name} is not UTF-8. Save it again as UTF-8.") from None
    except OSError as error:
        raise EvaltuiError(f"Cannot read {path}: {error.strerror}.") from None
    except RecursionError:
        raise EvaltuiError(f"{name} is nested too deeply.") from None
    except ValueError as error:
        raise EvaltuiError(f"{name} is not valid TOML: {error}") from None


@contextmanager
def editing_toml(path: Path, name: str, blank: str = "") -> Iterator[Any]:
    """A tomlkit document, saved with its comments and line ends. A new file starts as `blank`."""
    import tomlkit

    try:
        document = tomlkit.parse(path.read_bytes().decode("utf-8-sig") if path.exists() else blank)
        yield document
        path.parent.mkdir(exist_ok=True)
        replace_file(path, tomlkit.dumps(document).encode())
    except OSError as error:
        raise EvaltuiError(f"Cannot write {name}: {error.strerror}.") from None


class Config(msgspec.Struct):
    tables: dict[str, Any] = {}

    @classmethod
    def load(cls, folder: Path) -> "Config":
        tables = read_toml(folder / FILE_NAME, FILE_NAME)
        if unknown := sorted(set(tables) - set(SECTIONS)):
            raise EvaltuiError(
                f"{FILE_NAME} has no section [{unknown[0]}]. Use one of: {', '.join(SECTIONS)}."
            )
        return cls(tables)

    def section(self, name: str, kind: type[T]) -> T:
        """One table as `kind`, such as a `ConfigSection` or a dict of them."""
        try:
            return msgspec.convert(self.tables.get(name, {}), kind, str_keys=True)
        except msgspec.ValidationError as error:
            raise EvaltuiError(f"{FILE_NAME}, [{name}]: {error}") from None

    def rubrics(self) -> dict[str, Rubric]:
        """The team's rubrics, each criterion a table `[rubrics.RUBRIC.CRITERION]`."""
        tables = self.section("rubrics", dict[str, dict[str, _CriterionSection]])
        return {
            name: Rubric(name, [_criterion(name, *item) for item in criteria.items()])
            for name, criteria in tables.items()
            if criteria
        }


def _criterion(rubric: str, name: str, table: _CriterionSection) -> Criterion:
    where = f"{FILE_NAME}, [rubrics.{rubric}.{name}]"
    low, high = table.scale or (min(table.levels, default=1), max(table.levels, default=5))
    if not 0 <= low < high <= 9:
        raise EvaltuiError(
            f"{where}: a scale needs two or more levels within 0 to 9, one key each."
        )
    if any(not low <= score <= high for score in table.levels):
        raise EvaltuiError(f"{where}: a level lies outside the scale {low} to {high}.")
    passing = (low + high) // 2 + 1 if table.passing is None else table.passing
    if not low < passing <= high:
        raise EvaltuiError(f"{where}: `pass` has to be above {low} and at most {high}.")
    levels = [Level(score, table.levels.get(score, "")) for score in range(low, high + 1)]
    return Criterion(name, levels, passing, table.question, table.per_item)
