"""Laws of what holds in every tree that `grow` finds."""

from collections.abc import Iterator

import numpy as np
from hypothesis import strategies as st

from treealg.core.nodes import Split, walk
from treealg.core.paths import with_paths
from treealg.core.schema import Continuous, Nominal, Ordinal
from treealg.core.tests import Partition, Threshold
from treealg.core.tree import Tree
from treealg.core.validity import validate
from treealg.data.conforming import conform
from treealg.data.dataset import Dataset
from treealg.data.features import decode
from treealg.data.reading import dataset
from treealg.growth.grow import grow
from treealg.growth.routings import BY_NAME
from treealg.inference.flow import flow
from treealg.inference.prediction import apply, predict
from treealg.laws.invariance import OPTIONS, Grow, Options
from treealg.laws.law import law
from treealg.runtime.arrays import TIE, Floats, lowest_tie
from treealg.strategies import datasets, schemas

_TABLES = st.tuples(datasets())
_WITH_OPTIONS = st.tuples(datasets(), OPTIONS)


def _splits(tree: Tree, data: Dataset) -> Iterator[tuple[Split, Floats, Floats, Floats]]:
    """Each split, with the value, fraction and weight of each row there that its test can read."""
    data = conform(tree.schema, data.take(data.weights > 0))
    flows = flow(tree, data)
    for path, node in with_paths(tree.root):
        if isinstance(node, Split):
            rows, fractions = flows[path].rows, flows[path].fractions
            x = data.matrix[rows, data.schema.columns[node.test.features[0]]]
            known = ~np.isnan(x)
            yield node, x[known], fractions[known], (fractions * data.weights[rows])[known]


def _read_afresh(data: Dataset) -> Dataset:
    """The rows that have weight, as `dataset` reads them with no nominal levels declared."""
    data = data.take(data.weights > 0)
    features = data.schema.features
    return dataset(
        {f.name: decode(column, f).cells() for f, column in zip(features, data.matrix.T)},
        data.target_columns()[0].cells(),
        task=data.task,
        classes=data.schema.classes,
        weights=data.weights,
        nominal=[f.name for f in features if isinstance(f, Nominal)],
        ordinal={f.name: f.levels for f in features if isinstance(f, Ordinal)},
    )


def _by_branch(tree: Tree, split: Split, x: Floats, amounts: Floats) -> Floats:
    """The total of the amounts in each branch."""
    test = split.test
    if isinstance(test, Partition):
        branch = np.array(test.lower(tree.schema)[3])[x.astype(int)]
    else:
        assert isinstance(test, Threshold)
        branch = x > test.threshold
    return np.bincount(branch, amounts, test.n_branches).astype(float)


@law(grow, _WITH_OPTIONS, domain="every table", equality="exact")
def grown_trees_are_valid(grow: Grow, data: Dataset, options: Options) -> None:
    """`validate` accepts a grown tree. Its schema is the data's, less levels that no row has."""
    tree = grow(data, **options)
    assert tree.schema == (data if "splitter" in options else _read_afresh(data)).schema
    try:
        validate(Tree(tree.schema, tree.root))
    except ValueError as error:
        raise AssertionError(str(error)) from error


@law(grow, _WITH_OPTIONS, domain="every table", equality="1e-9")
def summaries_are_the_rows_that_flow(grow: Grow, data: Dataset, options: Options) -> None:
    """Each node's rows, weight and value are those of the training rows that `flow` sends there."""
    tree, data = grow(data, **options), data.take(data.weights > 0)
    targets = np.eye(len(data.schema.classes))[data.y] if data.schema.classes else data.y
    for node, here in zip(walk(tree.root), flow(tree, data).values()):
        weights = data.weights[here.rows] * here.fractions
        assert node.summary is not None
        assert np.isclose(node.summary.rows, here.fractions.sum(), TIE, 0)
        assert np.isclose(node.summary.weight, weights.sum(), TIE, 0)
        assert np.allclose(
            np.multiply(node.value, weights.sum()), weights @ targets[here.rows], TIE
        )


