"""Immutable decision trees, with composable criteria and tested laws.

>>> import treealg as ta
>>> data = ta.datasets.play_tennis()
>>> ta.score(ta.id3(data), data)
1.0
"""

from importlib import import_module
from types import ModuleType

from treealg import datasets
from treealg.core.conditions import Interval, Levels
from treealg.core.errors import TreeAlgError
from treealg.core.nodes import Leaf, Split, Summary, as_leaf, walk, with_children
from treealg.core.parts import part
from treealg.core.recursion import fold, unfold
from treealg.core.reports import Table
from treealg.core.routing import Routing, Surrogate
from treealg.core.rules import RuleList, RuleSet
from treealg.core.schema import Continuous, Nominal, Ordinal, Schema
from treealg.core.tests import Linear, Partition, Threshold
from treealg.core.threads import threads
from treealg.core.tree import Tree, to_text
from treealg.core.validity import validate
from treealg.criteria.association import chi_square, g_statistic, hellinger, mantaras, twoing
from treealg.criteria.candidates import Candidates
from treealg.criteria.combinators import blend, constrained, penalised, per_cost, ratio
from treealg.criteria.criterion import Criterion, RowCriterion
from treealg.criteria.deviance import poisson
from treealg.criteria.entropies import dkm, renyi, tsallis
from treealg.criteria.gains import (
    denoised,
    gain,
    gain_ratio,
    information_gain,
    split_information,
    squared_error,
)
from treealg.criteria.impurities import concave, entropy, gini, misclassification
from treealg.criteria.quantiles import absolute_error, quantile_loss
from treealg.criteria.row_loss import row_loss
from treealg.criteria.statistics import (
    Sample,
    Statistics,
    Terms,
    class_counts,
    moments,
    proportions,
)
from treealg.data.binning import Bins, equal_frequency, equal_width
from treealg.data.costs import with_costs
from treealg.data.dataset import Dataset
from treealg.data.grouping import Groups, merge_levels
from treealg.data.reading import dataset
from treealg.export.dot import to_dot
from treealg.export.importing import from_sklearn
from treealg.export.json import from_json, to_json
from treealg.export.sql.expression import to_sql
from treealg.export.svg import to_svg
from treealg.growth.grow import grow
from treealg.growth.limits import Prospect
from treealg.growth.split_table import split_table
from treealg.inference.flow import Flow, flow
from treealg.inference.node_table import node_table
from treealg.inference.prediction import apply, predict, predict_proba, score
from treealg.learners.c45 import c45
from treealg.learners.cart import cart
from treealg.learners.cross_validation import cross_validate
from treealg.learners.discretisation import discretise
from treealg.learners.id3 import id3
from treealg.learners.pruning_curve import PruningCurve, pruning_curve
from treealg.search.contest import Contest
from treealg.search.directions import discriminant, random_projections
from treealg.search.junctions import Junctions
from treealg.search.multiway import multiway
from treealg.search.node_data import NodeData
from treealg.search.oblique import oblique
from treealg.search.proposals import propose
from treealg.search.search import Splitter
from treealg.search.selectors import c45_selector, highest, random_ties
from treealg.search.subsets import subsets
from treealg.search.thresholds import thresholds
from treealg.transforms.arithmetic import add, average, scale, subtract, vote
from treealg.transforms.c45_rules import c45_rules
from treealg.transforms.combination import combine
from treealg.transforms.comparison import counterexample, equivalent
from treealg.transforms.disagreement import disagreement
from treealg.transforms.editing import graft, map_leaves, substitute, subtree
from treealg.transforms.expanding import expand_missing
from treealg.transforms.explanation import Explanation, explain
from treealg.transforms.importance import importance
from treealg.transforms.irreducible import irreducible_rules
from treealg.transforms.pessimistic import prune_pessimistic
from treealg.transforms.pruning import (
    collapse,
    pre_prune,
    prune,
    prune_cost_complexity,
    prune_reduced_error,
)
from treealg.transforms.pruning_path import PruningPath, pruning_path
from treealg.transforms.pruning_table import pruning_table
from treealg.transforms.refitting import refit
from treealg.transforms.rerouting import route_missing
from treealg.transforms.restriction import restrict
from treealg.transforms.rules import from_rules, rule_table, rules
from treealg.transforms.simplification import simplify
from treealg.transforms.smoothing import smooth
from treealg.transforms.snapping import snap_thresholds
from treealg.transforms.truncation import truncate

