"""Gradient boosting for the logistic loss, by XGBoost's rules, summed into one tree."""

import numpy as np

import treealg as ta

L2, RATE = 1.0, 0.3


def gradient_and_hessian(sample):
    return np.column_stack([sample.extras["hessian"], sample.y])


def newton_step(sums):
    return -RATE * sums[..., 1] / (sums[..., 0] + L2)


def loss_saved(c):
    def saving(sums):
        return sums[..., 1] ** 2 / (sums[..., 0] + L2)

    return saving(c.branches).sum(-1) - saving(c.known)


newton = ta.Criterion(loss_saved, ta.Statistics(gradient_and_hessian, newton_step))
criterion = ta.constrained(newton, lambda c: c.branches[..., 0].min(-1) >= 1)

rng = np.random.default_rng(0)
x = rng.normal(size=(1000, 3)).round(2)
y = x[:, 0] + x[:, 1] ** 2 + rng.normal(size=1000) / 2 > 1

trees, log_odds = [], np.zeros(len(y))
for _ in range(8):
    p = 1 / (1 + np.exp(-log_odds))
    data = ta.dataset(x, p - y, extras={"hessian": p * (1 - p)})
    trees.append(ta.grow(data, criterion=criterion, max_depth=3, min_gain=1e-6))
    log_odds += ta.predict(trees[-1], x)

model = ta.add(*trees)
print(f"{model.n_leaves} leaves, training accuracy {np.mean((ta.predict(model, x) > 0) == y):.2f}")
