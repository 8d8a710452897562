"""A tree: a root, and the schema that gives its tests and values their meaning."""

from collections.abc import Callable
from typing import Any

from attrs import field, frozen

from treealg.core.nodes import Leaf, Node, Split, levels, refuse_ensemble, walk
from treealg.core.schema import Schema
from treealg.runtime.errors import BadTypeError, require_type
lazy from treealg.core.ensemble import Model
lazy from treealg.pickles import reduce_tree
lazy from treealg.render.svg import to_svg
lazy from treealg.render.text import to_text


@frozen(getstate_setstate=False)
class Tree:
    """An immutable decision tree. `==` is the same structure; `print` gives an outline.

    >>> schema = ta.Schema([ta.Continuous("age")], target="adult", classes=["no", "yes"])
    >>> tree = ta.Tree(schema, ta.Split(ta.Threshold("age", 17), [ta.Leaf("no"), ta.Leaf("yes")]))
    >>> print(tree)
    adult
    |-- age <= 17 -> no
    |-- age > 17 -> yes
    >>> tree.n_leaves, tree.depth
    (2, 1)
    """

    schema: Schema
    root: Node
    _memo: dict[object, Any] = field(factory=dict, init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        require_type("schema", self.schema, Schema, "Write Tree(schema, root).")
        if not isinstance(self.root, Leaf | Split):
            raise BadTypeError(f"A tree's root is a Leaf or a Split, not {self.root!r}.")

    @property
    def n_leaves(self) -> int:
        """The number of leaves, empty ones included."""
        return sum(not node.children for node in walk(self.root))

    @property
    def depth(self) -> int:
        """The number of tests on the longest path."""
        return sum(1 for _ in levels(self.root)) - 1

    def __str__(self) -> str:
        # Python and notebooks ask the tree itself, so here, and for pickle, the core reaches up.
        return to_text(self)

    def _repr_svg_(self) -> str:
        return str(to_svg(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        # A notebook saves text beside the picture, and a large tree's repr runs to megabytes.
        printer.text(to_text(self, max_depth=5))

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_tree(self)


def require_tree(tree: object) -> None:
    """Refuse anything but a Tree as a function's first argument."""
    refuse_ensemble(tree)
    require_type("tree", tree, Tree, "The tree comes first, as in predict(tree, table).")


def memoised[M: Model, T](model: M, derive: Callable[[M], T]) -> T:
    """`derive(model)`, worked out once in the life of a tree or an ensemble."""
    if not hasattr(model, "_memo"):
        require_tree(model)
    if derive not in model._memo:
        model._memo[derive] = derive(model)
    derived: T = model._memo[derive]
    return derived


def remembering[M: Model, T](tree: M, derive: Callable[[M], T], derived: T) -> M:
    """A tree that has just been built, with what its builder knows `derive(tree)` to be."""
    tree._memo[derive] = derived
    return tree
