"""A survival tree: splits by the log-rank test, and the chance to last a year in each leaf."""

import numpy as np

import treealg as ta

MONTHS = 25


def by_month(sample):  # For each month: who left the study in it, and who of them died.
    died = sample.extras["died"]
    return ta.Terms(sample.y.astype(int), MONTHS, np.column_stack([np.ones(len(died)), died]))


def life_table(sums):
    at_risk = sums[..., ::2][..., ::-1].cumsum(-1)[..., ::-1]
    return at_risk, sums[..., 1::2]


def lasts_a_year(sums):  # Kaplan and Meier's estimate.
    at_risk, deaths = life_table(sums)
    return np.nanprod(1 - (deaths / at_risk)[..., :13], -1)


def log_rank(c):
    (left, left_deaths), (both, deaths) = life_table(c.branches[..., 0, :]), life_table(c.known)
    share = left / np.where(both > 0, both, 1)
    variance = (deaths * share * (1 - share) * (both - deaths) / np.maximum(both - 1, 1)).sum(-1)
    return (left_deaths - deaths * share).sum(-1) ** 2 / np.where(variance > 0, variance, np.inf)


criterion = ta.Criterion(log_rank, ta.Statistics(by_month, lasts_a_year), two_branches=True)

rng = np.random.default_rng(0)
age, stage = rng.integers(40, 90, 1000), rng.choice(["I", "II", "III"], 1000)
death = np.ceil(rng.exponential(40 / np.where(stage == "III", 4, np.where(age > 70, 2, 0.5))))
last_seen = rng.integers(6, MONTHS, 1000)
months, died = np.minimum(death, last_seen), death <= last_seen
data = ta.dataset({"age": age, "stage": stage}, months, extras={"died": died})

tree = ta.grow(data, criterion=criterion, min_samples_leaf=30, min_gain=15)
print(tree)
