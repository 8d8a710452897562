"""Every setting that an error advises makes the call work."""

import ast
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

import treealg as ta

SETTING = re.compile(r"""\b(\w+)=(\[.*?\](?=[ ,.])|\{.*?\}|"\w+"|'\w+')""")
NUMBERS = [str(i) for i in range(40)]


def advised(message):
    """The alternatives in a message, each as keyword arguments."""
    settings = [SETTING.findall(part) for part in re.split(r"\bor\b", message)]
    return [{name: ast.literal_eval(text) for name, text in found} for found in settings if found]


def table(x=None, y=None):
    rows = len(x or y)
    return {"x": x or [0.5] * rows, "z": [0.5] * rows, "y": y or ["a"] * rows}


@pytest.mark.parametrize(
    ("columns", "settings"),
    [
        (table(["p", "q"]), {"target": ["x", "y"]}),
        (table([1, 2], [3, 4]), {"target": ["x", "y"], "task": "classification"}),
        (table([1, 2], ["1", "2"]), {"target": ["x", "y"]}),
        (table([date(2024, 1, 1)] * 2, [1, 2]), {"target": ["x", "y"]}),
        (table(["1", "?", "2"]), {}),
        (table([*NUMBERS, *"abcdefghijkl"]), {}),
        (table([*map(str, range(10_001)), "?"]), {}),
        (table([f"2024-01-{day:02}" for day in range(1, 22)]), {}),
        (table([f"row {i}" for i in range(21)]), {}),
        (table([f"row {i}" for i in range(10_001)]), {}),
        (table(["a", "A"]), {}),
        (table(y=[*"abcdefgh", "A"]), {}),
        (table(y=NUMBERS), {}),
        (table(y=["a", "b"]), {"task": "regression"}),
        (table(y=[0.0, 5.0, 20.0]), {}),
        (table(y=list(range(21))), {}),
        (table(list("abcdefgh")), {"ordinal": "x"}),
        (table([2**53, 2**53 + 1]), {}),
        (table([[1], [2]]), {}),
    ],
)
def test_the_advice_works(columns, settings):
    settings = {"target": "y", **settings}
    with pytest.raises(ta.TreeAlgError) as error:
        ta.grow(ta.dataset(columns, **settings))
    alternatives = advised(str(error.value))
    assert alternatives
    for advice in alternatives:
        ta.grow(ta.dataset(columns, **settings | advice))


def test_text_classes_are_not_sent_to_regression_as_they_are():
    with pytest.raises(ta.TreeAlgError, match='Convert it to numbers and pass task="regression"'):
        ta.grow(ta.dataset(table(y=["a", "b"]), target="y"), criterion=ta.squared_error)


def test_score_advises_no_setting_of_dataset():
    tree = ta.grow(ta.dataset(table(y=[0.5, 1.5]), target="y"))
    with pytest.raises(ta.TreeAlgError, match=r"'y' holds text.*Convert the column to numbers"):
        ta.score(tree, table(y=["0.5", "?"]))


def test_a_series_can_be_reshaped_as_advised():
    x = pd.Series([1, 2])
    with pytest.raises(ta.TreeAlgError, match=r"np\.asarray\(x\)\.reshape\(-1, 1\)"):
        ta.dataset(x, ["a", "b"])
    assert len(ta.dataset(np.asarray(x).reshape(-1, 1), ["a", "b"])) == 2
