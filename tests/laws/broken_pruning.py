import attrs
import numpy as np

import treealg as ta
from treealg.growth.junctions import WithSurrogates


def one_level_less(tree, data):
    return ta.truncate(tree, max_depth=max(tree.depth - 1, 0))


def raises_without_refitting(tree, data):
    return ta.Tree(tree.schema, (tree.root.children or [tree.root])[0])


def path_of_the_wrong_risk(tree, risk):
    return ta.pruning_path(tree, risk=lambda node: abs(risk(node)))


def path_with_a_repeat(tree, data):
    path = ta.pruning_path(tree, data=data)
    return attrs.evolve(path, alphas=(0.0,) * len(path))


def with_a_branch_too_many(junctions):
    stand_ins = [[ta.Surrogate(test, [0] * (test.n_branches + 1))] for test in junctions.tests]
    return WithSurrogates(junctions.weights, stand_ins)


def differs_in_growth(junctions):
    is_growing = junctions.evidence.search.min_samples_leaf > 0
    return junctions.weights ** (1 if is_growing else 3)


def loses_fractions(tree, table):
    return {p: ta.Flow(f.rows, np.ones(len(f.rows))) for p, f in ta.flow(tree, table).items()}


def whole_rows(tree, table):
    predict = ta.predict_proba if tree.schema.classes else ta.predict
    return predict(ta.route_missing(tree, by="majority"), table)


BROKEN = {
    "pruning_gives_a_valid_tree_that_is_no_larger": lambda tree, data: ta.id3(data),
    "pruning_is_idempotent": one_level_less,
    "pruning_gives_a_rooted_subtree": raises_without_refitting,
    "reduced_error_pruning_never_raises_validation_error": one_level_less,
    "pre_pruning_checks_each_split_by_itself": ta.prune_reduced_error,
    "reduced_error_pruning_is_optimal": ta.pre_prune,
    "pruning_only_cuts_or_raises": raises_without_refitting,
    "the_pruning_path_is_nested": path_with_a_repeat,
    "each_member_of_the_path_is_optimal": path_of_the_wrong_risk,
    "growing_to_a_depth_is_truncating": lambda tree, max_depth: ta.truncate(
        tree, max_depth=max_depth + 1
    ),
    "growing_to_a_leaf_count_is_truncating": lambda tree, max_leaf_nodes: ta.truncate(
        tree, max_depth=max_leaf_nodes - 1
    ),
    "smoothing_keeps_the_counts": lambda tree, m=None: ta.smooth(tree),
    "weight_is_conserved_at_every_split": with_a_branch_too_many,
    "growth_and_rerouting_agree": differs_in_growth,
    "routing_ignores_the_scale_of_the_weights": lambda junctions: junctions.weights + 1,
    "routing_never_changes_a_complete_rows_prediction": lambda tree, by, data: ta.grow(
        data, routing="majority"
    ),
    "a_fractional_prediction_is_the_mixture_of_the_branches": whole_rows,
    "each_rows_fractions_add_up_to_one": loses_fractions,
    "expanding_changes_no_prediction": lambda tree: ta.route_missing(tree, by="majority"),
}
