"""C4.5's pessimistic estimate of a leaf's errors."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from treealg.core.schema import Schema
from treealg.pruning.risks import label_losses
from treealg.runtime.arrays import Floats, Ints
from treealg.runtime.errors import require_number

type Estimate = Callable[[Floats, Ints], Floats]
"""From leaves' class weights `(leaves, classes + 1)` and their labels to their estimated loss."""

SLACK = 0.1 + 1e-6
"""The errors by which C4.5 lets the simpler tree be worse."""


def extra_errors(rows: Floats, errors: Floats, confidence: float) -> Floats:
    """How far the upper confidence limit lies above the errors seen among these rows."""
    z, n = NormalDist().inv_cdf(1 - confidence), np.maximum(rows, 1e-100)
    seen = np.maximum(errors, 1)
    corrected = np.minimum(seen + 0.5, n)
    spread = z * np.sqrt(corrected * (1 - corrected / n) + z * z / 4)
    wilson = n * (corrected + z * z / 2 + spread) / (n + z * z)
    usual = np.maximum(wilson - seen, 0)
    # Below one error the normal approximation is poor: draw a line from the exact limit at none.
    at_none = rows * (1 - confidence ** (1 / n))
    extra: Floats = at_none + np.minimum(errors, 1) * (usual - at_none)
    return extra


def pessimist(schema: Schema, confidence: float, rows_per_weight: float) -> Estimate:
    """What gives the pessimistic loss of leaves.

    Under a loss matrix, each extra error costs the mean of the label's possible mistakes.
    """
    require_number("confidence", confidence, 1e-12, 0.5)
    losses = label_losses(schema)
    prices = losses[:, :-1].sum(-1) / max(len(losses) - 1, 1)

    def estimate(weights: Floats, labels: Ints) -> Floats:
        rows = np.einsum("ij->i", weights) * rows_per_weight
        wrong = rows - weights[np.arange(len(labels)), labels] * rows_per_weight
        lost = np.einsum("ij,ij->i", weights, losses[labels]) * rows_per_weight
        totals: Floats = lost + extra_errors(rows, wrong, confidence) * prices[labels]
        return totals

    return estimate
