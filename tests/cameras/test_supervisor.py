"""Every background task that fails is logged, shown and tried again."""

import asyncio
import json
from contextlib import ExitStack

import pytest
from living import coverage, mqtt_settings
from servers import Listener
from serving import Client, running
from stores import add_feed, add_sighting
from traces import until
from viewers import OWNER

from passerby.cli import main
from passerby.core import supervisor
from passerby.core.alerts.models import Watch
from passerby.core.cameras.connection import CameraRunner
from passerby.core.errors import StoreError
from passerby.core.store import events as e
from passerby.core.store.queries.sightings import Sightings
from passerby.core.upkeep.doctor import examine

TASKS = {
    *("alert delivery", "watches", "recovery of open tracks", "cameras", "audit trail", "search index"),
    *("retention", "describing again", "moving pictures", "imports", "imports of the given paths", "health of watches"),
}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(supervisor, "FIRST_WAIT_S", 0.05)


def failing(server):
    return {task.name: task.problem for task in server.service.health(OWNER).tasks if task.problem}


def test_an_error_in_each_task_is_logged_shown_and_recovered_from(make_site, broker, tmp_path, caplog, monkeypatch):
    site, fault = make_site(mqtt_settings(broker), gate=f"act://{tmp_path}/cue"), set()
    (tmp_path / "empty").mkdir()

    async def doctor():
        async for check in examine(site):
            if check.subject == "tasks":
                return check
        return None

    def spoil(task):
        step = task.step

        async def spoilt():
            """It interrupts a step that runs for long, too."""
            stepping = asyncio.ensure_future(asyncio.sleep(0) if task.health.name in fault else step())
            try:
                while task.health.name not in fault:
                    if (await asyncio.wait([stepping], timeout=0.02))[0]:
                        return min(stepping.result() or 0, 0.1)
                raise RuntimeError(f"a fault in {task.health.name} at rtsp://ann:hunter22@cam")
            finally:
                stepping.cancel()
                await asyncio.wait([stepping])

        task.step = spoilt

    with ExitStack() as stack:
        start = supervisor.Supervisor.start
        monkeypatch.setattr(
            supervisor.Supervisor, "start", lambda self, task, *more: spoil(task) or start(self, task, *more)
        )
        listener = stack.enter_context(Listener(broker))
        url, server, _ = stack.enter_context(running(site, [str(tmp_path / "empty")]))
        admin = stack.enter_context(Client(url, site.tokens.add("root", "admin")))
        admin.ok("POST", "/api/jobs", {"path": str(tmp_path / "empty")})
        assert {task["name"] for task in admin.ok("GET", "/api/cameras")["tasks"]} == TASKS
        until(lambda: site.search().total)

        for name in sorted(TASKS):
            fault.add(name)
            until(lambda name=name: name in failing(server))
            (shown,) = admin.ok("GET", "/api/jobs")["failing"]
            assert f"a fault in {name}" in shown["problem"]
            assert f"The task {name!r} failed" in caplog.text
            assert admin.get("/healthz").status_code == 503
            assert f'passerby_task_up{{task="{name}"}} 0.0' in admin.get("/metrics").text
            check = asyncio.run(doctor())
            assert (check.verdict, name in check.detail) == ("failed", True)
            fault.clear()
            until(lambda: not failing(server))
            assert (admin.get("/healthz").ok, f"The task {name!r} works again" in caplog.text) == (True, True)

        assert asyncio.run(doctor()).verdict == "ok"
        site.watches.save(Watch(name="red", query="red jacket"))
        until(listener.alerts)
    assert "hunter22" not in caplog.text
    assert {alert["sighting"]["source"] for alert in listener.alerts()} == {"camera://gate"}


def test_a_plugin_with_misshapen_vectors_is_named_and_retention_goes_on(make_site, tmp_path, capsys):
    (cue := tmp_path / "cue").write_text("misshape")
    site = make_site(f'[plugins.moody]\ncue = "{cue}"\n[retention]\ndays = 0.00001', attributes=["moody"])
    add_sighting(site.store, add_feed(site.store), {"hat=yes": 0.5})
    with running(site) as (_, server, _):
        main(["describe", "--background", "--data", str(site.store.folder)])
        assert "moody failed: it gave person vectors of the shape" in until(lambda: failing(server))["describing again"]
        capsys.readouterr()
        assert main(["doctor", "--json", "--data", str(site.store.folder)]) == 1
        assert "moody" in next(x["detail"] for x in json.loads(capsys.readouterr().out) if x["subject"] == "tasks")
        old = add_sighting(site.store, add_feed(site.store, "yard", kind="live"), {"hat=yes": 0.5})
        until(lambda: not site.store.sightings.get(id=old))
        cue.unlink()
        until(lambda: site.search("cape").likely == 1 and not failing(server))


def test_a_store_error_in_recovery_stops_no_camera(make_site, tmp_path, monkeypatch):
    site = make_site(gate=f"act://{tmp_path}/cue")
    feed = add_feed(site.store, "yard", kind="live")
    site.store.append([e.TrackStarted(sighting="open", feed=feed, offset_us=0, size_wh=(64, 64))])

    def broken(*_):
        raise StoreError("the disk hiccuped")

    views = Sightings.views
    monkeypatch.setattr(Sightings, "views", broken)
    with running(site) as (_, server, _):
        until(lambda: failing(server) == {"recovery of open tracks": "the disk hiccuped"})
        until(lambda: site.search(camera="gate").total)
        monkeypatch.setattr(Sightings, "views", views)
        until(lambda: not site.store.sightings.get(id="open", ended=False) and not failing(server))


def test_a_camera_whose_runner_dies_is_started_again(make_site, tmp_path, monkeypatch, caplog):
    site, keep_connected, runs = make_site(gate=f"act://{tmp_path}/cue"), CameraRunner._keep_connected, []

    async def dies_once(self):
        runs.append(self)
        await keep_connected(self) if runs[1:] else 1 / 0

    monkeypatch.setattr(CameraRunner, "_keep_connected", dies_once)
    with running(site):
        until(lambda: coverage(site, "gate").searched_s)
    assert "The task 'cameras' failed" in caplog.text
