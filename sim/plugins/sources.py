"""The source files that a user's controller is made of."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from sysconfig import get_path

OWN_PACKAGES = ("sim",)


def is_installed(path: Path) -> bool:
    """Whether a file belongs to Python or to an installed package, and so has no user's files beside it."""
    return bool({"site-packages", "dist-packages"} & {*path.parts}) or path.is_relative_to(get_path("stdlib"))


def with_imports(root: Path, waiting: list[Path]) -> dict[str, bytes]:
    """These files, and the modules and packages in `root` that they import, however indirectly."""
    sources: dict[str, bytes] = {}
    while waiting:
        path = waiting.pop()
        if (name := path.relative_to(root).as_posix()) not in sources:
            sources[name] = path.read_bytes()
            imported = () if is_installed(path) else _imported(sources[name])
            for module in set(imported).difference(OWN_PACKAGES):
                waiting += files_of(root, module)
    return sources


def files_of(root: Path, module: str) -> list[Path]:
    return [*root.glob(f"{module}.py"), *root.glob(f"{module}/**/*.py")]


def _imported(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # a broken file matters only if it is really imported
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]
