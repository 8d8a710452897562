"""The one idea of a loss behind `criterion=`, `risk=`, `impurity=` and `Statistics.error`.

A loss says what a node costs as a leaf. Statistics give the value that makes it least, and a
criterion scores how much of it a split saves. So each of those can stand for its loss, and a tree
that is given none is judged by the loss of its `Estimand`.
"""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from treealg.core.nodes import Node
from treealg.core.schema import Schema, Task
from treealg.criteria.criterion import Criterion, RowCriterion, is_impurity
from treealg.criteria.impurities import Impurity, gini, is_concave
from treealg.criteria.resolving import by_name, criterion_for, statistics_of
from treealg.criteria.statistics import Statistics, class_counts, moments
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadTypeError, BadValueError, named
from treealg.runtime.parts import name_of, unwrapped


@frozen
class LeafLoss:
    """A loss in one of three forms, of which one is set.

    `statistics` charge each row for the node's value: by their `error`, or else by squared error
    or misclassification. An `impurity` reads the node's class shares. `of_node` reads the node.
    """

    name: str
    statistics: Statistics | None = None
    impurity: Impurity | None = None
    of_node: Callable[[Node], Any] | None = None

    @property
    def task(self) -> Task | None:
        """The kind of target that the loss is for, if it is for only one."""
        if self.statistics:
            return self.statistics.task
        return "classification" if self.impurity else None

    def error(self, y: Floats, value: Floats) -> Floats:
        """What each numeric target loses by its prediction."""
        own = self.statistics.error if self.statistics else None
        return own(y, value) if own else (y - value) ** 2


type Risk = str | LeafLoss | RowCriterion | Statistics | Callable[..., Any] | None
"""A name, an impurity, a criterion, statistics, a function of a node, or None for a tree's own."""

ERRORS = LeafLoss("errors", class_counts)
SQUARED_ERROR = LeafLoss("squared_error", moments)
SPREAD = LeafLoss("impurity", moments)
"""Squared error as a measure of a node's rows, which its summary holds whatever its value is."""

_IMPURITIES = {ERRORS: LeafLoss("gini", impurity=gini), SQUARED_ERROR: SPREAD}


def loss_for(schema: Schema, risk: Risk = None) -> LeafLoss:
    """The loss that a caller gave, or else that of what the tree's values estimate."""
    if risk is None or (isinstance(risk, str) and risk == "impurity"):
        loss = _recorded(schema)
        return _IMPURITIES.get(loss, loss) if risk else loss
    loss, task = as_loss(risk), "regression" if schema.classes is None else "classification"
    if loss.task not in (None, task):
        names = ["errors", "impurity"] if schema.classes else ["impurity", "squared_error"]
        raise BadValueError(
            f"The risk {name_of(risk)} is for {loss.task}. Choose from {names}, or a criterion "
            f"for {task}."
        )
    return loss


def held_out_loss(schema: Schema, risk: Risk = None) -> LeafLoss:
    """The loss that new rows are charged: the risk if it charges rows, or else the tree's own."""
    loss = loss_for(schema, risk)
    return loss if loss.statistics else ERRORS if schema.classes else _recorded(schema)


def _recorded(schema: Schema) -> LeafLoss:
    if schema.estimand.kind == "own":
        raise BadValueError(
            "This tree's values come from other statistics than the built-in ones, or from unlike "
            f"trees, so their loss as predictions of {schema.target!r} is not known. Name it with "
            'risk= (impurity= in importance), on data=: "squared_error", "errors", or Statistics '
            "that have an error=. Or give prune a cost=."
        )
    return ERRORS if schema.classes else as_loss(criterion_for(schema))


def as_loss(risk: Any) -> LeafLoss:
    """The loss that a name, an impurity, a criterion or statistics stand for."""
    name = risk if isinstance(risk, str) else name_of(risk)
    if isinstance(risk, str):
        risk = named("risk", risk, {"errors": ERRORS, "impurity": None, **by_name()})
    built, statistics = unwrapped(risk), statistics_of(risk)
    if isinstance(built, LeafLoss):
        return built
    if not isinstance(built, Criterion | RowCriterion | Statistics):
        if not callable(risk):
            raise BadTypeError(f'A risk is a name such as "errors", or a function, not {risk!r}.')
        is_of_shares = is_concave(risk) or is_impurity(risk)
        return LeafLoss(name, impurity=risk) if is_of_shares else LeafLoss(name, of_node=risk)
    impurity = getattr(built, "impurity", None)
    if statistics and statistics.error and statistics.task == "regression":
        return LeafLoss(name, statistics)
    if statistics == class_counts and (impurity or built is statistics):
        return LeafLoss(name, impurity=impurity) if impurity else ERRORS
    if statistics == moments and (impurity or built is statistics):
        return SQUARED_ERROR
    what = "These statistics give values" if built is statistics else f"{name} scores splits"
    raise BadValueError(
        f"{what}, and a risk is the cost of one node. Give an impurity, as in risk=gini, a "
        "function of a node, or Statistics that have an error=."
    )
