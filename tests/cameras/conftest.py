import pytest
from living import broker, make_site  # noqa: F401
from servers import transcode


@pytest.fixture(scope="session")
def clips(sample_video, tmp_path_factory):
    """The sample's first seconds, in which a person in a red and blue jacket and two others walk."""
    folder = tmp_path_factory.mktemp("streams")
    return {
        "h264": transcode(sample_video, folder / "h264.mp4", frames=40, b_frames=2),
        "h265": transcode(sample_video, folder / "h265.mp4", "libx265", frames=20),
    }
