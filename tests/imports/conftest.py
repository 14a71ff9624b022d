import numpy as np
import pytest
from recordings import read_pictures, write_recording


@pytest.fixture(scope="session")
def walkers(sample_video):
    """Two seconds in which three people cross the picture."""
    return read_pictures(sample_video, 0, 10)


@pytest.fixture(scope="session")
def clip(walkers, tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("clips") / "campus.mp4", walkers, gop=10)


@pytest.fixture(scope="session")
def long_clip(walkers, tmp_path_factory):
    """The walkers twice, with over a minute of nobody in between."""
    nobody = [np.full_like(walkers[0], 90)] * 5 * 70
    pictures = walkers + nobody + walkers + nobody[:25]
    return write_recording(tmp_path_factory.mktemp("clips") / "long.mp4", pictures, gop=10)
