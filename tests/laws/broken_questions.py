from attrs import evolve

import treealg as ta


def in_another_norm(model, row, **how):
    return ta.counterfactual(model, row, **how | {"norm": 1 if how["norm"] == 0 else 0})


def never_falling(model, feature, **how):
    return ta.Dependence(feature, ta.dependence(model, feature, **how).rises, None)


def explained_by_first_tree(model, row):
    return evolve(ta.explain(model[:1], row), prediction=ta.explain(model, row).prediction)


BROKEN = {
    "an_ensembles_reason_suffices_and_has_nothing_spare": explained_by_first_tree,
    "the_range_is_that_of_all_cells": lambda model, **how: ta.output_range(
        model, **how | {"where": None, "include_missing": True}
    ),
    "a_row_is_found_if_any_cell_has_one": lambda model, **how: ta.find_row(
        model[:1] if isinstance(model, ta.Ensemble) else model, **how
    ),
    "dependence_agrees_with_all_pairs_of_cells": never_falling,
    "no_cell_is_nearer_than_a_counterfactual": in_another_norm,
    "sums_differ_if_any_cell_does": lambda a, b, **how: ta.counterexample(a, b, tolerance=1, **how),
}
