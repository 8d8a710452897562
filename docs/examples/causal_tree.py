"""An honest causal tree: grown on some rows, pruned on others, and estimated on yet others."""

import numpy as np

import treealg as ta


def by_arm(sample):  # The sums are: controls, their outcomes, treated, their outcomes.
    return ta.Terms(
        sample.extras["treated"], 2, np.column_stack([np.ones_like(sample.y), sample.y])
    )


def effect(sums):  # NaN where an arm is empty, so that the node takes its parent's value.
    return sums[..., 3] / sums[..., 2] - sums[..., 1] / sums[..., 0]


def heterogeneity(c):
    sizes, whole = c.branches[..., ::2].sum(-1), (c.known + c.missing)[..., ::2].sum(-1)
    return (sizes * (effect(c.branches) - effect(c.known)[..., None]) ** 2).sum(-1) / whole


def held_out_error(node, path, rows):  # With even odds of treatment, ±2y has the effect as mean.
    signed = np.where(rows.extras["treated"], 2, -2) * rows.y
    return rows.weights @ (signed - node.value) ** 2 + 20


arms = ta.Statistics(by_arm, effect)
criterion = ta.constrained(
    ta.Criterion(heterogeneity, arms), lambda c: c.branches[..., ::2].min((-2, -1)) >= 25
)

rng = np.random.default_rng(0)
age, income, treated = rng.integers(20, 80, 6000), rng.normal(size=6000), rng.integers(0, 2, 6000)
outcome = income / 2 + treated * np.where(age > 50, 2, 0) + rng.normal(size=6000)
data = ta.dataset({"age": age, "income": income}, outcome, extras={"treated": treated})
growing, pruning, estimating = (data.take(np.s_[start::3]) for start in range(3))

grown = ta.grow(growing, criterion=criterion)
pruned = ta.prune(grown, cost=held_out_error, data=pruning)
tree = ta.refit(pruned, data=estimating, statistics=arms)
print(tree)
