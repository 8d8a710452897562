"""`grow`: from data to a tree, under any six parts."""

from typing import TypedDict

import numpy as np

from treealg.core.best_first import best_first
from treealg.core.nodes import walk
from treealg.core.recursion import run
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.core.walks import cut, parents_of
from treealg.criteria.resolving import CriterionLike, resolve
from treealg.criteria.statistics import Statistics
from treealg.data.costs import Loss, Priors, with_costs
from treealg.data.dataset import Dataset
from treealg.growth.batch import Batch
from treealg.growth.contest import Selector
from treealg.growth.engine import Recipe, grow_batch
from treealg.growth.limits import Limits, Stop
from treealg.growth.routings import RoutingLike, as_routing
from treealg.growth.selectors import highest
from treealg.growth.splitters import MaxFeatures, SplitterLike, share_out
from treealg.runtime.errors import BadTypeError, require_number


class Settings(TypedDict, total=False):
    """The settings of `grow`, which the learners that are built on it pass on."""

    criterion: CriterionLike | None
    statistics: Statistics | None
    splitter: SplitterLike
    selector: Selector
    routing: RoutingLike
    stop: Stop | None
    max_depth: int | None
    min_samples_split: float
    min_samples_leaf: float
    min_gain: float | None
    max_leaf_nodes: int | None
    max_features: MaxFeatures
    priors: Priors
    loss: Loss
    seed: int | None


def grow(
    data: Dataset,
    *,
    criterion: CriterionLike | None = None,
    statistics: Statistics | None = None,
    splitter: SplitterLike = None,
    selector: Selector = highest,
    routing: RoutingLike = "fractional",
    stop: Stop | None = None,
    max_depth: int | None = None,
    min_samples_split: float = 2,
    min_samples_leaf: float = 1,
    min_gain: float | None = None,
    max_leaf_nodes: int | None = None,
    max_features: MaxFeatures = None,
    priors: Priors = None,
    loss: Loss = None,
    seed: int | None = None,
) -> Tree:
    """Grow a tree until its leaves are pure, no test divides them, or a limit says stop.

    By default that is Gini gain or squared error, with thresholds and binary subsets, and no
    pruning. `splitter` is one splitter or several, and features of the kinds that they leave get
    the default ones. Sizes count rows and fractions of rows, never weights, and two branches must
    reach `min_samples_leaf` in rows whose value is known. A split needs a score of at least
    `min_gain`. `max_leaf_nodes` keeps the splits that gain most, best first. `max_features` is a
    number, a share, "sqrt" or "log2" of the features, drawn at each node from those that vary
    there. With no `seed`, draws are those of seed 0. `priors` and `loss` are as in `with_costs`.

    After one sort, each depth takes time linear in its rows times the features.
    `grow(data, max_depth=d) == truncate(grow(data), max_depth=d)`.

    >>> print(ta.grow(ta.datasets.tax(), max_depth=1))
    Cheat  [10 rows: 7 No, 3 Yes]
    |-- MaritalStatus in {Single, Divorced} -> No  [6 rows: 3 No, 3 Yes]
    |-- MaritalStatus = Married -> No  [4 rows: 4 No]
    """
    data, criterion, statistics = resolve(
        with_costs(data, priors=priors, loss=loss), criterion, statistics
    )
    seed = 0 if seed is None else seed
    require_number("seed", seed, whole=True)
    if not callable(selector):
        raise BadTypeError(
            f"A selector is a function of a Contest, such as highest, not {selector!r}."
        )
    limits = Limits(max_depth, min_samples_split, min_samples_leaf, min_gain, stop)
    if max_leaf_nodes is not None:
        require_number("max_leaf_nodes", max_leaf_nodes, 1, whole=True)
        limits = limits.no_deeper_than(max_leaf_nodes - 1)
    splitters = share_out(data.schema, splitter, max_features)
    recipe = Recipe(data, statistics, splitters, criterion, selector, as_routing(routing), limits)
    grown = run(grow_batch(recipe, Batch.root(data, seed, max_leaf_nodes)))
    root = grown.nodes[0]
    if max_leaf_nodes is not None:
        gains = {id(split): gain for batch in grown.gains for split, gain in zip(*batch)}
        nodes = list(walk(root))
        worths = np.array([gains.get(id(node), 0.0) for node in nodes])
        root = cut(root, nodes, best_first(parents_of(nodes), worths, max_leaf_nodes))
    return known_valid(Tree(data.schema, root))
