"""How the solvers are compiled: once, for one signature, and kept on disk."""

import re
import zlib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import config, njit, typeof, types, version_info
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Indices = NDArray[np.uint32]
"""Unsigned, which spares compiled code a test for a negative index at each use."""

# Writable arrays convert to read-only ones, so one compilation serves both.
VECTOR = types.Array(types.float64, 1, "C", readonly=True)
MATRIX = types.Array(types.float64, 2, "C", readonly=True)
GRAPH = types.Array(types.boolean, 2, "C", readonly=True)
INDICES = types.Array(types.uint32, 1, "C", readonly=True)
GENERATOR = typeof(np.random.default_rng(0))  # type: ignore[no-untyped-call]
FLOAT, INTEGER = types.float64, types.int64

QUICKLY_LOADING = [(0, minor) for minor in range(61, 69)]
"""The releases of numba whose private parts `_load_quickly` knows. Any other loads in its own way."""


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. Division by zero gives infinity or NaN, as in NumPy."""
    # Inlining lets the compiler drop the reference counting of every array in the arguments.
    return register_jitable(error_model="numpy", forceinline=True)(function)


def entry(*arguments: object) -> Callable[[Function], Function]:
    """Compile a function that Python calls with these argument types."""

    def compile_now(function: Function) -> Function:
        if config.DISABLE_JIT:  # type: ignore[attr-defined]
            return function
        # numba names its cache after the function, and misses edits to kernels in other files.
        function.__qualname__ += f"_{zlib.crc32(_sources(Path(function.__code__.co_filename))):x}"
        try:
            compiled = _cached(function, arguments)
        except (RuntimeError, OSError):  # neither the install nor the user's cache folder can be written
            compiled = njit(arguments, error_model="numpy")(function)

        @wraps(compiled, updated=())
        def call(*values: object) -> Any:
            try:
                return compiled(*values)
            except SystemError as error:  # what numba makes of a Ctrl-C that meets it handing back an array
                cause: BaseException | None = error
                while isinstance(cause, SystemError):
                    cause = cause.__cause__
                raise cause or error from None

        return cast(Function, call)

    return compile_now


def _sources(file: Path) -> bytes:
    """A file, and the solvers and physics that it imports from: their kernels and constants are compiled in."""
    text = file.read_bytes()
    imported = re.findall(r"^from sim\.(optimum|physics)\.(\w+) import", text.decode(), re.MULTILINE)
    return text + b"".join(
        _sources(Path(__file__).parents[1] / part / f"{name}.py") for part, name in imported
    )


def _cached(function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
    """Load or compile `function`. numba would run a damaged cache, so an empty file records its checksum."""
    compiled: Any = njit(cache=True, error_model="numpy")(function)
    folder, name = Path(compiled.stats.cache_path), function.__qualname__

    def checksum_file() -> Path:
        content = b"".join(path.read_bytes() for path in sorted(folder.glob(f"*.{name}-*.nb[ic]")))
        return folder / f"{name}.{zlib.crc32(content):x}.checksum"

    if not checksum_file().exists():
        compiled.recompile()  # nothing is compiled yet, so this only empties the cache's index
    elif version_info.short in QUICKLY_LOADING:
        _load_quickly(compiled, arguments)
    compiled.compile(arguments)
    compiled.disable_compile()
    if compiled.stats.cache_misses:
        checksum_file().touch()
    return compiled


def _load_quickly(compiled: Any, arguments: tuple[object, ...]) -> None:
    """Before it reads its cache, numba imports its whole compiler, which is a third of a short run's time."""
    rtsys.initialize(compiled.targetctx)
    if loaded := compiled._cache._load_overload(arguments, compiled.targetctx):
        compiled.add_overload(loaded)
