"""How the solvers are compiled: once, for one signature, and kept on disk."""

import zlib
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.extending import register_jitable
from numpy.typing import NDArray

from sim.physics import swarm

Function = TypeVar("Function", bound=Callable[..., Any])
Indices = NDArray[np.uint32]
"""Unsigned, which spares compiled code a test for a negative index at each use."""

# Writable arrays convert to read-only ones, so one compilation serves both.
VECTOR = types.Array(types.float64, 1, "C", readonly=True)
MATRIX = types.Array(types.float64, 2, "C", readonly=True)
FLOAT, INTEGER = types.float64, types.int64

_FILES = [*sorted(Path(__file__).parent.glob("*.py")), Path(swarm.__file__)]  # constants are compiled in
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in _FILES))


def kernel(function: Function) -> Function:
    """Let compiled code call `function`. Division by zero gives infinity or NaN, as in NumPy."""
    # Inlining lets the compiler drop the reference counting of every array in the arguments.
    return register_jitable(error_model="numpy", forceinline=True)(function)


def entry(*arguments: object) -> Callable[[Function], Function]:
    """Compile a function that Python calls with these argument types."""

    def compile_now(function: Function) -> Function:
        # numba names its cache after the function, and misses edits to kernels in other files.
        function.__qualname__ += f"_{_SOURCES:x}"
        try:
            compiled = njit(arguments, cache=True, error_model="numpy")(function)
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
