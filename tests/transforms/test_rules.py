import pickle
from math import inf, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import treealg as ta
from tests.handmade import CLASSES, ROW, SCHEMA, at, cut, revalidated, sky, split, tree
from treealg import strategies
from treealg.core import first_match

TENNIS = ta.datasets.play_tennis()


def listed(*rules, schema=SCHEMA):
    conditions, values = zip(*rules)
    return ta.Tree(schema, ta.Split(ta.RuleList(conditions), map(ta.Leaf, values)))


def grown(y, **columns):
    return ta.grow(ta.dataset({**columns, "y": list(y)}, target="y"))


def test_conditions_merge_with_the_product_of_their_shares():
    source = tree(cut(5, cut(1, 0, cut(0, 1, 2, on="z"), shares=[0.5, 0.5]), 3, shares=[0.5, 0.5]))
    test = ta.rules(source).root.test
    assert test.rules[1] == (ta.Interval("x", 1, 5, 0.25), ta.Interval("z", high=0, missing=None))
    assert (test.n_branches, test.features) == (4, ("x", "z"))


def test_surrogate_conditions_stay_unmerged_and_read_their_columns():
    stand_in = {"shares": [1, 0], "surrogates": [ta.Surrogate(ta.Threshold("z", 0), [0, 1])]}
    own = {**stand_in, "shares": [0, 0, 1]}
    flat = ta.rules(tree(cut(5, cut(1, 0, 1, 3, **own), 2, **stand_in)))
    assert ta.rule_table(flat)["conditions"] == (
        "x <= 5 AND x <= 1",
        "x <= 5 AND x > 1",
        "x <= 5 AND x is missing",
        "x > 5",
    )
    assert [at(flat, x=None, z=z) for z in (0, 1, None)] == [0, 2, 3]


def test_a_refusal_survives():
    with pytest.raises(ta.TreeAlgError, match="Row 0 is missing 'x'"):
        at(ta.rules(tree(cut(1, 0, 1))), x=None)


def test_a_lone_leaf_is_one_rule():
    flat = revalidated(ta.rules(tree(2.5)))
    assert (str(flat), at(flat), ta.from_rules(flat)) == ("y\nIF true THEN 2.5", 2.5, tree(2.5))


def test_a_row_on_the_threshold_goes_left():
    source = grown("ab", x=[0.1, 0.2])
    row = {"x": source.root.test.threshold}
    for flat in ta.rules(source), ta.irreducible_rules(source):
        assert ta.predict(flat, row).tolist() == ["a"]


def test_a_gap_gets_the_mixture():
    flat = ta.rules(grown("aaaabbbbbb", x=[0] * 6 + [1] * 4))
    assert ta.predict_proba(flat, {"x": None})[0] == pytest.approx([0.4, 0.6])


def test_ordinal_rules_list_only_the_levels_that_reach_them():
    levels = list("uvwxyz")
    data = ta.dataset({"g": levels, "y": np.arange(6) + 0.5}, target="y", ordinal={"g": levels})
    assert ta.rule_table(ta.grow(data))["conditions"] == tuple(f"g = {g}" for g in levels)


def test_awkward_names_stay_on_their_line():
    source = grown("ab", **{'天, "a"\\\n&<$': ["p,\nq", "r"]})
    for flat in ta.rules(source), ta.irreducible_rules(source):
        assert str(flat).splitlines()[1].startswith(r'IF "天, \"a\"\\\n&<$" = "p,\nq" THEN a')
        assert ta.from_json(ta.to_json(flat)) == flat
        assert ta.equivalent(flat, source)


@given(strategies.trees(linear=True), st.sampled_from([ta.rules, ta.irreducible_rules]))
def test_rule_trees_are_plain_values(source, flatten):
    flat = flatten(source)
    for copy in pickle.loads(pickle.dumps(flat)), ta.from_json(ta.to_json(flat)):
        assert revalidated(copy) == flat and hash(copy) == hash(flat)


def test_each_rule_is_one_leaf_of_the_tables():
    source = ta.id3(TENNIS)
    flat = ta.rules(source)
    table = ta.node_table(flat)
    assert (flat.depth, flat.n_leaves, len(table)) == (1, 5, 6)
    assert table["condition"][1:] == ta.rule_table(source)["conditions"]
    assert ta.apply(flat, TENNIS).tolist() == [1, 1, 3, 4, 4, 5, 3, 1, 2, 4, 2, 3, 3, 5]
    assert ta.flow(flat, TENNIS)[(2,)].rows.tolist() == [2, 6, 11, 12]
    assert ta.subtree(flat, (2,)) == ta.subtree(source, (1,))
    assert ta.subtree(flat, {"Outlook": "Rain"}) == ta.subtree(source, (2,))


