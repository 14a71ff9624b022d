from itertools import islice

import av
import numpy as np
import pytest

from passerby import Passerby


def write_clip(path, pictures, rate):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "g": str(2 * rate)})
        stream.width, stream.height = 768, 576
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="bgr24")))
        container.mux(stream.encode())
    return path


@pytest.fixture(scope="session")
def walkers(sample_video):
    """Two seconds in which three people cross the picture."""
    with av.open(str(sample_video)) as container:
        return [frame.to_ndarray(format="bgr24") for frame in islice(container.decode(video=0), 10)]


@pytest.fixture(scope="session")
def clip(walkers, tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("clips") / "campus.mp4", walkers, 5)


@pytest.fixture(scope="session")
def long_clip(walkers, tmp_path_factory):
    """The walkers twice, with over a minute of nobody in between."""
    nobody = [np.full_like(walkers[0], 90)] * 5 * 70
    return write_clip(tmp_path_factory.mktemp("clips") / "long.mp4", walkers + nobody + walkers + nobody[:25], 5)


@pytest.fixture
def site(tmp_path):
    """With the model-free colours for attributes, since these tests are about files and workers."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/passerby.toml").write_text('timezone = "Europe/Berlin"\nattributes = ["colours"]\n')
    with Passerby(tmp_path / "data") as site:
        yield site
