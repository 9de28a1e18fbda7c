"""Review the failures of language-model systems, in the terminal or from Python."""

from importlib import import_module

__version__ = "0.2.0"

# Each is imported when it is first used. `__init__.pyi` tells type checkers the same.
_HOMES = {
    "Case": "checks.authoring",
    "EvaltuiError": "errors",
    "Log": "api.log",
    "Project": "api.project",
    "Result": "checks.authoring",
    "assert_answer": "api.testing",
    "check": "checks.authoring",
    "golden_cases": "api.testing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'evaltui' has no attribute {name!r}")
    return getattr(import_module(f"evaltui.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