def test_the_rule_table():
    table = ta.rule_table(ta.id3(TENNIS, max_depth=1)).to_pandas()
    assert table.iloc[0].to_dict() == {
        "rule": 1,
        "conditions": "Outlook = Sunny",
        "prediction": "No",
        "value": (0.4, 0.6),
        "rows": 5,
        "support": 5 / 14,
        "confidence": 0.6,
    }
    assert ta.rule_table(tree(1.5)).rows == ((1, "true", 1.5, 1.5, None, None, None),)


@pytest.mark.parametrize(
    "operation",
    [
        lambda t: ta.map_leaves(t, max),
        lambda t: ta.refit(t, data=TENNIS.take(range(9))),
        lambda t: ta.simplify(t, by="label"),
        lambda t: ta.restrict(t, {"Wind": "Weak"}),
    ],
)
def test_edits_keep_a_rule_set_one(operation):
    source = ta.id3(TENNIS)
    assert operation(revalidated(ta.rules(source))) == ta.rules(operation(source))


def test_other_operations_take_a_rule_set():
    source = ta.id3(TENNIS)
    flat = revalidated(ta.rules(source))
    assert ta.importance(flat) == ta.importance(source)
    assert ta.from_rules(ta.truncate(flat, max_depth=1)) == ta.truncate(source, max_depth=1)
    assert ta.average(flat, flat) == ta.average(source, source)


FIRST_MATCH = listed(
    ([ta.Interval("x", 0, 2), ta.Levels("sky", ["sun"], 1)], 1),
    ([ta.Interval("x", inf, inf, 1)], 2),
    ([ta.Levels("size", SCHEMA["size"].levels), ta.Interval((("x", 1.0), ("z", 1.0)), 3)], 3),
    ([ta.Interval("z", high=-1, missing=1)], 4),
    ([ta.Levels("sky", [], 1)], 5),
    ([], 6),
)


@given(strategies.rows(SCHEMA, min_size=8))
def test_a_list_lowers_exactly(rows):
    ordinary = revalidated(ta.from_rules(FIRST_MATCH))
    assert ta.predict(ordinary, rows).tolist() == ta.predict(FIRST_MATCH, rows).tolist()


def test_the_first_rule_that_matches_decides():
    rows = [
        {"x": 2, "z": 9},
        {"x": 2, "sky": "fog"},
        {"x": None, "z": -5},
        {"x": 0, "z": 4},
        {"x": 0, "z": None},
        {"x": 0, "sky": None},
        {"x": 0, "z": 4, "size": None},
    ]
    assert [at(FIRST_MATCH, **row) for row in rows] == [1, 1, 2, 3, 4, 5, 6]
    assert ta.apply(FIRST_MATCH, [ROW | row for row in rows]).tolist() == [1, 1, 2, 3, 4, 5, 6]
    assert FIRST_MATCH.root.test.features == ("x", "sky", "size", "z")


def test_a_list_too_large_for_a_tree_still_predicts(monkeypatch):
    monkeypatch.setattr(first_match, "MOST_SPLITS", 3)
    rules = revalidated(FIRST_MATCH)
    with pytest.raises(ta.TreeAlgError, match="these 6 rules need more than 3 splits"):
        ta.from_rules(rules)
    assert at(ta.scale(rules, by=2), x=1) == 2


