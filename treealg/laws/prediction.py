"""Laws of sending rows down a tree."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg.core.nodes import walk
from treealg.core.paths import Path, with_paths
from treealg.core.schema import Discrete, Schema
from treealg.core.tree import Tree
from treealg.inference.flow import Flow, flow
from treealg.inference.prediction import apply, predict, predict_proba
from treealg.laws.law import Cases, law
from treealg.runtime.arrays import TIE, Array
from treealg.strategies import rows, schemas, trees

type Rows = list[dict[str, Any]]
type Predict = Callable[[Tree, Rows], Array]


def _trees_and_rows(schemas: st.SearchStrategy[Schema]) -> Cases:
    return schemas.flatmap(lambda schema: st.tuples(trees(schema, linear=True), rows(schema)))


_ANY, _CLASSIFIERS = _trees_and_rows(schemas()), _trees_and_rows(schemas(task="classification"))


def _fractions(flows: Mapping[Path, Flow], count: int) -> dict[Path, Array]:
    """The fraction of every row at each node."""
    return {path: np.bincount(f.rows, f.fractions, count) for path, f in flows.items()}


def _at_leaves(tree: Tree, table: Rows) -> Array:
    """`(rows, nodes)`: the fraction of each row that ends at each node."""
    fractions = _fractions(flow(tree, table), len(table))
    return np.array([fractions[path] * (not n.children) for path, n in with_paths(tree.root)]).T


@law(predict_proba, _CLASSIFIERS, domain="trees of distributions", equality="1e-9")
def a_prediction_is_a_distribution(predict_proba: Predict, tree: Tree, table: Rows) -> None:
    """Each row gets a probability for each class, none negative, and they add up to 1."""
    p = predict_proba(tree, table)
    assert p.shape == (len(table), len(tree.schema.classes or ()))
    assert (p >= 0).all() and np.allclose(p.sum(-1), 1, TIE, 0)


@law(predict, _CLASSIFIERS, domain="trees of distributions, with no loss matrix", equality="1e-9")
def the_earlier_class_wins_a_tie(predict: Predict, tree: Tree, table: Rows) -> None:
    """A row's label is the first of its likeliest classes."""
    for label, p in zip(predict(tree, table), predict_proba(tree, table)):
        likeliest = [c for c, q in zip(tree.schema.classes or (), p) if q >= max(p) * (1 - TIE)]
        assert label == likeliest[0]


@law(flow, _ANY, domain="every tree", equality="1e-9")
def fractions_add_up_at_every_split(flow: Callable[..., Any], tree: Tree, table: Rows) -> None:
    """Each row is whole at the root, and its fraction at a split is the total at the children."""
    fractions = _fractions(flow(tree, table), len(table))
    assert (fractions[()] == 1).all()
    for path, node in with_paths(tree.root):
        below = [fractions[(*path, branch)] for branch in range(len(node.children))]
        assert not below or np.allclose(sum(below), fractions[path], TIE, 0)


@law(
    predict, _trees_and_rows(schemas(task="regression")), domain="trees of numbers", equality="1e-9"
)
def a_prediction_mixes_the_leaves_reached(predict: Predict, tree: Tree, table: Rows) -> None:
    """A row's prediction is the leaves' values, weighted by the fractions that `flow` gives."""
    mixtures = _at_leaves(tree, table) @ [node.value for node in walk(tree.root)]
    assert np.allclose(predict(tree, table), mixtures, TIE, 1e-12)


@law(apply, _ANY, domain="every tree", equality="1e-9")
def apply_finds_the_leaf_that_takes_most(apply: Predict, tree: Tree, table: Rows) -> None:
    """No leaf gets more of a row than the one that `apply` names."""
    for leaf, fractions in zip(apply(tree, table), _at_leaves(tree, table)):
        assert fractions[leaf] >= fractions.max() * (1 - TIE)


@law(predict, _ANY, domain="every tree", equality="exact")
def each_row_is_predicted_alone(predict: Predict, tree: Tree, table: Rows) -> None:
    """Neither the other rows nor the order of the columns changes a row's prediction."""
    alone = [predict(tree, [dict(reversed(row.items()))])[0] for row in table]
    assert predict(tree, table).tolist() == alone


@law(predict, _ANY, domain="every tree", equality="exact")
def an_unseen_level_is_missing(predict: Predict, tree: Tree, table: Rows) -> None:
    """A level outside the schema is routed as a gap is, or as the feature's `other` level."""
    others = {f.name: f.other for f in tree.schema.features if isinstance(f, Discrete)}
    unseen = [row | {name: "unseen" for name in others if row[name] is None} for row in table]
    read = [row | {name: others[name] for name in others if row[name] is None} for row in table]
    assert predict(tree, unseen).tolist() == predict(tree, read).tolist()
