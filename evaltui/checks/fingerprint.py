"""Tell whether a user's check has changed: its own code, or a helper or constant that it uses."""

import hashlib
import re
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from enum import Enum
from functools import partial
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from evaltui.checks.authoring import CheckFunction

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_OURS = __name__.partition(".")[0]
_LITERALS = (str, bytes, int, float, complex, range, PurePath, Enum, type(None))


def fingerprint(check: CheckFunction[Any, Any]) -> str:
    """From compiled code, since a notebook has no file. Comments and line numbers do not count."""
    walker = _Walker(getattr(check.function, "__module__", ""))
    parts = walker.parts([check.name, check.version, check.function])
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


class _Walker:
    def __init__(self, home: str) -> None:
        self._home = home
        self._seen: dict[int, Any] = {}  # holds each, so that its id is not used again

    def parts(self, value: Any) -> Iterator[str]:
        if isinstance(value, _LITERALS):
            yield repr(value)
        elif isinstance(value, re.Pattern):
            yield repr((value.pattern, value.flags))
        elif isinstance(value, set | frozenset):
            yield from sorted(repr(list(self.parts(each))) for each in value)
        elif isinstance(value, tuple):
            yield str(len(value))
            for each in value:
                yield from self.parts(each)
        elif id(value) not in self._seen:
            self._seen[id(value)] = value
            yield from self.parts(tuple(self._inside(value)))

    def _inside(self, value: Any) -> list[Any]:
        if isinstance(value, list):
            return value
        if isinstance(value, dict):
            return list(value.items())
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, CheckFunction):
            return [value.function]
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, ModuleType):
            return _public(vars(value)) if self._is_users(value.__name__) else [value.__name__]
        if isinstance(value, FunctionType) and self._is_users(value.__globals__.get("__name__")):
            used = [value.__globals__.get(name) for name in sorted(_names(value.__code__))]
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return [value.__code__, value.__defaults__, value.__kwdefaults__, used, cells]
        if isinstance(value, type) and self._is_users(value.__module__):
            return [value.__bases__, vars(value).get("__init__"), *_public(vars(value))]
        if self._is_users(type(value).__module__):
            return [type(value), getattr(value, "__dict__", None)]
        if callable(value):  # a library's, which may wrap the user's, as `functools.cache` does
            return [getattr(value, "__qualname__", None), getattr(value, "__wrapped__", None)]
        return [type(value).__qualname__]

    def _is_users(self, module: str | None) -> bool:
        """As opposed to a library's, whose code is not followed."""
        name = module or ""
        if name.partition(".")[0] == self._home.partition(".")[0]:
            return True
        file = getattr(sys.modules.get(name), "__file__", None)
        if not file or name.partition(".")[0] == _OURS:
            return False
        return not any(map(Path(file).is_relative_to, _INSTALLED))


def _public(names: Mapping[str, Any]) -> list[Any]:
    return [(name, value) for name, value in names.items() if not name.startswith("__")]


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
