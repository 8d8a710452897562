"""Laws of what does not change the tree that `grow` finds."""

from collections.abc import Callable
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.core.nodes import Node, Split, walk
from treealg.core.schema import Continuous, Schema
from treealg.core.tree import Tree
from treealg.criteria.gains import gain, information_gain, squared_error
from treealg.criteria.impurities import gini, misclassification
from treealg.criteria.quantiles import absolute_error
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.growth.selectors import random_ties
from treealg.inference.prediction import apply
from treealg.laws.law import law
from treealg.runtime.threads import threads
from treealg.strategies import datasets, schemas

type Grow = Callable[..., Tree]
type Options = dict[str, Any]

OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "splitter": st.just("multiway"),
        "routing": st.sampled_from(["majority", "surrogate", "learned", "branch"]),
        "min_samples_leaf": st.sampled_from([0, 2]),
        "max_leaf_nodes": st.just(4),
    },
)
"""Settings of `grow` that suit any table."""

_CLASSES, _NUMBERS = schemas(task="classification"), schemas(task="regression")
_ERRORS = st.sampled_from([squared_error, absolute_error])
_FACTORS = st.sampled_from([2.0, 0.1, 1 / 3, 1e-8, 1e12])
_SAME_TESTS = "the same tests"


def _tests(tree: Tree) -> list[Any]:
    """The tests in the order of `walk`, each with its number of children."""
    return [isinstance(n, Split) and (n.test, len(n.children)) for n in walk(tree.root)]


@law(
    grow,
    st.tuples(datasets(), OPTIONS, st.integers(0, 99)),
    domain="every table",
    equality=_SAME_TESTS,
)
def row_order_changes_no_test(grow: Grow, data: Dataset, options: Options, seed: int) -> None:
    """Shuffling the rows changes no test."""
    shuffled = data.take(np.random.default_rng(seed).permutation(len(data)))
    assert _tests(grow(shuffled, **options)) == _tests(grow(data, **options))


@law(
    grow,
    st.tuples(datasets(), OPTIONS, _FACTORS),
    domain="the default criteria",
    equality=_SAME_TESTS,
)
def weight_scale_changes_no_test(grow: Grow, data: Dataset, options: Options, by: float) -> None:
    """Multiplying every weight by the same positive number changes no test."""
    scaled = evolve(data, weights=data.weights * by)
    assert _tests(grow(scaled, **options)) == _tests(grow(data, **options))


@law(
    grow,
    st.tuples(datasets(_NUMBERS), _ERRORS, _FACTORS),
    domain="squared and absolute error",
    equality=_SAME_TESTS,
)
def target_scale_changes_no_test(grow: Grow, data: Dataset, criterion: Any, by: float) -> None:
    """Multiplying the target by a positive number changes no test."""
    scaled = evolve(data, y=data.y * by)
    assert _tests(grow(scaled, criterion=criterion)) == _tests(grow(data, criterion=criterion))


@law(
    grow,
    st.tuples(datasets(_NUMBERS), _ERRORS, st.sampled_from([1.0, -0.25, 1e9, -(2.0**45)])),
    domain="squared and absolute error, where each sum is exact",
    equality=_SAME_TESTS,
)
def target_offset_changes_no_test(grow: Grow, data: Dataset, criterion: Any, by: float) -> None:
    """Adding a number to the target changes no test."""
    moved = evolve(data, y=data.y + by)
    assert _tests(grow(moved, criterion=criterion)) == _tests(grow(data, criterion=criterion))


@law(
    grow,
    st.tuples(datasets(_CLASSES), st.sampled_from([(1, -1000), (1e-9, 0), (3, 1)])),
    domain="offsets that leave the gains above 1e-12 of the impurity",
    equality=_SAME_TESTS,
)
def impurity_scale_changes_no_test(grow: Grow, data: Dataset, line: tuple[float, float]) -> None:
    """`gain(a * f + b)` chooses as `gain(f)` does, for any positive `a`."""
    moved = gain(lambda p: line[0] * gini(p) + line[1])
    assert _tests(grow(data, criterion=moved)) == _tests(grow(data, criterion=gain(gini)))


