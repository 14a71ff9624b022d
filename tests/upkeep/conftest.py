import numpy as np
import pytest
from living import broker, make_site  # noqa: F401
from recordings import read_pictures, write_recording


@pytest.fixture
def site(make_site):  # noqa: F811
    return make_site()


@pytest.fixture(scope="session")
def walkers(sample_video):
    """Three seconds in which a few people cross the picture."""
    return read_pictures(sample_video, 0, 15)


@pytest.fixture(scope="session")
def clip(walkers, tmp_path_factory):
    pictures = [*walkers, *[np.full_like(walkers[0], 90)] * 25]
    return write_recording(tmp_path_factory.mktemp("clips") / "campus.mp4", pictures)
