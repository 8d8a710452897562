"""The decorators through which transformations take trees, rule sets and rule lists."""

import pytest

import treealg as ta
from tests.handmade import cut, split, tree
from treealg.core.lowering import checked, transformation, value_transformation

STUMP = tree(cut(0, 1.0, 2.0, shares=[0, 1]))
LIST = tree(split(ta.RuleList([[ta.Interval("x", high=0)], []]), 1.0, 2.0))


@pytest.mark.parametrize(
    ("decorate", "seen"), [(transformation, STUMP), (value_transformation, LIST)]
)
def test_only_a_change_of_values_sees_a_rule_list_as_it_is(decorate, seen):
    shown = []

    @decorate
    def unchanged(tree):
        """Nothing."""
        shown.append(tree)
        return tree

    for given in LIST, ta.rules(STUMP):
        assert unchanged(given) is given
    assert shown == [seen, STUMP] and unchanged.__doc__ == "Nothing."


def test_a_rule_set_remembers_its_tree():
    assert checked(ta.rules(STUMP)) is STUMP