@law(
    grow,
    st.tuples(datasets(schemas(kinds=[Continuous]), gaps=False)),
    domain="thresholds",
    equality="the same leaf for each training row",
)
def only_the_order_of_values_matters(grow: Grow, data: Dataset) -> None:
    """Replacing each value by its rank divides the training rows in the same way."""
    data = data.take(data.weights > 0)
    ranks = np.unique(data.matrix, return_inverse=True)[1].reshape(data.matrix.shape)
    ranked = evolve(data, matrix=ranks.astype(float))
    assert apply(grow(ranked), ranked).tolist() == apply(grow(data), data).tolist()


@law(grow, st.tuples(datasets(), OPTIONS), domain="every table", equality="==")
def a_row_of_no_weight_is_absent(grow: Grow, data: Dataset, options: Options) -> None:
    """Dropping the rows of weight 0 changes nothing."""
    assert grow(data.take(data.weights > 0), **options) == grow(data, **options)


@law(
    grow,
    st.tuples(datasets(gaps=False)),
    domain="complete rows, at the default limits",
    equality="the same tests; values to 1e-9",
)
def whole_weights_are_repeated_rows(grow: Grow, data: Dataset) -> None:
    """A row of weight n counts as n rows of weight 1."""
    weighted = evolve(data, weights=np.ceil(data.weights))
    repeated = data.take(np.arange(len(data)).repeat(weighted.weights.astype(int)))
    trees = grow(weighted), grow(evolve(repeated, weights=np.ones(len(repeated))))
    assert _tests(trees[0]) == _tests(trees[1])
    first, second = ([node.value for node in walk(tree.root)] for tree in trees)
    assert np.allclose(first, second, rtol=1e-9, atol=1e-12)


@law(grow, st.tuples(datasets()), domain="the default selector", equality=_SAME_TESTS)
def the_earlier_column_wins_a_tie(grow: Grow, data: Dataset) -> None:
    """Copies of the features, placed after them, are never tested."""
    copies = [evolve(feature, name=f"copy of {feature.name}") for feature in data.schema.features]
    schema = evolve(data.schema, features=[*data.schema.features, *copies])
    doubled = evolve(data, schema=schema, matrix=np.tile(data.matrix, 2))
    assert _tests(grow(doubled)) == _tests(grow(data))


@law(
    grow,
    st.tuples(
        datasets(_CLASSES, max_rows=30),
        st.sampled_from([gain(gini), information_gain, gain(misclassification)]),
        OPTIONS,
    )
    | st.tuples(datasets(_NUMBERS, max_rows=30), st.just(squared_error), OPTIONS),
    domain="convex criteria",
    equality="==",
)
def a_declared_shortcut_changes_no_tree(
    grow: Grow, data: Dataset, criterion: Any, options: Options
) -> None:
    """A criterion grows the same tree whether or not it is declared convex."""
    undeclared = evolve(criterion, convex=False)
    assert grow(data, criterion=criterion, **options) == grow(data, criterion=undeclared, **options)


def _is_prefix(part: Node, whole: Node) -> bool:
    """Whether each split of one tree is in the same place in another."""
    if not isinstance(part, Split):
        return True
    is_same = isinstance(whole, Split) and part.test == whole.test
    return is_same and all(map(_is_prefix, part.children, whole.children))


@law(
    grow,
    st.tuples(datasets(max_rows=30), st.integers(0, 9), st.integers(2, 8)),
    domain="`max_features` and `random_ties`",
    equality=_SAME_TESTS,
)
def draws_depend_on_seed_and_path_alone(grow: Grow, data: Dataset, seed: int, small: int) -> None:
    """Stopping some nodes changes no random draw at the others."""
    options = {"max_features": 2, "selector": random_ties, "seed": seed}
    assert _is_prefix(
        grow(data, min_samples_split=small, **options).root, grow(data, **options).root
    )


def _wide_table(seed: int) -> Dataset:
    """A table with enough cells to be shared among threads."""
    random = np.random.default_rng(seed)
    matrix = random.integers(0, 50, (4000, 64)).astype(float)
    matrix[matrix == 0] = np.nan
    schema = Schema([Continuous(f"x{i}") for i in range(64)])
    return Dataset(schema, matrix, random.normal(size=4000), random.random(4000))


@law(grow, st.tuples(st.integers(0, 3), st.integers(2, 3)), domain="every table", equality="==")
def thread_count_changes_no_tree(grow: Grow, seed: int, count: int) -> None:
    """One thread grows the tree that several do."""
    with threads(1):
        alone = grow(_wide_table(seed), max_depth=3)
    with threads(count):
        assert grow(_wide_table(seed), max_depth=3) == alone
