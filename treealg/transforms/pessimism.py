"""C4.5's pessimistic estimate of a leaf's errors."""

from statistics import NormalDist

import numpy as np

from treealg.core.arrays import Floats, Ints
from treealg.core.errors import require_number
from treealg.core.schema import Schema
from treealg.transforms.risks import label_losses

SLACK = 0.1 + 1e-6
"""The errors by which C4.5 lets the simpler tree be worse."""


def extra_errors(rows: Floats, errors: Floats, confidence: float) -> Floats:
    """How far the upper confidence limit lies above the errors seen among these rows."""
    require_number("confidence", confidence, 1e-12, 0.5)
    z, n = NormalDist().inv_cdf(1 - confidence), np.maximum(rows, 1e-100)
    seen = np.maximum(errors, 1)
    f = np.minimum((seen + 0.5) / n, 1)
    wilson = (f + z * z / (2 * n) + z * np.sqrt(f * (1 - f) / n + (z / (2 * n)) ** 2)) / (
        1 + z * z / n
    )
    usual = np.where(seen + 0.5 >= n, np.maximum(n - seen, 0), n * wilson - seen)
    # Below one error the normal approximation is poor: draw a line from the exact limit at none.
    at_none = rows * (1 - confidence ** (1 / n))
    extra: Floats = at_none + np.minimum(errors, 1) * (usual - at_none)
    return extra


def estimates(schema: Schema, counts: Floats, labels: Ints, confidence: float) -> Floats:
    """The pessimistic loss of leaves with these labels, from `(leaves, classes + 1)` counts.

    Under a loss matrix, each extra error costs the mean of the label's possible mistakes.
    """
    losses = label_losses(schema)
    wrong = (counts * (np.arange(counts.shape[1]) != labels[:, None])).sum(-1)
    price = losses[:, :-1].sum(-1) / max(len(losses) - 1, 1)
    extra = extra_errors(counts.sum(-1), wrong, confidence) * price[labels]
    totals: Floats = (counts * losses[labels]).sum(-1) + extra
    return totals
