import pytest

from tests.export import databases


@pytest.fixture(params=databases.CHOSEN or databases.EMBEDDED, scope="module")
def run(request):
    with databases.started(request.param) as database:
        yield database
