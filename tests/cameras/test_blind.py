"""A camera that can see nobody says so."""

import cv2
import numpy as np
from living import coverage, state
from recordings import write_recording
from servers import until

from passerby.core.cameras import connection
from passerby.core.service import Service


async def test_a_dark_camera_is_impaired_and_its_time_is_a_gap(make_site, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "BLIND_US", 500_000)
    clip = write_recording(tmp_path / "dark.mp4", [np.full((160, 120, 3), 4, np.uint8)] * 300)
    site = make_site(f'[cameras.cellar]\nurl = "replay://{clip}"\nrotate = 90')
    async with Service(site) as service:
        await until(lambda: state(service, "cellar").blind and service.snapshot("cellar"))
        health, picture = state(service, "cellar"), service.snapshot("cellar")
    assert (health.state, health.blind, health.turn) == ("impaired", "dark", 90)
    assert cv2.imdecode(np.frombuffer(picture, np.uint8), 0).shape == (120, 160)
    assert (coverage(site, "cellar").searched_s, coverage(site, "cellar").gaps[0].reason) == (0, "dark")
