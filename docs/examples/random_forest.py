"""A random forest: bootstrap the rows, draw features at each node, and average."""

import numpy as np

import treealg as ta


def forest(data, size, seed=0):
    rng = np.random.default_rng(seed)
    samples = (data.take(rng.integers(len(data), size=len(data))) for _ in range(size))
    return [ta.grow(rows, max_features="sqrt", seed=rng.integers(2**32)) for rows in samples]


def predict(trees, table):
    mean = np.mean([ta.predict_proba(tree, table) for tree in trees], axis=0)
    return np.array(trees[0].schema.classes)[mean.argmax(1)]


rng = np.random.default_rng(0)
x = rng.normal(size=(2000, 9))
y = np.where(x[:, :5].sum(1) + rng.normal(size=2000) > 0, "yes", "no")
x[rng.random(x.shape) < 0.02] = np.nan
train = ta.dataset(x[:1000], y[:1000])

alone = np.mean(ta.predict(ta.grow(train), x[1000:]) == y[1000:])
together = np.mean(predict(forest(train, 30), x[1000:]) == y[1000:])
print(f"held-out accuracy: one tree {alone:.2f}, thirty {together:.2f}")
