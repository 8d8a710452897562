"""The Ensemble value, and everything that takes one or refuses it."""

import copy
import inspect
import json
import math
import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from attrs import evolve

import treealg as ta
from tests.export.databases import EMBEDDED
from treealg.core.links import LINKS

X = ta.Schema([ta.Continuous("x")])
TWO, THREE = evolve(X, classes=["no", "yes"]), evolve(X, classes=["a", "b", "it's {0}"])
TABLE = {"x": [0.0, 1.5, 3.0, None]}
TENNIS = ta.datasets.play_tennis()


def step(cut, low, high, shares=(0.25, 0.75), schema=X):
    children = [ta.Leaf(low), ta.Leaf(high)]
    return ta.Tree(schema, ta.Split(ta.Threshold("x", cut), children, ta.Routing(shares)))


STEPS = [step(1, -1.0, 2.0), step(2, 0.5, -3.0, (0, 1))]
MARGINS = np.array([-0.5, 2.5, -1.0, -1.75])


def two_depths(data):
    return ta.Ensemble([ta.id3(data, max_depth=1), ta.id3(data)], weights=[0.5, 0.5])


def test_it_is_a_sequence_of_its_trees():
    model = ta.Ensemble(iter(STEPS), np.array([2, 3]), np.float64(1))
    assert (len(model), list(model), model[-1]) == (2, STEPS, STEPS[1])
    assert STEPS[0] in model and list(reversed(model)) == STEPS[::-1]
    assert model[1:] == ta.Ensemble(STEPS[1:], [3], 1)
    assert ta.predict(model[:0], TABLE).tolist() == [1] * 4
    assert ta.average(*model) == ta.average(*STEPS)
    assert hash(model) == hash(copy.deepcopy(model)) and (model.n_leaves, model.depth) == (4, 1)


FORMULAS = {
    "identity": lambda z: z,
    "logistic": lambda z: 1 / (1 + math.exp(-z)),
    "step": lambda z: float(z > 0),
    "exp": math.exp,
    "softplus": lambda z: math.log1p(math.exp(z)),
    "signed_square": lambda z: z * abs(z),
}


@pytest.mark.parametrize("link", sorted(set(LINKS) - {"softmax"}))
def test_a_link_acts_on_the_scaled_margin(link):
    model = ta.Ensemble(STEPS, link=link, scale=2)
    assert ta.margin(model, TABLE).tolist() == MARGINS.tolist()
    assert ta.predict(model, TABLE) == pytest.approx([FORMULAS[link](2 * z) for z in MARGINS])


def test_one_number_is_the_second_class():
    model = ta.Ensemble(STEPS, link="logistic", schema=TWO)
    assert ta.predict(model, TABLE).tolist() == ["no", "yes", "no", "no"]
    assert ta.predict_proba(model, TABLE)[:, 1] == pytest.approx(1 / (1 + np.exp(-MARGINS)))
    assert ta.predict_proba(evolve(model, scale=1e4), TABLE)[:2].tolist() == [[1, 0], [0, 1]]
    costly = evolve(model, schema=evolve(TWO, loss=[[0, 1], [100, 0]]))
    assert set(ta.predict(costly, TABLE)) == {"yes"}


def test_a_tree_for_each_class():
    model = ta.Ensemble(STEPS, offset=[0, 1, 0], link="softmax", outputs=[2, 0], schema=THREE)
    assert ta.margin(model, TABLE)[0].tolist() == [0.5, 1, -1]
    powers = np.exp([0.5, 1, -1])
    assert ta.predict_proba(model, TABLE)[0] == pytest.approx(powers / powers.sum())
    assert ta.predict_proba(evolve(model, scale=1e4), TABLE)[0].tolist() == [0, 1, 0]
    assert "tree 1, weight 1, for a: y" in str(model)


