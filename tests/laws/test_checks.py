"""The checkers accept lawful functions, and name the mistake in the others."""

import numpy as np
import pytest
from attrs import evolve
from toolz import compose

import treealg as ta
from tests.laws.broken_criteria import BROKEN, by_run, gini_gain
from treealg.laws import check_criterion, check_impurity, check_pruner, check_routing

root_gini = compose(np.sqrt, ta.gini)


def two_class_dkm(p):
    return 2 * np.sqrt(p[..., 0] * p[..., 1])


def plain_squared_error(c):
    return (c.branches[..., 1] ** 2 / c.branches[..., 0]).sum(-1)


def distance(c):
    p = ta.proportions(c.branches)
    return np.abs(p[..., 0, :] - p[..., 1, :]).sum(-1) * c.rows.prod(-1)


def by_arm(sample):
    terms = np.column_stack([np.ones(len(sample.y)), sample.y])
    return ta.Terms(sample.extras["treated"], 2, terms)


def effect(sums):
    return sums[..., 3] / sums[..., 2] - sums[..., 1] / sums[..., 0]


def heterogeneity(c):
    has_both_arms = (c.branches[..., ::2] > 0).all((-2, -1))
    return np.where(has_both_arms, (c.rows * effect(c.branches) ** 2).sum(-1), -np.inf)


causal = ta.Criterion(heterogeneity, ta.Statistics(by_arm, effect), is_total=True)
random = np.random.default_rng(0)
trial = ta.dataset(
    random.normal(size=(60, 2)), random.normal(size=60), extras={"treated": np.arange(60) % 2}
)

IMPURITIES = [
    *(ta.entropy, ta.gini, ta.misclassification, ta.dkm, ta.tsallis(0.5), ta.renyi(0.5)),
    *(ta.renyi(5), root_gini, ta.concave(root_gini), lambda p: ta.gini(p) - 1000),
    lambda p: -np.where(p > 0, p * np.log(p), 0).sum(-1),
    lambda p: 1e-12 * ta.gini(p),
]
CRITERIA = [
    *("gini", ta.information_gain, ta.gain_ratio, ta.twoing, ta.hellinger, ta.chi_square),
    *(ta.g_statistic, ta.mantaras, ta.squared_error, ta.poisson, ta.absolute_error),
    *(ta.quantile_loss(0.9), ta.gain(root_gini), ta.gain(ta.renyi(5))),
    ta.Criterion(plain_squared_error, is_total=True),
    ta.gain(ta.concave(lambda p: ta.gini(p) - 1000)),
    ta.Criterion(distance, two_branches=True, is_total=True),
    ta.Criterion(ta.gain(two_class_dkm), two_classes=True, convex=True),
    ta.constrained("gini", lambda c: c.rows.min(-1) >= 3),
    ta.per_cost("gini", {"x": 2}),
    by_run(lambda y: np.maximum.accumulate(y) - np.minimum.accumulate(y)),
]


