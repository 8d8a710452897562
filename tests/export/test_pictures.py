import itertools
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given

import treealg as ta
from tests.export import specimens
from treealg import strategies
from treealg.core.plain import show_text
from treealg.render.captions import captions
from treealg.render.colours import INK, RAMP, class_colour
from treealg.render.layout import drawing
from treealg.render.lettering import width_of, wrapped
from treealg.render.shapes import Box, Label

TENNIS = ta.id3(ta.datasets.play_tennis())
WHOLE = {"max_depth": None, "max_leaves": None}


def through_dot(tree, **settings):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    source = ta.to_dot(tree, **settings).encode()
    done = subprocess.run(["dot", "-Tsvg"], input=source, capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


@pytest.fixture(params=[ta.to_svg, through_dot])
def draw(request):
    return request.param


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def texts(svg):
    return [text.text for text in elements(svg, "text")]


def test_each_node_has_its_words_counts_and_answer(draw):
    found = texts(draw(TENNIS))
    assert {"PlayTennis", "14 rows: 9 Yes, 5 No", "Outlook = Rain", "Wind = Weak"} <= set(found)
    assert found.count("Yes") >= 3
    assert not any("Cut off" in text for text in found)


def test_a_notebook_shows_the_picture():
    assert TENNIS._repr_svg_() == ta.to_svg(TENNIS)._repr_svg_() == ta.to_svg(TENNIS)


def test_a_bar_is_divided_as_the_classes_are():
    bars = [r for r in elements(ta.to_svg(TENNIS, max_depth=0), "rect") if r.get("height") == "5"]
    whole, yes, no = (float(bar.get("width")) for bar in bars)
    assert [yes / whole, no / whole] == pytest.approx([9 / 14, 5 / 14], abs=0.001)
    assert [bar.get("fill") for bar in bars[1:]] == [class_colour(0), class_colour(1)]


def test_numbers_are_coloured_from_the_lowest_to_the_highest():
    tree = specimens.stump(ta.Continuous("x"), ta.Threshold("x", 0), [1.7e308, -1.7e308])
    assert [node.colour for node in captions(tree, None, 1, 2, None).nodes[1:]] == [
        RAMP[-1],
        RAMP[0],
    ]


def test_awkward_names_stay_text(draw):
    found = "".join("".join(texts(draw(specimens.awkward(), **WHOLE))).split())
    for name in specimens.AWKWARD:
        assert "".join(f"{show_text(name)} = {show_text(name)}".split()) in found


@pytest.mark.parametrize("name", ["\0\x1b\ud800￾", "", " ", "]", "x" * 20_000, "\\"], ids=range(6))
def test_no_name_breaks_a_picture(draw, name):
    feature, test = ta.Nominal(name, [name, 1]), ta.Partition(name, [name, 1])
    tree = specimens.stump(feature, test, [name, 1], classes=[name, 1], target=name)
    assert any(text.endswith("= 1") for text in texts(draw(tree)))


def test_every_kind_of_tree_is_drawn(draw):
    assert "x <= -inf" in texts(draw(specimens.everything()))
    assert "Outlook = Rain AND Wind = Weak" in texts(draw(ta.rules(TENNIS)))
    assert {"5. ELSE IF w is known", "6. ELSE"} <= set(texts(draw(specimens.rule_list())))
    assert "7" in texts(draw(ta.Tree(ta.Schema([]), ta.Leaf(7))))


def test_thresholds_are_exact_unless_rounded(draw):
    tree = ta.grow(ta.dataset({"x": [0.001, 0.002, 0.003]}, list("abc")))
    assert {"x <= 0.0015", "x <= 0.0025"} <= set(texts(draw(tree)))
    third = specimens.stump(ta.Continuous("x"), ta.Threshold("x", 1 / 3))
    assert "x > 0.33" in texts(draw(third, digits=2))


@pytest.mark.parametrize("limit", [{"max_depth": 1}, {"max_leaves": 3}])
def test_a_cut_is_noted(draw, limit):
    found = texts(draw(TENNIS, **limit))
    assert found.count("+ 2 leaves") == 2
    assert any(text.startswith("Cut off: the whole tree has 5 leaves.") for text in found)


def test_the_splits_with_most_rows_are_shown():
    found = texts(ta.to_svg(ta.id3(ta.datasets.watermelon("2.0")), max_leaves=5))
    assert "stem = bent" in found
    assert "touch = hard" not in found


def test_a_wide_split_shows_its_largest_branches():
    levels = [f"v{i}" for i in range(500)] + ["v499"]
    tree = ta.id3(ta.dataset({"x": levels}, [level[-1] + "c" for level in levels], nominal="x"))
    assert {"x = v499", "+ 476 leaves"} <= set(texts(ta.to_svg(tree)))


def test_depth_3000():
    tree = specimens.deep()
    assert len(tree._repr_svg_()) < 20_000
    assert "+ 2,995 leaves" in texts(tree._repr_svg_())
    assert len(elements(ta.to_svg(tree, **WHOLE), "path")) == 5998
    assert len(re.findall(rb'class="edge"', through_dot(tree))) == 5998


def test_a_highlighted_path_is_shown_past_the_limits():
    settings = {"highlight": {"Outlook": "Rain", "Wind": "Weak"}, "max_depth": 0, "max_leaves": 3}
    svg = ta.to_svg(TENNIS, **settings)
    strong = [text.text for text in elements(svg, "text") if text.get("fill") == INK]
    assert strong == ["PlayTennis", "Outlook = Rain", "Wind = Weak", "Yes", "No"]
    assert "Wind = Strong" in texts(svg)
    assert ta.to_dot(TENNIS, **settings).count('border="2"') == 3


@given(strategies.trees(linear=True))
def test_cards_never_overlap_and_everything_is_on_the_page(tree):
    drawn = drawing(captions(tree, None, None, 6, None))
    boxes = [shape for shape in drawn.shapes if isinstance(shape, Box)]
    for a, b in itertools.combinations([box for box in boxes if box.radius in (7, 11)], 2):
        a, b = sorted([a, b], key=lambda box: box.x)
        assert a.x + a.width <= b.x or a.y + a.height <= b.y or b.y + b.height <= a.y
    for box in boxes:
        assert 0 <= box.x <= drawn.width - box.width + 1e-9
        assert 0 <= box.y <= drawn.height - box.height + 1e-9
    assert all(shape.y < drawn.height for shape in drawn.shapes if isinstance(shape, Label))


@pytest.mark.parametrize("name", ["many long words " * 30, "x" * 500, "纹理" * 200], ids=range(3))
def test_a_long_condition_keeps_its_value(name):
    lines = wrapped(f"{name.strip()} <= 0.125", 18, 4)
    assert len(lines) == 4
    assert lines[1].endswith("…")
    assert lines[3].endswith("<= 0.125")
    assert max(map(width_of, lines)) <= 18


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_depth": -1}, "max_depth"),
        ({"max_leaves": 0}, "max_leaves"),
        ({"digits": 1.5}, "digits"),
        ({"highlight": (7,)}, "leaves the tree"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.to_svg(TENNIS, **settings)
