import pickle

import pytest

import treealg as ta

TAX = ta.datasets.tax()
SIZES = ta.dataset({"size": list("SMLL")}, list("aabb"), ordinal={"size": list("SML")})


def test_a_tree_on_groups_predicts_raw_rows():
    groups = ta.merge_levels(TAX, {"MaritalStatus": {"Alone": ["Single", "Divorced"]}})
    statuses = ["Divorced", "Married", "Widowed", None]
    rows = [{"Refund": "No", "MaritalStatus": s, "TaxableIncome": 90} for s in statuses]
    assert groups(rows)["MaritalStatus"].tolist() == ["Alone", "Married", None, None]
    tree = ta.grow(groups(TAX), max_depth=1)
    assert ta.predict_proba(tree, groups(rows))[:, 1].tolist() == [0.5, 0, 0.3, 0.3]


def test_only_neighbours_stay_ordinal():
    def merged(levels):
        return ta.merge_levels(SIZES, {"size": {"g": levels}})(SIZES).schema["size"]

    assert merged(["L", "M"]) == ta.Ordinal("size", ["S", "g"])
    assert merged(["S", "L"]) == ta.Nominal("size", ["g", "M"])


def test_given_groups_overrule_pooling():
    groups = ta.merge_levels(TAX, {"Refund": {"Y": "Yes"}}, min_rows=4, other="rare")
    assert dict(groups.merges) == {
        "Refund": (("Y", ("Yes",)),),
        "MaritalStatus": (("rare", ("Divorced",)),),
    }
    assert {groups, pickle.loads(pickle.dumps(groups))} == {groups}


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"Refund": {"g": ["yes"]}}, "'Refund' level 'yes'. Did you mean 'Yes'"),
        ({"Refund": {"g": ["Yes"], "h": ["Yes"]}}, "in both 'g' and 'h'"),
        ({"TaxableIncome": {"g": [60]}}, "is continuous"),
        ({"Refund": ["Yes", "No"]}, "Write groups as"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ta.TreeAlgError, match=message):
        ta.merge_levels(TAX, groups)
