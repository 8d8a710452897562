"""The losses that boosting descends."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import frozen

from treealg.core.links import LINKS, Link
from treealg.data.dataset import Dataset, settle
from treealg.runtime.arrays import Array, Floats
from treealg.runtime.errors import BadTypeError, BadValueError, named
from treealg.runtime.parts import name_of

type Derivatives = Callable[[Array, Floats], tuple[Any, Any]]

LEAST_HESSIAN = 1e-16
"""A row whose loss is flat keeps this much weight, as in XGBoost."""


@frozen
class Objective:
    """A loss for `boost` to descend: `derivatives(y, margins)` gives its gradient and Hessian.

    `y` is each row's number, or the position of its class. `margins` has a number for each row or,
    with several targets or under the "softmax" link, a row of them. Derivatives have that shape,
    and leave out the rows' weights. `loss(y, margins)` is each row's loss, which early stopping
    needs, and `start(data)` the first margin, by default 0. The `link` is as in `Ensemble`, and by
    default "identity" for numbers, "logistic" for two classes and "softmax" for more.

    >>> counts = ta.Objective(lambda y, m: (np.exp(m) - y, np.exp(m)), link="exp")
    >>> data = ta.dataset({"x": [0, 1], "y": [2, 9]}, target="y", task="regression")
    >>> ta.predict(ta.boost(data, objective=counts, min_samples_leaf=1), data).round(2)
    array([2., 9.])
    """

    derivatives: Derivatives
    loss: Callable[[Array, Floats], Any] | None = None
    start: Callable[[Dataset], Any] | None = None
    link: Link | None = None

    def __attrs_post_init__(self) -> None:
        optional = [part for part in (self.loss, self.start) if part is not None]
        if strays := [part for part in (self.derivatives, *optional) if not callable(part)]:
            raise BadTypeError(
                f"An objective is made of functions, and {strays[0]!r} is none. Pass a name such "
                'as "logistic", or a function from (y, margins) to (gradient, hessian).'
            )
        if self.link is not None:
            named("link", self.link, LINKS)  # type: ignore[arg-type]


type ObjectiveLike = Objective | Derivatives | str | None


def _shares(data: Dataset) -> Floats:
    """Each class's share of the weight. One with no rows gets a little, to keep its log finite."""
    weights = np.bincount(data.y, data.weights, len(data.schema.classes or ()))
    shares: Floats = np.maximum(weights / weights.sum(), 1e-12)
    return shares


@np.errstate(over="ignore")
def _logistic(y: Array, margins: Floats) -> tuple[Floats, Floats]:
    p = LINKS["logistic"](margins)
    return p - y, p * (1 - p)


def _softmax(y: Array, margins: Floats) -> tuple[Floats, Floats]:
    p = LINKS["softmax"](margins)
    return p - (y[:, None] == np.arange(p.shape[1])), p * (1 - p)


BY_NAME = {
    "squared_error": Objective(
        derivatives=lambda y, margins: (margins - y, 1.0),
        loss=lambda y, margins: (margins - y) ** 2,
        start=lambda data: np.average(data.y, 0, data.weights),
        link="identity",
    ),
    "logistic": Objective(
        derivatives=_logistic,
        loss=lambda y, margins: np.logaddexp(0, np.where(y, -margins, margins)),
        start=lambda data: np.diff(np.log(_shares(data)))[0],
        link="logistic",
    ),
    "softmax": Objective(
        derivatives=_softmax,
        loss=lambda y, margins: np.logaddexp.reduce(margins, 1) - margins[np.arange(len(y)), y],
        start=lambda data: np.log(_shares(data)),
        link="softmax",
    ),
}


def resolve_objective(data: Dataset, given: ObjectiveLike) -> tuple[Dataset, Objective, Link]:
    """The data with its task settled, the objective that a setting stands for, and its link."""
    asker = f"The objective {name_of(given)}"
    if isinstance(given, str):
        given = named("objective", given, BY_NAME)
    elif given is not None and not isinstance(given, Objective):
        given = Objective(given)
    link = given.link if given else None
    is_for_classes = link == "softmax" or given == BY_NAME["logistic"]
    is_for_numbers = link not in (None, "logistic", "softmax", "step")
    task = "classification" if is_for_classes else "regression" if is_for_numbers else None
    data = settle(data, task, asker)  # type: ignore[arg-type]
    n_classes = len(data.schema.classes or ())
    if n_classes not in (0, 2) and link in ("logistic", "step"):
        raise BadValueError(f'{asker} is for two classes, not {n_classes}. Use "softmax".')
    usual = BY_NAME[{0: "squared_error", 2: "logistic"}.get(n_classes, "softmax")]
    return data, given or usual, link or usual.link or "identity"


def newton_steps(objective: Objective, y: Array, margins: Floats) -> tuple[Floats, Floats]:
    """Where each row's margins would go by Newton's method alone, and its Hessian, checked."""
    result = objective.derivatives(y, margins)
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    shapes = [np.shape(each) for each in result] if is_pair else []
    if shapes not in ([margins.shape, margins.shape], [margins.shape, ()]):
        raise BadValueError(
            f"The objective {name_of(objective.derivatives)} must return (gradient, hessian), each "
            f"in the margins' shape {margins.shape}, and gave {shapes or type(result).__name__}."
        )
    gradient, hessian = (np.asarray(each, float) for each in result)
    if not (np.isfinite(gradient.sum() + hessian.sum()) and hessian.min() >= 0):
        raise BadValueError(
            f"The objective {name_of(objective.derivatives)} gave NaN, infinity or a negative "
            "Hessian. Lower the learning_rate if the margins run away, or give a Hessian of 1."
        )
    hessian = np.maximum(hessian, LEAST_HESSIAN, out=np.empty(margins.shape))
    return -gradient / hessian, hessian
