"""A selector of one's own: a feature pays for every candidate that it tried.

The highest of many scores is high by luck, so the usual selector favours columns with many values.
"""

import numpy as np

import treealg as ta


def corrected(contest):
    # With two classes and two branches, G has one degree of freedom: p is at most exp(-G / 2).
    g = contest.measure(ta.g_statistic)
    log_p = np.where(contest.scores > -np.inf, np.log(np.maximum(contest.tried, 1)) - g / 2, np.inf)
    return np.where(log_p.min(-1) < np.log(0.5), log_p.argmin(-1), -1)


rng = np.random.default_rng(0)
fooled = {ta.highest: 0, corrected: 0}
for _ in range(50):
    smoker = rng.integers(0, 2, 200)
    ill = rng.random(200) < 0.42 + 0.16 * smoker
    data = ta.dataset({"smoker": smoker, "noise": rng.random(200)}, ill)
    for selector in fooled:
        root = ta.grow(data, selector=selector, max_depth=1).root
        fooled[selector] += isinstance(root, ta.Split) and root.test.feature == "noise"

for selector, count in fooled.items():
    print(f"{selector.__name__} splits on noise in {count} of 50 samples")
