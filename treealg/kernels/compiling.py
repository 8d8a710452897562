"""Compiling a kernel once, for the types in its annotations."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar, cast

import numba
from numba import types

from treealg.core.arrays import Array

F = TypeVar("F", bound=Callable[..., Any])

Doubles: TypeAlias = Annotated[Array, types.Array(types.float64, 1, "C", readonly=True)]
Grid: TypeAlias = Annotated[Array, types.Array(types.float64, 2, "C", readonly=True)]
Matrix: TypeAlias = Annotated[Array, types.Array(types.float64, 2, "A", readonly=True)]
Indices: TypeAlias = Annotated[Array, types.Array(types.int64, 1, "C", readonly=True)]
Records: TypeAlias = Annotated[Array, types.Array(types.int64, 2, "C", readonly=True)]
Links: TypeAlias = Annotated[Array, types.Array(types.int32, 2, "C")]
Cells: TypeAlias = Annotated[Array, types.Array(types.uint32, 2, "C")]

# A kernel writes only to arguments of these types, and to Links and Cells.
OutDoubles: TypeAlias = Annotated[Array, types.Array(types.float64, 1, "C")]
OutGrid: TypeAlias = Annotated[Array, types.Array(types.float64, 2, "C")]
OutIndices: TypeAlias = Annotated[Array, types.Array(types.int64, 1, "C")]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}


def kernel(function: F) -> F:
    """Compile a function that runs without the interpreter's lock, and cache it on disk."""
    hints = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    signature = tuple(
        hint.__metadata__[0] if hint not in _SCALARS else _SCALARS[hint] for hint in hints
    )
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(F, numba.njit(signature, cache=True, **options)(function))
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written to.
        return cast(F, numba.njit(signature, **options)(function))


def step(function: F) -> F:
    """A piece of a kernel, compiled into each kernel that calls it. It cannot allocate.

    Leaving out numba's runtime leaves out its reference counts, which in a short step would cost
    several times what the step does.
    """
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(F, numba.njit(forceinline=True, error_model="numpy", **options)(function))
