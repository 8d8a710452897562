"""Grow a tree on each of two bootstrap samples, see where they disagree, and average them."""

import numpy as np

import treealg as ta


def loans(count=2000, seed=0):
    """Made-up loans with a number, a category and a rank, and gaps in the first two."""
    rng = np.random.default_rng(seed)
    income = rng.lognormal(3.7, 0.4, count).round()
    home = rng.choice(["own", "rent", "family"], count)
    grades = ["poor", "fair", "good"]
    grade = rng.integers(3, size=count)
    odds = (income - 45) / 10 + 1.5 * (home == "own") + 1.2 * (grade - 1)
    table = {
        "income": np.where(rng.random(count) < 0.1, np.nan, income),
        "home": [None if rng.random() < 0.1 else kind for kind in home.tolist()],
        "record": [grades[g] for g in grade],
        "repaid": np.where(rng.logistic(size=count) < odds, "yes", "no"),
    }
    return ta.dataset(table, target="repaid", ordinal={"record": grades})


def study(data, seed=0):
    rng = np.random.default_rng(seed)
    train, test = np.array_split(rng.permutation(len(data)), [len(data) * 3 // 4])
    test = data.take(test)

    # Rows that move whole make a gap one more value, so the algebra is exact on gaps too.
    a, b = (
        ta.grow(data.take(rng.choice(train, len(train))), max_leaf_nodes=6, routing="majority")
        for _ in range(2)
    )

    print("A row on which the trees disagree:", ta.counterexample(a, b), sep="\n")
    print("\nEvery region where they do, with the test rows in it:")
    print(ta.disagreement(a, b, data=test, include_missing=True))

    mean = ta.average(a, b)
    both = (ta.predict_proba(a, test) + ta.predict_proba(b, test)) / 2
    assert np.allclose(ta.predict_proba(mean, test), both)
    print(f"\nTheir average is one tree with {mean.n_leaves} leaves. Test accuracy:")
    for name, tree in {"a": a, "b": b, "average": mean}.items():
        print(f"  {name:8}{ta.score(tree, test):.3f}")

    rules = ta.irreducible_rules(mean, data=data.take(train))
    assert ta.equivalent(rules, mean, include_missing=True)
    print("\nThe average's labels, as rules:", rules, sep="\n")


if __name__ == "__main__":
    study(loans())
