"""One tree for a function of several trees' values."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, count
from operator import is_not

from attrs import evolve, frozen

from treealg.algebra.alignment import common_levels, refusing, shared_schema
from treealg.algebra.editing import derived, require_function
from treealg.algebra.probing import has_more_cells
from treealg.algebra.refusals import firm_refusal
from treealg.algebra.widening import knowing_all_levels, widened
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

    def build(trees: Sequence[Tree]) -> Tree:
        product = product_of(trees, include_missing, max_leaves)
        return known_valid(Tree(product.schema, product.of(f, product.roots)))

    return on_all_levels(build, trees, include_missing)


@frozen
class Product:
    """Trees under one schema, ready to be laid over one another.

    `drops_routing` says that the roots refuse gaps which the trees themselves would answer.
    """

    schema: Schema
    roots: Sequence[Node]
    drops_routing: bool
    max_leaves: int

    def of(self, f: Callable[..., Value], roots: Sequence[Node]) -> Node:
        """The nodes that predict `f` of what these do."""
        leaves = count(1)

        def ask(nodes: Sequence[Node], region: Region) -> Division[Sequence[Node]]:
            """Ask the test of the first tree that still divides the region."""
            nodes, reaches = zip(*(_first_open(node, region) for node in nodes))
            values = [node.value for node in nodes]
            parts, split = next(((p, n) for p, n in zip(reaches, nodes) if p), ([], None))
            if not isinstance(split, Split):
                if next(leaves) > self.max_leaves:
                    raise _too_many(self.max_leaves)
                return Leaf(require_value(f(*values))), ()
            value = None if None in values else require_value(f(*values))
            routing = firm_refusal(split) if self.drops_routing and value is None else split.routing
            below = (n.children if _asks_as(n, split) else [n] * len(parts) for n in nodes)
            return Split(split.test, split.children, routing, value), zip(zip(*below), parts)

        return unfold_within(roots, {}, ask, _joined)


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


def _is_exact(trees: Sequence[Tree], include_missing: bool) -> bool:
    """Whether the trees' combination answers rows with gaps."""
    splits = (split for tree in trees for split in splits_of(tree.root))
    return include_missing and all(split.routing.whole_branch is not None for split in splits)


def on_all_levels(
    build: Callable[[Sequence[Tree]], Tree], trees: Sequence[Tree], include_missing: bool
) -> Tree:
    """`build(trees)`, which also answers for levels that only some of them know, if that fits.

    The narrower result comes first, since it refuses a forest before any tree is widened.
    """
    trees = require_trees(trees)
    narrow = build(trees)
    if len({tree.schema.features for tree in trees}) > 1 and not _is_exact(trees, include_missing):
        wider = knowing_all_levels(trees)
        if any(map(is_not, wider, trees)):
            with suppress(BudgetError):
                return build(wider)
    return narrow


def product_of(
    trees: Sequence[Tree], include_missing: bool = True, max_leaves: int = MAX_LEAVES
) -> Product:
    """The trees under one schema, unless they are already seen to need too many leaves."""
    require_number("max_leaves", max_leaves, 1, whole=True)
    trees = require_trees(trees)
    schema = shared_schema([tree.schema for tree in trees])
    splits = [splits_of(tree.root) for tree in trees]
    is_exact = _is_exact(trees, include_missing)
    if not is_exact:
        schema = _known_to_all(schema, trees, splits)

    @cache
    def aligned(position: int) -> Tree:
        root = trees[position].root
        return known_valid(Tree(schema, (widened if is_exact else refusing)(root, schema)))

    if has_more_cells(map(aligned, range(len(trees))), max_leaves):
        raise _too_many(max_leaves)
    drops_routing = not is_exact and any(split.routing.shares for split in chain(*splits))
    return Product(
        derived(schema), [aligned(i).root for i in range(len(trees))], drops_routing, max_leaves
    )


def _known_to_all(schema: Schema, trees: Sequence[Tree], splits: Sequence[list[Split]]) -> Schema:
    """A level that is missing to a tree that tests it must be missing to the result."""
    tested = [{split.test.subject for split in own} for own in splits]

    def narrower(feature: Feature) -> Feature:
        testers = [tree.schema for tree, names in zip(trees, tested) if feature.name in names]
        if not isinstance(feature, Discrete) or not testers:
            return feature
        common = common_levels(feature.name, testers)
        return evolve(feature, levels=[level for level in feature.levels if level in common])

    return evolve(schema, features=map(narrower, schema.features))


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
