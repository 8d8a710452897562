"""Links, which turn the margin of a sum of trees into its prediction."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from treealg.runtime.arrays import Floats

Link = Literal["identity", "logistic", "softmax", "step", "exp", "softplus", "signed_square"]


def _softmax(margins: Floats) -> Floats:
    powers: Floats = np.exp(margins - margins.max(-1, keepdims=True))
    powers /= powers.sum(-1, keepdims=True)
    return powers


LINKS: dict[Link, Callable[[Floats], Floats]] = {
    "identity": lambda margins: margins,
    "logistic": lambda margins: 1 / (1 + np.exp(-margins)),
    "softmax": _softmax,
    "step": lambda margins: (margins > 0).astype(float),
    "exp": np.exp,
    "softplus": lambda margins: np.logaddexp(0, margins),
    "signed_square": lambda margins: margins * np.abs(margins),
}
"""Each takes `(rows, outputs)`. No output falls as its own margin rises."""

CLASS_LINKS = ("identity", "logistic", "softmax", "step")
"""The links that can give class shares."""
