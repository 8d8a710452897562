"""Subtree raising against the reference, on the training rows and on others."""

import numpy as np
import pytest

import treealg as ta
from treealg.laws.reference import assert_same_tree


def noisy(rng):
    x = rng.integers(0, 4, (60, 3)).astype(float)
    y = (x[:, 0] + x[:, 1] > 3) ^ (rng.random(60) < 0.2)
    x[rng.random(x.shape) < 0.15] = np.nan
    return ta.dataset(x, y, weights=rng.uniform(1, 9, 60))


@pytest.mark.parametrize("seed", [*range(12), 37, 52])  # The last two have near ties.
def test_the_result_is_that_of_the_reference(seed):
    rng = np.random.default_rng(seed)
    data = noisy(rng)
    tree = ta.grow(noisy(rng) if seed % 2 else data, max_depth=4, routing="fractional")
    rows, _ = ta.reference.start(data)
    specified = ta.Tree(tree.schema, ta.reference.prune_and_raise(tree.root, rows))
    assert_same_tree(ta.prune_pessimistic(tree, data=data), specified)


@pytest.mark.parametrize("confidence", [0.02, 0.5])
@pytest.mark.parametrize("routing", ["majority", "surrogate", "branch"])
def test_it_keeps_the_confidence_and_each_routing_at_every_depth(routing, confidence):
    data = noisy(np.random.default_rng(3))
    tree = ta.grow(noisy(np.random.default_rng(4)), max_depth=4, routing=routing)
    root = ta.reference.prune_and_raise(tree.root, ta.reference.start(data)[0], confidence)
    found = ta.prune_pessimistic(tree, data=data, confidence=confidence)
    assert_same_tree(found, ta.Tree(tree.schema, root))
