"""The same predictions from fewer nodes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import cast

import numpy as np
from attrs import define, evolve, field
from toolz import groupby

from treealg.algebra.refusals import standing
from treealg.algebra.restriction import complete, fold_within
from treealg.core.lowering import transformation
from treealg.core.nodes import Leaf, Node, Split, Summary
from treealg.core.outputs import By, answers, output_of
from treealg.core.plain import Value, plain
from treealg.core.recursion import unfold
from treealg.core.regions import heirs, regrouped
from treealg.core.schema import Schema
from treealg.core.tree import Tree


@transformation
def simplify(tree: Tree, *, by: By = "value", include_missing: bool = True) -> Tree:
    """Drop the tests that cannot fail and merge equal branches, changing no prediction.

    `by="label"` also merges leaves that only share a label, and keeps the labels of rows that
    are not divided. `include_missing=False` also drops what only rows with gaps can tell apart.
    A gap that the result of `combine` refuses stays refused, unless `include_missing=False`.
    A merged node has its parent's summary. Takes about linear time, never adds a leaf, and
    `simplify(simplify(tree)) == simplify(tree)`.

    >>> data = ta.dataset({"x": [1] * 3 + [0] * 7, "y": list("baa" + "baaaaaa")}, target="y")
    >>> ta.simplify(ta.grow(data)).n_leaves
    2
    >>> print(ta.simplify(ta.grow(data), by="label"))
    y -> a  [10 rows: 8 a, 2 b]
    """
    region = {} if include_missing else complete(tree.schema, [tree.root])
    merge = partial(_merged, tree.schema, _Shapes(answers(tree.schema, by), include_missing))
    return Tree(tree.schema, fold_within(tree.root, region, merge)[0])


type _Shaped = tuple[Node, int]
"""A subtree, and its number among the `_Shapes`."""


@define
class _Shapes:
    """Numbers the distinct subtrees as it meets them, so that comparing two takes one step."""

    answer: Callable[[Value], Value]
    include_missing: bool
    numbers: dict[Hashable, int] = field(factory=dict)

    def of(self, node: Node, children: Sequence[int | None]) -> int:
        if isinstance(node, Leaf):
            key: Hashable = (self.answer(node.value),)
        else:
            key = (node.test, self.include_missing and node.routing, *children)
        return self.numbers.setdefault(key, len(self.numbers))


def _merged(
    schema: Schema, shapes: _Shapes, node: Node, below: list[_Shaped | None], refuses: bool
) -> _Shaped:
    """A node over its simplified children, less the dead ones, and with equal ones as one."""
    if not below:  # A leaf, or a split that only gaps reach, which stays to refuse them.
        return node, shapes.of(node, [-id(node)])
    assert isinstance(node, Split)
    children = [child[0] if child else None for child in below]
    shape_of = {branch: child[1] for branch, child in enumerate(below) if child}
    every = list(map(shape_of.get, range(len(below))))
    firsts: dict[int | None, int] = {}
    twins = [firsts.setdefault(shape, branch) for branch, shape in enumerate(every)]
    places = heirs(node, children, twins)
    if refuses and len(set(places)) == 1:
        return standing(node, children), shapes.of(node, every)
    for heir, branches in groupby(places.__getitem__, shape_of).items():
        if len(branches) > 1:
            alike = cast(Sequence[Node], [children[branch] for branch in branches])
            children[heir] = unfold(alike, partial(_pooled, schema, shapes))
    merged, kept = regrouped(node, children, places), [shape_of[b] for b in dict.fromkeys(places)]
    if len(kept) > 1:
        return merged, shapes.of(merged, kept)
    if len(shape_of) > 1 and node.summary:
        merged = evolve(merged, summary=node.summary)
    return merged, kept[0]


def _pooled(
    schema: Schema, shapes: _Shapes, twins: Sequence[Node]
) -> tuple[Node, Iterable[Sequence[Node]]]:
    """One of several nodes of the same shape, with the data of them all, and the twins below."""
    first, summaries = twins[0], [twin.summary for twin in twins if twin.summary]
    if not 1 < len(twins) == len(summaries) or len({len(s.sums) for s in summaries}) > 1:
        return first, zip(first.children)
    weights, values = [s.weight for s in summaries], [twin.value for twin in twins]
    sums = [sum(totals) for totals in zip(*(summary.sums for summary in summaries))]
    value, output = first.value, output_of(schema, values)
    if len(set(values)) > 1 and any(weights) and output in ("distribution", "number"):
        mean = np.average(values, axis=0, weights=weights)
        if output == "number" and sums:  # The last sum is the squared error about the value.
            sums[-1] += float((np.square(np.subtract(values, mean)).T * weights).sum())
        # Near a tie, the mean of two distributions may round to another label than theirs.
        if first.children or shapes.answer(plain(mean)) == shapes.answer(value):
            value = mean
    summary = Summary(sum(s.rows for s in summaries), sum(weights), sums)
    return evolve(first, value=value, summary=summary), zip(*(twin.children for twin in twins))
