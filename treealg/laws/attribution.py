"""Laws of SHAP values and partial dependence, against trying every subset and every row."""

import math
from collections.abc import Callable, Collection, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.analysis.attribution.partial_dependence import partial_dependence
from treealg.analysis.attribution.shap import Attribution, shap_values
from treealg.core.ensemble import Ensemble
from treealg.core.nodes import Leaf, Node, Split, Summary, leaves_of, with_children
from treealg.core.recursion import fold
from treealg.core.tree import Tree
from treealg.inference.prediction import margin
from treealg.laws.law import Cases, law
from treealg.laws.prediction import Rows
from treealg.runtime.arrays import Floats
from treealg.strategies import ROUTINGS, ensembles, rows, schemas

Shap = Callable[..., Attribution]


@st.composite
def _cases(draw: st.DrawFn, routings: Sequence[str], with_covers: bool) -> tuple[Any, ...]:
    """A sum, some rows, and either background rows or a training weight at each leaf."""
    schema = draw(schemas(max_features=4))
    model = draw(ensembles(schema, routings=routings, max_trees=2, max_depth=3))
    table = rows(schema, max_size=4)
    if not with_covers:
        return model, draw(table), draw(table)

    def weighed(node: Node, children: Sequence[Node]) -> Node:
        if children:
            return with_children(node, children)
        return Leaf(node.value, Summary(1, draw(st.sampled_from([1.0, 3.0, 0.5, 0.0])), ()))

    return evolve(model, trees=[Tree(t.schema, fold(t, weighed)) for t in model]), draw(table)


def _mean_over(background: Rows, model: Ensemble, table: Rows, known: Collection[str]) -> Floats:
    """Each row's mean margin, when its other features are those of each background row."""
    mixed = [other | {name: row[name] for name in known} for row in table for other in background]
    margins = margin(model, mixed)
    return np.asarray(margins.reshape(len(table), -1, *margins.shape[1:]).mean(1))


def _mean_by_covers(model: Ensemble, table: Rows, known: Collection[str]) -> Floats:
    """Each row's margin, when a split on another feature divides it as the training weight."""

    def mean(tree: Tree, row: dict[str, Any]) -> Tree:
        def value(node: Node, below: Sequence[Any]) -> Any:
            if not isinstance(node, Split):
                return np.array(node.value)
            if node.test.features[0] in known:
                stump = Tree(tree.schema, with_children(node, map(Leaf, below)))
                return margin(stump, row)[0]
            leaves = map(leaves_of, node.children)
            covers = [sum(leaf.summary.weight for leaf in own if leaf.summary) for own in leaves]
            return np.average(below, 0, covers if any(covers) else None)

        return Tree(tree.schema, Leaf(fold(tree, value)))

    means = (evolve(model, trees=[mean(tree, row) for tree in model]) for row in table)
    return np.concatenate([margin(own, row) for own, row in zip(means, table)])


def _assert_shapley(found: Attribution, worth: Callable[[Collection[str]], Floats]) -> None:
    """Shapley's formula, as it is written: a weighted sum over every subset of the features."""
    names, n = found.feature_names, len(found.feature_names)
    worths = {frozenset(s): worth(s) for size in range(n + 1) for s in combinations(names, size)}
    _assert_close(found.base_values, worths[frozenset()])
    for column, name in enumerate(names):
        gains = [
            (worths[known | {name}] - without) / (n * math.comb(n - 1, len(known)))
            for known, without in worths.items()
            if name not in known
        ]
        _assert_close(found.values[:, column], np.sum(gains, 0))


def _assert_close(found: Floats, expected: Floats) -> None:
    assert found.shape == expected.shape and np.allclose(found, expected, 0, 1e-10)


_WITH_BACKGROUND: Cases = _cases(ROUTINGS, with_covers=False)
_EVERY_SUM = "sums with no linear test, under every routing, and rows with gaps or without"


@law(shap_values, _WITH_BACKGROUND, domain=_EVERY_SUM, equality="1e-10")
def shap_with_a_background_is_shapleys_formula(
    shap_values: Shap, model: Ensemble, table: Rows, background: Rows
) -> None:
    """A subset of features is worth the mean margin when the rest come from the background."""
    found = shap_values(model, table, background=background)
    _assert_shapley(found, lambda known: _mean_over(background, model, table, known))


@law(shap_values, _cases(ROUTINGS, with_covers=True), domain=_EVERY_SUM, equality="1e-10")
def shap_without_a_background_is_shapleys_formula(
    shap_values: Shap, model: Ensemble, table: Rows
) -> None:
    """A subset of features is worth the margin when splits on the rest divide by their covers."""
    found = shap_values(model, table[:2])
    _assert_shapley(found, lambda known: _mean_by_covers(model, table[:2], known))
    _assert_close(found.base_values + found.values.sum(1), margin(model, table[:2]))


@law(partial_dependence, _WITH_BACKGROUND, domain=_EVERY_SUM, equality="1e-10")
def partial_dependence_is_the_mean_over_the_background(
    partial_dependence: Callable[..., Tree], model: Ensemble, table: Rows, background: Rows
) -> None:
    """Its tree gives a row the mean margin of the background with the row's chosen features."""
    for chosen in (model.schema.names[:1], model.schema.names[::-2]):
        found = margin(partial_dependence(model, chosen, background=background), table)
        _assert_close(found, _mean_over(background, model, table, chosen))


@law(
    partial_dependence,
    _cases(("fractional", "majority", "branch"), with_covers=True),
    domain="sums with no linear test or surrogate, and rows with gaps or without",
    equality="1e-10",
)
def partial_dependence_without_a_background_divides_by_covers(
    partial_dependence: Callable[..., Tree], model: Ensemble, table: Rows
) -> None:
    """Its tree gives a row the margin when splits on the other features divide by their covers."""
    chosen = model.schema.names[::-2]
    found = margin(partial_dependence(model, chosen), table)
    _assert_close(found, _mean_by_covers(model, table, chosen))
