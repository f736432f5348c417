"""Where controllers come from: the built-in ones, installed packages, and a user's own files and modules."""

import hashlib
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from sim.control import CellController, Controller, Options, SwarmController
from sim.controllers import BUILTINS
from sim.errors import InputError, UserCodeError, suggestion
from sim.plugins.sources import with_imports

ENTRY_POINTS = "uav_mec_sim.controllers"

Named = str | Controller | type[Controller]
"""A name, `path/to/file.py:Class`, `module:Class`, a class, or an object."""


@dataclass(frozen=True)
class Entry:
    """A controller that can be had. A built-in one is not imported until it is needed."""

    tier: str
    name: str
    load: Callable[[], type[Controller]]
    options_type: Callable[[], type[Options]]
    built_in: bool = False
    given: Controller | None = None
    file_hash: str | None = None
    imports: str = ""
    """The source of the files beside a user's own that it imports."""
    by_name: bool = True


@contextmanager
def users_code(place: str) -> Iterator[None]:
    """Mark what is raised inside as the user's own to read."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise UserCodeError(f"{place} raised {type(error).__name__}: {error}") from error


def find(named: Named) -> list[Entry]:
    """The controllers that go by this name: none, one, or one for each tier."""
    if not isinstance(named, str):
        return [_own(named)]
    if ":" in named or named.lower().endswith(".py"):
        return [_own(_import_class(named))]
    name = named.strip().lower()
    found = []
    for builtin in (builtin for builtin in BUILTINS if builtin.name == name):
        load = partial(resolve_name, f"sim.controllers.{builtin.tier}.{name}:{builtin.class_name}")
        options = partial(resolve_name, builtin.options) if builtin.options else partial(_options_of, load)
        found.append(Entry(builtin.tier, name, load, options, built_in=True))
    for point in () if found else entry_points(group=ENTRY_POINTS):
        if point.name.lower() == name:
            with users_code(f"loading the controller {name}"):
                loaded = point.load()
            found.append(_own(loaded, name))
    return found


def installed_names() -> list[str]:
    return sorted({point.name.lower() for point in entry_points(group=ENTRY_POINTS)})


def _options_of(load: Callable[[], type[Controller]]) -> type[Options]:
    return load().options_type


def _own(thing: Any, name: str | None = None) -> Entry:
    kind = thing if isinstance(thing, type) else type(thing)
    if not issubclass(kind, SwarmController | CellController):
        raise InputError(
            f"{kind.__name__} is not a subclass of sim.control.SwarmController or CellController."
        )
    if inspect.isabstract(kind):
        raise InputError(f"{kind.__name__} must define {', '.join(sorted(kind.__abstractmethods__))}.")
    file = getattr(sys.modules.get(kind.__module__), "__file__", None)
    path = Path(file) if file and Path(file).is_file() else None
    sources = with_imports(path.parent, [path]) if path else {}
    return Entry(
        kind.tier,
        name or kind.__name__,
        load=lambda: kind,
        options_type=lambda: kind.options_type,
        given=None if thing is kind else thing,
        by_name=name is not None,
        file_hash=hashlib.sha256(sources.pop(path.name)).hexdigest() if path else None,
        imports="".join(map(repr, sorted(sources.items()))),
    )


def _import_class(text: str) -> Any:
    source, _, class_name = text.rpartition(":")
    if not source or not class_name.isidentifier():
        raise InputError(f"the controller {text} needs a class: write path/to/file.py:Class or module:Class.")
    module = _import_file(source) if source.lower().endswith(".py") else _import_module(source)
    if not hasattr(module, class_name):
        classes = [
            name
            for name, value in vars(module).items()
            if getattr(value, "__module__", "") == module.__name__
        ]
        raise InputError(
            f"{source} has no class {class_name}. {suggestion(class_name, classes) if classes else ''}"
        )
    return getattr(module, class_name)


def _import_file(source: str) -> ModuleType:
    if not os.path.isfile(source):  # noqa: PTH113, as Path.is_file raises on a name that is too long
        raise InputError(f"there is no controller file {source}.")
    path = Path(source).resolve()
    module = ModuleType(f"_controller_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    if str(path.parent) not in sys.path:  # like a script, it may import the files beside it
        sys.path.append(str(path.parent))
    with users_code(f"loading {source}"):  # compiled afresh: cached bytecode misses an edit within one second
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import_module(name: str) -> ModuleType:
    try:
        with users_code(f"importing {name}"):
            return importlib.import_module(name)
    except UserCodeError as error:
        missing = getattr(error.__cause__, "name", None) if isinstance(error.__cause__, ImportError) else None
        if name.startswith(".") or f"{name}.".startswith(f"{missing}."):
            raise InputError(f"there is no module {name}. For a file, write path/to/file.py:Class.") from None
        raise
