"""For monitors and for programs that read the API's description."""

from collections.abc import Mapping
from typing import Literal

from aiohttp import web
from prometheus_client import CollectorRegistry, Gauge, generate_latest

from passerby.core.errors import PasserbyError
from passerby.core.health import Health
from passerby.core.public import Public
from passerby.web.call import Call
from passerby.web.route import route


class Alive(Public):
    status: Literal["ok"]


@route("GET", "/healthz", None)
async def healthz(call: Call) -> Alive:
    """Say that the server answers, and that none of its background tasks is failing."""
    if any(task.problem for task in call.server.service.supervisor.health()):
        raise PasserbyError("A background task is failing. `passerby doctor` and the page say which.")
    return Alive(status="ok")


@route("GET", "/api/health", "viewer")
def get_health(call: Call) -> Health:
    """Say how the cameras, the broker, the tasks and the targets are doing, and which watches are in trouble."""
    return call.server.service.health(call.viewer)


@route("GET", "/api/openapi.json", "viewer", gives="application/json")
def openapi(call: Call) -> web.Response:
    """Describe the API."""
    return web.json_response(call.server.openapi)


@route("GET", "/metrics", "viewer", gives="text/plain")
def metrics(call: Call) -> web.Response:
    """Give Prometheus metrics. A token that is limited to areas gets only those of its cameras."""
    registry, health = CollectorRegistry(), call.server.service.health(call.viewer)

    def by_camera(name: str, meaning: str, values: Mapping[str, float]) -> None:
        gauge = Gauge(f"passerby_{name}", meaning, ["camera"], registry=registry)
        for camera, value in values.items():
            if call.viewer.sees(camera):
                gauge.labels(camera).set(value)

    live = health.cameras
    by_camera("sightings", "Sightings in the store.", call.site.store.sightings.count_by_camera())
    by_camera("alerts", "Alerts in the store.", call.site.store.alerts.count_by_camera())
    by_camera("camera_up", "1 while it is connected.", {x.name: x.state in ("live", "impaired") for x in live})
    by_camera("camera_impaired", "1 while it is not fully working.", {x.name: x.state == "impaired" for x in live})
    by_camera("camera_blind", "1 while it is dark, covered or blinded.", {x.name: bool(x.blind) for x in live})
    by_camera("camera_frames", "Frames since the start.", {camera.name: camera.frames for camera in live})
    by_camera("camera_dropped_frames", "Frames dropped.", {camera.name: camera.dropped_frames for camera in live})
    by_camera("camera_reconnects", "Reconnections.", {camera.name: camera.reconnects for camera in live})
    if not call.viewer.is_limited:
        registry.register(call.server.traffic.registry)
        Gauge("passerby_jobs_waiting", "Indexing jobs.", registry=registry).set(call.server.service.imports.waiting)
        up = Gauge("passerby_task_up", "0 while a background task fails.", ["task"], registry=registry)
        failures = Gauge("passerby_task_failures", "Its failures since the start.", ["task"], registry=registry)
        for task in health.tasks:
            up.labels(task.name).set(not task.problem)
            failures.labels(task.name).set(task.failures)
        stopped = Gauge("passerby_watches_stopped", "Watches that cannot alert.", registry=registry)
        stopped.set(sum(watch.state == "stopped" for watch in health.watches))
        waiting = Gauge("passerby_notifications_waiting", "Not yet taken.", ["target"], registry=registry)
        for target in health.targets:
            waiting.labels(target.name).set(target.waiting)
        if broker := health.broker:
            Gauge("passerby_broker_up", "1 while connected.", registry=registry).set(broker.connected)
            Gauge("passerby_alerts_waiting", "Alerts not yet acknowledged.", registry=registry).set(broker.waiting)
    return web.Response(
        body=generate_latest(registry), headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    )
