"""The figures that textbooks work by hand."""

import numpy as np
import pytest
from attrs import evolve
from pytest import approx

import treealg as ta
from treealg.datasets import play_tennis, tax, watermelon


def sketch(tree):
    """The tree on one line, as `feature(level:subtree ...)` or `feature@threshold(...)`."""

    def step(node, parts):
        if not parts:
            return tree.schema.label(node.value)
        if isinstance(node.test, ta.Threshold):
            return f"{node.test.feature}@{node.test.threshold}(<=:{parts[0]} >:{parts[1]})"
        branches = (f"{level}:{part}" for (level,), part in zip(node.test.groups, parts))
        return f"{node.test.feature}({' '.join(branches)})"

    return ta.fold(tree, step)


def candidates(data, criterion=ta.information_gain, **where):
    return list(ta.split_table(data, criterion=criterion, splitter=ta.multiway(), **where))


def best(data, criterion=ta.information_gain, **where):
    return {row["feature"]: row for row in candidates(data, criterion, **where) if row["best"]}


def gains(data):
    return [row["score"] for row in best(data).values()]


def test_watermelon_2_gains():
    data = watermelon("2.0")
    assert best(data)["color"]["impurity"] == approx(0.9975, abs=5e-5)
    assert gains(data) == approx([0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060], abs=5e-5)


def test_figure_4_4():
    tree = ta.id3(watermelon("2.0"))
    assert sketch(tree) == (
        "texture(clear:stem(curled:yes bent:color(green:yes dark:touch(hard:yes soft:no) pale:yes)"
        " straight:no) faint:touch(hard:no soft:yes) blurry:no)"
    )
    assert tree.n_leaves == 9
    assert sum(node.summary.rows == 0 for node in ta.walk(tree.root)) == 1


def test_row_numbers_win_by_gain_but_not_by_ratio():
    data = watermelon("2.0")
    schema = evolve(data.schema, features=[*data.schema.features, ta.Nominal("no", range(1, 18))])
    data = evolve(data, schema=schema, matrix=np.column_stack([data.matrix, np.arange(17.0)]))
    assert best(data)["no"]["score"] == approx(0.9975, abs=5e-5)
    assert ta.id3(data).root.test.feature == "no"
    assert best(data, ta.split_information)["no"]["score"] == approx(4.0875, abs=5e-5)
    assert best(data, ta.gain_ratio)["no"]["score"] == approx(0.2440, abs=5e-5)
    assert ta.id3(data, criterion=ta.gain_ratio).root.test.feature == "texture"


def test_watermelon_3_cuts():
    cuts = best(watermelon("3.0"))
    assert (cuts["density"]["threshold"], cuts["sugar"]["threshold"]) == (0.3815, 0.126)
    assert (cuts["density"]["score"], cuts["sugar"]["score"]) == approx((0.2624, 0.3493), abs=5e-5)


def test_figure_4_8():
    assert sketch(ta.id3(watermelon("3.0"))) == (
        "texture(clear:density@0.3815(<=:no >:yes) faint:touch(hard:no soft:yes) blurry:no)"
    )


def test_figure_4_10_tests_each_feature_twice_on_one_path():
    assert sketch(ta.id3(watermelon("3.0a"))) == (
        "sugar@0.126(<=:no >:density@0.3815(<=:no >:sugar@0.2045(<=:density@0.56(<=:yes >:no)"
        " >:yes)))"
    )


def test_gains_with_gaps():
    assert gains(watermelon("2.0a")) == approx([0.252, 0.171, 0.145, 0.424, 0.289, 0.006], abs=5e-4)


def test_rows_8_and_10_go_down_every_branch_of_texture():
    data = watermelon("2.0a")
    flows = ta.flow(ta.id3(data), data.take([7, 9]))
    for branch, share in enumerate([7 / 15, 5 / 15, 3 / 15]):
        assert flows[(branch,)].fractions == approx([share, share])


