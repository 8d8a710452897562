import pytest

from tests.data.tables import FORMS


@pytest.fixture(params=FORMS)
def form(request):
    """A function from a dict of lists to one kind of table."""
    return FORMS[request.param]
