"""A part or a setting that cannot be used gets an error that names it and the fix."""

import numpy as np
import pytest

import treealg as ta

TAX = ta.datasets.tax()
AMOUNTS = ta.dataset({"x": [1, 2, 3], "y": [0.5, 1.5, 4.0]}, target="y")


def careless(candidates):
    p = ta.proportions(candidates.branches)
    return (p * np.log(p)).sum((-2, -1))


def unreduced(candidates):
    return candidates.branches.sum(-1)


def my_gini(p):
    return 1 - (p**2).sum(-1)


def zeros(candidates):
    return np.zeros(candidates.shape)


def counting(terms=lambda sample: np.ones((len(sample.y), 1)), value=lambda sums: sums[..., 0]):
    return {"statistics": ta.Statistics(terms, value, "classification"), "criterion": zeros}


@pytest.mark.parametrize(
    ("settings", "kind", "message"),
    [
        ({"criterion": careless}, ValueError, r"careless returned NaN for the split of '\w+' into"),
        ({"criterion": ta.gain(lambda p: (p * np.log(p)).sum(-1))}, ValueError, r"gain\(<.* NaN"),
        ({"criterion": unreduced}, ValueError, r"unreduced returned shape \(\d+, 2\).*sum\(-1\)"),
        ({"criterion": lambda c: 1.0}, ValueError, r"<lambda> returned shape \(\)"),
        ({"criterion": lambda c: None}, ValueError, r"<lambda> returned shape \(\)"),
        ({"criterion": ta.gain(lambda p: p.sum())}, ValueError, "impurity <lambda> returned shape"),
        ({"criterion": my_gini}, TypeError, r"Write criterion=gain\(my_gini\)"),
        ({"criterion": lambda p: 1 - p.max(-1)}, TypeError, r"Write criterion=gain\(<lambda>\)"),
        ({"criterion": lambda p: np.sum(p * (1 - p), -1)}, TypeError, r"criterion=gain\("),
        ({"criterion": lambda p: np.sqrt(ta.gini(p))}, TypeError, r"criterion=gain\("),
        ({"criterion": lambda p: 1 - np.max(p, axis=-1)}, TypeError, r"criterion=gain\("),
        ({"criterion": ta.renyi(2)}, TypeError, r"criterion=gain\(renyi\(2\)\)"),
        ({"criterion": "entopy"}, ValueError, "no criterion 'entopy'. Did you mean 'entropy'"),
        ({"criterion": 3}, TypeError, r"such as gain\(gini\), not 3"),
        ({"criterion": ta.squared_error}, ValueError, "squared_error is for regression.*'Cheat'"),
        ({"statistics": ta.moments}, ValueError, "`statistics` is for regression"),
        ({"statistics": len}, TypeError, r"`statistics` must be a Statistics.*Statistics\(terms"),
        (counting(terms=lambda sample: [[1.0]]), ValueError, "each of the 10 rows"),
        (counting(terms=lambda s: ta.Terms(s.y, 1)), ValueError, "slot must be from 0 to 0"),
        (counting(terms=lambda s: np.log(s.y)), ValueError, "add up to NaN or infinity"),
        (
            counting(value=lambda sums: sums.sum()),
            ValueError,
            r"value <lambda> returned shape \(\)",
        ),
        (counting(value=lambda sums: sums * np.nan), ValueError, "give the root no value"),
        ({"splitter": "multi"}, ValueError, "Did you mean 'multiway'"),
        ({"splitter": zeros}, TypeError, r"splitter=propose\(zeros\)"),
        ({"selector": "best"}, TypeError, "A selector is a function of a Contest"),
        ({"selector": lambda c: c.scores.max(-1)}, ValueError, "selector <lambda> returned"),
        ({"selector": lambda c: np.full(len(c.scores), 9)}, ValueError, "each node's column"),
        ({"routing": "fractions"}, ValueError, "Did you mean 'fractional'"),
        ({"routing": 1}, TypeError, "or a function of Junctions, not 1"),
        ({"routing": lambda j: -j.weights}, ValueError, "finite shares from 0 up"),
        ({"routing": lambda j: j.weights.sum(-1)}, ValueError, "routing <lambda> returned"),
        ({"stop": 5}, TypeError, "`stop` is a predicate"),
        ({"max_depth": -1}, ValueError, "`max_depth` must be a whole number of at least 0, not -1"),
        ({"max_depth": 1.5}, ValueError, "`max_depth` must be a whole number"),
        ({"max_depth": "3"}, TypeError, "`max_depth` must be a whole number"),
        ({"min_samples_split": -1}, ValueError, "`min_samples_split` must be a number"),
        ({"min_samples_leaf": np.nan}, ValueError, "`min_samples_leaf` must be a number"),
        ({"min_gain": np.nan}, ValueError, "`min_gain` must be a number"),
        (
            {"max_leaf_nodes": 0},
            ValueError,
            "`max_leaf_nodes` must be a whole number of at least 1",
        ),
        ({"max_features": 0}, ValueError, "`max_features`"),
        ({"max_features": 1.5}, ValueError, "`max_features`"),
        ({"max_features": "sqroot"}, ValueError, "Did you mean 'sqrt'"),
        ({"seed": 0.5}, ValueError, "`seed` must be a whole number"),
    ],
)
def test_refused(settings, kind, message):
    with pytest.raises(ta.TreeAlgError, match=message) as raised:
        ta.grow(TAX, **settings)
    assert isinstance(raised.value, kind)


