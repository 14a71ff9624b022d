"""Cameras: their settings, health and picture."""

import asyncio
from collections.abc import Mapping

from aiohttp import web

from passerby.core.cameras.settings import URL_FIELDS, CameraEntry
from passerby.core.config import Camera, Turn, checked
from passerby.core.health import BrokerHealth, CameraHealth, TaskHealth
from passerby.core.public import Public
from passerby.core.query.place.areas import area_names
from passerby.web.call import Call
from passerby.web.edits import Edit
from passerby.web.files import JPEG, jpeg
from passerby.web.guard import require_whole_site
from passerby.web.route import route


class CameraStatus(CameraEntry):
    """Only admins are shown `url`, `sub_url` and the cause of a problem, which may name them."""

    health: CameraHealth | None
    """Null unless it is followed live."""
    has_picture: bool
    turn: Turn
    """By which that picture is turned. Whoever saves shapes that were drawn on it gives this as `rotate`."""


class Cameras(Public):
    cameras: list[CameraStatus]
    areas: list[str]
    broker: BrokerHealth | None
    """Null when none is configured, and for a token that is limited to areas."""
    tasks: list[TaskHealth]
    """What `serve` does in the background."""


class CameraChange(Camera, Edit):
    pass


class NewCamera(Camera):
    name: str


def _turns(call: Call, names: list[str], states: Mapping[str, CameraHealth]) -> dict[str, Turn]:
    """Of the cameras' pictures: as it is set, or else as the analysis last found it."""
    live = {name: health.turn for name, health in states.items() if health.picture_at}
    settings = call.camera_settings.cameras()
    turns = {name: x.fixed_turn for name, x in settings.items() if x.fixed_turn is not None} | live
    return {name: turns[name] if name in turns else call.site.store.sightings.latest_turn(name) for name in names}


@route("GET", "/api/cameras", "viewer")
def list_cameras(call: Call) -> Cameras:
    """List the cameras with their areas, places, zones, lines, masks and health."""
    health, site = call.server.service.health(call.viewer), call.site
    states = {camera.name: camera for camera in health.cameras}
    pictured = {*site.store.feeds.cameras("recording", "photo"), *(x.name for x in health.cameras if x.last_frame)}
    for entry in (entries := call.camera_settings.entries()):
        call.server.cameras.shown(call.viewer.name, entry.name, entry)
    turns = _turns(call, [entry.name for entry in entries], states)
    return Cameras(
        cameras=[
            CameraStatus(**dict(x), health=states.get(x.name), has_picture=x.name in pictured, turn=turns[x.name])
            for x in entries
        ],
        areas=area_names(site.searcher.cameras(call.viewer), call.config),
        broker=health.broker,
        tasks=health.tasks,
    )


@route("POST", "/api/cameras", "admin", whole_site=True, status=201)
def add_camera(call: Call, body: NewCamera) -> CameraEntry:
    """Add a camera. With a `url`, it is followed from now on."""
    camera = Camera(**{name: value for name, value in body if name != "name"})
    return call.camera_settings.add(body.name, camera)


@route("PATCH", "/api/cameras/{camera}", "admin")
def change_camera(call: Call, camera: str, body: CameraChange) -> CameraEntry:
    """Change the fields that are given, such as `zones`, `lines` and `masks`.

    Shapes lie in the picture as `rotate` turns it. Those that are not given turn along when it changes.
    Only an admin of the whole site may give `url`, `sub_url` or `area`, which decide who sees what.
    """
    call.check_camera(camera)
    if body.model_fields_set & {*URL_FIELDS, "area"}:
        require_whole_site(call.viewer)
    settings, edits, token = call.camera_settings, call.server.cameras, call.viewer.name
    wanted = body.model_dump(mode="json", exclude={"was"}, exclude_unset=True)
    wanted |= {name: url.get_secret_value() for name in URL_FIELDS if (url := getattr(body, name))}
    with call.site.store.write():
        changes = edits.settle(token, camera, wanted, body.was, settings.entry(camera))
        edits.saved(token, camera, entry := settings.change(camera, checked(Camera, changes)))
    return entry


@route("DELETE", "/api/cameras/{camera}", "admin")
def remove_camera(call: Call, camera: str) -> None:
    """Stop following a camera and forget its settings. Its sightings stay, in its area."""
    call.check_camera(camera)
    call.camera_settings.remove(camera)


@route("GET", "/api/cameras/{camera}/picture", "viewer", gives=JPEG)
async def camera_picture(call: Call, camera: str) -> web.Response:
    """Give a recent picture from a live camera, or the first one of its newest file, turned upright."""
    await asyncio.to_thread(call.check_camera, camera)
    if snapshot := call.server.service.snapshot(camera):
        return jpeg(snapshot)
    turns = await asyncio.to_thread(_turns, call, [camera], {})
    return jpeg(await call.server.library.first_picture(camera, turns[camera]))