__all__ = [
    # values
    "Tree",
    "Leaf",
    "Split",
    "Summary",
    "as_leaf",
    "with_children",
    "walk",
    "Schema",
    "Continuous",
    "Nominal",
    "Ordinal",
    "Threshold",
    "Partition",
    "Linear",
    "Routing",
    "Surrogate",
    "Table",
    "Interval",
    "Levels",
    "RuleSet",
    "RuleList",
    # data
    "dataset",
    "Dataset",
    "with_costs",
    "equal_width",
    "equal_frequency",
    "Bins",
    "merge_levels",
    "Groups",
    "discretise",
    "datasets",
    # learn
    "grow",
    "id3",
    "c45",
    "cart",
    "Prospect",
    "threads",
    "part",
    "cross_validate",
    # criteria
    "entropy",
    "gini",
    "misclassification",
    "concave",
    "gain",
    "information_gain",
    "gain_ratio",
    "split_information",
    "squared_error",
    "denoised",
    "Criterion",
    "RowCriterion",
    "Candidates",
    "Statistics",
    "Sample",
    "Terms",
    "class_counts",
    "moments",
    "proportions",
    "absolute_error",
    "quantile_loss",
    "poisson",
    "tsallis",
    "renyi",
    "dkm",
    "twoing",
    "hellinger",
    "chi_square",
    "g_statistic",
    "mantaras",
    "blend",
    "ratio",
    "penalised",
    "per_cost",
    "constrained",
    "row_loss",
    # search
    "thresholds",
    "subsets",
    "multiway",
    "Splitter",
    "Contest",
    "highest",
    "random_ties",
    "c45_selector",
    "Junctions",
    "oblique",
    "discriminant",
    "random_projections",
    "propose",
    "NodeData",
    # use
    "predict",
    "predict_proba",
    "score",
    "apply",
    "flow",
    "Flow",
    "node_table",
    "split_table",
    "importance",
    "explain",
    "Explanation",
    # prune
    "prune",
    "pre_prune",
    "prune_reduced_error",
    "prune_cost_complexity",
    "collapse",
    "truncate",
    "prune_pessimistic",
    "pruning_path",
    "PruningPath",
    "pruning_table",
    "pruning_curve",
    "PruningCurve",
    "smooth",
    "snap_thresholds",
    # missing
    "route_missing",
    "expand_missing",
    # algebra
    "fold",
    "unfold",
    "rules",
    "from_rules",
    "rule_table",
    "map_leaves",
    "substitute",
    "subtree",
    "graft",
    "restrict",
    "refit",
    "simplify",
    "combine",
    "add",
    "subtract",
    "scale",
    "average",
    "vote",
    "equivalent",
    "counterexample",
    "disagreement",
    "irreducible_rules",
    "c45_rules",
    # exchange
    "to_text",
    "from_sklearn",
    "to_svg",
    "to_dot",
    "to_sql",
    "to_json",
    "from_json",
    # verify
    "validate",
    "TreeAlgError",
]


def __getattr__(name: str) -> ModuleType:
    """Import a module at the library's edge on first use, since some need an extra."""
    if name not in ("curried", "laws", "plot", "sklearn", "strategies"):
        raise AttributeError(f"module 'treealg' has no attribute {name!r}")
    return import_module(f"treealg.{name}")
