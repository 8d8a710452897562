"""Laws that the engine gives what `treealg.reference`, the specification, gives."""

from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg import reference
from treealg.core.nodes import Node, Split
from treealg.core.tree import Tree
from treealg.criteria.candidates import Candidates
from treealg.criteria.criterion import Criterion
from treealg.criteria.gains import denoised, gain
from treealg.criteria.row_loss import row_loss
from treealg.criteria.statistics import Sample, Statistics
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.growth.selectors import random_ties
from treealg.growth.subsets import subsets
from treealg.inference.prediction import predict, predict_proba
from treealg.laws.law import law
from treealg.learners.c45 import c45
from treealg.learners.cart import cart
from treealg.learners.id3 import id3
from treealg.runtime.arrays import TIE, Array, Floats, first_best
from treealg.strategies import datasets, noisy_datasets, rows, schemas, trees

type Learner = Callable[..., Tree]
type Options = dict[str, Any]

_SAME = "the same tests and surrogates; numbers to 1e-9"
_CLASSES = datasets(schemas(task="classification")) | noisy_datasets(
    task="classification", max_rows=30
)
_NUMBERS = datasets(schemas(task="regression")) | noisy_datasets(task="regression", max_rows=30)
_SMALL_NOISY = noisy_datasets(min_rows=15, max_rows=30)


def _options(**choices: list[Any]) -> st.SearchStrategy[Options]:
    return st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in choices.items()})


_LIMITS = _options(
    splitter=["multiway", subsets(exhaustive=2), subsets(trust_order=True)],
    selector=[random_ties],
    max_depth=[4, 2],
    min_samples_split=[0, 3, 4.5],
    min_samples_leaf=[0, 1.5, 2, 3],
    min_gain=[0, 1e-6, 0.02],
    max_leaf_nodes=[9, 4],
    max_features=[2, "sqrt", 0.7],
    seed=[1, 2],
)


def assert_same_tree(found: Tree, specified: Tree) -> None:
    """Two trees have the same schema, tests and surrogates, and numbers that agree to 1e-9."""
    assert found.schema == specified.schema
    _assert_same_node(found.root, specified.root, ())


def _assert_same_node(found: Node, specified: Node, path: tuple[int, ...]) -> None:
    def exact(node: Node) -> object:
        return isinstance(node, Split) and (node.test, node.routing.surrogates, len(node.children))

    def numbers(node: Node) -> list[Any]:
        assert node.summary is not None
        shares = node.routing.shares if isinstance(node, Split) else ()
        return [node.value, shares, node.summary.rows, node.summary.weight, node.summary.sums]

    assert exact(found) == exact(specified), f"At {path}: {exact(found)}, not {exact(specified)}."
    for own, wanted in zip(numbers(found), numbers(specified)):
        # A sum that is 0 but for rounding is measured against the node's other sums.
        noise = 1e-12 * np.abs(wanted).max(initial=1)
        is_same = np.shape(own) == np.shape(wanted) and np.allclose(own, wanted, TIE, noise)
        assert is_same, f"At {path}: {own}, not {wanted}."
    for branch, pair in enumerate(zip(found.children, specified.children)):
        _assert_same_node(*pair, (*path, branch))


@law(grow, st.tuples(datasets() | _SMALL_NOISY, _LIMITS), domain="every table", equality=_SAME)
def grow_is_the_reference(grow: Learner, data: Dataset, options: Options) -> None:
    """`grow` gives the reference's tree, under any splitters, limits and random draws."""
    assert_same_tree(grow(data, **options), reference.grow(data, **options))


@law(id3, st.tuples(_CLASSES, _LIMITS), domain="classes", equality=_SAME)
def id3_is_the_reference(id3: Learner, data: Dataset, options: Options) -> None:
    """`id3` gives the reference's tree."""
    assert_same_tree(id3(data, **options), reference.id3(data, **options))


@law(
    c45,
    st.tuples(
        noisy_datasets(task="classification"),
        _options(
            confidence=[0.1, 0.5],
            min_samples_leaf=[1],
            routing=["fractional", "majority", "surrogate", "branch"],
        ),
    ),
    domain="noisy tables, on which subtrees are raised",
    equality=_SAME,
)
def c45_is_the_reference(c45: Learner, data: Dataset, options: Options) -> None:
    """`c45` gives the reference's tree, raised subtrees included."""
    assert_same_tree(c45(data, **options), reference.c45(data, **options))


