"""Ten-fold accuracy of default `c45` and `cart`, beside J48's and rpart's on the same folds.

Needs the reference data. Run `python -m tests.benchmarks.accuracy`.
"""

import numpy as np

import treealg as ta
from tests.reference import Reference


def cross_validated(learner, data, folds):
    """The accuracy pooled over all held-out rows, and the mean number of leaves."""
    right, leaves = 0.0, []
    for fold in np.unique(folds):
        tree, test = learner(data.take(folds != fold)), data.take(folds == fold)
        right += ta.score(tree, test) * len(test)
        leaves.append(tree.n_leaves)
    return right / len(data), np.mean(leaves)


def main():
    reference, rows = Reference(), {}
    for name, recorded in reference.answers("accuracy")["tables"].items():
        if recorded["task"] == "classification":
            data, folds = (
                reference.dataset(name),
                np.array(reference.answers(f"{name}.folds")["folds"]),
            )
            rows[name] = [
                figures
                for learner, peer in ((ta.c45, recorded["j48"]), (ta.cart, recorded["rpart"]))
                for figures in (
                    cross_validated(learner, data, folds),
                    (peer["accuracy"], peer["mean_leaves"]),
                )
            ]
    rows["mean"] = np.mean(list(rows.values()), axis=0)
    print("| Table | `c45` | J48 | `cart` | rpart |\n|---|---|---|---|---|")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{100 * a:.2f} ({n:,.0f})' for a, n in row)} |")


if __name__ == "__main__":
    main()
