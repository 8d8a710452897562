"""What trees written by hand answer."""

import numpy as np
import pytest
from attrs import evolve
from pytest import approx

import treealg as ta
from tests.specimen import BY_SKY, BY_SUM, SCHEMA, TREE, row, stump
from treealg.inference import flat, flow

X = {"x": [0, 1]}
GAPS = {"x": [0, None, 1, None]}

# Each row, its leaf and its probability of "yes".
ANSWERS = [
    (row(a=1.25, sky="sun"), 2, 0),
    (row(a=0, sky="rain"), 3, 1),
    (row(a=0), 4, 0.5),
    (row(a=2, b=7), 6, 0.75),
    (row(a=2, b=7.5, size="XL"), 7, 0),
    (row(a=2, size="L", sky="rain"), 7, 0),
    (row(a=2, size="XL", sky="sun"), 6, 0.75),
    (row(a=2, size="S", sky="sun"), 7, 0),
    (row(a=2, sky="rain"), 6, 0.75),
    (row(a=2, size="M"), 6, 0.75),
    (row(a=np.inf, b=np.inf, sky="sun"), 7, 0),
    (row(sky="rain", size="L"), 7, 0.25),
    (row(), 6, 0.6875),
]
ROWS, LEAVES, YES = map(list, zip(*ANSWERS))


@pytest.mark.parametrize("rows_per_job", [25_000, 4])
def test_every_kind_of_test_and_routing(rows_per_job, monkeypatch):
    monkeypatch.setattr(flat, "ROWS_PER_JOB", rows_per_job)
    assert ta.apply(TREE, ROWS).tolist() == LEAVES
    assert ta.predict_proba(TREE, ROWS).tolist() == [[1 - p, p] for p in YES]
    assert ta.predict(TREE, ROWS).tolist() == ["yes" if p > 0.5 else "no" for p in YES]


def test_surrogates_belong_to_their_own_split():
    flipped = evolve(BY_SUM, routing=ta.Routing([0, 1], BY_SUM.routing.surrogates[:1]))
    root = evolve(BY_SKY, children=[flipped, BY_SUM, TREE.root])
    rows = [row(sky="sun"), row(sky="sun", size="XL"), row(sky="rain"), row(sky="rain", size="L")]
    assert ta.apply(ta.Tree(SCHEMA, root), rows).tolist() == [3, 2, 5, 6]


@pytest.mark.parametrize("most_entries", [2**21, 1])
def test_flow(most_entries, monkeypatch):
    monkeypatch.setattr("treealg.inference.frontier.MOST_ENTRIES", most_entries)
    flows = ta.flow(TREE, [ROWS[0], ROWS[-1], ROWS[5]])
    assert [(path, dict(zip(f.rows, f.fractions))) for path, f in flows.items()] == [
        ((), {0: 1, 1: 1, 2: 1}),
        ((0,), {0: 1, 1: 0.25}),
        ((0, 0), {0: 1}),
        ((0, 1), {}),
        ((0, 2), {1: 0.25}),
        ((1,), {1: 0.75, 2: 1}),
        ((1, 0), {1: 0.75}),
        ((1, 1), {2: 1}),
    ]


def test_a_large_frontier_is_visited_in_halves(monkeypatch):
    monkeypatch.setattr("treealg.inference.frontier.MOST_ENTRIES", 3)
    visits = list(flow.visits(TREE, np.full((2, 4), np.nan), np.arange(2)))
    assert sorted(len(visit.nodes) for visit in visits) == [1, 1, 1, 2, 3]
    monkeypatch.setattr("treealg.inference.frontier.MOST_ENTRIES", 4)
    assert len(list(flow.visits(TREE, np.full((2, 4), np.nan), np.arange(2)))) == 3


@pytest.mark.parametrize(
    ("values", "kind"),
    [((1, 2), "f"), ((True, False), "b"), (("a", "b"), "O"), ((1, "a"), "O"), (((1,), None), "O")],
)
def test_values_come_back_as_they_are(values, kind):
    predictions = ta.predict(stump(*values), X)
    assert (predictions.tolist(), predictions.dtype.kind) == (list(values), kind)


