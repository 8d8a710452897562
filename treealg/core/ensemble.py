"""A sum of trees, kept as its terms."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, get_args, overload

import numpy as np
from attrs import evolve, field, frozen

from treealg.core.estimand import common_estimand
from treealg.core.links import LINKS, Link
from treealg.core.nodes import leaves_of
from treealg.core.outputs import output_of
from treealg.core.plain import as_tuple, plain, plain_tuple
from treealg.core.schema import Discrete, Feature, Schema, as_strict_as, place_unlisted_alike
from treealg.core.tree import Tree, memoised
from treealg.runtime.arrays import Floats
from treealg.runtime.errors import (
    BadTypeError,
    BadValueError,
    counted,
    named,
    require_number,
    require_type,
)
lazy from treealg.pickles import reduce_tree
lazy from treealg.render.text import preview


@frozen(init=False, getstate_setstate=False)
class Ensemble(Sequence[Tree]):
    """A sum of trees, which is also a sequence of them.

    Its `margin` is `offset + weights[0] * trees[0](row) + ...`, and each weight is 1 unless given.
    The trees' values are all numbers, or all tuples of one length, such as distributions. Or,
    given `outputs`, they are numbers, and tree i adds only to position `outputs[i]` of the margin:
    that is boosting with a tree for each class. The `offset` is a number, or one for each position.

    It predicts `link(scale * margin)`. The links are "identity", "logistic", "softmax", "step"
    (1 above 0, or else 0), "exp", "softplus" and "signed_square". If the schema has classes, that
    gives their shares: a single number is the share of the second of two, and under "identity"
    several are scaled to add up to 1.

    The `schema` reads the table and names the classes. Unless given, it has all the features and
    levels of the trees, and the first one's target and classes. A tree may lack some features and
    levels, and such a level is a gap to that tree alone. A slice keeps only some terms of the sum.

    >>> schema = ta.Schema([ta.Continuous("x")])
    >>> step = lambda t: ta.Tree(schema, ta.Split(ta.Threshold("x", t), [ta.Leaf(0), ta.Leaf(1)]))
    >>> model = ta.Ensemble([step(1), step(2)], weights=[10, 5], offset=100)
    >>> ta.predict(model, {"x": [1, 2, 3]}), len(model), model[0] == step(1)
    (array([100., 110., 115.]), 2, True)
    """

    trees: tuple[Tree, ...]
    weights: tuple[float, ...]
    offset: float | tuple[float, ...]
    link: Link
    scale: float
    outputs: tuple[int, ...] | None
    schema: Schema
    _memo: dict[object, Any] = field(factory=dict, init=False, eq=False, repr=False)

    def __init__(
        self,
        trees: Iterable[Tree],
        weights: Iterable[float] | None = None,
        offset: float | Iterable[float] = 0.0,
        link: Link = "identity",
        *,
        scale: float = 1.0,
        outputs: Iterable[int] | None = None,
        schema: Schema | None = None,
    ) -> None:
        trees = _trees(trees)
        weights = _each("weights", [1.0] * len(trees) if weights is None else weights, trees)
        named("link", link, dict.fromkeys(get_args(Link)))
        if (scale := _finite("scale", scale)) <= 0:
            raise BadValueError(f"`scale` must be above 0, not {scale}. Put a sign in the weights.")
        if outputs is not None:
            for output in (outputs := _each("outputs", outputs, trees)):
                require_number("outputs", output, whole=True)
        schema = _schema_of(trees) if schema is None else schema
        require_type("schema", schema, Schema, "Pass a Dataset's, as in schema=data.schema.")
        self.__attrs_init__(
            trees,
            tuple(_finite("weights", weight) for weight in weights),
            _offset(offset),
            link,
            scale,
            outputs,
            schema,
        )

    def __len__(self) -> int:
        return len(self.trees)

    def __iter__(self) -> Iterator[Tree]:
        return iter(self.trees)

    @overload
    def __getitem__(self, at: int) -> Tree: ...
    @overload
    def __getitem__(self, at: slice) -> Ensemble: ...
    def __getitem__(self, at: int | slice) -> Tree | Ensemble:
        if not isinstance(at, slice):
            return self.trees[at]
        outputs = self.outputs and self.outputs[at]
        return evolve(self, trees=self.trees[at], weights=self.weights[at], outputs=outputs)

    @property
    def n_leaves(self) -> int:
        """The number of leaves in all the trees."""
        return sum(tree.n_leaves for tree in self)

    @property
    def depth(self) -> int:
        """The depth of the deepest tree."""
        return max((tree.depth for tree in self), default=0)

    def __str__(self) -> str:
        return preview(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_tree(self)

    def linked(self, margins: Floats) -> Floats:
        """What margins `(rows, outputs)` predict: class shares if there are classes, or numbers."""
        with np.errstate(over="ignore"):
            values = LINKS[self.link](margins * self.scale)
        if self.schema.classes is None:
            return values
        if values.shape[1] < len(self.schema.classes):
            return np.concatenate([1 - values, values], axis=1)
        if self.link == "identity":
            totals = values.sum(1, keepdims=True)
            values /= np.where(totals > 0, totals, 1)
        return values


type Model = Tree | Ensemble


def as_ensemble(model: Model) -> Ensemble:
    """A model as a sum, where a tree is a sum of one."""
    return model if isinstance(model, Ensemble) else memoised(model, _sum_of_one)


def _sum_of_one(tree: Tree) -> Ensemble:
    values = [leaf.value for leaf in leaves_of(tree.root)]
    if tree.schema.classes is None or output_of(tree.schema, values) != "number":
        return Ensemble([tree], schema=tree.schema)
    # Classes say nothing of numbers that a function has put in the place of distributions.
    return Ensemble([tree], schema=Schema(tree.schema.features, tree.schema.target))


def _trees(trees: Iterable[Tree]) -> tuple[Tree, ...]:
    if isinstance(trees, Tree):
        raise BadTypeError("`trees` is a list of trees. For one, write Ensemble([tree]).")
    for tree in (trees := as_tuple(trees)):
        if not isinstance(tree, Tree):
            raise BadTypeError(
                f"An Ensemble's members are Trees, not {type(tree).__name__}. To join ensembles, "
                "list their trees and their weights: Ensemble([*a, *b], a.weights + b.weights)."
            )
    return trees


def _each(name: str, numbers: Iterable[Any], trees: Sequence[Tree]) -> tuple[Any, ...]:
    if len(numbers := plain_tuple(numbers)) != len(trees):
        raise BadValueError(
            f"`{name}` has {counted(len(numbers), 'number')} for {counted(len(trees), 'tree')}. "
            "Give one for each."
        )
    return numbers


def _finite(name: str, number: Any) -> float:
    require_number(name, number, -math.inf)
    if math.isinf(number):
        raise BadValueError(f"`{name}` must be finite, not {number}.")
    return float(number)


def _offset(offset: Any) -> float | tuple[float, ...]:
    if isinstance(offset := plain(offset), Iterable):
        return tuple(_finite("offset", number) for number in offset)
    return _finite("offset", offset)


def _schema_of(trees: Sequence[Tree]) -> Schema:
    if not trees:
        raise BadValueError("An Ensemble of no trees needs schema=, to say what it predicts.")
    schemas = {id(tree.schema): tree.schema for tree in trees}.values()
    by_name: dict[str, list[Feature]] = {}
    for feature in dict.fromkeys(chain.from_iterable(schema.features for schema in schemas)):
        by_name.setdefault(feature.name, []).append(feature)
    estimand = common_estimand(schema.estimand for schema in schemas)
    return evolve(trees[0].schema, features=map(_widest, by_name.values()), estimand=estimand)


def _widest(features: Sequence[Feature]) -> Feature:
    """The feature with the most levels, and after those any that only the others have."""
    discrete = [feature for feature in features if isinstance(feature, Discrete)]
    if len(discrete) < 2:
        return as_strict_as(features[0], features[1:])
    widest = max(discrete, key=lambda feature: len(feature.levels))
    alike = (feature.levels for feature in discrete if place_unlisted_alike(feature, widest))
    return as_strict_as(
        evolve(widest, levels=dict.fromkeys(chain(widest.levels, *alike))), discrete
    )
