import attrs
import numpy as np
import pytest
from hypothesis import given

import treealg as ta
from tests.transforms.pruning_trees import SCHEMA, TWO_LEVELS, data, leaf, split, tree
from treealg.inference.frontier import Frontier
from treealg.laws.pruning import grown, is_rooted_subtree, pruning_is_idempotent
from treealg.pruning.pessimism import extra_errors
from treealg.pruning.raising import Draft
from treealg.pruning.risks import count_classes


def wilson(n, e, z=0.6744897501960817):
    f = (e + 0.5) / n
    return (
        n
        * (f + z**2 / (2 * n) + z * (f / n - f**2 / n + z**2 / (4 * n**2)) ** 0.5)
        / (1 + z**2 / n)
        - e
    )


@pytest.mark.parametrize(
    ("rows", "errors", "extra"),
    [
        (0, 0, 0),
        (1, 0, 0.75),
        (6, 0, 6 * (1 - 0.25 ** (1 / 6))),
        (16, 1, wilson(16, 1)),
        (16, 7, wilson(16, 7)),
        (2, 0.25, 0.75 * 1 + 0.25 * wilson(2, 1)),
        (3, 2.75, 0.25),
        (0.5, 0.25, 0.75 * 0.5 * (1 - 0.25**2)),
    ],
)
def test_the_upper_limit(rows, errors, extra):
    assert extra_errors(np.array(rows), np.array(errors), 0.25) == pytest.approx(extra, rel=1e-12)


def test_a_leaf_may_be_worse_by_a_tenth_of_an_error():
    stumps = [tree(split(0, leaf(5, 0), leaf(1, n))) for n in np.arange(1, 4, 0.02)]
    rows = [next(iter(ta.pruning_table(stump))) for stump in stumps]
    assert any(0 < row["as_leaf"] - row["as_split"] <= 0.1 for row in rows)
    for stump, row in zip(stumps, rows):
        is_pruned = ta.prune_pessimistic(stump).n_leaves == 1
        assert is_pruned == (row["as_leaf"] <= row["as_split"] + 0.1)


def test_a_loss_matrix_prices_the_extra_errors():
    costly = ta.Tree(attrs.evolve(SCHEMA, loss=[[0, 2], [3, 0]]), split(0, leaf(16, 1), leaf(0, 1)))
    row = next(iter(ta.pruning_table(costly)))
    assert row["as_split"] == pytest.approx(3 * (1 + wilson(17, 1)) + 2 * 0.75)


def test_the_scale_of_the_weights_does_not_matter():
    melons = ta.datasets.watermelon("2.0")
    heavy = attrs.evolve(melons, weights=melons.weights * 1000)
    for settings in ({}, {"data": heavy}, {"data": heavy, "raising": False}):
        assert ta.prune_pessimistic(ta.id3(heavy), **settings).n_leaves == 4


# The root's test is noise, and its heavier branch has the one that matters.
NOISE = {"noise": [0] * 10 + [1] * 2 + [0], "x": [0] * 5 + [1] * 5 + [1, 1, None]}
NOISY = ta.dataset(NOISE, list("aaaaabbbbbbbb"), weights=[2] * 13)


def noisy_tree(routing=(0.5, 0.5), test=None):
    real = ta.Split(
        test or ta.Threshold("x", 0.5),
        [ta.Leaf((1.0, 0.0)), ta.Leaf((0.0, 1.0))],
        ta.Routing(routing),
    )
    return ta.Tree(NOISY.schema, ta.Split(ta.Threshold("noise", 0.5), [real, ta.Leaf((0.0, 1.0))]))


def test_raising_refits_the_branch_and_is_no_rooted_subtree():
    raised = ta.prune_pessimistic(noisy_tree(), data=NOISY).root
    assert raised.test == ta.Threshold("x", 0.5) and not is_rooted_subtree(
        raised, noisy_tree().root
    )
    assert raised.routing.shares == pytest.approx((5 / 12, 7 / 12))
    assert raised.summary == ta.Summary(13, 26, (10, 16))
    assert raised.children[0].summary.rows == pytest.approx(5 + 5 / 12)
    assert raised.children[0].value == pytest.approx((12 / 13, 1 / 13))
    assert ta.prune_pessimistic(noisy_tree(), data=NOISY, raising=False).n_leaves == 3


def test_raising_keeps_whole_row_routing_and_labels():
    labelled = ta.map_leaves(noisy_tree((0, 1)), NOISY.schema.label)
    raised = ta.prune_pessimistic(labelled, data=NOISY).root
    assert (raised.routing.shares, raised.value, raised.children[0].value) == ((0, 1), "b", "a")


def test_nothing_is_raised_onto_a_split_that_would_refuse_a_row():
    rows = ta.dataset({**NOISE, "noise": [0] * 10 + [1] * 3}, list("aaaaabbbbbbbb"))
    assert ta.prune_pessimistic(noisy_tree(()), data=rows).n_leaves == 3
    assert ta.prune_pessimistic(noisy_tree(()), data=rows.take(range(12))).n_leaves == 2


