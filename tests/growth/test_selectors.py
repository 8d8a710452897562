"""The selectors' rules, each on a table that isolates it."""

import numpy as np
import pytest

import treealg as ta

pytestmark = pytest.mark.parametrize("library", [ta, ta.reference], ids=["engine", "reference"])


def c45_choice(library, table, gains):
    """The feature that C4.5 takes, if each has just one test and this is its gain."""
    data = ta.dataset(table, ["a", "b"] * 5)
    criterion = lambda candidates: np.array(gains)[candidates.column]  # noqa: E731
    settings = {"criterion": criterion, "splitter": "multiway", "selector": ta.c45_selector}
    root = library.grow(data, max_depth=1, **settings).root
    return root.test.feature if root.children else None


EVEN, UNEVEN, THREE = list("pppppqqqqq"), list("pppppppppq"), list("pppqqqrrrr")
"""Their split information is 1, 0.469 and 1.571. Three levels are many for ten rows."""


@pytest.mark.parametrize(
    ("table", "gains", "winner"),
    [
        ({"even": EVEN, "uneven": UNEVEN}, [0.5, 0.4], "even"),
        ({"even": EVEN, "uneven": UNEVEN}, [0.5, 0.4981], "uneven"),
        ({"even": EVEN, "uneven": UNEVEN}, [0.5, 0.4979], "even"),
        ({"even": EVEN, "uneven": UNEVEN, "idle": EVEN}, [0.5, 0.4, 0], "uneven"),
        ({"even": EVEN, "uneven": UNEVEN, "idle": [0] * 5 + [1] * 5}, [0.5, 0.4, 0], "even"),
        ({"even": EVEN, "uneven": UNEVEN, "many": THREE}, [0.5, 0.4, 0], "even"),
        ({"uneven": UNEVEN, "many": THREE}, [0.2, 0.6], "uneven"),
        ({"uneven": UNEVEN, "many": THREE}, [0.2, 0.7], "many"),
        ({"even": EVEN, "many": list("ppppppppqr")}, [0.5, 0.48], "even"),
        ({"many": THREE, "more": list("ppppppppqr")}, [0.5, 0.4], "many"),
        ({"constant": ["p"] * 10, "many": THREE}, [0, 0.5], None),
        ({"even": EVEN, "twin": EVEN}, [0.5, 0.5 + 5e-7], "even"),
        ({"even": EVEN, "twin": EVEN}, [0.5, 0.5 + 2e-6], "twin"),
        ({"even": EVEN}, [5e-7], None),
    ],
)
def test_c45_takes_the_best_ratio_among_gains_of_at_least_the_average(
    library, table, gains, winner
):
    assert c45_choice(library, table, gains) == winner


def test_random_ties_draws_among_the_best_alone_even_if_they_gain_nothing(library):
    gains = np.array([0, -1, 0, -1.0])
    data = ta.dataset(np.outer([0, 1], np.ones(4)), ["a", "b"])
    settings = {"criterion": lambda c: gains[c.column], "selector": ta.random_ties}
    winners = {library.grow(data, seed=seed, **settings).root.test.feature for seed in range(8)}
    assert winners == {"x0", "x2"}


def test_no_seed_is_seed_zero(library):
    data = ta.dataset(np.outer([0, 1], np.ones(30)), ["a", "b"])
    none, zero, one = (library.grow(data, max_features=1, seed=seed) for seed in (None, 0, 1))
    assert none == zero != one


def test_a_stopping_rule_does_not_overrule_min_gain(library):
    data = ta.dataset({"x": [0, 1]}, ["a", "b"])
    grown = (library.grow(data, min_gain=gain, stop=lambda node: False) for gain in (0.5, 0.6))
    assert [tree.n_leaves for tree in grown] == [2, 1]