def test_labels_vote():
    trees = [step(1, "no", "yes", schema=TWO), step(2, (1, 0), (0.5, 0.5), schema=TWO)]
    model = ta.Ensemble(trees, weights=[3, 1])
    assert ta.predict_proba(model, TABLE)[:3, 1].tolist() == [0, 0.75, 0.875]
    assert ta.predict_proba(ta.as_tree(model), {"x": 3})[0, 1] == 0.875
    assert ta.margin(ta.map_leaves(trees[1], lambda p: p[0]), TABLE).shape == (4,)


def test_rules_can_be_members():
    tree = ta.id3(TENNIS)
    model = ta.Ensemble([ta.rules(tree), listed := ta.c45_rules(tree, data=TENNIS)])
    expected = ta.predict_proba(tree, TENNIS) + ta.predict_proba(listed, TENNIS)
    assert np.allclose(ta.margin(model, TENNIS), expected)
    assert ta.from_json(ta.to_json(model)) == model and ta.to_sql(model)


def test_many_rows_agree_with_the_members_on_any_number_of_threads():
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=20_000), "g": random.zipf(1.3, 20_000) % 400}
    y = table["x"] + table["g"] % 3 + random.normal(size=20_000)
    table["x"][::7] = np.nan
    data = ta.dataset(table, y, nominal=["g"])
    routings = ["fractional", "majority", "surrogate", "learned", "branch"]
    trees = [ta.grow(data.take(np.arange(i, 3000, 5)), routing=r) for i, r in enumerate(routings)]
    model = ta.Ensemble(trees, schema=data.schema)
    assert len({tree.schema for tree in trees}) > 1
    with ta.threads(1):
        alone = ta.margin(model, data)
    with ta.threads(3):
        assert (ta.margin(model, table) == alone).all()
    assert np.allclose(alone, sum(ta.predict(tree, data) for tree in trees))


