"""Comparing trees with those that J48 and rpart recorded."""

import re

import numpy as np
import pytest

import treealg as ta

J48_OPTIONS = {"default": {}, "unpruned": {"prune": False}, "no_raising": {"raising": False}}
RPART = {"min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30}
LINE = re.compile(r"((?:\|   )*)(?:(.+?) (<=|>|=) (.+?))??(?:: (.+) \(([\d.]+)(?:/([\d.]+))?\))?")


def j48_lines(text):
    """Each branch of J48's printed tree: depth, feature, value, and a leaf's label and weight."""
    for line in text.split("\n\nNumber of Leaves")[0].split("-\n", 1)[1].strip().splitlines():
        bars, feature, sign, value, label, weight, _ = LINE.fullmatch(line).groups()
        value = value if sign in ("=", None) else float(value)
        yield (
            len(bars) // 4,
            feature,
            value,
            label,
            weight and pytest.approx(float(weight), abs=0.0051),
        )


def own_lines(schema, node, depth=0):
    def ending(child):
        return (None, None) if child.children else (schema.label(child.value), child.summary.weight)

    if not node.children and not depth:
        yield 0, None, None, *ending(node)
    for branch, child in enumerate(node.children):
        test = node.test
        value = round(test.threshold, 6) if hasattr(test, "threshold") else test.groups[branch][0]
        yield depth, test.feature, value, *ending(child)
        yield from own_lines(schema, child, depth + 1)


def check_against_j48(data, answers, variant, threshold_slack=0, library=ta):
    """`c45` has J48's tests, labels, leaf weights and probabilities."""
    tree, recorded = library.c45(data, **J48_OPTIONS[variant]), answers[variant]
    expected = [
        (*line[:2], pytest.approx(line[2], rel=0, abs=threshold_slack), *line[3:])
        if isinstance(line[2], float)
        else line
        for line in j48_lines(recorded["text"])
    ]
    assert list(own_lines(tree.schema, tree.root)) == expected
    assert tree.n_leaves == recorded["leaves"]
    probabilities = library.predict_proba(tree, data.take(np.s_[: answers["rows_predicted"]]))
    np.testing.assert_allclose(probabilities, recorded["proba"], rtol=0, atol=1e-5)


def left_side(data, split):
    """For each row, 1 or 0 if one of rpart's splits sends it left or right, or else NaN."""
    feature = data.schema[split["variable"]]
    values = data.matrix[:, data.schema.columns[feature.name]]
    if "threshold" in split:
        goes_left = (values < split["threshold"]) == (split["left_if"] == "<")
        return np.where(np.isnan(values), np.nan, goes_left)
    sides = [
        1 if v in split["left"] else 0 if v in split["right"] else np.nan for v in feature.levels
    ]
    return np.array([*sides, np.nan])[np.nan_to_num(values, nan=-1).astype(int)]


def rpart_nodes(data, recorded):
    """Each of rpart's splits with the rows that it had, routed by rpart's own surrogates."""
    frame = {node["id"]: node for node in recorded["frame"]}
    pending = [(1, data)]
    while pending:
        number, rows = pending.pop()
        node = frame[number]
        assert len(rows) == node["n"]
        if node["variable"] is None:
            continue
        yield node, rows
        side = left_side(rows, node["primary"])
        lefts, rights = (side == 1).sum(), (side == 0).sum()
        for surrogate in node["surrogates"]:
            side = np.where(np.isnan(side), left_side(rows, surrogate), side)
        if lefts != rights:
            side = np.nan_to_num(side, nan=lefts > rights)
        pending += [(2 * number, rows.take(side == 1)), (2 * number + 1, rows.take(side == 0))]


def fitted_rows(data):
    """rpart leaves out the rows that have no feature at all."""
    return data.take(~np.isnan(data.matrix).all(1))


def improvement(rows, side):
    """rpart's figure for a split that sends the known rows to sides 0 and 1."""

    def risk(y):
        if rows.schema.classes:
            return len(y) - (np.bincount(y) ** 2).sum() / len(y)
        return len(y) * y.var()

    saved = risk(rows.y[~np.isnan(side)]) - risk(rows.y[side == 0]) - risk(rows.y[side == 1])
    return saved if rows.schema.classes else saved / risk(rows.y)


def own_side(tree, rows):
    """For each row, the branch that the root's own test gives it, or NaN."""
    side = np.full(len(rows), np.nan)
    flows = ta.flow(ta.route_missing(tree, by="branch"), rows)
    for branch in range(tree.root.test.n_branches):
        side[flows[(branch,)].rows] = branch
    return side


def check_splits_against_rpart(data, recorded):
    """At each of rpart's nodes, `cart` finds a split that is exactly as good."""
    for node, rows in rpart_nodes(fitted_rows(data), recorded):
        stump = ta.cart(rows, prune=False, **{**RPART, "max_depth": 1})
        found = improvement(rows, own_side(stump, rows))
        assert found == pytest.approx(node["primary"]["improve"], rel=1e-8)


def cp_table(tree, cp=0):
    """`{splits: (cp, relative error)}` along the pruning path."""
    path = ta.pruning_path(ta.prune_cost_complexity(tree, cp=cp))
    root = path.risks[-1]
    return {n - 1: (a / root, r / root) for a, n, r in zip(path.alphas, path.leaves, path.risks)}


def rpart_tree(recorded):
    """rpart's own tree, with its risks, as a tree whose tests do not matter."""
    frame = {node["id"]: node for node in recorded["frame"]}

    def build(number):
        node = frame[number]
        summary = ta.Summary(node["n"], node["n"], [node["n"], node["dev"]])
        if node["variable"] is None:
            return ta.Leaf(0.0, summary)
        children = [build(2 * number), build(2 * number + 1)]
        return ta.Split(ta.Threshold("x", 0), children, value=0.0, summary=summary)

    return ta.Tree(ta.Schema([ta.Continuous("x")]), build(1))
