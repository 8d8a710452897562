"""A new pruner, checked by the laws: keep the subtree with the lowest information criterion."""

import numpy as np

import treealg as ta
from treealg.laws import check_pruner


def prune_by_bic(tree, data):
    count, classes = np.count_nonzero(data.weights), len(tree.schema.classes)

    # A leaf has a parameter for each class but one, and one for its cut.
    def bic(node, path, rows):
        counts = np.bincount(rows.y, rows.weights, classes) * count / data.weights.sum()
        deviance = 2 * np.log(2) * counts.sum() * ta.entropy(ta.proportions(counts))
        return deviance + classes * np.log(count)

    return ta.prune(tree, cost=bic, data=data)


print(*check_pruner(prune_by_bic), sep="\n")

rng = np.random.default_rng(0)
x = rng.uniform(size=(2000, 3))
data = ta.dataset(x, ((x[:, 0] > 0.3) & (x[:, 1] > 0.4)) ^ (rng.random(2000) < 0.15))
train, test = data.take(np.s_[::2]), data.take(np.s_[1::2])

grown = ta.grow(train)
pruned = prune_by_bic(grown, train)
for tree in grown, pruned:
    print(f"{tree.n_leaves} leaves, held-out accuracy {ta.score(tree, test):.2f}")
