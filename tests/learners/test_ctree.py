"""`ctree` against partykit, on noise, and on awkward tables."""

import json
import os
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from attrs import evolve
from scipy import special, stats

import treealg as ta
from tests.learners.noise import NOISE, ROWS
from tests.learners.partykit import (
    RECORDED,
    as_partykit,
    ask,
    log_p,
    overruled,
    record_of,
    verdicts,
)
from treealg.growth import tails


@pytest.mark.parametrize("name", RECORDED)
def test_it_gives_partykits_recorded_tree(name):
    data, answer = RECORDED[name](), json.loads(record_of(name).read_text())
    assert verdicts(data, answer) == {"same": len(answer["nodes"])}
    sizes = sorted(node.summary.rows for node in ta.walk(as_partykit(data)))
    assert sizes == sorted(node["rows"] for node in answer["nodes"])
    assert overruled(data, answer) == {"wine": 1, "digits": 16}.get(name, 0)
    assert (ta.ctree(data) == as_partykit(data)) == (name not in ("wine", "digits"))


@pytest.mark.skipif(not os.environ.get("TREEALG_PARTYKIT"), reason="set TREEALG_PARTYKIT to run R")
def test_it_gives_partykits_trees_on_the_complete_public_tables(reference):
    for name in reference.names():
        if not np.isnan((data := reference.dataset(name)).matrix).any():
            found = verdicts(data, answer := ask(data))
            print(name, dict(found), overruled(data, answer), "overruled")
            assert "OTHER" not in found
            assert len(found) > 1 or len(list(ta.walk(as_partykit(data)))) == found["same"]


def noise_contest(name, count):
    """So many tables of noise as the nodes of one contest, in which every feature has a split."""
    rng = np.random.default_rng(0)
    tables = [NOISE[name](rng) for _ in range(count)]
    x, y, weights = (
        np.concatenate([getattr(t, part) for t in tables]) for part in ("matrix", "y", "weights")
    )
    data, starts = ta.Dataset(tables[0].schema, x, y, weights), np.arange(count + 1) * ROWS
    return SimpleNamespace(
        sample=ta.Sample(data, np.arange(len(data)), y, weights, starts),
        scores=np.ones((count, 5)),
        features=data.schema.features,
    )


@pytest.mark.parametrize("name", ["4 classes", "normal", "a class of 10%, weighted by 4"])
def test_noise_is_split_no_more_often_than_alpha_and_no_feature_is_favoured(name):
    contest = noise_contest(name, count := 2000)
    split, chosen = (ta.permutation_test(alpha)(contest) for alpha in (0.05, 1))
    assert 0.02 * count < np.count_nonzero(split >= 0) < stats.binom.isf(0.01, count, 0.05)
    assert np.allclose(np.bincount(chosen) / count, 0.2, atol=0.035)


@pytest.mark.parametrize("name", [name for name in NOISE if "rare" in name])
def test_alpha_holds_where_the_limit_fails(name):
    contest = noise_contest(name, 1000)
    ours, limit = (ta.permutation_test(asymptotic=flag)(contest) >= 0 for flag in (False, True))
    assert 0.01 < ours.mean() < 0.05 < 0.08 < limit.mean()
    forced = [ta.permutation_test(1, asymptotic=flag)(contest) for flag in (False, True)]
    assert np.array_equal(*forced)


def test_one_coincidence_is_no_less_likely_than_its_class():
    """An outlier is in a class of 4%, which 4% of all permutations bring about."""
    data = ta.dataset({"x": np.r_[1e6, 1:500]}, np.arange(500) % 25 == 0)
    assert np.exp(log_p(data, asymptotic=True)) < 1e-5
    assert 0.04 <= np.exp(log_p(data)) < 0.08


@pytest.mark.parametrize("sizes", [[180, 15, 5], [10] * 20, [190, *[1] * 10]])
def test_the_cumulants_are_near_those_of_the_permutations(sizes):
    rng, counts = np.random.default_rng(0), np.array(sizes, float)
    y = stats.expon.ppf((np.arange(200) + 0.5) / 200) ** 1.5
    unit = stats.zscore(y) / np.sqrt(200)
    shuffled = rng.permuted(np.tile(unit, (20_000, 1)), axis=1)
    totals = np.add.reduceat(shuffled, np.cumsum(sizes) - sizes, 1)
    drawn = 199 * (totals**2 / counts).sum(1)
    hats = tails.hat_of_levels(counts, np.sum), tails.hat_of_number(unit, 200, np.sum)
    wanted = [stats.kstat(drawn, order) for order in (1, 2, 3)]
    assert tails.cumulants(200, *hats) == pytest.approx(wanted, rel=0.15)


