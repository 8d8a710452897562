"""Every law holds of treealg, and rejects a deliberately broken implementation."""

import runpy
from pathlib import Path

import pytest

from treealg.laws import all_laws

LAWS = all_laws()
BROKEN = {
    name: subject
    for path in sorted(Path(__file__).parent.glob("broken_*.py"))
    for name, subject in runpy.run_path(str(path))["BROKEN"].items()
}


@pytest.mark.parametrize("name", LAWS)
def test_holds(name, effort):
    LAWS[name].check(**effort)


@pytest.mark.parametrize("name", LAWS)
def test_rejects_a_broken_implementation(name):
    with pytest.raises(AssertionError, match=f"breaks the law {name}"):
        LAWS[name].check(BROKEN[name], examples=1000, shrink=False)


def test_no_law_hides_another_of_the_same_name():
    folder = Path(__file__).parents[2] / "treealg" / "laws"
    source = "".join(path.read_text(encoding="utf-8") for path in folder.glob("*.py"))
    assert [name for name in LAWS if source.count(f"\ndef {name}(") > 1] == []
    assert BROKEN.keys() == LAWS.keys()
