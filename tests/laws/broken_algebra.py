from attrs import evolve

import treealg as ta


def swap_branches(tree):
    return ta.Tree(tree.schema, ta.fold(tree, lambda node, new: ta.with_children(node, new[::-1])))


def without_regions(f, a, b):
    return ta.substitute(a, lambda x: ta.map_leaves(b, lambda y: f(x, y)))


def without_the_last_region(a, b):
    table = ta.disagreement(a, b)
    return evolve(table, rows=table.rows[:-1])


def one_level_at_a_time(tree, by):
    return ta.subtree(tree, (0,)) if tree.depth else tree


BROKEN = {
    "mapping_composes": lambda tree, f: ta.map_leaves(tree, lambda value: f(f(value))),
    "substitution_composes": lambda tree, f: swap_branches(ta.substitute(tree, f)),
    "graft_and_subtree_undo_each_other": lambda tree, at, branch: ta.graft(
        tree, at, ta.as_leaf(branch.root)
    ),
    "restricting_agrees_with_predict": lambda tree, known: ta.restrict(tree, dict.fromkeys(known)),
    "refitting_on_the_training_rows_changes_nothing": lambda tree, data: ta.refit(
        tree, data=evolve(data, weights=data.weights**2)
    ),
    "simplifying_keeps_every_prediction": lambda tree: ta.simplify(tree, include_missing=False),
    "simplifying_is_idempotent_and_never_grows": one_level_at_a_time,
    "merging_by_label_keeps_labels": lambda tree, by: ta.Tree(tree.schema, ta.as_leaf(tree.root)),
    "combining_is_pointwise": lambda f, a, b: ta.combine(f, b, a),
    "combining_commutes_and_associates_as_f_does": lambda f, a, b: a,
    "combining_builds_no_unreachable_branch": without_regions,
    "a_counterexample_is_one": lambda a, b, **settings: ta.counterexample(a, b),
    "disagreement_covers_the_differing_rows_once": without_the_last_region,
    "disagreement_accounts_for_the_rows_of_its_data": lambda a, b, **settings: ta.disagreement(
        a, b, include_missing=False, **settings
    ),
    "simplifying_a_combination_invents_no_answer": lambda tree: ta.simplify(
        tree, include_missing=False
    ),
}