def test_a_refused_row_is_named():
    table = np.zeros((40_000, 1))
    table[30_000] = np.nan
    with pytest.raises(ta.BadValueError, match="Row 30000 is missing 'x'"):
        ta.predict(ta.Ensemble([STEPS[0], step(1, 0, 1, ())]), table)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"trees": STEPS[0]}, r"Ensemble\(\[tree\]\)"),
        ({"trees": [ta.Ensemble(STEPS)]}, "members are Trees"),
        ({"trees": []}, "needs schema="),
        ({"weights": [1]}, "1 number for 2 trees"),
        ({"weights": [1, math.inf]}, "finite"),
        ({"offset": math.nan}, "`offset` must be a number"),
        ({"offset": [1, 2]}, "its offset is"),
        ({"scale": 0}, "`scale` must be above 0"),
        ({"link": "logit"}, "Did you mean 'logistic'"),
        ({"link": "softmax"}, "one for each class"),
        ({"link": "exp", "schema": TWO}, "no class shares"),
        ({"schema": THREE}, "for 3 classes"),
        ({"schema": THREE, "outputs": [0, 3]}, "no position 3"),
        ({"outputs": [0, -1]}, "`outputs` must be a whole number"),
        ({"schema": ta.Schema([])}, "which the schema lacks"),
        ({"schema": ta.Schema([ta.Nominal("x", "a")])}, "Declare the column alike"),
        ({"trees": [STEPS[0], step(1, (1, 2), (3, 4))]}, "tree 1 holds a tuple of 2"),
        ({"trees": [step(1, "a", "b")]}, "cannot be added"),
        ({"trees": [step(1, "no", "yes", schema=TWO)], "schema": X}, "predicts labels"),
        ({"trees": [step(1, "no", "yes", schema=TWO)], "schema": THREE}, "same classes="),
        ({"trees": [STEPS[0], step(1, 0, 1, (1, 1))]}, "Tree 1 of the ensemble"),
    ],
)
def test_a_fault_is_named(settings, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.predict(ta.Ensemble(**{"trees": STEPS} | settings), TABLE)


def test_score_and_cross_validate():
    assert ta.score(two_depths(TENNIS), TENNIS) == 1
    assert ta.score(ta.Ensemble(STEPS), TABLE | {"y": MARGINS}) == 1
    table = ta.cross_validate(TENNIS, two_depths, folds=2)
    assert len(table["score"]) == 2 and min(table["n_leaves"]) > 3


def test_importance_averages_a_forest_and_adds_up_any_other_sum():
    model = two_depths(TENNIS)
    a, b = map(ta.importance, model)
    assert ta.importance(model) == pytest.approx({name: (a[name] + b[name]) / 2 for name in a})
    data = ta.dataset({"u": [0, 0, 1, 1], "v": [0, 1, 0, 1]}, [0.5, 1.5, 2.5, 3.5])
    stumps = [ta.grow(ta.dataset({n: [0, 1]}, [0.5, 1.5])) for n in "uv"]
    model = ta.Ensemble(stumps, weights=[2, 1], offset=-1)
    assert ta.importance(model) == ta.importance(model, data=data) == {"u": 0.8, "v": 0.2}
    tree = ta.grow(data)
    assert ta.importance(ta.Ensemble([tree], offset=1)) == pytest.approx(ta.importance(tree))
    with pytest.raises(ta.BadValueError, match="Pass data="):
        ta.importance(ta.Ensemble(STEPS))


def test_printing_is_brief_for_a_large_ensemble():
    small = ta.Ensemble(STEPS, offset=0.5, link="logistic", schema=TWO)
    assert str(small) == ta.to_text(small)
    assert str(small).startswith("y = logistic(0.5 + sum of 2 trees)\n\ntree 0, weight 1: y\n")
    large = ta.Ensemble(STEPS * 100)
    assert str(large).count("weight") == 3 and ta.to_text(large).count("weight") == 200


def test_a_pickle_names_no_class_unless_the_ensemble_is_not_valid():
    assert b"treealg.core" not in pickle.dumps(ta.Ensemble(STEPS))
    broken = ta.Ensemble(STEPS, link="softmax")
    assert pickle.loads(pickle.dumps(broken)) == broken


def test_json_keeps_each_estimand():
    median = ta.Tree(X.estimating(ta.Estimand("median")), STEPS[0].root)
    model = ta.from_json(ta.to_json(ta.Ensemble([median, *STEPS])))
    assert [tree.schema.estimand.kind for tree in model] == ["median", "mean", "mean"]


@pytest.mark.parametrize(
    "damage",
    [
        {"link": "sine"},
        {"weights": [1]},
        {"offset": "1"},
        {"offset": None},
        {"outputs": [0, 0.5]},
        {"schemas": []},
        {"trees": [1, 2]},
        {"scale": {"float": "nan"}},
    ],
)
def test_a_damaged_file_is_refused(damage):
    text = json.dumps(json.loads(ta.to_json(ta.Ensemble(STEPS))) | damage)
    with pytest.raises(ta.BadValueError, match="damaged"):
        ta.from_json(text)


COSTLY = evolve(THREE, loss=[[0, 1, 1], [0.2, 0, 0.2], [1, 1, 0]])
IN_SQL = [
    *(ta.Ensemble(STEPS, link=link) for link in FORMULAS),
    ta.Ensemble(STEPS, link="logistic", schema=evolve(TWO, loss=[[0, 1], [2, 0]])),
    ta.Ensemble(STEPS, link="logistic", scale=1e4, schema=TWO),
    *(
        ta.Ensemble(STEPS, offset=[4, 3, 4], link=link, outputs=[2, 0], schema=schema)
        for link in ("identity", "logistic", "softmax")
        for schema in (THREE, COSTLY)
    ),
]


@pytest.mark.parametrize("run", EMBEDDED.values(), ids=EMBEDDED)
def test_sql_runs_in_both_databases(run):
    for model in IN_SQL:
        assert run(model, TABLE)[0] == pytest.approx(ta.predict(model, TABLE).tolist())
        if classes := model.schema.classes:
            expected = ta.predict_proba(model, TABLE)[:, -1].tolist()
            assert run(model, TABLE, classes[-1])[0] == pytest.approx(expected)


def test_a_level_that_a_member_lacks_is_not_another_spelling_of_its_own():
    children = [ta.Leaf(1.0), ta.Leaf(2.0)]
    root = ta.Split(ta.Partition("g", ["a", "b"]), children, ta.Routing([0, 1]))
    own, whole = (ta.Schema([ta.Nominal("g", list(levels))]) for levels in ("ab", "abA"))
    model = ta.Ensemble([ta.Tree(own, root)], schema=whole)
    with closing(sqlite3.connect(":memory:")) as database:
        (found,) = database.execute(f"SELECT {ta.to_sql(model)} FROM (SELECT 'A' AS g)").fetchone()
    assert found == ta.predict(model, {"g": "A"})[0] == 2


def test_sql_refuses_several_numbers_and_too_much_text():
    with pytest.raises(ta.BadValueError, match="predicts several"):
        ta.to_sql(ta.Ensemble(STEPS, outputs=[0, 1]))
    with pytest.raises(ta.BudgetError):
        ta.to_sql(ta.Ensemble(STEPS * 100), max_size=5000)


def _single_tree_arguments():
    """Each public function's parameters that are annotated as a Tree, and not as a model."""
    for module in (ta, ta.reference, ta.plot):
        functions = (getattr(module, name) for name in module.__all__)
        for f in filter(inspect.isfunction, functions):
            for name, parameter in inspect.signature(f).parameters.items():
                hint = str(parameter.annotation)
                if "Tree" in hint and "Ensemble" not in hint and "Callable" not in hint:
                    yield pytest.param(f, name, id=f"{f.__module__}.{f.__name__}({name})")


@pytest.mark.parametrize(("f", "name"), [*_single_tree_arguments()])
def test_any_other_function_asks_for_a_single_tree(f, name):
    tree, model = ta.id3(TENNIS), two_depths(TENNIS)
    usual = dict.fromkeys(["tree", "trees", "a", "b", "branch"], tree)
    usual |= dict.fromkeys(["data", "table", "validation"], TENNIS)
    usual |= {"f": max, "cost": id, "at": (), "row": TENNIS.take([0]), "feature": "Wind"}
    usual |= {"by": 2 if f is ta.scale else "majority", name: model}
    arguments, settings = [], {}
    for key, parameter in inspect.signature(f).parameters.items():
        if parameter.kind is parameter.VAR_POSITIONAL:
            arguments = [*settings.values(), usual[key]]
            settings = {}
        elif key == name or (parameter.default is parameter.empty and key in usual):
            settings[key] = usual[key]
    with pytest.raises(ta.BadTypeError, match=r"^This needs a single tree.*as_tree\(model\)\.$"):
        f(*arguments, **settings)


def test_each_member_reads_the_levels_that_it_lacks_as_gaps_in_tests_and_surrogates():
    def member(levels, test, values, shares, surrogates=()):
        schema = ta.Schema([ta.Continuous("x"), ta.Nominal("v", list(levels))])
        return ta.Tree(schema, ta.Split(test, map(ta.Leaf, values), ta.Routing(shares, surrogates)))

    two, three = ta.Partition("v", list("pq")), ta.Partition("v", list("pqr"))
    members = [
        member("pq", two, [1, 2], [0, 1]),
        member("pqr", three, [10, 20, 30], [1, 0, 0]),
        member("pq", ta.Threshold("x", 0), [100, 200], [1, 0], [ta.Surrogate(two, [0, 1])]),
        member("pqrs", ta.Threshold("x", 0), [0, 0], [1, 0]),
    ]
    table = {"x": [None] * 4, "v": list("pqrs")}
    assert ta.predict(ta.Ensemble(members), table).tolist() == [111, 222, 132, 112]