@law(
    grow, st.tuples(datasets(gaps=False)), domain="complete rows, with no limits", equality="exact"
)
def growth_ends_at_pure_or_identical_rows(grow: Grow, data: Dataset) -> None:
    """Two rows share a leaf only if their targets or all their values are equal, however close."""
    data = data.take(data.weights > 0)
    leaves = apply(grow(data), data)
    for leaf in set(leaves):
        rows = data.take(leaves == leaf)
        assert (rows.y == rows.y[0]).all() or (rows.matrix == rows.matrix[0]).all()


@law(grow, st.tuples(datasets(schemas(kinds=[Continuous]))), domain="thresholds", equality="exact")
def the_lower_cut_wins_a_tie(grow: Grow, data: Dataset) -> None:
    """When all cuts score alike, the threshold is from the lowest value up to below the next."""
    tree = grow(
        data,
        criterion=lambda candidates: np.ones(candidates.shape),
        min_samples_leaf=0,
        max_depth=3,
    )
    for split, x, _, _ in _splits(tree, data):
        low, high = np.unique(x)[:2]
        assert isinstance(split.test, Threshold) and low <= split.test.threshold < high


@law(
    grow,
    st.tuples(datasets(), st.integers(1, 6), st.integers(1, 3)),
    domain="every table",
    equality="1e-9",
)
def limits_count_known_rows(grow: Grow, data: Dataset, to_split: int, in_leaf: int) -> None:
    """A split has `min_samples_split` rows, and two branches with `min_samples_leaf` known ones."""
    tree = grow(data, min_samples_split=to_split, min_samples_leaf=in_leaf, splitter="multiway")
    for split, x, fractions, _ in _splits(tree, data):
        assert split.summary is not None and split.summary.rows >= lowest_tie(to_split)
        assert (_by_branch(tree, split, x, fractions) >= lowest_tie(in_leaf)).sum() >= 2


@law(grow, _TABLES, domain="fractional routing", equality="1e-9")
def shares_are_the_known_weights(grow: Grow, data: Dataset) -> None:
    """Each branch's share of a gap is its share of the weight whose value is known."""
    tree = grow(data)
    for split, x, _, weights in _splits(tree, data):
        shares = _by_branch(tree, split, x, weights) / weights.sum()
        assert np.allclose(split.routing.shares, shares, TIE, 0)


@law(
    grow,
    st.tuples(datasets(schemas(kinds=[Nominal, Ordinal]))),
    domain="binary splits; ordinal levels between the two sides",
    equality="1e-9",
)
def absent_levels_join_the_larger_side(grow: Grow, data: Dataset) -> None:
    """A level that no row at a split has goes to the side with more known weight."""
    tree = grow(data)
    for split, x, _, weights in _splits(tree, data):
        assert isinstance(split.test, Partition)
        sides, branches = (
            _by_branch(tree, split, x, weights),
            list(split.test.lower(tree.schema)[3]),
        )
        free = set(range(len(branches))) - set(x)
        if isinstance(tree.schema[split.test.feature], Ordinal):
            left, right = ([code for code in x if branches[int(code)] == b] for b in (0, 1))
            assert left and right
            free = {code for code in free if max(left) < code < min(right)}
        assert all(sides[int(branches[code])] >= lowest_tie(sides.max()) for code in free)


@law(grow, st.tuples(datasets(schemas(kinds=[Nominal]))), domain="multiway splits", equality="==")
def an_empty_branch_predicts_as_its_parent(grow: Grow, data: Dataset) -> None:
    """A branch that got no rows is a leaf with its parent's value."""
    for node in walk(grow(data, splitter="multiway").root):
        for child in node.children:
            assert child.summary is not None
            assert child.summary.rows or (not child.children and child.value == node.value)


@law(
    grow,
    st.tuples(datasets(), st.integers(1, 20), st.sampled_from(list(BY_NAME)[:-1])),
    domain="binary splits, under each routing that takes gaps",
    equality="==",
)
def held_out_rows_leave_no_trace(grow: Grow, data: Dataset, count: int, routing: str) -> None:
    """`grow` on `data.take(rows)` predicts as on a dataset of those rows alone."""
    some = data.take(np.union1d(np.arange(len(data))[:count], [data.weights.argmax()]))
    trees = grow(some, routing=routing), grow(_read_afresh(some), routing=routing)
    assert trees[0] == trees[1]
    assert np.array_equal(predict(trees[0], data), predict(trees[1], data))
