import os

import pytest
from hypothesis import HealthCheck, Phase, settings

PROFILES = {
    "quick": {"examples": 50, "seeded": True, "shrink": True},
    "long": {"examples": 2000, "seeded": False, "shrink": True},
    "mutation": {"examples": 25, "seeded": True, "shrink": False},
}
EFFORT = PROFILES[os.environ.get("TREEALG_PROFILE", "quick")]

settings.register_profile(
    "treealg",
    max_examples=EFFORT["examples"],
    derandomize=EFFORT["seeded"],
    phases=[Phase.explicit, Phase.generate, *[Phase.shrink] * EFFORT["shrink"]],
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("treealg")


@pytest.fixture
def effort():
    return EFFORT


@pytest.fixture(scope="session")
def reference():
    """The public tables and other programs' answers, which are not part of the project."""
    from tests.reference import Reference

    if not Reference.FOLDER.is_dir():
        pytest.skip(f"no reference data at {Reference.FOLDER}; set TREEALG_REFERENCE_DATA")
    return Reference()
