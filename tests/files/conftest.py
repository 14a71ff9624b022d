import pytest
from recordings import read_pictures


@pytest.fixture(scope="session")
def walkers(sample_video):
    """Frames in which a few people walk on, at 5 a second."""
    return read_pictures(sample_video, 40, 70)
