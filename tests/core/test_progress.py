import sys

from treealg.runtime.progress import with_progress


def test_a_notebook_gets_a_bar_that_starts_late_and_leaves_no_trace(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    bar = with_progress(iter("abc"), 3, "Folds")
    assert (bar.desc, bar.total, bar.leave, bar.delay) == ("Folds", 3, False, 2)
    assert list(bar) == ["a", "b", "c"]
