import numpy as np

import treealg as ta


def squaring_in_place(p):
    p **= 2
    return 1 - p.sum(-1)


def normalising_in_place(candidates):
    branches = candidates.branches
    branches /= branches.sum(-1, keepdims=True)
    return -ta.gini(branches).sum(-1)


def by_run(loss):
    """A RowCriterion from the losses of one run."""
    return ta.RowCriterion(
        lambda y, weights, starts: np.concatenate([loss(run) for run in np.split(y, starts[1:-1])])
    )


def sorting_in_place(y):
    y.sort()
    return y - y[0]


def gini_gain(candidates):
    return ta.gain(ta.gini)(candidates)


BROKEN = {
    "impurity_leaves_its_input_unchanged": squaring_in_place,
    "impurity_reduces_the_last_axis": lambda p: 1 - (p**2).sum(0),
    "impurity_is_finite": lambda p: -(p * np.log2(p)).sum(-1),
    "impurity_ignores_the_batch": lambda p: 1 - ((p / p.sum()) ** 2).sum(-1),
    "impurity_is_least_when_pure": lambda p: (p**2).sum(-1),
    "impurity_ignores_class_order": lambda p: p[..., 0] * (1 - p[..., 0]),
    "declared_concavity_holds": ta.concave(lambda p: ta.gini(p) ** 2),
    "criterion_leaves_its_input_unchanged": normalising_in_place,
    "criterion_scores_every_candidate": lambda c: (c.branches * np.log(c.branches)).sum((-2, -1)),
    "criterion_ignores_the_batch": lambda c: gini_gain(c) / (1 + gini_gain(c).max()),
    "criterion_prefers_separation": lambda c: -gini_gain(c),
    "criterion_ignores_branch_order": lambda c: -ta.gini(ta.proportions(c.branches[..., 0, :])),
    "criterion_ignores_class_order": ta.gain(lambda p: p[..., 0] * (1 - p[..., 0])),
    "declared_convexity_holds": ta.Criterion(lambda c: gini_gain(c) ** 0.25, convex=True),
    "skipping_candidates_loses_no_score": ta.Criterion(lambda c: c.rows.min(-1), convex=True),
    "empty_branches_change_no_score": ta.Criterion(
        lambda c: gini_gain(c) / c.rows.shape[-1], ignores_empty=True
    ),
    "row_loss_leaves_its_input_unchanged": by_run(sorting_in_place),
    "row_loss_is_finite_for_each_row": by_run(lambda y: np.cumsum(y * np.log(y))),
    "row_loss_depends_on_its_prefix_alone": by_run(lambda y: np.cumsum(abs(y - y.mean()))),
    "row_loss_ignores_row_order": by_run(lambda y: np.cumsum(abs(y - y[0]))),
    "scores_are_per_unit_of_weight": ta.Criterion(ta.chi_square.score),
}
