"""A user's class from its name: in a file, in a module, or an entry point of an installed package."""

import hashlib
import importlib
import os
import sys
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from sim.errors import InputError, UserCodeError, suggestion, users_code

FILE_MODULE = "_users_file_"
"""How the name of a module begins that was loaded from a path."""


def names_code(text: str) -> bool:
    """Whether this is `file.py:Class` or `module:Class`, or an attempt at one, and not a plain name."""
    return ":" in text or text.lower().endswith(".py")


def class_of(thing: object) -> Any:
    """Users give a class or an object of it."""
    return thing if isinstance(thing, type) else type(thing)


def concrete_class(thing: object, *bases: type, called: str) -> Any:
    """The class of `thing`, which must complete one of `bases`. A message names those as they are `called`."""
    kind = class_of(thing)
    if not issubclass(kind, bases):
        raise InputError(f"{kind.__name__} is not a subclass of {called}.")
    if missing := sorted(getattr(kind, "__abstractmethods__", ())):
        raise InputError(f"{kind.__name__} must define {', '.join(missing)}.")
    return kind


def installed_names(group: str) -> list[str]:
    return sorted({point.name.lower() for point in entry_points(group=group)})


def load_installed(group: str, name: str) -> list[Any]:
    with users_code(f"loading {name}"):
        return [point.load() for point in entry_points(group=group) if point.name.lower() == name]


def load_class(text: str, noun: str) -> Any:
    """`noun` says what the class is meant to be."""
    source, _, class_name = text.rpartition(":")
    if not source or not class_name.isidentifier():
        raise InputError(f"the {noun} {text} needs a class: write path/to/file.py:Class or module:Class.")
    module = _import_file(source, noun) if source.lower().endswith(".py") else _import_module(source)
    if not hasattr(module, class_name):
        classes = [
            name for name, one in vars(module).items() if getattr(one, "__module__", "") == module.__name__
        ]
        raise InputError(
            f"{source} has no class {class_name}. {suggestion(class_name, classes) if classes else ''}"
        )
    return getattr(module, class_name)


def _import_file(source: str, noun: str) -> ModuleType:
    if not os.path.isfile(source):  # noqa: PTH113, as Path.is_file raises on a name that is too long
        raise InputError(f"there is no {noun} file {source}.")
    path = Path(source).resolve()
    module = ModuleType(f"{FILE_MODULE}{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    _search_first(path.parent)
    with users_code(f"loading {source}"):  # compiled afresh: cached bytecode misses an edit within one second
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _import_module(name: str) -> ModuleType:
    _search_first(Path.cwd())
    try:
        with users_code(f"importing {name}"):
            return importlib.import_module(name)
    except UserCodeError as error:
        missing = getattr(error.__cause__, "name", None) if isinstance(error.__cause__, ImportError) else None
        if name.startswith(".") or f"{name}.".startswith(f"{missing}."):
            raise InputError(f"there is no module {name}. For a file, write path/to/file.py:Class.") from None
        raise


def _search_first(folder: Path) -> None:
    """Like a script, a user's code may import the files beside it."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
