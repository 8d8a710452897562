"""Array types, and the few array idioms that batches of nodes share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Flags = NDArray[np.bool_]

TIE = 1e-9
"""Scores, sizes and probabilities that agree to this relative tolerance are tied."""

ZERO = np.zeros(())
"""A small array is compared with this in half the time that it takes with a Python number."""


def lowest_tie(score: Any) -> Any:
    """The lowest score that ties with this one."""
    return score * (1 - np.copysign(TIE, score))


def first_best(scores: Floats) -> Ints:
    """The first position along the last axis that ties with the highest score."""
    first: Ints = (scores >= lowest_tie(scores.max(-1, keepdims=True))).argmax(-1)
    return first


def starts_of(sizes: Ints) -> Ints:
    """Where consecutive runs of these sizes start, and last where they end."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, out=starts[1:])
    return starts


def ranges(firsts: Ints, sizes: Ints) -> Ints:
    """The ranges `first, first + 1, ...` of the given sizes, one after another."""
    positions: Ints = (firsts + sizes - sizes.cumsum()).repeat(sizes)
    positions += np.arange(len(positions))
    return positions


def read_only(array: Array) -> Array:
    """A view through which the array cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view
