"""Pessimistic pruning with subtree raising, on a batch of subtrees at a time."""

import numpy as np
from attrs import evolve, frozen

from treealg.core.nodes import Split, walk
from treealg.core.recursion import unfold
from treealg.core.tree import Tree
from treealg.data.dataset import Dataset
from treealg.inference.frontier import Frontier, descend
from treealg.pruning.draft import Draft
from treealg.pruning.pessimism import SLACK, Estimate, pessimist
from treealg.pruning.risks import count_classes
from treealg.runtime.arrays import Floats, Ints, starts_of


def can_raise(tree: Tree, data: Dataset) -> bool:
    """Whether every split can take every row, as a raised one may have to."""
    refusing = (n for n in walk(tree.root) if isinstance(n, Split) and not n.routing.shares)
    columns = {tree.schema.columns[name] for split in refusing for name in split.test.features}
    return not np.isnan(data.matrix[:, list(columns)]).any()


@frozen(eq=False)
class _Batch:
    """Nodes of the draft with their rows. Those in a subtree that was raised are refitted."""

    nodes: Ints
    frontier: Frontier
    is_raised: bool = False
    has_pruned_children: bool = False

    def take(self, nodes: Ints) -> "_Batch":
        frontier = self.frontier.take(nodes)[0]
        return _Batch(self.nodes[nodes], frontier, self.is_raised, self.has_pruned_children)


def prune_and_raise(tree: Tree, data: Dataset, confidence: float) -> Tree:
    """`prune_pessimistic` for a checked tree and data under its schema."""
    estimate = pessimist(tree.schema, confidence, 1 / data.mean_weight)
    draft = Draft(tree, data)

    def step(batch: _Batch) -> tuple[None, list[_Batch]]:
        return None, (_decide if batch.has_pruned_children else _open)(draft, estimate, batch)

    for _ in descend(_Batch(np.array([0]), Frontier.of(data.weights.nonzero()[0])), step):
        pass
    return Tree(tree.schema, unfold(0, draft.node))


def _open(draft: Draft, estimate: Estimate, batch: _Batch) -> list[_Batch]:
    """Estimate each node's errors as a leaf. Next come the splits' children, then the splits."""
    nodes = batch.nodes
    draft.fit(nodes, batch.frontier, batch.is_raised)
    draft.errors[nodes] = estimate(draft.counts[nodes], draft.labels[nodes])
    if not draft.n_children[nodes].any():
        return []
    splits = batch.take(draft.n_children[nodes].nonzero()[0])
    children = _Batch(
        *draft.divide(splits.nodes, splits.frontier, batch.is_raised), batch.is_raised
    )
    return [children, evolve(splits, has_pruned_children=True)]


def _decide(draft: Draft, estimate: Estimate, batch: _Batch) -> list[_Batch]:
    """Each split stays, becomes a leaf, or gives way to its heaviest child, to be pruned again."""
    splits, children = batch.nodes, draft.children(batch.nodes)
    widths, rows = draft.n_children[splits], draft.counts[children].sum(-1) / draft.data.mean_weight
    firsts = starts_of(widths)[:-1]
    heaviest = children[_heaviest(rows, firsts, widths)]

    as_leaf = draft.errors[splits]
    as_subtree = np.add.reduceat(draft.errors[children], firsts)
    as_branch = _errors_if_raised(draft, estimate, _Batch(heaviest, batch.frontier))
    is_cut = as_leaf <= np.minimum(as_subtree, as_branch) + SLACK
    raised = (~is_cut & (as_branch <= as_subtree + SLACK)).nonzero()[0]

    draft.errors[splits] = np.where(is_cut, as_leaf, as_subtree)
    draft.n_children[splits[is_cut]] = 0
    draft.replace(splits[raised], heaviest[raised])
    return [_Batch(splits[raised], batch.frontier.take(raised)[0], True)] if len(raised) else []


def _heaviest(rows: Floats, firsts: Ints, widths: Ints) -> Ints:
    """Each split's heaviest child; the last of them, on a tie."""
    is_most = rows >= np.maximum.reduceat(rows, firsts).repeat(widths) - 1e-6
    return np.maximum.reduceat(np.arange(len(rows)) * is_most, firsts)


def _errors_if_raised(draft: Draft, estimate: Estimate, roots: _Batch) -> Floats:
    """Each subtree's estimated errors on its parent's rows, were it refitted to them."""
    subtree_of = np.empty(len(draft.original), np.int64)
    subtree_of[roots.nodes] = np.arange(len(roots.nodes))

    def count_leaves(batch: _Batch) -> tuple[tuple[Ints, Floats], list[_Batch]]:
        nodes, widths = batch.nodes, draft.n_children[batch.nodes]
        leaves = (widths == 0).nonzero()[0]
        found = nodes[leaves], count_classes(draft.data, batch.frontier, leaves)
        if len(leaves) == len(nodes):
            return found, []
        below = _Batch(*draft.try_dividing(nodes, batch.frontier))
        subtree_of[below.nodes] = subtree_of[nodes].repeat(widths)
        return found, [below]

    leaves, counts = map(np.concatenate, zip(*descend(roots, count_leaves)))
    errors = estimate(counts, draft.data.schema.choose(counts[:, :-1]))
    return np.bincount(subtree_of[leaves], errors, len(roots.nodes)).astype(float)