def test_unequal_weights_count_as_fewer_rows():
    x, y = [0, 1, 2, 3, 5, 8], [0.5, 0.1, 2.0, 1.5, 9.0, 4.0]
    w = np.array([1, 2, 3, 1, 0.5, 4])
    data = ta.dataset({"x": [*x, None]}, [*y, 7.0], weights=[*w, 100])
    (xx, xy), (_, yy) = np.cov(x, y, aweights=w)
    statistic = (w.sum() ** 2 / (w**2).sum() - 1) * xy**2 / xx / yy
    assert log_p(data, asymptotic=True).item() == pytest.approx(stats.chi2.logsf(statistic, 1))


def test_priors_change_no_p_value():
    data = RECORDED["four_classes"]()
    assert np.allclose(log_p(ta.with_costs(data, priors=[1, 2, 3, 40])), log_p(data))


@pytest.mark.parametrize("n", [900, 1300, 20_000])
def test_p_values_do_not_underflow(n):
    y = np.arange(n) % 2
    table = {"blurred": y + np.arange(n) % 5 / 50, "levels": np.arange(n) % 10, "exact": y * 1.0}
    data = ta.dataset(table, y, nominal=["levels"])
    _, levels, exact = log_p(data)[0]
    assert exact == pytest.approx(np.log(2) + special.log_ndtr(-np.sqrt(n - 1)), rel=1e-12)
    # With 9 degrees of freedom, the tail has four more terms than with 1.
    half, steps = (n - 1) / 2, np.arange(4) + 0.5
    terms = steps * np.log(half) - half - special.gammaln(steps + 1)
    assert levels == pytest.approx(special.logsumexp([exact, *terms]), rel=1e-12)
    assert ta.ctree(data).root.test.feature == "exact"


@pytest.mark.parametrize(("by", "plus"), [(1e-300, 0), (1e307, 0), (1, 1e15)])
def test_units_change_no_p_value(by, plus):
    x = np.arange(40.0) % 13 - 6
    data = ta.dataset({"x": x}, x % 5 + x // 4, task="regression")
    moved = evolve(data, matrix=data.matrix * by + plus, y=data.y * by + plus)
    assert log_p(moved) == pytest.approx(log_p(data))


def test_what_is_constant_among_the_known_rows_is_not_tested():
    y = np.arange(40) // 20
    table = {
        "flat": np.full(40, 0.1),
        "one level": ["a"] * 40,
        "one class": np.where(y, np.arange(40), np.nan),
        "empty": [None] * 40,
        "infinite": np.r_[np.inf, 1:40],
    }
    for target in y, y * 0.3:
        data = ta.dataset(table, target, nominal={"one level": ["a"], "empty": ["a", "b"]})
        assert np.isnan(log_p(data)[0]).tolist() == [True] * 4 + [False]
        assert log_p(data)[0, -1] == pytest.approx(log_p(data.take(slice(1, None)))[0, -1])


def test_a_serial_number_is_never_significant():
    rng = np.random.default_rng(0)
    x = rng.random(3000)
    table = {"id": rng.permutation(3000), "x": x}
    data = ta.dataset(table, x + rng.normal(0, 0.1, 3000), nominal=["id"])
    assert {node.test.feature for node in ta.walk(ta.ctree(data)) if node.children} == {"x"}
    assert np.allclose(log_p(data, nodes=100)[:, 0], stats.chi2.logsf(29, 29))


def test_a_feature_with_no_allowed_split_gives_way_to_the_next():
    y = np.r_[np.ones(5), np.zeros(45)]
    data = ta.dataset({"a": 2 * y, "b": -y, "c": np.arange(50.0)}, y)
    grown = lambda **given: ta.ctree(data, selector=ta.permutation_test(**given))  # noqa: E731
    assert grown().root.test.feature == grown(tries=3).root.test.feature == "c"
    assert grown(tries=2).n_leaves == ta.ctree(data).n_leaves == 1


def test_no_feature_gives_a_leaf():
    data = ta.Dataset(ta.Schema([]), np.empty((30, 0)), np.arange(30.0), np.ones(30))
    assert ta.ctree(data).n_leaves == 1


def test_the_selector_is_a_part():
    selector = ta.permutation_test(0.01, tries=2)
    assert repr(selector) == "permutation_test(0.01, tries=2)"
    assert pickle.loads(pickle.dumps(selector)) == selector


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"alpha": 5}, "alpha"),
        ({"alpha": 0.1, "selector": ta.highest}, "alpha"),
        ({"splitter": ta.oblique()}, "single features"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(ta.BadValueError, match=message):
        ta.ctree(RECORDED["iris"](), **settings)


def test_several_targets_are_refused():
    with pytest.raises(ta.BadValueError, match="one target, and there are 2"):
        ta.ctree(ta.dataset({"x": range(30)}, np.random.default_rng(0).random((30, 2))))


def test_without_scipy_the_error_names_the_extra(monkeypatch):
    data = RECORDED["iris"]()
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(ta.MissingExtraError, match=r"\[scipy\]"):
        ta.ctree(data)
