"""Laws of pruning. Error here is summed over leaves, each row counting by its fraction."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from attrs import evolve
from hypothesis import strategies as st

from treealg.core.nodes import Node, Split, as_leaf, with_children
from treealg.core.paths import Path, with_paths
from treealg.core.tree import Tree
from treealg.core.validity import first_fault
from treealg.data.dataset import Dataset
from treealg.growth.grow import grow
from treealg.inference.flow import flow
from treealg.laws.law import law
from treealg.learners.id3 import id3
from treealg.pruning.path import pruning_path
from treealg.pruning.pessimistic import prune_pessimistic
from treealg.pruning.pruners import prune_cost_complexity, prune_reduced_error
from treealg.pruning.smoothing import smooth
from treealg.pruning.truncation import truncate
from treealg.strategies import datasets, schemas, trees

type Pruner = Callable[[Tree, Dataset], Tree]


@st.composite
def grown(draw: st.DrawFn, task: Any = "classification", max_depth: int | None = None) -> Any:
    """A grown tree and the data that it was grown on."""
    data = draw(datasets(schemas(task=task), extremes=False))
    learner = draw(st.sampled_from([grow, id3] if data.schema.classes else [grow]))
    routing = draw(st.sampled_from(["fractional", "majority", "surrogate", "branch"]))
    return learner(data, routing=routing, max_depth=max_depth), data


@st.composite
def trees_and_data(draw: st.DrawFn, task: Any = "classification", max_depth: int = 3) -> Any:
    """A grown or a generated tree, and other data under its schema."""
    schema = draw(schemas(task=task))
    if draw(st.booleans()):
        tree = grow(draw(datasets(schema, extremes=False)), max_depth=max_depth)
    else:
        tree = draw(trees(schema, max_depth=max_depth))
    return tree, draw(datasets(schema, extremes=False))


def reduced_error(tree: Tree, data: Dataset) -> Tree:
    """`prune_reduced_error` as a pruner."""
    return prune_reduced_error(tree, validation=data)


def _with_raising(tree: Tree, data: Dataset) -> Tree:
    return prune_pessimistic(tree, data=data)


def node_errors(tree: Tree, data: Dataset) -> dict[Path, float]:
    """The loss of each node's own prediction on its rows."""
    errors, flows = {}, flow(tree, data)
    for path, node in with_paths(tree.root):
        rows, classes = flows[path].rows, tree.schema.classes
        if classes:
            losses = data.y[rows] != classes.index(tree.schema.label(node.value))
        else:
            losses = (data.y[rows] - node.value) ** 2
        errors[path] = float((losses * data.weights[rows] * flows[path].fractions).sum())
    return errors


def leaf_error(tree: Tree, data: Dataset) -> float:
    """The leaves' errors, added up."""
    errors = node_errors(tree, data)
    return sum(errors[path] for path, node in with_paths(tree.root) if not node.children)


def is_rooted_subtree(small: Node, large: Node) -> bool:
    """Whether one tree is the other with some of its splits made leaves."""
    if not isinstance(small, Split):
        return small == as_leaf(large)
    return (
        isinstance(large, Split)
        and evolve(small, children=()) == evolve(large, children=())
        and len(small.children) == len(large.children)
        and all(map(is_rooted_subtree, small.children, large.children))
    )


def rooted_subtrees(node: Node) -> Iterator[Node]:
    """Every way to make some splits leaves."""
    yield as_leaf(node)
    if node.children:
        for children in itertools.product(*map(rooted_subtrees, node.children)):
            yield with_children(node, children)


@law(reduced_error, grown(), domain="grown classification trees", equality="==")
def pruning_gives_a_valid_tree_that_is_no_larger(pruner: Pruner, tree: Tree, data: Dataset) -> None:
    """A pruned tree is valid, has its source's schema, and has no more leaves."""
    pruned = pruner(tree, data)
    assert isinstance(pruned, Tree), f"the pruner returned {pruned!r}"
    assert first_fault(pruned) is None, first_fault(pruned)
    assert pruned.schema == tree.schema
    assert pruned.n_leaves <= tree.n_leaves, f"{tree}\nbecame\n{pruned}"


@law(reduced_error, grown(), domain="grown classification trees", equality="==")
def pruning_is_idempotent(pruner: Pruner, tree: Tree, data: Dataset) -> None:
    """Pruning twice with the same data is pruning once."""
    once = pruner(tree, data)
    twice = pruner(once, data)
    assert twice == once, f"pruned once:\n{once}\ntwice:\n{twice}"


@law(reduced_error, grown(), domain="pruners that do not raise subtrees", equality="==")
def pruning_gives_a_rooted_subtree(pruner: Pruner, tree: Tree, data: Dataset) -> None:
    """A pruned tree is its source with some splits made leaves, and nothing else changed."""
    pruned = pruner(tree, data)
    assert is_rooted_subtree(pruned.root, tree.root), f"{tree}\nbecame\n{pruned}"


def _is_made_from(small: Node, large: Node) -> bool:
    """Whether one tree's tests are the other's, with some splits cut and some passed over."""
    if not isinstance(small, Split):
        return True
    if not isinstance(large, Split):
        return False
    is_kept = small.test == large.test and all(map(_is_made_from, small.children, large.children))
    return is_kept or any(_is_made_from(small, child) for child in large.children)