def test_the_last_of_equally_heavy_branches_is_raised():
    def on(name):
        return ta.Split(ta.Threshold(name, 0.5), [ta.Leaf((1.0, 0.0)), ta.Leaf((0.0, 1.0))])

    rows = ta.dataset({"n": [0] * 6 + [1] * 6, "u": [0, 1] * 6, "v": [0, 1] * 6}, list("ab" * 6))
    twins = ta.Tree(rows.schema, ta.Split(ta.Threshold("n", 0.5), [on("u"), on("v")]))
    assert ta.prune_pessimistic(twins, data=rows).root.test.feature == "v"


def test_raising_is_idempotent(effort):
    pruning_is_idempotent.check(lambda tree, data: ta.prune_pessimistic(tree, data=data), **effort)


@given(grown())
def test_halving_a_batch_changes_nothing(case):
    whole = ta.prune_pessimistic(case[0], data=case[1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("treealg.inference.frontier.MOST_ENTRIES", 0)
        assert ta.prune_pessimistic(case[0], data=case[1]) == whole


@pytest.mark.parametrize("settings", [{}, {"data": data([1], "a")}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=r"`confidence` must be a number from 1e-12 to 0\.5"):
        ta.prune_pessimistic(TWO_LEVELS, confidence=0.75, **settings)
    with pytest.raises(
        ValueError, match=r"target 'y' is a number\. Use prune_cost_complexity.*r\.$"
    ):
        ta.prune_pessimistic(ta.grow(ta.dataset({"x": [0]}, [0.5])), **settings)


def test_raised_splits_divide_gaps_as_their_known_rows_now_divide():
    stump = attrs.evolve(split(0, leaf(9, 0), leaf(0, 1)), routing=ta.Routing([0.9, 0.1]))
    whole, refusing = (attrs.evolve(stump, routing=ta.Routing(s)) for s in ([0, 1], []))
    sky = ta.Split(ta.Threshold("x", 9), [stump, whole])
    rows = data([0, 1, np.nan], "abb")
    draft = Draft(tree(ta.Split(sky.test, [sky, ta.Split(sky.test, [stump, refusing])])), rows)
    frontier = Frontier(
        np.array([0, 1, 2, 0, 2]), np.array([0.25, 0.75, 1, 1, 1]), np.array([0, 3, 4, 5, 5])
    )
    places, _ = draft.divide(np.arange(3, 7), frontier, refits=True)
    assert draft.shares[places].tolist() == [0.25, 0.75, 0, 1, 0.5, 0.5, 0, 0]


def test_raising_and_refitting_in_halves_give_the_same_tree(monkeypatch):
    def results():
        tree = noisy_tree()
        return ta.prune_pessimistic(tree, data=NOISY), ta.refit(tree, data=NOISY.take(range(12)))

    whole = results()
    assert whole[0] != ta.prune_pessimistic(noisy_tree(), data=NOISY, raising=False)
    monkeypatch.setattr("treealg.inference.frontier.MOST_ENTRIES", 0)
    assert results() == whole


def test_the_datas_weights_count_as_rows_whatever_their_scale():
    light, heavy = (data([1, 2, 3, 4], "abab", weights=[w] * 4) for w in (1, 8))
    assert ta.pruning_table(TWO_LEVELS, data=heavy) == ta.pruning_table(TWO_LEVELS, data=light)


def test_a_raised_leaf_that_no_row_reaches_predicts_as_its_parent():
    real = noisy_tree().root.children[0]
    wider = ta.Split(real.test, [*real.children, ta.Leaf((1.0, 0.0))], ta.Routing([0, 0, 1]))
    raised = ta.prune_pessimistic(
        ta.graft(noisy_tree(), (0,), wider), data=NOISY.take(range(12))
    ).root
    assert raised.children[2].value == pytest.approx((10 / 24, 14 / 24))


def test_raising_refuses_a_row_whose_sum_is_undefined():
    rows = ta.dataset({"a": [0, 1, np.inf], "b": [1, 0, np.inf]}, list("npn"))
    stump = ta.Split(ta.Linear({"a": 1, "b": -1}, 0), [ta.Leaf("n"), ta.Leaf("p")])
    with pytest.raises(ValueError, match="Row 2 is missing"):
        ta.prune_pessimistic(ta.Tree(rows.schema, stump), data=rows)


@pytest.mark.parametrize("stray", [-1, 2, 10**9])
def test_a_class_outside_the_schema_is_counted_last(stray):
    rows = attrs.evolve(data([1, 2], "ab"), y=np.array([0, stray]))
    assert count_classes(rows, Frontier.of(np.arange(2))).tolist() == [[1, 0, 1]]
