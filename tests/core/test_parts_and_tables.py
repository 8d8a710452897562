"""Configured parts, and the tables that reports come in."""

import pickle

import numpy as np
import pytest

import treealg as ta
from treealg.runtime.parts import name_of, unwrapped


@ta.part
def scaled(f, by=2, *, extra=None):
    """Scale a function."""
    return lambda x, plus=0: by * f(x) + plus


@ta.part
def same(f, by=2, *, extra=None):
    return f


def test_a_part_works_as_what_it_built():
    assert scaled(abs, 3)(-2, plus=1) == 7
    assert ta.gain(ta.gini).convex is True
    assert unwrapped(same(same(abs))) is unwrapped(abs) is abs
    assert scaled.__doc__ == "Scale a function."
    with pytest.raises(AttributeError, match="__name__"):
        _ = same(abs).__name__


def test_a_part_prints_as_it_was_written():
    assert repr(scaled(same(abs), 3, extra=len)) == "scaled(same(abs), 3, extra=len)"
    assert list(map(name_of, ["a", abs, ta.gini])) == ["'a'", "abs", "gini"]


def test_parts_compare_by_factory_and_settings():
    twins = scaled(abs, extra={"a": [1, 2]}), scaled(by=2, f=abs, extra={"a": np.array([1, 2])})
    assert twins[0] == twins[1] and hash(twins[0]) == hash(twins[1])
    others = [scaled(abs), scaled(abs, 3), same(abs), scaled(abs, extra={"a": [1, 3]}), abs]
    assert twins[0] not in others and len(set(map(hash, others))) == 5
    assert scaled(abs) != same(abs)


def test_a_part_pickles_though_it_built_a_closure():
    twin = pickle.loads(pickle.dumps(scaled(abs, extra=1)))
    assert (twin, twin(-1)) == (scaled(abs, extra=1), 2)


def test_a_parts_settings_can_be_read_and_replaced():
    assert scaled(abs, extra=1).settings == {"f": abs, "by": 2, "extra": 1}
    assert scaled(abs, extra=1).replace(by=5) == scaled(abs, 5, extra=1)
    with pytest.raises(TypeError, match="other"):
        scaled(abs).replace(other=1)


TABLE = ta.Table(["name", "n"], [["色泽", np.float64(1 / 3)], ["<b>", None]])


def test_a_table_reads_by_row_and_by_column():
    assert (len(TABLE), TABLE["n"]) == (2, (1 / 3, None))
    assert list(TABLE) == [{"name": "色泽", "n": 1 / 3}, {"name": "<b>", "n": None}]
    assert TABLE.to_dict() == {"name": ["色泽", "<b>"], "n": [1 / 3, None]}
    assert TABLE.to_pandas()["name"].tolist() == TABLE.to_polars()["name"].to_list()
    assert ta.Table(["mixed"], [[1], [0.5]]).to_polars()["mixed"].to_list() == [1, 0.5]
    with pytest.raises(ta.TreeAlgError, match=r"no column 'nam'. Did you mean 'name'"):
        TABLE["nam"]


def test_a_table_lines_up_wide_characters_and_numbers():
    assert repr(TABLE) == "name       n\n色泽  0.3333\n<b>"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234.56789, "1234.5679"),
        (-0.012345, "-0.0123"),
        (0.00123456, "0.00123"),
        (2.0, "2"),
        ((0.5, "a"), "(0.5, a)"),
        ("a\nb", r"'a\nb'"),
        (True, "True"),
    ],
)
def test_cells(value, text):
    assert repr(ta.Table(["c"], [[value]])).splitlines()[1] == text


def test_a_long_table_prints_its_ends():
    assert len(repr(ta.Table(["n"], zip(range(200)))).splitlines()) == 201
    lines = repr(ta.Table(["n"], zip(range(1000)))).splitlines()
    assert (lines[100:103], lines[-2:]) == ([" 99", "...", "900"], ["999", "[1,000 rows]"])


def test_html_keeps_text_as_text():
    assert TABLE._repr_html_() == (
        "<table><tr><th>name</th><th>n</th></tr><tr><td>色泽</td><td>0.3333</td></tr>"
        "<tr><td>&lt;b&gt;</td><td></td></tr></table>"
    )
