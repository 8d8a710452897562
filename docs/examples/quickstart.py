"""Grow a tree on text and gaps, read and score it, and try a criterion of one's own."""

import numpy as np

import treealg as ta

loans = {  # A pandas, Polars or Arrow frame works the same way.
    "income": [25, 32, None, 41, 48, 52, 60, 64, 75, None, 88, 95],
    "home": [
        "rent",
        "rent",
        "rent",
        "own",
        None,
        "rent",
        "own",
        "rent",
        "own",
        "own",
        "rent",
        "own",
    ],
    "repaid": ["no", "no", "no", "yes", "yes", "no", "yes", "no", "yes", "yes", "yes", "yes"],
}
data = ta.dataset(loans, target="repaid")

tree = ta.c45(data)  # or ta.id3, ta.cart, ta.grow
print(tree)
print(f"accuracy: {ta.score(tree, data):.2f}")
print("a renter whose income is unknown:", ta.predict_proba(tree, {"income": None, "home": "rent"}))


def root_gini(p):
    """An impurity is a NumPy function of class proportions."""
    return np.sqrt(1 - (p**2).sum(-1))


mine = ta.grow(data, criterion=ta.gain(root_gini), max_depth=2)
print(mine)
print(f"accuracy: {ta.score(mine, data):.2f}")
