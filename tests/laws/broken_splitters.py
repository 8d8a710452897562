import numpy as np
from attrs import asdict, evolve

import treealg as ta
from treealg.inference.flat_tests import as_given


def with_thresholds_moved(directions):
    splitter = ta.oblique(directions)

    def moved(cuts):
        class Moved(type(cuts)):
            def tests(self, chosen):
                tests = [evolve(t, threshold=0) for t in cuts.tests(chosen).originals.values()]
                return as_given(cuts.search.data.schema, tests)

        return Moved(**asdict(cuts, recurse=False))

    return evolve(splitter, candidates=lambda *a: map(moved, splitter.candidates(*a)))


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
