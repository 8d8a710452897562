"""Impurities: NumPy functions from class proportions on the last axis to a number."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from treealg.runtime.arrays import Floats
from treealg.runtime.parts import name_of

type Impurity = Callable[[Floats], Floats]


@frozen(repr=False, getstate_setstate=False, slots=False)
class Concave:
    """An impurity that is declared concave."""

    impurity: Impurity

    def __call__(self, p: ArrayLike) -> Floats:
        return self.impurity(np.asarray(p, float))

    def __repr__(self) -> str:
        return self._own_name() or f"concave({name_of(self.impurity)})"

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self._own_name() or (concave, (self.impurity,))

    def _own_name(self) -> str | None:
        """The name that `@concave` gave it, under which the plain function cannot be found."""
        name = getattr(self.impurity, "__name__", "")
        return name if getattr(self.impurity, "__globals__", {}).get(name) is self else None


def concave(impurity: Impurity) -> Concave:
    """Declare an impurity concave, so that its `gain` may skip candidates that cannot win.

    `laws.check_impurity` tests the declaration.

    >>> @ta.concave
    ... def my_gini(p):
    ...     return 1 - (p**2).sum(-1)
    >>> ta.gain(my_gini).convex
    True
    """
    declared = Concave(impurity)
    vars(declared).update(__doc__=impurity.__doc__, __module__=getattr(impurity, "__module__", ""))
    return declared


def is_concave(impurity: object) -> bool:
    """Whether this is an impurity that was declared concave."""
    return isinstance(impurity, Concave)


@concave
def entropy(p: Floats) -> Floats:
    """Shannon's entropy, in bits.

    >>> ta.entropy([[0.5, 0.5], [1, 0]])
    array([1., 0.])
    """
    bits: Floats = 0 - (p * np.log2(np.maximum(p, 1e-300))).sum(-1)
    return bits


@concave
def gini(p: Floats) -> Floats:
    """The chance that two rows drawn with replacement differ in class.

    >>> ta.gini([[0.5, 0.5], [1, 0]])
    array([0.5, 0. ])
    """
    chance: Floats = 1 - (p**2).sum(-1)
    return chance


@concave
def misclassification(p: Floats) -> Floats:
    """The error of predicting the likeliest class.

    >>> ta.misclassification([[0.25, 0.75], [1, 0]])
    array([0.25, 0.  ])
    """
    error: Floats = 1 - p.max(-1)
    return error
