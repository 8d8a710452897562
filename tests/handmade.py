"""Small trees written by hand, for the tests of the algebra."""

import treealg as ta

SKY = ta.Nominal("sky", ["sun", "cloud", "rain"])
SIZE = ta.Ordinal("size", ["s", "m", "l", "xl"])
SCHEMA = ta.Schema([ta.Continuous("x"), ta.Continuous("z"), SKY, SIZE])
CLASSES = ta.Schema(SCHEMA.features, classes=["a", "b"])
ROW = {"x": 0.0, "z": 0.0, "sky": "sun", "size": "s"}


def node(given):
    return given if isinstance(given, ta.Leaf | ta.Split) else ta.Leaf(given)


def split(test, *children, shares=(), surrogates=(), **rest):
    return ta.Split(test, map(node, children), ta.Routing(shares, surrogates), **rest)


def cut(threshold, *children, on="x", **rest):
    return split(ta.Threshold(on, threshold), *children, **rest)


def sky(groups, *children, **rest):
    return split(ta.Partition("sky", groups), *children, **rest)


def tree(root, schema=SCHEMA):
    return ta.Tree(schema, node(root))


def at(model, **cells):
    """The prediction for one row."""
    return ta.predict(model, [{**ROW, **cells}]).tolist()[0]


def revalidated(model):
    """The tree, checked afresh rather than on its builder's word."""
    return ta.validate(ta.Tree(model.schema, model.root))
