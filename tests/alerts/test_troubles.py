"""A watch that has stopped working says so."""

import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from living import mqtt_settings
from receivers import Webhook
from servers import Listener, until
from viewers import OWNER

from passerby.core.alerts import troubles
from passerby.core.alerts.models import Watch
from passerby.core.alerts.troubles import TroubleMonitor, Vitals
from passerby.core.alerts.watcher import Watcher
from passerby.core.config import Camera
from passerby.core.health import CameraHealth
from passerby.core.service import Service


@pytest.fixture
def watched(make_site, monkeypatch):
    """Two cameras, whose states the test gives for some seconds at a time."""
    site, clock = make_site('[notify.phone]\nurl = "json://127.0.0.1:1"', door="act://a", yard="act://b"), [0]
    site.watches.save(Watch(name="w", query="anyone", notify=["phone"]))
    monkeypatch.setattr(troubles, "time", SimpleNamespace(monotonic=lambda: clock[0]))

    def restart():
        watcher = Watcher(site.store, site.searcher, site.config)
        this.monitor = TroubleMonitor(site.store, site.searcher, site.config, watcher)

    def run(seconds, door="live", yard="live"):
        """Gives the notices of that time."""
        states = {"door": door, "yard": yard}
        cameras = {name: CameraHealth(name=name, state=x, since=datetime.now(UTC)) for name, x in states.items()}
        for _ in range(0, seconds, 4):
            this.monitor.check(Vitals(cameras, states, (), True))
            clock[0] += 4
        notices = [row.notice for row in site.store.outbox.find()]
        site.store.outbox.drop()
        return notices

    this = SimpleNamespace(site=site, run=run, restart=restart)
    restart()
    return this


def test_a_lost_camera_shows_at_once_and_is_told_once_when_it_lasts(watched):
    run, watches = watched.run, watched.site.watches
    assert run(8, door="down") == []
    assert (watches.get("w").state, watches.get("w").problem) == ("impaired", "The camera 'door' is down.")
    assert run(40) == []
    assert (watches.get("w").state, watches.health()) == ("watching", [])
    (notice,) = run(40, "down", "down")
    assert notice.startswith('The watch "w" has stopped working')
    assert notice.endswith("The camera 'door' is down. The camera 'yard' is down.")
    watched.restart()
    assert run(12, "connecting", "connecting") + run(40, "down", "down") == []
    (notice,) = run(40)
    assert "works again" in notice


def test_a_camera_that_comes_and_goes_is_one_notice_and_a_paused_watch_sends_none(watched):
    notices = [notice for _ in range(10) for notice in watched.run(4, door="down") + watched.run(4)]
    assert ["is partly blind" in notice for notice in notices] == [True]
    watched.site.watches.pause("w")
    assert watched.run(40, "down", "down") == []


async def test_a_removed_camera_is_told_to_the_target_the_broker_and_health_and_the_switch_pauses(make_site, broker):
    with Webhook() as hook, Listener(broker) as listener:
        site = make_site(f'[notify.phone]\nurl = "{hook.url}"\n{mqtt_settings(broker)}')
        site.camera_book.add("door", Camera())
        site.watches.save(Watch(name="a/b", query={"q": "anyone", "camera": ["door"]}, notify=["phone"]))

        def state():
            return next(
                (json.loads(x.payload) for x in listener.on("passerby/watches/")[::-1] if b"{" in x.payload), {}
            )

        listener.client.publish("passerby/watches/a%2Fb/set", "OFF", retain=True)
        async with Service(site) as service:
            await until(lambda: "None of its cameras is live" in str(state()))
            site.camera_book.remove("door")
            await until(lambda: hook.posts and "no camera named 'door'" in str(state()))
            assert [(each.name, each.state) for each in service.health(OWNER).watches] == [("a/b", "stopped")]
            for command, is_paused in (("OFF", True), ("ON", False)):
                listener.client.publish("passerby/watches/a%2Fb/set", command)
                await until(lambda is_paused=is_paused: state()["paused"] == is_paused)
                assert site.watches.get("a/b").paused == is_paused
    (text,) = hook.texts()
    assert "has stopped working" in text
    assert "no camera named 'door'" in text