@pytest.mark.parametrize(
    ("root", "message"),
    [
        (split(ta.RuleList([[ta.Interval("x", 0)]]), 1), "ends with its default"),
        (split(ta.RuleList([])), "ends with its default"),
        (split(ta.RuleList([[]]), 1, 2), "one Leaf for each rule, 1 in all"),
        (split(ta.RuleList([[]]), cut(0, 1, 2)), "one Leaf for each rule"),
        (split(ta.RuleList([[]]), 1, shares=[1]), "no routing"),
        (split(ta.RuleList([[]]), nan), r"path \(0,\)"),
        (split(ta.RuleList([[]]), 1, value=nan), "rules are not valid: its value nan"),
        (split(ta.RuleList([["x > 1"], []]), 1, 2), "not an Interval or Levels"),
        (split(ta.RuleList([[ta.Interval("sky")], []]), 1, 2), "cannot test"),
        (split(ta.RuleList([[ta.Interval("x", nan)], []]), 1, 2), "must be numbers"),
        (split(ta.RuleList([[ta.Interval("x", high="1")], []]), 1, 2), "must be numbers"),
        (split(ta.RuleList([[ta.Interval("x", missing=0.5)], []]), 1, 2), "must be 0 or 1"),
        (split(ta.RuleList([[ta.Levels("sky", ["fog"])], []]), 1, 2), "must list levels"),
        (split(ta.RuleList([[ta.Levels("w", [])], []]), 1, 2), "must list levels"),
        (split(ta.RuleSet("x"), 1), "skeleton of a RuleSet is a node"),
        (split(ta.RuleSet(cut(0, 1, 2, on="w")), 1, 2), "it tests 'w'"),
        (cut(0, split(ta.RuleList([[]]), 1), 2), "rules go at the root"),
    ],
)
def test_malformed_rules_are_refused(root, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        at(tree(root))


def test_irreducible_rules_of_a_disjunction():
    either = tree(cut(0, cut(0, "a", "b", on="z"), "b"), CLASSES)
    assert str(ta.irreducible_rules(either)).splitlines()[1:] == [
        "IF x <= 0 AND z <= 0 THEN a",
        "ELSE IF z > 0 THEN b",
        "ELSE IF x > 0 THEN b",
        "ELSE a, unless a value is missing",
    ]


def test_one_end_of_an_interval_can_go_and_covered_leaves_get_no_rule():
    steps = tree(cut(2, cut(0, 7, 7), cut(4, 8, 7)))
    conditions = ta.rule_table(ta.irreducible_rules(steps))["conditions"]
    assert conditions == ("x <= 2", "2 < x <= 4", "x > 4", "no value is missing")
    assert ta.irreducible_rules(tree(sky(["sun", "cloud", "rain"], 1, 1, 1))).n_leaves == 1


def test_irreducible_rules_count_data_and_default_to_the_roots_label():
    rules = ta.irreducible_rules(ta.id3(TENNIS), data=TENNIS)
    assert ta.rule_table(rules)["rows"] == (4, 3, 3, 2, 2, 0)
    assert rules.root.children[-1].value == "Yes"
    with pytest.raises(ta.TreeAlgError, match="meets no rule and is missing 'Outlook'"):
        ta.predict(rules, dict.fromkeys(TENNIS.schema.names))
    assert set(ta.node_table(ta.from_rules(rules))["rows"]) == {14, None}
    assert ta.refit(rules, data=TENNIS).root.children[1].value == (0, 1)


def noisy_disjunction():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(600, 4))
    y = (x[:, 0] & x[:, 1]) | (x[:, 2] & x[:, 3])
    return ta.dataset(x, np.where(y ^ (rng.random(600) < 0.03), "yes", "no"))


def test_c45_rules_find_the_concept_that_a_tree_must_repeat():
    data = noisy_disjunction()
    source = ta.c45(data)
    rules = revalidated(ta.c45_rules(source, data=data))
    assert ta.equivalent(rules, source) and rules.n_leaves < source.n_leaves == 7
    assert {len(rule) for rule in rules.root.test.rules} == {2, 0}


def test_c45_rules_leave_the_largest_class_to_the_default():
    data = ta.dataset(
        {
            "x": [0] * 2 + [1] * 30,
            "z": [0, 1] + [0] * 10 + [1] * 20,
            "y": list("bb" + "a" * 10 + "b" * 20),
        },
        target="y",
    )
    source = ta.Tree(data.schema, cut(0.5, cut(0.5, "b", "b", on="z"), cut(0.5, "a", "b", on="z")))
    assert str(ta.c45_rules(source, data=data)).splitlines()[1:] == [
        "IF x > 0.5 AND z <= 0.5 THEN a  [10 rows: 10 a; support 31.2%, confidence 100.0%]",
        "ELSE b  [22 rows: 22 b; support 68.8%, confidence 100.0%]",
    ]


def test_c45_rules_ignore_the_scale_of_the_weights():
    data = noisy_disjunction()
    light = ta.dataset(data.matrix, np.array(data.schema.classes)[data.y], weights=[0.001] * 600)
    source = ta.grow(data)
    assert ta.c45_rules(source, data=light).root.test == ta.c45_rules(source, data=data).root.test


def test_c45_rules_need_classes():
    with pytest.raises(ta.TreeAlgError, match="for classes"):
        ta.c45_rules(tree(1.0), data=TENNIS)


def test_the_roots_value_and_summary_are_no_part_of_the_rules():
    full = tree(cut(0, 1.0, 3.0, value=2.0, summary=ta.Summary(2, 2, [2, 4, 2])))
    assert ta.rules(full).root.test == ta.rules(tree(cut(0, 1.0, 3.0))).root.test
