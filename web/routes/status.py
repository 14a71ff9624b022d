"""For monitors and for programs that read the API's description."""

from collections.abc import Mapping
from typing import Literal

from aiohttp import web
from prometheus_client import CollectorRegistry, Gauge, generate_latest
from sqlalchemy import Table, func, select

from passerby.core.public import Public
from passerby.core.store import tables as t
from passerby.web.call import Call
from passerby.web.route import route


class Alive(Public):
    status: Literal["ok"]


@route("GET", "/healthz", None)
async def healthz(call: Call) -> Alive:
    """Say that the server answers."""
    return Alive(status="ok")


@route("GET", "/api/openapi.json", "viewer", gives="application/json")
def openapi(call: Call) -> web.Response:
    """Describe the API."""
    return web.json_response(call.server.openapi)


@route("GET", "/metrics", "viewer", gives="text/plain")
def metrics(call: Call) -> web.Response:
    """Give Prometheus metrics. A token that is limited to areas gets only those of its cameras."""
    registry, health = CollectorRegistry(), call.server.service.health(allowed=call.allowed)

    def by_camera(name: str, meaning: str, values: Mapping[str, float]) -> None:
        gauge = Gauge(f"passerby_{name}", meaning, ["camera"], registry=registry)
        for camera, value in values.items():
            gauge.labels(camera).set(value)

    live = health.cameras
    by_camera("sightings", "Sightings in the store.", _counts(call, t.sightings))
    by_camera("alerts", "Alerts in the store.", _counts(call, t.alerts))
    by_camera("camera_up", "1 while it is analysed.", {camera.name: camera.state == "live" for camera in live})
    by_camera("camera_frames", "Frames since the start.", {camera.name: camera.frames for camera in live})
    by_camera("camera_dropped_frames", "Frames dropped.", {camera.name: camera.dropped_frames for camera in live})
    by_camera("camera_reconnects", "Reconnections.", {camera.name: camera.reconnects for camera in live})
    if call.allowed is None:
        registry.register(call.server.traffic.registry)
        Gauge("passerby_jobs_waiting", "Indexing jobs.", registry=registry).set(call.server.queue.waiting.qsize())
        if broker := health.broker:
            Gauge("passerby_broker_up", "1 while connected.", registry=registry).set(broker.connected)
            Gauge("passerby_alerts_waiting", "Alerts not yet acknowledged.", registry=registry).set(broker.waiting)
    return web.Response(
        body=generate_latest(registry), headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    )


def _counts(call: Call, table: Table) -> dict[str, int]:
    with call.site.store.read() as connection:
        rows = connection.execute(select(table.c.camera, func.count()).group_by(table.c.camera)).all()
    return {camera: count for camera, count in rows if call.allowed is None or camera in call.allowed}
