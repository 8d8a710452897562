"""Laws of routing missing values."""

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg.core.nodes import Split, walk
from treealg.core.paths import with_paths
from treealg.core.tree import Tree
from treealg.core.validity import first_fault
from treealg.data.conforming import matrix_for
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.growth.multiway import multiway
from treealg.growth.routings import BY_NAME, RoutingLike
from treealg.inference.flow import flow
from treealg.inference.prediction import predict, predict_proba
from treealg.laws.law import law
from treealg.laws.pruning import trees_and_data
from treealg.missing.expanding import expand_missing
from treealg.missing.rerouting import route_missing
from treealg.runtime.arrays import Array
from treealg.runtime.errors import BadValueError
from treealg.strategies import datasets, rows, trees

_GROWTH = st.tuples(datasets(extremes=False), st.sampled_from([None, multiway()]))


def _values(tree: Tree, table: Any) -> Array:
    return (predict_proba if tree.schema.classes else predict)(tree, table)


def _grown(routing: RoutingLike, data: Dataset, splitter: Any) -> Tree | None:
    """None if the routing refuses one of the rows, as it may."""
    try:
        return grow(data, routing=routing, splitter=splitter)
    except BadValueError as error:
        if "refuses such rows" not in str(error):
            raise
        return None


@law("surrogate", _GROWTH, domain="rows that are not refused", equality="within 1e-9")
def weight_is_conserved_at_every_split(routing: RoutingLike, data: Dataset, splitter: Any) -> None:
    """A grown tree is valid, and its children's rows and weights add up to each split's."""
    if tree := _grown(routing, data, splitter):
        assert first_fault(tree) is None, first_fault(tree)
        for node in walk(tree.root):
            sizes = [
                (n.summary.rows, n.summary.weight) for n in (node, *node.children) if n.summary
            ]
            assert len(sizes) == 1 or np.allclose(sizes[0], np.sum(sizes[1:], 0), rtol=1e-9)


@law("surrogate", _GROWTH, domain="rows that are not refused", equality="within 1e-9")
def growth_and_rerouting_agree(routing: RoutingLike, data: Dataset, splitter: Any) -> None:
    """Rerouting a tree by the routing and the data that grew it sends each row as before."""
    if tree := _grown(routing, data, splitter):
        present = data.take(data.weights > 0)
        rerouted = route_missing(tree, by=routing, data=data)
        assert np.allclose(_values(rerouted, present), _values(tree, present), rtol=1e-9), (
            f"grown:\n{tree}\nrerouted:\n{rerouted}"
        )


@law("surrogate", _GROWTH, domain="rows that are not refused", equality="within 1e-9")
def routing_ignores_the_scale_of_the_weights(
    routing: RoutingLike, data: Dataset, splitter: Any
) -> None:
    """Multiplying every weight by the same number changes no share."""
    heavier = Dataset(data.schema, data.matrix, data.y, data.weights * 64)
    shares = [
        [s for n in walk(tree.root) if isinstance(n, Split) for s in n.routing.shares]
        if tree
        else []
        for tree in (_grown(routing, data, splitter), _grown(routing, heavier, splitter))
    ]
    assert len(shares[0]) == len(shares[1]) and np.allclose(shares[0], shares[1], rtol=1e-9), shares


ROUTING_LAWS = (
    weight_is_conserved_at_every_split,
    growth_and_rerouting_agree,
    routing_ignores_the_scale_of_the_weights,
)


@law(
    route_missing,
    st.tuples(trees_and_data(None), st.sampled_from(list(BY_NAME))).map(lambda c: (*c[0], c[1])),
    domain="rows with no gap, and no level that the tree has not seen",
    equality="==",
)
def routing_never_changes_a_complete_rows_prediction(
    reroute: Callable[..., Tree], tree: Tree, data: Dataset, by: str
) -> None:
    """`route_missing` gives a valid tree, and changes nothing for a row that has every feature."""
    complete = data.take(~np.isnan(matrix_for(tree.schema, data)).any(1))
    rerouted = reroute(tree, by=by, data=data)
    assert first_fault(rerouted) is None, first_fault(rerouted)
    assert np.array_equal(_values(rerouted, complete), _values(tree, complete))


@st.composite
def _trees_and_rows(draw: st.DrawFn, /, **options: Any) -> tuple[Tree, list[dict[str, Any]]]:
    tree = draw(trees(linear=True, **options))
    return tree, draw(rows(tree.schema, extremes=False))


@law(
    _values,
    _trees_and_rows(routings=["fractional"]),
    domain="fractional routing",
    equality="within 1e-12",
)
def a_fractional_prediction_is_the_mixture_of_the_branches(
    values: Callable[[Tree, Any], Array], tree: Tree, table: list[dict[str, Any]]
) -> None:
    """A row that lacks the root's feature gets its children's predictions, weighted by shares."""
    root = tree.root
    if isinstance(root, Split):
        lacking = [{**row, root.test.features[0]: None} for row in table]
        parts = [values(Tree(tree.schema, child), lacking) for child in root.children]
        mixture = np.tensordot(root.routing.shares, parts, 1)
        assert np.allclose(values(tree, lacking), mixture, rtol=0, atol=1e-12)


@law(flow, _trees_and_rows(), domain="rows that are not refused", equality="within 1e-12")
def each_rows_fractions_add_up_to_one(
    flow: Callable[..., Any], tree: Tree, table: list[dict[str, Any]]
) -> None:
    """Over the leaves, the fractions of each row add up to 1."""
    flows, totals = flow(tree, table), np.zeros(len(table))
    for path, node in with_paths(tree.root):
        if not node.children:
            np.add.at(totals, flows[path].rows, flows[path].fractions)
    assert np.allclose(totals, 1, rtol=0, atol=1e-12)


@law(expand_missing, _trees_and_rows(), domain="numbers and distributions", equality="within 1e-12")
def expanding_changes_no_prediction(
    expand: Callable[[Tree], Tree], tree: Tree, table: list[dict[str, Any]]
) -> None:
    """`expand_missing` leaves no fractional split, and predicts alike for every row."""
    expanded = expand(tree)
    assert first_fault(expanded) is None, first_fault(expanded)
    assert not any(isinstance(n, Split) and n.routing.is_fractional for n in walk(expanded.root))
    assert np.allclose(_values(expanded, table), _values(tree, table), rtol=0, atol=1e-12)
