from datetime import UTC, datetime

from serving import Client, running

from passerby.core.health import CameraHealth, Health
from passerby.core.service import Service


def test_a_camera_that_is_only_slowed_is_up(make_site, monkeypatch):
    states = ("live", "impaired", "down")
    cameras = [CameraHealth(name=state, state=state, since=datetime.now(UTC)) for state in states]
    monkeypatch.setattr(Service, "health", lambda *_: Health(cameras=cameras, broker=None))
    site = make_site()
    with running(site) as (url, _, _), Client(url, site.tokens.add("monitor", "viewer")) as client:
        lines = client.get("/metrics").text.splitlines()
    for gauge, values in (("up", (1, 1, 0)), ("impaired", (0, 1, 0))):
        for state, value in zip(states, values, strict=True):
            assert f'passerby_camera_{gauge}{{camera="{state}"}} {value}.0' in lines
