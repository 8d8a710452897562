"""`c45` against J48 and `cart` against rpart, on the recorded tables and on the public ones."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest

import treealg as ta
from tests.learners import classics
from tests.reference import Reference

RECORDED = Reference(Path(os.environ.get("TREEALG_RECORDED", Path(__file__).parent / "recorded")))
PUBLIC = Reference()


def tables(task=None):
    absent = pytest.mark.skip(f"no reference data at {PUBLIC.folder}; set TREEALG_REFERENCE_DATA")
    found = [pytest.param(r, name, id=name) for r in (RECORDED, PUBLIC) for name in r.names(task)]
    return found + [pytest.param(None, None, marks=absent)] * (not PUBLIC.index)


@functools.cache
def load(source, name):
    return source.dataset(name)


@pytest.mark.parametrize("variant", classics.J48_OPTIONS)
@pytest.mark.parametrize(("source", "name"), tables("classification"))
def test_c45_gives_the_tree_of_j48(source, name, variant):
    # J48 snaps to the earliest of values within 1e-6 of each other, and segment has such values.
    slack = 1.5e-6 if name == "segment" else 0
    classics.check_against_j48(load(source, name), source.answers(f"{name}.j48"), variant, slack)


@pytest.mark.parametrize(("source", "name"), tables())
def test_cart_splits_as_well_as_rpart_at_every_node(source, name):
    classics.check_splits_against_rpart(load(source, name), source.answers(f"{name}.rpart")["cp0"])


@pytest.mark.parametrize(("source", "name"), tables())
def test_cart_gives_the_cp_table_of_rpart(source, name):
    data, recorded = load(source, name), source.answers(f"{name}.rpart")["default"]
    table = classics.cp_table(ta.cart(classics.fitted_rows(data), cp=0.01, **classics.RPART))
    # rpart approximates the weakest link, so its table is held against the exact one of its tree.
    exact = classics.cp_table(classics.rpart_tree(recorded), cp=0.01)
    assert table.keys() == exact.keys()
    np.testing.assert_allclose(list(table.values()), list(exact.values()), rtol=1e-9, atol=1e-12)
    for row in recorded["cptable"]:
        if row["nsplit"] in table:
            assert table[row["nsplit"]][1] == pytest.approx(row["rel_error"], abs=1e-9)


@pytest.mark.parametrize(
    "name", ["vote", "mushroom", "hypothyroid", "glass", "ames", "servo", "cpu"]
)
def test_where_rpart_is_exact_its_whole_cp_table_is_the_path(reference, name):
    rows = reference.answers(f"{name}.rpart")["cp0"]["cptable"]
    tree = ta.cart(classics.fitted_rows(reference.dataset(name)), cp=0, **classics.RPART)
    expected = {r["nsplit"]: pytest.approx((r["cp"], r["rel_error"]), abs=1e-9) for r in rows}
    assert classics.cp_table(tree) == expected


@pytest.mark.parametrize(("source", "name"), tables())
def test_the_first_surrogate_agrees_at_least_as_well_as_that_of_rpart(source, name):
    data = classics.fitted_rows(load(source, name))
    for node, rows in classics.rpart_nodes(data, source.answers(f"{name}.rpart")["default"]):
        stump = ta.cart(rows, prune=False, **{**classics.RPART, "max_depth": 1})
        side, theirs = classics.own_side(stump, rows), classics.left_side(rows, node["primary"])
        is_same = any(np.array_equal(side, s, equal_nan=True) for s in (theirs, 1 - theirs))
        if is_same and node["surrogates"] and stump.root.test.feature == node["variable"]:
            best = stump.root.routing.surrogates[0]
            alone = ta.Tree(stump.schema, ta.Split(best.test, [ta.Leaf(0)] * best.test.n_branches))
            leads_to = np.array([*best.branches, None], float)
            own = leads_to[np.nan_to_num(classics.own_side(alone, rows), nan=-1).astype(int)]
            assert (own == side).sum() >= (
                classics.left_side(rows, node["surrogates"][0]) == theirs
            ).sum()
