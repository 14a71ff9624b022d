from itertools import islice

import av
import pytest

from passerby import Passerby


@pytest.fixture(scope="session")
def walkers(sample_video):
    """Frames in which a few people walk on, at 5 a second."""
    with av.open(str(sample_video)) as container:
        return [frame.to_ndarray(format="bgr24") for frame in islice(container.decode(video=0), 40, 70)]


@pytest.fixture
def open_site(tmp_path):
    """With the model-free colours for attributes, since these tests are about files."""
    sites = []

    def open_site(settings=""):
        (tmp_path / "data").mkdir(exist_ok=True)
        (tmp_path / "data/passerby.toml").write_text(
            f'timezone = "Europe/Berlin"\nattributes = ["colours"]\n{settings}'
        )
        sites.append(Passerby(tmp_path / "data"))
        return sites[-1]

    yield open_site
    for site in sites:
        site.close()


@pytest.fixture
def site(open_site):
    return open_site()
