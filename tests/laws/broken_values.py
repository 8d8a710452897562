import pickle

import numpy as np
from attrs import evolve

import treealg as ta


def stump(tree):
    return ta.Tree(tree.schema, ta.with_children(tree.root, map(ta.as_leaf, tree.root.children)))


def filled(tree, table):
    """Predictions with each unseen level read as the first."""
    rows = [{name: "a" if x == "unseen" else x for name, x in row.items()} for row in table]
    return ta.predict(tree, rows)


def last_likeliest(tree, table):
    return np.array(tree.schema.classes[::-1])[ta.predict_proba(tree, table)[:, ::-1].argmax(-1)]


def largest_leaf(tree, table):
    return np.array([node.value for node in ta.walk(tree.root)])[ta.apply(tree, table)]


BROKEN = {
    "equal_trees_predict_alike": lambda a, b: a.root == b.root,
    "folding_with_children_rebuilds_the_tree": lambda tree, f: ta.fold(
        tree, lambda node, results: f(node, results[::-1])
    ),
    "folding_visits_each_node_once": lambda tree, f: ta.fold(stump(tree), f),
    "folding_hands_each_child_its_context": lambda tree, f, down, context: ta.fold(
        tree, f, down=lambda split, above: [above] * len(split.children), context=context
    ),
    "unfolding_children_rebuilds_the_tree": lambda seed, f: ta.unfold(
        seed, lambda s: (f(s)[0], f(s)[1][::-1])
    ),
    "equality_sees_every_node": lambda a, b: stump(a) == stump(b),
    "equal_trees_hash_alike": id,
    "pickling_keeps_the_tree": lambda tree: pickle.dumps(stump(tree)),
    "repr_is_the_code_for_the_tree": lambda tree: repr(tree).replace("Ordinal", "Nominal"),
    "a_prediction_is_a_distribution": lambda *args: ta.predict_proba(*args).round(2),
    "the_earlier_class_wins_a_tie": last_likeliest,
    "fractions_add_up_at_every_split": lambda *args: {
        path: evolve(flow, fractions=np.ceil(flow.fractions))
        for path, flow in ta.flow(*args).items()
    },
    "a_prediction_mixes_the_leaves_reached": largest_leaf,
    "apply_finds_the_leaf_that_takes_most": lambda tree, table: ta.apply(stump(tree), table),
    "each_row_is_predicted_alone": lambda tree, table: ta.predict(tree, table[::-1]),
    "an_unseen_level_is_missing": filled,
}