@pytest.mark.parametrize(("classes", "kind"), [([3, 5], "i"), ([0.5, 1.5], "f"), ([1, 2.5], "O")])
def test_labels_keep_their_type(classes, kind):
    predictions = ta.predict(stump((1, 0), (0, 1), classes=classes), GAPS)
    assert (predictions.tolist(), predictions.dtype.kind) == ([classes[0], *classes[1:] * 3], kind)


def test_numbers_are_mixed():
    assert ta.predict(stump(0, 2), GAPS).tolist() == [0, 1.5, 2, 1.5]
    assert ta.predict(stump((0, 4), (4, 0)), GAPS).tolist() == [[0, 4], [3, 1], [4, 0], [3, 1]]
    assert ta.predict(stump((0,), (4,)), GAPS).shape == (4, 1)


def test_a_loss_matrix_changes_labels_but_not_probabilities():
    tree = stump((1, 0), (0.75, 0.25), classes=["a", "b"], loss=[[0, 1], [9, 0]])
    assert ta.predict(tree, GAPS).tolist() == ["a", "b", "b", "b"]
    assert ta.predict_proba(tree, X).tolist() == [[1, 0], [0.75, 0.25]]


def test_labels_are_certain():
    p = ta.predict_proba(stump("c", "a", shares=[1, 0], classes=list("abc")), GAPS)
    assert (p.tolist(), p.dtype) == ([[0, 0, 1], [0, 0, 1], [1, 0, 0], [0, 0, 1]], float)


@pytest.mark.parametrize("classes", [None, ["a", "b"]])
def test_other_values_cannot_be_mixed(classes):
    tree = stump("a", "b", classes=classes)
    with pytest.raises(ta.TreeAlgError, match=r"divides 2 rows \(first row 1\).*route_missing"):
        ta.predict(tree, GAPS)
    assert ta.apply(tree, GAPS).tolist() == [1, 2, 2, 2]


def test_numbers_have_no_probabilities():
    with pytest.raises(ta.TreeAlgError, match="no class distributions, so call predict"):
        ta.predict_proba(stump(1, 2), X)


@pytest.mark.parametrize("use", [ta.predict, ta.apply, ta.flow])
def test_a_split_without_a_routing_refuses_a_gap(use):
    root = ta.with_children(TREE.root, [BY_SUM, evolve(BY_SUM, routing=ta.Routing())])
    with pytest.raises(ta.TreeAlgError, match=r"^Row 2 is missing 'a', 'b' .*route_missing"):
        use(ta.Tree(SCHEMA, root), [row(a=0), row(a=2, b=1), row(a=2), row(a=2, b=1)])


def test_no_rows_and_no_splits():
    assert ta.predict_proba(TREE, np.empty((0, 4))).shape == (0, 2)
    assert ta.predict(ta.Tree(stump().schema, ta.Leaf(7)), GAPS).tolist() == [7] * 4


def test_accuracy_is_weighted_and_an_unknown_class_is_wrong():
    data = ta.dataset({"x": [0, 0, 1, 1]}, list("abbc"), weights=[1, 2, 3, 4])
    for values in [("a", "b"), ((1, 0), (0, 1))]:
        assert ta.score(stump(*values, classes=["a", "b"]), data) == 0.4
    assert ta.score(stump("a", "b", classes=["a", "b"]), {"x": [0, 0], "y": ["a", "b"]}) == 0.5


def test_r_squared():
    def score(values, y, **options):
        data = ta.dataset({"x": [0, 0, 1]}, y, task="regression", **options)
        return ta.score(stump(*values, target=data.schema.target), data)

    assert score((1, 4), [0, 2, 4]) == approx(0.75)
    assert score((1, 4), [0, 3, 5], weights=[2, 1, 1]) == approx(1 - 7 / 18)
    assert score((0.1, 0.4), [0, 0.2, 0.4]) == approx(0.75)
    assert score(((1, 0), (4, 1)), [[0, 0], [2, 0], [4, 1]]) == approx(0.875)
    assert (score((0.1, 0.1), [0.1] * 3), score((0.1, 0.2), [0.1] * 3)) == (1, 0)
    assert score((0.1, 0.1), [9, 0.1, 0.1], weights=[0, 1, 2]) == 1