@law(
    cart,
    st.tuples(
        noisy_datasets(),
        st.sampled_from([{"cp": 0.02}, {"folds": 2}, {"folds": 3, "rule": "1se", "seed": 1}]),
    ),
    domain="noisy tables, on which surrogates place gaps",
    equality=_SAME,
)
def cart_is_the_reference(cart: Learner, data: Dataset, options: Options) -> None:
    """`cart` gives the reference's tree, at a given price or at the cross-validated one."""
    options = {"max_depth": 3} | options
    assert_same_tree(cart(data, **options), reference.cart(data, **options))


@law(
    grow,
    st.tuples(datasets() | _SMALL_NOISY, st.sampled_from([None, "multiway"])),
    domain='every table; for "refuse", its complete rows',
    equality=_SAME,
)
def each_routing_is_the_reference(grow: Learner, data: Dataset, splitter: str | None) -> None:
    """Under each routing, `grow` gives the reference's tree."""
    complete = data.take(~np.isnan(data.matrix).any(1))
    for routing in ("fractional", "majority", "surrogate", "learned", "branch", "refuse"):
        table = complete if routing == "refuse" else data
        options: Options = {"routing": routing, "splitter": splitter, "max_depth": 2}
        if table.weights.any():
            assert_same_tree(grow(table, **options), reference.grow(table, **options))


def _cubic(p: Floats) -> Floats:
    impurity: Floats = 1 - (p**3).sum(-1)
    return impurity


def _weight_and_total(sample: Sample) -> Floats:
    return np.column_stack([np.ones(len(sample.y)), sample.y])


def _shrunken_mean(sums: Floats) -> Floats:
    mean: Floats = sums[..., 1] / (sums[..., 0] + 1)
    return mean


def _boosting_gain(candidates: Candidates) -> Floats:
    after, before = (s[..., 1] * _shrunken_mean(s) for s in (candidates.branches, candidates.known))
    return denoised(after.sum(-1) - before, before)


def _weighted_range(y: Floats, weights: Floats) -> Floats:
    losses: Floats = (np.maximum.accumulate(y) - np.minimum.accumulate(y)) * weights.cumsum()
    return losses


def _midrange(y: Floats, weights: Floats) -> float:
    return float(y.min() + y.max()) / 2


_BOOSTING = Criterion(_boosting_gain, Statistics(_weight_and_total, _shrunken_mean))


@law(
    grow,
    st.tuples(_CLASSES, st.just(gain(_cubic)))
    | st.tuples(_NUMBERS, st.sampled_from([_BOOSTING, row_loss(_weighted_range, _midrange)])),
    domain="an undeclared impurity, a score on statistics of its own, and a loss on rows",
    equality=_SAME,
)
def an_own_criterion_is_the_reference(grow: Learner, data: Dataset, criterion: Any) -> None:
    """Under a user's criterion, on sums or on rows, `grow` gives the reference's tree."""
    options = {"criterion": criterion, "max_depth": 3}
    assert_same_tree(grow(data, **options), reference.grow(data, **options))


def _fewest_gaps(contest: Any) -> Array:
    """The feature that is known for the most weight, where a positive target counts twice."""
    sample = contest.sample
    is_known = ~np.isnan(sample.data.matrix[sample.rows])
    evidence = sample.node_mean(is_known * (1 + (sample.y > 0))[:, None])
    return first_best(np.where(contest.scores > -np.inf, evidence, -1))


@law(grow, st.tuples(datasets() | _SMALL_NOISY), domain="every table", equality=_SAME)
def a_selector_of_rows_is_the_reference(grow: Learner, data: Dataset) -> None:
    """Under a user's selector that reads `contest.sample`, `grow` gives the reference's tree."""
    options: Options = {"selector": _fewest_gaps, "max_depth": 3}
    assert_same_tree(grow(data, **options), reference.grow(data, **options))


@law(
    predict,
    schemas().flatmap(lambda schema: st.tuples(trees(schema, linear=True), rows(schema))),
    domain="every tree",
    equality="labels exactly; numbers to 1e-9",
)
def prediction_is_the_reference(predict: Callable[..., Array], tree: Tree, table: Any) -> None:
    """`predict` and `predict_proba` give the reference's answers."""
    found, specified = predict(tree, table), reference.predict(tree, table)
    assert (found.shape, found.dtype) == (specified.shape, specified.dtype)
    if tree.schema.classes:
        assert found.tolist() == specified.tolist()
        found, specified = predict_proba(tree, table), reference.predict_proba(tree, table)
    assert np.allclose(found, specified, TIE, 1e-12)
