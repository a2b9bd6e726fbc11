import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell starts background jobs with Ctrl-C ignored, and the tests that send it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets."""
    if not os.environ.get("POLYSEP_DATA"):
        pytest.skip("POLYSEP_DATA is not set")
    return Path(os.environ["POLYSEP_DATA"])


@pytest.fixture
def rng():
    return np.random.default_rng(0)