@pytest.mark.parametrize("impurity", IMPURITIES)
def test_accepts_a_lawful_impurity(impurity, effort):
    ran = check_impurity(impurity, examples=effort["examples"] // 3)
    assert len(ran) == 6 + ("declared_concavity_holds" in ran)
    assert ("declared_concavity_holds" in ran) == ta.gain(impurity).convex


@pytest.mark.parametrize("criterion", CRITERIA)
def test_accepts_a_lawful_criterion(criterion, effort):
    assert "criterion_prefers_separation" in check_criterion(
        criterion, examples=effort["examples"] // 5
    )


@pytest.mark.parametrize(
    ("check", "subject", "name"),
    [
        *((check_impurity, BROKEN[name], name) for name in list(BROKEN)[:7]),
        (check_impurity, lambda p: 1 - (p**2).sum(axis=1), "impurity_reduces_the_last_axis"),
        (check_impurity, lambda p: 1 - p.sum(-1) ** 2, "impurity_is_least_when_pure"),
        (check_impurity, ta.concave(ta.renyi(3)), "declared_concavity_holds"),
        (check_criterion, lambda c: gini_gain(c).sum(), "criterion_scores_every_candidate"),
        (check_criterion, lambda c: -plain_squared_error(c), "criterion_prefers_separation"),
        (check_criterion, distance, "criterion_ignores_branch_order"),
        (check_criterion, ta.gain(two_class_dkm), "criterion_(prefers_separation|ignores_class)"),
        (check_criterion, BROKEN["declared_convexity_holds"], "declared_convexity_holds"),
        (check_criterion, BROKEN["row_loss_ignores_row_order"], "row_loss_ignores_row_order"),
    ],
)
def test_names_the_law_that_a_mistake_breaks(check, subject, name):
    with pytest.raises(AssertionError, match=f"breaks the law {name}"):
        check(subject)


def test_an_impurity_fails_with_a_small_example():
    with pytest.raises(AssertionError) as raised:
        check_impurity(BROKEN["impurity_is_finite"])
    assert str(raised.value).splitlines()[2:] == [
        "f([1.0, 0.0]) = nan. The usual causes are 0 * log(0) and 0 / 0.",
        "For example:",
        "  counts = [[1, 0], [1, 0]]",
    ]
    assert raised.value.__notes__ == ["If that is as you intend, pass skip=['impurity_is_finite']."]


def test_a_criterion_fails_with_a_small_table():
    with pytest.raises(AssertionError, match=r"returned NaN .* \[\[") as raised:
        check_criterion(BROKEN["criterion_scores_every_candidate"])
    header, *rows = str(raised.value).split("data =\n")[1].splitlines()
    assert (header.split(), len(rows)) == (["x", "y"], 2)


def test_a_law_can_be_skipped_by_name():
    def lopsided(p):
        return (p * (1 - p) * np.arange(1, p.shape[-1] + 1)).sum(-1)

    ran = check_impurity(lopsided, skip="impurity_ignores_class_order", examples=20)
    assert len(ran) == 5 and "impurity_ignores_class_order" not in ran
    with pytest.raises(ta.TreeAlgError, match="Did you mean 'impurity_is_finite'"):
        check_impurity(ta.gini, skip=["impurity_finite"])


def test_the_number_of_classes_can_be_fixed():
    assert len(check_impurity(two_class_dkm, classes=2, examples=20)) == 6
    assert len(check_criterion(ta.gain(two_class_dkm), classes=2, examples=10)) == 8
    with pytest.raises(ta.TreeAlgError, match="`classes` must be a whole number of at least 2"):
        check_impurity(ta.gini, classes=1)


def test_the_task_of_a_plain_function_can_be_stated():
    ran = check_criterion(lambda c: ta.squared_error(c), task="regression", examples=10)
    assert "criterion_ignores_class_order" not in ran


def test_a_criterion_that_reads_extra_columns_is_tried_on_the_given_data():
    assert check_criterion(causal, data=trial, examples=15) == (
        "criterion_leaves_its_input_unchanged",
        "criterion_scores_every_candidate",
        "criterion_ignores_the_batch",
        "criterion_ignores_branch_order",
    )
    careless = evolve(causal, score=lambda c: (effect(c.branches) ** 2).sum(-1))
    with pytest.raises(AssertionError, match=r"(?s)returned NaN.*treated"):
        check_criterion(careless, data=trial)
    with pytest.raises(AssertionError, match="pass data="):
        check_criterion(causal)


def test_the_wrong_kind_of_function_is_refused():
    with pytest.raises(ta.TreeAlgError, match="call check_criterion"):
        check_impurity(ta.information_gain)
    with pytest.raises(AssertionError, match=r"gain\(<lambda>\)"):
        check_criterion(lambda p: 1 - (p**2).sum(-1))


@pytest.mark.parametrize("pruner", [ta.prune_pessimistic, lambda tree: tree, "collapse"])
def test_a_pruner_that_cannot_be_called_is_not_said_to_break_a_law(pruner):
    with pytest.raises(ta.TreeAlgError, match="Wrap it, as in lambda tree, data"):
        check_pruner(pruner)


def test_pruners_and_routings(effort):
    def one_level_less(tree, data):
        return ta.truncate(tree, max_depth=max(tree.depth - 1, 0))

    def at_least_two(junctions):
        return junctions.weights + 2

    few = effort["examples"] // 5
    with pytest.raises(AssertionError, match="one_level_less breaks the law pruning_is_idempotent"):
        check_pruner(one_level_less)
    assert check_pruner(one_level_less, skip=["pruning_is_idempotent"], examples=few)
    with pytest.raises(AssertionError, match="at_least_two breaks the law routing_ignores_the_sc"):
        check_routing(at_least_two)
    assert "growth_and_rerouting_agree" in check_routing("learned", examples=few)
    for check in (check_pruner, check_routing):
        with pytest.raises(ta.TreeAlgError, match="not 3"):
            check(3)
