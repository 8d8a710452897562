"""`grow`: from data to a tree, under any six parts."""

from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack, cast

import numpy as np
from attrs import evolve, fields_dict

from treealg.core.best_first import best_first
from treealg.core.levels import without_levels
from treealg.core.nodes import Node, walk
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.core.walks import cut, parents_of
from treealg.criteria.resolving import CriterionLike, resolve
from treealg.criteria.statistics import Statistics
from treealg.data.costs import Loss, Priors, with_costs
from treealg.data.dataset import Dataset, require_dataset
from treealg.growth.assembly import assemble
from treealg.growth.codes import level_codes, unseen_levels
from treealg.growth.contest import Selector
from treealg.growth.engine import Parts, grow_layers
from treealg.growth.layer import roots
from treealg.growth.limits import Limits, Stop
from treealg.growth.routings import RoutingLike, as_routing
from treealg.growth.selectors import highest
from treealg.growth.splitters import MaxFeatures, SplitterLike, share_out
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import BadTypeError, require_number, unknown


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
    settings = cast(Settings, {name: value for name, value in locals().items() if name != "data"})
    return grow_together(data, [None], **settings)[0]


def grow_together(
    data: Dataset, weightings: Sequence[Floats | None], **given: Unpack[Settings]
) -> list[Tree]:
    """The tree that `grow` finds under each weighting of the rows, or under the data's own.

    A row of weight 0 is absent, so a weighting can be a fold or a bootstrap sample. The trees
    share one sort, and the fixed cost of each depth.
    """
    settings = cast(Settings, grow.__kwdefaults__) | given
    if unknown_names := given.keys() - Settings.__annotations__:
        raise unknown("setting", min(unknown_names), Settings.__annotations__)
    samples = [data if weights is None else evolve(data, weights=weights) for weights in weightings]
    for sample in samples:
        require_dataset(sample)
    samples = [with_costs(s, priors=settings["priors"], loss=settings["loss"]) for s in samples]
    data, criterion, statistics = resolve(samples[0], settings["criterion"], settings["statistics"])
    seed, max_leaves = settings["seed"], settings["max_leaf_nodes"]
    require_number("seed", seed := 0 if seed is None else seed, whole=True)
    selector, limits = _selector(settings["selector"]), _limits(settings)
    splitters = share_out(data.schema, settings["splitter"], settings["max_features"])
    parts = Parts(
        statistics, splitters, criterion, selector, as_routing(settings["routing"]), limits
    )
    codes, weights = level_codes(data), [sample.weights for sample in samples]
    layers = grow_layers(data, codes, parts, roots(data, weights, seed, max_leaves))
    nodes, gains = assemble(data.schema, layers)
    found = nodes[: len(samples)]
    if max_leaves is not None:
        gain_of = dict(zip(map(id, nodes), gains.tolist()))
        found = [_best_first(root, gain_of, max_leaves) for root in found]
    trees = [Tree(data.schema, root) for root in found]
    if codes:
        unseen = (unseen_levels(data.schema, codes, w, splitters.subset_columns) for w in weights)
        trees = list(map(without_levels, trees, unseen))
    return list(map(known_valid, trees))


def _selector(selector: Selector) -> Selector:
    if not callable(selector):
        raise BadTypeError(
            f"A selector is a function of a Contest, such as highest, not {selector!r}."
        )
    return selector


def _limits(settings: Settings) -> Limits:
    return Limits(**{name: settings[name] for name in fields_dict(Limits)})  # type: ignore[literal-required]


def _best_first(root: Node, gain_of: Mapping[int, float], max_leaves: int) -> Node:
    nodes = list(walk(root))
    gains = np.array([gain_of[id(node)] for node in nodes])
    return cut(root, nodes, best_first(parents_of(nodes), gains, max_leaves))
