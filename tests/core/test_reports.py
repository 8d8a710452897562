import pytest

import treealg as ta


def test_a_ragged_table_is_refused():
    with pytest.raises(ta.TreeAlgError, match=r"^Each row .* 2 columns, and one has 1\. Use None"):
        ta.Table(["p", "q"], [[1, 2], [1], [1, 2, 3]])


def test_an_accent_takes_no_room():
    assert repr(ta.Table(["p", "q"], [["e\u0301", "x"]])) == "p  q\ne\u0301  x"


def test_a_cell_abbreviates_a_model_but_not_a_region():
    data = ta.datasets.play_tennis()
    stump = ta.id3(data, max_depth=1)
    region = ta.disagreement(ta.id3(data), stump, data=data)["region"][0]
    row = str(ta.Table(["model", "region"], [[stump, region]])).splitlines()[1]
    assert row == "<Tree>  Outlook = Sunny AND Humidity = Normal"


def test_a_cell_abbreviates_another_librarys_model():
    fitted = type("Fitted", (), {"predict": None})()
    assert repr(ta.Table(["model"], [[fitted]])).split() == ["model", "<Fitted>"]