@law(_with_raising, grown(), domain="grown classification trees", equality="within 1e-9")
def pruning_only_cuts_or_raises(pruner: Pruner, tree: Tree, data: Dataset) -> None:
    """A pruned tree is a rooted subtree, but for raised branches, which are refitted."""
    pruned = pruner(tree, data)
    if not is_rooted_subtree(pruned.root, tree.root):
        assert _is_made_from(pruned.root, tree.root), f"it has new tests:\n{pruned}"
        flows = flow(pruned, data)
        for path, node in with_paths(pruned.root):
            rows, fractions = flows[path].rows, flows[path].fractions
            counts = np.bincount(data.y[rows], data.weights[rows] * fractions, len(tree.root.value))
            fault = f"the node at {path} is neither as it was nor fitted to its rows:\n{pruned}"
            assert node.summary and np.allclose(node.summary.sums, counts, 1e-9, 1e-9), fault
            assert np.allclose(np.multiply(node.value, counts.sum()), counts, 1e-9, 1e-9), fault


PRUNER_LAWS = (
    pruning_gives_a_valid_tree_that_is_no_larger,
    pruning_is_idempotent,
    pruning_only_cuts_or_raises,
)


@law(
    reduced_error,
    trees_and_data(None),
    domain="error summed over leaves, which is `predict`'s on complete rows only",
    equality="within 1e-9",
)
def reduced_error_pruning_never_raises_validation_error(
    pruner: Pruner, tree: Tree, data: Dataset
) -> None:
    """The validation error of the pruned tree is at most that of its source."""
    assert leaf_error(pruner(tree, data), data) <= leaf_error(tree, data) + 1e-9


@law(pruning_path, trees_and_data(None), domain="every tree", equality="==")
def the_pruning_path_is_nested(path_of: Callable[..., Any], tree: Tree, data: Dataset) -> None:
    """Alphas strictly rise from 0, and each member is a smaller rooted subtree of the last."""
    path = path_of(tree, data=data)
    members = list(path)
    assert path.alphas[0] == 0 and all(a < b for a, b in itertools.pairwise(path.alphas))
    assert [member.n_leaves for member in members] == list(path.leaves)
    assert members[-1].n_leaves == 1 and is_rooted_subtree(members[0].root, tree.root)
    for larger, smaller in itertools.pairwise(members):
        assert smaller.n_leaves < larger.n_leaves and is_rooted_subtree(smaller.root, larger.root)


def count_subtrees(node: Node) -> int:
    """How many rooted subtrees there are."""
    return 1 + math.prod(map(count_subtrees, node.children)) if node.children else 1


@st.composite
def _trees_and_risks(draw: st.DrawFn) -> tuple[Tree, Callable[[Node], float]]:
    """Small trees, with whole risks that tie often, may be negative and may rise at a split."""
    tree, _ = draw(trees_and_data(None).filter(lambda case: count_subtrees(case[0].root) < 200))
    risks = {id(node): draw(st.integers(-2, 9)) for _, node in with_paths(tree.root)}
    return tree, lambda node: risks[id(node)]


@law(pruning_path, _trees_and_risks(), domain="any risk, even a negative one", equality="==")
def each_member_of_the_path_is_optimal(
    path_of: Callable[..., Any], tree: Tree, risk: Callable[[Node], float]
) -> None:
    """At any alpha, the path gives the smallest of all the subtrees with the least cost."""

    def total(small: Node, large: Node) -> tuple[float, int]:
        parts = [total(*pair) for pair in zip(small.children, large.children)] or [(risk(large), 1)]
        return sum(risk for risk, _ in parts), sum(leaves for _, leaves in parts)

    path = path_of(tree, risk=risk)
    subtrees = [(*total(root, tree.root), root) for root in rooted_subtrees(tree.root)]
    for alpha in (*path.alphas, *(np.arange(24) / 4 + 0.01)):
        _, _, best = min(subtrees, key=lambda s: (round(s[0] + alpha * s[1], 9), s[1]))
        assert path.at(alpha).root == best
        assert prune_cost_complexity(tree, alpha=alpha, risk=risk).root == best


@law(truncate, st.tuples(datasets(), st.integers(0, 3)), domain="every dataset", equality="==")
def growing_to_a_depth_is_truncating(
    truncate: Callable[..., Tree], data: Dataset, depth: int
) -> None:
    """`grow(data, max_depth=d) == truncate(grow(data), max_depth=d)`."""
    assert grow(data, max_depth=depth) == truncate(grow(data), max_depth=depth)


@law(
    truncate,
    st.tuples(datasets(gaps=False), st.integers(1, 6)),
    domain="complete data; with gaps, a score counts the known rows only",
    equality="==",
)
def growing_to_a_leaf_count_is_truncating(
    truncate: Callable[..., Tree], data: Dataset, leaves: int
) -> None:
    """`grow(data, max_leaf_nodes=n) == truncate(grow(data), max_leaf_nodes=n)`."""
    assert grow(data, max_leaf_nodes=leaves) == truncate(grow(data), max_leaf_nodes=leaves)


@law(smooth, grown(), domain="grown classification trees", equality="within 1e-12")
def smoothing_keeps_the_counts(smooth: Callable[..., Tree], tree: Tree, data: Dataset) -> None:
    """Smoothing changes no summary, gives every class some probability, and `m=0` undoes it."""
    smoothed = smooth(tree)
    for (_, old), (_, new), (_, undone) in zip(
        *(with_paths(t.root) for t in (tree, smoothed, smooth(smoothed, m=0))), strict=True
    ):
        assert new.summary == old.summary
        assert min(new.value) > 0 and math.isclose(sum(new.value), 1)
        assert np.allclose(undone.value, old.value, rtol=0, atol=1e-12)
