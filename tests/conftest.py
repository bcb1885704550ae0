from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside acceptance data that sits beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "cases.json").exists():
        pytest.skip("the acceptance data in ../shared is absent")
    return folder
