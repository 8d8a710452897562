"""Subtree raising against the same method, written for one node at a time."""

import numpy as np
import pytest

import treealg as ta
from treealg.pruning.pessimism import SLACK, extra_errors


def naive(root, data):
    """For threshold tests and two classes. `rows` is each row's weight at the node."""

    def cost(rows, value=None):
        counts = np.bincount(data.y, rows, 2)
        wrong = counts[1 - data.schema.choose(counts if value is None else np.array(value))]
        return wrong + extra_errors(counts.sum(), wrong, 0.25)

    def divided(split, rows, anew):
        x, shares = data.matrix[:, data.schema.columns[split.test.feature]], split.routing.shares
        sides = np.array([x <= split.test.threshold, x > split.test.threshold])
        if anew and split.routing.is_fractional:
            known = sides @ rows
            shares = known / known.sum() if known.any() else (0.5, 0.5)
        return shares, [rows * np.where(np.isnan(x), *pair) for pair in zip(shares, sides)]

    def if_raised(node, rows):
        if not node.children:
            return cost(rows)
        return sum(map(if_raised, node.children, divided(node, rows, anew=True)[1]))

    def pruned(node, rows, parent=None):
        own = np.bincount(data.y, rows, 2) / rows.sum() if rows.any() else parent
        is_raised = parent is not None
        value = own if is_raised else node.value
        leaf = cost(rows, value)
        if not node.children:
            return ta.Leaf(value), leaf
        shares, parts = divided(node, rows, is_raised)
        below = [own if is_raised else None] * 2
        children, costs = zip(*map(pruned, node.children, parts, below))
        heaviest = children[int(parts[1].sum() >= parts[0].sum() - 1e-6)]
        branch = if_raised(heaviest, rows)
        if leaf <= min(sum(costs), branch) + SLACK:
            return ta.Leaf(value), leaf
        if branch <= sum(costs) + SLACK:
            return pruned(heaviest, rows, own)
        return ta.Split(node.test, children, ta.Routing(shares), value), sum(costs)

    return pruned(root, data.weights / data.weights.mean())[0]


def noisy(rng):
    x = rng.integers(0, 4, (60, 3)).astype(float)
    y = (x[:, 0] + x[:, 1] > 3) ^ (rng.random(60) < 0.2)
    x[rng.random(x.shape) < 0.15] = np.nan
    return ta.dataset(x, y, weights=rng.uniform(1, 9, 60))


@pytest.mark.parametrize("seed", [*range(12), 37, 52])  # The last two have near ties.
def test_the_result_is_that_of_the_naive_method(seed):
    rng = np.random.default_rng(seed)
    data = noisy(rng)
    tree = ta.grow(noisy(rng) if seed % 2 else data, max_depth=4, routing="fractional")
    found, expected = ta.prune_pessimistic(tree, data=data).root, naive(tree.root, data)
    for node, twin in zip(ta.walk(found), ta.walk(expected), strict=True):
        assert getattr(node, "test", None) == getattr(twin, "test", None)
        assert node.value == pytest.approx(twin.value)
