import pytest
from threadpoolctl import threadpool_limits

from tests.benchmarks.importing import distances
from tests.importers.agreement import EXACT, FLOAT32


@pytest.mark.parametrize("name", ["labor", "servo", "watermelon_3.0"])
def test_every_library_on_a_public_table(reference, name):
    with threadpool_limits(1):
        *exact, xgboost = distances(reference, name, trees=3)
    assert max(exact) < EXACT and xgboost < FLOAT32
