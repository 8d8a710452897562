"""Compiling a kernel once, for the types in its annotations.

A kernel makes its scratch and its results, and leaves the loops that slice arrays to `step`s.
"""

import functools
import hashlib
import inspect
import pickle
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import numba
import numpy as np
from numba import types

from treealg.kernels.layouts import HOP
from treealg.runtime.arrays import Array

Doubles = Annotated[Array, types.Array(types.float64, 1, "C", readonly=True)]
Grid = Annotated[Array, types.Array(types.float64, 2, "C", readonly=True)]
Matrix = Annotated[Array, types.Array(types.float64, 2, "A", readonly=True)]
Indices = Annotated[Array, types.Array(types.int64, 1, "C", readonly=True)]
Records = Annotated[Array, types.Array(types.int64, 2, "C", readonly=True)]
Hops = Annotated[Array, types.Array(numba.from_dtype(HOP), 1, "C")]
Slots = Annotated[Array, types.Array(types.uint32, 1, "C", readonly=True)]
Order = Annotated[Array, types.Array(types.uint32, 2, "C")]

Codes = Order
# A kernel writes only to arguments of these types, and to an Order or Codes.
OutDoubles = Annotated[Array, types.Array(types.float64, 1, "C")]
OutGrid = Annotated[Array, types.Array(types.float64, 2, "C")]
OutIndices = Annotated[Array, types.Array(types.int64, 1, "C")]
OutRecords = Annotated[Array, types.Array(types.int64, 2, "C")]
OutSlots = Annotated[Array, types.Array(types.uint32, 1, "C")]
OutCube = Annotated[Array, types.Array(types.float64, 3, "C")]
OutFlags = Annotated[Array, types.Array(types.boolean, 1, "C")]
OutLinks = Annotated[Array, types.Array(types.int32, 2, "C")]

Int: Any = np.int64
U = np.uint64
"""An unsigned index spares the check for a negative one, which can double a short loop's time."""

_SCALARS: dict[object, Any] = {int: types.int64, float: types.float64, bool: types.boolean}


_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


@functools.cache
def _digest() -> str:
    """A hash of all that kernels are built from: their files, and those that they import."""
    package = Path(__file__).parents[1]
    own = b"".join(path.read_bytes() for path in sorted((package / "kernels").glob("*.py")))
    imported = sorted(set(re.findall(r"^from treealg\.(\w+)\.(\w+) import", own.decode(), re.M)))
    others = b"".join((package / folder / f"{name}.py").read_bytes() for folder, name in imported)
    return hashlib.sha256(own + others).hexdigest()[:12]


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    hints = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    signature = tuple(_SCALARS.get(hint) or hint.__metadata__[0] for hint in hints)
    jit = partial(numba.njit, nogil=True, **_OPTIONS, **options)
    # numba names its cache after the function, and notices changes to that one file only.
    function.__qualname__ = f"{function.__name__}_{_digest()}"
    try:
        return jit(signature, cache=True)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written to.
        return jit(signature)(function)
    except EOFError, pickle.UnpicklingError:
        jit(cache=True)(function).recompile()  # This empties the damaged index.
        return jit(signature, cache=True)(function)


def kernel(function: Callable[..., Any]) -> Callable[[], Any]:
    """What compiles a function to run without the interpreter's lock, and caches it on disk."""
    return partial(_compile, function)


def lean_kernel(function: Callable[..., Any]) -> Callable[[], Any]:
    """A kernel that allocates nothing, and so can do without numba's reference counts.

    In a loop that slices arrays or passes them on, those cost several times what the loop does.
    """
    return partial(_compile, function, _nrt=False)


def step[F: Callable[..., Any]](function: F) -> F:
    """A piece of a kernel, compiled into each kernel that calls it. It allocates nothing."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "_nrt": False, **_OPTIONS}
    return cast(F, numba.njit(forceinline=True, **options)(function))


def pasted[F: Callable[..., Any]](function: F) -> F:
    """A step that returns a view. That needs reference counts, unless it is pasted into callers."""
    return cast(F, numba.njit(inline="always")(function))
