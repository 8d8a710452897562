import pickle
from datetime import date

import numpy as np
import pandas as pd
import pytest

import treealg as ta

TAX = ta.datasets.tax()


def one_feature(values, **settings):
    return ta.dataset({"x": values}, ["a"] * len(values), **settings)


def test_the_tax_table_has_the_textbook_cuts():
    assert ta.equal_width(TAX, n_bins=3)["TaxableIncome"] == pytest.approx((340 / 3, 500 / 3))
    assert ta.equal_frequency(TAX, n_bins=3)["TaxableIncome"] == (87.5, 110)


@pytest.mark.parametrize(
    ("values", "n_bins", "cuts"),
    [
        ([-1] * 5 + [1] * 5, 3, (0,)),
        ([0] + [1] * 9, 2, (0.5,)),
        ([0] * 90 + [1, 2, 3, 4], 3, (0.5, 2.5)),
        ([1, 2, 3, 4] + [5] * 90, 3, (3.5, 4.5)),
        ([0.36, 0.403, None], 2, (0.3815,)),
        ([1 + 2**-52, 1 + 2**-51], 2, (1 + 2**-52,)),
        ([1e308, 1.7e308], 2, (1.35e308,)),
        ([-np.inf, 0, np.inf], 3, (-np.inf, 0)),
        ([7, 7], 3, ()),
        ([None, None], 3, ()),
    ],
)
def test_equal_frequency_cuts_between_distinct_values(values, n_bins, cuts):
    assert ta.equal_frequency(one_feature(values), n_bins=n_bins)["x"] == cuts


@pytest.mark.parametrize(
    ("values", "cuts"),
    [
        ([0, 0.5, None, np.inf], (0.1, 0.2, 0.3, 0.4)),
        ([-1e308, 1e308], (-6e307, -2e307, 2e307, 6e307)),
        ([7, 7], ()),
        ([None, None], ()),
    ],
)
def test_equal_width_divides_the_finite_range(values, cuts):
    assert ta.equal_width(one_feature(values))["x"] == cuts


def test_weights_count_as_repeated_rows():
    weighted = one_feature([1, 2, 3, 4, 5], weights=[0.3, 0.1, 0.1, 0.1, 0])
    assert ta.equal_frequency(weighted, n_bins=2)["x"] == (1.5,)


def test_new_rows_get_the_fitted_bins():
    bins = ta.Bins(one_feature([1, 2], na_values=[-99]).schema, {"x": [1, 2]})
    labels = ["(-inf, 1]", "(-inf, 1]", "(1, 2]", "(2, inf)", None, None]
    rows = np.array([[-5], [1], [2], [1e9], [np.nan], [-99]])
    assert bins(rows)["x"].tolist() == labels
    assert rows[0, 0] == -5


def test_a_binned_tree_predicts_and_scores_raw_rows():
    frame = pd.DataFrame(
        {
            "x": [1.0, 2, 3, 4, None, 6],
            "day": pd.date_range("2024-01-01", periods=6, tz="UTC"),
            "kind": list("ppqqpq"),
            "y": list("aabbaa"),
        }
    )
    data = ta.dataset(frame, target="y")
    bins = ta.equal_frequency(data, n_bins=3, features="x")
    tree = ta.id3(bins(data))
    assert (ta.predict_proba(tree, bins(frame)) == ta.predict_proba(tree, bins(data))).all()
    assert ta.score(tree, bins(frame)) == 1
    with pytest.raises(ta.TreeAlgError, match="'x' holds numbers"):
        ta.predict(tree, frame)


def test_bins_of_dates_are_named_by_dates():
    data = one_feature([date(2024, 1, 1), date(2024, 1, 5)])
    levels = ta.equal_width(data, n_bins=2)(data).schema["x"].levels
    assert levels == ("(-inf, 2024-01-03]", "(2024-01-03, inf)")


def test_bins_are_values():
    bins = ta.equal_width(TAX)
    assert {bins, pickle.loads(pickle.dumps(bins)), ta.Bins(TAX.schema, bins.cuts)} == {bins}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ta.equal_width(TAX, n_bins=0), "n_bins"),
        (lambda: ta.equal_width(TAX, n_bins=10**9), "10000"),
        (lambda: ta.equal_width(TAX, features=["Refund"]), "'Refund' is nominal"),
        (lambda: ta.equal_width(TAX, features="Taxable"), "'TaxableIncome'"),
        (lambda: ta.equal_width({"x": [1]}), "dataset"),
        (lambda: ta.Bins(TAX.schema, {"TaxableIncome": [2, 2]}), "rise strictly"),
        (lambda: ta.Bins(TAX.schema, {"TaxableIncome": [np.nan]}), "rise strictly"),
        (lambda: ta.Bins(TAX, {}), "data.schema"),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        call()
