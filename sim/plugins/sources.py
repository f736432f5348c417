"""The source files that a user's code is made of, found by reading its import statements.

`modulefinder` fails on a package without `__init__.py`, and cloudpickle's pickling of modules by value misses an
import inside a function.
"""

import ast
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from sysconfig import get_path

Sources = dict[Path, dict[str, bytes]]
"""For each folder that modules are imported from, the content of its files by their relative paths."""


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python, to the simulator or to an installed package, which workers have too."""
    roots = Path(get_path("stdlib")).resolve(), Path(__file__).resolve().parents[1]
    return bool({"site-packages", "dist-packages"} & {*path.parts}) or any(map(path.is_relative_to, roots))


def file_of(module: str) -> Path | None:
    """None for a notebook, and for a script, which is not the same file in a worker."""
    file = module != "__main__" and getattr(sys.modules.get(module), "__file__", None)
    return Path(file).resolve() if file and Path(file).is_file() else None


def sources_of(modules: Iterable[str], packages: Iterable[str] = ()) -> Sources:
    """The user's own files behind these imported modules, and behind the whole of these top-level packages."""
    files: dict[Path, list[Path]] = {}
    for module in modules:
        if (path := file_of(module)) and not is_installed(path):
            is_package = path.stem == "__init__" and hasattr(sys.modules[module], "__path__")
            root = path.parents[module.count(".") + is_package]
            files.setdefault(root, []).extend([path, *_files(root, module.split("."))])
    for package in packages:
        with suppress(ImportError, ValueError):  # one that cannot be imported has no files
            spec = find_spec(package)
            places = spec and (spec.submodule_search_locations or (spec.has_location and [str(spec.origin)]))
            for path in (Path(place).resolve() for place in places or ()):
                if not is_installed(path):
                    files.setdefault(path.parent, []).extend(path.rglob("*.py") if path.is_dir() else [path])
    return {root: with_imports(root, paths) for root, paths in files.items()}


def with_imports(root: Path, waiting: list[Path]) -> dict[str, bytes]:
    """These files, and the modules in `root` that they import, however indirectly."""
    sources: dict[str, bytes] = {}
    while waiting:
        path = waiting.pop().relative_to(root)
        if (name := path.as_posix()) not in sources:
            sources[name] = (root / path).read_bytes()
            for level, parts in () if is_installed(root / path) else _imports(sources[name]):
                waiting += _files(root, [*(path.parts[:-level] if level else ()), *parts])
    return sources


def _files(root: Path, parts: list[str]) -> Iterator[Path]:
    """Those that `import a.b.c` runs. A last part of `*` stands for every module of its package."""
    if parts[0] in ("sim", "*"):
        return
    for depth in range(1, len(parts) + 1):
        name = "/".join(parts[:depth])
        yield from (*root.glob(f"{name}.py"), *root.glob(f"{name}/__init__.py"))


@lru_cache(maxsize=1024)
def _imports(source: bytes) -> list[tuple[int, list[str]]]:
    """Each imported name's parts, after the number of its leading dots."""
    found = []
    with suppress(SyntaxError, ValueError):  # a broken file matters only if it is really imported
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                found += [(0, alias.name.split(".")) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                package = node.module.split(".") if node.module else []
                found += [(node.level, [*package, alias.name]) for alias in node.names]
    return found
