"""Laws of optimal trees."""

import functools
from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg.core.schema import Nominal
from treealg.core.tests import LARGEST
from treealg.core.tree import Tree
from treealg.criteria.gains import gain
from treealg.criteria.impurities import Impurity, entropy, gini
from treealg.data.costs import with_costs
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.laws.law import law
from treealg.learners.optimal.learner import optimal, risk_of_leaves
from treealg.runtime.arrays import Flags
from treealg.runtime.errors import BudgetError
from treealg.runtime.threads import threads
from treealg.strategies import datasets, noisy_datasets

type Learner = Callable[..., Tree]
type Task = tuple[Dataset, Impurity | None]

_CLOSE = 1e-9


def _tilted(p: Any) -> Any:
    """A concave impurity that is negative, and differs between pure nodes."""
    return p[..., 0] - (p**3).sum(-1)


@st.composite
def _tasks(draw: st.DrawFn, tables: st.SearchStrategy[Dataset]) -> Task:
    """A table under squared error, errors, a loss matrix or an impurity."""
    data, kind = draw(tables), draw(st.sampled_from([None, "matrix", gini, entropy, _tilted]))
    if not (count := len(data.schema.classes or ())):
        return data, None
    if not isinstance(kind, str):
        return data, kind
    mistakes = st.lists(st.sampled_from([1, 5, 0.3]), min_size=count**2, max_size=count**2)
    loss = np.reshape(draw(mistakes), (count, count)) * (1 - np.eye(count))
    return with_costs(data, loss=loss.tolist()), None


_SMALL = _tasks(datasets(max_rows=12) | noisy_datasets(min_rows=8, max_rows=12))
_ANY = _tasks(datasets() | noisy_datasets(min_rows=20, max_rows=30))
_DEPTHS, _LEAVES = st.sampled_from([2, 3, 1]), st.none() | st.integers(1, 7)
_DOMAIN = "tables with weights, gaps and levels, under each kind of risk"


def _risk(tree: Tree, task: Task) -> float:
    """The risk of the tree's leaves on the rows that it sends to them."""
    return risk_of_leaves(tree, task[1], task[0])


def _divisions(data: Dataset) -> list[Flags]:
    """The rows that each test sends left, with the gaps on either side."""
    found = []
    for feature, x in zip(data.schema.features, data.matrix.T):
        values = np.unique(x[~np.isnan(x)])
        lefts = [x <= value for value in np.minimum([-np.inf, *values], LARGEST)]
        if isinstance(feature, Nominal):
            sizes = range(len(values) + 1)
            lefts = [np.isin(x, some) for size in sizes for some in combinations(values, size)]
        found += [*lefts, *(left | np.isnan(x) for left in lefts)]
    return found


def _least_risk(task: Task, depth: int, leaves: int | None) -> float:
    """The least risk among all trees, with no bound and no shortcut. Sets of rows are bits."""
    data, impurity = task
    tests = {sum(1 << int(row) for row in left.nonzero()[0]) for left in _divisions(data)}

    @functools.cache
    def leaf(rows: int) -> float:
        w, y = data.weights * [rows >> row & 1 for row in range(len(data))], data.y
        if not (count := len(data.schema.classes or ())):
            return float(w @ (y - np.average(y, weights=w)) ** 2)
        counts = np.bincount(y, w, count)
        if impurity:
            return float(w.sum() * impurity(counts / w.sum()))
        return float((counts @ np.array(data.schema.loss or 1 - np.eye(count))).min())

    @functools.cache
    def least(rows: int, depth: int, leaves: int | None) -> float:
        shares = [(None, None)] if leaves is None else [(n, leaves - n) for n in range(1, leaves)]
        lefts = {rows & test for test in tests} - {0, rows} if depth else ()
        splits = (
            least(left, depth - 1, own) + least(rows - left, depth - 1, other)
            for left in lefts
            for own, other in shares
        )
        return min([leaf(rows), *splits])

    everyone = sum(1 << int(row) for row in data.weights.nonzero()[0])
    return least(everyone, depth, leaves) / float(data.weights.sum())


