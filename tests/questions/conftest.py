import pytest

from treealg import kernels


@pytest.fixture
def surveys(monkeypatch):
    """A list that grows by one at each step of a search."""
    taken, survey = [], kernels.survey
    monkeypatch.setattr(kernels, "survey", lambda *given: taken.append(1) or survey(*given))
    return taken
