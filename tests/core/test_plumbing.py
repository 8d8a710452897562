"""The small parts that the rest of the core stands on: arrays, threads, errors and text."""

import math

import numpy as np
import pytest

import treealg as ta
from treealg.core import plain
from treealg.runtime import arrays, errors
from treealg.runtime.extras import require_extra


def test_ties_are_relative_whatever_the_sign():
    assert arrays.lowest_tie(np.array([2.0, -2, 0])).tolist() == [2 - 2e-9, -2 * (1 + 1e-9), 0]
    scores = [[1, 1 + 5e-10, 0], [1, 1 + 2e-9, 0], [-1 - 5e-10, -1, -3], [-np.inf, 0, 0]]
    assert arrays.first_best(np.array(scores)).tolist() == [0, 1, 0, 1]
    assert arrays.first_best(np.array([[[0, 1], [5, 4]]])).tolist() == [[1, 0]]


def test_runs():
    starts = arrays.starts_of(np.array([2, 0, 3]))
    assert (starts.tolist(), starts.dtype) == ([0, 2, 2, 5], np.int64)
    assert arrays.ranges(np.array([7, 1, 3]), np.array([2, 0, 3])).tolist() == [7, 8, 3, 4, 5]


def test_a_read_only_view_leaves_the_array_writeable():
    array = np.zeros(2)
    assert (arrays.read_only(array).flags.writeable, array.flags.writeable) == (False, True)


def test_phrases():
    assert errors.listed("abcde") == "'a', 'b', 'c', 'd', 'e'"
    assert errors.listed(range(1005)) == "0, 1, 2, 3, 4 and 1,000 more"
    assert [errors.counted(n, "row") for n in (0, 1, 2000)] == ["0 rows", "1 row", "2,000 rows"]


@pytest.mark.parametrize(
    ("name", "known", "ending"),
    [
        ("  AGE  ", ["ago", "Age  "], "Did you mean 'Age  '?"),
        ("z", range(11), "The choices are 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 and 1 more."),
        ("z", [], "The choices are none."),
    ],
)
def test_an_unknown_name_gets_the_nearest_or_the_choices(name, known, ending):
    assert str(errors.unknown("column", name, known)) == f"There is no column {name!r}. {ending}"


def test_named():
    assert errors.named("size", "big", {"big": 9}) == 9
    with pytest.raises(errors.BadValueError, match=r"no size \['big'\]. Did you mean 'big'"):
        errors.named("size", ["big"], {"big": 9})


@pytest.mark.parametrize(
    ("value", "bounds", "kind", "wanted"),
    [
        (-0.5, {}, ValueError, "number of at least 0"),
        (math.nan, {}, ValueError, "number of at least 0"),
        (True, {}, ValueError, "number of at least 0"),
        ("1", {}, TypeError, "number of at least 0"),
        (1.0, {"whole": True}, ValueError, "whole number of at least 0"),
        (3, {"least": 1, "most": 2.5}, ValueError, "number from 1 to 2.5"),
    ],
)
def test_a_number_out_of_bounds(value, bounds, kind, wanted):
    with pytest.raises(kind) as raised:
        errors.require_number("k", value, **bounds)
    assert str(raised.value) == f"`k` must be a {wanted}, not {value!r}."


def test_a_number_without_bounds():
    with pytest.raises(errors.BadTypeError, match=r"^`k` must be a number, not '2'\.$"):
        errors.require_number("k", "2", -np.inf)


def test_bounds_are_inclusive():
    for value in (0, 0.5, np.int8(1)):
        assert errors.require_number("k", value, most=1) is None


def test_a_wrong_type():
    with pytest.raises(errors.BadTypeError, match=r"^`k` must be a str, not int\. Quote it\.$"):
        errors.require_type("k", 1, str, "Quote it.")


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(ImportError, match=r'needs no_such\. .*pip install "\.\[plot\]"') as raised:
        require_extra("plot", "no_such")
    assert raised.value.name == "no_such" and isinstance(raised.value, ta.TreeAlgError)


def test_plain_values():
    assert repr(plain.plain([np.int8(1), np.eye(1), ("a", None)])) == "(1, ((1.0,),), ('a', None))"
    assert plain.plain({1}) == {1}
    assert (plain.plain_tuple("ab"), plain.plain_tuple(iter("ab"))) == (("ab",), ("a", "b"))
    assert list(map(plain.is_number, [1, 0.5, True, "1"])) == [True, True, False, False]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("X ray", "X ray"),
        (1.5, "1.5"),
        ("", '""'),
        (" a", '" a"'),
        ("色,", '"色,"'),
        ("{", '"{"'),
        ('"', r'"\""'),
        ("a\nb", r'"a\nb"'),
        ("a\u202eb", r'"a\u202eb"'),
    ],
)
def test_text_is_quoted_where_it_could_be_misread(value, text):
    assert plain.show_text(value) == text


def test_numbers_as_text():
    assert list(map(plain.show_number, [10, -0.0, 0.1 + 0.2])) == ["10", "0", "0.30000000000000004"]
    assert plain.show_number(1234.5, 2) == "1200"
    counts = [1234.567, 1.004, 0.126, 0.0987, 0.000123]
    assert list(map(plain.show_count, counts)) == ["1234.57", "1", "0.13", "0.099", "0.00012"]
