"""Thresholds on float64 numbers that divide them just as another library's tests do."""

import numpy as np

from treealg.io.importers.reading import Read
from treealg.runtime.arrays import Array, Floats, Ints

_FAR = 1e150
"""Bisection stays within this distance of zero, where no scaling overflows."""


def at_most_in_float32(thresholds: Floats) -> Floats:
    """For each threshold, the largest float64 whose nearest float32 is not above it."""
    with np.errstate(over="ignore"):
        nearest = thresholds.astype(np.float32)
        low = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
        middle = low.astype(float) / 2 + np.nextafter(low, np.inf).astype(float) / 2
        last = np.where(middle.astype(np.float32) == low, middle, np.nextafter(middle, -np.inf))
    return np.asarray(last)


def below_in_float32(cuts: Array) -> Floats:
    """For each cut, the largest float64 whose nearest float32 is below the cut's."""
    with np.errstate(over="ignore"):
        return at_most_in_float32(np.nextafter(cuts.astype(np.float32), -np.inf).astype(float))


def before_reading(read: Read, thresholds: Floats) -> Floats:
    """For each threshold, the largest x with `read(x) <= threshold`, where `read` never falls.

    Inverting a scaler's formula would round differently, so this bisects the floats themselves.
    The answer is infinite if the threshold has all the numbers on one side.
    """
    ends = np.array([-_FAR, _FAR])
    low, high = (np.full(len(thresholds), end) for end in _reordered(ends.view(np.int64)))
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        passes = read(_reordered(middle).view(float)) <= thresholds
        low, high = np.where(passes, middle, low), np.where(passes, high, middle)
    least, most = read(ends)
    found = _reordered(low).view(float)
    return np.select([most <= thresholds, least > thresholds], [np.inf, -np.inf], found)


def _reordered(bits: Ints) -> Ints:
    """The bits of floats as integers that rise as the floats do, and back."""
    return np.where(bits < 0, bits ^ np.int64(2**63 - 1), bits)
