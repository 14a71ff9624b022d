"""Cameras: their settings, health and picture."""

import asyncio
from typing import Any

from aiohttp import web

from passerby.core.cameras.settings import URL_FIELDS, CameraEntry
from passerby.core.config import Camera
from passerby.core.errors import NotFoundError
from passerby.core.health import BrokerHealth, CameraHealth
from passerby.core.public import Public
from passerby.core.query.place.areas import area_names
from passerby.web.call import Call
from passerby.web.files import JPEG, jpeg
from passerby.web.guard import require_whole_site
from passerby.web.route import route


class CameraStatus(CameraEntry):
    """Only admins are shown `url`, `sub_url` and the cause of a problem, which may name them."""

    health: CameraHealth | None
    """Null unless it is followed live."""
    has_picture: bool


class Cameras(Public):
    cameras: list[CameraStatus]
    areas: list[str]
    broker: BrokerHealth | None
    """Null when none is configured, and for a token that is limited to areas."""


class NewCamera(Camera):
    name: str


@route("GET", "/api/cameras", "viewer")
def list_cameras(call: Call) -> Cameras:
    """List the cameras with their areas, places, zones, masks and health."""
    health, site = call.server.service.health(allowed=call.allowed), call.site
    is_admin = call.token.acts_as("admin")
    states = {camera.name: camera if is_admin else _without_address(camera) for camera in health.cameras}
    pictured = call.server.library.cameras_with_files() | {
        camera.name for camera in health.cameras if camera.last_frame
    }
    hidden: dict[str, Any] = {} if is_admin else dict.fromkeys(URL_FIELDS)
    return Cameras(
        cameras=[
            CameraStatus(**dict(entry) | hidden, health=states.get(entry.name), has_picture=entry.name in pictured)
            for entry in site.camera_book.entries(allowed=call.allowed)
        ],
        areas=area_names(site.searcher.cameras(call.allowed), call.config),
        broker=health.broker if call.allowed is None else None,
    )


def _without_address(health: CameraHealth) -> CameraHealth:
    return health.model_copy(update={"problem": health.problem and "An admin can see the cause."})


@route("POST", "/api/cameras", "admin", whole_site=True, status=201)
def add_camera(call: Call, body: NewCamera) -> CameraEntry:
    """Add a camera. With a `url`, it is followed from now on."""
    camera = Camera(**{name: value for name, value in body if name != "name"})
    return call.site.camera_book.add(body.name, camera, actor=call.token.name)


@route("PATCH", "/api/cameras/{camera}", "admin")
def change_camera(call: Call, camera: str, body: Camera) -> CameraEntry:
    """Change the fields that are given, such as `zones` and `masks`.

    Only an admin of the whole site may give `url`, `sub_url` or `area`, which decide who sees what.
    """
    call.check_camera(camera)
    if body.model_fields_set & {*URL_FIELDS, "area"}:
        require_whole_site(call.token)
    return call.site.camera_book.change(camera, body, actor=call.token.name)


@route("DELETE", "/api/cameras/{camera}", "admin")
def remove_camera(call: Call, camera: str) -> None:
    """Stop following a camera and forget its settings. Its sightings stay."""
    call.check_camera(camera)
    call.site.camera_book.remove(camera, actor=call.token.name)


@route("GET", "/api/cameras/{camera}/picture", "viewer", gives=JPEG)
async def camera_picture(call: Call, camera: str) -> web.Response:
    """Give a recent picture from a live camera, or the first one of its newest file."""
    await asyncio.to_thread(call.check_camera, camera)
    try:
        return jpeg(await asyncio.to_thread(call.server.service.snapshot, camera))
    except NotFoundError:
        return jpeg(await call.server.library.first_picture(camera))
