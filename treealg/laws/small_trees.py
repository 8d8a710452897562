"""Laws of `best_trees`, `distil` and `shrink`."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from hypothesis import strategies as st

from treealg.algebra.refitting import refit
from treealg.core.nodes import Node, walk
from treealg.core.paths import with_paths
from treealg.core.recursion import fold
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.laws.invariance import OPTIONS, Options
from treealg.laws.law import law
from treealg.learners.best_trees import BestTrees, best_trees
from treealg.learners.distil import distil
from treealg.learners.shrinkage import shrink
from treealg.pruning.risks import risks
from treealg.strategies import datasets

type Search = Callable[..., BestTrees]
type Make = Callable[..., Tree]

_TABLES = st.tuples(datasets(max_rows=12), OPTIONS.map(lambda o: {**o, "max_leaf_nodes": 6}))
_ROUNDING = "within 1e-9 of the root's risk"


def _subtrees(tree: Tree, data: Dataset, most: int) -> list[tuple[int, float]]:
    """The leaves and the risk of each rooted subtree with at most so many leaves."""
    nodes = list(walk(tree))
    cost = dict(zip(map(id, nodes), risks(tree, nodes, data=data).tolist()))

    def at(node: Node, below: Sequence[list[Any]]) -> list[Any]:
        splits = [tuple(map(sum, zip(*parts))) for parts in product(*below)] if below else []
        return [(1, cost[id(node)]), *(split for split in splits if split[0] <= most)]

    return fold(tree, at)


def _risk(tree: Tree, data: Dataset) -> float:
    nodes = list(walk(tree))
    return float(risks(tree, nodes, data=data)[[not node.children for node in nodes]].sum())


@law(best_trees, _TABLES, domain="every table", equality=_ROUNDING)
def width_one_prunes_optimally(best_trees: Search, data: Dataset, options: Options) -> None:
    """With `width=1`, no subtree of the greedy tree has less risk in as few leaves."""
    best = best_trees(data, **options)
    unlimited: Options = {**options, "max_leaf_nodes": None}
    subtrees = _subtrees(grow(data, **unlimited), data, 6)
    for size in range(1, 7):
        tree, least = best.at(n_leaves=size), min(risk for n, risk in subtrees if n <= size)
        assert tree.n_leaves <= size
        assert abs(_risk(tree, data) - least) <= 1e-9 * subtrees[0][1]


@law(best_trees, _TABLES, domain="every table", equality=_ROUNDING)
def more_width_or_leaves_is_never_worse(
    best_trees: Search, data: Dataset, options: Options
) -> None:
    """The risk of the best tree never rises with the `width`, or with the leaves it may have."""
    searches = [best_trees(data, width=width, **options) for width in (1, (2, 2))]
    table = np.array([[_risk(b.at(n_leaves=n), data) for n in (1, 2, 3, 6)] for b in searches])
    assert max(np.diff(table, axis=0).max(), np.diff(table).max()) <= 1e-9 * table[0, 0]


@law(
    distil,
    st.tuples(datasets(max_rows=8), st.integers(0, 99)),
    domain="every table, and any teacher that ignores the order of the rows",
    equality="==",
)
def distil_counts_real_rows_in_any_order(distil: Make, data: Dataset, seed: int) -> None:
    """A distilled tree's summaries are those of the real rows, whose order changes nothing."""
    teacher = grow(data)
    shuffled = data.take(np.random.default_rng(seed).permutation(len(data)))
    tree, other = (distil(rows, teacher=teacher, max_depth=1) for rows in (data, shuffled))
    counted: list[Any] = [list(walk(each)) for each in (tree, refit(tree, data=data))]
    assert tree == other
    assert all(np.isclose(a.summary.rows, b.summary.rows) for a, b in zip(*counted))


@law(
    shrink,
    st.tuples(datasets(extremes=False), st.sampled_from([0, 0.5, 30])),
    domain="grown trees",
    equality="within 1e-9",
)
def shrinking_damps_each_step(shrink: Make, data: Dataset, strength: float) -> None:
    """The root keeps its value, and each step below is divided by 1 + strength / parent's rows."""
    tree = grow(data)
    old: dict[Any, Any] = dict(with_paths(tree.root))
    new: dict[Any, Any] = dict(with_paths(shrink(tree, strength=strength).root))
    assert np.allclose(new[()].value, old[()].value, 0, 1e-9)
    for path in old.keys() - {()}:
        rows = old[path[:-1]].summary.weight / data.mean_weight
        before, after = (np.subtract(at[path].value, at[path[:-1]].value) for at in (old, new))
        assert np.allclose(after, before / (1 + strength / rows), 0, 1e-9)
