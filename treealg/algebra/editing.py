"""Changing a tree's values, and cutting and joining its branches."""

from collections.abc import Callable, Sequence

from attrs import evolve

from treealg.algebra.alignment import all_features, shared_schema
from treealg.algebra.refusals import without_value
from treealg.algebra.widening import widened
from treealg.core.estimand import common_estimand
from treealg.core.lowering import checked, value_transformation, with_leaves
from treealg.core.nodes import (
    Leaf,
    Node,
    Split,
    leaves_of,
    refuse_ensemble,
    walk,
    with_children,
    with_value,
)
from treealg.core.outputs import output_of
from treealg.core.paths import Address, locate
from treealg.core.plain import Value
from treealg.core.recursion import fold
from treealg.core.rules import rule_test
from treealg.core.schema import Schema
from treealg.core.tree import Tree
from treealg.core.validity import known_valid, require_value, valid_tree
from treealg.runtime.errors import BadTypeError, BadValueError, listed


@value_transformation
def map_leaves(tree: Tree, f: Callable[[Value], Value]) -> Tree:
    """The tree with `f(value)` for each value, those that splits hold for pruning included.

    Tests, routing and summaries stay. One call for each node.
    `map_leaves(map_leaves(tree, f), g) == map_leaves(tree, lambda v: g(f(v)))`.

    >>> tree = ta.id3(ta.datasets.play_tennis(), max_depth=1)
    >>> [leaf.value for leaf in ta.map_leaves(tree, lambda p: p[0]).root.children]
    [0.4, 1.0, 0.6]
    """
    require_function(f, "map_leaves(tree, f)")

    def mapped(node: Node, children: Sequence[Node]) -> Node:
        value = None if children and node.value is None else require_value(f(node.value))
        return with_value(node, children, value, node.summary)

    return Tree(derived(tree.schema), fold(tree, mapped))


def derived(schema: Schema) -> Schema:
    """The schema of a tree whose values a function has changed."""
    return schema.estimating(evolve(schema.estimand, derived=True))


def require_function(f: object, call: str) -> None:
    """Refuse anything but a function of values."""
    if not callable(f):
        raise BadTypeError(f"`f` must be a function, not {type(f).__name__}. Write {call}.")


def substitute(tree: Tree, f: Callable[[Value], Tree | Node]) -> Tree:
    """The tree with each leaf replaced by the tree `f(value)`, or a node under its own schema.

    The result has the features of all, and predicts what the new trees do. The old splits keep
    their values only if those are still of that kind.

    >>> data = ta.datasets.play_tennis()
    >>> stump = ta.id3(data, max_depth=1)
    >>> ta.substitute(stump, lambda p: ta.Leaf(p) if max(p) == 1 else stump).n_leaves
    7
    """
    tree = checked(tree)
    require_function(f, "substitute(tree, f)")
    old = leaves_of(tree.root)
    own = derived(tree.schema)
    new = [_as_tree(own, f(leaf.value)) for leaf in old]
    schemas = list({id(part.schema): part.schema for part in new}.values())
    schema = evolve(shared_schema(schemas), features=all_features([tree.schema, *schemas]))
    values = [leaf.value for part in new for leaf in leaves_of(part.root)]
    kinds = output_of(tree.schema, [leaf.value for leaf in old]), output_of(schema, values)
    root = tree.root
    if schema.classes != tree.schema.classes or kinds[0] != kinds[1]:
        root = fold(root, lambda n, below: without_value(with_children(n, below)))
    elif root.children:
        schema = schema.estimating(common_estimand([tree.schema.estimand, schema.estimand]))
    return _under(schema, with_leaves(root, [part.root for part in new]), [tree.schema, *schemas])


def _as_tree(schema: Schema, part: Tree | Node) -> Tree:
    refuse_ensemble(part)
    if not isinstance(part, Tree | Leaf | Split):
        raise BadTypeError(
            f"A branch must be a Tree, a Split or a Leaf, not {part!r}. Write Leaf({part!r})."
        )
    return checked(part if isinstance(part, Tree) else Tree(schema, part))


def _under(schema: Schema, root: Node, sources: Sequence[Schema]) -> Tree:
    """Nodes from trees with these schemas, as a tree with the features and levels of all."""
    is_wider = any(source.features != schema.features for source in sources)
    return known_valid(Tree(schema, widened(root, schema) if is_wider else root))


def subtree(tree: Tree, at: Address) -> Tree:
    """The tree that starts at a node, given by its path or by the values that lead to it.

    `graft(tree, at, subtree(tree, at)) == tree`. In a rule tree, the path `(i,)` is a rule.

    >>> print(ta.subtree(ta.id3(ta.datasets.play_tennis()), {"Outlook": "Rain"}))
    PlayTennis  [5 rows: 3 Yes, 2 No]
    |-- Wind = Weak -> Yes  [3 rows: 3 Yes]
    |-- Wind = Strong -> No  [2 rows: 2 No]
    """
    _, nodes = locate(_addressed(tree, at), at)
    return known_valid(Tree(tree.schema, nodes[-1]))


def _addressed(tree: Tree, at: Address) -> Tree:
    """The form of a tree that an address refers to. Only ordinary splits can be led by values."""
    return valid_tree(tree) if isinstance(at, Sequence) else checked(tree)


def graft(tree: Tree, at: Address, branch: Tree | Node) -> Tree:
    """The tree with another in place of a node. It shares every node that is off the path.

    The branch may bring new features. The nodes above it keep their values and summaries, which
    `refit` renews; the pruners and `importance` count from the leaves, or ask for `data=`.
    `subtree(graft(tree, at, branch), at) == branch`.

    >>> tree = ta.id3(ta.datasets.play_tennis())
    >>> ta.graft(tree, {"Outlook": "Rain"}, ta.Leaf([0.5, 0.5])).n_leaves
    4
    """
    path, nodes = locate(_addressed(tree, at), at)
    if not path and isinstance(branch, Tree) and branch.schema == tree.schema:
        return valid_tree(branch)
    new = _as_tree(tree.schema, branch)
    node, schema = new.root, shared_schema([tree.schema, new.schema])
    if path and rule_test(nodes[0]) and (node.children or schema != tree.schema):
        raise BadValueError(
            "A rule ends in a Leaf under the tree's own schema. To graft anything else, make an "
            "ordinary tree first: graft(from_rules(tree), ...)."
        )
    if path:
        _require_like_its_siblings(schema, node, nodes[-2], path[-1])
    else:
        schema = schema.estimating(new.schema.estimand)
    for parent, child in zip(nodes[-2::-1], path[::-1]):
        siblings = parent.children
        node = with_children(parent, [*siblings[:child], node, *siblings[child + 1 :]])
    return _under(schema, node, [tree.schema, new.schema])


def _require_like_its_siblings(schema: Schema, new: Node, parent: Node, place: int) -> None:
    """Among values of another kind, `predict` would no longer read distributions as classes."""
    old, given = (
        next(node.value for node in walk(root) if isinstance(node, Leaf))
        for root in (parent.children[place - 1], new)
    )
    if [output_of(schema, [value]) for value in (old, given)].count("distribution") == 1:
        raise BadValueError(
            f"The tree's leaves hold values such as {old!r}, and the branch's {given!r}. Give both "
            f"a share for each of the classes {listed(schema.classes or ())}, or else neither."
        )
