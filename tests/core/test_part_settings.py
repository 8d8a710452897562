from functools import partial

import attrs
import numpy as np
import pytest
from toolz import compose

import treealg as ta
from treealg import curried as tc
from treealg.runtime.parts import name_of


@ta.part
def loose(by, *others, **options):
    return abs


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (partial(max, 1), "max(1)"),
        (partial(ta.grow, criterion=ta.gain(ta.gini)), "grow(criterion=gain(gini))"),
        (tc.grow(max_depth=1), "grow(max_depth=1)"),
        (tc.grow, "grow"),
    ],
)
def test_partial_functions_are_named_by_their_call(value, text):
    assert name_of(value) == text


def test_any_keyword_is_a_setting():
    value = loose(2, 5, extra={1})
    assert value.settings == {"by": 2, "others": (5,), "extra": {1}}
    assert {value.replace(by=3, extra={2}, new=0)} == {loose(3, 5, extra={2}, new=0)}


def test_a_composition_prints_as_it_was_written():
    assert repr(ta.gain(compose(np.sqrt, abs, ta.gini))) == "gain(compose(sqrt, abs, gini))"


@pytest.mark.parametrize(
    ("value", "kind"),
    [
        (ta.gain(ta.gini), ta.Criterion),
        (ta.blend("gini", "entropy"), ta.Criterion),
        (ta.quantile_loss(0.5), ta.RowCriterion),
        (ta.subsets(), ta.Splitter),
        (ta.part(lambda: ta.moments)(), ta.Statistics),
    ],
)
def test_a_configured_part_is_an_instance_of_what_it_configures(value, kind):
    assert isinstance(value, kind)
    assert type(attrs.evolve(value)) is kind
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        value.built = None


def test_a_part_has_the_attributes_of_the_function_that_it_built():
    assert ta.part(lambda: partial(max, 1))().func is max
