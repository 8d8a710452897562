"""One tree, bagging, a random forest and extremely randomised trees, on a table with gaps."""

import numpy as np

import treealg as ta

rng = np.random.default_rng(0)
x = rng.normal(size=(2000, 9))
y = np.where(x[:, :5].sum(1) + rng.normal(size=2000) > 0, "yes", "no")
x[rng.random(x.shape) < 0.02] = np.nan
train, test = ta.dataset(x[:1000], y[:1000]), ta.dataset(x[1000:], y[1000:])

bagged = ta.out_of_bag(train, n_trees=30)
models = {
    "one tree": ta.grow(train),
    "bagging": ta.forest(train, n_trees=30, max_features=1.0),
    "random forest": bagged.model,
    "extra trees": ta.forest(train, n_trees=30, bootstrap=False, splitter=ta.random_thresholds()),
}
scores = {name: ta.score(model, test) for name, model in models.items()}
for name, score in scores.items():
    print(f"{name:15}{score:.2f}")
print(f"Out of bag, the random forest expected {bagged.score:.2f}.")
