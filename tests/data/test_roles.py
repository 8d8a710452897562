"""Which columns are features, which task a target is for, and which rows count."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

import treealg as ta
from treealg.data.dataset import settle
from treealg.sklearn import TreeClassifier, TreeRegressor

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "x": RANDOM.random(40),
        "t": RANDOM.choice(["p", "q"], 40),
        "w": RANDOM.random(40),
        "label": RANDOM.integers(0, 3, 40),
    }
)


def refused(message):
    return pytest.raises(ta.TreeAlgError, match=message)


@pytest.mark.parametrize("dtype", [int, str, float, "float32", object, "category", "Int8"])
def test_a_frames_own_target_is_no_feature(dtype):
    y = FRAME.label.astype(dtype)
    assert ta.dataset(FRAME, y).schema.names == ("x", "t", "w")
    assert ta.dataset(FRAME, y.to_frame()).schema.names == ("x", "t", "w")
    for nameless in (y.to_numpy(), y.tolist(), y.rename("answer"), y.to_numpy()[:, None]):
        with refused(r"y has the same values as the feature 'label'.*ignore=\['label'\]"):
            ta.dataset(FRAME, nameless)
        assert ta.dataset(FRAME, nameless, ignore="label").schema.names == ("x", "t", "w")


@pytest.mark.parametrize("frame", [FRAME, FRAME[:6], pl.from_pandas(FRAME)])
def test_a_frames_own_weights_and_extras_are_no_features(frame):
    data = ta.dataset(frame, target="label", weights=frame["w"], extras={"arm": frame["t"]})
    assert data.schema.names == ("x",)
    with refused("weights= has the same values as the feature 'w'"):
        ta.dataset(frame, target="label", weights=frame["w"].to_numpy())
    with refused("'arm' has the same values as the feature 't'"):
        ta.dataset(frame, target="label", extras={"arm": frame["t"].to_list()})


def test_a_column_in_single_precision_is_still_that_column():
    assert "w" not in ta.dataset(FRAME, FRAME.w.astype("float32")).schema.names
    with refused("same values as the feature 'w'"):
        ta.dataset(FRAME, FRAME.w.to_numpy("float32"))


def test_a_dicts_own_column_is_refused():
    table = FRAME.to_dict("list")
    with refused("same values as the feature 'label'"):
        ta.dataset(table, table["label"])


@pytest.mark.parametrize("y", [FRAME.label > 0, np.log1p(FRAME.label), FRAME.label[::-1]])
def test_values_made_from_a_column_are_refused(y):
    with refused(r"y is named as the table's column 'label'.*ignore=\['label'\].*to_numpy"):
        ta.dataset(FRAME, y)
    assert "label" not in ta.dataset(FRAME, y, ignore=["label"]).schema.names
    assert "label" in ta.dataset(FRAME, y.to_numpy()).schema.names


def test_what_is_no_leak_is_read():
    weights = FRAME.label.map({0: 1, 1: 2, 2: 5})
    assert ta.dataset(FRAME, FRAME.label, weights=weights).schema.names == ("x", "t", "w")
    assert "one" in ta.dataset(FRAME.assign(one=1), "label", weights=np.ones(40)).schema.names
    assert "w" in ta.dataset(FRAME.assign(copy=FRAME.w), "label", weights="copy").schema.names
    assert ta.dataset(FRAME[["x"]], FRAME.x.to_numpy()).schema.names == ("x",)


def test_the_adapter_keeps_every_column():
    model = TreeRegressor().fit(FRAME, FRAME.label, sample_weight=FRAME.w)
    assert model.feature_names_in_.tolist() == list(FRAME)


@pytest.mark.parametrize(("distinct", "repeats", "gaps"), [(21, 0, 0), (950, 50, 0), (30, 0, 70)])
def test_an_identifier_is_refused(form, distinct, repeats, gaps):
    ids = [f"row {i}" for i in range(distinct)] + ["row 0"] * repeats + [None] * gaps
    table = form({"id": ids, "y": ["a"] * len(ids)})
    with refused(rf"'id' has {distinct} different.*ignore=\['id'\].*nominal=\['id'\]"):
        ta.dataset(table, target="y")
    assert ta.dataset(table, target="y", ignore=["id"]).schema.names == ()
    assert len(ta.dataset(table, target="y", nominal=["id"]).schema["id"].levels) == distinct


def test_few_rows_repeated_text_and_categoricals_are_no_identifiers():
    names = [f"name {i}" for i in range(30)]
    for cells in (names[:20], names * 2, pd.Categorical(names)):
        assert ta.dataset({"x": cells}, ["a"] * len(cells)).schema.names == ("x",)


@pytest.mark.parametrize("y", [[0.0, 1000.0], [3.0, 4.0, 5.0], [-1.0, 0.0, 1.0], [0, 10, 30]])
def test_whole_numbers_that_look_like_codes_are_classes(y):
    assert ta.grow(ta.dataset({"x": range(len(y))}, y)).schema.classes == tuple(y)


@pytest.mark.parametrize("y", [np.arange(10) * 1000.0, [1.0, 2.0, 4.0]])
def test_other_whole_floats_need_a_task(y):
    table = {"x": range(len(y))}
    data = ta.dataset(table, y)
    for call in (ta.grow, ta.cart, lambda data: ta.cross_validate(data, ta.grow, folds=2)):
        with refused("'y' has whole numbers.*task="):
            call(data)
    with refused("task="):
        settle(data.take([0, 1]), None)
    assert ta.grow(data, criterion=ta.squared_error).schema.classes is None
    assert ta.grow(ta.dataset(table, y, task="regression")).schema.classes is None
    assert ta.grow(ta.dataset(table, y, task="classification")).schema.classes == tuple(y)


@pytest.mark.parametrize("labels", [("a", "b"), (0, 1), (True, False), (0.5, 1.5)])
def test_blank_rows_are_dropped_wherever_data_is_taken(labels):
    lines = ["x,t,y", *(f"{i},p,{labels[i // 2]}" for i in range(4))]
    clean = pd.read_csv(io.StringIO("\n".join(lines)))
    blank = pd.read_csv(io.StringIO("\n".join([*lines[:2], ",,", *lines[2:], ", ,"])))
    tree = ta.grow(ta.dataset(clean, target="y"))
    assert ta.score(tree, blank) == 1
    assert ta.refit(tree, data=blank) == ta.refit(tree, data=clean)
    assert ta.prune_reduced_error(tree, validation=blank) == ta.prune_reduced_error(
        tree, validation=clean
    )
    assert len(ta.predict(tree, blank)) == 6
    with refused("missing .* 1 row"):
        ta.score(tree, {"x": [1, None], "t": ["p", "unseen"], "y": [labels[0], None]})


def test_the_adapter_says_what_stands_for_a_setting():
    X, y = pd.DataFrame({"id": [f"row {i}" for i in range(30)]}), [0, 1] * 15
    with refused('With an estimator: for ignore=, drop the column.*"category"'):
        TreeClassifier().fit(X, y)
    assert TreeClassifier().fit(X.astype("category"), y).score(X, y) == 1
