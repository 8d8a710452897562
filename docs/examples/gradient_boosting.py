"""Boosting counts by a loss of one's own, for as many rounds as held-out rows gain from."""

import numpy as np

import treealg as ta

poisson = ta.Objective(
    derivatives=lambda y, log_rate: (np.exp(log_rate) - y, np.exp(log_rate)),
    loss=lambda y, log_rate: np.exp(log_rate) - y * log_rate,
    start=lambda data: np.log(np.average(data.y, weights=data.weights)),
    link="exp",
)

rng = np.random.default_rng(0)
x = rng.uniform(-1, 1, size=(2000, 3))
rates = np.exp(1 + x[:, 0] + x[:, 1] ** 2)
data = ta.dataset(x, rng.poisson(rates), task="regression")
train, validation = data.take(slice(1500)), data.take(slice(1500, None))

model = ta.boost(train, n_trees=500, objective=poisson, validation=validation, max_depth=2)
error = np.mean(np.abs(ta.predict(model, x) / rates - 1))
print(f"{len(model)} trees, whose rates are off by {error:.0%} on average")
