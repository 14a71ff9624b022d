from pathlib import Path

import pytest

from passerby.core.config import default_models
from passerby.core.sdk import Runtime

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def sample_video():
    path = ROOT / ".tools/vtest.avi"
    assert path.exists(), "Run scripts/test, which obtains the sample video."
    return path


@pytest.fixture(scope="session")
def runtime():
    return Runtime(default_models())
