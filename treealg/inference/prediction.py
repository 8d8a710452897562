"""What a tree or an ensemble answers for new rows."""

from typing import Any

import numpy as np

from treealg.core.ensemble import Ensemble, Model, as_ensemble
from treealg.core.rules import rule_test
from treealg.core.terms import margin_shape
from treealg.core.tree import Tree, memoised
from treealg.data.conforming import matrix_for, tested_features
from treealg.inference.baseline import Baseline
from treealg.inference.firing import inputs, walkable
from treealg.inference.flat import Flat, Landing, as_array, flatten
from treealg.inference.sums import margins
from treealg.runtime.arrays import Array, Floats, Ints
from treealg.runtime.errors import BadValueError, counted


def flat_form(tree: Tree) -> Flat:
    """The tree as arrays."""
    return flatten(walkable(tree))


def _land(tree: Tree, table: Any) -> tuple[Flat, Landing]:
    flat = memoised(tree, flat_form)
    matrix = matrix_for(tree.schema, table, memoised(tree, tested_features))
    return flat, flat.land(inputs(tree, matrix))


def _mixtures(flat: Flat, landing: Landing) -> Floats:
    if flat.output in ("label", "other"):
        raise BadValueError(
            f"A gap divides {counted(len(landing.divided), 'row')} (first row {landing.divided[0]})"
            " among several leaves, but only numbers and distributions can be mixed, and this "
            'tree\'s values are neither. Move rows whole: route_missing(tree, by="majority").'
        )
    return landing.mixtures


def margin(model: Model, table: Any) -> Floats:
    """Each row's offset plus the weighted sum of the trees' values, before any link.

    It is `(rows,)`, or `(rows, outputs)` for tuples. A tree is a sum of one, and a label counts as
    a distribution that is sure of it. Each tree routes gaps in its own way.

    >>> tree = ta.grow(ta.dataset({"x": [0, 1], "y": [1.5, 4.0]}, target="y"))
    >>> ta.margin(ta.Ensemble([tree], weights=[2], offset=-3, link="exp"), {"x": [0, 1, None]})
    array([0. , 5. , 2.5])
    """
    model = as_ensemble(model)
    return margins(model, table).reshape(-1, *margin_shape(model))


def predict(tree: Model | Baseline, table: Any) -> Array:
    """The label or value for each row of a table.

    Columns are matched by name, and an array's by position. A dict of single values is one row.
    A row that gaps divide gets the mixture of its leaves. Takes time for the nodes on each
    row's paths. An ensemble predicts the link of its `margin`.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> day = {"Outlook": "Rain", "Temperature": "Hot", "Humidity": "High", "Wind": "Weak"}
    >>> ta.predict(tree, [day, {**day, "Wind": "Strong"}]).tolist()
    ['Yes', 'No']
    """
    if isinstance(tree, Baseline):
        return tree.predict(table)
    if isinstance(tree, Ensemble):
        values = tree.linked(margins(tree, table))
        if tree.schema.classes is None:
            return values.reshape(-1, *margin_shape(tree))
        return as_array(tree.schema.classes)[tree.schema.choose(values)]
    flat, landing = _land(tree, table)
    predictions = flat.predictions.take(landing.leaves, axis=0)
    if len(landing.divided):
        mixed = _mixtures(flat, landing)
        if flat.output == "distribution":
            predictions[landing.divided] = flat.classes[tree.schema.choose(mixed)]
        else:
            predictions[landing.divided] = mixed.reshape(-1, *predictions.shape[1:])
    return predictions


def predict_proba(tree: Model | Baseline, table: Any) -> Floats:
    """The class distribution of each row, `(rows, classes)`, in the order of `schema.classes`.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> day = {"Outlook": "Rain", "Temperature": "Hot", "Humidity": "High", "Wind": None}
    >>> ta.predict_proba(tree, day)
    array([[0.6, 0.4]])
    """
    if isinstance(tree, Baseline):
        return tree.predict_proba(table)
    if isinstance(tree, Ensemble):
        if tree.schema.classes is None:
            raise BadValueError(
                "This ensemble's schema has no classes, so call predict. If it should have, give "
                "Ensemble a schema= that does."
            )
        return tree.linked(margins(tree, table))
    flat, landing = _land(tree, table)
    if flat.output not in ("distribution", "label"):
        raise BadValueError(
            "This tree's leaves hold no class distributions, so call predict. If its target "
            'should be classes, pass task="classification" to dataset.'
        )
    distributions = flat.numbers.take(landing.leaves, axis=0)
    if len(landing.divided):
        distributions[landing.divided] = _mixtures(flat, landing)
    return np.minimum(distributions, 1, out=distributions)  # Shares can add up to a little more.


def apply(tree: Tree, table: Any) -> Ints:
    """The leaf of each row, as its row number in `node_table`.

    A row that gaps divide gets the leaf that takes most of it; `flow` has all its fractions.

    >>> data = ta.datasets.play_tennis()
    >>> ta.apply(ta.id3(data), data.take([0, 2, 3]))
    array([2, 4, 6])
    """
    flat, landing = _land(tree, table)
    positions = flat.walk_positions
    if not rule_test(tree.root):
        return positions[landing.leaves]
    # The table of a rule tree has the root and then only the leaves.
    leaves = np.sort(positions[np.diff(flat.firsts) == 0])
    numbers: Ints = 1 + leaves.searchsorted(positions[landing.leaves])
    return numbers
