"""Every Python block in the README and the manual runs, and prints what the page says."""

import re
import runpy
from pathlib import Path

import pytest

import treealg as ta
from tests import api_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```$)?", re.M | re.S)


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_code_runs(page, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {"__name__": "__main__"}
    for code, printed in BLOCK.findall(page.read_text("utf-8")):
        exec(compile(code, page.name, "exec"), names)
        output = capsys.readouterr().out
        assert not printed or lines(output) == lines(printed), code


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_quickstart(capsys):
    names = runpy.run_path(str(ROOT / "docs" / "examples" / "quickstart.py"))
    assert str(names["tree"]) in capsys.readouterr().out
    assert names["mine"].depth == 2 and ta.score(names["mine"], names["data"]) > 0.9


def test_the_api_reference_is_current():
    is_current = api_page.PAGE.read_text("utf-8") == api_page.current_page()
    assert is_current, "Run python -m tests.api_page"
