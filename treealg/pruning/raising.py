"""Pessimistic pruning with subtree raising, on a batch of subtrees at a time."""

import numpy as np

from treealg.core.nodes import Split, walk
from treealg.core.recursion import Recursion, run
from treealg.core.tree import Tree
from treealg.core.validity import known_valid
from treealg.data.dataset import Dataset
from treealg.inference.frontier import Frontier
from treealg.pruning.draft import Draft
from treealg.pruning.pessimism import SLACK, Estimate, pessimist
from treealg.pruning.risks import count_classes
from treealg.runtime.arrays import Floats, Ints, starts_of


def can_raise(tree: Tree, data: Dataset) -> bool:
    """Whether every split can take every row, as a raised one may have to."""
    refusing = (n for n in walk(tree.root) if isinstance(n, Split) and not n.routing.shares)
    columns = {tree.schema.columns[name] for split in refusing for name in split.test.features}
    return not np.isnan(data.matrix[:, list(columns)]).any()


def prune_and_raise(tree: Tree, data: Dataset, confidence: float) -> Tree:
    """`prune_pessimistic` for a checked tree and data under its schema."""
    estimate = pessimist(tree.schema, confidence, 1 / data.mean_weight)
    draft, everything = Draft.of(tree, data), Frontier.of(data.weights.nonzero()[0])
    run(_prune(draft, estimate, np.array([0]), everything, None))
    return known_valid(Tree(tree.schema, run(draft.node_at(0))))


def _prune(
    draft: Draft, estimate: Estimate, places: Ints, frontier: Frontier, parents: Floats | None
) -> Recursion[tuple[Floats, Floats]]:
    """Prune the subtrees at these places, and give their estimated errors and their weights.

    Given the distributions of their `parents`, they are raised ones, and are refitted.
    """
    if frontier.is_too_large:
        halves = []
        for half in frontier.halves():
            rows, inherited = frontier.take(half)[0], None if parents is None else parents[half]
            halves.append((yield _prune(draft, estimate, places[half], rows, inherited)))
        costs, weights = map(np.concatenate, zip(*halves))
        return costs, weights
    nodes, is_raised = draft.holders[places], parents is not None
    counts = count_classes(draft.data, frontier)
    distributions = draft.fit(nodes, frontier, counts, parents)
    costs = estimate(counts, draft.labels[nodes])
    if len(at := draft.widths[nodes].nonzero()[0]):
        splits = places[at], frontier.take(at)[0], costs[at], distributions[at]
        del frontier
        costs[at] = yield from _prune_splits(draft, estimate, *splits, is_raised)
    return costs, counts.sum(-1)


def _prune_splits(
    draft: Draft,
    estimate: Estimate,
    places: Ints,
    frontier: Frontier,
    as_leaf: Floats,
    distributions: Floats,
    is_raised: bool,
) -> Recursion[Floats]:
    """Children first; then each split stays, becomes a leaf, or gives way to its heaviest child."""
    nodes = draft.holders[places]
    widths = draft.widths[nodes]
    children, below = draft.divide(nodes, frontier, is_raised)
    parents = distributions.repeat(widths, axis=0) if is_raised else None
    costs, weights = yield _prune(draft, estimate, children, below, parents)

    firsts = starts_of(widths)[:-1]
    heaviest = draft.holders[children[_heaviest(weights / draft.data.mean_weight, firsts, widths)]]
    as_subtree = np.add.reduceat(costs, firsts)
    as_branch = _costs_if_raised(draft, estimate, heaviest, frontier)
    is_cut = as_leaf <= np.minimum(as_subtree, as_branch) + SLACK
    draft.widths[nodes[is_cut]] = 0
    totals: Floats = np.where(is_cut, as_leaf, as_subtree)
    if len(raised := (~is_cut & (as_branch <= as_subtree + SLACK)).nonzero()[0]):
        draft.holders[places[raised]] = heaviest[raised]
        again = places[raised], frontier.take(raised)[0], distributions[raised]
        totals[raised], _ = yield _prune(draft, estimate, *again)
    return totals


def _heaviest(rows: Floats, firsts: Ints, widths: Ints) -> Ints:
    """Each split's heaviest child; the last of them, on a tie."""
    is_most = rows >= np.maximum.reduceat(rows, firsts).repeat(widths) - 1e-6
    return np.maximum.reduceat(np.arange(len(rows)) * is_most, firsts)


def _costs_if_raised(draft: Draft, estimate: Estimate, nodes: Ints, frontier: Frontier) -> Floats:
    """Each subtree's estimated errors on its node's rows, were it refitted to them."""
    data, count, found, owners = draft.data, len(nodes), [], []
    owner = np.arange(count)
    while True:
        widths = draft.widths[nodes]
        leaves = (widths == 0).nonzero()[0]
        found.append(count_classes(data, frontier, leaves))
        owners.append(owner[leaves])
        if len(leaves) == len(nodes):
            counts = np.concatenate(found)
            costs = estimate(counts, data.schema.choose(counts[:, :-1]))
            return np.bincount(np.concatenate(owners), costs, count).astype(float)
        children, frontier = draft.rehearse(nodes, frontier)
        nodes, owner = draft.holders[children], owner.repeat(widths)