@law(optimal, st.tuples(_SMALL, _DEPTHS, _LEAVES), domain=_DOMAIN, equality="within 1e-9")
def optimal_is_the_best_of_all_trees(
    optimal: Learner, task: Task, depth: int, leaves: int | None
) -> None:
    """The tree keeps its limits, and has the least risk that listing every such tree finds."""
    tree = optimal(task[0], risk=task[1], max_depth=depth, max_leaf_nodes=leaves)
    assert tree.depth <= depth and tree.n_leaves <= (leaves or 2**depth)
    assert abs(_risk(tree, task) - _least_risk(task, depth, leaves)) < _CLOSE


def _at_any_budget(optimal: Learner, task: Task, **settings: Any) -> tuple[Tree, float | None]:
    """The tree, and its lower bound if the budget ran out."""
    try:
        return optimal(task[0], risk=task[1], **settings), None
    except BudgetError as error:
        assert error.risk is not None and abs(error.risk - _risk(error.tree, task)) < _CLOSE
        return error.tree, error.lower_bound


_BUDGETS = st.sampled_from([1, 300, 1000, 3000, 10_000])


@law(
    optimal,
    st.tuples(_ANY, _DEPTHS, _LEAVES, _BUDGETS | st.just(10**8), st.sampled_from([8, 0])),
    domain=f"{_DOMAIN}; any budget; greedy growth with the routing `learned`",
    equality="within 1e-9",
)
def optimal_is_no_worse_than_greedy(
    optimal: Learner, task: Task, depth: int, leaves: int | None, budget: int, exhaustive: int
) -> None:
    """Neither the tree nor the best one so far has more risk than the greedy one of its limits."""
    (data, impurity), limits = task, dict[str, Any](max_depth=depth, max_leaf_nodes=leaves)
    tree, _ = _at_any_budget(optimal, task, budget=budget, exhaustive=exhaustive, **limits)
    greedy = grow(data, criterion=impurity and gain(impurity), routing="learned", **limits)
    assert _risk(tree, task) < _risk(greedy, task) + _CLOSE


@law(
    optimal,
    st.tuples(_ANY, st.integers(0, 2), st.integers(1, 6), _BUDGETS, st.sampled_from([8, 0])),
    domain=_DOMAIN,
    equality="within 1e-9",
)
def more_room_never_makes_optimal_worse(
    optimal: Learner, task: Task, depth: int, leaves: int, budget: int, exhaustive: int
) -> None:
    """One more leaf never raises the risk. Nor does one more level, even out of budget."""

    def risk(depth: int, leaves: int, **more: int) -> float:
        limits = {"max_depth": depth, "max_leaf_nodes": leaves, "exhaustive": exhaustive}
        return _risk(_at_any_budget(optimal, task, **limits, **more)[0], task)

    assert (
        max(risk(depth, leaves + 1), risk(depth + 1, leaves, budget=budget))
        < risk(depth, leaves) + _CLOSE
    )


@law(optimal, st.tuples(_SMALL, _DEPTHS, _LEAVES, _BUDGETS), domain=_DOMAIN, equality="within 1e-9")
def no_tree_is_under_the_lower_bound(
    optimal: Learner, task: Task, depth: int, leaves: int | None, budget: int
) -> None:
    """Out of budget, no tree is under the `lower_bound`. Within it, none is under the result."""
    tree, bound = _at_any_budget(
        optimal, task, max_depth=depth, max_leaf_nodes=leaves, budget=budget
    )
    assert (_risk(tree, task) if bound is None else bound) < _least_risk(
        task, depth, leaves
    ) + _CLOSE


@law(optimal, st.tuples(_ANY, _DEPTHS, _BUDGETS, st.integers(0, 99)), domain=_DOMAIN, equality="==")
def row_order_and_threads_change_no_optimal_tree(
    optimal: Learner, task: Task, depth: int, budget: int, seed: int
) -> None:
    """Neither the tree nor the lower bound depends on the order of the rows, or on the threads."""
    (data, risk), settings = task, {"max_depth": depth, "budget": budget}
    shuffled = data.take(np.random.default_rng(seed).permutation(len(data)))
    with threads(1):
        alone = _at_any_budget(optimal, task, **settings)
    with threads(3):
        assert _at_any_budget(optimal, (shuffled, risk), **settings) == alone