def test_figure_4_9():
    assert sketch(ta.id3(watermelon("2.0a"))) == (
        "texture(clear:stem(curled:yes bent:color(green:yes dark:touch(hard:yes soft:no) pale:yes)"
        " straight:no) faint:knock(dull:navel(sunken:no shallow:yes flat:yes) muffled:no crisp:no)"
        " blurry:color(green:no dark:yes pale:no))"
    )


def test_play_tennis():
    assert sketch(ta.id3(play_tennis())) == (
        "Outlook(Sunny:Humidity(High:No Normal:Yes) Overcast:Yes Rain:Wind(Weak:Yes Strong:No))"
    )


def test_tax_incomes():
    cuts = [row for row in candidates(tax(), "gini") if row["feature"] == "TaxableIncome"]
    assert [row["weighted_impurity"] for row in cuts] == approx(
        [0.400, 0.375, 0.343, 0.417, 0.400, 0.300, 0.343, 0.375, 0.400], abs=5e-4
    )
    assert [row["threshold"] for row in cuts if row["best"]] == [97.5]


def test_tax_incomes_with_a_third_class():
    incomes = [60, 70, 75, 85, 90, 95, 100, 120, 125, 220]
    data = ta.dataset({"income": incomes}, list("nnmyyynnnn"))
    [cut] = [row for row in candidates(data, "gini") if row["threshold"] == 80]
    assert cut["weighted_impurity"] == approx(0.476, abs=5e-4)


def test_a_table_typed_by_hand():
    branches = [[1, 3], [2, 1], [3, 0]]
    assert ta.entropy([0.6, 0.4]) == approx(0.971, abs=5e-4)
    assert ta.information_gain(branches) == approx(0.371, abs=5e-4)
    assert ta.gini([0.6, 0.4]) == approx(0.480)
    assert 0.48 - ta.gain(ta.gini)(branches) == approx(0.283, abs=5e-4)


def test_ages():
    data = ta.dataset({"age": [22, 25, 28, 35, 40, 50]}, ["no", "no", "yes", "yes", "yes", "no"])
    assert [row["threshold"] for row in candidates(data)] == [23.5, 26.5, 31.5, 37.5, 45]
    assert best(data)["age"]["score"] == approx(0.459, abs=5e-4)
    assert ta.id3(data).root.test == ta.Threshold("age", 26.5)


def test_gini_of_counts():
    p = ta.proportions(np.array([[6.0, 0], [3, 3], [5, 1]]))
    assert ta.gini(p) == approx([0, 0.5, 0.278], abs=5e-4)


TABLES = [f"watermelon_{v}" for v in ("2.0", "3.0", "2.0_alpha", "3.0_alpha")]
TABLES += ["play_tennis", "cheat"]


@pytest.mark.parametrize("name", TABLES)
def test_recorded_candidates_at_the_root(name, reference):
    data, root = reference.dataset(name), reference.answers("textbook")[name]["root"]
    by_gain, by_gini = candidates(data), candidates(data, "gini")
    for feature, wanted in root["attributes"].items():
        assert best(data)[feature]["score"] == approx(wanted["gain"], abs=1e-6)
        rows = [pair for pair in zip(by_gain, by_gini) if pair[0]["feature"] == feature]
        for (a, b), cut in zip(rows, wanted.get("candidates", [wanted]), strict=True):
            assert (a["threshold"], a["score"], b["weighted_impurity"]) == approx(
                (cut.get("threshold"), cut["gain"], cut["gini_index"]), abs=1e-6
            )


@pytest.mark.parametrize("name", TABLES)
def test_recorded_trees(name, reference):
    data, wanted = reference.dataset(name), reference.answers("textbook")[name]["id3"]
    tree = ta.id3(data)
    assert sketch(tree) == wanted["text"]

    def compare(node, recorded, path):
        assert node.summary.sums == approx(recorded["counts"], abs=1e-6)
        if node.children:
            scores = best(data, tree=tree, at=path)
            assert scores[node.test.feature]["score"] == approx(recorded["gain"], abs=1e-6)
            for branch, pair in enumerate(zip(node.children, recorded["children"].values())):
                compare(*pair, (*path, branch))

    compare(tree.root, wanted["tree"], ())