@pytest.mark.parametrize(
    ("tree", "y"),
    [
        (stump("p", "q"), [0.5, 1]),
        (stump((1, 2), (3, 4)), [0.5, 1]),
        (stump(0.5, 1.5, classes=["a", "b"]), ["a", "b"]),
    ],
)
def test_values_that_predict_no_target_have_no_score(tree, y):
    with pytest.raises(ta.TreeAlgError, match="not predictions of 'y'"):
        ta.score(tree, {**X, "y": y})


def test_node_table():
    data = ta.dataset(X, ["a", "b"], weights=[1, 3])
    table = ta.node_table(ta.grow(data))
    assert table.columns[:5] == ("node", "path", "condition", "leaf", "prediction")
    assert table.rows == (
        (0, (), None, False, "b", (0.25, 0.75), 2, 4, (1, 3)),
        (1, (0,), "x <= 0.5", True, "a", (1, 0), 1, 1, (1, 0)),
        (2, (1,), "x > 0.5", True, "b", (0, 1), 1, 3, (0, 3)),
    )
    assert ta.node_table(TREE).rows[4] == (
        *(4, (0, 2), "sky is missing", True, "no", (0.5, 0.5)),
        *(None, None, None),
    )


def test_node_table_holds_plain_values_whatever_a_summary_was_given():
    summary = ta.Summary(np.float64(2), np.float64(3), np.array([3.0]))
    table = ta.node_table(ta.Tree(ta.Schema([]), ta.Leaf(np.float64(1), summary)))
    assert repr(table.rows) == "((0, (), None, True, 1.0, 1.0, 2.0, 3.0, (3.0,)),)"


def test_a_mixture_of_sure_leaves_is_no_more_than_sure():
    shares = 0.34, 0.56, 0.1
    assert np.cumsum(shares)[-1] > 1
    schema = ta.Schema([ta.Nominal("c", ["a", "b", "c"])], classes=["no", "yes"])
    test, leaves = ta.Partition("c", ["a", "b", "c"]), [ta.Leaf((0.0, 1.0))] * 3
    tree = ta.Tree(schema, ta.Split(test, leaves, ta.Routing(shares)))
    for model in tree, ta.expand_missing(tree), ta.Ensemble([tree]):
        assert ta.predict_proba(model, {"c": None}).tolist() == [[0, 1]]
    assert ta.reference.predict_proba(tree, {"c": None}).tolist() == [[0, 1]]


@pytest.mark.parametrize(("value", "dtype"), [(2**63 - 1, np.int64), (2**63, object)])
def test_whole_labels_are_numbers_if_they_fit(value, dtype):
    schema = ta.Schema([ta.Continuous("x")], classes=[0, value])
    found = ta.predict(ta.Tree(schema, ta.Leaf(value)), {"x": 0})
    assert (found.tolist(), found.dtype) == ([value], dtype)


def test_surrogates_are_asked_in_turn_at_each_split():
    def split(*children):
        surrogates = [ta.Surrogate(ta.Threshold(name, 0), [1, 0]) for name in "zw"]
        return ta.Split(ta.Threshold("x", 0), children, ta.Routing([1, 0], surrogates))

    plain = ta.Split(ta.Threshold("z", 0), [ta.Leaf(3), ta.Leaf(4)], ta.Routing([0, 1]))
    tree = ta.Tree(ta.Schema(map(ta.Continuous, "xzw")), split(split(*map(ta.Leaf, (1, 2))), plain))
    table = {"x": [None] * 4 + [1], "z": [0, None, None, None, None], "w": [1, 0, 1, None, 0]}
    assert ta.predict(tree, table).tolist() == [3, 4, 1, 1, 4]
