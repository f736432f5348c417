"""Hashes that tell apart two of a user's classes or objects, and that are the same in every process."""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from copyreg import dispatch_table
from functools import cached_property
from hashlib import sha256
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from sim.plugins.loading import FILE_MODULE, class_of
from sim.plugins.sources import Sources, file_of, is_installed, sources_of


def fingerprint(thing: object) -> dict[str, str]:
    """SHA-256 hashes of the parts that a class or an object has.

    `file` is the file that defines the class. A class from a notebook, a script or a function has `code` instead:
    its methods, with the functions and values that they use. `imports` are the user's other files behind either.
    `arguments` are an object's `made_with` as they were when first asked for, since a run may write into them.
    """
    kind = class_of(thing)
    hasher = _Hasher()
    code = hasher.hash(kind)
    path = file_of(kind.__module__) if _importable(kind) else None
    parts = {"file": sha256(path.read_bytes()).hexdigest()} if path else {"code": code}
    files = [(root, name, text) for root, files in hasher.sources().items() for name, text in files.items()]
    if imports := sorted((name, text) for root, name, text in files if root / name != path):
        parts["imports"] = _Hasher().hash(imports)
    if thing is not kind and (made_with := getattr(thing, "made_with", "")) not in ("", ((), {})):
        if "_arguments_hash" not in vars(thing):
            vars(thing)["_arguments_hash"] = digest(made_with)
        parts["arguments"] = vars(thing)["_arguments_hash"]
    return parts


def digest(value: object) -> str:
    """One hash of any value as it is now, and of the user's files behind it."""
    hasher = _Hasher()
    content = hasher.hash(value)
    files = sorted(file for files in hasher.sources().values() for file in files.items())
    return hasher.hash([content, files])


def sources_behind(value: object) -> Sources:
    """The user's files that another process needs in order to unpickle and use `value`."""
    hasher = _Hasher()
    hasher.hash(value)
    return hasher.sources()


class _Hasher:
    """Hashes by content. A pickle will not do: it holds addresses, line numbers and the order of sets."""

    def __init__(self) -> None:
        self._modules: set[str] = set()
        self._packages: set[str] = set()
        self._seen: dict[int, tuple[object, str]] = {}  # holds each value, so that its id is not used again

    def sources(self) -> Sources:
        return sources_of(self._modules, self._packages)

    def hash(self, value: Any) -> str:
        if value is None or type(value) in (bool, int, float, complex, str):
            return repr(value)
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            content = value if isinstance(value, bytes) else repr(list(self._parts(value))).encode()
            self._seen[id(value)] = value, sha256(content).hexdigest()
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> Iterator[str]:
        if type(value) in (list, tuple):
            yield from (type(value).__name__, *map(self.hash, value))
        elif type(value) in (set, frozenset, dict):
            items = value.items() if type(value) is dict else value
            yield from (type(value).__name__, *sorted(map(self.hash, items)))
        elif isinstance(value, ModuleType):
            self._packages.add(value.__name__.partition(".")[0])
            yield value.__name__
        elif isinstance(value, type | FunctionType) and _importable(value):
            self._modules.update(one.__module__ for one in getattr(value, "__mro__", [value]))
            path = file_of(value.__module__)  # a file that is named by its path gets a module name from that
            yield path.name if path and not is_installed(path) else value.__module__
            yield value.__qualname__
        else:
            yield self.hash(self._content(value))

    def _content(self, value: Any) -> object:
        """What makes up a value, in simpler values."""
        if isinstance(value, type):
            members = {name: one for name, one in vars(value).items() if _is_written(name, one)}
            return value.__name__, value.__bases__, members
        if isinstance(value, FunctionType):
            used = {name: value.__globals__.get(name) for name in self._globals(value.__code__)}
            return value.__code__, value.__defaults__, value.__kwdefaults__, used, list(_closure(value))
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
        if isinstance(value, property | cached_property):
            return value.fget if isinstance(value, property) else value.func
        if type(value) is np.ndarray:
            return str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
        with suppress(Exception):  # what cannot be pickled, such as a lock, is known by its class alone
            if hasattr(value, "requires_grad"):  # a torch tensor
                return value.detach().cpu().double().numpy()
            if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):  # staticmethod, numba's jit
                return value.__wrapped__
            reducer = dispatch_table.get(type(value))
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
            if isinstance(recipe, str):  # the name under which it is imported
                self._modules.add(getattr(value, "__module__", None) or "builtins")
                return recipe
            return self.hash([*recipe[:3], *(list(items or ()) for items in recipe[3:5])])
        return type(value)

    def _globals(self, code: CodeType) -> Iterator[str]:
        for instruction in dis.get_instructions(code):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield instruction.argval
            elif instruction.opname == "IMPORT_NAME":
                self._packages.add(instruction.argval.partition(".")[0])
            elif isinstance(instruction.argval, CodeType):
                yield from self._globals(instruction.argval)


def _importable(thing: type | FunctionType) -> bool:
    """Whether its module and name lead to it in another process too."""
    module, path = thing.__module__, file_of(thing.__module__)
    if isinstance(thing, type) and (module in sys.builtin_module_names or (path and is_installed(path))):
        return True
    named: object = sys.modules.get(module)
    for name in thing.__qualname__.split("."):
        named = getattr(named, name, None)
    # A file is run once for each class that is named in it, so the name may lead to a later twin.
    twin = named is not None and module.startswith(FILE_MODULE)
    return (named is thing or twin) and path is not None


def _is_written(name: str, member: object) -> bool:
    """Whether a class's member is its author's, and not the bookkeeping of Python or of a library."""
    special = (name.startswith("_") and name.endswith("_")) or name == "_abc_impl"
    return not special or (name.startswith("__") and isinstance(member, FunctionType))


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            yield cell.cell_contents
