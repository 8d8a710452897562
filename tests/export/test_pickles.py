"""Trees pickle by their plain form, and what version 0.1.0 pickled still opens."""

import copy
import gzip
import pickle
import pickletools
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import treealg as ta
from tests.export import pickled, specimens
from tests.export.test_json import assert_same


@pytest.mark.parametrize("name", pickled.MAKERS)
def test_what_the_first_release_pickled_opens_and_answers_alike(name):
    content = gzip.decompress((pickled.FOLDER / f"{name}.pickle.gz").read_bytes())
    value, answers = pickle.loads(content)
    assert pickled.answers(value) == answers
    assert pickled.answers(pickle.loads(pickle.dumps(value))) == answers
    if hasattr(value, "fit"):
        y = pickled.CLASSES if hasattr(value, "classes_") else pickled.AMOUNTS
        assert clone(value).fit(pickled.X, y).tree_ == pickled.MAKERS[name]().tree_
        assert value.feature_importances_.shape == (3,)
    elif isinstance(value, ta.Tree):
        assert (value.schema["a"].na_values, value.schema.estimand) == ((-99,), ta.Estimand())


def test_an_old_pickle_opens_before_treealg_is_imported():
    code = "import gzip, pickle, sys; pickle.load(gzip.open(sys.argv[1]))"
    command = [sys.executable, "-c", code, pickled.FOLDER / "explanation.pickle.gz"]
    subprocess.run(command, cwd=Path(ta.__file__).parents[1], check=True)


@pytest.mark.parametrize(
    "make",
    [
        specimens.everything,
        specimens.awkward,
        specimens.deep,
        lambda: ta.rules(specimens.everything()),
        lambda: ta.Tree(
            ta.Schema([ta.Continuous("t", "datetime", na_values=[date.min])]), ta.Leaf(1)
        ),
    ],
)
def test_a_pickle_names_no_class_of_a_tree(make):
    content = pickle.dumps(tree := make())
    words = {word for _, word, _ in pickletools.genops(content) if isinstance(word, str)}
    assert {word for word in words if word.startswith("treealg.")} == {"treealg.pickles"}
    assert_same(pickle.loads(content), tree)


@pytest.mark.parametrize(
    "root",
    [
        ta.Leaf({"not": "plain"}),
        ta.Split(ta.Threshold("absent", 0), [ta.Leaf(0), ta.Leaf(1)]),
        ta.Leaf(np.float32(1), ta.Summary(np.float64(2), 2, np.arange(3))),
        ta.Split(ta.Threshold(np.str_("x"), np.int8(1)), [ta.Leaf(0), ta.Leaf(1)]),
        specimens.rule_list().root,
    ],
)
def test_any_tree_pickles_valid_or_not(root):
    tree = ta.Tree(ta.Schema([ta.Continuous(np.str_("x"))]), root)
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree


def test_a_pickle_from_a_newer_version_is_refused():
    load, (document,) = specimens.everything().__reduce__()
    with pytest.raises(ta.TreeAlgError, match="Upgrade"):
        load({**document, "version": 99})
