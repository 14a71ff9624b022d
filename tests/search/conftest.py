import pytest
from searching import Site

LEFT_HALF = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]


@pytest.fixture
def site(tmp_path):
    cameras = {
        "lobby": {"area": "station/hall", "zones": {"till": LEFT_HALF}},
        "dock": {"area": "station/yard", "location": (52.52, 13.40)},
    }
    site = Site(tmp_path, cameras=cameras)
    yield site
    site.store.close()
