"""`grow`: from data to a tree, under any six parts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import replace
from functools import partial
from typing import Any, TypedDict, Unpack, cast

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
from treealg.growth.codes import LevelCodes, level_codes, unseen_levels
from treealg.growth.contest import Selector
from treealg.growth.engine import Grown, Parts, grow_layers
from treealg.growth.junctions import Junctions, RoutingRule, WithSurrogates
from treealg.growth.layer import roots
from treealg.growth.limits import Limits, Stop
from treealg.growth.monotonic import Monotonic, constrain, unsigned
from treealg.growth.order import sort_table
from treealg.growth.routings import RoutingLike, as_routing, branch, learned
from treealg.growth.selectors import highest
from treealg.growth.splitters import MaxFeatures, SplitterLike, share_out
from treealg.growth.state import State
from treealg.runtime.arrays import Array, Floats
from treealg.runtime.errors import BadTypeError, require_number, unknown
from treealg.runtime.records import record

_LIMITS = tuple(fields_dict(Limits))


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
    state: State | None
    monotonic: Monotonic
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
    state: State | None = None,
    monotonic: Monotonic = None,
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

    With `monotonic={name: 1}` a number, or the share of the second of two classes, never falls as
    that feature rises, and with -1 it never rises. A `state` is handed from each node to its
    children, for the other parts to read.

    After one sort, each depth takes time linear in its rows times the features.
    `grow(data, max_depth=d) == truncate(grow(data), max_depth=d)`.

    >>> print(ta.grow(ta.datasets.tax(), max_depth=1))
    Cheat  [10 rows: 7 No, 3 Yes]
    |-- MaritalStatus in {Single, Divorced} -> No  [6 rows: 3 No, 3 Yes]
    |-- MaritalStatus = Married -> No  [4 rows: 4 No]
    """
    settings = locals()
    return grow_together(settings.pop("data"), [None], **settings)[0]


def grow_together(
    data: Dataset, weightings: Sequence[Floats | None], **given: Unpack[Settings]
) -> list[Tree]:
    """The tree that `grow` finds under each weighting of the rows, or under the data's own.

    A row of weight 0 is absent, so a weighting can be a fold or a bootstrap sample. The trees
    share one sort, and the fixed cost of each depth.
    """
    samples = [data if weights is None else evolve(data, weights=weights) for weights in weightings]
    for sample in samples:
        require_dataset(sample)
    priors, loss = given.pop("priors", None), given.pop("loss", None)
    samples = [with_costs(sample, priors=priors, loss=loss) for sample in samples]
    grower, weights = Grower.of(samples[0], given), [sample.weights for sample in samples]
    trees = grower.trees(weights, [grower.seed] * len(weights))
    return list(map(partial(_without_unseen, grower), trees, weights))


def _without_unseen(grower: Grower, tree: Tree, weights: Floats) -> Tree:
    """The tree without the levels that none of its rows had, where only subsets would list them."""
    schema = grower.data.schema
    if not grower.codes or not (unseen := unseen_levels(schema, grower.codes, weights)):
        return tree
    names = {schema.names[column] for column in grower.parts.splitters.subset_columns}
    dropped = {name: frozenset(levels) for name, levels in unseen.items() if name in names}
    return known_valid(without_levels(tree, dropped))


@record
class Grower:
    """A table and the parts to grow its trees with: all that is worked out once for many trees.

    `order` is that of the whole table, once it is `presorted`.
    """

    data: Dataset
    settings: Settings
    parts: Parts
    codes: LevelCodes | None
    seed: int
    order: Array | None = None

    @staticmethod
    def of(data: Dataset, given: Settings) -> Grower:
        """The grower for some of `grow`'s settings, checked. Any costs are in the data already."""
        settings = cast(Settings, grow.__kwdefaults__) | given
        if unknown_names := given.keys() - Settings.__annotations__:
            raise unknown("setting", min(unknown_names), Settings.__annotations__)
        data, criterion, statistics = resolve(data, settings["criterion"], settings["statistics"])
        seed = 0 if settings["seed"] is None else settings["seed"]
        require_number("seed", seed, whole=True)
        selector, limits = _selector(settings["selector"]), _limits(settings)
        splitters = share_out(data.schema, settings["splitter"], settings["max_features"])
        routing = as_routing(settings["routing"])
        places_gaps = routing in (learned, branch) and bool(np.isnan(data.matrix).any())
        constraints = settings["state"], settings["monotonic"]
        data, criterion, state, signed = constrain(data, criterion, statistics, *constraints)
        if signed:
            splitters = splitters.without_sums_of(signed, data.schema)
            routing = routing if routing in (learned, branch) else partial(_blind, signed, routing)
        rules = statistics, splitters, criterion, selector, routing, limits
        parts = Parts(*rules, state, places_gaps)
        return Grower(data, given, parts, level_codes(data), seed)

    def __reduce__(self) -> tuple[Any, ...]:
        return Grower.of, (self.data, self.settings)  # Settings pickle, where parts may not.

    def presorted(self) -> Grower:
        """The grower with its table sorted, so that no later tree has to."""
        return replace(self, order=sort_table(self.data)) if self.order is None else self

    def trees(self, weightings: Sequence[Floats], seeds: Sequence[int]) -> list[Tree]:
        """A tree for each weighting of the rows, with its own seed."""
        first = roots(self.data, weightings, seeds, self.parts.limits.max_leaf_nodes, self.order)
        layers = grow_layers(self.data, self.codes, self.parts, first)
        del first  # Its rows would otherwise stay in memory to the end.
        return self.assembled(layers, len(seeds))

    def assembled(self, layers: Iterable[Grown], count: int) -> list[Tree]:
        """The trees in the layers that grew from so many roots."""
        nodes, gains = assemble(self.data.schema, layers)
        found, max_leaves = nodes[:count], self.parts.limits.max_leaf_nodes
        if max_leaves is not None:
            gain_of = {id(split): gain for split, gain in gains}
            found = [_best_first(root, gain_of, max_leaves) for root in found]
        return [known_valid(Tree(self.data.schema, root)) for root in found]


def _blind(signed: Collection[str], routing: RoutingRule, junctions: Junctions) -> Any:
    """A routing, less any surrogates that read these features."""
    if not isinstance(given := routing(junctions), WithSurrogates):
        return given
    return given._replace(surrogates=[unsigned(own, signed) for own in given.surrogates])


def _selector(selector: Selector) -> Selector:
    if not callable(selector):
        raise BadTypeError(
            f"A selector is a function of a Contest, such as highest, not {selector!r}."
        )
    return selector


def _limits(settings: Settings) -> Limits:
    return Limits(**{name: settings[name] for name in _LIMITS})  # type: ignore[literal-required]


def _best_first(root: Node, gain_of: Mapping[int, float], max_leaves: int) -> Node:
    nodes = list(walk(root))
    gains = np.array([gain_of.get(id(node), 0.0) for node in nodes])
    return cut(root, nodes, best_first(parents_of(nodes), gains, max_leaves))
