"""Class priors and the costs of mistakes."""

from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

import numpy as np
from attrs import evolve

from treealg.core.estimand import Estimand
from treealg.core.plain import Level
from treealg.core.schema import Schema
from treealg.data.conforming import conform
from treealg.data.dataset import Dataset, settle
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadValueError, listed, unknown

type Priors = Sequence[float] | Mapping[Any, float] | None
type Loss = Sequence[Sequence[float]] | Mapping[tuple[Any, Any], float] | None


def with_costs(data: Dataset, *, priors: Priors = None, loss: Loss = None) -> Dataset:
    """The data under class priors and a loss matrix, which growth, labels and pruning follow.

    `priors`, in class order or by class, reweight the rows and keep the total weight.
    `loss[i][j]`, or `loss[true, predicted]` by class, is the cost of predicting class j for a
    row of class i. Mistakes that a mapping leaves out cost 1. Probabilities ignore the loss.

    >>> data = ta.with_costs(ta.datasets.tax(), loss={("Yes", "No"): 5})
    >>> print(ta.grow(data, max_depth=0))
    Cheat -> Yes  [10 rows: 7 No, 3 Yes]
    """
    if priors is None and loss is None:
        return data
    data = settle(data, "classification", "A prior or a loss matrix")
    classes = data.schema.classes or ()
    if loss is not None:
        data = evolve(data, schema=evolve(data.schema, loss=_loss_matrix(loss, classes)))
    return data if priors is None else _under_priors(data, read_priors(priors, classes))


def _under_priors(data: Dataset, priors: Floats) -> Dataset:
    """A row of a class that the schema lacks keeps its weight."""
    observed = np.bincount(data.y + 1, data.weights, len(priors) + 1)[1:]
    wanted = priors * (observed > 0)
    if not wanted.any():
        raise BadValueError(
            f"The priors {priors.tolist()} leave no row any weight. Raise one above 0."
        )
    factors = wanted / wanted.sum() * observed.sum() / np.where(observed > 0, observed, 1)
    schema = data.schema.estimating(Estimand(priors=priors))
    return evolve(data, schema=schema, weights=data.weights * np.append(factors, 1)[data.y])


def conform_costs(schema: Schema, data: Any, name: str = "data") -> Dataset:
    """`conform`, with the rows weighed by the tree's priors unless they bring their own."""
    if isinstance(data, Dataset) and data.schema.loss and _costs(data.schema) != _costs(schema):
        raise BadValueError(
            f"`{name}` has a loss matrix that the tree lacks, and a tree is judged by its own. "
            "Grow it with that loss=, or adopt it with refit(tree, data=...), or drop it."
        )
    rows, priors = conform(schema, data, name), schema.estimand.priors
    if priors is None or rows.schema.estimand.priors:
        return rows
    return _under_priors(rows, np.array(priors, float))


def _costs(schema: Schema) -> dict[tuple[Level, ...], float]:
    return dict(zip(product(schema.classes or (), repeat=2), chain(*schema.loss or ())))


def _position(label: Any, classes: Sequence[Level]) -> int:
    if label not in classes:
        raise unknown("class", label, classes)
    return classes.index(label)


def _amounts(name: str, given: Any, shape: tuple[int, ...], classes: Sequence[Level]) -> Floats:
    try:
        amounts = np.array(given, float)
    except TypeError, ValueError:
        amounts = np.empty(0)
    if amounts.shape != shape or not (np.isfinite(amounts) & (amounts >= 0)).all():
        raise BadValueError(
            f"`{name}` must be {' by '.join(map(str, shape))} finite numbers that are not "
            f"negative, for the classes {listed(classes, 10)}, not {given!r}."
        )
    return amounts


def read_priors(priors: Any, classes: Sequence[Level]) -> Floats:
    """Priors, given in class order or by class, as an array."""
    if isinstance(priors, Mapping):
        by_position = {_position(label, classes): prior for label, prior in priors.items()}
        priors = [by_position.get(position) for position in range(len(classes))]
    return _amounts("priors", priors, (len(classes),), classes)


def _loss_matrix(loss: Any, classes: Sequence[Level]) -> Floats:
    size = len(classes)
    if isinstance(loss, Mapping):
        costs, loss = loss, (1 - np.eye(size)).tolist()
        for pair, cost in costs.items():
            if not isinstance(pair, tuple) or len(pair) != 2:
                raise BadValueError(f"`loss` is keyed by (true, predicted) pairs, not {pair!r}.")
            loss[_position(pair[0], classes)][_position(pair[1], classes)] = cost
    matrix = _amounts("loss", loss, (size, size), classes)
    if matrix.diagonal().any() or (size > 1 and not matrix.sum(1).all()):
        raise BadValueError(
            f"`loss` must be 0 on its diagonal, and above 0 somewhere in each row, not {loss!r}."
        )
    return matrix
