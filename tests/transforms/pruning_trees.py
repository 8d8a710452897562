"""Small trees whose pruning can be worked out by hand."""

import numpy as np

import treealg as ta

SCHEMA = ta.Schema([ta.Continuous("x")], classes=["a", "b"])


def leaf(*counts):
    total = float(sum(counts))
    return ta.Leaf(np.divide(counts, total), ta.Summary(total, total, map(float, counts)))


def split(threshold, *children):
    whole = leaf(*np.sum([child.summary.sums for child in children], 0))
    shares = [child.summary.weight / whole.summary.weight for child in children]
    test = ta.Threshold("x", threshold)
    return ta.Split(test, children, ta.Routing(shares), whole.value, whole.summary)


def tree(root):
    return ta.Tree(SCHEMA, root)


def data(xs, labels, **settings):
    return ta.dataset({"x": xs}, list(labels), classes=["a", "b"], **settings)


def textbook():
    """The unpruned tree of the watermelon chapter's pruning example, and its validation rows."""
    order = ["navel", "color", "stem", "knock", "texture", "touch"]
    melons = ta.datasets.watermelon("2.0", features=order)
    held_out = np.isin(np.arange(1, 18), [4, 5, 8, 9, 11, 12, 13])
    return ta.id3(melons.take(~held_out)), melons.take(held_out)


# Errors as a leaf: 10 at the root, 2 on the left and 4 on the right. Its own leaves make 1.
TWO_LEVELS = tree(split(2, split(1, leaf(10, 0), leaf(0, 2)), split(3, leaf(4, 1), leaf(0, 7))))
