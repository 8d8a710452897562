import numpy as np
from attrs import evolve

import treealg as ta


def with_thresholds_moved(directions):
    splitter = ta.oblique(directions)

    def moved(offers):
        return evolve(offers, tests=lambda at: [evolve(t, threshold=0) for t in offers.tests(at)])

    return ta.Splitter(lambda *a: [*map(moved, splitter.offer(*a))], splitter.kinds, adds=True)


def with_cuts_rounded_up(data, mdl):
    cuts = ta.discretise(data, mdl=mdl).cuts
    return ta.Bins(data.schema, {name: np.unique(np.ceil(points)) for name, points in cuts})


BROKEN = {
    "oblique_splits_ignore_the_columns_scales": lambda directions: ta.oblique(
        lambda node: np.ones(len(node.features)), standardise=False
    ),
    "an_oblique_split_divides_the_rows_as_scored": with_thresholds_moved,
    "proposing_every_cut_grows_the_usual_tree": lambda f, kinds: ta.propose(
        lambda node: f(node)[1:], kinds=kinds
    ),
    "supervised_bins_are_never_empty": with_cuts_rounded_up,
}
