import numpy as np
from attrs import evolve

import treealg as ta
from treealg.runtime.threads import thread_count


def on(change):
    """`grow` on data that was changed first."""
    return lambda data, **options: ta.grow(change(data), **options)


def forcing(**forced):
    return lambda data, **options: ta.grow(data, **options | forced)


def editing(edit):
    """`grow`, with each split edited afterwards."""

    def grow(data, **options):
        def step(node, children):
            return edit(ta.with_children(node, children)) if children else node

        return ta.Tree(data.schema, ta.fold(ta.grow(data, **options), step))

    return grow


def last_best(contest):
    return contest.scores.shape[1] - 1 - contest.scores[:, ::-1].argmax(-1)


def by_position_in_batch(contest):
    return (contest.scores > -np.inf).cumsum(-1).argmax(-1) * (len(contest.scores) % 2)


def forgetting_empty_branches(split):
    children = [c if c.summary.rows else evolve(c, value=0.0) for c in split.children]
    return ta.with_children(split, children)


unweighted = on(lambda data: evolve(data, weights=np.ones(len(data))))
rounded = on(lambda data: evolve(data, matrix=data.matrix.clip(-9, 9).astype("f4").astype(float)))
single_precision = on(lambda data: evolve(data, y=data.y.astype("f4").astype(float)))


def with_every_level(data, **options):
    """A splitter that adds nothing, but for which the tree keeps the schema's levels."""
    return ta.grow(data, splitter=ta.propose(lambda node: [], adds=True), **options)


BROKEN = {
    "held_out_rows_leave_no_trace": with_every_level,
    "row_order_changes_no_test": on(
        lambda d: evolve(d, weights=d.weights * np.arange(1, len(d) + 1))
    ),
    "weight_scale_changes_no_test": forcing(stop=lambda node: node.weight < 2),
    "target_scale_changes_no_test": forcing(min_gain=1e-7),
    "target_offset_changes_no_test": single_precision,
    "impurity_scale_changes_no_test": forcing(min_gain=1e-7),
    "only_the_order_of_values_matters": rounded,
    "a_row_of_no_weight_is_absent": on(lambda data: evolve(data, weights=data.weights + 1e-12)),
    "whole_weights_are_repeated_rows": unweighted,
    "the_earlier_column_wins_a_tie": forcing(selector=last_best),
    "a_declared_shortcut_changes_no_tree": lambda data, criterion, **options: ta.grow(
        data, criterion=criterion, min_gain=1e-9 if criterion.convex else None
    ),
    "draws_depend_on_seed_and_path_alone": forcing(selector=by_position_in_batch),
    "thread_count_changes_no_tree": on(lambda data: data.take(slice(len(data) // thread_count()))),
    "grown_trees_are_valid": editing(lambda split: evolve(split, children=split.children[:1])),
    "summaries_are_the_rows_that_flow": on(lambda data: evolve(data, weights=data.weights**2)),
    "growth_ends_at_pure_or_identical_rows": rounded,
    "the_lower_cut_wins_a_tie": forcing(criterion=lambda candidates: candidates.rows[..., 0]),
    "limits_count_known_rows": forcing(min_samples_leaf=1),
    "shares_are_the_known_weights": forcing(routing="majority"),
    "absent_levels_join_the_larger_side": unweighted,
    "an_empty_branch_predicts_as_its_parent": editing(forgetting_empty_branches),
}
