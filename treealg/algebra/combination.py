"""One tree for a function of several trees' values."""

from collections.abc import Callable, Sequence
from itertools import chain, count

from attrs import evolve

from treealg.algebra.alignment import common_levels, refusing, shared_schema, widened
from treealg.algebra.editing import derived, require_function
from treealg.core.conditions import Region
from treealg.core.lowering import checked
from treealg.core.nodes import Leaf, Node, Split, splits_of, with_children
from treealg.core.plain import Value
from treealg.core.regions import Division, reach, regrouped, unfold_within
from treealg.core.schema import Discrete, Feature, Schema
from treealg.core.tree import Tree
from treealg.core.validity import known_valid, require_value
from treealg.runtime.errors import BadValueError, BudgetError, require_number

MAX_LEAVES = 200_000


def combine(
    f: Callable[..., Value],
    *trees: Tree,
    include_missing: bool = True,
    max_leaves: int = MAX_LEAVES,
) -> Tree:
    """The tree that predicts `f(a(row), b(row), ...)`, where `f` takes each tree's value.

    If every split moves rows whole, that holds for every row. Otherwise, or with
    `include_missing=False`, it holds for complete rows, and the result refuses a row whose gap it
    meets. Features are matched by name. The leaves can number the product of the trees', and
    more than `max_leaves` are refused. Some row reaches each leaf, except that surrogates and
    linear tests can hide that none does.

    >>> schema = ta.Schema([ta.Continuous("x")])
    >>> step = lambda t: ta.Tree(schema, ta.Split(ta.Threshold("x", t), [ta.Leaf(0), ta.Leaf(t)]))
    >>> print(ta.combine(max, step(2), step(1)))
    y
    |-- x <= 2
    |   |-- x <= 1 -> 0
    |   |-- x > 1 -> 1
    |-- x > 2 -> 2
    """
    require_function(f, "combine(f, a, b)")
    require_number("max_leaves", max_leaves, 1, whole=True)
    schema, roots = _aligned(require_trees(trees), include_missing)
    leaves = count(1)

    def ask(nodes: Sequence[Node], region: Region) -> Division[Sequence[Node]]:
        """Ask the test of the first tree that still divides the region."""
        nodes, reaches = zip(*(_first_open(node, region) for node in nodes))
        values = [node.value for node in nodes]
        parts, split = next(((p, n) for p, n in zip(reaches, nodes) if p), ([], None))
        if not isinstance(split, Split):
            if next(leaves) > max_leaves:
                raise _too_many(max_leaves)
            return Leaf(require_value(f(*values))), ()
        value = None if None in values else require_value(f(*values))
        below = (n.children if _asks_as(n, split) else [n] * len(parts) for n in nodes)
        return Split(split.test, split.children, split.routing, value), zip(zip(*below), parts)

    return known_valid(Tree(derived(schema), unfold_within(roots, {}, ask, _joined)))


def _joined(node: Node, children: Sequence[Node | None]) -> Node:
    """A split that loses no branch stays even if it has only one, since it refuses gaps."""
    alive = [child for child in children if child]
    return with_children(node, alive) if len(alive) == len(children) else regrouped(node, children)


def require_trees(trees: Sequence[Tree]) -> list[Tree]:
    """One or more trees, checked."""
    if not trees or isinstance(trees[0], list | tuple):
        raise BadValueError(
            "Give one or more trees, each as an argument. For a list, write *trees."
        )
    return list(map(checked, trees))


def _aligned(trees: Sequence[Tree], include_missing: bool) -> tuple[Schema, Sequence[Node]]:
    """One schema for the trees, and their roots under it."""
    schema = shared_schema([tree.schema for tree in trees])
    splits = [splits_of(tree.root) for tree in trees]
    if include_missing and all(s.routing.whole_branch is not None for s in chain(*splits)):
        return schema, [widened(tree.root, schema) for tree in trees]
    tested = [{split.test.subject for split in own} for own in splits]

    def known_to_all(feature: Feature) -> Feature:
        """A level that is missing to a tree that tests it must be missing to the result."""
        testers = [tree.schema for tree, names in zip(trees, tested) if feature.name in names]
        if not isinstance(feature, Discrete) or not testers:
            return feature
        common = common_levels(feature.name, testers)
        return evolve(feature, levels=[level for level in feature.levels if level in common])

    schema = evolve(schema, features=map(known_to_all, schema.features))
    return schema, [refusing(tree.root, schema) for tree in trees]


def _first_open(node: Node, region: Region) -> tuple[Node, list[Region | None]]:
    """The first node down from here that the region does not settle, and its children's parts."""
    while isinstance(node, Split):
        parts = reach(node, region)
        reached = [child for child, part in zip(node.children, parts) if part]
        # A split with one child still refuses gaps, unless a test above it has.
        if len(reached) > 1 or (node.test.subject not in region and len(parts) == 1):
            return node, parts
        node = (reached or node.children)[0]  # Linear tests can leave a region with no rows.
    return node, []


def _asks_as(node: Node, split: Split) -> bool:
    """Whether a node sends every row as the split does. Regions alone cannot tell of surrogates."""
    return isinstance(node, Split) and (node.test, node.routing) == (split.test, split.routing)


def _too_many(max_leaves: int) -> BudgetError:
    return BudgetError(
        f"The combined tree needs more than max_leaves={max_leaves:,}. Raise that, or prune the "
        "trees first. If they have surrogates, include_missing=False needs far fewer."
    )