@pytest.mark.parametrize("impurity", [ta.gini, ta.entropy, ta.concave(my_gini)])
def test_a_declared_impurity_stands_for_its_gain(impurity):
    assert ta.grow(TAX, criterion=impurity) == ta.grow(TAX, criterion=ta.gain(impurity))


def test_nan_is_harmless_in_a_candidate_that_the_limits_forbid():
    def needs_two(candidates):
        return np.where(candidates.rows.min(-1) < 3, np.nan, ta.information_gain(candidates))

    expected = ta.grow(TAX, criterion="entropy", min_samples_leaf=3)
    assert ta.grow(TAX, criterion=needs_two, min_samples_leaf=3) == expected


def test_minus_infinity_rules_every_candidate_out():
    assert ta.grow(TAX, criterion=lambda c: zeros(c) - np.inf).n_leaves == 1


def test_an_error_of_the_criterions_own_passes_through():
    with pytest.raises(AttributeError, match="branchs"):
        ta.grow(TAX, criterion=lambda c: c.branchs)


def test_a_class_criterion_refuses_amounts():
    with pytest.raises(ta.TreeAlgError, match='Pass task="classification"'):
        ta.id3(AMOUNTS)


@pytest.mark.parametrize(
    ("losses", "fault"),
    [(lambda y, w, starts: y[1:], "shape"), (lambda y, w, starts: y / 0, "NaN or infinity")],
)
def test_a_row_criterion_must_give_a_finite_loss_for_each_row(losses, fault):
    with pytest.raises(ta.TreeAlgError, match=f"<lambda> returned {fault}"):
        ta.grow(AMOUNTS, criterion=ta.RowCriterion(losses))


def test_a_table_is_not_a_dataset():
    with pytest.raises(ta.TreeAlgError, match=r"Make one with dataset\(table"):
        ta.grow({"x": [1], "y": [1]})


def test_id3_does_not_prune():
    with pytest.raises(ta.TreeAlgError, match="prune_pessimistic"):
        ta.id3(TAX, prune=True)


@pytest.mark.parametrize("name", ["min_samples_split", "min_samples_leaf"])
def test_a_share_of_the_table_is_not_mistaken_for_rows(name):
    with pytest.raises(ValueError, match=rf"counts rows.*{name}=0\.05 \* len\(data\)"):
        ta.grow(ta.datasets.tax(), **{name: 0.05})
