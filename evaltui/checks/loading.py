"""Load users' checks. That runs their code, so the app and the commands leave it to a process."""

import os
import pickle
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from evaltui.checks import authoring
from evaltui.checks.authoring import CheckFunction
from evaltui.checks.fingerprint import fingerprint
from evaltui.errors import EvaltuiError
from evaltui.model import CheckSources, UserCheck


def load(sources: CheckSources) -> list[tuple[UserCheck, CheckFunction[Any, Any]]]:
    found: dict[str, tuple[UserCheck, CheckFunction[Any, Any]]] = {}
    for origin, each in _defined(sources):
        check = UserCheck(
            each.name, fingerprint(each), origin, each.passes, each.batch or 1, each.timeout
        )
        earlier, _ = found.setdefault(check.name, (check, each))
        if earlier.version != check.version:
            raise EvaltuiError(
                f"{earlier.origin} and {origin} each have a check named {check.name}. Rename one."
            )
    return list(found.values())


def _defined(sources: CheckSources) -> Iterator[tuple[str, CheckFunction[Any, Any]]]:
    for number, file in enumerate(sources.files):
        if not Path(file).is_file():
            raise EvaltuiError(f"There is no file of checks named {file}.")
        if not (checks := _checks_in(_run(file, f"evaltui_checks_{number}"))):
            raise EvaltuiError(f"{file} has no function with @evaltui.check above it.")
        yield from ((file, check) for check in checks)
    for entry in metadata.entry_points(group=UserCheck.ENTRY_POINTS) if sources.installed else ():
        try:
            loaded = entry.load()
        except (Exception, SystemExit) as error:
            raise EvaltuiError(f"Cannot load the checks of {entry.value}: {error!r}") from None
        yield from ((entry.value, check) for check in _checks_in(loaded))
    yield from ((UserCheck.PYTHON, check) for check in sources.functions)


def _run(file: str, name: str) -> ModuleType:
    """As Python runs a script, so that it can import the files beside it."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = file
    if (folder := str(Path(file).parent)) not in sys.path:
        sys.path.insert(0, folder)
    programs = dict(authoring.defined)
    try:
        exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        kind = "" if isinstance(error, EvaltuiError) else f"{type(error).__name__}: "
        raise EvaltuiError(f"Cannot load {file}: {kind}{authoring.located(error, file)}") from None
    finally:  # a file's checks count only where the file is named
        authoring.defined.clear()
        authoring.defined.update(programs)
    return module


def _checks_in(loaded: Any) -> list[CheckFunction[Any, Any]]:
    values = vars(loaded).values() if isinstance(loaded, ModuleType) else [loaded]
    return [value for value in values if isinstance(value, CheckFunction)]


def pack(sources: CheckSources, may_fail: bool) -> bytes | None:
    """For another process, which cannot import a notebook, a script or a test: their code goes."""
    if not sources.functions:
        return pickle.dumps((None, pickle.dumps(sources)))
    import cloudpickle

    homes = {sys.modules.get(check.function.__module__) for check in sources.functions} - {None}
    for home in homes:
        cloudpickle.register_pickle_by_value(home)
    try:
        path = [folder or os.curdir for folder in sys.path]
        return pickle.dumps((path, cloudpickle.dumps(sources)))
    except (TypeError, pickle.PicklingError) as error:
        if may_fail:
            return None
        raise EvaltuiError(
            f"Checks run in another process, and one uses something that cannot go there ({error})."
            " Open it inside the check, or in a function with @functools.cache."
        ) from None
    finally:
        for home in homes:
            cloudpickle.unregister_pickle_by_value(home)


def unpack(packed: bytes) -> CheckSources:
    path, sources = pickle.loads(packed)
    sys.path[:] = path or sys.path
    try:
        unpacked: CheckSources = pickle.loads(sources)
    except Exception as error:
        raise EvaltuiError(f"Another process cannot load the checks: {error!r}") from None
    return unpacked
