"""How `refit` reads data that brings a target of its own."""

import pytest
from attrs import evolve

import treealg as ta
from tests.transforms.pruning_trees import leaf, split, tree

STUMP = tree(split(0, leaf(4, 2), leaf(0, 4)))


def test_another_target_keeps_its_weights_and_the_trees_features():
    rows = ta.dataset({"w": [5, 6, 7], "x": [0, 0, 1]}, [0.5, 4.5, 9.5], weights=[3, 1, 2])
    refitted = ta.refit(STUMP, data=rows)
    assert refitted.schema.features == STUMP.schema.features
    assert [child.value for child in refitted.root.children] == [1.5, 9.5]


def test_the_trees_classes_keep_their_order_under_the_datas_name():
    rows = ta.dataset({"x": [0, 1], "kind": ["b", "a"]}, "kind", classes=["b", "a"])
    schema = ta.refit(STUMP, data=rows).schema
    assert (schema.target, schema.classes) == ("kind", ("a", "b"))


def test_whole_numbers_are_read_as_the_trees_kind_of_target():
    rows = ta.dataset({"x": [0, 0, 1]}, [1, 2, 2])
    numeric = ta.Tree(ta.Schema(STUMP.schema.features), ta.Leaf(0.0))
    assert ta.refit(numeric, data=rows).root.value == pytest.approx(5 / 3)
    assert ta.refit(STUMP, data=rows).schema.classes == (1, 2)


def test_statistics_see_the_extra_columns():
    def terms(sample):
        assert sample.data.extras["dose"].tolist() == [3, 4]
        return ta.moments.terms(sample)

    rows = ta.dataset({"x": [0, 1], "dose": [3, 4]}, [0.5, 1.5], extras=["dose"])
    assert ta.refit(STUMP, data=rows, statistics=evolve(ta.moments, terms=terms)).root.value == 1
