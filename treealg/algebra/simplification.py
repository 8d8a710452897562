"""The same predictions from fewer nodes."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from attrs import evolve, field, frozen
from toolz import groupby

from treealg.algebra.restriction import complete
from treealg.core.conditions import Region
from treealg.core.lowering import checked, in_form_of
from treealg.core.nodes import Leaf, Node, Split, Summary, with_children
from treealg.core.outputs import By, answers, output_of
from treealg.core.plain import Value, plain
from treealg.core.recursion import Recursion, each, run
from treealg.core.regions import heirs, reach, regrouped
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import known_valid


def simplify(tree: Tree, *, by: By = "value", include_missing: bool = True) -> Tree:
    """Drop the tests that cannot fail and merge equal branches, changing no prediction.

    `by="label"` also merges leaves that only share a label, and keeps the labels of rows that
    are not divided. `include_missing=False` also drops what only rows with gaps can tell apart.
    Where equal branches of a split that refuses gaps merge, a gap gets their answer, as it would
    under any routing. A merged node has its parent's summary. Takes about linear time, never adds
    a leaf, and `simplify(simplify(tree)) == simplify(tree)`.

    >>> data = ta.dataset({"x": [1] * 3 + [0] * 7, "y": list("baa" + "baaaaaa")}, target="y")
    >>> ta.simplify(ta.grow(data)).n_leaves
    2
    >>> print(ta.simplify(ta.grow(data), by="label"))
    y -> a  [10 rows: 8 a, 2 b]
    """
    root, schema = checked(tree).root, tree.schema
    shapes = _Shapes(answers(schema, by), include_missing)
    region = {} if include_missing else complete(schema, [root])
    return in_form_of(
        tree, known_valid(Tree(schema, run(_simplified(schema, shapes, root, region))[0]))
    )


@frozen
class _Shapes:
    """A number for each distinct subtree, so that comparing two takes one step."""

    answer: Callable[[Value], Value]
    include_missing: bool
    numbers: dict[Hashable, int] = field(factory=dict)

    def of(self, node: Node, children: Sequence[int] = ()) -> int:
        if isinstance(node, Leaf):
            key: Hashable = (self.answer(node.value),)
        else:
            key = (node.test, self.include_missing and node.routing, *children)
        return self.numbers.setdefault(key, len(self.numbers))


def _simplified(
    schema: Schema, shapes: _Shapes, node: Node, region: Region
) -> Recursion[tuple[Node, int]]:
    if not isinstance(node, Split):
        return node, shapes.of(node)
    children: list[Node | None] = [None] * len(node.children)
    shape_of: dict[int, int] = {}
    for branch, part in enumerate(reach(node, region)):
        if part is not None:
            simpler = yield _simplified(schema, shapes, node.children[branch], part)
            children[branch], shape_of[branch] = simpler
    if not shape_of:  # Only gaps come here, and the split stays to refuse them.
        return node, shapes.of(node, [-id(node)])
    firsts: dict[int, int] = {}
    twins = [firsts.setdefault(shape_of.get(b, -1), b) for b in range(len(children))]
    places = heirs(node, children, twins)
    for heir, branches in groupby(places.__getitem__, shape_of).items():
        if len(branches) > 1:
            children[heir] = yield _pooled(schema, shapes, [children[b] for b in branches])
    merged, kept = regrouped(node, children, places), [shape_of[b] for b in dict.fromkeys(places)]
    if len(kept) > 1:
        return merged, shapes.of(merged, kept)
    if len(shape_of) > 1 and node.summary:
        merged = evolve(merged, summary=node.summary)
    return merged, kept[0]


def _pooled(schema: Schema, shapes: _Shapes, twins: Sequence[Node]) -> Recursion[Node]:
    """One of several subtrees of the same shape, with the data of them all."""
    first, summaries = twins[0], [twin.summary for twin in twins if twin.summary]
    if len(summaries) < len(twins) or len({len(summary.sums) for summary in summaries}) > 1:
        return first
    below = zip(*(twin.children for twin in twins))
    children = yield from each(_pooled(schema, shapes, nodes) for nodes in below)
    weights, values = [s.weight for s in summaries], [twin.value for twin in twins]
    sums = [sum(totals) for totals in zip(*(summary.sums for summary in summaries))]
    value, output = first.value, output_of(schema, values)
    if len(set(values)) > 1 and any(weights) and output in ("distribution", "number"):
        mean = np.average(values, axis=0, weights=weights)
        if output == "number" and sums:  # The last sum is the squared error about the value.
            sums[-1] += float((np.square(np.subtract(values, mean)).T * weights).sum())
        # Near a tie, the mean of two distributions may round to another label than theirs.
        if children or shapes.answer(plain(mean)) == shapes.answer(value):
            value = mean
    summary = Summary(sum(s.rows for s in summaries), sum(weights), sums)
    return evolve(with_children(first, children), value=value, summary=summary)
